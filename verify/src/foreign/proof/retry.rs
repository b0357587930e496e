//! Compare-exchange loops that the first active lane runs for all.
//!
//! A loop that tries to exchange its guess for a function of it, until the guess was right, is one atomic update
//! whatever the first guess is. So it can be [combined](super::combined) as an atomic instruction can.

use super::Proof;
use super::combined::{Wide, repeated, seen, updated, wide};
use crate::foreign::solver::Effort;
use crate::foreign::step::{Kind, Splitter, Step};
use crate::foreign::trace::{Event, EventId};
use crate::foreign::values::{Lanes, Values};
use itertools::Itertools;
use radsat_ir::effect::{Action, Atomic};
use radsat_ir::program::{Effect, Loop, Stmt, statements};
use radsat_ir::transfer::Operation;
use radsat_ir::{Function, Index, Op, Term, Var};

const COMBINABLE: [Atomic; 9] = {
    use Atomic::*;
    [And, Or, Xor, Add, Sub, SMin, SMax, UMin, UMax]
};
/// More parts than this are not those of a single operation.
const MAX_PARTS: usize = 6;

/// The compare-exchange that is all that a loop does.
fn exchange(cycle: &Loop) -> Option<&Effect> {
    let [Stmt::Effect(effect)] = &cycle.head[..] else {
        return None;
    };
    let operation = effect.action.transfer().map(|transfer| transfer.operation);
    let is_exchange = matches!(
        operation,
        Some(Operation::Atomic {
            atomic: Atomic::CompareExchange,
            ..
        })
    ) || matches!(effect.action, Action::Atomic(_, Atomic::CompareExchange));
    (is_exchange && cycle.tail.is_empty()).then_some(effect)
}

/// A variable is nothing but the first guess of such a loop, so it does not matter when it is loaded.
pub fn is_guess(function: &Function, var: Var) -> bool {
    let is_it = |term: &Term| function.terms[*term].op == Op::Var(var);
    let other_uses = |stmt: &Stmt| match stmt {
        Stmt::Loop(cycle) if exchange(cycle).is_some() => cycle
            .carried
            .iter()
            .map(|own| own.next)
            .chain([cycle.exit])
            .collect(),
        _ => stmt.operands(),
    };
    !statements(&function.body)
        .into_iter()
        .flat_map(other_uses)
        .any(|term| is_it(&term))
        && !function
            .terms
            .nodes()
            .iter()
            .flat_map(|node| &node.args)
            .any(is_it)
}

/// The largest parts of some words that are the same in every lane.
fn uniform_parts(values: &Values, words: &[Term]) -> Vec<Term> {
    let (mut work, mut parts) = (
        words.iter().map(|&word| (word, 0)).collect_vec(),
        Vec::new(),
    );
    while let Some((term, depth)) = work.pop() {
        if values.is_uniform(term) {
            parts.push(term);
        } else if depth < MAX_PARTS {
            work.extend(values.terms[term].args.iter().map(|&arg| (arg, depth + 1)));
        }
    }
    parts.into_iter().unique().take(MAX_PARTS).collect()
}

impl<'a> Proof<'a> {
    /// Matches a compare-exchange loop with one that a single lane runs.
    pub(super) fn match_combined_loop(&mut self, cycle: &'a Loop, guard: Term) -> Option<EventId> {
        let effect = exchange(cycle)?;
        let (&enter, trip) = self
            .trace
            .trips
            .iter()
            .find(|&(&id, _)| !self.values.is_never(self.unmatched[id]))?;
        let id = EventId::new(enter.index() + 1);
        let (event, lanes) = (&self.trace.events[id], self.combines(guard, enter)?);
        let Kind::Atomic(view, Atomic::CompareExchange, words) = event.step.kind else {
            return None;
        };
        (trip.leave.index() == id.index() + 1
            && event.guard == trip.guard
            && cycle.carried.len() == usize::from(words))
        .then_some(())?;
        let outer = self.translation.clone();
        let found = self.combined_trip(cycle, effect, enter, lanes);
        self.translation = outer;
        let (step, results) = found?;
        let in_order = self.in_order(enter);
        let claim = self
            .values
            .implies(self.trace.events[enter].guard, in_order);
        self.proves(claim, Effort::Full).then_some(())?;
        self.keep_order(effect, &step, guard, id).ok()?;
        for (own, &var, value) in itertools::izip!(&cycle.carried, &effect.results, results) {
            [own.var, var]
                .into_iter()
                .for_each(|var| self.translation.bind(var, value));
        }
        [enter, id, trip.leave]
            .into_iter()
            .for_each(|id| self.unmatched[id] = self.values.truth(false));
        self.forget_memory(view, guard);
        Some(enter)
    }

