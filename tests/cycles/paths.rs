//! Uniforms that send a shader down each of its paths.
//!
//! Random words almost never equal the constant that `mode == 2` tests, so each scalar is drawn from the constants that
//! the shader compares with. The peers keep the branches that skip any real work, so a count of their cycles that has
//! not been seen before marks a new path.

use itertools::Itertools;
use radsat_ir::effect::Space;
use radsat_ir::interface::{Block, Interface, Scalar};
use radsat_ir::world::World;
use radsat_ir::{Function, Op};

/// A larger integer is more likely a mask or a size than a mode, and would make a loop long.
const LARGEST_MODE: u32 = 32;
const MAX_PATHS: usize = 8;

/// The integers and the floats that are at or beside a constant in a comparison.
fn thresholds(function: &Function) -> [Vec<u32>; 2] {
    let nodes = function.terms.nodes().iter();
    let compares = nodes.filter(|node| matches!(node.op, Op::Prim(prim, _) if prim.compares()));
    let operands = compares.flat_map(|node| &node.args);
    let constants = operands.filter_map(|&arg| function.terms.as_const(arg));
    let constants = constants.chain([0]).unique().collect_vec();
    let integers = constants.iter().filter(|&&it| it <= LARGEST_MODE);
    let floats = constants.iter().map(|&bits| match bits {
        // A float that is converted and then compared.
        0..=LARGEST_MODE => bits as f32,
        _ => f32::from_bits(bits),
    });
    let floats = floats.filter(|it| it.is_finite());
    [
        integers.flat_map(|&it| [it, it + 1]).collect(),
        (floats.flat_map(|it| [it, it + 1.0]).map(f32::to_bits)).collect(),
    ]
}

/// Sets some of the scalar uniforms to thresholds. `place` says where a block's bytes are.
pub fn steered(
    mut world: World,
    function: &Function,
    interface: &Interface,
    place: impl Fn(&Block) -> (Space, u64),
) -> World {
    let [integers, floats] = thresholds(function);
    let mut random = fastrand::Rng::with_seed(world.seed);
    for block in &interface.uniform_blocks {
        let (space, start) = place(block);
        for member in block.members.iter().filter(|it| it.data_type.rows == 1) {
            let choices = match member.data_type.scalar {
                Scalar::Float => &floats,
                _ => &integers,
            };
            // The others stay as they are, since a shader whose every size is 0 or 1 computes little but NaN.
            if let Some(word) = random.choice(choices).filter(|_| random.bool()) {
                world.set_bytes(space, start + u64::from(member.offset), &word.to_le_bytes());
            }
        }
    }
    world
}

/// The cycles of one run of each compiler's code.
#[derive(Clone, Copy)]
pub struct Run {
    pub ours: u64,
    pub theirs: u64,
}

impl Run {
    pub fn ratio(self) -> f64 {
        self.ours as f64 / self.theirs as f64
    }
}

/// The first run down each path.
pub fn distinct(runs: impl Iterator<Item = Run>) -> Vec<Run> {
    let runs = runs.filter(|run| run.theirs > 0);
    runs.unique_by(|run| run.theirs).take(MAX_PATHS).collect()
}
