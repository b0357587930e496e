//! Gives each operation its block: the latest that serves all its users, or above a loop that does not change it.

use super::flow::Flow;
use super::graph::{Graph, OpId};
use crate::layout::{BlockId, Layout};
use radsat_ir::IndexVec;

/// Returns the live operations, each after its operands.
pub fn place(graph: &mut Graph, layout: &Layout, flow: &Flow) -> Vec<OpId> {
    let live = graph.live();
    let mut meets: IndexVec<OpId, Option<BlockId>> = IndexVec::filled(None, graph.ops.len());
    let mut feeds_quads = IndexVec::<OpId, _>::filled(false, graph.ops.len());
    let is_pinned = |graph: &Graph, op: OpId| graph.ops[op].latest == Some(graph.ops[op].earliest);
    // A loop's feeds come after the operations that use its variables, but are pinned, so they can be taken first.
    let (pinned, free): (Vec<OpId>, Vec<OpId>) =
        live.iter().rev().partition(|&&op| is_pinned(graph, op));
    for id in pinned.into_iter().chain(free) {
        let op = &graph.ops[id];
        let latest = op
            .latest
            .into_iter()
            .chain(meets[id].filter(|_| !is_pinned(graph, id)))
            .reduce(|a, b| layout.meet(a, b))
            .unwrap_or(op.earliest);
        let above = std::iter::successors(Some(latest), |&block| {
            (block > op.earliest).then(|| layout.blocks[block].dominator)
        });
        // A derivative reads the neighbouring lanes, so what feeds it is computed before they part, if it can be.
        let parted = |block: BlockId| {
            if feeds_quads[id] {
                flow[block].divergence
            } else {
                0
            }
        };
        let block = above
            .min_by_key(|&block| (layout.blocks[block].loop_depth, parted(block)))
            .unwrap_or(latest);
        let needs_quads =
            feeds_quads[id] || op.effect.is_some_and(|effect| effect.action.needs_quads());
        for producer in op.reads().map(|value| graph.values[value]) {
            meets[producer.op] =
                Some(meets[producer.op].map_or(block, |other| layout.meet(other, block)));
            feeds_quads[producer.op] |=
                needs_quads && producer.bank == radsat_egraph::si::Bank::Vector;
        }
        graph.ops[id].block = block;
    }
    live
}
