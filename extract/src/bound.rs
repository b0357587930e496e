//! A cost that no cover of the e-graph can beat.

use crate::cost::{CostModel, SLOT_BYTES, Score, Tally};
use crate::problem::{Definition, Demand, Problem};
use itertools::Itertools;
use radsat_egraph::{Choice, Goal};
use radsat_ir::effect::{Action, Space};
use radsat_ir::program::{Block, Stmt, StmtId};
use radsat_ir::{IndexVec, Input};
use rustc_hash::FxHashSet;

/// A set of the goals of one cover. Only they can be in every cover.
type Set = Vec<u64>;

/// What every way of meeting a goal needs.
#[derive(Clone, PartialEq)]
struct Least {
    depth: u32,
    goals: Set,
}

/// What every cover needs.
pub struct Needs {
    pub goals: Vec<Goal>,
    /// The shortest that the longest chain of instructions can be.
    depth: u32,
}

impl Needs {
    /// `cover` lists the goals of any one cover.
    pub fn of<T>(problem: &Problem<T>, cover: &[Goal]) -> Needs {
        let least = least_needs(problem, cover);
        let roots: Vec<&Least> =
            problem.effect_roots().chain(problem.exit_tests()).filter_map(|root| least[root].as_ref()).collect();
        let is_needed = |&(n, _): &(usize, &Goal)| roots.iter().any(|root| root.goals[n / 64] >> (n % 64) & 1 == 1);
        let goals = cover.iter().enumerate().filter(is_needed).map(|entry| *entry.1).collect();
        Needs { goals, depth: roots.iter().map(|root| root.depth).max().unwrap_or(0) }
    }
}

/// How often the least frequent block within one can run, for each time that it does.
pub fn rarest(model: CostModel, block: &Block) -> f64 {
    let inner = |stmt: &Stmt| {
        let scale =
            if matches!(stmt, Stmt::Loop(_)) { model.trips } else { model.uniform_arm.min(model.divergent_arm) };
        stmt.blocks().into_iter().flatten().map(|inner| scale * rarest(model, inner)).fold(1.0, f64::min)
    };
    block.iter().map(inner).fold(1.0, f64::min)
}

/// The bound for the R600 family.
pub fn lower_bound(problem: &Problem, cover: &[Goal]) -> Score {
    let Needs { goals: needed, depth } = Needs::of(problem, cover);
    let (mut registers, mut read) = (1, FxHashSet::default());
    for &goal in &needed {
        match *problem.choices(goal) {
            [Choice::Input(Input::Register { index, .. })] => registers = registers.max(u32::from(index) + 1),
            [Choice::Var(var)] => {
                read.extend(problem.definitions[var].and_then(Definition::effect).map(|effect| effect.id))
            }
            _ => {}
        }
    }
    let mut tally = Tally::default();
    // An ALU instruction may move to any block, so each is priced as in the least frequent one.
    let rarest = rarest(problem.model, &problem.function.body);
    count_effects(problem, &problem.function.body, 1.0, &read, &mut tally);
    let (slots, trans, weights) = least_slots(problem, &needed);
    let groups = (slots / problem.target.generation().slots() as f64).ceil().max(trans).max(depth.into());
    (tally.groups, tally.slots, tally.clauses) = (rarest * groups, rarest * slots, rarest * groups.min(1.0));
    tally.instruction_weights = rarest * weights;
    tally.bytes += SLOT_BYTES * (slots + groups.min(1.0));
    problem.objective.bound(&tally, registers)
}

/// The slots, the trans slots and the own weights of goals that are sure to have an instruction each.
pub fn least_slots<T>(problem: &Problem<T>, needed: &[Goal]) -> (f64, f64, f64) {
    let (mut slots, mut trans, mut weights, mut claimed) = (0.0, 0.0, 0.0, FxHashSet::default());
    let mut sharers = vec![0u32; problem.shared_instructions];
    for demands in problem.demands.iter() {
        demands.iter().filter_map(|demand| demand.shared).unique().for_each(|shared| sharers[shared as usize] += 1);
    }
    for &goal in needed {
        // A goal may be met by another's instruction, so it counts only if no counted goal could share that.
        let (mut family, mut demands, mut next) = (vec![goal], Vec::new(), 0);
        while let Some(&member) = family.get(next) {
            for (choice, demand) in problem.choices(member).iter().zip(&problem.demands[member]) {
                match choice {
                    Choice::Same(other) => family.extend((!family.contains(other)).then_some(other)),
                    _ => demands.push(demand),
                }
            }
            next += 1;
        }
        // Its instruction may serve other goals too.
        let sharers = |demand: &Demand| demand.shared.map_or(1, |shared| sharers[shared as usize]);
        let least = |amount: fn(&Demand) -> f64| {
            let share = |demand: &&Demand| amount(demand) / f64::from(sharers(demand).max(demand.results.into()));
            demands.iter().map(share).reduce(f64::min).unwrap_or(0.0)
        };
        let fewest = least(|demand| demand.slots.into());
        if fewest > 0.0 && !family.iter().any(|member| claimed.contains(member)) {
            claimed.extend(family);
            slots += fewest;
            weights += least(|demand| demand.weight);
            trans += f64::from(demands.iter().all(|demand| demand.is_trans));
        }
    }
    (slots, trans, weights)
}

/// Adds the writes of a block, and the fetches among `read`, which stay where they are.
fn count_effects(problem: &Problem, block: &Block, weight: f64, read: &FxHashSet<StmtId>, tally: &mut Tally) {
    let (model, mut fetches) = (problem.model, false);
    for stmt in block {
        let scale = match stmt {
            Stmt::If(_) => model.uniform_arm.min(model.divergent_arm),
            Stmt::Loop(_) => model.trips,
            Stmt::Effect(effect) => {
                let is_fetched = is_fetch(effect.action) && read.contains(&effect.id);
                let is_write = !effect.action.only_reads()
                    && effect.action.access().is_some_and(|access| access.space != Space::Local);
                fetches |= is_fetched;
                tally.fetches += weight * f64::from(is_fetched);
                tally.bytes += 2.0 * SLOT_BYTES * f64::from(is_fetched);
                tally.controls += weight * f64::from(is_write || matches!(effect.action, Action::Export { .. }));
                continue;
            }
        };
        for inner in stmt.blocks().into_iter().flatten() {
            count_effects(problem, inner, weight * scale, read, tally);
        }
    }
    tally.fetch_clauses += weight * f64::from(fetches);
}

fn is_fetch(action: Action) -> bool {
    action.only_reads() && action.access().is_none_or(|access| access.space != Space::Local)
}

/// The greatest fixed point of: a goal needs itself, and whatever all of its choices need.
fn least_needs<T>(problem: &Problem<T>, cover: &[Goal]) -> IndexVec<Goal, Option<Least>> {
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
        let of_choice = |(choice, demand): (&Choice, &Demand)| {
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
