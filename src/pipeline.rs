//! The stages, in order.

use crate::profile::Stage;
use crate::source::{self, Unit};
use crate::{
    Error, Extractor, FunctionReport, Level, Options, Output, Source, Verdict, blame, gym, output,
    proof, r600, report, si, workbench,
};
use itertools::Itertools;
use radsat_egraph::{Budget, Obstacle, Saturated, Selection, Statistics, Stop, saturate_until};
use radsat_extract::{Deadline, Effort, ExtractError, summed_egraph};
use radsat_ir::certificate::Certificate;
use radsat_ir::rule::{Rule, RuleId};
use radsat_ir::{Function, IndexVec};
use radsat_isa::Device;
use radsat_verify::{Basis, Replay};
use std::fmt::Display;
use std::time::Instant;

/// Terms and covers are walked recursively, as deep as a program's longest chain. Only the part used is ever mapped in.
pub(crate) const STACK_BYTES: usize = 256 << 20;
const MAX_THREADS: usize = 4;
/// The length of `-O3` without a time limit.
const EXACT_ROUNDS: usize = 3;

/// Runs in a thread pool of its own, which the search and the proofs then share.
pub fn with_large_stack<T: Send>(
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    let asked = std::env::var("RAYON_NUM_THREADS")
        .ok()
        .and_then(|count| count.parse().ok());
    let threads = asked.unwrap_or_else(|| {
        std::thread::available_parallelism().map_or(1, |count| count.get().min(MAX_THREADS))
    });
    let refuse =
        |error: &dyn std::fmt::Display| Error::Usage(format!("cannot start a thread: {error}"));
    let pool = pool
        .num_threads(threads)
        .build()
        .map_err(|error| refuse(&error))?;
    // A caller that is itself a worker of some pool would run that pool's jobs on its own stack while it waited.
    std::thread::scope(|scope| {
        let waiter = std::thread::Builder::new()
            .spawn_scoped(scope, || pool.install(work))
            .map_err(|error| refuse(&error))?;
        waiter
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// One function, compiled and proved, with its family's binary and witness.
pub struct Compiled<B, W> {
    pub binary: B,
    pub report: FunctionReport,
    pub replay: Replay,
    pub witness: W,
    pub certificate: Certificate,
}

pub fn compile(sources: &[Source], options: &Options) -> Result<Output, Error> {
    let device = options.resolved_target()?;
    let mut notes = source::Notes::default();
    let read = |source| {
        options.timed(Stage::Read, || {
            source::read_noting(source, options, &mut notes)
        })
    };
    let mut units = sources
        .iter()
        .map(read)
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    output::prepare(&mut units, options.emit, device)?;
    let workbench::Admitted { rules, warnings } = &workbench::rules_for(options)?;
    notes.warnings.extend_from_slice(warnings);
    let mut output = match device {
        Device::R600(target) => r600::compile(&units, rules, options, target)?,
        Device::Si(chip) => options
            .check_for_si()
            .and_then(|()| si::compile(&units, rules, options, chip))?,
    };
    for function in &mut output.report.functions {
        function.assumptions.extend(options.repertoire()?.assumed);
    }
    let source::Notes {
        included: mut dependencies,
        warnings,
    } = notes;
    dependencies.extend(
        options
            .rule_files
            .iter()
            .chain(&options.resolved_model().0.files)
            .cloned(),
    );
    Ok(Output {
        dependencies: dependencies.into_iter().unique().collect(),
        warnings,
        ..output
    })
}

pub(crate) fn refused(unit: &Unit, cause: impl Display) -> Error {
    Error::input(
        &unit.file,
        format!("function `{}`: {cause}", unit.function.name),
    )
}

pub(crate) fn faulty(unit: &Unit, cause: impl Display) -> Error {
    Error::Refuted(format!(
        "the code for `{}` failed its check, which is a fault in radsat: {cause}",
        unit.function.name
    ))
}

/// What both families share: saturation, selection, the family's extraction, and the proof of every rewrite.
pub(crate) fn search_and_prove<T>(
    unit: &Unit,
    rules: &IndexVec<RuleId, Rule>,
    options: &Options,
    device: Device,
    extract: impl Fn(&Function, &Selection, Effort) -> Result<T, ExtractError>,
) -> Result<(T, Replay, Saturated), Error> {
    if !options.resolved_model().0.prices_anything(device) {
        let chip = device.name();
        return Err(Error::Usage(format!(
            "the cost model prices nothing on {chip}, so all code would cost 0"
        )));
    }
    let (function, effort) = (&unit.function, effort(options));
    let (graph, extracted) = with_selection(
        unit,
        rules,
        options,
        device,
        effort.deadline,
        |decided, selection| extract(decided, selection, effort),
    )?;
    let replay = options
        .timed(Stage::Replay, || {
            radsat_verify::replay(function, &graph.certificate, rules)
        })
        .map_err(|error| faulty(unit, error))?;
    let prover = proof::prover(options.proof_cache.clone(), proof::DEFAULT_TIMEOUT);
    options.timed(Stage::Prove, || {
        proof::discharge(&prover, replay.obligations.iter().collect(), rules)
    })?;
    Ok((extracted, replay, graph))
}

/// A function's e-graph, in extraction-gym's format.
pub(crate) fn egraph_json(unit: &Unit, options: &Options) -> Result<String, Error> {
    let (device @ Device::R600(target), model) =
        (options.resolved_target()?, options.resolved_model())
    else {
        return Err(Error::Usage(format!(
            "e-graphs are written only for the R600 family, not {}",
            options.target
        )));
    };
    let sum = |decided: &_, selection: &_| summed_egraph(decided, selection, target, &model.0);
    let rules = &workbench::rules_for(options)?.rules;
    with_selection(unit, rules, options, device, Deadline::NEVER, sum)
        .map(|(_, (graph, ops))| gym::to_json(&graph, &ops))
}

/// Saturates, selects instructions, and hands them to a search.
fn with_selection<T>(
    unit: &Unit,
    rules: &IndexVec<RuleId, Rule>,
    options: &Options,
    device: Device,
    deadline: Deadline,
    search: impl Fn(&Function, &Selection) -> Result<T, ExtractError>,
) -> Result<(Saturated, T), Error> {
    let repertoire = options.repertoire()?;
    let attempt = |budget, deadline: Deadline| {
        let budget = Budget {
            times_rules: options.profile.is_some(),
            ..budget
        };
        let mut graph = options.timed(Stage::Saturate, || {
            saturate_until(&unit.function, rules, &repertoire, budget, &|| {
                deadline.has_passed()
            })
        });
        if let Some(profile) = &options.profile {
            rules
                .iter()
                .zip(graph.statistics.rules.iter())
                .for_each(|(rule, &work)| profile.add_rule(&rule.name, work));
        }
        let decided = graph.decided(&unit.function);
        let selection = options.timed(Stage::Select, || Selection::new(&decided, &graph, device));
        graph.statistics.dropped_matches |= selection.dropped_matches;
        let lacking = graph
            .unselectable(&decided)
            .map(|id| Err(ExtractError::NoCover(Obstacle::Statement(id))));
        match lacking
            .unwrap_or_else(|| options.timed(Stage::Search, || search(&decided, &selection)))
        {
            Ok(found) => Ok((graph, found)),
            Err(error) => {
                // Exploring can tangle values of different arms so that no start is found, where the source's own shape
                // has one. And a graph that was cut short may lack the simplifications that make its code fit.
                let is_tangled =
                    matches!(error, ExtractError::NoCover(_) | ExtractError::NoSchedule);
                let may_retry = is_tangled && budget.explore_rounds > 0
                    || graph.statistics.stop() == Stop::TimeLimit;
                Err((blame::located(unit, &graph, &selection, error), may_retry))
            }
        }
    };
    match attempt(budget(&unit.function, options.level), deadline) {
        Err((_, true)) => {
            attempt(Budget::NO_EXPLORING, Deadline::NEVER).map_err(|failure| failure.0)
        }
        result => result.map_err(|failure| failure.0),
    }
}

pub(crate) fn budget(function: &Function, level: Level) -> Budget {
    match level {
        Level::Greedy => Budget::NO_EXPLORING,
        Level::Search | Level::Exact => Budget {
            explore_rounds: 3,
            explore_nodes: 500 + 6 * function.terms.nodes().len(),
            times_rules: false,
        },
    }
}

fn effort(options: &Options) -> Effort<'_> {
    let extractor = options.resolved_extractor();
    let (runs, work) = if extractor == Extractor::Annealing {
        (2, 500_000 / options.haste)
    } else {
        (0, 0)
    };
    let time = options
        .time_limit
        .and_then(|limit| Instant::now().checked_add(limit));
    let deadline = Deadline {
        time,
        monitor: options.monitor.as_deref(),
    };
    let (rounds, bound_work) = match options.level {
        Level::Greedy => (0, 200_000),
        Level::Search => (0, 3_000_000),
        Level::Exact => (
            if time.is_some() {
                usize::MAX
            } else {
                EXACT_ROUNDS
            },
            3_000_000,
        ),
    };
    let rounds = if runs > 0 { rounds } else { 0 };
    Effort {
        extractor: extractor.into(),
        runs,
        work,
        rounds,
        bound_work,
        deadline,
    }
}

/// What a report says whatever the family.
pub(crate) struct Summary<'a> {
    pub cost: f64,
    pub lower_bound: f64,
    pub basis: Basis,
    pub statistics: &'a Statistics,
}

impl Summary<'_> {
    /// The counts of the code are left at nothing.
    pub fn report(self, function: &Function) -> FunctionReport {
        let (grade, assumptions) = report::graded(function, self.basis);
        FunctionReport {
            name: function.name.clone(),
            cost: self.cost.ceil() as u64,
            lower_bound: self.lower_bound.ceil() as u64,
            optimal: self.cost <= self.lower_bound,
            cover_optimal: None,
            verdict: Verdict::Proved,
            grade,
            assumptions,
            saturated: self.statistics.stop() == Stop::Saturated,
            stop_reason: self.statistics.stop().name().into(),
            egraph_nodes: self.statistics.nodes,
            groups: 0,
            slots: 0,
            registers: 0,
            stack: 0,
            offset: 0,
            size: 0,
            instructions: None,
            scalar_registers: None,
            wavefronts: None,
            bindings: None,
            state: None,
        }
    }
}
