//! The rows of the memory instructions. Those of the atomics come from `atomics.txt`.

use super::code::{Field, Inst};
use super::format::Format;
use super::table::Row;
use crate::atomics::AtomicRow;
use itertools::Itertools;
use radsat_ir::atomic::Memory;
use radsat_ir::effect::Width;
use radsat_ir::read::Family;
use radsat_ir::transfer::{self, Extras, Image, Operation, Query, Route, Send};

/// What a memory instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub operation: Operation,
    /// How many elements it moves, or words an atomic works on. An image's follow from its mask instead.
    pub words: u8,
    pub variant: Variant,
}

impl Access {
    /// Each offset at which an instruction on local memory works, with its share of the two data operands.
    pub fn local_parts<T: Clone>(self, inst: &Inst, data: [Vec<T>; 2]) -> Vec<(u32, Vec<T>)> {
        let offset = inst[Field::Offset];
        let Variant::Twice { stride } = self.variant else {
            return vec![(offset, data.concat())];
        };
        let step = 4 * u32::from(self.words) * u32::from(stride);
        [offset & 255, offset >> 8]
            .map(|count| count * step)
            .into_iter()
            .zip(data)
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Plain,
    SignExtending,
    /// A buffer access that converts its elements, or a scalar load through a descriptor.
    Described,
    /// An atomic on local memory that gives the old value. Other atomics do so under `glc`.
    Returning,
    /// Two accesses to local memory, whose offsets count this many elements.
    Twice {
        stride: u8,
    },
    Image(Query, Extras),
    Swizzle,
}

type Entry = (String, Format, u16, Option<Access>);

/// Added to the opcode of an access to local memory, to make it 64 bits wide.
const WIDE: u16 = 0x40;

fn entry(
    name: impl Into<String>,
    format: Format,
    opcode: u16,
    operation: Operation,
    words: u8,
    variant: Variant,
) -> Entry {
    (
        name.into(),
        format,
        opcode,
        Some(Access {
            operation,
            words,
            variant,
        }),
    )
}

fn atomics() -> impl Iterator<Item = Entry> {
    AtomicRow::all(Family::Si)
        .iter()
        .unique_by(|row| &row.name)
        .map(|row| {
            let (format, variant) = match row.update.memory {
                Memory::Local if row.update.returns => (Format::Ds, Variant::Returning),
                Memory::Local => (Format::Ds, Variant::Plain),
                Memory::Buffer => (Format::Mubuf, Variant::Plain),
                Memory::Image => (Format::Mimg, Variant::Image(Query::Texel, Extras::empty())),
            };
            entry(
                &row.name,
                format,
                row.opcode,
                row.update.operation(),
                row.update.words,
                variant,
            )
        })
}

const LOAD: Operation = Operation::Load(Width::Word);
const STORE: Operation = Operation::Store(Width::Word);

fn local() -> Vec<Entry> {
    let ds = |name: &str, opcode, operation, words, variant| {
        entry(
            format!("ds_{name}"),
            Format::Ds,
            opcode,
            operation,
            words,
            variant,
        )
    };
    let mut rows = vec![
        ds(
            "write_b8",
            0x1e,
            Operation::Store(Width::Byte),
            1,
            Variant::Plain,
        ),
        ds(
            "write_b16",
            0x1f,
            Operation::Store(Width::Short),
            1,
            Variant::Plain,
        ),
        ds("swizzle_b32", 0x35, LOAD, 1, Variant::Swizzle),
        ds(
            "read_i8",
            0x39,
            Operation::Load(Width::Byte),
            1,
            Variant::SignExtending,
        ),
        ds(
            "read_u8",
            0x3a,
            Operation::Load(Width::Byte),
            1,
            Variant::Plain,
        ),
        ds(
            "read_i16",
            0x3b,
            Operation::Load(Width::Short),
            1,
            Variant::SignExtending,
        ),
        ds(
            "read_u16",
            0x3c,
            Operation::Load(Width::Short),
            1,
            Variant::Plain,
        ),
    ];
    let forms = [
        ("", Variant::Plain),
        ("2", Variant::Twice { stride: 1 }),
        ("2st64", Variant::Twice { stride: 64 }),
    ];
    for ((name, opcode, operation), (n, (form, variant)), words) in itertools::iproduct!(
        [("write", 0x0d, STORE), ("read", 0x36, LOAD)],
        (0..).zip(forms),
        [1, 2]
    ) {
        rows.push(ds(
            &format!("{name}{form}_b{}", 32 * words),
            opcode + n + WIDE * u16::from(words - 1),
            operation,
            words,
            variant,
        ));
    }
    rows
}

/// The suffix of an access to `2^n` words.
fn dwords(n: u16) -> String {
    if n == 0 {
        "dword".into()
    } else {
        format!("dwordx{}", 1 << n)
    }
}

fn buffers() -> Vec<Entry> {
    use {Operation::*, Variant::*, Width::*};
    let mubuf = |name: &str, opcode, operation, words, variant| {
        entry(
            format!("buffer_{name}"),
            Format::Mubuf,
            opcode,
            operation,
            words,
            variant,
        )
    };
    let mut rows = vec![
        mubuf("load_ubyte", 8, Load(Byte), 1, Plain),
        mubuf("load_sbyte", 9, Load(Byte), 1, SignExtending),
        mubuf("load_ushort", 10, Load(Short), 1, Plain),
        mubuf("load_sshort", 11, Load(Short), 1, SignExtending),
        mubuf("store_byte", 24, Store(Byte), 1, Plain),
        mubuf("store_short", 26, Store(Short), 1, Plain),
        ("buffer_wbinvl1_sc".into(), Format::Mubuf, 0x70, None),
        ("buffer_wbinvl1".into(), Format::Mubuf, 0x71, None),
    ];
    for (verb, operation, formatted, plain) in [("load", LOAD, 0, 12), ("store", STORE, 4, 28)] {
        for n in 0..3 {
            let name = format!("{verb}_{}", dwords(n));
            rows.push(mubuf(&name, plain + n, operation, 1 << n, Plain));
        }
        for (opcode, words) in (formatted..).zip(1..=4) {
            let name = format!("{verb}_format_{}", &"xyzw"[..words.into()]);
            rows.push(mubuf(&name, opcode, operation, words, Described));
            let typed = format!("tbuffer_{name}");
            rows.push(entry(
                typed,
                Format::Mtbuf,
                opcode,
                operation,
                words,
                Described,
            ));
        }
    }
    rows
}

fn scalar_loads() -> impl Iterator<Item = Entry> {
    let kinds = [
        ("s", 0, Variant::Plain),
        ("s_buffer", 8, Variant::Described),
    ];
    let load = |((stem, first, variant), n)| {
        let name = format!("{stem}_load_{}", dwords(n));
        entry(name, Format::Smrd, first + n, LOAD, 1 << n, variant)
    };
    let loads = itertools::iproduct!(kinds, 0..5).map(load);
    loads.chain([("s_dcache_inv".into(), Format::Smrd, 31, None)])
}

fn images() -> Vec<Entry> {
    let image = |name: &str, opcode, operation, query, extras| {
        entry(
            format!("image_{name}"),
            Format::Mimg,
            opcode,
            operation,
            0,
            Variant::Image(query, extras),
        )
    };
    let none = Extras::empty();
    let mut rows = vec![
        image("load", 0, LOAD, Query::Texel, none),
        image("load_mip", 1, LOAD, Query::Texel, Extras::LEVEL),
        image("store", 8, STORE, Query::Texel, none),
        image("store_mip", 9, STORE, Query::Texel, Extras::LEVEL),
        image("get_resinfo", 14, LOAD, Query::Size, none),
        image("get_lod", 0x60, LOAD, Query::Lod, none),
    ];
    let (clamp, gradient, bias) = (Extras::CLAMP, Extras::GRADIENT, Extras::BIAS);
    let levels = [
        ("", none),
        ("_cl", clamp),
        ("_d", gradient),
        ("_d_cl", gradient | clamp),
        ("_l", Extras::LEVEL),
        ("_b", bias),
        ("_b_cl", bias | clamp),
        ("_lz", Extras::LEVEL_ZERO),
    ];
    let (compares, offsets) = (
        [("", 0, none), ("_c", 1, Extras::COMPARE)],
        [("", 0, none), ("_o", 2, Extras::OFFSET)],
    );
    for ((c, compare, with_compare), (o, offset, with_offset)) in
        itertools::iproduct!(compares, offsets)
    {
        let (group, shared) = (compare + offset, with_compare | with_offset);
        for (n, (level, extras)) in (0..).zip(levels) {
            rows.push(image(
                &format!("sample{c}{level}{o}"),
                0x20 + 8 * group + n,
                LOAD,
                Query::Sample,
                extras | shared,
            ));
            rows.push(match level.strip_prefix("_d") {
                Some(rest) => image(
                    &format!("sample{c}_cd{rest}{o}"),
                    0x66 + 2 * group + n,
                    LOAD,
                    Query::Sample,
                    extras | shared | Extras::COARSE,
                ),
                None => image(
                    &format!("gather4{c}{level}{o}"),
                    0x40 + 8 * group + n,
                    LOAD,
                    Query::Gather,
                    extras | shared,
                ),
            });
        }
    }
    rows
}

pub(super) fn rows() -> Vec<Entry> {
    // A plain write to local memory is in the table of atomics, as an exchange that returns nothing.
    let all = itertools::chain!(atomics(), local(), buffers(), scalar_loads(), images());
    all.unique_by(|entry| (entry.1, entry.2)).collect()
}

impl Access {
    /// The instruction of a format that does this.
    pub fn row(self, format: Format) -> Option<&'static Row> {
        Row::all()
            .iter()
            .rev()
            .find(|row| row.format == format && row.access == Some(self))
    }

