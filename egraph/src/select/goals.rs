//! What the two families' selectors share: the worklist of goals, and the questions that both ask of a class.

use super::{Choice, Goal, Selection};
use crate::graph::Saturated;
use crate::language::ENode;
use crate::matcher::{Scope, View};
use egg::Id;
use radsat_ir::pattern::Pattern;
use radsat_ir::program::{Stmt, statements};
use radsat_ir::{Function, IndexVec, Op, Prim, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::hash::Hash;
use std::ops::ControlFlow;

/// The classes that a tile's holes are bound to.
pub type Operands = SmallVec<[Id; 8]>;

/// The goals so far. `W` says what one wants, such as a class in some form.
pub struct Goals<'a, 'g, W> {
    view: &'a View<'g>,
    pub wanted: IndexVec<Goal, W>,
    known: FxHashMap<W, Goal>,
    /// The classes of the tests that branches make.
    branched_on: FxHashSet<Id>,
    defined: FxHashSet<Var>,
}

impl<'a, 'g, W: Copy + Eq + Hash> Goals<'a, 'g, W> {
    pub fn new(function: &Function, graph: &Saturated, view: &'a View<'g>) -> Self {
        let branches = statements(&function.body)
            .into_iter()
            .filter(|stmt| matches!(stmt, Stmt::If(_)));
        let tests = branches
            .filter_map(Stmt::tested)
            .flat_map(|mask| graph.tests[&mask]);
        Goals {
            view,
            wanted: IndexVec::default(),
            known: FxHashMap::default(),
            branched_on: tests.map(|id| graph.successor(id)).collect(),
            defined: function.defined_vars().collect(),
        }
    }

    pub fn want(&mut self, want: W) -> Goal {
        *self
            .known
            .entry(want)
            .or_insert_with(|| self.wanted.add(want))
    }

    /// The operations of a class and of those allowed in its place. Under a poisoned condition those may be both arms'
    /// values, so a variable that has gone with its arm is left out.
    pub fn usable_ops(&self, id: Id) -> impl Iterator<Item = Op> {
        self.view.family(id).flat_map(move |member| {
            let is_usable = move |op: &Op| {
                member == id || !matches!(op, Op::Var(var) if !self.defined.contains(var))
            };
            self.view[member]
                .nodes
                .iter()
                .map(|node| node.op)
                .filter(is_usable)
        })
    }

    /// The test and the two arms of each select in a class that a kept branch could do by merging.
    pub fn merges(&self, id: Id) -> Vec<[Id; 3]> {
        let selects = self.view[id]
            .nodes
            .iter()
            .filter(|node| matches!(node.op, Op::Prim(Prim::Select, _)));
        let merged = selects.filter(|node| self.branched_on.contains(&node.args[0]));
        merged.map(|node| [0, 1, 2].map(|n| node.args[n])).collect()
    }
}

/// A family's selector, which finds the choices of one goal at a time, and so wants further goals.
pub trait Selector {
    type Want: Copy;

    fn wanted(&self) -> &IndexVec<Goal, Self::Want>;
    fn choices(&mut self, want: Self::Want) -> Vec<Choice>;

    /// Gives every goal its choices.
    fn complete(&mut self, selection: &mut Selection) {
        while selection.goals.len() < self.wanted().len() {
            let goal = selection.goals.next_id();
            let mut choices = self.choices(self.wanted()[goal]);
            // A merge of a value with itself is what carries that value out of an arm.
            choices.retain(|choice| {
                !choice.operands().contains(&goal) || matches!(choice, Choice::Merge { .. })
            });
            selection.goals.push(choices);
        }
    }
}

impl View<'_> {
    /// Each negation and absolute value that may stand for a class, with its operand.
    pub fn modifiers(&self, id: Id) -> impl Iterator<Item = (Prim, Id)> {
        self.family(id)
            .flat_map(|member| &self[member].nodes)
            .filter_map(|node| match node.op {
                Op::Prim(prim @ (Prim::FNeg | Prim::FAbs), _) => Some((prim, node.args[0])),
                _ => None,
            })
    }

    /// Up to `room` matches of a row's meaning at a node, whose operands are `accepted`. If the first two commute, a
    /// match that only swaps them is nothing new.
    pub fn tilings(
        &self,
        (meaning, holes): (&Pattern, usize),
        commutes: bool,
        node: &ENode,
        room: usize,
        accepted: impl Fn(&Operands) -> bool,
    ) -> Vec<Operands> {
        let mut found: Vec<Operands> = Vec::new();
        let scope = Scope {
            opens_constants: true,
            ..Scope::default()
        };
        _ = self.matches(meaning, holes, scope, node, &mut |matched| {
            let new: Operands = matched.bound().collect();
            let is_swap =
                |old: &Operands| commutes && old[..2] == [new[1], new[0]] && old[2..] == new[2..];
            if !found.iter().any(|old| *old == new || is_swap(old)) && accepted(&new) {
                found.push(new);
            }
            if found.len() < room {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        found
    }
}
