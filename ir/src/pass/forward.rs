//! Loads each word once, and of several stores to it makes only the last.
//!
//! Within a run of straight code the pass remembers the words that were loaded or stored, and holds stores back until
//! something could see them. The held stores all have one base, and end up together after the last access to it, where
//! they can be merged. What is remembered at a branch serves its arms, and what follows if they leave it alone. A load that is no longer needed is left for pruning.

use super::validate::{
    Base, Forward, Memory, Substitution, WordAccess, ignores_memory, unchanged_by,
};
use crate::origin::Origins;
use crate::program::{Block, Carried, Effect, If, Loop, Stmt};
use crate::{Function, Op, Term, Terms, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// Nothing, if no load or store changes.
pub fn forward(function: &Function, forward: Forward) -> Option<Function> {
    let accesses = function
        .effects()
        .filter_map(|effect| WordAccess::of(&function.terms, effect));
    if forward == Forward::Nowhere || accesses.take(2).count() < 2 {
        return None;
    }
    let values = Substitution::new(function, Terms::default(), Op::Const(0));
    let mut forwarder = Forwarder {
        source: &function.terms,
        values,
        forward,
        has_forwarded: false,
    };
    let body = forwarder.block(&function.body, Default::default());
    let Forwarder {
        values,
        has_forwarded,
        ..
    } = forwarder;
    let origins = Origins {
        terms: values.origins,
        ..function.origins.clone()
    };
    let changed = Function {
        terms: values.terms,
        body,
        origins,
        ..function.clone()
    };
    let ids = |function: &Function| Vec::from_iter(function.effects().map(|effect| effect.id));
    (has_forwarded || ids(&changed) != ids(function)).then_some(changed)
}

type Known = FxHashMap<Base, FxHashMap<u32, Term>>;

/// What the pass knows of one [`Memory`].
#[derive(Default)]
struct Held {
    /// What it holds before the held stores.
    known: Known,
    stores: Vec<(WordAccess, Effect)>,
    /// For each offset that they write, the last word and the number of its store.
    words: FxHashMap<u32, (Term, usize)>,
    /// The place that they go to.
    last_access: usize,
}

impl Held {
    /// Makes the held stores that change memory.
    fn release(&mut self, forward: Forward, places: &mut [Block]) {
        let (stores, words) = (
            std::mem::take(&mut self.stores),
            std::mem::take(&mut self.words),
        );
        let Some(base) = stores.first().map(|(access, _)| access.base.clone()) else {
            return;
        };
        let known = self.known.entry(base.clone()).or_default();
        let mut written = FxHashSet::default();
        for (n, (access, effect)) in stores.into_iter().enumerate() {
            let matters = |offset: u32| {
                let (word, last) = words[&offset];
                last == n && (known.get(&offset) != Some(&word) || written.contains(&offset))
            };
            if access.offsets().any(matters) {
                written.extend(access.offsets());
                places[self.last_access].push(Stmt::Effect(effect));
            }
        }
        let mut has_changed = false;
        for (offset, (word, _)) in words {
            if known.insert(offset, word) != Some(word) {
                has_changed = true;
                if !forward.reaches(&base) {
                    known.remove(&offset);
                }
            }
        }
        self.known.retain(|other, _| *other == base || !has_changed);
    }
}

/// A block under construction: the statements at each place of the source.
#[derive(Default)]
struct Run {
    places: Vec<Block>,
    memories: [Held; Memory::COUNT],
}

struct Forwarder<'f> {
    source: &'f Terms,
    values: Substitution<'f>,
    forward: Forward,
    has_forwarded: bool,
}

