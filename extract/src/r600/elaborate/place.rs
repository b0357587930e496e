//! Settles which instructions are live, their blocks, and the order of effects.

use super::*;
use crate::elaborate::Placement;

impl Placement for Elaborator<'_, '_> {
    type Op = OpId;

    fn limits(&self, op: OpId) -> (BlockId, Option<BlockId>) {
        let op = &self.graph.ops[op];
        op.earliest
            .map_or((op.block, Some(op.block)), |earliest| (earliest, None))
    }

    fn producers(&self, op: OpId) -> impl Iterator<Item = OpId> {
        let (op, values) = (&self.graph.ops[op], &self.graph.values);
        op.reads().map(|value| values[value].op)
    }

    /// The plan may have it run further up.
    fn put(&mut self, op: OpId, blocks: impl Iterator<Item = BlockId>) -> BlockId {
        let op = &mut self.graph.ops[op];
        let shift = usize::from(self.plan.tuning.nudges[op.key].shift);
        op.block = blocks.take(1 + shift).last().expect("there is a block");
        op.block
    }
}

impl<'a> Elaborator<'_, 'a> {
    /// Finds what is live, and settles blocks from users to producers.
    pub(super) fn place(&mut self) {
        let (graph, layout) = (&mut self.graph, self.layout);
        let mut work = std::mem::take(&mut self.roots);
        while let Some(op) = work.pop() {
            if !std::mem::replace(&mut graph.ops[op].is_live, true) {
                work.extend(graph.ops[op].reads().map(|value| graph.values[value].op));
            }
        }
        graph
            .carried
            .retain(|carried| graph.ops[graph.values[carried.value].op].is_live);
        let ops = &graph.ops;
        let live: Vec<OpId> = ops.ids().filter(|&op| ops[op].is_live).collect();
        live.iter().for_each(|&op| graph.link(op));
        if layout.blocks.len() > 1 {
            let operations = graph.ops.len();
            crate::elaborate::place(self, layout, &live, operations);
        }
    }

    pub(super) fn order_effects(&mut self) {
        let graph = &mut self.graph;
        let mut lasts = self.effects.clone();
        let mut collected = None;
        for collect in graph
            .ops
            .ids()
            .filter(|&op| graph.ops[op].kind == Kind::Collect)
            .collect::<Vec<_>>()
        {
            let id = graph.ops[collect]
                .effect
                .expect("it collects for an effect")
                .id;
            let write = lasts[id].replace(collect).expect("the effect was made");
            graph.order(write, collect);
            // A lane has one return slot, so it is emptied before it is filled again.
            collected
                .replace(collect)
                .inspect(|&previous| graph.order_in_block(previous, write));
        }
        for (id, op) in self
            .effects
            .entries()
            .filter_map(|(id, op)| Some((id, (*op)?)))
        {
            for earlier in self.problem.follows[id]
                .iter()
                .filter_map(|&earlier| lasts[earlier])
            {
                graph.order_in_block(earlier, op);
            }
        }
    }
}
