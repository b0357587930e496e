//! The inputs, memory and textures that a run sees, and what it leaves behind.
//!
//! The interpreter and the simulator act on the same world, so that their outcomes can be compared. Whatever the user
//! does not set is a fixed function of the seed.

mod transfer;

use crate::effect::{Access, Action, Emission, ExportKind, Space, Texture, TextureOp};
use crate::eval::canon;
use crate::launch::ARGUMENTS_ADDRESS;
use crate::transfer::{Extras, Hints, Query, Transfer};
use crate::{Function, Input, Op};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};

/// What unset words look like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fill {
    /// Floats between -2 and 2.
    #[default]
    Floats,
    /// Floats between 1/8 and 1, which keep logarithms and roots defined.
    Colours,
    /// Integers below 16, which keep loops short and indices in range.
    Small,
    /// A mixture of edge values, small integers, floats and arbitrary bits.
    Mixed,
}

/// Words that break careless code: zeros, extremes, denormals, infinities and NaNs.
pub const EDGE_WORDS: [u32; 24] = [
    0,
    1,
    2,
    3,
    31,
    32,
    0xff,
    0xffff,
    0x007f_ffff,
    0x0080_0000,
    0x00ff_ffff,
    0x0100_0000,
    0x3f00_0000,
    0x3f80_0000,
    0x4040_0000,
    0x7f7f_ffff,
    0x7f80_0000,
    0x7fc0_0000,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    0xbf80_0000,
    0xff80_0000,
    0xffff_ffff,
];

/// A run that did not finish within this many statements or instructions is taken to loop for ever.
pub const STEP_LIMIT: u64 = 2_000_000;

/// What a run did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// By lane, kind, index and channel.
    pub exports: BTreeMap<(usize, ExportKind, u16, usize), u32>,
    /// By lane, buffer and word.
    pub streams: BTreeMap<(usize, u8, usize), u32>,
    /// By lane, and word of the lane's item.
    pub ring: BTreeMap<(usize, u64), u32>,
    /// By lane, in order.
    pub emitted: BTreeMap<usize, Vec<Emission>>,
    /// What a function returns, by lane and operand.
    pub returned: BTreeMap<(usize, usize), u32>,
    pub killed: BTreeSet<usize>,
    /// The bytes written, by address.
    pub memory: BTreeMap<(Space, u64), u8>,
}

/// One wavefront's surroundings.
#[derive(Clone, Debug, Default)]
pub struct World {
    pub seed: u64,
    pub lanes: usize,
    pub fill: Fill,
    /// Inputs that the user set, by lane. Uniforms are set as [`memory`](Self::memory).
    pub inputs: FxHashMap<(usize, Input), u32>,
    /// Memory that the user set.
    pub memory: FxHashMap<(Space, u64), u8>,
    /// By resource, the coordinates that a texture lacks and so ignores, with x as bit 0.
    pub absent_axes: FxHashMap<u8, u8>,
    /// The simulator's conversions to integers truncate, as Mesa and llc expect of Cayman. That is not confirmed, so
    /// by default they round, which shows up code that relies on it.
    pub conversions_truncate: bool,
    /// Southern Islands behaves as Mesa and llc expect where that is not confirmed: a compare clears the bits of
    /// inactive lanes, and only the hazards that LLVM knows are faults. R600's float selects pass their data untouched.
    pub trusts_peers: bool,
    /// What an atomic returns in a lane that has been killed. That is not defined, but other lanes can read it.
    pub killed_result: u32,
    /// The buffers that have been [given addresses](Self::map).
    pub mapped: Vec<Space>,
    pub outcome: Outcome,
    /// The source may be undefined on these inputs.
    pub broke_promise: bool,
    /// If it is there, the words that have been loaded.
    pub loaded: Option<BTreeSet<(Space, u64)>>,
    /// See [`known_address_words`](Self::known_address_words).
    pub address_words: FxHashMap<(u64, Query, Extras), u8>,
}

