//! The instruction tables. Selection, simulation, proof, encoding and listing all read these rows.

use crate::{Assumed, Generation, Target};
use radsat_ir::effect::{Atomic, Width};
use radsat_ir::pattern::{Holes, Pattern, parse_word};
use radsat_ir::syntax::Sexp;
use radsat_ir::{Index, Prim};
use std::sync::LazyLock;

/// Which slots of a group an instruction fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slots {
    Any,
    Vector,
    Trans,
    /// A vector slot for certain, and the trans slot according to some sources.
    Disputed,
    /// Copies in at least this many vector slots, from x up, each of which gives the result.
    Repeated(u8),
    /// Each vector slot gives one product of a sum.
    Dot,
    /// Adjacent vector slots give one product each; the lowest has the sum.
    Chain,
    /// Each vector slot gives a different result.
    Cube,
    /// Interpolates two channels over four slots, or one over two.
    Interpolate(u8),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const NEG = 1;
        const ABS = 2;
        const CLAMP = 4;
        const OMOD = 8;
        /// The three-operand encoding, which always writes a register.
        const OP3 = 16;
        const KILL = 32;
        const PREDICATE = 64;
        /// Other compilers emit it, but radsat does not select it by its meaning.
        const SIMULATED = 128;
    }
}

/// An ALU instruction.
#[derive(Debug)]
pub struct Row {
    pub name: String,
    pub flags: Flags,
    /// One term for each result, over the operands in order.
    pub meanings: Vec<Pattern>,
    pub operands: usize,
    opcodes: [Option<u16>; 2],
    slots: [Option<Slots>; 4],
}

impl PartialEq for Row {
    fn eq(&self, other: &Row) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Row {}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let entries = Sexp::parse_all(include_str!("alu.txt")).expect("alu.txt is well formed");
    entries
        .iter()
        .map(|entry| Row::parse(entry).expect("every row of alu.txt is well formed"))
        .collect()
});

/// The sources of CUBE's four slots, as numbers of its operands x, y and z.
pub const CUBE_SOURCES: [[usize; 2]; 4] = [[2, 1], [2, 0], [0, 2], [1, 2]];

/// The factor of each output modifier, by its code less one.
pub const OUTPUT_SCALES: [f32; 3] = [2.0, 4.0, 0.5];

impl Row {
    fn parse(entry: &Sexp) -> Option<Row> {
        let (name, [early, late, slots, flags, meanings @ ..]) = entry.as_call()? else {
            return None;
        };
        let mut holes = Holes::named(('a'..='h').map(|letter| format!("?{letter}")));
        let meanings: Vec<_> = meanings
            .iter()
            .map(|term| Pattern::parse(term, &mut holes).ok())
            .collect::<Option<_>>()?;
        let slots = slots
            .as_atom()?
            .as_bytes()
            .first_chunk::<4>()?
            .map(|letter| match letter {
                b'a' => Some(Slots::Any),
                b'v' => Some(Slots::Vector),
                b't' => Some(Slots::Trans),
                b'?' => Some(Slots::Disputed),
                b'3' | b'4' => Some(Slots::Repeated(letter - b'0')),
                b'd' => Some(Slots::Dot),
                b'c' => Some(Slots::Chain),
                b'q' => Some(Slots::Cube),
                b'i' => Some(Slots::Interpolate(4)),
                b'p' => Some(Slots::Interpolate(2)),
                _ => None,
            });
        let flags = flags
            .as_atom()?
            .chars()
            .filter_map(|letter| "naco3kps".find(letter));
        Some(Row {
            name: name.into(),
            flags: flags.map(|bit| Flags::from_bits_retain(1 << bit)).collect(),
            operands: (0..8)
                .filter(|&hole| meanings[0].mentions(Index::new(hole)))
                .count(),
            meanings,
            opcodes: [early, late].map(|number| {
                number
                    .as_atom()
                    .and_then(parse_word)
                    .map(|opcode| opcode as u16)
            }),
            slots,
        })
    }

