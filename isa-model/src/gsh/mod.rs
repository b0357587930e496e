//! The Wii U's shader container, `.gsh`: code, state registers and reflection for GX2.
//!
//! [`Gsh::link`] describes a compiled pair, [`Gsh::to_bytes`] writes it and [`Gsh::parse`] reads it back.

mod layout;
mod link;
mod read;
mod write;

pub use link::Compiled;

use crate::state::Register;
use serde::Serialize;

/// The vertex and pixel shaders of a file, each in the order in which the loader counts them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Gsh {
    pub vertex: Vec<Program>,
    pub pixel: Vec<Program>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Program {
    /// Little-endian, unlike the rest of the file.
    #[serde(skip)]
    pub code: Vec<u8>,
    pub registers: Vec<Register>,
    /// 0 if it reads uniform registers, 1 if it reads uniform blocks.
    pub mode: u32,
    pub uniform_blocks: Vec<UniformBlock>,
    pub uniforms: Vec<Uniform>,
    pub initial_values: Vec<InitialValue>,
    pub loops: Vec<LoopConstant>,
    pub samplers: Vec<Sampler>,
    /// Only a vertex shader has any.
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UniformBlock {
    pub name: String,
    pub location: u32,
    pub bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Uniform {
    pub name: String,
    /// A `GX2ShaderVarType`.
    pub kind: u32,
    pub count: u32,
    /// In words.
    pub offset: u32,
    /// The place of its block in the list; none for a uniform register.
    pub block: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InitialValue {
    pub words: [u32; 4],
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LoopConstant {
    pub offset: u32,
    pub value: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sampler {
    pub name: String,
    /// A `GX2SamplerVarType`.
    pub kind: u32,
    pub location: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Attribute {
    pub name: String,
    /// A `GX2ShaderVarType`.
    pub kind: u32,
    /// The length of an array; otherwise 0.
    pub count: u32,
    pub location: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GshError {
    /// The magic number is wrong.
    #[error("not a .gsh file")]
    NotGsh,
    #[error("version {0}.{1} of .gsh is not supported; only 7.1 is")]
    Version(u32, u32),
    #[error("damaged .gsh file: {0}")]
    Damaged(&'static str),
    /// The shaders do not make a pair that GX2 can load.
    #[error("cannot make a .gsh file: {0}")]
    Unlinkable(String),
}

/// Whether the bytes start as a `.gsh` file does.
pub fn is_gsh(bytes: &[u8]) -> bool {
    bytes.starts_with(&layout::FILE_MAGIC.to_be_bytes())
}
