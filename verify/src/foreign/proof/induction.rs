//! Proves a loop by induction at matched headers.
//!
//! Each variable that the source carries is guessed to be one that the binary carries. The proof is then that the two
//! start alike, and that any trip which starts with them alike does the same, ends the same way, and leaves them alike.

use super::fences::History;
use super::translate::Translation;
use super::{Gap, Means, Origin, Proof};
use crate::foreign::memory::{self, Memory};
use crate::foreign::solver::{Effort, Solver};
use crate::foreign::step::{Bank, Kind, Splitter};
use crate::foreign::trace::{Carry, EventId, Trip};
use crate::foreign::values::Values;
use itertools::Itertools;
use radsat_ir::program::{Loop, Stmt, statements};
use radsat_ir::{Index, IndexVec, Term};
use rustc_hash::FxHashMap;

/// How many pairings of the variables are tried.
const MAX_GUESSES: usize = 4;
/// How many made-up inputs are followed to make the first guess, and for how many trips.
const COLUMNS: usize = 8;
const TRIPS: usize = 3;

/// What a wrong guess may change.
type Saved = (
    Solver,
    Translation,
    IndexVec<EventId, Term>,
    Memory,
    History,
    usize,
    Term,
);

/// How a guess failed.
struct Miss {
    gap: Gap,
    /// The carried variables whose next values were not shown to be their partners'.
    unlike: Vec<usize>,
}

impl From<Gap> for Miss {
    fn from(gap: Gap) -> Miss {
        Miss {
            gap,
            unlike: Vec::new(),
        }
    }
}

impl<'a> Proof<'a> {
    pub(super) fn cycle(&mut self, cycle: &'a Loop, guard: Term) -> Result<(), Gap> {
        self.require_no_deferred()?;
        if let Some(enter) = self.match_combined_loop(cycle, guard) {
            return self.leave(&self.trace.trips[&enter]);
        }
        let enter = self.entry(guard)?;
        let trip = &self.trace.trips[&enter];
        let gap = |message: &str| Gap {
            message: message.into(),
            place: Some(self.trace.events[enter].place),
        };
        let guard = self.trace.events[enter].guard;
        for &bank in self.outline.looping_banks.iter().chain(&[Bank::Private]) {
            let version = if bank == Bank::Private {
                self.values.fresh(false)
            } else {
                trip.version
            };
            self.memory.renew(self.values, bank, guard, version);
        }
        let mut partners: Vec<Vec<Carry>> = cycle
            .carried
            .iter()
            .map(|own| self.partners(own.first, trip, guard))
            .collect();
        if partners.iter().any(Vec::is_empty) {
            return Err(gap(
                "the loop carries no value that starts as one of the source's does",
            ));
        }
        self.rank_partners(cycle, trip, &mut partners);
        for guess in 1.. {
            let (saved, pairing) = (self.save(), partners.iter().map(|own| own[0]).collect_vec());
            let Err(Miss { gap, unlike }) = self.trip(cycle, enter, &pairing) else {
                break;
            };
            // A trip that failed before its end does not say which partner was wrong, so each is changed in turn.
            let unsure = partners.iter().positions(|own| own.len() > 1);
            let unlike = if unlike.is_empty() {
                unsure.skip(guess - 1).take(1).collect()
            } else {
                unlike
            };
            if guess == MAX_GUESSES || unlike.iter().all(|&n| partners[n].len() == 1) {
                return Err(gap);
            }
            self.restore(saved);
            unlike.into_iter().for_each(|n| partners[n].rotate_left(1));
        }
        Ok(())
    }

    fn entry(&mut self, guard: Term) -> Result<EventId, Gap> {
        let step = Splitter {
            values: self.values,
            argument_pointer: None,
        }
        .step(Kind::Enter, &[], None);
        let live = self.values.and_not(guard, self.killed);
        // A discarded pixel runs on in the source, but does nothing that can be seen.
        let stops = !self.is_sampled()
            && self
                .trace
                .trips
                .keys()
                .any(|&id| self.trace.events[id].guard == live);
        let events = self
            .match_step(&step, if stops { live } else { guard }, false)?
            .events;
        let whole = events
            .into_iter()
            .exactly_one()
            .ok()
            .filter(|&id| self.values.is_never(self.unmatched[id]));
        whole.ok_or_else(|| Gap::new("a loop of the source is not one loop of the binary"))
    }

    fn save(&self) -> Saved {
        let Proof {
            solver,
            translation,
            unmatched,
            memory,
            history,
            requirements_met,
            killed,
            ..
        } = self;
        (
            solver.clone(),
            translation.clone(),
            unmatched.clone(),
            memory.clone(),
            history.clone(),
            *requirements_met,
            *killed,
        )
    }

    fn restore(&mut self, saved: Saved) {
        (
            self.solver,
            self.translation,
            self.unmatched,
            self.memory,
            self.history,
            self.requirements_met,
            self.killed,
        ) = saved;
    }

    /// Puts first the partners that keep nearest to the source's variables over a few trips on made-up inputs.
    fn rank_partners(&mut self, cycle: &'a Loop, trip: &Trip, partners: &mut [Vec<Carry>]) {
        if partners.iter().all(|own| own.len() == 1) {
            return;
        }
        let (saved, means) = (self.save(), self.means);
        self.means = Means {
            replay: None,
            sweeps: false,
            ..means
        };
        let own = self.rehearse(cycle, partners);
        self.restore(saved);
        self.means = means;
        let tracks = tracks(self.values, &[&own[..], &trip.carried].concat());
        let is_near = |(&a, &b): (&u32, &u32)| {
            a.abs_diff(b)
                <= if f32::from_bits(a).is_normal() {
                    1 << 12
                } else {
                    0
                }
        };
        for (own, partners) in own.iter().zip(partners) {
            let likeness = |theirs: &Carry| {
                tracks[&own.variable]
                    .iter()
                    .zip(&tracks[&theirs.variable])
                    .filter(|&pair| is_near(pair))
                    .count()
            };
            partners.sort_by_cached_key(|theirs| std::cmp::Reverse(likeness(theirs)));
        }
    }

