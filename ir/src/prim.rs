//! The primitive operations, and the permissions that a float operation can carry.
//!
//! Every value is a 32-bit word. A comparison gives a *mask*: all ones for true, zero for false. Float arithmetic
//! flushes denormal operands and results, and gives one quiet NaN for every NaN. Where a result is *unspecified*, the
//! proofs know only that equal operands give equal results.
//!
//! An operation whose result depends on flushing has a *gradual* twin that keeps denormals. A value of two words is
//! given low word first, and an operation that makes one takes as its first operand which word is wanted, 0 or 1.

use std::fmt;

bitflags::bitflags! {
    /// The ways in which a float operation may depart from its strict result. All but the last two are LLVM's flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Permits: u16 {
        const NNAN = 1;
        const NINF = 2;
        const NSZ = 4;
        const ARCP = 8;
        const CONTRACT = 16;
        const AFN = 32;
        const REASSOC = 64;
        /// The hardware can only approximate the operation, so an axiom may lower it.
        const APPROX = 128;
        /// The part of `reassoc` and `contract` that lets a sum of products, as it is written, be a dot instruction.
        const DOT = 256;
    }
}

impl Permits {
    /// LLVM's `fast`, which is also the freedom that GLSL gives.
    pub const FAST: Self = Self::all().difference(Self::APPROX).difference(Self::DOT);
    /// The permissions that let a result round differently.
    pub const ROUNDING: Self = Self::ARCP
        .union(Self::CONTRACT)
        .union(Self::AFN)
        .union(Self::REASSOC);

    /// Reads a flag's name, as a rule spells it.
    pub fn from_word(word: &str) -> Option<Self> {
        match word {
            "fast" => Some(Self::FAST),
            _ if word.bytes().any(|byte| byte.is_ascii_uppercase()) => None,
            _ => Self::from_name(&word.to_ascii_uppercase()).filter(|&flag| flag != Self::APPROX),
        }
    }
}

impl fmt::Display for Permits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self
            .iter_names()
            .map(|(name, _)| name.to_ascii_lowercase())
            .collect();
        f.write_str(&names.join(" "))
    }
}

/// The operands may be swapped.
const COMMUTES: u8 = 1;
/// Reads its operands as floats: flushing one or quieting its NaN changes nothing. It can carry permissions.
const READS_FLOATS: u8 = 2;
/// The result is never a denormal, nor a NaN other than the quiet one.
const CANONICAL: u8 = 4;
/// No proof may depend on the result's bits, and it is never folded.
const OPAQUE: u8 = 8;
/// A mathematical function that no instruction computes exactly.
const IDEAL: u8 = 16;

/// Reads its operands as floats, denormals and all. It can carry permissions.
const GRADUAL: u8 = 32;
/// The result is a float, and never a NaN other than the quiet one.
const QUIET: u8 = 64;
const FLOAT: u8 = READS_FLOATS | CANONICAL;
const GRADUAL_FLOAT: u8 = GRADUAL | QUIET;

macro_rules! prims {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:literal $traits:expr;)*) => {
        /// A pure, total operation on words.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Prim { $($(#[$doc])* $variant),* }

        impl Prim {
            pub const ALL: &[Prim] = &[$(Prim::$variant),*];
            const ROWS: &[(&str, usize, u8)] = &[$(($name, $arity, $traits)),*];

            pub fn from_name(name: &str) -> Option<Prim> {
                match name { $($name => Some(Prim::$variant),)* _ => None }
            }
        }
    };
}

