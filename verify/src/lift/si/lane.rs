//! Runs [`step`] on terms: its operands are read from the followed lane, and its actions become effects.

use super::Lifter;
use super::state::unknown;
use crate::lift::{Detail, Fault, Lanes};
use radsat_ir::effect::Action;
use radsat_ir::eval::TRUE;
use radsat_ir::launch::Entry;
use radsat_ir::program::Stage;
use radsat_ir::transfer::{Operation, Route, Send};
use radsat_ir::{Domain, Index, Input, Prim, Term};
use radsat_isa::assumption::Assumption;
use radsat_isa::si::code::{Code, Field, Inst, Position};
use radsat_isa::si::execute::Values;
use radsat_isa::si::format::Format;
use radsat_isa::si::memory::{UNBOUNDED, Variant, address_words};
use radsat_isa::si::step::{self, Host, RAW, Request, step};

/// The followed lane, running one instruction.
pub(super) struct Lane<'l, 'a, 't> {
    lifter: &'l mut Lifter<'a, 't>,
    inst: &'l Inst,
    /// Where the instruction's work counts: wherever the wavefront runs a scalar one, and the lane any other.
    guard: Term,
}

impl Domain for Lane<'_, '_, '_> {
    type Value = Term;

    fn constant(&mut self, bits: u32) -> Term {
        self.lifter.store().constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        self.lifter.writer.compute(prim, args)
    }
}

impl Host for Lane<'_, '_, '_> {
    fn register(&mut self, code: Code) -> Term {
        match code {
            // Compilers do not use these as operands.
            Code::VCCZ | Code::EXECZ => unknown(self.lifter.store(), code),
            _ => self
                .lifter
                .writer
                .store
                .under(self.guard, self.lifter.state.get(code)),
        }
    }

    fn bit(&mut self, halves: [Term; 2]) -> Term {
        let own = self.lifter.store().lanes_of(halves).own;
        self.lifter.store().under(self.guard, own)
    }

    fn input(&mut self, input: Input) -> Term {
        self.lifter.store().input(input)
    }

    fn known(&self, value: Term) -> Option<u32> {
        self.lifter.writer.store.known(value)
    }

    fn perform(&mut self, request: Request<Term>) -> Values<Term> {
        let Request {
            action,
            operands,
            results,
            offset,
        } = request;
        self.lifter.describe_wave();
        if let (Action::FirstLane, &[Some(word)]) = (action, &operands[..]) {
            return Values::from_slice(&[self.first_lane(word)]);
        }
        let is_scalar = self.inst.format == Format::Smrd;
        let has_uniform_operands = operands
            .iter()
            .flatten()
            .all(|&word| self.lifter.writer.store.is_uniform(word));
        let (is_uniform, detail) = match action.transfer() {
            Some(transfer) => {
                let may_be_private = matches!(transfer.route, Route::Buffer { .. })
                    && self.lifter.may_have_scratch();
                let is_shared = transfer.only_reads() && has_uniform_operands && !may_be_private;
                (
                    is_scalar || is_shared,
                    Detail::Transfer { offset, is_scalar },
                )
            }
            None => (false, Detail::None),
        };
        let results = &vec![is_uniform; results];
        self.lifter
            .writer
            .perform(self.guard, action, &operands, results, detail)
            .into()
    }
}

impl Lane<'_, '_, '_> {
    /// Reading a uniform word is only a move, unless a hint says that the source asks for it.
    fn first_lane(&mut self, word: Term) -> Term {
        let is_whole = self.lifter.has_quads(self.inst);
        let at = Position::new(self.lifter.writer.pc.index());
        let is_hinted = self
            .lifter
            .hinted(at)
            .any(|action| action == Action::FirstLane);
        let writer = &mut self.lifter.writer;
        let (wave, unknown) = (writer.wave, writer.store.fresh(true));
        // A lane that was not launched has the same value only if it has computed it.
        if !is_whole && !writer.store.is_never(wave.exec.outside) {
            unknown
        } else if writer.store.is_uniform(word) && !is_hinted {
            writer.store.merge(wave.is_occupied, word, unknown)
        } else {
            writer.perform(
                self.guard,
                Action::FirstLane,
                &[Some(word)],
                &[true],
                Detail::None,
            )[0]
        }
    }
}

