//! What control flow leaves in a register. A *merge* is a `select` between the values of two paths, or between a register's
//! new and old value where only some lanes write it. Reading it under a guard drops the arms that the guard rules out.

use super::Store;
use crate::logic::Formula;
use radsat_ir::{Domain, Prim, Term};

/// How many undecided merges are looked through for one that can be dropped. Each arm of a branch can add one.
const MERGE_DEPTH: usize = 16;

impl Store {
    /// What a register holds that is one word where a mask is true, and another elsewhere.
    pub(super) fn merge(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if let Some(bits) = self.known(condition) {
            return if bits == 0 { otherwise } else { then };
        }
        let opposite = self.not(condition);
        let [then, otherwise] = [(condition, then), (opposite, otherwise)].map(|(given, arm)| {
            let given = self.formula(given);
            self.decided(given, arm)
        });
        if then == otherwise {
            return then;
        }
        let term = self.apply(Prim::Select, &[condition, then, otherwise]);
        self.knowledge[term].is_merge = true;
        term
    }

    /// The condition and the arms of a merge.
    pub fn as_merge(&self, term: Term) -> Option<[Term; 3]> {
        let args = &self.terms[term].args;
        self.knowledge[term]
            .is_merge
            .then(|| [args[0], args[1], args[2]])
    }

    /// Follows a term's outermost merges for as long as a formula decides them.
    pub(super) fn decided(&mut self, given: Formula, mut term: Term) -> Term {
        while let Some([condition, then, otherwise]) = self.as_merge(term) {
            let condition = self.formula(condition);
            match self.logic.settles(given, condition) {
                Some(value) => term = if value { then } else { otherwise },
                None => break,
            }
        }
        term
    }

    /// A term that equals this one wherever a mask is true, without the arms that the mask rules out.
    pub fn under(&mut self, given: Term, term: Term) -> Term {
        if !self.knowledge[term].is_merge || self.is_never(given) {
            return term;
        }
        let formula = self.formula(given);
        if let Some(&known) = self.restricted.get(&(formula, term)) {
            return known;
        }
        let restricted = self.restrict(given, given, term, MERGE_DEPTH);
        *self.restricted.entry((formula, term)).or_insert(restricted)
    }

    /// A register's older values lie down the second arms, where `left` says which lanes no newer one has covered.
    fn restrict(&mut self, given: Term, left: Term, term: Term, depth: usize) -> Term {
        let formula = self.formula(left);
        let term = self.decided(formula, term);
        let Some([condition, then, otherwise]) = self.as_merge(term).filter(|_| depth > 0) else {
            return term;
        };
        let left = self.and_not(left, condition);
        let arms = [
            self.under(given, then),
            self.restrict(given, left, otherwise, depth - 1),
        ];
        if arms == [then, otherwise] {
            term
        } else {
            self.merge(condition, arms[0], arms[1])
        }
    }
}
