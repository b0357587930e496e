//! Which object a pointer may point into. An address alone does not say: tables, buffers and private arrays overlap.

use super::Lowerer;
use crate::llvm::ast::{Cast, Instruction, Opcode, Operand, OperandKind};
use rustc_hash::FxHashSet;

/// A set of objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provenance(u64);

impl Provenance {
    pub const NONE: Provenance = Provenance(0);
    pub const ANY: Provenance = Provenance(u64::MAX);
    /// Memory that the caller provides.
    pub const EXTERNAL: Provenance = Provenance(1);
    pub const TABLE: Provenance = Provenance(2);
    /// Any private array.
    pub const PRIVATE: Provenance = Provenance(!3);

    /// One private array. The late ones share a bit, which costs only precision.
    pub fn allocation(number: usize) -> Provenance {
        Provenance(1 << (number + 2).min(63))
    }

    pub fn union(self, other: Provenance) -> Provenance {
        Provenance(self.0 | other.0)
    }

    pub fn meets(self, other: Provenance) -> bool {
        self.0 & other.0 != 0
    }
}

/// The operands from which an instruction's pointer is derived, if it is no more than that.
fn derives_from<'i>(instruction: &'i Instruction<'i>) -> Option<&'i [Operand<'i>]> {
    match instruction.opcode {
        Opcode::Phi(_) => Some(&instruction.operands),
        Opcode::Select => Some(&instruction.operands[1..]),
        Opcode::GetElementPtr(_) | Opcode::Cast(Cast::Bits) | Opcode::Freeze => {
            Some(&instruction.operands[..1])
        }
        _ => None,
    }
}

impl Lowerer<'_> {
    /// The provenance of a phi, found in the text because some of its operands have not been lowered yet.
    pub(super) fn trace_provenance(&self, phi: &Instruction) -> Provenance {
        if !phi.ty.is_pointer() {
            return Provenance::ANY;
        }
        let (frame, mut seen, mut provenance) =
            (self.frame(), FxHashSet::default(), Provenance::NONE);
        let mut work: Vec<&Operand> = phi.operands.iter().collect();
        while let Some(operand) = work.pop() {
            let (producer, known) = match &operand.kind {
                OperandKind::Local(local) if !seen.insert(*local) => continue,
                OperandKind::Local(local) => (
                    frame.producers.get(local).copied(),
                    frame.values[*local].first(),
                ),
                OperandKind::Expression(expression) => (Some(&**expression), None),
                OperandKind::Global(name) => {
                    provenance = provenance.union(
                        self.objects
                            .address(&self.e, name)
                            .map_or(Provenance::ANY, |x| x.provenance),
                    );
                    continue;
                }
                _ => continue,
            };
            // Parameters and allocations are settled before any phi runs; other values may be from an earlier pass.
            let is_settled =
                producer.is_none_or(|producer| matches!(producer.opcode, Opcode::Alloca(..)));
            match producer.and_then(derives_from) {
                Some(operands) => work.extend(operands),
                None => {
                    provenance = provenance.union(
                        known
                            .filter(|_| is_settled)
                            .map_or(Provenance::ANY, |x| x.provenance),
                    )
                }
            }
        }
        provenance
    }
}
