//! Asks z3 whether a mask is always true.

use super::query::{Precision, cone, precisions, query, shown};
use super::step::View;
use super::values::{Leaf, Values};
use radsat_ir::effect::Space;
use radsat_ir::eval::TRUE;
use radsat_ir::{Input, Op, Term};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};
use z3::SatResult;

/// Inputs and memory on which some claim fails in the solver's model. They refute nothing until they have been run.
#[derive(Clone, Debug, Default)]
pub struct Suspect {
    pub inputs: Vec<(Input, u32)>,
    pub memory: Vec<(Space, u64, u32)>,
}

/// How hard a claim is tried.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effort {
    /// It is one of many guesses.
    Glance,
    Full,
}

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

impl Solver {
    pub fn new(deadline: Instant, patience: Duration) -> Solver {
        let columns = (0..size_of::<super::values::Samples>() / 4).collect();
        Solver {
            deadline,
            patience,
            assumptions: Vec::new(),
            columns,
            answers: FxHashMap::default(),
            timed_out: false,
        }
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
            self.columns
                .retain(|&column| values.samples(mask)[column] != 0);
            self.answers.retain(|_, holds| *holds);
        }
    }

    /// No sample on which the source is defined makes the mask false.
    pub fn is_plausible(&self, values: &Values, claim: Term) -> bool {
        self.columns
            .iter()
            .all(|&column| values.samples(claim)[column] != 0)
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
        let mut levels = needed
            .iter()
            .filter(|&&level| !is_glance || level <= Precision::Linear);
        let limit = if is_glance { GLANCE } else { self.patience };
        levels.any(|&precision| {
            let result = self
                .run(query(precision, values, &self.assumptions, claim), limit)
                .0;
            self.timed_out |= result == SatResult::Unknown && effort == Effort::Full;
            result == SatResult::Unsat
        })
    }

    fn run(&self, query: String, limit: Duration) -> (SatResult, Option<z3::Model>) {
        let milliseconds = limit
            .min(self.deadline.saturating_duration_since(Instant::now()))
            .as_millis();
        if milliseconds == 0 {
            return (SatResult::Unknown, None);
        }
        let (solver, mut parameters) = (z3::Solver::new(), z3::Params::new());
        parameters.set_u32("timeout", milliseconds.try_into().unwrap_or(u32::MAX));
        solver.set_params(&parameters);
        solver.from_string(query);
        let result = solver.check();
        (
            result,
            (result == SatResult::Sat)
                .then(|| solver.get_model())
                .flatten(),
        )
    }

    /// Inputs that break a claim, and keep the assumptions and some further masks.
    pub fn suspect(&self, values: &Values, claim: Term, wishes: &[Term]) -> Option<Suspect> {
        let kept = [&self.assumptions, wishes].concat();
        let model = precisions(values, claim)
            .iter()
            .rev()
            .filter(|&&precision| precision > Precision::Cut)
            .find_map(|&precision| {
                self.run(query(precision, values, &kept, claim), self.patience / 2)
                    .1
            })?;
        let word = |term: Term| {
            Some(
                model
                    .eval(&z3::ast::BV::new_const(shown(term), 32), true)?
                    .as_u64()? as u32,
            )
        };
        let mut suspect = Suspect::default();
        for term in cone(values, &[&kept[..], &[claim]].concat(), Precision::Float) {
            match (values.terms[term].op, values.leaf(term)) {
                (Op::Input(input), _) => suspect.inputs.push((input, word(term)?)),
                (_, Some(Leaf::Content(View::Words(space), operands))) => {
                    let address = operands[1..]
                        .iter()
                        .rev()
                        .try_fold(0, |high, &low| Some(high << 32 | u64::from(word(low)?)));
                    suspect.memory.push((*space, address?, word(term)?));
                }
                _ => {}
            }
        }
        Some(suspect)
    }
}
