//! The registers that a shader starts with, and the inputs that it makes of them.

use super::descriptors::UserScalars;
use crate::effect::{Action, Width};
use crate::interface::{BuiltIn, Interface};
use crate::launch::Launch;
use crate::program::Stage;
use crate::spirv::math::Word;
use crate::spirv::numbering::{
    FACE, FIRST_LOCATION, FIRST_PAIR, GROUP_COUNTS, PAIRS, POSITION, SAMPLE,
};
use crate::spirv::reader::Reader;
use crate::spirv::varyings::channels;
use crate::transfer::{Format, Hints, Operation, Route, Transfer};
use crate::{Input, Prim, Term};
use itertools::Itertools;
use rspirv::spirv::BuiltIn as Spv;
use std::collections::BTreeSet;

/// A vertex shader's scalars. The first vertex buffer's descriptor is in four of its own.
const BASE_VERTEX: u8 = 5;
const DRAW: u8 = 6;
const BASE_INSTANCE: u8 = 7;
const VERTEX_BUFFERS: u8 = 8;
const FIRST_VERTEX_BUFFER: u8 = 12;

/// A pixel shader's scalars: two of sample positions, and after the loader's the value for M0.
const SAMPLE_POSITIONS: u8 = 4;
const PRIMITIVE_MASK: u8 = 7;

/// The bits of SPI_PS_INPUT_ENA. The seven lowest are barycentric, and of those the four lowest perspective.
const PAIR_SLOTS: [u8; 6] = [0, 1, 2, 4, 5, 6];
const POSITION_SLOT: u8 = 8;
const FACE_SLOT: u8 = 12;
const ANCILLARY_SLOT: u8 = 13;
const COVERAGE_SLOT: u8 = 14;

/// The provisional registers and channels that are read. A pixel shader's parameters count as registers.
#[derive(Clone, Default)]
pub struct Used(pub BTreeSet<(u8, u8)>);

/// The slot that a pixel shader's provisional register is filled from.
fn slot(index: u8, channel: u8) -> Option<u8> {
    match (index, channel) {
        (POSITION, _) => Some(POSITION_SLOT + channel),
        (FACE, 0) => Some(FACE_SLOT),
        (FACE, _) => Some(COVERAGE_SLOT),
        (SAMPLE, _) => Some(ANCILLARY_SLOT),
        _ => PAIR_SLOTS
            .get(usize::from(index.checked_sub(FIRST_PAIR)?))
            .copied(),
    }
}

impl Used {
    fn last_channel(&self, index: u8) -> Option<u8> {
        self.0
            .range((index, 0)..(index + 1, 0))
            .last()
            .map(|&(_, channel)| channel)
    }

    /// How many registers from `first` up are read before this one, if it is.
    fn rank(&self, first: u8, index: u8) -> Option<u8> {
        self.last_channel(index)?;
        Some(
            self.0
                .range((first, 0)..(index, 0))
                .map(|&(index, _)| index)
                .dedup()
                .count() as u8,
        )
    }

    /// The chip hangs without a barycentric pair, and the position's w needs a perspective one.
    fn slots(&self) -> u16 {
        let slots = self
            .0
            .iter()
            .filter_map(|&(index, channel)| slot(index, channel));
        let read = slots.fold(0, |bits, slot| bits | 1 << slot);
        read | u16::from(
            read & 0x7f == 0 || read & 0xf == 0 && read >> (POSITION_SLOT + 3) & 1 == 1,
        )
    }

    /// How many vector registers the slots before one take.
    fn vectors_before(&self, slot: u8) -> u8 {
        (0..slot)
            .filter(|&n| self.slots() >> n & 1 == 1)
            .map(|n| if PAIR_SLOTS.contains(&n) { 2 } else { 1 })
            .sum()
    }

    fn pixel_register(&self, index: u8, channel: u8) -> Option<u8> {
        let slot = slot(index, channel).filter(|&slot| self.slots() >> slot & 1 == 1)?;
        Some(self.vectors_before(slot) + if index < POSITION { channel } else { 0 })
    }

    pub fn reads_group_counts(&self) -> bool {
        self.last_channel(GROUP_COUNTS).is_some()
    }

    fn group_register(&self, interface: &Interface, axis: u8) -> u8 {
        UserScalars::new(interface, self).count + self.0.range((1, 0)..(1, axis)).count() as u8
    }

