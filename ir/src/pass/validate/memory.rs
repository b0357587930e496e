//! Memory between two events of a trace, as terms.
//!
//! Stores to one base are collected by offset, since they commute or overwrite one another. When anything else could
//! see them they are *committed*: the memory's state becomes a name for the old state with those words changed. A load
//! is a name for a word of a state. Equal names are therefore equal memories and equal words.
//!
//! The words that are known before a branch are known in its arms, and after it if no arm may change them.

use super::access::{Base, Memory, Path, WordAccess};
use crate::program::Effect;
use crate::transfer::Route;
use crate::{Index, Op, Term, Terms, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Where a load may be taken to give what was just stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Forward {
    Nowhere,
    /// For a language in which a store past a buffer's end is dropped, and a load there gives zero.
    OutsideBuffers,
    /// For a language in which an access out of bounds is undefined.
    Everywhere,
}

impl Forward {
    pub(crate) fn reaches(self, base: &Base) -> bool {
        let is_buffer = matches!(base.path, Path::Route(Route::Buffer { .. }, _));
        self >= if is_buffer {
            Forward::Everywhere
        } else {
            Forward::OutsideBuffers
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Name {
    /// Equal to no other.
    Unique(usize),
    /// By the event's place in the trace.
    Result {
        event: usize,
        n: usize,
    },
    /// Memory after so many events that may change it.
    Start(usize),
    Changed(Term, Base, BTreeMap<u32, Term>),
    Word(Term, Base, u32),
}

/// What the two traces share.
#[derive(Default)]
pub struct Names {
    vars: FxHashMap<Name, Var>,
    /// The memories that a branch leaves alone, by the place in the trace at which it ends.
    pub unchanged: FxHashMap<usize, [bool; Memory::COUNT]>,
}

impl Names {
    fn var(&mut self, name: Name) -> Var {
        let next = Var::new(self.vars.len());
        *self.vars.entry(name).or_insert(next)
    }

    fn term(&mut self, terms: &mut Terms, name: Name) -> Term {
        terms.leaf(Op::Var(self.var(name)))
    }

    pub fn unique(&mut self) -> Var {
        self.var(Name::Unique(self.vars.len()))
    }

    pub fn result(&mut self, event: usize, n: usize) -> Var {
        self.var(Name::Result { event, n })
    }
}

/// Words of a memory, and whether each is known otherwise than by a load since the last event.
type Words = FxHashMap<Base, FxHashMap<u32, (Term, bool)>>;

/// What was known of each memory at an event.
#[derive(Default)]
pub struct Known([Words; Memory::COUNT]);

/// A word, after so many events that may change memory.
type Place = (usize, Base, u32);

/// One of the [memories](Memory).
#[derive(Default)]
struct Contents {
    /// The committed state, unless it is still the first.
    state: Option<Term>,
    /// Words of that state.
    known: Words,
    pending: Option<(Base, BTreeMap<u32, Term>)>,
}

pub struct State {
    is_used: bool,
    forward: Forward,
    /// A load that is forwarded gives a word that equals nothing. Otherwise a pass's output could use that load's
    /// variable for the stored term, outside the arm that defines the variable.
    is_output: bool,
    settled: usize,
    memories: [Contents; Memory::COUNT],
    /// Every word that is reached, and whether it is stored to.
    touched: FxHashMap<Place, bool>,
    /// The first words of the pairs in local memory that are only taken to be aligned.
    unaligned: FxHashSet<Place>,
}

impl State {
    /// Without a way to forward, it takes no access, and each is an event.
    pub fn new(forward: Option<Forward>, is_output: bool) -> State {
        State {
            is_used: forward.is_some(),
            forward: forward.unwrap_or(Forward::Nowhere),
            is_output,
            settled: 0,
            memories: Default::default(),
            touched: FxHashMap::default(),
            unaligned: FxHashSet::default(),
        }
    }

    pub fn takes(&self, terms: &Terms, effect: &Effect) -> Option<WordAccess> {
        WordAccess::of(terms, effect).filter(|_| self.is_used)
    }

    /// Returns the state of each memory and its known words, and forgets both.
    pub fn settle(
        &mut self,
        names: &mut Names,
        terms: &mut Terms,
    ) -> ([Term; Memory::COUNT], Known) {
        let start = names.term(terms, Name::Start(self.settled));
        self.settled += 1;
        let mut memories = std::mem::take(&mut self.memories);
        let states = memories.each_mut().map(|contents| {
            contents.commit(names, terms, start, self.forward);
            contents.state.unwrap_or(start)
        });
        (states, Known(memories.map(|contents| contents.known)))
    }

    /// Straight after [`settle`](Self::settle), takes up again what was known of the memories that are `unchanged`.
    pub fn recall(&mut self, known: &Known, unchanged: [bool; Memory::COUNT]) {
        for (contents, words, holds) in itertools::izip!(&mut self.memories, &known.0, unchanged) {
            if holds && self.forward != Forward::Nowhere {
                contents.known = words.clone();
                let words = contents.known.values_mut().flat_map(|own| own.values_mut());
                words.for_each(|word| word.1 = true);
            }
        }
    }

    /// Every access is one that memory which serves the source's can serve. A load may also cover words that lie
    /// between two of the source's.
    pub fn stays_within(&self, source: &State) -> bool {
        let is_there = |((settled, base, offset), &is_stored): (&Place, &bool)| {
            let has = |words: i32| {
                let offset = offset.checked_add_signed(4 * words);
                offset.is_some_and(|at| source.touched.contains_key(&(*settled, base.clone(), at)))
            };
            has(0) || !is_stored && (has(-1) || has(-2)) && (has(1) || has(2))
        };
        self.touched.iter().all(is_there) && self.unaligned.is_subset(&source.unaligned)
    }

    /// Performs a load or store, and returns what it loads.
    pub fn access(
        &mut self,
        names: &mut Names,
        terms: &mut Terms,
        access: WordAccess,
    ) -> Vec<Term> {
        let (offsets, base) = (access.offsets(), &access.base);
        let place = |offset| (self.settled, base.clone(), offset);
        for offset in access.offsets() {
            *self.touched.entry(place(offset)).or_default() |= !access.is_load();
        }
        if access.words > 1 && !access.can_start_pair() {
            self.unaligned.insert(place(access.offset));
        }
        let start = names.term(terms, Name::Start(self.settled));
        let contents = &mut self.memories[base.memory as usize];
        let may_wait = !access.data.is_empty() || self.forward.reaches(base);
        if contents
            .pending
            .as_ref()
            .is_some_and(|(own, _)| own != base || !may_wait)
        {
            contents.commit(names, terms, start, self.forward);
        }
        if !access.data.is_empty() {
            let (_, words) = contents
                .pending
                .get_or_insert_with(|| (base.clone(), BTreeMap::new()));
            words.extend(offsets.zip(access.data));
            return Vec::new();
        }
        let (state, known) = (
            contents.state.unwrap_or(start),
            contents.known.entry(base.clone()).or_default(),
        );
        let load = |offset: u32| {
            let pending = contents
                .pending
                .as_ref()
                .and_then(|(_, words)| words.get(&offset));
            let unknown = || {
                (
                    names.term(terms, Name::Word(state, base.clone(), offset)),
                    false,
                )
            };
            match pending.map_or_else(
                || *known.entry(offset).or_insert_with(unknown),
                |&word| (word, true),
            ) {
                (_, true) if self.is_output => terms.leaf(Op::Var(names.unique())),
                (word, _) => word,
            }
        };
        offsets.map(load).collect()
    }
}

impl Contents {
    fn commit(&mut self, names: &mut Names, terms: &mut Terms, start: Term, forward: Forward) {
        let Some((base, mut words)) = self.pending.take() else {
            return;
        };
        let known = self.known.entry(base.clone()).or_default();
        words.retain(|offset, word| known.get(offset).is_none_or(|(old, _)| old != word));
        if words.is_empty() {
            return;
        }
        for (&offset, &word) in &words {
            match forward.reaches(&base) {
                true => known.insert(offset, (word, true)),
                false => known.remove(&offset),
            };
        }
        self.known.retain(|other, _| *other == base);
        self.state = Some(names.term(
            terms,
            Name::Changed(self.state.unwrap_or(start), base, words),
        ));
    }
}
