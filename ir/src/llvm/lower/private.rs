//! Private arrays. Each word is a slot, so a constant address costs nothing and a variable one is a choice.

use super::address::Address;
use super::emit::Emitter;
use super::origin::Origin;
use super::r600::space;
use super::scalar::Scalar;
use crate::builder::Slot;
use crate::llvm::limits::MAX_PRIVATE_BYTES;
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use crate::{Prim, Term};

/// The first address, which keeps every array apart from the null pointer.
const START: u64 = 16;

/// The arrays of the functions that are running.
#[derive(Default)]
pub struct Private(Vec<Allocation>);

struct Allocation {
    start: u32,
    words: Vec<Slot>,
}

impl Private {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Keeps only the first `count` arrays.
    pub fn release(&mut self, count: usize) {
        self.0.truncate(count);
    }

    /// An `alloca` of `count` elements, if that is a constant.
    pub fn allocate(
        &mut self,
        e: &Emitter,
        ty: &Type,
        count: Option<u64>,
        align: Option<u64>,
        pointer: &Type,
    ) -> Result<Scalar> {
        let Some(count) = count else { refuse!("an `alloca` of a variable size is not supported") };
        if !matches!(pointer, Type::Pointer(space::PRIVATE | space::GENERIC)) {
            refuse!("an `alloca` must be in address space {}", space::PRIVATE);
        }
        let (size, align) = (ty.layout().size.saturating_mul(count), align.unwrap_or(ty.layout().align).max(4));
        let used: u64 = self.0.iter().map(|array| 4 * array.words.len() as u64).sum();
        if size.max(align).saturating_add(used) > MAX_PRIVATE_BYTES {
            refuse!("this `alloca` takes private memory over the limit of {MAX_PRIVATE_BYTES} bytes");
        }
        let end = self.0.last().map_or(START, |last| u64::from(last.start) + 4 * last.words.len() as u64);
        let start = end.next_multiple_of(align) as u32;
        self.0.push(Allocation { start, words: (0..size.div_ceil(4)).map(|_| e.new_slot(e.undef())).collect() });
        Ok(Scalar::pointer(e.word(start), Origin::allocation(self.0.len() - 1)))
    }

    /// The words that an aligned address may name, each with the value that the address's base then has.
    fn candidates(&self, origin: Origin, address: Address) -> Vec<(u32, Slot)> {
        let arrays = self.0.iter().enumerate().filter(|&(n, _)| origin.meets(Origin::allocation(n)));
        let words = arrays.flat_map(|(_, array)| (array.start..).step_by(4).zip(array.words.iter().copied()));
        let reached = words.filter(|&(at, _)| address.known.admits(at));
        reached.map(|(at, slot)| (at.wrapping_sub(address.offset), slot)).collect()
    }

    pub fn read(&self, e: &Emitter, origin: Origin, address: Address) -> Term {
        // The bits of a scaled index are those of the index, which is ready one step sooner.
        let scaled = e.with_constant(Prim::Shl, address.base).filter(|&(_, shift)| shift < 32);
        let (index, shift) = scaled.unwrap_or((address.base, 0));
        let candidates =
            self.candidates(origin, address).into_iter().filter(|(base, _)| base.trailing_zeros() >= shift);
        e.pick(index, &candidates.map(|(base, slot)| (base >> shift, e.get(slot))).collect::<Vec<_>>())
    }

    /// Replaces a word by a function of it.
    pub fn update(&self, e: &Emitter, origin: Origin, address: Address, new: impl Fn(Term) -> Term) {
        let candidates = self.candidates(origin, address);
        for &(base, slot) in &candidates {
            let old = e.get(slot);
            let is_here = || e.op2(Prim::Eq, address.base, base);
            e.set(slot, if candidates.len() == 1 { new(old) } else { e.choose(is_here(), new(old), old) });
        }
    }
}
