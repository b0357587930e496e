//! The order that the source's fences and volatile accesses impose on the binary's accesses.
//!
//! A fence is no instruction that could be matched. It is kept if the accesses on its two sides are issued in order, if
//! those before it have finished when one after it starts, and, for one that acquires, if the cache is emptied in between.
//! The first and the last are shown here. The second depends on the family's waits, so it is left to them as [`Marks`].
//!
//! The accesses that follow a fence include those of a loop's next trip, and those of the code that a function returns to.

use super::{Gap, Proof};
use crate::foreign::solver::Effort;
use crate::foreign::step::{Bank, Kind, Step};
use crate::foreign::trace::{EventId, Trip};
use crate::lift::Pc;
use radsat_ir::effect::Action;
use radsat_ir::program::{Effect, StmtId};
use radsat_ir::transfer::{Route, Transfer};
use radsat_ir::{Index, Term};
use std::collections::{BTreeMap, BTreeSet};

/// How far a fence reaches. The numbers are those of Southern Islands' `Field::Fence`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Group = 1,
    Device = 2,
}

/// What the source says of the binary's instructions, on which the rules about waiting depend.
#[derive(Default)]
pub struct Marks {
    /// What is in flight here was issued before a fence.
    pub fences: BTreeMap<Pc, Reach>,
    /// The same, of what is in flight when the function returns.
    pub fence_at_return: Option<Reach>,
    /// Pairs of a write and an instruction by which it must have finished.
    pub finished: BTreeSet<(Pc, Pc)>,
    /// The loads that follow a fence that acquires.
    pub acquiring: BTreeSet<Pc>,
    pub address_words: BTreeMap<Pc, u8>,
}

impl Marks {
    fn fence(&mut self, place: Pc, reach: Option<Reach>) {
        self.fences.extend(
            reach
                .max(self.fences.get(&place).copied())
                .map(|reach| (place, reach)),
        );
    }
}

/// An event that has been matched.
#[derive(Clone, Copy)]
struct Access {
    id: EventId,
    guard: Term,
    stmt: StmtId,
    is_volatile: bool,
    /// How many fences the source had passed.
    fences: usize,
}

#[derive(Clone, Copy)]
struct Fence {
    action: Action,
    guard: Term,
}

impl Fence {
    fn reach(self) -> Reach {
        if self.action == Action::Fence {
            Reach::Group
        } else {
            Reach::Device
        }
    }

    fn acquires(self) -> bool {
        self.action == Action::DeviceFence { invalidates: true }
    }
}

#[derive(Clone, Default)]
pub struct History {
    accesses: Vec<Access>,
    fences: Vec<Fence>,
    /// The number of the first fence in the outermost loop that is open.
    first_in_loop: Option<usize>,
}

/// A point in a history.
#[derive(Clone, Copy)]
pub struct Moment {
    accesses: usize,
    fences: usize,
    first_in_loop: Option<usize>,
}

impl History {
    pub fn fence(&mut self, action: Action, guard: Term) {
        self.fences.push(Fence { action, guard });
    }

    pub fn now(&self) -> Moment {
        Moment {
            accesses: self.accesses.len(),
            fences: self.fences.len(),
            first_in_loop: self.first_in_loop,
        }
    }

    pub fn enter_loop(&mut self) -> Moment {
        let start = self.now();
        self.first_in_loop.get_or_insert(start.fences);
        start
    }

    /// The event stands for an earlier load, and so cannot stand for one that must see memory afresh.
    pub fn is_taken(&self, id: EventId) -> bool {
        self.accesses.iter().any(|access| {
            access.id == id && (access.is_volatile || access.fences < self.fences.len())
        })
    }
}

