//! Random LLVM values, grown from templates.
//!
//! A template is a list of instructions with `;` between them, of which the last gives the value.
//!
//! | In a template | Stands for |
//! |---|---|
//! | `T`, `B`, `W`, `S` | The value's type; booleans and `i32`s of its shape; its suffix in an intrinsic's name |
//! | `$a $b $c`, `$w` | Operands of type `T`, and one of type `W` |
//! | `$0`, `$1`, ... | The results of the earlier instructions |
//! | `#3`, `#bits` | A constant of type `T`; the width of its elements |
//! | `ICMP`, `FCMP`, `FLAGS` | A comparison of each kind; some fast-math flags |
//! | `!number $a` | Where the host finds that [check](super::host::CHECKS) false, the run is not judged |

use super::{Element, Generator, HOST, Type, Value};
use radsat_ir::read::Family;

const INTEGER: &[&str] = &[
    "add T $a, $b",
    "sub T $a, $b",
    "mul T $a, $b",
    "and T $a, $b",
    "or T $a, $b",
    "xor T $a, $b",
    "xor T $a, #-1",
    "mul T $a, $b; add T $0, $c",
    "and T $a, #15; and T $b, #7; mul nuw nsw T $0, $1",
    "shl T $a, #2; and T $b, #3; or disjoint T $0, $1",
    "shl T $a, #3; lshr exact T $0, #2",
    "shl T $a, #5; ashr T $0, #6",
    "lshr T $a, #4; and T $0, #15",
    "urem T $b, #bits; shl T $a, $0",
    "urem T $b, #bits; lshr T $a, $0",
    "urem T $b, #bits; ashr T $a, $0",
    "icmp ICMP T $a, $b; select B $0, T $a, T $c",
    "icmp ICMP T $a, $b; sext B $0 to T",
    "icmp ICMP T $a, $b; zext B $0 to T; add T $c, $1",
    "udiv T $a, #10",
    "urem T $a, #3",
    "sdiv T $a, #4",
    "srem T $a, #-7",
    "freeze T $a",
    "call T @llvm.umin.S(T $a, T $b)",
    "call T @llvm.umax.S(T $a, T $b)",
    "call T @llvm.smin.S(T $a, T $b)",
    "call T @llvm.smax.S(T $a, T $b)",
    "call T @llvm.abs.S(T $a, i1 false)",
    "call T @llvm.ctpop.S(T $a)",
    "call T @llvm.ctlz.S(T $a, i1 false)",
    "or T $a, #64; call T @llvm.cttz.S(T $0, i1 true)",
    "call T @llvm.bitreverse.S(T $a)",
    "call T @llvm.fshl.S(T $a, T $b, T $c)",
    "call T @llvm.fshr.S(T $a, T $a, T #5)",
    "call T @llvm.uadd.sat.S(T $a, T $b)",
    "call T @llvm.ssub.sat.S(T $a, T $b)",
    "call {T, B} @llvm.uadd.with.overflow.S(T $a, T $b); extractvalue {T, B} $0, 1; select B $1, T $b, T $c",
    "call {T, B} @llvm.smul.with.overflow.S(T $a, T $b); extractvalue {T, B} $0, 1; zext B $1 to T",
];
/// These take many instructions, so they are for scalars of one word.
const DIVISION: &[&str] = &[
    "or T $b, #1; udiv T $a, $0",
    "or T $b, #2; urem T $a, $0",
    "and T $b, #63; add T $0, #1; sdiv T $a, $1",
    "and T $b, #63; sub T #-2, $0; srem T $a, $1",
];
/// Each has one right result on every target.
const FLOAT: &[&str] = &[
    "fadd T $a, $b",
    "fsub T $a, $b",
    "fmul T $a, $b",
    "fmul T $a, $b; !normal $0; fadd T $0, $c",
    "fsub T $a, $b; !normal $0; fadd T $0, #0x3E45798EE0000000",
    "fneg T $a",
    "fdiv T $a, #4.0",
    "fcmp FCMP T $a, $b; select B $0, T $a, T $b",
    "fcmp FCMP T $a, $b; select B $0, T $c, T #0.0",
    "fcmp FCMP T $a, $b; uitofp B $0 to T",
    "sitofp W $w to T",
    "uitofp W $w to T",
    "call T @llvm.fabs.S(T $a)",
    "call T @llvm.floor.S(T $a)",
    "call T @llvm.ceil.S(T $a)",
    "call T @llvm.trunc.S(T $a)",
    "call T @llvm.rint.S(T $a)",
    "call T @llvm.round.S(T $a)",
    "call T @llvm.floor.S(T $a); fsub T $a, $0",
    "!number $b; call T @llvm.copysign.S(T $a, T $b)",
    "!ordered $a; !ordered $b; call T @llvm.minnum.S(T $a, T $b)",
    "!ordered $a; !ordered $b; call T @llvm.maxnum.S(T $a, T $b)",
    "!ordered $a; call T @llvm.maxnum.S(T $a, T #0.0); call T @llvm.minnum.S(T $0, T #1.0)",
    "call T @llvm.minimum.S(T $a, T $b)",
];
const FUSED: &str = "call T @llvm.fma.S(T $a, T $b, T $c)";
/// Only Southern Islands rounds these correctly, or has doubles.
const SI_FLOAT: &[&str] = &[
    "fdiv T $a, $b",
    "call T @llvm.sqrt.S(T $a)",
    "fpext T $a to double; fpext T $b to double; fmul double $0, $1; fadd double $2, $0; fptrunc double $3 to T",
];
/// On halves between -2 and 2, these are exact in any grouping at the depths that are built.
const RELAXED: &[&str] = &[
    "fadd FLAGS T $a, $b",
    "fmul FLAGS T $a, $b",
    "fsub FLAGS T $a, $b",
    "fneg FLAGS T $a",
    "fdiv FLAGS T $a, #2.0",
    "call FLAGS T @llvm.fmuladd.S(T $a, T $b, T $c)",
    "call FLAGS T @llvm.minnum.S(T $a, T $b)",
    "call FLAGS T @llvm.maxnum.S(T $a, T $b)",
    "call FLAGS T @llvm.fabs.S(T $a)",
    "fcmp FLAGS FCMP T $a, $b; select FLAGS B $0, T $a, T $c",
];
const CONDITION: &[&str] = &[
    "and T $a, $b",
    "or T $a, $b",
    "xor T $a, $b",
    "select T $a, T $b, T false",
];
const FLAGS: &[&str] = &[
    "fast",
    "",
    "contract",
    "reassoc nsz",
    "nnan ninf",
    "nsz",
    "arcp afn",
    "reassoc contract",
];
const ICMP: &[&str] = &["eq", "ult", "slt", "ne", "ugt", "sge", "ule", "sgt"];
const FCMP: &[&str] = &[
    "olt", "oeq", "oge", "une", "ogt", "ule", "one", "ueq", "ugt", "uno",
];
const INTEGERS: &[i64] = &[
    1,
    0,
    -1,
    2,
    3,
    7,
    8,
    31,
    255,
    -128,
    0xffff,
    0x80_0000,
    0x7fff_ffff,
    1 << 32,
    i64::MIN,
];
/// The first [`HALVES`] are halves.
const FLOATS: &[&str] = &[
    "1.0",
    "0.0",
    "0.5",
    "2.0",
    "-1.0",
    "-0.0",
    "3.0",
    "0x3FB99999A0000000",
    "16777216.0",
];
const HALVES: usize = 5;
const RELAXED_DEPTH: u32 = 3;

