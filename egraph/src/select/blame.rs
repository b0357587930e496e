//! Finds the operation to blame when a search finds no cover.

use super::{Choice, Goal, Selection};
use crate::graph::Saturated;
use egg::Id;
use radsat_ir::program::{Stmt, StmtId, statements};
use radsat_ir::{Function, IndexVec, Op, Term};
use rustc_hash::FxHashMap;

/// A part of a function for which no instructions were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culprit {
    Term(Term),
    Statement(StmtId),
}

/// Where a search gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The test of a branch or a loop.
    Test(Goal),
    /// An effect, or a loop's carried values.
    Statement(StmtId),
}

impl Selection {
    /// Whether some finite tree of choices meets each goal, wherever its values may be needed.
    fn meetable(&self) -> IndexVec<Goal, bool> {
        let mut is_met = IndexVec::<Goal, _>::filled(false, self.goals.len());
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            // Operands are mostly wanted after their users.
            for (goal, choices) in self.goals.entries().rev() {
                let works =
                    |choice: &Choice| choice.operands().iter().all(|&operand| is_met[operand]);
                if !is_met[goal] && choices.iter().any(works) {
                    (is_met[goal], has_changed) = (true, true);
                }
            }
        }
        is_met
    }

    /// The innermost operation under an obstacle that no choice computes, or else the obstacle itself.
    pub fn blame(&self, function: &Function, graph: &Saturated, obstacle: Obstacle) -> Culprit {
        let mut is_computed: FxHashMap<Id, bool> = FxHashMap::default();
        for (class, &is_met) in self.classes.iter().zip(self.meetable().iter()) {
            class.inspect(|&class| *is_computed.entry(class).or_default() |= is_met);
        }
        let (own, operands) = self.parts(function, obstacle);
        let stuck = |terms: &[Term]| {
            terms
                .iter()
                .copied()
                .find(|&term| is_computed.get(&graph.class(term)) == Some(&false))
        };
        let chain =
            std::iter::successors(stuck(&operands), |&term| stuck(&function.terms[term].args));
        match chain.last() {
            None => own,
            Some(term) => maker(function, term).map_or(Culprit::Term(term), Culprit::Statement),
        }
    }

    /// An obstacle as a culprit, and the terms that it needs.
    fn parts(&self, function: &Function, obstacle: Obstacle) -> (Culprit, Vec<Term>) {
        match obstacle {
            Obstacle::Test(goal) => {
                let masks = self
                    .tests
                    .iter()
                    .filter(|entry| *entry.1 == goal)
                    .map(|entry| entry.0.0);
                let mask = masks.min().expect("a test has a mask");
                (Culprit::Term(mask), vec![mask])
            }
            Obstacle::Statement(id) => (
                Culprit::Statement(id),
                function
                    .statement(id)
                    .map(Stmt::operands)
                    .unwrap_or_default(),
            ),
        }
    }
}

/// The statement that defines a variable.
fn maker(function: &Function, term: Term) -> Option<StmtId> {
    let Op::Var(var) = function.terms[term].op else {
        return None;
    };
    statements(&function.body)
        .into_iter()
        .find_map(|stmt| match stmt {
            Stmt::Effect(effect) => effect.results.contains(&var).then_some(effect.id),
            Stmt::Loop(cycle) => cycle
                .carried
                .iter()
                .any(|carried| carried.var == var)
                .then_some(cycle.id),
            Stmt::If(_) => None,
        })
}
