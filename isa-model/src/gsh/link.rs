//! Describes a compiled pair of shaders in GX2's terms.

use super::{Attribute, Gsh, GshError, LoopConstant, Program, Sampler, Uniform, UniformBlock};
use crate::Chip;
use crate::state::{self, Usage};
use radsat_ir::interface::{self, BuiltIn, DataType, Dimension, Interface, Loader, Scalar};
use radsat_ir::program::Stage;

/// A chip whose state registers are the console's.
const WII_U_LIKE: &str = "rv730";
const UNIFORM_BLOCK_MODE: u32 = 1;
/// Every loop instruction names loop constant 0: up to 4095 trips, in steps of one.
const LOOP: LoopConstant = LoopConstant {
    offset: 0,
    value: 0x0100_0fff,
};
const MAX_PIXEL_INPUTS: u8 = 32;
/// Keeps every offset in a header within the twenty bits of a pointer.
const MAX_REFLECTION_BYTES: usize = 1 << 19;

/// R700 code for a shader that was read for [`Loader::Gx2`].
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    pub code: &'a [u8],
    pub interface: &'a Interface,
    pub usage: Usage,
}

fn require(condition: bool, complaint: &str) -> Result<(), GshError> {
    if condition {
        Ok(())
    } else {
        Err(GshError::Unlinkable(complaint.into()))
    }
}

impl Gsh {
    /// Matches the pixel shader's inputs with the vertex shader's outputs, and fills in registers and reflection.
    pub fn link(vertex: Compiled, pixel: Compiled) -> Result<Gsh, GshError> {
        let stages = (vertex.interface.stage, pixel.interface.stage);
        require(
            stages == (Stage::Vertex, Stage::Pixel),
            "it needs one vertex and one fragment shader",
        )?;
        let reads_primitive = pixel
            .interface
            .inputs
            .iter()
            .any(|input| input.built_in == Some(BuiltIn::PrimitiveId));
        require(
            !reads_primitive,
            "gl_PrimitiveID needs VGT_GS_MODE, which a .gsh does not hold",
        )?;
        let mut linked = pixel.interface.clone();
        linked
            .link_to(vertex.interface)
            .map_err(|error| GshError::Unlinkable(error.message))?;
        let fits = linked
            .inputs
            .iter()
            .all(|input| input.register.is_some_and(|index| index < MAX_PIXEL_INPUTS));
        require(
            fits,
            "the fragment shader's inputs must arrive in at most 32 registers",
        )?;
        Ok(Gsh {
            vertex: vec![program(vertex)?],
            pixel: vec![program(Compiled {
                interface: &linked,
                ..pixel
            })?],
        })
    }
}

fn program(
    Compiled {
        code,
        interface,
        usage,
    }: Compiled,
) -> Result<Program, GshError> {
    require(
        interface.loader == Loader::Gx2,
        "a shader's resources are not numbered for the Wii U",
    )?;
    let mut program = Program {
        code: code.to_vec(),
        registers: state::registers(
            interface,
            usage,
            Chip::named(WII_U_LIKE).expect("it is a chip"),
        ),
        mode: UNIFORM_BLOCK_MODE,
        loops: vec![LOOP],
        samplers: interface
            .samplers
            .iter()
            .map(sampler)
            .collect::<Result<_, _>>()?,
        attributes: if interface.stage == Stage::Vertex {
            attributes(interface)
        } else {
            Vec::new()
        },
        ..Program::default()
    };
    for (index, block) in (0..).zip(&interface.uniform_blocks) {
        let (name, location) = (block.name.clone(), block.buffer.into());
        program.uniform_blocks.push(UniformBlock {
            name,
            location,
            bytes: block.bytes,
        });
        program
            .uniforms
            .extend(block.members.iter().map(|member| Uniform {
                name: member.name.clone(),
                kind: variable_type(member.data_type),
                count: member.count,
                offset: member.offset / 4,
                block: Some(index),
            }));
    }
    let names = program.uniforms.iter().map(|uniform| &uniform.name);
    let names = names.chain(program.uniform_blocks.iter().map(|block| &block.name));
    let names = names.chain(program.samplers.iter().map(|sampler| &sampler.name));
    let names = names.chain(program.attributes.iter().map(|attribute| &attribute.name));
    let bytes: usize = names.map(|name| name.len() + 32).sum();
    require(
        bytes <= MAX_REFLECTION_BYTES,
        "a shader's reflection is larger than 512 KiB",
    )
    .and(Ok(program))
}

fn sampler(entry: &interface::Sampler) -> Result<Sampler, GshError> {
    let location = entry.sampler.or(entry.resource).unwrap_or(0);
    require(
        entry.resource.is_none_or(|resource| resource == location),
        "a texture and its sampler differ in number",
    )?;
    let kind = match entry.shape.map(|shape| shape.dimension) {
        Some(Dimension::One) => 0,
        Some(Dimension::Three) => 3,
        Some(Dimension::Cube) => 4,
        _ => 1,
    };
    Ok(Sampler {
        name: entry.name.clone(),
        kind,
        location: location.into(),
    })
}

/// One for each variable, though a matrix or array has a row for each location that is read.
fn attributes(interface: &Interface) -> Vec<Attribute> {
    let attribute = |row: &interface::Varying| {
        let (name, kind) = (row.name.clone(), variable_type(row.data_type));
        Some(Attribute {
            name,
            kind,
            count: if row.count > 1 { row.count } else { 0 },
            location: row.location? - row.part,
        })
    };
    let mut attributes: Vec<_> = interface.inputs.iter().filter_map(attribute).collect();
    attributes.dedup();
    attributes
}

/// The `GX2ShaderVarType`.
fn variable_type(
    DataType {
        scalar,
        rows,
        columns,
    }: DataType,
) -> u32 {
    const MAT2: u8 = 21;
    let (single, pair) = match scalar {
        Scalar::Bool => (1, 12),
        Scalar::Int => (2, 15),
        Scalar::Uint => (3, 18),
        Scalar::Float => (4, 9),
    };
    u32::from(match (columns, rows) {
        (1, 1) => single,
        (1, _) => pair + rows - 2,
        _ => MAT2 + 3 * (columns - 2) + rows - 2,
    })
}