    pub fn launch(&self, interface: &Interface) -> Launch {
        match interface.stage {
            Stage::Vertex => {
                let fetches = self.0.iter().any(|&(index, _)| index >= FIRST_LOCATION);
                let scalars = if fetches {
                    FIRST_VERTEX_BUFFER + 4
                } else {
                    VERTEX_BUFFERS
                };
                let vectors = 1 + u8::from(self.0.contains(&(0, 3)));
                Launch {
                    scalars,
                    user_scalars: scalars,
                    vectors,
                    ..Launch::default()
                }
            }
            Stage::Pixel => Launch {
                scalars: PRIMITIVE_MASK + 1,
                user_scalars: PRIMITIVE_MASK,
                vectors: self.vectors_before(16),
                input_enable: self.slots(),
                input_address: self.slots(),
                ..Launch::default()
            },
            Stage::Compute => Launch {
                scalars: self.group_register(interface, 3),
                user_scalars: self.group_register(interface, 0),
                group_ids: [0, 1, 2].map(|axis| self.0.contains(&(1, axis))),
                item_axes: self.last_channel(0).unwrap_or(0),
                vectors: 1 + self.last_channel(0).unwrap_or(0),
                ..Launch::default()
            },
        }
    }

    /// Gives the binding table's inputs their final places, and drops those that are not read.
    pub fn place_rows(&self, interface: &mut Interface) {
        let mut rows = std::mem::take(&mut interface.inputs);
        rows.sort_by_key(|row| (row.parameter.or(row.register), row.channels));
        rows.dedup_by(|a, b| a.built_in.is_some() && (a.built_in, a.part) == (b.built_in, b.part));
        rows.retain_mut(|row| {
            let Some(index) = row.parameter.or(row.register) else {
                return false;
            };
            let Some(channel) = channels(row.channels).find(|&n| self.0.contains(&(index, n)))
            else {
                return false;
            };
            (row.register, row.parameter) = match (interface.stage, row.built_in) {
                (Stage::Pixel, _) if row.parameter.is_some() => (None, self.rank(0, index)),
                (Stage::Pixel, _) => (self.pixel_register(index, channel), None),
                (Stage::Vertex, None) => (None, self.rank(FIRST_LOCATION, index)),
                (Stage::Vertex, built_in) => (
                    Some((built_in == Some(BuiltIn::InstanceIndex)).into()),
                    None,
                ),
                (Stage::Compute, _) if index == 0 => (Some(0), None),
                (Stage::Compute, _) => (Some(self.group_register(interface, 0)), None),
            };
            true
        });
        interface.inputs = rows;
        let is_enabled =
            |slot: u8| interface.stage == Stage::Pixel && self.slots() >> slot & 1 == 1;
        let pairs = PAIRS
            .into_iter()
            .zip(PAIR_SLOTS)
            .filter(|&(_, slot)| is_enabled(slot));
        interface.barycentrics = pairs.map(|(pair, _)| pair).collect();
    }
}

