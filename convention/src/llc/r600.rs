//! llc's convention on the R600 family. A shader's argument `n` is register `n`, and a kernel finds its work-item's id
//! in R0 and its group's in R1.

use super::{AXES, dispatch_size};
use radsat_ir::Input;
use radsat_ir::program::{Convention, Signature, Stage};

pub const MAX_SHADER_ARGUMENTS: usize = 33;
/// The registers that hold the ids.
const ID_REGISTERS: u8 = 2;

/// The four channels of a shader's argument.
pub fn shader_argument(index: u8) -> [Input; 4] {
    [0, 1, 2, 3].map(|channel| Input::Register { index, channel })
}

/// The input that an intrinsic such as `read.tidig.x` reads.
pub fn dispatch_input(name: &str) -> Option<Input> {
    let (quantity, axis) = name.rsplit_once('.')?;
    let axis = AXES.iter().position(|&known| known == axis)?;
    match quantity {
        "read.tidig" | "workitem.id" => Some(shader_argument(0)[axis]),
        "read.tgid" | "workgroup.id" => Some(shader_argument(1)[axis]),
        _ => dispatch_size(quantity, axis),
    }
}

/// The signature of a shader with so many arguments, or with none of a kernel.
pub fn signature(stage: Stage, shader_arguments: u8) -> Signature {
    let ids = if stage == Stage::Compute {
        ID_REGISTERS
    } else {
        0
    };
    Signature {
        stage,
        convention: Convention::Llc,
        input_registers: shader_arguments.max(ids),
        ..Signature::default()
    }
}
