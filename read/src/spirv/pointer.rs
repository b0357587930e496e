//! Pointers, and loads and stores of the variables that are held in slots or in constant buffers.

use super::composite::choose;
use super::math::Word;
use super::module::Inst;
use super::reader::{Reader, Value};
use super::types::{Kind, Layout, Ty};
use super::{Result, damaged, unsupported};
use radsat_ir::builder::Slot;
use radsat_ir::effect::{Access, Action, Space, Width};
use radsat_ir::eval::TRUE;
use radsat_ir::read::ReadError;
use radsat_ir::transfer::LINE_BYTES;
use radsat_ir::{Input, Prim, Term};
use rspirv::spirv::Op;
use std::rc::Rc;

#[derive(Clone)]
pub enum Root {
    Slots(Rc<[Slot]>),
    Memory(Space),
    /// An array of blocks, each in a buffer of its own.
    Buffers(Rc<[Space]>),
}

#[derive(Clone)]
pub struct Pointer {
    pub root: Root,
    pub target: Ty,
    pub layout: Layout,
    /// The constant part of the address, in bytes.
    pub offset: u32,
    /// The stride and the bound of each run-time index. The indices are the words of the pointer's value.
    pub steps: Vec<(u32, u32)>,
    pub volatile: bool,
}

impl Pointer {
    pub fn new(root: Root, target: Ty, layout: Layout) -> Pointer {
        Pointer {
            root,
            target,
            layout,
            offset: 0,
            steps: Vec::new(),
            volatile: false,
        }
    }
}

/// A run-time index.
#[derive(Clone, Copy)]
pub struct Step<'b> {
    pub index: Word<'b>,
    pub stride: u32,
    pub count: u32,
}

impl Value {
    pub fn as_pointer(&self) -> Result<&Pointer> {
        self.pointer
            .as_ref()
            .ok_or_else(|| damaged("a value is used as a pointer"))
    }
}

pub fn pointee(ty: &Ty) -> Result<Ty> {
    if let Kind::Pointer(target) = &ty.kind {
        Ok(target.clone())
    } else {
        Err(damaged("a variable is not a pointer"))
    }
}

