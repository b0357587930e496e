//! Runs a lifted function on normalised terms, and records what it does a word at a time.
//!
//! Each step has a guard, a mask that is true when the lane takes it. A load's variable is replaced by what memory holds.

use super::memory::{self, Memory};
use super::outline::Outline;
use super::step::{Bank, Kind, Splitter, Step, View, add_offset};
use super::values::{Leaf, Values};
use crate::lift::{self, Detail, Lanes, Lifted, Pc, Site, Store};
use radsat_ir::effect::{Action, Width};
use radsat_ir::eval::TRUE;
use radsat_ir::launch::{Entry, Symbol};
use radsat_ir::program::{Block, Effect, Loop, Stmt};
use radsat_ir::transfer::{Route, Send, Transfer};
use radsat_ir::{Domain, Index, IndexVec, Input, Op, Prim, Term, Var, index_type};
use radsat_isa::si::step::RAW;
use std::collections::BTreeMap;

/// The last word of a scratch descriptor, which interleaves the lanes' words.
const SCRATCH_FLAGS: u32 = 0x00e8_f000;

pub const NEGATIVE_BASE: &str = "it adds an offset to a base that may be negative";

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
    /// A mask of whether it would pass a range check of its base, if that could fail although the address is in range.
    pub is_in_range: Option<Term>,
    pub place: Pc,
}

/// An instruction that empties the first-level cache.
#[derive(Clone, Copy)]
pub struct Invalidation {
    /// A mask of whether the wavefront runs it.
    pub path: Term,
    /// The event that comes next.
    pub before: EventId,
    pub place: Pc,
}

/// A mask that must be true for the trace to mean anything.
#[derive(Clone)]
pub struct Requirement {
    pub mask: Term,
    pub place: Pc,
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
    pub events: IndexVec<EventId, Event>,
    pub requirements: Vec<Requirement>,
    pub invalidations: Vec<Invalidation>,
    /// By the event that enters the loop.
    pub trips: BTreeMap<EventId, Trip>,
    /// A mask of whether the pixel is discarded.
    pub killed: Term,
}

impl Trace {
    /// `scratch_bytes` is what the object declares for each lane, if it has a configuration.
    pub fn of(
        lifted: &Lifted,
        scratch_bytes: Option<u32>,
        values: &mut Values,
        outline: &Outline,
    ) -> Trace {
        let [killed, always] = [false, true].map(|value| values.truth(value));
        let (events, requirements, invalidations, trips) = Default::default();
        let mut recorder = Recorder {
            lifted,
            scratch_bytes,
            values,
            outline,
            terms: IndexVec::default(),
            vars: IndexVec::filled(None, lifted.function.vars),
            trace: Trace {
                events,
                requirements,
                invalidations,
                trips,
                killed,
            },
            memory: Memory::new(outline.plain_view),
            place: Pc::default(),
        };
        recorder.block(&lifted.function.body, always);
        recorder.trace
    }
}

struct Recorder<'a> {
    lifted: &'a Lifted,
    scratch_bytes: Option<u32>,
    values: &'a mut Values,
    outline: &'a Outline,
    /// The normal form of the lifted terms so far, and the values of the effects' results.
    terms: IndexVec<Term, Term>,
    vars: IndexVec<Var, Option<Term>>,
    trace: Trace,
    memory: Memory,
    place: Pc,
}

