//! A statement as questions for the solver.

use super::{Bits, Integers, Reals, Theory, declare, name};
use crate::statement::{Observation, Statement};
use itertools::Itertools;
use radsat_ir::rule::Ground;
use radsat_ir::{Permits, Term};

/// SMT-LIB text that is unsatisfiable if a statement is true.
pub struct Query {
    pub theory: &'static str,
    pub text: String,
    /// Reads a variable's word from a model.
    pub(crate) word: fn(&z3::Model, Term) -> Option<u32>,
}

fn names(terms: &[Term]) -> Vec<String> {
    terms.iter().copied().map(name).collect()
}

impl Statement {
    /// The queries, of which one must be unsatisfiable. The quickest comes first.
    pub fn queries(&self) -> Vec<Query> {
        if self.rounds() {
            // Conditions speak of bits, so a rule that rounds differently must hold without them.
            let domains = self.left_operations().filter_map(|(prim, args, _)| Reals::domain(prim, &names(args)));
            let equal = |seen: &Observation| format!("(= {} {})", name(seen.left), name(seen.right));
            return Vec::from_iter(self.query(&Reals, &[], domains.chain([self.disagreement(equal)])));
        }
        let in_bits = |is_abstract| {
            let assertions = self.assumptions().into_iter().chain([self.disagreement(|seen| self.agreement(seen))]);
            self.query(&Bits { is_abstract }, &self.conditions, assertions)
        };
        let in_integers = || self.query(&Integers, &self.conditions, [self.disagreement(|seen| self.agreement(seen))]);
        let integers = matches!(self.ground, Ground::Exact | Ground::EachInstance).then(in_integers).flatten();
        let [quick, exact] = [true, false].map(in_bits);
        // Where nothing is costly, the two encodings in bits are one.
        let exact = exact.filter(|exact| quick.as_ref().is_none_or(|quick| quick.text != exact.text));
        let integers = integers.filter(|_| exact.is_some() || self.ground == Ground::EachInstance);
        [quick, integers, exact].into_iter().flatten().collect()
    }

    /// The query that assumes nothing of any operation, not even that it commutes.
    pub(crate) fn exact_query(&self) -> Option<Query> {
        self.query(&Bits { is_abstract: false }, &self.conditions, [self.disagreement(|seen| self.agreement(seen))])
    }

    /// Queries that are unsatisfiable if the conditions never hold.
    pub(crate) fn condition_queries(&self) -> Vec<Query> {
        let query = |is_abstract| self.query(&Bits { is_abstract }, &self.conditions, []);
        [true, false].into_iter().filter_map(query).collect()
    }

    /// What the ground lets the proof take for granted about the left side.
    fn assumptions(&self) -> Vec<String> {
        if self.ground == Ground::WhereDefined {
            return self.left_operations().filter_map(|(prim, args, _)| Bits::specified(prim, &names(args))).collect();
        }
        let excluded = [(Permits::NNAN, "nan"), (Permits::NINF, "infinite")];
        let excluded = excluded.into_iter().filter(|entry| self.allows(entry.0));
        excluded
            .flat_map(|(_, test)| self.left_floats().map(move |term| format!("(not ({test} {}))", name(term))))
            .collect()
    }

    fn agreement(&self, seen: &Observation) -> String {
        let (left, right) = (name(seen.left), name(seen.right));
        if self.permits().is_none() || !self.is_float(seen.left) {
            return format!("(= {left} {right})");
        }
        let (zero, tidy) = if self.is_gradual() { ("gzero", "quiet") } else { ("zero", "canon") };
        let zeros = format!("(and {} ({zero} {left}) ({zero} {right}))", self.allows(Permits::NSZ));
        format!("(or (= ({tidy} {left}) ({tidy} {right})) {zeros})")
    }

    fn disagreement(&self, agreement: impl Fn(&Observation) -> String) -> String {
        format!("(not (and true {}))", self.observations.iter().map(agreement).join(" "))
    }

    fn query<T: Theory>(
        &self,
        theory: &T,
        conditions: &[Term],
        assertions: impl IntoIterator<Item = String>,
    ) -> Option<Query> {
        let observed = self.observations.iter().flat_map(|seen| [seen.left, seen.right]);
        let assumed = self.left_operations().filter(|_| self.ground != Ground::Exact).map(|entry| entry.2);
        let holes = self.holes.iter().map(|hole| hole.1);
        let roots = observed.chain(assumed).chain(holes).chain(conditions.iter().copied()).collect_vec();
        let (mut text, zero) = (declare(theory, &self.terms, &roots)?, theory.constant(0)?);
        let conditions = conditions.iter().map(|&condition| format!("(distinct {} {zero})", name(condition)));
        text.extend(conditions.chain(assertions).map(|assertion| format!("(assert {assertion})\n")));
        Some(Query { theory: theory.name(), text, word: T::word })
    }
}
