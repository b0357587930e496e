//! What a program does to the world, and which of those things must stay in order.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space {
    /// The work-group's shared memory.
    Local,
    /// A kernel's global memory.
    Global,
    /// A shader's storage buffer.
    Storage(u8),
    /// A storage image, addressed by three coordinates. A texel is four words.
    Image(u8),
    /// A constant buffer.
    Constant(u8),
    /// The function's own [constant table](crate::Function::table).
    Table,
}

impl Space {
    /// How many operands make an address.
    pub fn address_words(self) -> usize {
        if matches!(self, Space::Image(_)) { 3 } else { 1 }
    }

    pub fn is_read_only(self) -> bool {
        matches!(self, Space::Constant(_) | Space::Table)
    }

    /// Buffers and images may be bound to the same memory.
    pub fn may_alias(self, other: Space) -> bool {
        !self.is_read_only() && !other.is_read_only() && (self == Space::Local) == (other == Space::Local)
    }
}

/// The size of each element of an access. A narrow element is zero-extended by a load and truncated by a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte = 1,
    Short = 2,
    Word = 4,
}

/// How an address names memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// Bytes per step of the address. [`Access::read`] and [`Access::write`] give the units that the R600 family has.
    pub unit: u8,
    pub width: Width,
}

impl Access {
    /// A load of one narrow element, or of up to four words (one from local memory).
    pub fn read(space: Space, width: Width) -> Self {
        let unit = match space {
            Space::Local | Space::Global | Space::Table => 1,
            Space::Storage(_) => 4,
            Space::Constant(_) | Space::Image(_) => 16,
        };
        Access { space, unit, width }
    }

    /// A store or an atomic. Only local memory takes narrow ones; elsewhere they are an [`Atomic::MaskedOr`].
    /// A store is one word, but up to four to global memory and exactly four to an image.
    pub fn write(space: Space, width: Width) -> Self {
        let access = Access::read(space, width);
        if space == Space::Global { Access { unit: 4, ..access } } else { access }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Add,
    Sub,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Exchange,
    /// Operands: the value to compare with, then the new one.
    CompareExchange,
    /// `old >= limit ? 0 : old + 1`.
    Increment,
    /// `old == 0 || old > limit ? limit : old - 1`.
    Decrement,
    /// Operands: a mask, then bits. Stores `old & !mask | bits`.
    MaskedOr,
}

impl Atomic {
    pub fn operands(self) -> usize {
        if matches!(self, Atomic::CompareExchange | Atomic::MaskedOr) { 2 } else { 1 }
    }

    /// The word that replaces `old`.
    pub fn update(self, old: u32, operands: &[u32]) -> u32 {
        let a = operands[0];
        match self {
            Atomic::Add => old.wrapping_add(a),
            Atomic::Sub => old.wrapping_sub(a),
            Atomic::And => old & a,
            Atomic::Or => old | a,
            Atomic::Xor => old ^ a,
            Atomic::SMin => (old as i32).min(a as i32) as u32,
            Atomic::SMax => (old as i32).max(a as i32) as u32,
            Atomic::UMin => old.min(a),
            Atomic::UMax => old.max(a),
            Atomic::Exchange => a,
            Atomic::CompareExchange if old == a => operands[1],
            Atomic::CompareExchange => old,
            Atomic::Increment if old >= a => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > a => a,
            Atomic::Decrement => old - 1,
            Atomic::MaskedOr => old & !a | operands[1],
        }
    }
}

/// Where a sample's level of detail comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Implicit,
    /// The fourth coordinate.
    Explicit,
    /// The implicit one plus the fourth coordinate.
    Bias,
    Zero,
    /// Eight more operands: the horizontal gradient, then the vertical one.
    Gradient,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureOp {
    /// With `compare`, the reference value is the fourth coordinate, or the third if the level takes the fourth.
    Sample {
        level: Level,
        compare: bool,
    },
    /// One component of four texels. With `offset`, four more operands move them.
    Gather {
        component: u8,
        compare: bool,
        offset: bool,
    },
    /// One texel, at integer coordinates.
    Load,
    Size,
    Samples,
    Lod,
    /// The coordinates' own horizontal derivative.
    DerivativeX {
        fine: bool,
    },
    DerivativeY {
        fine: bool,
    },
}

/// A texture instruction, with the hardware's resource numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    pub op: TextureOp,
    pub resource: u8,
    pub sampler: u8,
    /// In half texels, from -16 to 15.
    pub offsets: [i8; 3],
    pub normalized: [bool; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ExportKind {
    Pixel,
    Position,
    Parameter,
}

/// The kind of an effect, with everything about it that is not a run-time value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Four operands; an undefined one is not written.
    Export { kind: ExportKind, index: u16 },
    /// Stream output of four operands; an undefined one is not written.
    Stream { buffer: u8, offset: u16 },
    /// Discards the pixel if the operand, a mask, is true. The lane runs on, but writes nothing.
    Kill,
    /// Waits for the work-group, and orders all memory.
    Barrier,
    /// Orders all memory.
    Fence,
    /// Operands: the address. Results: consecutive elements.
    Load(Access),
    /// Operands: the address, then consecutive elements.
    Store(Access),
    /// Operands: the address, then those of the operation. Result: the old word.
    Atomic(Access, Atomic),
    /// Operands: four coordinates, then any that the operation adds. Four results.
    Texture(Texture),
    /// Result: the size of a storage buffer, in bytes. No operands.
    BufferSize(u8),
}

impl Action {
    pub fn access(self) -> Option<Access> {
        match self {
            Action::Load(access) | Action::Store(access) | Action::Atomic(access, _) => Some(access),
            _ => None,
        }
    }

    /// It changes nothing, so it can go when no result is used.
    pub fn only_reads(self) -> bool {
        matches!(self, Action::Load(_) | Action::Texture(_) | Action::BufferSize(_))
    }

    /// It reads only what no effect changes.
    pub fn is_pure(self) -> bool {
        self.only_reads() && self.access().is_none_or(|access| access.space.is_read_only())
    }

    /// Swapping the two could be observed.
    pub fn conflicts_with(self, other: Action) -> bool {
        self.must_precede(other) || other.must_precede(self)
    }

    fn must_precede(self, other: Action) -> bool {
        match (self, other) {
            (Action::Export { .. }, Action::Export { .. }) => self == other,
            (Action::Stream { .. }, Action::Stream { .. }) => true,
            (Action::Kill, _) => !other.only_reads() && other != Action::Kill,
            (Action::Barrier | Action::Fence, Action::Barrier | Action::Fence) => true,
            (Action::Barrier | Action::Fence, _) => other.access().is_some() && !other.is_pure(),
            (Action::Store(access) | Action::Atomic(access, _), _) => {
                other.access().is_some_and(|second| access.space.may_alias(second.space))
            }
            _ => false,
        }
    }
}
