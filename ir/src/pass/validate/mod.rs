//! Shows that a pass's output does what its input did.
//!
//! Both functions are executed symbolically into a *trace*: their effects, branches and loops in order, with operands
//! in one store of terms, where a result is named by the event that gives it. Equal traces mean equal behaviour, by
//! induction along them: while the two runs agree so far, equal terms have equal values, so the next events agree too.
//! A loop's body is traced once for an arbitrary trip, which is the same induction over trips.
//!
//! Tracing hides only differences that cannot be observed:
//! - Constants fold, and a branch on a constant is the arm that runs.
//! - After a pass over memory, plain loads and stores are not events. Each other effect, and each end of a block, is
//!   preceded by the state of [`memory`] that they have built. Lanes may race only through volatile effects, barriers
//!   and fences, which are events.
//! - A loop may be executed trip by trip, where its exit is a constant on each.
//!
//! A [`Hint`] only says which of these to try, so a wrong one can do no more than fail.

mod access;
mod counter;
mod memory;
mod substitution;

pub(super) use access::{Base, Memory, Path, WordAccess, ignores_memory, known_results};
pub(super) use counter::{compared, varying};
pub use memory::Forward;
pub(super) use substitution::Substitution;

use crate::effect::Action;
use crate::program::{Block, Effect, Loop, Stmt, StmtId};
use crate::{Function, Op, Term, Terms};
use memory::{Names, State};

/// No limit on unrolling comes near this. It ends the trace of a loop that does not end.
const MAX_TRIPS: usize = 1 << 16;

/// What a pass says that it did.
#[derive(Clone, Debug)]
pub enum Hint {
    /// For each loop that the input's trace comes to, whether it is unrolled. A pure effect that has run is not repeated.
    Unrolled(Vec<bool>),
    /// Loads and stores have changed. The source's language must allow this much forwarding.
    Memory(Forward),
    /// A loop carries one more variable, and leaves when that is zero instead of at `exit`.
    Counter { id: StmtId, exit: Term },
}

/// An error says where the two functions may differ.
pub fn validate(before: &Function, after: &Function, hint: &Hint) -> Result<(), String> {
    if (&before.name, before.signature, &before.table)
        != (&after.name, after.signature, &after.table)
    {
        return Err("the name, signature or table differs".into());
    }
    let (unrolled, forward) = match hint {
        Hint::Unrolled(unrolled) => (Some(unrolled.iter()), None),
        Hint::Memory(forward) => (None, Some(*forward)),
        Hint::Counter { id, exit } => {
            let restored = counter::without_counter(after, *id, *exit)?;
            return validate(before, &restored, &Hint::Memory(Forward::Nowhere));
        }
    };
    let mut names = Names::default();
    let mut input = Tracer::new(
        before,
        Terms::default(),
        &mut names,
        State::new(forward, false),
    );
    input.unrolled = unrolled;
    let (expected, allowed, terms) = input.run()?;
    let (found, reached, _) =
        Tracer::new(after, terms, &mut names, State::new(forward, true)).run()?;
    if let Some(n) = (0..expected.len().max(found.len())).find(|&n| expected.get(n) != found.get(n))
    {
        return Err(format!("{:?} became {:?}", expected.get(n), found.get(n)));
    }
    match reached.touched.is_subset(&allowed.touched) {
        true => Ok(()),
        false => Err("it reaches a word of memory that the source does not".into()),
    }
}

#[derive(Debug, PartialEq)]
enum Event {
    Effect {
        action: Action,
        volatile: bool,
        args: Vec<Term>,
        results: usize,
    },
    /// The state of each memory.
    Memory([Term; Memory::COUNT]),
    If(Term),
    EndOfArm,
    /// The carried variables' first values.
    Loop(Vec<Term>),
    Exit(Term),
    Next(Vec<Term>),
}

struct Tracer<'a> {
    function: &'a Function,
    values: Substitution<'a>,
    names: &'a mut Names,
    memory: State,
    events: Vec<Event>,
    /// What is left of [`Hint::Unrolled`].
    unrolled: Option<std::slice::Iter<'a, bool>>,
    /// With that hint, the pure effects that have certainly run, and their results.
    available: Vec<(Effect, Vec<Term>)>,
}

impl<'a> Tracer<'a> {
    fn new(function: &'a Function, terms: Terms, names: &'a mut Names, memory: State) -> Self {
        let values = Substitution::new(function, terms, Op::Var(names.unique()));
        Tracer {
            function,
            values,
            names,
            memory,
            events: Vec::new(),
            unrolled: None,
            available: Vec::new(),
        }
    }

