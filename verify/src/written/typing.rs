//! Finds the machines on which a written rule has a meaning, and the mistakes that leave it with none.

use super::Machine;
use super::operation::{Lack, Meaning, Type, names};
use radsat_ir::atomic::Memory;
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::{Expr, Form, Written};
use radsat_ir::syntax::{SyntaxError, suggestion};

#[derive(Clone, Debug, Default)]
pub struct Checked {
    /// Those that have every instruction that the rule names.
    pub machines: Vec<Machine>,
    pub has_instructions: bool,
    pub has_effects: bool,
    pub errors: Vec<SyntaxError>,
    pub warnings: Vec<SyntaxError>,
}

pub fn check(written: &Written) -> Checked {
    let (rule, all) = (&written.rule, Vec::from_iter(Machine::all()));
    let mut checker = Checker {
        checked: Checked {
            machines: all.clone(),
            ..Checked::default()
        },
        all,
        memories: Memory::ALL.into(),
    };
    let [left, right] = [&rule.lhs, &rule.rhs].map(|side| checker.type_of(side));
    rule.locals
        .iter()
        .chain(&rule.conditions)
        .for_each(|term| checker.expect(term, Type::Word, false));
    let mut checked = checker.checked;
    if let Some((left, right)) = left.zip(right)
        && (left == Type::Nothing) != (right == Type::Nothing)
    {
        let side = if left == Type::Nothing {
            &rule.rhs
        } else {
            &rule.lhs
        };
        checked
            .errors
            .push(side.error("this has a value and the other side has none; `drop` discards one"));
    }
    match checked.machines.first() {
        _ if !checked.errors.is_empty() => {}
        Some(&machine) if checked.has_effects => {
            checked.errors.extend(effect_rule_mistake(written, machine))
        }
        Some(&machine) => checked
            .errors
            .extend(written.lowered(|expr| machine.pattern(expr)).err()),
        None => {
            let message = "no chip has all the instructions of this rule".into();
            checked.errors.push(SyntaxError {
                message,
                span: written.label.clone(),
            });
        }
    }
    checked
}

fn effect_rule_mistake(written: &Written, machine: Machine) -> Option<SyntaxError> {
    let one_way = || SyntaxError {
        message: "a rule with effects goes one way".into(),
        span: written.arrow.clone(),
    };
    let in_condition = written
        .rule
        .conditions
        .iter()
        .find_map(|condition| machine.pattern(condition).err());
    in_condition.or(written.rule.reversible.then(one_way))
}

struct Checker {
    all: Vec<Machine>,
    /// Those that every instruction so far can reach.
    memories: Vec<Memory>,
    checked: Checked,
}

impl Checker {
    /// `None` if a mistake hides it.
    fn type_of(&mut self, expr: &Expr) -> Option<Type> {
        let Form::Call(name, args) = &expr.form else {
            return Some(Type::Word);
        };
        let Some(operation) = self
            .all
            .iter()
            .find_map(|machine| machine.operation(name, args.len()).ok())
        else {
            self.checked
                .errors
                .push(self.meaningless(expr, name, args.len()));
            args.iter().for_each(|arg| _ = self.type_of(arg));
            return None;
        };
        let is_instruction = operation.instruction.is_some();
        self.checked
            .machines
            .retain(|machine| !is_instruction || machine.operation(name, args.len()).is_ok());
        self.checked.has_instructions |= is_instruction;
        if self
            .memories
            .iter()
            .any(|memory| operation.memories.contains(memory))
        {
            self.memories
                .retain(|memory| operation.memories.contains(memory));
        } else {
            self.checked.errors.push(expr.error(
                "a rule has one memory, and this reaches another than the instructions before it",
            ));
        }
        self.checked.has_effects |= !matches!(operation.meaning, Meaning::Pure(_));
        if operation.meaning == Meaning::Sequence {
            let last = args.iter().fold(None, |_, arg| self.type_of(arg));
            return if operation.result == Type::Nothing {
                Some(Type::Nothing)
            } else {
                last
            };
        }
        args.iter()
            .zip(&operation.operands)
            .for_each(|(arg, &wanted)| self.expect(arg, wanted, is_instruction));
        Some(operation.result)
    }

    fn meaningless(&self, expr: &Expr, name: &str, arity: usize) -> SyntaxError {
        let mut lacks = self
            .all
            .iter()
            .filter_map(|machine| machine.operation(name, arity).err());
        match lacks.find(|lack| *lack != Lack::Unknown) {
            Some(Lack::Arity(wanted)) => expr.arity_error(name, wanted, arity),
            Some(Lack::Misused(message)) => expr.error(message),
            _ => expr.error(format!(
                "there is no operation or instruction `{name}`{}",
                suggestion(name, names())
            )),
        }
    }

    fn expect(&mut self, expr: &Expr, wanted: Type, is_instruction: bool) {
        let message = match (wanted, self.type_of(expr), &expr.form) {
            (_, Some(Type::Nothing), _) => "a value is needed here, and this gives none".into(),
            (Type::Mask, Some(Type::Float), _) => {
                "a condition is needed here, and this is a float".into()
            }
            (Type::Constant, ..) if is_variable(expr) => {
                "this is a field of the instruction, so it takes only numbers and `#` variables"
                    .into()
            }
            (Type::Float, _, Form::Leaf(Pattern::Const(1..), text))
                if !text.contains(['.', 'x']) =>
            {
                let message = format!(
                    "`{text}` is an integer, and a float is read here; did you mean `{text}.0`?"
                );
                // The first files of this format may do it to a primitive, and still open.
                if !is_instruction {
                    return self.checked.warnings.push(expr.error(message));
                }
                message
            }
            _ => return,
        };
        self.checked.errors.push(expr.error(message));
    }
}

fn is_variable(expr: &Expr) -> bool {
    match &expr.form {
        Form::Leaf(leaf, _) => matches!(leaf, Pattern::Any(_)),
        Form::Call(_, args) => args.iter().any(is_variable),
    }
}