prims! {
    Add "add" 2 COMMUTES;
    Sub "sub" 2 0;
    Mul "mul" 2 COMMUTES;
    UMulHi "umulhi" 2 COMMUTES;
    SMulHi "smulhi" 2 COMMUTES;
    /// The product of the low 24 bits of each operand.
    UMul24 "umul24" 2 COMMUTES;
    SMul24 "smul24" 2 COMMUTES;
    /// The four divisions are unspecified for a zero divisor. Even then, a signed one is the unsigned one of the
    /// magnitudes, with its sign put back.
    UDiv "udiv" 2 0;
    SDiv "sdiv" 2 0;
    URem "urem" 2 0;
    SRem "srem" 2 0;
    /// The carry out of `a + b`: 0 or 1.
    Carry "carry" 2 COMMUTES;
    /// The borrow out of `a - b`: 0 or 1.
    Borrow "borrow" 2 0;
    /// The same carry, as a mask.
    Carries "carries" 2 COMMUTES;
    UMin "umin" 2 COMMUTES;
    UMax "umax" 2 COMMUTES;
    SMin "smin" 2 COMMUTES;
    SMax "smax" 2 COMMUTES;
    And "and" 2 COMMUTES;
    Or "or" 2 COMMUTES;
    Xor "xor" 2 COMMUTES;
    Not "not" 1 0;
    /// The three shifts are unspecified for a count above 31.
    Shl "shl" 2 0;
    LShr "lshr" 2 0;
    AShr "ashr" 2 0;
    /// The low word of `hi:lo >> (count & 31)`.
    Funnel "funnel" 3 0;
    /// The field `(value, offset & 31, width & 31)`, zero-extended.
    UBfe "ubfe" 3 0;
    /// The same field, sign-extended.
    SBfe "sbfe" 3 0;
    /// A field whose offset is in bits 0 to 4 of the second operand, and whose width is in bits 16 to 22.
    PackedUBfe "packed_ubfe" 2 0;
    PackedSBfe "packed_sbfe" 2 0;
    /// Shifts of two words by `count & 63`.
    Shl64 "shl64" 4 0;
    LShr64 "lshr64" 4 0;
    AShr64 "ashr64" 4 0;
    /// `(mask, addend, lane)`: adds the bits that the low or the high half of a wavefront's mask has below the lane.
    CountBelowLow "count_below_low" 3 0;
    CountBelowHigh "count_below_high" 3 0;
    PopCount "popcount" 1 0;
    /// Leading zeros; unspecified for zero.
    Clz "clz" 1 0;
    /// Trailing zeros; unspecified for zero.
    Ctz "ctz" 1 0;
    Reverse "reverse" 1 0;
    Eq "eq" 2 COMMUTES;
    Ne "ne" 2 COMMUTES;
    UGt "ugt" 2 0;
    UGe "uge" 2 0;
    SGt "sgt" 2 0;
    SGe "sge" 2 0;
    /// `(condition, a, b)`: `a` unless the condition is zero.
    Select "select" 3 0;
    /// `(x, low, high)`: `x`, which a [premise](crate::premise) says lies from `low` up to `high`, counting round from
    /// the largest word to zero. Otherwise it is unspecified, but within those.
    Bounded "bounded" 3 0;
    /// The same for a float, which is not NaN. -0 counts as below +0.
    FBounded "fbounded" 3 0;

    /// Flips the sign bit and touches nothing else.
    FNeg "fneg" 1 0;
    /// Clears the sign bit and touches nothing else.
    FAbs "fabs" 1 0;
    /// Flushes a denormal and quiets a NaN. With any permission it marks a word as a float, and may also do nothing.
    Canon "canon" 1 FLOAT;
    /// Either its operand or `canon` of it; which is unspecified.
    Loose "loose" 1 0;
    FAdd "fadd" 2 FLOAT | COMMUTES;
    FMul "fmul" 2 FLOAT | COMMUTES;
    /// A product that is +0 whenever a factor is zero.
    FMulLegacy "fmul_legacy" 2 FLOAT | COMMUTES;
    Fma "fma" 3 FLOAT;
    /// The smaller operand; the other one if one is NaN. -0 counts as below +0.
    FMin "fmin" 2 FLOAT | COMMUTES;
    FMax "fmax" 2 FLOAT | COMMUTES;
    /// Clamps to [+0, 1]; NaN gives 0.
    Sat "sat" 1 FLOAT;
    Floor "floor" 1 FLOAT;
    Ceil "ceil" 1 FLOAT;
    Trunc "trunc" 1 FLOAT;
    RoundEven "round_even" 1 FLOAT;
    /// Ordered equality.
    FEq "feq" 2 READS_FLOATS | COMMUTES;
    /// Unordered inequality: true for NaN.
    FNe "fne" 2 READS_FLOATS | COMMUTES;
    FGt "fgt" 2 READS_FLOATS;
    FGe "fge" 2 READS_FLOATS;
    /// Specified only for a whole number in range, so a cast is `f2s (trunc x)`.
    FToS "f2s" 1 READS_FLOATS;
    FToU "f2u" 1 READS_FLOATS;
    SToF "s2f" 1 CANONICAL;
    UToF "u2f" 1 CANONICAL;

    /// The operand times a power of two.
    Ldexp "ldexp" 2 CANONICAL | OPAQUE;

    /// The gradual twins. `quiet` is that of `canon`.
    Quiet "quiet" 1 GRADUAL_FLOAT;
    GAdd "gadd" 2 GRADUAL_FLOAT | COMMUTES;
    GMul "gmul" 2 GRADUAL_FLOAT | COMMUTES;
    GMulLegacy "gmul_legacy" 2 GRADUAL_FLOAT | COMMUTES;
    GFma "gfma" 3 GRADUAL_FLOAT;
    GMin "gmin" 2 GRADUAL_FLOAT | COMMUTES;
    GMax "gmax" 2 GRADUAL_FLOAT | COMMUTES;
    GSat "gsat" 1 GRADUAL_FLOAT;
    GFloor "gfloor" 1 GRADUAL_FLOAT;
    GCeil "gceil" 1 GRADUAL_FLOAT;
    GEq "geq" 2 GRADUAL | COMMUTES;
    GNe "gne" 2 GRADUAL | COMMUTES;
    GGt "ggt" 2 GRADUAL;
    GGe "gge" 2 GRADUAL;
    GLdexp "gldexp" 2 QUIET | OPAQUE;
    GDivRounded "gdiv_rounded" 2 GRADUAL_FLOAT | IDEAL;
    GSqrtRounded "gsqrt_rounded" 1 GRADUAL_FLOAT | IDEAL | OPAQUE;
    /// The middle one of three, denormals kept; the least if one is NaN.
    Median "median" 3 GRADUAL_FLOAT;
    /// `gmin`, `gmax` and `median`, but a signalling NaN gives the quiet one.
    MinIeee "min_ieee" 2 QUIET | COMMUTES;
    MaxIeee "max_ieee" 2 QUIET | COMMUTES;
    MedianIeee "median_ieee" 3 QUIET;

    /// These two must be correctly rounded; the others need only come near.
    FDivRounded "fdiv_rounded" 2 FLOAT | IDEAL;
    SqrtRounded "sqrt_rounded" 1 FLOAT | IDEAL | OPAQUE;
    FDiv "fdiv" 2 FLOAT | IDEAL;
    Sqrt "sqrt" 1 FLOAT | IDEAL | OPAQUE;
    Pow "pow" 2 FLOAT | IDEAL | OPAQUE;
    Exp2 "exp2" 1 FLOAT | IDEAL | OPAQUE;
    Exp "exp" 1 FLOAT | IDEAL | OPAQUE;
    Exp10 "exp10" 1 FLOAT | IDEAL | OPAQUE;
    Log2 "log2" 1 FLOAT | IDEAL | OPAQUE;
    Log "log" 1 FLOAT | IDEAL | OPAQUE;
    Log10 "log10" 1 FLOAT | IDEAL | OPAQUE;
    Sin "sin" 1 FLOAT | IDEAL | OPAQUE;
    Cos "cos" 1 FLOAT | IDEAL | OPAQUE;

    /// The hardware's approximations.
    HwRcp "hw_rcp" 1 FLOAT | OPAQUE;
    HwRsq "hw_rsq" 1 FLOAT | OPAQUE;
    HwSqrt "hw_sqrt" 1 FLOAT | OPAQUE;
    HwExp2 "hw_exp2" 1 FLOAT | OPAQUE;
    HwLog2 "hw_log2" 1 FLOAT | OPAQUE;
    /// Sine of an angle in turns.
    HwSin "hw_sin" 1 FLOAT | OPAQUE;
    HwCos "hw_cos" 1 FLOAT | OPAQUE;
    HwSinRadians "hw_sin_radians" 1 FLOAT | OPAQUE;
    HwCosRadians "hw_cos_radians" 1 FLOAT | OPAQUE;
    /// About 2^32 / x.
    HwURcp "hw_urcp" 1 OPAQUE;
    /// Replaces an infinity by the largest float of its sign, as the `_CLAMPED` instructions do.
    HwFinite "hw_finite" 1 FLOAT | OPAQUE;
    /// Replaces an infinity by the zero of its sign, as the `_legacy` reciprocals do.
    HwZeroed "hw_zeroed" 1 FLOAT | OPAQUE;
    /// `x - floor x`, but for tiny negative operands.
    HwFract "hw_fract" 1 FLOAT | OPAQUE;
    /// An output modifier: `x * factor`, but for -0 and results near underflow.
    HwScale "hw_scale" 2 FLOAT | OPAQUE;
    /// Sums of products `a0 b0 a1 b1 ...`, in an unknown order and precision.
    Dot2 "dot2" 4 FLOAT | OPAQUE;
    Dot3 "dot3" 6 FLOAT | OPAQUE;
    Dot4 "dot4" 8 FLOAT | OPAQUE;
    Dot4Legacy "dot4_legacy" 8 FLOAT | OPAQUE;
    /// The cube-map coordinates of a direction `(x, y, z)`. Proofs know them by their [definition](crate::cube).
    CubeT "cube_t" 3 READS_FLOATS | OPAQUE;
    CubeS "cube_s" 3 READS_FLOATS | OPAQUE;
    CubeMajor "cube_major" 3 READS_FLOATS | OPAQUE;
    CubeFace "cube_face" 3 FLOAT | OPAQUE;
    /// An [attribute](crate::Input::Attribute) at a point: `(i, j, attribute)`.
    Interpolate "interpolate" 3 OPAQUE;
    /// The same in two steps, `(i, attribute, m0)` and `(first, j, attribute, m0)`, with M0 naming the primitives.
    InterpolateFirst "interpolate_first" 3 OPAQUE;
    InterpolateSecond "interpolate_second" 4 OPAQUE;
    /// `(which, attribute, m0)`: one of an attribute's two slopes, or with 2 its flat value.
    Vertex "vertex" 3 OPAQUE;
    /// `(x, classes)`: a mask of whether the float's class is in a set, numbered as by `llvm.is.fpclass`.
    Class "class" 2 0;
    /// The parts of `frexp`. They are not reliable for infinities and NaN.
    Mantissa "mantissa" 1 OPAQUE;
    Exponent "exponent" 1 OPAQUE;
    /// The steps of a division: `(operand, divisor, dividend)` scaled away from the ends of the range; a mask of
    /// whether only one of the two was; `a * b + c` scaled back under that mask; `(quotient, divisor, dividend)` with
    /// the special cases put right.
    DivScale "div_scale" 3 OPAQUE;
    DivScaleFlag "div_scale_flag" 3 OPAQUE;
    DivFmas "div_fmas" 4 OPAQUE;
    DivFixup "div_fixup" 3 CANONICAL | OPAQUE;
    GDivFixup "gdiv_fixup" 3 QUIET | OPAQUE;
    /// Two floats as halves, rounded towards zero, the first in the low bits.
    PackHalves "pack_halves" 2 READS_FLOATS | OPAQUE;
    /// A float as a half, in the low 16 bits.
    ToHalf "to_half" 1 READS_FLOATS | OPAQUE;
    FromHalf "from_half" 1 OPAQUE;

    /// Doubles, which keep their denormals. They are never folded, and they carry no permissions.
    DAdd "dadd" 5 OPAQUE;
    DMul "dmul" 5 OPAQUE;
    DFma "dfma" 7 OPAQUE;
    DMin "dmin" 5 OPAQUE;
    DMax "dmax" 5 OPAQUE;
    DLdexp "dldexp" 4 OPAQUE;
    DMantissa "dmantissa" 3 OPAQUE;
    DExponent "dexponent" 2 OPAQUE;
    DFract "dfract" 3 OPAQUE;
    DDiv "ddiv" 5 IDEAL | OPAQUE;
    DSqrt "dsqrt" 3 IDEAL | OPAQUE;
    DRcp "drcp" 3 OPAQUE;
    DRsq "drsq" 3 OPAQUE;
    DDivScale "ddiv_scale" 7 OPAQUE;
    DDivScaleFlag "ddiv_scale_flag" 6 OPAQUE;
    DDivFmas "ddiv_fmas" 8 OPAQUE;
    DDivFixup "ddiv_fixup" 7 OPAQUE;
    DEq "deq" 4 OPAQUE;
    DGt "dgt" 4 OPAQUE;
    DGe "dge" 4 OPAQUE;
    DClass "dclass" 3 OPAQUE;
    /// Conversions. Those of floats keep denormals, and those to integers truncate and saturate.
    FToD "f2d" 2 OPAQUE;
    SToD "s2d" 2 OPAQUE;
    UToD "u2d" 2 OPAQUE;
    DToF "d2f" 2 OPAQUE;
    DToS "d2s" 2 OPAQUE;
    DToU "d2u" 2 OPAQUE;
    /// The conversions of floats that flush a single's denormals, as the R600 family's do.
    FToDFlushing "f2d_flushing" 2 OPAQUE;
    DToFFlushing "d2f_flushing" 2 CANONICAL | OPAQUE;

    /// The terms of [atomics](crate::atomic); no program contains them. `(old n)` is word `n` of what one finds,
    /// `(update memory word)` leaves a word there, and `drop` says that nothing reads the result.
    Old "old" 1 OPAQUE;
    Update "update" 2 OPAQUE;
    UpdateWide "update64" 3 OPAQUE;
    Drop "drop" 1 OPAQUE;

    /// Tests for the conditions of rules; no program contains them.
    IsCanonical "canonical" 1 0;
    IsNumber "number" 1 0;
    /// `(x, low, high)`: the float is NaN or between the bounds, where -0 counts as below +0.
    Within "within" 3 0;
    /// The float is NaN, infinite or a whole number.
    IsWhole "whole" 1 0;
    /// `(x, n)`: `x` is the sign extension of its low `n` bits. `(fits x 1)` says that `x` is a mask.
    Fits "fits" 2 0;
    /// `floor(2^(32 + s) / d) + 1` of `(d, s)`, modulo 2^32: the multiplier that divides by `d`.
    Magic "magic" 2 OPAQUE;
}