    /// How many words of data it is given.
    pub fn data_words(self) -> u8 {
        match self.operation {
            Operation::Load(_) => 0,
            Operation::Store(_) => self.words,
            Operation::Atomic { atomic, words } => words * atomic.operands() as u8,
        }
    }
}

/// The address words of an image instruction for an image of so many axes, with or without layers.
pub fn address_words(query: Query, extras: Extras, axes: u8, layers: bool) -> u8 {
    let singles =
        extras & (Extras::OFFSET | Extras::BIAS | Extras::COMPARE | Extras::LEVEL | Extras::CLAMP);
    let gradients = if extras.contains(Extras::GRADIENT) {
        2 * axes
    } else {
        0
    };
    if query == Query::Size {
        1
    } else {
        singles.bits().count_ones() as u8 + gradients + axes + u8::from(layers)
    }
}

impl Inst {
    /// What an image instruction asks.
    pub fn image(&self) -> Option<Image> {
        let Variant::Image(query, extras) = self.row.access?.variant else {
            return None;
        };
        let (channels, address_words) =
            (self[Field::Channels] as u8, self[Field::AddressWords] as u8);
        Some(Image {
            query,
            extras,
            channels,
            address_words,
            unnormalized: self.has(Field::Unorm),
            layered: self.has(Field::Da),
        })
    }

