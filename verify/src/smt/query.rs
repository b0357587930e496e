//! A statement as questions for the solver.

use super::reals::Reals;
use super::{Bits, Integers, Theory, declare, name, needed};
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

const REALS: &str = "reals";

impl Query {
    /// Its models are of floats that do not round.
    pub(crate) fn is_unrounded(&self) -> bool {
        self.theory == REALS
    }
}

fn names(terms: &[Term]) -> Vec<String> {
    terms.iter().copied().map(name).collect()
}

/// The name of a test of a float in [`Bits`], by the flag that rules out what passes it.
const EXCLUDED: [(Permits, &str); 2] = [(Permits::NNAN, "nan"), (Permits::NINF, "infinite")];

impl Statement {
    /// The queries, of which one must be unsatisfiable. The quickest comes first.
    ///
    /// Those in bits include all that it would have with fewer permissions to round. The reals are asked once.
    pub fn queries(&self) -> Vec<Query> {
        let rewrites = (self.rounding() - Permits::REASSOC)
            .iter()
            .powerset()
            .map(Permits::from_iter)
            .collect_vec();
        let in_bits = |is_abstract| {
            rewrites
                .iter()
                .rev()
                .filter_map(move |&undone| self.in_bits(is_abstract, undone))
        };
        let [quick, exact] = [true, false].map(|is_abstract| in_bits(is_abstract).collect_vec());
        // Where nothing is costly, the two encodings in bits are one.
        let is_costly = quick
            .iter()
            .zip(&exact)
            .any(|(quick, exact)| quick.text != exact.text);
        let is_arithmetic =
            self.ground == Ground::EachInstance || self.ground == Ground::Exact && is_costly;
        let integers = is_arithmetic.then(|| {
            self.query(
                &Integers,
                &[],
                Some(self.disagreement_of_words(|term| term)),
            )
        });
        let reals = self
            .rounding()
            .intersects(Permits::REASSOC | Permits::AFN)
            .then(|| self.in_reals());
        let all = itertools::chain!(quick, integers.flatten(), reals, exact);
        all.unique_by(|query| query.text.clone()).collect()
    }

    /// The sides are compared with some rewrites undone. What the ground excuses is judged on the left side as it is.
    fn in_bits(&self, is_abstract: bool, rewrites: Permits) -> Option<Query> {
        let (all, undone) = self.undoing(rewrites);
        let sides = self
            .observations
            .iter()
            .flat_map(|seen| [undone[seen.left], undone[seen.right]])
            .collect_vec();
        all.query(
            &Bits { is_abstract },
            &sides,
            Some(self.disagreement_of_words(|term| undone[term])),
        )
    }

    fn in_reals(&self) -> Query {
        let reals = Reals::of(self);
        let is_excluded = |flag, term| {
            let float = reals.float(term);
            if flag == Permits::NNAN {
                float.nan.clone()
            } else {
                float.infinite.clone()
            }
        };
        let disagreement = self.disagreement(
            |term| reals.truth(term).into(),
            |_, term| self.exclusions(term, is_excluded),
            |seen| reals.agreement(seen),
        );
        let assertions = self
            .conditions
            .iter()
            .map(|&condition| reals.truth(condition))
            .chain([&*disagreement]);
        let text = reals.text()
            + &assertions
                .map(|assertion| format!("(assert {assertion})\n"))
                .join("");
        Query {
            theory: REALS,
            text,
            word: Reals::word,
        }
    }

    /// The query that assumes nothing of any operation, not even that it commutes.
    pub(crate) fn exact_query(&self) -> Option<Query> {
        self.in_bits(false, Permits::empty())
    }

    /// Queries that are unsatisfiable if the conditions never hold.
    pub(crate) fn condition_queries(&self) -> Vec<Query> {
        let query = |is_abstract| self.query(&Bits { is_abstract }, &[], None);
        [true, false].into_iter().filter_map(query).collect()
    }

    /// What the ground takes for granted about one of the left side's operations.
    fn assumptions(&self, prim: Prim, term: Term) -> Vec<String> {
        if self.ground == Ground::WhereDefined {
            return Vec::from_iter(Bits::specified(prim, &names(&self.terms[term].args)));
        }
        let test = |flag| {
            EXCLUDED
                .iter()
                .find(|entry| entry.0 == flag)
                .map_or("", |entry| entry.1)
        };
        self.exclusions(term, |flag, term| {
            format!("({} {})", test(flag), name(term))
        })
    }

