//! Loops. One trip of the wavefront is run from any state, with the followed lane either in it or already gone.
//!
//! The state at the header starts as a hopeful guess. If the trip does not come back to a state of that form, the guess is
//! weakened and the trip is run again.

use super::state::{State, pairs, unknown};
use super::{BackEdges, Lifter};
use crate::lift::{Fault, Lanes, Leaf, Pc, Register, Store, Trip};
use itertools::Itertools;
use radsat_ir::effect::Action;
use radsat_ir::program::Carried;
use radsat_ir::{Index, Term, Var};
use radsat_isa::si::code::{Code, Position};
use std::collections::BTreeMap;

/// What a pair that the loop writes holds at its header, if it is not two numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// The lanes that have not been killed.
    Live,
    /// The lanes that have left.
    Departed,
    Mask,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Guess {
    /// Lanes leave at different times, so EXEC changes from trip to trip.
    is_parting: bool,
    /// The wavefront goes on after its last lane is killed.
    outlives_kills: bool,
    shapes: BTreeMap<Code, Shape>,
}

/// What is known of a loop before any trip is run.
struct Outline<'a> {
    body: &'a [Position],
    back: BackEdges,
    /// The registers that it writes, or is said to carry.
    written: Vec<Code>,
    /// The live masks that its kills change.
    live: Vec<Code>,
    entry: State,
    entered: Lanes,
    is_occupied: bool,
}

/// A trip that has been run.
struct Pass {
    /// The carried variables, each with its register or, for a mask, its pair.
    variables: Vec<(Var, Code, bool)>,
    /// The lane is active at the header.
    active: Term,
    header: State,
    back: State,
    exit: State,
    next: Position,
}

impl Lifter<'_, '_> {
    /// Runs the loop that the present state enters, and gives the state after it.
    pub(super) fn cycle(
        &mut self,
        body: &[Position],
        header: Position,
    ) -> Result<(Position, State), Fault> {
        self.describe_wave();
        let (outline, since) = (self.outline(body, header), self.store().frontier());
        let (guard, open, key) = (
            self.guard(),
            self.writer.open_loop(),
            (header, self.headers.len()),
        );
        let mut guess = self.guesses.remove(&key).unwrap_or_default();
        guess.shapes = outline
            .live
            .iter()
            .map(|&code| (code, Shape::Live))
            .collect();
        self.headers.push(header);
        let pass = loop {
            let pass = self.pass(&outline, &guess)?;
            let revised = self.revised(&guess, &outline, &pass);
            if revised == guess {
                break pass;
            }
            guess = revised;
            self.writer.rewind(&open);
        };
        self.headers.pop();
        self.arrive(header);
        self.require_invariants(&outline, &pass, guess.is_parting);

        let store = &mut self.writer.store;
        let takes = store.and(outline.entry.path, pass.active);
        let next = pass.back.lanes(store, Code::EXEC);
        let repeats = store.and(pass.back.path, next.own);
        let last = store.and_not(takes, repeats);
        let ending = Ending {
            outline: &outline,
            pass: &pass,
            last,
            is_parting: guess.is_parting,
        };
        let (carried, registers) = ending.carried(store, guard, repeats).into_iter().unzip();
        let state = ending.state(store);
        let trip = Trip {
            guard: takes,
            repeats,
            afterwards: store.implies(guard, last),
            registers,
            is_parting: guess.is_parting,
            terms: since..store.frontier(),
            end: Pc::new(header.index()),
            tests: self.writer.tests(),
        };
        if guess.is_parting {
            self.store().part_lanes(since);
        }
        self.guesses.insert(key, guess);
        self.writer.close_loop(open, guard, carried, trip);
        Ok((pass.next, state))
    }

