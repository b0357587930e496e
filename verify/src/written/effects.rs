//! A written rule as statements about words. Effects become terms too: whether the pixel is killed, what each channel
//! exports, and the word that memory holds at the end at one more free address.
//!
//! Memory needs no theory of arrays. Each read of its first contents is a new variable, unless the address equals that
//! of an earlier one. A killed pixel writes nothing more, and its result is not compared.

use super::operation::{Meaning, Operation};
use super::{Engine, Machine};
use crate::sample::Counterexample;
use crate::statement::{RESULT, Statement};

use radsat_ir::rule::{Expr, Rule};

use radsat_ir::{Domain, Prim, Term, eval};
use radsat_isa::r600::code::SELECT_MASKED;
use radsat_isa::r600::table::Selector;
use std::collections::BTreeMap;

/// The name of the last hole of a rule that writes memory, and of what is observed at that address.
pub const MEMORY: &str = "memory";
/// Whether an address is no multiple of its access's size. The left side's are taken to be, and the right side's must be.
pub const MISALIGNED: &str = "misaligned";

/// A rule's meaning on the machines that share it.
#[derive(Clone, Debug)]
pub struct Case {
    pub machines: Vec<Machine>,
    pub statement: Statement,
    /// Each address that is read, with the word that was there at first.
    cells: Vec<(Term, Term)>,
}

/// `constants` may fix some holes.
pub fn cases(rule: &Rule<Expr>, machines: &[Machine], constants: &[Option<u32>]) -> Vec<Case> {
    let mut cases: Vec<(String, Case)> = Vec::new();
    for &machine in machines {
        let case = Case::new(rule, machine, constants);
        let fingerprint = case.statement.fingerprint();
        match cases.iter_mut().find(|known| known.0 == fingerprint) {
            Some(known) => known.1.machines.push(machine),
            None => cases.push((fingerprint, case)),
        }
    }
    cases.into_iter().map(|entry| entry.1).collect()
}

impl Case {
    fn new(rule: &Rule<Expr>, machine: Machine, constants: &[Option<u32>]) -> Case {
        let mut case = Case {
            machines: vec![machine],
            statement: Statement::new(rule.ground.clone()),
            cells: Vec::new(),
        };
        let holes = case.statement.named_holes(&rule.holes, constants);
        let mut side = Side::new(&mut case);
        let result = machine.evaluate(&rule.lhs, &mut side, &holes);
        side.case.statement.end_left();
        let mut conditions = Vec::from_iter(
            rule.conditions
                .iter()
                .map(|test| machine.evaluate(test, &mut side, &holes)),
        );
        let left = side.finish(result);
        let zero = case.statement.constant(0);
        conditions.extend(
            (left.misaligned != zero)
                .then(|| case.statement.apply(Prim::Eq, &[left.misaligned, zero])),
        );
        case.statement.conditions = conditions;
        let mut side = Side::new(&mut case);
        let result = machine.right(rule, &mut side, &holes);
        let right = side.finish(result);
        case.compare(&left, &right);
        case
    }

    fn compare(&mut self, left: &State, right: &State) {
        self.statement
            .observe(MISALIGNED, left.misaligned, right.misaligned);
        self.statement.observe("killed", left.killed, right.killed);
        self.statement.observe(RESULT, left.result, right.result);
        for (n, letter) in "xyzw".chars().enumerate() {
            self.statement.observe(
                &format!("export.{letter} written"),
                left.exports[n].0,
                right.exports[n].0,
            );
            self.statement.observe(
                &format!("export.{letter}"),
                left.exports[n].1,
                right.exports[n].1,
            );
        }
        if !left.writes.is_empty() || !right.writes.is_empty() {
            let (free, aligned) = (
                self.statement.hole(MEMORY, None),
                self.statement.constant(!3),
            );
            let address = self.statement.apply(Prim::And, &[free, aligned]);
            let [left, right] = [left, right].map(|side| self.read(&side.writes, address));
            self.statement.observe(MEMORY, left, right);
        }
    }

    fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.statement.terms.as_const(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => self
                .statement
                .apply(Prim::Select, &[condition, then, otherwise]),
        }
    }

    fn read(&mut self, writes: &[Write], address: Term) -> Term {
        let mut word = self.first_contents(address);
        for write in writes {
            let is_here = self.statement.apply(Prim::Eq, &[write.address, address]);
            let written = self.select(is_here, write.word, word);
            word = self.select(write.is_dropped, word, written);
        }
        word
    }

    fn first_contents(&mut self, address: Term) -> Term {
        if let Some(cell) = self.cells.iter().find(|cell| cell.0 == address) {
            return cell.1;
        }
        let mut word = self
            .statement
            .hole(&format!("word {}", self.cells.len()), None);
        for (earlier, known) in self.cells.clone() {
            let is_same = self.statement.apply(Prim::Eq, &[earlier, address]);
            word = self.select(is_same, known, word);
        }
        self.cells.push((address, word));
        word
    }

    /// What memory holds at first in a counterexample, by address.
    pub fn memory(&self, example: &Counterexample) -> BTreeMap<u32, u32> {
        let values = self
            .statement
            .values(&Vec::from_iter(example.inputs.iter().map(|input| input.1)));
        self.cells
            .iter()
            .map(|&(address, word)| (values[address], values[word]))
            .collect()
    }
}

