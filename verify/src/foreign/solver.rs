//! Asks z3 whether a mask is always true.

use super::step::View;
use super::values::{Leaf, Values};
use crate::smt::{self, Bits, Theory, name};
use itertools::Itertools;
use radsat_ir::effect::Space;
use radsat_ir::eval::TRUE;
use radsat_ir::{Input, Op, Prim, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use std::time::{Duration, Instant};
use z3::SatResult;

/// Inputs and memory on which some claim fails in the solver's model. They refute nothing until they have been run.
#[derive(Clone, Debug, Default)]
pub struct Suspect {
    pub inputs: Vec<(Input, u32)>,
    pub memory: Vec<(Space, u64, u32)>,
}

/// Which of the costly operations are spelt out. The rest are uninterpreted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precision {
    /// The costly operations are not even functions of their operands, so nothing below them matters.
    Cut,
    Linear,
    Integer,
    Float,
}

impl Precision {
    fn is_cut(prim: Prim, needed: Precision) -> bool {
        matches!(prim, Prim::Mul | Prim::UMulHi | Prim::SMulHi) && needed == Precision::Integer
            || matches!(prim.flushing(), Prim::FAdd | Prim::FMul | Prim::Fma)
    }

    fn of(prim: Prim, has_constant: bool) -> Precision {
        use Prim::*;
        match prim {
            Mul if has_constant => Precision::Linear,
            Mul | UMulHi | SMulHi | UDiv | URem | SDiv | SRem => Precision::Integer,
            _ if prim.reads_floats() || prim.gives_float() => Precision::Float,
            _ => Precision::Linear,
        }
    }
}

impl Theory for Precision {
    const SORT: &str = Bits::SORT;

    fn name(&self) -> &'static str {
        Bits { is_abstract: *self < Precision::Float }.name()
    }

    fn word(model: &z3::Model, term: Term) -> Option<u32> {
        Bits::word(model, term)
    }

    fn prelude(&self) -> String {
        Bits { is_abstract: true }.prelude() + "(declare-fun cut (W W W W) W)\n"
    }

    fn constant(&self, bits: u32) -> Option<String> {
        Bits { is_abstract: true }.constant(bits)
    }

    fn apply(
        &self,
        prim: Prim,
        args: &[String],
        constants: &[Option<u32>],
        lemmas: &mut Vec<String>,
    ) -> Option<String> {
        let needed = Precision::of(prim, constants.iter().any(Option::is_some));
        if *self == Precision::Cut && Precision::is_cut(prim, needed) {
            // The numbers in the operands' names tell one application from another.
            let number = |n: usize| {
                format!("(_ bv{} 32)", args.get(n).map_or("0", |name| name.trim_start_matches(char::is_alphabetic)))
            };
            let call = format!("(cut (_ bv{} 32) {} {} {})", prim as usize, number(0), number(1), number(2));
            let tidy = if prim.gives_canonical() { "canon" } else { "quiet" };
            return Some(if prim.gives_float() { format!("({tidy} {call})") } else { call });
        }
        let is_abstract = needed > Precision::Linear.max(*self);
        Bits { is_abstract }.apply(prim, args, constants, lemmas)
    }
}

/// How hard a claim is tried.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effort {
    /// It is one of many guesses.
    Glance,
    Full,
}

/// z3 does not get through more float operations than this bit by bit, and overruns its time in trying.
const MAX_ROUNDINGS: usize = 6;
const GLANCE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Solver {
    deadline: Instant,
    /// For one query.
    patience: Duration,
    /// Masks that are true wherever the source is defined.
    assumptions: Vec<Term>,
    /// The columns of the samples in which they all are.
    columns: Vec<usize>,
    answers: FxHashMap<(Term, Effort), bool>,
    /// Some query at full effort was cut short.
    pub timed_out: bool,
}

/// Every term under some roots, in order. A word of memory rests on its address.
fn cone(values: &Values, roots: &[Term]) -> Vec<Term> {
    let (mut found, mut work) = (FxHashSet::default(), roots.to_vec());
    while let Some(term) = work.pop() {
        if found.insert(term) {
            work.extend(&values.terms[term].args);
            work.extend(if let Some(Leaf::Content(_, operands)) = values.leaf(term) { &operands[..] } else { &[] });
        }
    }
    found.into_iter().sorted().collect()
}

/// The precisions that are worth trying, the cheapest first.
fn precisions(values: &Values, claim: Term) -> Vec<Precision> {
    let precision = |&term: &Term| match values.terms[term].op {
        Op::Prim(prim, _) => {
            Some((Precision::of(prim, values.terms[term].args.iter().any(|&arg| values.known(arg).is_some())), prim))
        }
        _ => None,
    };
    let found = cone(values, &[claim]).iter().filter_map(precision).collect_vec();
    let rounds = |prim: Prim| {
        matches!(prim.flushing(), Prim::FAdd | Prim::FMul | Prim::FMulLegacy | Prim::Fma) || prim.is_ideal()
    };
    let is_small = found.iter().filter(|entry| rounds(entry.1)).count() <= MAX_ROUNDINGS;
    let cut = found.iter().any(|&(needed, prim)| Precision::is_cut(prim, needed)).then_some(Precision::Cut);
    let levels = found.into_iter().map(|entry| entry.0).filter(|&level| is_small || level < Precision::Float);
    levels.chain([Precision::Linear]).chain(cut).sorted().dedup().collect()
}

