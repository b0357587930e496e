//! Pointers of two words. A constant part is added last, so that an access can take it off again.

use super::Si;

use crate::llvm::ast::{Instruction, Marks};
use crate::llvm::lower::address::SEARCH_DEPTH;
use crate::llvm::lower::emit::Emitter;
use crate::llvm::lower::provenance::Provenance;
use crate::llvm::lower::scalar::{Scalar, Value};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_convention::llc::space::{CONSTANT, GENERIC, GLOBAL, SHORT_CONSTANT};
use radsat_ir::Prim::*;
use radsat_ir::eval::{SIGN, TRUE};
use radsat_ir::launch::Symbol;
use radsat_ir::{Input, Term};

impl Emitter {
    pub(super) fn offset_pointer(&self, base: [Term; 2], offset: i64) -> Scalar {
        self.add(&Scalar::pair(base), &self.integer(offset.into(), 64))
    }

    pub fn table_start(&self) -> [Term; 2] {
        [Symbol::TableLow, Symbol::TableHigh].map(|symbol| self.input(Input::Symbol(symbol)))
    }

    pub fn table_pointer(&self, offset: u32) -> Scalar {
        Scalar {
            provenance: Provenance::TABLE,
            ..self.offset_pointer(self.table_start(), offset.into())
        }
    }

    /// A number of two words as a variable part and a constant.
    pub(super) fn split_pair(&self, mut words: [Term; 2]) -> ([Term; 2], i64) {
        if let [Some(low), Some(high)] = words.map(|word| self.as_const(word)) {
            return ([self.word(0); 2], i64::from(high) << 32 | i64::from(low));
        }
        let mut offset = 0;
        for _ in 0..SEARCH_DEPTH {
            let Some((rest, added)) = self.last_addend(words) else {
                break;
            };
            (words, offset) = (rest, offset + added);
        }
        (words, offset)
    }

    fn last_addend(&self, [low, high]: [Term; 2]) -> Option<([Term; 2], i64)> {
        if self.is_zero(high) {
            let (base, offset) = self.split_offset(low, SEARCH_DEPTH);
            if offset != 0 && self.largest(base).checked_add(offset).is_some() {
                return Some(([base, high], offset.into()));
            }
        }
        let (base, added) = self.with_constant(Add, low)?;
        let carry = self.op2(Carry, base, added);
        let rest = match self.operation(high) {
            _ if high == carry => self.word(0),
            Some((Add, args)) if args[1] == carry => args[0],
            Some((Add, args)) if args[0] == carry => args[1],
            _ => return None,
        };
        Some(match (self.with_constant(Add, rest), self.as_const(rest)) {
            (Some((rest, TRUE)), _) if added >= SIGN => ([base, rest], (added as i32).into()),
            (_, Some(TRUE)) if added >= SIGN => ([base, self.word(0)], (added as i32).into()),
            _ => ([base, rest], added.into()),
        })
    }

    /// `getelementptr`, from its indices with their strides and the offset of its fields.
    pub fn long_element_pointer(
        &self,
        pointer: &Scalar,
        indices: &[(&Scalar, u32)],
        fields: u32,
    ) -> Scalar {
        let (mut base, mut offset) = self.split_pair(pointer.halves());
        for &(index, stride) in indices {
            let (variable, constant) = self.split_pair(self.resize(index, 64, true).halves());
            let scaled = self.multiply(&Scalar::pair(variable), &self.integer(stride.into(), 64));
            base = self.add(&Scalar::pair(base), &scaled).halves();
            offset = offset.wrapping_add(constant.wrapping_mul(stride.into()));
        }
        Scalar {
            provenance: pointer.provenance,
            ..self.offset_pointer(base, offset.wrapping_add(fields.into()))
        }
    }
}

impl Si<'_> {
    pub fn element_pointers(
        self,
        pointee: &Type,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Result<Value> {
        let ty = instruction.ty.element();
        if ty.bits() > 64 {
            refuse!("`getelementptr` on a {ty} is not supported");
        }
        let mut pointers = self.e.element_pointers(pointee, instruction, operands);
        // radeonsi marks a descriptor's address so. Its index may come from a vector register, but it cannot.
        for pointer in pointers.iter_mut().filter(|_| {
            ty.space() == Some(SHORT_CONSTANT) && instruction.marks.contains(Marks::UNIFORM)
        }) {
            let (base, offset) = self.e.split_offset(pointer.low(), SEARCH_DEPTH);
            pointer.words[0] = self.e.op2(
                Add,
                self.interface.lanes.borrow_mut().first(self.e, base),
                offset,
            );
        }
        if ty.space() == Some(SHORT_CONSTANT) && instruction.marks.contains(Marks::IN_BOUNDS) {
            self.interface
                .in_bounds
                .borrow_mut()
                .extend(pointers.iter().map(Scalar::low));
        }
        Ok(pointers)
    }

    /// `addrspacecast`. There are no flat addresses, so only global memory can be named through another space.
    pub fn change_space(self, pointer: &Scalar, from: &Type, to: &Type) -> Result<Scalar> {
        let is_global = |ty: &Type| {
            matches!(
                ty.space(),
                Some(GENERIC | GLOBAL | CONSTANT | SHORT_CONSTANT)
            )
        };
        if !is_global(from) || !is_global(to) {
            refuse!(
                "a cast from {from} to {to} is not supported: only pointers to global memory can change space"
            );
        }
        let high = pointer
            .words
            .get(1)
            .copied()
            .unwrap_or_else(|| self.e.word(self.interface.high_bits));
        Ok(Scalar {
            provenance: pointer.provenance,
            ..self
                .e
                .resize(&Scalar::pair([pointer.low(), high]), to.bits(), false)
        })
    }
}
