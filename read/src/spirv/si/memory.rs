//! Uniform blocks, constant arrays, storage and shared memory as transfers, and the barriers between them.

use crate::spirv::memory::is_within_group;
use crate::spirv::module::{Id, Inst};
use crate::spirv::pointer::{LINE, Step};
use crate::spirv::reader::Reader;
use crate::spirv::texture::Source;
use crate::spirv::types::Ty;
use crate::spirv::{Result, damaged};
use radsat_convention::mesa::MAX_UNIFORM_BYTES;
use radsat_convention::mesa::radeonsi::has_layers;
use radsat_convention::si::{WAVEFRONT, invariant_load};
use radsat_ir::builder::Slot;
use radsat_ir::effect::{Action, Atomic, Space, Width};
use radsat_ir::interface::Dimension;
use radsat_ir::launch::Symbol;
use radsat_ir::transfer::{Extras, Format, Hints, Image, Operation, Query, Route, Transfer};
use radsat_ir::{Input, Prim, Term};
use rspirv::spirv::{Decoration, MemorySemantics, Op};

const LOAD: Operation = Operation::Load(Width::Word);
const MAX_TABLE_BYTES: usize = 65536;
/// A load from the table costs about as much as selecting among this many words.
const MAX_SELECTED: usize = 8;

