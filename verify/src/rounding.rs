//! What each permission to round differently lets a rule do, after LLVM's language reference.
//!
//! | Flag | Permits | Proved by |
//! |---|---|---|
//! | `contract` | Fusing a product into a sum, or into the instruction before it | Unfusing the right side, then bits |
//! | `arcp` | `a / b` for `a * (1 / b)`, and `a / (b / c)` for `a * (c / b)`, both ways | Rewriting both sides so, then bits |
//! | `afn` | Another approximation of a function | Naming each function once, then bits; or the reals |
//! | `dot` | A dot instruction for a sum of products | Writing the right side's out, then bits |
//! | `reassoc` | What is algebraically the same, but for what the others name | The reals |
//!
//! The first four are rewrites, so a rule that uses them is one that is exact once they are undone.

use crate::statement::Statement;
use radsat_ir::eval::{ONE, SIGN};
use radsat_ir::{Domain, IndexVec, Op, Permits, Prim, Term};

fn is_division(prim: Prim) -> bool {
    matches!(prim.flushing(), Prim::FDiv | Prim::FDivRounded)
}

fn is_dot(prim: Prim) -> bool {
    matches!(
        prim,
        Prim::Dot2 | Prim::Dot3 | Prim::Dot4 | Prim::Dot4Legacy
    )
}

/// An instruction that comes near a mathematical function.
fn is_approximation(prim: Prim) -> bool {
    use Prim::*;
    matches!(prim, HwRcp | HwRsq | HwSqrt | HwExp2 | HwLog2 | HwFract)
}

impl Statement {
    /// The permissions to round that have something to act on here. The others excuse nothing.
    pub(crate) fn applicable(&self) -> Permits {
        let acts = |prim: Prim| match prim.flushing() {
            Prim::FAdd | Prim::FMul | Prim::FMulLegacy => Permits::REASSOC,
            Prim::Fma | Prim::HwScale => Permits::REASSOC | Permits::CONTRACT,
            _ if is_dot(prim) => Permits::REASSOC | Permits::CONTRACT | Permits::DOT,
            _ if is_division(prim) || prim == Prim::HwRcp => {
                Permits::REASSOC | Permits::ARCP | Permits::AFN
            }
            _ if prim.is_ideal() || is_approximation(prim) => Permits::REASSOC | Permits::AFN,
            _ => Permits::empty(),
        };
        self.operations().map(|entry| acts(entry.0)).collect()
    }

    /// Those of them that it has.
    pub(crate) fn rounding(&self) -> Permits {
        self.permits()
            .map_or(Permits::empty(), |permits| permits & self.applicable())
    }

    /// Its permissions let the right side round differently.
    pub fn rounds(&self) -> bool {
        !self.rounding().is_empty()
    }

    fn operation(&self, term: Term) -> Option<(Prim, &[Term])> {
        let Op::Prim(prim, _) = self.terms[term].op else {
            return None;
        };
        Some((prim, &self.terms[term].args))
    }

    fn is_reciprocal(&self, term: Term) -> bool {
        let is_one = |numerator| {
            self.terms
                .as_const(numerator)
                .is_some_and(|bits| bits & !SIGN == ONE)
        };
        self.operation(term)
            .is_some_and(|(prim, args)| prim == Prim::HwRcp || is_division(prim) && is_one(args[0]))
    }

    /// It is the value of a library function, for which `afn` takes any calculation that is the same over the reals.
    fn is_function(&self, term: Term) -> bool {
        match self.operation(term) {
            Some((Prim::FNeg | Prim::FAbs | Prim::Canon | Prim::Quiet, args)) => {
                self.is_function(args[0])
            }
            Some((prim, _)) if is_division(prim) => self.is_reciprocal(term),
            Some((prim, _)) => prim.is_ideal() || is_approximation(prim) && prim != Prim::HwFract,
            None => false,
        }
    }

    /// Whether the permissions let an operation count as unrounded. The reals know nothing of one that may not.
    pub(crate) fn may_be_unrounded(&self, prim: Prim, term: Term) -> bool {
        let has = |flags| {
            self.permits()
                .is_some_and(|permits| permits.contains(flags))
        };
        let is_new = !self.is_left(term);
        if is_new
            && prim.gradual() != prim
            && self.left_operations().any(|entry| entry.0.is_gradual())
        {
            // No flag permits flushing a denormal that the source keeps.
            return false;
        }
        let approximates = is_new
            && has(Permits::AFN)
            && self
                .observations
                .iter()
                .all(|seen| self.is_function(seen.left));
        let has_left_reciprocal = || {
            self.left_operations()
                .any(|entry| entry.0 == Prim::HwRsq || self.is_reciprocal(entry.2))
        };
        match prim.flushing() {
            _ if approximates => true,
            Prim::FAdd | Prim::FMul | Prim::FMulLegacy | Prim::HwScale => has(Permits::REASSOC),
            Prim::Fma => has(Permits::REASSOC | Permits::CONTRACT),
            Prim::HwFract => has(Permits::REASSOC | Permits::AFN),
            _ if is_dot(prim) => has(Permits::REASSOC | Permits::CONTRACT),
            _ if is_new
                && self.is_reciprocal(term)
                && !has(Permits::ARCP)
                && !has_left_reciprocal() =>
            {
                false
            }
            _ if is_approximation(prim) => has(Permits::AFN),
            _ if is_division(prim) => {
                has(Permits::REASSOC) || has(Permits::AFN) && self.is_reciprocal(term)
            }
            _ if prim.is_ideal() => has(Permits::REASSOC) || has(Permits::AFN),
            _ => true,
        }
    }

