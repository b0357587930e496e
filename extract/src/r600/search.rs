//! The search: a greedy start, then annealing over cover and schedule together, and last the exact search.

use super::exact::{Exact, Sketch};
use crate::bound::Survey;
use crate::bound::r600::Least;
use crate::cover::{self, Counter, Taste};
use crate::gym::{Extractor, Graph, Limits, NodeId};
use crate::layout::{self, Layout};
use crate::plan::{Cover, Key, Nudge, Plan};
use crate::problem::Problem;
use crate::r600::{self, Outcome};
use crate::sum::Sum;
use crate::trials::trials;
use crate::{Deadline, Effort, ExtractError, Objective, Score};
use fastrand::Rng;
use radsat_egraph::{Goal, Selection};
use radsat_ir::effect::Action;
use radsat_ir::program::{Stmt, statements};
use radsat_ir::{Function, Index, IndexVec};
use radsat_isa::Target;
use radsat_isa::r600::code::{FIRST_TEMPORARY, Program};
use radsat_isa::r600::effects::Bindings;
use radsat_isa::r600::witness::Witness;
use rayon::prelude::*;

pub struct Extracted {
    pub program: Program,
    pub witness: Witness,
    pub cost: f64,
    pub lower_bound: f64,
    /// Every measure of the objective meets its bound.
    pub is_optimal: bool,
    /// From the exact extractor: whether the code's cover is proved to have the least sum.
    pub is_cover_optimal: Option<bool>,
}

#[derive(Clone)]
struct Candidate {
    plan: Plan,
    outcome: Outcome,
}

/// How many choices the trials of shapes may look at in all.
const SHAPE_WORK: usize = 1_000_000;
/// Code that has so many branches or kills, and more than so many registers, is also packed in the source's order.
const MANY_EXITS: usize = 8;
const CROWDED: u32 = 6;
/// The windows that are tried for that.
const SOURCE_WINDOWS: [u32; 2] = [32, 8];
/// How many conflicts one question of the exact search may take in the first round. Each round doubles that.
const FIRST_CONFLICTS: i32 = 10_000;
/// The exact extractor's work, which is some seconds on a large shader.
const EXACT_LIMITS: Limits = Limits {
    visits: 10_000_000,
    steps: 25_000,
    deadline: Deadline::NEVER,
};

/// Covers are walked recursively, so the caller's thread pool needs stacks as deep as the program's longest chain.
pub fn extract(
    function: &Function,
    selection: &Selection,
    target: Target,
    objective: &Objective,
    effort: Effort,
) -> Result<Extracted, ExtractError> {
    let problem = Problem::new(function, selection, target, objective);
    let mut best = greedy(&problem, effort.deadline).ok_or_else(|| problem.failure())?;
    let layout = Layout::new(&problem, &best.plan.shapes);
    let survey = Survey::new(&problem, true, effort);
    let mut bound = Least::of(&survey, None).score(&problem);
    effort.report(best.outcome.score.cost, bound.cost);
    let mut is_least = false;
    match effort.extractor {
        _ if effort.is_late() => {}
        Extractor::TreeGreedy | Extractor::Exact => {
            is_least = best.cover_by_sum(&problem, &layout, effort)
        }
        Extractor::Annealing if !best.meets(&bound) => {
            let run = |seed| Run::new(&problem, &layout, &best, seed, effort).search(&bound);
            let results: Vec<Candidate> = (0..effort.runs).into_par_iter().map(run).collect();
            results
                .into_iter()
                .for_each(|result| _ = best.improve(Some(result)));
            best.persist(&survey, &layout, &mut bound, effort);
        }
        Extractor::Annealing | Extractor::DagGreedy => {}
    }
    if !best.outcome.score.cost.is_finite() {
        return Err(ExtractError::Priceless);
    }
    if best.outcome.registers > FIRST_TEMPORARY.into() {
        return Err(ExtractError::Registers(best.outcome.registers));
    }
    let (program, witness) = r600::emit(&problem, &layout, &mut best.plan, Bindings::of(function))
        .ok_or(ExtractError::NoSchedule)?;
    Ok(Extracted {
        program,
        witness,
        cost: best.outcome.score.cost,
        lower_bound: bound.cost,
        is_optimal: best.meets(&bound),
        is_cover_optimal: (effort.extractor == Extractor::Exact).then_some(is_least),
    })
}

