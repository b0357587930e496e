//! Undoes two faults of llc, so that the rest of the code that they spoil can be checked.

use crate::support::change_effects;
use radsat_ir::Function;
use radsat_ir::effect::{Action, Space};
use radsat_isa::Generation;
use radsat_isa::elf::Binary;

/// F1. If the code is one ALU instruction with its clause straight after it, points it at the clause and adds an end.
pub fn end_lone_clause(binary: &mut Binary, generation: Generation) -> bool {
    const NOP_THAT_ENDS: u64 = 0x8020_0000 << 32;
    const CF_END: u64 = 0x8800_0000 << 32;
    let (first, clause) = binary
        .code
        .split_first_chunk()
        .expect("there is an instruction");
    let first = u64::from_le_bytes(*first);
    let is_lone = first >> 61 & 1 == 1
        && first & 0x3f_ffff == 0
        && 8 * ((first >> 50 & 0x7f) + 1) == clause.len() as u64;
    if is_lone {
        let end = if generation == Generation::Cayman {
            CF_END
        } else {
            NOP_THAT_ENDS
        };
        binary.code = [&(first | 2).to_le_bytes(), &end.to_le_bytes(), clause].concat();
    }
    is_lone
}

/// F6. Moves the source's writes to four times their address, where llc's atomics land.
pub fn scale_global_writes(function: &mut Function) {
    change_effects(&mut function.body, &|effect| {
        if let Action::Store(access) | Action::Atomic(access, _) = &mut effect.action
            && access.space == Space::Global
        {
            access.unit *= 4;
        }
    });
}
