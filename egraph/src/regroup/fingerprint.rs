//! A hash of a polynomial that does not depend on its grouping: its value, modulo a prime, at a random point.
//!
//! The replay lets nothing cancel, so `x - x` must not hash like 0. A negation is therefore a variable of its own whose
//! square is 1, and the polynomial is evaluated at both of that variable's values.

use std::ops::{Add, Mul};

/// The largest prime below 2^64.
const PRIME: u128 = (1 << 64) - 59;

/// The value if a negation does nothing, and the value if it negates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint([u64; 2]);

impl Fingerprint {
    pub const ZERO: Fingerprint = Fingerprint([0; 2]);
    pub const ONE: Fingerprint = Fingerprint([1; 2]);

    pub fn variable(random: &mut fastrand::Rng) -> Fingerprint {
        Fingerprint([(); 2].map(|()| random.u64(1..PRIME as u64)))
    }

    pub fn negated_if(self, is_negated: bool) -> Fingerprint {
        match self.0 {
            [unsigned, signed] if is_negated && signed != 0 => {
                Fingerprint([unsigned, PRIME as u64 - signed])
            }
            _ => self,
        }
    }

    /// The same for a polynomial and its negation.
    pub fn magnitude(self) -> Fingerprint {
        self.negated_if(u128::from(self.0[1]) > PRIME / 2)
    }

    fn combined(self, other: Fingerprint, operation: fn(u128, u128) -> u128) -> Fingerprint {
        Fingerprint([0, 1].map(|n| (operation(self.0[n].into(), other.0[n].into()) % PRIME) as u64))
    }
}

impl Add for Fingerprint {
    type Output = Fingerprint;

    fn add(self, other: Fingerprint) -> Fingerprint {
        self.combined(other, u128::add)
    }
}

impl Mul for Fingerprint {
    type Output = Fingerprint;

    fn mul(self, other: Fingerprint) -> Fingerprint {
        self.combined(other, u128::mul)
    }
}
