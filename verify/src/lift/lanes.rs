//! What one lane can know of the others.
//!
//! The lane that is followed is any of those that were launched, so a term for its bit of a mask is also the term for
//! each other launched lane's, over that lane's own inputs.

use super::{Leaf, Store};
use crate::logic::Formula;
use radsat_ir::{Domain, Index, Input, Op, Prim, Term, Terms};
use rustc_hash::FxHashMap;

/// A set of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    /// A mask of whether the followed lane is in it.
    pub own: Term,
    /// The same for any lane that was not launched, such as one that only fills a quad.
    pub outside: Term,
}

impl Lanes {
    pub fn bits(self) -> [Term; 2] {
        [self.own, self.outside]
    }

    /// The set whose bits are a function of those of two others.
    pub(super) fn zip(self, other: Lanes, mut bit: impl FnMut(Term, Term) -> Term) -> Lanes {
        Lanes {
            own: bit(self.own, other.own),
            outside: bit(self.outside, other.outside),
        }
    }
}

impl Store {
    /// The launched lanes for which a mask is true.
    pub(super) fn launched(&mut self, own: Term) -> Lanes {
        Lanes {
            own,
            outside: self.truth(false),
        }
    }

    /// A mask of whether the set has any lane.
    pub(super) fn any(&mut self, lanes: Lanes) -> Term {
        let [other, outside] = lanes.bits().map(|mask| self.in_some_lane(mask));
        let others = self.or(other, outside);
        let any = self.or(lanes.own, others);
        self.shared(any)
    }

    /// A mask in a lane where it is true, if there is one. What differs between lanes is unknown there.
    fn in_some_lane(&mut self, mask: Term) -> Term {
        let formula = self.formula(mask);
        if let Some(&known) = self.elsewhere.get(&formula) {
            return known;
        }
        let other = self.renamed(formula, &mut FxHashMap::default());
        *self.elsewhere.entry(formula).or_insert(other)
    }

    fn renamed(&mut self, formula: Formula, done: &mut FxHashMap<Formula, Term>) -> Term {
        if let Some(&known) = done.get(&formula) {
            return known;
        }
        let own = self.term(formula);
        let other = match self.logic.split(formula) {
            _ if self.is_uniform(own) => own,
            Some((atom, arms)) if atom != own => {
                let atom = self.formula(atom);
                let [otherwise, then, atom] =
                    [arms[0], arms[1], atom].map(|part| self.renamed(part, done));
                self.choose(atom, then, otherwise)
            }
            _ => self.fresh_mask(true),
        };
        *done.entry(formula).or_insert(other)
    }

    /// The two words of a set.
    pub(super) fn halves(&mut self, lanes: Lanes) -> [Term; 2] {
        if lanes.own == lanes.outside && self.is_uniform(lanes.own) {
            return [lanes.own; 2];
        }
        if let Some(&known) = self.halves.get(&lanes) {
            return known;
        }
        let halves = [false, true].map(|is_high| self.variable(Leaf::Half(lanes, is_high)).1);
        *self.halves.entry(lanes).or_insert(halves)
    }

    fn as_half(&self, word: Term) -> Option<(Lanes, bool)> {
        let Op::Var(var) = self.terms[word].op else {
            return None;
        };
        match self.leaves[var] {
            Leaf::Half(lanes, is_high) => Some((lanes, is_high)),
            Leaf::Word { .. } => None,
        }
    }

    /// The set that two words were made from.
    pub(super) fn set_of(&mut self, [low, high]: [Term; 2]) -> Option<Lanes> {
        match [low, high].map(|word| self.as_half(word)) {
            [Some((lanes, false)), Some((same, true))] if lanes == same => return Some(lanes),
            _ if low == high && self.facts(low).is_mask() => {
                return Some(Lanes {
                    own: low,
                    outside: low,
                });
            }
            _ => {}
        }
        let selected = |word: Term| {
            let node = &self.terms[word];
            matches!(node.op, Op::Prim(Prim::Select, _)).then(|| [0, 1, 2].map(|n| node.args[n]))
        };
        let [condition, a, b] = selected(low)?;
        let [_, c, d] = selected(high).filter(|parts| parts[0] == condition)?;
        let [then, otherwise] = [self.set_of([a, c]), self.set_of([b, d])];
        then.or(otherwise)?;
        let then = then.unwrap_or_else(|| self.bits_of([a, c]));
        let otherwise = otherwise.unwrap_or_else(|| self.bits_of([b, d]));
        Some(then.zip(otherwise, |x, y| {
            self.apply(Prim::Select, &[condition, x, y])
        }))
    }

    /// The set that any two words name.
    pub(super) fn lanes_of(&mut self, words: [Term; 2]) -> Lanes {
        self.set_of(words).unwrap_or_else(|| self.bits_of(words))
    }

    fn bits_of(&mut self, [low, high]: [Term; 2]) -> Lanes {
        let [zero, one] = [0, 1].map(|bits| self.constant(bits));
        let lane = self.input(Input::Lane);
        let moved = self.apply(Prim::LShr64, &[zero, low, high, lane]);
        let bit = self.apply(Prim::And, &[moved, one]);
        Lanes {
            own: self.apply(Prim::Ne, &[bit, zero]),
            outside: self.fresh_mask(false),
        }
    }

    /// A word is half of a set of lanes, or is made directly from one.
    pub(super) fn mentions_lanes(&self, word: Term) -> bool {
        let mut parts = self.terms[word].args.iter().chain([&word]);
        parts.any(|&part| self.as_half(part).is_some())
    }

    /// Lanes leave a loop on different trips, so afterwards they need not agree on what was made in it.
    pub(super) fn part_lanes(&mut self, since: Term) {
        for (term, is_uniform) in parted(&self.terms, since, |term| self.is_uniform(term)) {
            self.knowledge[term].is_uniform = is_uniform;
        }
        self.elsewhere.retain(|_, other| *other < since);
    }
}

/// Whether each term from one on is the same in every lane, if no variable among them is.
pub fn parted(
    terms: &Terms,
    since: Term,
    was_uniform: impl Fn(Term) -> bool,
) -> FxHashMap<Term, bool> {
    let mut answers = FxHashMap::default();
    for (term, node) in terms.nodes().entries().skip(since.index()) {
        let is_uniform = |arg: &Term| {
            answers
                .get(arg)
                .copied()
                .unwrap_or_else(|| was_uniform(*arg))
        };
        let answer = match node.op {
            Op::Var(_) => false,
            Op::Prim(..) => node.args.iter().all(is_uniform),
            _ => was_uniform(term),
        };
        answers.insert(term, answer);
    }
    answers
}
