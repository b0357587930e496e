//! Follows a program of Southern Islands along every path of its wavefront at once.
//!
//! A lane mask is two words like any others, which [`Values::set_of`] can turn back into the followed lane's bit. A
//! branch on a mask also depends on the other lanes, of which only what is the same in all of them is known.

mod alu;
mod cycle;
mod memory;

use super::{Place, Recorder, Stuck, Trace};
use crate::foreign::outline::Outline;
use crate::foreign::values::{Lanes, Values};
use petgraph::graphmap::DiGraphMap;
use radsat_ir::effect::Action;
use radsat_ir::launch::{Entry, Mode};
use radsat_ir::{Index, IndexVec, Input, Term};
use radsat_isa::si::code::{Code, Inst, Position, Program, SCALARS, Slot, addresses};
use radsat_isa::si::format::Format;
use radsat_isa::si::legality::may_write;
use radsat_isa::si::object::Binary;
use radsat_isa::si::table::Kind;
use std::collections::BTreeMap;

type Fault = String;

/// A decoded function, and how it is started and ended.
pub struct Listing<'a> {
    pub binary: &'a Binary,
    pub program: Program,
    pub targets: IndexVec<Position, Option<Position>>,
    pub mode: Mode,
    /// How many scalar and vector registers it returns, if it returns at all.
    pub returns: Option<(u8, u8)>,
}

#[derive(Clone)]
struct State {
    /// A mask of whether the wavefront is here.
    path: Term,
    /// By code, with SCC as a mask.
    registers: Vec<Term>,
    /// By code: the lanes that only fill quads have computed it too.
    is_whole: Vec<bool>,
    mode: Mode,
}

impl State {
    fn get(&self, code: Code) -> Term {
        self.registers[usize::from(code.0)]
    }

    fn set(&mut self, code: Code, word: Term) {
        self.registers[usize::from(code.0)] = word;
    }

    fn pair(&self, code: Code) -> [Term; 2] {
        [code, code.plus(1)].map(|code| self.get(code))
    }

    fn set_pair(&mut self, code: Code, words: [Term; 2]) {
        self.registers[usize::from(code.0)..][..2].copy_from_slice(&words);
    }
}

/// The states that wait to go on, by the position that they have reached.
type Arrivals = BTreeMap<Position, State>;

struct Follower<'a> {
    listing: &'a Listing<'a>,
    addresses: Vec<usize>,
    recorder: Recorder<'a>,
    start: State,
    state: State,
    /// For the program counter after each `s_getpc_b64`: its two words, and the carry out of adding to the first.
    counters: BTreeMap<usize, [Term; 3]>,
}

pub fn follow(listing: &Listing, values: &mut Values, outline: &Outline) -> Result<Trace, Stuck> {
    let register = |code: Code| match code.as_vector() {
        Some(number) => values.input(Input::Vector(number as u8)),
        None if code.0 < SCALARS => values.input(Input::Scalar(code.0 as u8)),
        None if code == Code::SCC => values.fresh_mask(true),
        None => values.fresh(true),
    };
    let registers = (0..Code::COUNT as u16).map(Code).map(register).collect();
    let mut state = State {
        path: values.truth(true),
        registers,
        is_whole: vec![true; Code::COUNT],
        mode: listing.mode,
    };
    let launched = values.launched(state.path);
    state.set_pair(Code::EXEC, values.halves(launched));
    let (addresses, recorder) = (addresses(&listing.program), Recorder::new(values, outline));
    let mut follower = Follower {
        listing,
        addresses,
        recorder,
        start: state.clone(),
        state,
        counters: BTreeMap::new(),
    };
    match follower.function() {
        Ok(()) => Ok(follower.recorder.trace),
        Err(message) => Err(Stuck {
            place: follower.recorder.place,
            message,
        }),
    }
}

fn after(at: Position) -> Position {
    Position::new(at.index() + 1)
}

/// The first codes of the pairs that can hold a lane mask.
fn pairs() -> impl Iterator<Item = Code> {
    (0..SCALARS)
        .step_by(2)
        .map(Code)
        .chain([Code::VCC, Code::EXEC])
}

