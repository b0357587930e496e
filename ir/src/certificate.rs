//! The search's account of how it rewrote a program, which the checker replays.
//!
//! A step either *merges* two values, whose bits are then always equal, or *allows* one in place of another. The second
//! kind goes one way and carries no fact, so a permission never makes two strict values equal.

use crate::rule::RuleId;
use crate::{IndexVec, Node, Permits, Prim, Term};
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
}
