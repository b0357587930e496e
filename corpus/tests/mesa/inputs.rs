//! Inputs of the types that a shader declares.

use radsat_ir::Input;
use radsat_ir::effect::Space;
use radsat_ir::interface::{Block, BuiltIn, Interface, Scalar};
use radsat_ir::world::{Fill, World};

/// How much of an array of open length is given its type.
const OPEN_ELEMENTS: u32 = 256;
const SEEDS: u64 = 16;
const LANES: usize = 4;

/// Makes a block's integers small, which keeps loops short and indices in range, and scales its float vectors.
fn set_members(world: &mut World, block: &Block, space: Space, scale: f32) {
    let small = World::new(world.seed, 1, Fill::Small);
    for member in block
        .members
        .iter()
        .filter(|member| member.data_type.columns == 1)
    {
        for element in 0..if member.count == 0 {
            OPEN_ELEMENTS
        } else {
            member.count
        } {
            for row in 0..u32::from(member.data_type.rows) {
                let at = u64::from(member.offset + element * member.array_stride + 4 * row);
                let word = match member.data_type.scalar {
                    Scalar::Float if scale == 1.0 => continue,
                    Scalar::Float => (scale * f32::from_bits(world.read(space, at, 4))).to_bits(),
                    _ => small.read(space, at, 4) % 4,
                };
                world.set_bytes(space, at, &word.to_le_bytes());
            }
        }
    }
}

fn set_integer_inputs(world: &mut World, interface: &Interface) {
    let small = World::new(world.seed, LANES, Fill::Small);
    for row in interface
        .inputs
        .iter()
        .filter(|row| matches!(row.data_type.scalar, Scalar::Int | Scalar::Uint))
    {
        for (lane, channel) in
            (0..LANES).flat_map(|lane| (0..4).map(move |channel| (lane, channel)))
        {
            let register = row.register.map(|index| Input::Register { index, channel });
            let input = register
                .or(row
                    .parameter
                    .map(|index| Input::Attribute { index, channel }))
                .expect("it is placed");
            let bound = match (row.built_in, interface.workgroup_size) {
                (Some(BuiltIn::LocalInvocationId), Some(size)) => size[usize::from(channel) % 3],
                // The smallest made-up image is 16 texels wide.
                (Some(BuiltIn::WorkgroupId), _) if !interface.images.is_empty() => 2,
                _ => 4,
            };
            if row.channels >> channel & 1 == 1 {
                world.set_input(lane, input, small.input(lane, input) % bound);
            }
        }
    }
}

/// `scale` multiplies the floats of blocks, matrices aside.
pub fn worlds(interface: &Interface, scale: f32) -> Vec<World> {
    (0..2 * SEEDS)
        .map(|seed| {
            let mut world = World::new(
                seed,
                LANES,
                if seed < SEEDS {
                    Fill::Colours
                } else {
                    Fill::Floats
                },
            );
            for block in &interface.uniform_blocks {
                set_members(&mut world, block, Space::Constant(block.buffer), scale);
            }
            for block in &interface.storage_buffers {
                set_members(&mut world, block, Space::Storage(block.buffer), scale);
            }
            set_integer_inputs(&mut world, interface);
            // Mesa flips the window's y by a factor and an offset in CB0[0]. These leave it as it is.
            for (word, value) in (0..).zip([1.0f32, 0.0, 1.0, 0.0]) {
                world.set_input(0, Input::Uniform { buffer: 0, word }, value.to_bits());
            }
            world
        })
        .collect()
}
