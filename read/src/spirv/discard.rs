//! Makes a discarded pixel leave every loop.
//!
//! In the source a `discard` ends the shader, so a later loop may rely on it to end: `if (step == 0) discard;` before
//! `for (i = 0; i < 8; i += step)`. A killed lane runs on, with values that the source has ruled out. So each loop's
//! exit also tests whether the lane has been killed. Nothing that such a lane does can be seen, but through a
//! derivative, which GLSL leaves undefined after a discard that differs within the quad.

use radsat_ir::effect::Action;
use radsat_ir::program::{Block, Carried, Loop, Stmt, statements};
use radsat_ir::prune::prune;
use radsat_ir::read::Family;
use radsat_ir::{Domain, Function, Index, Op, Prim, Term, Terms, Var};

pub fn leave_loops_when_killed(mut function: Function, family: Family) -> Function {
    let reached = match family {
        Family::R600 => function.body.len(),
        Family::Si => function
            .body
            .iter()
            .rposition(keeps_killed_lanes)
            .map_or(0, |last| last + 1),
    };
    let body = &mut function.body[..reached];
    if !body
        .iter()
        .any(|stmt| holds(stmt, |inner| matches!(inner, Stmt::Loop(_))))
    {
        return function;
    }
    let alive = function.terms.constant(0);
    Guard {
        terms: &mut function.terms,
        vars: &mut function.vars,
    }
    .block(body, alive);
    prune(function)
}

/// The statement, or one inside it, passes a test.
fn holds(stmt: &Stmt, test: impl Fn(&Stmt) -> bool) -> bool {
    test(stmt)
        || stmt
            .blocks()
            .into_iter()
            .flatten()
            .flat_map(statements)
            .any(test)
}

fn is_kill(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Effect(effect) if effect.action == Action::Kill)
}

/// Southern Islands stops a killed lane, but only after the last derivative and the last kill in a branch or loop.
fn keeps_killed_lanes(stmt: &Stmt) -> bool {
    let needs_quads =
        |inner: &Stmt| matches!(inner, Stmt::Effect(effect) if effect.action.needs_quads());
    holds(stmt, needs_quads) || !is_kill(stmt) && holds(stmt, is_kill)
}

struct Guard<'f> {
    terms: &'f mut Terms,
    vars: &'f mut usize,
}

impl Guard<'_> {
    fn either(&mut self, a: Term, b: Term) -> Term {
        match [a, b].map(|mask| self.terms.as_const(mask)) {
            [Some(0), _] => b,
            [_, Some(0)] => a,
            _ => self.terms.apply(Prim::Or, &[a, b]),
        }
    }

    /// Takes the mask of whether the lane has been killed before some statements, and gives it after them.
    fn block(&mut self, block: &mut [Stmt], killed: Term) -> Term {
        block.iter_mut().fold(killed, |killed, stmt| match stmt {
            Stmt::Effect(effect) if effect.action == Action::Kill => {
                self.either(killed, effect.args[0])
            }
            Stmt::Effect(_) => killed,
            Stmt::If(branch) => {
                let arms = [
                    self.block(&mut branch.then, killed),
                    self.block(&mut branch.otherwise, killed),
                ];
                if arms == [killed; 2] {
                    killed
                } else {
                    self.terms
                        .apply(Prim::Select, &[branch.condition, arms[0], arms[1]])
                }
            }
            Stmt::Loop(cycle) => self.cycle(cycle, killed),
        })
    }

    fn cycle(&mut self, cycle: &mut Loop, first: Term) -> Term {
        // A lane that the head kills leaves at once, so only a kill in the tail has to be carried round.
        let kills = |block: &Block| statements(block).into_iter().any(is_kill);
        let var =
            kills(&cycle.tail).then(|| Var::new(std::mem::replace(self.vars, *self.vars + 1)));
        let at_start = var.map_or(first, |var| self.terms.leaf(Op::Var(var)));
        let at_exit = self.block(&mut cycle.head, at_start);
        cycle.exit = self.either(cycle.exit, at_exit);
        let alive = self.terms.constant(0);
        let next = self.block(&mut cycle.tail, alive);
        cycle
            .carried
            .extend(var.map(|var| Carried { var, first, next }));
        at_exit
    }
}
