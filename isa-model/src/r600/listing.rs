//! A program as text, one line for each slot.

use super::code::*;
use super::effects::{SET_GRADIENTS, SET_OFFSETS, TEXTURE_OPS};
use super::table::{RETURNING, rat_atomic};
use crate::Generation;
use itertools::Itertools;
use radsat_ir::Index;

/// Lists a program. Groups are numbered through the whole program, and each instruction is marked with its slot.
pub fn listing(program: &Program, generation: Generation) -> String {
    let (mut lines, mut groups) = (Vec::new(), 0);
    for (at, cf) in program.cf.entries() {
        let ends = at.index() + 1 == program.cf.len() && generation != Generation::Cayman;
        let marks = when(program.for_valid_pixels.contains(&at), " VALID_PIXEL_MODE")
            + &when(program.overlapping.contains(&at), " NO_BARRIER")
            + &when(ends, " END_OF_PROGRAM");
        lines.push(format!("{:02} {}{marks}", at.index(), heading(cf)));
        match cf {
            Cf::Alu(clause) => {
                for group in &clause.groups {
                    groups += 1;
                    for (n, (slot, alu)) in slotted(group, generation).into_iter().enumerate() {
                        let number = if n == 0 {
                            groups.to_string()
                        } else {
                            String::new()
                        };
                        lines.push(format!(
                            "{number:>7} {slot}: {}",
                            instruction(alu, &clause.locks)
                        ));
                    }
                }
            }
            Cf::Fetch { fetches, .. } => {
                lines.extend(fetches.iter().map(|f| format!("{:11}{}", "", fetch(f))))
            }
            _ => {}
        }
    }
    lines
        .iter()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

fn slotted(group: &Group, generation: Generation) -> Vec<(char, &Alu)> {
    match group.by_slot(generation) {
        Some(slots) => "xyzwt"
            .chars()
            .zip(slots)
            .filter_map(|(slot, alu)| Some((slot, alu?)))
            .collect(),
        None => group.0.iter().map(|alu| ('?', alu)).collect(),
    }
}

fn swizzled(gpr: u8, selects: [u8; 4]) -> String {
    format!("R{gpr}.{}", selects.map(channel_name).iter().join(""))
}

fn masked(gpr: u8, mask: u8) -> String {
    swizzled(
        gpr,
        [0, 1, 2, 3].map(|channel| {
            if mask >> channel & 1 == 1 {
                channel
            } else {
                SELECT_MASKED
            }
        }),
    )
}

fn when(condition: bool, text: impl ToString) -> String {
    if condition {
        text.to_string()
    } else {
        String::new()
    }
}

fn heading(cf: &Cf) -> String {
    match cf {
        Cf::Alu(clause) => {
            let name = ["ALU", "ALU_PUSH_BEFORE", "ALU_POP_AFTER", "ALU_POP2_AFTER"]
                [clause.kind as usize - ClauseKind::Plain as usize];
            let first = |lock: &Lock| u16::from(lock.line) * LINE_CONSTANTS;
            let range = |lock: &Lock| {
                format!(
                    " CB{}[{}..{}]",
                    lock.buffer,
                    first(lock),
                    first(lock) + u16::from(lock.lines) * LINE_CONSTANTS
                )
            };
            format!(
                "{name}{}",
                clause
                    .locks
                    .iter()
                    .filter(|lock| lock.lines > 0)
                    .map(range)
                    .join("")
            )
        }
        Cf::Fetch { vertex_cache, .. } => if *vertex_cache { "VTX" } else { "TEX" }.into(),
        Cf::Export(Export {
            kind,
            index,
            gpr,
            selects,
            burst,
            done,
        }) => {
            let kind = ["PIXEL", "POS", "PARAM"][*kind as usize];
            format!(
                "EXPORT{} {kind}{index}, {}{}",
                when(*done, "_DONE"),
                swizzled(*gpr, *selects),
                when(*burst > 1, format!(" BURST {burst}"))
            )
        }
        Cf::Stream(stream) => {
            format!(
                "MEM_STREAM BUF{}[{}], {}",
                stream.buffer,
                stream.offset,
                masked(stream.gpr, stream.mask)
            )
        }
        Cf::Rat(rat) => {
            let name = match (rat.opcode, rat_atomic(rat.opcode)) {
                (1, _) => "STORE_TYPED".into(),
                (2, _) => "STORE_RAW".into(),
                (0x14, _) => "STORE_DWORD".into(),
                (RETURNING, _) => "NOP_RTN".into(),
                (opcode, Some(atomic)) => {
                    format!("{atomic:?}{}", when(opcode > RETURNING, "_RTN")).to_uppercase()
                }
                (opcode, None) => format!("{opcode:#x}"),
            };
            let data = masked(rat.data, rat.mask);
            format!(
                "MEM_RAT{} {name} RAT{}[R{}], {data}{}",
                when(!rat.cached, "_NOCACHE"),
                rat.target,
                rat.index,
                when(rat.acknowledged, " ACK")
            )
        }
        Cf::Control { op, target, pops } => {
            let name = Control::NAMES
                .iter()
                .find(|entry| entry.0 == *op)
                .map_or("?", |entry| entry.1);
            format!(
                "{name}{}{}",
                when(op.has_target(), format!(" @{:02}", target.index())),
                when(*pops > 0, format!(" POP {pops}"))
            )
        }
    }
}

/// A word as the number that it most likely is.
fn constant(bits: u32) -> String {
    let float = f32::from_bits(bits);
    match bits.cast_signed() {
        integer @ -65536..=65536 => integer.to_string(),
        _ if (1e-6..1e9).contains(&float.abs()) => format!("{float:?}"),
        _ => format!("{bits:#x}"),
    }
}

fn operand(operand: &Operand, locks: &[Lock; 4]) -> String {
    let text = match operand.source {
        Source::Gpr(reg) => reg.to_string(),
        Source::Indexed(reg) => format!("R[AR+{}].{}", reg.gpr, channel_name(reg.channel)),
        Source::Cache {
            set,
            index,
            channel,
        } => {
            let lock = locks[usize::from(set)];
            format!(
                "CB{}[{}].{}",
                lock.buffer,
                u16::from(lock.line) * LINE_CONSTANTS + u16::from(index),
                channel_name(channel)
            )
        }
        Source::Inline(bits) => constant(bits),
        Source::Literal(bits) => format!("[{}]", constant(bits)),
        Source::Forward(slot) if usize::from(slot) == TRANS => "PS".into(),
        Source::Forward(slot) => format!("PV.{}", channel_name(slot)),
        Source::Queue => "OQA.pop".into(),
        Source::Parameter(index) => format!("Param{index}"),
        Source::Wave => "HW_WAVE_ID".into(),
        Source::Engine => "SE_ID".into(),
    };
    format!(
        "{}{bar}{text}{bar}",
        when(operand.neg, "-"),
        bar = when(operand.abs, "|")
    )
}

fn instruction(alu: &Alu, locks: &[Lock; 4]) -> String {
    let name = format!(
        "{}{}{}",
        alu.op.name(),
        ["", "*2", "*4", "/2"][usize::from(alu.omod)],
        when(alu.clamp, "_sat")
    );
    let destination = match (alu.write, alu.dst_indexed) {
        (false, _) => "__".into(),
        (true, false) => alu.dst.to_string(),
        (true, true) => operand(&Source::Indexed(alu.dst).into(), locks),
    };
    let operands = std::iter::once(destination)
        .chain(alu.operands.iter().map(|o| operand(o, locks)))
        .join(", ");
    let notes = [
        when(alu.bank_swizzle != 0, format!(" BS:{}", alu.bank_swizzle)),
        when(alu.update_mask, " UPDATE_EXEC_MASK"),
        when(alu.update_predicate, " UPDATE_PRED"),
        alu.predicated.map_or(String::new(), |value| {
            format!(" PRED_SEL:{}", u8::from(value))
        }),
    ];
    format!("{name:<17} {operands}{}", notes.concat())
}

fn fetch(fetch: &Fetch) -> String {
    let (gpr, selects) = fetch.destination();
    let destination = swizzled(gpr, selects);
    match fetch {
        Fetch::Texture(f) => {
            let setters = [
                ("SET_TEXTURE_OFFSETS", SET_OFFSETS),
                ("SET_GRADIENTS_H", SET_GRADIENTS[0]),
                ("SET_GRADIENTS_V", SET_GRADIENTS[1]),
            ];
            let known = TEXTURE_OPS
                .iter()
                .map(|row| (row.0, row.1))
                .chain(setters)
                .find(|row| row.1 == f.opcode);
            let name = known.map_or(format!("TEX_{:#x}", f.opcode), |row| row.0.into());
            let types = f
                .normalized
                .map(|normalized| if normalized { 'N' } else { 'U' })
                .iter()
                .join("");
            let offsets = when(
                f.offsets != [0; 3],
                format!(
                    " OFFSET:{}",
                    f.offsets
                        .map(|bits| (bits << 3).cast_signed() >> 3)
                        .iter()
                        .join(",")
                ),
            );
            let modifier = when(f.modifier != 0, format!(" MOD:{}", f.modifier));
            format!(
                "{name:<17} {destination}, {} RID:{} SID:{} CT:{types}{offsets}{modifier}",
                swizzled(f.src, f.src_select),
                f.resource,
                f.sampler
            )
        }
        Fetch::Vertex(f) => {
            let name = if f.opcode == 14 {
                "GET_BUFFER_RESINFO"
            } else {
                "VFETCH"
            };
            format!(
                "{name:<17} {destination}, {}{} RID:{} FORMAT:{}",
                f.src,
                when(f.offset != 0, format!(" + {}", f.offset)),
                f.buffer,
                f.data_format
            )
        }
    }
}
