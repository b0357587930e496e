//! The search: shapes of branches one at a time, annealing of the cover, and then the schedule's budgets.

use super::anneal::{Annealer, Market};
use super::elaborate::elaborate;
use super::flow::Flow;
use super::graph::Graph;
use super::{Extracted, Outcome, Problem, Tuning, evaluate};
use crate::bound::Survey;
use crate::cover::{self, Counter, Taste};
use crate::layout::{self, Layout};
use crate::plan::{Cover, Shape, Site};
use crate::trials::trials;
use crate::{CostModel, Effort, ExtractError, bound};
use radsat_egraph::{Choice, Goal, Selection};
use radsat_ir::program::Stmt;
use radsat_ir::{Function, IndexVec};
use radsat_isa::si::Chip;
use rayon::prelude::*;

const FIRST_TUNING: Tuning = Tuning {
    widest: 16,
    reach: None,
    is_thrifty: false,
    spare_vectors: 0,
    scalars: 64,
    holds_data: false,
};
/// How many goals the trials of shapes may look at in all.
const SHAPE_WORK: usize = 600_000;
/// Pricing an instruction in real code takes about as long as this many steps of annealing.
const POLISH_SHARE: usize = 50;
/// The most that a change which is worth pricing adds to the sum, in instructions.
const POLISH_SLACK: f32 = 1.1;

/// The changes of tuning that are tried, in order. A quick search stops after the first few.
const CHANGES: [fn(&mut Tuning); 15] = [
    |tuning| tuning.is_thrifty = !tuning.is_thrifty,
    |tuning| tuning.scalars = 40,
    |tuning| tuning.spare_vectors += 4,
    |tuning| tuning.holds_data = !tuning.holds_data,
    |tuning| tuning.reach = Some(128),
    |tuning| tuning.reach = Some(32),
    |tuning| {
        *tuning = Tuning {
            widest: 4,
            reach: Some(4),
            scalars: 0,
            ..*tuning
        }
    },
    |tuning| tuning.scalars = 54,
    |tuning| tuning.scalars = 88,
    |tuning| tuning.spare_vectors += 4,
    |tuning| tuning.spare_vectors += 12,
    |tuning| tuning.spare_vectors -= 2,
    |tuning| tuning.widest = 8,
    |tuning| tuning.widest = 4,
    |tuning| tuning.is_thrifty = !tuning.is_thrifty,
];
const QUICK_CHANGES: usize = 4;

type Shapes = IndexVec<Site, Shape>;

struct Candidate<'a> {
    shapes: Shapes,
    cover: Cover,
    graph: Graph<'a>,
    tuning: Tuning,
    outcome: Result<Outcome, ExtractError>,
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
        self.outcome
            .as_ref()
            .map_or(f64::INFINITY, |outcome| outcome.cost)
    }

    /// It has run out of scalar registers, or nearly.
    fn is_cramped(&self) -> bool {
        self.outcome
            .as_ref()
            .map_or(true, |outcome| outcome.scalars > 80)
    }

    fn improve(&mut self, other: Option<Self>) {
        if let Some(other) = other.filter(|other| other.cost() < self.cost()) {
            *self = other;
        }
    }
}

impl<'p, 'a> Setting<'p, 'a> {
    fn new(problem: &'p Problem<'a>, shapes: Shapes) -> Self {
        let layout = Layout::new(problem, &shapes);
        Setting {
            problem,
            flow: Flow::new(problem, &layout),
            layout,
            shapes,
        }
    }