impl Reader<'_> {
    /// A variable that is held in slots.
    pub fn variable(&mut self, ty: Ty, words: &[Term]) -> Result<(Value, Vec<Slot>)> {
        let target = pointee(&ty)?;
        let slots = self.new_slots(target.size()?);
        self.spend(slots.len())?;
        self.set_slots(&slots, words)?;
        let pointer = Pointer::new(Root::Slots(slots[..].into()), target, Layout::default());
        Ok((
            Value {
                ty,
                words: Vec::new(),
                pointer: Some(pointer),
            },
            slots,
        ))
    }

    pub fn initial_words(&self, inst: &Inst) -> Result<Vec<Term>> {
        match inst.args.get(1) {
            Some(&initial) => self.terms(initial),
            None => Ok(vec![
                self.math().undef().term;
                pointee(&self.ty(inst.ty)?)?.size()?
            ]),
        }
    }

    pub fn private_variable(&mut self, inst: &Inst) -> Result<Value> {
        Ok(self
            .variable(self.ty(inst.ty)?, &self.initial_words(inst)?)?
            .0)
    }

    pub fn access_chain(&self, inst: &Inst, ty: Ty) -> Result<Value> {
        let base = self.value(inst.arg(0)?)?;
        let (mut pointer, mut words) = (base.as_pointer()?.clone(), base.words);
        for &id in inst.args_from(1) {
            let (index, outer) = (self.scalar(id)?, pointer.target.clone());
            match (&pointer.root, index.as_const()) {
                (Root::Buffers(spaces), Some(n)) => {
                    let space = spaces
                        .get(n as usize)
                        .ok_or_else(|| ReadError::new("no block has this index"))?;
                    (pointer.root, pointer.target) =
                        (Root::Memory(*space), outer.innermost().clone());
                }
                (Root::Buffers(_), None) => {
                    return Err(unsupported("a run-time index into an array of blocks"));
                }
                (_, Some(n)) => {
                    let (part, offset, layout) = outer.part(n, pointer.layout)?;
                    (pointer.target, pointer.layout) = (part.clone(), layout);
                    pointer.offset = pointer.offset.wrapping_add(offset);
                }
                (_, None) => {
                    let elements = outer.elements(pointer.layout)?;
                    pointer.target = elements.ty.clone();
                    pointer.steps.push((elements.stride, elements.count));
                    words.push(index.term);
                }
            }
        }
        if pointee(&ty)?.words != pointer.target.words {
            return Err(damaged("an access chain does not lead to its type"));
        }
        Ok(Value {
            ty,
            words,
            pointer: Some(pointer),
        })
    }

    pub fn steps(&self, value: &Value) -> Result<Vec<Step<'_>>> {
        let step = |(&index, &(stride, count)): (&Term, _)| Step {
            index: self.math().word(index),
            stride,
            count,
        };
        Ok(value
            .words
            .iter()
            .zip(&value.as_pointer()?.steps)
            .map(step)
            .collect())
    }

    /// The run-time part of an address, in a unit that divides every stride.
    pub fn scaled_sum<'a>(&'a self, steps: &[Step<'a>], unit: u32) -> Word<'a> {
        steps.iter().fold(self.math().word(0), |sum, step| {
            sum.with(Prim::Add, step.index.times(step.stride / unit))
        })
    }

    pub fn load(&mut self, value: &Value) -> Result<Vec<Term>> {
        let pointer = value.as_pointer()?;
        let offsets = pointer.target.offsets(pointer.offset, pointer.layout)?;
        match pointer.root {
            Root::Slots(ref slots) => {
                let word = |offset: u32| match slots.get(offset as usize / 4) {
                    Some(&slot) => Ok(self.builder.borrow_mut().get(slot)),
                    None => Ok(self.math().undef().term),
                };
                let steps = self.steps(value)?;
                if let Some(words) = self.load_from_table(slots, &steps, &offsets)? {
                    return Ok(words);
                }
                offsets
                    .iter()
                    .map(|&offset| self.pick(&steps, offset, &word))
                    .collect()
            }
            Root::Memory(Space::Constant(buffer)) if self.si.is_some() => {
                self.load_uniforms(buffer, &self.steps(value)?, &offsets)
            }
            Root::Memory(Space::Constant(buffer)) => {
                let (lines, others): (Vec<_>, Vec<_>) = self
                    .steps(value)?
                    .iter()
                    .partition(|s| s.stride % LINE_BYTES == 0);
                let line = self.scaled_sum(&lines, LINE_BYTES);
                let word = |offset| self.uniform(buffer, line, offset);
                offsets
                    .iter()
                    .map(|&offset| self.pick(&others, offset, &word))
                    .collect()
            }
            Root::Memory(space @ (Space::Local | Space::Storage(_))) => {
                self.load_memory(space, value, &offsets)
            }
            _ => Err(unsupported(
                "a load of an array of blocks, or through a texel's pointer,",
            )),
        }
    }

    /// A word of a constant buffer, at an offset from a line.
    pub fn uniform(&self, buffer: u8, line: Word, offset: u32) -> Result<Term> {
        let line = line.with(Prim::Add, offset / LINE_BYTES);
        let channel = offset % LINE_BYTES / 4;
        let Some(line) = line.as_const() else {
            let load = Action::Load(Access::read(Space::Constant(buffer), Width::Word));
            return Ok(self.effect(load, &[line.term], 4)?[channel as usize]);
        };
        // An unrolled loop may hold a constant index out of range, under a test that keeps it from running.
        let word = u16::try_from(line.saturating_mul(4) | channel)
            .ok()
            .filter(|&word| word < 1 << 14);
        let mut builder = self.builder.borrow_mut();
        Ok(match word {
            Some(word) => builder.input(Input::Uniform { buffer, word }),
            None => builder.undef(),
        })
    }

    /// Selects among the words at every offset that the indices can give.
    fn pick(
        &self,
        steps: &[Step],
        offset: u32,
        word: &impl Fn(u32) -> Result<Term>,
    ) -> Result<Term> {
        let Some((step, rest)) = steps.split_first() else {
            return word(offset);
        };
        self.spend(step.count as usize)?;
        let option =
            |n: u32| self.pick(rest, offset.wrapping_add(n.wrapping_mul(step.stride)), word);
        Ok(choose(
            step.index,
            &(0..step.count.max(1))
                .map(option)
                .collect::<Result<Vec<_>>>()?,
        ))
    }

    pub fn store_instruction(&mut self, inst: &Inst) -> Result<()> {
        let mut target = self.value(inst.arg(0)?)?;
        let words = match inst.op {
            Op::CopyMemory => self.load(&self.value(inst.arg(1)?)?)?,
            Op::AtomicStore => {
                target
                    .pointer
                    .iter_mut()
                    .for_each(|pointer| pointer.volatile = true);
                self.terms(inst.arg(3)?)?
            }
            _ => self.terms(inst.arg(1)?)?,
        };
        self.store(&target, &words)
    }

    pub fn store(&mut self, value: &Value, words: &[Term]) -> Result<()> {
        let pointer = value.as_pointer()?;
        let offsets = pointer.target.offsets(pointer.offset, pointer.layout)?;
        if offsets.len() != words.len() {
            return Err(damaged("a stored value does not fit its variable"));
        }
        match pointer.root {
            Root::Slots(ref slots) => {
                if !pointer.steps.is_empty() {
                    self.check_indexed_store(slots)?;
                }
                let always = self.math().word(TRUE);
                self.assign(slots, &self.steps(value)?, pointer.offset, always, words)
            }
            Root::Memory(space @ (Space::Local | Space::Storage(_))) => {
                self.store_memory(space, value, &offsets, words)
            }
            _ => Err(damaged("a store goes to something that cannot be written")),
        }
    }

    /// Updates each element that the indices can name, under the condition that they do.
    fn assign(
        &self,
        slots: &[Slot],
        steps: &[Step],
        offset: u32,
        chosen: Word,
        words: &[Term],
    ) -> Result<()> {
        self.spend(1 + words.len())?;
        let Some((step, rest)) = steps.split_first() else {
            for (&slot, &new) in slots.iter().skip(offset as usize / 4).zip(words) {
                let old = self.builder.borrow_mut().get(slot);
                let word = if chosen.as_const() == Some(TRUE) {
                    new
                } else {
                    chosen.select(new, old).term
                };
                self.builder.borrow_mut().set(slot, word);
            }
            return Ok(());
        };
        (0..step.count).try_for_each(|n| {
            let chosen = chosen.with(Prim::And, step.index.with(Prim::Eq, n));
            self.assign(
                slots,
                rest,
                offset.wrapping_add(n.wrapping_mul(step.stride)),
                chosen,
                words,
            )
        })
    }
}
