//! Inputs on which a kernel is defined.

use crate::support::divisors::without_zero_divisors;
use crate::support::signature::{layout, parameters};
use radsat_ir::effect::{Action, Space};
use radsat_ir::read::Family;
use radsat_ir::world::{Fill, World};
use radsat_ir::{Function, Input, Op};

/// The arguments follow nine words of sizes.
const FIRST_ARGUMENT: u64 = 36;
/// The words of constant buffer 0 that a [`Domain`] sets.
const ARGUMENT_WORDS: std::ops::Range<u16> = 9..32;
const SEEDS: u64 = 12;

/// The inputs that a function is run on, pointers aside.
#[derive(Clone, Copy)]
pub enum Domain {
    Any,
    /// Normal floats between -2 and 2.
    Ordinary,
    /// Every argument is from the first to the second.
    Between(u32, u32),
    /// The arguments are floats of this fill, scaled by up to 2^55.
    Scaled(Fill),
    /// Each pointer points at a byte that has only so many bits.
    Booleans(u8),
    /// This word of the arguments is zero.
    Zero(u16),
}

/// Each pointer argument's place in constant buffer 0, with an aligned address that is far from the others.
fn pointers(text: &str) -> Vec<(u64, u32)> {
    let (mut offset, mut pointers) = (0u64, Vec::new());
    for (argument, n) in parameters(text).into_iter().zip(1..) {
        let (size, alignment) = layout(argument, Family::R600);
        offset = offset.next_multiple_of(alignment);
        if argument.starts_with("ptr") {
            let step = if argument.starts_with("ptr addrspace(3)") {
                0x800
            } else {
                0x10_0000
            };
            pointers.push((FIRST_ARGUMENT + offset, n * step));
        }
        offset += size;
    }
    pointers
}

/// A real texture ignores the coordinates that it lacks, so llc may leave anything where the source has `poison`.
fn set_absent_axes(world: &mut World, function: &Function) {
    for effect in function.effects() {
        if let Action::Texture(texture) = effect.action {
            let undefined = (0..4)
                .filter(|&n| function.terms[effect.args[n]].op == Op::Undef)
                .map(|n| 1 << n);
            *world.absent_axes.entry(texture.resource).or_insert(0xf) &= undefined.sum::<u8>();
        }
    }
}

/// llc relies on the sizes and ids being small.
fn set_dispatch(world: &mut World) {
    for word in 0..ARGUMENT_WORDS.start {
        world.set_input(0, Input::Uniform { buffer: 0, word }, 64 + u32::from(word));
    }
    for (lane, channel) in
        (0..world.lanes).flat_map(|lane| (0..3).map(move |channel| (lane, channel)))
    {
        world.set_input(
            lane,
            Input::Register { index: 0, channel },
            lane as u32 + u32::from(channel),
        );
        world.set_input(
            lane,
            Input::Register { index: 1, channel },
            (world.seed as u32 + u32::from(channel)) % 4,
        );
    }
}

fn set_arguments(world: &mut World, text: &str, domain: Domain) {
    for word in ARGUMENT_WORDS {
        let input = Input::Uniform { buffer: 0, word };
        let bits = world.input(0, input);
        let chosen = match domain {
            Domain::Between(low, high) => low + bits % (high - low + 1),
            Domain::Scaled(_) => {
                (f32::from_bits(bits) * (1u64 << (5 * world.seed)) as f32).to_bits()
            }
            Domain::Zero(n) if word == ARGUMENT_WORDS.start + n => 0,
            _ => bits,
        };
        world.set_input(0, input, chosen);
    }
    for (place, address) in pointers(text) {
        world.set_bytes(Space::Constant(0), place, &address.to_le_bytes());
        if let Domain::Booleans(bits) = domain {
            let byte = [world.seed as u8 % (1 << bits)];
            [Space::Global, Space::Local]
                .into_iter()
                .for_each(|space| world.set_bytes(space, address.into(), &byte));
        }
    }
}

/// Those on which a divisor is zero are left out.
pub fn worlds(text: &str, function: &Function, domain: Domain) -> Vec<World> {
    let fills = match domain {
        Domain::Ordinary => vec![Fill::Colours, Fill::Floats],
        Domain::Scaled(fill) => vec![fill],
        _ => vec![
            Fill::Small,
            Fill::Colours,
            Fill::Floats,
            Fill::Mixed,
            Fill::Mixed,
            Fill::Mixed,
        ],
    };
    let trials = (0..).zip(fills.into_iter().flat_map(|fill| [fill; SEEDS as usize]));
    let worlds = trials.map(|(seed, fill)| {
        let mut world = World::new(seed, [1, 2, 5][seed as usize % 3], fill);
        set_absent_axes(&mut world, function);
        if text.contains("define amdgpu_kernel") {
            set_dispatch(&mut world);
            set_arguments(&mut world, text, domain);
        }
        world
    });
    without_zero_divisors(function, worlds)
}
