//! Division, and the cases in which that of two words needs no long division.

use super::emit::Emitter;
use super::integer::check_two_words;
use super::scalar::{Scalar, Upper};
use crate::llvm::Result;
use radsat_ir::Prim::{self, *};
use radsat_ir::Term;
use radsat_ir::eval::TRUE;
use smallvec::smallvec;

impl Emitter {
    /// `prim` is one of the four divisions.
    pub fn divide(&self, prim: Prim, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        check_two_words("division", a.bits)?;
        let (signed, wants_quotient) = (matches!(prim, SDiv | SRem), matches!(prim, UDiv | SDiv));
        let upper = Upper::extension(signed);
        let (a, b) = (self.in_form(a, upper), self.in_form(b, upper));
        Ok(match a.bits {
            // The only divisor is true.
            1 if wants_quotient => a,
            1 => self.integer(0, 1),
            ..=32 => Scalar::narrow(self.op2(prim, a.low(), b.low()), a.bits, upper),
            _ if signed => self.divide_signed(prim, &a, &b),
            _ => self.divide_unsigned(wants_quotient, &a, &b),
        })
    }

    fn divide_signed(&self, prim: Prim, a: &Scalar, b: &Scalar) -> Scalar {
        if self.is_signed_word(&a.words)
            && self.is_signed_word(&b.words)
            && !self.may_overflow_word(prim, a, b)
        {
            return self.resize(
                &Scalar::word(self.op2(prim, a.low(), b.low())),
                a.bits,
                true,
            );
        }
        let power = self
            .constant_value(b)
            .filter(|value| value.is_power_of_two() && *value < 1 << (a.bits - 1));
        if let Some(divisor) = power {
            // A shift rounds down, so a negative dividend is first raised to round towards zero.
            let bias = self.select(
                self.is_negative(a),
                &self.integer((divisor - 1).into(), a.bits),
                &self.integer(0, a.bits),
            );
            let raised = self.add(a, &bias);
            return match prim {
                SDiv => self.shift_by(AShr, &raised, divisor.trailing_zeros()),
                _ => self.subtract(
                    a,
                    &self.logic(And, &raised, &self.integer(-i128::from(divisor), a.bits)),
                ),
            };
        }
        let result = self.divide_unsigned(prim == SDiv, &self.magnitude(a), &self.magnitude(b));
        let negative = if prim == SDiv {
            self.op2(Xor, self.is_negative(a), self.is_negative(b))
        } else {
            self.is_negative(a)
        };
        self.negate_if(negative, &result)
    }

    /// -2^31 / -1 is the one quotient of two signed words that is not itself one.
    fn may_overflow_word(&self, prim: Prim, a: &Scalar, b: &Scalar) -> bool {
        let is_short = self.with_constant(AShr, a.low()).is_some()
            || matches!(self.operation(a.low()), Some((SBfe, _)));
        prim == SDiv && !is_short && self.as_const(b.low()).is_none_or(|divisor| divisor == TRUE)
    }

    /// The operands are zero-extended.
    fn divide_unsigned(&self, wants_quotient: bool, a: &Scalar, b: &Scalar) -> Scalar {
        if let Some(divisor) = self
            .constant_value(b)
            .filter(|value| value.is_power_of_two())
        {
            return match wants_quotient {
                true => self.shift_by(LShr, a, divisor.trailing_zeros()),
                false => self.logic(And, a, &self.integer((divisor - 1).into(), a.bits)),
            };
        }
        let words = if self.is_zero(a.words[1]) && self.is_zero(b.words[1]) {
            smallvec![
                self.op2(if wants_quotient { UDiv } else { URem }, a.low(), b.low()),
                self.word(0)
            ]
        } else {
            let both: [Term; 4] =
                self.expand("divide-pair", [a.halves(), b.halves()].as_flattened());
            both[if wants_quotient { 0..2 } else { 2..4 }].into()
        };
        Scalar::new(words, a.bits, Upper::Zero)
    }
}
