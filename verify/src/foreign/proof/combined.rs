//! Atomics that the first active lane does for all, as llc's atomic optimiser has it.
//!
//! If every lane applies the same operand to the same address, the lanes may do so one after the other, in the order of
//! their numbers and with nothing in between. Memory then ends as after one atomic with the operands combined, and a
//! lane sees that atomic's result with the operands of the lanes before it applied.

use super::Proof;
use crate::foreign::solver::Effort;
use crate::foreign::step::{Kind, Step, View, add_wide};
use crate::foreign::trace::EventId;
use crate::foreign::values::{Lanes, Values};
use radsat_ir::effect::Atomic;
use radsat_ir::{Domain, Prim, Term};

pub type Wide = [Term; 2];

/// One word is repeated, and only the first half of what is made from it is then used.
pub fn wide(words: &[Term]) -> Wide {
    [words[0], words[words.len() - 1]]
}

/// The operand that does the work of so many, which are at least one unless the operation can be undone.
pub fn repeated(values: &mut Values, atomic: Atomic, operand: Wide, mut count: Term) -> Wide {
    match atomic {
        Atomic::Add | Atomic::Sub => {}
        Atomic::Xor => count = values.with(Prim::And, count, 1),
        _ => return operand,
    }
    let [low, high] = operand.map(|word| values.apply(Prim::Mul, &[word, count]));
    let carried = values.apply(Prim::UMulHi, &[operand[0], count]);
    [low, values.apply(Prim::Add, &[high, carried])]
}

/// The result of one operation on one word or two; `None` for one that cannot be combined.
pub fn updated(
    values: &mut Values,
    atomic: Atomic,
    old: Wide,
    operand: Wide,
    words: u8,
) -> Option<Wide> {
    let mut each = |prim| [0, 1].map(|n| values.apply(prim, &[old[n], operand[n]]));
    let (order, [a, b]) = match atomic {
        Atomic::Add => return Some(add_wide(values, old, operand)),
        Atomic::Sub => {
            let ([low, high], borrow) = (
                each(Prim::Sub),
                values.apply(Prim::Borrow, &[old[0], operand[0]]),
            );
            return Some([low, values.apply(Prim::Sub, &[high, borrow])]);
        }
        Atomic::And => return Some(each(Prim::And)),
        Atomic::Or => return Some(each(Prim::Or)),
        Atomic::Xor => return Some(each(Prim::Xor)),
        Atomic::SMin => (Prim::SGt, [old, operand]),
        Atomic::UMin => (Prim::UGt, [old, operand]),
        Atomic::SMax => (Prim::SGt, [operand, old]),
        Atomic::UMax => (Prim::UGt, [operand, old]),
        _ => return None,
    };
    let top = usize::from(words - 1);
    let (is_tie, by_low) = (
        values.equal(a[top], b[top]),
        values.apply(Prim::UGt, &[a[0], b[0]]),
    );
    let by_top = values.apply(order, &[a[top], b[top]]);
    let replaces = values.select(is_tie, by_low, by_top);
    Some([0, 1].map(|n| values.select(replaces, operand[n], old[n])))
}

/// What a lane sees after so many others have applied an operand.
pub fn seen(
    values: &mut Values,
    atomic: Atomic,
    old: Wide,
    operand: Wide,
    words: u8,
    rank: Term,
) -> Option<Wide> {
    let before = repeated(values, atomic, operand, rank);
    let new = updated(values, atomic, old, before, words)?;
    let is_invertible = matches!(atomic, Atomic::Add | Atomic::Sub | Atomic::Xor);
    Some(if is_invertible {
        new
    } else {
        [0, 1].map(|n| values.select(rank, new[n], old[n]))
    })
}