impl<'a, 't> Lifter<'a, 't> {
    pub(super) fn lane<'l>(&'l mut self, inst: &'l Inst) -> Lane<'l, 'a, 't> {
        let guard = if inst.ignores_exec() {
            self.state.path
        } else {
            self.guard()
        };
        Lane {
            lifter: self,
            inst,
            guard,
        }
    }

    /// Runs an instruction by its meaning, and writes its results.
    pub(super) fn step(&mut self, inst: &Inst) -> Result<(), Fault> {
        if inst.access().is_some() {
            self.check_access(inst)?;
        }
        // What an atomic returns to a lane that only fills a quad is not defined, so such lanes lack nothing.
        let (mut mode, is_whole) = (self.state.mode, is_atomic(inst) || self.has_quads(inst));
        let mut results = step(inst, &mut mode, &mut self.lane(inst))?.into_iter();
        self.state.mode = mode;
        let mut compared = None;
        for slot in inst.results() {
            if inst.gives_mask(&slot) {
                let bit = results.next().filter(|_| self.is_mask_reliable(inst));
                let lanes = *compared.get_or_insert_with(|| self.among_active(bit, is_whole));
                self.state
                    .set_lanes(&mut self.writer.store, inst.code(&slot), lanes);
                continue;
            }
            for (code, word) in inst.registers(&slot).zip(&mut results) {
                self.write(Code(code), word, is_whole);
            }
        }
        if inst.format == Format::Exp {
            self.after_export(inst.send());
        }
        Ok(())
    }

    /// The mask of a division's scaling is said to be unusable on this family, but llc uses that of singles.
    fn is_mask_reliable(&mut self, inst: &Inst) -> bool {
        !inst.is("v_div_scale_f64")
            && (!inst.is("v_div_scale_f32") || (self.trust)(Assumption::DivisionMask))
    }

    /// The mask that the active lanes' bits make.
    fn among_active(&mut self, bit: Option<Term>, is_whole: bool) -> Lanes {
        let (active, is_cleared) = (
            self.lanes(Code::EXEC),
            (self.trust)(Assumption::InactiveLanes),
        );
        let store = self.store();
        let own = bit.unwrap_or_else(|| store.fresh_mask(false));
        let outside = if is_whole && store.is_uniform(own) {
            own
        } else {
            store.fresh_mask(false)
        };
        active.zip(Lanes { own, outside }, |is_active, bit| {
            let stray = if is_cleared {
                store.truth(false)
            } else {
                store.fresh_mask(false)
            };
            store.merge(is_active, bit, stray)
        })
    }

    /// Writes a register: a vector one only where the lane is active.
    pub(super) fn write(&mut self, code: Code, mut word: Term, is_whole: bool) {
        if code.as_vector().is_some() {
            let (active, old) = (self.lanes(Code::EXEC), self.state.get(code));
            word = self.store().merge(active.own, word, old);
            if !active.bits().iter().all(|&bit| self.store().is_never(bit)) {
                self.state.is_whole[usize::from(code.0)] = is_whole;
            }
        }
        self.state.set(code, word);
    }

    /// The lanes that fill quads are active, and have computed every operand.
    pub(super) fn has_quads(&mut self, inst: &Inst) -> bool {
        let outside = self.lanes(Code::EXEC).outside;
        !self.store().is_never(outside) && self.reads_whole(inst)
    }

    fn reads_whole(&self, inst: &Inst) -> bool {
        // A register that may only happen to follow an address need not have been computed for whole quads.
        let image = inst.image().filter(|_| self.listing.sourceless.is_some());
        let shortest = image.map(|image| {
            let words = address_words(image.query, image.extras, 1, false);
            inst.clone().with(Field::AddressWords, words.into())
        });
        let inst = shortest.as_ref().unwrap_or(inst);
        let mut read = inst
            .operands()
            .into_iter()
            .flat_map(|slot| inst.registers(&slot));
        read.all(|code| self.state.is_whole[usize::from(code)])
    }

