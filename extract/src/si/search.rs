//! The search: shapes of branches one at a time, annealing of the cover, and then the schedule's budgets.

use super::allocate::Shortage;
use super::anneal::{Annealer, Market};
use super::elaborate::elaborate;
use super::flow::Flow;
use super::graph::Graph;
use super::{Extracted, Outcome, Problem, Tuning, evaluate};
use crate::cover::{self, Counter, Taste};
use crate::layout::{self, Layout};
use crate::plan::{Cover, Shape, Site};
use crate::{CostModel, Effort, ExtractError, bound};
use radsat_egraph::{Choice, Goal, Selection};
use radsat_ir::{Function, IndexVec};
use radsat_isa::si::Chip;
use rayon::prelude::*;
use std::time::Instant;

const FIRST_TUNING: Tuning = Tuning { widest: 16, is_thrifty: false, spare_vectors: 0, scalars: 64, holds_data: false };
/// How many goals the trials of shapes may look at in all.
const SHAPE_WORK: usize = 600_000;

type Shapes = IndexVec<Site, Shape>;

struct Candidate<'a> {
    shapes: Shapes,
    cover: Cover,
    graph: Graph<'a>,
    tuning: Tuning,
    outcome: Result<Outcome, Option<Shortage>>,
}

/// A layout, with what is derived from it.
struct Setting<'p, 'a> {
    problem: &'p Problem<'a>,
    shapes: Shapes,
    layout: Layout<'a>,
    flow: Flow,
}

impl Candidate<'_> {
    fn cost(&self) -> f64 {
        self.outcome.as_ref().map_or(f64::INFINITY, |outcome| outcome.cost)
    }

    fn improve(&mut self, other: Option<Self>) {
        other.filter(|other| other.cost() < self.cost()).map(|other| *self = other);
    }
}

impl<'p, 'a> Setting<'p, 'a> {
    fn new(problem: &'p Problem<'a>, shapes: Shapes) -> Self {
        let layout = Layout::new(problem, &shapes);
        Setting { problem, flow: Flow::new(problem, &layout), layout, shapes }
    }

    fn candidate(&self, mut cover: Cover, tuning: Tuning) -> Option<Candidate<'a>> {
        let graph = elaborate(self.problem, &self.layout, &self.flow, &mut cover)?;
        let outcome = evaluate(self.problem, &self.layout, &self.flow, &graph, tuning);
        Some(Candidate { shapes: self.shapes.clone(), cover, graph, tuning, outcome })
    }

    fn greedy(&self, mut cover: Cover, is_faithful: bool) -> Option<Candidate<'a>> {
        cover::greedy(self.problem, &self.layout, Taste { depth_weight: 0.0, is_faithful }, &mut cover);
        self.candidate(cover, FIRST_TUNING)
    }

    fn live(&self, cover: &Cover) -> Option<Vec<Goal>> {
        let mut counter = Counter::new(self.problem, &self.layout);
        counter.is_complete(cover).then_some(counter.live)
    }

    fn annealed(
        &self,
        market: &Market,
        start: &Candidate,
        seed: u64,
        (sweeps, heat): (usize, f32),
        effort: Effort,
    ) -> Option<Candidate<'a>> {
        let tests = self.layout.blocks.iter().filter_map(|block| block.end.test());
        let mut annealer =
            Annealer::new(self.problem, market, start.cover.clone(), &self.live(&start.cover)?, tests, seed);
        annealer.run(sweeps, effort.work.max(50_000), heat, || {
            effort.deadline.is_some_and(|deadline| Instant::now() >= deadline)
        });
        self.candidate(annealer.cover, start.tuning)
    }

    /// Tries each setting of the schedule in turn, keeping those that pay.
    fn tune(&self, best: &mut Candidate<'a>, is_thorough: bool) {
        let quick: [fn(&mut Tuning); 4] = [
            |tuning| tuning.is_thrifty = !tuning.is_thrifty,
            |tuning| tuning.scalars = 40,
            |tuning| tuning.spare_vectors += 4,
            |tuning| tuning.holds_data = !tuning.holds_data,
        ];
        let more: [fn(&mut Tuning); 8] = [
            |tuning| tuning.scalars = 54,
            |tuning| tuning.scalars = 88,
            |tuning| tuning.spare_vectors += 4,
            |tuning| tuning.spare_vectors += 12,
            |tuning| tuning.spare_vectors -= 2,
            |tuning| tuning.widest = 8,
            |tuning| tuning.widest = 4,
            |tuning| tuning.is_thrifty = !tuning.is_thrifty,
        ];
        for change in
            quick.iter().chain(more.iter().filter(|_| is_thorough || best.outcome.is_err()).collect::<Vec<_>>())
        {
            let mut tuning = best.tuning;
            change(&mut tuning);
            if let Ok(outcome) = evaluate(self.problem, &self.layout, &self.flow, &best.graph, tuning)
                && outcome.cost < best.cost()
            {
                (best.tuning, best.outcome) = (tuning, Ok(outcome));
            }
        }
    }
}

