//! A shader's binding table: where each of its inputs, outputs and resources is on the chip.

use crate::effect::ExportKind;
use crate::program::Stage;
use crate::read::ReadError;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Interface {
    pub stage: Stage,
    pub loader: Loader,
    /// The inputs that are read, in the order in which the chip numbers them.
    pub inputs: Vec<Varying>,
    /// The outputs that are written. One that both the rasteriser and a pixel shader may read has a row for each.
    pub outputs: Vec<Varying>,
    /// The barycentric pairs of a shader that interpolates its own inputs, in the order of their registers.
    pub barycentrics: Vec<Interpolation>,
    pub uniform_blocks: Vec<Block>,
    pub storage_buffers: Vec<Block>,
    /// Textures and samplers, combined or not.
    pub samplers: Vec<Sampler>,
    pub images: Vec<Image>,
    pub workgroup_size: Option<[u32; 3]>,
    pub early_fragment_tests: bool,
    /// The words of each uniform's initialiser, by its name, whether or not this stage reads it.
    #[serde(skip)]
    pub initialisers: BTreeMap<String, Vec<u32>>,
}

/// The driver that binds a shader's inputs and resources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Loader {
    #[default]
    Mesa,
    /// The Wii U's. It delivers the attribute at location `n` to register `n + 1`, whatever else is read.
    Gx2,
    /// Mesa's driver for Southern Islands, which is the only one there.
    Radeonsi,
}

/// One location's worth of an input or output. A matrix, array or block has a row for each location.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Varying {
    pub name: String,
    /// The type of the whole variable, or of an element if it is an array.
    #[serde(rename = "type")]
    pub data_type: DataType,
    /// The length of an array; otherwise 1.
    pub count: u32,
    /// Which of the variable's locations this is, from zero.
    pub part: u32,
    pub built_in: Option<BuiltIn>,
    pub location: Option<u32>,
    /// The compiler chose the location, so the other stage is matched by name.
    pub automatic: bool,
    /// The channels that it occupies, with x as bit 0.
    pub channels: u8,
    /// The register in which an input arrives; on Southern Islands, the first of them.
    pub register: Option<u8>,
    /// The number of a pixel shader's interpolated or flat input, or of an attribute's vertex buffer.
    pub parameter: Option<u8>,
    pub interpolation: Option<Interpolation>,
    pub export: Option<Export>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Export {
    pub kind: ExportKind,
    pub index: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BuiltIn {
    Position,
    PointSize,
    ClipDistance,
    CullDistance,
    Layer,
    ViewportIndex,
    VertexIndex,
    InstanceIndex,
    FragCoord,
    FrontFacing,
    PointCoord,
    PrimitiveId,
    SampleId,
    SampleMask,
    FragDepth,
    FragStencil,
    LocalInvocationId,
    WorkgroupId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Interpolation {
    Flat,
    Perspective(Sampling),
    Linear(Sampling),
}

/// Where in the pixel an input is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampling {
    Sample,
    Center,
    Centroid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
}

/// A scalar, vector or matrix. It prints and serialises as its GLSL name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataType {
    pub scalar: Scalar,
    pub rows: u8,
    pub columns: u8,
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, prefix) = match self.scalar {
            Scalar::Bool => ("bool", "b"),
            Scalar::Int => ("int", "i"),
            Scalar::Uint => ("uint", "u"),
            Scalar::Float => ("float", ""),
        };
        match (self.columns, self.rows) {
            (1, 1) => f.write_str(name),
            (1, rows) => write!(f, "{prefix}vec{rows}"),
            (columns, rows) if columns == rows => write!(f, "mat{rows}"),
            (columns, rows) => write!(f, "mat{columns}x{rows}"),
        }
    }
}

impl Serialize for DataType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The descriptor that the source gives a resource. The chip's numbers do not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
}

/// A uniform block or a storage buffer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Block {
    pub name: String,
    pub descriptor: Descriptor,
    /// The `n` of `Space::Constant(n)` or `Space::Storage(n)`.
    pub buffer: u8,
    /// The size, without any array whose length is left open.
    pub bytes: u32,
    pub members: Vec<Member>,
    /// The block's words, if any member has an initialiser. The others are zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial: Option<Vec<u32>>,
    /// If it gathers the uniforms that are outside any block: their names, and the byte offsets of their words.
    #[serde(skip)]
    pub loose_uniforms: Vec<(String, Vec<u32>)>,
}

