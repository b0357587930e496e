//! Memory between two events of a trace, as terms.
//!
//! Stores to one base are collected by offset, since they commute or overwrite one another. When anything else could
//! see them they are *committed*: the memory's state becomes a name for the old state with those words changed. A load
//! is a name for a word of a state. Equal names are therefore equal memories and equal words.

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

/// The variables that the two traces share.
#[derive(Default)]
pub struct Names(FxHashMap<Name, Var>);

impl Names {
    fn var(&mut self, name: Name) -> Var {
        let next = Var::new(self.0.len());
        *self.0.entry(name).or_insert(next)
    }

    fn term(&mut self, terms: &mut Terms, name: Name) -> Term {
        terms.leaf(Op::Var(self.var(name)))
    }

    pub fn unique(&mut self) -> Var {
        self.var(Name::Unique(self.0.len()))
    }

    pub fn result(&mut self, event: usize, n: usize) -> Var {
        self.var(Name::Result { event, n })
    }
}

/// One of the [memories](Memory).
#[derive(Default)]
struct Contents {
    /// The committed state, unless it is still the first.
    state: Option<Term>,
    /// Words of that state, and whether each is known from a store.
    known: FxHashMap<Base, FxHashMap<u32, (Term, bool)>>,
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
    /// Every word that is reached, and after how many events that may change memory.
    pub touched: FxHashSet<(usize, Base, u32)>,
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
            touched: FxHashSet::default(),
        }
    }

    pub fn takes(&self, terms: &Terms, effect: &Effect) -> Option<WordAccess> {
        WordAccess::of(terms, effect).filter(|_| self.is_used)
    }

    /// Returns the state of each memory, and forgets it.
    pub fn settle(&mut self, names: &mut Names, terms: &mut Terms) -> [Term; Memory::COUNT] {
        let start = names.term(terms, Name::Start(self.settled));
        self.settled += 1;
        std::mem::take(&mut self.memories).map(|mut contents| {
            contents.commit(names, terms, start, self.forward);
            contents.state.unwrap_or(start)
        })
    }

    /// Performs a load or store, and returns what it loads.
    pub fn access(
        &mut self,
        names: &mut Names,
        terms: &mut Terms,
        access: WordAccess,
    ) -> Vec<Term> {
        let (offsets, base) = (access.offsets(), &access.base);
        self.touched.extend(
            access
                .offsets()
                .map(|offset| (self.settled, base.clone(), offset)),
        );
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
