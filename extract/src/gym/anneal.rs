//! The annealer's moves on a plain e-graph, with reference counts so that a move costs only what it changes.

use super::Limits;
use super::graph::{Choices, Class, Graph, NodeId, Walker};
use crate::anneal::{self, Acceptance, Cooling, State};
use fastrand::Rng;
use radsat_ir::IndexVec;

/// Where each run starts, as a multiple of the mean cost of a chosen node. Costs differ too widely for one to suit all.
const HEATS: [f64; 6] = [0.1, 1.0, 0.3, 3.0, 0.03, 0.0];
/// A run cools in this many stages.
const STAGES: usize = 64;
/// A small graph needs no more than this many moves for each of its nodes in a stage.
const MOVES_PER_NODE: usize = 4;
/// How many other nodes a move tries for the classes that it brings in.
const REPAIRS: usize = 12;

struct Counted<'a> {
    graph: &'a Graph,
    /// Acyclic between moves, even among the classes that nothing uses.
    choices: Choices,
    /// How many roots and used nodes name each class.
    users: IndexVec<Class, u32>,
    cost: f64,
    /// The classes that the current move has brought into use, and what it has replaced.
    woken: Vec<Class>,
    undo: Vec<NodeId>,
    stack: Vec<Class>,
    walker: Walker,
    visits: usize,
    /// The classes that this stage may change, and the visits at which it ends.
    open: Vec<Class>,
    last_visit: usize,
}

/// `start` has a choice for every class that has nodes. The result is never worse.
pub fn anneal(graph: &Graph, start: Choices, limits: Limits) -> Choices {
    let (mut least, mut best, mut random) = (graph.dag_cost(&start), start, Rng::with_seed(0));
    let nodes: usize = graph.classes.iter().map(Vec::len).sum();
    for heat in HEATS {
        let mut state = Counted::new(graph, best.clone());
        let used = state.users.iter().filter(|&&users| users > 0).count();
        let mean = state.cost / used.max(1) as f64;
        for stage in (0..STAGES).rev().take_while(|_| !limits.is_late()) {
            state.last_visit = state.visits + limits.visits / (HEATS.len() * STAGES);
            state.open = state.open_classes();
            let cooling = Cooling {
                acceptance: Acceptance::Metropolis,
                heat: heat * mean * (stage as f64 / STAGES as f64).powi(2),
                frozen_at: f64::INFINITY,
            };
            let steps = MOVES_PER_NODE * nodes;
            anneal::anneal(&mut state, cooling, steps, &mut random, limits.deadline);
            // The running sum has drifted by its rounding errors.
            state.cost = graph.dag_cost(&state.choices);
            if state.cost <= least {
                (least, best) = (state.cost, state.choices.clone());
            }
        }
    }
    best
}

impl<'a> Counted<'a> {
    fn new(graph: &'a Graph, choices: Choices) -> Self {
        let mut state = Counted {
            graph,
            choices,
            users: IndexVec::filled(0, graph.classes.len()),
            cost: 0.0,
            woken: Vec::new(),
            undo: Vec::new(),
            stack: Vec::new(),
            walker: Walker::new(graph),
            visits: 0,
            open: Vec::new(),
            last_visit: 0,
        };
        state.acquire(&graph.roots);
        state
    }

    fn open_classes(&self) -> Vec<Class> {
        self.graph
            .classes
            .ids()
            .filter(|&class| self.users[class] > 0 && self.graph.classes[class].len() > 1)
            .collect()
    }

    fn chosen(&self, class: Class) -> NodeId {
        self.choices[class].expect("pruning leaves only nodes whose children have choices")
    }

    fn acquire(&mut self, classes: &[Class]) {
        self.stack.extend_from_slice(classes);
        while let Some(class) = self.stack.pop() {
            self.visits += 1;
            self.users[class] += 1;
            if self.users[class] == 1 {
                let node = &self.graph.nodes[self.chosen(class)];
                self.cost += node.cost;
                self.stack.extend_from_slice(&node.children);
                self.woken
                    .extend((self.graph.classes[class].len() > 1).then_some(class));
            }
        }
    }

    fn release(&mut self, classes: &[Class]) {
        self.stack.extend_from_slice(classes);
        while let Some(class) = self.stack.pop() {
            self.users[class] -= 1;
            if self.users[class] == 0 {
                let node = &self.graph.nodes[self.chosen(class)];
                self.cost -= node.cost;
                self.stack.extend_from_slice(&node.children);
            }
        }
    }

    /// Makes a node its class's choice, and returns the one that was.
    fn choose(&mut self, id: NodeId) -> NodeId {
        let new = &self.graph.nodes[id];
        let replaced = self.chosen(new.class);
        self.choices[new.class] = Some(id);
        if self.users[new.class] > 0 {
            let old = &self.graph.nodes[replaced];
            self.cost += new.cost - old.cost;
            self.acquire(&new.children);
            self.release(&old.children);
        }
        replaced
    }

    fn choose_any(&mut self, class: Class, random: &mut Rng) -> NodeId {
        let nodes = &self.graph.classes[class];
        self.choose(nodes[random.usize(..nodes.len())])
    }

    /// The choice that took a node's place needs its own class.
    fn closes_cycle(&mut self, replaced: NodeId) -> bool {
        let class = self.graph.nodes[replaced].class;
        let chosen = self.chosen(class);
        let below = self
            .walker
            .below(self.graph, &self.choices, &self.graph.nodes[chosen]);
        chosen != replaced
            && below
                .inspect(|_| self.visits += 1)
                .any(|node| node.class == class)
    }
}

impl State for Counted<'_> {
    fn is_finished(&self) -> bool {
        self.open.is_empty() || self.visits >= self.last_visit
    }

    /// Changes one choice, and improves those that it brings in.
    fn is_within(&mut self, slack: f64, random: &mut Rng) -> bool {
        let class = self.open[random.usize(..self.open.len())];
        let limit = self.cost + slack;
        self.visits += 1;
        self.woken.clear();
        self.undo.clear();
        let replaced = self.choose_any(class, random);
        self.undo.push(replaced);
        for _ in 0..random.usize(..=REPAIRS) {
            let Some(&class) = random.choice(&self.woken) else {
                break;
            };
            let (before, woken) = (self.cost, self.woken.len());
            let replaced = self.choose_any(class, random);
            if self.cost <= before {
                self.undo.push(replaced);
            } else {
                self.choose(replaced);
                self.woken.truncate(woken);
            }
        }
        self.cost <= limit && !(0..self.undo.len()).any(|n| self.closes_cycle(self.undo[n]))
    }

    fn reject(&mut self) {
        while let Some(replaced) = self.undo.pop() {
            self.choose(replaced);
        }
    }
}
