//! What is particular to the R600 family: llc's calling convention, address spaces and intrinsics.

mod intrinsic;
pub mod space;

use super::emit::Emitter;
use super::image::Image;
use super::origin::Origin;
use super::scalar::{Scalar, Value};
use crate::Input;
use crate::builder::Slot;
use crate::effect::{Action, ExportKind};
use crate::llvm::ast::{CallingConvention, Definition, Parameter};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use crate::program::{Convention, Signature, Stage};
use std::collections::BTreeMap;

/// Constant buffer 0 starts with the group counts, the global sizes and the local sizes; the arguments follow.
const FIRST_ARGUMENT: u64 = 36;
const ARGUMENT_BUFFER_BYTES: u64 = 65536;
const MAX_SHADER_ARGUMENTS: usize = 33;
/// A kernel's work-item ids and group ids.
const ID_REGISTERS: u8 = 2;

/// How an entry point meets its surroundings.
pub struct Interface {
    stage: Stage,
    input_registers: u8,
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
        let CallingConvention::Shader(stage) = entry.convention else {
            let (arguments, end) = kernel_arguments(e, &entry.parameters)?;
            let (stage, implicit_arguments) = (Stage::Compute, Some(end.next_multiple_of(4)));
            return Ok((
                Interface {
                    stage,
                    input_registers: ID_REGISTERS,
                    implicit_arguments,
                    exports,
                },
                arguments,
            ));
        };
        let arguments = entry
            .parameters
            .iter()
            .enumerate()
            .map(|(n, parameter)| shader_argument(e, n, parameter));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let input_registers = (arguments.len() as u8).max(if stage == Stage::Compute {
            ID_REGISTERS
        } else {
            0
        });
        Ok((
            Interface {
                stage,
                input_registers,
                implicit_arguments: None,
                exports,
            },
            arguments,
        ))
    }

    /// Ends the function with its exports, which the hardware wants once each and outside any branch.
    pub fn leave(self, e: &Emitter, local_bytes: u32) -> Signature {
        let Interface {
            stage,
            input_registers,
            exports,
            ..
        } = self;
        for ((kind, index), slots) in exports {
            let channels = slots.map(|slot| e.get(slot));
            e.builder()
                .effect(Action::Export { kind, index }, &channels, 0);
        }
        Signature {
            stage,
            convention: Convention::Llc,
            input_registers,
            local_bytes,
            first_storage: 0,
            launch: Default::default(),
        }
    }
}

fn shader_argument(e: &Emitter, n: usize, parameter: &Parameter) -> Result<Value> {
    if n >= MAX_SHADER_ARGUMENTS {
        refuse!(at parameter.at, "a shader can have at most {MAX_SHADER_ARGUMENTS} arguments");
    }
    if parameter.ty.lanes() != Some(4)
        || !matches!(parameter.ty.element(), Type::Float | Type::Int(32))
    {
        refuse!(at parameter.at, "a shader's argument must be <4 x float> or <4 x i32>, not {}", parameter.ty);
    }
    Ok((0..4)
        .map(|channel| {
            Scalar::word(e.input(Input::Register {
                index: n as u8,
                channel,
            }))
        })
        .collect())
}

/// The arguments, and where they end. Each is aligned relative to the first, not to the buffer.
fn kernel_arguments(e: &Emitter, parameters: &[Parameter]) -> Result<(Vec<Value>, u32)> {
    let (mut arguments, mut used) = (Vec::new(), 0u64);
    for Parameter { ty, at, .. } in parameters {
        let layout = ty.layout();
        let start = FIRST_ARGUMENT + used.next_multiple_of(layout.align);
        let end = start + layout.size;
        if end > ARGUMENT_BUFFER_BYTES {
            let error = format!(
                "the arguments end at byte {end}, and their buffer has {ARGUMENT_BUFFER_BYTES}"
            );
            return Err(crate::llvm::Error::new(error).at(*at));
        }
        let mut image = Image::default();
        for word in start / 4..end.div_ceil(4) {
            image.push(
                32 * word as u32,
                &Scalar::word(e.input(Input::Uniform {
                    buffer: 0,
                    word: word as u16,
                })),
            );
        }
        let scalars = ty
            .leaves()
            .into_iter()
            .map(|leaf| image.scalar(e, 8 * start as u32 + leaf.offset, leaf.bits));
        arguments.push(
            scalars
                .map(|x| Scalar {
                    origin: Origin::EXTERNAL,
                    ..x
                })
                .collect(),
        );
        used = end - FIRST_ARGUMENT;
    }
    Ok((arguments, (FIRST_ARGUMENT + used) as u32))
}
