//! What is particular to Southern Islands, where a shader fetches its own descriptors and attributes as under radeonsi.
//!
//! An input's place depends on which others are read, and places decide instructions. So a shader is translated until
//! it reads only inputs that have one; the rest keep the provisional registers of [`numbering`](super::numbering).

mod descriptors;
mod exports;
mod inputs;
mod memory;
mod texture;

pub use exports::{FIRST_PARAMETER, renumber_exports};

use super::module::{EntryPoint, Module};
use super::{Result, Shader, ShaderOptions, reader};
use crate::builder::Builder;
use crate::effect::Space;
use crate::interface::Interface;
use crate::program::Signature;
use crate::read::ReadOptions;
use crate::transfer::Hints;
use crate::{Input, Op, Term};
use inputs::Used;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

#[derive(Default)]
pub struct State {
    used: Used,
    /// What the qualifiers of each storage buffer and image ask for.
    hints: FxHashMap<Space, Hints>,
    table: RefCell<Vec<u8>>,
    /// The words that the block at hand has read from other lanes, by their patterns.
    pub swizzles: RefCell<FxHashMap<(Term, u16), Term>>,
}

pub fn translate(
    module: &Module,
    entry: &EntryPoint,
    options: &ReadOptions,
    shader: &ShaderOptions,
) -> Result<Shader> {
    let mut used = Used::default();
    loop {
        let state = State {
            used: used.clone(),
            ..State::default()
        };
        let translated = reader::translate(module, entry, options, shader, Some(state))?;
        let count = used.0.len();
        used.0.extend(
            translated
                .function
                .terms
                .nodes()
                .iter()
                .filter_map(|node| match node.op {
                    Op::Input(Input::Register { index, channel }) => Some((index, channel)),
                    _ => None,
                }),
        );
        if used.0.len() == count {
            return Ok(translated);
        }
    }
}

impl State {
    pub fn finish(
        self,
        builder: Builder,
        name: String,
        signature: Signature,
        mut interface: Interface,
    ) -> Shader {
        let launch = self.used.launch(&interface);
        self.used.place_rows(&mut interface);
        let signature = Signature {
            input_registers: launch.vectors,
            first_storage: 0,
            launch,
            ..signature
        };
        Shader {
            function: builder.finish(name, signature, self.table.into_inner()),
            interface,
        }
    }
}