    fn candidate(&self, mut cover: Cover, tuning: Tuning) -> Option<Candidate<'a>> {
        let graph = elaborate(self.problem, &self.layout, &self.flow, &mut cover)?;
        let outcome = evaluate(self.problem, &self.layout, &self.flow, &graph, tuning);
        Some(Candidate {
            shapes: self.shapes.clone(),
            cover,
            graph,
            tuning,
            outcome,
        })
    }

    fn greedy(&self, mut cover: Cover, is_faithful: bool) -> Option<Candidate<'a>> {
        cover::greedy(
            self.problem,
            &self.layout,
            Taste {
                depth_weight: 0.0,
                is_faithful,
            },
            &mut cover,
        );
        self.candidate(cover, FIRST_TUNING)
    }

    fn live(&self, cover: &Cover) -> Option<Vec<Goal>> {
        let mut counter = Counter::new(self.problem, &self.layout);
        counter.is_complete(cover).then_some(counter.live)
    }

    fn annealer<'m>(&self, market: &'m Market, cover: &Cover, seed: u64) -> Option<Annealer<'m>> {
        let tests = self
            .layout
            .blocks
            .iter()
            .filter_map(|block| block.end.test());
        Some(Annealer::new(
            self.problem,
            market,
            cover.clone(),
            &self.live(cover)?,
            tests,
            seed,
        ))
    }

    fn annealed(
        &self,
        market: &Market,
        start: &Candidate,
        seed: u64,
        (sweeps, most, heat): (usize, usize, f32),
        effort: Effort,
    ) -> Option<Candidate<'a>> {
        let mut annealer = self.annealer(market, &start.cover, seed)?;
        annealer.run(sweeps, most, heat, || effort.is_late());
        (!effort.is_late() || annealer.cover != start.cover)
            .then(|| self.candidate(annealer.cover, start.tuning))?
    }

    /// Tries each setting of the schedule in turn, keeping those that pay.
    fn tune(&self, best: &mut Candidate<'a>, is_thorough: bool, effort: Effort) {
        let tried = if is_thorough || best.is_cramped() {
            CHANGES.len()
        } else {
            QUICK_CHANGES
        };
        for change in &CHANGES[..tried] {
            if effort.is_late() && best.outcome.is_ok() {
                return;
            }
            let mut tuning = best.tuning;
            change(&mut tuning);
            if let Ok(outcome) =
                evaluate(self.problem, &self.layout, &self.flow, &best.graph, tuning)
                && outcome.cost < best.cost()
            {
                (best.tuning, best.outcome) = (tuning, Ok(outcome));
            }
        }
    }

    /// Changes single choices, and keeps those whose real code is no worse. This sees what the sum cannot: copies,
    /// waits, and a loop's branches.
    fn polish(
        &self,
        market: &Market,
        best: &mut Candidate<'a>,
        seed: u64,
        trials: usize,
        effort: Effort,
    ) {
        let Some(mut annealer) = self.annealer(market, &best.cover, seed) else {
            return;
        };
        for _ in (0..trials).take_while(|_| !effort.is_late()) {
            let energy = annealer.energy;
            if !annealer.propose(POLISH_SLACK) {
                return;
            }
            match self
                .candidate(annealer.cover.clone(), best.tuning)
                .filter(|other| other.cost() <= best.cost())
            {
                Some(other) => *best = other,
                None => annealer.rewind(energy),
            }
        }
    }
}

/// One independent run: annealing, tuning, and polishing. Every other run polishes with each loop's test at its end.
fn run<'a>(
    setting: &Setting<'_, 'a>,
    market: &Market,
    start: &Candidate<'a>,
    seed: usize,
    effort: Effort,
) -> Option<Candidate<'a>> {
    let mut best = setting.annealed(
        market,
        start,
        seed as u64,
        (400, effort.work, [0.25, 0.12][seed % 2]),
        effort,
    )?;
    setting.tune(&mut best, true, effort);
    let size = best.outcome.as_ref().ok()?.emitted.program.len().max(1);
    let trials =
        (effort.work / POLISH_SHARE / size).min(effort.work.saturating_mul(size) / 100_000);
    if seed % 2 == 1 && !effort.is_late() {
        let rotated = layout::sites(setting.problem)
            .entries()
            .map(|(site, stmt)| match stmt {
                Stmt::Loop(_) => layout::shapes(stmt)[0],
                _ => best.shapes[site],
            })
            .collect();
        let setting = Setting::new(setting.problem, rotated);
        if let Some(mut other) = setting.candidate(best.cover.clone(), best.tuning) {
            setting.polish(market, &mut other, seed as u64, trials, effort);
            best.improve(Some(other));
            return Some(best);
        }
    }
    setting.polish(market, &mut best, seed as u64, trials, effort);
    Some(best)
}

