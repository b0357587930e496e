//! Dominators and loops of a control-flow graph.

use crate::{Index, IndexVec, index_type};
use std::collections::BTreeSet;

index_type! {
    /// A basic block. Block 0 is the entry.
    pub BlockId
}

/// A cycle that can be entered at more than one block, of which this is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Irreducible(pub BlockId);

/// Where control may go next. `None` stands for having returned.
pub(super) type Pending = BTreeSet<Option<BlockId>>;

/// A reducible control-flow graph.
pub struct Graph {
    pub(super) successors: IndexVec<BlockId, Vec<BlockId>>,
    predecessors: IndexVec<BlockId, Vec<BlockId>>,
    /// The blocks that each block dominates directly within its own loop, in reverse postorder.
    pub(super) children: IndexVec<BlockId, Vec<BlockId>>,
    pub(super) loops: IndexVec<BlockId, Option<NaturalLoop>>,
    /// How deep the branches nest that a block and all it dominates would make, outside any loop of theirs.
    pub(super) nesting: IndexVec<BlockId, usize>,
    dominator: IndexVec<BlockId, BlockId>,
    /// Place in reverse postorder; `usize::MAX` if unreachable.
    pub(super) rank: IndexVec<BlockId, usize>,
}

#[derive(Clone, Default)]
pub(super) struct NaturalLoop {
    pub blocks: BTreeSet<BlockId>,
    /// The edges that leave it.
    pub exits: Vec<(BlockId, BlockId)>,
    /// The blocks outside it whose direct dominator is inside, in reverse postorder.
    pub followers: Vec<BlockId>,
}

impl Graph {
    /// A block without successors returns.
    pub fn new(successors: IndexVec<BlockId, Vec<BlockId>>) -> Result<Graph, Irreducible> {
        let count = successors.len();
        let order = reverse_postorder(&successors);
        let mut graph = Graph {
            successors,
            predecessors: IndexVec::filled(Vec::new(), count),
            children: IndexVec::filled(Vec::new(), count),
            loops: IndexVec::filled(None, count),
            nesting: IndexVec::filled(0, count),
            dominator: IndexVec::filled(BlockId::new(0), count),
            rank: IndexVec::filled(usize::MAX, count),
        };
        for (rank, &block) in order.iter().enumerate() {
            graph.rank[block] = rank;
            graph.successors[block]
                .iter()
                .for_each(|&next| graph.predecessors[next].push(block));
        }
        // Back edges never change the dominators of a reducible graph, so one pass settles them.
        for &block in &order[1..] {
            let forward = graph.predecessors[block]
                .iter()
                .copied()
                .filter(|&from| graph.rank[from] < graph.rank[block]);
            graph.dominator[block] = forward
                .reduce(|a, b| graph.meet(a, b))
                .expect("it is reachable");
        }
        for &block in &order {
            graph.loops[block] = graph.natural_loop(block)?;
        }
        order[1..].iter().for_each(|&block| graph.adopt(block));
        graph.measure_nesting(&order);
        Ok(graph)
    }

    /// A block needs a branch around it if control may be elsewhere when its turn comes.
    fn measure_nesting(&mut self, order: &[BlockId]) {
        let mut onward =
            IndexVec::<BlockId, Pending>::filled(Pending::new(), self.successors.len());
        for &block in order.iter().rev() {
            let (mut pending, later) = match &self.loops[block] {
                Some(shape) => (
                    shape.exits.iter().map(|exit| Some(exit.1)).collect(),
                    &shape.followers,
                ),
                None if self.successors[block].is_empty() => {
                    (Pending::from([None]), &self.children[block])
                }
                None => (
                    self.successors[block].iter().copied().map(Some).collect(),
                    &self.children[block],
                ),
            };
            for &next in later {
                pending.remove(&Some(next));
                self.nesting[block] =
                    self.nesting[block].max(self.nesting[next] + usize::from(!pending.is_empty()));
                pending.append(&mut onward[next]);
            }
            onward[block] = pending;
        }
    }

    /// Control can come to `block` straight from what `source` dominates.
    pub(super) fn feeds(&self, source: BlockId, block: BlockId) -> bool {
        self.predecessors[block]
            .iter()
            .any(|&from| self.dominates(source, from))
    }

    fn meet(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.rank[a] > self.rank[b] {
                a = self.dominator[a]
            } else {
                b = self.dominator[b]
            }
        }
        a
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank[block] != usize::MAX
    }

    /// Both blocks must be reachable.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.meet(a, b) == a
    }

    fn natural_loop(&self, header: BlockId) -> Result<Option<NaturalLoop>, Irreducible> {
        let mut work = self.predecessors[header].clone();
        work.retain(|&from| self.rank[from] >= self.rank[header]);
        if work.is_empty() {
            return Ok(None);
        }
        if !work.iter().all(|&latch| self.dominates(header, latch)) {
            return Err(Irreducible(header));
        }
        let mut blocks = BTreeSet::from([header]);
        while let Some(block) = work.pop() {
            if blocks.insert(block) {
                work.extend(&self.predecessors[block]);
            }
        }
        let edges = blocks
            .iter()
            .flat_map(|&from| self.successors[from].iter().map(move |&to| (from, to)));
        let exits = edges.filter(|(_, to)| !blocks.contains(to)).collect();
        Ok(Some(NaturalLoop {
            blocks,
            exits,
            followers: Vec::new(),
        }))
    }

    /// Hangs a block under its dominator, or after the outermost loop that it is reached by leaving.
    fn adopt(&mut self, block: BlockId) {
        let parent = self.dominator[block];
        let ancestors = std::iter::successors(Some(parent), |&at| {
            (self.rank[at] > 0).then(|| self.dominator[at])
        });
        let leaves = |l: &NaturalLoop| l.blocks.contains(&parent) && !l.blocks.contains(&block);
        let left = ancestors
            .filter(|&header| self.loops[header].as_ref().is_some_and(leaves))
            .last();
        match left.and_then(|header| self.loops[header].as_mut()) {
            Some(left) => left.followers.push(block),
            None => self.children[parent].push(block),
        }
    }
}

fn reverse_postorder(successors: &IndexVec<BlockId, Vec<BlockId>>) -> Vec<BlockId> {
    let mut seen: IndexVec<BlockId, bool> =
        successors.ids().map(|block| block.index() == 0).collect();
    let mut stack = vec![(BlockId::new(0), successors[BlockId::new(0)].iter().rev())];
    let mut order = Vec::new();
    while let Some((block, rest)) = stack.last_mut() {
        match rest.next() {
            Some(&next) if std::mem::replace(&mut seen[next], true) => {}
            Some(&next) => stack.push((next, successors[next].iter().rev())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
