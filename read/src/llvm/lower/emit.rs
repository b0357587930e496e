//! Builds terms through a shared reference, so that a formula can be written as one nested expression.

use crate::expansions;
use radsat_ir::builder::{Builder, Slot};
use radsat_ir::eval::TRUE;
use radsat_ir::expansion;
use radsat_ir::read::Family;
use radsat_ir::{Input, Liberty, Op, Permits, Prim, Term};
use smallvec::SmallVec;
use std::cell::{RefCell, RefMut};

pub struct Emitter {
    pub builder: RefCell<Builder>,
    pub family: Family,
    /// See [`read_with_promises`](crate::llvm::read_with_promises).
    pub keeps_promises: bool,
}

/// A term, or the bits of a constant.
pub trait Word: Copy {
    fn term(self, e: &Emitter) -> Term;
}

impl Word for Term {
    fn term(self, _: &Emitter) -> Term {
        self
    }
}

impl Word for u32 {
    fn term(self, e: &Emitter) -> Term {
        e.word(self)
    }
}

/// A word whose lowest `bits` bits are set.
pub fn low_mask(bits: u32) -> u32 {
    TRUE.checked_shr(32 - bits).unwrap_or(0)
}

impl Emitter {
    pub fn builder(&self) -> RefMut<'_, Builder> {
        self.builder.borrow_mut()
    }

    pub fn word(&self, bits: u32) -> Term {
        self.builder().word(bits)
    }

    pub fn undef(&self) -> Term {
        self.builder().undef()
    }

    pub fn input(&self, input: Input) -> Term {
        self.builder().input(input)
    }

    pub fn is_undef(&self, term: Term) -> bool {
        self.builder().is_undef(term)
    }

    pub fn as_const(&self, term: Term) -> Option<u32> {
        self.builder().as_const(term)
    }

    pub fn as_input(&self, term: Term) -> Option<Input> {
        if let Op::Input(input) = self.builder().terms()[term].op {
            Some(input)
        } else {
            None
        }
    }

    pub fn keeps_denormals(&self) -> bool {
        self.builder().keeps_denormals
    }

    pub fn is_zero(&self, term: Term) -> bool {
        self.as_const(term) == Some(0)
    }

    /// The primitive that gives a term, and its operands.
    pub fn operation(&self, term: Term) -> Option<(Prim, SmallVec<[Term; 4]>)> {
        let builder = self.builder();
        let node = &builder.terms()[term];
        if let Op::Prim(prim, _) = node.op {
            Some((prim, node.args.clone()))
        } else {
            None
        }
    }

    /// `x` and `k`, if the term is `prim(x, k)` with a constant `k`.
    pub fn with_constant(&self, prim: Prim, term: Term) -> Option<(Term, u32)> {
        let (_, args) = self.operation(term).filter(|(found, _)| *found == prim)?;
        Some((args[0], self.as_const(args[1])?))
    }

    pub fn op(&self, prim: Prim, permits: Permits, args: &[Term]) -> Term {
        self.builder().op_with(prim, permits, args)
    }

    /// Records that `term` is the source's value only by a liberty, and returns it.
    pub fn took(&self, liberty: Liberty, term: Term) -> Term {
        self.builder().took(liberty, term)
    }

    /// The words of an [expansion](crate::expansions), whose operations are strict.
    pub fn expand<const N: usize>(&self, name: &str, operands: &[Term]) -> [Term; N] {
        let (expansion, keeps_denormals) = (expansions::named(name), self.keeps_denormals());
        let build = |word: expansion::Word<Term>| match word {
            expansion::Word::Const(bits) => self.word(bits),
            expansion::Word::Apply(Prim::Funnel, &[high, low, count]) => {
                self.funnel_right(high, low, count)
            }
            expansion::Word::Apply(prim, &[a, b]) => self.op2(prim, a, b),
            expansion::Word::Apply(prim, args) => self.op(prim, Permits::empty(), args),
        };
        let words = self.flushing(|| expansion.instantiate(operands, keeps_denormals, build));
        let words: [Term; N] = words
            .try_into()
            .expect("the caller knows the result's size");
        words.map(|word| expansion.axiom.map_or(word, |axiom| self.took(axiom, word)))
    }

    pub fn expand1(&self, name: &str, operands: &[Term]) -> Term {
        self.expand::<1>(name, operands)[0]
    }

    /// Builds operations that flush denormals whatever the mode.
    pub fn flushing<T>(&self, build: impl FnOnce() -> T) -> T {
        let keeps = std::mem::take(&mut self.builder().keeps_denormals);
        let built = build();
        self.builder().keeps_denormals = keeps;
        built
    }

    /// Both words of a strict operation that gives two.
    pub fn pair(&self, prim: Prim, args: &[Term]) -> [Term; 2] {
        [0, 1].map(|word| self.op(prim, Permits::empty(), &[&[self.word(word)], args].concat()))
    }

    pub fn op1(&self, prim: Prim, a: Term) -> Term {
        self.op(prim, Permits::empty(), &[a])
    }

    /// A strict operation. It folds the cases that arise when some words of a long integer are constant.
    pub fn op2(&self, prim: Prim, a: impl Word, b: impl Word) -> Term {
        use Prim::*;
        let (a, b) = (a.term(self), b.term(self));
        match (prim, self.as_const(a), self.as_const(b)) {
            (Carry | UMulHi | SMulHi | Shl | LShr | AShr | UGt, Some(0), _)
            | (Carry | UMulHi | SMulHi | Borrow, _, Some(0))
            | (UMulHi, _, Some(1))
            | (UGt, _, Some(TRUE)) => self.word(0),
            (UGe, _, Some(0)) | (UGe, Some(TRUE), _) => self.word(TRUE),
            (Xor, _, Some(TRUE)) => self.op1(Not, a),
            (_, Some(_), None) if prim.commutes() => self.op2(prim, b, a),
            _ => self.op(prim, Permits::empty(), &[a, b]),
        }
    }

    pub fn op3(&self, prim: Prim, a: impl Word, b: impl Word, c: impl Word) -> Term {
        self.op(
            prim,
            Permits::empty(),
            &[a.term(self), b.term(self), c.term(self)],
        )
    }

    pub fn choose(&self, condition: Term, a: impl Word, b: impl Word) -> Term {
        self.op3(Prim::Select, condition, a, b)
    }

    /// Joins terms by an associative operation, as a balanced tree.
    pub fn join(&self, prim: Prim, terms: impl IntoIterator<Item = Term>, if_empty: u32) -> Term {
        itertools::Itertools::tree_reduce(terms.into_iter(), |a, b| self.op2(prim, a, b))
            .unwrap_or_else(|| self.word(if_empty))
    }

    /// The low word of `high:low >> (count & 31)`.
    pub fn funnel_right(&self, high: Term, low: Term, count: impl Word) -> Term {
        let count = count.term(self);
        if let Some((count, [high, low])) = self.as_const(count).zip(self.before_halving(high, low))
        {
            return self.funnel_left(high, low, self.word(!count));
        }
        match self.as_const(count).map(|count| count & 31) {
            Some(0) => low,
            Some(count) if self.is_zero(high) => self.op2(Prim::LShr, low, count),
            Some(count) if self.is_zero(low) => self.op2(Prim::Shl, high, 32 - count),
            _ => self.op3(Prim::Funnel, high, low, count),
        }
    }

    /// The two words that these are the half of. A `funnel-left` whose count turns out to be constant starts so.
    fn before_halving(&self, high: Term, low: Term) -> Option<[Term; 2]> {
        let (whole, 1) = self.with_constant(Prim::LShr, high)? else {
            return None;
        };
        let (Prim::Funnel, args) = self.operation(low)? else {
            return None;
        };
        (args[0] == whole && self.as_const(args[2]) == Some(1)).then(|| [whole, args[1]])
    }

    /// The high word of `high:low << (count & 31)`.
    pub fn funnel_left(&self, high: Term, low: Term, count: Term) -> Term {
        match self.as_const(count).map(|count| count & 31) {
            Some(0) => high,
            Some(count) => self.funnel_right(high, low, 32 - count),
            None => self.expand1("funnel-left", &[high, low, count]),
        }
    }

    /// The term whose key equals `index`, which must equal one of them. The tree tests single bits of the index, so
    /// that all the choices of one level share a condition.
    pub fn pick(&self, index: Term, choices: &[(u32, Term)]) -> Term {
        let Some(&(first_key, first)) = choices.first() else {
            return self.poison_word();
        };
        let differing = choices
            .iter()
            .fold(0, |bits, (key, _)| bits | key ^ first_key);
        if differing == 0 {
            return first;
        }
        let bit = 1 << differing.trailing_zeros();
        let (set, clear): (Vec<_>, Vec<_>) = choices.iter().partition(|(key, _)| key & bit != 0);
        self.choose(
            self.op2(Prim::And, index, bit),
            self.pick(index, &set),
            self.pick(index, &clear),
        )
    }

    pub fn new_slot(&self, first: Term) -> Slot {
        let slot = self.builder().new_slot();
        self.set(slot, first);
        slot
    }

    pub fn get(&self, slot: Slot) -> Term {
        self.builder().get(slot)
    }

    pub fn set(&self, slot: Slot, value: Term) {
        self.builder().set(slot, value);
    }

    /// A loop. `trip` maps the state to the next one and a mask that ends the loop; its last state is returned.
    pub fn repeat<const N: usize>(
        &self,
        first: [Term; N],
        trip: impl FnOnce([Term; N]) -> ([Term; N], Term),
    ) -> [Term; N] {
        let slots = first.map(|term| self.new_slot(term));
        let mut open = self.builder().begin_loop(&slots);
        let (next, done) = trip(slots.map(|slot| self.get(slot)));
        self.builder().exit_if(&mut open, done);
        slots
            .iter()
            .zip(next)
            .for_each(|(&slot, term)| self.set(slot, term));
        let missed = self.builder().end_loop(open);
        debug_assert!(missed.is_empty(), "a trip changes nothing but its state");
        next
    }
}
