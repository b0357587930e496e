//! Orders each block: first for few registers, then spending a budget of them to hide latency.

mod hoist;
mod order;

use super::graph::{Graph, Kind, OpId, ValueId};
use super::{Problem, Tuning};
use crate::layout::{BlockId, Layout};
use hoist::Hoister;
use itertools::Itertools;
use radsat_egraph::si::Bank;
use radsat_ir::effect::Action;
use radsat_ir::program::StmtId;
use radsat_ir::{Index, IndexVec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Vector registers, then scalar ones.
type Pressure = [i32; 2];

fn size(graph: &Graph, value: ValueId) -> Pressure {
    match graph.values[value].bank {
        Bank::Vector => [1, 0],
        Bank::Scalar => [0, 1],
        Bank::Mask => [0, 2],
        Bank::Scc => [0, 0],
    }
}

fn add(graph: &Graph, total: Pressure, value: ValueId, sign: i32) -> Pressure {
    [0, 1].map(|bank| total[bank] + sign * size(graph, value)[bank])
}

/// The dependences within each block.
struct Dag<'g, 'a> {
    graph: &'g Graph<'a>,
    predecessors: IndexVec<OpId, SmallVec<[OpId; 4]>>,
    successors: IndexVec<OpId, SmallVec<[OpId; 4]>>,
    /// The longest chain of operations that ends in each.
    depths: IndexVec<OpId, u32>,
    users: IndexVec<ValueId, SmallVec<[OpId; 2]>>,
    /// The last block in which each value is needed; one past it if it must last to that block's end.
    last_blocks: IndexVec<ValueId, Option<BlockId>>,
    /// Where the source has each effect, among the ranks of operations.
    effect_ranks: FxHashMap<StmtId, u32>,
}

/// Inputs and merges are there when their block starts, and feeds are its very end.
fn is_scheduled(kind: &Kind) -> bool {
    !matches!(kind, Kind::Input(_) | Kind::Merge(_) | Kind::Feed)
}

impl<'g, 'a> Dag<'g, 'a> {
    fn new(problem: &Problem, layout: &Layout, graph: &'g Graph<'a>, live: &[OpId]) -> Self {
        let mut rank = 0;
        let mut next_rank = |effect: &radsat_ir::program::Effect| {
            rank = effect
                .args
                .iter()
                .map(|arg| arg.index() as u32)
                .fold(rank, u32::max);
            (effect.id, rank)
        };
        let mut dag = Dag {
            graph,
            predecessors: IndexVec::filled(SmallVec::new(), graph.ops.len()),
            successors: IndexVec::filled(SmallVec::new(), graph.ops.len()),
            depths: IndexVec::filled(0, graph.ops.len()),
            users: IndexVec::filled(SmallVec::new(), graph.values.len()),
            last_blocks: IndexVec::filled(None, graph.values.len()),
            effect_ranks: problem.function.effects().map(&mut next_rank).collect(),
        };
        let mut is_live = IndexVec::<OpId, _>::filled(false, graph.ops.len());
        live.iter().for_each(|&op| is_live[op] = true);
        let with = |test: fn(Action) -> bool| {
            live.iter()
                .copied()
                .filter(|&op| {
                    graph.ops[op]
                        .effect
                        .is_some_and(|effect| test(effect.action))
                })
                .collect_vec()
        };
        let quads = with(Action::needs_quads);
        for &id in live {
            let op = &graph.ops[id];
            // Leaving whole-quad mode once is cheaper than for each export.
            let quads = quads.iter().filter(|_| {
                op.effect
                    .is_some_and(|effect| matches!(effect.action, Action::Send(_)))
            });
            let earlier = op
                .reads()
                .map(|value| graph.values[value].op)
                .chain(op.after.iter().chain(quads).copied());
            let is_near = |&other: &OpId| {
                is_live[other]
                    && other != id
                    && graph.ops[other].block == op.block
                    && is_scheduled(&graph.ops[other].kind)
            };
            dag.predecessors[id] = earlier
                .filter(is_near)
                .unique()
                .filter(|_| is_scheduled(&op.kind))
                .collect();
            dag.predecessors[id]
                .clone()
                .into_iter()
                .for_each(|other| dag.successors[other].push(id));
            dag.depths[id] = 1 + dag.predecessors[id]
                .iter()
                .map(|&other| dag.depths[other])
                .max()
                .unwrap_or(0);
            op.reads()
                .filter(|_| !matches!(op.kind, Kind::Merge(_)))
                .for_each(|value| dag.note_use(layout, value, id));
        }
        dag
    }

    fn note_use(&mut self, layout: &Layout, value: ValueId, user: OpId) {
        let (block, past) = (self.graph.ops[user].block, |block: BlockId| {
            BlockId::new(block.index() + 1)
        });
        let is_feed = matches!(self.graph.ops[user].kind, Kind::Feed);
        let last = layout
            .repeats_until(self.graph.producer(value).block, block)
            .or(is_feed.then_some(block))
            .map_or(block, past);
        self.last_blocks[value] = self.last_blocks[value].max(Some(last));
        self.users[value].push(user);
    }

    /// The operations of each block, in the source's order.
    fn blocks(&self, layout: &Layout, live: &[OpId]) -> IndexVec<BlockId, Vec<OpId>> {
        let (ops, mut blocks) = (
            &self.graph.ops,
            IndexVec::<BlockId, Vec<OpId>>::filled(Vec::new(), layout.blocks.len()),
        );
        live.iter()
            .filter(|&&op| is_scheduled(&ops[op].kind))
            .for_each(|&op| blocks[ops[op].block].push(op));
        blocks.iter().map(|ops| self.source_order(ops)).collect()
    }

    fn is_load(&self, id: OpId) -> bool {
        let op = &self.graph.ops[id];
        op.format().is_some_and(|format| format.latency().is_some())
            && op.effect.is_none_or(|effect| effect.is_removable())
    }

    fn ends_block(&self, id: OpId) -> bool {
        let op = &self.graph.ops[id];
        matches!(op.kind, Kind::Test)
            || op
                .effect
                .is_some_and(|effect| matches!(effect.action, Action::Return { .. }))
    }

    /// What is live at the end of each block.
    fn pressures(&self, layout: &Layout) -> IndexVec<BlockId, Pressure> {
        let mut changes = IndexVec::<BlockId, Pressure>::filled([0; 2], layout.blocks.len() + 1);
        for (value, &last) in self.last_blocks.entries() {
            let first = self.graph.producer(value).block;
            if let Some(last) = last.filter(|&last| last > first) {
                changes[first] = add(self.graph, changes[first], value, 1);
                changes[last] = add(self.graph, changes[last], value, -1);
            }
        }
        let accumulate = |total: &mut Pressure, change: &Pressure| {
            *total = [0, 1].map(|bank| total[bank] + change[bank]);
            Some(*total)
        };
        changes.iter().scan([0; 2], accumulate).collect()
    }

    /// What is live after each operation of a block, given the `pressure` at its end.
    fn profile(&self, block: BlockId, order: &[OpId], mut pressure: Pressure) -> Vec<Pressure> {
        let graph = self.graph;
        let is_kept = |value: ValueId| {
            graph.producer(value).block <= block && self.last_blocks[value] > Some(block)
        };
        let add = |total: Pressure, value: ValueId, sign: i32| add(graph, total, value, sign);
        let mut read_later = FxHashSet::default();
        let mut profile = Vec::new();
        for op in order.iter().rev().map(|&op| &graph.ops[op]) {
            pressure = op
                .results
                .iter()
                .filter(|&&value| !is_kept(value) && !read_later.contains(&value))
                .fold(pressure, |total, &value| add(total, value, 1));
            profile.push(pressure);
            pressure = op
                .results
                .iter()
                .fold(pressure, |total, &value| add(total, value, -1));
            pressure = op
                .reads()
                .filter(|&value| !is_kept(value) && read_later.insert(value))
                .fold(pressure, |total, value| add(total, value, 1));
        }
        profile.reverse();
        profile
    }
}

/// All operations, with each load just before its first use.
pub fn in_source_order(
    problem: &Problem,
    layout: &Layout,
    graph: &Graph,
    live: &[OpId],
) -> Vec<OpId> {
    Dag::new(problem, layout, graph, live)
        .blocks(layout, live)
        .iter()
        .flatten()
        .copied()
        .collect()
}

/// The operations of each block in order, without its inputs, merges and feeds.
pub fn schedule(
    problem: &Problem,
    layout: &Layout,
    graph: &Graph,
    live: &[OpId],
    tuning: Tuning,
) -> IndexVec<BlockId, Vec<OpId>> {
    let dag = Dag::new(problem, layout, graph, live);
    let mut blocks = dag.blocks(layout, live);
    blocks
        .iter_mut()
        .filter(|ops| tuning.is_thrifty && !ops.is_empty())
        .for_each(|ops| *ops = dag.thrifty_order(ops));
    let pressures = dag.pressures(layout);
    let profiles = blocks
        .entries()
        .map(|(block, ops)| dag.profile(block, ops, pressures[block]))
        .collect_vec();
    let peak = profiles
        .iter()
        .flatten()
        .map(|pressure| pressure[0])
        .max()
        .unwrap_or(0) as u32;
    // Registers are granted four at a time, so those up to the next multiple cost nothing.
    let vectors = peak.max(1).next_multiple_of(4) as i32 + tuning.spare_vectors;
    let allowed = (problem.objective.register_budget()).and_then(|most| most.try_into().ok());
    let budget = [vectors.min(allowed.unwrap_or(i32::MAX)), tuning.scalars];
    blocks
        .iter()
        .zip(profiles)
        .map(|(ops, profile)| Hoister::new(&dag, ops, profile, budget).run())
        .collect()
}