impl Reader<'_> {
    /// Notes whether a storage buffer or image is `readonly`, `coherent` or `volatile`.
    pub fn note_qualifiers(&mut self, space: Space, variable: Id, ty: &Ty) {
        let module = self.module;
        let members = || (0..ty.part_count().unwrap_or(0)).map(|member| (ty.id, Some(member)));
        let any = |decoration| {
            members()
                .chain([(variable, None)])
                .any(|target| module.has(target, decoration))
        };
        let is_read_only = module.has((variable, None), Decoration::NonWritable)
            || members().count() > 0
                && members().all(|member| module.has(member, Decoration::NonWritable));
        let hints = match any(Decoration::Coherent) || any(Decoration::Volatile) {
            true => Hints::COHERENT,
            false if is_read_only => Hints::INVARIANT,
            false => Hints::empty(),
        };
        self.si
            .iter_mut()
            .for_each(|si| _ = si.hints.insert(space, hints));
    }

    fn hints(&self, space: Space) -> Hints {
        self.si
            .as_ref()
            .and_then(|si| si.hints.get(&space).copied())
            .unwrap_or_default()
    }

    /// A storage image, and as many of the coordinates as it has.
    pub fn image_address(
        &self,
        number: u8,
        mut coordinates: Vec<Term>,
    ) -> Result<(Space, Vec<Term>)> {
        let Some(image) = self.interface.images.get(usize::from(number)) else {
            return Err(damaged("a storage image is expected"));
        };
        let source = Source {
            shape: image.shape,
            resource: number,
            sampler: 0,
        };
        coordinates.resize(
            source.axes() + usize::from(image.shape.arrayed && !source.is_cube()),
            self.math().word(0).term,
        );
        Ok((Space::Image(number), coordinates))
    }

    /// An access to storage or shared memory, and its operands up to the data.
    pub fn transfer(
        &self,
        space: Space,
        operation: Operation,
        address: &[Term],
        results: usize,
        volatile: bool,
    ) -> (Action, Vec<Term>) {
        let zero = self.math().word(0).term;
        let (route, place) = match space {
            Space::Local => (Route::Local, address.to_vec()),
            Space::Image(number) => self.image_route(number, operation, address, results),
            _ => {
                let route = Route::Buffer {
                    indexed: false,
                    format: Format::Raw,
                };
                (
                    route,
                    [
                        self.descriptors().buffer_descriptor(space),
                        vec![zero, address[0], zero],
                    ]
                    .concat(),
                )
            }
        };
        let hints = match operation {
            _ if space == Space::Local => Hints::empty(),
            Operation::Atomic { .. } => Hints::empty(),
            _ if volatile => Hints::COHERENT,
            // The first-level cache can corrupt texels that are smaller than a word.
            Operation::Store(_) if matches!(space, Space::Image(_)) => Hints::COHERENT,
            Operation::Store(_) => self.hints(space) - Hints::INVARIANT,
            Operation::Load(_) => self.hints(space),
        };
        (
            Action::Transfer(Transfer {
                route,
                operation,
                hints,
            }),
            place,
        )
    }

    fn image_route(
        &self,
        number: u8,
        operation: Operation,
        address: &[Term],
        results: usize,
    ) -> (Route, Vec<Term>) {
        let (shape, descriptor) = (
            self.interface.images[usize::from(number)].shape,
            self.descriptors().image_descriptor(number),
        );
        let (format, channels) = match operation {
            Operation::Atomic {
                atomic: Atomic::CompareExchange,
                ..
            } => (Format::Raw, 3),
            Operation::Atomic { .. } => (Format::Raw, 1),
            Operation::Load(_) => (Format::Described, (1 << results) - 1),
            Operation::Store(_) => (Format::Described, 15),
        };
        if shape.dimension == Dimension::Buffer {
            let zero = self.math().word(0).term;
            return (
                Route::Buffer {
                    indexed: true,
                    format,
                },
                [descriptor, vec![address[0], zero, zero]].concat(),
            );
        }
        let (address_words, layered) = (address.len() as u8, has_layers(shape));
        let image = Image {
            query: Query::Texel,
            extras: Extras::empty(),
            channels,
            address_words,
            unnormalized: true,
            layered,
        };
        (Route::Image(image), [&descriptor, address].concat())
    }

    /// The words of a uniform block. With a run-time index, whole lines are loaded where they stay aligned.
    pub fn load_uniforms(&self, buffer: u8, steps: &[Step], offsets: &[u32]) -> Result<Vec<Term>> {
        let (descriptor, base) = (
            self.descriptors()
                .buffer_descriptor(Space::Constant(buffer)),
            self.scaled_sum(steps, 1),
        );
        let by_lines =
            base.as_const().is_none() && steps.iter().all(|step| step.stride % LINE == 0);
        let (load, span) = (
            Action::Transfer(Transfer::new(Route::Uniform, LOAD)),
            if by_lines { LINE } else { 4 },
        );
        let word = |&offset: &u32| {
            let start = base.with(Prim::Add, offset - offset % span);
            // An unrolled loop may hold a constant index out of range, under a test that keeps it from running.
            if start
                .as_const()
                .is_some_and(|start| start >= MAX_UNIFORM_BYTES)
            {
                return Ok(self.math().undef().term);
            }
            let words = self.effect(
                load,
                &[&descriptor[..], &[start.term]].concat(),
                span as usize / 4,
            )?;
            Ok(words[(offset % span / 4) as usize])
        };
        offsets.iter().map(word).collect()
    }

    /// Words at a run-time index into a variable that holds only constants, if loading beats selecting.
    pub fn load_from_table(
        &self,
        slots: &[Slot],
        steps: &[Step],
        offsets: &[u32],
    ) -> Result<Option<Vec<Term>>> {
        let choices = steps.iter().fold(offsets.len(), |count, step| {
            count.saturating_mul(step.count as usize)
        });
        let base = self.scaled_sum(if self.si.is_some() { steps } else { &[] }, 1);
        let room = offsets
            .iter()
            .max()
            .and_then(|last| (4 * slots.len() as u32).checked_sub(last.checked_add(4)?));
        let Some(room) = room.filter(|_| base.as_const().is_none() && choices > MAX_SELECTED)
        else {
            return Ok(None);
        };
        self.spend(slots.len())?;
        let Some(start) = self.table_offset(slots) else {
            return Ok(None);
        };
        // No descriptor bounds the table, so the index is kept within it.
        let base = base.with(Prim::UMin, room);
        let [low, high] =
            [Symbol::TableLow, Symbol::TableHigh].map(|symbol| self.given(Input::Symbol(symbol)));
        let pointer = [
            low.with(Prim::Add, base).term,
            high.with(Prim::Add, low.with(Prim::Carry, base)).term,
        ];
        let load = invariant_load(Route::Global);
        let runs = offsets
            .chunk_by(|a, b| a + 4 == *b)
            .flat_map(|run| run.chunks(4));
        let mut words = Vec::new();
        for run in runs.flat_map(|run| run.chunks(if run.len() == 3 { 2 } else { 4 })) {
            words.extend(self.effect(
                load,
                &[
                    pointer[0],
                    pointer[1],
                    self.math().word(start + run[0]).term,
                ],
                run.len(),
            )?);
        }
        Ok(Some(words))
    }

    /// Where the table has the slots' words, if those are constants and there is room.
    fn table_offset(&self, slots: &[Slot]) -> Option<u32> {
        let words = self
            .get_slots(slots)
            .into_iter()
            .map(|term| self.math().word(term).as_const());
        let bytes: Vec<u8> = words
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect();
        let mut table = self.si.as_ref()?.table.borrow_mut();
        let found = (0..table.len())
            .step_by(4)
            .find(|&start| table[start..].starts_with(&bytes));
        if found.is_none() && table.len() + bytes.len() <= MAX_TABLE_BYTES {
            table.extend(&bytes);
            return Some((table.len() - bytes.len()) as u32);
        }
        found.map(|start| start as u32)
    }

    /// What is `coherent` passes the first-level cache by, so no barrier need empty that.
    pub fn scoped_barrier(&self, inst: &Inst) -> Result<()> {
        let first = usize::from(inst.op == Op::ControlBarrier);
        let (scope, semantics) = (
            self.constant(inst.arg(first)?)?,
            self.constant(inst.arg(first + 1)?)?,
        );
        let device_memory = MemorySemantics::UNIFORM_MEMORY
            | MemorySemantics::IMAGE_MEMORY
            | MemorySemantics::ATOMIC_COUNTER_MEMORY;
        if !is_within_group(scope) && semantics & device_memory.bits() != 0 {
            self.effect(Action::DeviceFence { invalidates: false }, &[], 0)?;
        }
        let lanes: u32 = self
            .interface
            .workgroup_size
            .into_iter()
            .flatten()
            .product();
        let waits = inst.op == Op::ControlBarrier && lanes > WAVEFRONT;
        self.effect(
            if waits {
                Action::Barrier
            } else {
                Action::Fence
            },
            &[],
            0,
        )
        .map(drop)
    }
}