fn splat(ty: Type, scalar: &str) -> String {
    if ty.lanes == 1 {
        scalar.into()
    } else {
        format!("splat ({} {scalar})", ty.scalar())
    }
}

impl Generator<'_> {
    pub(super) fn some_type(&mut self) -> Type {
        let element = match self.random.pick(&[32, 0, 32, 0, 32, 0, 8, 16, 64, 32, 24]) {
            0 => Element::Float,
            bits => Element::Int(bits),
        };
        let lanes = match element {
            Element::Int(24) => 1,
            Element::Int(64) => self.random.pick(&[1, 1, 1, 1, 1, 2]),
            _ => self.random.pick(&[1, 1, 1, 1, 1, 2, 2, 3, 4]),
        };
        Type { element, lanes }
    }

    /// Has the host check a float.
    pub(super) fn check(&mut self, check: &str, value: &Value) {
        if value.ty.is_float() {
            self.line(format_args!(
                "{HOST}call void @{check}.{}({value})",
                value.ty.suffix()
            ));
        }
    }

    /// Writes a template's instructions. `operand` makes each operand, but some are the first again.
    fn expand(
        &mut self,
        template: &str,
        ty: Type,
        operand: &dyn Fn(&mut Self, Type) -> Value,
    ) -> Value {
        let mut text = self.with_words(template, ty);
        let mut first: Option<Value> = None;
        for hole in ["$a", "$b", "$c"]
            .into_iter()
            .filter(|hole| template.contains(hole))
        {
            let repeated = first.clone().filter(|_| self.random.one_in(8));
            let value = repeated.unwrap_or_else(|| operand(self, ty));
            text = text.replace(hole, &value.name);
            first.get_or_insert(value);
        }
        if template.contains("$w") {
            text = text.replace("$w", &operand(self, ty.of(Element::Int(32))).name);
        }
        let mut results: Vec<String> = Vec::new();
        for step in text.split("; ") {
            let step = (0..)
                .zip(&results)
                .fold(String::from(step), |step, (n, name)| {
                    step.replace(&format!("${n}"), name)
                });
            match step
                .strip_prefix('!')
                .and_then(|check| check.split_once(' '))
            {
                Some((check, name)) => self.check(check, &Value::new(ty, name)),
                None => results.push(self.define(step)),
            }
        }
        Value {
            ty,
            name: results.pop().expect("a template has an instruction"),
        }
    }

    /// Fills in all of a template but its operands.
    fn with_words(&mut self, template: &str, ty: Type) -> String {
        let is_separator = |letter: char| " ,;(){}".contains(letter);
        let mut text = String::new();
        for piece in template.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            text += &match word {
                "T" => ty.to_string(),
                "B" => ty.of(Element::Int(1)).to_string(),
                "W" => ty.of(Element::Int(32)).to_string(),
                "ICMP" => self.random.pick(ICMP).into(),
                "FCMP" => self.random.pick(FCMP).into(),
                "FLAGS" => self.random.pick(FLAGS).into(),
                "#bits" => splat(ty, &ty.bits().to_string()),
                _ if word.starts_with('#') => splat(ty, &word[1..]),
                _ => word.replace(".S", &format!(".{}", ty.suffix())),
            };
            text += &piece[word.len()..];
        }
        text
    }

    pub(super) fn value(&mut self, ty: Type, depth: u32) -> Value {
        let Some(below) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        let operand = |generator: &mut Self, ty: Type| {
            let depth = generator.random.u32(..=below);
            generator.value(ty, depth)
        };
        let is_si = self.features.family == Family::Si;
        let template = match (self.random.u8(..16), ty.is_float()) {
            (8.., _) if ty == Type::BOOL => self.random.pick(CONDITION),
            _ if ty == Type::BOOL => return self.comparison(below),
            (15, _) => {
                let other = self.some_type();
                let value = operand(self, other);
                return self.converted(value, ty);
            }
            (13 | 14, _) if ty.lanes > 1 => return self.rearranged(ty, &operand),
            (14, false) if ty.bits() <= 32 => self.random.pick(DIVISION),
            (12, false) if ty.bits().is_multiple_of(16) => "call T @llvm.bswap.S(T $a)",
            (_, false) => self.random.pick(INTEGER),
            (14, true) if is_si => self.random.pick(SI_FLOAT),
            (12, true) if self.features.fma => FUSED,
            (8..12, true) => {
                // Adding zero takes away the sign that `nsz` leaves open.
                let relaxed = self.relaxed(ty, RELAXED_DEPTH.min(depth + 1));
                return self.emit(ty, format_args!("fadd {relaxed}, {}", splat(ty, "0.0")));
            }
            (_, true) => self.random.pick(FLOAT),
        };
        let value = self.expand(template, ty, &operand);
        self.check("normal", &value);
        value
    }

    fn relaxed(&mut self, ty: Type, depth: u32) -> Value {
        if let Some(below) = depth.checked_sub(1) {
            let template = self.random.pick(RELAXED);
            return self.expand(template, ty, &|generator, ty| {
                let depth = generator.random.u32(..=below);
                generator.relaxed(ty, depth)
            });
        }
        match self.random.u8(..6) {
            0 => Value::new(ty, &splat(ty, self.random.pick(&FLOATS[..HALVES]))),
            1..4 if self.entry.is_kernel() => self.load_from_table(ty),
            _ => {
                let argument = Value::new(Type::FLOAT, self.random.pick(&["%x", "%y"]));
                self.reshaped(argument, ty.lanes)
            }
        }
    }

    fn comparison(&mut self, depth: u32) -> Value {
        let ty = self.random.pick(&[
            Type::WORD,
            Type::FLOAT,
            Type::WORD,
            Type::int(8),
            Type::int(64),
        ]);
        let template = if ty.is_float() {
            "fcmp FCMP T $a, $b"
        } else {
            "icmp ICMP T $a, $b"
        };
        Value {
            ty: Type::BOOL,
            ..self.expand(template, ty, &|generator, ty| generator.value(ty, depth))
        }
    }

    fn rearranged(&mut self, ty: Type, operand: &dyn Fn(&mut Self, Type) -> Value) -> Value {
        let vector = operand(self, ty);
        if self.random.bool() {
            let element = operand(self, ty.scalar());
            let index = self.index(ty.lanes);
            return self.emit(
                ty,
                format_args!("insertelement {vector}, {element}, {index}"),
            );
        }
        let other = operand(self, ty);
        self.shuffled(&vector, &other, ty.lanes)
    }

    fn shuffled(&mut self, first: &Value, second: &Value, lanes: u32) -> Value {
        let picks = Vec::from_iter(
            (0..lanes).map(|_| format!("i32 {}", self.random.u32(..2 * first.ty.lanes))),
        );
        let mask = format!("<{lanes} x i32> <{}>", picks.join(", "));
        self.emit(
            Type { lanes, ..first.ty },
            format_args!("shufflevector {first}, {second}, {mask}"),
        )
    }

    /// An `i32` below `count`, which is sometimes known only at run time.
    pub(super) fn index(&mut self, count: u32) -> Value {
        if !self.random.one_in(3) {
            return Value::new(Type::WORD, &self.random.u32(..count).to_string());
        }
        let word = self.leaf(Type::WORD);
        self.emit(
            Type::WORD,
            format_args!("and {word}, {}", (1 << count.ilog2()) - 1),
        )
    }

    fn leaf(&mut self, ty: Type) -> Value {
        if ty == Type::BOOL {
            return self.comparison(0);
        }
        let alike = self
            .variables
            .iter()
            .filter(|variable| variable.ty.is_float() == ty.is_float());
        let alike = Vec::from_iter(alike.cloned());
        let value = match self.random.u8(..12) {
            2 | 3 => return self.constant(ty),
            4..8 if !alike.is_empty() => self.random.pick(&alike),
            8.. if self.entry.is_kernel() || self.random.one_in(8) => return self.load(ty),
            _ if ty.is_float() => Value::new(Type::FLOAT, self.random.pick(&["%x", "%y"])),
            _ => Value::new(Type::WORD, self.random.pick(&["%m", "%n"])),
        };
        self.converted(value, ty)
    }

    fn constant(&mut self, ty: Type) -> Value {
        let spare = 64 - ty.bits();
        let mut element = || match ty.is_float() {
            true => self.random.pick(FLOATS).to_string(),
            false => (self.random.pick(INTEGERS) << spare >> spare).to_string(),
        };
        if ty.lanes == 1 {
            return Value {
                ty,
                name: element(),
            };
        }
        let elements =
            Vec::from_iter((0..ty.lanes).map(|_| format!("{} {}", ty.scalar(), element())));
        Value {
            ty,
            name: format!("<{}>", elements.join(", ")),
        }
    }

    fn reshaped(&mut self, value: Value, lanes: u32) -> Value {
        let ty = Type { lanes, ..value.ty };
        match (value.ty.lanes, lanes) {
            (from, to) if from == to => value,
            (1, _) => {
                let one = self.emit(
                    ty,
                    format_args!("insertelement {ty} poison, {value}, i32 0"),
                );
                self.emit(
                    ty,
                    format_args!(
                        "shufflevector {one}, {ty} poison, <{lanes} x i32> zeroinitializer"
                    ),
                )
            }
            (from, 1) => {
                let index = self.index(from);
                self.emit(ty, format_args!("extractelement {value}, {index}"))
            }
            _ => self.shuffled(&value, &value, lanes),
        }
    }

    pub(super) fn converted(&mut self, value: Value, to: Type) -> Value {
        let size = |ty: Type| ty.lanes * ty.bits();
        if value.ty != to && size(value.ty) == size(to) && !to.is_float() && self.random.bool() {
            return self.cast("bitcast", &value, to);
        }
        let value = self.reshaped(value, to.lanes);
        let casts: &[&str] = match (value.ty.element, to.element) {
            (from, to) if from == to => return value,
            (Element::Float, _) => {
                let clamp =
                    "call T @llvm.maxnum.S(T $a, T #-100.0); call T @llvm.minnum.S(T $0, T #100.0)";
                let bounded = self.expand(clamp, value.ty, &|_, _| value.clone());
                return self.cast("fptosi", &bounded, to);
            }
            (_, Element::Float) => &["sitofp", "uitofp"],
            _ if value.ty.bits() > to.bits() => &["trunc"],
            _ => &["zext", "sext"],
        };
        let cast = self.random.pick(casts);
        self.cast(cast, &value, to)
    }

    pub(super) fn cast(&mut self, cast: &str, value: &Value, to: Type) -> Value {
        if cast == "bitcast" {
            self.check("number", value);
        }
        self.emit(to, format_args!("{cast} {value} to {to}"))
    }
}