    /// The rows of one generation.
    pub fn all(generation: Generation) -> impl Iterator<Item = &'static Row> {
        ROWS.iter()
            .filter(move |row| row.slots[generation as usize].is_some())
    }

    pub fn named(generation: Generation, name: &str) -> Option<&'static Row> {
        Row::all(generation).find(|row| row.name == name)
    }

    /// The rows that selection may use on a chip.
    pub fn selectable(target: Target) -> impl Iterator<Item = &'static Row> {
        let is_present =
            move |row: &&Row| target.chip.fma || row.meanings[0].root() != Some(Prim::Fma);
        Row::all(target.generation())
            .filter(|row| !row.flags.contains(Flags::SIMULATED))
            .filter(is_present)
    }

    pub fn opcode(&self, generation: Generation) -> u16 {
        self.opcodes[usize::from(generation.is_evergreen_or_later())]
            .expect("the row is of this generation")
    }

    pub fn slots(&self, generation: Generation) -> Slots {
        self.slots[generation as usize].expect("the row is of this generation")
    }

    /// What must be assumed to put a [`Slots::Disputed`] instruction in the trans slot.
    pub fn trans_needs(&self, generation: Generation) -> Assumed {
        let mut needs = Assumed::empty();
        needs.set(
            Assumed::OP3_IN_TRANS,
            self.flags.contains(Flags::OP3) && !generation.is_evergreen_or_later(),
        );
        needs.set(
            Assumed::CND_IN_TRANS,
            matches!(&*self.name, "CNDGT" | "CNDGE"),
        );
        needs.set(Assumed::FLT_TO_INT_IN_TRANS, self.name == "FLT_TO_INT");
        needs
    }

    /// The slots that radsat may put it in.
    pub fn safe_slots(&self, target: Target) -> Slots {
        match self.slots(target.generation()) {
            Slots::Disputed
                if target
                    .assumed
                    .contains(self.trans_needs(target.generation())) =>
            {
                Slots::Any
            }
            Slots::Disputed => Slots::Vector,
            slots => slots,
        }
    }

    /// How many sources one slot of it encodes.
    pub fn sources(&self) -> usize {
        if self.flags.contains(Flags::OP3) {
            3
        } else {
            self.operands.min(2)
        }
    }

    /// The lowest channel that an interpolation gives.
    pub fn first_channel(&self) -> u8 {
        if matches!(&*self.name, "INTERP_ZW" | "INTERP_Z") {
            2
        } else {
            0
        }
    }
}

/// What an instruction on local memory does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LdsKind {
    Read { width: Width, signed: bool },
    Write(Width),
    Atomic(Atomic),
}

/// An instruction on local memory. Those numbered from 0x20 queue a result.
#[derive(Debug, PartialEq, Eq)]
pub struct LdsRow {
    pub name: &'static str,
    pub opcode: u8,
    pub kind: LdsKind,
}