    /// The route of a buffer instruction that has no 64-bit address.
    pub fn buffer_route(&self) -> Route {
        let format = match (self.format, self.row.access.map(|access| access.variant)) {
            (Format::Mtbuf, _) => transfer::Format::Typed(self[Field::Conversion] as u8),
            (_, Some(Variant::Described)) => transfer::Format::Described,
            _ => transfer::Format::Raw,
        };
        Route::Buffer {
            indexed: self.has(Field::Idxen),
            format,
        }
    }

    /// What an export sends.
    pub fn send(&self) -> Send {
        Send {
            target: self[Field::Target] as u8,
            compressed: self.has(Field::Compr),
            done: self.has(Field::Done),
            valid_mask: self.has(Field::Vm),
        }
    }
}

/// The last two words of a descriptor for plain global memory: no bound, and any valid format.
pub const UNBOUNDED: [u32; 2] = [u32::MAX, 0xf000];
/// The largest offset that a scalar load, a buffer instruction and one on local memory can hold, in bytes.
pub const MAX_SCALAR_OFFSET: u32 = 1020;
pub const MAX_BUFFER_OFFSET: u32 = 4095;
pub const MAX_LOCAL_OFFSET: u32 = 0xffff;
/// An offset up to this stays within the bound of [`UNBOUNDED`], however wide the access.
pub const MAX_UNWRAPPED: u32 = u32::MAX - 16;