impl World {
    pub fn new(seed: u64, lanes: usize, fill: Fill) -> World {
        World {
            seed,
            lanes,
            fill,
            ..World::default()
        }
    }

    fn noise(&self, key: impl Hash) -> u64 {
        let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mix(mix(FxBuildHasher.hash_one((self.seed, key)))) >> 8
    }

    fn filler(&self, key: impl Hash) -> u32 {
        let noise = self.noise(key);
        let (kind, bits) = (noise >> 32, noise as u32);
        let unit = (bits >> 8) as f32 / (1 << 24) as f32;
        match (self.fill, kind % 4) {
            (Fill::Floats, _) | (Fill::Mixed, 0) => (4.0 * unit - 2.0).to_bits(),
            (Fill::Colours, _) => (0.125 + 0.875 * unit).to_bits(),
            (Fill::Small, _) | (Fill::Mixed, 1) => bits % 16,
            (Fill::Mixed, 2) => EDGE_WORDS[bits as usize % EDGE_WORDS.len()],
            (Fill::Mixed, _) => bits,
        }
    }

    pub fn input(&self, lane: usize, input: Input) -> u32 {
        match input {
            Input::Uniform { buffer, word } => {
                self.read(Space::Constant(buffer), 4 * u64::from(word), 4)
            }
            Input::Lane => lane as u32,
            Input::Wave | Input::Engine => 1,
            Input::Symbol(symbol) => symbol.value(),
            Input::Scalar(_) if lane > 0 => self.input(0, input),
            Input::WorkItem { .. } | Input::LocalPointer { .. } => {
                self.input(lane, input.storage().0) & input.storage().1
            }
            _ => self
                .inputs
                .get(&(lane, input))
                .copied()
                .unwrap_or_else(|| self.filler((lane, input))),
        }
    }

    /// Gives the world what a function takes for granted: its table, its arguments' address, and inputs within bounds.
    pub fn prepare(&mut self, function: &Function) {
        self.set_bytes(function.table_space(), 0, &function.table);
        if let Some(register) = function.signature.launch.argument_pointer {
            self.point_to_arguments(register);
        }
        for node in function.terms.nodes().iter() {
            if let Op::Input(input @ (Input::WorkItem { .. } | Input::LocalPointer { .. })) =
                node.op
            {
                (0..self.lanes).for_each(|lane| {
                    self.set_input(lane, input.storage().0, self.input(lane, input))
                });
            }
        }
    }

    /// Puts the address of a kernel's arguments in a pair of scalar registers.
    pub fn point_to_arguments(&mut self, register: u8) {
        self.set_input(0, Input::Scalar(register), ARGUMENTS_ADDRESS as u32);
        self.set_input(
            0,
            Input::Scalar(register + 1),
            (ARGUMENTS_ADDRESS >> 32) as u32,
        );
    }

    /// Sets an input for one lane; a uniform, for all.
    pub fn set_input(&mut self, lane: usize, input: Input, bits: u32) {
        match input {
            Input::Uniform { buffer, word } => self.set_bytes(
                Space::Constant(buffer),
                4 * u64::from(word),
                &bits.to_le_bytes(),
            ),
            _ => _ = self.inputs.insert((lane, input), bits),
        }
    }

    pub fn set_bytes(&mut self, space: Space, address: u64, bytes: &[u8]) {
        self.memory
            .extend((address..).map(|at| (space, at)).zip(bytes.iter().copied()));
    }

    pub fn buffer_size(&self, buffer: u8) -> u32 {
        256 * (1 + self.noise(buffer) as u32 % 16)
    }

    /// A channel of a made-up buffer texture.
    pub fn buffer_texel(&self, resource: u8, index: u32, channel: usize) -> u32 {
        self.filler((resource, index, channel))
    }

