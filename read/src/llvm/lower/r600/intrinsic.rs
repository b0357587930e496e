//! The `llvm.r600` intrinsics, their names of 2012, and the `llvm.amdgcn` ones that llc also takes for these chips.

use super::Interface;
use crate::llvm::ast::Instruction;
use crate::llvm::lower::Lowerer;
use crate::llvm::lower::intrinsic::stem;
use crate::llvm::lower::scalar::{Scalar, Value};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use itertools::Itertools;
use radsat_convention::llc::r600::dispatch_input;
use radsat_convention::llc::space;
use radsat_ir::Prim::*;
use radsat_ir::Term;
use radsat_ir::effect::{Access, Action, ExportKind, Level, Space, Texture, TextureOp, Width};
use radsat_ir::eval::TRUE;
use radsat_ir::program::Stage;
use radsat_ir::read::Family;

fn floats() -> Type {
    Type::vector(4, Type::Float)
}

/// A vector of four, and then some `i32`s.
fn vector_and_words(vector: Type, words: usize) -> Vec<Type> {
    std::iter::once(vector)
        .chain(std::iter::repeat_n(Type::WORD, words))
        .collect()
}

fn without_family(stem: &str) -> Option<&str> {
    ["r600.", "R600.", "AMDGPU.", "amdgcn."]
        .into_iter()
        .find_map(|family| stem.strip_prefix(family))
}

/// What a call exports to, if it is a `store.swizzle`.
pub fn export_target(call: &Instruction) -> Result<Option<(ExportKind, u16)>> {
    if call
        .callee()
        .filter(|name| name.starts_with("llvm."))
        .map(stem)
        .and_then(without_family)
        != Some("store.swizzle")
    {
        return Ok(None);
    }
    call.check_signature(&Type::Void, &vector_and_words(floats(), 2))?;
    let kinds = [
        ExportKind::Pixel,
        ExportKind::Position,
        ExportKind::Parameter,
    ];
    let kind = kinds[call.immediate(2, "the export's type", 0..=2)? as usize];
    Ok(Some((
        kind,
        call.immediate(1, "the export's index", 0..=63)? as u16,
    )))
}

fn texture_op(name: &str) -> Option<TextureOp> {
    let sample = |level: Level| TextureOp::Sample {
        level,
        compare: name.ends_with('c'),
    };
    Some(match name {
        "tex" | "texc" => sample(Level::Implicit),
        "txl" | "txlc" => sample(Level::Explicit),
        "txb" | "txbc" => sample(Level::Bias),
        "txf" => TextureOp::Load,
        "txq" => TextureOp::Size,
        "ddx" => TextureOp::DerivativeX { fine: false },
        "ddy" => TextureOp::DerivativeY { fine: false },
        _ => return None,
    })
}

