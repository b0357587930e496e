//! Shared memory, storage buffers and storage images.
//!
//! Within a block the reader remembers the words that it has loaded or stored, and holds stores back until something
//! could see them. So a word is loaded once, and of several stores to it only the last is made.

use super::math::terms;
use super::module::{Id, Inst};
use super::pointer::{Pointer, Root, pointee};
use super::reader::{Reader, Value};
use super::types::{Kind, Layout, Ty};
use super::{Result, damaged, unsupported};
use crate::effect::{Access, Action, Atomic, Space, Width};
use crate::interface::Dimension;
use crate::program::Stage;
use crate::{Prim, Term};
use rspirv::spirv::Op;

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

fn unit(space: Space) -> u32 {
    Access::read(space, Width::Word).unit.into()
}

impl Reader<'_> {
    pub fn effect(&self, action: Action, args: &[Term], results: usize) -> Result<Vec<Term>> {
        self.spend(EFFECT_STEPS).map(|()| self.builder.borrow_mut().effect(action, args, results))
    }

    fn address(&self, space: Space, value: &Value) -> Result<Address> {
        let base = self.scaled_sum(&self.steps(value)?, unit(space)).term;
        Ok(Address { space, base, offset: value.as_pointer()?.offset })
    }

    fn address_term(&self, address: Address) -> Term {
        self.math().word(address.base).with(Prim::Add, address.offset / unit(address.space)).term
    }

    fn access(&self, action: Action, args: &[Term], results: usize, volatile: bool) -> Vec<Term> {
        let mut builder = self.builder.borrow_mut();
        if volatile { builder.volatile_effect(action, args, results) } else { builder.effect(action, args, results) }
    }

    fn write(&self, address: Address, word: Term, volatile: bool) {
        let store = Action::Store(Access::write(address.space, Width::Word));
        self.access(store, &[self.address_term(address), word], 0, volatile);
    }

    /// Makes the held-back stores whose addresses pass a test. No two held-back stores may be to one word.
    fn release(&mut self, test: impl Fn(Address) -> bool) {
        for n in 0..self.known.len() {
            let KnownWord { address, word, held_back } = self.known[n];
            if held_back && test(address) {
                self.write(address, word, false);
                self.known[n].held_back = false;
            }
        }
    }

    pub fn forget_memory(&mut self) {
        self.release(|_| true);
        self.known.clear();
    }

    fn recall(&self, address: Address) -> Option<Term> {
        self.known.iter().find(|known| known.address == address).map(|known| known.word)
    }

    fn prepare(&mut self, volatile: bool) -> Result<()> {
        if volatile || self.known.len() > MAX_KNOWN {
            self.forget_memory();
        }
        self.spend(EFFECT_STEPS)
    }

    pub fn load_memory(&mut self, space: Space, value: &Value, offsets: &[u32]) -> Result<Vec<Term>> {
        let (start, volatile) = (self.address(space, value)?, value.as_pointer()?.volatile);
        let widest = if space == Space::Local { 1 } else { 4 };
        let mut words = Vec::new();
        self.prepare(volatile)?;
        for &offset in offsets {
            let at = |n: u32| Address { offset: offset.wrapping_add(4 * n), ..start };
            if self.recall(at(0)).is_none() {
                self.prepare(false)?;
                let wanted = |&n: &u32| offsets.contains(&at(n).offset) && self.recall(at(n)).is_none();
                let count = (0..widest).take_while(wanted).count();
                self.release(|held| held.may_be(at(0)));
                let load = Action::Load(Access::read(space, Width::Word));
                let loaded = self.access(load, &[self.address_term(at(0))], count, volatile);
                self.known.extend((0..).zip(loaded).map(|(n, word)| KnownWord {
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
        self.require(self.interface.stage != Stage::Vertex, "writes to memory from a vertex shader")
    }

    pub fn store_memory(&mut self, space: Space, value: &Value, offsets: &[u32], words: &[Term]) -> Result<()> {
        self.check_writable()?;
        let (start, volatile) = (self.address(space, value)?, value.as_pointer()?.volatile);
        for (&offset, &word) in offsets.iter().zip(words) {
            let address = Address { offset, ..start };
            self.prepare(volatile)?;
            if volatile {
                self.write(address, word, true);
            } else if self.recall(address) != Some(word) && !self.builder.get_mut().is_undef(word) {
                self.release(|held| held != address && held.may_be(address));
                self.known.retain(|known| !known.address.may_be(address));
                self.known.push(KnownWord { address, word, held_back: true });
            }
        }
        Ok(())
    }

    pub fn barrier(&mut self, inst: &Inst) -> Result<()> {
        self.prepare(true)?;
        if inst.op == Op::ControlBarrier && self.interface.stage != Stage::Compute {
            return Err(unsupported("a barrier outside a compute shader"));
        }
        if self.options.features.global_memory {
            self.effect(if inst.op == Op::ControlBarrier { Action::Barrier } else { Action::Fence }, &[], 0)?;
        }
        Ok(())
    }

    pub fn atomic(&mut self, inst: &Inst) -> Result<Vec<Term>> {
        self.prepare(true)?;
        let value = self.value(inst.arg(0)?)?;
        let (space, mut args) = match value.as_pointer()?.root {
            Root::Memory(space @ Space::Image(_)) => (space, value.words.clone()),
            Root::Memory(space) if !space.is_read_only() => {
                (space, vec![self.address_term(self.address(space, &value)?)])
            }
            _ => return Err(damaged("an atomic is not on a buffer, an image or shared memory")),
        };
        if inst.op == Op::AtomicLoad {
            return Ok(self.access(Action::Load(Access::read(space, Width::Word)), &args, 1, true));
        }
        self.check_writable()?;
        let operand = |n| self.scalar(inst.arg(n)?);
        args.extend(terms(match inst.op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => vec![self.math().word(1)],
            Op::AtomicCompareExchange => vec![operand(5)?, operand(4)?],
            _ => vec![operand(3)?],
        }));
        Ok(self.access(Action::Atomic(Access::write(space, Width::Word), atomic(inst.op)?), &args, 1, true))
    }

    pub fn array_length(&self, inst: &Inst) -> Result<Vec<Term>> {
        let value = self.value(inst.arg(0)?)?;
        let pointer = value.as_pointer()?;
        let (array, offset, layout) = pointer.target.part(inst.arg(1)?, pointer.layout)?;
        let (Root::Memory(Space::Storage(buffer)), stride @ 1..) = (&pointer.root, array.elements(layout)?.stride)
        else {
            return Err(damaged("OpArrayLength is not on a storage buffer's array"));
        };
        let bytes = self.math().word(self.effect(Action::BufferSize(*buffer), &[], 1)?[0]);
        Ok(vec![bytes.with(Prim::UMax, offset).with(Prim::Sub, offset).with(Prim::UDiv, stride).term])
    }

    /// A storage image and the three coordinates of a texel. A layer is always the third.
    fn texel(&self, image: &Value, coordinates: Id) -> Result<(Space, Vec<Term>)> {
        let Kind::Image { shape, storage: true } = image.ty.kind else {
            return Err(damaged("a storage image is expected"));
        };
        if shape.multisampled {
            return Err(unsupported("a multisampled storage image"));
        }
        let mut address = terms(self.words(coordinates)?);
        address.resize(3, self.math().word(0).term);
        if shape.dimension == Dimension::One && shape.arrayed {
            address.swap(1, 2);
        }
        Ok((Space::Image(self.handle(image, 0)?), address))
    }

    pub fn texel_pointer(&mut self, inst: &Inst, ty: Ty) -> Result<Value> {
        let variable = self.value(inst.arg(0)?)?;
        let image = Value { ty: variable.as_pointer()?.target.clone(), words: self.load(&variable)?, pointer: None };
        let (space, words) = self.texel(&image, inst.arg(1)?)?;
        let pointer = Pointer::new(Root::Memory(space), pointee(&ty)?, Layout::default());
        Ok(Value { ty, words, pointer: Some(pointer) })
    }

    pub fn image_read(&mut self, inst: &Inst, ty: &Ty) -> Result<Vec<Term>> {
        self.prepare(true)?;
        let (space, address) = self.texel(&self.value(inst.arg(0)?)?, inst.arg(1)?)?;
        let texel = self.effect(Action::Load(Access::read(space, Width::Word)), &address, 4)?;
        Ok(texel.into_iter().take(ty.size()?).collect())
    }

    pub fn image_write(&mut self, inst: &Inst) -> Result<()> {
        self.check_writable()?;
        self.prepare(true)?;
        let (space, mut args) = self.texel(&self.value(inst.arg(0)?)?, inst.arg(1)?)?;
        args.extend(terms(self.words(inst.arg(2)?)?));
        args.resize(7, self.math().word(0).term);
        self.effect(Action::Store(Access::write(space, Width::Word)), &args, 0).map(drop)
    }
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
