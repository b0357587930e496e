//! Numbers the inputs densely, once it is known which of them are read.
//!
//! Until then every input that a stage could have stands in a provisional register or parameter. The provisional
//! numbers are in the order of the final ones, which is Mesa's.

use super::Shader;
use crate::interface::{Interpolation, Loader, Sampling};
use crate::program::Stage;
use crate::{Input, Op, Terms};
use std::collections::BTreeSet;

/// A pixel shader's parameters, which are also their registers on a chip that interpolates for it.
pub const CLIP_DISTANCES: u8 = 0;
pub const PRIMITIVE_ID: u8 = 2;
pub const LAYER: u8 = 3;
pub const VIEWPORT: u8 = 4;
pub const POINT_COORD: u8 = 5;
/// Location 0, of a vertex attribute too.
pub const FIRST_LOCATION: u8 = 8;

/// Each barycentric pair has x and y of a register of its own.
pub const FIRST_PAIR: u8 = 64;
pub const PAIRS: [Interpolation; 6] = [
    Interpolation::Perspective(Sampling::Sample),
    Interpolation::Perspective(Sampling::Center),
    Interpolation::Perspective(Sampling::Centroid),
    Interpolation::Linear(Sampling::Sample),
    Interpolation::Linear(Sampling::Center),
    Interpolation::Linear(Sampling::Centroid),
];

pub const POSITION: u8 = 80;
/// The face is in x and the coverage mask in z.
pub const FACE: u8 = 81;
/// The sample's number is in w, and on Southern Islands the layer is in z.
pub const SAMPLE: u8 = 82;

/// After a compute shader's local and group ids, Southern Islands has the number of groups.
pub const GROUP_COUNTS: u8 = 2;

/// The provisional numbers that are in use.
#[derive(Default)]
struct Used {
    pairs: BTreeSet<u8>,
    registers: BTreeSet<u8>,
    parameters: BTreeSet<u8>,
}

fn rank(set: &BTreeSet<u8>, index: u8) -> Option<u8> {
    set.contains(&index)
        .then(|| set.range(..index).count() as u8)
}

impl Used {
    fn new(terms: &Terms, stage: Stage) -> Used {
        let mut used = Used::default();
        used.registers.extend(match stage {
            Stage::Vertex => 0..1,
            Stage::Pixel => 0..0,
            Stage::Compute => 0..2,
        });
        for node in terms.nodes().iter() {
            match node.op {
                Op::Input(Input::Register {
                    index: index @ FIRST_PAIR..POSITION,
                    ..
                }) => used.pairs.insert(index),
                Op::Input(Input::Register { index, .. }) => used.registers.insert(index),
                Op::Input(Input::Attribute { index, .. }) => used.parameters.insert(index),
                _ => false,
            };
        }
        used
    }

    fn pair_registers(&self) -> u8 {
        self.pairs.len().div_ceil(2) as u8
    }

    fn register(&self, index: u8) -> Option<u8> {
        Some(self.pair_registers() + rank(&self.registers, index)?)
    }

    fn input(&self, input: Input) -> Option<Input> {
        Some(match input {
            Input::Register { index, channel } => match rank(&self.pairs, index) {
                Some(pair) => Input::Register {
                    index: pair / 2,
                    channel: pair % 2 * 2 + channel,
                },
                None => Input::Register {
                    index: self.register(index)?,
                    channel,
                },
            },
            Input::Attribute { index, channel } => Input::Attribute {
                index: rank(&self.parameters, index)?,
                channel,
            },
            _ => input,
        })
    }
}

pub fn number_inputs(
    Shader {
        mut function,
        mut interface,
    }: Shader,
    interpolates: bool,
) -> Shader {
    let mut used = Used::new(&function.terms, interface.stage);
    if (interface.stage, interface.loader) == (Stage::Vertex, Loader::Gx2) {
        used.registers
            .extend(FIRST_LOCATION..used.registers.last().copied().unwrap_or(0));
    }
    // No two inputs get the same place, so every term keeps its number.
    let mut terms = Terms::default();
    for node in function.terms.nodes().iter() {
        let op = if let Op::Input(input) = node.op {
            used.input(input).map(Op::Input)
        } else {
            None
        };
        terms.add(op.unwrap_or(node.op), &node.args);
    }
    function.terms = terms;
    function.signature.input_registers = used.pair_registers() + used.registers.len() as u8;

    interface.barycentrics = used
        .pairs
        .iter()
        .map(|&index| PAIRS[usize::from(index - FIRST_PAIR)])
        .collect();
    interface
        .inputs
        .sort_by_key(|input| (input.parameter.or(input.register), input.channels));
    interface
        .inputs
        .dedup_by(|a, b| a.built_in.is_some() && (a.built_in, a.part) == (b.built_in, b.part));
    interface.inputs.retain_mut(|input| {
        input.register = input.register.and_then(|index| used.register(index));
        let parameters = if interpolates {
            &used.parameters
        } else {
            &used.registers
        };
        input.parameter = input.parameter.and_then(|index| rank(parameters, index));
        input.register.or(input.parameter).is_some()
    });
    Shader {
        function,
        interface,
    }
}
