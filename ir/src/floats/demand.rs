//! Demand analysis: how much of each value must survive regrouping, for a finite result to stay finite.
//!
//! A divisor must stay on its side of zero. That is so whatever the order of a product's factors, or of the terms of a
//! sum that all have one sign, so those pass the same demand on. A sum whose terms may cancel has the right sign only
//! if it has the right value, and that is demanded of all that feeds it.

use super::flow::{Flow, Origin};
use super::pole::Pole;
use super::range::{Range, is_square};
use crate::Prim::{self, *};
use crate::{IndexVec, Op, Term, Terms};

/// A constant in a sum is there to be lost to rounding, or to survive it, if it is outside this range: an epsilon such
/// as 1e-3, or the 2^22 and more that round a float to a whole number.
const PLAIN_CONSTANTS: std::ops::Range<f32> = 0.001_01..4_194_304.0;

/// Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    #[default]
    Nothing,
    /// If it is not negative as written, it must not become so.
    NotNegative,
    /// It must stay negative, zero or positive.
    Sign,
    /// It must be rounded as written.
    Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub need: Need,
    /// The sign of a zero in it may become the sign of an infinity.
    pub sign_of_zero: bool,
    /// Something after it may make a finite result of an infinity in it.
    is_absorbed: bool,
}

impl Demand {
    fn and(self, other: Demand) -> Demand {
        Demand {
            need: self.need.max(other.need),
            sign_of_zero: self.sign_of_zero || other.sign_of_zero,
            is_absorbed: self.is_absorbed || other.is_absorbed,
        }
    }
}

impl From<Need> for Demand {
    fn from(need: Need) -> Demand {
        Demand {
            need,
            ..Demand::default()
        }
    }
}

pub fn demands(
    terms: &Terms,
    flow: &Flow,
    ranges: &IndexVec<Term, Range>,
) -> IndexVec<Term, Demand> {
    let demands = IndexVec::filled(Demand::default(), ranges.len());
    // Users come before operands, so outside loops each term is taken about once.
    let mut analysis = Analysis {
        terms,
        flow,
        ranges,
        demands,
        memory: Demand::default(),
        work: terms.nodes().ids().collect(),
    };
    if flow
        .results
        .iter()
        .any(|&result| analysis.may_go_wrong(result))
    {
        flow.guards
            .iter()
            .for_each(|&guard| analysis.ask(guard, Need::Value.into()));
    }
    while let Some(term) = analysis.work.pop_last() {
        analysis.pass_on(term);
    }
    analysis.demands
}

/// Whether each term is computed from a constant below [`PLAIN_CONSTANTS`], and so may be as small as a power of it.
pub fn epsilons(terms: &Terms) -> IndexVec<Term, bool> {
    let is_tiny =
        |bits| (f32::MIN_POSITIVE..PLAIN_CONSTANTS.start).contains(&f32::from_bits(bits).abs());
    let mut has_epsilon = IndexVec::<Term, bool>::default();
    for node in terms.nodes().iter() {
        let is_small = |&arg: &Term| has_epsilon[arg] || terms.as_const(arg).is_some_and(is_tiny);
        let own = node.args.iter().any(is_small);
        has_epsilon.push(own);
    }
    has_epsilon
}

fn is_exponential(prim: Prim) -> bool {
    matches!(Pole::of(prim), Some((Pole::Exponential(_), _)))
}

struct Analysis<'a> {
    terms: &'a Terms,
    flow: &'a Flow,
    ranges: &'a IndexVec<Term, Range>,
    demands: IndexVec<Term, Demand>,
    /// What has been asked of all that is stored.
    memory: Demand,
    work: std::collections::BTreeSet<Term>,
}

