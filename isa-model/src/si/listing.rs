//! Assembly text in llvm-mc's syntax, which it assembles into the same bytes.

use super::code::{Code, Field, Home, Inst, Slot, addresses};
use super::format::Format;
use super::hazard::Wait;
use super::memory::Variant;
use super::object::{Addressing, Binary};
use super::table::Kind;
use super::{Chip, decode, legality, occupancy};
use crate::DecodeError;
use itertools::Itertools;
use radsat_ir::launch::Symbol;
use std::fmt::{self, Write};

fn registers(code: Code, words: u8) -> String {
    let (letter, first) = code
        .as_vector()
        .map_or(('s', code.0), |number| ('v', number));
    let special = match (code.0, words) {
        (106, 2) => "vcc",
        (106, _) => "vcc_lo",
        (107, _) => "vcc_hi",
        (124, _) => "m0",
        (126, 2) => "exec",
        (126, _) => "exec_lo",
        (127, _) => "exec_hi",
        (251, _) => "src_vccz",
        (252, _) => "src_execz",
        (253, _) => "src_scc",
        (_, 1) => return format!("{letter}{first}"),
        _ => return format!("{letter}[{first}:{}]", first + u16::from(words) - 1),
    };
    special.into()
}

/// An instruction, with what stands for its literal or its target, if not the number.
struct Line<'a> {
    inst: &'a Inst,
    name: Option<String>,
}

