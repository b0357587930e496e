//! The bound for Southern Islands: the instructions that every cover needs.
//!
//! It is sound because instructions issue one at a time, and each takes at least a word, so the ALU instructions of the
//! layers and the others of the statements can be added. What the back end may merge or drop is counted as the least that
//! it could become. Copies, stalls and the weights of single instructions, which a shorter encoding may rename, are left
//! out.

use super::landmarks::{landmarks, total};
use super::task::Action;
use super::{LowerBound, Relaxation, is_kept};
use crate::problem::{Demand, Unit};
use crate::{Effort, Tally};
use radsat_egraph::Choice;
use radsat_egraph::si::{Instruction, Work};
use radsat_ir::effect::Action as Act;
use radsat_ir::program::{Block, Effect, Stmt};
use radsat_ir::transfer::{Hints, Operation, Route, Transfer};
use radsat_isa::si::Chip;
use radsat_isa::si::witness::outlives_kills;
use radsat_isa::time::si::{BUFFER_CYCLES, IMAGE_CYCLES};

/// With an effort, it also asks MaxSAT.
pub fn lower_bound(relaxation: &Relaxation<&'static Chip>, effort: Option<Effort>) -> LowerBound {
    let (problem, body) = (relaxation.problem, &relaxation.problem.function.body);
    // Two moves of constants may become one.
    let is_paired = |action: &Action| {
        let choice = action
            .choice
            .map(|(goal, n)| &problem.choices(goal)[usize::from(n)]);
        matches!(choice, Some(Choice::Si(Instruction { work: Work::Alu { row, .. }, .. })) if row.name == "s_mov_b32")
    };
    let layers = relaxation.layers();
    // For each layer, the sum of some amount over its instructions.
    let least = |amount: fn(Demand) -> u8| {
        let cost =
            |action: &Action| f64::from(!is_paired(action)) * f64::from(amount(action.demand()));
        let of_layer = |n: usize| {
            let (layer, limits) = (&layers[n], effort.map(|it| it.limits(layers.len() - n)));
            let summed = limits.map_or(0.0, |limits| layer.least_sum(cost, limits));
            total(&landmarks(&layer.task, layer.own(cost), relaxation.effort)).max(summed)
        };
        Vec::from_iter((0..layers.len()).map(of_layer))
    };
    let units = least(|it| it.slots);
    let vector = (problem.model.overlap).map_or_else(Vec::new, |_| {
        least(|it| it.slots * u8::from(it.unit == Unit::Vector))
    });
    let counts = if problem.objective.sees_size() {
        least(|it| it.slots.min(1))
    } else {
        Vec::new()
    };
    let others = other_instructions(relaxation);
    let weighted = |amounts: &[f64]| {
        let products = layers
            .iter()
            .zip(amounts)
            .map(|(layer, it)| layer.weight * it);
        products.sum::<f64>()
    };
    // The work that may go to either unit takes least time when it is split as evenly as it can be.
    let (issued, on_vector) = (weighted(&units), weighted(&vector));
    let on_busier = on_vector.max(issued / 2.0);
    let tally = Tally {
        groups: (issued + others) / 2.0,
        vector_groups: on_busier / 2.0,
        scalar_groups: (issued - on_busier).max(0.0) / 2.0,
        transfers: transfers(relaxation, body, 1.0, relaxation.rarest(body)),
        slots: (weighted(&counts) + others) / 2.0,
        bytes: counts.first().map_or(0.0, |whole| 4.0 * whole),
        ..Tally::default()
    };
    // The hardware fills the input registers whether or not they are read.
    let registers = problem.function.signature.launch.vectors.max(1).into();
    LowerBound { tally, registers }
}