    /// The present contents of up to four bytes.
    pub fn read(&self, space: Space, address: u64, bytes: u64) -> u32 {
        let byte = |at: u64| {
            let known = self
                .outcome
                .memory
                .get(&(space, at))
                .or_else(|| self.memory.get(&(space, at)));
            known
                .copied()
                .unwrap_or_else(|| self.filler((space, at / 4)).to_le_bytes()[at as usize % 4])
        };
        (0..bytes).fold(0, |word, n| word | u32::from(byte(address + n)) << (8 * n))
    }

    fn load(&mut self, space: Space, address: u64, bytes: u64) -> u32 {
        self.loaded
            .iter_mut()
            .for_each(|loaded| _ = loaded.insert((space, address & !3)));
        self.read(space, address, bytes)
    }

    fn write(&mut self, space: Space, address: u64, bytes: u64, word: u32) {
        if space == Space::Private {
            return self.set_bytes(space, address, &word.to_le_bytes()[..bytes as usize]);
        }
        self.outcome.memory.extend(
            (address..address + bytes)
                .map(|at| (space, at))
                .zip(word.to_le_bytes()),
        );
    }

    /// As [`perform`](Self::perform), with exactly so many results. A status is made up.
    pub fn results(
        &mut self,
        lane: usize,
        action: Action,
        args: &[Option<u32>],
        count: usize,
    ) -> SmallVec<[u32; 8]> {
        let gives_status = action.transfer().is_some_and(Transfer::gives_status);
        let status = gives_status.then(|| self.noise((lane, Hints::STATUS)) as u32);
        let words = self.perform(lane, action, args).into_iter();
        let words = words.take(count.saturating_sub(gives_status.into()));
        words.chain(status).collect()
    }

    /// Performs an action for one lane and returns up to four results. `None` is an undefined operand.
    pub fn perform(&mut self, lane: usize, action: Action, args: &[Option<u32>]) -> [u32; 4] {
        let words: Vec<u32> = args.iter().map(|arg| arg.unwrap_or(0)).collect();
        let written = args
            .iter()
            .enumerate()
            .filter_map(|(channel, arg)| Some((channel, (*arg)?)));
        match action {
            Action::Texture(texture) => return self.sample(texture, &words),
            Action::BufferSize(buffer) => return [self.buffer_size(buffer), 0, 0, 0],
            Action::BufferTexel(resource) => {
                return [0, 1, 2, 3].map(|n| self.buffer_texel(resource, words[0], n));
            }
            Action::TexelCount(resource) => return [self.buffer_size(resource), 0, 0, 0],
            Action::Load(access) => {
                let (start, bytes) = (address(access, lane, &words), access.width as u64);
                return [0, 1, 2, 3].map(|n| self.load(access.space, start + n * bytes, bytes));
            }
            Action::Transfer(transfer) => return self.transfer(lane, transfer, &words),
            // The caller has read the operand in the other lane.
            Action::FirstLane | Action::Swizzle(_) | Action::ReadLane => {
                return [words[0], 0, 0, 0];
            }
            // The caller works out the first two from all lanes, and no lane of a world is a helper.
            Action::Ballot | Action::Combine(_) | Action::Helper => {}
            Action::Promise { .. } => self.broke_promise |= words[0] == 0,
            _ if self.outcome.killed.contains(&lane) && !action.is_on_items() => {}
            Action::Return { .. } => self
                .outcome
                .returned
                .extend(written.map(|(n, word)| ((lane, n), word))),
            Action::Send(send) => {
                let (kind, first) = [
                    (ExportKind::Pixel, 0),
                    (ExportKind::Position, 12),
                    (ExportKind::Parameter, 32),
                ][send.kind()];
                self.outcome.exports.extend(
                    written
                        .map(|(n, word)| ((lane, kind, u16::from(send.target - first), n), word)),
                );
            }
            Action::Kill if words[0] != 0 => _ = self.outcome.killed.insert(lane),
            Action::Kill | Action::Barrier | Action::Fence | Action::DeviceFence { .. } => {}
            Action::Emit(emission) => self.outcome.emitted.entry(lane).or_default().push(emission),
            Action::Message(message) => {
                for emission in Emission::of_message(message) {
                    self.perform(lane, Action::Emit(emission), &[]);
                }
            }
            Action::RingWrite { offset } => {
                let index = words.get(4).copied().unwrap_or(0);
                let start = u64::from(offset) + 4 * u64::from(index);
                let data = written.filter(|&(n, _)| n < 4);
                self.outcome
                    .ring
                    .extend(data.map(|(n, word)| ((lane, start + n as u64), word)));
            }
            Action::Export { kind, index } => self
                .outcome
                .exports
                .extend(written.map(|(n, word)| ((lane, kind, index, n), word))),
            Action::Stream { buffer, offset } => {
                self.outcome.streams.extend(
                    written.map(|(n, word)| ((lane, buffer, usize::from(offset) + n), word)),
                );
            }
            Action::Store(access) => {
                let (start, bytes, skipped) = (
                    address(access, lane, &words),
                    access.width as u64,
                    access.space.address_words(),
                );
                for (n, word) in written.filter(|&(n, _)| n >= skipped) {
                    self.write(
                        access.space,
                        start + (n - skipped) as u64 * bytes,
                        bytes,
                        word,
                    );
                }
            }
            Action::Atomic(access, atomic) => {
                let start = address(access, lane, &words);
                let old = self.load(access.space, start, 4);
                let operands: Vec<u64> = words[access.space.address_words()..]
                    .iter()
                    .map(|&word| word.into())
                    .collect();
                self.write(
                    access.space,
                    start,
                    4,
                    atomic.update(old.into(), &operands, 32) as u32,
                );
                return [old, 0, 0, 0];
            }
        }
        [0; 4]
    }