impl Block {
    /// The name of the block that holds a shader's arrays of constants. No source can give a block this name.
    pub const CONSTANTS: &str = "<constants>";

    pub fn of_constants(buffer: u8, bytes: &[u8]) -> Block {
        let words = bytes.as_chunks().0.iter();
        Block {
            name: Self::CONSTANTS.into(),
            descriptor: Descriptor::default(),
            buffer,
            bytes: bytes.len() as u32,
            members: Vec::new(),
            initial: Some(words.map(|&word| u32::from_le_bytes(word)).collect()),
            loose_uniforms: Vec::new(),
        }
    }
}

/// A leaf of a block, named as in `lights[1].colour`. Offsets and strides are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Member {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: DataType,
    pub offset: u32,
    /// The length of an array, 0 if that is left open, and otherwise 1.
    pub count: u32,
    pub array_stride: u32,
    pub matrix_stride: u32,
    pub row_major: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Dimension {
    #[serde(rename = "1d")]
    One,
    #[serde(rename = "2d")]
    Two,
    #[serde(rename = "3d")]
    Three,
    Cube,
    Rectangle,
    Buffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Shape {
    pub dimension: Dimension,
    pub arrayed: bool,
    pub shadow: bool,
    pub multisampled: bool,
}

/// A texture, a sampler, or both.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sampler {
    pub name: String,
    pub descriptor: Descriptor,
    pub shape: Option<Shape>,
    pub resource: Option<u8>,
    pub sampler: Option<u8>,
}

/// A storage image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Image {
    pub name: String,
    pub descriptor: Descriptor,
    pub shape: Shape,
    /// The `n` of `Space::Image(n)`.
    pub image: u8,
}

impl Interface {
    pub fn new(stage: Stage, loader: Loader) -> Self {
        Interface {
            stage,
            loader,
            inputs: Vec::new(),
            outputs: Vec::new(),
            barycentrics: Vec::new(),
            uniform_blocks: Vec::new(),
            storage_buffers: Vec::new(),
            samplers: Vec::new(),
            images: Vec::new(),
            workgroup_size: None,
            early_fragment_tests: false,
            initialisers: BTreeMap::new(),
        }
    }

    /// Fills in the blocks' initial words. A uniform belongs to the whole program, so any stage's initialiser counts.
    pub fn initialise(&mut self, initialisers: &BTreeMap<String, Vec<u32>>) {
        for block in &mut self.uniform_blocks {
            for (name, offsets) in &block.loose_uniforms {
                let Some(value) = initialisers.get(name) else {
                    continue;
                };
                let words = block
                    .initial
                    .get_or_insert_with(|| vec![0; block.bytes as usize / 4]);
                for (&offset, &word) in offsets.iter().zip(value) {
                    words
                        .get_mut(offset as usize / 4)
                        .into_iter()
                        .for_each(|place| *place = word);
                }
            }
        }
    }

    /// Gives each input of this pixel shader the location of the vertex output that feeds it. Variables match by name
    /// where either location is automatic, and otherwise by location.
    pub fn link_to(&mut self, vertex: &Interface) -> Result<(), ReadError> {
        for input in self
            .inputs
            .iter_mut()
            .filter(|input| input.built_in.is_none())
        {
            let feeds = |output: &&Varying| match input.automatic || output.automatic {
                true => (&output.name, output.part) == (&input.name, input.part),
                false => output.location == input.location && output.channels & input.channels != 0,
            };
            let name = &input.name;
            let Some(output) = vertex.outputs.iter().find(feeds) else {
                return Err(ReadError::new(format!(
                    "the vertex shader does not write the input `{name}`"
                )));
            };
            if output.data_type.scalar != input.data_type.scalar
                || input.channels & !output.channels != 0
            {
                let (read, written) = (input.data_type, output.data_type);
                return Err(ReadError::new(format!(
                    "`{name}` is read as {read} but written as {written}"
                )));
            }
            input.location = output.location;
        }
        Ok(())
    }
}

impl Varying {
    /// A row that has no place yet.
    pub fn new(name: String, data_type: DataType, built_in: Option<BuiltIn>) -> Self {
        Varying {
            name,
            data_type,
            count: 1,
            part: 0,
            built_in,
            location: None,
            automatic: false,
            channels: 0,
            register: None,
            parameter: None,
            interpolation: None,
            export: None,
        }
    }
}
