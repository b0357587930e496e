//! Runs the generator's GLSL from its text, one invocation at a time. It shares nothing with glslang or the readers.
//!
//! Integers and control flow are exact. Floats are [intervals](real), and an invocation whose path or integers depend on
//! where in an interval a float lies is given up as [`Uncertain`].

mod real;
mod syntax;
mod value;

pub use real::Order;
pub use syntax::Program;
pub use value::{Scalar, Uncertain, Value};

use std::collections::HashMap;
use syntax::{Expr, Function, Stmt};

pub type Variables<'t> = HashMap<&'t str, Value>;

/// Why a statement did not run to its end.
enum Exit {
    Break,
    Continue,
    Return(Value),
    Discard,
    Uncertain,
}

impl From<Uncertain> for Exit {
    fn from(_: Uncertain) -> Exit {
        Exit::Uncertain
    }
}

const VOID: Value = Value::Many(Vec::new());

pub fn parse(text: &str) -> Program<'_> {
    syntax::parse(&[include_str!("library.glsl"), text])
}

/// Runs `main` on the variables of the interface. Returns whether it discarded.
pub fn run<'t>(
    program: &Program<'t>,
    globals: &mut Variables<'t>,
    order: Order,
) -> Result<bool, Uncertain> {
    let mut machine = Machine {
        program,
        globals,
        locals: Variables::new(),
        order,
    };
    let declared = machine.block(&program.globals);
    machine.globals.extend(machine.locals.drain());
    match declared.and_then(|()| machine.call(&program.functions["main"], &[])) {
        Err(Exit::Uncertain) => Err(Uncertain),
        ending => Ok(matches!(ending, Err(Exit::Discard))),
    }
}

/// No name is declared twice in one function, so blocks need no scopes.
struct Machine<'m, 't> {
    program: &'m Program<'t>,
    globals: &'m mut Variables<'t>,
    locals: Variables<'t>,
    order: Order,
}

