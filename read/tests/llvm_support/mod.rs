//! What the tests of the LLVM reader share.
#![allow(dead_code, reason = "each test file uses its own part")]

use radsat_ir::effect::Space;
use radsat_ir::interpret::interpret;
use radsat_ir::read::{Features, FloatMode, ReadOptions};
use radsat_ir::world::{Fill, World};
use radsat_ir::{Function, Input};

pub const OPTIONS: ReadOptions = ReadOptions {
    features: Features::FULL,
    float: FloatMode::Source,
};
pub const SI: ReadOptions = ReadOptions {
    features: Features::SI,
    ..OPTIONS
};

/// The global address that a kernel gets as its first argument.
pub const OUT: u64 = 0x1000;

/// The first entry point of a text that must be accepted.
pub fn function(text: &str) -> Function {
    function_for(text, &OPTIONS)
}

pub fn si_function(text: &str) -> Function {
    function_for(text, &SI)
}

fn function_for(text: &str, options: &ReadOptions) -> Function {
    match radsat_read::llvm::read(text, options) {
        Ok(mut functions) => functions.remove(0),
        Err(error) => panic!("{:?}: {error}\n{text}", error.place),
    }
}

/// The surroundings of a kernel whose arguments are [`OUT`] and then these words.
pub fn world(lanes: usize, arguments: &[u32]) -> World {
    let mut world = World::new(1, lanes, Fill::Mixed);
    let bytes: Vec<u8> = [OUT as u32]
        .iter()
        .chain(arguments)
        .flat_map(|word| word.to_le_bytes())
        .collect();
    world.set_bytes(Space::Constant(0), 36, &bytes);
    world
}

pub fn words(world: &World, space: Space, start: u64, count: u64) -> Vec<u32> {
    (0..count)
        .map(|n| world.read(space, start + 4 * n, 4))
        .collect()
}

/// Runs a kernel in one lane, and returns the first words at [`OUT`].
pub fn run(function: &Function, arguments: &[u32], count: u64) -> Vec<u32> {
    let mut world = world(1, arguments);
    interpret(function, &mut world).unwrap();
    words(&world, Space::Global, OUT, count)
}

/// Runs one lane of a Southern Islands function with these words in its vector registers, and returns its results.
pub fn call(function: &Function, arguments: &[u32]) -> Vec<u32> {
    let mut world = World::new(1, 1, Fill::Small);
    (0..)
        .zip(arguments)
        .for_each(|(register, &word)| world.set_input(0, Input::Vector(register), word));
    // A stack pointer is aligned.
    world.set_input(0, Input::Scalar(32), 1 << 16);
    interpret(function, &mut world).unwrap();
    world.outcome.returned.into_values().collect()
}

/// A xorshift generator.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() >> 16) as usize % bound
    }

    /// A number of any length, often next to a power of two or to its negation.
    pub fn awkward(&mut self) -> u64 {
        let size = match self.below(4) {
            0 => (1u64 << self.below(64))
                .wrapping_add(self.below(3) as u64)
                .wrapping_sub(1),
            1 => [
                0,
                1,
                1 << 6,
                1 << 7,
                1 << 15,
                1 << 23,
                1 << 31,
                1 << 32,
                1 << 47,
                1 << 63,
            ][self.below(10)],
            2 => self.bits() >> self.below(64),
            _ => self.bits(),
        };
        if self.below(3) == 0 {
            size.wrapping_neg()
        } else {
            size
        }
    }
}