impl Line<'_> {
    fn operand(&self, slot: &Slot) -> String {
        let (inst, code) = (self.inst, self.inst.code(slot));
        let named = |number: String| self.name.clone().unwrap_or(number);
        let text = match (slot.home, code.constant(false)) {
            (Home::Value(field), _) => match slot.kind {
                Kind::Attribute => format!(
                    "attr{}.{}",
                    inst[field] / 4,
                    &"xyzw"[inst[field] as usize % 4..][..1]
                ),
                Kind::Vertex => ["p10", "p20", "p0"]
                    .get(inst[field] as usize)
                    .map_or(inst[field].to_string(), |&name| name.into()),
                _ if inst.format == Format::Sopp => named(inst[field].to_string()),
                _ => format!("{:#x}", inst[field]),
            },
            (_, Some(bits)) if code.0 >= 240 => format!("{:?}", f32::from_bits(bits as u32)),
            (_, Some(bits)) => (bits as i32).to_string(),
            _ if code == Code::LITERAL => named(format!("{:#x}", inst[Field::Literal])),
            _ => registers(code, slot.words),
        };
        match inst.modifiers(slot) {
            (true, negated) => format!("{}|{text}|", if negated { "-" } else { "" }),
            (false, true) if code.constant(false).is_some() => format!("neg({text})"),
            (false, true) => format!("-{text}"),
            (false, false) => text,
        }
    }

    fn list(&self, slots: impl IntoIterator<Item = Slot>) -> Vec<String> {
        slots.into_iter().map(|slot| self.operand(&slot)).collect()
    }

    fn alu_operands(&self) -> Vec<String> {
        let inst = self.inst;
        let is_written = |slot: &Slot| match slot.kind {
            Kind::Tied => inst.row.results.iter().all(|&kind| kind == Kind::Scc),
            kind => !matches!(
                kind,
                Kind::Scc | Kind::Exec | Kind::Vcc | Kind::M0 | Kind::TiedPair | Kind::Lane
            ),
        };
        self.list(
            inst.results()
                .into_iter()
                .chain(inst.operands())
                .filter(is_written),
        )
    }

    fn memory_operands(&self) -> Vec<String> {
        let (inst, operands) = (self.inst, self.inst.operands());
        let has = |field| operands.iter().any(|slot| slot.home == Home::Vector(field));
        let mut list = self.list(inst.results().into_iter().filter(|_| !has(Field::Dst)));
        list.extend(
            self.list(
                operands
                    .iter()
                    .copied()
                    .filter(|slot| slot.kind != Kind::M0),
            ),
        );
        match inst.format {
            Format::Smrd if inst.has(Field::Immediate) => {
                list.push(format!("{:#x}", inst[Field::Offset]))
            }
            Format::Mubuf | Format::Mtbuf if !has(Field::Address) => list.insert(1, "off".into()),
            _ => {}
        }
        list
    }

    fn export(&self) -> String {
        let inst = self.inst;
        let target = match inst[Field::Target] {
            n @ 0..8 => format!("mrt{n}"),
            8 => "mrtz".into(),
            9 => "null".into(),
            n @ 12..16 => format!("pos{}", n - 12),
            n @ 32.. => format!("param{}", n - 32),
            n => format!("invalid_target_{n}"),
        };
        let channel = |n: usize| {
            let field =
                [Field::Src0, Field::Src1, Field::Src2, Field::Src3][n >> inst[Field::Compr]];
            if inst[Field::Channels] >> n & 1 == 1 {
                format!("v{}", inst[field])
            } else {
                "off".into()
            }
        };
        format!("{target} {}", (0..4).map(channel).join(", "))
    }

    fn modifiers(&self) -> Vec<String> {
        use Field::*;
        let inst = self.inst;
        let number = |name: &str, value: u32| (value != 0).then(|| format!("{name}:{value}"));
        let flags = |fields: &'static [Field]| {
            fields
                .iter()
                .filter(|&&field| inst.has(field))
                .map(|field| format!("{field:?}").to_lowercase())
        };
        let mut list = Vec::from_iter(
            (inst.format == Format::Mtbuf).then(|| format!("format:{}", inst[Conversion])),
        );
        list.extend((inst.format == Format::Mimg).then(|| format!("dmask:{:#x}", inst[Channels])));
        list.extend(flags(&[Idxen, Offen, Addr64]));
        match inst.row.access.map(|access| access.variant) {
            Some(Variant::Twice { .. }) => list.extend(
                number("offset0", inst[Offset] & 255)
                    .into_iter()
                    .chain(number("offset1", inst[Offset] >> 8)),
            ),
            Some(_) if inst.format != Format::Smrd => list.extend(number("offset", inst[Offset])),
            _ => {}
        }
        list.extend(flags(&[
            Gds, Unorm, Glc, Slc, Lds, R128, Tfe, Lwe, Da, Done, Compr, Vm, Clamp,
        ]));
        list.extend(
            inst.has(Omod)
                .then(|| ["mul:2", "mul:4", "div:2"][inst[Omod] as usize - 1].into()),
        );
        list
    }
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (inst, row) = (self.inst, self.inst.row);
        let wait = Wait::decode(inst[Field::Offset]);
        let suffix = match inst.format {
            _ if row.format == Format::Vop3
                || row.long_opcode().is_none()
                || row.operands.is_empty() =>
            {
                ""
            }
            Format::Vop3 => "_e64",
            _ => "_e32",
        };
        let operands = match inst.format {
            Format::Exp => self.export(),
            _ if inst.is("s_waitcnt")
                && wait != Wait::NONE
                && wait.inst()[Field::Offset] == inst[Field::Offset] =>
            {
                wait.to_string()
            }
            _ if row.access.is_some() => self.memory_operands().join(", "),
            _ => self.alu_operands().join(", "),
        };
        let parts = [format!("{}{suffix}", row.name), operands]
            .into_iter()
            .chain(self.modifiers());
        f.write_str(&parts.filter(|part| !part.is_empty()).join(" "))
    }
}

impl fmt::Display for Inst {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Line {
            inst: self,
            name: None,
        }
        .fmt(f)
    }
}

/// A name as a symbol, in quotes if it needs them.
fn quoted(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
    if is_plain {
        name.into()
    } else {
        format!(
            "\"{}\"",
            name.replace(|c: char| c.is_control() || "\"\\".contains(c), "_")
        )
    }
}