    /// A made-up texture: smooth in every operand, so that rounding in a coordinate stays small in the result, and
    /// different for every resource, sampler and mode.
    fn sample(&self, texture: Texture, operands: &[u32]) -> [u32; 4] {
        let is_integer = texture.op.takes_integers() || texture.op == TextureOp::Samples;
        let value = |bits: u32| {
            if is_integer {
                f64::from(bits as i32)
            } else {
                f32::from_bits(canon(bits)).into()
            }
        };
        let absent = u32::from(
            self.absent_axes
                .get(&texture.resource)
                .copied()
                .unwrap_or(0),
        );
        [0usize, 1, 2, 3].map(|channel| {
            if matches!(texture.op, TextureOp::Size | TextureOp::Samples) {
                return 16 << (self.noise((texture.resource, channel)) % 4);
            }
            let present = operands
                .iter()
                .map(|&bits| value(bits))
                .enumerate()
                .filter(|(n, _)| absent >> n & 1 == 0);
            smooth(|n| self.noise((texture, channel, n)), present)
        })
    }
}

/// A colour that changes slowly with each numbered operand, in a way that `noise` picks.
fn smooth(noise: impl Fn(usize) -> u64, operands: impl Iterator<Item = (usize, f64)>) -> u32 {
    let unit = |n: usize| (noise(n) % 1024) as f64 / 1024.0;
    let waves = operands.map(|(n, value)| (0.5 + unit(n + 1)) * libm::atan(value));
    let phase: f64 = waves.filter(|term| !term.is_nan()).sum();
    ((0.55 + 0.4 * libm::sin(phase + 6.0 * unit(0))) as f32).to_bits()
}

/// The first byte of an access. Images are 2^16 texels on each side.
fn address(access: Access, lane: usize, words: &[u32]) -> u64 {
    match access.space {
        Space::Image(_) => {
            16 * words[..3]
                .iter()
                .rev()
                .fold(0, |texel, &word| texel << 16 | u64::from(word & 0xffff))
        }
        Space::Private => {
            (lane as u64) << 32 | u64::from(words[0].wrapping_mul(access.unit.into()))
        }
        _ => words[0].wrapping_mul(access.unit.into()).into(),
    }
}
