//! Division. That of two words is straight-line code: Knuth's algorithm D, with each digit found by multiplying with a
//! reciprocal as in Möller and Granlund, "Improved division by invariant integers" (2011).

use super::emit::Emitter;
use super::integer::check_two_words;
use super::scalar::{Scalar, Upper, Words};
use crate::llvm::Result;
use crate::llvm::ast::Comparison;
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
            let (quotient, remainder) =
                self.long_division([a.words[0], a.words[1]], [b.words[0], b.words[1]]);
            if wants_quotient { quotient } else { remainder }
        };
        Scalar::new(words, a.bits, Upper::Zero)
    }

    /// Both numbers are shifted until the divisor's leading word has its top bit set, which makes the dividend three
    /// words. A divisor of one word then takes two digits. One of two words takes only the first, which was found
    /// from the leading word alone and is at most one too large (Warren, "Hacker's Delight", section 9-5).
    fn long_division(&self, n: [Term; 2], d: [Term; 2]) -> (Words, Words) {
        let (zero, is_long) = (self.word(0), d[1]);
        let (leading, trailing) = (
            self.choose(is_long, d[1], d[0]),
            self.choose(is_long, d[0], 0),
        );
        let shift = self.op1(Clz, leading);
        let d = [
            self.op2(Shl, trailing, shift),
            self.funnel_left(leading, trailing, shift),
        ];
        let n = [
            self.op2(Shl, n[0], shift),
            self.funnel_left(n[1], n[0], shift),
            self.funnel_left(zero, n[1], shift),
        ];
        let reciprocal = self.reciprocal(d[1]);
        let (first, rest) = self.digit(n[2], n[1], d[1], reciprocal);
        let (second, short_rest) = self.digit(rest, n[0], d[1], reciprocal);

        let pair = |words: Words| Scalar::new(words, 64, Upper::Garbage);
        let held = pair(smallvec![n[0], rest]);
        let owed = pair(smallvec![
            self.op2(Mul, first, d[0]),
            self.op2(UMulHi, first, d[0])
        ]);
        let is_too_large = self.compare(Comparison::UGt, &owed, &held);
        let restored = self.select(is_too_large, &self.add(&held, &pair(d.into())), &held);
        let long_rest = self.subtract(&restored, &owed).words;

        let quotient = smallvec![
            self.choose(is_long, self.op2(Add, first, is_too_large), second),
            self.choose(is_long, 0, first)
        ];
        let low = self.choose(
            is_long,
            self.funnel_right(long_rest[1], long_rest[0], shift),
            self.op2(LShr, short_rest, shift),
        );
        (
            quotient,
            smallvec![
                low,
                self.choose(is_long, self.op2(LShr, long_rest[1], shift), 0)
            ],
        )
    }

    /// `(2^64 - 1) / d - 2^32`, for a `d` whose top bit is set: the paper's algorithm 3, with a division for its table.
    fn reciprocal(&self, d: Term) -> Term {
        let is_odd = self.op2(And, d, 1);
        let top = self.op2(Add, self.op2(LShr, d, 11), 1);
        let half = self.op2(Add, self.op2(LShr, d, 1), is_odd);
        let v0 = self.op2(
            UDiv,
            (1 << 24) - (1 << 14) + (1 << 9),
            self.op2(LShr, d, 22),
        );
        let v1 = self.op2(
            Sub,
            self.op2(Sub, self.op2(Shl, v0, 4), 1),
            self.op2(UMulHi, self.op2(Mul, v0, v0), top),
        );
        let error = self.op2(
            Sub,
            self.choose(is_odd, self.op2(LShr, v1, 1), 0),
            self.op2(Mul, v1, half),
        );
        let v2 = self.op2(
            Add,
            self.op2(Shl, v1, 15),
            self.op2(LShr, self.op2(UMulHi, v1, error), 1),
        );
        let carry = self.op2(Carry, self.op2(Mul, v2, d), d);
        self.op2(
            Sub,
            self.op2(Sub, self.op2(Sub, v2, d), self.op2(UMulHi, v2, d)),
            carry,
        )
    }

    /// The quotient and remainder of `high:low / d`, where `high < d`: the paper's algorithm 4.
    fn digit(&self, high: Term, low: Term, d: Term, reciprocal: Term) -> (Term, Term) {
        let product = [
            self.op2(Mul, reciprocal, high),
            self.op2(UMulHi, reciprocal, high),
        ];
        let estimate = self.ripple(Add, &product, &[low, self.op2(Add, high, 1)]);
        let rest = self.op2(Sub, low, self.op2(Mul, estimate[1], d));
        let is_over = self.op2(UGt, rest, estimate[0]);
        let rest = self.choose(is_over, self.op2(Add, rest, d), rest);
        let quotient = self.op2(
            Sub,
            self.op2(Add, estimate[1], is_over),
            self.op2(UGe, rest, d),
        );
        (quotient, self.op2(UMin, rest, self.op2(Sub, rest, d)))
    }
}