impl Reader<'_> {
    pub(super) fn given(&self, input: Input) -> Word<'_> {
        let term = self.builder.borrow_mut().input(input);
        self.math().word(term)
    }

    /// The value of a provisional input. `None` on other chips.
    pub fn placed(&self, input: Input) -> Option<Term> {
        let (Input::Register { index, channel } | Input::Attribute { index, channel }) = input
        else {
            return None;
        };
        let used = &self.si.as_ref()?.used;
        let word = match self.interface.stage {
            _ if !used.0.contains(&(index, channel)) => None,
            Stage::Vertex if (index, channel) == (0, 3) => Some(self.given(Input::Vector(1))),
            Stage::Vertex if index == 0 => Some(self.vertex_index()),
            Stage::Vertex => self.attribute(used, index, channel),
            Stage::Pixel if index < FIRST_PAIR => used
                .rank(0, index)
                .map(|index| self.given(Input::Attribute { index, channel })),
            Stage::Pixel => self.pixel_input(used, index, channel),
            Stage::Compute => Some(self.compute_input(used, index, channel)),
        };
        Some(
            word.unwrap_or_else(|| self.given(Input::Register { index, channel }))
                .term,
        )
    }

    fn vertex_index(&self) -> Word<'_> {
        self.given(Input::Vector(0))
            .with(Prim::Add, self.given(Input::Scalar(BASE_VERTEX)))
    }

    pub fn draw_parameter(&self, which: Spv) -> Option<Vec<Term>> {
        let registers = [
            (Spv::BaseVertex, BASE_VERTEX),
            (Spv::BaseInstance, BASE_INSTANCE),
            (Spv::DrawIndex, DRAW),
        ];
        let (_, register) = registers
            .into_iter()
            .find(|&(known, _)| known == which && self.si.is_some())?;
        Some(vec![self.given(Input::Scalar(register)).term])
    }

    fn attribute(&self, used: &Used, index: u8, channel: u8) -> Option<Word<'_>> {
        let descriptor = match used.rank(FIRST_LOCATION, index)? {
            0 => self.scalars(FIRST_VERTEX_BUFFER, 4),
            buffer => self.listed(VERTEX_BUFFERS, 16 * u32::from(buffer - 1), 4),
        };
        let route = Route::Buffer {
            indexed: true,
            format: Format::Described,
        };
        let fetch = Transfer {
            route,
            operation: Operation::Load(Width::Word),
            hints: Hints::INVARIANT,
        };
        let (zero, count) = (
            self.math().word(0).term,
            usize::from(used.last_channel(index)?) + 1,
        );
        let args = [descriptor, vec![self.vertex_index().term, zero, zero]].concat();
        let words = self
            .builder
            .borrow_mut()
            .effect(Action::Transfer(fetch), &args, count);
        Some(self.math().word(words[usize::from(channel)]))
    }

    fn pixel_input(&self, used: &Used, index: u8, channel: u8) -> Option<Word<'_>> {
        let word = self.given(Input::Vector(used.pixel_register(index, channel)?));
        Some(match (index, channel) {
            (SAMPLE, 3) => word.with2(Prim::UBfe, 8, 4),
            (SAMPLE, _) => word.with2(Prim::UBfe, 16, 13),
            _ => word,
        })
    }

    fn compute_input(&self, used: &Used, index: u8, axis: u8) -> Word<'_> {
        let size = self.interface.workgroup_size.unwrap_or([1; 3])[usize::from(axis)];
        self.given(match index {
            0 => Input::WorkItem {
                register: axis,
                bits: size.next_power_of_two().trailing_zeros() as u8,
            },
            GROUP_COUNTS => Input::Scalar(UserScalars::GROUP_COUNTS + axis),
            _ => Input::Scalar(used.group_register(&self.interface, axis)),
        })
    }

    pub fn interpolated_in_steps(&self, pair: Option<[Word; 2]>, attribute: Term) -> Term {
        let m0 = self.given(Input::Scalar(PRIMITIVE_MASK));
        let Some([i, j]) = pair else {
            return self.math().word(2).with2(Prim::Vertex, attribute, m0).term;
        };
        let first = i.with2(Prim::InterpolateFirst, attribute, m0);
        self.math()
            .apply(
                Prim::InterpolateSecond,
                &[first.term, j.term, attribute, m0.term],
            )
            .term
    }

    /// Each sample has a byte, with x and then y in sixteenths.
    pub fn packed_sample_position(&self, sample: Word) -> [Word<'_>; 2] {
        let [low, high] = [0, 1].map(|n| self.given(Input::Scalar(SAMPLE_POSITIONS + n)).term);
        let args = [
            self.math().word(0).term,
            low,
            high,
            sample.with(Prim::Shl, 3).term,
        ];
        let byte = self.math().apply(Prim::LShr64, &args);
        [0, 4].map(|start| byte.with2(Prim::UBfe, start, 4).map(Prim::UToF) * 0.0625)
    }

    /// The difference between two pixels of the quad, across it or down it.
    pub fn slope<'a>(&self, word: Word<'a>, is_down: bool, is_fine: bool) -> Word<'a> {
        let (step, kept) = (if is_down { 2 } else { 1 }, if is_fine { 3 } else { 0 });
        let read = |added: u16| {
            let pattern = (0..4).fold(0x8000, |bits, lane: u16| {
                bits | (lane & kept & !step | added) << (2 * lane)
            });
            let make = || {
                self.builder
                    .borrow_mut()
                    .effect(Action::Swizzle(pattern), &[word.term], 1)[0]
            };
            let swizzles = self
                .si
                .as_ref()
                .map(|si| &si.swizzles)
                .expect("only this family swizzles");
            word.math.word(
                *swizzles
                    .borrow_mut()
                    .entry((word.term, pattern))
                    .or_insert_with(make),
            )
        };
        let first = read(0);
        read(step) - first
    }
}