    fn outline<'b>(&mut self, body: &'b [Position], header: Position) -> Outline<'b> {
        let (program, targets) = (&self.listing.program, &self.listing.targets);
        let outer = self.headers.iter().filter(|&&open| open == header).count();
        let hinted = self
            .hints
            .into_iter()
            .flat_map(|hints| hints.loops_at(Pc::new(header.index())));
        let mut hinted = hinted.skip(outer);
        let carried = hinted
            .next()
            .unwrap_or_default()
            .iter()
            .map(|register| register.index());
        let latch = body
            .iter()
            .copied()
            .rfind(|&at| targets[at] == Some(header));
        let back = BackEdges {
            header,
            only_from: hinted.next().and(latch),
        };

        let results = |&at: &Position| {
            program[at]
                .results()
                .into_iter()
                .flat_map(move |slot| program[at].registers(&slot))
        };
        let carried = carried
            .filter(|&code| code < Code::COUNT)
            .map(|code| code as u16);
        let written = body
            .iter()
            .flat_map(results)
            .chain(carried)
            .sorted()
            .dedup()
            .map(Code)
            .collect();
        let kills = body
            .iter()
            .filter(|&&at| self.hinted(at).any(|action| action == Action::Kill));
        let live = kills
            .filter_map(|at| results(at).next())
            .map(Code)
            .filter(|code| pairs().contains(code))
            .collect();
        let wave = self.writer.wave;
        let is_occupied = self.store().entails(wave.path, wave.is_occupied);
        Outline {
            body,
            back,
            written,
            live,
            entry: self.state.clone(),
            entered: wave.exec,
            is_occupied,
        }
    }

    /// Any state that a guess allows at the header, with its carried variables.
    fn header(&mut self, outline: &Outline, guess: &Guess) -> (State, Vec<(Var, Code, bool)>) {
        let (store, entered) = (&mut self.writer.store, outline.entered);
        let (mut header, mut variables) = (outline.entry.clone(), Vec::new());
        let mut active = entered;
        if guess.is_parting {
            let remaining = Lanes {
                own: store.fresh_mask(false),
                outside: store.fresh_mask(false),
            };
            active = entered.zip(remaining, |a, b| store.and(a, b));
        }
        if !outline.live.is_empty() {
            let is_spared = store.fresh_mask(false);
            let killed = store.and_not(entered.own, is_spared);
            header.killed = store.or(header.killed, killed);
        }
        if guess.outlives_kills {
            header.is_alive = store.fresh_mask(true);
        }
        for &code in &outline.written {
            let pair = Code(code.0 & !1);
            if code == Code::SCC || pair == Code::EXEC || guess.shapes.contains_key(&pair) {
                header.set(code, unknown(store, code));
                continue;
            }
            let (var, word) = store.variable(Leaf::Word {
                is_uniform: code.is_scalar(),
            });
            variables.push((var, code, false));
            header.set(code, word);
        }
        for (&code, shape) in &guess.shapes {
            let lanes = match shape {
                Shape::Live => header.live(store),
                Shape::Departed => entered.zip(active, |a, b| store.and_not(a, b)),
                Shape::Mask => {
                    let (var, word) = store.variable(Leaf::Word { is_uniform: false });
                    variables.push((var, code, true));
                    Lanes {
                        own: Store::unpack(store, word),
                        outside: store.fresh_mask(false),
                    }
                }
            };
            header.set_lanes(store, code, lanes);
        }
        header.set_lanes(store, Code::EXEC, active);
        // A loop that lanes leave one by one must end with the last of them.
        if guess.is_parting && outline.is_occupied {
            let any = store.any(active);
            header.path = store.and(header.path, any);
        }
        (header, variables)
    }

    fn pass(&mut self, outline: &Outline, guess: &Guess) -> Result<Pass, Fault> {
        let (header, variables) = self.header(outline, guess);
        self.state = header.clone();
        let active = self.lanes(Code::EXEC).own;
        let (back, exits) = self.region(outline.body, outline.back.header, Some(outline.back))?;
        let back = back.ok_or("the loop never repeats")?;
        let exit = exits.into_iter().exactly_one();
        let (next, exit) = exit.map_err(|_| "the loop has not exactly one way out")?;
        let loses_quads = header
            .is_whole
            .iter()
            .zip(&back.is_whole)
            .any(|(before, after)| before > after);
        if loses_quads && !self.store().is_never(outline.entered.outside)
            || back.mode != header.mode
        {
            return Err("the loop does not keep to whole quads, or to one float mode".into());
        }
        Ok(Pass {
            variables,
            active,
            header,
            back,
            exit,
            next,
        })
    }

    /// The guess, weakened where a pass shows it to be wrong.
    fn revised(&mut self, guess: &Guess, outline: &Outline, pass: &Pass) -> Guess {
        let Outline { entry, entered, .. } = outline;
        let (store, back, mut revised) = (&mut self.writer.store, &pass.back, guess.clone());
        let next = back.lanes(store, Code::EXEC);
        let gone = entered.zip(next, |a, b| store.and_not(a, b));
        let holds = |store: &mut Store, a: &[Term], b: &[Term]| {
            let same = store.all_equal(a, b);
            store.entails(back.path, same)
        };
        revised.is_parting |= !holds(store, &next.bits(), &entered.bits());
        revised.outlives_kills |= !holds(store, &[back.is_alive], &[entry.is_alive]);
        // A compiler that gives hints carries no other mask.
        let changed = pairs()
            .filter(|&code| code != Code::EXEC && entry.pair(code) != pass.header.pair(code));
        for code in changed.filter(|_| self.hints.is_none()) {
            let shape = match guess.shapes.get(&code) {
                None if store.set_of(entry.pair(code)).is_none()
                    || !store.mentions_lanes(back.get(code)) =>
                {
                    continue;
                }
                None if entry.pair(code).map(|word| store.known(word)) == [Some(0); 2] => {
                    Shape::Departed
                }
                Some(Shape::Departed) => {
                    let lanes = back.lanes(store, code);
                    if holds(store, &lanes.bits(), &gone.bits()) {
                        Shape::Departed
                    } else {
                        Shape::Mask
                    }
                }
                _ => Shape::Mask,
            };
            revised.shapes.insert(code, shape);
        }
        revised
    }

    /// What the header's state took for granted, beyond what [`revised`](Self::revised) checks.
    fn require_invariants(&mut self, outline: &Outline, pass: &Pass, is_parting: bool) {
        let (back, writer) = (&pass.back, &mut self.writer);
        for (state, &code) in [&outline.entry, back]
            .into_iter()
            .cartesian_product(&outline.live)
        {
            let lanes = state.lanes(&mut writer.store, code);
            let is_live = state.is_live(&mut writer.store, lanes);
            writer.require(
                state.path,
                is_live,
                "the live mask may not go round the loop",
            );
        }
        if !is_parting {
            return;
        }
        let store = &mut writer.store;
        let next = back.lanes(store, Code::EXEC);
        let allowed = Lanes {
            own: pass.active,
            ..outline.entered
        };
        let [own, outside] = next.zip(allowed, |a, b| store.implies(a, b)).bits();
        let (is_kept, any) = (store.and(own, outside), store.any(next));
        writer.require(
            back.path,
            is_kept,
            "a lane that is not in the loop may join it",
        );
        writer.require(
            back.path,
            any,
            "the loop may go on after every lane has left",
        );
    }
}

