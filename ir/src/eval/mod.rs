//! The value of each primitive on concrete words.
//!
//! The interpreter, the simulator and the constant folder share these. For the opaque and unspecified cases they are
//! reference values only, and [`fold`] withholds them.

mod gradual;
mod pair;

pub use gradual::quiet;

use crate::term::Words;
use crate::{Prim, cube};
use rustc_hash::FxBuildHasher;
use std::f64::consts::TAU;
use std::hash::BuildHasher;

pub const SIGN: u32 = 0x8000_0000;
pub const QUIET_NAN: u32 = 0x7fc0_0000;
pub const ONE: u32 = 0x3f80_0000;
pub const TRUE: u32 = u32::MAX;

pub fn mask(condition: bool) -> u32 {
    if condition { TRUE } else { 0 }
}

/// Flushes a denormal, keeping its sign, and quiets a NaN.
pub fn canon(bits: u32) -> u32 {
    match bits & !SIGN {
        0..0x0080_0000 => bits & SIGN,
        0x7f80_0001.. => QUIET_NAN,
        _ => bits,
    }
}

/// Floats in order as signed integers, with -0 just below +0. A negated float has the complement for its rank.
pub fn rank(bits: u32) -> i32 {
    let signed = canon(bits).cast_signed();
    if signed < 0 {
        signed ^ i32::MAX
    } else {
        signed
    }
}

fn float(bits: u32) -> f32 {
    f32::from_bits(canon(bits))
}

fn word(value: f32) -> u32 {
    canon(value.to_bits())
}

/// The result, where the primitive's definition fixes it.
pub fn fold(prim: Prim, args: &[u32]) -> Option<u32> {
    use Prim::*;
    let whole_within = |low: f64, high: f64| {
        let value = f64::from(float(args[0]));
        value.fract() == 0.0 && (low..=high).contains(&value)
    };
    let specified = match prim {
        UDiv | SDiv | URem | SRem => args[1] != 0,
        Shl | LShr | AShr => args[1] < 32,
        Clz | Ctz => args[0] != 0,
        Bounded | FBounded => is_bounded(prim, args[0], args[1], args[2]),
        Loose => canon(args[0]) == args[0],
        FToS => whole_within(i32::MIN.into(), i32::MAX.into()),
        FToU => whole_within(0.0, u32::MAX.into()),
        Magic => true,
        _ => !prim.is_opaque(),
    };
    specified.then(|| eval(prim, args))
}

fn is_bounded(prim: Prim, x: u32, low: u32, high: u32) -> bool {
    match prim {
        Prim::Bounded => x.wrapping_sub(low) <= high.wrapping_sub(low),
        _ => !float(x).is_nan() && (rank(low)..=rank(high)).contains(&rank(x)),
    }
}

/// The reference result.
pub fn eval(prim: Prim, args: &[u32]) -> u32 {
    let arg = |n: usize| args.get(n).copied().unwrap_or(0);
    integer(prim, arg(0), arg(1), arg(2))
        .or_else(|| exact_float(prim, arg(0), arg(1), arg(2)))
        .or_else(|| gradual::single(prim, args))
        .or_else(|| pair::pair(prim, args))
        .unwrap_or_else(|| approximate(prim, args))
}

fn integer(prim: Prim, a: u32, b: u32, c: u32) -> Option<u32> {
    use Prim::*;
    let (sa, sb) = (a as i32, b as i32);
    Some(match prim {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UMulHi => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        SMulHi => ((i64::from(sa) * i64::from(sb)) >> 32) as u32,
        UMul24 => (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff),
        SMul24 => (sa << 8 >> 8).wrapping_mul(sb << 8 >> 8) as u32,
        SDiv | SRem if b == 0 && sa < 0 => TRUE.wrapping_neg(),
        UDiv | SDiv | URem | SRem if b == 0 => TRUE,
        UDiv => a / b,
        SDiv => sa.wrapping_div(sb) as u32,
        URem => a % b,
        SRem => sa.wrapping_rem(sb) as u32,
        Carry => a.overflowing_add(b).1.into(),
        Borrow => (a < b).into(),
        Carries => mask(a.overflowing_add(b).1),
        UMin => a.min(b),
        UMax => a.max(b),
        SMin => sa.min(sb) as u32,
        SMax => sa.max(sb) as u32,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        Shl => a.wrapping_shl(b),
        LShr => a.wrapping_shr(b),
        AShr => sa.wrapping_shr(b) as u32,
        Funnel => ((u64::from(a) << 32 | u64::from(b)) >> (c & 31)) as u32,
        UBfe => (a >> (b & 31)) & ((1 << (c & 31)) - 1),
        SBfe if c & 31 == 0 => 0,
        SBfe => ((sa >> (b & 31)) << (32 - (c & 31)) >> (32 - (c & 31))) as u32,
        PackedUBfe if b >> 16 & 127 >= 32 => a >> (b & 31),
        PackedSBfe if b >> 16 & 127 >= 32 => (sa >> (b & 31)) as u32,
        PackedUBfe => integer(UBfe, a, b, b >> 16)?,
        PackedSBfe => integer(SBfe, a, b, b >> 16)?,
        CountBelowLow => b.wrapping_add((a & ((1u64 << (c & 63)) - 1) as u32).count_ones()),
        CountBelowHigh => {
            b.wrapping_add((a & (((1u64 << (c & 63)) - 1) >> 32) as u32).count_ones())
        }
        PopCount => a.count_ones(),
        Clz | Ctz if a == 0 => TRUE,
        Clz => a.leading_zeros(),
        Ctz => a.trailing_zeros(),
        Reverse => a.reverse_bits(),
        Eq => mask(a == b),
        Ne => mask(a != b),
        UGt => mask(a > b),
        UGe => mask(a >= b),
        SGt => mask(sa > sb),
        SGe => mask(sa >= sb),
        Select if a != 0 => b,
        Select => c,
        Bounded | FBounded if is_bounded(prim, a, b, c) => a,
        Bounded | FBounded => b,
        Fits => mask(b >= 32 || b > 0 && matches!(sa >> (b - 1), 0 | -1)),
        Magic => {
            ((1u128 << (32 + b.min(32)))
                .checked_div(a.into())
                .unwrap_or(0)
                + 1) as u32
        }
        HwURcp => (1u64 << 32)
            .checked_div(a.into())
            .map_or(TRUE, |quotient| quotient.min(TRUE.into()) as u32),
        _ => return None,
    })
}

