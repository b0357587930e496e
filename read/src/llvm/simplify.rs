//! Removes doubles that only carry a value to a float, as C's promotions leave behind.

use super::ast::{Cast, Definition, Instruction, Local, Opcode, Operand};
use super::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

/// The cast that gives a float directly, if this one gives a double without rounding.
fn direct_cast(instruction: &Instruction) -> Option<Cast> {
    let Opcode::Cast(cast) = instruction.opcode else {
        return None;
    };
    let source = instruction.operands[0].ty.element();
    match cast {
        _ if *instruction.ty.element() != Type::Double => None,
        Cast::UiToFp | Cast::SiToFp if source.bits() <= f64::MANTISSA_DIGITS => Some(cast),
        Cast::FpExt if *source == Type::Float => Some(Cast::Bits),
        _ => None,
    }
}

fn narrows(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Cast(Cast::FpTrunc) && *instruction.ty.element() == Type::Float
}

/// Where every use of an exact double narrows it, makes it a float from the start. Each value keeps its block, so
/// what was verified still holds.
pub fn bypass_doubles(definition: &mut Definition) {
    let other_uses = definition
        .instructions()
        .filter(|user| !narrows(user))
        .flat_map(|user| &user.operands);
    let needed: FxHashSet<Local> = other_uses.filter_map(Operand::as_local).collect();
    let bypassed: FxHashMap<Local, Cast> = definition
        .instructions()
        .filter_map(|instruction| instruction.result.zip(direct_cast(instruction)))
        .filter(|(local, _)| !needed.contains(local))
        .collect();
    for instruction in definition
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.instructions)
    {
        if let Some(&cast) = instruction.result.and_then(|local| bypassed.get(&local)) {
            instruction.opcode = Opcode::Cast(cast);
            instruction.ty = instruction.ty.with_element(Type::Float);
        } else if narrows(instruction)
            && instruction.operands[0]
                .as_local()
                .is_some_and(|x| bypassed.contains_key(&x))
        {
            instruction.opcode = Opcode::Cast(Cast::Bits);
            instruction.operands[0].ty = instruction.ty.clone();
        }
    }
}