/// A greedy cover, under the shapes that cost least when tried one site at a time.
fn shaped<'a>(problem: &Problem<'a>) -> Option<Candidate<'a>> {
    let sites = layout::sites(problem);
    let options = |site| layout::shapes(site).into_iter().filter(|shape| !shape.predicated);
    let plain = Setting::new(problem, sites.iter().filter_map(|site| options(site).next()).collect());
    // Goals that a faithful cover leaves out keep these choices.
    let mut blank = Cover::filled(0, problem.selection.goals.len());
    cover::greedy(problem, &plain.layout, Taste { depth_weight: 0.0, is_faithful: false }, &mut blank);
    let mut best = plain.greedy(blank.clone(), true).or_else(|| plain.greedy(blank.clone(), false))?;
    let trials = sites.entries().flat_map(|(site, stmt)| options(stmt).skip(1).map(move |shape| (site, shape)));
    for (site, shape) in trials.take(SHAPE_WORK / blank.len().max(1)) {
        let mut shapes = best.shapes.clone();
        shapes[site] = shape;
        best.improve(Setting::new(problem, shapes).greedy(best.cover.clone(), true));
    }
    Some(best)
}

/// Covers are walked recursively, so the caller's thread pool needs stacks as deep as the program's longest chain.
pub fn extract(
    function: &Function,
    selection: &Selection,
    chip: &'static Chip,
    model: CostModel,
    effort: Effort,
) -> Result<Extracted, ExtractError> {
    let problem = super::problem(function, selection, chip, model);
    let mut best = shaped(&problem).ok_or_else(|| obstacle(&problem))?;
    let (setting, market) = (Setting::new(&problem, best.shapes.clone()), Market::new(&problem));
    // A greedy cover cannot see which copies are shared, and a short descent can.
    best.improve(setting.annealed(&market, &best, 0, (12, 0.0), effort));
    let run = |seed: usize| setting.annealed(&market, &best, seed as u64, (400, [0.25, 0.12][seed % 2]), effort);
    (0..effort.runs).into_par_iter().map(run).collect::<Vec<_>>().into_iter().for_each(|result| best.improve(result));
    setting.tune(&mut best, effort.runs > 0);
    let lower_bound = lower_bound(&problem, &setting.live(&best.cover).unwrap_or_default());
    match best.outcome {
        Ok(Outcome { emitted, cost }) => Ok(Extracted {
            program: emitted.program,
            witness: emitted.witness,
            relocations: emitted.relocations,
            cost,
            lower_bound,
        }),
        Err(Some(shortage)) => {
            Err(ExtractError::Shortage(if shortage == Shortage::Scalars { "scalar" } else { "vector" }))
        }
        Err(None) => Err(ExtractError::NoCover),
    }
}

/// Why there is no cover.
fn obstacle(problem: &Problem) -> ExtractError {
    let is_empty = |goal: &Goal| problem.choices(*goal).is_empty();
    let lacks_scalar = |choice: &Choice| choice.operands().iter().any(is_empty);
    let accesses = problem.function.effects().filter(|effect| effect.action.transfer().is_some());
    let is_divergent = accesses
        .filter_map(|effect| problem.operands[effect.id][0])
        .any(|goal| problem.choices(goal).iter().all(lacks_scalar));
    if is_divergent { ExtractError::DivergentDescriptor } else { ExtractError::NoCover }
}

/// The instructions of the goals that every cover needs, one for each effect that must be done, and the end.
fn lower_bound(problem: &Problem, cover: &[Goal]) -> f64 {
    let (model, needs) = (problem.model, bound::Needs::of(problem, cover));
    let has_instruction = |effect: &&radsat_ir::program::Effect| {
        !effect.is_removable()
            && !effect.action.is_fence()
            && !matches!(effect.action, radsat_ir::effect::Action::Return { .. })
    };
    let effects = problem.function.effects().filter(has_instruction).count();
    // An instruction may move to any block, so each is priced as in the least frequent one.
    let units = bound::least_slots(problem, &needs.goals).0;
    let work = model.group / 2.0 * units + model.slot / 2.0 * units / 32.0;
    bound::rarest(model, &problem.function.body) * (work + model.issue(1, 1) * effects as f64) + 4.0 * model.register
}