    /// The statement with more terms, and for each of its own the one that results from undoing these rewrites.
    pub(crate) fn undoing(&self, rewrites: Permits) -> (Statement, IndexVec<Term, Term>) {
        if rewrites.is_empty() {
            // Building the terms again would fold those that are there to test the folder.
            return (self.clone(), self.terms.nodes().ids().collect());
        }
        let is_gradual = self.operations().any(|entry| entry.0.is_gradual());
        let mut undoer = Undoer {
            statement: self.clone(),
            rewrites,
            is_gradual,
        };
        let mut undone = IndexVec::<Term, Term>::default();
        for term in self.terms.nodes().ids() {
            let own = self.operation(term).map_or(term, |(prim, args)| {
                let args: Vec<Term> = args.iter().map(|&arg| undone[arg]).collect();
                undoer.undo(prim, &args, !self.is_left(term))
            });
            undone.push(own);
        }
        (undoer.statement, undone)
    }
}

struct Undoer {
    statement: Statement,
    rewrites: Permits,
    is_gradual: bool,
}

impl Undoer {
    fn undo(&mut self, prim: Prim, args: &[Term], is_new: bool) -> Term {
        use Prim::*;
        let unfuses = is_new && self.rewrites.contains(Permits::CONTRACT);
        let renames = self.rewrites.contains(Permits::AFN);
        match prim.flushing() {
            Fma if unfuses => {
                let twin = |own: Prim| {
                    if prim.is_gradual() {
                        own.gradual()
                    } else {
                        own
                    }
                };
                let product = self.statement.apply(twin(FMul), &args[..2]);
                self.statement.apply(twin(FAdd), &[product, args[2]])
            }
            Dot2 | Dot3 | Dot4 if is_new && self.rewrites.contains(Permits::DOT) => {
                self.written_out(args)
            }
            HwScale if unfuses => self.scaled(args),
            FDiv | FDivRounded => {
                self.quotient(if renames { FDiv } else { prim }, args[0], args[1])
            }
            SqrtRounded | HwSqrt if renames => self.statement.apply(Sqrt, args),
            HwExp2 if renames => self.statement.apply(Exp2, args),
            HwLog2 if renames => self.statement.apply(Log2, args),
            HwRcp | HwRsq if renames => {
                let divisor = if prim == HwRsq {
                    self.statement.apply(Sqrt, args)
                } else {
                    args[0]
                };
                let one = self.statement.constant(ONE);
                self.quotient(FDiv, one, divisor)
            }
            HwFract if renames => {
                let floor = self.in_mode(Floor, args);
                let negated = self.statement.apply(FNeg, &[floor]);
                self.in_mode(FAdd, &[args[0], negated])
            }
            _ => self.statement.apply(prim, args),
        }
    }

    fn in_mode(&mut self, prim: Prim, args: &[Term]) -> Term {
        self.statement.apply(
            if self.is_gradual {
                prim.gradual()
            } else {
                prim
            },
            args,
        )
    }

    /// A dot product as a sum from left to right. Zeros that pad it are left out, which changes only a zero's sign.
    fn written_out(&mut self, args: &[Term]) -> Term {
        let statement = &mut self.statement;
        let is_padding = |pair: &[Term]| {
            pair.iter()
                .all(|&factor| statement.terms.as_const(factor) == Some(0))
        };
        let (padding, pairs): (Vec<_>, Vec<_>) = args.chunks(2).partition(|pair| is_padding(pair));
        let products: Vec<Term> = pairs
            .into_iter()
            .map(|pair| statement.apply(Prim::FMul, pair))
            .collect();
        let zero = statement.constant(0);
        let sum = products
            .into_iter()
            .reduce(|sum, next| statement.apply(Prim::FAdd, &[sum, next]))
            .unwrap_or(zero);
        if padding.is_empty() {
            return sum;
        }
        let is_zero = statement.apply(Prim::FEq, &[sum, zero]);
        statement.apply(Prim::Select, &[is_zero, zero, sum])
    }

    /// An output modifier is a product whose zero has an unknown sign.
    fn scaled(&mut self, args: &[Term]) -> Term {
        let statement = &mut self.statement;
        let [product, unknown] =
            [Prim::FMul, Prim::HwScale].map(|prim| statement.apply(prim, args));
        let [zero, sign] = [0, SIGN].map(|bits| statement.constant(bits));
        let is_zero = statement.apply(Prim::FEq, &[product, zero]);
        let either_zero = statement.apply(Prim::And, &[unknown, sign]);
        statement.apply(Prim::Select, &[is_zero, either_zero, product])
    }

    fn quotient(&mut self, division: Prim, dividend: Term, divisor: Term) -> Term {
        if !self.rewrites.contains(Permits::ARCP) {
            return self.statement.apply(division, &[dividend, divisor]);
        }
        let one = self.statement.constant(ONE);
        let reciprocal = match self.as_quotient(divisor) {
            Some([above, below]) if above == one => below,
            Some([above, below]) => self.quotient(division, below, above),
            None => self.statement.apply(division, &[one, divisor]),
        };
        if dividend == one {
            reciprocal
        } else {
            self.in_mode(Prim::FMul, &[dividend, reciprocal])
        }
    }

    /// The dividend and the divisor of what [`quotient`](Self::quotient) has made.
    fn as_quotient(&self, term: Term) -> Option<[Term; 2]> {
        let (prim, args) = self.statement.operation(term)?;
        let inverted = |factor| {
            let (own, args) = self.statement.operation(factor)?;
            (is_division(own) && self.statement.terms.as_const(args[0]) == Some(ONE))
                .then(|| args[1])
        };
        match prim.flushing() {
            Prim::FMul => Some([args[0], inverted(args[1])?]),
            _ => is_division(prim).then(|| [args[0], args[1]]),
        }
    }
}
