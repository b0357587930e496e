//! Replaces a loop by its trips, where constants decide how many there are and they are few and small.
//!
//! Each loop is tried by copying trips until its exit is true. If the exit stops being a constant or a limit is passed,
//! the copies are dropped and the loop is kept. Constant counters also decide branches and the addresses of constants.

use super::validate::{Substitution, known_results};
use crate::origin::{Origin, Origins};
use crate::program::{Block, Carried, Effect, If, Loop, Stmt, StmtId, statements};
use crate::structure::Unroll;
use crate::{Function, Index, IndexVec, Op, Term, Terms, Var};

/// After copying this many terms no more loops are tried, since failed tries multiply with the depth of a nest.
const MAX_WORK: usize = 4_000_000;

/// The function, and whether each loop that it came to was unrolled; nothing if none was.
pub fn unroll(function: &Function, limits: Unroll) -> Option<(Function, Vec<bool>)> {
    let has_loop = statements(&function.body)
        .iter()
        .any(|stmt| matches!(stmt, Stmt::Loop(_)));
    if limits.trips == 0 || !has_loop {
        return None;
    }
    let mut unroller = Unroller {
        function,
        limits,
        values: Substitution::new(function, Terms::default(), Op::Const(0)),
        vars: 0,
        statements: IndexVec::default(),
        available: Vec::new(),
        unrolled: Vec::new(),
    };
    let body = unroller.arm(&function.body);
    let Unroller {
        values,
        vars,
        statements,
        unrolled,
        ..
    } = unroller;
    let origins = Origins {
        terms: values.origins,
        statements,
    };
    let changed = || Function {
        terms: values.terms,
        body,
        vars,
        origins,
        ..function.clone()
    };
    unrolled.contains(&true).then(|| (changed(), unrolled))
}

struct Unroller<'f> {
    function: &'f Function,
    limits: Unroll,
    values: Substitution<'f>,
    vars: usize,
    statements: IndexVec<StmtId, Option<Origin>>,
    /// The pure effects that have certainly run, which a later trip need not repeat.
    available: Vec<Effect>,
    unrolled: Vec<bool>,
}

impl Unroller<'_> {
    fn new_vars(&mut self, count: usize) -> Vec<Var> {
        self.vars += count;
        (self.vars - count..self.vars).map(Var::new).collect()
    }

    fn leaves(&mut self, vars: &[Var]) -> Vec<Term> {
        vars.iter()
            .map(|&var| self.values.terms.leaf(Op::Var(var)))
            .collect()
    }

    fn copy_of(&mut self, id: StmtId) -> StmtId {
        self.statements
            .add(self.function.origins.of_statement(id).cloned())
    }

    fn arm(&mut self, source: &Block) -> Block {
        let (available, mut block) = (self.available.len(), Block::new());
        self.block(source, &mut block);
        self.available.truncate(available);
        block
    }

    fn block(&mut self, source: &Block, into: &mut Block) {
        for stmt in source {
            match stmt {
                Stmt::Effect(effect) => self.effect(effect, into),
                Stmt::If(branch) => self.branch(branch, into),
                Stmt::Loop(cycle) => self.cycle(cycle, into),
            }
        }
    }

    fn effect(&mut self, source: &Effect, into: &mut Block) {
        let mut effect = Effect {
            args: self.values.copy_all(source.args.clone()),
            ..source.clone()
        };
        let known = known_results(&mut self.values.terms, self.function, &effect);
        let results = known.unwrap_or_else(|| {
            let is_pure = effect.action.is_pure() && !effect.volatile;
            let is_same = |own: &&Effect| {
                own.action == effect.action
                    && own.args == effect.args
                    && own.results.len() == effect.results.len()
            };
            if let Some(earlier) = self.available.iter().filter(|_| is_pure).find(is_same) {
                return self.leaves(&earlier.results.clone());
            }
            effect.id = self.copy_of(source.id);
            effect.results = self.new_vars(source.results.len());
            self.available.extend(is_pure.then(|| effect.clone()));
            let results = self.leaves(&effect.results);
            into.push(Stmt::Effect(effect));
            results
        });
        self.values.bind(source.results.clone(), &results);
    }

    fn branch(&mut self, branch: &If, into: &mut Block) {
        let condition = self.values.copy(branch.condition);
        match self.values.terms.as_const(condition) {
            Some(0) => self.block(&branch.otherwise, into),
            Some(_) => self.block(&branch.then, into),
            None => {
                let [then, otherwise] = [&branch.then, &branch.otherwise].map(|arm| self.arm(arm));
                into.push(Stmt::If(If {
                    condition,
                    then,
                    otherwise,
                }));
            }
        }
    }

    fn cycle(&mut self, cycle: &Loop, into: &mut Block) {
        let first = self.values.copy_all(cycle.firsts());
        let (available, decisions) = (self.available.len(), self.unrolled.len());
        self.unrolled.push(true);
        if let Some(trips) = self.trips(cycle, first.clone()) {
            return into.extend(trips);
        }
        self.available.truncate(available);
        self.unrolled.truncate(decisions);
        self.unrolled.push(false);
        into.push(Stmt::Loop(self.kept(cycle, first)));
        self.available.truncate(available);
    }

    /// Copies a loop's head into a block, and returns its exit.
    fn head(&mut self, cycle: &Loop, carried: &[Term], into: &mut Block) -> Term {
        self.values.start_trip();
        self.values
            .bind(cycle.carried.iter().map(|own| own.var), carried);
        self.block(&cycle.head, into);
        self.values.copy(cycle.exit)
    }

    fn trips(&mut self, cycle: &Loop, mut carried: Vec<Term>) -> Option<Block> {
        let budget = self.values.terms.nodes().len() + self.limits.terms;
        let mut trips = Block::new();
        // The head runs once more than the tail.
        for _ in 0..=self.limits.trips {
            if self.values.terms.nodes().len() > budget || self.values.work > MAX_WORK {
                break;
            }
            let exit = self.head(cycle, &carried, &mut trips);
            if self.values.terms.as_const(exit)? != 0 {
                return Some(trips);
            }
            self.block(&cycle.tail, &mut trips);
            carried = self.values.copy_all(cycle.nexts());
        }
        None
    }

    fn kept(&mut self, cycle: &Loop, first: Vec<Term>) -> Loop {
        let (vars, mut head, mut tail) = (self.new_vars(first.len()), Block::new(), Block::new());
        let carried = self.leaves(&vars);
        let exit = self.head(cycle, &carried, &mut head);
        self.block(&cycle.tail, &mut tail);
        let next = self.values.copy_all(cycle.nexts());
        let carry = |(var, first, next)| Carried { var, first, next };
        let carried = itertools::izip!(vars, first, next).map(carry).collect();
        Loop {
            id: self.copy_of(cycle.id),
            carried,
            head,
            exit,
            tail,
        }
    }
}
