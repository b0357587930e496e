//! The lifter's terms. Operations are kept as the code computes them, and conditions are kept canonical.

use super::Lanes;
use crate::logic::{Formula, Logic};
use radsat_ir::eval::{TRUE, mask};
use radsat_ir::facts::Facts;
use radsat_ir::{Domain, Index, IndexVec, Input, Op, Permits, Prim, Term, Terms, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Some seconds and a few hundred megabytes. Past it a new condition is an atom, which loses identities but is never
/// wrong.
const LOGIC_BUDGET: usize = 1 << 22;
/// How many undecided merges are looked through for one that can be dropped. Each arm of a branch can add one.
const MERGE_DEPTH: usize = 16;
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
    facts: Facts,
    /// It is the same in every lane.
    pub is_uniform: bool,
    /// It is a `select` that control flow made, rather than an instruction.
    is_merge: bool,
    formula: Option<Formula>,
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
    masks: FxHashMap<Formula, Term>,
    restricted: FxHashMap<(Formula, Term), Term>,
}

impl Domain for Store {
    type Value = Term;

    fn constant(&mut self, bits: u32) -> Term {
        self.make(Op::Const(bits), &[], Facts::of)
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        self.make(Op::Prim(prim, Permits::empty()), args, Facts::of)
    }
}

impl Store {
    pub(super) fn new() -> Store {
        Store {
            terms: Terms::default(),
            leaves: IndexVec::default(),
            logic: Logic::new(LOGIC_BUDGET),
            knowledge: IndexVec::default(),
            halves: FxHashMap::default(),
            elsewhere: FxHashMap::default(),
            masks: FxHashMap::default(),
            restricted: FxHashMap::default(),
        }
    }

    fn make(&mut self, op: Op, args: &[Term], facts: fn(Op, &[Facts]) -> Facts) -> Term {
        let term = self.terms.add(op, args);
        if term.index() == self.knowledge.len() {
            let operands: SmallVec<[_; 4]> = args.iter().map(|&arg| self.facts(arg)).collect();
            let is_uniform = match op {
                Op::Input(input) => input.is_uniform(),
                Op::Var(var) => self.leaves[var] != Leaf::Word { is_uniform: false },
                _ => args.iter().all(|&arg| self.is_uniform(arg)),
            };
            self.knowledge.add(Knowledge {
                facts: facts(op, &operands),
                is_uniform,
                is_merge: false,
                formula: None,
            });
        }
        term
    }