impl Forwarder<'_> {
    fn block(&mut self, source: &Block, known: [Known; Memory::COUNT]) -> Block {
        let mut run = Run::default();
        for (held, known) in run.memories.iter_mut().zip(known) {
            held.known = known;
        }
        self.extend(&mut run, source);
        self.forget(&mut run);
        run.places.into_iter().flatten().collect()
    }

    /// Makes the held stores, and takes what is then known.
    fn forget(&self, run: &mut Run) -> [Known; Memory::COUNT] {
        std::mem::take(&mut run.memories).map(|mut held| {
            held.release(self.forward, &mut run.places);
            held.known
        })
    }

    fn barrier(&self, run: &mut Run, stmt: Stmt) {
        self.forget(run);
        run.places.push(vec![stmt]);
    }

    /// Lets variables stand for themselves.
    fn keep(&mut self, vars: &[Var]) -> Vec<Term> {
        let leaves = Vec::from_iter(vars.iter().map(|&var| self.values.terms.leaf(Op::Var(var))));
        self.values.bind(vars.to_vec(), &leaves);
        leaves
    }

    fn extend(&mut self, run: &mut Run, source: &Block) {
        for stmt in source {
            match stmt {
                Stmt::Effect(effect) => self.effect(run, effect),
                Stmt::If(branch) => self.branch(run, branch),
                Stmt::Loop(cycle) => {
                    let cycle = self.cycle(cycle);
                    self.barrier(run, Stmt::Loop(cycle));
                }
            }
        }
    }

    /// A forwarded constant may decide it.
    fn branch(&mut self, run: &mut Run, branch: &If) {
        let condition = self.values.copy(branch.condition);
        match self.values.terms.as_const(condition) {
            Some(0) => self.extend(run, &branch.otherwise),
            Some(_) => self.extend(run, &branch.then),
            None => {
                let (known, arms) = (self.forget(run), [&branch.then, &branch.otherwise]);
                let [then, otherwise] = arms.map(|arm| self.block(arm, known.clone()));
                run.places.push(vec![Stmt::If(If {
                    condition,
                    then,
                    otherwise,
                })]);
                let unchanged = unchanged_by(self.source, arms);
                for (held, known, holds) in itertools::izip!(&mut run.memories, known, unchanged) {
                    held.known = if holds { known } else { Known::default() };
                }
            }
        }
    }

    fn cycle(&mut self, cycle: &Loop) -> Loop {
        let first = self.values.copy_all(cycle.firsts());
        let vars = Vec::from_iter(cycle.carried.iter().map(|own| own.var));
        self.keep(&vars);
        let head = self.block(&cycle.head, Default::default());
        let exit = self.values.copy(cycle.exit);
        let tail = self.block(&cycle.tail, Default::default());
        let next = self.values.copy_all(cycle.nexts());
        let carry = |(var, first, next)| Carried { var, first, next };
        let carried = itertools::izip!(vars, first, next).map(carry).collect();
        Loop {
            id: cycle.id,
            carried,
            head,
            exit,
            tail,
        }
    }

    fn effect(&mut self, run: &mut Run, source: &Effect) {
        let effect = Effect {
            args: self.values.copy_all(source.args.clone()),
            ..source.clone()
        };
        let results = self.keep(&effect.results);
        match WordAccess::of(&self.values.terms, &effect) {
            Some(access) => self.access(run, access, effect, results),
            None if ignores_memory(&effect) => run.places.push(vec![Stmt::Effect(effect)]),
            None => self.barrier(run, Stmt::Effect(effect)),
        }
    }

    fn access(&mut self, run: &mut Run, access: WordAccess, effect: Effect, results: Vec<Term>) {
        let (held, is_load) = (
            &mut run.memories[access.base.memory as usize],
            access.data.is_empty(),
        );
        let is_elsewhere = held
            .stores
            .first()
            .is_some_and(|(first, _)| first.base != access.base);
        if is_elsewhere || is_load && !self.forward.reaches(&access.base) {
            held.release(self.forward, &mut run.places);
        }
        held.last_access = run.places.len();
        if !is_load {
            let words = access.data.iter().map(|&word| (word, held.stores.len()));
            held.words.extend(access.offsets().zip(words));
            held.stores.push((access, effect));
            return run.places.push(Block::new());
        }
        let known = held.known.entry(access.base.clone()).or_default();
        let word = |(offset, &loaded): (u32, &Term)| match held.words.get(&offset) {
            Some(&(stored, _)) => stored,
            None => *known.entry(offset).or_insert(loaded),
        };
        let words = Vec::from_iter(access.offsets().zip(&results).map(word));
        self.has_forwarded |= words != results;
        self.values.bind(effect.results.clone(), &words);
        run.places.push(vec![Stmt::Effect(effect)]);
    }
}
