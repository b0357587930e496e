//! The search, for either family.
//!
//! 1. [`start`] makes a greedy cover, [shapes](shaping) the branches, and tunes the scheduler.
//! 2. The back end bounds the score from below. Whenever the best plan meets the bound, the search ends.
//! 3. Independent [`run`]s anneal the cover against an estimate, and then whole plans against their real code.
//! 4. Further rounds do that again for longer, while a second thread raises the bound.
//!
//! Every plan that is compared has been scheduled and allocated, so the best one is always code that can be given.

mod candidate;
mod run;
mod shaping;
mod start;
mod tactics;
mod trials;

pub use candidate::Candidate;
pub use tactics::{ExactSearch, Heuristics, Moves, Stage, Tactics};

use crate::bound::Relaxation;
use crate::cover::sum::Sum;
use crate::gym::{Extractor, Graph, Limits, NodeId};
use crate::layout;
use crate::problem::Problem;
use crate::{Deadline, Effort, ExtractError, Objective, Score};
use fastrand::Rng;
use radsat_egraph::Selection;
use radsat_ir::{Function, IndexVec};
use radsat_isa::Device;
use rayon::prelude::*;
use std::sync::OnceLock;

/// The exact extractor's work, which is some seconds on a large shader.
const EXACT_LIMITS: Limits = Limits {
    visits: 10_000_000,
    steps: 25_000,
    deadline: Deadline::NEVER,
};
/// Each further round is twice as long as the last, so many times. A run must still cool before a time limit ends it.
const DOUBLINGS: usize = 4;

pub struct Extracted<C> {
    pub code: C,
    pub cost: f64,
    pub lower_bound: f64,
    /// Every measure of the objective meets its bound.
    pub is_optimal: bool,
    /// From the exact extractor: whether the code's cover is proved to have the least sum.
    pub is_cover_optimal: Option<bool>,
}

/// What every step of a search shares.
pub struct Search<'p, 'a, B: Tactics> {
    pub problem: &'p Problem<'a, B>,
    pub effort: Effort<'p>,
    tables: &'p OnceLock<B::Tables>,
}

/// Covers are walked recursively, so the caller's thread pool needs stacks as deep as the program's longest chain.
pub fn extract<B: Tactics>(
    function: &Function,
    selection: &Selection,
    target: B,
    objective: &Objective,
    effort: Effort,
) -> Result<Extracted<B::Code>, ExtractError> {
    let function = &layout::fused(function);
    let problem = &Problem::new(function, selection, target, objective);
    let tables = OnceLock::new();
    let search = Search::new(problem, effort, &tables);
    let mut best = search.start()?;
    let relaxation = Relaxation::new(problem, effort);
    let mut bound = B::lower_bound(&relaxation, None).score(&problem.objective);
    effort.report(best.score.cost, bound.cost);
    let mut is_least = false;
    match effort.extractor {
        _ if effort.is_late() => {}
        Extractor::TreeGreedy | Extractor::Exact => {
            if let Some(summed) = search.cover_by_sum(&best) {
                (best, is_least) = summed;
            }
        }
        Extractor::Annealing if !best.meets(&bound) => {
            let run = |seed| search.run(&best, seed, &bound);
            let results: Vec<_> = (0..effort.runs).into_par_iter().map(run).collect();
            results.into_iter().for_each(|result| best.improve(result));
            search.further_rounds(&relaxation, &mut best, &mut bound);
        }
        Extractor::Annealing | Extractor::DagGreedy => {}
    }
    Ok(Extracted {
        cost: best.score.cost,
        lower_bound: bound.cost,
        is_optimal: best.meets(&bound),
        is_cover_optimal: (effort.extractor == Extractor::Exact).then_some(is_least),
        code: best.emit(problem)?,
    })
}

