//! Spilled registers. A slot of scratch memory is the lane's own, and only active lanes store to it, so it behaves as a
//! vector register does. An instruction that a hint names is read as a move to or from one, once its descriptor and its
//! offsets are shown to be exactly that slot's. The source's own arrays lie below every slot.

use super::Lifter;
use crate::lift::{Fault, Pc};
use radsat_ir::launch::{SCRATCH_FLAGS, Symbol};
use radsat_ir::{Domain, Index, Input, Term};
use radsat_isa::si::code::{Code, Field, Inst, Position};
use radsat_isa::si::spill::{Area, Source, SpillSlot};
use radsat_isa::si::step::{self, Host};

const STORE: &str = "buffer_store_dword";
const LOAD: &str = "buffer_load_dword";

impl Lifter<'_, '_> {
    pub(super) fn spilled_at(&self, at: Position) -> Option<SpillSlot> {
        self.hints?.spills.get(&Pc::new(at.index())).copied()
    }

    /// The slot that an instruction stores to.
    pub(super) fn stored_at(&self, at: Position) -> Option<Code> {
        let slot = self
            .spilled_at(at)
            .filter(|_| self.listing.program[at].is(STORE));
        slot.map(SpillSlot::code)
    }

    fn scratch_address(&mut self) -> [Term; 2] {
        [Symbol::ScratchLow, Symbol::ScratchHigh]
            .map(|half| self.store().input(Input::Symbol(half)))
    }

    /// The load by which code that spills follows the pointer that it is given, if that is its convention.
    pub(super) fn loads_scratch_address(&mut self, inst: &Inst, at: Position) -> bool {
        self.hints.is_some_and(|hints| !hints.spills.is_empty())
            && Area::of(self.listing.signature).descriptor == Source::Pointer
            && inst.is("s_load_dwordx2")
            && (inst.has(Field::Immediate) && !inst.has(Field::Offset))
            && self.hinted(at).next().is_none()
            && step::field(inst, Field::Base, &mut self.lane(inst)) == self.start.pair(Code(0))
    }

    pub(super) fn take_scratch_address(&mut self, to: Code) {
        let address = self.scratch_address();
        self.state.set_pair(to, address);
    }

    /// The descriptor of scratch memory, and the wavefront's offset in it.
    fn scratch_operands(&mut self, area: Area) -> Vec<Term> {
        let flags = SCRATCH_FLAGS.map(|bits| self.store().constant(bits));
        let descriptor = match area.descriptor {
            Source::Whole => [Code(0), Code(2)].map(|code| self.start.pair(code)),
            Source::Address => [self.start.pair(Code(0)), flags],
            Source::Linked | Source::Pointer => [self.scratch_address(), flags],
        };
        [descriptor.as_flattened(), &[self.start.get(area.offset)]].concat()
    }

    pub(super) fn spill(&mut self, inst: &Inst, slot: SpillSlot) -> Result<(), Fault> {
        let options = [Field::Idxen, Field::Addr64, Field::Tfe, Field::Lds];
        if !(inst.is(STORE) || inst.is(LOAD)) || options.iter().any(|&field| inst.has(field)) {
            return Err("it neither stores nor reloads a spilled register".into());
        }
        let (area, guard) = (Area::of(self.listing.signature), self.guard());
        let fields = [Field::Base, Field::Src0, Field::Address];
        let found = fields
            .map(|field| step::field(inst, field, &mut self.lane(inst)))
            .concat();
        let mut wanted = self.scratch_operands(area);
        let rest = area.byte(slot).checked_sub(inst[Field::Offset]);
        match rest.filter(|&rest| rest == 0 || inst.has(Field::Offen)) {
            Some(rest) => {
                wanted.extend(inst.has(Field::Offen).then(|| self.store().constant(rest)))
            }
            None => return Err("its offset is not that of its slot".into()),
        }
        let is_there = self.store().all_equal(&found, &wanted);
        self.writer.require(
            guard,
            is_there,
            "it may not reach its slot of scratch memory",
        );
        let register = Code::vector(inst[Field::Dst] as u16);
        let (to, from) = if inst.is(STORE) {
            (slot.code(), register)
        } else {
            (register, slot.code())
        };
        let is_whole = self.has_quads(inst) && self.state.is_whole[usize::from(from.0)];
        let word = self.lane(inst).register(from);
        self.write(to, word, is_whole);
        Ok(())
    }
}
