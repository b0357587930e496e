//! Proves rules and transfer functions with z3.

use crate::axiom::{self, AXIOMS};
use crate::cache::{Cache, Key};
use crate::sample;
use crate::smt::{self, Bits, Integers, Reals, name};
use radsat_ir::facts::{self, FIELDS, Facts};
use radsat_ir::rule::{Ground, Rule};
use radsat_ir::{Domain, Index, Op, Permits, Prim, Term, Terms, Var, eval};
use std::fmt;
use std::time::Duration;
use z3::SatResult;

/// Part of every cache key. Raise it when what a query means changes without its text changing.
const ENCODING_VERSION: &str = "1";

/// Values on which the two sides of a rule differ, confirmed by evaluating both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    pub inputs: Vec<(String, u32)>,
    pub left: u32,
    pub right: u32,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let show = |bits: u32| format!("{bits:#010x} ({}, {:?})", bits.cast_signed(), f32::from_bits(bits));
        self.inputs.iter().try_for_each(|(name, bits)| writeln!(f, "  {name} = {}", show(*bits)))?;
        write!(f, "  left  = {}\n  right = {}", show(self.left), show(self.right))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    /// An axiom, which kept its bound on every sample.
    Tested,
    Refuted(Counterexample),
    Undecided(String),
}

pub struct Prover {
    pub cache: Cache,
    /// For each query.
    pub timeout: Duration,
}

/// Terms that fold as they are built, so that an instance's constants reach the solver as numbers.
#[derive(Default)]
struct Folding(Terms);

impl Domain for Folding {
    type Value = Term;

    fn constant(&mut self, bits: u32) -> Term {
        self.0.constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        let words: Option<Vec<u32>> = args.iter().map(|&arg| self.0.as_const(arg)).collect();
        match words.and_then(|words| eval::fold(prim, &words)) {
            Some(bits) => self.constant(bits),
            None => self.0.apply(prim, args),
        }
    }
}

/// A rule as terms.
struct Instance {
    terms: Terms,
    holes: Vec<Term>,
    conditions: Vec<Term>,
    /// The operations of the left side are the terms up to this one.
    left: Term,
    right: Term,
}

impl Instance {
    fn new(rule: &Rule, constants: &[Option<u32>]) -> Instance {
        let mut terms = Folding::default();
        let hole = |n| terms.0.leaf(constants.get(n).copied().flatten().map_or(Op::Var(Var::new(n)), Op::Const));
        let holes: Vec<Term> = (0..rule.holes.len()).map(hole).collect();
        let (left, right) = (rule.lhs.evaluate(&mut terms, &holes), rule.right(&mut terms, &holes));
        let conditions = rule.conditions.iter().map(|condition| condition.evaluate(&mut terms, &holes)).collect();
        Instance { terms: terms.0, holes, conditions, left, right }
    }

    /// Each operation of the left side, with the names of its operands and its own.
    fn left_operations(&self) -> impl Iterator<Item = (Prim, Vec<String>, String)> {
        self.terms.nodes().entries().take(self.left.index() + 1).filter_map(|(term, node)| {
            let Op::Prim(prim, _) = node.op else { return None };
            Some((prim, node.args.iter().copied().map(name).collect(), name(term)))
        })
    }

    /// A query that is unsatisfiable when the sides agree under the conditions and the assumptions.
    fn query<T: smt::Theory>(
        &self,
        theory: &T,
        conditions: &[Term],
        assumptions: &[String],
        agree: &str,
    ) -> Option<String> {
        let mut text =
            smt::declare(theory, &self.terms, &[&[self.left, self.right], conditions, &self.holes].concat())?;
        let zero = theory.constant(0)?;
        text.extend(conditions.iter().map(|&condition| format!("(assert (distinct {} {zero}))\n", name(condition))));
        text.extend(assumptions.iter().map(|assumption| format!("(assert {assumption})\n")));
        Some(format!("{text}(assert (not {agree}))\n"))
    }

