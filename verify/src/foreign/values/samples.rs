//! Each term's value on a few made-up inputs. They only say what is worth asking the solver, and prove nothing.

use super::{Leaf, Values};
use crate::foreign::step::View;
use radsat_ir::world::EDGE_WORDS;
use radsat_ir::{Op, Term, eval};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::{BuildHasher, Hash};

pub type Samples = [u32; 32];

/// Half of the columns hold only aligned words, since any input may be a pointer.
fn made_up(column: usize, key: impl Hash) -> u32 {
    let mut random = fastrand::Rng::with_seed(FxBuildHasher.hash_one((column, key)));
    let float = (4.0 * random.f32() - 2.0).to_bits();
    match (column % 4, random.u8(..4)) {
        (0, 0) => 0,
        (0, _) => 16 * random.u32(..2048),
        (1, _) => float & !15,
        (2, _) => random.u32(..) >> (4 * random.u32(..8)),
        (_, 0) => float,
        (_, 1) => random.u32(..5),
        _ => EDGE_WORDS[random.usize(..EDGE_WORDS.len())],
    }
}

impl Values {
    pub(super) fn sample(&self, op: Op, args: &[Term]) -> Samples {
        std::array::from_fn(|column| {
            self.evaluate(column, op, args, |arg| self.samples(arg)[column])
        })
    }

    /// A node's value in one column, given those of other terms.
    pub fn evaluate(
        &self,
        column: usize,
        op: Op,
        args: &[Term],
        value: impl Fn(Term) -> u32,
    ) -> u32 {
        let words = |terms: &[Term]| {
            terms
                .iter()
                .map(|&term| value(term))
                .collect::<SmallVec<[u32; 16]>>()
        };
        match op {
            Op::Const(bits) => bits,
            Op::Prim(prim, _) => eval::eval(prim, &words(args)),
            Op::Var(var) => match &self.leaves[var] {
                Leaf::Content(view @ View::Words(_), operands) => {
                    made_up(column, (view, words(operands)))
                }
                // Coordinates that were rounded differently should still look alike, as should those that a texture lacks.
                Leaf::Content(view, operands) => {
                    let coarse = |word: &u32| {
                        if f32::from_bits(*word).is_normal() {
                            word >> 18
                        } else {
                            *word
                        }
                    };
                    let known = if let View::Answer(..) = view {
                        &operands[..operands.len().min(3)]
                    } else {
                        operands
                    };
                    made_up(
                        column,
                        (view, words(known).iter().map(coarse).collect::<Vec<_>>()),
                    )
                }
                Leaf::Half(..) if column % 8 < 4 => 0,
                _ => made_up(column, var),
            },
            _ => made_up(column, op),
        }
    }
}
