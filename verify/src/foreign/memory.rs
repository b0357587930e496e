//! Memory as one lane sees it.
//!
//! In a program without races, no other lane changes what this one reads between two of its barriers or atomics. So a
//! load gives what the lane has stored since the last of those, or else the content of that version of memory. A
//! version is the count of such events, which means the same on both sides once their events have been matched.
//!
//! Fences and volatile loads are how a program races on purpose. Where the source has them this gives only what a load
//! would find undisturbed, which places it among the lane's own stores.

use super::step::{Bank, Kind, Step, View};
use super::values::{Leaf, Values};
use radsat_ir::effect::{Action, Space};
use radsat_ir::eval::TRUE;
use radsat_ir::{Domain, Input, Prim, Term};
use std::collections::BTreeMap;

#[derive(Clone)]
enum Change {
    Write {
        address: Vec<Term>,
        guard: Term,
        bits: Term,
        data: Term,
    },
    Version {
        guard: Term,
        version: Term,
    },
}

#[derive(Clone, Default)]
pub struct Memory {
    /// The one view of global memory that the source has. If it has several, which may overlap in any way, then each
    /// write makes a new version.
    plain: Option<View>,
    changes: BTreeMap<Bank, Vec<Change>>,
    versions: BTreeMap<Bank, Term>,
}

/// A step's operands, with any word for one that is missing.
pub fn given(values: &mut Values, step: &Step) -> Vec<Term> {
    step.operands
        .iter()
        .map(|operand| operand.unwrap_or_else(|| values.fresh(false)))
        .collect()
}

/// The bits that a read wants of a word, moved down.
pub fn extract(values: &mut Values, step: &Step, word: Term) -> Term {
    let moved = values.apply(Prim::LShr, &[word, step.shift]);
    let ones = values.operands(Prim::Shl, step.bits).map_or_else(
        || values.apply(Prim::LShr, &[step.bits, step.shift]),
        |[ones, _]| ones,
    );
    values.and(moved, ones)
}

impl Memory {
    pub fn new(plain: Option<View>) -> Memory {
        Memory {
            plain,
            ..Memory::default()
        }
    }

    /// Writes through it can be told apart by their addresses.
    pub fn is_plain(&self, view: View) -> bool {
        view.bank() != Some(Bank::Global) || Some(view) == self.plain
    }

    /// The whole word that a read finds. A `stale` one does not see the lane's own writes, as through the scalar cache.
    pub fn read(&self, values: &mut Values, view: View, address: &[Term], is_stale: bool) -> Term {
        if let (View::Words(Space::Constant(buffer)), Some(at)) =
            (view, address.first().and_then(|&at| values.known(at)))
            && let Ok(word) = u16::try_from(at / 4)
        {
            return values.input(Input::Uniform { buffer, word });
        }
        let content = |values: &mut Values, version| {
            values.named(Leaf::Content(view, [&[version], address].concat()))
        };
        let first = values.constant(0);
        let mut word = content(values, first);
        for change in view
            .bank()
            .and_then(|bank| self.changes.get(&bank))
            .into_iter()
            .flatten()
        {
            let (hits, new) = match *change {
                Change::Version { guard, version } => (guard, content(values, version)),
                Change::Write { guard, .. } if !self.is_plain(view) => (guard, values.fresh(false)),
                Change::Write {
                    address: ref written,
                    guard,
                    bits,
                    data,
                } => {
                    let is_there = values.all_equal(written, address);
                    let (kept, put) = (values.and_not(word, bits), values.and(data, bits));
                    (values.and(guard, is_there), values.or(kept, put))
                }
            };
            let new = if is_stale { values.fresh(true) } else { new };
            word = values.select(hits, new, word);
        }
        word
    }

    /// Notes a step that is taken where a mask is true.
    pub fn note(&mut self, values: &mut Values, step: &Step, guard: Term) {
        match step.kind {
            Kind::Write(view) if self.is_plain(view) => {
                let (address, data) = (
                    given(values, step),
                    step.data.unwrap_or_else(|| values.fresh(false)),
                );
                let changes = view
                    .bank()
                    .map(|bank| self.changes.entry(bank).or_default());
                changes.into_iter().for_each(|changes| {
                    changes.push(Change::Write {
                        address: address.clone(),
                        guard,
                        bits: step.bits,
                        data,
                    })
                });
            }
            Kind::Write(view) | Kind::Atomic(view, ..) => view
                .bank()
                .into_iter()
                .for_each(|bank| self.advance(values, bank, guard)),
            Kind::Signal(Action::Barrier) => [Bank::Local, Bank::Global]
                .into_iter()
                .for_each(|bank| self.advance(values, bank, guard)),
            _ => {}
        }
    }

    fn advance(&mut self, values: &mut Values, bank: Bank, guard: Term) {
        let old = self
            .versions
            .get(&bank)
            .copied()
            .unwrap_or_else(|| values.constant(0));
        let own = values.under(guard, old);
        let next = values.with(Prim::Add, own, 1);
        self.renew(values, bank, guard, next);
    }

    /// Where a mask is true, a bank becomes this version.
    pub fn renew(&mut self, values: &mut Values, bank: Bank, guard: Term, version: Term) {
        let old = self
            .versions
            .get(&bank)
            .copied()
            .unwrap_or_else(|| values.constant(0));
        self.versions
            .insert(bank, values.select(guard, version, old));
        let changes = self.changes.entry(bank).or_default();
        if values.known(guard) == Some(TRUE) {
            changes.clear();
        }
        changes.push(Change::Version { guard, version });
    }
}
