//! Sets of lanes as words, and a lane's place in one.

use super::{Lanes, Leaf, Values};
use crate::lift::parted;
use radsat_ir::{Domain, Input, Op, Prim, Term};

impl Values {
    /// The launched lanes for which a mask is true.
    pub fn launched(&mut self, own: Term) -> Lanes {
        Lanes {
            own,
            outside: self.truth(false),
        }
    }

    /// The two words of a set.
    pub fn halves(&mut self, lanes: Lanes) -> [Term; 2] {
        if lanes.own == lanes.outside && self.is_uniform(lanes.own) {
            return [lanes.own; 2];
        }
        [false, true].map(|is_high| self.named(Leaf::Half(lanes, is_high)))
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
        for (term, is_uniform) in parted(&self.terms, since, |term| self.is_uniform(term)) {
            self.knowledge[term].is_uniform = is_uniform;
        }
    }
}