    fn run(mut self) -> Result<(Vec<Event>, State, Terms), String> {
        self.arm(&self.function.body)?;
        Ok((self.events, self.memory, self.values.terms))
    }

    /// Adds an event that no load or store may pass.
    fn barrier(&mut self, event: Event) {
        let states = self.memory.settle(self.names, &mut self.values.terms);
        self.events.extend([Event::Memory(states), event]);
    }

    /// The values that the last event defines.
    fn results(&mut self, count: usize) -> Vec<Term> {
        let name = |n| {
            self.values
                .terms
                .leaf(Op::Var(self.names.result(self.events.len(), n)))
        };
        (0..count).map(name).collect()
    }

    fn arm(&mut self, block: &Block) -> Result<(), String> {
        let available = self.available.len();
        self.block(block)?;
        self.available.truncate(available);
        self.barrier(Event::EndOfArm);
        Ok(())
    }

    fn block(&mut self, block: &Block) -> Result<(), String> {
        for stmt in block {
            match stmt {
                Stmt::Effect(effect) => self.effect(effect),
                Stmt::Loop(cycle) => match self.unrolled.as_mut().and_then(Iterator::next) {
                    Some(true) => self.trips(cycle)?,
                    _ => self.any_trip(cycle)?,
                },
                Stmt::If(branch) => {
                    let condition = self.values.copy(branch.condition);
                    match self.values.terms.as_const(condition) {
                        Some(0) => self.block(&branch.otherwise)?,
                        Some(_) => self.block(&branch.then)?,
                        None => {
                            self.barrier(Event::If(condition));
                            self.arm(&branch.then)?;
                            self.arm(&branch.otherwise)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn effect(&mut self, source: &Effect) {
        let effect = Effect {
            args: self.values.copy_all(source.args.clone()),
            ..source.clone()
        };
        let results = self
            .without_running(&effect)
            .unwrap_or_else(|| self.perform(effect));
        self.values.bind(source.results.clone(), &results);
    }

    fn without_running(&mut self, effect: &Effect) -> Option<Vec<Term>> {
        self.unrolled.as_ref()?;
        let key = |own: &Effect| (own.action, own.volatile, own.results.len());
        let earlier = self
            .available
            .iter()
            .find(|(own, _)| key(own) == key(effect) && own.args == effect.args);
        let known = known_results(&mut self.values.terms, &self.function.table, effect);
        known.or(earlier.map(|(_, results)| results.clone()))
    }

    fn perform(&mut self, effect: Effect) -> Vec<Term> {
        let Effect {
            action,
            volatile,
            ref args,
            ..
        } = effect;
        let results = if let Some(access) = self.memory.takes(&self.values.terms, &effect) {
            self.memory
                .access(self.names, &mut self.values.terms, access)
        } else {
            let event = Event::Effect {
                action,
                volatile,
                args: args.clone(),
                results: effect.results.len(),
            };
            if ignores_memory(&effect) {
                self.events.push(event)
            } else {
                self.barrier(event)
            }
            self.results(effect.results.len())
        };
        if action.is_pure() && !volatile && self.unrolled.is_some() {
            self.available.push((effect, results.clone()));
        }
        results
    }

    fn start_trip(&mut self, cycle: &Loop, carried: &[Term]) {
        self.values.start_trip();
        self.values
            .bind(cycle.carried.iter().map(|own| own.var), carried);
    }

    fn any_trip(&mut self, cycle: &Loop) -> Result<(), String> {
        let (available, first) = (self.available.len(), self.values.copy_all(cycle.firsts()));
        self.barrier(Event::Loop(first));
        let carried = self.results(cycle.carried.len());
        self.start_trip(cycle, &carried);
        self.block(&cycle.head)?;
        let exit = self.values.copy(cycle.exit);
        self.barrier(Event::Exit(exit));
        self.block(&cycle.tail)?;
        let next = self.values.copy_all(cycle.nexts());
        self.barrier(Event::Next(next));
        self.available.truncate(available);
        Ok(())
    }

    fn trips(&mut self, cycle: &Loop) -> Result<(), String> {
        let mut carried = self.values.copy_all(cycle.firsts());
        for _ in 0..MAX_TRIPS {
            self.start_trip(cycle, &carried);
            self.block(&cycle.head)?;
            let exit = self.values.copy(cycle.exit);
            match self.values.terms.as_const(exit) {
                Some(0) => self.block(&cycle.tail)?,
                Some(_) => return Ok(()),
                None => break,
            }
            carried = self.values.copy_all(cycle.nexts());
        }
        Err("an unrolled loop has no constant number of trips".into())
    }
}
