//! What passes from fact to fact with no instruction between: operands under modifiers, and values allowed for others.

use crate::bound::task::{Action, Fact, Subject, Task, Work};
use itertools::Itertools;
use petgraph::graph::DiGraph;
use radsat_ir::{Index, IndexVec};
use radsat_isa::r600::code::GROUP_LITERALS;
use smallvec::SmallVec;

/// A kind of constant, and how many of it a group can read.
type Kind = (fn(Subject) -> bool, usize);

pub const CONSTANTS: [Kind; 2] = [
    (|subject| matches!(subject, Subject::Half(..)), 2),
    (
        |subject| matches!(subject, Subject::Literal(_)),
        GROUP_LITERALS,
    ),
];

pub struct Aliases {
    /// The constants that reading each fact may come to.
    constants: IndexVec<Fact, SmallVec<[Fact; 2]>>,
    /// Facts that pass to each other both ways. They must not be each other's only reason.
    rings: Vec<Vec<Fact>>,
    ring_of: IndexVec<Fact, usize>,
}

/// The one fact that an action passes on.
pub fn passed(action: &Action) -> Option<Fact> {
    action
        .needs
        .iter()
        .copied()
        .exactly_one()
        .ok()
        .filter(|_| matches!(action.work, Work::Free))
}

impl Aliases {
    pub fn new(task: &Task) -> Aliases {
        let mut constants =
            IndexVec::<Fact, SmallVec<[Fact; 2]>>::filled(SmallVec::new(), task.subjects.len());
        for constant in task
            .subjects
            .ids()
            .filter(|&fact| CONSTANTS.iter().any(|kind| kind.0(task.subjects[fact])))
        {
            let mut work = vec![constant];
            while let Some(fact) = work.pop() {
                if !constants[fact].contains(&constant) {
                    constants[fact].push(constant);
                    let users = task.users[fact].iter().map(|&id| &task.actions[id]);
                    work.extend(
                        users
                            .filter(|action| passed(action).is_some())
                            .map(|action| action.gives),
                    );
                }
            }
        }
        let mut graph = DiGraph::<Fact, (), usize>::default();
        task.subjects
            .ids()
            .for_each(|fact| _ = graph.add_node(fact));
        graph.extend_with_edges(
            task.actions
                .iter()
                .filter_map(|it| Some((passed(it)?.index(), it.gives.index()))),
        );
        let facts = |nodes: Vec<_>| nodes.into_iter().map(|node| graph[node]).collect();
        let rings: Vec<Vec<Fact>> = petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .map(facts)
            .collect();
        let mut ring_of = IndexVec::filled(0, task.subjects.len());
        rings
            .iter()
            .enumerate()
            .for_each(|(n, ring)| ring.iter().for_each(|&fact| ring_of[fact] = n));
        Aliases {
            constants,
            rings,
            ring_of,
        }
    }

    /// A fact's ring, which may be just itself.
    pub fn ring(&self, fact: Fact) -> &[Fact] {
        &self.rings[self.ring_of[fact]]
    }

    pub fn is_within_ring(&self, action: &Action) -> bool {
        passed(action).is_some_and(|need| self.ring_of[need] == self.ring_of[action.gives])
    }

    /// The operand may be a constant beyond what one group can read, which is then moved to a register beforehand.
    pub fn may_be_moved(&self, task: &Task, action: &Action, operand: Fact) -> bool {
        let constants = || {
            action
                .needs
                .iter()
                .flat_map(|&need| &self.constants[need])
                .unique()
        };
        let is_over = |&(is_of_kind, most): &Kind| {
            constants()
                .filter(|&&fact| is_of_kind(task.subjects[fact]))
                .count()
                > most
        };
        !self.constants[operand].is_empty()
            && action.needs.len() > 2
            && CONSTANTS.iter().any(is_over)
    }
}
