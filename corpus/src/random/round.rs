//! One set of inputs for a random source, with what an oracle expects of a run on them.

use fastrand::Rng;
use radsat_ir::Function;
use radsat_ir::effect::{ExportKind, Space};
use radsat_ir::interface::Interface;
use radsat_ir::world::{EDGE_WORDS, World};
use std::ops::RangeInclusive;

/// Two quads: enough for lanes to part ways at most branches.
pub const LANES: usize = 8;

type MakeWorld = dyn Fn(&Function, Option<&Interface>) -> World + Send + Sync;

pub struct Round {
    /// Puts the inputs where one reading of the source looks for them.
    pub world: Box<MakeWorld>,
    /// The inputs, for a person to read.
    pub inputs: String,
    pub expected: Vec<(Place, Expected)>,
    pub lanes: usize,
    /// The lanes for which the source's language fixes the result. Nothing is expected of the others.
    pub judged_lanes: usize,
}

/// Where a run leaves a word.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// One if the lane was killed, and otherwise zero.
    Killed {
        lane: usize,
    },
    Export {
        lane: usize,
        kind: ExportKind,
        channel: usize,
    },
    /// An output that the binding table names.
    Output {
        lane: usize,
        name: &'static str,
        channel: usize,
    },
    Returned {
        lane: usize,
        word: usize,
    },
    Memory {
        space: Space,
        address: u64,
    },
}

#[derive(Clone, Debug)]
pub enum Expected {
    Bits(u32),
    /// A float in this range.
    Within(RangeInclusive<f64>),
    /// Neither a NaN nor an infinity.
    Finite,
}

impl Place {
    fn read(self, world: &World, interface: Option<&Interface>) -> Option<u32> {
        let outcome = &world.outcome;
        match self {
            Place::Killed { lane } => Some(outcome.killed.contains(&lane).into()),
            Place::Export {
                lane,
                kind,
                channel,
            } => outcome.exports.get(&(lane, kind, 0, channel)).copied(),
            Place::Output {
                lane,
                name,
                channel,
            } => {
                let export = interface?
                    .outputs
                    .iter()
                    .find(|row| row.name == name)?
                    .export?;
                outcome
                    .exports
                    .get(&(lane, export.kind, export.index, channel))
                    .copied()
            }
            Place::Returned { lane, word } => outcome.returned.get(&(lane, word)).copied(),
            Place::Memory { space, address } => Some(world.read(space, address, 4)),
        }
    }
}

impl Expected {
    fn complaint(&self, found: Option<u32>) -> Option<String> {
        let show = |bits: u32| format!("{bits:#x} ({:?})", f32::from_bits(bits));
        let Some(found) = found else {
            return Some("missing word".into());
        };
        let float = f32::from_bits(found);
        match self {
            Expected::Bits(bits) if found != *bits => {
                Some(format!("wrong bits: {}, not {}", show(found), show(*bits)))
            }
            Expected::Within(_) | Expected::Finite if !float.is_finite() => {
                Some(format!("not finite: {float}"))
            }
            Expected::Within(range) if !range.contains(&float.into()) => {
                Some(format!("wrong float: {float:?}, outside {range:?}"))
            }
            _ => None,
        }
    }
}

impl Round {
    /// The first word that a finished run got wrong.
    pub fn complaint(&self, world: &World, interface: Option<&Interface>) -> Option<String> {
        self.expected.iter().find_map(|(place, expected)| {
            let complaint = expected.complaint(place.read(world, interface))?;
            Some(format!("{complaint}, at {place:?}, given\n{}", self.inputs))
        })
    }
}

/// Draws inputs that are often zero, and often equal to one another.
pub(super) struct Draw(pub Rng);

impl Draw {
    /// A half between -2 and 2. Sums and products of a few of these are exact in any order.
    pub fn half(&mut self) -> f32 {
        if self.0.u8(..5) == 0 {
            0.0
        } else {
            f32::from(self.0.i8(-4..=4)) / 2.0
        }
    }

    /// A float between -2 and 2 that uses all its bits, or a half.
    pub fn float(&mut self) -> f32 {
        if self.0.bool() {
            self.half()
        } else {
            4.0 * self.0.f32() - 2.0
        }
    }

    pub fn integer(&mut self) -> u32 {
        match self.0.u8(..8) {
            0 => 0,
            1..5 => self.0.i32(-2..6).cast_unsigned(),
            5 => EDGE_WORDS[self.0.usize(..EDGE_WORDS.len())],
            _ => self.0.u32(..),
        }
    }

    /// Words of which about a third repeat an earlier one.
    pub fn words(&mut self, count: usize, draw: fn(&mut Draw) -> u32) -> Vec<u32> {
        let mut words = Vec::new();
        for n in 0..count {
            let word = if n > 0 && self.0.u8(..3) == 0 {
                words[self.0.usize(..n)]
            } else {
                draw(self)
            };
            words.push(word);
        }
        words
    }
}

pub(super) fn set_words(world: &mut World, space: Space, address: u64, words: &[u32]) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    world.set_bytes(space, address, &bytes);
}
