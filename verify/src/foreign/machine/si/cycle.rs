//! Loops. One trip of the wavefront is run from any state, with the followed lane either in it or already gone.

use super::{Arrivals, Fault, Follower, State, pairs};
use crate::foreign::machine::{Carry, Kind, Trip};
use crate::foreign::values::{Lanes, Values};
use itertools::Itertools;
use radsat_ir::Term;
use radsat_isa::si::code::{Code, Position};
use std::collections::BTreeMap;

/// What a pair that the loop writes is taken to hold at its header. The guess is checked, and revised if it fails.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// The lanes that have left.
    Departed,
    Mask,
}

/// A trip that has been run.
struct Pass {
    /// The lane is active at the header.
    active: Term,
    header: State,
    back: State,
    exit: (Position, State),
}

impl Follower<'_> {
    pub(super) fn cycle(
        &mut self,
        body: &[Position],
        header: Position,
    ) -> Result<(Position, State), Fault> {
        let (entry, guard, since) = (self.state.clone(), self.guard(), self.values().frontier());
        let (entered, place) = (self.lanes(Code::EXEC), self.recorder.place);
        let results = |&at: &Position| {
            let inst = &self.listing.program[at];
            inst.results()
                .into_iter()
                .flat_map(|slot| inst.registers(&slot))
        };
        let written: Vec<Code> = body
            .iter()
            .flat_map(results)
            .sorted()
            .dedup()
            .map(Code)
            .collect();
        let (enter, version) = self.recorder.enter_loop(guard);
        let (saved, mut shapes) = (
            (self.recorder.trace.clone(), self.recorder.memory.clone()),
            BTreeMap::new(),
        );
        let pass = loop {
            let pass = self.pass(body, header, &entry, entered, &written, &shapes)?;
            if !self.revise(&mut shapes, &entry, entered, &pass) {
                break pass;
            }
            (self.recorder.trace, self.recorder.memory) = saved.clone();
        };
        self.recorder.place = place;
        let values = &mut *self.recorder.values;
        let (takes, next) = (
            values.and(entry.path, pass.active),
            values.lanes_of(pass.back.pair(Code::EXEC)),
        );
        let repeats = values.and(pass.back.path, next.own);
        let [on, stays] = [values.and(takes, pass.back.path), values.not(repeats)];
        let is_parting = values.settles(on, repeats) != Some(true);
        let ending = Ending {
            entry: &entry,
            entered,
            pass: &pass,
            last: values.and(takes, stays),
            is_parting,
        };
        let (carried, state) = (
            ending.carried(values, &written, &shapes, repeats),
            ending.state(values, &written),
        );
        let (is_within, any) = (values.implies(next.own, pass.active), values.any(next));
        let (keeps_outside, afterwards) = (
            values.implies(next.outside, entered.outside),
            values.implies(guard, ending.last),
        );
        let is_kept = values.and(is_within, keeps_outside);
        self.recorder.require(
            pass.back.path,
            is_kept,
            "a lane that is not in the loop may join it",
        );
        if is_parting {
            self.recorder.require(
                pass.back.path,
                any,
                "the loop may go on after every lane has left",
            );
        }
        if is_parting && self.values().led_by(guard).is_none() {
            self.values().part_lanes(since);
        }
        let (leave, requirements) = (
            self.recorder.mark(Kind::Leave, takes),
            self.recorder.trace.requirements.len(),
        );
        let killed = [saved.0.killed, self.recorder.trace.killed];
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
        self.recorder.trace.trips.insert(enter, trip);
        Ok((pass.exit.0, state))
    }

    fn pass(
        &mut self,
        body: &[Position],
        at: Position,
        entry: &State,
        entered: Lanes,
        written: &[Code],
        shapes: &BTreeMap<Code, Shape>,
    ) -> Result<Pass, Fault> {
        let (values, mut header) = (self.values(), entry.clone());
        let [own, outside] = [entered.own, entered.outside].map(|bit| {
            let remains = values.fresh_mask(false);
            values.and(bit, remains)
        });
        for &code in written {
            header.set(
                code,
                if code == Code::SCC {
                    values.fresh_mask(true)
                } else {
                    values.fresh(code.is_scalar())
                },
            );
        }
        for (&code, shape) in shapes {
            let lanes = match shape {
                Shape::Departed => Lanes {
                    own: values.and_not(entered.own, own),
                    outside: values.and_not(entered.outside, outside),
                },
                Shape::Mask => Lanes {
                    own: values.fresh_mask(false),
                    outside: values.fresh_mask(false),
                },
            };
            header.set_pair(code, values.halves(lanes));
        }
        header.set_pair(Code::EXEC, values.halves(Lanes { own, outside }));
        let mut ends = self.region(body, Some(at), Arrivals::from([(at, header.clone())]))?;
        let back = ends.remove(&at).ok_or("the loop never repeats")?;
        let exit = ends
            .into_iter()
            .exactly_one()
            .map_err(|_| "the loop has not exactly one way out")?;
        let loses_quads = written.iter().any(|code| {
            header.is_whole[usize::from(code.0)] && !back.is_whole[usize::from(code.0)]
        });
        if loses_quads && !self.values().is_never(entered.outside) || back.mode != header.mode {
            return Err("the loop does not keep to whole quads, or to one float mode".into());
        }
        Ok(Pass {
            active: own,
            header,
            back,
            exit,
        })
    }

    /// Corrects the guesses after a pass, and says whether any was wrong.
    fn revise(
        &mut self,
        shapes: &mut BTreeMap<Code, Shape>,
        entry: &State,
        entered: Lanes,
        pass: &Pass,
    ) -> bool {
        let (values, before) = (self.values(), shapes.clone());
        let next = values.lanes_of(pass.back.pair(Code::EXEC));
        for code in
            pairs().filter(|&code| code != Code::EXEC && entry.pair(code) != pass.header.pair(code))
        {
            let words = pass.back.pair(code);
            let mut shape = match before.get(&code) {
                None if values.set_of(entry.pair(code)).is_none()
                    || !values.mentions_lanes(words[0]) =>
                {
                    continue;
                }
                None if entry.pair(code).iter().all(|&word| values.is_never(word)) => {
                    Shape::Departed
                }
                None => Shape::Mask,
                Some(&shape) => shape,
            };
            if before.get(&code) == Some(&Shape::Departed) {
                let lanes = values.lanes_of(words);
                let gone = [
                    values.and_not(entered.own, next.own),
                    values.and_not(entered.outside, next.outside),
                ];
                let holds = values.all_equal(&[lanes.own, lanes.outside], &gone);
                shape = if values.settles(pass.back.path, holds) == Some(true) {
                    shape
                } else {
                    Shape::Mask
                };
            }
            shapes.insert(code, shape);
        }
        *shapes != before
    }
}

