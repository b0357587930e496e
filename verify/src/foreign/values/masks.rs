//! Conditions, and the choices that they make.

use super::Values;
use crate::logic::{Formula, Logic};
use radsat_ir::eval::{TRUE, mask};
use radsat_ir::{Domain, Op, Permits, Prim, Term};

/// How far into a mask a known condition is pushed.
const DEPTH: usize = 4;

impl Values {
    pub fn truth(&mut self, value: bool) -> Term {
        self.constant(mask(value))
    }

    pub fn is_mask(&self, term: Term) -> bool {
        self.facts(term).is_mask()
    }

    pub fn is_never(&self, term: Term) -> bool {
        self.known(term) == Some(0)
    }

    pub fn not(&mut self, a: Term) -> Term {
        self.apply(Prim::Not, &[a])
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.apply(Prim::And, &[a, b])
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.apply(Prim::Or, &[a, b])
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        let not = self.not(b);
        self.and(a, not)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let not = self.not(a);
        self.or(not, b)
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.apply(Prim::Eq, &[a, b])
    }

    pub fn all_equal(&mut self, a: &[Term], b: &[Term]) -> Term {
        let always = self.truth(true);
        a.iter().zip(b).fold(always, |all, (&a, &b)| {
            let equal = self.equal(a, b);
            self.and(all, equal)
        })
    }

    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.apply(Prim::Select, &[condition, then, otherwise])
    }

    /// A mask of whether a word is not zero.
    pub fn nonzero(&mut self, word: Term) -> Term {
        if self.is_mask(word) {
            word
        } else {
            self.with(Prim::Ne, word, 0)
        }
    }

    fn formula(&mut self, mask: Term) -> Formula {
        if let Some(formula) = self.knowledge[mask].formula {
            return formula;
        }
        let formula = self.known(mask).map_or_else(
            || self.logic.atom(mask),
            |bits| Logic::constant(bits == TRUE),
        );
        self.masks.entry(formula).or_insert(mask);
        *self.knowledge[mask].formula.insert(formula)
    }

    /// The value of a mask wherever another is true, if logic alone settles it.
    pub fn settles(&mut self, given: Term, mask: Term) -> Option<bool> {
        let (given, mask) = (self.formula(given), self.formula(mask));
        self.logic.settles(given, mask)
    }

    /// The operation and the operands of a mask that is made of masks.
    fn connective(&self, term: Term) -> Option<(Prim, Vec<Term>)> {
        let node = &self.terms[term];
        let Op::Prim(prim, _) = node.op else {
            return None;
        };
        self.connects(prim, &node.args)
            .then(|| (prim, node.args.to_vec()))
    }

    pub(super) fn connects(&self, prim: Prim, args: &[Term]) -> bool {
        matches!(
            prim,
            Prim::And | Prim::Or | Prim::Xor | Prim::Not | Prim::Select
        ) && args.iter().all(|&arg| self.is_mask(arg))
    }

    /// The first term that was made of the same Boolean function.
    pub(super) fn connect(&mut self, prim: Prim, args: &[Term]) -> Term {
        let op = Op::Prim(prim, Permits::empty());

        let [no, yes] = [false, true].map(|value| {
            let constant = self.truth(value);
            self.formula(constant)
        });
        let parts: Vec<Formula> = args.iter().map(|&arg| self.formula(arg)).collect();
        let choice = match prim {
            Prim::And => [parts[0], parts[1], no],
            Prim::Or => [parts[0], yes, parts[1]],
            Prim::Not => [parts[0], no, yes],
            Prim::Xor => match self.logic.choose([parts[1], no, yes]) {
                Some(opposite) => [parts[0], opposite, parts[1]],
                None => return self.make(op, args),
            },
            _ => [parts[0], parts[1], parts[2]],
        };
        let Some(formula) = self.logic.choose(choice) else {
            return self.make(op, args);
        };
        let term = self
            .masks
            .get(&formula)
            .copied()
            .unwrap_or_else(|| self.make(op, args));
        self.knowledge[term].formula = Some(formula);
        *self.masks.entry(formula).or_insert(term)
    }

    /// A term that equals this one wherever a mask is true, without the choices that the mask settles.
    pub fn under(&mut self, given: Term, term: Term) -> Term {
        if self.known(given).is_some() {
            term
        } else {
            self.restrict(given, term, DEPTH)
        }
    }

    fn restrict(&mut self, given: Term, mut term: Term, depth: usize) -> Term {
        while let Some([condition, then, otherwise]) = self.operands(Prim::Select, term)
            && let Some(value) = self.settles(given, condition)
        {
            term = if value { then } else { otherwise };
        }
        if !self.is_mask(term) {
            return term;
        }
        match (self.settles(given, term), self.connective(term)) {
            (Some(value), _) => self.truth(value),
            (_, Some((prim, args))) if depth > 0 => {
                let args: Vec<Term> = args
                    .into_iter()
                    .map(|arg| self.restrict(given, arg, depth - 1))
                    .collect();
                self.apply(prim, &args)
            }
            _ => term,
        }
    }

    /// A choice between words that are not both masks.
    pub(super) fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if let Some(bits) = self.known(condition) {
            return if bits == 0 { otherwise } else { then };
        }
        let (formula, opposite) = (self.formula(condition), self.not(condition));
        if self.logic.is_negative(formula) {
            return self.select(opposite, otherwise, then);
        }
        let arms = [self.under(condition, then), self.under(opposite, otherwise)];
        if arms != [then, otherwise] {
            return self.select(condition, arms[0], arms[1]);
        }
        for (given, inner, other) in [(condition, then, otherwise), (opposite, otherwise, then)] {
            match self.operands(Prim::Select, inner) {
                Some([second, word, shared]) if shared == other => {
                    let both = self.and(given, second);
                    return self.select(both, word, other);
                }
                Some([second, shared, word]) if shared == other => {
                    let both = self.and_not(given, second);
                    return self.select(both, word, other);
                }
                _ => {}
            }
        }
        self.make(
            Op::Prim(Prim::Select, Permits::empty()),
            &[condition, then, otherwise],
        )
    }
}