/// What a loop leaves behind.
struct Ending<'a> {
    outline: &'a Outline<'a>,
    pass: &'a Pass,
    /// A mask of whether this is the lane's last trip.
    last: Term,
    is_parting: bool,
}

impl Ending<'_> {
    fn carried(
        &self,
        store: &mut Store,
        guard: Term,
        repeats: Term,
    ) -> Vec<(Carried, Option<Register>)> {
        let carry = |&(var, code, is_mask): &(Var, Code, bool)| {
            let [first, next] =
                [(&self.outline.entry, guard), (&self.pass.back, repeats)].map(|(state, given)| {
                    let word = if is_mask {
                        store.lanes_of(state.pair(code)).own
                    } else {
                        state.get(code)
                    };
                    let word = store.under(given, word);
                    if is_mask { store.pack(word) } else { word }
                });
            (
                Carried { var, first, next },
                (!is_mask).then(|| Register::new(code.0.into())),
            )
        };
        self.pass.variables.iter().map(carry).collect()
    }

    fn state(&self, store: &mut Store) -> State {
        let (Outline { entry, written, .. }, exit) = (self.outline, &self.pass.exit);
        let mut state = State {
            path: entry.path,
            ..exit.clone()
        };
        for &code in written {
            let word = match code.as_vector() {
                Some(_) => self.frozen(store, code),
                None => (!self.is_parting).then(|| store.under(exit.path, exit.get(code))),
            };
            state.set(code, word.unwrap_or_else(|| unknown(store, code)));
        }
        if !self.outline.live.is_empty() {
            // Only an active lane is killed, so its last trip settles that.
            let killed = store.choose(exit.path, exit.killed, self.pass.back.killed);
            state.killed = store.choose(self.outline.entered.own, killed, entry.killed);
            let (stays_alive, unknown) = (
                store.entails(exit.path, exit.is_alive),
                store.fresh_mask(true),
            );
            let live = state.live(store);
            let is_alive = if stays_alive {
                store.truth(true)
            } else {
                store.or(live.own, unknown)
            };
            state.is_alive = store.shared(is_alive);
        }
        for code in pairs().filter(|&code| written.contains(&code) || code == Code::EXEC) {
            if let Some(lanes) = self.mask(store, &state, code) {
                state.set_lanes(store, code, lanes);
            }
        }
        state
    }

    /// A vector register as the lane's last trip leaves it, if the trips that the lane sits out do not change it.
    fn frozen(&self, store: &mut Store, code: Code) -> Option<Term> {
        let Pass {
            active,
            header,
            back,
            exit,
            ..
        } = self.pass;
        for end in [back, exit] {
            let idle = store.and_not(end.path, *active);
            (store.is_never(idle) || store.under(idle, end.get(code)) == header.get(code))
                .then_some(())?;
        }
        let [at_exit, at_back] = [exit, back].map(|end| {
            let given = store.and(self.last, end.path);
            (!store.is_never(given)).then(|| store.under(given, end.get(code)))
        });
        let left = match at_exit.zip(at_back) {
            Some((at_exit, at_back)) => store.merge(exit.path, at_exit, at_back),
            None => at_exit.or(at_back).unwrap_or(header.get(code)),
        };
        Some(store.merge(self.outline.entered.own, left, self.outline.entry.get(code)))
    }

    /// A mask after the loop, where that does not depend on which trip was the wavefront's last.
    fn mask(&self, store: &mut Store, after: &State, code: Code) -> Option<Lanes> {
        let (exit, never) = (&self.pass.exit, store.truth(false));
        let lanes = store.set_of(exit.pair(code))?;
        let is_live = exit.is_live(store, lanes);
        if self.outline.live.contains(&code) && store.entails(exit.path, is_live) {
            return Some(after.live(store));
        }
        // A pair of zeros may be two numbers, and stays as it is.
        [store.launched(never), self.outline.entered]
            .into_iter()
            .find(|known| {
                let same = store.all_equal(&lanes.bits(), &known.bits());
                store.entails(exit.path, same) && (self.is_parting || code == Code::EXEC)
            })
    }
}
