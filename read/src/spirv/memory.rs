//! Shared memory, storage buffers and storage images.
//!
//! Within a block the reader remembers the words that it has loaded or stored, and holds stores back until something
//! could see them. So a word is loaded once, and of several stores to it only the last is made.
//! Southern Islands stores neighbouring words of a buffer together.

use super::math::terms;
use super::module::{Id, Inst};
use super::pointer::{Pointer, Root, pointee};
use super::reader::{Reader, Value};
use super::types::{Kind, Layout, Ty};
use super::{Result, damaged, unsupported};
use radsat_ir::effect::{Access, Action, Atomic, Space, Width};
use radsat_ir::interface::Dimension;
use radsat_ir::program::Stage;
use radsat_ir::transfer::Operation;
use radsat_ir::{Prim, Term};
use rspirv::spirv::{MemorySemantics, Op, Scope};

/// The most words that are remembered, since every access looks through them all.
const MAX_KNOWN: usize = 256;
/// What an effect counts for against the limit on work, as the builder looks through the earlier ones.
const EFFECT_STEPS: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Address {
    space: Space,
    /// The run-time part, in the space's unit.
    base: Term,
    /// In bytes.
    offset: u32,
}

impl Address {
    fn may_be(self, other: Address) -> bool {
        if (self.space, self.base) == (other.space, other.base) {
            return self.offset == other.offset;
        }
        self.space.may_alias(other.space)
    }
}

#[derive(Clone, Copy)]
pub struct KnownWord {
    address: Address,
    word: Term,
    /// Its store has not been made yet.
    held_back: bool,
}

const LOAD: Operation = Operation::Load(Width::Word);
const STORE: Operation = Operation::Store(Width::Word);