/// The fewest instructions that no choice stands for, each weighted by how often it runs.
fn other_instructions(relaxation: &Relaxation<&'static Chip>) -> f64 {
    let (problem, body) = (relaxation.problem, &relaxation.problem.function.body);
    let is_load = |effect: &&Effect| effect.is_removable() && effect.action.transfer().is_some();
    let fetched = || {
        problem
            .function
            .effects()
            .filter(is_load)
            .filter(|effect| relaxation.is_fetched(effect))
    };
    let returns = problem
        .function
        .effects()
        .any(|effect| matches!(effect.action, Act::Return { .. }));
    // All loads that can be merged might be one, and one wait might serve all loads.
    let shared = f64::from(fetched().any(can_merge)) + f64::from(fetched().next().is_some());
    let rarest = relaxation.rarest(body);
    // A kill changes a mask, and then ends the wavefront if that may be.
    let kill = if outlives_kills(problem.function) {
        1.0
    } else {
        2.0
    };
    statements(relaxation, body, 1.0, rarest, kill) + rarest * shared + f64::from(!returns)
}

/// The texture unit's work for images, which no other unit can take and no merging can shorten.
fn transfers(
    relaxation: &Relaxation<&'static Chip>,
    block: &Block,
    weight: f64,
    rarest: f64,
) -> f64 {
    let own = |stmt: &Stmt| match stmt {
        Stmt::Effect(effect) => {
            let is_image =
                (effect.action.transfer()).is_some_and(|it| matches!(it.route, Route::Image(_)));
            let is_needed = !effect.is_removable() || relaxation.is_fetched(effect);
            let weight = if effect.is_movable() { rarest } else { weight };
            weight * f64::from(is_image && is_needed) * IMAGE_CYCLES / BUFFER_CYCLES
        }
        _ => {
            let inner = weight * relaxation.problem.frequency(stmt);
            let blocks = stmt.blocks().into_iter().flatten();
            blocks
                .map(|it| transfers(relaxation, it, inner, rarest))
                .sum()
        }
    };
    block.iter().map(own).sum()
}

fn can_pair(transfer: Transfer) -> bool {
    transfer.route == Route::Local && !matches!(transfer.operation, Operation::Atomic { .. })
}

fn can_merge(effect: &Effect) -> bool {
    effect.action.transfer().is_some_and(|transfer| {
        matches!(transfer.route, Route::Global | Route::Uniform)
            || transfer.hints.contains(Hints::IN_RANGE)
    })
}

/// The instructions of effects, branches and loops.
fn statements(
    relaxation: &Relaxation<&'static Chip>,
    block: &Block,
    weight: f64,
    rarest: f64,
    kill: f64,
) -> f64 {
    let own = |stmt: &Stmt| match stmt {
        Stmt::Effect(effect)
            if effect.action.is_fence() || matches!(effect.action, Act::Return { .. }) =>
        {
            0.0
        }
        Stmt::Effect(effect) if effect.action == Act::Kill => kill * weight,
        Stmt::Effect(effect)
            if effect.is_removable() && (!relaxation.is_fetched(effect) || can_merge(effect)) =>
        {
            0.0
        }
        Stmt::Effect(effect) if effect.is_movable() => rarest,
        // Two accesses to local memory might be one instruction.
        Stmt::Effect(effect)
            if effect.action.transfer().is_some_and(can_pair) && !effect.volatile =>
        {
            weight / 2.0
        }
        Stmt::Effect(effect) => {
            weight * f64::from(!(effect.action.only_reads() && can_merge(effect)))
        }
        Stmt::If(branch) => weight * f64::from(is_kept(branch)),
        Stmt::Loop(_) => weight * relaxation.problem.frequency(stmt),
    };
    let inner = |stmt: &Stmt| -> f64 {
        let blocks = stmt.blocks().into_iter().flatten();
        blocks
            .map(|block| {
                statements(
                    relaxation,
                    block,
                    weight * relaxation.problem.frequency(stmt),
                    rarest,
                    kill,
                )
            })
            .sum()
    };
    block.iter().map(|stmt| own(stmt) + inner(stmt)).sum()
}