    /// The queries, of which one must be unsatisfiable. The quickest comes first.
    fn queries(&self, rule: &Rule) -> Vec<String> {
        let (left, right) = (name(self.left), name(self.right));
        let (mut assumptions, mut agree) = (Vec::new(), format!("(= {left} {right})"));
        match rule.ground {
            // Conditions speak of bits, so a rule that rounds differently must hold without them.
            Ground::Permitted(permits) if permits.intersects(Permits::ROUNDING) => {
                assumptions.extend(self.left_operations().filter_map(|(prim, args, _)| Reals::domain(prim, &args)));
                return self.query(&Reals, &[], &assumptions, &agree).into_iter().collect();
            }
            Ground::Permitted(permits) => {
                for (prim, args, own) in self.left_operations().filter(|(prim, ..)| prim.reads_floats()) {
                    for value in args.into_iter().chain(prim.gives_float().then_some(own)) {
                        assumptions.extend(permits.contains(Permits::NNAN).then(|| format!("(not (nan {value}))")));
                        assumptions
                            .extend(permits.contains(Permits::NINF).then(|| format!("(not (infinite {value}))")));
                    }
                }
                if sample::gives_float(&rule.lhs) {
                    let (zero, tidy) = if rule.is_gradual() { ("gzero", "quiet") } else { ("zero", "canon") };
                    let zeros = format!("(and {} ({zero} {left}) ({zero} {right}))", permits.contains(Permits::NSZ));
                    agree = format!("(or (= ({tidy} {left}) ({tidy} {right})) {zeros})");
                }
            }
            Ground::WhereDefined => {
                assumptions.extend(self.left_operations().filter_map(|(prim, args, _)| Bits::specified(prim, &args)))
            }
            _ => {}
        }
        let integers = (rule.ground == Ground::EachInstance)
            .then(|| self.query(&Integers, &self.conditions, &[], &agree))
            .flatten();
        let [quick, exact] =
            [true, false].map(|is_abstract| self.query(&Bits { is_abstract }, &self.conditions, &assumptions, &agree));
        [quick, integers, exact].into_iter().flatten().collect()
    }
}

impl Prover {
    /// Proves a rule, or the instance of it that `constants` gives by fixing some holes.
    pub fn rule(&self, rule: &Rule, constants: &[Option<u32>]) -> Verdict {
        if let Ground::Axiom(name, _) = &rule.ground {
            let Some(position) = axiom::position(name) else {
                return Verdict::Undecided(format!("there is no axiom `{name}`"));
            };
            return AXIOMS[position].claim.test(rule).map_or(Verdict::Tested, Verdict::Refuted);
        }
        let instance = Instance::new(rule, constants);
        let queries = instance.queries(rule);
        let statement = format!("{} {} {:?} {:?}", rule.lhs, rule.rhs, rule.conditions, rule.ground);
        self.decide(
            &statement,
            &queries,
            || sample::search(rule, constants),
            |model| {
                let value = |&hole: &Term| instance.terms.as_const(hole).or_else(|| word(model, hole));
                sample::refute(rule, &instance.holes.iter().map(value).collect::<Option<Vec<_>>>()?)
            },
        )
    }

    /// Proves all that [`Facts::of`] says of a primitive's result, or the sharpening of facts.
    pub fn transfer(&self, prim: Option<Prim>) -> Verdict {
        let mut terms = Terms::default();
        let mut variables = (0..).map(|n| Op::Var(Var::new(n)));
        let mut fresh =
            |terms: &mut Terms, count| variables.by_ref().take(count).map(|op| terms.leaf(op)).collect::<Vec<_>>();
        let operands = fresh(&mut terms, prim.map_or(1, Prim::arity));
        let fields = fresh(&mut terms, operands.len() * FIELDS.len());
        let claim =
            |(n, &fact): (usize, &Term)| Facts::claim(&mut terms, n % FIELDS.len(), fact, operands[n / FIELDS.len()]);
        let conditions: Vec<Term> = fields.iter().enumerate().map(claim).collect();
        let result = prim.map_or(operands[0], |prim| terms.apply(prim, &operands));
        let right = terms.constant(eval::TRUE);
        for (field, pattern) in facts::claims(prim) {
            let fact = pattern.evaluate(&mut terms, &fields);
            let left = Facts::claim(&mut terms, field, fact, result);
            let instance =
                Instance { terms: terms.clone(), holes: Vec::new(), conditions: conditions.clone(), left, right };
            let agree = format!("(= {} {})", name(left), name(right));
            let queries: Vec<_> = [true, false]
                .iter()
                .filter_map(|&is_abstract| instance.query(&Bits { is_abstract }, &conditions, &[], &agree))
                .collect();
            if let Verdict::Undecided(reason) = self.decide("", &queries, || None, |_| None) {
                return Verdict::Undecided(format!("field `{}`: {reason}", FIELDS[field]));
            }
        }
        Verdict::Proved
    }

