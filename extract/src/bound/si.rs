//! The bound for Southern Islands: the instructions that every cover needs. It leaves out copies and stalls.

use super::landmarks::{landmarks, total};
use super::task::Action;
use super::{Layer, Survey, is_kept};
use crate::Effort;
use radsat_egraph::Choice;
use radsat_egraph::si::{Instruction, Work};
use radsat_ir::effect::Action as Act;
use radsat_ir::program::{Block, Effect, Stmt};
use radsat_ir::transfer::Route;
use radsat_isa::si::Chip;
use radsat_isa::si::witness::outlives_kills;

/// The least issue time in units of four cycles, and the fewest instructions, each weighted by how often it runs.
/// With an effort, it also asks MaxSAT.
pub fn least(survey: &Survey<&'static Chip>, effort: Option<Effort>) -> (f64, f64) {
    let (problem, body) = (survey.problem, &survey.problem.function.body);
    // Two moves of constants may become one.
    let is_paired = |action: &Action| {
        let choice = action
            .choice
            .map(|(goal, n)| &problem.choices(goal)[usize::from(n)]);
        matches!(choice, Some(Choice::Si(Instruction { work: Work::Alu { row, .. }, .. })) if row.name == "s_mov_b32")
    };
    let layers = survey.layers();
    let weighted = |most: u8| {
        let cost = |action: &Action| {
            if is_paired(action) {
                0.0
            } else {
                action.demand().slots.min(most).into()
            }
        };
        let least = |(n, layer): (usize, &Layer)| {
            let summed = effort.map_or(0.0, |effort| {
                layer.least_sum(cost, effort.limits(layers.len() - n))
            });
            layer.weight
                * total(&landmarks(&layer.task, layer.own(cost), survey.effort)).max(summed)
        };
        layers.iter().enumerate().map(least).sum()
    };
    let (units, count): (f64, f64) = (
        weighted(u8::MAX),
        if problem.model.slot > 0.0 {
            weighted(1)
        } else {
            0.0
        },
    );
    let is_load = |effect: &&Effect| effect.is_removable() && effect.action.transfer().is_some();
    let fetched = || {
        problem
            .function
            .effects()
            .filter(is_load)
            .filter(|effect| survey.is_fetched(effect))
    };
    let returns = problem
        .function
        .effects()
        .any(|effect| matches!(effect.action, Act::Return { .. }));
    // All loads that can be merged might be one, and one wait might serve all loads.
    let shared = f64::from(fetched().any(can_merge)) + f64::from(fetched().next().is_some());
    let rarest = survey.rarest(body);
    // A kill changes a mask, and then ends the wavefront if that may be.
    let kill = if outlives_kills(problem.function) {
        1.0
    } else {
        2.0
    };
    let others =
        statements(survey, body, 1.0, rarest, kill) + rarest * shared + f64::from(!returns);
    (units + others, count + others)
}

fn can_merge(effect: &Effect) -> bool {
    effect
        .action
        .transfer()
        .is_some_and(|transfer| matches!(transfer.route, Route::Global | Route::Uniform))
}

/// The instructions of effects, branches and loops.
fn statements(
    survey: &Survey<&'static Chip>,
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
            if effect.is_removable() && (!survey.is_fetched(effect) || can_merge(effect)) =>
        {
            0.0
        }
        Stmt::Effect(effect) if effect.is_movable() => rarest,
        Stmt::Effect(effect) => {
            weight * f64::from(!(effect.action.only_reads() && can_merge(effect)))
        }
        Stmt::If(branch) => weight * f64::from(is_kept(branch)),
        Stmt::Loop(_) => weight * survey.share(stmt),
    };
    let inner = |stmt: &Stmt| -> f64 {
        let blocks = stmt.blocks().into_iter().flatten();
        blocks
            .map(|block| statements(survey, block, weight * survey.share(stmt), rarest, kill))
            .sum()
    };
    block.iter().map(|stmt| own(stmt) + inner(stmt)).sum()
}