struct Write {
    is_dropped: Term,
    address: Term,
    word: Term,
}

/// What one side has done so far. The flags are masks.
struct State {
    result: Term,
    killed: Term,
    misaligned: Term,
    /// Whether each channel is written, and with what.
    exports: [(Term, Term); 4],
    writes: Vec<Write>,
}

struct Side<'a> {
    case: &'a mut Case,
    state: State,
}

impl<'a> Side<'a> {
    fn new(case: &'a mut Case) -> Self {
        let zero = case.statement.constant(0);
        let exports = [(zero, zero); 4];
        Side {
            case,
            state: State {
                result: zero,
                killed: zero,
                misaligned: zero,
                exports,
                writes: Vec::new(),
            },
        }
    }

    fn finish(mut self, result: Term) -> State {
        let zero = self.constant(0);
        State {
            result: self.case.select(self.state.killed, zero, result),
            ..self.state
        }
    }

    fn with(&mut self, prim: Prim, value: Term, bits: u32) -> Term {
        let constant = self.constant(bits);
        self.case.statement.apply(prim, &[value, constant])
    }

    /// A flag, set also where a value is not zero.
    fn raised(&mut self, flag: Term, value: Term) -> Term {
        let is_set = self.with(Prim::Ne, value, 0);
        self.case.select(flag, flag, is_set)
    }

    fn export(&mut self, selects: [u8; 4], args: &[Term]) {
        for (channel, select) in selects
            .into_iter()
            .enumerate()
            .filter(|entry| entry.1 != SELECT_MASKED)
        {
            let value = Selector::constant(select)
                .map_or_else(|| args[usize::from(select)], |bits| self.constant(bits));
            let (set, killed, (was_written, old)) = (
                self.constant(eval::TRUE),
                self.state.killed,
                self.state.exports[channel],
            );
            self.state.exports[channel] = (
                self.case.select(killed, was_written, set),
                self.case.select(killed, old, value),
            );
        }
    }

    /// The address, and whether the bounds check fails it, as it does a negative base with any offset.
    fn address(&mut self, operation: &Operation, args: &[Term]) -> (Term, Term) {
        let zero = self.constant(0);
        if !operation.has_offset {
            return (args[0], zero);
        }
        let (offset, is_negative) = (
            self.with(Prim::And, args[args.len() - 1], 0xffff),
            self.with(Prim::AShr, args[0], 31),
        );
        (
            self.case.statement.apply(Prim::Add, &[args[0], offset]),
            self.case.select(offset, is_negative, zero),
        )
    }

    fn access(&mut self, operation: &Operation, args: &[Term]) -> Term {
        let ((address, is_outside), zero) = (self.address(operation, args), self.constant(0));
        let words = u32::from(operation.meaning.words());
        let low_bits = self.with(Prim::And, address, 4 * words - 1);
        self.state.misaligned = self.raised(self.state.misaligned, low_bits);
        let next = (words == 2).then(|| self.with(Prim::Add, address, 4));
        let addresses: Vec<Term> = [address].into_iter().chain(next).collect();
        let read = |&address: &Term| self.case.read(&self.state.writes, address);
        let old: Vec<Term> = if operation.meaning == Meaning::Store {
            vec![zero]
        } else {
            addresses.iter().map(read).collect()
        };
        let (new, result) = match operation.meaning {
            Meaning::Atomic {
                atomic,
                words,
                result,
            } => {
                let holes = [&old, &args[1..]].concat();
                let new = atomic.new_words(words).iter();
                (
                    new.map(|word| word.evaluate(&mut self.case.statement, &holes))
                        .collect(),
                    result,
                )
            }
            Meaning::Store => (vec![args[1]], 0),
            _ => (Vec::new(), 0),
        };
        let is_dropped = self.raised(self.state.killed, is_outside);
        let writes = addresses.into_iter().zip(new).map(|(address, word)| Write {
            is_dropped,
            address,
            word,
        });
        self.state.writes.extend(writes);
        self.case.select(is_outside, zero, old[result])
    }
}

impl Engine for Side<'_> {
    type Value = Term;

    fn constant(&mut self, bits: u32) -> Term {
        self.case.statement.constant(bits)
    }

    fn perform(&mut self, _: &Expr, operation: &Operation, args: &[Term]) -> Term {
        let value = match &operation.meaning {
            Meaning::Pure(meaning) => Some(meaning.evaluate(&mut self.case.statement, args)),
            Meaning::Sequence => args.last().copied(),
            Meaning::Load | Meaning::Store | Meaning::Atomic { .. } => {
                Some(self.access(operation, args))
            }
            Meaning::Kill(condition) => {
                let condition = condition.evaluate(&mut self.case.statement, args);
                self.state.killed = self.raised(self.state.killed, condition);
                None
            }
            Meaning::Export(selects) => {
                self.export(*selects, args);
                None
            }
        };
        value
            .filter(|_| operation.result != super::Type::Nothing)
            .unwrap_or_else(|| self.constant(0))
    }
}
