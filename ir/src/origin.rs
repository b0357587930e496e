//! Where in its source each of a function's terms and statements comes from, for messages.

use crate::program::StmtId;
use crate::read::Place;
use crate::{IndexVec, Term};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The file, when it is not the one that was read.
    pub file: Option<Arc<str>>,
    pub place: Place,
}

/// A term that the source computes in several places has the first.
#[derive(Clone, Debug, Default)]
pub struct Origins {
    pub(crate) terms: IndexVec<Term, Option<Origin>>,
    pub(crate) statements: IndexVec<StmtId, Option<Origin>>,
}

impl Origins {
    pub fn of_term(&self, term: Term) -> Option<&Origin> {
        self.terms.get(crate::Index::index(term))?.as_ref()
    }

    pub fn of_statement(&self, id: StmtId) -> Option<&Origin> {
        self.statements.get(crate::Index::index(id))?.as_ref()
    }
}
