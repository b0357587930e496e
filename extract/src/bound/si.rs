//! The bound for Southern Islands: the instructions that every cover needs.
//!
//! It is sound because instructions issue one at a time, and each takes at least a word, so the ALU instructions of the
//! layers and the others of the statements can be added. What the back end may merge or drop is counted as the least that
//! it could become. Copies, stalls and the weights of single instructions, which a shorter encoding may rename, are left
//! out.

use super::landmarks::{landmarks, total};
use super::task::Action;
use super::{LowerBound, Relaxation, is_kept};
use crate::{Effort, Tally};
use radsat_egraph::Choice;
use radsat_egraph::si::{Instruction, Work};
use radsat_ir::effect::Action as Act;
use radsat_ir::program::{Block, Effect, Stmt};
use radsat_ir::transfer::{Hints, Operation, Route, Transfer};
use radsat_isa::si::Chip;
use radsat_isa::si::witness::outlives_kills;

/// With an effort, it also asks MaxSAT.
pub fn lower_bound(relaxation: &Relaxation<&'static Chip>, effort: Option<Effort>) -> LowerBound {
    let problem = relaxation.problem;
    // Two moves of constants may become one.
    let is_paired = |action: &Action| {
        let choice = action
            .choice
            .map(|(goal, n)| &problem.choices(goal)[usize::from(n)]);
        matches!(choice, Some(Choice::Si(Instruction { work: Work::Alu { row, .. }, .. })) if row.name == "s_mov_b32")
    };
    let layers = relaxation.layers();
    // For each layer, the units of its instructions, with each taken as `most` at most.
    let least = |most: u8| {
        let cost = |action: &Action| {
            f64::from(!is_paired(action)) * f64::from(action.demand().slots.min(most))
        };
        let of_layer = |n: usize| {
            let (layer, limits) = (&layers[n], effort.map(|it| it.limits(layers.len() - n)));
            let summed = limits.map_or(0.0, |limits| layer.least_sum(cost, limits));
            total(&landmarks(&layer.task, layer.own(cost), relaxation.effort)).max(summed)
        };
        Vec::from_iter((0..layers.len()).map(of_layer))
    };
    let units = least(u8::MAX);
    let counts = if problem.objective.sees_size() {
        least(1)
    } else {
        Vec::new()
    };
    let others = other_instructions(relaxation);
    let weighted = |amounts: &[f64]| {
        let products = layers
            .iter()
            .zip(amounts)
            .map(|(layer, it)| layer.weight * it);
        products.sum::<f64>() + others
    };
    let tally = Tally {
        groups: weighted(&units) / 2.0,
        slots: weighted(&counts) / 2.0,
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
