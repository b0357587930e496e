//! From a cover to Southern Islands code.
//!
//! [`elaborate`] makes the cover's operations; [`merge`] widens its loads; [`shape`] gives each its instruction and
//! [`place`] its block. Then, for each [`Tuning`] that is tried, [`schedule`] orders the blocks, [`lower`] adds the
//! control flow, [`allocate`] numbers the registers and [`emit`] encodes and waits. So a price is that of real code.

mod allocate;
mod anneal;
mod elaborate;
mod emit;
mod flow;
mod graph;
mod lines;
mod lower;
mod merge;
mod place;
mod schedule;
mod search;
mod shape;

pub use search::extract;

use crate::layout::Layout;
use crate::problem::Demand;
use crate::{CostModel, ExtractError};
use allocate::{Rules, Shortage};
use emit::Emitted;
use flow::Flow;
use graph::Graph;
use merge::Phases;
use radsat_egraph::si::Work;
use radsat_egraph::{Choice, Selection};
use radsat_ir::Function;
use radsat_ir::program::Effect;
use radsat_isa::si::code::{Code, Program};
use radsat_isa::si::config::Config;
use radsat_isa::si::format::Format;
use radsat_isa::si::object::Relocation;
use radsat_isa::si::witness::Witness;
use radsat_isa::si::{Chip, occupancy};
use rustc_hash::FxHashMap;

type Problem<'a> = crate::problem::Problem<'a, &'static Chip>;

/// The latency of a load that a model's `fetch_latency` is measured against.
const USUAL_LATENCY: f64 = CostModel::CYCLES.fetch_latency;

pub struct Extracted {
    pub program: Program,
    pub witness: Witness,
    pub relocations: Vec<Relocation>,
    pub cost: f64,
    pub lower_bound: f64,
}

/// The decisions that follow the cover.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Tuning {
    /// The most words in a scalar load.
    widest: u32,
    /// Loads wait until they are needed, and so many operations may lie between the first uses of merged ones.
    reach: Option<usize>,
    is_thrifty: bool,
    /// The vector registers that hiding latency may take beyond those needed anyway, and the scalar ones in all.
    spare_vectors: i32,
    scalars: i32,
    holds_data: bool,
}

impl CostModel {
    /// The cost of an instruction that issues in so many units of four cycles and has so many words. An ALU group of
    /// the R600 family takes two such units, and a slot two words.
    fn issue(&self, units: u8, words: usize) -> f64 {
        (self.group * f64::from(units) + self.slot * words as f64) / 2.0
    }

    /// The price of a vector register. There are twice as many as on the R600 family.
    fn per_vector(&self) -> f64 {
        self.register / 2.0
    }
}

fn problem<'a>(
    function: &'a Function,
    selection: &'a Selection,
    chip: &'static Chip,
    model: CostModel,
) -> Problem<'a> {
    #[expect(
        clippy::mutable_key_type,
        reason = "what a row remembers is no part of its hash"
    )]
    let mut numbers = FxHashMap::default();
    Problem::with_demands(function, selection, chip, model, |choice| match choice {
        Choice::Si(
            instruction @ radsat_egraph::si::Instruction {
                work: Work::Alu { row, .. },
                ..
            },
        ) => {
            let next = numbers.len() as u32;
            let shared = *numbers
                .entry((instruction.work, &instruction.operands[..]))
                .or_insert(next);
            Demand {
                slots: row.units(chip),
                results: if row.results.first().is_some_and(|kind| kind.terms() > 1)
                    && !row.flags.contains(radsat_isa::si::table::Flags::BITWISE)
                {
                    2
                } else {
                    0
                },
                shared: Some(shared),
                ..Demand::default()
            }
        }
        _ => Demand::default(),
    })
}

/// What a choice adds, in plain instructions. What it may need besides, copies for a tuple or a longer encoding,
/// counts a little.
fn price(problem: &Problem, choice: &Choice) -> f64 {
    let (model, selection) = (problem.model, problem.selection);
    let relative = |units, words| {
        (model.issue(units, words) + 0.02 * words as f64) / model.issue(1, 1).max(1e-9)
    };
    let is_literal = |&goal: &radsat_egraph::Goal| matches!(selection.goals[goal][..], [Choice::Const(bits)] if Code::inline(&[bits]).is_none());
    match choice {
        Choice::Neg(_) | Choice::Abs(_) => relative(0, 1),
        Choice::Si(instruction) => match instruction.work {
            Work::Alu { row, clamp, omod } => {
                let is_long = row.format == Format::Vop3
                    || clamp
                    || omod > 0
                    || instruction.operands.iter().any(is_literal);
                let pairs = row
                    .operands
                    .iter()
                    .map(|kind| kind.terms())
                    .sum::<usize>()
                    .saturating_sub(row.operands.len());
                let pairs = if row.flags.contains(radsat_isa::si::table::Flags::BITWISE) {
                    0
                } else {
                    pairs
                };
                relative(row.units(problem.target), 1 + usize::from(is_long)) + 0.4 * pairs as f64
            }
            Work::Buffer { addr64, .. } => 0.1 * f64::from(addr64),
            _ => 0.0,
        },
        _ => 0.0,
    }
}

