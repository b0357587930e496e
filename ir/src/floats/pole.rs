//! The operations that give an infinity or a NaN for some finite operand.

use crate::Prim::{self, *};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Two,
    E,
    Ten,
}

/// The function to which an operation owes that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pole {
    Reciprocal,
    ReciprocalRoot,
    Root,
    Logarithm(Base),
    Exponential(Base),
    Power,
}

impl Pole {
    /// An operation's pole, and the operand that meets it.
    pub fn of(prim: Prim) -> Option<(Pole, usize)> {
        let pole = match prim.flushing() {
            FDiv | FDivRounded => return Some((Pole::Reciprocal, 1)),
            HwRcp => Pole::Reciprocal,
            HwRsq => Pole::ReciprocalRoot,
            Sqrt | SqrtRounded | HwSqrt => Pole::Root,
            Log2 | HwLog2 => Pole::Logarithm(Base::Two),
            Log => Pole::Logarithm(Base::E),
            Log10 => Pole::Logarithm(Base::Ten),
            Exp2 | HwExp2 => Pole::Exponential(Base::Two),
            Exp => Pole::Exponential(Base::E),
            Exp10 => Pole::Exponential(Base::Ten),
            Pow => Pole::Power,
            _ => return None,
        };
        Some((pole, 0))
    }
}

impl Base {
    pub fn logarithm(self) -> fn(f32) -> f32 {
        [libm::log2f, libm::logf, libm::log10f][self as usize]
    }

    pub fn exponential(self) -> fn(f32) -> f32 {
        [libm::exp2f, libm::expf, libm::exp10f][self as usize]
    }
}
