//! Instructions as their fields, and the registers that those fields name.

mod slots;

use super::format::Format;
use super::memory::{Access, Variant};
use super::table::{Kind, Row};
use radsat_ir::transfer::{Operation, Query};
use radsat_ir::{Index, IndexVec, index_type};
use smallvec::SmallVec;
use std::ops::Range;

index_type! {
    /// An instruction's place in its program.
    pub Position
}

pub type Program = IndexVec<Position, Inst>;

/// A register or a constant, as the nine bits of a source name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub u16);

pub const SCALARS: u16 = 104;
pub const VECTORS: u16 = 256;
const INLINE_FLOATS: [f32; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];

impl Code {
    pub const VCC: Code = Code(106);
    pub const M0: Code = Code(124);
    pub const EXEC: Code = Code(126);
    pub const ZERO: Code = Code(128);
    pub const VCCZ: Code = Code(251);
    pub const EXECZ: Code = Code(252);
    pub const SCC: Code = Code(253);
    pub const LITERAL: Code = Code(255);
    /// How many codes there are.
    pub const COUNT: usize = 512;

    pub fn vector(number: u16) -> Code {
        Code(256 + number)
    }

    pub fn as_vector(self) -> Option<u16> {
        self.0.checked_sub(256)
    }

    /// A scalar register, VCC, M0 or EXEC.
    pub fn is_scalar(self) -> bool {
        self.0 < 128
    }

    pub fn plus(self, words: usize) -> Code {
        Code(self.0 + words as u16)
    }

    /// The value of an inline constant, as one word or as two.
    pub fn constant(self, is_pair: bool) -> Option<u64> {
        let value = match self.0 {
            128..=192 => u64::from(self.0 - 128),
            193..=208 => (192 - i64::from(self.0)) as u64,
            240..=247 if is_pair => f64::from(INLINE_FLOATS[usize::from(self.0 - 240)]).to_bits(),
            240..=247 => INLINE_FLOATS[usize::from(self.0 - 240)].to_bits().into(),
            _ => return None,
        };
        Some(if is_pair {
            value
        } else {
            value & u64::from(u32::MAX)
        })
    }

    /// The inline constant with a value of one word or two.
    pub fn inline(words: &[u32]) -> Option<Code> {
        let value = words
            .iter()
            .rev()
            .fold(0, |value, &word| value << 32 | u64::from(word));
        let small = match words[0] as i32 {
            n @ 0..=64 => Some(128 + n as u16),
            n @ -16..0 => Some((192 - n) as u16),
            _ => None,
        };
        small
            .into_iter()
            .chain(240..248)
            .map(Code)
            .find(|code| code.constant(words.len() == 2) == Some(value))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// Also the data of a buffer or image instruction, whichever way it goes.
    Dst,
    Carry,
    /// Also a buffer instruction's scalar offset.
    Src0,
    Src1,
    Src2,
    Src3,
    Literal,
    Abs,
    Neg,
    Clamp,
    Omod,
    /// Any immediate: an offset, a 16-bit constant or a branch's distance.
    Offset,
    /// A scalar load's offset is a constant rather than a register.
    Immediate,
    Attribute,
    Base,
    Sampler,
    Address,
    Offen,
    Idxen,
    Addr64,
    Glc,
    Slc,
    Tfe,
    Lwe,
    Lds,
    Gds,
    Conversion,
    Channels,
    Unorm,
    Da,
    R128,
    Target,
    Compr,
    Done,
    Vm,
    // The rest are not encoded. They say what the source knows, which the rules about waiting depend on.
    AddressWords,
    /// A scalar load reads memory that the program may later write.
    Writable,
    /// A fence stands before the instruction: 1 for the work-group's, 2 for the device's.
    Fence,
}

const FIELDS: usize = Field::Fence as usize + 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    pub row: &'static Row,
    /// The row's own, or VOP3.
    pub format: Format,
    pub(super) fields: [u32; FIELDS],
}

impl std::ops::Index<Field> for Inst {
    type Output = u32;
    fn index(&self, field: Field) -> &u32 {
        &self.fields[field as usize]
    }
}

impl std::ops::IndexMut<Field> for Inst {
    fn index_mut(&mut self, field: Field) -> &mut u32 {
        &mut self.fields[field as usize]
    }
}

/// How an instruction names a result or an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// A field that holds a code.
    Code(Field),
    Vector(Field),
    /// A field that holds a scalar register's number divided by so much.
    Scaled(Field, u16),
    Fixed(Code),
    /// A field that holds the value itself.
    Value(Field),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub home: Home,
    pub kind: Kind,
    /// How many registers it spans.
    pub words: u8,
}

