//! The order in which the packer considers instructions.
//!
//! A block alternates between ALU clauses and *gaps*, which hold its fetches and writes. A fetch goes in the first gap
//! that it can, so that there are few; a write goes in the last. An ALU instruction is due before the first gap that
//! needs it, and among those due together the one with the longest chain behind it comes first.

use super::graph::{Graph, Kind, Op, OpId};
use crate::layout::{BlockId, Layout};
use crate::plan::Plan;
use radsat_egraph::Selection;
use radsat_ir::{Index, IndexVec};
use radsat_isa::r600::table::Slots;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A group, in the units of a nudge.
const GROUP: i32 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    /// The gap that it goes in, or that it is due before.
    pub gap: u32,
    /// Its place in an order that keeps each chain together.
    pub rank: u32,
    pub height: i32,
    /// Lower goes first.
    pub order: u64,
    /// How many instructions it still waits for.
    pub waits: u32,
}

/// `None` if the instructions wait for each other in a cycle.
pub fn standings(
    selection: &Selection,
    layout: &Layout,
    plan: &Plan,
    graph: &Graph,
) -> Option<IndexVec<OpId, Standing>> {
    let mut standings: IndexVec<OpId, Standing> =
        IndexVec::filled(Standing::default(), graph.ops.len());
    let successors = |op: OpId| {
        graph.ops[op]
            .successors
            .iter()
            .filter(|edge| graph.ops[edge.to].is_live)
    };
    let local = |op: OpId| {
        successors(op).filter(move |edge| graph.ops[edge.to].block == graph.ops[op].block)
    };
    let live = || graph.ops.ids().filter(|&op| graph.ops[op].is_live);
    live()
        .flat_map(successors)
        .for_each(|edge| standings[edge.to].waits += 1);
    let places = if plan.follows_source {
        source_places(selection, graph)
    } else {
        IndexVec::default()
    };
    let order = Some(topological(graph, &standings, &places))
        .filter(|order| order.len() == live().count())?;

    let mut uses_fetched: IndexVec<OpId, bool> = IndexVec::filled(false, graph.ops.len());
    let mut last_gaps: IndexVec<BlockId, u32> = IndexVec::filled(0, layout.blocks.len());
    for (&id, rank) in order.iter().zip(0..) {
        let op = &graph.ops[id];
        let last_gap = &mut last_gaps[op.block];
        if op.is_fetch() || matches!(op.kind, Kind::Write { .. }) {
            let delay = if op.is_fetch() {
                plan.nudges[op.key].shift
            } else {
                0
            };
            // Batches follow the source, which tends to use its fetches in the order in which it makes them.
            let place = layout.blocks[op.block]
                .effects
                .partition_point(|other| op.effect.is_some_and(|own| other.id < own.id));
            standings[id].gap = standings[id].gap.max(place as u32 / plan.batch) + u32::from(delay);
        }
        standings[id].rank = rank;
        *last_gap = standings[id].gap.max(*last_gap);
        if plan.follows_source && op.is_alu() {
            standings[id].gap = *last_gap;
        }
        for edge in local(id) {
            uses_fetched[edge.to] |= op.is_fetch() || uses_fetched[id];
            let crosses = !op.is_alu() && !op.is_entry() && graph.ops[edge.to].is_alu();
            standings[edge.to].gap = standings[edge.to]
                .gap
                .max(standings[id].gap + u32::from(crosses));
        }
    }
    for &id in order.iter().rev() {
        let op = &graph.ops[id];
        let (mut due, mut height) = (last_gaps[op.block], 0);
        for edge in local(id) {
            let (next, is_alu) = (standings[edge.to], graph.ops[edge.to].is_alu());
            due = due.min(next.gap.saturating_sub((is_alu && !op.is_alu()).into()));
            // What lies beyond a gap does not delay this clause.
            height = height.max(if is_alu {
                next.height - GROUP * i32::from(edge.may_share_group)
            } else {
                next.height / 64
            });
        }
        let standing = &mut standings[id];
        let earliest = standing.gap;
        // In batches, fetched values are used up before the next batch.
        let is_eager = plan.batch != Plan::UNLIMITED
            && (matches!(op.kind, Kind::Write { .. }) || op.is_alu() && uses_fetched[id]);
        if !(op.is_fetch() || is_eager || op.is_alu() && plan.nudges[op.key].is_early) {
            standing.gap = due;
        }
        if plan.follows_source && op.is_alu() {
            standing.gap = due.min(earliest);
        }
        standing.height = height + latency(op.kind);
        let urgency = (1 << 23) - standing.height - i32::from(plan.nudges[op.key].priority);
        standing.order = u64::from(standing.gap) << 48
            | u64::from(urgency.cast_unsigned() & 0xff_ffff) << 24
            | u64::from(standing.rank);
    }
    Some(standings)
}

/// A little more than a group for what is hard to fit, so that it goes before its equals.
fn latency(kind: Kind) -> i32 {
    match kind {
        Kind::Lds(row) if row.returns() => 2 * GROUP,
        Kind::Alu {
            slots: Slots::Any | Slots::Vector,
            ..
        } => GROUP,
        Kind::Alu { .. } | Kind::LaneNumber | Kind::Lds(_) | Kind::Barrier => GROUP + 4,
        _ => 0,
    }
}

/// Where the source has each instruction. One that it lacks goes with its first user, and an effect as early as it can.
fn source_places(selection: &Selection, graph: &Graph) -> IndexVec<OpId, u32> {
    let own = |op: &Op| {
        selection
            .ranks
            .get(op.key.index())
            .copied()
            .filter(|_| op.effect.is_none())
            .unwrap_or(u32::MAX)
    };
    let mut places: IndexVec<OpId, u32> = graph.ops.iter().map(own).collect();
    for (id, op) in graph.ops.entries().rev() {
        let first_user = op
            .successors
            .iter()
            .map(|edge| places[edge.to])
            .filter(|&place| place > 0)
            .min();
        if places[id] == u32::MAX {
            places[id] = first_user.unwrap_or(0);
        }
    }
    places
}

/// The order of `places`, if there are any, and then of making, as far as the edges allow. A copy that was added later comes just before its user.
fn topological(
    graph: &Graph,
    standings: &IndexVec<OpId, Standing>,
    places: &IndexVec<OpId, u32>,
) -> Vec<OpId> {
    let mut waits: IndexVec<OpId, u32> = standings.iter().map(|standing| standing.waits).collect();
    let made = |op: OpId| {
        graph.ops[op]
            .successors
            .first()
            .map_or(op, |edge| edge.to.min(op))
    };
    let place = |op: OpId| Reverse((places.get(op.index()).copied().unwrap_or(0), made(op), op));
    let mut ready: BinaryHeap<_> = graph
        .ops
        .ids()
        .filter(|&op| graph.ops[op].is_live && waits[op] == 0)
        .map(place)
        .collect();
    let mut order = Vec::with_capacity(graph.ops.len());
    while let Some(Reverse((.., op))) = ready.pop() {
        order.push(op);
        for edge in graph.ops[op]
            .successors
            .iter()
            .filter(|edge| graph.ops[edge.to].is_live)
        {
            waits[edge.to] -= 1;
            ready.extend((waits[edge.to] == 0).then(|| place(edge.to)));
        }
    }
    order
}
