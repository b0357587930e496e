//! Exponentials, logarithms, and the trigonometric and hyperbolic functions.
//!
//! Those that are no primitive become formulas, each recorded as a [`Liberty`] that states its error. A formula is
//! finite wherever its function is, up to a factor of two from overflow, and the odd ones keep a tiny operand, so that
//! they are zero only at zero.

use super::math::Word;
use radsat_ir::Liberty;
use radsat_ir::Prim::*;
use rspirv::spirv::GlslStd450Op as Glsl;
use std::f32::consts::{FRAC_PI_2, LOG2_E, PI};

/// `acos(x) / sqrt(1 - x)` on [0, 1], within 7e-5 (Abramowitz and Stegun, 4.4.45).
const ACOS: [f32; 4] = [1.570_728_8, -0.212_114_4, 0.074_261, -0.018_729_3];
/// `atan(x) / x` as a polynomial in `x * x` on [0, 1], within 1.2e-5 (the same, 4.4.47).
const ATAN: [f32; 5] = [0.999_866, -0.330_299_5, 0.180_141, -0.085_133, 0.020_835_1];
/// Below these, the operand is nearer to the arcsine, and to an odd hyperbolic function, than the formula is.
const SMALL_SINE: f32 = 1.0 / 16.0;
const SMALL_HYPERBOLIC: f32 = 1.0 / 128.0;
/// From here on the hyperbolic tangent rounds to 1.
const FLAT_TANH: f32 = 10.0;

pub fn transcendental(op: Glsl, x: Word) -> Option<Word> {
    Some(match op {
        Glsl::Sqrt => x.map(Sqrt),
        Glsl::InverseSqrt => 1.0 / x.map(Sqrt),
        Glsl::Exp => x.map(Exp),
        Glsl::Exp2 => x.map(Exp2),
        Glsl::Log => x.map(Log),
        Glsl::Log2 => x.map(Log2),
        Glsl::Sin => x.map(Sin),
        Glsl::Cos => x.map(Cos),
        Glsl::Tan => (x.map(Sin) / x.map(Cos)).took(Liberty::Tan),
        Glsl::Asin => asin(x).took(Liberty::Asin),
        Glsl::Acos => acos(x).took(Liberty::Acos),
        Glsl::Atan => {
            with_sign_of(x, first_quadrant(x.abs(), x.math.word(1.0))).took(Liberty::Atan)
        }
        Glsl::Sinh => unless_small(x, SMALL_HYPERBOLIC, (x.map(Exp) - (-x).map(Exp)) * 0.5)
            .took(Liberty::Sinh),
        Glsl::Cosh => ((x.map(Exp) + (-x).map(Exp)) * 0.5).took(Liberty::Cosh),
        Glsl::Tanh => unless_small(x, SMALL_HYPERBOLIC, tanh(x)).took(Liberty::Tanh),
        Glsl::Asinh => unless_small(x, SMALL_HYPERBOLIC, asinh(x)).took(Liberty::Asinh),
        // Two roots, because the square of a large operand would overflow.
        Glsl::Acosh => (x + (x - 1.0).map(Sqrt) * (x + 1.0).map(Sqrt))
            .map(Log)
            .took(Liberty::Acosh),
        Glsl::Atanh => unless_small(x, SMALL_HYPERBOLIC, ((1.0 + x) / (1.0 - x)).map(Log) * 0.5)
            .took(Liberty::Atanh),
        _ => return None,
    })
}

pub fn atan2<'b>(y: Word<'b>, x: Word<'b>) -> Word<'b> {
    let angle = first_quadrant(y.abs(), x.abs());
    let upper = x.is_negative().select_float(PI - angle, angle);
    with_sign_of(y, upper).took(Liberty::Atan)
}

fn with_sign_of<'b>(x: Word<'b>, magnitude: Word<'b>) -> Word<'b> {
    x.is_negative().select_float(-magnitude, magnitude)
}

/// A formula for a function whose slope at zero is one. Near zero the formula cancels to noise, and `x` takes over.
fn unless_small<'b>(x: Word<'b>, small: f32, formula: Word<'b>) -> Word<'b> {
    x.abs().with(FGe, small).select_float(formula, x)
}

fn acos_of_magnitude(x: Word) -> Word {
    (1.0 - x.abs()).map(Sqrt) * x.abs().polynomial(&ACOS)
}

fn asin(x: Word) -> Word {
    unless_small(
        x,
        SMALL_SINE,
        with_sign_of(x, FRAC_PI_2 - acos_of_magnitude(x)),
    )
}

fn acos(x: Word) -> Word {
    let angle = acos_of_magnitude(x);
    x.is_negative().select_float(PI - angle, angle)
}

/// The angle of a point whose coordinates are not negative. The origin gives zero.
fn first_quadrant<'b>(y: Word<'b>, x: Word<'b>) -> Word<'b> {
    let divisor = if x.as_const().is_some_and(|bits| bits != 0) {
        x
    } else {
        x.with(FMax, f32::MIN_POSITIVE)
    };
    let ratio = y.with(FMin, x) / y.with(FMax, divisor);
    let angle = ratio * (ratio * ratio).polynomial(&ATAN);
    y.with(FGt, x).select_float(FRAC_PI_2 - angle, angle)
}

fn tanh(x: Word) -> Word {
    let power = (x.with(FMin, FLAT_TANH) * (2.0 * LOG2_E)).map(Exp2);
    1.0 - 2.0 / (power + 1.0)
}

fn asinh(x: Word) -> Word {
    // The minimum changes nothing until the square overflows.
    let root = (x * x + 1.0).map(Sqrt).with(FMin, x.abs() + 1.0);
    with_sign_of(x, (x.abs() + root).map(Log))
}
