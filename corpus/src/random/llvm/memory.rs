//! Random loads, stores and atomics.
//!
//! Each work-item has a few words of every memory to itself, so accesses repeat and overlap but never race. A kernel
//! reaches its global ones through two pointers, `%p` and `%q`, that are [`OVERLAP`] bytes apart.

use super::host::{OVERLAP, RECORD, SECTION};
use super::{Choices, Element, Entry, Generator, Type, Value};
use radsat_ir::read::Family;

pub const GLOBALS: [(&str, &str); 2] = [
    (
        "@tile",
        "internal addrspace(3) global [8 x [4 x i32]] poison, align 16",
    ),
    (
        "@constants",
        "internal addrspace(4) constant [4 x i32] [i32 3, i32 -1, i32 1065353216, i32 305419896], align 16",
    ),
];
/// The bytes of a work-item's private array, of its local one, and of `@constants`.
const ARRAY: u32 = 16;
const UPDATES: &[&str] = &[
    "add",
    "xchg",
    "umax",
    "sub",
    "and",
    "or",
    "xor",
    "max",
    "min",
    "umin",
    "nand",
    "uinc_wrap",
    "udec_wrap",
];
const ORDERINGS: &[&str] = &[
    "monotonic",
    "syncscope(\"agent\") monotonic",
    "syncscope(\"workgroup\") acq_rel",
    "seq_cst",
];

/// What a kernel's parameters promise.
pub struct Pointers {
    /// `%p` is `noalias`, so `%q` is not used.
    is_exclusive: bool,
    /// The address space of `%table`, which nothing writes.
    table_space: u8,
}

impl Pointers {
    pub fn choose(random: &mut Choices) -> Pointers {
        Pointers {
            is_exclusive: random.one_in(4),
            table_space: random.pick(&[1, 1, 4]),
        }
    }

    pub fn parameters(&self) -> String {
        let global = "ptr addrspace(1)";
        let (alone, space) = (
            if self.is_exclusive { " noalias" } else { "" },
            self.table_space,
        );
        format!(
            "{global}{alone} %p, {global} %q, {global} %out, {global} %total, ptr addrspace({space}){alone} %table"
        )
    }
}

/// Bytes that may be accessed, from a pointer plus `start`. The first is aligned to 16.
struct Region {
    space: u8,
    pointer: String,
    start: i32,
    bytes: u32,
}

/// A pointer with its type, and its alignment.
struct Address(String, u32);

