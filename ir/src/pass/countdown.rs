//! Makes a counter that only ends its loop count down to zero, which a subtraction's own borrow can test.

use super::validate::{compared, varying};
use crate::program::{Carried, Loop, Stmt, StmtId, statements};
use crate::prune::prune;
use crate::{Domain, Function, Index, Op, Prim, Term, Terms, Var};

const MINUS_ONE: u32 = u32::MAX;

/// A loop that ends when its counter, or the counter's next value, equals a bound.
struct Counted {
    counter: Carried,
    rises: bool,
    bound: Term,
    tests_next: bool,
}

pub fn loops(function: &Function) -> Vec<StmtId> {
    let id = |stmt: &Stmt| {
        if let Stmt::Loop(cycle) = stmt {
            Some(cycle.id)
        } else {
            None
        }
    };
    statements(&function.body)
        .into_iter()
        .filter_map(id)
        .collect()
}

/// The function with a loop counting down, and the loop's old exit; nothing if the old counter would have to stay.
pub fn count_down(function: &Function, id: StmtId) -> Option<(Function, Term)> {
    let Stmt::Loop(cycle) = function.statement(id)? else {
        return None;
    };
    let counted = counted(&function.terms, cycle)?;
    let mut changed = function.clone();
    let (counter, exit) = trips_left(&mut changed, &counted);
    let new = changed.loop_mut(id)?;
    new.carried.push(counter);
    new.exit = exit;
    let stays = prune(changed.clone())
        .defined_vars()
        .any(|var| var == counted.counter.var);
    (!stays).then_some((changed, cycle.exit))
}

fn counted(terms: &Terms, cycle: &Loop) -> Option<Counted> {
    let [a, b] = compared(terms, cycle.exit)?;
    let varies = varying(terms, cycle);
    let (tested, bound) = [(a, b), (b, a)].into_iter().find(|pair| !varies[pair.1])?;
    cycle.carried.iter().find_map(|&counter| {
        let &[own, step] = terms.operands_of(Prim::Add, counter.next)? else {
            return None;
        };
        let step = terms
            .as_const(step)
            .filter(|&step| step == 1 || step == MINUS_ONE)?;
        let is_tested =
            terms[own].op == Op::Var(counter.var) && (tested == own || tested == counter.next);
        is_tested.then_some(Counted {
            counter,
            rises: step == 1,
            bound,
            tests_next: tested != own,
        })
    })
}

/// A new variable for the number of trips that are still to come, and the test that it is zero.
fn trips_left(function: &mut Function, counted: &Counted) -> (Carried, Term) {
    let (terms, var) = (&mut function.terms, Var::new(function.vars));
    function.vars += 1;
    let [zero, minus_one] = [0, MINUS_ONE].map(|bits| terms.constant(bits));
    let left = terms.leaf(Op::Var(var));
    let (start, end) = (counted.counter.first, counted.bound);
    let mut first = terms.apply(
        Prim::Sub,
        &if counted.rises {
            [end, start]
        } else {
            [start, end]
        },
    );
    if counted.tests_next {
        first = terms.apply(Prim::Add, &[first, minus_one]);
    }
    let next = terms.apply(Prim::Add, &[left, minus_one]);
    (
        Carried { var, first, next },
        terms.apply(Prim::Eq, &[left, zero]),
    )
}
