//! Executes a binary symbolically, and checks each of its effects against the source's.
//!
//! One lane is followed, with its active mask. After a branch a register holds a `select` of what the arms left in it.
//! A loop is proved by induction: at its header each register that the body writes holds junk, or the carried variable
//! that the witness names for it, and must hold that variable's first value on entry and its next value at the end. A
//! jump over an arm is only taken when no lane is active, so it is enough that it lands where falling through would lead.

mod fences;
pub mod r600;
pub mod si;
pub mod trace;

use crate::closure::Basis;
use crate::order::{Guard, Ledger};
use crate::refine::{self, Refiner};
use crate::replay::Replay;
use fences::PendingWrites;
use radsat_ir::program::{Stmt, StmtId};
use radsat_ir::{Domain, Function, Op, Permits, Prim, Term, Terms};
use trace::Trace;

/// Why a binary is not proved to be its source.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(String);

type Fault = String;

fn require(holds: bool, fault: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

/// The function without the branches whose conditions the replay has shown to be constant.
fn decided(_: &Function, replay: &Replay) -> Function {
    replay.function.clone()
}

/// The source, as the other end of the machine's effects.
struct Source<'a> {
    function: &'a Function,
    replay: &'a Replay,
    refiner: Refiner<'a>,
    ledger: Ledger<'a>,
    /// The statements that the witness names, in order.
    statements: std::vec::IntoIter<StmtId>,
    /// The machine's terms.
    terms: Terms,
    /// The way to the instruction being executed. Its masks are the machine's terms.
    path: Vec<Guard>,
    /// On the R600 family: the writes in flight, and whether the instruction being executed is one that asks for an
    /// acknowledge, if it writes at all.
    writes: PendingWrites,
    acknowledges: Option<bool>,
    basis: Basis,
    trace: Trace,
}

impl<'a> Source<'a> {
    fn new(
        function: &'a Function,
        replay: &'a Replay,
        ledger: Ledger<'a>,
        statements: Vec<StmtId>,
    ) -> Self {
        let (terms, path, trace) = Default::default();
        Source {
            function,
            replay,
            refiner: Refiner::new(&replay.closure),
            ledger,
            statements: statements.into_iter(),
            terms,
            path,
            writes: PendingWrites::default(),
            acknowledges: None,
            basis: replay.basis,
            trace,
        }
    }

    fn constant_value(&self, value: Term) -> Option<u32> {
        refine::constant(&self.terms, value, 0)
    }

    fn allows(&mut self, class: Term, value: Term) -> bool {
        let basis = self.refiner.allows(class, &self.terms, value);
        self.trace
            .matched
            .extend(basis.map(|_| (self.trace.place, class, value)));
        basis.map(|basis| self.basis = self.basis | basis).is_some()
    }

    fn expect(&mut self, wanted: Term, value: Term, what: &str) -> Result<(), Fault> {
        if self.allows(wanted, value) {
            return Ok(());
        }
        Err(format!(
            "{what} is {}, which was not shown to be {}",
            self.terms.show(value, 3),
            self.function.terms.show(wanted, 3)
        ))
    }

    /// The machine's mask is set exactly when the source's has the given value.
    fn tests(&mut self, mask: Term, side: bool, value: Term) -> bool {
        let closure = &self.replay.closure;
        let compare = Op::Prim(if side { Prim::Ne } else { Prim::Eq }, Permits::empty());
        let class = closure
            .lookup(Op::Const(0), &[])
            .and_then(|zero| closure.lookup(compare, &[closure.find(mask), zero]));
        class.is_some_and(|class| self.allows(class, value))
    }

    /// The statement that the witness names next, which must run for the same lanes as the instruction does. A load of
    /// constant memory may also run before loops whose heads it is in, since a head runs at least once.
    fn next_statement(&mut self) -> Result<&'a Stmt, Fault> {
        let (stmt, mut guards) = self.ledger.take(
            self.statements
                .next()
                .ok_or("the source has no statement for this")?,
        )?;
        let is_movable = matches!(stmt, Stmt::Effect(effect) if effect.is_movable());
        while is_movable
            && guards.len() > self.path.len()
            && guards
                .pop_if(|guard| matches!(guard, Guard::Head(_)))
                .is_some()
        {}
        let path = self.path.clone();
        let agrees = |(&wanted, &found): (&Guard, &Guard)| match (wanted, found) {
            (Guard::Arm(mask, side), Guard::Arm(value, taken)) => {
                self.tests(mask, side == taken, value)
            }
            _ => wanted == found,
        };
        // What only reads constant memory may also wait for a branch that needs it.
        let is_within = guards.len() == path.len() || is_movable && guards.len() < path.len();
        let is_same_place = is_within && guards.iter().zip(&path).all(agrees);
        if is_same_place {
            Ok(stmt)
        } else {
            Err("this runs under other conditions than in the source".into())
        }
    }
}

impl Domain for Source<'_> {
    type Value = Term;

    fn constant(&mut self, bits: u32) -> Term {
        self.terms.constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        let term = self.terms.apply(prim, args);
        self.trace.computed.push((self.trace.place, term));
        term
    }
}
