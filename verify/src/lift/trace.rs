//! What a check saw, and at which instruction. No verdict depends on it; `radsat explain` reads it.

use radsat_ir::program::StmtId;
use radsat_ir::{Term, Terms};
use rustc_hash::FxHashSet;

/// An instruction. On Southern Islands `step` is its position. On the R600 family the steps are the control-flow
/// instructions, each followed by the groups or the fetches of its clause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub step: usize,
    pub slot: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The lifted function's terms.
    pub(crate) terms: Terms,
    pub(crate) computed: Vec<(Place, Term)>,
    /// Each of the source's terms that a lifted term was shown to stand for, where a statement takes it.
    pub(crate) matched: Vec<(Place, Term, Term)>,
    /// The instruction that does each of the source's effects.
    pub(crate) performed: Vec<(Place, StmtId)>,
    /// Each class that was found to allow a lifted term, in some lanes at least.
    pub(crate) allowed: FxHashSet<(Term, Term)>,
}
