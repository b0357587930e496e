//! Executes a binary on terms, for one lane, and records what it does.
//!
//! All paths are followed at once: each step has a guard, a mask that is true when the lane takes it, and a register
//! holds a choice between what the paths left in it.

pub mod r600;
pub mod si;

use super::memory::{self, Memory};
use super::outline::Outline;
use super::step::{Bank, Kind, Splitter, Step, View};
use super::values::{Leaf, Values};
use radsat_ir::effect::Action;
use radsat_ir::{Term, index_type};
use std::collections::BTreeMap;

index_type! {
    /// An instruction of Southern Islands, or a control-flow instruction of R600, by its number.
    pub Place
}

index_type! {
    /// An event's place in its trace.
    pub EventId
}

/// A step, as a binary takes it.
#[derive(Clone, Debug)]
pub struct Event {
    pub step: Step,
    pub guard: Term,
    /// The whole word that a read finds, or the words that an atomic returns.
    pub results: Vec<Term>,
    /// What a read would find if no other lane wrote meanwhile.
    pub undisturbed: Option<Term>,
    pub place: Place,
}

/// An instruction that empties the first-level cache.
#[derive(Clone, Copy)]
pub struct Invalidation {
    /// A mask of whether the wavefront runs it.
    pub path: Term,
    /// The event that comes next.
    pub before: EventId,
    pub place: Place,
}

/// A mask that must be true for the trace to mean anything.
#[derive(Clone)]
pub struct Requirement {
    pub mask: Term,
    pub place: Place,
    /// What is wrong if it is not.
    pub otherwise: &'static str,
}

/// A value that a loop carries: its variable, what that is on the first trip, and what on the next.
#[derive(Clone, Copy)]
pub struct Carry {
    pub variable: Term,
    pub first: Term,
    pub next: Term,
}

/// Any one trip of a loop, which lies between the events that enter and leave it.
#[derive(Clone)]
pub struct Trip {
    /// The lane takes this trip; it takes the next one too.
    pub guard: Term,
    pub repeats: Term,
    pub carried: Vec<Carry>,
    /// The version of memory at its start.
    pub version: Term,
    /// Whether the pixel is discarded before it, and after it.
    pub killed: [Term; 2],
    pub leave: EventId,
    /// How many requirements there are by then.
    pub requirements: usize,
    /// What is true once the loop is over, when the variables are those of the lane's last trip.
    pub afterwards: Term,
}

#[derive(Clone)]
pub struct Trace {
    pub events: radsat_ir::IndexVec<EventId, Event>,
    pub requirements: Vec<Requirement>,
    pub invalidations: Vec<Invalidation>,
    /// By the event that enters the loop.
    pub trips: BTreeMap<EventId, Trip>,
    /// A mask of whether the pixel is discarded.
    pub killed: Term,
}

/// Why a binary could not be followed.
pub struct Stuck {
    pub place: Place,
    pub message: String,
}

struct Recorder<'a> {
    values: &'a mut Values,
    outline: &'a Outline,
    trace: Trace,
    memory: Memory,
    place: Place,
}

impl<'a> Recorder<'a> {
    fn new(values: &'a mut Values, outline: &'a Outline) -> Self {
        let killed = values.truth(false);
        let trace = Trace {
            events: Default::default(),
            requirements: Vec::new(),
            invalidations: Vec::new(),
            trips: BTreeMap::new(),
            killed,
        };
        Recorder {
            values,
            outline,
            trace,
            memory: Memory::new(outline.plain_view),
            place: Place::default(),
        }
    }

    fn require(&mut self, guard: Term, holds: Term, otherwise: &'static str) {
        let mask = self.values.implies(guard, holds);
        self.trace.requirements.push(Requirement {
            mask,
            place: self.place,
            otherwise,
        });
    }

    fn splitter(&mut self) -> Splitter<'_> {
        Splitter {
            values: self.values,
            argument_pointer: self.outline.launch.argument_pointer,
        }
    }

    /// Performs an action where a mask is true, and gives its results. A `stale` load goes through the scalar cache.
    fn perform(
        &mut self,
        guard: Term,
        action: Action,
        args: &[Option<Term>],
        results: usize,
        is_stale: bool,
    ) -> Vec<Term> {
        let steps = self.splitter().split(action, args, results);
        self.require(guard, steps.is_aligned, "its address may not be aligned");
        let mut words = Vec::new();
        for step in steps.steps.into_iter().filter(|step| {
            step.data.is_some() || !matches!(step.kind, Kind::Write(_) | Kind::Output(..))
        }) {
            let undisturbed = if let Kind::Read(view) = step.kind {
                Some(self.read(&step, view, is_stale))
            } else {
                None
            };
            let results = match step.kind {
                // Only the source's load that is matched with this one is known to find the same.
                Kind::Read(view) if self.outline.races(view) => vec![self.raced(&step, view)],
                Kind::Read(_) => Vec::from_iter(undisturbed),
                Kind::Atomic(.., count) => (0..count).map(|_| self.values.fresh(false)).collect(),
                _ => Vec::new(),
            };
            words.extend(
                results
                    .iter()
                    .map(|&word| memory::extract(self.values, &step, word)),
            );
            self.memory.note(self.values, &step, guard);
            self.trace.events.add(Event {
                step,
                guard,
                results,
                undisturbed,
                place: self.place,
            });
        }
        words
    }

    fn read(&mut self, step: &Step, view: View, is_stale: bool) -> Term {
        let address = memory::given(self.values, step);
        self.memory.read(self.values, view, &address, is_stale)
    }

    /// What a read finds in a version of memory that is its alone.
    fn raced(&mut self, step: &Step, view: View) -> Term {
        let operands = [
            vec![self.values.fresh(true)],
            memory::given(self.values, step),
        ]
        .concat();
        self.values.named(Leaf::Content(view, operands))
    }

    fn invalidate(&mut self, path: Term) {
        self.trace.invalidations.push(Invalidation {
            path,
            before: self.trace.events.next_id(),
            place: self.place,
        });
    }

    fn mark(&mut self, kind: Kind, guard: Term) -> EventId {
        let step = self.splitter().step(kind, &[], None);
        self.trace.events.add(Event {
            step,
            guard,
            results: Vec::new(),
            undisturbed: None,
            place: self.place,
        })
    }

    /// Starts a loop that the lane enters where a mask is true. Returns its event, and memory's version in it.
    fn enter_loop(&mut self, guard: Term) -> (EventId, Term) {
        let version = self.values.fresh(false);
        for &bank in self.outline.looping_banks.iter().chain(&[Bank::Private]) {
            self.memory.renew(self.values, bank, guard, version);
        }
        (self.mark(Kind::Enter, guard), version)
    }
}
