//! What is particular to the R600 family: its entry points, address spaces and intrinsics.

mod intrinsic;
mod space;

use super::arguments::stored_argument;
use super::emit::Emitter;
use super::scalar::{Scalar, Value};
use crate::llvm::ast::{CallingConvention, Definition, Parameter};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_convention::llc::r600::{self, MAX_SHADER_ARGUMENTS};
use radsat_convention::llc::{ArgumentLayout, MAX_ARGUMENT_BYTES, SIZES_BYTES};
use radsat_ir::builder::Slot;
use radsat_ir::effect::{Action, ExportKind};
use radsat_ir::program::{Signature, Stage};
use std::collections::BTreeMap;

/// How an entry point meets its surroundings.
pub struct Interface {
    signature: Signature,
    /// Where a kernel's implicit arguments start.
    implicit_arguments: Option<u32>,
    /// The channels of every export that the code names. They are made before it runs, so that loops carry them.
    exports: BTreeMap<(ExportKind, u16), [Slot; 4]>,
}

impl Interface {
    /// Also returns the entry point's arguments. `reached` is all the code that it may run.
    pub fn enter(
        e: &Emitter,
        entry: &Definition,
        reached: &[&Definition],
    ) -> Result<(Interface, Vec<Value>)> {
        let mut exports = BTreeMap::new();
        for call in reached.iter().flat_map(|function| function.instructions()) {
            if let Some(target) =
                intrinsic::export_target(call).map_err(|error| error.at(call.at))?
            {
                exports
                    .entry(target)
                    .or_insert_with(|| [(); 4].map(|()| e.new_slot(e.undef())));
            }
        }
        let (signature, arguments, implicit_arguments) = match entry.convention {
            CallingConvention::Shader(stage) => {
                let arguments = shader_arguments(e, &entry.parameters)?;
                (
                    r600::signature(stage, arguments.len() as u8),
                    arguments,
                    None,
                )
            }
            _ => {
                let (arguments, implicit) = kernel_arguments(e, &entry.parameters)?;
                (
                    r600::signature(Stage::Compute, 0),
                    arguments,
                    Some(implicit),
                )
            }
        };
        Ok((
            Interface {
                signature,
                implicit_arguments,
                exports,
            },
            arguments,
        ))
    }

    /// Ends the function with its exports, which the hardware wants once each and outside any branch.
    pub fn leave(self, e: &Emitter, local_bytes: u32) -> Signature {
        for ((kind, index), slots) in self.exports {
            let channels = slots.map(|slot| e.get(slot));
            e.builder()
                .effect(Action::Export { kind, index }, &channels, 0);
        }
        Signature {
            local_bytes,
            ..self.signature
        }
    }
}

fn shader_arguments(e: &Emitter, parameters: &[Parameter]) -> Result<Vec<Value>> {
    let mut arguments = Vec::new();
    for (n, Parameter { ty, at, .. }) in parameters.iter().enumerate() {
        if n >= MAX_SHADER_ARGUMENTS {
            refuse!(
                at * at,
                "a shader can have at most {MAX_SHADER_ARGUMENTS} arguments"
            );
        }
        if ty.lanes() != Some(4) || !matches!(ty.element(), Type::Float | Type::Int(32)) {
            refuse!(
                at * at,
                "a shader's argument must be <4 x float> or <4 x i32>, not {ty}"
            );
        }
        let channels = r600::shader_argument(n as u8);
        arguments.push(channels.map(|input| Scalar::word(e.input(input))).to_vec());
    }
    Ok(arguments)
}

/// The arguments, and where the implicit ones start.
fn kernel_arguments(e: &Emitter, parameters: &[Parameter]) -> Result<(Vec<Value>, u32)> {
    let layouts = parameters.iter().map(|parameter| parameter.ty.layout());
    let places = ArgumentLayout::new(SIZES_BYTES, layouts.map(|own| (own.size, own.align)));
    let mut arguments = Vec::new();
    for (Parameter { ty, at, .. }, &start) in parameters.iter().zip(&places.starts) {
        let end = start + ty.layout().size;
        if end > MAX_ARGUMENT_BYTES {
            refuse!(
                at * at,
                "the arguments end at byte {end}, and their buffer has {MAX_ARGUMENT_BYTES}"
            );
        }
        arguments.push(stored_argument(e, ty, start as u32));
    }
    Ok((arguments, places.implicit()))
}
