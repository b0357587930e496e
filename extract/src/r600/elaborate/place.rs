//! Settles which instructions are live, their blocks, and the order of effects.

use super::*;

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
        graph
            .ops
            .ids()
            .filter(|&op| graph.ops[op].is_live)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|op| graph.link(op));
        for op in graph.ops.ids().rev().filter(|_| layout.blocks.len() > 1) {
            let Some(earliest) = graph.ops[op].earliest.filter(|_| graph.ops[op].is_live) else {
                continue;
            };
            let users = graph.ops[op]
                .successors
                .iter()
                .map(|edge| graph.ops[edge.to].block);
            let latest = users
                .reduce(|a, b| layout.meet(a, b))
                .expect("a live instruction has a user");
            let above = |block| {
                std::iter::successors(Some(block), |&block| {
                    (block != earliest).then(|| layout.blocks[block].dominator)
                })
            };
            let best = above(latest)
                .min_by_key(|&block| layout.blocks[block].loop_depth)
                .unwrap_or(latest);
            let level = above(best)
                .filter(|&block| layout.blocks[block].loop_depth == layout.blocks[best].loop_depth);
            graph.ops[op].block = level
                .take(1 + usize::from(self.plan.nudges[graph.ops[op].key].shift))
                .last()
                .unwrap_or(best);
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
