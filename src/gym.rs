//! extraction-gym's format, which the egraph-serialize crate defines.

use egraph_serialize::{ClassId, Cost, EGraph};
use radsat_extract::gym::{Choices, Class, Graph, Node, NodeId, finite_choices};
use radsat_ir::{Index, IndexVec};
use std::collections::BTreeMap;

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("node `{node}` has the child `{child}`, which is not a node")]
    UnknownChild { node: String, child: String },
    #[error("node `{node}` costs {cost}, and a cost must be from 0 to {MAX_COST:e}")]
    Cost { node: String, cost: f64 },
    #[error("the root `{0}` is the class of no node")]
    UnknownRoot(String),
    #[error("`root_eclasses` is missing or empty, so there is nothing to extract")]
    NoRoots,
}

/// Leaves room to add up any number of nodes.
const MAX_COST: f64 = 1e290;

/// A graph, with the names that its file gives to its parts.
pub struct Named {
    pub graph: Graph,
    file: EGraph,
}

impl Named {
    /// A subsumed node names its class, but is never extracted.
    pub fn parse(json: &[u8]) -> Result<Named, FormatError> {
        let file: EGraph = serde_json::from_slice(json)?;
        let class = |id: &ClassId| file.classes().get_index_of(id).map(Class::new);
        let mut graph = Graph {
            classes: IndexVec::filled(Vec::new(), file.classes().len()),
            ..Graph::default()
        };
        for (name, node) in &file.nodes {
            let child = |child: &egraph_serialize::NodeId| {
                let unknown = || FormatError::UnknownChild {
                    node: name.to_string(),
                    child: child.to_string(),
                };
                file.nodes
                    .get(child)
                    .and_then(|child| class(&child.eclass))
                    .ok_or_else(unknown)
            };
            let (cost, children) = (
                *node.cost,
                node.children.iter().map(child).collect::<Result<_, _>>()?,
            );
            if !(0.0..=MAX_COST).contains(&cost) {
                return Err(FormatError::Cost {
                    node: name.to_string(),
                    cost,
                });
            }
            let parsed = Node {
                class: class(&node.eclass).expect("a node's class exists"),
                cost,
                children,
            };
            _ = if node.subsumed {
                graph.nodes.add(parsed)
            } else {
                graph.add(parsed)
            };
        }
        let root = |id| class(id).ok_or_else(|| FormatError::UnknownRoot(id.to_string()));
        graph.roots = file
            .root_eclasses
            .iter()
            .map(root)
            .collect::<Result<_, _>>()?;
        if graph.roots.is_empty() {
            Err(FormatError::NoRoots)
        } else {
            Ok(Named { graph, file })
        }
    }

    pub fn class_name(&self, class: Class) -> &str {
        self.file.classes()[class.index()].id.as_ref()
    }

    /// The chosen node of each class that has one.
    pub fn choice_names(&self, choices: &Choices) -> BTreeMap<&str, &str> {
        let node_name = |node: NodeId| {
            self.file
                .nodes
                .get_index(node.index())
                .map(|entry| entry.0.as_ref())
        };
        choices
            .entries()
            .filter_map(|(class, &node)| Some((self.class_name(class), node_name(node?)?)))
            .collect()
    }
}

/// The format names a child by one of its nodes, so only what holds a finite term is written.
pub fn to_json(graph: &Graph, ops: &IndexVec<NodeId, String>) -> String {
    let finite = finite_choices(graph);
    let name = |node: NodeId| format!("{}.{}", graph.nodes[node].class.index(), node.index());
    let class_name = |class: Class| ClassId::from(class.index().to_string());
    let mut file = EGraph::default();
    for &id in graph.classes.iter().flatten() {
        let Node {
            class,
            cost,
            ref children,
        } = graph.nodes[id];
        let Some(children) = children
            .iter()
            .map(|&child| finite[child].map(|node| name(node).into()))
            .collect()
        else {
            continue;
        };
        let (eclass, cost) = (
            class_name(class),
            Cost::new(cost).expect("a cost is finite"),
        );
        file.add_node(
            name(id),
            egraph_serialize::Node {
                op: ops[id].clone(),
                children,
                eclass,
                cost,
                subsumed: false,
            },
        );
    }
    file.root_eclasses = graph.roots.iter().copied().map(class_name).collect();
    serde_json::to_string_pretty(&file).expect("an e-graph is plain data") + "\n"
}
