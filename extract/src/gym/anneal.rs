//! Anneals the choices of a plain e-graph, as an [`IncrementalCover`] with a goal for each class.

use super::Limits;
use super::graph::{Choices, Graph, NodeId};
use crate::anneal::{self, Acceptance, Cooling};
use crate::cover::incremental::{IncrementalCover, PricedGraph};
use fastrand::Rng;
use radsat_egraph::Goal;
use radsat_ir::Index;

/// Where each run starts, as a multiple of the mean cost of a chosen node. Costs differ too widely for one to suit all.
const HEATS: [f64; 6] = [0.1, 1.0, 0.3, 3.0, 0.03, 0.0];
/// A run cools in this many stages, each with its share of the visits.
const STAGES: usize = 64;
/// A stage needs no more than this many moves for each class that has a choice to make.
const MOVES_PER_CLASS: usize = 16;

/// The result is never worse than `best`.
pub fn anneal(graph: &Graph, mut best: Choices, limits: Limits) -> Choices {
    let mut least = graph.dag_cost(&best);
    if least == 0.0 {
        return best;
    }
    let mean = least / graph.needed(&best).map_or(1, |it| it.len()) as f64;
    let (priced, random) = (PricedGraph::plain(graph, mean), &mut Rng::with_seed(0));
    for heat in HEATS {
        let place = |(nodes, &chosen): (&Vec<NodeId>, _)| {
            nodes.iter().position(|&it| Some(it) == chosen).unwrap_or(0) as u16
        };
        let cover = graph.classes.iter().zip(best.iter()).map(place).collect();
        let roots = graph.roots.iter().map(|it| Goal::new(it.index())).collect();
        let mut state = IncrementalCover::of(&priced, &cover, roots, graph.nodes.len());
        for stage in (0..STAGES).rev().take_while(|_| !limits.is_late()) {
            let cooling = Cooling {
                acceptance: Acceptance::Metropolis,
                heat: heat * (stage as f64 / STAGES as f64).powi(2),
                frozen_at: f64::INFINITY,
            };
            let steps = MOVES_PER_CLASS * state.open_goals();
            state.visits.set(limits.visits / (HEATS.len() * STAGES));
            anneal::anneal(&mut state, cooling, steps, random, limits.deadline);
            let node = |(nodes, &n): (&Vec<NodeId>, _)| nodes.get(usize::from(n)).copied();
            let found = graph
                .classes
                .iter()
                .zip(state.cover.iter())
                .map(node)
                .collect();
            let cost = graph.dag_cost(&found);
            if cost <= least {
                (least, best) = (cost, found);
            }
        }
    }
    best
}
