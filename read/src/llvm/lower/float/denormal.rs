//! Quotients, exponentials and logarithms near the ends of the range, where the hardware's estimates flush.

use super::SMALLEST_NORMAL;
use crate::llvm::lower::emit::Emitter;
use radsat_ir::Prim::{self, *};
use radsat_ir::eval::ONE;
use radsat_ir::{Permits, Term};
use std::f32::consts::{LN_2, LOG10_2};

impl Emitter {
    /// A quotient within 2.5 ulp. The reciprocal of a huge divisor would be flushed, so that is scaled down first.
    pub fn scaled_division(&self, permits: Permits, a: Term, b: Term) -> Term {
        let is_huge = self.op2(FGt, self.op1(FAbs, b), 2f32.powi(96).to_bits());
        let scale = self.choose(is_huge, 2f32.powi(-32).to_bits(), ONE);
        self.op2(
            FMul,
            scale,
            self.op(FDiv, permits, &[a, self.op2(FMul, b, scale)]),
        )
    }

    fn scaled(&self, x: Term, exponent: Term) -> Term {
        if self.is_zero(exponent) {
            x
        } else {
            self.op2(Ldexp, x, exponent)
        }
    }

    /// An exponential whose result may be a denormal: a larger one, scaled down.
    pub fn gradual_power(&self, prim: Prim, permits: Permits, x: Term) -> Term {
        let (least, step, factor): (f32, f32, f32) = match prim {
            Exp2 => (-126.0, 64.0, 0.0),
            Exp => (-87.0, 64.0, 1.603_811e-28),
            _ => (-37.5, 32.0, 1e-32),
        };
        let is_small = self.op2(FGt, least.to_bits(), x);
        let power = self.op(
            prim,
            permits,
            &[self.choose(is_small, self.op2(FAdd, x, step.to_bits()), x)],
        );
        match prim {
            Exp2 => self.scaled(power, self.choose(is_small, 64u32.wrapping_neg(), 0)),
            _ => self.choose(is_small, self.op2(FMul, power, factor.to_bits()), power),
        }
    }

    /// A logarithm whose operand may be a denormal.
    pub fn gradual_logarithm(&self, prim: Prim, permits: Permits, x: Term) -> Term {
        let of_two = match prim {
            Log2 => 1.0,
            Log => LN_2,
            _ => LOG10_2,
        };
        let is_small = self.op2(FGt, SMALLEST_NORMAL, x);
        let logarithm = self.op(
            prim,
            permits,
            &[self.scaled(x, self.choose(is_small, 32, 0))],
        );
        self.op2(
            FAdd,
            logarithm,
            self.op1(FNeg, self.choose(is_small, (32.0 * of_two).to_bits(), 0)),
        )
    }
}
