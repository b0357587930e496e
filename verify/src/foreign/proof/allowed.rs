//! Reads a binary's value back as one that rewriting has shown the source to allow.
//!
//! The rewriting is the compiler's own, and is replayed and proved as for a compilation. It is what lets a binary
//! regroup, contract or approximate floats as far as the source's permissions go.

use super::Proof;
use crate::closure::{Closure, orders};
use crate::foreign::solver::Effort;
use crate::{Basis, Replay};
use radsat_ir::{Domain, Function, Node, Op, Permits, Prim, Term};
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub struct Allowances {
    /// For a class, a value of the binary and a mask that is given.
    answers: FxHashMap<[Term; 3], Option<Basis>>,
    /// The first of the source's own terms in each class.
    originals: FxHashMap<Term, Term>,
}

impl Allowances {
    pub fn new(function: &Function, replay: Option<&Replay>) -> Allowances {
        let classes = |replay: &Replay| {
            function
                .terms
                .nodes()
                .ids()
                .rev()
                .map(|term| (replay.closure.find(term), term))
                .collect()
        };
        Allowances {
            originals: replay.map(classes).unwrap_or_default(),
            answers: FxHashMap::default(),
        }
    }

    /// A variable has been given another value.
    pub fn forget(&mut self) {
        self.answers.clear();
    }
}

impl<'a> Proof<'a> {
    /// A value of the binary may stand for a term of the source, wherever a mask is true.
    pub(super) fn allows(&mut self, term: Term, value: Term, given: Term) -> bool {
        let basis = self
            .means
            .replay
            .and_then(|replay| self.within(&replay.closure, term, value, given));
        basis.map(|basis| self.basis = self.basis | basis).is_some()
    }

    /// Where permissions end in a condition or an integer, the binary's form of that takes the place of the source's.
    pub(super) fn adopted(&mut self, term: Term, own: Term) -> Term {
        let Op::Prim(prim, _) = self.function.terms[term].op else {
            return own;
        };
        let is_mask = self.values.is_mask(own);
        let ends = (is_mask || prim.reads_floats() && !prim.gives_float())
            && self.translation.is_loose[term];
        let is_division = matches!(prim, Prim::UDiv | Prim::URem | Prim::SDiv | Prim::SRem);
        let Some(replay) = self
            .means
            .replay
            .filter(|_| own >= self.frontier && (ends || is_division))
        else {
            return own;
        };
        // The binary may have only the opposite of a condition.
        let (closure, strict) = (&replay.closure, |prim| Op::Prim(prim, Permits::empty()));
        let (class, zero) = (closure.find(term), closure.lookup(Op::Const(0), &[]));
        let opposites = [
            closure.lookup(strict(Prim::Not), &[class]),
            zero.and_then(|zero| closure.lookup(strict(Prim::Eq), &[class, zero])),
        ];
        let by_opposite = |proof: &mut Self| {
            let like = proof.values.not(own);
            let found = opposites
                .into_iter()
                .flatten()
                .find_map(|class| proof.allowed_like(class, like))?;
            Some(proof.values.not(found))
        };
        self.allowed_like(term, own)
            .or_else(|| is_mask.then(|| by_opposite(self))?)
            .unwrap_or(own)
    }

    /// A value of the binary that a class allows, among those that look like a term.
    fn allowed_like(&mut self, class: Term, like: Term) -> Option<Term> {
        let (always, samples) = (self.values.truth(true), *self.values.samples(like));
        let likeness = |value: Term| {
            self.values
                .samples(value)
                .iter()
                .zip(samples)
                .filter(|(a, b)| **a == *b)
                .count()
        };
        let values = self
            .values
            .terms
            .nodes()
            .ids()
            .take_while(|&value| value < self.frontier);
        let alike: Vec<Term> = values
            .filter(|&value| 2 * likeness(value) > samples.len())
            .collect();
        alike
            .into_iter()
            .find(|&value| self.allows(class, value, always))
    }

    fn within(
        &mut self,
        closure: &'a Closure,
        class: Term,
        value: Term,
        given: Term,
    ) -> Option<Basis> {
        let key = [closure.find(class), self.values.under(given, value), given];
        if let Some(&answer) = self.allowances.answers.get(&key) {
            return answer;
        }
        // A question that leads back to itself has the answer no.
        self.allowances.answers.insert(key, None);
        let forms = self.values.forms.get(&key[1]).cloned().unwrap_or_default();
        let answer = closure
            .members(class)
            .find_map(|(node, basis)| {
                Some(basis | self.as_node(closure, node, key[1], &forms, given)?)
            })
            .or_else(|| self.as_original(closure, key))
            .or_else(|| {
                closure.members(class).find_map(|(node, basis)| {
                    Some(basis | self.by_cases(closure, node, key[1], given)?)
                })
            });
        self.allowances.answers.insert(key, answer);
        answer
    }

    fn as_node(
        &mut self,
        closure: &'a Closure,
        node: &Node,
        value: Term,
        forms: &[Node],
        given: Term,
    ) -> Option<Basis> {
        let leaf = match node.op {
            Op::Const(bits) => self.values.constant(bits),
            Op::Input(input) => self.values.input(input),
            Op::Var(var) => self.translation.value(var)?,
            Op::Undef => return None,
            Op::Prim(prim, _) => {
                let alike = forms
                    .iter()
                    .filter(|form| matches!(form.op, Op::Prim(own, _) if own == prim));
                return itertools::iproduct!(alike, orders(node).collect::<Vec<_>>()).find_map(
                    |(form, order)| {
                        let mut pairs = order.iter().zip(&form.args);
                        pairs.try_fold(Basis::default(), |basis, (&class, &arg)| {
                            Some(basis | self.within(closure, class, arg, given)?)
                        })
                    },
                );
            }
        };
        (self.values.under(given, leaf) == value).then(Basis::default)
    }

    /// The value is what one of the source's own terms has already been found to be.
    fn as_original(
        &mut self,
        closure: &Closure,
        [class, value, given]: [Term; 3],
    ) -> Option<Basis> {
        closure.family(class).iter().find_map(|&(member, basis)| {
            let term = *self.allowances.originals.get(&member)?;
            let own = self.translation.translated(term)?;
            let own = self.values.under(given, own);
            let same = self.values.equal(own, value);
            let claim = self.values.implies(given, same);
            let is_worth_asking = own == value
                || !self.translation.is_loose[term]
                    && self.values.samples(own) == self.values.samples(value);
            (is_worth_asking && self.proves(claim, Effort::Glance)).then_some(basis)
        })
    }

    /// A choice of the source's, arm by arm. The binary may have made it by its active mask.
    fn by_cases(
        &mut self,
        closure: &'a Closure,
        node: &Node,
        value: Term,
        given: Term,
    ) -> Option<Basis> {
        let (Op::Prim(Prim::Select, _), &[condition, then, otherwise]) = (node.op, &node.args[..])
        else {
            return None;
        };
        let condition = self
            .translation
            .translated(*self.allowances.originals.get(&condition)?)?;
        let condition = self.values.nonzero(condition);
        let arms = [
            (then, self.values.and(given, condition)),
            (otherwise, self.values.and_not(given, condition)),
        ];
        let is_settled = arms.iter().any(|arm| self.values.is_never(arm.1));
        (is_settled || self.values.operands::<3>(Prim::Select, value).is_some()).then_some(())?;
        arms.into_iter()
            .try_fold(Basis::default(), |basis, (arm, given)| {
                Some(if self.values.is_never(given) {
                    basis
                } else {
                    basis | self.within(closure, arm, value, given)?
                })
            })
    }
}
