//! A statement as questions for the solver.

use super::{Bits, Integers, Reals, Theory, declare, name, needed};
use crate::statement::{Observation, Statement};
use itertools::Itertools;
use radsat_ir::rule::Ground;
use radsat_ir::{Permits, Prim, Term};
use rustc_hash::FxHashSet;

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
            let equal = |seen: &Observation| format!("(= {} {})", name(seen.left), name(seen.right));
            let domain = |prim, term| Vec::from_iter(Reals::domain(prim, &names(&self.terms[term].args)));
            return Vec::from_iter(self.query(&Reals, &[], [self.disagreement("0.0", domain, equal)]));
        }
        let in_bits = |is_abstract| self.query(&Bits { is_abstract }, &self.conditions, [self.disagreement_of_words()]);
        let in_integers = || self.query(&Integers, &self.conditions, [self.disagreement_of_words()]);
        let integers = matches!(self.ground, Ground::Exact | Ground::EachInstance).then(in_integers).flatten();
        let [quick, exact] = [true, false].map(in_bits);
        // Where nothing is costly, the two encodings in bits are one.
        let exact = exact.filter(|exact| quick.as_ref().is_none_or(|quick| quick.text != exact.text));
        let integers = integers.filter(|_| exact.is_some() || self.ground == Ground::EachInstance);
        [quick, integers, exact].into_iter().flatten().collect()
    }

    /// The query that assumes nothing of any operation, not even that it commutes.
    pub(crate) fn exact_query(&self) -> Option<Query> {
        self.query(&Bits { is_abstract: false }, &self.conditions, [self.disagreement_of_words()])
    }

    /// Queries that are unsatisfiable if the conditions never hold.
    pub(crate) fn condition_queries(&self) -> Vec<Query> {
        let query = |is_abstract| self.query(&Bits { is_abstract }, &self.conditions, []);
        [true, false].into_iter().filter_map(query).collect()
    }

    /// What the ground takes for granted about one of the left side's operations.
    fn assumptions(&self, prim: Prim, term: Term) -> Vec<String> {
        if self.ground == Ground::WhereDefined {
            return Vec::from_iter(Bits::specified(prim, &names(&self.terms[term].args)));
        }
        let excluded = [(Permits::NNAN, "nan"), (Permits::NINF, "infinite")];
        let tests = excluded.into_iter().filter(|entry| self.allows(entry.0)).map(|entry| entry.1);
        tests
            .cartesian_product(self.left_floats(term))
            .map(|(test, term)| format!("(not ({test} {}))", name(term)))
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

    fn disagreement_of_words(&self) -> String {
        self.disagreement("#x00000000", |prim, term| self.assumptions(prim, term), |seen| self.agreement(seen))
    }

    /// That some observation which is not spoiled disagrees. `fine_tN` is bound for each term that could be spoiled.
    fn disagreement(
        &self,
        zero: &str,
        assumptions: impl Fn(Prim, Term) -> Vec<String>,
        agreement: impl Fn(&Observation) -> String,
    ) -> String {
        let is_observed = needed(&self.terms, &self.observations.iter().map(|seen| seen.left).collect_vec());
        let (mut bindings, mut bound) = (String::new(), FxHashSet::default());
        let fine = |bound: &FxHashSet<Term>, term| {
            if bound.contains(&term) { format!("fine_{}", name(term)) } else { "true".into() }
        };
        for (prim, args, term) in self.operations().filter(|entry| is_observed[entry.2]) {
            let own = if self.is_left(term) { assumptions(prim, term) } else { Vec::new() };
            if own.is_empty() && !args.iter().any(|arg| bound.contains(arg)) {
                continue;
            }
            let operands = match (prim, &args.iter().map(|&arg| fine(&bound, arg)).collect_vec()[..]) {
                (Prim::Select, [test, then, other]) => {
                    format!("{test} (ite (= {} {zero}) {other} {then})", name(args[0]))
                }
                (_, all) => all.join(" "),
            };
            bindings += &format!("(let ((fine_{} (and true {operands} {})))\n  ", name(term), own.join(" "));
            bound.insert(term);
        }
        let mut claims =
            self.observations.iter().map(|seen| format!("(=> {} {})", fine(&bound, seen.left), agreement(seen)));
        format!("{bindings}(not (and true {})){}", claims.join(" "), ")".repeat(bound.len()))
    }

    fn query<T: Theory>(
        &self,
        theory: &T,
        conditions: &[Term],
        assertions: impl IntoIterator<Item = String>,
    ) -> Option<Query> {
        let observed = self.observations.iter().flat_map(|seen| [seen.left, seen.right]);
        let holes = self.holes.iter().map(|hole| hole.1);
        let roots = observed.chain(holes).chain(conditions.iter().copied()).collect_vec();
        let (mut text, zero) = (declare(theory, &self.terms, &roots)?, theory.constant(0)?);
        let conditions = conditions.iter().map(|&condition| format!("(distinct {} {zero})", name(condition)));
        text.extend(conditions.chain(assertions).map(|assertion| format!("(assert {assertion})\n")));
        Some(Query { theory: theory.name(), text, word: T::word })
    }
}
