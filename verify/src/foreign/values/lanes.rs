//! What one lane can know of the others.
//!
//! The lane that is followed is any of those that were launched, so a term for its bit of a mask is also the term for
//! each other launched lane's, over that lane's own inputs.

use super::{Leaf, Values};
use radsat_ir::{Domain, Input, Op, Prim, Term};
use rustc_hash::FxHashMap;

/// A set of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    /// A mask of whether the followed lane is in it.
    pub own: Term,
    /// The same for any lane that was not launched, such as one that only fills a quad.
    pub outside: Term,
}

impl Values {
    /// The launched lanes for which a mask is true.
    pub fn launched(&mut self, own: Term) -> Lanes {
        Lanes {
            own,
            outside: self.truth(false),
        }
    }

    /// A mask of whether the set has any lane.
    pub fn any(&mut self, lanes: Lanes) -> Term {
        let [other, outside] = [lanes.own, lanes.outside].map(|mask| self.in_some_lane(mask));
        let others = self.or(other, outside);
        self.or(lanes.own, others)
    }

    /// A mask in a lane where it is true, if there is one. What differs between lanes is unknown there.
    fn in_some_lane(&mut self, mask: Term) -> Term {
        if let Some(&known) = self.elsewhere.get(&mask) {
            return known;
        }
        let other = self.renamed(mask, &mut FxHashMap::default());
        *self.elsewhere.entry(mask).or_insert(other)
    }

    fn renamed(&mut self, mask: Term, done: &mut FxHashMap<Term, Term>) -> Term {
        if let Some(&known) = done.get(&mask) {
            return known;
        }
        let other = match self.connective(mask) {
            _ if self.is_uniform(mask) => mask,
            Some((prim, args)) => {
                let args: Vec<Term> = args
                    .into_iter()
                    .map(|arg| self.renamed(arg, done))
                    .collect();
                self.apply(prim, &args)
            }
            None => self.fresh_mask(true),
        };
        *done.entry(mask).or_insert(other)
    }

    /// The two words of a set.
    pub fn halves(&mut self, lanes: Lanes) -> [Term; 2] {
        if lanes.own == lanes.outside && self.is_uniform(lanes.own) {
            return [lanes.own; 2];
        }
        [false, true].map(|is_high| self.named(Leaf::Half(lanes, is_high)))
    }

    /// The set that two words were made from.
    pub fn set_of(&mut self, [low, high]: [Term; 2]) -> Option<Lanes> {
        match (self.leaf(low), self.leaf(high)) {
            (Some(&Leaf::Half(lanes, false)), Some(&Leaf::Half(same, true))) if lanes == same => {
                return Some(lanes);
            }
            _ if low == high && self.is_mask(low) => {
                return Some(Lanes {
                    own: low,
                    outside: low,
                });
            }
            _ => {}
        }
        let [condition, a, b] = self.operands(Prim::Select, low)?;
        let [_, c, d] = self
            .operands(Prim::Select, high)
            .filter(|parts| parts[0] == condition)?;
        match [self.set_of([a, c]), self.set_of([b, d])] {
            [None, None] => None,
            [then, otherwise] => {
                let then = then.unwrap_or_else(|| self.bits_of([a, c]));
                let otherwise = otherwise.unwrap_or_else(|| self.bits_of([b, d]));
                let own = self.select(condition, then.own, otherwise.own);
                Some(Lanes {
                    own,
                    outside: self.select(condition, then.outside, otherwise.outside),
                })
            }
        }
    }

    /// The set that any two words name.
    pub fn lanes_of(&mut self, words: [Term; 2]) -> Lanes {
        self.set_of(words).unwrap_or_else(|| self.bits_of(words))
    }

    fn bits_of(&mut self, [low, high]: [Term; 2]) -> Lanes {
        let (zero, lane) = (self.constant(0), self.input(Input::Lane));
        let moved = self.apply(Prim::LShr64, &[zero, low, high, lane]);
        let bit = self.with(Prim::And, moved, 1);
        Lanes {
            own: self.nonzero(bit),
            outside: self.fresh_mask(false),
        }
    }

    /// How many lanes of a set come before the followed one.
    pub fn rank(&mut self, lanes: Lanes) -> Term {
        let ([low, high], zero, lane) = (
            self.halves(lanes),
            self.constant(0),
            self.input(Input::Lane),
        );
        let below = self.apply(Prim::CountBelowLow, &[low, zero, lane]);
        self.apply(Prim::CountBelowHigh, &[high, below, lane])
    }

    pub fn count(&mut self, lanes: Lanes) -> Term {
        let counts = self
            .halves(lanes)
            .map(|half| self.apply(Prim::PopCount, &[half]));
        self.apply(Prim::Add, &counts)
    }

    /// A mask of whether the followed lane is the first of a set.
    pub fn leads(&mut self, lanes: Lanes) -> Term {
        let rank = self.rank(lanes);
        let is_first = self.with(Prim::Eq, rank, 0);
        self.and(lanes.own, is_first)
    }

    /// The set of launched lanes of which only the first can make a mask true.
    pub fn led_by(&mut self, mask: Term) -> Option<Lanes> {
        let counted =
            self.forms_of(Prim::CountBelowLow)
                .filter_map(|args| match self.leaf(args[0]) {
                    Some(&Leaf::Half(lanes, false)) if self.is_never(lanes.outside) => Some(lanes),
                    _ => None,
                });
        counted.collect::<Vec<_>>().into_iter().find(|&lanes| {
            let leads = self.leads(lanes);
            self.settles(mask, leads) == Some(true)
        })
    }

    fn forms_of(&self, prim: Prim) -> impl Iterator<Item = &[Term]> {
        let nodes = self.terms.nodes().iter();
        nodes
            .filter(move |node| matches!(node.op, Op::Prim(own, _) if own == prim))
            .map(|node| &node.args[..])
    }

    /// Says of a new variable that only one lane has it.
    pub fn share(&mut self, variable: Term) {
        self.knowledge[variable].is_uniform = true;
    }

    /// A word is half of a set of lanes, or is made directly from one.
    pub fn mentions_lanes(&self, word: Term) -> bool {
        self.terms[word]
            .args
            .iter()
            .chain([&word])
            .any(|&term| matches!(self.leaf(term), Some(Leaf::Half(..))))
    }

    /// A value in the first lane of a set, for a lane that is in the set.
    pub fn in_first(&mut self, value: Term, lanes: Lanes) -> Term {
        let (value, leads) = (self.under(lanes.own, value), self.leads(lanes));
        let first = self.under(leads, value);
        if self.is_uniform(first) {
            first
        } else {
            self.named(Leaf::Across(None, value, lanes))
        }
    }

    /// Lanes leave a loop on different trips, so afterwards they need not agree on what was made in it.
    pub fn part_lanes(&mut self, since: Term) {
        let made = self
            .terms
            .nodes()
            .entries()
            .filter(|&(term, _)| term >= since);
        for (term, node) in made.filter(|(_, node)| !matches!(node.op, Op::Const(_) | Op::Input(_)))
        {
            let is_uniform = !node.args.is_empty()
                && node.args.iter().all(|&arg| self.knowledge[arg].is_uniform);
            self.knowledge[term].is_uniform = is_uniform;
        }
    }
}
