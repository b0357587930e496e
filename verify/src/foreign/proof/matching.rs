//! Matches one of the source's stores, atomics, outputs or signals with the binary's.
//!
//! A step must be found for some bits in some lanes. Each event accounts for those that it shares with the step, so a compiler may
//! merge narrow stores, split wide ones, or move one into or out of the arms of a branch.

use super::{Gap, Proof};
use crate::foreign::solver::Effort;
use crate::foreign::step::{Kind, Step};
use crate::foreign::trace::EventId;
use radsat_ir::eval::TRUE;
use radsat_ir::{Index, Prim, Term};

/// How a step was matched.
pub struct Match {
    pub events: Vec<EventId>,
    /// What the binary writes, which may be another of the values that the source allows.
    pub data: Option<Term>,
    pub results: Vec<Term>,
    /// The bits that nothing matched.
    pub missing: Term,
}

impl Proof<'_> {
    /// A step that `may_defer` is a store that a later one may make pointless.
    pub(super) fn match_step(
        &mut self,
        step: &Step,
        guard: Term,
        may_defer: bool,
    ) -> Result<Match, Gap> {
        let mut found = Match {
            events: Vec::new(),
            data: step.data,
            results: Vec::new(),
            missing: self.values.truth(false),
        };
        let (mut missing, known_failures) =
            (self.values.and(guard, step.bits), self.failures.len());
        let is_optional =
            step.data.is_none() && matches!(step.kind, Kind::Write(_) | Kind::Output(..));
        let alike = self
            .trace
            .events
            .entries()
            .filter(|(_, event)| event.step.kind == step.kind);
        for (id, event) in alike {
            if let Some(results) = self
                .match_combined(step, guard, id)
                .filter(|_| found.events.is_empty())
            {
                return Ok(Match {
                    events: vec![id],
                    results,
                    ..found
                });
            }
            let Some(shared) = self.match_event(step, missing, id) else {
                continue;
            };
            let (is_shared, is_first) = (self.values.nonzero(shared), found.events.is_empty());
            let mut merged = |new: Term, old: Term| {
                if is_first {
                    new
                } else {
                    self.values.select(is_shared, new, old)
                }
            };
            found.results = event
                .results
                .iter()
                .enumerate()
                .map(|(n, &new)| merged(new, *found.results.get(n).unwrap_or(&new)))
                .collect();
            if [step.bits, event.step.bits].map(|bits| self.values.known(bits)) == [Some(TRUE); 2] {
                let is_whole = is_shared == guard;
                found.data = event.step.data.zip(found.data).map(|(new, old)| {
                    if is_whole {
                        new
                    } else {
                        self.values.select(is_shared, new, old)
                    }
                });
            }
            found.events.push(id);
            missing = self.without(missing, shared);
            if self.values.is_never(missing) {
                break;
            }
        }
        let is_matched = self.values.with(Prim::Eq, missing, 0);
        if may_defer && !is_optional && !self.proves(is_matched, Effort::Full) {
            return Ok(Match { missing, ..found });
        }
        if !is_optional {
            self.require(is_matched, || Gap::unmatched(step.kind))?;
        }
        self.failures.truncate(known_failures);
        Ok(found)
    }

    /// Lets a store stand in for the earlier ones that it overwrites.
    pub(super) fn overwrite(&mut self, step: &Step, guard: Term) {
        let bits = self.values.and(guard, step.bits);
        for n in 0..self.deferred.len() {
            let (earlier, missing) = self.deferred[n].clone();
            if earlier.kind == step.kind && earlier.operands == step.operands {
                self.deferred[n].1 = self.without(missing, bits);
            }
        }
        self.deferred.retain(|store| !self.values.is_never(store.1));
    }

    /// Other lanes may look from now on, so no store may still be missing.
    pub(super) fn require_no_deferred(&mut self) -> Result<(), Gap> {
        let Some(&(Step { kind, .. }, missing)) = self.deferred.first() else {
            return Ok(());
        };
        self.failures.push(self.values.with(Prim::Eq, missing, 0));
        Err(Gap::unmatched(kind))
    }

    /// Some bits without others, or zero if that is what they always are.
    fn without(&mut self, bits: Term, taken: Term) -> Term {
        let rest = self.values.and_not(bits, taken);
        let is_empty = self.values.with(Prim::Eq, rest, 0);
        if self.proves(is_empty, Effort::Full) {
            self.values.truth(false)
        } else {
            rest
        }
    }

    /// Matches what an event can of the bits that are missing, and gives those.
    fn match_event(&mut self, step: &Step, missing: Term, id: EventId) -> Option<Term> {
        let event = &self.trace.events[id];
        let shared = self.values.and(missing, self.unmatched[id]);
        let (is_shared, basis) = (self.values.nonzero(shared), self.basis);
        if self.values.is_never(is_shared) {
            return None;
        }
        let is_there = self.same_operands(step, &event.step, is_shared)?;
        let is_there = self.values.implies(is_shared, is_there);
        let is_apart = self.values.not(is_shared);
        if !self.solver.is_plausible(self.values, is_there) || self.proves(is_apart, Effort::Glance)
        {
            self.basis = basis;
            return None;
        }
        let agrees = match step.data.zip(event.step.data) {
            Some((own, theirs)) if self.values.is_mask(shared) => {
                self.agrees(own, theirs, is_shared)
            }
            Some((own, theirs)) => {
                let [own, theirs] = [own, theirs].map(|data| self.values.and(data, shared));
                self.values.equal(own, theirs)
            }
            None => self.values.truth(true),
        };
        let in_order = self.in_order(id);
        let claims = [
            is_there,
            self.values.implies(is_shared, agrees),
            self.values.implies(is_shared, in_order),
        ];
        let doubted = claims
            .into_iter()
            .find(|&claim| !self.solver.is_plausible(self.values, claim));
        if let Some(claim) = doubted.or_else(|| {
            claims
                .into_iter()
                .find(|&claim| !self.proves(claim, Effort::Full))
        }) {
            self.failures.push(claim);
            self.basis = basis;
            return None;
        }
        self.unmatched[id] = self.without(self.unmatched[id], shared);
        Some(shared)
    }

    /// A mask of whether an event has a step's operands, wherever another mask is true.
    pub(super) fn same_operands(
        &mut self,
        step: &Step,
        theirs: &Step,
        given: Term,
    ) -> Option<Term> {
        let mut all = self.values.truth(true);
        for (own, theirs) in pair_operands(step, theirs)? {
            let same = self.equals(own, theirs, given);
            all = self.values.and(all, same);
        }
        Some(all)
    }

    /// A mask of whether an event may come before all the earlier ones that are still unmatched.
    pub(super) fn in_order(&mut self, id: EventId) -> Term {
        let (step, mut all) = (&self.trace.events[id].step, self.values.truth(true));
        for (earlier, event) in self.trace.events.entries().take(id.index()) {
            if self.values.is_never(self.unmatched[earlier])
                || !event.step.kind.conflicts_with(step.kind)
            {
                continue;
            }
            let clashes = match (step.kind, event.step.kind) {
                (Kind::Write(view), Kind::Write(other))
                    if view == other && self.memory.is_plain(view) =>
                {
                    let [own, theirs] = [step, &event.step]
                        .map(|step| step.operands.iter().flatten().copied().collect::<Vec<_>>());
                    let (is_there, bits) = (
                        self.values.all_equal(&own, &theirs),
                        self.values.and(self.unmatched[earlier], step.bits),
                    );
                    self.values.and(is_there, bits)
                }
                _ => self.unmatched[earlier],
            };
            let is_clear = self.values.with(Prim::Eq, clashes, 0);
            all = self.values.and(all, is_clear);
        }
        all
    }
}

/// Each operand that a step cares about, with the event's. An image instruction may have been read with more address
/// words than the source gives it; they come before an atomic's data.
fn pair_operands(step: &Step, theirs: &Step) -> Option<Vec<(Term, Term)>> {
    let data = if let Kind::Atomic(_, atomic, words) = step.kind {
        atomic.operands() * usize::from(words)
    } else {
        0
    };
    let (place, own_data) = step
        .operands
        .split_at(step.operands.len().checked_sub(data)?);
    let (their_place, their_data) = theirs
        .operands
        .split_at(theirs.operands.len().checked_sub(data)?);
    let pairs = place
        .iter()
        .zip(their_place.get(..place.len())?)
        .chain(own_data.iter().zip(their_data));
    pairs
        .filter_map(|(own, theirs)| own.map(|own| Some((own, (*theirs)?))))
        .collect()
}
