//! Placement, in which what feeds a derivative is computed before the lanes part, if it can be.

use super::flow::Flow;
use super::graph::{Graph, OpId};
use crate::elaborate::{self, Placement};
use crate::layout::{BlockId, Layout};
use radsat_egraph::si::Bank;
use radsat_ir::IndexVec;

struct Placer<'g, 'a> {
    graph: &'g mut Graph<'a>,
    flow: &'g Flow,
    feeds_quads: IndexVec<OpId, bool>,
}

/// Returns the live operations, each after its operands.
pub fn place(graph: &mut Graph, layout: &Layout, flow: &Flow) -> Vec<OpId> {
    let (live, operations) = (graph.live(), graph.ops.len());
    let mut placer = Placer {
        graph,
        flow,
        feeds_quads: IndexVec::filled(false, operations),
    };
    elaborate::place(&mut placer, layout, &live, operations);
    live
}

impl Placement for Placer<'_, '_> {
    type Op = OpId;

    fn limits(&self, op: OpId) -> (BlockId, Option<BlockId>) {
        (self.graph.ops[op].earliest, self.graph.ops[op].latest)
    }

    fn producers(&self, op: OpId) -> impl Iterator<Item = OpId> {
        (self.graph.ops[op].reads()).map(|value| self.graph.values[value].op)
    }

    fn put(&mut self, id: OpId, blocks: impl Iterator<Item = BlockId>) -> BlockId {
        let (op, feeds_quads) = (&mut self.graph.ops[id], self.feeds_quads[id]);
        let parted = |&block: &BlockId| u32::from(feeds_quads) * self.flow[block].divergence;
        op.block = blocks.min_by_key(parted).expect("there is a block");
        if feeds_quads || op.needs_quads() {
            for value in op.reads().map(|value| self.graph.values[value]) {
                self.feeds_quads[value.op] |= value.bank == Bank::Vector;
            }
        }
        op.block
    }
}