    /// The source's carried values, with variables of their own, after a trip in which nothing is written.
    fn rehearse(&mut self, cycle: &'a Loop, partners: &[Vec<Carry>]) -> Vec<Carry> {
        let variables = cycle
            .carried
            .iter()
            .map(|_| self.values.fresh(false))
            .collect_vec();
        cycle
            .carried
            .iter()
            .zip(&variables)
            .for_each(|(own, &variable)| self.translation.bind(own.var, variable));
        let always = self.values.truth(true);
        for stmt in [&cycle.head, &cycle.tail].into_iter().flat_map(statements) {
            let Stmt::Effect(effect) = stmt else { continue };
            let args = self.operands(effect, always);
            let mut splitter = Splitter {
                values: self.values,
                argument_pointer: self.outline.launch.argument_pointer,
            };
            for (step, &var) in splitter
                .split(effect.action, &args, effect.results.len())
                .steps
                .iter()
                .zip(&effect.results)
            {
                let (Kind::Read(view), address) = (step.kind, memory::given(self.values, step))
                else {
                    continue;
                };
                let word = self.memory.read(self.values, view, &address, false);
                self.translation
                    .bind(var, memory::extract(self.values, step, word));
            }
        }
        let rows = itertools::izip!(&cycle.carried, variables, partners);
        rows.map(|(own, variable, partners)| Carry {
            variable,
            first: partners[0].first,
            next: self.translate(own.next),
        })
        .collect()
    }

    /// The binary's carried values that start as one of the source's does.
    fn partners(&mut self, first: Term, trip: &Trip, guard: Term) -> Vec<Carry> {
        trip.carried
            .iter()
            .copied()
            .filter(|carry| self.is_value(first, carry.first, guard, Effort::Glance))
            .collect()
    }

    fn is_value(&mut self, term: Term, theirs: Term, given: Term, effort: Effort) -> bool {
        let value = self.translate(term);
        self.origins = vec![Origin { value, term }];
        let same = self.equals(value, theirs, given);
        let claim = self.values.implies(given, same);
        self.proves(claim, effort)
    }

    fn trip(&mut self, cycle: &'a Loop, enter: EventId, pairing: &[Carry]) -> Result<(), Miss> {
        let trip = &self.trace.trips[&enter];
        cycle
            .carried
            .iter()
            .zip(pairing)
            .for_each(|(own, carry)| self.translation.bind(own.var, carry.variable));
        self.allowances.forget();
        let (place, killed) = (Some(self.trace.events[trip.leave].place), self.killed);
        let gap = |message: &str| Gap {
            message: message.into(),
            place,
        };
        let start = self.history.enter_loop();
        self.block(&cycle.head, trip.guard)?;
        let at_exit = self.history.now();
        let exit = self.condition(cycle.exit, trip.guard);
        let repeats = self.values.and_not(trip.guard, exit);
        let same = self.values.equal(repeats, trip.repeats);
        self.require(same, || {
            gap("the loop was not shown to end when the source's does")
        })?;
        self.block(&cycle.tail, repeats)?;
        let unlike =
            cycle.carried.iter().zip(pairing).positions(|(own, carry)| {
                !self.is_value(own.next, carry.next, repeats, Effort::Full)
            });
        let unlike = unlike.collect_vec();
        if !unlike.is_empty() {
            return Err(Miss {
                gap: gap("a value that the loop carries was not shown to stay the source's"),
                unlike,
            });
        }
        if killed != self.killed || trip.killed[0] != trip.killed[1] {
            let same = self.values.equal(self.killed, trip.killed[1]);
            self.require(same, || {
                gap("the loop was not shown to discard the same pixels")
            })?;
        }
        self.require_no_deferred()?;
        self.fence_next_trip(enter, trip, [start, at_exit])?;
        self.unmatched[trip.leave] = self.values.truth(false);
        self.require_matched(enter.index()..trip.leave.index())?;
        Ok(self.leave(trip)?)
    }

    /// What is required of any trip is proved before the trip is taken to be the last.
    fn leave(&mut self, trip: &Trip) -> Result<(), Gap> {
        self.meet_requirements(trip.requirements)?;
        self.solver.assume(self.values, trip.afterwards);
        Ok(())
    }
}

/// The words that each variable takes on a few trips, in each column of the samples.
fn tracks(values: &Values, carried: &[Carry]) -> FxHashMap<Term, Vec<u32>> {
    let mut tracks: FxHashMap<Term, Vec<u32>> = FxHashMap::default();
    for column in 0..COLUMNS {
        let mut state: FxHashMap<Term, u32> = carried
            .iter()
            .map(|own| (own.variable, values.samples(own.first)[column]))
            .collect();
        for _ in 0..TRIPS {
            let mut words = IndexVec::<Term, u32>::default();
            for (term, node) in values.terms.nodes().entries() {
                let word = state.get(&term).copied().unwrap_or_else(|| {
                    values.evaluate(column, node.op, &node.args, |arg| words[arg])
                });
                words.add(word);
            }
            state = carried
                .iter()
                .map(|own| (own.variable, words[own.next]))
                .collect();
            state
                .iter()
                .for_each(|(&variable, &word)| tracks.entry(variable).or_default().push(word));
        }
    }
    tracks
}