impl Analysis<'_> {
    fn ask(&mut self, term: Term, demand: Demand) {
        let all = self.demands[term].and(demand);
        if std::mem::replace(&mut self.demands[term], all) != all {
            self.work.insert(term);
        }
    }

    /// It is computed, and may come out as NaN or infinity. A condition over it may be there to prevent that.
    fn may_go_wrong(&self, term: Term) -> bool {
        !self.ranges[term].is_finite() && self.terms.as_const(term).is_none()
    }

    fn pass_on(&mut self, term: Term) {
        let (node, flow) = (&self.terms[term], self.flow);
        match node.op {
            Op::Prim(prim, _) => {
                let prim = prim.flushing();
                self.demands[term].need = self.own_need(term, prim, &node.args);
                for (n, &arg) in node.args.iter().enumerate() {
                    let demand = self
                        .inherited(term, prim, &node.args, n)
                        .and(self.at_pole(term, prim, &node.args, n));
                    self.ask(arg, demand);
                }
            }
            Op::Var(var) => {
                let own = self.demands[term];
                let whole = if own.need == Need::Nothing {
                    own
                } else {
                    Demand {
                        need: Need::Value,
                        ..own
                    }
                };
                match &flow.origins[var] {
                    Origin::Carried(ends) => ends.iter().for_each(|&end| self.ask(end, own)),
                    Origin::Lanes(args) => args.iter().for_each(|&arg| self.ask(arg, whole)),
                    Origin::Memory if self.memory.and(whole) != self.memory => {
                        self.memory = self.memory.and(whole);
                        flow.stored
                            .iter()
                            .for_each(|&stored| self.ask(stored, whole));
                    }
                    Origin::Memory | Origin::Outside => {}
                }
            }
            Op::Const(_) | Op::Input(_) | Op::Undef => {}
        }
    }

    /// It is a constant outside [`PLAIN_CONSTANTS`], or the product of one above them, as in `mix(1e8, b, t)`.
    fn is_out_of_scale(&self, term: Term) -> bool {
        let size = |own: Term| {
            self.terms
                .as_const(own)
                .map(|bits| f32::from_bits(bits).abs())
        };
        let node = &self.terms[term];
        match node.op {
            Op::Prim(FMul | GMul, _) => node
                .args
                .iter()
                .any(|&factor| size(factor) >= Some(PLAIN_CONSTANTS.end)),
            _ => size(term).is_some_and(|size| size != 0.0 && !PLAIN_CONSTANTS.contains(&size)),
        }
    }

    /// What was asked of an operation, raised to the least that it can promise.
    fn own_need(&self, term: Term, prim: Prim, args: &[Term]) -> Need {
        let may_cancel = || {
            let [a, b] = [0, 1].map(|n| self.ranges[args[n]]);
            a.may_be_negative() && b.may_be_positive() || a.may_be_positive() && b.may_be_negative()
        };
        let asked = match self.demands[term].need {
            Need::Nothing if prim == FAdd && args.iter().any(|&arg| self.is_out_of_scale(arg)) => {
                Need::Sign
            }
            Need::NotNegative if self.ranges[term].may_be_negative() => Need::Sign,
            need => need,
        };
        match prim {
            _ if asked == Need::Nothing => asked,
            FAdd if may_cancel() => Need::Value,
            FAdd | FMul | FMulLegacy | FNeg | FAbs | Canon | Loose | Select | FMin | FMax | Sat => {
                asked
            }
            _ if Pole::of(prim).is_some_and(|(pole, _)| !matches!(pole, Pole::Logarithm(_))) => {
                asked
            }
            _ => Need::Value,
        }
    }

    /// What an operation asks of an operand so as to meet its own demand.
    fn inherited(&self, term: Term, prim: Prim, args: &[Term], n: usize) -> Demand {
        let own = self.demands[term];
        let forgets_sign =
            is_square(prim, args) || matches!(prim, FAbs | Sat | Pow) || is_exponential(prim);
        let is_test = prim.compares() || prim == Select && n == 0;
        let need = match own.need {
            Need::Nothing => Need::Nothing,
            Need::Value if prim.compares() && self.is_zero(args[args.len() - 1 - n]) => Need::Sign,
            _ if is_test => Need::Value,
            Need::Value => Need::Value,
            Need::NotNegative if forgets_sign => Need::Nothing,
            need => self.need_of_operand(need, prim, args, n),
        };
        // A zero that is added to what is not zero leaves no trace of its sign.
        let is_swamped = prim == FAdd && !self.ranges[args[1 - n]].may_be_zero();
        let keeps_zero =
            !forgets_sign && !is_test && !is_swamped && self.ranges[term].may_be_zero();
        Demand {
            need,
            sign_of_zero: own.sign_of_zero && keeps_zero,
            is_absorbed: own.is_absorbed && !is_test,
        }
    }

    fn is_zero(&self, term: Term) -> bool {
        self.terms
            .as_const(term)
            .is_some_and(|bits| f32::from_bits(bits) == 0.0)
    }

    /// For the two needs that are about the sign.
    fn need_of_operand(&self, need: Need, prim: Prim, args: &[Term], n: usize) -> Need {
        // The first operand that alone keeps a sum or a maximum where it must be.
        let suffices = |&arg: &Term| {
            let range = self.ranges[arg];
            !range.may_be_negative()
                && !range.may_be_nan
                && (need == Need::NotNegative || !range.may_be_zero())
        };
        let constant = args
            .iter()
            .position(|arg| suffices(arg) && self.terms.as_const(*arg).is_some());
        let is_spare = constant
            .or_else(|| args.iter().position(suffices))
            .is_some_and(|chosen| chosen != n);
        match prim {
            FMax if is_spare => Need::Nothing,
            FAdd if is_spare => Need::NotNegative,
            _ if is_exponential(prim) => Need::Nothing,
            Pow if n == 1 => Need::Nothing,
            FNeg => Need::Sign,
            _ => need,
        }
    }

    /// What an operation asks of an operand whatever is asked of its result.
    fn at_pole(&self, term: Term, prim: Prim, args: &[Term], n: usize) -> Demand {
        let range = |n: usize| self.ranges[args[n]];
        let is_absorbed_infinity =
            self.demands[term].is_absorbed && self.ranges[term].may_be_infinite();
        let absorbs = Demand {
            is_absorbed: true,
            ..Demand::default()
        };
        let keeps_sign = Demand {
            need: Need::Sign,
            sign_of_zero: true,
            is_absorbed: true,
        };
        match Pole::of(prim).filter(|pole| pole.1 == n) {
            Some((Pole::Reciprocal | Pole::ReciprocalRoot, _)) => return keeps_sign,
            Some((Pole::Root, _)) => return Need::NotNegative.into(),
            Some((Pole::Logarithm(_), _)) => return Need::Sign.into(),
            Some((Pole::Exponential(_), _)) => return absorbs,
            Some((Pole::Power, _)) | None => {}
        }
        match (prim, n) {
            // Zero to a negative power is a division by zero.
            (Pow, _) if range(0).may_be_zero() && range(1).may_be_negative() => {
                absorbs.and(Need::Sign.into())
            }
            (Pow, 0) => absorbs.and(
                if range(1).may_be_negative() {
                    Need::Sign
                } else {
                    Need::NotNegative
                }
                .into(),
            ),
            // Beside an infinity, the other operand's sign decides between two infinities and NaN.
            (FMul, _) if is_absorbed_infinity && range(1 - n).may_be_infinite() => keeps_sign,
            (FDiv | FDivRounded, 0) if is_absorbed_infinity && range(1).may_be_zero() => keeps_sign,
            (Select, 0) if args[1..].iter().any(|&arm| self.may_go_wrong(arm)) => {
                Need::Value.into()
            }
            (FMin | FMax | Pow, _) => absorbs,
            _ => Demand::default(),
        }
    }
}
