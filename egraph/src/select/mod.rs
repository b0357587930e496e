//! Instruction selection: every way in which a table's instructions cover the e-graph.
//!
//! The result is an and-or graph. A *goal* is a class wanted in some form, such as in a register, or as an operand that
//! may carry a negation; its *choices* are the ways to meet it. So operand modifiers, clamps, kill forms, address
//! offsets and the unit that computes a value are all choices that extraction weighs.

pub(crate) mod atomics;
mod blame;
mod goals;
pub mod r600;
pub mod si;

pub use blame::{Culprit, Obstacle};

use crate::graph::Saturated;
use egg::Id;
use radsat_ir::program::StmtId;
use radsat_ir::{Function, Index, IndexVec, Input, Op, Prim, Term, Var, index_type};
use radsat_isa::Device;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

index_type! {
    /// A class, wanted in some form.
    pub Goal
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Const(u32),
    Input(Input),
    Var(Var),
    /// Whatever meets another goal.
    Same(Goal),
    /// Another goal under an operand modifier.
    Neg(Goal),
    Abs(Goal),
    /// An address and a constant that the fetch adds.
    Offset(Goal, u32),
    R600(r600::Instruction),
    Si(si::Instruction),
    /// What a register holds after a branch on a [test](Selection::test) whose arms each write it.
    Merge {
        test: Goal,
        arms: [Goal; 2],
    },
}

impl Choice {
    #[inline]
    pub fn operands(&self) -> &[Goal] {
        match self {
            Choice::Const(_) | Choice::Input(_) | Choice::Var(_) => &[],
            Choice::Same(goal)
            | Choice::Neg(goal)
            | Choice::Abs(goal)
            | Choice::Offset(goal, _) => std::slice::from_ref(goal),
            Choice::R600(instruction) => &instruction.operands,
            Choice::Si(instruction) => &instruction.operands,
            Choice::Merge { arms, .. } => arms,
        }
    }
}

#[derive(Default)]
pub struct Selection {
    pub goals: IndexVec<Goal, Vec<Choice>>,
    /// The goal exists only because exploring regrouped the source.
    pub is_explored: IndexVec<Goal, bool>,
    /// What each effect needs. On the R600 family that is a goal for each defined operand; on Southern Islands it is
    /// one goal, whose choices are the forms of the whole instruction.
    pub operands: FxHashMap<StmtId, SmallVec<[Option<Goal>; 4]>>,
    /// The first and the next value of each carried variable.
    pub carried: FxHashMap<Var, [Goal; 2]>,
    /// Each term is the same in every lane.
    pub is_uniform: IndexVec<Term, bool>,
    /// The class that each goal wants, if it wants one.
    classes: IndexVec<Goal, Option<Id>>,
    tests: FxHashMap<(Term, bool), Goal>,
    pub return_slot: Option<Goal>,
    /// The constants that a swizzle of the R600 family can give.
    pub selectors: Vec<u32>,
    /// A limit on matching may have hidden a choice.
    pub dropped_matches: bool,
    /// Where each goal's value lies, on Southern Islands.
    pub banks: IndexVec<Goal, si::Bank>,
    /// The place of each goal among the source's terms, or `u32::MAX` if it has none.
    pub ranks: IndexVec<Goal, u32>,
}

impl Selection {
    pub fn new(function: &Function, graph: &Saturated) -> Selection {
        let selection = match graph.repertoire.device {
            Device::R600(target) => r600::select(function, graph, target),
            Device::Si(_) => si::select(function, graph),
        };
        let ranks = graph.ranks();
        let rank = |class: &Option<Id>| {
            class
                .and_then(|id| ranks.get(&id).copied())
                .unwrap_or(u32::MAX)
        };
        Selection {
            ranks: selection.classes.iter().map(rank).collect(),
            ..selection
        }
    }

    /// The goal of a condition that is true when the mask of a branch or a loop has this value.
    pub fn test(&self, mask: Term, value: bool) -> Goal {
        self.tests[&(mask, value)]
    }
}

impl Saturated {
    /// The place of each class among the source's terms. A partial sum that regrouping made comes with its last operand,
    /// or else every term of the sum would be kept until its end.
    fn ranks(&self) -> FxHashMap<Id, u32> {
        let terms = self.classes.entries().rev();
        let mut ranks: FxHashMap<Id, u32> = terms
            .map(|(term, &id)| (self.successor(id), term.index() as u32))
            .collect();
        for (id, node) in self.egraph.nodes().iter().enumerate() {
            let operands = node
                .args
                .iter()
                .filter_map(|&arg| ranks.get(&self.successor(arg)));
            let is_arithmetic = matches!(node.op, Op::Prim(prim, _) if matches!(prim.flushing(), Prim::FAdd | Prim::FMul));
            if let Some(&last) = operands.max().filter(|_| is_arithmetic) {
                ranks.entry(self.successor(id.into())).or_insert(last);
            }
        }
        ranks
    }

    /// The classes that have a node which exploring did not add.
    fn unexplored(&self) -> FxHashSet<Id> {
        (0..self.egraph.nodes().len())
            .filter(|n| !self.explored.contains(n))
            .map(|n| self.successor(n.into()))
            .collect()
    }
}
