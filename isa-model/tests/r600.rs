//! The encoding and the legality rules.

use itertools::Itertools;
use quickcheck::{Gen, QuickCheck};
use radsat_ir::program::Convention;
use radsat_ir::world::{Fill, World};
use radsat_isa::r600::code::*;
use radsat_isa::r600::effects::Bindings;
use radsat_isa::r600::legality::{Severity, check, stack_size};
use radsat_isa::r600::simulate::{RunError, simulate};
use radsat_isa::r600::table::{Flags, LdsRow, Row, Slots};
use radsat_isa::r600::{decode, encode};
use radsat_isa::{Assumed, Chip, Generation};

fn gpr(gpr: u8, channel: u8) -> Source {
    Source::Gpr(Reg { gpr, channel })
}

fn alu(generation: Generation, name: &str, channel: u8, sources: &[Source]) -> Alu {
    let op = AluOp::Plain(Row::named(generation, name).unwrap());
    Alu {
        write: op.flags().contains(Flags::OP3),
        ..Alu::new(op, channel, sources.iter().copied().map(Operand::from))
    }
}

fn program(groups: Vec<Vec<Alu>>, generation: Generation) -> Program {
    let locks = [
        Lock {
            buffer: 0,
            line: 0,
            lines: 1,
        },
        Lock::default(),
        Lock::default(),
        Lock::default(),
    ];
    let clause = AluClause {
        kind: ClauseKind::Plain,
        locks,
        groups: groups.into_iter().map(Group).collect(),
    };
    let end = Cf::control(if generation == Generation::Cayman {
        Control::End
    } else {
        Control::Nop
    });
    Program {
        cf: [Cf::Alu(clause), end].into_iter().collect(),
        ..Program::default()
    }
}

/// What the simulator says of an Evergreen clause.
fn refusal(groups: Vec<Vec<Alu>>) -> String {
    let (chip, mut world) = (
        Chip::named("redwood").unwrap(),
        World::new(0, 1, Fill::Floats),
    );
    match simulate(
        &program(groups, chip.generation),
        chip,
        Bindings::plain(Convention::Llc),
        &mut world,
    ) {
        Err(RunError::Illegal(finding)) => finding.message,
        other => format!("{other:?}"),
    }
}

#[test]
fn the_simulator_refuses_illegal_groups() {
    let op = |name, channel, sources: &[Source]| alu(Generation::Evergreen, name, channel, sources);
    let cached = |index| Source::Cache {
        set: 0,
        index,
        channel: 0,
    };
    let literals = |channel, first| {
        op(
            "MULADD",
            channel,
            &[first, first + 1, first + 2].map(Source::Literal),
        )
    };
    let read = Alu::new(
        AluOp::Lds(LdsRow::with_opcode(0x32).unwrap()),
        0,
        [gpr(0, 0).into()],
    );
    let cases = [
        (
            vec![
                op("ADD", 0, &[gpr(0, 0), gpr(1, 0)]),
                op("ADD", 1, &[gpr(2, 0), gpr(3, 0)]),
            ],
            "bank swizzles",
        ),
        (
            vec![
                op("RECIP_IEEE", 0, &[gpr(0, 0)]),
                op("SQRT_IEEE", 1, &[gpr(0, 0)]),
            ],
            "one slot",
        ),
        (vec![op("MULADD", 0, &[0, 1, 2].map(cached))], "two halves"),
        (vec![op("MOV", 0, &[cached(16)])], "locked lines"),
        (vec![literals(0, 10), literals(1, 20)], "four literals"),
        (vec![op("MOV", 0, &[Source::Forward(0)])], "PV or PS"),
        (vec![op("MOV", 0, &[Source::Queue])], "popped while empty"),
        (vec![read], "not popped"),
        (vec![op("FMA", 0, &[gpr(0, 0); 3])], "no FMA"),
        (vec![op("DOT4", 0, &[gpr(0, 0); 2])], "lacks its partners"),
    ];
    for (group, cause) in cases {
        let message = refusal(vec![group]);
        assert!(message.contains(cause), "{message}");
    }
    assert!(refusal(vec![vec![op("MOV", 0, &[gpr(0, 0)])]; 129]).contains("128 slots"));
    assert!(refusal(vec![vec![op("MOV", 0, &[gpr(0, 0)])]; 128]).starts_with("Ok"));
}

