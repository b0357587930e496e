//! Knuth's generalisation of Dijkstra's algorithm. A class is settled after its node's children, so no cycle forms.

use super::Limits;
use super::graph::{Choices, Class, Graph, Node, NodeId, Walker};
use radsat_ir::IndexVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A choice and a price for every class that holds a finite term.
pub struct Settled {
    pub choices: Choices,
    pub prices: IndexVec<Class, f64>,
}

/// Settles classes from the cheapest up, with the nodes that `is_offered` admits.
pub fn settle(
    graph: &Graph,
    is_offered: impl Fn(NodeId) -> bool,
    mut price: impl FnMut(&Node, &Settled) -> f64,
) -> Settled {
    let classes = graph.classes.len();
    let mut settled = Settled {
        choices: graph.no_choices(),
        prices: IndexVec::filled(f64::INFINITY, classes),
    };
    let mut missing: IndexVec<NodeId, usize> =
        graph.nodes.iter().map(|node| node.children.len()).collect();
    let (mut parents, mut ready) = (
        IndexVec::<Class, _>::filled(Vec::new(), classes),
        Vec::new(),
    );
    for &node in graph
        .classes
        .iter()
        .flatten()
        .filter(|&&node| is_offered(node))
    {
        graph.nodes[node]
            .children
            .iter()
            .for_each(|&child| parents[child].push(node));
        ready.extend((missing[node] == 0).then_some(node));
    }
    let mut queue = BinaryHeap::new();
    loop {
        // The bits of floats that are not negative sort as the floats do.
        let offers = ready
            .drain(..)
            .filter(|&node| settled.choices[graph.nodes[node].class].is_none());
        queue.extend(
            offers.map(|node| Reverse((price(&graph.nodes[node], &settled).abs().to_bits(), node))),
        );
        let Some(Reverse((bits, node))) = queue.pop() else {
            return settled;
        };
        let class = graph.nodes[node].class;
        if settled.choices[class].is_none() {
            (settled.choices[class], settled.prices[class]) = (Some(node), f64::from_bits(bits));
            for &parent in &parents[class] {
                missing[parent] -= 1;
                ready.extend((missing[parent] == 0).then_some(parent));
            }
        }
    }
}

pub fn tree_price(node: &Node, settled: &Settled) -> f64 {
    node.children
        .iter()
        .fold(node.cost, |sum, &child| sum + settled.prices[child])
}

pub fn cheapest_trees(graph: &Graph) -> Settled {
    settle(graph, |_| true, tree_price)
}

/// Takes quadratic time at worst, so past the deadline it prices what is left as trees.
pub fn cheap_dags(graph: &Graph, limits: Limits) -> Settled {
    let mut walker = Walker::new(graph);
    let price = |node: &Node, settled: &Settled| {
        if node.children.len() < 2 || limits.is_late() {
            return tree_price(node, settled);
        }
        walker
            .below(graph, &settled.choices, node)
            .fold(node.cost, |sum, below| sum + below.cost)
    };
    settle(graph, |_| true, price)
}
