//! Regroups sums of products, across the whole function, so that they take fewer instructions.
//!
//! The rules cannot find `P * (V * v)` from `(P * V) * v`. In scalars the two are hundreds of steps apart, and nothing
//! is gained until all four rows have changed, so a search that changes one goal at a time would not take it either.
//! This module therefore decides for itself, on a model much plainer than the e-graph:
//!
//! 1. [`read`] turns the graph's float arithmetic into a [`circuit`], in which each value is one sum of products.
//! 2. [`proposal`] multiplies each sum out by one level and factors it in other ways. For a row of `(P * V) * v`, one
//!    of those is that row of `P * (V * v)`. Nothing here knows of matrices: the same gives Horner's form, a weight
//!    that three channels share, or constants gathered into one.
//! 3. [`search`] takes the proposals that pay, alone or together with those that share their work.
//! 4. [`write`] builds what has changed in the graph, where it supersedes the old form.
//!
//! None of it is trusted. Each change is one step of the certificate, which the replay checks by
//! [multiplying both sides out](radsat_ir::polynomial).

mod circuit;
mod factor;
mod fingerprint;
mod proposal;
mod read;
mod search;
mod write;

use crate::graph::Saturated;
use crate::language::id;
use radsat_ir::polynomial::REGROUPING;
use radsat_ir::{Function, Op};

/// A pass moves each pair of brackets by one place, and that may make a step's proof four times as large. So after this
/// many the changes are written to the graph, and the next steps start from there.
const PASSES: usize = 3;

impl Saturated {
    /// Returns whether another call may gain more.
    pub(crate) fn regroup(&mut self, function: &Function) -> bool {
        let may_regroup = |op| matches!(op, Op::Prim(_, permits) if permits.contains(REGROUPING));
        if !self.egraph.nodes().iter().any(|node| may_regroup(node.op)) {
            return false;
        }
        let mut circuit = read::circuit(self, function);
        let is_unfinished = (0..PASSES).all(|_| search::improve(&mut circuit));
        let steps = write::steps(self, &circuit);
        let ends = steps.iter().map(|step| [step.from, step.to].map(id));
        let winners = ends.collect();
        self.commit(steps, winners) && is_unfinished
    }
}
