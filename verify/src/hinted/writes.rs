//! Follows the writes of an R600-family binary that may still be on their way.
//!
//! A fence has no instruction on this family. It is kept if each write before it asks for an acknowledge, and a WAIT_ACK
//! runs between that write and every access after the fence.

use super::ledger::Ledger;
use super::{Fault, require};
use crate::lift::Store;
use radsat_ir::Term;
use radsat_ir::program::StmtId;

struct Write {
    stmt: StmtId,
    is_acknowledged: bool,
    /// A mask of whether the lane made it.
    guard: Term,
}

#[derive(Default)]
pub struct PendingWrites(Vec<Write>);

const UNFINISHED: &str = "a write may not have finished at a fence that follows it";

impl PendingWrites {
    pub fn issue(&mut self, stmt: StmtId, is_acknowledged: bool, guard: Term) {
        self.0.push(Write {
            stmt,
            is_acknowledged,
            guard,
        });
    }

    /// A WAIT_ACK. It may be jumped over, unless every lane that made the write comes by it.
    pub fn wait(&mut self, store: &mut Store, path: Term) {
        self.0
            .retain(|write| !(write.is_acknowledged && store.entails(write.guard, path)));
    }

    /// An access to memory that other lanes share.
    pub fn access(&self, ledger: &Ledger, stmt: StmtId) -> Result<(), Fault> {
        require(
            !self
                .0
                .iter()
                .any(|write| ledger.has_fence_between(write.stmt, stmt)),
            UNFINISHED,
        )
    }

    /// The end of a loop's trip, after which any fence of the loop follows all of its writes.
    pub fn repeat(&self, ledger: &Ledger, cycle: StmtId) -> Result<(), Fault> {
        let has_write = self
            .0
            .iter()
            .any(|write| ledger.is_inside(write.stmt, cycle));
        require(!(has_write && ledger.has_fence_inside(cycle)), UNFINISHED)
    }
}
