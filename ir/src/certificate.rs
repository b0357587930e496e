//! The search's account of how it rewrote a program, which the checker replays.
//!
//! A step either *merges* two values, whose bits are then always equal, or *allows* one in place of another. The second
//! kind goes one way and carries no fact, so a permission never makes two strict values equal.

use crate::atomic::Update;
use crate::polynomial::Regrouping;
use crate::program::{Block, Stmt, StmtId};
use crate::rule::RuleId;
use crate::{Function, Index, IndexVec, Node, Permits, Prim, Term, Terms, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Certificate {
    /// Every term that a step names.
    pub terms: IndexVec<Term, Node>,
    /// A step may rest on the rounds before its own.
    pub rounds: Vec<Vec<Step>>,
    /// The function's own conditions that the search took as constant. Under permissions one may have a choice of
    /// constants, so the checker cannot find these for itself.
    pub decisions: BTreeMap<Term, u32>,
    /// The atomics that the code does in another form than the source has.
    pub atomics: BTreeMap<StmtId, Replacement>,
}

/// What is done in place of an atomic, at the same address.
#[derive(Clone, Debug)]
pub struct Replacement {
    pub update: Update,
    /// The words of its operands, among the certificate's terms.
    pub data: SmallVec<[Term; 4]>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub from: Term,
    pub to: Term,
    pub merges: bool,
    pub reason: Reason,
}

#[derive(Clone, Debug)]
pub enum Reason {
    /// `from` matches the rule's left side through operations that carry `permits`, and `to` is its right side.
    Rule {
        rule: RuleId,
        holes: SmallVec<[Term; 4]>,
        permits: Permits,
    },
    /// `to` is a node of `from` with operands that are allowed in place of its own. It may rest on the steps of this
    /// kind before it in its round.
    Operands,
    /// `to` is the constant that the facts of `from` fix.
    Known,
    /// `from` is an operation whose operands may all be constants, and `to` is its value on them.
    Fold {
        prim: Prim,
        operands: SmallVec<[u32; 4]>,
    },
    /// `from` and `to` are sums of products that multiply out to the same monomials.
    Regroup(Box<Regrouping>),
}

impl Certificate {
    /// The function that the code is for: the source less its decided branches, with its atomics replaced. The source's
    /// terms keep their numbers.
    pub fn applied_to(&self, source: &Function) -> Function {
        let mut function = source.decided(|mask| self.decisions.get(&mask).copied());
        let mut body = std::mem::take(&mut function.body);
        self.replace_atomics(&mut body, &mut function, &mut FxHashMap::default());
        Function { body, ..function }
    }

    fn replace_atomics(
        &self,
        block: &mut Block,
        function: &mut Function,
        copies: &mut FxHashMap<Term, Term>,
    ) {
        for stmt in block {
            let inner = match stmt {
                Stmt::If(branch) => [&mut branch.then, &mut branch.otherwise],
                Stmt::Loop(cycle) => [&mut cycle.head, &mut cycle.tail],
                Stmt::Effect(effect) => {
                    if let Some(Replacement { update, data }) = self.atomics.get(&effect.id) {
                        let copy = |&term| self.copy(term, &mut function.terms, copies);
                        let data: Vec<Term> = data.iter().map(copy).collect();
                        update.replace(effect, &data, || {
                            function.vars += 1;
                            Var::new(function.vars - 1)
                        });
                    }
                    continue;
                }
            };
            inner
                .into_iter()
                .for_each(|inner| self.replace_atomics(inner, function, copies));
        }
    }

    fn copy(&self, term: Term, terms: &mut Terms, copies: &mut FxHashMap<Term, Term>) -> Term {
        if let Some(&copy) = copies.get(&term) {
            return copy;
        }
        let args: Vec<Term> = self.terms[term]
            .args
            .iter()
            .map(|&arg| self.copy(arg, terms, copies))
            .collect();
        *copies
            .entry(term)
            .or_insert(terms.add(self.terms[term].op, &args))
    }
}