/// What a loop leaves behind.
struct Ending<'a> {
    entry: &'a State,
    entered: Lanes,
    pass: &'a Pass,
    /// A mask of whether this is the lane's last trip.
    last: Term,
    /// The wavefront may go on without the lane.
    is_parting: bool,
}

impl Ending<'_> {
    fn carried(
        &self,
        values: &mut Values,
        written: &[Code],
        shapes: &BTreeMap<Code, Shape>,
        repeats: Term,
    ) -> Vec<Carry> {
        let (states, guard) = (
            [&self.pass.header, self.entry, &self.pass.back],
            values.and(self.entry.path, self.entered.own),
        );
        let is_word =
            |code: &&Code| !shapes.contains_key(&Code(code.0 & !1)) && code.0 & !1 != Code::EXEC.0;
        let mut rows: Vec<[Term; 3]> = written
            .iter()
            .filter(is_word)
            .map(|&code| states.map(|state| state.get(code)))
            .collect();
        let masks = shapes.iter().filter(|entry| *entry.1 == Shape::Mask);
        rows.extend(
            masks.map(|(&code, _)| states.map(|state| values.lanes_of(state.pair(code)).own)),
        );
        let carry = |[variable, first, next]: [Term; 3]| Carry {
            variable,
            first: values.under(guard, first),
            next: values.under(repeats, next),
        };
        rows.into_iter().map(carry).collect()
    }

    fn state(&self, values: &mut Values, written: &[Code]) -> State {
        let exit = &self.pass.exit.1;
        let mut state = State {
            path: self.entry.path,
            ..exit.clone()
        };
        for &code in written {
            let word = match code.as_vector() {
                Some(_) => self.frozen(values, |state| state.get(code)),
                None => (!self.is_parting).then(|| values.under(exit.path, exit.get(code))),
            };
            let unknown = if code == Code::SCC {
                values.fresh_mask(true)
            } else {
                values.fresh(code.is_scalar())
            };
            state.set(code, word.unwrap_or(unknown));
        }
        for code in pairs().filter(|&code| written.contains(&code) || code == Code::EXEC) {
            if let Some(lanes) = values
                .set_of(exit.pair(code))
                .and_then(|lanes| self.mask(values, code, lanes))
            {
                state.set_pair(code, values.halves(lanes));
            }
        }
        state
    }

    /// A value as the lane's last trip leaves it, if the trips that the lane sits out do not change it.
    fn frozen(&self, values: &mut Values, of: impl Fn(&State) -> Term) -> Option<Term> {
        let Pass {
            active,
            header,
            back,
            exit: (_, exit),
        } = self.pass;
        for end in [back, exit] {
            let idle = values.and_not(end.path, *active);
            (values.under(idle, of(end)) == values.under(idle, of(header))).then_some(())?;
        }
        let left = values.select(exit.path, of(exit), of(back));
        let left = values.under(self.last, left);
        Some(values.select(self.entered.own, left, of(self.entry)))
    }

    /// A mask after the loop, where that does not depend on which trip was the wavefront's last.
    fn mask(&self, values: &mut Values, code: Code, lanes: Lanes) -> Option<Lanes> {
        let (path, never) = (self.pass.exit.1.path, values.truth(false));
        let mut is = |known: &Lanes| {
            let same = values.all_equal(&[lanes.own, lanes.outside], &[known.own, known.outside]);
            values.settles(path, same) == Some(true)
        };
        let is_unchanged = code == Code::EXEC
            && self.pass.exit.1.pair(code) == self.pass.header.pair(code)
            && !self.is_parting;
        if is_unchanged {
            return Some(self.entered);
        }
        [
            Lanes {
                own: never,
                outside: never,
            },
            self.entered,
        ]
        .into_iter()
        .find(|known| is(known))
    }
}
