//! Floats as intervals that hold every result that GLSL allows.
//!
//! A sum or product stays a single point while it is exact in every grouping. That is so if the same expression on the
//! magnitudes of its leaves, `size`, needs no more than a float's 24 bits above the finest bit of any term, `grain`.
//! Otherwise the interval grows in proportion to `size`, which bounds every partial result of every grouping.

use std::ops::RangeInclusive;

const EXACT_RATIO: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
/// The relative error of one operation: a few roundings, as regrouping may repeat it.
const ROUNDING: f64 = 1.0 / (1 << 20) as f64;
/// The relative error of a built-in function.
const APPROXIMATION: f64 = 1e-5;
/// Beyond this, some grouping may overflow.
const HUGE: f64 = 1e30;

/// How much freedom a compiler is taken to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Each operation rounds once, where the source has it. Infinities are values.
    Written,
    /// Sums and products may be regrouped, distributed and fused.
    Regrouped,
}

/// If it may be a NaN, both ends are.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    low: f64,
    high: f64,
    size: f64,
    grain: f64,
}

impl From<f32> for Real {
    /// A leaf counts as at least one in size and at most one in grain, so leaving a factor out never needs more bits.
    fn from(value: f32) -> Real {
        let value = f64::from(value);
        let mut grains = std::iter::successors(Some(1.0), |grain| Some(grain / 2.0))
            .take(f32::MANTISSA_DIGITS as usize);
        let grain = grains.find(|grain| value % grain == 0.0).unwrap_or(0.0);
        Real {
            low: value,
            high: value,
            size: value.abs().max(1.0),
            grain,
        }
    }
}

impl Real {
    const UNKNOWN: Real = Real {
        low: f64::NAN,
        high: f64::NAN,
        size: f64::INFINITY,
        grain: 0.0,
    };

    /// The least interval that holds these values.
    pub fn spanning(values: &[f64]) -> Real {
        if values
            .iter()
            .any(|value| value.is_nan() || value.is_finite() && value.abs() > HUGE)
        {
            return Real::UNKNOWN;
        }
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        Real {
            low,
            high,
            size: low.abs().max(high.abs()).max(1.0),
            grain: 0.0,
        }
    }

    pub fn point(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn finite_range(self) -> Option<RangeInclusive<f64>> {
        (self.low.is_finite() && self.high.is_finite()).then_some(self.low..=self.high)
    }

    fn may_be_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    fn corners(self, other: Real, op: fn(f64, f64) -> f64) -> Real {
        let ends = [
            (self.low, other.low),
            (self.low, other.high),
            (self.high, other.low),
            (self.high, other.high),
        ];
        Real::spanning(&ends.map(|(x, y)| op(x, y)))
    }

    /// Moves each end outwards by a part of itself, and down to zero if it may be flushed.
    fn scaled(self, error: f64) -> Real {
        let ends = [self.low, self.high]
            .into_iter()
            .flat_map(|end| [end * (1.0 - error), end * (1.0 + error)]);
        let flushed = |end: f64| {
            if end.abs() < f32::MIN_POSITIVE.into() {
                0.0
            } else {
                end
            }
        };
        Real::spanning(&Vec::from_iter(ends.flat_map(|end| [end, flushed(end)])))
    }

    pub fn widened(self, error: f64) -> Real {
        Real::spanning(&[self.low - error, self.high + error])
    }

    fn rounded(self, size: f64, grain: f64, order: Order) -> Real {
        let interval = match (order, self.point()) {
            (Order::Written, Some(value)) if value == 0.0 || (value as f32).is_normal() => {
                Real::spanning(&[(value as f32).into()])
            }
            (Order::Written, _) => self.scaled(ROUNDING),
            (Order::Regrouped, Some(_)) if size <= grain * EXACT_RATIO => self,
            (Order::Regrouped, _) if size > HUGE => Real::UNKNOWN,
            (Order::Regrouped, _) => self.widened(size * ROUNDING),
        };
        Real {
            size,
            grain,
            ..interval
        }
    }

    pub fn sum(self, other: Real, order: Order) -> Real {
        self.corners(other, |x, y| x + y).rounded(
            self.size + other.size,
            self.grain.min(other.grain),
            order,
        )
    }

    pub fn product(self, other: Real, order: Order) -> Real {
        let may_be_nan = |x: Real, y: Real| x.may_be_zero() && y.finite_range().is_none();
        if may_be_nan(self, other) || may_be_nan(other, self) {
            return Real::UNKNOWN;
        }
        self.corners(other, |x, y| x * y).rounded(
            self.size * other.size,
            self.grain * other.grain,
            order,
        )
    }

    pub fn negated(self) -> Real {
        Real {
            low: -self.high,
            high: -self.low,
            ..self
        }
    }

    pub fn reciprocal(self, order: Order) -> Real {
        match self.point() {
            Some(0.0) if order == Order::Written => Real::spanning(&[1.0 / self.low]),
            _ if self.may_be_zero() => Real::UNKNOWN,
            Some(value) if value.abs().log2().fract() == 0.0 => Real::from(1.0 / value as f32),
            _ => self.approximate(f64::recip),
        }
    }

    /// `pick` is a minimum or a maximum. GLSL does not say what either makes of a NaN.
    pub fn extreme(self, other: Real, pick: fn(f64, f64) -> f64) -> Real {
        if self.low.is_nan() || other.low.is_nan() {
            return Real::UNKNOWN;
        }
        Real {
            size: self.size.max(other.size),
            grain: self.grain.min(other.grain),
            ..self.corners(other, pick)
        }
    }

    pub fn magnitude(self) -> Real {
        let larger = self.extreme(self.negated(), f64::max);
        if self.may_be_zero() {
            Real {
                low: 0.0,
                high: larger.high.abs(),
                ..larger
            }
        } else {
            larger
        }
    }

    /// A monotonic function whose results are whole numbers.
    pub fn stepped(self, step: fn(f64) -> f64) -> Real {
        let steps = Real::spanning(&[step(self.low), step(self.high)]);
        Real {
            grain: 1.0,
            ..steps
        }
    }

    /// A monotonic function that the hardware approximates.
    pub fn approximate(self, function: fn(f64) -> f64) -> Real {
        Real::spanning(&[function(self.low), function(self.high)]).scaled(APPROXIMATION)
    }

    /// The base must not be negative, nor zero unless the exponent is positive.
    pub fn power(self, exponent: Real) -> Real {
        let is_defined = self.low > 0.0 || self.low == 0.0 && exponent.low > 0.0;
        let powers = self
            .corners(exponent, f64::powf)
            .scaled(APPROXIMATION * exponent.size);
        if is_defined && exponent.finite_range().is_some() {
            powers
        } else {
            Real::UNKNOWN
        }
    }

    /// A sine or cosine. Its slope is at most one, and reducing the angle loses more as the angle grows.
    pub fn wave(self, function: fn(f64) -> f64) -> Real {
        Real::spanning(&[function(self.low)])
            .widened(self.high - self.low + APPROXIMATION * self.size)
    }

    /// `None` if that depends on the compiler.
    pub fn compare(self, other: Real) -> Option<std::cmp::Ordering> {
        let order = self.low.partial_cmp(&other.high)?;
        (self.high.partial_cmp(&other.low)? == order).then_some(order)
    }
}
