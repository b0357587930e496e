//! Folds an operation as it is built: constants, and the few identities that keep addresses, trip counts and branch
//! conditions readable. All else is left to the proved rules.

use crate::eval::{self, TRUE};
use crate::{Input, Op, Permits, Prim, Term, Terms};
use smallvec::SmallVec;

impl Terms {
    /// A term with the value of an operation, none of whose operands is undefined.
    pub fn folded(&mut self, prim: Prim, permits: Permits, args: &[Term]) -> Term {
        let words: Option<SmallVec<[u32; 4]>> =
            args.iter().map(|&arg| self.as_const(arg)).collect();
        // An ideal function of constants has its mathematical value, which is nearer than any lowering comes.
        let value = words.and_then(|words| match prim.is_ideal() {
            true => Some(eval::eval(prim, &words)),
            false => eval::fold(prim, &words),
        });
        match (value, self.trivial(prim, args)) {
            (Some(bits), _) => self.leaf(Op::Const(bits)),
            (_, Some(term)) => term,
            _ => self.add(Op::Prim(prim, permits), args),
        }
    }

    /// The operands of a term, if it is this operation without permissions.
    pub fn operands_of(&self, prim: Prim, term: Term) -> Option<&[Term]> {
        (self[term].op == Op::Prim(prim, Permits::empty())).then_some(&self[term].args)
    }

    /// Takes apart a select of which one arm is [`Input::Arbitrary`]: its condition, the truth of that for which the
    /// select is defined, and its value there.
    pub fn as_partial(&self, term: Term) -> Option<(Term, bool, Term)> {
        let &[condition, then, otherwise] = self.operands_of(Prim::Select, term)? else {
            return None;
        };
        match [then, otherwise].map(|arm| self[arm].op == Op::Input(Input::Arbitrary)) {
            [_, true] => Some((condition, true, then)),
            [true, _] => Some((condition, false, otherwise)),
            _ => None,
        }
    }

    fn trivial(&self, prim: Prim, args: &[Term]) -> Option<Term> {
        use Prim::*;
        let constant = |n: usize| args.get(n).and_then(|&arg| self.as_const(arg));
        match (prim, constant(0), constant(1)) {
            (Select, Some(0), _) => Some(args[2]),
            (Select, Some(_), _) => Some(args[1]),
            (Select, ..) if args[1] == args[2] => Some(args[1]),
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0))
            | (And, _, Some(TRUE))
            | (Mul, _, Some(1)) => Some(args[0]),
            (Add | Or | Xor, Some(0), _) | (And, Some(TRUE), _) | (Mul, Some(1), _) => {
                Some(args[1])
            }
            (And | Mul, Some(0), _) | (Or, Some(TRUE), _) => Some(args[0]),
            (And | Mul, _, Some(0)) | (Or, _, Some(TRUE)) => Some(args[1]),
            (Not | FNeg, ..) if self.operands_of(prim, args[0]).is_some() => {
                Some(self[args[0]].args[0])
            }
            _ => None,
        }
    }
}