impl Lowerer<'_> {
    /// `None` if the intrinsic is not one of this target's.
    pub(in crate::llvm::lower) fn r600_intrinsic(
        &self,
        interface: &Interface,
        stem: &str,
        call: &Instruction,
        arguments: &[Value],
    ) -> Result<Option<Value>> {
        let Some(name) = without_family(stem) else {
            return Ok(None);
        };
        let words = arguments.iter().flatten().map(Scalar::low).collect_vec();
        let results = if let Some(input) = dispatch_input(name) {
            call.check_signature(&Type::WORD, &[])?;
            if interface.signature.stage != Stage::Compute {
                refuse!("a work-item's id or size is only available in the compute stage");
            }
            Some(vec![self.e.input(input)])
        } else if name == "s.barrier" || name == "group.barrier" {
            self.barrier(call).map(|()| Some(Vec::new()))?
        } else if stem.starts_with("amdgcn.") {
            None
        } else if let Some(op) = texture_op(name) {
            Some(self.texture(op, call, &words)?)
        } else if call.ty == Type::Void {
            self.output(interface, name, call, &words)?.then(Vec::new)
        } else {
            self.r600_value(interface, name, call, &words)?
        };
        Ok(results.map(|words| words.into_iter().map(Scalar::word).collect()))
    }

    fn barrier(&self, call: &Instruction) -> Result<()> {
        call.check_signature(&Type::Void, &[])?;
        if self.features().local_bytes == 0 {
            refuse!("{} has no barrier", self.features().chip);
        }
        self.e.builder().effect(Action::Barrier, &[], 0);
        Ok(())
    }

    fn r600_value(
        &self,
        interface: &Interface,
        name: &str,
        call: &Instruction,
        words: &[Term],
    ) -> Result<Option<Vec<Term>>> {
        let (e, permits) = (&self.e, self.permits(call.flags));
        Ok(Some(match name {
            "dot4" | "dp4" => {
                call.check_signature(&Type::Float, &[floats(), floats()])?;
                vec![
                    e.op(
                        Dot4Legacy,
                        permits,
                        &words[..4]
                            .iter()
                            .interleave(&words[4..])
                            .copied()
                            .collect_vec(),
                    ),
                ]
            }
            "cube" => {
                call.check_signature(&floats(), &[floats()])?;
                [CubeT, CubeS, CubeMajor, CubeFace]
                    .map(|prim| e.op(prim, permits, &words[..3]))
                    .to_vec()
            }
            "recipsqrt.ieee" | "recipsqrt.clamped" => {
                call.check_signature(&Type::Float, &[Type::Float])?;
                let root = e.op(HwRsq, permits, words);
                vec![if name == "recipsqrt.ieee" {
                    root
                } else {
                    e.op(HwFinite, permits, &[root])
                }]
            }
            "implicitarg.ptr" => {
                call.check_signature(&Type::pointer(Family::R600, space::ARGUMENTS), &[])?;
                let Some(start) = interface.implicit_arguments else {
                    refuse!("only a kernel has implicit arguments")
                };
                vec![e.word(start)]
            }
            _ => return Ok(None),
        }))
    }

    /// Returns whether the name is that of an intrinsic without a result.
    fn output(
        &self,
        interface: &Interface,
        name: &str,
        call: &Instruction,
        words: &[Term],
    ) -> Result<bool> {
        let e = &self.e;
        if let Some(target) = export_target(call)? {
            let written = interface.exports[&target]
                .iter()
                .zip(words)
                .filter(|&(_, &word)| !e.is_undef(word));
            written.for_each(|(&slot, &word)| e.set(slot, word));
            return Ok(true);
        }
        let (action, args) = match name {
            "kill" => call
                .check_signature(&Type::Void, &[Type::Float])
                .map(|()| (Action::Kill, vec![e.op2(FGt, 0, words[0])]))?,
            "kilp" => call
                .check_signature(&Type::Void, &[])
                .map(|()| (Action::Kill, vec![e.word(TRUE)]))?,
            "store.stream.output" => self.stream_output(call, words)?,
            "rat.store.typed" => self.typed_store(call, words)?,
            _ => return Ok(false),
        };
        e.builder().effect(action, &args, 0);
        Ok(true)
    }

    fn stream_output(&self, call: &Instruction, words: &[Term]) -> Result<(Action, Vec<Term>)> {
        call.check_signature(&Type::Void, &vector_and_words(floats(), 3))?;
        let offset = call.immediate(1, "the stream's offset", 0..=8191)? as u16;
        let buffer = call.immediate(2, "the stream's buffer", 0..=3)? as u8;
        let mask = call.immediate(3, "the stream's mask", 0..=15)?;
        let channels = (0..4).map(|n| {
            if mask >> n & 1 == 1 {
                words[n]
            } else {
                self.e.undef()
            }
        });
        Ok((Action::Stream { buffer, offset }, channels.collect()))
    }

    fn typed_store(&self, call: &Instruction, words: &[Term]) -> Result<(Action, Vec<Term>)> {
        let vector = Type::vector(4, Type::WORD);
        call.check_signature(&Type::Void, &[vector.clone(), vector, Type::WORD])?;
        if !self.features().global_memory {
            refuse!(
                "{} has no global memory, and so no typed stores",
                self.features().chip
            );
        }
        let image = Space::Image(call.immediate(2, "the target's number", 0..=11)? as u8);
        Ok((
            Action::Store(Access::write(image, Width::Word)),
            [&words[4..7], &words[..4]].concat(),
        ))
    }

    fn texture(&self, op: TextureOp, call: &Instruction, words: &[Term]) -> Result<Vec<Term>> {
        let takes_integers = matches!(op, TextureOp::Load | TextureOp::Size)
            && call
                .operands
                .first()
                .is_some_and(|coordinates| coordinates.ty.element().is_int());
        let coordinates = if takes_integers {
            Type::vector(4, Type::WORD)
        } else {
            floats()
        };
        call.check_signature(&floats(), &vector_and_words(coordinates, 9))?;
        // The field has five bits, so 16 to 31 are other spellings of the negative offsets.
        let offset = |n: usize| {
            call.immediate(n, "a texel offset", -16..=31)
                .map(|value| (value as i8) << 3 >> 3)
        };
        let flag = |n: usize| {
            call.immediate(n, "a coordinate type", 0..=1)
                .map(|value| value == 1)
        };
        let texture = Texture {
            op,
            offsets: [offset(1)?, offset(2)?, offset(3)?],
            resource: call.immediate(4, "the resource", 0..=255)? as u8,
            sampler: call.immediate(5, "the sampler", 0..=31)? as u8,
            normalized: [flag(6)?, flag(7)?, flag(8)?, flag(9)?],
        };
        Ok(self
            .e
            .builder()
            .effect(Action::Texture(texture), &words[..4], 4))
    }
}
