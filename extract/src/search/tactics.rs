//! What a family adds to the search: the changes that are worth trying on its code, and how hard to try them.

use super::{Candidate, Search};
use crate::anneal::Cooling;
use crate::backend::{Backend, Plan};
use crate::bound::{LowerBound, Relaxation};
use crate::cover::Preference;
use crate::problem::Problem;
use crate::{Effort, Score};
use fastrand::Rng;

pub struct Heuristics {
    /// The greedy cover that keeps the source's grouping, and the one that is free to take any other.
    pub faithful: Preference,
    pub free: Preference,
    /// How plans are annealed. The heat is in [units](crate::CostModel::unit) of the model.
    pub cooling: Cooling,
    /// The [work](Effort::work) of evaluating one instruction.
    pub instruction_work: usize,
    /// Small code has few plans, so a run takes a step for each instruction and each so much of its work, at most.
    pub work_per_step: usize,
    /// The work of the first further round, as a multiple of a first run's.
    pub round_work: usize,
    /// Every other run ends with each loop's test at its end, a shape that pays only once the cover suits it.
    pub rotates_loops: bool,
}

/// When the scheduler is tuned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// On the first cover, before its branches have their shapes.
    Unshaped,
    /// On a cover that has not been annealed.
    Quick,
    Annealed,
}

pub trait Tactics: Backend {
    /// What the runs share, which is built when one first asks for it.
    type Tables: Send + Sync;

    const HEURISTICS: Heuristics;

    fn tables(problem: &Problem<Self>) -> Self::Tables;

    /// How many trials of shapes there is time for.
    fn shape_trials(problem: &Problem<Self>) -> usize;

    /// Improves the cover of a start whose shapes are settled, with little work.
    fn improve_start<'a>(search: &Search<'_, 'a, Self>, best: &mut Candidate<'a, Self>);

    /// Tries settings for the whole function, each with [`Search::try_tuning`].
    fn tune<'a>(search: &Search<'_, 'a, Self>, best: &mut Candidate<'a, Self>, stage: Stage);

    /// Anneals a cover against an estimate that needs no schedule. The run goes on from the result.
    fn anneal_cover<'a>(
        search: &Search<'_, 'a, Self>,
        start: &Candidate<'a, Self>,
        seed: usize,
        random: &mut Rng,
    ) -> Option<Candidate<'a, Self>>;

    /// The neighbourhood in which plans are annealed.
    fn moves<'p, 'a>(
        search: &Search<'p, 'a, Self>,
        start: &'p Candidate<'a, Self>,
    ) -> Option<impl Moves<Self>>;

    /// A search that can raise a bound by ruling schedules out, if the family has one.
    fn exact_search<'p>(
        _relaxation: &Relaxation<'p, '_, Self>,
        _least: LowerBound,
    ) -> Option<Box<dyn ExactSearch<Self> + 'p>> {
        None
    }
}

/// Random changes to a plan. Each is accepted or rejected before the next.
pub trait Moves<B: Backend> {
    /// Changes a copy of the present plan, whose draft is given. Returns false if no change is left to try.
    fn propose(
        &mut self,
        plan: &mut Plan<B::Tuning>,
        draft: &B::Draft<'_>,
        random: &mut Rng,
    ) -> bool;

    fn accept(&mut self, _plan: &Plan<B::Tuning>) {}

    fn reject(&mut self) {}
}

pub trait ExactSearch<B: Backend>: Send {
    fn bound(&self) -> Score;

    /// More work could raise the bound.
    fn is_open(&self) -> bool;

    /// Raises the bound towards the best score, with more patience in each round. Returns a plan for the same layout
    /// that may meet the bound, if it finds one.
    fn advance(
        &mut self,
        best: &Candidate<B>,
        round: usize,
        effort: Effort,
    ) -> Option<Plan<B::Tuning>>;
}