impl Follower<'_> {
    fn values(&mut self) -> &mut Values {
        self.recorder.values
    }

    fn function(&mut self) -> Result<(), Fault> {
        let all: Vec<Position> = self.listing.program.ids().collect();
        let ends = self.region(
            &all,
            None,
            Arrivals::from([(Position::default(), self.start.clone())]),
        )?;
        for state in ends.into_values() {
            self.state = state;
            match self.recorder.outline.launch.entry {
                Entry::Shader => self.hand_over(),
                _ => self.forbid("the code may run off its end"),
            }
        }
        Ok(())
    }

    fn successors(&self, at: Position) -> impl Iterator<Item = Position> + use<> {
        let inst = &self.listing.program[at];
        (!inst.ends_program() && !inst.is("s_branch"))
            .then(|| after(at))
            .into_iter()
            .chain(self.listing.targets[at])
    }

    /// Runs some instructions, each after all that lead to it. Gives the states that leave them or return to the header.
    fn region(
        &mut self,
        positions: &[Position],
        header: Option<Position>,
        mut waiting: Arrivals,
    ) -> Result<Arrivals, Fault> {
        let mut graph = DiGraphMap::<Position, ()>::new();
        positions.iter().for_each(|&at| _ = graph.add_node(at));
        for &at in positions {
            let inner: Vec<_> = self
                .successors(at)
                .filter(|&to| graph.contains_node(to) && Some(to) != header)
                .collect();
            inner
                .into_iter()
                .for_each(|to| _ = graph.add_edge(at, to, ()));
        }
        for component in petgraph::algo::tarjan_scc(&graph).into_iter().rev() {
            let mut entries: Vec<_> = component
                .iter()
                .filter_map(|at| waiting.remove_entry(at))
                .collect();
            let Some((at, state)) = entries.pop() else {
                continue;
            };
            (self.recorder.place, self.state) = (Place::new(at.index()), state);
            let departures = match component[..] {
                _ if !entries.is_empty() => return Err("the loop has more than one way in".into()),
                [only] if !graph.contains_edge(only, only) => self.instruction(at)?,
                _ => vec![self.cycle(&component, at)?],
            };
            for (to, state) in departures
                .into_iter()
                .filter(|entry| !self.recorder.values.is_never(entry.1.path))
                .collect::<Vec<_>>()
            {
                if waiting
                    .get(&to)
                    .is_some_and(|other| other.mode != state.mode)
                {
                    return Err("two paths meet in different float modes".into());
                }
                let merged = waiting.remove(&to).map(|other| self.merge(&other, &state));
                waiting.insert(to, merged.unwrap_or(state));
            }
        }
        Ok(waiting)
    }

    fn merge(&mut self, a: &State, b: &State) -> State {
        let values = self.values();
        let path = values.or(a.path, b.path);
        let is_first = values.under(path, a.path);
        let registers = a.registers.iter().zip(&b.registers).map(|(&x, &y)| {
            if x == y {
                x
            } else {
                values.select(is_first, x, y)
            }
        });
        let is_whole = a
            .is_whole
            .iter()
            .zip(&b.is_whole)
            .map(|(x, y)| x & y)
            .collect();
        let mut merged = State {
            path,
            registers: registers.collect(),
            is_whole,
            mode: a.mode,
        };
        for code in pairs().filter(|&code| a.pair(code) != b.pair(code)) {
            if let [Some(x), Some(y)] = [a, b].map(|state| values.set_of(state.pair(code))) {
                let own = values.select(is_first, x.own, y.own);
                let lanes = Lanes {
                    own,
                    outside: values.select(is_first, x.outside, y.outside),
                };
                merged.set_pair(code, values.halves(lanes));
            }
        }
        merged
    }

    fn instruction(&mut self, at: Position) -> Result<Vec<(Position, State)>, Fault> {
        let inst = &self.listing.program[at];
        match inst.format {
            _ if inst.is("s_endpgm") => {
                if self.recorder.outline.launch.geometry && self.listing.returns.is_some() {
                    self.forbid(
                        "a geometry shader's wavefront may end without saying that it is done",
                    );
                }
                return Ok(Vec::new());
            }
            _ if inst.is("s_setpc_b64") => return self.leave_function(inst).map(|()| Vec::new()),
            _ if inst.jump().is_some() => return Ok(self.branch(inst, at)),
            Format::Sopp => self.signal(inst)?,
            Format::Exp => self.export(inst),
            format if format.is_scalar_alu() || format.is_vector_alu() => self.alu(inst, at)?,
            _ => self.access(inst)?,
        }
        Ok(vec![(after(at), self.state.clone())])
    }

    fn branch(&mut self, inst: &Inst, at: Position) -> Vec<(Position, State)> {
        let is_set = inst.operands().get(1).map(|slot| {
            if slot.kind == Kind::Scc {
                return self.state.get(Code::SCC);
            }
            let lanes = self.lanes(inst.code(slot));
            self.values().any(lanes)
        });
        // Each pair of opcodes branches on zero, then on anything else.
        let taken = match is_set {
            Some(is_set) if inst.row.opcode % 2 == 1 => is_set,
            Some(is_set) => self.values().not(is_set),
            None => self.values().truth(true),
        };
        let (path, values) = (self.state.path, self.values());
        let paths = [values.and_not(path, taken), values.and(path, taken)];
        let ways = [Some(after(at)), self.listing.targets[at]]
            .into_iter()
            .flatten()
            .zip(paths);
        ways.map(|(to, path)| {
            (
                to,
                State {
                    path,
                    ..self.state.clone()
                },
            )
        })
        .collect()
    }

    fn lanes(&mut self, code: Code) -> Lanes {
        let (path, words) = (self.state.path, self.state.pair(code));
        let words = words.map(|word| self.values().under(path, word));
        self.values().lanes_of(words)
    }

    /// A mask of whether the lane runs a vector instruction here.
    fn guard(&mut self) -> Term {
        let (path, exec) = (self.state.path, self.lanes(Code::EXEC));
        self.values().and(path, exec.own)
    }

    /// The words of an operand, as they are wherever a mask is true.
    fn words(&mut self, inst: &Inst, slot: &Slot, given: Term) -> Vec<Term> {
        use radsat_ir::Domain;
        let (constant, code) = (inst.constant(slot), inst.code(slot));
        let word = |n: usize| match (constant, code) {
            (Some(words), _) => self.values().constant(words[n]),
            // As ordinary operands these are single bits, which compilers do not use.
            (_, Code::VCCZ | Code::EXECZ | Code::SCC) if slot.kind != Kind::Scc => {
                self.values().fresh(true)
            }
            _ => self
                .recorder
                .values
                .under(given, self.state.get(code.plus(n))),
        };
        (0..slot.words.into()).map(word).collect()
    }

    /// The lanes that fill quads are active, and have computed every operand.
    fn has_quads(&mut self, inst: &Inst) -> bool {
        let outside = self.lanes(Code::EXEC).outside;
        !self.values().is_never(outside) && self.reads_whole(inst)
    }

    fn reads_whole(&self, inst: &Inst) -> bool {
        let mut read = inst
            .operands()
            .into_iter()
            .flat_map(|slot| inst.registers(&slot));
        read.all(|code| code < 256 || self.state.is_whole[usize::from(code)])
    }

    /// Writes a register: a vector one only where the lane is active.
    fn write(&mut self, code: Code, mut word: Term, is_whole: bool) {
        if code.as_vector().is_some() {
            let (active, old) = (self.lanes(Code::EXEC).own, self.state.get(code));
            word = self.values().select(active, word, old);
            self.state.is_whole[usize::from(code.0)] = is_whole;
        }
        self.state.set(code, word);
    }

    /// Something visible is done here, which no lane but the launched ones may do.
    fn require_exact(&mut self) {
        let outside = self.lanes(Code::EXEC).outside;
        let is_exact = self.values().not(outside);
        self.recorder.require(
            self.state.path,
            is_exact,
            "lanes that were not launched may do it too",
        );
    }

    /// The pixels that are not active now are the discarded ones.
    fn report_kills(&mut self) {
        let (path, active) = (self.state.path, self.lanes(Code::EXEC).own);
        let (killed, values) = (self.recorder.trace.killed, self.values());
        let missing = values.and_not(path, active);
        self.recorder.trace.killed = values.or(killed, missing);
    }

    fn leave_function(&mut self, inst: &Inst) -> Result<(), Fault> {
        if self.recorder.outline.launch.entry != Entry::Function {
            return Err("only a function may jump to an address".into());
        }
        let path = self.state.path;
        let (address, caller) = (
            self.words(inst, &inst.operands()[0], path),
            self.start.pair(Code(30)),
        );
        let returns = self.values().all_equal(&address, &caller);
        self.recorder
            .require(path, returns, "it may not return to its caller");
        let codes = (0..SCALARS).chain(256..Code::COUNT as u16).map(Code);
        let kept = codes.filter(|&code| !may_write(Entry::Function, code) && code.0 / 2 != 15);
        let (own, given): (Vec<_>, Vec<_>) = kept
            .map(|code| (self.state.get(code), self.start.get(code)))
            .unzip();
        let is_kept = self.values().all_equal(&own, &given);
        self.recorder.require(
            path,
            is_kept,
            "it may change a register that its caller keeps",
        );
        self.hand_over();
        Ok(())
    }

    /// The wavefront must never come here.
    fn forbid(&mut self, otherwise: &'static str) {
        let never = self.values().truth(false);
        self.recorder.require(self.state.path, never, otherwise);
    }

    fn hand_over(&mut self) {
        let Some((scalars, vectors)) = self
            .listing
            .returns
            .filter(|_| self.state.mode == self.start.mode)
        else {
            self.forbid("the code may return when it should not, or in another float mode");
            return;
        };
        let (guard, path, active) = (self.guard(), self.state.path, self.lanes(Code::EXEC).own);
        let codes = (0..scalars.into())
            .map(Code)
            .chain((0..vectors.into()).map(Code::vector));
        let words: Vec<_> = codes
            .map(|code| Some(self.recorder.values.under(guard, self.state.get(code))))
            .collect();
        self.recorder
            .perform(guard, Action::Return { scalars }, &words, 0, false);
        if !self.recorder.outline.reports_kills {
            self.recorder
                .require(path, active, "it may return with lanes switched off");
        }
        self.report_kills();
        self.require_exact();
    }
}
