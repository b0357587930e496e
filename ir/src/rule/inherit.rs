//! Which of the left side's permissions the operations of a rule's right side carry.
//!
//! A permission to round is handed on whole. `nnan` and `ninf` are promises about values, and the source made none
//! about a step that it does not have: `pow(0, 2)` is finite, but the `log2(0)` in its lowering is not.

use super::Rule;
use crate::floats::pole::{Base, Pole};
use crate::pattern::Pattern;
use crate::{Permits, Prim};

const PROMISES: Permits = Permits::NNAN.union(Permits::NINF);

/// 2^64. A rule has a float constant this large so as to overflow, or to test for that.
const LARGE: u32 = 0x5f80_0000;

/// The operand at which an operation gives infinity or NaN for some finite value, and the kind of that pole.
fn pole(pattern: &Pattern) -> Option<(Pole, &Pattern)> {
    let Pattern::Apply(prim, args) = pattern else {
        return None;
    };
    match Pole::of(*prim)? {
        // Every base has the same pole.
        (Pole::Logarithm(_), n) => Some((Pole::Logarithm(Base::Two), &args[n])),
        (pole, n) => Some((pole, &args[n])),
    }
}

/// Whether the test passes for the pattern or for anything in it.
fn any(pattern: &Pattern, test: &impl Fn(&Pattern) -> bool) -> bool {
    test(pattern)
        || matches!(pattern, Pattern::Apply(_, args) if args.iter().any(|arg| any(arg, test)))
}

/// Whether a float operation in `new` may read an infinity or a NaN where none in `old` does.
fn may_leave_the_finite(old: &Pattern, new: &Pattern) -> bool {
    let is_wild = |operand: &Pattern| match operand {
        Pattern::Const(bits) => bits & !crate::eval::SIGN >= LARGE,
        Pattern::Apply(prim, _) if prim.compares() => true,
        _ => pole(operand).is_some_and(|own| !any(old, &|other| pole(other) == Some(own))),
    };
    let reads_wild = |step: &Pattern| match step {
        Pattern::Apply(Prim::Select, args) => args[1..]
            .iter()
            .any(|arm| pole(arm).is_some() && is_wild(arm)),
        Pattern::Apply(prim, args) => {
            (prim.reads_floats() || matches!(prim, Prim::FNeg | Prim::FAbs))
                && args.iter().any(is_wild)
        }
        _ => false,
    };
    any(new, &reads_wild)
}

impl Rule {
    /// The permissions of the right side's operations, where those of the left all carry `permits`.
    pub fn hands_on(&self, permits: Permits) -> Permits {
        let is_named_pole =
            |local: &Pattern| pole(local).is_some() || may_leave_the_finite(&self.lhs, local);
        let breaks =
            || may_leave_the_finite(&self.lhs, &self.rhs) || self.locals.iter().any(is_named_pole);
        if permits.intersects(PROMISES) && breaks() {
            permits - PROMISES
        } else {
            permits
        }
    }

    /// Each side hands these permissions on to the other.
    pub(super) fn hands_on_both_ways(&self, permits: Permits) -> bool {
        self.hands_on(permits) == permits
            && !(permits.intersects(PROMISES) && may_leave_the_finite(&self.rhs, &self.lhs))
    }
}