/// A cover's code under one tuning.
struct Outcome {
    emitted: Emitted,
    cost: f64,
    scalars: u16,
}

fn evaluate(
    problem: &Problem,
    layout: &Layout,
    flow: &Flow,
    elaborated: &Graph,
    tuning: Tuning,
) -> Result<Outcome, ExtractError> {
    let (function, mut graph) = (problem.function, elaborated.clone());
    let launch = function.signature.launch;
    let phases = tuning.reach.map_or(Ok(Phases::default()), |reach| {
        sink(problem, layout, flow, &mut graph, reach)
    });
    merge::merge(&mut graph, launch.argument_bytes, tuning.widest, &phases?);
    shape::shape(function, &mut graph)?;
    let live = place::place(&mut graph, layout, flow);
    let blocks = schedule::schedule(problem, layout, &graph, &live, tuning);
    let mut code = lower::lower(problem, layout, flow, &graph, &live, &blocks);
    let derives_apart = |op: &graph::Op| {
        flow[op.block].divergence > 0 && op.effect.is_some_and(|effect| effect.action.needs_quads())
    };
    let rules = Rules {
        reads_neighbours: live.iter().any(|&op| derives_apart(&graph.ops[op])),
        holds_data: tuning.holds_data,
    };
    let mut allocation = allocate::allocate(&code, layout, flow, launch.entry, rules);
    for limit in [88, 72, 48, 16, 0] {
        if allocation
            .as_ref()
            .is_err_and(|&shortage| shortage == Shortage::Scalars)
        {
            allocate::relieve(&mut code, flow, rules, limit);
            allocation = allocate::allocate(&code, layout, flow, launch.entry, rules);
        }
    }
    let kind = |shortage| {
        if shortage == Shortage::Scalars {
            "scalar"
        } else {
            "vector"
        }
    };
    let allocation = allocation.map_err(|shortage| ExtractError::Shortage(kind(shortage)))?;
    let emitted = emit::emit(&code, &allocation, problem.target).ok_or(ExtractError::FarBranch)?;
    let config = Config::of(&emitted.program, function.signature);
    Ok(Outcome {
        cost: cost(problem.model, problem.target, layout, &emitted, config),
        scalars: config.scalars,
        emitted,
    })
}

/// Lets loads of constant memory wait for the block that needs them. Returns when each operation would then run if no
/// load were merged, in stretches of `reach` operations.
fn sink(
    problem: &Problem,
    layout: &Layout,
    flow: &Flow,
    graph: &mut Graph,
    reach: usize,
) -> Result<Phases, ExtractError> {
    let can_sink = |op: &graph::Op| {
        op.effect.is_some_and(Effect::is_movable) && layout.blocks[op.block].loop_depth == 0
    };
    let mut trial = graph.clone();
    trial
        .ops
        .iter_mut()
        .filter(|op| can_sink(op))
        .for_each(|op| op.latest = None);
    shape::shape(problem.function, &mut trial)?;
    let live = place::place(&mut trial, layout, flow);
    let mut phases = Phases::default();
    for (place, id) in schedule::in_source_order(problem, layout, &trial, &live)
        .into_iter()
        .enumerate()
    {
        if id < graph.ops.next_id() {
            let op = &mut graph.ops[id];
            phases.insert(id, (op.latest, place / reach));
            op.latest = if can_sink(op) {
                Some(trial.ops[id].block)
            } else {
                op.latest
            };
        }
    }
    Ok(phases)
}

/// The issue time of every instruction, the stalls that the other wavefronts do not hide, and the registers.
fn cost(model: CostModel, chip: &Chip, layout: &Layout, emitted: &Emitted, config: Config) -> f64 {
    let stall = 4.0 * model.fetch_latency
        / USUAL_LATENCY
        / f64::from(occupancy(config.vectors.into(), config.scalars.into()));
    let one = |(inst, &(block, stalled)): (
        &radsat_isa::si::code::Inst,
        &(crate::layout::BlockId, u32),
    )| {
        layout.blocks[block].weight
            * (model.issue(inst.row.units(chip), inst.words()) + stall * f64::from(stalled))
    };
    emitted
        .program
        .iter()
        .zip(emitted.stalls.iter())
        .map(one)
        .sum::<f64>()
        + model.per_vector() * f64::from(config.vectors.next_multiple_of(4))
}
