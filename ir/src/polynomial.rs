//! Decides whether one sum of products is a regrouping of another, by multiplying both out.
//!
//! `(p * q + r * s) * v` and `p * (q * v) + r * (s * v)` both give the monomials `pqv` and `rsv`.
//!
//! # Why this is sound
//!
//! Multiplying out uses four laws, each in both directions: sums and products commute and associate, which `reassoc`
//! allows; a negation moves through a product or a sum, which needs `nsz` too; a product distributes over a sum, which
//! needs `ninf` too; and a factor of 1 does nothing. Nothing cancels, and no constants are combined: a constant other
//! than 1 is a variable with a sign. So both sides read the same operands, a NaN in one of them reaches both results,
//! and `nnan` is not needed.
//!
//! Each operation that is taken apart on the old side must carry those permissions. One on the new side may carry no
//! others, just as on the right side of a rule, and it may carry fewer.

use crate::{Node, Op, Permits, Prim, Term, eval};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// What any regrouping needs.
pub const REGROUPING: Permits = Permits::REASSOC.union(Permits::NSZ);
/// Multiplying out takes exponential room, so it gives up past so many monomials, or so many factors in one.
const MAX_MONOMIALS: usize = 1 << 13;
const MAX_DEGREE: usize = 64;

/// The classes of equal terms in which the two sides lie.
pub trait Classes {
    fn node(&self, term: Term) -> Node;
    /// One name for all the terms of a class.
    fn find(&self, term: Term) -> Term;
    fn constant(&self, term: Term) -> Option<u32>;
}

/// The claim that one value may be computed as another.
#[derive(Clone, Debug)]
pub struct Regrouping {
    pub permits: Permits,
    /// The operations to take apart on each side, operands first. Any other operand is a variable.
    pub old: Vec<Term>,
    pub new: Vec<Term>,
}

impl Regrouping {
    /// Whether it shows that `to` is allowed in place of `from`.
    pub fn holds(&self, classes: &impl Classes, from: Term, to: Term) -> bool {
        let sides = || {
            let root = *self.old.last()?;
            let Op::Prim(prim, _) = classes.node(root).op else {
                return None;
            };
            (prim != Prim::FNeg && classes.find(root) == classes.find(from)).then_some(())?;
            let side = || Side {
                classes,
                permits: self.permits,
                is_gradual: prim.is_gradual(),
                known: FxHashMap::default(),
            };
            let old = side().multiply_out(&self.old, from, |own| own.contains(self.permits))?;
            let new = side().multiply_out(&self.new, to, |own| is_within(own, self.permits))?;
            Some(old == new)
        };
        self.permits.contains(REGROUPING) && sides() == Some(true)
    }
}

/// An operation that carries `own` has no result that `permits` would not allow it.
pub fn is_within(own: Permits, permits: Permits) -> bool {
    match permits.contains(Permits::REASSOC | Permits::CONTRACT) {
        true => permits.contains(own - Permits::DOT),
        false => permits.contains(own),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variable {
    Class(Term),
    Magnitude(u32),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Monomial {
    is_negated: bool,
    /// In order.
    factors: SmallVec<[Variable; 5]>,
}

type Polynomial = Vec<Monomial>;

struct Side<'a, C> {
    classes: &'a C,
    permits: Permits,
    is_gradual: bool,
    known: FxHashMap<Term, Polynomial>,
}

impl<C: Classes> Side<'_, C> {
    fn multiply_out(
        mut self,
        operations: &[Term],
        result: Term,
        is_permitted: impl Fn(Permits) -> bool,
    ) -> Option<Polynomial> {
        for &term in operations {
            let node = self.classes.node(term);
            let Op::Prim(prim, own) = node.op else {
                return None;
            };
            let is_alike = prim.is_gradual() == self.is_gradual;
            (prim == Prim::FNeg || is_alike && is_permitted(own)).then_some(())?;
            let polynomial = self.operation(prim, &node.args)?;
            (polynomial.len() <= MAX_MONOMIALS).then_some(())?;
            self.known.insert(self.classes.find(term), polynomial);
        }
        let mut polynomial = self.operand(result);
        polynomial.sort_unstable();
        Some(polynomial)
    }

    fn operand(&self, term: Term) -> Polynomial {
        let class = self.classes.find(term);
        if let Some(known) = self.known.get(&class) {
            return known.clone();
        }
        let constant = self.classes.constant(term);
        let factors = match constant.map(|bits| bits & !eval::SIGN) {
            Some(eval::ONE) => smallvec![],
            Some(magnitude) => smallvec![Variable::Magnitude(magnitude)],
            None => smallvec![Variable::Class(class)],
        };
        vec![Monomial {
            is_negated: constant.is_some_and(|bits| bits & eval::SIGN != 0),
            factors,
        }]
    }

    fn operation(&self, prim: Prim, args: &[Term]) -> Option<Polynomial> {
        let operand = |n: usize| self.operand(args[n]);
        let plus = |mut sum: Polynomial, n: usize| {
            sum.extend(operand(n));
            sum
        };
        match prim.flushing() {
            Prim::FNeg => {
                let mut negated = operand(0);
                negated.iter_mut().for_each(|it| it.is_negated ^= true);
                Some(negated)
            }
            Prim::FAdd => Some(plus(operand(0), 1)),
            Prim::FMul => self.product(&operand(0), &operand(1)),
            Prim::Fma if self.permits.contains(Permits::CONTRACT) => {
                Some(plus(self.product(&operand(0), &operand(1))?, 2))
            }
            _ => None,
        }
    }

    fn product(&self, left: &Polynomial, right: &Polynomial) -> Option<Polynomial> {
        let size = left.len() * right.len();
        let may_distribute = self.permits.contains(Permits::NINF);
        (size == 1 || may_distribute && size <= MAX_MONOMIALS).then_some(())?;
        let times = |(a, b): (&Monomial, &Monomial)| {
            let mut factors = a.factors.clone();
            factors.extend_from_slice(&b.factors);
            factors.sort_unstable();
            (factors.len() <= MAX_DEGREE).then_some(Monomial {
                is_negated: a.is_negated != b.is_negated,
                factors,
            })
        };
        itertools::iproduct!(left, right).map(times).collect()
    }
}
