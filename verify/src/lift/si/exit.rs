//! The state after a loop, in terms of the variables of the followed lane's last trip.

use super::cycle::{Entry, Pass};
use super::state::{State, pairs, unknown};
use crate::lift::{Lanes, Register, Store};
use radsat_ir::program::Carried;
use radsat_ir::{Index, Term, Var};
use radsat_isa::si::code::Code;

/// What a loop leaves behind.
pub struct Exit<'a> {
    pub entry: &'a Entry<'a>,
    pub pass: &'a Pass,
    /// A mask of whether this is the lane's last trip.
    pub last: Term,
    pub is_parting: bool,
}

impl Exit<'_> {
    pub fn carried(
        &self,
        store: &mut Store,
        guard: Term,
        repeats: Term,
    ) -> Vec<(Carried, Option<Register>)> {
        let carry = |&(var, code, is_mask): &(Var, Code, bool)| {
            let [first, next] =
                [(&self.entry.state, guard), (&self.pass.back, repeats)].map(|(state, given)| {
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

    pub fn state(&self, store: &mut Store) -> State {
        let (
            Entry {
                state: entry,
                written,
                ..
            },
            exit,
        ) = (self.entry, &self.pass.exit);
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
        if !self.entry.live.is_empty() {
            // Only an active lane is killed, so its last trip settles that.
            let killed = store.choose(exit.path, exit.killed, self.pass.back.killed);
            state.killed = store.choose(self.entry.entered.own, killed, entry.killed);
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
        Some(store.merge(self.entry.entered.own, left, self.entry.state.get(code)))
    }

    /// A mask after the loop, where that does not depend on which trip was the wavefront's last.
    fn mask(&self, store: &mut Store, after: &State, code: Code) -> Option<Lanes> {
        let (exit, never) = (&self.pass.exit, store.truth(false));
        let lanes = store.set_of(exit.pair(code))?;
        if self.entry.live.contains(&code) {
            let is_live = exit.is_live(store, lanes);
            if store.entails(exit.path, is_live) {
                return Some(after.live(store));
            }
        }
        // A pair of zeros may be two numbers, and stays as it is.
        [store.launched(never), self.entry.entered]
            .into_iter()
            .find(|known| {
                let mut bits = lanes.bits().into_iter().zip(known.bits());
                bits.all(|(a, b)| store.agree(exit.path, a, b))
                    && (self.is_parting || code == Code::EXEC)
            })
    }
}
