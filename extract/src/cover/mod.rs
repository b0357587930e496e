//! Covers that are chosen by counting, without a schedule.

mod greedy;
pub mod incremental;
pub mod sum;
mod traversal;

pub use greedy::{Preference, greedy};
pub use traversal::Traversal;

use crate::layout::Layout;
use crate::problem::Problem;
use radsat_egraph::{Choice, Goal};
use radsat_ir::IndexVec;

/// For each goal, the place of its choice.
pub type Cover = IndexVec<Goal, u16>;

/// A merge needs a branch that is kept, and a variable a statement that defines it.
pub fn is_possible<T>(choice: &Choice, problem: &Problem<T>, layout: &Layout) -> bool {
    match *choice {
        Choice::Merge { test, .. } => !layout.branches(test).is_empty(),
        Choice::Var(var) => problem.definitions[var].is_some(),
        _ => true,
    }
}

/// Each of some operands once, since a square does not pay twice for its own.
fn distinct(operands: &[Goal]) -> impl Iterator<Item = Goal> {
    let is_first = |&n: &usize| !operands[..n].contains(&operands[n]);
    (0..operands.len()).filter(is_first).map(|n| operands[n])
}