impl Generator<'_> {
    pub(super) fn point_to_own_memory(&mut self) {
        if self.entry == Entry::Kernel {
            self.prologue.push("  %lane = call i32 @id()".into());
            self.prologue.extend(["p", "q", "out"].map(|name| {
                format!("  %{name}.own = getelementptr inbounds [{RECORD} x i8], ptr addrspace(1) %{name}, i32 %lane")
            }));
        }
    }

    fn own(&self, parameter: &str) -> String {
        format!(
            "%{parameter}{}",
            if self.entry == Entry::Kernel {
                ".own"
            } else {
                ""
            }
        )
    }

    /// Adds lines to the prologue, unless they are there.
    fn prepare(&mut self, lines: &[&str]) {
        let lines = lines.iter().map(|line| format!("  {line}"));
        let missing = Vec::from_iter(lines.filter(|line| !self.prologue.contains(line)));
        self.prologue.extend(missing);
    }

    /// An array of the work-item's own, which starts with words that are also ordinary floats.
    fn array(&mut self, space: u8) -> Region {
        let pointer = if space == 5 { "%private" } else { "%local" };
        let lane = if self.entry == Entry::Kernel {
            "%lane"
        } else {
            "0"
        };
        self.prepare(&[
            &match space {
                5 => "%private = alloca [4 x i32], align 16, addrspace(5)".into(),
                _ => format!("%local = getelementptr [4 x i32], ptr addrspace(3) @tile, i32 {lane}"),
            },
            "%first = insertelement <4 x float> <float 1.0, float poison, float 0.0, float -0.5>, float %x, i32 1",
            &format!("store <4 x float> %first, ptr addrspace({space}) {pointer}, align 16"),
        ]);
        Region {
            space,
            pointer: pointer.into(),
            start: 0,
            bytes: ARRAY,
        }
    }

    /// Global memory has a section of integers, and then one of floats.
    fn section(&mut self, ty: Type) -> i32 {
        if ty.is_float() != self.random.one_in(10) {
            SECTION as i32
        } else {
            0
        }
    }

    fn writable_region(&mut self, ty: Type) -> Region {
        match self.random.u8(..8) {
            _ if !self.entry.is_kernel() => self.array(5),
            7 => self.array(5),
            6 => self.array(3),
            4 | 5 if !self.pointers.is_exclusive => Region {
                space: 1,
                pointer: self.own("q"),
                start: self.section(ty) - OVERLAP as i32,
                bytes: SECTION,
            },
            _ => Region {
                space: 1,
                pointer: self.own("p"),
                start: self.section(ty),
                bytes: SECTION,
            },
        }
    }

    /// A place for a value, near the region's start. It is aligned to an element, if `is_aligned`.
    fn address(&mut self, region: Region, ty: Type, is_aligned: bool) -> Address {
        let Region {
            space,
            pointer,
            start,
            bytes,
        } = region;
        let step = if is_aligned {
            (ty.bits() / 8).next_power_of_two()
        } else {
            1
        };
        let places = ((bytes - ty.lanes * ty.bits() / 8) / step + 1).min(4);
        let index = self.index(places);
        let pointer_type = format!("ptr addrspace({space})");
        let Ok(known) = index.name.parse::<u32>() else {
            let first = self.define(format_args!(
                "getelementptr i8, {pointer_type} {pointer}, i32 {start}"
            ));
            let element = self.define(format_args!(
                "getelementptr [{step} x i8], {pointer_type} {first}, {index}"
            ));
            return Address(format!("{pointer_type} {element}"), step);
        };
        let offset = start + (known * step) as i32;
        let element = self.define(format_args!(
            "getelementptr inbounds i8, {pointer_type} {pointer}, i32 {offset}"
        ));
        let greatest = 1 << ((known * step) | ARRAY).trailing_zeros();
        Address(
            format!("{pointer_type} {element}"),
            if self.random.bool() { greatest } else { step },
        )
    }

    fn load_from(&mut self, region: Region, ty: Type, is_aligned: bool) -> Value {
        let Address(pointer, align) = self.address(region, ty, is_aligned);
        let volatile = if self.random.one_in(16) {
            "volatile "
        } else {
            ""
        };
        let value = self.emit(
            ty,
            format_args!("load {volatile}{ty}, {pointer}, align {align}"),
        );
        self.check("number", &value);
        self.check("normal", &value);
        value
    }

    /// The table's floats are halves between -2 and 2.
    pub(super) fn load_from_table(&mut self, ty: Type) -> Value {
        let start = if ty.is_float() { SECTION as i32 } else { 0 };
        let table = Region {
            space: self.pointers.table_space,
            pointer: "%table".into(),
            start,
            bytes: SECTION,
        };
        self.load_from(table, ty, true)
    }

    pub(super) fn load(&mut self, ty: Type) -> Value {
        let region = match self.random.u8(..16) {
            12..15 if self.entry.is_kernel() => return self.load_from_table(ty),
            15 if self.entry.is_kernel() => Region {
                space: 4,
                pointer: "@constants".into(),
                start: 0,
                bytes: ARRAY,
            },
            _ => self.writable_region(ty),
        };
        let is_aligned = ty.is_float() || ty.lanes > 1 || !self.random.one_in(12);
        self.load_from(region, ty, is_aligned)
    }

    pub(super) fn store(&mut self) {
        let ty = self.some_type();
        let value = self.value(ty, 1);
        let region = self.writable_region(ty);
        let is_aligned = ty.lanes > 1 || !self.random.one_in(12);
        let Address(pointer, align) = self.address(region, ty, is_aligned);
        self.check("number", &value);
        self.line(format_args!("store {value}, {pointer}, align {align}"));
    }

    pub(super) fn copy(&mut self) {
        let ty = Type {
            element: Element::Int(32),
            lanes: self.random.u32(1..=2),
        };
        let [Address(to, _), Address(from, _)] = [(); 2].map(|()| {
            let region = self.writable_region(ty);
            self.address(region, ty, true)
        });
        let space = |pointer: &str| String::from_iter(pointer.chars().find(char::is_ascii_digit));
        let aligned = |pointer: &str| pointer.replace(") ", ") align 4 ");
        let (name, bytes) = (
            format!("llvm.memmove.p{}.p{}.i32", space(&to), space(&from)),
            4 * ty.lanes,
        );
        self.line(format_args!(
            "call void @{name}({}, {}, i32 {bytes}, i1 false)",
            aligned(&to),
            aligned(&from)
        ));
    }

    /// Returns what the memory held. All work-items add to `%total`, where their order does not matter.
    pub(super) fn atomic(&mut self) -> Option<Value> {
        let ordering = self.random.pick(ORDERINGS);
        if self.random.one_in(6) {
            let value = self.value(Type::WORD, 1);
            self.define(format_args!(
                "atomicrmw add ptr addrspace(1) %total, {value} {ordering}, align 4"
            ));
            return None;
        }
        let widest = if self.features.family == Family::Si {
            64
        } else {
            32
        };
        let ty = Type::int(self.random.pick(&[32, 32, 32, 32, widest, 8, 16]));
        let value = self.value(ty, 0);
        let region = self.writable_region(ty);
        let Address(pointer, align) = self.address(region, ty, true);
        if self.random.one_in(4) {
            let new = self.value(ty, 0);
            let pair = self.define(format_args!(
                "cmpxchg {pointer}, {value}, {new} {ordering} monotonic, align {align}"
            ));
            return Some(self.emit(ty, format_args!("extractvalue {{{ty}, i1}} {pair}, 0")));
        }
        let update = self.random.pick(UPDATES);
        let hint = self
            .random
            .pick(&[", !amdgpu.no.fine.grained.memory !0", ""]);
        Some(self.emit(
            ty,
            format_args!("atomicrmw {update} {pointer}, {value} {ordering}, align {align}{hint}"),
        ))
    }

    /// Ends a path. A kernel stores its variables, and a shader returns a word of each.
    pub(super) fn finish(&mut self) {
        let mut result = Value::new(
            Type {
                lanes: 4,
                ..Type::WORD
            },
            "zeroinitializer",
        );
        for (n, variable) in self.variables.clone().into_iter().enumerate() {
            if self.entry.is_kernel() {
                let out = self.own("out");
                let place = self.define(format_args!(
                    "getelementptr <4 x i32>, ptr addrspace(1) {out}, i32 {n}"
                ));
                self.check("number", &variable);
                self.line(format_args!(
                    "store {variable}, ptr addrspace(1) {place}, align 16"
                ));
            } else {
                let word = self.digest(variable);
                result = self.emit(
                    result.ty,
                    format_args!("insertelement {result}, {word}, i32 {n}"),
                );
            }
        }
        self.line(if self.entry.is_kernel() {
            "ret void".into()
        } else {
            format!("ret {result}")
        });
    }

    /// A word that depends on every bit of a value.
    fn digest(&mut self, value: Value) -> Value {
        let bits = value.ty.lanes * value.ty.bits();
        let mut whole = self.cast("bitcast", &value, Type::int(bits));
        if !bits.is_multiple_of(32) {
            whole = self.cast("zext", &whole, Type::int(bits.next_multiple_of(32)));
        }
        let lanes = bits.div_ceil(32);
        if lanes == 1 {
            return whole;
        }
        let words = self.cast(
            "bitcast",
            &whole,
            Type {
                lanes,
                ..Type::WORD
            },
        );
        let mut sum = Value::new(Type::WORD, "0");
        for lane in 0..lanes {
            let word = self.define(format_args!("extractelement {words}, i32 {lane}"));
            sum = self.emit(Type::WORD, format_args!("add {sum}, {word}"));
        }
        sum
    }
}
