//! The check of a Southern Islands binary.
//!
//! The lane that is followed is active wherever it is asked about. A scalar register holds the same for every lane by
//! construction, but it is written whether or not that lane is active; so what an arm or a loop that can part the lanes
//! writes to one is junk afterwards. A compare's bit is only trusted for active lanes.

mod alu;
mod effects;
mod flow;
mod memory;

use super::trace::Trace;
use super::{Fault, Mismatch, Source, decided, require};
use crate::closure::Basis;
use crate::order::Ledger;
use crate::replay::Replay;
use flow::{Frame, Lanes};
use radsat_ir::launch::Entry;
use radsat_ir::program::StmtId;
use radsat_ir::{Function, Index, IndexVec, Input, Op, Term, Var};
use radsat_isa::si::code::{Code, Inst, Position, Program, addresses, targets};
use radsat_isa::si::config::Config;
use radsat_isa::si::format::Format;
use radsat_isa::si::hazard::Wait;
use radsat_isa::si::legality::{self, Violation, may_write};
use radsat_isa::si::object::{Binary, Relocation};
use radsat_isa::si::witness::{Witness, outlives_kills};
use radsat_isa::si::{decode, encode};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Held {
    Junk,
    Word(Term),
    /// What the first of some active lanes had.
    First(Term, Lanes),
    /// The low or the high half of a lane mask.
    Half(Mask, bool),
    /// The carry out of the low word of the table's address.
    TableCarry(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mask {
    /// The lane's bit is a mask, or its complement. Under `within`, the bits of all other lanes than those are clear.
    Bit {
        term: Term,
        is_inverted: bool,
        within: Option<Lanes>,
    },
    /// A copy of EXEC.
    Saved(Lanes),
    /// The pixels that are drawn and have not been killed.
    Live,
    /// The program counter, at this byte.
    Counter(usize),
}

#[derive(Clone)]
struct Registers(Vec<Held>);

impl Registers {
    fn get(&self, code: Code) -> Held {
        self.0
            .get(usize::from(code.0))
            .copied()
            .unwrap_or(Held::Junk)
    }

    fn set(&mut self, code: Code, held: Held) {
        self.0[usize::from(code.0)] = held;
    }

    fn mask(&self, code: Code) -> Option<Mask> {
        match (self.get(code), self.get(code.plus(1))) {
            (Held::Half(low, false), Held::Half(high, true)) if low == high => Some(low),
            _ => None,
        }
    }

    fn set_mask(&mut self, code: Code, mask: Option<Mask>) {
        [false, true].into_iter().for_each(|is_high| {
            self.set(
                code.plus(is_high.into()),
                mask.map_or(Held::Junk, |mask| Held::Half(mask, is_high)),
            )
        });
    }
}

struct Lifter<'a> {
    /// With what the source says of each instruction, once that has been passed.
    program: Program,
    targets: IndexVec<Position, Option<Position>>,
    addresses: Vec<usize>,
    at: Position,
    marks: &'a [(Position, StmtId)],
    carried: &'a [(Var, Code)],
    relocations: Vec<Relocation>,
    source: Source<'a>,
    /// The source's name for each input, which may say more than its plain one.
    inputs: FxHashMap<Input, Input>,
    registers: Registers,
    frames: Vec<Frame<'a>>,
    lanes: Lanes,
    next_lanes: u32,
    /// Every vector register has been computed for whole quads.
    has_quads: bool,
    /// The wavefront may not end at a kill; and EXEC has since become a live mask that may be empty.
    outlives_kills: bool,
    may_be_dead: bool,
    uniform_vars: FxHashSet<Var>,
    uniform_terms: FxHashMap<Term, bool>,
}

/// Checks that a binary is legal and does what its source does, given the replayed equalities.
pub fn check(
    function: &Function,
    replay: &Replay,
    binary: &Binary,
    witness: &Witness,
) -> Result<Basis, Mismatch> {
    traced(function, replay, binary, witness).map(|(basis, _)| basis)
}

/// As [`check`], with what it saw.
pub fn traced(
    function: &Function,
    replay: &Replay,
    binary: &Binary,
    witness: &Witness,
) -> Result<(Basis, Trace), Mismatch> {
    let program = decode(&binary.code).map_err(|error| Mismatch(error.to_string()))?;
    check_container(function, &program, binary).map_err(Mismatch)?;
    let targets = targets(&program).map_err(|at| {
        Mismatch(Violation::at(&program, at, "it lands on no instruction").to_string())
    })?;
    let function = &decided(function, replay);
    let statements = witness.statements.iter().map(|entry| entry.1).collect();
    let inputs = function.terms.nodes().iter().filter_map(|node| {
        if let Op::Input(input) = node.op {
            Some((input.storage().0, input))
        } else {
            None
        }
    });
    let mut lifter = Lifter {
        addresses: addresses(&program),
        program,
        targets,
        at: Position::default(),
        marks: &witness.statements,
        carried: &witness.carried,
        relocations: binary.relocations.clone(),
        source: Source::new(
            function,
            replay,
            Ledger::new(function).with_explicit_fences(),
            statements,
        ),
        inputs: inputs.collect(),
        registers: Registers(vec![Held::Junk; Code::COUNT]),
        frames: Vec::new(),
        lanes: Lanes::LIVE,
        next_lanes: 1,
        has_quads: false,
        outlives_kills: outlives_kills(function),
        may_be_dead: false,
        uniform_vars: FxHashSet::default(),
        uniform_terms: FxHashMap::default(),
    };
    lifter
        .run()
        .map_err(|fault| Mismatch(Violation::at(&lifter.program, lifter.at, fault).to_string()))?;
    lifter.source.ledger.finish().map_err(Mismatch)?;
    legality::check(&lifter.program).map_err(|violation| Mismatch(violation.to_string()))?;
    Ok((
        lifter.source.basis,
        Trace {
            terms: lifter.source.terms,
            ..lifter.source.trace
        },
    ))
}

fn check_container(function: &Function, program: &Program, binary: &Binary) -> Result<(), Fault> {
    let (needed, entry) = (
        Config::of(program, function.signature),
        function.signature.launch.entry,
    );
    let suffices = |given: Config| {
        given.vectors >= needed.vectors
            && given.scalars >= needed.scalars
            && given
                == Config {
                    vectors: given.vectors,
                    scalars: given.scalars,
                    ..needed
                }
    };
    require(
        binary.config.is_none_or(suffices),
        "the object does not declare what the code needs",
    )?;
    require(
        binary.table == function.table,
        "the constant table is not the source's",
    )?;
    require(
        encode(program).len() == binary.code.len(),
        "something follows the last instruction",
    )?;
    let written = program
        .iter()
        .flat_map(|inst| {
            inst.results()
                .into_iter()
                .flat_map(|slot| inst.registers(&slot))
        })
        .map(Code);
    let is_special =
        |code: &Code| [Code::M0, Code::EXEC, Code::EXEC.plus(1), Code::SCC].contains(code);
    require(
        written
            .filter(|code| !is_special(code))
            .all(|code| may_write(entry, code)),
        "it writes a register that is not its own",
    )?;
    require(
        entry != Entry::Function || program.first() == Some(&Wait::ALL.inst()),
        "a function must first wait for its caller's loads",
    )
}

/// It only lets time pass.
fn is_idle(inst: &Inst) -> bool {
    inst.is("s_waitcnt") || inst.is("s_nop")
}

impl Lifter<'_> {
    fn input(&mut self, plain: Input) -> Term {
        self.source
            .terms
            .leaf(Op::Input(self.inputs.get(&plain).copied().unwrap_or(plain)))
    }

    fn advance(&mut self) {
        self.at = Position::new(self.at.index() + 1);
        self.source.trace.advance();
    }

    fn run(&mut self) -> Result<(), Fault> {
        let launch = self.source.function.signature.launch;
        let scalars = (0..launch.scalars).map(|n| (Code(n.into()), Input::Scalar(n)));
        for (code, input) in
            scalars.chain((0..launch.vectors).map(|n| (Code::vector(n.into()), Input::Vector(n))))
        {
            let term = self.input(input);
            self.registers.set(code, Held::Word(term));
        }
        self.widen();
        while !self.arrive()? {
            let inst = self
                .program
                .get(self.at.index())
                .ok_or("the code runs off its end")?
                .clone();
            let marked = self
                .marks
                .iter()
                .take_while(|mark| mark.0 == self.at)
                .count();
            self.marks = &self.marks[marked..];
            if inst.is("s_endpgm") && marked == 0 {
                self.end()?;
                break;
            }
            self.step(&inst, marked)?;
            self.advance();
        }
        require(
            self.relocations.is_empty() && self.marks.is_empty(),
            "a relocation or a statement has no instruction",
        )
    }

    fn step(&mut self, inst: &Inst, marked: usize) -> Result<(), Fault> {
        let changes_exec = inst.results().iter().any(|slot| {
            inst.registers(slot)
                .any(|code| code / 2 == Code::EXEC.0 / 2)
        });
        if self.may_be_dead && inst.is("s_cbranch_execz") {
            return self.end_if_dead();
        }
        require(
            !self.may_be_dead || self.suits_dead_wavefront(inst),
            "it may not run when all lanes are killed",
        )?;
        require(
            is_idle(inst) || changes_exec || self.permits(inst),
            "it may not run here, where no lane need be active",
        )?;
        match inst.format {
            _ if marked > 0 || inst.format == Format::Smrd => self.effect(inst, marked),
            _ if is_idle(inst) || inst.is("buffer_wbinvl1") => Ok(()),
            _ if inst.jump().is_some() => self.jump(inst),
            _ if changes_exec => self.change_lanes(inst),
            format if format.is_scalar_alu() || format.is_vector_alu() => self.alu(inst),
            _ => Err("the source has no statement for this".into()),
        }
    }

    /// Gives registers the variables of an effect's results.
    fn bind(&mut self, code: Code, var: Var) {
        self.uniform_vars.extend(code.is_scalar().then_some(var));
        let term = self.source.terms.leaf(Op::Var(var));
        self.registers.set(code, Held::Word(term));
    }

    fn is_uniform(&mut self, term: Term) -> bool {
        if let Some(&known) = self.uniform_terms.get(&term) {
            return known;
        }
        let node = self.source.terms[term].clone();
        let is_uniform = match node.op {
            Op::Input(input) => input.is_uniform(),
            Op::Var(var) => self.uniform_vars.contains(&var),
            Op::Undef => false,
            _ => node.args.iter().all(|&arg| self.is_uniform(arg)),
        };
        *self.uniform_terms.entry(term).or_insert(is_uniform)
    }
}
