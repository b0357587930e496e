//! Orders of a block that keep few registers live, whatever that costs in waiting.

use super::{Dag, size};
use crate::si::graph::{Kind, OpId, ValueId};
use itertools::Itertools;
use radsat_egraph::si::Bank;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many of the ready operations the thrifty order looks at.
const WINDOW: usize = 24;

impl Dag<'_, '_> {
    /// It only starts a value's life, so it is best done when something wants that value.
    fn is_lazy(&self, id: OpId) -> bool {
        let op = &self.graph.ops[id];
        let is_leaf = op
            .reads()
            .all(|value| self.graph.values[value].bank == Bank::Scalar);
        let interpolates = op.format() == Some(radsat_isa::si::format::Format::Vintrp);
        let sets_scc = op
            .results
            .first()
            .is_some_and(|&value| self.graph.values[value].bank == Bank::Scc);
        op.rank == u32::MAX || is_leaf || interpolates || sets_scc || self.is_load(id)
    }

    /// As the source has it, with loads and the like put off until their first use.
    pub(super) fn source_order(&self, ops: &[OpId]) -> Vec<OpId> {
        let graph = self.graph;
        let latest = |id: OpId| {
            self.predecessors[id]
                .iter()
                .map(|&op| graph.ops[op].rank)
                .filter(|&rank| rank < u32::MAX)
                .max()
        };
        let key = |&id: &OpId| match graph.ops[id].effect.filter(|effect| !effect.is_removable()) {
            _ if matches!(graph.ops[id].kind, Kind::Test) => (2, 0, 0),
            Some(effect) if matches!(effect.action, radsat_ir::effect::Action::Return { .. }) => {
                (2, 0, 0)
            }
            Some(effect) => (
                0,
                self.effect_ranks[&effect.id].max(latest(id).unwrap_or(0)),
                1 + radsat_ir::Index::index(effect.id),
            ),
            None if self.is_lazy(id) => (1, graph.ops[id].rank, 0),
            None => (0, graph.ops[id].rank, 0),
        };
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let is_root = |id: &&OpId| key(id).0 != 1 || self.successors[**id].is_empty();
        ops.iter()
            .filter(is_root)
            .sorted_by_key(|id| key(id))
            .for_each(|&id| self.visit(id, &mut seen, &mut order));
        order
    }

    fn visit(&self, id: OpId, seen: &mut FxHashSet<OpId>, order: &mut Vec<OpId>) {
        if seen.insert(id) {
            // SCC does not last, so what sets it comes last, after its own operands.
            let sets_scc = |op: &OpId| {
                self.graph.ops[id].reads().any(|value| {
                    self.graph.values[value].op == *op && self.graph.values[value].bank == Bank::Scc
                })
            };
            let is_gather = |op: &OpId| matches!(self.graph.ops[*op].kind, Kind::Gather);
            let (late, early): (Vec<OpId>, Vec<OpId>) = self.predecessors[id]
                .iter()
                .partition(|op| sets_scc(op) || is_gather(op));
            let inner = late
                .iter()
                .flat_map(|&op| &self.predecessors[op])
                .copied()
                .collect_vec();
            let by_depth = early
                .into_iter()
                .chain(inner)
                .sorted_by_key(|&op| std::cmp::Reverse(self.depths[op]));
            by_depth
                .chain(late)
                .for_each(|op| self.visit(op, seen, order));
            order.push(id);
        }
    }

    /// From the end backwards, always taking the operation that leaves the fewest vector registers live.
    pub(super) fn thrifty_order(&self, source: &[OpId]) -> Vec<OpId> {
        let graph = self.graph;
        let places: FxHashMap<OpId, usize> = source.iter().copied().zip(0..).collect();
        let mut waiting: Vec<usize> = source.iter().map(|&op| self.successors[op].len()).collect();
        let mut ready: std::collections::BTreeSet<usize> =
            waiting.iter().positions(|&count| count == 0).collect();
        let is_kept = |&value: &ValueId| {
            self.last_blocks[value].is_some_and(|last| last > graph.ops[source[0]].block)
        };
        let mut live: FxHashSet<ValueId> = source
            .iter()
            .flat_map(|&op| graph.ops[op].reads().chain(graph.ops[op].results.clone()))
            .filter(is_kept)
            .collect();
        let mut order = Vec::new();
        while !ready.is_empty() {
            let growth = |&&place: &&usize| {
                let op = &graph.ops[source[place]];
                let born = op
                    .reads()
                    .unique()
                    .filter(|value| !live.contains(value))
                    .map(|value| size(graph, value)[0]);
                let ended = op
                    .results
                    .iter()
                    .filter(|value| live.contains(value))
                    .map(|&value| size(graph, value)[0]);
                if self.ends_block(source[place]) {
                    i32::MIN
                } else {
                    (born.sum::<i32>() - ended.sum::<i32>()).min(1)
                }
            };
            let place = *ready
                .iter()
                .rev()
                .take(WINDOW)
                .min_by_key(growth)
                .expect("something is ready");
            ready.remove(&place);
            order.push(source[place]);
            live.extend(graph.ops[source[place]].reads());
            for earlier in self.predecessors[source[place]].iter().map(|op| places[op]) {
                waiting[earlier] -= 1;
                ready.extend((waiting[earlier] == 0).then_some(earlier));
            }
        }
        order.reverse();
        order
    }
}