    fn decide(
        &self,
        statement: &str,
        queries: &[String],
        sample: impl FnOnce() -> Option<Counterexample>,
        confirm: impl Fn(&z3::Model) -> Option<Counterexample>,
    ) -> Verdict {
        let key = Key::new(
            [ENCODING_VERSION, z3::full_version(), statement].into_iter().chain(queries.iter().map(String::as_str)),
        );
        if self.cache.holds(&key) {
            return Verdict::Proved;
        }
        if let Some(counterexample) = sample() {
            return Verdict::Refuted(counterexample);
        }
        let mut reason = "no theory can state it".to_string();
        for query in queries {
            let solver = self.solver(query);
            match solver.check() {
                SatResult::Unsat => {
                    self.cache.record(&key);
                    return Verdict::Proved;
                }
                SatResult::Sat => match solver.get_model().and_then(|model| confirm(&model)) {
                    Some(counterexample) => return Verdict::Refuted(counterexample),
                    None => reason = "z3 found a difference that evaluation does not confirm".into(),
                },
                SatResult::Unknown => reason = format!("z3 gave no answer within {} s", self.timeout.as_secs()),
            }
        }
        Verdict::Undecided(reason)
    }

    fn solver(&self, query: &str) -> z3::Solver {
        let (solver, mut parameters) = (z3::Solver::new(), z3::Params::new());
        parameters.set_u32("timeout", self.timeout.as_millis().try_into().unwrap_or(u32::MAX));
        solver.set_params(&parameters);
        solver.from_string(query);
        solver
    }
}

fn word(model: &z3::Model, term: Term) -> Option<u32> {
    Some(model.eval(&z3::ast::BV::new_const(name(term), 32), true)?.as_u64()? as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use radsat_ir::world::EDGE_WORDS;

    /// The constant folder and the solver's encoding are written apart, and proofs rest on their agreeing.
    #[test]
    fn the_folder_agrees_with_z3_on_edge_values() {
        let (prover, mut random) =
            (Prover { cache: Cache::default(), timeout: Duration::from_secs(60) }, fastrand::Rng::with_seed(1));
        for &prim in Prim::ALL.iter().filter(|prim| !prim.is_opaque()) {
            let (mut terms, mut pairs) = (Terms::default(), Vec::new());
            for _ in 0..60 {
                let mut word =
                    |_| if random.u8(..4) == 0 { random.u32(..) } else { EDGE_WORDS[random.usize(..EDGE_WORDS.len())] };
                let words: Vec<u32> = (0..prim.arity()).map(&mut word).collect();
                let args: Vec<Term> = words.iter().map(|&bits| terms.constant(bits)).collect();
                pairs.extend(eval::fold(prim, &words).map(|bits| [terms.apply(prim, &args), terms.constant(bits)]));
            }
            let declarations = smt::declare(&Bits { is_abstract: false }, &terms, pairs.as_flattened()).unwrap();
            let differences: String =
                pairs.iter().map(|&[a, b]| format!(" (distinct {} {})", name(a), name(b))).collect();
            let result = prover.solver(&format!("{declarations}(assert (or false{differences}))")).check();
            assert!(!pairs.is_empty() && result == SatResult::Unsat, "{}", prim.name());
        }
    }
}
