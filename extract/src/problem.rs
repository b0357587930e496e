//! What the search is given, with the tables that every evaluation shares.

use crate::{CostModel, ExtractError, Objective};
use itertools::Itertools;
use radsat_egraph::{Choice, Goal, Obstacle, Selection};
use radsat_ir::program::{Effect, Stmt, StmtId, statements};
use radsat_ir::{Function, Index, IndexVec, Input, Var};
use radsat_isa::Target;
use radsat_isa::r600::table::{Row, Slots};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::OnceLock;

/// What one choice takes of the machine.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub slots: u8,
    /// It needs the trans slot.
    pub is_trans: bool,
    /// It cannot use the trans slot.
    pub is_vector: bool,
    /// Choices with the same number are results of one instruction.
    pub shared: Option<u32>,
    /// How many goals the instruction can meet at once, if that is more than one.
    pub results: u8,
    /// The halves of constants that it reads. A group can read two.
    pub halves: [Option<u16>; 2],
    /// The constants beyond those, which must first be moved to registers.
    pub moves: u8,
    /// What the objective adds for this instruction in particular.
    pub weight: f64,
}

impl Demand {
    pub const NOTHING: Demand = Demand {
        slots: 0,
        is_trans: false,
        is_vector: false,
        results: 0,
        shared: None,
        halves: [None; 2],
        moves: 0,
        weight: 0.0,
    };
}

/// What defines a variable.
#[derive(Clone, Copy)]
pub enum Definition<'a> {
    Result(&'a Effect, usize),
    /// The loop, and the goals of the first and the next value.
    Carried(StmtId, [Goal; 2]),
}

impl<'a> Definition<'a> {
    pub fn next(self) -> Option<Goal> {
        if let Definition::Carried(_, [_, next]) = self {
            Some(next)
        } else {
            None
        }
    }

    pub fn effect(self) -> Option<&'a Effect> {
        if let Definition::Result(effect, _) = self {
            Some(effect)
        } else {
            None
        }
    }
}

pub struct Problem<'a, T = Target> {
    pub function: &'a Function,
    pub selection: &'a Selection,
    pub target: T,
    pub objective: Objective,
    /// The objective's weights, and those that choose covers before there is a schedule.
    pub model: CostModel,
    pub guide: CostModel,
    pub demands: IndexVec<Goal, Vec<Demand>>,
    pub shared_instructions: usize,
    pub definitions: IndexVec<Var, Option<Definition<'a>>>,
    /// The goals of each effect's operands; `None` for an undefined one.
    pub operands: IndexVec<StmtId, SmallVec<[Option<Goal>; 4]>>,
    /// The earlier effects that each must follow, less those that follow from the rest.
    pub follows: IndexVec<StmtId, SmallVec<[StmtId; 2]>>,
    pub has_exits: IndexVec<Goal, bool>,
    /// Where elaboration first gave up. That is of interest only if no plan works.
    obstacle: OnceLock<Obstacle>,
}

impl<'a> Problem<'a> {
    pub fn new(
        function: &'a Function,
        selection: &'a Selection,
        target: Target,
        objective: &Objective,
    ) -> Self {
        let mut shared = FxHashMap::default();
        let demand = |choice| demand(choice, selection, target, objective, &mut shared);
        let plain = Problem::with_demands(function, selection, target, objective.model, demand);
        Problem {
            objective: objective.clone(),
            guide: objective.guide(),
            ..plain
        }
    }

    /// What a slot costs if groups are full.
    pub fn slot_price(&self) -> f64 {
        self.guide.slot + self.guide.group / self.target.generation().slots() as f64
    }
}

impl<'a, T> Problem<'a, T> {
    pub fn with_demands(
        function: &'a Function,
        selection: &'a Selection,
        target: T,
        model: CostModel,
        mut demand: impl FnMut(&'a Choice) -> Demand,
    ) -> Self {
        let demands: IndexVec<Goal, Vec<Demand>> = selection
            .goals
            .iter()
            .map(|choices| choices.iter().map(&mut demand).collect())
            .collect();
        let shared_instructions = demands
            .iter()
            .flatten()
            .filter_map(|demand| demand.shared)
            .max()
            .map_or(0, |last| last as usize + 1);
        let count = function
            .effects()
            .map(|effect| effect.id.index() + 1)
            .max()
            .unwrap_or(0);
        let mut problem = Problem {
            function,
            selection,
            target,
            objective: Objective::sum(model),
            model,
            guide: model,
            demands,
            shared_instructions,
            definitions: IndexVec::filled(None, function.vars),
            operands: IndexVec::filled(SmallVec::new(), count),
            follows: IndexVec::filled(SmallVec::new(), count),
            has_exits: IndexVec::default(),
            obstacle: OnceLock::new(),
        };
        problem.index_statements();
        problem.has_exits = selection
            .goals
            .ids()
            .map(|goal| problem.exits(goal).next().is_some())
            .collect();
        problem
    }

    fn index_statements(&mut self) {
        let mut earlier: Vec<&Effect> = Vec::new();
        for stmt in statements(&self.function.body) {
            match stmt {
                Stmt::Effect(effect) => {
                    effect.results.iter().enumerate().for_each(|(n, &var)| {
                        self.definitions[var] = Some(Definition::Result(effect, n))
                    });
                    self.operands[effect.id] = self.selection.operands[&effect.id].clone();
                    let mut kept: Vec<&Effect> = Vec::new();
                    for &other in earlier
                        .iter()
                        .rev()
                        .filter(|other| other.conflicts_with(effect))
                    {
                        if !kept
                            .iter()
                            .any(|between| !between.is_removable() && other.conflicts_with(between))
                        {
                            kept.push(other);
                        }
                    }
                    self.follows[effect.id] = kept.iter().map(|other| other.id).collect();
                    earlier.push(effect);
                }
                Stmt::Loop(cycle) => {
                    for carried in &cycle.carried {
                        let goals = self.selection.carried[&carried.var];
                        self.definitions[carried.var] = Some(Definition::Carried(cycle.id, goals));
                    }
                }
                Stmt::If(_) => {}
            }
        }
    }

    /// Passes on the result of elaborating something, and remembers a failure.
    pub fn attempt<R>(&self, obstacle: Obstacle, result: Option<R>) -> Option<R> {
        if result.is_none() {
            self.obstacle.get_or_init(|| obstacle);
        }
        result
    }

    /// Why no plan has worked.
    pub fn failure(&self) -> ExtractError {
        self.obstacle
            .get()
            .map_or(ExtractError::NoSchedule, |&obstacle| {
                ExtractError::NoCover(obstacle)
            })
    }

    pub fn choices(&self, goal: Goal) -> &'a [Choice] {
        &self.selection.goals[goal]
    }

