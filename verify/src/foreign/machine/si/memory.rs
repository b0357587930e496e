//! Memory instructions, exports and signals, as actions.

use super::{Fault, Follower};
use crate::foreign::step::{add_offset, add_wide};
use crate::foreign::values::Leaf;
use radsat_ir::effect::{Action, Width};
use radsat_ir::eval::TRUE;
use radsat_ir::launch::{Entry, Symbol};
use radsat_ir::program::Stage;
use radsat_ir::transfer::{Format as Conversion, Hints, Operation, Route, Send, Transfer};
use radsat_ir::{Domain, Input, Prim, Term};
use radsat_isa::si::code::{Code, Field, Home, Inst};
use radsat_isa::si::format::Format;
use radsat_isa::si::memory::{Access, UNBOUNDED, Variant};

const RAW: Route = Route::Buffer {
    indexed: false,
    format: Conversion::Raw,
};
/// The last word of a scratch descriptor, which interleaves the lanes' words.
const SCRATCH_FLAGS: u32 = 0x00e8_f000;

impl Follower<'_> {
    /// The words of the operand that lies in a field.
    fn field(&mut self, inst: &Inst, wanted: Field) -> Vec<Term> {
        let given = if inst.format == Format::Smrd {
            self.state.path
        } else {
            self.guard()
        };
        let is_there = |home| matches!(home, Home::Code(field) | Home::Vector(field) | Home::Scaled(field, _) if field == wanted);
        inst.operands()
            .iter()
            .filter(|slot| is_there(slot.home))
            .flat_map(|slot| self.words(inst, slot, given))
            .collect()
    }

    pub(super) fn signal(&mut self, inst: &Inst) -> Result<(), Fault> {
        let (action, args) = match &*inst.row.name {
            "s_nop" | "s_waitcnt" | "s_sleep" | "s_setprio" => return Ok(()),
            "s_barrier" => (Action::Barrier, Vec::new()),
            "s_sendmsg" => (
                Action::Message(inst[Field::Offset] as u16),
                vec![Some(self.state.get(Code::M0))],
            ),
            _ => return Err("it is not modelled".into()),
        };
        self.recorder
            .perform(self.state.path, action, &args, 0, false);
        Ok(())
    }

    pub(super) fn export(&mut self, inst: &Inst) {
        let (send, guard, path) = (inst.send(), self.guard(), self.state.path);
        let words = [Field::Src0, Field::Src1, Field::Src2, Field::Src3]
            .map(|field| self.field(inst, field).pop());
        self.recorder
            .perform(guard, Action::Send(send), &words, 0, false);
        if send.valid_mask && send.done {
            self.report_kills();
        }
        if send.target == Send::NULL.target {
            return;
        }
        self.require_exact();
        let (active, values) = (self.lanes(Code::EXEC), self.values());
        let any = values.any(active);
        if send.done || send.valid_mask {
            self.recorder.require(
                path,
                any,
                "an export with no active lane can lock the GPU up",
            );
        }
    }

    pub(super) fn access(&mut self, inst: &Inst) -> Result<(), Fault> {
        if inst.is("buffer_wbinvl1") {
            self.recorder.invalidate(self.state.path);
        }
        let Some(access) = inst.access() else {
            return Ok(());
        };
        if [Field::Gds, Field::Lds, Field::R128, Field::Tfe, Field::Lwe]
            .iter()
            .any(|&field| inst.has(field))
        {
            return Err("it has an option that is not modelled".into());
        }
        let (is_whole, is_pixel) = (
            self.has_quads(inst),
            self.recorder.outline.stage == Stage::Pixel,
        );
        // A sample reads its neighbours' coordinates whether or not they are active.
        let lacks_coordinates =
            inst.image().is_some_and(|image| image.needs_quads()) && !self.reads_whole(inst);
        if is_pixel && (lacks_coordinates || access.variant == Variant::Swizzle && !is_whole) {
            return Err(
                "it needs whole quads, and they were not shown to have computed its operands"
                    .into(),
            );
        }
        let mut words = match inst.format {
            Format::Smrd => self.scalar_load(inst, access),
            Format::Ds if access.variant == Variant::Swizzle => self.swizzle(inst),
            Format::Ds => self.local(inst, access),
            _ => self.vector_access(inst, access)?,
        };
        if let (Operation::Load(width), Variant::SignExtending) = (access.operation, access.variant)
        {
            let [offset, bits] = [0, 8 * width as u32].map(|bits| self.values().constant(bits));
            words[0] = self.values().apply(Prim::SBfe, &[words[0], offset, bits]);
        }
        let codes = inst
            .results()
            .into_iter()
            .flat_map(|slot| inst.registers(&slot));
        codes
            .zip(words)
            .for_each(|(code, word)| self.write(Code(code), word, is_whole));
        Ok(())
    }

    fn transfer(&mut self, inst: &Inst, route: Route, access: Access, words: &[Term]) -> Vec<Term> {
        let is_scalar = inst.format == Format::Smrd;
        let guard = if is_scalar {
            self.state.path
        } else {
            self.guard()
        };
        if !matches!(access.operation, Operation::Load(_)) && route != Route::Scratch {
            self.require_exact();
        }
        let hints = if inst.has(Field::Glc) {
            Hints::COHERENT
        } else {
            Hints::empty()
        };
        let action = Action::Transfer(Transfer {
            route,
            operation: access.operation,
            hints,
        });
        let args: Vec<_> = words.iter().copied().map(Some).collect();
        let results = self
            .recorder
            .perform(guard, action, &args, access.words.into(), is_scalar);
        if matches!(access.operation, Operation::Atomic { .. }) {
            self.share_if_alone(guard, &results);
        }
        results
    }

    /// What an atomic returns to the only lane that runs it differs between no lanes.
    fn share_if_alone(&mut self, guard: Term, results: &[Term]) {
        let values = self.values();
        if values.led_by(guard).is_some() {
            results.iter().for_each(|&word| values.share(word));
        }
    }

    fn scalar_load(&mut self, inst: &Inst, access: Access) -> Vec<Term> {
        let (base, register) = (
            self.field(inst, Field::Base),
            self.field(inst, Field::Offset).pop(),
        );
        let offset = register.unwrap_or_else(|| self.values().constant(4 * inst[Field::Offset]));
        if access.variant == Variant::Plain {
            return self.transfer(inst, Route::Global, access, &[base[0], base[1], offset]);
        }
        let zero = self.values().constant(0);
        self.transfer(
            inst,
            RAW,
            access,
            &[&base[..], &[zero, offset, zero]].concat(),
        )
    }

    fn swizzle(&mut self, inst: &Inst) -> Vec<Term> {
        let (value, guard) = (self.field(inst, Field::Address)[0], self.guard());
        let lanes = self.values().launched(guard);
        vec![
            self.values()
                .named(Leaf::Across(Some(inst[Field::Offset] as u16), value, lanes)),
        ]
    }

    /// In local and scratch memory, the range of a base is checked before an offset is added to it.
    fn require_not_negative(&mut self, base: Term) {
        let (guard, is_positive) = (self.guard(), self.values().with(Prim::SGe, base, 0));
        self.recorder.require(
            guard,
            is_positive,
            "it adds an offset to a base that may be negative",
        );
    }

    fn local(&mut self, inst: &Inst, access: Access) -> Vec<Term> {
        let (base, guard, limit) = (
            self.field(inst, Field::Address)[0],
            self.guard(),
            self.state.get(Code::M0),
        );
        let data = [Field::Src0, Field::Src1].map(|field| self.field(inst, field));
        let parts = access.local_parts(inst, data);
        let is_lifted = self.values().with(Prim::Eq, limit, TRUE);
        self.recorder
            .require(guard, is_lifted, "M0 may limit local memory");
        if parts.iter().any(|part| part.0 > 0) {
            self.require_not_negative(base);
        }
        let part = |(offset, data): (u32, Vec<Term>)| {
            let address = self.values().with(Prim::Add, base, offset);
            self.transfer(inst, Route::Local, access, &[vec![address], data].concat())
        };
        parts.into_iter().flat_map(part).collect()
    }

    fn vector_access(&mut self, inst: &Inst, access: Access) -> Result<Vec<Term>, Fault> {
        let mut data = self.field(inst, Field::Dst);
        // A compare-exchange takes the new value first.
        if matches!(access.operation, Operation::Atomic { atomic, .. } if atomic.operands() == 2) {
            let first = usize::from(access.words).min(data.len());
            data.rotate_left(first);
        }
        let (route, place) = match inst.image() {
            Some(image) => {
                let (_, words) = self
                    .recorder
                    .outline
                    .address_words(image)
                    .ok_or("the source asks this of no image")?;
                let inst = &inst.clone().with(Field::AddressWords, words.into());
                if inst[Field::Address] + u32::from(words) > 256 {
                    return Err("its address runs past the last register".into());
                }
                let place = [Field::Base, Field::Sampler, Field::Address]
                    .map(|field| self.field(inst, field));
                (Route::Image(inst.image().unwrap_or(image)), place.concat())
            }
            None if inst.has(Field::Addr64) => (Route::Global, self.long_address(inst)?),
            None => self.buffer_address(inst, access),
        };
        Ok(self.transfer(inst, route, access, &[place, data].concat()))
    }

    fn long_address(&mut self, inst: &Inst) -> Result<Vec<Term>, Fault> {
        if inst.buffer_route() != RAW {
            return Err("a conversion through a 64-bit address is not modelled".into());
        }
        let [base, address, uniform] =
            [Field::Base, Field::Address, Field::Src0].map(|field| self.field(inst, field));
        let (guard, values) = (self.guard(), self.values());
        let is_plain = values.with(Prim::Eq, base[3], UNBOUNDED[1]);
        let sum = add_wide(values, [base[0], base[1]], [address[0], address[1]]);
        let (pointer, offset) = match values
            .known(uniform[0])
            .and_then(|bits| bits.checked_add(inst[Field::Offset]))
        {
            Some(offset) => (sum, offset),
            None => (add_offset(values, sum, uniform[0]), inst[Field::Offset]),
        };
        let offset = values.constant(offset);
        self.recorder.require(
            guard,
            is_plain,
            "its descriptor may not be that of plain memory",
        );
        Ok(vec![pointer[0], pointer[1], offset])
    }

    fn buffer_address(&mut self, inst: &Inst, access: Access) -> (Route, Vec<Term>) {
        let [base, address, uniform] =
            [Field::Base, Field::Address, Field::Src0].map(|field| self.field(inst, field));
        let zero = self.values().constant(0);
        let index = if inst.has(Field::Idxen) {
            address[0]
        } else {
            zero
        };
        let register = if inst.has(Field::Offen) {
            address[address.len() - 1]
        } else {
            zero
        };
        let offset = self.values().with(Prim::Add, register, inst[Field::Offset]);
        // Only a single word is known to stay the lane's own, and the scalar offset counts the bytes of all lanes.
        let is_own = inst.buffer_route() == RAW
            && access.words == 1
            && uniform[0] == zero
            && self.is_scratch(&base);
        if is_own && inst.has(Field::Offset) {
            self.require_not_negative(register);
        }
        if let Some(bytes) = self
            .listing
            .binary
            .config
            .map(|config| config.launch.scratch_bytes)
            .filter(|_| is_own)
        {
            let (guard, is_outside) = (
                self.guard(),
                self.values().with(
                    Prim::UGe,
                    offset,
                    bytes.next_multiple_of(Width::Word as u32),
                ),
            );
            let is_inside = self.values().not(is_outside);
            self.recorder.require(
                guard,
                is_inside,
                "it may lie outside the scratch memory that the object declares",
            );
        }
        (
            if is_own {
                Route::Scratch
            } else {
                inst.buffer_route()
            },
            [&base[..], &[index, offset, uniform[0]]].concat(),
        )
    }

    /// It is the descriptor of the wavefront's scratch memory, as a kernel or a shader makes it.
    fn is_scratch(&mut self, descriptor: &[Term]) -> bool {
        let (launch, values) = (self.recorder.outline.launch, self.values());
        let given = [0, 1, 2, 3].map(|n| values.input(Input::Scalar(n)));
        let (start, rest) = match (launch.entry, launch.mesa3d) {
            (Entry::Function, _) | (Entry::Shader, true) => return false,
            (_, true) => ([given[0], given[1]], [given[2], given[3]]),
            _ => {
                let start = [Symbol::ScratchLow, Symbol::ScratchHigh]
                    .map(|symbol| values.input(Input::Symbol(symbol)));
                (
                    start,
                    [TRUE, SCRATCH_FLAGS].map(|bits| values.constant(bits)),
                )
            }
        };
        // The wavefront's offset comes last, and is among the source's inputs only if that has scratch memory too.
        let offset = values.input(Input::Scalar(
            launch.scalars - u8::from(launch.scratch_bytes > 0),
        ));
        descriptor == [add_offset(values, start, offset), rest].concat()
    }
}