impl Recorder<'_> {
    /// Terms are translated in the order in which they were lifted, so an effect comes before all that uses its results.
    fn translate_below(&mut self, end: usize) {
        for node in self
            .lifted
            .function
            .terms
            .nodes()
            .iter()
            .take(end)
            .skip(self.terms.len())
        {
            let value = match node.op {
                Op::Const(bits) => self.values.constant(bits),
                Op::Input(input) => self.values.input(input),
                Op::Var(var) => self.vars[var].unwrap_or_else(|| self.unknown(var)),
                Op::Undef => self.values.fresh(false),
                Op::Prim(prim, _) => {
                    let args: Vec<Term> = node.args.iter().map(|&arg| self.terms[arg]).collect();
                    self.values.apply(prim, &args)
                }
            };
            self.terms.push(value);
        }
    }

    fn unknown(&mut self, var: Var) -> Term {
        let value = match self.lifted.store.leaves[var] {
            lift::Leaf::Word { is_uniform } => self.values.fresh(is_uniform),
            lift::Leaf::Half(lanes, is_high) => {
                let lanes = self.lanes(lanes);
                self.values.halves(lanes)[usize::from(is_high)]
            }
        };
        *self.vars[var].insert(value)
    }

    fn value(&mut self, term: Term) -> Term {
        self.translate_below(term.index() + 1);
        self.terms[term]
    }

    fn value_under(&mut self, guard: Term, term: Term) -> Term {
        let value = self.value(term);
        self.values.under(guard, value)
    }

    fn lanes(&mut self, lanes: Lanes) -> Lanes {
        let [own, outside] = lanes.bits().map(|bit| self.value(bit));
        Lanes { own, outside }
    }

    fn block(&mut self, block: &Block, guard: Term) {
        for stmt in block {
            match stmt {
                Stmt::Effect(effect) => self.effect(effect, guard),
                Stmt::Loop(cycle) => self.cycle(cycle, guard),
                Stmt::If(branch) => {
                    let condition = self.value(branch.condition);
                    let guard = self.values.and(guard, condition);
                    self.block(&branch.then, guard);
                }
            }
        }
    }

    fn effect(&mut self, effect: &Effect, guard: Term) {
        let (site, terms) = (&self.lifted.sites[effect.id], &self.lifted.function.terms);
        self.place = site.pc;
        let operand =
            |&arg: &Term| (terms[arg].op != Op::Undef).then(|| self.value_under(guard, arg));
        let args: Vec<_> = effect.args.iter().map(operand).collect();
        let results = match (effect.action, &args[..], &site.detail) {
            (_, &[Some(claim)], &Detail::Promise(otherwise)) => {
                return self.require(guard, claim, otherwise);
            }
            (Action::Kill, &[Some(mask)], _) => {
                let kills = self.values.and(guard, mask);
                return self.trace.killed = self.values.or(self.trace.killed, kills);
            }
            (Action::DeviceFence { invalidates }, ..) => {
                let own = Invalidation {
                    path: guard,
                    before: self.trace.events.next_id(),
                    place: self.place,
                };
                return self.trace.invalidations.extend(invalidates.then_some(own));
            }
            (Action::FirstLane, &[Some(word)], _) => {
                let (active, any) = (
                    self.lanes(site.wave.exec),
                    self.value(site.wave.is_occupied),
                );
                let (first, unknown) =
                    (self.values.in_first(word, active), self.values.fresh(true));
                vec![self.values.select(any, first, unknown)]
            }
            (Action::Swizzle(pattern), &[Some(word)], _) => {
                let lanes = self.values.launched(guard);
                vec![self.values.named(Leaf::Across(Some(pattern), word, lanes))]
            }
            _ => self.act(effect, site, guard, &args),
        };
        for (&var, word) in effect.results.iter().zip(results) {
            self.vars[var] = Some(word);
        }
    }

    /// An effect that is compared with the source's.
    fn act(
        &mut self,
        effect: &Effect,
        site: &Site,
        mut guard: Term,
        args: &[Option<Term>],
    ) -> Vec<Term> {
        let ((offset, is_scalar), mut action) = (site.access(), effect.action);
        let base = offset
            .checked_base()
            .map(|base| self.value_under(guard, base));
        let is_in_range = base.map(|base| self.values.with(Prim::SGe, base, 0));
        if let Action::Transfer(transfer) = &mut action {
            let words: Vec<Term> = args.iter().copied().flatten().collect();
            if !is_scalar && self.is_scratch(*transfer, &words, effect.results.len()) {
                transfer.route = Route::Scratch;
                self.require_in_scratch(guard, words[5]);
            }
            if let Some(is_in_range) = is_in_range.filter(|_| transfer.checks_base_first()) {
                self.require(guard, is_in_range, NEGATIVE_BASE);
            }
        }
        let is_message = matches!(action, Action::Message(_));
        let is_null = matches!(action, Action::Send(send) if send.target == Send::NULL.target);
        if action.is_visible() && !is_message {
            let stage = self.lifted.function.signature.stage;
            let is_harmless = is_null || site.wave.drops_strays(&self.lifted.store, action, stage);
            if action != Action::Barrier && !is_harmless {
                let [strays, never] = [self.value(site.wave.has_strays), self.values.truth(false)];
                self.require(strays, never, "lanes that were not launched may do it too");
            }
            guard = self.values.and_not(guard, self.trace.killed);
        }
        let first = self.trace.events.len();
        let results = self.perform(guard, action, args, effect.results.len(), is_scalar);
        self.trace
            .events
            .iter_mut()
            .skip(first)
            .for_each(|event| event.is_in_range = is_in_range);
        // What an atomic returns to the only lane that runs it differs between no lanes.
        if action.transfer().is_some()
            && !action.only_reads()
            && self.values.led_by(guard).is_some()
        {
            results.iter().for_each(|&word| self.values.share(word));
        }
        results
    }

    /// It reaches the lane's own memory, through the descriptor that a kernel or a shader makes for that. Only a single
    /// word is known to stay the lane's own, and the scalar offset counts the bytes of all lanes.
    fn is_scratch(&mut self, transfer: Transfer, words: &[Term], results: usize) -> bool {
        let (launch, values) = (self.outline.launch, &mut *self.values);
        let moved = results.max(words.len() - transfer.route.operands());
        if transfer.route != RAW || moved != 1 || !values.is_never(words[6]) {
            return false;
        }
        let given = [0, 1, 2, 3].map(|n| values.input(Input::Scalar(n)));
        let (start, rest) = match (launch.entry, launch.mesa3d) {
            (Entry::Function, _) | (Entry::Shader, true) => return false,
            (_, true) => ([given[0], given[1]], [given[2], given[3]]),
            _ => {
                let start = [Symbol::ScratchLow, Symbol::ScratchHigh]
                    .map(|symbol| values.input(Input::Symbol(symbol)));
                (
                    start,
                    [TRUE, SCRATCH_FLAGS].map(|bits| values.constant(bits)),
                )
            }
        };
        // The wavefront's offset comes last, and is among the source's inputs only if that has scratch memory too.
        let offset = values.input(Input::Scalar(
            launch.scalars - u8::from(launch.scratch_bytes > 0),
        ));
        words[..4] == [add_offset(values, start, offset), rest].concat()
    }

    fn require_in_scratch(&mut self, guard: Term, offset: Term) {
        if let Some(bytes) = self.scratch_bytes {
            let end = self
                .values
                .constant(bytes.next_multiple_of(Width::Word as u32));
            let is_inside = self.values.apply(Prim::UGt, &[end, offset]);
            self.require(
                guard,
                is_inside,
                "it may lie outside the scratch memory that the object declares",
            );
        }
    }

    fn cycle(&mut self, cycle: &Loop, guard: Term) {
        let site = &self.lifted.sites[cycle.id];
        let (lifted, killed) = (site.trip(), self.trace.killed);
        self.translate_below(lifted.terms.start.index());
        let (since, version) = (self.values.frontier(), self.values.fresh(false));
        for &bank in self.outline.looping_banks.iter().chain(&[Bank::Private]) {
            self.memory.renew(self.values, bank, guard, version);
        }
        self.place = site.pc;
        let (enter, always) = (self.mark(Kind::Enter, guard), self.values.truth(true));
        self.block(&cycle.head, always);
        self.translate_below(lifted.terms.end.index());

        let [takes, repeats, afterwards] =
            [lifted.guard, lifted.repeats, lifted.afterwards].map(|mask| self.value(mask));
        let mut carried = Vec::new();
        for (own, register) in cycle.carried.iter().zip(&lifted.registers) {
            let mut words = [
                self.vars[own.var].expect("it has been translated"),
                self.value(own.first),
                self.value(own.next),
            ];
            if register.is_none() {
                words = words.map(|word| Store::unpack(self.values, word));
            }
            let [first, next] = [(guard, words[1]), (repeats, words[2])]
                .map(|(given, word)| self.values.under(given, word));
            carried.push(Carry {
                variable: words[0],
                first,
                next,
            });
        }
        if lifted.is_parting && self.values.led_by(guard).is_none() {
            self.values.part_lanes(since);
        }
        self.place = lifted.end;
        let (leave, requirements) = (self.mark(Kind::Leave, takes), self.trace.requirements.len());
        let killed = [killed, self.trace.killed];
        let trip = Trip {
            guard: takes,
            repeats,
            carried,
            version,
            killed,
            leave,
            requirements,
            afterwards,
        };
        self.trace.trips.insert(enter, trip);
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
                is_in_range: None,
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

    fn mark(&mut self, kind: Kind, guard: Term) -> EventId {
        let step = self.splitter().step(kind, &[], None);
        self.trace.events.add(Event {
            step,
            guard,
            results: Vec::new(),
            undisturbed: None,
            is_in_range: None,
            place: self.place,
        })
    }
}
