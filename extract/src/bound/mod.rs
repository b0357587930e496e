//! A cost that no cover of the e-graph can beat.
//!
//! Work may move between blocks, which run more or less often. So a function is looked at in *layers*: all of it at the
//! weight of its rarest block; then what no arm can hold, at the rest of weight one; then what each loop cannot shed, at
//! the rest of its weight. [`landmarks`] bounds the work of each quickly, and MaxSAT more tightly.

pub mod landmarks;
pub mod r600;
pub mod si;
pub mod task;

use crate::Effort;
use crate::gym::{self, Class, Extractor, Graph, Limits, Node};
use crate::problem::{Definition, Problem};
use landmarks::{Heights, indispensable};
use radsat_ir::program::{Block, Effect, If, Loop, Stmt, StmtId, statements};
use radsat_ir::{Index, IndexVec, Var};
use rustc_hash::FxHashSet;
use task::{Action, Fact, Subject, Task, View, Work};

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

    /// What MaxSAT can show, within its limits, that a sum of costs is at least.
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
        // The costs are whole numbers, which the solver rounds a little.
        gym::extract(&graph, Extractor::Exact, limits)
            .map_or(0.0, |found| (found.lower_bound - 1e-3).ceil().max(0.0))
    }
}

/// What every cover of a function has.
pub struct Survey<'p, 'a, T> {
    pub problem: &'p Problem<'a, T>,
    is_vliw: bool,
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

impl<'p, 'a, T> Survey<'p, 'a, T> {
    pub fn new(problem: &'p Problem<'a, T>, is_vliw: bool, effort: Effort<'p>) -> Self {
        let mut survey = Survey {
            problem,
            is_vliw,
            effort,
            fetched: FxHashSet::default(),
            carried: FxHashSet::default(),
        };
        // A variable that is needed brings in its next value, which may need others.
        while !effort.is_late() {
            let (task, known) = (
                survey.task(&problem.function.body, true),
                survey.carried.len(),
            );
            for id in indispensable(
                &task,
                |action| matches!(action.work, Work::Fetch(_) | Work::Carry(_)),
                effort,
            ) {
                match task.actions[id].work {
                    Work::Fetch(id) => _ = survey.fetched.insert(id),
                    Work::Carry(var) => _ = survey.carried.insert(var),
                    _ => {}
                }
            }
            if survey.carried.len() == known {
                break;
            }
        }
        survey
    }

    pub fn is_fetched(&self, effect: &Effect) -> bool {
        self.fetched.contains(&effect.id)
    }

    /// How often a block directly inside a statement runs for each time that the statement does.
    pub fn share(&self, stmt: &Stmt) -> f64 {
        match stmt {
            Stmt::If(branch) if self.problem.selection.is_uniform[branch.condition] => {
                self.problem.model.uniform_arm
            }
            Stmt::If(_) => self.problem.model.divergent_arm,
            _ => self.problem.model.trips,
        }
    }

    /// How often the least frequent block within one can run, for each time that it does.
    pub fn rarest(&self, block: &Block) -> f64 {
        let inner = |stmt| {
            Stmt::blocks(stmt)
                .into_iter()
                .flatten()
                .map(move |inner| self.share(stmt) * self.rarest(inner))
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
                let nexts = needed.filter_map(|carried| {
                    self.problem.definitions[carried.var].and_then(Definition::next)
                });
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
                is_vliw: self.is_vliw,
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
                    effects.extend((self.is_vliw || !effect.is_movable()).then_some(effect.id))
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
