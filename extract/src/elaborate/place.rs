//! Gives each operation its block, as in Click's global code motion: between the highest block that has its operands and
//! the latest that serves all its users, it takes one that is in the fewest loops.

use crate::layout::{BlockId, Layout};
use radsat_ir::{Index, IndexVec};

/// A family's operations, as placement sees them.
pub trait Placement {
    type Op: Index;

    /// The highest block in which an operation may run, and the latest if anything but its users limits that.
    fn limits(&self, op: Self::Op) -> (BlockId, Option<BlockId>);

    /// The operations whose results it reads.
    fn producers(&self, op: Self::Op) -> impl Iterator<Item = Self::Op>;

    /// Whether what an operation reads still has its value in a block below the highest.
    fn may_sink(&self, _: Self::Op, _: BlockId) -> bool {
        true
    }

    /// Puts an operation in one of some blocks, which run equally often and are given the latest first.
    fn put(&mut self, op: Self::Op, blocks: impl Iterator<Item = BlockId>) -> BlockId;
}

/// `live` lists some of so many operations, with each that can move before its users that can.
pub fn place<P: Placement>(graph: &mut P, layout: &Layout, live: &[P::Op], operations: usize) {
    let is_pinned = |(earliest, latest)| latest == Some(earliest);
    // A loop's copies come after the operations that use its variables, but are pinned, so they can be taken first.
    let (pinned, free): (Vec<P::Op>, Vec<P::Op>) =
        (live.iter().rev()).partition(|&&op| is_pinned(graph.limits(op)));
    // The nearest block that dominates the users of each.
    let mut meets = IndexVec::<P::Op, Option<BlockId>>::filled(None, operations);
    for op in pinned.into_iter().chain(free) {
        let (earliest, limit) = graph.limits(op);
        let users = meets[op].filter(|_| !is_pinned((earliest, limit)));
        let latest = users
            .into_iter()
            .chain(limit)
            .reduce(|a, b| layout.meet(a, b));
        let up = |&block: &BlockId| (block > earliest).then(|| layout.blocks[block].dominator);
        let is_allowed = |&block: &BlockId| block <= earliest || graph.may_sink(op, block);
        let latest = std::iter::successors(latest.or(Some(earliest)), up).find(is_allowed);
        let blocks = std::iter::successors(latest, up);
        let depth = |block: BlockId| layout.blocks[block].loop_depth;
        let fewest = blocks.clone().map(depth).min();
        let block = graph.put(op, blocks.filter(|&block| Some(depth(block)) == fewest));
        for producer in graph.producers(op) {
            meets[producer] = Some(meets[producer].map_or(block, |it| layout.meet(it, block)));
        }
    }
}