impl<'t> Machine<'_, 't> {
    fn block(&mut self, block: &[Stmt<'t>]) -> Result<(), Exit> {
        block.iter().try_for_each(|stmt| self.execute(stmt))
    }

    fn execute(&mut self, stmt: &Stmt<'t>) -> Result<(), Exit> {
        match stmt {
            Stmt::Declare(name, first) => self
                .evaluate(first)
                .map(|value| _ = self.locals.insert(name, value)),
            Stmt::Evaluate(expr) => self.evaluate(expr).map(drop),
            Stmt::Block(block) => self.block(block),
            Stmt::If(condition, arms) => self
                .holds(condition)
                .and_then(|holds| self.execute(&arms[usize::from(!holds)])),
            Stmt::Loop {
                tests_first,
                condition,
                body,
                step,
            } => {
                let mut goes_on = !tests_first || self.holds(condition)?;
                while goes_on {
                    match self.execute(body) {
                        Ok(()) | Err(Exit::Continue) => {}
                        Err(Exit::Break) => break,
                        Err(exit) => return Err(exit),
                    }
                    step.iter()
                        .try_for_each(|step| self.evaluate(step).map(drop))?;
                    goes_on = self.holds(condition)?;
                }
                Ok(())
            }
            Stmt::Switch(selector, block) => self.switch(selector, block),
            Stmt::Label(_) => Ok(()),
            Stmt::Break => Err(Exit::Break),
            Stmt::Continue => Err(Exit::Continue),
            Stmt::Return(None) => Err(Exit::Return(VOID)),
            Stmt::Return(Some(result)) => Err(Exit::Return(self.evaluate(result)?)),
            Stmt::Discard => Err(Exit::Discard),
        }
    }

    fn switch(&mut self, selector: &Expr<'t>, block: &[Stmt<'t>]) -> Result<(), Exit> {
        let selector = self.evaluate(selector)?.bits();
        let mut start = block
            .iter()
            .position(|stmt| matches!(stmt, Stmt::Label(None)))
            .unwrap_or(block.len());
        for (n, stmt) in block.iter().enumerate() {
            if let Stmt::Label(Some(case)) = stmt
                && self.evaluate(case)?.bits() == selector
            {
                start = n;
            }
        }
        match self.block(&block[start..]) {
            Err(Exit::Break) => Ok(()),
            ending => ending,
        }
    }

    fn holds(&mut self, condition: &Expr<'t>) -> Result<bool, Exit> {
        Ok(self.evaluate(condition)?.bits() != 0)
    }

    fn variable(&mut self, name: &str) -> &mut Value {
        let found = self.locals.get_mut(name).or(self.globals.get_mut(name));
        found.unwrap_or_else(|| panic!("`{name}` is not declared"))
    }

    fn evaluate(&mut self, expr: &Expr<'t>) -> Result<Value, Exit> {
        Ok(match expr {
            Expr::Literal(scalar) => Value::One(*scalar),
            Expr::Name(name) => self.variable(name).clone(),
            Expr::Index(whole, index) => {
                self.evaluate(whole)?.parts()[self.evaluate(index)?.bits() as usize].clone()
            }
            Expr::Swizzle(whole, channels) => {
                let whole = self.evaluate(whole)?;
                Value::Many(
                    channels
                        .iter()
                        .map(|&channel| whole.parts()[channel].clone())
                        .collect(),
                )
            }
            Expr::Choose(parts) => {
                let arm = if self.holds(&parts[0])? {
                    &parts[1]
                } else {
                    &parts[2]
                };
                self.evaluate(arm)?
            }
            Expr::Call(name, args) => match self.program.functions.get(name) {
                Some(function) => self.call(function, args)?,
                None => {
                    let args = args
                        .iter()
                        .map(|arg| self.evaluate(arg))
                        .collect::<Result<Vec<_>, _>>()?;
                    value::apply(name, &args, self.order)?
                }
            },
            Expr::Assign(target, operator, operand) => {
                let target = self.with_fixed_indices(target)?;
                let mut value = self.evaluate(operand)?;
                if !operator.is_empty() {
                    value = value::apply(operator, &[self.evaluate(&target)?, value], self.order)?;
                }
                self.assign(&target, value.clone())?;
                value
            }
        })
    }

    /// The same place, whatever is assigned in the meantime.
    fn with_fixed_indices(&mut self, place: &Expr<'t>) -> Result<Expr<'t>, Exit> {
        Ok(match place {
            Expr::Index(whole, index) => {
                let whole = self.with_fixed_indices(whole)?;
                Expr::Index(
                    Box::new(whole),
                    Box::new(Expr::Literal(Scalar::Uint(self.evaluate(index)?.bits()))),
                )
            }
            Expr::Swizzle(whole, channels) => {
                Expr::Swizzle(Box::new(self.with_fixed_indices(whole)?), channels.clone())
            }
            _ => place.clone(),
        })
    }

    fn assign(&mut self, place: &Expr<'t>, value: Value) -> Result<(), Exit> {
        let (whole, changes) = match place {
            Expr::Name(name) => {
                *self.variable(name) = value;
                return Ok(());
            }
            Expr::Index(whole, index) => {
                (whole, vec![(self.evaluate(index)?.bits() as usize, value)])
            }
            Expr::Swizzle(whole, channels) => (
                whole,
                channels
                    .iter()
                    .copied()
                    .zip(value.parts().to_vec())
                    .collect(),
            ),
            _ => panic!("only a place can be assigned"),
        };
        let mut parts = self.evaluate(whole)?.parts().to_vec();
        changes.into_iter().for_each(|(n, part)| parts[n] = part);
        self.assign(whole, Value::Many(parts))
    }

    fn call(&mut self, function: &Function<'t>, args: &[Expr<'t>]) -> Result<Value, Exit> {
        let mut frame = Variables::new();
        let mut outputs = Vec::new();
        for (parameter, arg) in function.parameters.iter().zip(args) {
            let arg = self.with_fixed_indices(arg)?;
            frame.insert(parameter.name, self.evaluate(&arg)?);
            outputs.extend(parameter.is_copied_out.then_some((parameter.name, arg)));
        }
        let callers = std::mem::replace(&mut self.locals, frame);
        let result = match self.execute(&function.body) {
            Ok(()) => VOID,
            Err(Exit::Return(result)) => result,
            Err(exit) => return Err(exit),
        };
        let frame = std::mem::replace(&mut self.locals, callers);
        outputs
            .iter()
            .try_for_each(|(name, place)| self.assign(place, frame[name].clone()))?;
        Ok(result)
    }
}