pub type Slots = SmallVec<[Slot; 5]>;

const SOURCES: [Field; 4] = [Field::Src0, Field::Src1, Field::Src2, Field::Src3];

impl Inst {
    pub fn new(row: &'static Row) -> Inst {
        Inst {
            row,
            format: row.format,
            fields: [0; FIELDS],
        }
    }

    /// An instruction by its name, with its explicit results and then its operands.
    pub fn of(name: &str, codes: &[Code]) -> Inst {
        let mut inst = Inst::new(Row::named(name));
        let slots = inst
            .results()
            .into_iter()
            .chain(inst.operands())
            .filter(|slot| !matches!(slot.home, Home::Fixed(_)));
        slots
            .zip(codes)
            .for_each(|(slot, &code)| inst.set(&slot, code));
        inst
    }

    pub fn with(mut self, field: Field, value: u32) -> Inst {
        self[field] = value;
        self
    }

    pub fn is(&self, name: &str) -> bool {
        self.row.name == name
    }

    pub fn has(&self, field: Field) -> bool {
        self[field] != 0
    }

    /// What a slot names. One that holds a value gives the code of zero.
    pub fn code(&self, slot: &Slot) -> Code {
        match slot.home {
            Home::Code(field) => Code(self[field] as u16),
            Home::Vector(field) => Code::vector(self[field] as u16),
            Home::Scaled(field, scale) => Code(self[field] as u16 * scale),
            Home::Fixed(code) => code,
            Home::Value(_) => Code::ZERO,
        }
    }

    pub fn set(&mut self, slot: &Slot, code: Code) {
        match slot.home {
            Home::Code(field) => self[field] = code.0.into(),
            Home::Vector(field) => {
                self[field] = code
                    .as_vector()
                    .expect("the slot takes a vector register")
                    .into()
            }
            Home::Scaled(field, scale) => self[field] = (code.0 / scale).into(),
            Home::Fixed(_) | Home::Value(_) => {}
        }
    }

    /// The codes of a slot's registers; none for a constant.
    pub fn registers(&self, slot: &Slot) -> Range<u16> {
        let code = self.code(slot);
        let is_register = code.is_scalar() || code.as_vector().is_some() || code == Code::SCC;
        code.0..code.0 + if is_register { slot.words.into() } else { 0 }
    }

    /// Whether an operand is under abs, and under neg.
    pub fn modifiers(&self, slot: &Slot) -> (bool, bool) {
        let bit = SOURCES
            .iter()
            .position(|&field| slot.home == Home::Code(field))
            .map_or(0, |n| 1 << n);
        (self[Field::Abs] & bit != 0, self[Field::Neg] & bit != 0)
    }

    pub fn modify(&mut self, slot: &Slot, abs: bool, neg: bool) {
        let bit = SOURCES
            .iter()
            .position(|&field| slot.home == Home::Code(field))
            .map_or(0, |n| 1 << n);
        self[Field::Abs] |= if abs { bit } else { 0 };
        self[Field::Neg] |= if neg { bit } else { 0 };
    }

    /// A branch's distance from the next instruction, in words.
    pub fn jump(&self) -> Option<isize> {
        (self.format == Format::Sopp && self.row.operands.first() == Some(&Kind::Signed))
            .then_some((self[Field::Offset] as i16).into())
    }

    pub fn ends_program(&self) -> bool {
        self.is("s_endpgm") || self.is("s_setpc_b64")
    }
}

/// Where each instruction starts, in words, and last where the program ends.
pub fn addresses(program: &Program) -> Vec<usize> {
    let ends = program.iter().scan(0, |at, inst| {
        *at += inst.words();
        Some(*at)
    });
    [0].into_iter().chain(ends).collect()
}

/// Where each branch lands, which may be just past the end. It is an error to land anywhere else but on an instruction.
pub fn targets(program: &Program) -> Result<IndexVec<Position, Option<Position>>, Position> {
    let addresses = addresses(program);
    let target = |(at, inst): (Position, &Inst)| {
        let Some(distance) = inst.jump() else {
            return Ok(None);
        };
        let address = addresses[at.index() + 1]
            .checked_add_signed(distance)
            .ok_or(at)?;
        addresses
            .binary_search(&address)
            .map(|n| Some(Position::new(n)))
            .map_err(|_| at)
    };
    program.entries().map(target).collect()
}