    pub fn leaf(&mut self, op: Op) -> Term {
        self.make(op, &[], Facts::of)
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
        self.knowledge[term].facts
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

/// Conditions. Each of these gives the one term of its Boolean function.
impl Store {
    pub fn truth(&mut self, value: bool) -> Term {
        self.constant(mask(value))
    }

    /// Whether a word is not zero.
    pub fn formula(&mut self, word: Term) -> Formula {
        if let Some(formula) = self.knowledge[word].formula {
            return formula;
        }
        let formula = if let Some(bits) = self.known(word) {
            Logic::constant(bits != 0)
        } else if self.facts(word).is_mask() {
            self.connective(word)
                .unwrap_or_else(|| self.logic.atom(word))
        } else {
            let zero = self.constant(0);
            let is_set = self.apply(Prim::Ne, &[word, zero]);
            self.formula(is_set)
        };
        *self.knowledge[word].formula.insert(formula)
    }

    /// The formula of a mask that is made of masks.
    fn connective(&mut self, mask: Term) -> Option<Formula> {
        use Prim::{And, Not, Or, Select, Xor};
        let node = self.terms[mask].clone();
        let Op::Prim(prim @ (And | Or | Xor | Not | Select), _) = node.op else {
            return None;
        };
        node.args
            .iter()
            .all(|&arg| self.facts(arg).is_mask())
            .then_some(())?;
        let parts: SmallVec<[_; 3]> = node.args.iter().map(|&arg| self.formula(arg)).collect();
        let [no, yes] = [false, true].map(Logic::constant);
        let choice = match prim {
            And => [parts[0], parts[1], no],
            Or => [parts[0], yes, parts[1]],
            Not => [parts[0], no, yes],
            Xor => [parts[0], self.logic.choose([parts[1], no, yes])?, parts[1]],
            _ => [parts[0], parts[1], parts[2]],
        };
        self.logic.choose(choice)
    }

    /// An operation on masks, whose facts need not be worked out.
    fn connect(&mut self, prim: Prim, args: &[Term]) -> Term {
        let any_mask = |_: Op, _: &[Facts]| Facts::of(Op::Prim(Prim::Eq, Permits::all()), &[]);
        self.make(Op::Prim(prim, Permits::empty()), args, any_mask)
    }

    pub(super) fn term(&mut self, formula: Formula) -> Term {
        if let Some(&term) = self.masks.get(&formula) {
            return term;
        }
        let Some((atom, arms)) = self.logic.split(formula) else {
            return self.truth(formula == Logic::constant(true));
        };
        let [otherwise, then] = arms.map(|arm| self.term(arm));
        let term = match [then, otherwise].map(|arm| self.known(arm)) {
            [Some(TRUE), Some(0)] => atom,
            [Some(0), Some(TRUE)] => self.connect(Prim::Not, &[atom]),
            [_, Some(0)] => self.connect(Prim::And, &[atom, then]),
            [Some(TRUE), _] => self.connect(Prim::Or, &[atom, otherwise]),
            _ => self.connect(Prim::Select, &[atom, then, otherwise]),
        };
        self.knowledge[term].formula = Some(formula);
        *self.masks.entry(formula).or_insert(term)
    }

    pub fn canonical(&mut self, mask: Term) -> Term {
        let formula = self.formula(mask);
        self.term(formula)
    }

    /// One of two masks, by a third.
    pub fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let parts = [condition, then, otherwise];
        let formulas = parts.map(|part| self.formula(part));
        let term = match self.logic.choose(formulas) {
            Some(formula) => self.term(formula),
            None => self.apply(Prim::Select, &parts),
        };
        if parts.iter().all(|&part| self.is_uniform(part)) {
            self.shared(term)
        } else {
            term
        }
    }

    pub fn not(&mut self, a: Term) -> Term {
        let always = self.truth(true);
        self.and_not(always, a)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        let never = self.truth(false);
        self.choose(a, b, never)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        let always = self.truth(true);
        self.choose(a, always, b)
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        let never = self.truth(false);
        self.choose(b, never, a)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let always = self.truth(true);
        self.choose(a, b, always)
    }

    /// A mask of whether some words are equal to others.
    pub fn all_equal(&mut self, a: &[Term], b: &[Term]) -> Term {
        let mut all = self.truth(true);
        for (&a, &b) in a.iter().zip(b).filter(|(a, b)| a != b) {
            let equal = if self.facts(a).is_mask() && self.facts(b).is_mask() {
                let opposite = self.not(b);
                self.choose(a, b, opposite)
            } else {
                self.apply(Prim::Eq, &[a, b])
            };
            all = self.and(all, equal);
        }
        all
    }

    pub fn is_never(&mut self, mask: Term) -> bool {
        self.formula(mask) == Logic::constant(false)
    }

    /// Logic alone shows a mask to be true wherever another is.
    pub fn entails(&mut self, given: Term, mask: Term) -> bool {
        let (given, mask) = (self.formula(given), self.formula(mask));
        self.logic.settles(given, mask) == Some(true)
    }
}

/// Merges.
impl Store {
    /// What a register holds that is one word where a mask is true, and another elsewhere.
    pub(super) fn merge(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if let Some(bits) = self.known(condition) {
            return if bits == 0 { otherwise } else { then };
        }
        let opposite = self.not(condition);
        let [then, otherwise] = [(condition, then), (opposite, otherwise)].map(|(given, arm)| {
            let given = self.formula(given);
            self.decided(given, arm)
        });
        if then == otherwise {
            return then;
        }
        let term = self.apply(Prim::Select, &[condition, then, otherwise]);
        self.knowledge[term].is_merge = true;
        term
    }

    /// The condition and the arms of a merge.
    pub fn as_merge(&self, term: Term) -> Option<[Term; 3]> {
        let args = &self.terms[term].args;
        self.knowledge[term]
            .is_merge
            .then(|| [args[0], args[1], args[2]])
    }

    /// Follows a term's outermost merges for as long as a formula decides them.
    pub(super) fn decided(&mut self, given: Formula, mut term: Term) -> Term {
        while let Some([condition, then, otherwise]) = self.as_merge(term) {
            let condition = self.formula(condition);
            match self.logic.settles(given, condition) {
                Some(value) => term = if value { then } else { otherwise },
                None => break,
            }
        }
        term
    }

    /// A term that equals this one wherever a mask is true, without the arms that the mask rules out.
    pub fn under(&mut self, given: Term, term: Term) -> Term {
        if !self.knowledge[term].is_merge || self.is_never(given) {
            return term;
        }
        let formula = self.formula(given);
        if let Some(&known) = self.restricted.get(&(formula, term)) {
            return known;
        }
        let restricted = self.restrict(given, given, term, MERGE_DEPTH);
        *self.restricted.entry((formula, term)).or_insert(restricted)
    }

    /// A register's older values lie down the second arms, where `left` says which lanes no newer one has covered.
    fn restrict(&mut self, given: Term, left: Term, term: Term, depth: usize) -> Term {
        let formula = self.formula(left);
        let term = self.decided(formula, term);
        let Some([condition, then, otherwise]) = self.as_merge(term).filter(|_| depth > 0) else {
            return term;
        };
        let left = self.and_not(left, condition);
        let arms = [
            self.under(given, then),
            self.restrict(given, left, otherwise, depth - 1),
        ];
        if arms == [then, otherwise] {
            term
        } else {
            self.merge(condition, arms[0], arms[1])
        }
    }
}