    /// The source's exchange, and what each lane finds, if both loops retry the same update.
    fn combined_trip(
        &mut self,
        cycle: &Loop,
        effect: &Effect,
        enter: EventId,
        lanes: Lanes,
    ) -> Option<(Step, Wide)> {
        let (
            trip,
            Event {
                step: theirs,
                results,
                ..
            },
        ) = (
            &self.trace.trips[&enter],
            &self.trace.events[EventId::new(enter.index() + 1)],
        );
        let (words, theirs) = (
            results.len(),
            theirs
                .operands
                .iter()
                .copied()
                .collect::<Option<Vec<_>>>()?,
        );
        let guess = &theirs[theirs.len().checked_sub(2 * words)?..][..words];
        let is_carried = |(&word, &found): (&Term, &Term)| {
            trip.carried
                .iter()
                .any(|own| own.variable == word && own.next == found)
        };
        (guess.iter().zip(results).all(is_carried)
            && !guess.iter().any(|&word| self.values.is_uniform(word)))
        .then_some(())?;
        cycle
            .carried
            .iter()
            .zip(guess)
            .for_each(|(own, &word)| self.translation.bind(own.var, word));
        effect
            .results
            .iter()
            .zip(results)
            .for_each(|(&var, &word)| self.translation.bind(var, word));
        let (args, next) = (
            self.operands(effect, lanes.own),
            cycle
                .carried
                .iter()
                .map(|own| self.translate(own.next))
                .collect_vec(),
        );
        let mut splitter = Splitter {
            values: self.values,
            argument_pointer: None,
        };
        let step = splitter
            .split(effect.action, &args, words)
            .steps
            .pop()
            .filter(|step| {
                step.kind == self.trace.events[EventId::new(enter.index() + 1)].step.kind
            })?;
        let own = step.operands.iter().copied().collect::<Option<Vec<_>>>()?;
        let (address, new) = (&own[..own.len() - 2 * words], &own[own.len() - words..]);
        (next == *results
            && own[address.len()..][..words] == *guess
            && address.iter().all(|&word| self.values.is_uniform(word)))
        .then_some(())?;
        let (atomic, operand) = self.update_of(guess, new)?;
        let (exit, values) = (self.translate(cycle.exit), &mut *self.values);
        let (is_right, count, rank) = (
            values.all_equal(results, guess),
            values.count(lanes),
            values.rank(lanes),
        );
        let total = repeated(values, atomic, operand, count);
        let wanted = updated(values, atomic, wide(guess), total, words as u8)?;
        let (is_same, repeats) = (
            values.all_equal(&[address, guess, &wanted[..words]].concat(), &theirs),
            values.and_not(trip.guard, is_right),
        );
        let claims = [
            values.implies(trip.guard, is_same),
            values.equal(exit, is_right),
            values.equal(repeats, trip.repeats),
        ];
        let found = seen(values, atomic, wide(results), operand, words as u8, rank)?;
        claims
            .into_iter()
            .all(|claim| self.proves(claim, Effort::Full))
            .then_some((step, found))
    }

    /// The operation, and its operand, that makes a new value from an old one.
    fn update_of(&mut self, old: &[Term], new: &[Term]) -> Option<(Atomic, Wide)> {
        let parts = uniform_parts(self.values, new);
        let operands = old
            .iter()
            .map(|_| parts.iter().copied())
            .multi_cartesian_product();
        itertools::iproduct!(operands.map(|words| wide(&words)), COMBINABLE).find_map(
            |(operand, atomic)| {
                let made = updated(self.values, atomic, wide(old), operand, old.len() as u8)?;
                let claim = self.values.all_equal(&made, new);
                self.proves(claim, Effort::Full)
                    .then_some((atomic, operand))
            },
        )
    }
}
