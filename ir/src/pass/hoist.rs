//! Loads the uniforms that a branch or loop reads before it, and each only once.
//!
//! An arm that only reads uniforms, as the right side of `&&` often does, is then empty and can become selects, and
//! loads that lay in different arms can be merged. The back end may still sink a load to the arm that needs it.
//!
//! A function with a branch, called for each channel, leaves several branches on one condition. With the loads of all
//! before the first, that one can do the work of the others.

use crate::program::{Block, Effect, Stmt, StmtId, statements};
use crate::prune::prune_with;
use crate::{Function, Op, Term, Terms, Var};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most words that are loaded before one branch or loop. Each takes a scalar register until its last use, and 48
/// of those leave room for the most wavefronts.
const MAX_WORDS: usize = 24;
/// How many later branches one may take loads from: the other channels of a colour.
const MAX_RUN: usize = 3;

/// The function, and the loads that now come before each branch and loop; nothing if no load moves or goes.
pub fn hoist(function: &Function) -> Option<(Function, Vec<Vec<StmtId>>)> {
    if !function.effects().any(Effect::is_speculable) {
        return None;
    }
    let mut hoister = Hoister {
        terms: &function.terms,
        available: Vec::new(),
        renamed: FxHashMap::default(),
        hoisted: Vec::new(),
    };
    let body = hoister.scope(&function.body);
    let Hoister {
        renamed, hoisted, ..
    } = hoister;
    if renamed.is_empty() {
        return None;
    }
    let moved = Function {
        body,
        ..function.clone()
    };
    let after = prune_with(moved, |_, node| match node.op {
        Op::Var(var) => Op::Var(renamed.get(&var).copied().unwrap_or(var)),
        op => op,
    });
    Some((after, hoisted))
}

struct Hoister<'f> {
    terms: &'f Terms,
    /// The speculable loads that have certainly run.
    available: Vec<&'f Effect>,
    /// For the results of each load that has left its place, those of the load that serves it.
    renamed: FxHashMap<Var, Var>,
    hoisted: Vec<Vec<StmtId>>,
}

fn key(load: &Effect) -> (crate::effect::Action, &[Term], usize) {
    (load.action, &load.args, load.results.len())
}

impl<'f> Hoister<'f> {
    fn earlier(&self, load: &Effect) -> Option<&'f Effect> {
        (self.available.iter().copied()).find(|own| key(own) == key(load))
    }

    fn scope(&mut self, block: &'f Block) -> Block {
        let (outer, mut changed) = (self.available.len(), Block::new());
        self.extend(&mut changed, block);
        self.available.truncate(outer);
        changed
    }

    fn extend(&mut self, changed: &mut Block, block: &'f Block) {
        for (place, stmt) in block.iter().enumerate() {
            match stmt {
                Stmt::Effect(load) if load.is_speculable() => self.load(changed, load),
                Stmt::Effect(_) => changed.push(stmt.clone()),
                _ => self.construct(changed, &block[place..]),
            }
        }
    }

    fn load(&mut self, changed: &mut Block, load: &'f Effect) {
        if let Some(earlier) = self.earlier(load) {
            let pairs = load.results.iter().zip(&earlier.results);
            self.renamed.extend(pairs.map(|(&own, &kept)| (own, kept)));
        } else {
            self.available.push(load);
            changed.push(Stmt::Effect(load.clone()));
        }
    }

    /// The branch or loop that starts the rest of a block.
    fn construct(&mut self, changed: &mut Block, rest: &'f [Stmt]) {
        let stmt = &rest[0];
        let fitting = runs(rest).map_while(|run| self.hoistable(run));
        let loads = fitting.last().unwrap_or_default();
        self.hoisted
            .push(loads.iter().map(|load| load.id).collect());
        loads.into_iter().for_each(|load| self.load(changed, load));
        let blocks = match stmt {
            Stmt::If(branch) => match self.terms.as_const(branch.condition) {
                Some(0) => return self.extend(changed, &branch.otherwise),
                Some(_) => return self.extend(changed, &branch.then),
                None => [self.scope(&branch.then), self.scope(&branch.otherwise)],
            },
            Stmt::Loop(cycle) => {
                let (outer, mut head) = (self.available.len(), Block::new());
                self.extend(&mut head, &cycle.head);
                let tail = self.scope(&cycle.tail);
                self.available.truncate(outer);
                [head, tail]
            }
            Stmt::Effect(_) => unreachable!("an effect holds no block"),
        };
        let mut copy = stmt.clone();
        for (place, block) in copy.blocks_mut().into_iter().flatten().zip(blocks) {
            *place = block;
        }
        changed.push(copy);
    }

    /// The new loads in some statements whose operands are there before them, unless they are too many.
    fn hoistable(&self, run: &'f [Stmt]) -> Option<Vec<&'f Effect>> {
        let blocks = |stmt: &'f Stmt| stmt.blocks().into_iter().flatten().flat_map(statements);
        let inside = (run
            .iter()
            .flat_map(|stmt| std::iter::once(stmt).chain(blocks(stmt))))
        .collect_vec();
        let defined: FxHashSet<Var> = inside.iter().flat_map(|stmt| stmt.defined()).collect();
        let is_ready = |&term: &Term| match self.terms[term].op {
            Op::Var(var) => !defined.contains(&var),
            op => matches!(op, Op::Const(_) | Op::Input(_)),
        };
        let loads = inside.iter().filter_map(|stmt| match stmt {
            Stmt::Effect(load) if load.is_speculable() => Some(load),
            _ => None,
        });
        let loads = loads
            .filter(|load| load.args.iter().all(is_ready) && self.earlier(load).is_none())
            .unique_by(|load| key(load))
            .collect_vec();
        let words: usize = loads.iter().map(|load| load.results.len()).sum();
        (words <= MAX_WORDS).then_some(loads)
    }
}

/// A construct alone, and then with each further branch on the same condition that only loads come before.
fn runs(rest: &[Stmt]) -> impl Iterator<Item = &[Stmt]> {
    let is_alike = |stmt: &Stmt| matches!((&rest[0], stmt), (Stmt::If(a), Stmt::If(b)) if a.condition == b.condition);
    let is_load = |stmt: &Stmt| matches!(stmt, Stmt::Effect(load) if load.is_speculable());
    let places = (1..rest.len()).take_while(move |&n| is_alike(&rest[n]) || is_load(&rest[n]));
    let ends = places.filter(move |&n| is_alike(&rest[n])).take(MAX_RUN);
    std::iter::once(0).chain(ends).map(|last| &rest[..=last])
}