impl Proof<'_> {
    /// Notes that an event is the binary's form of an effect, which fences and volatile accesses may keep in its place.
    pub(super) fn keep_order(
        &mut self,
        effect: &Effect,
        step: &Step,
        guard: Term,
        id: EventId,
    ) -> Result<(), Gap> {
        let event = &self.trace.events[id];
        if let Some(Transfer {
            route: Route::Image(image),
            ..
        }) = effect.action.transfer()
        {
            self.marks
                .address_words
                .insert(event.place, image.address_words);
        }
        let is_private = step.kind.view().is_some_and(|view| !view.is_shared());
        if effect.action.is_pure() || is_private || matches!(step.kind, Kind::Output(..)) {
            return Ok(());
        }
        if step.is_coherent && !event.step.is_coherent && !matches!(step.kind, Kind::Atomic(..)) {
            return Err(self.gap_at(
                id,
                "it may be served by a cache that the source's access must pass by",
            ));
        }
        let fences = self.history.fences.len();
        let access = Access {
            id,
            guard,
            stmt: effect.id,
            is_volatile: effect.volatile,
            fences,
        };
        let earlier = self.earlier(guard);
        self.require_in_order(effect, access, &earlier)?;
        self.mark_waits(access, &earlier);
        if self.reads_cache(id) && self.history.fences.iter().any(|fence| fence.acquires()) {
            self.marks.acquiring.insert(event.place);
            self.require_invalidations(0, guard, id)?;
        }
        self.history.accesses.push(access);
        Ok(())
    }

    fn gap_at(&self, id: EventId, message: &str) -> Gap {
        Gap {
            message: message.into(),
            place: self.trace.events.get(id.index()).map(|event| event.place),
        }
    }

    fn reads_cache(&self, id: EventId) -> bool {
        let step = &self.trace.events[id].step;
        matches!(step.kind, Kind::Read(view) if view.bank() == Some(Bank::Global))
            && !step.is_coherent
    }

    /// The accesses that a lane may have made where a mask is true.
    fn earlier(&mut self, guard: Term) -> Vec<Access> {
        let accesses = self.history.accesses.iter().copied();
        accesses
            .filter(|access| self.values.settles(guard, access.guard) != Some(false))
            .collect()
    }

    fn require_in_order(
        &self,
        effect: &Effect,
        access: Access,
        earlier: &[Access],
    ) -> Result<(), Gap> {
        let (own, others): (Vec<Access>, Vec<Access>) =
            earlier.iter().partition(|other| other.stmt == access.stmt);
        let must_precede = |other: &Access| {
            other.fences < access.fences || other.is_volatile && access.is_volatile
        };
        if others
            .iter()
            .any(|other| must_precede(other) && other.id >= access.id)
        {
            return Err(self.gap_at(
                access.id,
                "it has moved across a fence or a volatile access",
            ));
        }
        // The widest atomic load or store has two words.
        let words = effect
            .action
            .transfer()
            .map(|own| effect.args.len() - own.route.operands() + effect.results.len());
        let is_apart = |other: &Access| {
            self.trace.events[other.id].place != self.trace.events[access.id].place
        };
        if access.is_volatile && words == Some(2) && own.iter().any(is_apart) {
            return Err(self.gap_at(access.id, "it has half of what may be an atomic access"));
        }
        Ok(())
    }

    fn mark_waits(&mut self, access: Access, earlier: &[Access]) {
        let place = self.trace.events[access.id].place;
        let fenced: Vec<Access> = earlier
            .iter()
            .copied()
            .filter(|other| other.fences < access.fences)
            .collect();
        self.finish_writes(&fenced, place);
        let reach = self.unmarked_reach(0, access.guard, access.id);
        // A single wavefront's accesses to one memory stay in order.
        let waits =
            |&reach: &Reach| reach > Reach::Group || !self.function.signature.is_one_wavefront;
        self.marks.fence(place, reach.filter(waits));
    }

    /// The widest fence, from one on, that must be marked at an event which runs where `guard` is true. One needs no mark
    /// if nothing comes before it, or if it has one at an earlier access that every such lane makes after it.
    fn unmarked_reach(&mut self, first: usize, guard: Term, event: EventId) -> Option<Reach> {
        let History {
            accesses,
            fences,
            first_in_loop,
        } = &self.history;
        let oldest = accesses
            .first()
            .map(|access| access.fences)
            .into_iter()
            .chain(*first_in_loop)
            .min()?;
        let is_unmarked = |&number: &usize| {
            let passes = self.values.and(guard, fences[number].guard);
            let mut later = accesses
                .iter()
                .filter(|access| access.fences > number && access.id <= event);
            !self.values.is_never(passes)
                && !later.any(|access| self.values.settles(passes, access.guard) == Some(true))
        };
        (first.max(oldest)..fences.len())
            .filter(is_unmarked)
            .map(|number| fences[number].reach())
            .max()
    }

    fn finish_writes(&mut self, accesses: &[Access], by: Pc) {
        let events = accesses.iter().map(|access| &self.trace.events[access.id]);
        let writes =
            events.filter(|event| matches!(event.step.kind, Kind::Write(_) | Kind::Atomic(..)));
        self.marks
            .finished
            .extend(writes.map(|write| (write.place, by)));
    }

    /// For each fence from one on that acquires, a lane that passes it and for which `guard` is true has the cache emptied
    /// after its earlier accesses have finished, and before an event.
    fn require_invalidations(
        &mut self,
        first: usize,
        guard: Term,
        before: EventId,
    ) -> Result<(), Gap> {
        for number in first..self.history.fences.len() {
            let fence = self.history.fences[number];
            if !fence.acquires() {
                continue;
            }
            let passes = self.values.and(guard, fence.guard);
            let last = self
                .earlier(passes)
                .iter()
                .filter(|access| access.fences <= number)
                .map(|access| access.id)
                .max();
            let mut is_emptied = self.values.truth(false);
            for own in self
                .trace
                .invalidations
                .iter()
                .filter(|own| last < Some(own.before) && own.before <= before)
            {
                self.marks.fence(own.place, last.map(|_| Reach::Device));
                is_emptied = self.values.or(is_emptied, own.path);
                if self.values.settles(passes, is_emptied) == Some(true) {
                    break;
                }
            }
            let claim = self.values.implies(passes, is_emptied);
            if !self.proves(claim, Effort::Full) {
                return Err(self.gap_at(
                    before,
                    "the cache was not shown to be emptied after a fence",
                ));
            }
        }
        Ok(())
    }

    /// Ends a trip that began at `start` and reached its exit at `exit`. Its fences stand between its accesses and those
    /// of the next trip.
    pub(super) fn fence_next_trip(
        &mut self,
        enter: EventId,
        trip: &Trip,
        [start, exit]: [Moment; 2],
    ) -> Result<(), Gap> {
        let reach = self.unmarked_reach(start.fences, trip.repeats, trip.leave);
        self.history.first_in_loop = start.first_in_loop;
        if self.history.fences.len() == start.fences {
            return Ok(());
        }
        let inside = self.history.accesses[start.accesses..].to_vec();
        self.finish_writes(&inside, self.trace.events[trip.leave].place);
        self.marks.fence(self.trace.events[enter].place, reach);
        if let Some(read) = inside.iter().find(|access| self.reads_cache(access.id)) {
            if self.history.fences[read.fences..]
                .iter()
                .any(|fence| fence.acquires())
            {
                self.marks
                    .acquiring
                    .insert(self.trace.events[read.id].place);
            }
            self.require_invalidations(read.fences, trip.repeats, trip.leave)?;
        }
        // The last trip's head follows the tail of the one before, and its cache has been emptied in that head.
        if self.history.accesses.len() > exit.accesses {
            let released = |fence: &Fence| match fence.action {
                Action::Fence => *fence,
                _ => Fence {
                    action: Action::DeviceFence { invalidates: false },
                    ..*fence
                },
            };
            let again: Vec<Fence> = self.history.fences[start.fences..exit.fences]
                .iter()
                .map(released)
                .collect();
            self.history.fences.extend(again);
        }
        Ok(())
    }

    /// The code that a function returns to may make any access.
    pub(super) fn fence_return(&mut self, guard: Term) -> Result<(), Gap> {
        let end = self.trace.events.next_id();
        self.marks.fence_at_return = self.unmarked_reach(0, guard, end);
        self.require_invalidations(0, guard, end)
    }
}