    /// That one of the left side's operations meets no value that a flag rules out.
    fn exclusions(&self, term: Term, is_excluded: impl Fn(Permits, Term) -> String) -> Vec<String> {
        let flags = EXCLUDED
            .into_iter()
            .map(|entry| entry.0)
            .filter(|&flag| self.allows(flag));
        let tests = flags.cartesian_product(self.left_floats(term));
        tests
            .map(|(flag, term)| format!("(not {})", is_excluded(flag, term)))
            .collect()
    }

    fn agreement(&self, seen: &Observation, value: impl Fn(Term) -> Term) -> String {
        let (left, right) = (name(value(seen.left)), name(value(seen.right)));
        if self.permits().is_none() || !self.is_float(seen.left) {
            return format!("(= {left} {right})");
        }
        let (zero, tidy) = if self.is_gradual() {
            ("gzero", "quiet")
        } else {
            ("zero", "canon")
        };
        let zeros = format!(
            "(and {} ({zero} {left}) ({zero} {right}))",
            self.allows(Permits::NSZ)
        );
        format!("(or (= ({tidy} {left}) ({tidy} {right})) {zeros})")
    }

    /// `value` gives the term that is compared for each side. Only words in bits have assumptions, and so tests.
    fn disagreement_of_words(&self, value: impl Fn(Term) -> Term) -> String {
        self.disagreement(
            |term| format!("(distinct {} #x00000000)", name(term)),
            |prim, term| self.assumptions(prim, term),
            |seen| self.agreement(seen, &value),
        )
    }

    /// That some observation which is not spoiled disagrees. `fine_tN` is bound for each term that could be spoiled.
    fn disagreement(
        &self,
        truth: impl Fn(Term) -> String,
        assumptions: impl Fn(Prim, Term) -> Vec<String>,
        agreement: impl Fn(&Observation) -> String,
    ) -> String {
        let is_observed = needed(
            &self.terms,
            &self.observations.iter().map(|seen| seen.left).collect_vec(),
        );
        let (mut bindings, mut bound) = (String::new(), FxHashSet::default());
        let fine = |bound: &FxHashSet<Term>, term| {
            if bound.contains(&term) {
                format!("fine_{}", name(term))
            } else {
                "true".into()
            }
        };
        for (prim, args, term) in self.operations().filter(|entry| is_observed[entry.2]) {
            let own = if self.is_left(term) {
                assumptions(prim, term)
            } else {
                Vec::new()
            };
            if own.is_empty() && !args.iter().any(|arg| bound.contains(arg)) {
                continue;
            }
            let operands = match (
                prim,
                &args.iter().map(|&arg| fine(&bound, arg)).collect_vec()[..],
            ) {
                (Prim::Select, [test, then, other]) => {
                    format!("{test} (ite {} {then} {other})", truth(args[0]))
                }
                (_, all) => all.join(" "),
            };
            bindings += &format!(
                "(let ((fine_{} (and true {operands} {})))\n  ",
                name(term),
                own.join(" ")
            );
            bound.insert(term);
        }
        let mut claims = self
            .observations
            .iter()
            .map(|seen| format!("(=> {} {})", fine(&bound, seen.left), agreement(seen)));
        format!(
            "{bindings}(not (and true {})){}",
            claims.join(" "),
            ")".repeat(bound.len())
        )
    }

    /// Asserts the conditions and a claim, which may name the sides, the holes and `more` terms.
    fn query<T: Theory>(&self, theory: &T, more: &[Term], claim: Option<String>) -> Option<Query> {
        let observed = self
            .observations
            .iter()
            .flat_map(|seen| [seen.left, seen.right]);
        let holes = self.holes.iter().map(|hole| hole.1);
        let roots = observed
            .chain(holes)
            .chain(self.conditions.iter().chain(more).copied())
            .collect_vec();
        let (mut text, zero) = (declare(theory, &self.terms, &roots)?, theory.constant(0)?);
        let conditions = self
            .conditions
            .iter()
            .map(|&condition| format!("(distinct {} {zero})", name(condition)));
        text.extend(
            conditions
                .chain(claim)
                .map(|assertion| format!("(assert {assertion})\n")),
        );
        Some(Query {
            theory: theory.name(),
            text,
            word: T::word,
        })
    }
}
