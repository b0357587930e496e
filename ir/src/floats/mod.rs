//! Withdraws the float permissions that could turn a finite result into NaN or infinity.
//!
//! GLSL lets a compiler ignore infinities and regroup sums. Yet people write `1.0 / d` for a ray that may be parallel
//! to an axis, and `a - b + 1e-8` to avoid a zero, and a search that tries every grouping finds the one that breaks
//! them. So before the search, two analyses decide what each operation keeps:
//!
//! - [`range`] goes forwards. An operation keeps `nnan` or `ninf` only if ordinary inputs bring it no such value.
//! - [`demand`] goes backwards from each division, root, logarithm and power. A sum whose terms may cancel loses
//!   `reassoc` if it decides on which side of a pole the program is, and so does all that feeds it.
//!
//! In `normalize(a - b + 1e-8)` the two sums are then done as written, while the sum of the squares, which cannot
//! cancel, may still become a dot product.
//!
//! Fewer permissions allow fewer results, so no mistake here can make a proof false. The checker holds the code to
//! the permissions that are left.

mod demand;
mod flow;
pub(crate) mod pole;
mod range;

use crate::prune::prune_with;
use crate::{Function, Op, Permits, Prim, Term};
use demand::{Demand, Need};
use range::Range;

/// The function with fewer permissions. Only those in `revocable` may go.
pub fn guard(function: Function, revocable: Permits) -> Function {
    let is_revocable = |op| matches!(op, Op::Prim(_, permits) if permits.intersects(revocable));
    if !function
        .terms
        .nodes()
        .iter()
        .any(|node| is_revocable(node.op))
    {
        return function;
    }
    let flow = flow::Flow::of(&function);
    let ranges = range::ranges(&function.terms, &flow);
    let demands = demand::demands(&function.terms, &flow, &ranges);
    let has_epsilon = demand::epsilons(&function.terms);
    let guarded = |term: Term, node: &crate::Node| {
        let Op::Prim(prim, permits) = node.op else {
            return node.op;
        };
        let floats = node
            .args
            .iter()
            .copied()
            .chain(prim.gives_float().then_some(term));
        let seen = floats
            .map(|float| ranges[float])
            .reduce(Range::join)
            .expect("an operation has an operand");
        let factors = match prim.flushing() {
            Prim::FMul => &node.args[..],
            Prim::FDiv => &node.args[..1],
            _ => &[],
        };
        let shape = Shape {
            is_square: range::is_square(prim, &node.args),
            has_zero_factor: factors
                .iter()
                .any(|&factor| ranges[factor].is_zero_or_nan()),
            is_bounded_product: prim.flushing() == Prim::FMul && !ranges[term].may_be_infinite(),
            divides_by_epsilon: prim.flushing() == Prim::FDiv && has_epsilon[node.args[1]],
        };
        let withdrawn = unsafe_permits(prim, shape, seen, demands[term]) & revocable & permits;
        // A dot instruction is what `dot` means on the chips that have one, and it takes a third of the time.
        let keeps_dot = withdrawn.contains(Permits::REASSOC) && permits.contains(Permits::CONTRACT);
        Op::Prim(
            prim,
            (permits - withdrawn)
                | if keeps_dot {
                    Permits::DOT
                } else {
                    Permits::empty()
                },
        )
    };
    prune_with(function, guarded)
}

/// What an operation's operands are.
#[derive(Clone, Copy)]
struct Shape {
    is_square: bool,
    has_zero_factor: bool,
    /// An infinite factor only ever meets zero, as in `normalize`. That gives NaN in any grouping.
    is_bounded_product: bool,
    /// The product of two such divisors may underflow where neither does.
    divides_by_epsilon: bool,
}

/// What an operation must not assume, given the range of its operands and result together.
fn unsafe_permits(prim: Prim, shape: Shape, seen: Range, demand: Demand) -> Permits {
    let may_overflow = prim.flushing() == Prim::FMul && seen.is_huge();
    // Every rule that multiplies out needs `ninf`, and a square that is multiplied out may round to below zero.
    let must_stay_square = shape.is_square && demand.need == Need::NotNegative;
    // All that `nnan` does to a product with zero is to make it zero, which is finite.
    let vanishes = shape.has_zero_factor && demand.need == Need::Nothing;
    // With `reassoc` a bound is dropped on a range that a regrouped operand may just leave.
    let must_bound = matches!(prim.flushing(), Prim::FMin | Prim::FMax | Prim::Sat)
        && demand.need != Need::Nothing;
    let mut permits = Permits::empty();
    permits.set(Permits::NNAN, seen.may_be_nan && !vanishes);
    permits.set(Permits::ARCP, shape.divides_by_epsilon);
    let meets_infinity = seen.may_be_infinite() && !shape.is_bounded_product;
    permits.set(Permits::NINF, meets_infinity || must_stay_square);
    permits.set(Permits::NSZ, demand.sign_of_zero);
    // `canon` regroups nothing, and without a permission it would be an instruction.
    permits.set(
        Permits::REASSOC,
        prim.flushing() != Prim::Canon
            && (demand.need == Need::Value || may_overflow || must_bound),
    );
    permits
}
