//! Shows that a loop's new counter is zero exactly when its old exit, `a == b`, is true.
//!
//! It is enough that `counter - (a - b)`, or else `counter + (a - b)`, is zero at the start of every trip. That sum is
//! written as a linear combination of terms, modulo 2^32. It must be zero for the first values, the same for the next
//! values as for the present ones, and made only of carried variables and of terms that the loop does not change.

use super::linear::Linear;
use crate::program::{Carried, Loop, Stmt, StmtId, statements};
use crate::{Function, IndexVec, Op, Prim, Term, Terms};

/// The function with a loop's last carried variable taken out, and `exit` in place of the test of that variable.
pub fn without_counter(function: &Function, id: StmtId, exit: Term) -> Result<Function, String> {
    let mut restored = function.clone();
    let cycle = restored.loop_mut(id).ok_or("the loop is gone")?;
    if !counts_to_exit(&function.terms, cycle, exit) {
        return Err("the counter is not zero exactly where the loop ended".into());
    }
    cycle.carried.pop();
    cycle.exit = exit;
    Ok(restored)
}

/// The two terms whose equality a mask tests.
pub fn compared(terms: &Terms, mask: Term) -> Option<[Term; 2]> {
    let unequal = || terms.operands_of(Prim::Ne, terms.operands_of(Prim::Not, mask)?[0]);
    terms
        .operands_of(Prim::Eq, mask)
        .or_else(unequal)?
        .try_into()
        .ok()
}

fn counts_to_exit(terms: &Terms, cycle: &Loop, exit: Term) -> bool {
    let (Some([counter, zero]), Some([a, b])) =
        (compared(terms, cycle.exit), compared(terms, exit))
    else {
        return false;
    };
    let carried = |term: Term| {
        cycle
            .carried
            .iter()
            .find(|own| terms[term].op == Op::Var(own.var))
    };
    let varies = varying(terms, cycle);
    let stays_zero = |sign: u32| {
        let addends = [(counter, 1), (a, sign), (b, sign.wrapping_neg())];
        let sum = Linear::sum(terms, 0, addends, usize::MAX);
        let with = |value: fn(&Carried) -> Term| {
            let addends = (sum.factors.iter())
                .map(|(&term, &factor)| (carried(term).map_or(term, value), factor));
            Linear::sum(terms, sum.constant, addends, usize::MAX)
        };
        (sum.factors.keys()).all(|&term| carried(term).is_some() || !varies[term])
            && with(|own| own.first) == Linear::default()
            && with(|own| own.next) == sum
    };
    terms.as_const(zero) == Some(0) && [1, u32::MAX].into_iter().any(stays_zero)
}

/// Which terms depend on a variable that a loop defines.
pub fn varying(terms: &Terms, cycle: &Loop) -> IndexVec<Term, bool> {
    let inner = [&cycle.head, &cycle.tail]
        .into_iter()
        .flat_map(statements)
        .flat_map(Stmt::defined);
    let defined: Vec<Op> = cycle
        .carried
        .iter()
        .map(|own| own.var)
        .chain(inner)
        .map(Op::Var)
        .collect();
    let mut varies = IndexVec::<Term, bool>::default();
    for node in terms.nodes().iter() {
        let is_own = matches!(node.op, Op::Var(_)) && defined.contains(&node.op);
        let own = is_own || node.args.iter().any(|&arg| varies[arg]);
        varies.push(own);
    }
    varies
}
