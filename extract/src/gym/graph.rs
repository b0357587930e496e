//! An e-graph reduced to what extraction sees, and the cost of a choice of nodes.

use radsat_ir::{IndexVec, index_type};
use smallvec::SmallVec;

index_type! {
    pub Class
}

index_type! {
    pub NodeId
}

#[derive(Clone, Debug)]
pub struct Node {
    pub class: Class,
    /// Finite, and not negative.
    pub cost: f64,
    pub children: SmallVec<[Class; 4]>,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: IndexVec<NodeId, Node>,
    /// The nodes that each class may be extracted as.
    pub classes: IndexVec<Class, Vec<NodeId>>,
    pub roots: Vec<Class>,
}

pub type Choices = IndexVec<Class, Option<NodeId>>;

#[derive(Clone, Copy)]
enum Mark {
    Unseen,
    Open,
    Done,
}

impl Graph {
    pub fn add(&mut self, node: Node) -> NodeId {
        self.classes[node.class].push(self.nodes.next_id());
        self.nodes.add(node)
    }

    pub fn no_choices(&self) -> Choices {
        Choices::filled(None, self.classes.len())
    }

    /// The classes that the roots need, children first. `None` if one has no choice, or needs itself.
    pub fn needed(&self, choices: &Choices) -> Option<Vec<Class>> {
        let mut marks = IndexVec::filled(Mark::Unseen, self.classes.len());
        let (mut order, mut stack) = (
            Vec::new(),
            Vec::from_iter(self.roots.iter().map(|&root| (root, false))),
        );
        while let Some((class, is_leaving)) = stack.pop() {
            match (marks[class], is_leaving) {
                (Mark::Unseen, _) => {
                    marks[class] = Mark::Open;
                    stack.push((class, true));
                    stack.extend(
                        self.nodes[choices[class]?]
                            .children
                            .iter()
                            .map(|&child| (child, false)),
                    );
                }
                (Mark::Open, true) => {
                    marks[class] = Mark::Done;
                    order.push(class);
                }
                (Mark::Open, false) => return None,
                (Mark::Done, _) => {}
            }
        }
        Some(order)
    }

    /// The nodes that the roots need, children first.
    fn chosen<'a>(&'a self, choices: &'a Choices) -> Option<impl Iterator<Item = &'a Node>> {
        Some(
            self.needed(choices)?
                .into_iter()
                .filter_map(|class| choices[class])
                .map(|node| &self.nodes[node]),
        )
    }

    /// Each node counts once. Infinite if the choices are not an extraction.
    pub fn dag_cost(&self, choices: &Choices) -> f64 {
        self.chosen(choices).map_or(f64::INFINITY, |nodes| {
            nodes.fold(0.0, |sum, node| sum + node.cost)
        })
    }

    /// Each node counts once for every path to it.
    pub fn tree_cost(&self, choices: &Choices) -> f64 {
        let mut costs = IndexVec::filled(f64::INFINITY, self.classes.len());
        for node in self.chosen(choices).into_iter().flatten() {
            costs[node.class] = node
                .children
                .iter()
                .fold(node.cost, |sum, &child| sum + costs[child]);
        }
        self.roots.iter().fold(0.0, |sum, &root| sum + costs[root])
    }
}

/// Walks what chosen nodes reach, without clearing its marks between walks.
pub(super) struct Walker {
    marks: IndexVec<Class, u64>,
    walk: u64,
    stack: Vec<Class>,
}

impl Walker {
    pub fn new(graph: &Graph) -> Walker {
        Walker {
            marks: IndexVec::filled(0, graph.classes.len()),
            walk: 0,
            stack: Vec::new(),
        }
    }

    /// The chosen nodes below `top`, each once.
    pub fn below<'a>(
        &mut self,
        graph: &'a Graph,
        choices: &Choices,
        top: &Node,
    ) -> impl Iterator<Item = &'a Node> {
        self.walk += 1;
        self.stack.clear();
        self.stack.extend_from_slice(&top.children);
        std::iter::from_fn(move || {
            loop {
                let class = self.stack.pop()?;
                if std::mem::replace(&mut self.marks[class], self.walk) != self.walk
                    && let Some(node) = choices[class]
                {
                    self.stack.extend_from_slice(&graph.nodes[node].children);
                    return Some(&graph.nodes[node]);
                }
            }
        })
    }
}
