//! The source's loads, and the order that fences and volatile accesses impose on the binary's.

use super::{Gap, Proof};
use crate::foreign::machine::{EventId, Place};
use crate::foreign::memory;
use crate::foreign::solver::Effort;
use crate::foreign::step::{Bank, Kind, Step, View};
use radsat_ir::Term;
use radsat_ir::effect::Action;
use radsat_ir::program::{Effect, StmtId};
use radsat_ir::transfer::{Route, Transfer};
use std::collections::BTreeMap;

/// What the source says of the binary's instructions, on which the rules about waiting depend.
#[derive(Default)]
pub struct Marks {
    /// An access that follows a fence: 1 for the work-group's, 2 for the device's.
    pub fences: BTreeMap<Place, u32>,
    /// A load that must not find what the cache held before a fence, with the last access before that fence.
    pub invalidations: Vec<(Option<Place>, Place)>,
    pub address_words: BTreeMap<Place, u8>,
}

/// An event that has been matched.
#[derive(Clone)]
struct Access {
    id: EventId,
    guard: Term,
    stmt: StmtId,
    is_volatile: bool,
    /// How many fences the source had passed.
    fences: usize,
}

#[derive(Clone, Default)]
pub struct History {
    accesses: Vec<Access>,
    fences: Vec<Action>,
}

impl History {
    pub fn fence(&mut self, action: Action) {
        self.fences.push(action);
    }
}

impl Proof<'_> {
    /// What a load gives. Where the binary has the same load, its term is taken, so that their users are alike too.
    pub(super) fn read(&mut self, effect: &Effect, step: &Step, view: View, guard: Term) -> Result<Term, Gap> {
        let is_fixed = effect.action.is_pure() || view.bank().is_none();
        let has_fences = self.function.effects().any(|other| other.action.is_fence());
        let is_guess = || effect.results.iter().all(|&var| super::retry::is_guess(self.function, var));
        let is_ordered = !is_fixed && view.is_shared() && (effect.volatile || has_fences && !is_guess());
        let address = memory::given(self.values, step);
        let mut word = self.memory.read(self.values, view, &address, false);
        if word >= self.frontier || is_ordered || view.needs_quads() || matches!(view, View::Described(..)) {
            match self.counterpart(step, view, guard, is_fixed, is_ordered) {
                Some(id) => {
                    word = self.trace.events[id].results[0];
                    if is_ordered || is_fixed || !has_fences {
                        self.keep_order(effect, step, guard, id)?;
                    }
                }
                None if is_ordered || !matches!(view, View::Words(_)) => {
                    return Err(Gap::unmatched(step.kind));
                }
                None => {}
            }
        }
        Ok(memory::extract(self.values, step, word))
    }

    fn counterpart(
        &mut self,
        step: &Step,
        view: View,
        guard: Term,
        is_fixed: bool,
        is_ordered: bool,
    ) -> Option<EventId> {
        let alike = self.trace.events.entries().filter(|(_, event)| event.step.kind == step.kind);
        let mut candidates = Vec::new();
        for (id, event) in alike {
            let is_taken =
                is_ordered
                    && self.history.accesses.iter().any(|access| {
                        access.id == id && (access.is_volatile || access.fences < self.history.fences.len())
                    });
            let basis = self.basis;
            let Some(same) = self.same_operands(step, &event.step, guard).filter(|_| !is_taken) else { continue };
            let is_there = self.values.implies(guard, same);
            // A load may be moved into a branch, unless it is ordered or other lanes depend on it.
            let runs =
                if is_ordered || view.needs_quads() { self.values.implies(guard, event.guard) } else { is_there };
            let covers = self.values.settles(guard, event.guard) == Some(true);
            candidates.push((
                !covers || step.is_coherent != event.step.is_coherent,
                self.values.known(is_there).is_none(),
                id,
                [is_there, runs],
                std::mem::replace(&mut self.basis, basis),
            ));
        }
        candidates.sort_by_key(|candidate| (candidate.0, candidate.1, candidate.2));
        candidates.into_iter().find_map(|(_, _, id, claims, basis)| {
            let is_same = claims.iter().all(|&claim| self.proves(claim, Effort::Full))
                && (is_fixed || self.finds_the_same(view, guard, id));
            is_same.then(|| self.basis = self.basis | basis).map(|()| id)
        })
    }

    /// One of the binary's loads finds what a load of the same address would find here.
    fn finds_the_same(&mut self, view: View, guard: Term, id: EventId) -> bool {
        let event = &self.trace.events[id];
        let address = memory::given(self.values, &event.step);
        let word = self.memory.read(self.values, view, &address, false);
        let [own, theirs] = [word, event.results[0]].map(|word| self.values.under(guard, word));
        let same = self.values.equal(own, theirs);
        let claim = self.values.implies(guard, same);
        self.proves(claim, Effort::Full)
    }

    /// Notes that an event is the binary's form of an effect, which fences and volatile accesses may keep in its place.
    pub(super) fn keep_order(&mut self, effect: &Effect, step: &Step, guard: Term, id: EventId) -> Result<(), Gap> {
        let (event, fences) = (&self.trace.events[id], self.history.fences.len());
        let gap = |message: &str| Err(Gap { message: message.into(), place: Some(event.place) });
        if let Some(Transfer { route: Route::Image(image), .. }) = effect.action.transfer() {
            self.marks.address_words.insert(event.place, image.address_words);
        }
        if effect.action.is_pure()
            || step.kind.view().is_some_and(|view| !view.is_shared())
            || matches!(step.kind, Kind::Output(..))
        {
            return Ok(());
        }
        if step.is_coherent && !event.step.is_coherent && !matches!(step.kind, Kind::Atomic(..)) {
            return gap("it may be served by a cache that the source's access must pass by");
        }
        let mut last_before = None;
        for access in &self.history.accesses {
            let (other, is_fenced) = (&self.trace.events[access.id], access.fences < fences);
            if self.values.settles(guard, access.guard) == Some(false) || access.stmt == effect.id {
                continue;
            }
            if (is_fenced || access.is_volatile && effect.volatile) && access.id >= id {
                return gap("it has moved across a fence or a volatile access");
            }
            last_before = last_before.max(is_fenced.then_some((access.fences, other.place)));
        }
        if let Some((passed, _)) = last_before {
            let level = 1 + u32::from(self.history.fences[passed..].iter().any(|&fence| fence != Action::Fence));
            let is_first = self.history.accesses.iter().all(|access| {
                access.fences < fences || access.id > id || self.values.settles(guard, access.guard) != Some(true)
            });
            self.marks.fences.extend(is_first.then_some((event.place, level)));
        }
        let acquires =
            self.history.fences.iter().rposition(|&fence| fence == Action::DeviceFence { invalidates: true });
        if let (Some(fence), Kind::Read(view)) = (acquires, step.kind)
            && view.bank() == Some(Bank::Global)
            && !event.step.is_coherent
        {
            let before = self.history.accesses.iter().filter(|access| access.fences <= fence);
            self.marks.invalidations.push((before.map(|access| self.trace.events[access.id].place).max(), event.place));
        }
        self.history.accesses.push(Access { id, guard, stmt: effect.id, is_volatile: effect.volatile, fences });
        Ok(())
    }
}
