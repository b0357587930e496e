//! Casts.

use super::Lowerer;
use super::emit::Emitter;
use super::float::check_single;
use super::image::Image;
use super::integer::check_two_words;
use super::scalar::{Scalar, Upper, Value};
use crate::llvm::ast::Cast;
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_ir::Prim::*;
use radsat_ir::eval::{ONE, SIGN};
use radsat_ir::read::Family;
use radsat_ir::{Permits, Term};

const TWO_TO_32: f32 = 4_294_967_296.0;

impl Lowerer<'_> {
    pub(super) fn cast(
        &self,
        cast: Cast,
        permits: Permits,
        value: &Value,
        from: &Type,
        to: &Type,
    ) -> Result<Value> {
        if cast == Cast::Bits && value.len() != to.leaf_count() {
            return Ok(Image::of(from, value).value(&self.e, to));
        }
        value
            .iter()
            .map(|x| self.cast_scalar(cast, permits, x, from.element(), to.element()))
            .collect()
    }

    pub(super) fn cast_scalar(
        &self,
        cast: Cast,
        permits: Permits,
        x: &Scalar,
        from: &Type,
        to: &Type,
    ) -> Result<Scalar> {
        let e = &self.e;
        match cast {
            Cast::Bits => Ok(x.clone()),
            Cast::Trunc
            | Cast::ZExt
            | Cast::SExt
            | Cast::PtrToInt
            | Cast::PtrToAddr
            | Cast::IntToPtr => Ok(e.resize(x, to.bits(), cast == Cast::SExt)),
            Cast::Space => self.si().map_or_else(
                || self.change_space(x, from, to),
                |si| si.change_space(x, from, to),
            ),
            Cast::FpToUi | Cast::FpToSi => {
                check_single(from).and(check_two_words("conversion", to.bits()))?;
                Ok(e.float_to_integer(cast == Cast::FpToSi, permits, x.low(), to.bits()))
            }
            Cast::UiToFp | Cast::SiToFp => {
                check_single(to).and(check_two_words("conversion", x.bits))?;
                Ok(Scalar::word(e.integer_to_float(cast == Cast::SiToFp, x)))
            }
            Cast::FpExt | Cast::FpTrunc => self.change_precision(x, from, to),
        }
    }

    pub(super) fn change_precision(&self, x: &Scalar, from: &Type, to: &Type) -> Result<Scalar> {
        let features = self.features();
        match (from, to) {
            (Type::Half, Type::Float) | (Type::Float, Type::Half) if !features.half => {
                refuse!(
                    "{} has no conversions between half and float",
                    features.chip
                )
            }
            (Type::Half, Type::Float) => Ok(Scalar::word(self.e.op1(FromHalf, self.e.unsigned(x)))),
            (Type::Float, Type::Half) => {
                Ok(Scalar::narrow(self.e.op1(ToHalf, x.low()), 16, Upper::Zero))
            }
            (Type::Double, _) | (_, Type::Double) => {
                refuse!("f64 arithmetic is not supported: {from} to {to}")
            }
            _ => refuse!("conversion from {from} to {to} is not supported"),
        }
    }
}

impl Emitter {
    /// Builds operations that flush denormals whatever the mode.
    pub(super) fn flushing(&self, build: impl FnOnce() -> Term) -> Term {
        let keeps = std::mem::take(&mut self.builder().keeps_denormals);
        let term = build();
        self.builder().keeps_denormals = keeps;
        term
    }

    fn float_to_integer(&self, signed: bool, permits: Permits, x: Term, bits: u32) -> Scalar {
        if bits == 1 {
            return Scalar::mask(self.op2(FGe, self.op1(FAbs, x), ONE));
        }
        if bits <= 32 {
            let whole = self.op(
                if signed { FToS } else { FToU },
                permits,
                &[self.op(Trunc, permits, &[x])],
            );
            return Scalar::narrow(whole, bits, Upper::extension(signed));
        }
        // Every step is exact: scaling is by a power of two, and the difference is some of the float's own bits.
        let size = self.op1(FAbs, x);
        let high = self.op1(Trunc, self.op2(FMul, size, TWO_TO_32.recip().to_bits()));
        let rest = || self.op2(FAdd, size, self.op2(FMul, high, (-TWO_TO_32).to_bits()));
        // Most chips convert only by truncating, so that comes last. A multiply-add flushes, which does no harm here.
        let low = self.op1(Trunc, self.flushing(rest));
        let whole = Scalar::new(
            [self.op1(FToU, low), self.op1(FToU, high)].into(),
            bits,
            Upper::Zero,
        );
        if signed {
            self.negate_if(self.sign_of(x), &whole)
        } else {
            whole
        }
    }

    fn integer_to_float(&self, signed: bool, x: &Scalar) -> Term {
        if x.bits == 1 {
            return self.op2(And, self.signed(x), if signed { ONE | SIGN } else { ONE });
        }
        let words = self.words(x, Upper::extension(signed));
        match words[..] {
            [low, high]
                if self.family == Family::Si
                    && self.as_const(high).is_none()
                    && !(signed && self.is_signed_word(&words)) =>
            {
                self.normalised_to_float(signed, low, high)
            }
            [low, high] if !signed => self.pair_to_float(low, high),
            [_, high] if !self.is_signed_word(&words) => {
                let size = self.magnitude(x).words;
                self.op2(
                    Or,
                    self.pair_to_float(size[0], size[1]),
                    self.op2(And, high, SIGN),
                )
            }
            _ => self.op1(if signed { SToF } else { UToF }, words[0]),
        }
    }

    /// As [`pair_to_float`](Self::pair_to_float), with Southern Islands' long shift and scaling. A signed number is
    /// shifted until its two leading bits differ.
    fn normalised_to_float(&self, signed: bool, low: Term, high: Term) -> Term {
        let leading = if signed {
            self.op2(Xor, high, self.funnel_right(high, low, 31))
        } else {
            high
        };
        let shift = self.choose(leading, self.op1(Clz, leading), 32);
        let [rest, top] = self.pair(Shl64, &[low, high, shift]);
        let rounded = self.op1(
            if signed { SToF } else { UToF },
            self.op2(Or, top, self.op2(UMin, rest, 1)),
        );
        self.op2(Ldexp, rounded, self.op2(Sub, 32, shift))
    }

    /// Converts the leading 32 bits, with the lowest set if any later bit is, so that there is only one rounding.
    fn pair_to_float(&self, low: Term, high: Term) -> Term {
        let shift = self.op1(Clz, high);
        let sticky = self.op2(UMin, self.op2(Shl, low, shift), 1);
        let leading = self.op1(
            UToF,
            self.op2(Or, self.funnel_left(high, low, shift), sticky),
        );
        let scaled = self.op2(Add, leading, self.op2(Shl, self.op2(Sub, 32, shift), 23));
        self.choose(high, scaled, self.op1(UToF, low))
    }
}