fn exact_float(prim: Prim, a: u32, b: u32, c: u32) -> Option<u32> {
    use Prim::*;
    let (x, y) = (float(a), float(b));
    Some(match prim {
        FNeg => a ^ SIGN,
        FAbs => a & !SIGN,
        Canon | Loose => canon(a),
        FAdd => word(x + y),
        FMulLegacy if x == 0.0 || y == 0.0 => 0,
        FMul | FMulLegacy => word(x * y),
        Fma => word(libm::fmaf(x, y, float(c))),
        FDiv => word(x / y),
        FMin | FMax if x.is_nan() => word(y),
        FMin | FMax if y.is_nan() => word(x),
        FMin => word(std::cmp::min_by(x, y, f32::total_cmp)),
        FMax => word(std::cmp::max_by(x, y, f32::total_cmp)),
        Sat if x > 0.0 => word(x.min(1.0)),
        Sat => 0,
        Floor => word(x.floor()),
        Ceil => word(x.ceil()),
        Trunc => word(x.trunc()),
        RoundEven => word(x.round_ties_even()),
        FEq => mask(x == y),
        FNe => mask(x != y),
        FGt => mask(x > y),
        FGe => mask(x >= y),
        // Rounding here, where a cast truncates, shows up code that omits the `trunc`.
        FToS => x.round_ties_even() as i32 as u32,
        FToU => x.round_ties_even() as u32,
        SToF => word(a as i32 as f32),
        UToF => word(a as f32),
        IsCanonical => mask(canon(a) == a),
        IsNumber => mask(!x.is_nan()),
        Within => mask(x.is_nan() || (rank(b)..=rank(c)).contains(&rank(a))),
        IsWhole => mask(x.is_nan() || x.floor() == x),
        ToHalf => half::f16::from_f32(x).to_bits().into(),
        FromHalf => word(half::f16::from_bits(a as u16).to_f32()),
        _ => return None,
    })
}

fn approximate(prim: Prim, args: &[u32]) -> u32 {
    use Prim::*;
    let arg = |n: usize| f64::from(float(args[n]));
    let x = arg(0);
    let result = match prim {
        Sqrt | HwSqrt => x.sqrt(),
        Pow => libm::pow(x, arg(1)),
        Exp2 | HwExp2 => libm::exp2(x),
        Exp => libm::exp(x),
        Exp10 => libm::exp10(x),
        Log2 | HwLog2 => libm::log2(x),
        Log => libm::log(x),
        Log10 => libm::log10(x),
        Sin | HwSinRadians => libm::sin(x),
        Cos | HwCosRadians => libm::cos(x),
        HwSin => libm::sin(x * TAU),
        HwCos => libm::cos(x * TAU),
        HwRcp => 1.0 / x,
        HwRsq => 1.0 / x.sqrt(),
        HwFinite => x.clamp(f32::MIN.into(), f32::MAX.into()),
        HwFract => x - x.floor(),
        HwScale => x * arg(1) + 0.0,
        Dot2 | Dot3 | Dot4 => return dot(FMul, args),
        Dot4Legacy => return dot(FMulLegacy, args),
        CubeT | CubeS | CubeMajor | CubeFace => {
            return cube::definition(prim)
                .expect("each has one")
                .evaluate(&mut Words, args);
        }
        // Any function will do, and one that tells operands apart lets samples refute a wrong rule.
        Old | Update | UpdateWide | Drop => return FxBuildHasher.hash_one((prim, args)) as u32,
        // One word stands for the attribute's three vertices, so its slopes are made up from it.
        Interpolate => {
            arg(2) + x * libm::sin(3.0 * arg(2)) / 4.0 + arg(1) * libm::cos(5.0 * arg(2)) / 4.0
        }
        InterpolateFirst => arg(1) + x * libm::sin(3.0 * arg(1)) / 4.0,
        InterpolateSecond => x + arg(1) * libm::cos(5.0 * arg(2)) / 4.0,
        Vertex if args[0] == 0 => libm::sin(3.0 * arg(1)) / 4.0,
        Vertex if args[0] == 1 => libm::cos(5.0 * arg(1)) / 4.0,
        Vertex => return args[1],
        _ => unreachable!("{} is exact", prim.name()),
    };
    word(result as f32)
}

fn dot(multiply: Prim, args: &[u32]) -> u32 {
    let products = args.chunks(2).map(|pair| eval(multiply, pair));
    products.fold(SIGN, |sum, product| eval(Prim::FAdd, &[sum, product]))
}
