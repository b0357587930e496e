//! Conditions on the followed lane. Each operation here gives the one term of its Boolean function, so two guards are
//! equal exactly when their terms are.

use super::Store;
use crate::logic::{Formula, Logic};
use radsat_ir::eval::TRUE;
use radsat_ir::{Domain, Index, Op, Prim, Term};
use smallvec::SmallVec;

impl Store {
    pub fn truth(&self, value: bool) -> Term {
        Term::new(value.into())
    }

    /// Whether a word is not zero.
    pub fn formula(&mut self, word: Term) -> Formula {
        if let Some(formula) = self.knowledge[word].formula {
            return formula;
        }
        let formula = if let Some(bits) = self.known(word) {
            Logic::constant(bits != 0)
        } else if self.facts(word).is_mask() {
            (self.connective(word).or_else(|| self.complement(word)))
                .unwrap_or_else(|| self.logic.atom(word))
        } else {
            let zero = self.constant(0);
            let is_set = self.apply(Prim::Ne, &[word, zero]);
            self.formula(is_set)
        };
        *self.knowledge[word].formula.insert(formula)
    }

    /// The formula of a comparison that is another's opposite. A branch may test one and a flag the other, and as two
    /// atoms each such pair would double the formulas that have both.
    fn complement(&mut self, mask: Term) -> Option<Formula> {
        let node = &self.terms[mask];
        let (Op::Prim(prim, _), &[a, b]) = (node.op, &node.args[..]) else {
            return None;
        };
        let opposite = match prim {
            Prim::Ne => self.apply(Prim::Eq, &[a, b]),
            Prim::FNe => self.apply(Prim::FEq, &[a, b]),
            Prim::UGe => self.apply(Prim::UGt, &[b, a]),
            Prim::SGe => self.apply(Prim::SGt, &[b, a]),
            _ => return None,
        };
        let [no, yes] = [false, true].map(Logic::constant);
        let opposite = self.formula(opposite);
        self.logic.choose([opposite, no, yes])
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
            [Some(0), Some(TRUE)] => self.apply(Prim::Not, &[atom]),
            [_, Some(0)] => self.apply(Prim::And, &[atom, then]),
            [Some(TRUE), _] => self.apply(Prim::Or, &[atom, otherwise]),
            _ => self.apply(Prim::Select, &[atom, then, otherwise]),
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

    /// Logic alone shows two masks to be equal wherever a third is true.
    pub fn agree(&mut self, given: Term, a: Term, b: Term) -> bool {
        let [given, a, b] = [given, a, b].map(|mask| self.formula(mask));
        self.logic.agree(given, a, b)
    }

    /// Logic alone shows a mask to be true wherever another is.
    pub fn entails(&mut self, given: Term, mask: Term) -> bool {
        let (given, mask) = (self.formula(given), self.formula(mask));
        self.logic.settles(given, mask) == Some(true)
    }
}
