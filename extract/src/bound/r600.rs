//! The bound for the R600 family: the least of each thing that a program issues.
//!
//! It is sound because each count is the largest of several that no schedule can go below. A group holds only so many
//! slots of each kind and two halves of constants, and a chain takes a group for each link. A fetch between two
//! instructions of a chain parts their clauses. Fetches, writes and the control flow around them never leave their block.

use super::landmarks::{Heights, Landmark, indispensable, landmarks, tails, total};
use super::task::{Action, Work};
use super::{Layer, LowerBound, Relaxation, is_kept};
use crate::Effort;
use crate::cost::{SLOT_BYTES, Tally};
use crate::gym::Limits;
use crate::problem::Unit;
use itertools::Itertools;
use radsat_egraph::Choice;
use radsat_ir::Input;
use radsat_ir::effect::{Action as Act, Space};
use radsat_ir::program::{Block, Effect, Stmt};
use radsat_isa::Target;
use radsat_isa::r600::code::CLAUSE_SLOTS;
use radsat_isa::r600::effects::uses_return_buffer;

/// With an effort, it also asks MaxSAT.
pub fn lower_bound(relaxation: &Relaxation<Target>, effort: Option<Effort>) -> LowerBound {
    let (mut placed, mut layered) = (Tally::default(), Tally::default());
    count_statements(
        relaxation,
        &relaxation.problem.function.body,
        1.0,
        &mut placed,
    );
    let layers = relaxation.layers();
    for (n, layer) in (layers.iter().enumerate()).take_while(|_| !relaxation.effort.is_late()) {
        let limits = effort.map(|effort| effort.limits(layers.len() - n));
        count_layer(relaxation, layer, limits, &mut layered);
    }
    let tally = Tally {
        clauses: placed.clauses.max(layered.clauses),
        fetch_clauses: placed.fetch_clauses.max(layered.fetch_clauses),
        controls: placed.controls,
        fetches: placed.fetches,
        bytes: placed.bytes + layered.bytes,
        ..layered
    };
    let registers = (layers.first()).map_or(1, |whole| input_registers(relaxation, whole));
    LowerBound { tally, registers }
}

/// One more than the highest input register that every cover reads.
fn input_registers(relaxation: &Relaxation<Target>, layer: &Layer) -> u32 {
    let register = |action: &Action| match action
        .choice
        .map(|(goal, n)| &relaxation.problem.choices(goal)[usize::from(n)])
    {
        Some(&Choice::Input(Input::Register { index, .. })) => f64::from(index),
        _ => 0.0,
    };
    1 + Heights::new(&layer.task, |id, height| {
        height.max(register(&layer.task.actions[id]))
    })
    .highest() as u32
}

pub fn latency(action: &Action) -> u32 {
    matches!(action.work, Work::Alu(_)).into()
}

fn count_layer(
    relaxation: &Relaxation<Target>,
    layer: &Layer,
    limits: Option<Limits>,
    tally: &mut Tally,
) {
    let (task, width) = (&layer.task, relaxation.problem.target.generation().slots());
    let least = |amount: fn(&Action) -> f64| landmarks(task, layer.own(amount), relaxation.effort);
    let slots = least(|action| action.demand().slots.into());
    let vector = least(|action| {
        f64::from(action.demand().slots) * f64::from(action.demand().unit == Unit::Vector)
    });
    let trans = least(|action| f64::from(action.demand().unit == Unit::Transcendental));
    let halves = indispensable(
        task,
        layer.own(|action| matches!(action.work, Work::Half)),
        relaxation.effort,
    )
    .len()
    .div_ceil(2) as f64;
    let groups = crowded_groups(layer, &[(&slots, width), (&vector, 4), (&trans, 1)]).max(halves);
    let summed = limits.map_or(0.0, |limits| {
        layer.least_sum(|action| action.demand().slots.into(), limits)
    });
    let (groups, slots) = (
        groups.max((summed / width as f64).ceil()),
        total(&slots).max(summed),
    );
    // An odd height means that a fetch came last. Each clause adds two.
    let phase = |id, height: f64| match task.actions[id].work {
        _ if layer.is_given[task.actions[id].gives] => height,
        Work::Alu(_) => (height / 2.0).ceil().max(1.0) * 2.0,
        Work::Fetch(_) => (height / 2.0).floor() * 2.0 + 1.0,
        _ => height,
    };
    let clauses = (Heights::new(task, phase).highest() / 2.0)
        .floor()
        .max((slots / CLAUSE_SLOTS as f64).ceil());
    let waits = Heights::of_chains(
        task,
        layer.own(|action| matches!(action.work, Work::Fetch(_)).into()),
    )
    .highest();
    tally.groups += layer.weight * groups;
    tally.slots += layer.weight * slots;
    tally.clauses += layer.weight * clauses;
    tally.fetch_clauses += layer.weight * waits;
    tally.bytes = tally.bytes.max(SLOT_BYTES * (slots + clauses + waits));
    if relaxation.problem.objective.weighs_instructions() {
        tally.instruction_weights += layer.weight * total(&least(|action| action.demand().weight));
    }
}

