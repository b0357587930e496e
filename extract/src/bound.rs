//! A cost that no cover of the e-graph can beat.

use crate::cost::Tally;
use crate::problem::{Definition, Problem};
use radsat_egraph::{Choice, Goal};
use radsat_ir::effect::{Action, Space};
use radsat_ir::program::{Block, Stmt};
use radsat_ir::{IndexVec, Input};

/// A set of the goals of one cover. Only they can be in every cover.
type Set = Vec<u64>;

/// What every way of meeting a goal needs.
#[derive(Clone, PartialEq)]
struct Least {
    depth: u32,
    goals: Set,
}

/// `cover` lists the goals of any one cover.
pub fn lower_bound(problem: &Problem, cover: &[Goal]) -> f64 {
    let least = least_needs(problem, cover);
    let roots: Vec<&Least> = problem.effect_roots().filter_map(|root| least[root].as_ref()).collect();
    let is_needed = |&(n, _): &(usize, &Goal)| roots.iter().any(|root| root.goals[n / 64] >> (n % 64) & 1 == 1);
    let (mut tally, mut trans, mut registers) = (Tally::default(), 0.0, 1);
    for (_, &goal) in cover.iter().enumerate().filter(is_needed) {
        let demands = &problem.demands[goal];
        // An instruction with several results has four at most.
        let slots =
            demands.iter().map(|demand| f64::from(demand.slots) / if demand.shared.is_some() { 4.0 } else { 1.0 });
        tally.slots += slots.fold(f64::INFINITY, f64::min);
        trans += f64::from(demands.iter().all(|demand| demand.is_trans));
        match *problem.choices(goal) {
            [Choice::Input(Input::Register { index, .. })] => registers = registers.max(u32::from(index) + 1),
            [Choice::Var(var)] if matches!(problem.definitions[var], Some(Definition::Result(effect, _)) if is_fetch(effect.action)) => {
                tally.fetch_clauses = 1.0
            }
            _ => {}
        }
    }
    let depth = roots.iter().map(|root| root.depth).max().unwrap_or(0);
    tally.groups = (tally.slots / problem.target.generation().slots() as f64).ceil().max(trans).max(depth.into());
    (tally.clauses, tally.fetches) = (tally.groups.min(1.0), tally.fetch_clauses);
    let is_write = |action: Action| matches!(action, Action::Store(access) | Action::Atomic(access, _) if access.space != Space::Local);
    tally.controls = problem
        .function
        .effects()
        .filter(|effect| is_write(effect.action) || matches!(effect.action, Action::Export { .. }))
        .count() as f64;
    let fixed = problem.model.cost(&Tally::default(), registers);
    fixed + least_weight(problem, &problem.function.body) * (problem.model.cost(&tally, registers) - fixed)
}

fn is_fetch(action: Action) -> bool {
    action.only_reads() && action.access().is_none_or(|access| access.space != Space::Local)
}

/// How often the least frequent block can run.
fn least_weight(problem: &Problem, block: &Block) -> f64 {
    let scale = |stmt: &Stmt| match stmt {
        Stmt::If(_) => problem.model.uniform_arm.min(problem.model.divergent_arm),
        _ => problem.model.trips,
    };
    let inner = block.iter().flat_map(|stmt| {
        stmt.blocks().into_iter().flatten().map(move |inner| scale(stmt) * least_weight(problem, inner))
    });
    inner.fold(1.0, f64::min)
}

/// The greatest fixed point of: a goal needs itself, and whatever all of its choices need.
fn least_needs(problem: &Problem, cover: &[Goal]) -> IndexVec<Goal, Option<Least>> {
    let goals = &problem.selection.goals;
    let mut places: IndexVec<Goal, Option<usize>> = IndexVec::filled(None, goals.len());
    cover.iter().enumerate().for_each(|(n, &goal)| places[goal] = Some(n));
    let mut least: IndexVec<Goal, Option<Least>> = IndexVec::filled(None, goals.len());
    let operands = |choice: &Choice| {
        if let Choice::Var(var) = *choice { problem.sources(var).collect() } else { choice.operands().to_vec() }
    };
    let mut users: IndexVec<Goal, Vec<Goal>> = IndexVec::filled(Vec::new(), goals.len());
    goals
        .entries()
        .for_each(|(goal, choices)| choices.iter().flat_map(operands).for_each(|operand| users[operand].push(goal)));
    let (mut work, mut is_queued) =
        (goals.ids().rev().collect::<std::collections::VecDeque<_>>(), IndexVec::<Goal, _>::filled(true, goals.len()));
    while let Some(goal) = work.pop_front() {
        is_queued[goal] = false;
        let of_choice = |(choice, demand): (&Choice, &crate::problem::Demand)| {
            let mut own = Least { depth: 0, goals: vec![0; cover.len().div_ceil(64)] };
            for operand in operands(choice) {
                let other = least[operand].as_ref()?;
                own.depth = own.depth.max(other.depth);
                own.goals.iter_mut().zip(&other.goals).for_each(|(word, other)| *word |= other);
            }
            places[goal].inspect(|n| own.goals[n / 64] |= 1 << (n % 64));
            Some(Least { depth: own.depth + u32::from(demand.slots > 0), ..own })
        };
        let common = goals[goal].iter().zip(&problem.demands[goal]).filter_map(of_choice).reduce(|mut all, one| {
            all.goals.iter_mut().zip(&one.goals).for_each(|(word, other)| *word &= other);
            Least { depth: all.depth.min(one.depth), ..all }
        });
        if common != least[goal] {
            least[goal] = common;
            work.extend(users[goal].iter().filter(|&&user| !std::mem::replace(&mut is_queued[user], true)));
        }
    }
    least
}
