//! Placement, in which a derivative's operands are computed before the lanes part, if that takes little.
//!
//! The source leaves a derivative undefined in a quad whose lanes have parted. Shaders sample under such branches all the
//! same, at coordinates that are interpolated and perhaps scaled, and expect that to work.

use super::flow::Flow;
use super::graph::{Graph, OpId};
use crate::elaborate::{self, Placement};
use crate::layout::{BlockId, Layout};
use radsat_egraph::si::Bank;
use rustc_hash::FxHashSet;

/// The most operations that leave an arm for one derivative, and so run whether or not the arm does.
const MAX_HOISTED: usize = 12;

struct Placer<'g, 'a> {
    graph: &'g mut Graph<'a>,
    flow: &'g Flow,
    hoisted: FxHashSet<OpId>,
}

/// Returns the live operations, each after its operands.
pub fn place(graph: &mut Graph, layout: &Layout, flow: &Flow) -> Vec<OpId> {
    let (live, operations) = (graph.live(), graph.ops.len());
    let mut placer = Placer {
        graph,
        flow,
        hoisted: FxHashSet::default(),
    };
    elaborate::place(&mut placer, layout, &live, operations);
    let derivatives = live
        .iter()
        .filter(|&&op| placer.graph.ops[op].needs_quads());
    let cones = derivatives.filter_map(|&op| placer.parted_cone(op));
    placer.hoisted = cones.flatten().collect();
    if !placer.hoisted.is_empty() {
        elaborate::place(&mut placer, layout, &live, operations);
    }
    live
}

impl Placer<'_, '_> {
    /// The vector operations that feed one, and could run where fewer lanes have parted. `None` if they are too many.
    fn parted_cone(&self, op: OpId) -> Option<Vec<OpId>> {
        let (graph, mut cone, mut work) = (&*self.graph, Vec::new(), vec![op]);
        while let Some(op) = work.pop() {
            for value in graph.ops[op].reads().map(|value| graph.values[value]) {
                let producer = &graph.ops[value.op];
                let [here, highest] = [producer.block, producer.earliest].map(|it| &self.flow[it]);
                let can_rise = value.bank == Bank::Vector && highest.divergence < here.divergence;
                if can_rise && !cone.contains(&value.op) {
                    cone.push(value.op);
                    work.push(value.op);
                }
            }
            (cone.len() <= MAX_HOISTED).then_some(())?;
        }
        Some(cone)
    }
}

impl Placement for Placer<'_, '_> {
    type Op = OpId;

    fn limits(&self, op: OpId) -> (BlockId, Option<BlockId>) {
        (self.graph.ops[op].earliest, self.graph.ops[op].latest)
    }

    fn producers(&self, op: OpId) -> impl Iterator<Item = OpId> {
        (self.graph.ops[op].reads()).map(|value| self.graph.values[value].op)
    }

    /// Each trip of a loop clears a mask's bits for the lanes that have left, so its readers stay in the loop.
    fn may_sink(&self, op: OpId, block: BlockId) -> bool {
        let reads = self.graph.ops[op].reads();
        (reads.filter(|&value| self.graph.values[value].bank == Bank::Mask))
            .map(|mask| self.graph.producer(mask).earliest)
            .all(|written| self.flow.reunion(written, block).is_none())
    }

    fn put(&mut self, op: OpId, blocks: impl Iterator<Item = BlockId>) -> BlockId {
        let is_hoisted = self.hoisted.contains(&op);
        let parted = |&block: &BlockId| u32::from(is_hoisted) * self.flow[block].divergence;
        self.graph.ops[op].block = blocks.min_by_key(parted).expect("there is a block");
        self.graph.ops[op].block
    }
}
