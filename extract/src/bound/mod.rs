//! A score that no plan can beat.
//!
//! # Why it is sound
//!
//! 1. The objective never falls when a count grows, so the score of a tally that is no higher than any program's, count
//!    by count, is no higher than any program's score. For a cost function that does not promise this, the bound is zero.
//! 2. Each count is bounded on a *relaxation* that forgets the schedule. Every cover contains a solution of the
//!    [`task`], so what all solutions need, all covers need. [`landmarks`] bounds that quickly, and MaxSAT more tightly.
//! 3. Work may move between blocks, which run more or less often. So a function is looked at in *layers*: all of it at the
//!    weight of its rarest block; then what no arm can hold, at the rest of weight one; then what each loop cannot shed,
//!    at the rest of its weight. The layers that hold an instruction have weights that add up to no more than its block's,
//!    so their bounds may be added.
//! 4. Whatever a limit or the deadline cuts short is left out, which only lowers the bound.
//!
//! The claim is about the covers of the e-graph that was built, in which an instruction reads its constants directly.

pub mod landmarks;
pub mod r600;
pub mod si;
pub mod task;

use crate::backend::Backend;
use crate::gym::{self, Class, Extractor, Graph, Limits, Node};
use crate::problem::Problem;
use crate::{Effort, Objective, Score, Tally};
use landmarks::{Heights, indispensable};
use radsat_ir::program::{Block, Effect, If, Loop, Stmt, StmtId, statements};
use radsat_ir::{Index, IndexVec, Var};
use rustc_hash::FxHashSet;
use task::{Action, Fact, Subject, Task, View, Work};

/// More than MaxSAT's rounding adds to a sum of whole numbers.
const ROUNDING: f64 = 1e-3;

/// The least of each thing that any plan's code has.
#[derive(Clone, Copy)]
pub struct LowerBound {
    pub tally: Tally,
    pub registers: u32,
}

impl LowerBound {
    pub fn score(&self, objective: &Objective) -> Score {
        objective.bound(&self.tally, self.registers)
    }
}

/// Work that runs at least `weight` times more often than the layers before it have counted.
pub struct Layer {
    pub task: Task,
    pub weight: f64,
    /// The facts that can be had outside the layer.
    is_given: IndexVec<Fact, bool>,
}

impl Layer {
    /// A cost, for the actions that the layer cannot shed.
    pub fn own<'l, C: Default>(
        &'l self,
        cost: impl Fn(&Action) -> C + 'l,
    ) -> impl Fn(&Action) -> C + 'l {
        move |action| {
            if self.is_given[action.gives] {
                C::default()
            } else {
                cost(action)
            }
        }
    }

    /// What MaxSAT can show, within its limits, that a sum of whole costs is at least.
    pub fn least_sum(&self, cost: impl Fn(&Action) -> f64, limits: Limits) -> f64 {
        if limits.deadline.has_passed() {
            return 0.0;
        }
        let (class, cost) = (|fact: &Fact| Class::new(fact.index()), self.own(cost));
        let (classes, roots) = (
            IndexVec::filled(Vec::new(), self.task.subjects.len()),
            self.task.roots.iter().map(class),
        );
        let mut graph = Graph {
            classes,
            roots: roots.collect(),
            ..Graph::default()
        };
        for action in self.task.actions.iter() {
            graph.add(Node {
                class: class(&action.gives),
                cost: cost(action),
                children: action.needs.iter().map(class).collect(),
            });
        }
        gym::extract(&graph, Extractor::Exact, limits)
            .map_or(0.0, |found| (found.lower_bound - ROUNDING).ceil().max(0.0))
    }
}

/// A function without its schedule, and the fetches and carried variables that every cover of it has.
pub struct Relaxation<'p, 'a, T> {
    pub problem: &'p Problem<'a, T>,
    /// Whatever its limits cut short only leaves the bound lower.
    pub effort: Effort<'p>,
    fetched: FxHashSet<StmtId>,
    carried: FxHashSet<Var>,
}

/// A branch with a statement inside cannot become selects.
fn is_kept(branch: &If) -> bool {
    [&branch.then, &branch.otherwise]
        .into_iter()
        .flat_map(statements)
        .any(|stmt| !matches!(stmt, Stmt::If(_)))
}

impl<'p, 'a, T: Backend> Relaxation<'p, 'a, T> {
    pub fn new(problem: &'p Problem<'a, T>, effort: Effort<'p>) -> Self {
        let mut relaxation = Relaxation {
            problem,
            effort,
            fetched: FxHashSet::default(),
            carried: FxHashSet::default(),
        };
        // A variable that is needed brings in its next value, which may need others.
        while !effort.is_late() {
            let (task, known) = (
                relaxation.task(&problem.function.body, true),
                relaxation.carried.len(),
            );
            for id in indispensable(
                &task,
                |action| matches!(action.work, Work::Fetch(_) | Work::Carry(_)),
                effort,
            ) {
                match task.actions[id].work {
                    Work::Fetch(id) => _ = relaxation.fetched.insert(id),
                    Work::Carry(var) => _ = relaxation.carried.insert(var),
                    _ => {}
                }
            }
            if relaxation.carried.len() == known {
                break;
            }
        }
        relaxation
    }