/// Each operation that flushes, with its gradual twin.
const TWINS: [(Prim, Prim); 18] = {
    use Prim::*;
    [
        (Canon, Quiet),
        (FAdd, GAdd),
        (FMul, GMul),
        (FMulLegacy, GMulLegacy),
        (Fma, GFma),
        (FMin, GMin),
        (FMax, GMax),
        (Sat, GSat),
        (Floor, GFloor),
        (Ceil, GCeil),
        (FEq, GEq),
        (FNe, GNe),
        (FGt, GGt),
        (FGe, GGe),
        (Ldexp, GLdexp),
        (FDivRounded, GDivRounded),
        (SqrtRounded, GSqrtRounded),
        (DivFixup, GDivFixup),
    ]
};

/// For each operation, the one that flushes and the one that does not. Both are itself if it has no twin.
const TWINS_OF: [(Prim, Prim); Prim::ALL.len()] = {
    let mut twins = [(Prim::Add, Prim::Add); Prim::ALL.len()];
    let mut n = 0;
    while n < twins.len() {
        twins[n] = (Prim::ALL[n], Prim::ALL[n]);
        n += 1;
    }
    n = 0;
    while n < TWINS.len() {
        twins[TWINS[n].0 as usize] = TWINS[n];
        twins[TWINS[n].1 as usize] = TWINS[n];
        n += 1;
    }
    twins
};

