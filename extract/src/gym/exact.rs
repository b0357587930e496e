//! The least DAG cost, as MaxSAT.
//!
//! A used class needs one of its nodes, and a used node needs its children. That much lets classes support each other
//! in a ring, so each ring that a model leans on is forbidden when it turns up, by a loop formula as in answer set
//! programming: if one of a set of classes is used, so is a node of theirs with no child in the set.

use super::Limits;
use super::graph::{Choices, Class, Graph, NodeId};
use super::greedy::{settle, tree_price};
use super::maxsat::{Literal, MaxSat, Weight};
use radsat_ir::IndexVec;
use rustc_hash::FxHashSet;

/// Costs are rounded to whole numbers, on a scale that gives the best known total this many digits or one more.
const DIGITS: f64 = 9.0;

struct Encoding<'a> {
    graph: &'a Graph,
    solver: MaxSat<'a>,
    classes: IndexVec<Class, Literal>,
    nodes: IndexVec<NodeId, Literal>,
}

/// The best choices that were found, and a bound that equals their cost if they are proved least.
pub fn minimise(graph: &Graph, mut best: Choices, limits: Limits) -> (Choices, f64) {
    let start = graph.dag_cost(&best);
    let scale = 10f64.powf(DIGITS - start.log10().floor());
    if !scale.is_normal() {
        return (best, 0.0);
    }
    // A node that costs more than a whole extraction is out of the question at any such price.
    let weight = |node: NodeId| (graph.nodes[node].cost.min(2.0 * start) * scale).round() as Weight;
    let total = |choices: &Choices| {
        graph.needed(choices).map(|needed| {
            needed
                .iter()
                .filter_map(|&class| choices[class])
                .map(weight)
                .sum()
        })
    };
    let (mut encoding, mut least) = (
        Encoding::new(graph, weight, limits),
        total(&best).unwrap_or(Weight::MAX),
    );
    while encoding.solver.lower_bound < least && encoding.solver.find_model() {
        let is_used: IndexVec<NodeId, bool> = encoding
            .nodes
            .iter()
            .map(|&n| encoding.solver.is_true(n))
            .collect();
        let founded = settle(graph, |node| is_used[node], tree_price).choices;
        let Some(found) = total(&founded) else {
            encoding.forbid_rings(&is_used, &founded);
            continue;
        };
        if found < least {
            (least, best) = (found, founded);
        }
        if !encoding.solver.tighten() {
            break;
        }
    }
    let (bound, cost) = (encoding.solver.lower_bound, graph.dag_cost(&best));
    (
        best,
        if bound >= least {
            cost
        } else {
            (bound as f64 / scale).min(cost.next_down())
        },
    )
}

impl<'a> Encoding<'a> {
    fn new(graph: &'a Graph, weight: impl Fn(NodeId) -> Weight, limits: Limits<'a>) -> Self {
        let mut solver = MaxSat::new(limits);
        let classes: IndexVec<Class, Literal> =
            graph.classes.iter().map(|_| solver.variable()).collect();
        // The nodes that pruning dropped share a variable that is always false.
        let never = solver.variable();
        solver.require([-never]);
        let mut nodes = IndexVec::filled(never, graph.nodes.len());
        for (class, members) in graph.classes.entries() {
            // What every node of a class costs is charged to the class, where one core finds it.
            let common = members.iter().map(|&node| weight(node)).min().unwrap_or(0);
            solver.penalise(classes[class], common);
            for &node in members {
                nodes[node] = solver.variable();
                solver.penalise(nodes[node], weight(node) - common);
                for &used in graph.nodes[node].children.iter().chain([&class]) {
                    solver.require([-nodes[node], classes[used]]);
                }
            }
            solver.require(
                members
                    .iter()
                    .map(|&node| nodes[node])
                    .chain([-classes[class]]),
            );
        }
        graph
            .roots
            .iter()
            .for_each(|&root| solver.require([classes[root]]));
        Encoding {
            graph,
            solver,
            classes,
            nodes,
        }
    }

    /// `founded` has a choice for each class that the model gives a finite term.
    fn forbid_rings(&mut self, is_used: &IndexVec<NodeId, bool>, founded: &Choices) {
        let graph = self.graph;
        let is_stuck = |class: Class| {
            founded[class].is_none() && graph.classes[class].iter().any(|&n| is_used[n])
        };
        let mut seen = FxHashSet::default();
        for class in graph.classes.ids().filter(|&class| is_stuck(class)) {
            let mut ring = self.unfounded(class, is_used, founded, &seen);
            // The classes that only lead to the ring would weaken its formula.
            let whole = ring.clone();
            while let Some(&last) = ring.last() {
                let inner = self.unfounded(last, is_used, founded, &seen);
                if inner.len() >= ring.len() || inner.is_empty() {
                    self.require_way_out(&ring);
                    break;
                }
                ring = inner;
            }
            seen.extend(whole.into_iter().chain([class]));
        }
    }

    /// A set of classes, from `start` on, in which every used node has a child. Empty if it runs into one of `seen`.
    fn unfounded(
        &self,
        start: Class,
        is_used: &IndexVec<NodeId, bool>,
        founded: &Choices,
        seen: &FxHashSet<Class>,
    ) -> Vec<Class> {
        let (mut members, mut is_member, mut next) =
            (vec![start], FxHashSet::from_iter([start]), 0);
        while let Some(&class) = members.get(next) {
            if seen.contains(&class) {
                return Vec::new();
            }
            for &node in self.graph.classes[class]
                .iter()
                .filter(|&&node| is_used[node])
            {
                let children = &self.graph.nodes[node].children;
                if !children.iter().any(|child| is_member.contains(child)) {
                    let stuck = children.iter().find(|&&child| founded[child].is_none());
                    members.extend(stuck);
                    is_member.extend(stuck);
                }
            }
            next += 1;
        }
        members
    }

    fn require_way_out(&mut self, ring: &[Class]) {
        let (is_entered, members) = (self.solver.variable(), FxHashSet::from_iter(ring));
        ring.iter()
            .for_each(|&class| self.solver.require([-self.classes[class], is_entered]));
        let leaves = |&&node: &&NodeId| {
            !self.graph.nodes[node]
                .children
                .iter()
                .any(|child| members.contains(child))
        };
        let ways_out = ring
            .iter()
            .flat_map(|&class| &self.graph.classes[class])
            .filter(leaves);
        self.solver
            .require(ways_out.map(|&node| self.nodes[node]).chain([-is_entered]));
    }
}