impl Solver {
    pub fn new(deadline: Instant, patience: Duration) -> Solver {
        let columns = (0..size_of::<super::values::Samples>() / 4).collect();
        Solver { deadline, patience, assumptions: Vec::new(), columns, answers: FxHashMap::default(), timed_out: false }
    }

    pub fn extend_to(&mut self, deadline: Instant) {
        self.deadline = deadline;
    }

    pub fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    pub fn assume(&mut self, values: &Values, mask: Term) {
        if values.known(mask) != Some(TRUE) && !self.assumptions.contains(&mask) {
            self.assumptions.push(mask);
            self.columns.retain(|&column| values.samples(mask)[column] != 0);
            self.answers.retain(|_, holds| *holds);
        }
    }

    /// No sample on which the source is defined makes the mask false.
    pub fn is_plausible(&self, values: &Values, claim: Term) -> bool {
        self.columns.iter().all(|&column| values.samples(claim)[column] != 0)
    }

    pub fn proves(&mut self, values: &Values, claim: Term, effort: Effort) -> bool {
        if values.known(claim) == Some(TRUE) {
            return true;
        }
        if let Some(&answer) = self.answers.get(&(claim, effort)) {
            return answer;
        }
        let answer = self.is_plausible(values, claim) && self.ask(values, claim, effort);
        *self.answers.entry((claim, effort)).or_insert(answer)
    }

    fn ask(&mut self, values: &Values, claim: Term, effort: Effort) -> bool {
        let (needed, is_glance) = (precisions(values, claim), effort == Effort::Glance);
        let mut levels = needed.iter().filter(|&&level| !is_glance || level <= Precision::Linear);
        let limit = if is_glance { GLANCE } else { self.patience };
        levels.any(|precision| {
            let result = self.run(query(precision, values, &self.assumptions, claim), limit).0;
            self.timed_out |= result == SatResult::Unknown && effort == Effort::Full;
            result == SatResult::Unsat
        })
    }

    fn run(&self, query: Option<String>, limit: Duration) -> (SatResult, Option<z3::Model>) {
        let milliseconds = limit.min(self.deadline.saturating_duration_since(Instant::now())).as_millis();
        let Some(query) = query.filter(|_| milliseconds > 0) else { return (SatResult::Unknown, None) };
        let (solver, mut parameters) = (z3::Solver::new(), z3::Params::new());
        parameters.set_u32("timeout", milliseconds.try_into().unwrap_or(u32::MAX));
        solver.set_params(&parameters);
        solver.from_string(query);
        let result = solver.check();
        (result, (result == SatResult::Sat).then(|| solver.get_model()).flatten())
    }

    /// Inputs that break a claim, and keep the assumptions and some further masks.
    pub fn suspect(&self, values: &Values, claim: Term, wishes: &[Term]) -> Option<Suspect> {
        let kept = [&self.assumptions, wishes].concat();
        let model = precisions(values, claim)
            .iter()
            .rev()
            .find_map(|precision| self.run(query(precision, values, &kept, claim), self.patience / 2).1)?;
        let word = |term: Term| {
            Some(model.eval(&z3::ast::BV::new_const(format!("w{}", name(term)), 32), true)?.as_u64()? as u32)
        };
        let mut suspect = Suspect::default();
        for term in cone(values, &[&kept[..], &[claim]].concat()) {
            match (values.terms[term].op, values.leaf(term)) {
                (Op::Input(input), _) => suspect.inputs.push((input, word(term)?)),
                (_, Some(Leaf::Content(View::Words(space), operands))) => {
                    let address =
                        operands[1..].iter().rev().try_fold(0, |high, &low| Some(high << 32 | u64::from(word(low)?)));
                    suspect.memory.push((*space, address?, word(term)?));
                }
                _ => {}
            }
        }
        Some(suspect)
    }
}

/// A query that is unsatisfiable when the claim follows from the assumptions.
fn query<T: Theory>(theory: &T, values: &Values, assumptions: &[Term], claim: Term) -> Option<String> {
    let terms = cone(values, &[assumptions, &[claim]].concat());
    let (mut text, zero) = (smt::declare(theory, &values.terms, &terms)?, theory.constant(0)?);
    let (mut memories, mut shown) = (Vec::new(), Vec::new());
    for &term in &terms {
        shown.extend(matches!(values.terms[term].op, Op::Input(_)).then_some(term));
        let Some(Leaf::Content(view, operands)) = values.leaf(term) else { continue };
        let key = (view, operands.len());
        let number = memories.iter().position(|known| *known == key).unwrap_or_else(|| {
            text += &format!("(declare-fun m{} ({}) {})\n", memories.len(), vec![T::SORT; key.1].join(" "), T::SORT);
            memories.push(key);
            memories.len() - 1
        });
        text += &format!("(assert (= {} (m{number} {})))\n", name(term), operands.iter().copied().map(name).join(" "));
        shown.extend(operands.iter().chain([&term]));
    }
    // A model has values only for constants, and most terms are definitions.
    let show = |term: String| format!("(declare-const w{term} {})\n(assert (= w{term} {term}))\n", T::SORT);
    text.extend(shown.into_iter().unique().map(name).map(show));
    text.extend(assumptions.iter().map(|&mask| format!("(assert (distinct {} {zero}))\n", name(mask))));
    Some(format!("{text}(assert (= {} {zero}))\n", name(claim)))
}
