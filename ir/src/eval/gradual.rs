//! Single floats that keep their denormals, and the steps that Southern Islands builds a division from.

use super::{QUIET_NAN, SIGN, canon, eval, mask};
use crate::Prim::{self, *};

/// Turns every NaN into the quiet one.
pub fn quiet(bits: u32) -> u32 {
    if f32::from_bits(bits).is_nan() {
        QUIET_NAN
    } else {
        bits
    }
}

fn is_signalling(bits: u32) -> bool {
    f32::from_bits(bits).is_nan() && bits & 1 << 22 == 0
}

pub(super) fn single(prim: Prim, args: &[u32]) -> Option<u32> {
    let arg = |n: usize| args.get(n).copied().unwrap_or(0);
    let (a, b, c) = (arg(0), arg(1), arg(2));
    let [x, y, z] = [a, b, c].map(f32::from_bits);
    let word = |value: f32| quiet(value.to_bits());
    let flushed = || {
        Some(canon(single(
            prim.gradual(),
            &[canon(a), if prim == Ldexp { b } else { canon(b) }, canon(c)],
        )?))
    };
    Some(match prim {
        Quiet => quiet(a),
        GAdd => word(x + y),
        GMulLegacy if x == 0.0 || y == 0.0 => 0,
        GMul | GMulLegacy => word(x * y),
        GFma => word(libm::fmaf(x, y, z)),
        GDivRounded => word(x / y),
        GSqrtRounded => word(x.sqrt()),
        GLdexp => word(libm::ldexpf(x, b as i32)),
        FDivRounded | SqrtRounded | Ldexp | DivFixup => flushed()?,
        MinIeee | MaxIeee if is_signalling(a) || is_signalling(b) => QUIET_NAN,
        GMin | GMax | MinIeee | MaxIeee if x.is_nan() => word(y),
        GMin | GMax | MinIeee | MaxIeee if y.is_nan() => a,
        GMin | MinIeee => word(std::cmp::min_by(x, y, f32::total_cmp)),
        GMax | MaxIeee => word(std::cmp::max_by(x, y, f32::total_cmp)),
        Median | MedianIeee => median(
            if prim == Median {
                [GMin, GMax]
            } else {
                [MinIeee, MaxIeee]
            },
            [a, b, c],
        ),
        GSat if x > 0.0 => word(x.min(1.0)),
        GSat => 0,
        GFloor => word(x.floor()),
        GCeil => word(x.ceil()),
        GEq => mask(x == y),
        GNe => mask(x != y),
        GGt => mask(x > y),
        GGe => mask(x >= y),
        Class => mask(b >> class(x.into(), x.is_subnormal(), is_signalling(a)) & 1 == 1),
        Mantissa => word(libm::frexpf(x).0),
        Exponent => libm::frexpf(x).1 as u32,
        PackHalves => truncated_half(canon(a)) | truncated_half(canon(b)) << 16,
        HwZeroed if x.is_infinite() => a & SIGN,
        HwZeroed => canon(a),
        DivScale => {
            word(libm::ldexp(x.into(), SINGLE.scaling(x.into(), y.into(), z.into()).0) as f32)
        }
        DivScaleFlag => mask(SINGLE.scaling(x.into(), y.into(), z.into()).1),
        DivFmas => {
            let sum = sticky_sum(f64::from(x) * f64::from(y), z.into());
            word(libm::ldexp(sum, SINGLE.unscaling(z.into(), arg(3))) as f32)
        }
        GDivFixup => word(SINGLE.fixup(x.into(), y.into(), z.into()) as f32),
        _ => return None,
    })
}

fn median([min, max]: [Prim; 2], words: [u32; 3]) -> u32 {
    let [a, b, c] = words;
    let low = eval(min, &[a, b]);
    if words.iter().any(|&bits| f32::from_bits(bits).is_nan()) {
        return eval(min, &[low, c]);
    }
    eval(max, &[low, eval(min, &[eval(max, &[a, b]), c])])
}

/// The bit of `v_cmp_class` that a value falls under.
pub(super) fn class(value: f64, is_subnormal: bool, is_signalling: bool) -> u32 {
    let rank = match () {
        _ if value.is_nan() => return u32::from(!is_signalling),
        _ if value == 0.0 => 0,
        _ if is_subnormal => 1,
        _ => 2 + u32::from(value.is_infinite()),
    };
    if value.is_sign_negative() {
        5 - rank
    } else {
        6 + rank
    }
}

fn truncated_half(bits: u32) -> u32 {
    let x = f32::from_bits(bits);
    let nearest = half::f16::from_f32(x);
    u32::from(nearest.to_bits()) - u32::from(nearest.to_f32().abs() > x.abs())
}

/// A sum rounded to odd, so that rounding it again to fewer bits rounds only once.
fn sticky_sum(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let error = (a - (sum - (sum - a))) + (b - (sum - a));
    match sum.is_finite() && error != 0.0 && sum.to_bits() & 1 == 0 {
        true if error > 0.0 => sum.next_up(),
        true => sum.next_down(),
        false => sum,
    }
}

/// The exponents at which the division steps change course, for one width of float.
pub(super) struct Division {
    /// By how many binades an operand is scaled.
    step: i32,
    /// The exponent of the smallest normal number, and the bits of a significand.
    least: i32,
    digits: i32,
    /// A quotient this large is near overflow.
    large: i32,
}

const SINGLE: Division = Division {
    step: 64,
    least: -126,
    digits: 24,
    large: 96,
};
pub(super) const DOUBLE: Division = Division {
    step: 128,
    least: -1022,
    digits: 53,
    large: 768,
};

impl Division {
    /// The power of two for `value`, which is one of the two operands, and whether only one of those is scaled.
    pub(super) fn scaling(&self, value: f64, divisor: f64, dividend: f64) -> (i32, bool) {
        if [divisor, dividend]
            .iter()
            .any(|operand| !operand.is_finite() || *operand == 0.0)
        {
            return (0, false);
        }
        let (below, above) = (libm::ilogb(divisor), libm::ilogb(dividend));
        let only = |operand: f64, power: i32| (if value == operand { power } else { 0 }, true);
        match (
            below >= -self.least,
            above - below <= self.least + self.digits,
        ) {
            _ if above - below >= self.large => only(divisor, self.step),
            _ if below < self.least => (self.step, false),
            (true, true) => only(divisor, -self.step),
            (true, false) => (-self.step, false),
            (false, true) => only(dividend, self.step),
            _ => (
                if above < self.least + self.digits {
                    self.step
                } else {
                    0
                },
                false,
            ),
        }
    }

    /// The power of two that undoes the scaling of one operand alone.
    pub(super) fn unscaling(&self, quotient: f64, flag: u32) -> i32 {
        match flag {
            0 => 0,
            _ if quotient.abs() >= 1.0 => self.step,
            _ => -self.step,
        }
    }

    /// A quotient with the right sign, or the result that special operands call for.
    pub(super) fn fixup(&self, quotient: f64, divisor: f64, dividend: f64) -> f64 {
        let size = match [divisor, dividend]
            .iter()
            .all(|operand| operand.is_finite() && *operand != 0.0)
        {
            true if libm::ilogb(dividend) - libm::ilogb(divisor) < self.least - self.digits => 0.0,
            true if quotient.is_finite() => quotient.abs(),
            true => f64::INFINITY,
            false => return dividend / divisor,
        };
        if divisor.is_sign_negative() == dividend.is_sign_negative() {
            size
        } else {
            -size
        }
    }
}