/// A greedy cover, under the shapes that cost least when tried one site at a time.
fn shaped<'a>(problem: &Problem<'a>, effort: Effort) -> Option<Candidate<'a>> {
    let plain = Setting::new(
        problem,
        layout::sites(problem)
            .iter()
            .map(|site| layout::shapes(site)[0])
            .collect(),
    );
    // Goals that a faithful cover leaves out keep these choices.
    let mut blank = Cover::filled(0, problem.selection.goals.len());
    cover::greedy(
        problem,
        &plain.layout,
        Taste {
            depth_weight: 0.0,
            is_faithful: false,
        },
        &mut blank,
    );
    let mut best = plain
        .greedy(blank.clone(), true)
        .or_else(|| plain.greedy(blank.clone(), false))?;
    let trials = trials(
        problem,
        |shape| !shape.predicated,
        SHAPE_WORK / blank.len().max(1),
    );
    for trial in trials.iter().take_while(|_| !effort.is_late()) {
        let mut shapes = best.shapes.clone();
        trial.apply(&mut shapes);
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
    let mut best = shaped(&problem, effort).ok_or_else(|| obstacle(&problem))?;
    let (setting, market) = (
        Setting::new(&problem, best.shapes.clone()),
        Market::new(&problem),
    );
    // A greedy cover cannot see which copies are shared, and a short descent can.
    best.improve(setting.annealed(
        &market,
        &best,
        0,
        (12, effort.work.max(50_000), 0.0),
        effort,
    ));
    setting.tune(&mut best, false, effort);
    let survey = Survey::new(&problem, false, effort);
    let mut lower_bound = self::lower_bound(&survey, None);
    for round in 0..=effort.rounds {
        effort.report(best.cost(), lower_bound);
        if best.cost() <= lower_bound || effort.is_late() {
            break;
        }
        let (setting, seeds) = (
            Setting::new(&problem, best.shapes.clone()),
            round * effort.runs..(round + 1) * effort.runs,
        );
        let results = seeds
            .into_par_iter()
            .map(|seed| run(&setting, &market, &best, seed, effort.in_round(round)));
        let tighter = || {
            if round == 1 {
                self::lower_bound(&survey, Some(effort))
            } else {
                lower_bound
            }
        };
        let (results, tighter) = rayon::join(|| results.collect::<Vec<_>>(), tighter);
        results.into_iter().for_each(|result| best.improve(result));
        lower_bound = tighter;
    }
    let Outcome { emitted, cost, .. } = best.outcome?;
    Ok(Extracted {
        program: emitted.program,
        witness: emitted.witness,
        relocations: emitted.relocations,
        cost,
        lower_bound,
    })
}

/// Why there is no cover.
fn obstacle(problem: &Problem) -> ExtractError {
    let is_empty = |goal: &Goal| problem.choices(*goal).is_empty();
    let lacks_scalar = |choice: &Choice| choice.operands().iter().any(is_empty);
    let accesses = problem
        .function
        .effects()
        .filter(|effect| effect.action.transfer().is_some());
    let is_divergent = accesses
        .filter_map(|effect| problem.operands[effect.id][0])
        .any(|goal| problem.choices(goal).iter().all(lacks_scalar));
    if is_divergent {
        ExtractError::DivergentDescriptor
    } else {
        problem.failure()
    }
}

/// With an effort, it also asks MaxSAT.
fn lower_bound(survey: &Survey<&'static Chip>, effort: Option<Effort>) -> f64 {
    let (model, (units, instructions)) = (survey.problem.model, bound::si::least(survey, effort));
    (model.group * units + model.slot * instructions) / 2.0 + 4.0 * model.per_vector()
}