/// The e-graph that the exact extractor would see, and a name for what each node does.
pub fn summed_egraph(
    function: &Function,
    selection: &Selection,
    target: Target,
    objective: &Objective,
) -> Result<(Graph, IndexVec<NodeId, String>), ExtractError> {
    let problem = Problem::new(function, selection, target, objective);
    let Plan { shapes, cover, .. } = greedy(&problem, Deadline::NEVER)
        .ok_or_else(|| problem.failure())?
        .plan;
    Ok(Sum::new(&problem, &Layout::new(&problem, &shapes), &cover).labelled())
}

impl Candidate {
    fn new(problem: &Problem, layout: &Layout, mut plan: Plan) -> Option<Candidate> {
        r600::evaluate(problem, layout, &mut plan, f64::INFINITY)
            .map(|outcome| Candidate { plan, outcome })
    }

    /// Takes the other's place if that is better.
    fn improve(&mut self, other: Option<Candidate>) -> bool {
        other
            .filter(|other| other.outcome.beats(&self.outcome))
            .map(|other| *self = other)
            .is_some()
    }

    fn meets(&self, bound: &Score) -> bool {
        self.outcome.score.ranks <= bound.ranks
    }

    /// Rounds of longer annealing. A second thread raises the bound for as long as it can, and then anneals too.
    fn persist<'a>(
        &mut self,
        survey: &Survey<'_, 'a, Target>,
        layout: &Layout<'a>,
        bound: &mut Score,
        effort: Effort,
    ) {
        let (problem, mut exact) = (survey.problem, None::<Exact>);
        for round in 0..effort.rounds {
            effort.report(self.outcome.score.cost, bound.cost);
            if self.meets(bound) || effort.is_late() {
                return;
            }
            let (effort, seed) = (effort.in_round(round), effort.runs + 2 * round);
            let anneal = |seed| Run::new(problem, layout, self, seed, effort).search(bound);
            let second = || {
                let exact = exact
                    .get_or_insert_with(|| Exact::new(survey, Least::of(survey, Some(effort))));
                if round > 0 && !exact.is_open() {
                    return Some(anneal(seed + 1));
                }
                let sketch = exact.advance(
                    &self.outcome.score,
                    FIRST_CONFLICTS << round.min(10),
                    effort,
                )?;
                let mut run = Run::new(
                    problem,
                    layout,
                    &self.sketched(problem, layout, &sketch)?,
                    seed,
                    effort,
                );
                run.anneal(&exact.bound());
                Some(run.best)
            };
            let (first, second) = rayon::join(|| anneal(seed), second);
            self.improve(Some(first));
            self.improve(second);
            exact.as_ref().inspect(|exact| *bound = exact.bound());
        }
    }

    /// The code of a cover that the exact search found, packed in the order of its groups.
    fn sketched(&self, problem: &Problem, layout: &Layout, sketch: &Sketch) -> Option<Candidate> {
        let mut plan = Plan::new(self.plan.cover.clone(), self.plan.shapes.clone());
        for stroke in sketch {
            let priority = stroke.group.map_or(0, |group| -48 * group.min(500) as i16);
            plan.cover[stroke.goal] = stroke.choice;
            plan.nudges[Key::new(stroke.goal.index())] = Nudge {
                priority,
                is_early: stroke.is_early,
                ..Nudge::default()
            };
        }
        Candidate::new(problem, layout, plan)
    }

    /// Takes the cover of an extractor that only adds up costs, even if that packs worse, so long as it packs. Returns
    /// whether the code's cover is then proved to have the least sum.
    fn cover_by_sum<'a>(
        &mut self,
        problem: &Problem<'a>,
        layout: &Layout<'a>,
        effort: Effort,
    ) -> bool {
        let limits = Limits {
            deadline: effort.deadline,
            ..EXACT_LIMITS
        };
        let Some(chosen) =
            Sum::new(problem, layout, &self.plan.cover).extract(effort.extractor, limits)
        else {
            return false;
        };
        let mut plan = Plan::new(self.plan.cover.clone(), self.plan.shapes.clone());
        chosen
            .choices
            .iter()
            .for_each(|&(goal, n)| plan.cover[goal] = n);
        let Some(mut packed) = Candidate::new(problem, layout, plan) else {
            return false;
        };
        packed.tune(problem, layout, effort.deadline);
        if packed.outcome.registers > FIRST_TEMPORARY.into() {
            return false;
        }
        *self = packed;
        // Elaboration replaces a choice whose operands are out of scope.
        chosen.is_least
            && chosen
                .choices
                .iter()
                .all(|&(goal, n)| self.plan.cover[goal] == n)
    }

    /// The deadline has passed, and there is code to give.
    fn is_final(&self, deadline: Deadline) -> bool {
        deadline.has_passed() && self.outcome.registers <= FIRST_TEMPORARY.into()
    }

    /// A long chain of early exits holds registers for each, unless they are taken as they come.
    fn relieve(&mut self, problem: &Problem, layout: &Layout, deadline: Deadline) {
        let exits = statements(&problem.function.body)
            .into_iter()
            .filter_map(Stmt::tested)
            .count();
        for window in SOURCE_WINDOWS {
            if exits >= MANY_EXITS && self.outcome.registers > CROWDED && !self.is_final(deadline) {
                self.improve(Candidate::new(
                    problem,
                    layout,
                    Plan {
                        window,
                        follows_source: true,
                        ..self.plan.clone()
                    },
                ));
            }
        }
    }

    /// Tries the settings that hold for the whole function, one at a time.
    fn tune(&mut self, problem: &Problem, layout: &Layout, deadline: Deadline) {
        let mut attempt = |change: &dyn Fn(&mut Plan)| {
            if !self.is_final(deadline) {
                let mut plan = self.plan.clone();
                change(&mut plan);
                self.improve(Candidate::new(problem, layout, plan));
            }
        };
        for window in [Plan::UNLIMITED, 96, 48, 24, 12, 6] {
            attempt(&|plan| plan.window = window);
        }
        for batch in [16, 8, 4, 2]
            .into_iter()
            .filter(|&batch| problem.function.effects().count() > batch as usize)
        {
            attempt(&|plan| plan.batch = batch);
            attempt(&|plan| (plan.batch, plan.window) = (batch, 2 * batch));
        }
        if layout.blocks.len() > 1 {
            attempt(&|plan| plan.fills_ahead = !plan.fills_ahead);
        }
    }
}