/// The e-graph that the exact extractor would see, and a name for what each node does.
pub fn summed_egraph(
    function: &Function,
    selection: &Selection,
    device: Device,
    objective: &Objective,
) -> Result<(Graph, IndexVec<NodeId, String>), ExtractError> {
    fn of<B: Tactics>(
        problem: &Problem<B>,
    ) -> Result<(Graph, IndexVec<NodeId, String>), ExtractError> {
        let start = Search::new(problem, Effort::GREEDY, &OnceLock::new()).start()?;
        Ok(Sum::new(problem, &start.layout, &start.plan.cover).labelled())
    }
    match device {
        Device::R600(target) => of(&Problem::new(function, selection, target, objective)),
        Device::Si(chip) => of(&Problem::new(function, selection, chip, objective)),
    }
}

impl<'p, 'a, B: Tactics> Search<'p, 'a, B> {
    pub fn new(
        problem: &'p Problem<'a, B>,
        effort: Effort<'p>,
        tables: &'p OnceLock<B::Tables>,
    ) -> Self {
        Search {
            problem,
            effort,
            tables,
        }
    }

    pub fn tables(&self) -> &'p B::Tables {
        self.tables.get_or_init(|| B::tables(self.problem))
    }

    /// The code of an extractor that only adds up costs, if its cover has any, however that compares with the start's.
    /// Also whether the code's cover is proved to have the least sum.
    fn cover_by_sum(&self, start: &Candidate<'a, B>) -> Option<(Candidate<'a, B>, bool)> {
        let limits = Limits {
            deadline: self.effort.deadline,
            ..EXACT_LIMITS
        };
        let sum = Sum::new(self.problem, &start.layout, &start.plan.cover);
        let chosen = sum.extract(self.effort.extractor, limits)?;
        let mut plan = self.untuned(start.plan.cover.clone());
        for &(goal, n) in &chosen.choices {
            plan.cover[goal] = n;
        }
        let mut summed = self.candidate(&start.layout, plan)?;
        B::tune(self, &mut summed, Stage::Quick);
        // Elaboration replaces a choice whose operands are out of scope.
        let is_kept = |&(goal, n)| summed.plan.cover[goal] == n;
        let is_least = chosen.is_least && chosen.choices.iter().all(is_kept);
        summed.is_code().then_some((summed, is_least))
    }

    fn in_round(&self, round: usize) -> Self {
        let work = self.effort.work * B::HEURISTICS.round_work;
        let effort = Effort {
            work: work << round.min(DOUBLINGS),
            ..self.effort
        };
        Search { effort, ..*self }
    }

    /// Rounds of longer annealing. A second thread raises the bound for as long as it can, and then anneals too.
    fn further_rounds(
        &self,
        relaxation: &Relaxation<'p, 'a, B>,
        best: &mut Candidate<'a, B>,
        bound: &mut Score,
    ) {
        let mut exact = None;
        for round in 0..self.effort.rounds {
            self.effort.report(best.score.cost, bound.cost);
            if best.meets(bound) || self.effort.is_late() {
                return;
            }
            let search = self.in_round(round);
            let seed = self.effort.runs + 2 * round;
            let known = bound.clone();
            let second = || {
                if round == 0 {
                    let least = B::lower_bound(relaxation, Some(search.effort));
                    *bound = least.score(&self.problem.objective);
                    exact = B::exact_search(relaxation, least);
                }
                let Some(exact) = exact.as_mut().filter(|exact| round == 0 || exact.is_open())
                else {
                    return search.run(best, seed + 1, bound);
                };
                let plan = exact.advance(best, round, search.effort);
                *bound = exact.bound();
                let found = search.candidate(&best.layout, plan?)?;
                let steps = search.plan_steps(&found);
                search.anneal_plan(&found, steps, bound, &mut Rng::with_seed(seed as u64))
            };
            let (first, second) = rayon::join(|| search.run(best, seed, &known), second);
            best.improve(first);
            best.improve(second);
        }
    }
}