/// Work that can start no earlier than some group, and that is followed by some number of others, must fit between.
/// Each kind of work comes with how much of it one group holds.
fn crowded_groups(layer: &Layer, kinds: &[(&[Landmark], usize)]) -> f64 {
    let (task, length) = (&layer.task, layer.own(latency));
    let (heights, tails) = (
        Heights::of_chains(task, |action| length(action).into()),
        tails(task, &length),
    );
    let window = |landmark: &Landmark| {
        let head = landmark
            .actions
            .iter()
            .map(|&id| heights.below(id) as u32)
            .min()
            .unwrap_or(0);
        let tail = landmark
            .actions
            .iter()
            .map(|&id| tails[task.actions[id].gives])
            .min()
            .unwrap_or(0);
        (head, tail, landmark.cost)
    };
    let mut groups = heights.highest();
    for &(landmarks, width) in kinds {
        let windows = landmarks
            .iter()
            .map(window)
            .sorted_by_key(|window| std::cmp::Reverse(window.1))
            .collect_vec();
        for head in windows.iter().map(|window| window.0).unique() {
            let mut work = 0.0;
            for &(_, tail, cost) in windows.iter().filter(|window| window.0 >= head) {
                work += cost;
                groups = groups.max(f64::from(head + tail) + (work / width as f64).ceil());
            }
        }
    }
    groups
}

/// Adds what stays in its block: fetches, writes, and the branches and loops around them.
fn count_statements(
    relaxation: &Relaxation<Target>,
    block: &Block,
    weight: f64,
    tally: &mut Tally,
) {
    let mut fetches = 0;
    for stmt in block {
        let inner = weight * relaxation.problem.frequency(stmt);
        // A test ends its clause.
        let (controls, clauses) = match stmt {
            Stmt::Effect(effect) => {
                fetches += fetch_size(relaxation, effect);
                (weight * f64::from(is_control(relaxation, effect)), 0.0)
            }
            Stmt::If(branch) if is_kept(branch) => (weight, weight),
            Stmt::If(_) => (0.0, 0.0),
            Stmt::Loop(_) => (weight + 4.0 * inner, inner),
        };
        (tally.controls, tally.clauses) = (tally.controls + controls, tally.clauses + clauses);
        tally.bytes += SLOT_BYTES * f64::from(controls > 0.0);
        stmt.blocks()
            .into_iter()
            .flatten()
            .for_each(|block| count_statements(relaxation, block, inner, tally));
    }
    tally.fetches += weight * fetches as f64;
    tally.bytes += 2.0 * SLOT_BYTES * fetches as f64;
    tally.fetch_clauses += weight
        * fetches.div_ceil(relaxation.problem.target.generation().fetches_per_clause()) as f64;
}

/// Gradients take fetches of their own.
fn fetch_size(relaxation: &Relaxation<Target>, effect: &Effect) -> usize {
    let size = if uses_return_buffer(effect.action) {
        1
    } else {
        effect.args.len().div_ceil(4).max(1)
    };
    if relaxation.is_fetched(effect) {
        size
    } else {
        0
    }
}

fn is_control(relaxation: &Relaxation<Target>, effect: &Effect) -> bool {
    match (effect.action, effect.action.access()) {
        (Act::Export { .. } | Act::Stream { .. }, _) => true,
        (action, Some(access)) if access.space != Space::Local => {
            !action.only_reads() || uses_return_buffer(action) && relaxation.is_fetched(effect)
        }
        _ => false,
    }
}
