//! Inputs on which an LLVM function is defined.

use crate::support::divisors::without_zero_divisors;
use crate::support::signature::{address_space, layout, parameters};
use radsat_ir::effect::Space;
use radsat_ir::launch::{Entry, Launch};
use radsat_ir::read::Family;
use radsat_ir::world::{Fill, World};
use radsat_ir::{Function, Input};

const SEEDS: u64 = 8;
const SIZES_BYTES: u64 = 36;

/// The inputs that a function is run on, pointers aside.
#[derive(Clone, Copy)]
pub enum Domain {
    Any,
    Filled(&'static [Fill]),
    /// Every word of a kernel's arguments is from the first to the second.
    Between(u32, u32),
    /// Each pointer of a kernel points at a byte that has only so many bits.
    Booleans(u8),
    /// There are at most so many lanes.
    Lanes(usize),
}

/// An aligned address that is far from those of the other arguments. A long one is near a carry into its high word.
fn address(space: usize, n: u64) -> u64 {
    match space {
        3 | 5 => 0x800 * n,
        6 => 0x10_0000 * n,
        _ => (n << 36) - 0x100,
    }
}

fn set_kernel_inputs(world: &mut World, text: &str, launch: Launch, domain: Domain) {
    let (first, mut offset) = (if launch.mesa3d { 0 } else { SIZES_BYTES }, 0u64);
    for word in 0..(launch.argument_bytes / 4) as u16 {
        let input = Input::Uniform { buffer: 0, word };
        match domain {
            _ if u64::from(word) < first / 4 => world.set_input(0, input, 64 + u32::from(word)),
            Domain::Between(low, high) => {
                world.set_input(0, input, low + world.input(0, input) % (high - low + 1))
            }
            _ => {}
        }
    }
    for (argument, n) in parameters(text).into_iter().zip(1..) {
        let (size, alignment) = layout(argument, Family::Si);
        offset = offset.next_multiple_of(alignment);
        if let Some(space) = address_space(argument) {
            world.set_bytes(
                Space::Constant(0),
                first + offset,
                &address(space, n).to_le_bytes()[..size.min(8) as usize],
            );
        }
        if let (Some(space), Domain::Booleans(bits)) = (address_space(argument), domain) {
            let memory = if space == 3 {
                Space::Local
            } else {
                Space::Global
            };
            world.set_bytes(memory, address(space, n), &[world.seed as u8 % (1 << bits)]);
        }
        offset += size;
    }
    // Some loops step by the work-item's id, and end only if that is not zero.
    let first_id = u32::from(world.seed % 4 == 1);
    for axis in 0..3 {
        world.set_input(
            0,
            Input::Scalar(launch.user_scalars + axis),
            (world.seed as u32 + u32::from(axis)) % 4,
        );
        (0..world.lanes).for_each(|lane| {
            world.set_input(
                lane,
                Input::Vector(axis),
                first_id + lane as u32 + u32::from(axis),
            )
        });
    }
    // The wavefront's offset in scratch memory.
    if launch.scratch_bytes > 0 {
        world.set_input(0, Input::Scalar(launch.scalars - 1), 0);
    }
}

/// Sets the pointers among the `inreg` arguments of a shader, and among the others of a function.
fn set_register_inputs(world: &mut World, text: &str, launch: Launch) {
    let is_shader = launch.entry == Entry::Shader;
    let mut next = launch.user_scalars;
    for (argument, n) in parameters(text)
        .into_iter()
        .filter(|text| text.contains(" inreg") == is_shader)
        .zip(1..)
    {
        let words = match argument.strip_prefix("<3 x ") {
            Some(element) => 3 * layout(element, Family::Si).0.div_ceil(4),
            None => layout(argument, Family::Si).0.div_ceil(4),
        } as u8;
        let pointer = address_space(argument).map(|space| address(space, n));
        for (word, lane, pointer) in itertools::iproduct!(0..words.min(2), 0..world.lanes, pointer)
        {
            let input = if is_shader {
                Input::Scalar(next + word)
            } else {
                Input::Vector(next + word)
            };
            world.set_input(
                lane,
                input,
                (pointer >> (32 * word)) as u32 + if word == 0 { 8 * (lane as u32 / 2) } else { 0 },
            );
        }
        next += words;
    }
}

/// Those on which a divisor is zero are left out.
pub fn worlds(text: &str, function: &Function, domain: Domain) -> Vec<World> {
    let fills = match domain {
        Domain::Filled(fills) => fills,
        _ => &[
            Fill::Small,
            Fill::Colours,
            Fill::Floats,
            Fill::Mixed,
            Fill::Mixed,
        ],
    };
    let launch = function.signature.launch;
    let worlds = (0..)
        .zip(fills.iter().flat_map(|&fill| [fill; SEEDS as usize]))
        .map(|(seed, fill)| {
            let lanes = if launch.entry == Entry::Shader {
                [4, 4, 8, 12]
            } else {
                [1, 2, 5, 40]
            }[seed as usize % 4];
            let lanes = if let Domain::Lanes(most) = domain {
                lanes.min(most)
            } else {
                lanes
            };
            let mut world = World {
                trusts_peers: true,
                ..World::new(seed, lanes, fill)
            };
            match launch.entry {
                Entry::Kernel => set_kernel_inputs(&mut world, text, launch, domain),
                _ => set_register_inputs(&mut world, text, launch),
            }
            world
        });
    without_zero_divisors(function, worlds)
}
