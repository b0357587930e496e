//! Inputs for a shader, laid out as radeonsi passes them.

use itertools::Itertools;
use radsat_ir::effect::Space;
use radsat_ir::interface::{Block, Interface, Scalar};
use radsat_ir::program::{Effect, Stage};
use radsat_ir::transfer::Route;
use radsat_ir::world::{Fill, World};
use radsat_ir::{Function, Input, Op};

pub const SEEDS: u64 = 8;
const LANES: usize = 4;
/// Where the lists of buffers, textures and vertex buffers are.
const LISTS: [(u8, u32); 3] = [(2, 0x1_0000), (3, 0x2_0000), (8, 0x3_0000)];
const UNIFORM_DATA: u32 = 0x1000_0000;
const STORAGE_DATA: u32 = 0x2000_0000;
/// How much of an array of open length is given its type.
const OPEN_ELEMENTS: u32 = 64;

fn set_words(world: &mut World, address: u32, words: &[u32]) {
    world.set_bytes(
        Space::Global,
        address.into(),
        &words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect_vec(),
    );
}

fn descriptor(data: u32, block: &Block) -> [u32; 4] {
    [data + (u32::from(block.buffer) << 20), 0, 0x1000, 0x27fac]
}

/// Makes a block's integers small, which keeps loops short and indices in range.
fn set_integers(world: &mut World, block: &Block, start: u32) {
    let small = World::new(world.seed, 1, Fill::Small);
    for member in block
        .members
        .iter()
        .filter(|member| member.data_type.scalar != Scalar::Float)
    {
        let elements = 0..if member.count == 0 {
            OPEN_ELEMENTS
        } else {
            member.count
        };
        for (element, row) in elements.cartesian_product(0..u32::from(member.data_type.rows)) {
            let at = start + member.offset + element * member.array_stride + 4 * row;
            set_words(world, at, &[small.read(Space::Global, at.into(), 4) % 4]);
        }
    }
}

fn reads_only_pixel(function: &Function) -> bool {
    function.signature.launch.input_enable == 0x301
}

pub fn world(function: &Function, interface: &Interface, seed: u64) -> World {
    let launch = function.signature.launch;
    let mut world = World::new(
        seed,
        LANES,
        if seed < SEEDS {
            Fill::Colours
        } else {
            Fill::Floats
        },
    );
    let small = World::new(seed, LANES, Fill::Small);
    let lists = &LISTS[..if interface.stage == Stage::Vertex {
        3
    } else {
        2
    }];
    (4..launch.scalars).for_each(|n| {
        world.set_input(
            0,
            Input::Scalar(n),
            4 * small.input(0, Input::Scalar(n)) % 16,
        )
    });
    // OpenGL's instance number leaves out the base.
    world.set_input(0, Input::Scalar(7), 0);
    lists
        .iter()
        .for_each(|&(register, address)| world.set_input(0, Input::Scalar(register), address));
    for (lane, axis) in (0..LANES)
        .cartesian_product(0..3)
        .filter(|_| interface.stage != Stage::Pixel)
    {
        let size = interface
            .workgroup_size
            .map_or(16, |size| size[usize::from(axis)]);
        world.set_input(
            lane,
            Input::Vector(axis),
            if axis == 0 { lane as u32 % size } else { 0 },
        );
    }
    for row in interface
        .inputs
        .iter()
        .filter(|row| interface.stage == Stage::Pixel && row.data_type.scalar != Scalar::Float)
    {
        for (lane, channel, index) in itertools::iproduct!(0..LANES, 0..4, row.parameter) {
            let input = Input::Attribute { index, channel };
            world.set_input(lane, input, small.input(lane, input) % 4);
        }
    }
    for (lane, register) in (0..LANES)
        .cartesian_product([2, 3])
        .filter(|_| reads_only_pixel(function))
    {
        world.set_input(
            lane,
            Input::Vector(register),
            (small.input(lane, Input::Vector(register)) as f32 + 0.5).to_bits(),
        );
    }
    for (blocks, data) in [
        (&interface.uniform_blocks, UNIFORM_DATA),
        (&interface.storage_buffers, STORAGE_DATA),
    ] {
        blocks
            .iter()
            .for_each(|block| set_integers(&mut world, block, descriptor(data, block)[0]));
    }
    // Mesa flips the window's y by a factor and an offset in buffer 0, or behind the pointer itself if it is the only one.
    for start in [LISTS[0].1, UNIFORM_DATA] {
        set_words(
            &mut world,
            start,
            &[1.0f32, 0.0, 1.0, 0.0].map(f32::to_bits),
        );
    }
    set_words(
        &mut world,
        LISTS[0].1 + 0x200,
        &[UNIFORM_DATA, 0, 16, 0x27fac],
    );
    World {
        lanes: interface
            .workgroup_size
            .map_or(LANES, |size| LANES.min(size[0] as usize)),
        trusts_peers: true,
        ..world
    }
}

/// The scalar register in which a buffer access finds its descriptor.
fn first_register(function: &Function, effect: &Effect) -> Option<u8> {
    match (
        effect.action.transfer()?.route,
        function.terms[effect.args[0]].op,
    ) {
        (Route::Buffer { .. }, Op::Input(Input::Scalar(register))) => Some(register),
        _ => None,
    }
}

/// Binds the blocks to the slots in these orders.
pub fn bound(
    mut world: World,
    function: &Function,
    uniform: &[&Block],
    storage: &[&Block],
) -> World {
    for (slot, block) in (1..).zip(uniform) {
        set_words(
            &mut world,
            LISTS[0].1 + 0x200 + 16 * slot,
            &descriptor(UNIFORM_DATA, block),
        );
    }
    let first = function
        .effects()
        .filter_map(|effect| first_register(function, effect))
        .min()
        .unwrap_or(4);
    for (slot, block) in (0..).zip(storage) {
        set_words(
            &mut world,
            LISTS[0].1 + 0x1f0 - 16 * u32::from(slot),
            &descriptor(STORAGE_DATA, block),
        );
        let registers =
            (first + 4 * slot..16).filter(|_| function.signature.stage == Stage::Compute);
        registers
            .zip(descriptor(STORAGE_DATA, block))
            .for_each(|(n, word)| world.set_input(0, Input::Scalar(n), word));
    }
    world
}

/// Where a uniform block's bytes are.
#[allow(dead_code, reason = "only the test of cycles sets uniforms itself")]
pub fn uniform_address(block: &Block) -> u64 {
    descriptor(UNIFORM_DATA, block)[0].into()
}

/// Where only x and y of the position are read, ACO enables their whole parts in place of the floats.
pub fn for_aco(mut world: World, function: &Function) -> World {
    for lane in (0..LANES).filter(|_| reads_only_pixel(function)) {
        let [x, y] = [2, 3]
            .map(|register| f32::from_bits(world.input(lane, Input::Vector(register))) as u32);
        world.set_input(lane, Input::Vector(2), x | y << 16);
    }
    world
}
