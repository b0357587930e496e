//! From a program to its bytes: the control flow, then each clause.

use super::code::*;
use super::fields::*;
use super::table::Flags;
use crate::Generation;
use radsat_ir::Index;

/// Encodes a legal program whose clauses use two locks at most.
pub fn encode(program: &Program, generation: Generation) -> Vec<u8> {
    let mut words = vec![0; program.cf.len()];
    for (at, cf) in program.cf.entries() {
        let ends = at.index() + 1 == program.cf.len() && generation != Generation::Cayman;
        let barrier = !program.overlapping.contains(&at);
        let valid_pixel_mode = program.for_valid_pixels.contains(&at);
        let common = |opcode| CfCommon {
            opcode,
            ends,
            valid_pixel_mode,
            barrier,
        };
        words[at.index()] = match cf {
            Cf::Alu(clause) => alu_clause(clause, barrier, &mut words, generation),
            Cf::Fetch {
                vertex_cache,
                fetches,
            } => {
                words.resize(words.len().next_multiple_of(2), 0);
                let (address, count) = (words.len() as u32, fetches.len() as u8 - 1);
                words.extend(
                    fetches
                        .iter()
                        .map(|&f| fetch(f, generation))
                        .flat_map(|bits| [bits as u64, (bits >> 64) as u64]),
                );
                CfWord {
                    common: common(if *vertex_cache { CF_VTX } else { CF_TEX }),
                    address,
                    pops: 0,
                    count,
                }
                .pack(generation)
            }
            Cf::Control { op, target, pops } => CfWord {
                common: common(*op as u8),
                address: target.index() as u32,
                pops: *pops,
                count: 0,
            }
            .pack(generation),
            Cf::Export(_) | Cf::Stream(_) | Cf::Rat(_) => {
                let mut word = write(cf, generation);
                word.common = common(word.common.opcode);
                word.pack(generation)
            }
        } as u64;
    }
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn fetch(fetch: Fetch, generation: Generation) -> u128 {
    match fetch {
        Fetch::Texture(fetch) => fetch.pack(generation),
        Fetch::Vertex(fetch) => fetch.pack(generation),
    }
}

fn write(cf: &Cf, generation: Generation) -> WriteWord {
    let (first_stream, export_opcode) = write_opcodes(generation);
    let with = |opcode| WriteWord {
        common: CfCommon {
            opcode,
            ..CfCommon::default()
        },
        ..WriteWord::default()
    };
    match *cf {
        Cf::Export(Export {
            kind,
            index,
            gpr,
            selects,
            burst,
            done,
        }) => {
            let components = selects
                .iter()
                .rev()
                .fold(0, |bits, &select| bits << 3 | u16::from(select));
            let word = with(export_opcode + u8::from(done));
            WriteWord {
                base: index,
                kind: kind as u8,
                gpr,
                element_size: 3,
                components,
                burst: burst - 1,
                ..word
            }
        }
        Cf::Stream(Stream {
            buffer,
            offset,
            gpr,
            mask,
        }) => WriteWord {
            base: offset,
            gpr,
            components: u16::from(mask) << 12 | 0xfff,
            ..with(first_stream + buffer)
        },
        Cf::Rat(rat) => WriteWord {
            base: u16::from(rat.opcode) << 4 | u16::from(rat.target),
            kind: if rat.acknowledged { 3 } else { 1 },
            gpr: rat.data,
            index_gpr: rat.index,
            components: u16::from(rat.mask) << 12,
            mark: rat.acknowledged,
            ..with(if rat.cached { CF_RAT } else { CF_RAT_UNCACHED })
        },
        _ => unreachable!("only writes have this format"),
    }
}

fn alu_clause(
    clause: &AluClause,
    barrier: bool,
    words: &mut Vec<u64>,
    generation: Generation,
) -> u128 {
    assert!(
        clause.locks[2..].iter().all(|lock| lock.lines == 0),
        "the encoder writes no ALU_EXTENDED"
    );
    let address = words.len();
    for group in &clause.groups {
        let literals = group.literals();
        for (n, alu) in group.0.iter().enumerate() {
            words.push(
                AluWord {
                    last: n + 1 == group.0.len(),
                    ..alu_word(alu, &literals, generation)
                }
                .pack(generation) as u64,
            );
        }
        words.extend(literals.chunks(2).map(|pair| {
            pair.iter()
                .rev()
                .fold(0, |word, &bits| word << 32 | u64::from(bits))
        }));
    }
    let (count, locks) = (
        (words.len() - address - 1) as u8,
        [clause.locks[0], clause.locks[1]],
    );
    ClauseWord {
        opcode: clause.kind as u8,
        address: address as u32,
        count,
        locks,
        waterfall: false,
        barrier,
    }
    .pack(generation)
}

fn alu_word(alu: &Alu, literals: &[u32], generation: Generation) -> AluWord {
    let mut sources = [SourceField::default(); 3];
    for (field, operand) in sources.iter_mut().zip(&alu.operands) {
        let (selector, channel) = source(operand.source, alu.dst.channel, literals);
        *field = SourceField {
            selector,
            channel,
            indexed: matches!(operand.source, Source::Indexed(_)),
            neg: operand.neg,
            abs: operand.abs,
        };
    }
    let (is_op3, opcode, dst_gpr) = match alu.op {
        AluOp::Plain(row) => (
            row.flags.contains(Flags::OP3),
            row.opcode(generation),
            alu.dst.gpr,
        ),
        AluOp::Lds(row) => (true, LDS_CARRIER, row.opcode),
    };
    AluWord {
        sources,
        predicate: alu.predicated.map_or(0, |value| 2 + u8::from(value)),
        last: false,
        is_op3,
        opcode,
        bank_swizzle: alu.bank_swizzle,
        dst_gpr,
        dst_indexed: alu.dst_indexed,
        dst_channel: alu.dst.channel,
        clamp: alu.clamp,
        update_mask: alu.update_mask,
        update_predicate: alu.update_predicate,
        write: alu.write,
        omod: alu.omod,
    }
}

fn source(source: Source, slot: u8, literals: &[u32]) -> (u16, u8) {
    let place = |list: &[u32], bits| {
        list.iter()
            .position(|&known| known == bits)
            .expect("the constant is listed")
    };
    match source {
        Source::Gpr(reg) | Source::Indexed(reg) => (reg.gpr.into(), reg.channel),
        Source::Cache {
            set,
            index,
            channel,
        } => (
            selector::CACHE[usize::from(set)] + u16::from(index),
            channel,
        ),
        Source::Inline(bits) => (selector::INLINE + place(&INLINE_CONSTANTS, bits) as u16, 0),
        Source::Literal(bits) => (selector::LITERAL, place(literals, bits) as u8),
        Source::Forward(slot) if usize::from(slot) == TRANS => (selector::PS, 0),
        Source::Forward(slot) => (selector::PV, slot),
        Source::Queue => (selector::QUEUE, 0),
        Source::Parameter(index) => (selector::PARAMETER + u16::from(index), slot),
        Source::Wave => (selector::WAVE, 0),
        Source::Engine => (selector::ENGINE, 0),
    }
}
