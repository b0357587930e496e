//! Drops the nodes that some cheapest extraction does without.

use super::graph::{Class, Graph, Node, NodeId};
use super::greedy::Settled;
use radsat_ir::IndexVec;

/// Comparing a node with more of its class than this would take quadratic time for little.
const RIVALS: usize = 512;

/// Nodes and classes keep their numbers. A class that the roots cannot reach is left empty.
pub fn pruned(graph: &Graph, trees: &Settled) -> Graph {
    let mut classes = IndexVec::filled(Vec::new(), graph.classes.len());
    let mut work = graph.roots.clone();
    while let Some(class) = work.pop() {
        if classes[class].is_empty() {
            classes[class] = useful_nodes(graph, trees, class);
            work.extend(
                classes[class]
                    .iter()
                    .flat_map(|&node| &graph.nodes[node].children),
            );
        }
    }
    Graph {
        classes,
        nodes: graph.nodes.clone(),
        roots: graph.roots.clone(),
    }
}

fn useful_nodes(graph: &Graph, trees: &Settled, class: Class) -> Vec<NodeId> {
    let is_free = |class: Class| trees.prices[class] == 0.0;
    if is_free(class) {
        return Vec::from_iter(trees.choices[class]);
    }
    let is_finite = |node: &Node| {
        node.children
            .iter()
            .all(|&child| child != class && trees.choices[child].is_some())
    };
    let needs_no_more = |node: &Node, than: &Node| {
        node.children
            .iter()
            .all(|&child| is_free(child) || than.children.contains(&child))
    };
    let mut nodes = Vec::from_iter(
        graph.classes[class]
            .iter()
            .map(|&id| (id, &graph.nodes[id])),
    );
    nodes.sort_by(|(_, a), (_, b)| {
        a.cost
            .total_cmp(&b.cost)
            .then(a.children.len().cmp(&b.children.len()))
    });
    let mut kept: Vec<NodeId> = Vec::new();
    for (id, node) in nodes.into_iter().filter(|entry| is_finite(entry.1)) {
        if !kept
            .iter()
            .take(RIVALS)
            .any(|&cheaper| needs_no_more(&graph.nodes[cheaper], node))
        {
            kept.push(id);
        }
    }
    kept
}