impl Reader<'_> {
    pub fn effect(&self, action: Action, args: &[Term], results: usize) -> Result<Vec<Term>> {
        self.spend(EFFECT_STEPS)
            .map(|()| self.builder.borrow_mut().effect(action, args, results))
    }

    fn unit(&self, space: Space) -> u32 {
        if self.si.is_some() {
            1
        } else {
            Access::read(space, Width::Word).unit.into()
        }
    }

    fn address(&self, space: Space, value: &Value) -> Result<Address> {
        let base = self.scaled_sum(&self.steps(value)?, self.unit(space)).term;
        Ok(Address {
            space,
            base,
            offset: value.as_pointer()?.offset,
        })
    }

    fn address_term(&self, address: Address) -> Term {
        self.math()
            .word(address.base)
            .with(Prim::Add, address.offset / self.unit(address.space))
            .term
    }

    fn access(
        &self,
        space: Space,
        operation: Operation,
        address: &[Term],
        data: &[Term],
        results: usize,
        volatile: bool,
    ) -> Vec<Term> {
        let (action, place) = match operation {
            _ if self.si.is_some() => self.transfer(space, operation, address, results, volatile),
            Operation::Load(width) => (Action::Load(Access::read(space, width)), address.to_vec()),
            Operation::Store(width) => {
                (Action::Store(Access::write(space, width)), address.to_vec())
            }
            Operation::Atomic { atomic, .. } => (
                Action::Atomic(Access::write(space, Width::Word), atomic),
                address.to_vec(),
            ),
        };
        let (mut builder, args) = (self.builder.borrow_mut(), [&place, data].concat());
        if volatile {
            builder.volatile_effect(action, &args, results)
        } else {
            builder.effect(action, &args, results)
        }
    }

    fn write(&self, address: Address, words: &[Term], volatile: bool) {
        self.access(
            address.space,
            STORE,
            &[self.address_term(address)],
            words,
            0,
            volatile,
        );
    }

    /// Makes the held-back stores whose addresses pass a test. No two held-back stores may be to one word.
    fn release(&mut self, test: impl Fn(Address) -> bool) {
        for n in 0..self.known.len() {
            while self.known[n].held_back && test(self.known[n].address) {
                let run = self.run_around(n);
                let words: Vec<Term> = run.iter().map(|&n| self.known[n].word).collect();
                self.write(self.known[run[0]].address, &words, false);
                run.into_iter()
                    .for_each(|n| self.known[n].held_back = false);
            }
        }
    }

    /// The first words that one store can take from the run of held-back neighbours that a word is in.
    fn run_around(&self, word: usize) -> Vec<usize> {
        if self.si.is_none() || self.known[word].address.space == Space::Local {
            return vec![word];
        }
        let neighbour = |n: usize, step: i32| {
            let address = self.known[n].address;
            let address = Address {
                offset: address.offset.checked_add_signed(step)?,
                ..address
            };
            self.known
                .iter()
                .position(|known| known.held_back && known.address == address)
        };
        let first = std::iter::successors(Some(word), |&n| neighbour(n, -4)).last();
        let mut run: Vec<usize> = std::iter::successors(first, |&n| neighbour(n, 4))
            .take(4)
            .collect();
        run.truncate(1 << run.len().ilog2());
        run
    }

    pub fn forget_memory(&mut self) {
        self.release(|_| true);
        self.known.clear();
        self.si
            .iter_mut()
            .for_each(|si| si.swizzles.get_mut().clear());
    }

    fn recall(&self, address: Address) -> Option<Term> {
        self.known
            .iter()
            .find(|known| known.address == address)
            .map(|known| known.word)
    }

    fn prepare(&mut self, volatile: bool) -> Result<()> {
        if volatile || self.known.len() > MAX_KNOWN {
            self.forget_memory();
        }
        self.spend(EFFECT_STEPS)
    }

    pub fn load_memory(
        &mut self,
        space: Space,
        value: &Value,
        offsets: &[u32],
    ) -> Result<Vec<Term>> {
        let (start, volatile) = (self.address(space, value)?, value.as_pointer()?.volatile);
        let widest = if space == Space::Local { 1 } else { 4 };
        let mut words = Vec::new();
        self.prepare(volatile)?;
        for &offset in offsets {
            let at = |n: u32| Address {
                offset: offset.wrapping_add(4 * n),
                ..start
            };
            if self.recall(at(0)).is_none() {
                self.prepare(false)?;
                let wanted =
                    |&n: &u32| offsets.contains(&at(n).offset) && self.recall(at(n)).is_none();
                let count = (0..widest).take_while(wanted).count();
                let count = if self.si.is_some() {
                    1 << count.ilog2()
                } else {
                    count
                };
                if !self.is_invariant(space) {
                    self.release(|held| held.may_be(at(0)));
                }
                let loaded = self.access(
                    space,
                    LOAD,
                    &[self.address_term(at(0))],
                    &[],
                    count,
                    volatile,
                );
                self.known
                    .extend((0..).zip(loaded).map(|(n, word)| KnownWord {
                        address: at(n),
                        word,
                        held_back: false,
                    }));
            }
            words.extend(self.recall(at(0)));
        }
        Ok(words)
    }

    fn check_writable(&self) -> Result<()> {
        self.require(
            self.interface.stage != Stage::Vertex || self.si.is_some(),
            "writes to memory from a vertex shader",
        )
    }

    pub fn store_memory(
        &mut self,
        space: Space,
        value: &Value,
        offsets: &[u32],
        words: &[Term],
    ) -> Result<()> {
        self.check_writable()?;
        let (start, volatile) = (self.address(space, value)?, value.as_pointer()?.volatile);
        for (&offset, &word) in offsets.iter().zip(words) {
            let address = Address { offset, ..start };
            self.prepare(volatile)?;
            if volatile {
                self.write(address, &[word], true);
            } else if self.recall(address) != Some(word) && !self.builder.get_mut().is_undef(word) {
                self.release(|held| held != address && held.may_be(address));
                let mut known = std::mem::take(&mut self.known);
                known.retain(|known| {
                    !known.address.may_be(address)
                        || !known.held_back && self.is_invariant(known.address.space)
                });
                self.known = known;
                self.known.push(KnownWord {
                    address,
                    word,
                    held_back: true,
                });
            }
        }
        Ok(())
    }

    pub fn barrier(&mut self, inst: &Inst) -> Result<()> {
        self.prepare(true)?;
        if inst.op == Op::ControlBarrier && self.interface.stage != Stage::Compute {
            return Err(unsupported("a barrier outside a compute shader"));
        }
        if self.si.is_some() {
            return self.scoped_barrier(inst);
        }
        if self.options.features.global_memory {
            self.effect(
                if inst.op == Op::ControlBarrier {
                    Action::Barrier
                } else {
                    Action::Fence
                },
                &[],
                0,
            )?;
        }
        Ok(())
    }

    /// An atomic, between the fences that its memory semantics ask for.
    pub fn atomic(&mut self, inst: &Inst) -> Result<Vec<Term>> {
        self.prepare(true)?;
        let semantics = MemorySemantics::from_bits_truncate(self.constant(inst.arg(2)?)?);
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let is_device = self.si.is_some() && !is_within_group(self.constant(inst.arg(1)?)?);
        let fence = |invalidates| {
            if is_device {
                Action::DeviceFence { invalidates }
            } else {
                Action::Fence
            }
        };
        if semantics.intersects(MemorySemantics::RELEASE | both) {
            self.effect(fence(false), &[], 0)?;
        }
        let old = self.relaxed_atomic(inst)?;
        if semantics.intersects(MemorySemantics::ACQUIRE | both) {
            self.effect(fence(true), &[], 0)?;
        }
        Ok(old)
    }

    fn relaxed_atomic(&mut self, inst: &Inst) -> Result<Vec<Term>> {
        let value = self.value(inst.arg(0)?)?;
        let (space, address) = match value.as_pointer()?.root {
            Root::Memory(space @ Space::Image(_)) => (space, value.words.clone()),
            Root::Memory(space) if !space.is_read_only() => {
                (space, vec![self.address_term(self.address(space, &value)?)])
            }
            _ => {
                return Err(damaged(
                    "an atomic is not on a buffer, an image or shared memory",
                ));
            }
        };
        if inst.op == Op::AtomicLoad {
            // The R600 family fetches a buffer through a cache that other lanes' writes do not reach.
            if self.si.is_none()
                && matches!(space, Space::Storage(_))
                && self.check_writable().is_ok()
            {
                let keep = Operation::Atomic {
                    atomic: Atomic::Or,
                    words: 1,
                };
                return Ok(self.access(
                    space,
                    keep,
                    &address,
                    &[self.math().word(0).term],
                    1,
                    true,
                ));
            }
            return Ok(self.access(space, LOAD, &address, &[], 1, true));
        }
        self.check_writable()?;
        let operand = |n| self.scalar(inst.arg(n)?);
        let operands = terms(match inst.op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => vec![self.math().word(1)],
            Op::AtomicCompareExchange => vec![operand(5)?, operand(4)?],
            _ => vec![operand(3)?],
        });
        Ok(self.access(
            space,
            Operation::Atomic {
                atomic: atomic(inst.op)?,
                words: 1,
            },
            &address,
            &operands,
            1,
            true,
        ))
    }

    pub fn array_length(&self, inst: &Inst) -> Result<Vec<Term>> {
        let value = self.value(inst.arg(0)?)?;
        let pointer = value.as_pointer()?;
        let (array, offset, layout) = pointer.target.part(inst.arg(1)?, pointer.layout)?;
        let (Root::Memory(Space::Storage(buffer)), stride @ 1..) =
            (&pointer.root, array.elements(layout)?.stride)
        else {
            return Err(damaged("OpArrayLength is not on a storage buffer's array"));
        };
        let bytes = self.math().word(match self.radeonsi() {
            Some(radeonsi) => radeonsi.buffer_descriptor(Space::Storage(*buffer))[2],
            None => self.effect(Action::BufferSize(*buffer), &[], 1)?[0],
        });
        Ok(vec![
            bytes
                .with(Prim::UMax, offset)
                .with(Prim::Sub, offset)
                .with(Prim::UDiv, stride)
                .term,
        ])
    }

    /// A storage image and the coordinates of a texel. The R600 family takes three, of which a layer is always the third.
    fn texel(&self, image: &Value, coordinates: Id) -> Result<(Space, Vec<Term>)> {
        let Kind::Image {
            shape,
            storage: true,
        } = image.ty.kind
        else {
            return Err(damaged("a storage image is expected"));
        };
        if shape.multisampled {
            return Err(unsupported("a multisampled storage image"));
        }
        let mut address = terms(self.words(coordinates)?);
        if self.si.is_some() {
            return self
                .handle(image, 0)
                .and_then(|number| self.image_address(number, address));
        }
        address.resize(3, self.math().word(0).term);
        if shape.dimension == Dimension::One && shape.arrayed {
            address.swap(1, 2);
        }
        Ok((Space::Image(self.handle(image, 0)?), address))
    }

    pub fn texel_pointer(&mut self, inst: &Inst, ty: Ty) -> Result<Value> {
        let variable = self.value(inst.arg(0)?)?;
        let image = Value {
            ty: variable.as_pointer()?.target.clone(),
            words: self.load(&variable)?,
            pointer: None,
        };
        let (space, words) = self.texel(&image, inst.arg(1)?)?;
        let pointer = Pointer::new(Root::Memory(space), pointee(&ty)?, Layout::default());
        Ok(Value {
            ty,
            words,
            pointer: Some(pointer),
        })
    }

    pub fn image_read(&mut self, inst: &Inst, ty: &Ty) -> Result<Vec<Term>> {
        self.prepare(true)?;
        let (space, address) = self.texel(&self.value(inst.arg(0)?)?, inst.arg(1)?)?;
        let texel = self.access(space, LOAD, &address, &[], 4, false);
        Ok(texel.into_iter().take(ty.size()?).collect())
    }

    pub fn image_write(&mut self, inst: &Inst) -> Result<()> {
        self.check_writable()?;
        self.prepare(true)?;
        let (space, address) = self.texel(&self.value(inst.arg(0)?)?, inst.arg(1)?)?;
        let mut texel = terms(self.words(inst.arg(2)?)?);
        texel.resize(4, self.math().word(0).term);
        self.access(space, STORE, &address, &texel, 0, false);
        Ok(())
    }
}

/// A memory scope reaches no other work-group.
pub fn is_within_group(scope: u32) -> bool {
    [Scope::Workgroup, Scope::Subgroup, Scope::Invocation]
        .iter()
        .any(|&own| own as u32 == scope)
}

fn atomic(op: Op) -> Result<Atomic> {
    Ok(match op {
        Op::AtomicIAdd | Op::AtomicIIncrement => Atomic::Add,
        Op::AtomicISub | Op::AtomicIDecrement => Atomic::Sub,
        Op::AtomicAnd => Atomic::And,
        Op::AtomicOr => Atomic::Or,
        Op::AtomicXor => Atomic::Xor,
        Op::AtomicSMin => Atomic::SMin,
        Op::AtomicSMax => Atomic::SMax,
        Op::AtomicUMin => Atomic::UMin,
        Op::AtomicUMax => Atomic::UMax,
        Op::AtomicExchange => Atomic::Exchange,
        Op::AtomicCompareExchange => Atomic::CompareExchange,
        _ => return Err(unsupported(format!("Op{op:?}"))),
    })
}
