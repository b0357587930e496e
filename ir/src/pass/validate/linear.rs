//! Writes a term as a constant plus multiples of other terms, modulo 2^32.
//!
//! Terms with the same multiples differ by the difference of their constants, however each was built: `(i + 1) << 2`
//! lies 4 above `4 * i`.

use crate::{Op, Prim, Term, Terms};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub constant: u32,
    /// The factor of each term that was not taken apart. None is zero.
    pub factors: BTreeMap<Term, u32>,
}

fn add(sum: &mut BTreeMap<Term, u32>, term: Term, factor: u32) {
    let own = sum.entry(term).or_default();
    *own = own.wrapping_add(factor);
}

impl Linear {
    /// A constant plus multiples of terms, of whose operations at most `steps` are taken apart.
    pub fn sum(
        terms: &Terms,
        constant: u32,
        addends: impl IntoIterator<Item = (Term, u32)>,
        mut steps: usize,
    ) -> Linear {
        let mut sum = Linear {
            constant,
            factors: BTreeMap::new(),
        };
        let mut work = BTreeMap::new();
        for (term, factor) in addends {
            add(&mut work, term, factor);
        }
        // A term comes after its operands, so each is taken apart only once.
        while let Some((term, factor)) = work.pop_last() {
            if let Some(bits) = terms.as_const(term) {
                sum.constant = sum.constant.wrapping_add(bits.wrapping_mul(factor));
            } else if let Some(parts) = parts(terms, term).filter(|_| steps > 0 && factor != 0) {
                steps -= 1;
                for (part, own) in parts {
                    add(&mut work, part, own.wrapping_mul(factor));
                }
            } else if factor != 0 {
                sum.factors.insert(term, factor);
            }
        }
        sum
    }
}

/// An operation as a sum of multiples of its two operands, if it is one.
fn parts(terms: &Terms, term: Term) -> Option<[(Term, u32); 2]> {
    let (Op::Prim(prim, _), &[a, b]) = (terms[term].op, &terms[term].args[..]) else {
        return None;
    };
    let factors = match (prim, terms.as_const(a), terms.as_const(b)) {
        (Prim::Add, ..) => [1, 1],
        (Prim::Sub, ..) => [1, u32::MAX],
        (Prim::Shl, _, Some(count @ ..32)) => [1 << count, 0],
        (Prim::Mul, _, Some(factor)) => [factor, 0],
        (Prim::Mul, Some(factor), _) => [0, factor],
        _ => return None,
    };
    Some([(a, factors[0]), (b, factors[1])])
}
