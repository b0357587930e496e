//! How large a word can be, which tells when an index needs no second word.

use super::address::SEARCH_DEPTH;
use super::emit::{Emitter, low_mask};
use radsat_ir::Prim::*;
use radsat_ir::Term;

impl Emitter {
    /// An upper bound of a word, as an unsigned number.
    pub fn largest(&self, term: Term) -> u32 {
        self.bound(term, SEARCH_DEPTH).unwrap_or(u32::MAX)
    }

    fn bound(&self, term: Term, depth: u32) -> Option<u32> {
        if let Some(bound) = self
            .as_const(term)
            .or_else(|| Some(self.as_input(term)?.storage().1))
        {
            return Some(bound);
        }
        let (prim, args) = self.operation(term).filter(|_| depth > 0)?;
        let of = |n: usize| self.bound(args[n], depth - 1).unwrap_or(u32::MAX);
        let count = |n: usize| self.as_const(args[n]).filter(|&count| count < 32);
        match prim {
            Add => of(0).checked_add(of(1)),
            Mul | UMul24 => of(0).checked_mul(of(1)),
            Shl => of(0).checked_mul(1 << count(1)?),
            LShr => Some(of(0) >> count(1)?),
            And | UMin => Some(of(0).min(of(1))),
            Or | Xor => Some(low_mask(32 - (of(0) | of(1)).leading_zeros())),
            UBfe => count(2).map(low_mask),
            Select => Some(of(1).max(of(2))),
            CountBelowLow | CountBelowHigh => of(1).checked_add(32),
            PopCount => Some(32),
            _ => None,
        }
    }
}