    fn may_have_scratch(&self) -> bool {
        let declared = self.listing.binary.config.map(|config| config.launch);
        let mut launches = declared.into_iter().chain([self.listing.signature.launch]);
        launches.any(|launch| launch.scratch_bytes > 0 || launch.entry == Entry::Function)
    }

    /// What must hold for a memory instruction to be the transfer that [`step`] makes of it.
    fn check_access(&mut self, inst: &Inst) -> Result<(), Fault> {
        let is_converted = inst.has(Field::Addr64) && inst.buffer_route() != RAW;
        let has_status = inst.has(Field::Tfe) || inst.has(Field::Lwe);
        if has_status && (self.hints.is_none() || !inst.gives_status()) || is_converted {
            return Err("it has an option that is not modelled".into());
        }
        if inst[Field::Address] + inst[Field::AddressWords] > 256 {
            return Err("its address runs past the last register".into());
        }
        let guard = self.guard();
        if has_status {
            self.require_zeroed(inst, guard);
        }
        let is_swizzle = inst
            .access()
            .is_some_and(|access| access.variant == Variant::Swizzle);
        // A sample reads its neighbours' coordinates whether or not they are active.
        let lacks_quads = match inst.image() {
            Some(image) => image.needs_quads() && !self.reads_whole(inst),
            None => is_swizzle && !self.has_quads(inst),
        };
        if lacks_quads
            && self.listing.signature.stage == Stage::Pixel
            && !self.store().is_never(guard)
        {
            return Err(
                "it needs whole quads, and they were not shown to have computed its operands"
                    .into(),
            );
        }
        let (word, wanted, otherwise) = match inst.format {
            Format::Ds if !is_swizzle => (
                self.lane(inst).register(Code::M0),
                TRUE,
                "M0 may limit local memory",
            ),
            _ if inst.has(Field::Addr64) => {
                let flags = step::field(inst, Field::Base, &mut self.lane(inst))[3];
                (
                    flags,
                    UNBOUNDED[1],
                    "its descriptor may not be that of plain memory",
                )
            }
            _ => return Ok(()),
        };
        let wanted = self.store().constant(wanted);
        let is_so = self.store().all_equal(&[word], &[wanted]);
        self.writer.require(guard, is_so, otherwise);
        Ok(())
    }

    /// A load that gives a status may leave any of its registers as it was.
    fn require_zeroed(&mut self, inst: &Inst, guard: Term) {
        let zero = self.store().constant(0);
        for code in inst.results().iter().flat_map(|slot| inst.registers(slot)) {
            let word = self.lane(inst).register(Code(code));
            let is_zero = self.store().all_equal(&[word], &[zero]);
            self.writer.require(
                guard,
                is_zero,
                "a word that it fails to fetch may not be zero",
            );
        }
    }

    fn after_export(&mut self, send: Send) {
        if send.target != Send::NULL.target && (send.done || send.valid_mask) {
            let wave = self.writer.wave;
            self.writer.require(
                wave.path,
                wave.is_occupied,
                "an export with no active lane can lock the GPU up",
            );
        }
        if send.valid_mask && send.done {
            self.kill_inactive();
        }
    }

    /// The fences that stand before an instruction, and the instruction itself if it empties the cache.
    pub(super) fn fence(&mut self, at: Position) {
        let invalidates = self
            .listing
            .program
            .get(at.index())
            .is_some_and(|inst| inst.is("buffer_wbinvl1"));
        let hinted = || self.hinted(at).filter(|action| action.is_fence());
        let sourceless = self.listing.sourceless.as_ref();
        let may_order = sourceless.is_some_and(|it| it.fences.binary_search(&at).is_ok());
        let action = match () {
            _ if invalidates || may_order || hinted().any(|action| action != Action::Fence) => {
                Action::DeviceFence { invalidates }
            }
            _ if hinted().next().is_some() => Action::Fence,
            _ => return,
        };
        self.describe_wave();
        self.writer
            .perform(self.state.path, action, &[], &[], Detail::None);
    }
}

fn is_atomic(inst: &Inst) -> bool {
    (inst.access()).is_some_and(|access| matches!(access.operation, Operation::Atomic { .. }))
}
