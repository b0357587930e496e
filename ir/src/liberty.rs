//! The liberties that a reader takes with its source, before any proof begins.
//!
//! A proof starts from the reader's program, so it cannot see that `asin` became a polynomial or that a comparison
//! forgot about NaN. The reader [records](crate::builder::Builder::took) each such step on the term that it made, the
//! record lasts as long as an effect needs that term, and the report grades and names what is left.

/// An error of at most `relative * |result| + absolute`, given correctly rounded exponentials, logarithms and roots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub relative: f32,
    pub absolute: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Liberty {
    // Approximations: a formula stands for a function that no instruction computes.
    Tan,
    Asin,
    Acos,
    /// Of one operand or two.
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,

    // Permissions that the source gives.
    /// A comparison, minimum or maximum takes its operands to be numbers.
    NoNans,
    /// `frem` is `x - trunc(x / y) * y`, or an exponential or logarithm ignores denormals.
    ApproximateFunction,
    /// A quotient or root is the hardware's estimate, as `!fpmath` allows.
    FpMath,
    /// `llvm.fmuladd` of halves is computed as singles, so its sum is rounded twice.
    HalfMulAdd,
    /// `packHalf2x16` rounds towards zero.
    PackTowardsZero,

    // Conditions on the draw, under which the result is exact.
    /// `gl_InstanceIndex` has no base on the R600 family.
    ZeroBaseInstance,
}

impl Liberty {
    /// Its name among a report's assumptions.
    pub fn name(self) -> &'static str {
        match self {
            Liberty::Tan => "tan",
            Liberty::Asin => "asin",
            Liberty::Acos => "acos",
            Liberty::Atan => "atan",
            Liberty::Sinh => "sinh",
            Liberty::Cosh => "cosh",
            Liberty::Tanh => "tanh",
            Liberty::Asinh => "asinh",
            Liberty::Acosh => "acosh",
            Liberty::Atanh => "atanh",
            Liberty::NoNans => "nnan",
            Liberty::ApproximateFunction => "afn",
            Liberty::FpMath => "fpmath",
            Liberty::HalfMulAdd => "half-muladd",
            Liberty::PackTowardsZero => "pack-towards-zero",
            Liberty::ZeroBaseInstance => "zero-base-instance",
        }
    }

    /// How near an approximation comes. The others have no bound.
    pub fn bound(self) -> Option<Bound> {
        let (relative, absolute) = match self {
            Liberty::Tan | Liberty::Cosh => (1e-6, 0.0),
            Liberty::Asin | Liberty::Acos => (0.0, 7e-5),
            Liberty::Atan => (0.0, 2e-5),
            Liberty::Sinh | Liberty::Tanh | Liberty::Asinh | Liberty::Atanh => (5e-5, 0.0),
            Liberty::Acosh => (1e-6, 2e-7),
            Liberty::NoNans
            | Liberty::ApproximateFunction
            | Liberty::FpMath
            | Liberty::HalfMulAdd
            | Liberty::PackTowardsZero
            | Liberty::ZeroBaseInstance => return None,
        };
        Some(Bound { relative, absolute })
    }

    pub fn approximates(self) -> bool {
        self.bound().is_some()
    }

    pub fn is_permission(self) -> bool {
        !self.approximates() && self != Liberty::ZeroBaseInstance
    }
}