impl Proof<'_> {
    /// Matches an atomic with an event that does it for all lanes, and gives the lane's results.
    pub(super) fn match_combined(
        &mut self,
        step: &Step,
        guard: Term,
        id: EventId,
    ) -> Option<Vec<Term>> {
        let (Kind::Atomic(view, atomic, words), event) = (step.kind, &self.trace.events[id]) else {
            return None;
        };
        let (lanes, values) = (self.combines(guard, id)?, &mut *self.values);
        let [own, theirs] = [step, &event.step]
            .map(|step| step.operands.iter().copied().collect::<Option<Vec<_>>>());
        let (mut own, theirs) = (
            own.filter(|own| own.iter().all(|&term| values.is_uniform(term)))?,
            theirs?,
        );
        let data = own.len() - usize::from(words);
        let (rank, count) = (values.rank(lanes), values.count(lanes));
        let results = seen(
            values,
            atomic,
            wide(&event.results),
            wide(&own[data..]),
            words,
            rank,
        )?;
        let total = repeated(values, atomic, wide(&own[data..]), count);
        own[data..].copy_from_slice(&total[..words.into()]);
        let claims = [values.all_equal(&own, &theirs), self.in_order(id)]
            .map(|claim| self.values.implies(event.guard, claim));
        claims
            .into_iter()
            .all(|claim| self.proves(claim, Effort::Full))
            .then_some(())?;
        self.unmatched[id] = self.values.truth(false);
        self.forget_memory(view, guard);
        Some(results[..words.into()].to_vec())
    }

    /// The lanes for which a mask is true, if an unmatched event is taken by exactly the first of them.
    pub(super) fn combines(&mut self, guard: Term, id: EventId) -> Option<Lanes> {
        let (theirs, values) = (self.trace.events[id].guard, &mut *self.values);
        let lanes = values
            .led_by(theirs)
            .filter(|_| self.unmatched[id] == theirs)?;
        let is_same_set =
            lanes.own == guard || values.known(lanes.own).is_some() && values.is_uniform(guard);
        let leads = values.leads(lanes);
        (is_same_set && values.and(guard, leads) == theirs).then_some(lanes)
    }

    /// The binary's other lanes count no new version of memory here, so none of its versions is the source's from now on.
    pub(super) fn forget_memory(&mut self, view: View, guard: Term) {
        let version = self.values.fresh(false);
        view.bank()
            .into_iter()
            .for_each(|bank| self.memory.renew(self.values, bank, guard, version));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Atomic::*;

    #[test]
    fn combining_gives_what_the_lanes_would_see_in_turn() {
        let mut random = fastrand::Rng::with_seed(1);
        for (atomic, words, _) in itertools::iproduct!(
            [Add, Sub, And, Or, Xor, SMin, SMax, UMin, UMax],
            [1, 2],
            0..20
        ) {
            let (mut values, bits) = (
                Values::new(Default::default(), false),
                32 * u32::from(words),
            );
            let [start, operand] = [(); 2]
                .map(|()| random.u64(..) >> (64 - bits) >> random.choice([0, 0, 31]).unwrap());
            let wide = |values: &mut Values, number: u64| {
                [number, number >> (bits - 32)].map(|word| values.constant(word as u32))
            };
            let (old, each, mut memory) =
                (wide(&mut values, start), wide(&mut values, operand), start);
            for lane in 0..64 {
                let [rank, count] = [lane, lane + 1].map(|number| values.constant(number));
                let own = seen(&mut values, atomic, old, each, words, rank).unwrap();
                assert_eq!(
                    own[..words.into()],
                    wide(&mut values, memory)[..words.into()],
                    "{atomic:?}"
                );
                memory = atomic.update(memory, &[operand], bits) << (64 - bits) >> (64 - bits);
                let total = repeated(&mut values, atomic, each, count);
                let end = updated(&mut values, atomic, old, total, words).unwrap();
                assert_eq!(
                    end[..words.into()],
                    wide(&mut values, memory)[..words.into()],
                    "{atomic:?}"
                );
            }
        }
    }
}
