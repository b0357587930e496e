//! The lifter's terms. Operations are kept as the code computes them, each with what is known of it.

use super::Lanes;
use crate::logic::{Formula, Logic};
use radsat_ir::eval::TRUE;
use radsat_ir::facts::Facts;
use radsat_ir::{Domain, Index, IndexVec, Input, Op, Permits, Prim, Term, Terms, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::OnceCell;

/// Some seconds and a few hundred megabytes. Past it a new condition is an atom, which loses identities but is never
/// wrong.
const LOGIC_BUDGET: usize = 1 << 23;
/// The bit of a variable that holds a mask, inverted. Any would do, but one above a word's alignment varies in samples.
const MASK_BIT: u32 = 16;

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// A statement's result, or else any word at all.
    Word { is_uniform: bool },
    /// The low or the high word of a lane mask.
    Half(Lanes, bool),
}

#[derive(Clone)]
pub(super) struct Knowledge {
    /// Worked out when first wanted, which for most terms is never.
    facts: OnceCell<Facts>,
    /// It is the same in every lane.
    pub is_uniform: bool,
    /// It is a `select` that control flow made, rather than an instruction.
    pub is_merge: bool,
    pub formula: Option<Formula>,
}

#[derive(Clone)]
pub struct Store {
    pub terms: Terms,
    pub leaves: IndexVec<Var, Leaf>,
    pub logic: Logic,
    pub(super) knowledge: IndexVec<Term, Knowledge>,
    pub(super) halves: FxHashMap<Lanes, [Term; 2]>,
    /// Each mask, in some lane where it is true.
    pub(super) elsewhere: FxHashMap<Formula, Term>,
    pub(super) masks: FxHashMap<Formula, Term>,
    pub(super) restricted: FxHashMap<(Formula, Term), Term>,
}

impl Domain for Store {
    type Value = Term;

    fn constant(&mut self, bits: u32) -> Term {
        self.make(Op::Const(bits), &[])
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        self.make(Op::Prim(prim, Permits::empty()), args)
    }
}

impl Store {
    pub(super) fn new() -> Store {
        let mut store = Store {
            terms: Terms::default(),
            leaves: IndexVec::default(),
            logic: Logic::new(LOGIC_BUDGET),
            knowledge: IndexVec::default(),
            halves: FxHashMap::default(),
            elsewhere: FxHashMap::default(),
            masks: FxHashMap::default(),
            restricted: FxHashMap::default(),
        };
        // These two are the first terms.
        _ = [0, TRUE].map(|bits| store.constant(bits));
        store
    }

    fn make(&mut self, op: Op, args: &[Term]) -> Term {
        let term = self.terms.add(op, args);
        if term.index() == self.knowledge.len() {
            let is_uniform = match op {
                Op::Input(input) => input.is_uniform(),
                Op::Var(var) => self.leaves[var] != Leaf::Word { is_uniform: false },
                _ => args.iter().all(|&arg| self.is_uniform(arg)),
            };
            self.knowledge.add(Knowledge {
                facts: OnceCell::new(),
                is_uniform,
                is_merge: false,
                formula: None,
            });
        }
        term
    }

    pub fn leaf(&mut self, op: Op) -> Term {
        self.make(op, &[])
    }

    pub fn input(&mut self, input: Input) -> Term {
        self.leaf(Op::Input(input))
    }

    pub(super) fn variable(&mut self, leaf: Leaf) -> (Var, Term) {
        let var = self.leaves.add(leaf);
        (var, self.leaf(Op::Var(var)))
    }

    pub(super) fn fresh(&mut self, is_uniform: bool) -> Term {
        self.variable(Leaf::Word { is_uniform }).1
    }

    pub(super) fn fresh_mask(&mut self, is_uniform: bool) -> Term {
        let word = self.fresh(is_uniform);
        Store::unpack(self, word)
    }

    /// The mask that a variable holds. It is true for zero, which is what the interpreter gives an unknown.
    pub fn unpack<D: Domain>(domain: &mut D, word: D::Value) -> D::Value {
        let [bit, zero] = [MASK_BIT, 0].map(|bits| domain.constant(bits));
        let bit = domain.apply(Prim::And, &[word, bit]);
        domain.apply(Prim::Eq, &[bit, zero])
    }

    pub(super) fn pack(&mut self, mask: Term) -> Term {
        let [zero, bit] = [0, MASK_BIT].map(|bits| self.constant(bits));
        self.apply(Prim::Select, &[mask, zero, bit])
    }

    /// The next new term, which is above all that there are.
    pub fn frontier(&self) -> Term {
        self.knowledge.next_id()
    }

    pub fn known(&self, term: Term) -> Option<u32> {
        self.terms.as_const(term)
    }

    pub fn facts(&self, term: Term) -> Facts {
        *self.knowledge[term].facts.get_or_init(|| {
            let node = &self.terms[term];
            let compares = matches!(node.op, Op::Prim(prim, _) if prim.compares());
            let operand = |&arg: &Term| {
                if compares {
                    Facts::UNKNOWN
                } else {
                    self.facts(arg)
                }
            };
            Facts::of(
                node.op,
                &node.args.iter().map(operand).collect::<SmallVec<[_; 4]>>(),
            )
        })
    }

    pub fn is_uniform(&self, term: Term) -> bool {
        self.knowledge[term].is_uniform
    }

    /// Says of a term that it is the same in every lane, although its parts are not.
    pub(super) fn shared(&mut self, term: Term) -> Term {
        self.knowledge[term].is_uniform = true;
        term
    }
}
