//! The memory that a pointer into each address space means.

use crate::llvm::lower::Lowerer;
use crate::llvm::lower::memory::Region;
use crate::llvm::lower::provenance::Provenance;
use crate::llvm::lower::scalar::Scalar;
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_convention::llc::space::*;
use radsat_ir::effect::Space;

impl Lowerer<'_> {
    pub(in crate::llvm::lower) fn region(&self, pointer: &Scalar, ty: &Type) -> Result<Region> {
        let (Some(space), features) = (ty.space(), self.features()) else {
            refuse!("{ty} is not a pointer")
        };
        Ok(match space {
            GENERIC | GLOBAL | CONSTANT => return self.traced_region(pointer.provenance, space),
            LOCAL if features.local_bytes == 0 => {
                refuse!("{} has no local memory (LDS)", features.chip)
            }
            LOCAL => Region::Memory(Space::Local),
            // No private object exists before a kernel starts, so an argument reaches none and using it is undefined.
            PRIVATE => Region::Private(pointer.provenance),
            ARGUMENTS => Region::Memory(Space::Constant(0)),
            FIRST_BUFFER..=LAST_BUFFER => {
                Region::Memory(Space::Constant((space - FIRST_BUFFER) as u8))
            }
            _ => refuse!("address space {space} is not supported"),
        })
    }

    /// For the spaces that span several kinds of memory, of which the hardware must be told one.
    fn traced_region(&self, provenance: Provenance, space: u32) -> Result<Region> {
        let in_table = provenance.meets(Provenance::TABLE) && self.objects.has_constants_in(space);
        let in_private =
            provenance.meets(Provenance::PRIVATE) && space == GENERIC && self.private.count() > 0;
        match (provenance.meets(Provenance::EXTERNAL), in_table, in_private) {
            (_, false, false) if self.features().global_memory => Ok(Region::Memory(Space::Global)),
            (_, false, false) => refuse!("{} has no global memory", self.features().chip),
            (false, true, false) => Ok(Region::Memory(Space::Table)),
            (false, false, true) => Ok(Region::Private(provenance)),
            _ => refuse!(
                "cannot tell whether this pointer is to a constant table, a private array or global memory"
            ),
        }
    }

    /// `addrspacecast`. There are no flat addresses, so only global memory can be named through another space.
    pub(in crate::llvm::lower) fn change_space(
        &self,
        pointer: &Scalar,
        from: &Type,
        to: &Type,
    ) -> Result<Scalar> {
        let keeps_meaning = matches!(to.space(), Some(GENERIC | GLOBAL | CONSTANT))
            && self.region(pointer, from)? == Region::Memory(Space::Global);
        if !keeps_meaning {
            refuse!(
                "a cast from {from} to {to} is not supported: only pointers to global memory can change space"
            );
        }
        Ok(Scalar::pointer(pointer.low(), Provenance::EXTERNAL))
    }
}