/// A greedy cover, under the shapes that pack best when tried one site at a time.
fn greedy(problem: &Problem, deadline: Deadline) -> Option<Candidate> {
    let start = |mut plan: Plan, depth_weight, is_faithful| {
        let layout = Layout::new(problem, &plan.shapes);
        cover::greedy(
            problem,
            &layout,
            Taste {
                depth_weight,
                is_faithful,
            },
            &mut plan.cover,
        );
        Candidate::new(problem, &layout, plan)
    };
    let (sites, selection) = (layout::sites(problem), problem.selection);
    let mut blank = Plan::new(
        Cover::filled(0, selection.goals.len()),
        sites.iter().map(|site| layout::shapes(site)[0]).collect(),
    );
    // Goals that a faithful cover leaves out keep these choices, which the annealer builds on.

    cover::greedy(
        problem,
        &Layout::new(problem, &blank.shapes),
        Taste {
            depth_weight: 1.0,
            is_faithful: false,
        },
        &mut blank.cover,
    );
    let mut shaped =
        start(blank.clone(), 0.5, true).or_else(|| start(blank.clone(), 1.0, false))?;
    shaped.relieve(problem, &Layout::new(problem, &blank.shapes), deadline);
    let size: usize = selection
        .goals
        .entries()
        .filter(|entry| !selection.is_explored[entry.0])
        .map(|entry| entry.1.len())
        .sum();
    // A barrier is not known to work in a clause that sets the predicate.
    let has_barrier = problem
        .function
        .effects()
        .any(|effect| effect.action == Action::Barrier);
    let trials = trials(
        problem,
        |shape| !(has_barrier && shape.predicated),
        SHAPE_WORK / size.max(1),
    );
    for trial in trials.iter().take_while(|_| !deadline.has_passed()) {
        let mut plan = shaped.plan.clone();
        trial.apply(&mut plan.shapes);
        shaped.improve(start(plan, 0.5, true));
    }
    let mut best = shaped.clone();
    for (depth_weight, is_faithful) in [
        (0.0, true),
        (6.0, true),
        (0.1, false),
        (1.0, false),
        (6.0, false),
    ] {
        if !deadline.has_passed() {
            best.improve(start(shaped.plan.clone(), depth_weight, is_faithful));
        }
    }

    best.tune(problem, &Layout::new(problem, &best.plan.shapes), deadline);
    Some(best)
}

