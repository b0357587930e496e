//! Makes one instruction of two loads, or two stores, of local memory that have one address register.
//!
//! `ds_read2` and `ds_write2` take two offsets of eight bits, which count elements or 64s of them. The two accesses need
//! not be neighbours in memory, but nothing that they conflict with may lie between them.

use super::graph::{Graph, Kind, Op, OpId};
use radsat_ir::effect::Width;
use radsat_ir::transfer::Operation;
use radsat_isa::si::code::{Field, Inst};
use radsat_isa::si::format::Format;
use radsat_isa::si::memory::{Access, Variant};

/// How many elements each step of an offset can stand for.
const STRIDES: [u8; 2] = [1, 64];
/// How many later accesses are looked at for a partner.
const REACH: usize = 16;

/// Works on operations that have their instructions.
pub fn pair(graph: &mut Graph, live: &[OpId]) {
    let mut singles =
        Vec::from_iter((live.iter().copied()).filter(|&op| single(&graph.ops[op]).is_some()));
    singles.reverse();
    while let Some(first) = singles.pop() {
        let mut near = singles.iter().enumerate().rev().take(REACH);
        let found = near.find_map(|(n, &second)| Some((n, paired(graph, first, second)?)));
        if let Some((n, inst)) = found {
            join(graph, first, singles.remove(n), inst);
        }
    }
}

/// What a plain load or store of local words does, and its offset.
fn single(op: &Op) -> Option<(Access, u32)> {
    let Kind::Inst(inst) = &op.kind else {
        return None;
    };
    let access = inst.row.access.filter(|it| it.variant == Variant::Plain)?;
    let moves_words = matches!(
        access.operation,
        Operation::Load(Width::Word) | Operation::Store(Width::Word)
    );
    (inst.format == Format::Ds && moves_words && !op.effect?.volatile)
        .then(|| (access, inst[Field::Offset]))
}

/// The instruction that does both accesses, if there is one and they may be made together. Their offsets differ, so one
/// has been folded, and selection has shown the base not to be negative.
fn paired(graph: &Graph, first: OpId, second: OpId) -> Option<Inst> {
    let (a, b) = (&graph.ops[first], &graph.ops[second]);
    let [(access, low), (other, high)] = [single(a)?, single(b)?];
    let is_next = match access.operation {
        Operation::Load(_) => a.after == b.after,
        _ => {
            b.after.contains(&first)
                && b.after
                    .iter()
                    .all(|op| *op == first || a.after.contains(op))
        }
    };
    let is_alike = (access, a.operands[0], a.latest) == (other, b.operands[0], b.latest);
    (is_next && is_alike && low != high).then_some(())?;
    STRIDES.into_iter().find_map(|stride| {
        let step = 4 * u32::from(access.words) * u32::from(stride);
        let count = |offset: u32| {
            u8::try_from(offset / step)
                .ok()
                .filter(|_| offset.is_multiple_of(step))
        };
        let offsets = u16::from_le_bytes([count(low)?, count(high)?]);
        let variant = Variant::Twice { stride };
        let row = Access { variant, ..access }.row(Format::Ds)?;
        Some(Inst::new(row).with(Field::Offset, offsets.into()))
    })
}

fn join(graph: &mut Graph, first: OpId, second: OpId, inst: Inst) {
    let absorbed = graph.ops[second].clone();
    let both = &mut graph.ops[first];
    // The operands are the address, the data and M0.
    both.operands.pop();
    both.operands.extend(absorbed.operands[1..].iter().copied());
    both.results.extend(absorbed.results.iter().copied());
    both.serves.extend(absorbed.effect.map(|effect| effect.id));
    both.kind = Kind::Inst(Box::new(inst));
    for &value in &absorbed.results {
        graph.values[value].op = first;
    }
    graph.roots.retain(|&op| op != second);
    let later = graph.ops.iter_mut().flat_map(|op| &mut op.after);
    later.filter(|op| **op == second).for_each(|op| *op = first);
}
