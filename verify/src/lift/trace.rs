//! What a check saw, and at which instruction. No verdict depends on it; `radsat explain` reads it.

use radsat_ir::{Term, Terms};

/// An instruction. On Southern Islands `step` is its position. On the R600 family the steps are the control-flow
/// instructions, each followed by the groups or the fetches of its clause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub step: usize,
    pub slot: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub(super) place: Place,
    /// The machine's terms.
    pub(crate) terms: Terms,
    pub(crate) computed: Vec<(Place, Term)>,
    /// Each of the source's terms that a machine's term was shown to stand for.
    pub(crate) matched: Vec<(Place, Term, Term)>,
}

impl Trace {
    pub(super) fn advance(&mut self) {
        self.place = Place {
            step: self.place.step + 1,
            slot: 0,
        };
    }
}