    pub fn is_fetched(&self, effect: &Effect) -> bool {
        self.fetched.contains(&effect.id)
    }

    /// How often the least frequent block within one can run, for each time that it does.
    pub fn rarest(&self, block: &Block) -> f64 {
        let inner = |stmt| {
            Stmt::blocks(stmt)
                .into_iter()
                .flatten()
                .map(move |inner| self.problem.frequency(stmt) * self.rarest(inner))
        };
        block.iter().flat_map(inner).fold(1.0, f64::min)
    }

    fn add_roots(&self, stmt: &Stmt, enters_arms: bool, roots: &mut Vec<Subject>) {
        let test = |mask, value| self.problem.selection.test(mask, value);
        match stmt {
            Stmt::Effect(effect) => {
                roots.extend((!effect.is_removable()).then_some(Subject::Effect(effect.id)))
            }
            Stmt::If(branch) if is_kept(branch) => roots.push(Subject::Either(
                test(branch.condition, true),
                test(branch.condition, false),
            )),
            Stmt::If(_) => {}
            Stmt::Loop(cycle) => {
                let needed = cycle
                    .carried
                    .iter()
                    .filter(|carried| self.carried.contains(&carried.var));
                let nexts = needed.filter_map(|carried| self.problem.next_value(carried.var));
                roots.extend(nexts.chain([test(cycle.exit, true)]).map(Subject::Goal));
            }
        }
        let inner = stmt
            .blocks()
            .filter(|_| enters_arms || matches!(stmt, Stmt::Loop(_)));
        inner
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|inner| self.add_roots(inner, enters_arms, roots));
    }

    pub fn task(&self, stmts: &[Stmt], enters_arms: bool) -> Task {
        let mut roots = Vec::new();
        stmts
            .iter()
            .for_each(|stmt| self.add_roots(stmt, enters_arms, &mut roots));
        Task::new(
            self.problem,
            View {
                enters_arms,
                is_vliw: T::IS_VLIW,
            },
            &roots,
        )
    }

    pub fn layers(&self) -> Vec<Layer> {
        if self.effort.is_late() {
            return Vec::new();
        }
        let body = &self.problem.function.body;
        let whole = |enters_arms, weight| {
            let task = self.task(body, enters_arms);
            Layer {
                is_given: IndexVec::filled(false, task.subjects.len()),
                task,
                weight,
            }
        };
        let rarest = self.rarest(body);
        let mut layers = vec![whole(true, rarest)];
        if self.problem.model.trips >= 1.0 {
            layers.extend((rarest < 1.0).then(|| whole(false, 1.0 - rarest)));
            self.add_loops(body, 1.0, &mut layers);
        }
        layers
    }

    fn add_loops(&self, block: &Block, weight: f64, layers: &mut Vec<Layer>) {
        for stmt in block.iter().take_while(|_| !self.effort.is_late()) {
            let Stmt::Loop(cycle) = stmt else { continue };
            let (task, inner) = (
                self.task(std::slice::from_ref(stmt), false),
                weight * self.problem.model.trips,
            );
            layers.push(Layer {
                is_given: self.invariant(&task, cycle),
                task,
                weight: inner - weight,
            });
            [&cycle.head, &cycle.tail]
                .into_iter()
                .for_each(|part| self.add_loops(part, inner, layers));
        }
    }

    /// The facts that can be had without anything that a loop defines. Only Southern Islands' loads leave their loop.
    fn invariant(&self, task: &Task, cycle: &Loop) -> IndexVec<Fact, bool> {
        let (mut effects, mut vars) = (
            FxHashSet::default(),
            FxHashSet::from_iter(cycle.carried.iter().map(|it| it.var)),
        );
        for stmt in [&cycle.head, &cycle.tail].into_iter().flat_map(statements) {
            match stmt {
                Stmt::Effect(effect) => {
                    effects.extend((T::IS_VLIW || !effect.is_movable()).then_some(effect.id))
                }
                Stmt::Loop(inner) => vars.extend(inner.carried.iter().map(|carried| carried.var)),
                Stmt::If(_) => {}
            }
        }
        let stays = |action: &Action| match (action.work, task.subjects[action.gives]) {
            (Work::Carry(var), _) => vars.contains(&var),
            (_, Subject::Effect(id)) => effects.contains(&id),
            _ => false,
        };
        Heights::of_chains(task, |action| stays(action).into())
            .of
            .iter()
            .map(|&height| height == 0.0)
            .collect()
    }
}