/// One annealing run.
struct Run<'p, 'a> {
    problem: &'p Problem<'a>,
    layout: &'p Layout<'a>,
    counter: Counter<'p, 'a>,
    random: Rng,
    effort: Effort<'p>,
    seed: usize,
    best: Candidate,
}

impl<'p, 'a> Run<'p, 'a> {
    fn new(
        problem: &'p Problem<'a>,
        layout: &'p Layout<'a>,
        start: &Candidate,
        seed: usize,
        effort: Effort<'p>,
    ) -> Self {
        Run {
            problem,
            layout,
            counter: Counter::new(problem, layout),
            random: Rng::with_seed(seed as u64),
            effort,
            seed,
            best: start.clone(),
        }
    }

    fn search(mut self, bound: &Score) -> Candidate {
        // The estimate cannot know how much of the latency the packer will hide, so several guesses are tried.
        for depth_scale in [[1.0, 0.5], [1.5, 0.75]][self.seed % 2] {
            if self.effort.is_late() {
                return self.best;
            }
            let mut plan = self.best.plan.clone();
            self.counter.anneal(
                &mut plan.cover,
                depth_scale,
                5 * self.effort.work,
                &mut self.random,
                self.effort.deadline,
            );
            self.best
                .improve(Candidate::new(self.problem, self.layout, plan));
        }
        self.best
            .tune(self.problem, self.layout, self.effort.deadline);
        self.anneal(bound);
        self.best
    }

    fn anneal(&mut self, bound: &Score) {
        let Candidate {
            mut plan,
            mut outcome,
        } = self.best.clone();
        let size = outcome.keys.len().max(1);
        let steps = (self.effort.work / size).min(self.effort.work * size / 10_000);
        let (mut open, mut trial) = (self.counter.open_goals(&plan.cover), plan.clone());
        for step in 0..steps {
            if self.best.meets(bound) || self.effort.is_late() {
                return;
            }
            trial.copy_from(&plan);
            let recovers = self.mutate(&mut trial, &open, &outcome.keys);
            let heat = 0.25 * self.problem.model.unit() * (1.0 - step as f64 / steps as f64);
            let limit = outcome.energy + heat * self.random.f64() * self.random.f64();
            let Some(changed) = r600::evaluate(self.problem, self.layout, &mut trial, limit) else {
                continue;
            };
            if changed.beats(&self.best.outcome) {
                self.best = Candidate {
                    plan: trial.clone(),
                    outcome: changed.clone(),
                };
            }
            if changed.energy <= limit {
                outcome = changed;
                std::mem::swap(&mut plan, &mut trial);
                if recovers {
                    open = self.counter.open_goals(&plan.cover);
                }
            }
        }
    }

    /// Makes one random change. Returns whether it is to the cover.
    fn mutate(&mut self, plan: &mut Plan, open: &[Goal], keys: &[Key]) -> bool {
        let random = &mut self.random;
        if !open.is_empty()
            && random.u8(..100) < 45
            && (0..8).any(|_| {
                !self
                    .counter
                    .mutate(&mut plan.cover, open, random)
                    .is_empty()
            })
        {
            return true;
        }
        let Some(&key) = keys.get(random.usize(..keys.len().max(1))) else {
            return false;
        };
        let nudge = &mut plan.nudges[key];
        match random.u8(..100) {
            0..55 => nudge.priority = nudge.priority / 2 + random.i16(-48..=48),
            55..58 => nudge.priority = random.i16(-400..=400),
            58..60 => nudge.is_early = !nudge.is_early,
            60..88 => nudge.channel = Some(random.u8(..5)).filter(|&channel| channel < 4),
            88..96 => nudge.shift = if nudge.shift > 0 { 0 } else { random.u8(1..3) },
            96..98 => nudge.recompute = !nudge.recompute,
            _ => {
                plan.window = if plan.window == Plan::UNLIMITED {
                    random.u32(8..128)
                } else {
                    random
                        .u32(plan.window * 2 / 3..=plan.window * 3 / 2)
                        .clamp(4, Plan::UNLIMITED)
                }
            }
        }
        false
    }
}