fn relocated(binary: &Binary, offset: usize, addend: u32) -> Option<String> {
    let relocation = binary
        .relocations
        .iter()
        .find(|relocation| relocation.offset == offset)?;
    let (name, half) = (
        quoted(&binary.symbol_name(relocation.symbol)),
        if relocation.symbol == Symbol::TableHigh {
            "hi"
        } else {
            "lo"
        },
    );
    let kind = match relocation.addressing {
        Addressing::Absolute => "abs32",
        Addressing::Relative => "rel32",
        Addressing::Indirect => "gotpcrel32",
    };
    Some(format!(
        "{name}@{kind}@{half}{:+}",
        addend.wrapping_add(relocation.displacement) as i32
    ))
}

fn data(
    text: &mut String,
    directive: &str,
    values: impl IntoIterator<Item = impl Into<u32>>,
    per_line: usize,
) {
    for line in &values.into_iter().chunks(per_line) {
        *text += &format!(
            "\t{directive} {}\n",
            line.map(|value| format!("{:#x}", value.into())).join(", ")
        );
    }
}

/// One function with its directives. `number` keeps its labels apart from those of the object's other functions.
pub fn listing(binary: &Binary, chip: &Chip, number: usize) -> Result<String, DecodeError> {
    let program = decode(&binary.code)?;
    let (addresses, name) = (addresses(&program), quoted(&binary.name));
    let target = |n: usize| {
        addresses[n + 1]
            .checked_add_signed(program.get(n)?.jump()?)
            .filter(|at| addresses.binary_search(at).is_ok())
    };
    let labels: Vec<usize> = (0..program.len())
        .filter_map(target)
        .sorted()
        .dedup()
        .collect();
    let label = |address: usize| {
        labels
            .binary_search(&address)
            .ok()
            .map(|n| format!(".L{number}_{n}"))
    };
    let (vectors, scalars) = binary.config.map_or_else(
        || legality::registers(&program),
        |config| (config.vectors, config.scalars),
    );
    let wavefronts = occupancy(vectors.into(), scalars.into());
    let mut text = format!(
        "; {name}: instructions {}, VGPRs {vectors}, SGPRs {scalars}, wavefronts {wavefronts}\n",
        program.len()
    );
    if let Some(config) = binary.config {
        text += "\t.section .AMDGPU.config,\"\",@progbits\n";
        data(
            &mut text,
            ".long",
            config.pairs().into_iter().flat_map(<[u32; 2]>::from),
            8,
        );
    }
    let header = binary.config.and_then(|config| config.header(chip));
    let kind = if header.is_some() {
        format!("\t.amdgpu_hsa_kernel {name}\n")
    } else {
        String::new()
    };
    text += &format!(
        "\t.text\n\t.globl {name}\n\t.p2align 8\n\t.type {name},@function\n{kind}{name}:\n"
    );
    data(&mut text, ".long", header.into_iter().flatten(), 8);
    for (n, &address) in addresses.iter().enumerate() {
        text.extend(label(address).map(|label| format!("{label}:\n")));
        if let Some(inst) = program.get(n) {
            let name = target(n)
                .and_then(label)
                .or_else(|| relocated(binary, 4 * address + 4, inst[Field::Literal]));
            _ = writeln!(text, "\t{}", Line { inst, name });
        }
    }
    data(
        &mut text,
        ".byte",
        binary.code[4 * addresses[program.len()]..].iter().copied(),
        16,
    );
    text += &format!("\t.size {name}, .-{name}\n");
    if !binary.table.is_empty() {
        text += &format!(
            "\t.section .rodata,\"a\",@progbits\n\t.p2align 4\n{}:\n",
            quoted(&binary.symbol_name(Symbol::TableLow))
        );
        data(&mut text, ".byte", binary.table.iter().copied(), 16);
    }
    Ok(text)
}
