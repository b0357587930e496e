//! The shortest encoding of an instruction whose registers are known.

use radsat_isa::si::code::{Code, Field, Home, Inst};
use radsat_isa::si::format::Format;
use radsat_isa::si::table::Row;

pub fn shrink(inst: Inst) -> Inst {
    let literal = inst[Field::Literal] as i32;
    if inst.is("s_mov_b32") && inst.has_literal() && literal != 0 && i16::try_from(literal).is_ok()
    {
        return Inst::of("s_movk_i32", &[Code(inst[Field::Dst] as u16)])
            .with(Field::Offset, literal as u32 & 0xffff);
    }
    if inst.format != Format::Vop3
        || [Field::Abs, Field::Clamp, Field::Omod]
            .into_iter()
            .any(|field| inst.has(field))
    {
        return inst;
    }
    let (row, is_swapped) = match inst[Field::Neg] {
        0 if inst.is("v_mad_f32") => (Row::named("v_mac_f32"), false),
        0 => (inst.row, false),
        negated @ (1 | 2) if inst.is("v_add_f32") => (Row::named("v_sub_f32"), negated == 1),
        _ => return inst,
    };
    short(&inst, row, is_swapped)
        .or_else(|| short(&inst, row.mirror()?, !is_swapped))
        .unwrap_or(inst)
}

/// The same results and operands in a row's own encoding, if each can stand where that has it.
fn short(long: &Inst, row: &'static Row, is_swapped: bool) -> Option<Inst> {
    let (mut inst, mut operands) = (Inst::new(row), long.operands());
    if is_swapped {
        operands.swap(0, 1);
    }
    let slots = inst.results().into_iter().chain(inst.operands());
    let pairs: Vec<_> = slots
        .zip(
            long.results()
                .into_iter()
                .chain(operands)
                .map(|slot| long.code(&slot)),
        )
        .collect();
    for (slot, code) in &pairs {
        (!matches!(slot.home, Home::Vector(_)) || code.as_vector().is_some())
            .then(|| inst.set(slot, *code))?;
    }
    (row.format != Format::Vop3 && pairs.iter().all(|(slot, code)| inst.code(slot) == *code))
        .then_some(inst)
}