#[test]
fn three_operands_in_the_trans_slot_need_an_assumption_before_evergreen() {
    let severities = |name| {
        let chip = Chip::named(name).unwrap();
        let sources = [gpr(0, 0), gpr(0, 1), gpr(0, 2)];
        let mut group = Group(vec![
            alu(chip.generation, "MOV", 0, &sources[..1]),
            alu(chip.generation, "MULADD_IEEE", 0, &sources),
        ]);
        group.choose_swizzles(chip.generation).unwrap();
        check(&program(vec![group.0], chip.generation), chip)
            .iter()
            .map(|finding| finding.severity)
            .collect_vec()
    };
    assert_eq!(
        ["rv670", "rv770", "cypress"].map(severities),
        [vec![Severity::Needs(Assumed::OP3_IN_TRANS)], vec![], vec![]]
    );
}

#[test]
fn a_pushed_mask_inside_a_loop_takes_each_chip_its_own_stack() {
    let cf = [Control::LoopStart, Control::Push]
        .map(Cf::control)
        .into_iter()
        .collect();
    let program = Program {
        cf,
        ..Program::default()
    };
    assert_eq!(
        ["r600", "rv730", "cedar", "redwood", "cayman"]
            .map(|name| stack_size(&program, Chip::named(name).unwrap())),
        [2, 3, 3, 2, 2]
    );
}

#[test]
fn every_row_has_its_own_opcode_and_reads_back() {
    for generation in Generation::ALL {
        // The chains of two and of three are one instruction.
        let rows = Row::all(generation)
            .filter(|row| row.slots(generation) != Slots::Chain || row.operands == 4)
            .collect_vec();
        assert!(
            rows.iter()
                .map(|row| (row.flags.contains(Flags::OP3), row.opcode(generation)))
                .all_unique()
        );
        for row in rows {
            let sources = [gpr(5, 1), Source::Literal(77), Source::Inline(1)];
            let written = program(
                vec![vec![alu(
                    generation,
                    &row.name,
                    2,
                    &sources[..row.sources()],
                )]],
                generation,
            );
            assert_eq!(
                decode(&encode(&written, generation), generation),
                Ok(written),
                "{}",
                row.name
            );
        }
    }
}

#[test]
fn an_instruction_that_decodes_encodes_to_the_same_meaning() {
    fn holds(word: u64, generation: u8) -> bool {
        let generation = Generation::ALL[usize::from(generation % 4)];
        let mut code = encode(
            &program(
                vec![vec![alu(generation, "MOV", 0, &[gpr(0, 0)])]],
                generation,
            ),
            generation,
        );
        // Keeps the last-in-group bit, and clears those of indexing, which would mostly be refused.
        let word =
            (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1 << 31) & !(7 << 26 | 3 << 8 | 3 << 21);
        code[16..].copy_from_slice(&word.to_le_bytes());
        let Ok(program) = decode(&code, generation) else {
            return true;
        };
        decode(&encode(&program, generation), generation) == Ok(program)
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(5000)
        .quickcheck(holds as fn(_, _) -> bool);
}

#[test]
fn a_clear_barrier_bit_is_read_but_is_not_safe() {
    let chip = Chip::named("rv730").unwrap();
    let mut code = encode(
        &program(
            vec![vec![alu(chip.generation, "MOV", 0, &[gpr(0, 0)])]],
            chip.generation,
        ),
        chip.generation,
    );
    code[7] &= 0x7f;
    let decoded = decode(&code, chip.generation).unwrap();
    assert_eq!(encode(&decoded, chip.generation), code);
    assert_eq!(
        check(&decoded, chip)
            .iter()
            .map(|finding| finding.severity)
            .collect_vec(),
        [Severity::Unsafe]
    );
}