impl Prim {
    /// Its twin that keeps denormals; itself if it has none.
    pub fn gradual(self) -> Prim {
        TWINS_OF[self as usize].1
    }

    /// The operation whose gradual twin it is; itself if it is none's.
    pub fn flushing(self) -> Prim {
        TWINS_OF[self as usize].0
    }

    /// It reads denormals as they are.
    pub fn is_gradual(self) -> bool {
        self.has(GRADUAL)
    }

    /// The result is that of float arithmetic, flushed or not.
    pub fn gives_float(self) -> bool {
        self.has(CANONICAL | QUIET)
    }

    pub fn name(self) -> &'static str {
        Self::ROWS[self as usize].0
    }

    pub fn arity(self) -> usize {
        Self::ROWS[self as usize].1
    }

    #[inline]
    fn has(self, flag: u8) -> bool {
        Self::ROWS[self as usize].2 & flag != 0
    }

    /// The two operands may be swapped.
    #[inline]
    pub fn commutes(self) -> bool {
        self.has(COMMUTES)
    }

    /// Quieting an operand's NaN changes nothing, nor does flushing it unless the operation is gradual. Only such
    /// operations carry permissions.
    #[inline]
    pub fn reads_floats(self) -> bool {
        self.has(READS_FLOATS | GRADUAL)
    }

    /// The strict result is never a denormal, nor a NaN other than the quiet one.
    pub fn gives_canonical(self) -> bool {
        self.has(CANONICAL)
    }

    /// No proof may depend on the result's bits.
    pub fn is_opaque(self) -> bool {
        self.has(OPAQUE)
    }

    /// A mathematical function that only an axiom can lower.
    pub fn is_ideal(self) -> bool {
        self.has(IDEAL)
    }

    /// The result is a mask.
    pub fn compares(self) -> bool {
        use Prim::*;
        self.tests_opaquely()
            || self.tests_range()
            || matches!(
                self,
                Eq | Ne | UGt | UGe | SGt | SGe | Carries | IsCanonical | IsNumber | Fits
            )
            || matches!(self, FEq | FNe | FGt | FGe | GEq | GNe | GGt | GGe)
    }

    /// A test that only the [range](crate::facts) of its operand can decide.
    pub fn tests_range(self) -> bool {
        matches!(self, Prim::Within | Prim::IsWhole)
    }

    /// The result is a mask, and no more is known of it.
    pub fn tests_opaquely(self) -> bool {
        use Prim::*;
        matches!(
            self,
            Class | DivScaleFlag | DDivScaleFlag | DEq | DGt | DGe | DClass
        )
    }

    /// The permissions that a node of this operation carries where the source gives `permits`.
    pub fn carried(self, permits: Permits) -> Permits {
        match () {
            _ if self.is_ideal() => permits | Permits::APPROX,
            _ if self.reads_floats() => permits - Permits::APPROX,
            _ => Permits::empty(),
        }
    }
}
