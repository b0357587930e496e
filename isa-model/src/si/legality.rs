//! The rules that a program must keep on every path, whatever it computes.

use super::code::{Code, Field, Home, Inst, Position, Program, addresses, targets};
use super::format::Format;
use super::hazard::{InFlight, Wait};
use super::table::Kind;
use itertools::Itertools;
use radsat_ir::launch::Entry;
use radsat_ir::{Index, IndexVec};

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("byte {offset}: {message}")]
pub struct Violation {
    pub offset: usize,
    pub message: String,
}

impl Violation {
    pub fn at(program: &Program, position: Position, message: impl std::fmt::Display) -> Violation {
        let name = program
            .get(position.index())
            .map_or("the end", |inst| &inst.row.name);
        Violation {
            offset: 4 * addresses(program)[position.index()],
            message: format!("{name}: {message}"),
        }
    }
}

/// How many scalar registers and literals a vector instruction reads. It may read one.
pub fn bus_reads(inst: &Inst) -> usize {
    let operands = inst.operands();
    let is_free = |kind| kind == Kind::M0 && inst.format == Format::Vintrp;
    let codes = operands
        .iter()
        .filter(|slot| !is_free(slot.kind))
        .map(|slot| (inst.code(slot), slot.words));
    let counts =
        |&(code, _): &(Code, u8)| code.as_vector().is_none() && code.constant(false).is_none();
    codes
        .filter(counts)
        .filter(|&(code, _)| code != Code::M0 || !inst.is("v_writelane_b32"))
        .unique()
        .count()
}

/// What is wrong with an instruction by itself, or with it coming now.
pub fn fault(inst: &Inst, flight: &InFlight) -> Option<String> {
    let (wait, states) = (flight.wait(inst), flight.states(inst));
    let is_own_source = inst.format == Format::Vintrp
        && inst
            .operands()
            .iter()
            .any(|slot| slot.home == Home::Vector(Field::Src0))
        && inst[Field::Src0] == inst[Field::Dst];
    Some(match () {
        _ if wait != Wait::NONE => format!("it needs s_waitcnt {wait} before it"),
        _ if states > 0 => format!("it needs {states} more wait states before it"),
        _ if inst.format.is_vector_alu() && bus_reads(inst) > 1 => {
            "it reads more than one scalar register or literal".into()
        }
        _ if inst.has(Field::Addr64) && (inst.has(Field::Offen) || inst.has(Field::Idxen)) => {
            "addr64 excludes offen and idxen".into()
        }
        _ if is_own_source && !flight.is_lenient => {
            "an interpolation may not overwrite its coordinate".into()
        }
        _ => return None,
    })
}

/// What may be in flight before each instruction, and last where the code runs off its end.
pub fn in_flight(
    program: &Program,
    targets: &IndexVec<Position, Option<Position>>,
    start: InFlight,
) -> Vec<Option<InFlight>> {
    let mut states: Vec<Option<InFlight>> = vec![None; program.len() + 1];
    states[0] = Some(start);
    let mut work = std::collections::BTreeSet::from([0]);
    while let Some(at) = work.pop_first() {
        let (Some(inst), Some(mut flight)) = (program.get(at), states[at].clone()) else {
            continue;
        };
        flight.issue(inst);
        let next = (!inst.ends_program() && !inst.is("s_branch")).then_some(at + 1);
        for to in next
            .into_iter()
            .chain(targets[Position::new(at)].map(Position::index))
        {
            let is_new = states[to].is_none();
            if states[to]
                .get_or_insert_with(|| flight.clone())
                .join(&flight)
                || is_new
            {
                work.insert(to);
            }
        }
    }
    states
}

/// Finds the first missing wait, hazard or illegal instruction on any path.
pub fn check(program: &Program) -> Result<(), Violation> {
    let targets =
        targets(program).map_err(|at| Violation::at(program, at, "it lands on no instruction"))?;
    let states = in_flight(program, &targets, InFlight::default());
    for ((at, inst), flight) in program.entries().zip(&states) {
        if let Some(message) = flight.as_ref().and_then(|flight| fault(inst, flight)) {
            return Err(Violation::at(program, at, message));
        }
    }
    match states[program.len()].as_ref().map(InFlight::drain) {
        None | Some(Wait::NONE) => Ok(()),
        Some(wait) => Err(Violation::at(
            program,
            program.next_id(),
            format!("it needs s_waitcnt {wait} before the epilog"),
        )),
    }
}

/// How many vector registers a program names, and how many scalar ones, counting two for VCC.
pub fn registers(program: &Program) -> (u16, u16) {
    let ranges = program.iter().flat_map(|inst| {
        inst.results()
            .into_iter()
            .chain(inst.operands())
            .map(|slot| inst.registers(&slot))
    });
    let (mut vectors, mut scalars, mut vcc) = (0, 0, 0);
    for range in ranges.filter(|range| !range.is_empty()) {
        match range.start {
            256.. => vectors = vectors.max(range.end - 256),
            ..104 => scalars = scalars.max(range.end),
            106 | 107 => vcc = 2,
            _ => {}
        }
    }
    (vectors, scalars + vcc)
}

/// Whether a program may use a register for its own ends. Two scalars are set aside for VCC, and a function of the C
/// convention leaves alone those that its caller keeps.
pub fn may_write(entry: Entry, code: Code) -> bool {
    match (entry, code.as_vector()) {
        (Entry::Function, Some(number)) => {
            number < 40 || number >= 48 && number % 16 < 8 && number < 256
        }
        (_, Some(number)) => number < 256,
        _ if [Code::VCC, Code::VCC.plus(1)].contains(&code) => true,
        (Entry::Function, None) => (4..30).contains(&code.0),
        (_, None) => code.0 < 102,
    }
}