    /// The merges that have the goal itself as an arm. Where its usual choice reads variables of that arm, one of these
    /// takes over after the branch.
    pub fn exits(&self, goal: Goal) -> impl Iterator<Item = (Goal, [Goal; 2])> + use<'a, T> {
        self.choices(goal)
            .iter()
            .filter_map(move |choice| match *choice {
                Choice::Merge { test, arms } if arms.contains(&goal) => Some((test, arms)),
                _ => None,
            })
    }

    /// The goals that must be met before a variable is first defined.
    pub fn sources(&self, var: Var) -> impl Iterator<Item = Goal> {
        let (operands, first): (&[_], _) = match self.definitions[var] {
            Some(Definition::Result(effect, _)) => (&self.operands[effect.id], None),
            Some(Definition::Carried(_, [first, _])) => (&[], Some(first)),
            None => (&[], None),
        };
        operands.iter().flatten().copied().chain(first)
    }

    /// The goals of the effects that cannot be dropped.
    pub fn effect_roots(&self) -> impl Iterator<Item = Goal> {
        self.function
            .effects()
            .filter(|effect| !effect.is_removable())
            .flat_map(|effect| self.operands[effect.id].iter().flatten().copied())
    }
}

/// A hash of the half of a constant that a goal is, under at most so many modifiers.
fn half(selection: &Selection, goal: Goal, depth: u8) -> Option<u16> {
    match *selection.goals[goal].first()? {
        Choice::Input(Input::Uniform { buffer, word }) => {
            Some((word / 2) ^ (u16::from(buffer) << 12))
        }
        Choice::Neg(inner) | Choice::Abs(inner) | Choice::Same(inner) => {
            half(selection, inner, depth.checked_sub(1)?)
        }
        _ => None,
    }
}

type SharedKey = (*const Row, SmallVec<[Goal; 4]>, Option<u8>);

fn demand(
    choice: &Choice,
    selection: &Selection,
    target: Target,
    objective: &Objective,
    shared: &mut FxHashMap<SharedKey, u32>,
) -> Demand {
    let Choice::R600(instruction) = choice else {
        return Demand::default();
    };
    let (row, operands) = (instruction.row, &instruction.operands);
    let kind = row.safe_slots(target);
    let key = match (
        kind,
        operands.last().map(|&goal| &selection.goals[goal][..]),
    ) {
        (Slots::Cube, _) => Some((row as *const Row, operands.clone(), None)),
        (Slots::Interpolate(_), Some([Choice::Input(Input::Attribute { index, .. })])) => {
            Some((row as *const Row, operands[..2].into(), Some(*index)))
        }
        _ => None,
    };
    let next = shared.len() as u32;
    let read: SmallVec<[u16; 8]> = operands
        .iter()
        .filter_map(|&goal| half(selection, goal, 3))
        .collect();
    let mut distinct = read.iter().copied().unique();
    let halves = [distinct.next(), distinct.next()];
    let slots = match kind {
        Slots::Repeated(slots) | Slots::Interpolate(slots) => slots,
        Slots::Dot | Slots::Cube => 4,
        Slots::Chain => row.operands as u8 / 2,
        _ => 1,
    };
    Demand {
        slots,
        weight: instruction_weight(objective, row, kind, slots.into()),
        halves,
        moves: read
            .iter()
            .filter(|&&half| !halves.contains(&Some(half)))
            .count() as u8,
        is_trans: kind == Slots::Trans,
        is_vector: !matches!(kind, Slots::Any | Slots::Trans),
        results: if key.is_some() { 4 } else { 0 },
        shared: key.map(|key| *shared.entry(key).or_insert(next)),
    }
}

/// An instruction is weighed in each slot that it fills. A chain's last slot holds a plain product.
pub fn instruction_weight(objective: &Objective, row: &Row, kind: Slots, slots: u32) -> f64 {
    let last = if kind == Slots::Chain {
        "MUL_IEEE"
    } else {
        &row.name
    };
    f64::from(slots - 1) * objective.instruction_weight(&row.name)
        + objective.instruction_weight(last)
}