/// A name and an opcode.
type Form = (&'static str, u8);

/// The atomics: the operation, then the name and opcode of its no-return and its returning form in local memory, and
/// the opcode of the no-return form for a storage target, where adding 0x20 gives the returning one.
#[rustfmt::skip]
const ATOMICS: [(Atomic, Form, Form, u8); 14] = [
    (Atomic::Add,             ("LDS_ADD", 0x00),       ("LDS_ADD_RET", 0x20),      0x07),
    (Atomic::Sub,             ("LDS_SUB", 0x01),       ("LDS_SUB_RET", 0x21),      0x08),
    (Atomic::Increment,       ("LDS_INC", 0x03),       ("LDS_INC_RET", 0x23),      0x12),
    (Atomic::Decrement,       ("LDS_DEC", 0x04),       ("LDS_DEC_RET", 0x24),      0x13),
    (Atomic::SMin,            ("LDS_MIN_INT", 0x05),   ("LDS_MIN_INT_RET", 0x25),  0x0a),
    (Atomic::SMax,            ("LDS_MAX_INT", 0x06),   ("LDS_MAX_INT_RET", 0x26),  0x0c),
    (Atomic::UMin,            ("LDS_MIN_UINT", 0x07),  ("LDS_MIN_UINT_RET", 0x27), 0x0b),
    (Atomic::UMax,            ("LDS_MAX_UINT", 0x08),  ("LDS_MAX_UINT_RET", 0x28), 0x0d),
    (Atomic::And,             ("LDS_AND", 0x09),       ("LDS_AND_RET", 0x29),      0x0e),
    (Atomic::Or,              ("LDS_OR", 0x0a),        ("LDS_OR_RET", 0x2a),       0x0f),
    (Atomic::Xor,             ("LDS_XOR", 0x0b),       ("LDS_XOR_RET", 0x2b),      0x10),
    (Atomic::MaskedOr,        ("LDS_MSKOR", 0x0c),     ("LDS_MSKOR_RET", 0x2c),    0x11),
    (Atomic::Exchange,        ("LDS_WRITE", 0x0d),     ("LDS_XCHG_RET", 0x2d),     0x02),
    (Atomic::CompareExchange, ("LDS_CMP_STORE", 0x10), ("LDS_CMP_XCHG_RET", 0x30), 0x04),
];

/// Added to the opcode of an atomic to make it return the old word.
pub const RETURNING: u8 = 0x20;

static LDS_ROWS: LazyLock<Vec<LdsRow>> = LazyLock::new(|| {
    let read = |width, signed| LdsKind::Read { width, signed };
    let plain = [
        ("LDS_WRITE", 0x0d, LdsKind::Write(Width::Word)),
        ("LDS_BYTE_WRITE", 0x12, LdsKind::Write(Width::Byte)),
        ("LDS_SHORT_WRITE", 0x13, LdsKind::Write(Width::Short)),
        ("LDS_READ_RET", 0x32, read(Width::Word, false)),
        ("LDS_BYTE_READ_RET", 0x36, read(Width::Byte, true)),
        ("LDS_UBYTE_READ_RET", 0x37, read(Width::Byte, false)),
        ("LDS_SHORT_READ_RET", 0x38, read(Width::Short, true)),
        ("LDS_USHORT_READ_RET", 0x39, read(Width::Short, false)),
    ];
    let atomics = ATOMICS.iter().flat_map(|&(atomic, a, b, _)| {
        [a, b].map(|(name, opcode)| (name, opcode, LdsKind::Atomic(atomic)))
    });
    plain
        .into_iter()
        .chain(atomics)
        .map(|(name, opcode, kind)| LdsRow { name, opcode, kind })
        .collect()
});

impl LdsRow {
    pub fn with_opcode(opcode: u8) -> Option<&'static LdsRow> {
        LDS_ROWS.iter().find(|row| row.opcode == opcode)
    }

    /// The instruction of a kind, in the form that queues a result or the one that does not.
    pub fn find(kind: LdsKind, returns: bool) -> Option<&'static LdsRow> {
        LDS_ROWS
            .iter()
            .find(|row| row.kind == kind && row.returns() == returns)
            .and_then(|row| Self::with_opcode(row.opcode))
    }

    pub fn returns(&self) -> bool {
        self.opcode >= RETURNING
    }

    pub fn sources(&self) -> usize {
        match self.kind {
            LdsKind::Read { .. } => 1,
            LdsKind::Write(_) => 2,
            LdsKind::Atomic(atomic) => 1 + atomic.operands(),
        }
    }
}

/// The opcode of an atomic's no-return form on a storage target.
pub fn rat_opcode(atomic: Atomic) -> u8 {
    ATOMICS
        .iter()
        .find(|row| row.0 == atomic)
        .expect("every atomic has a row")
        .3
}

pub fn rat_atomic(opcode: u8) -> Option<Atomic> {
    ATOMICS
        .iter()
        .find(|row| row.3 == opcode & !RETURNING)
        .map(|row| row.0)
}
