//! The correspondence between the IR's texture actions and the fetch instructions, in both directions.

use super::code::TextureFetch;
use crate::Generation;
use radsat_ir::effect::{Level, Texture, TextureOp};

/// Texture instructions that only set state for the next one of their clause.
pub const SET_OFFSETS: u8 = 9;
pub const SET_GRADIENTS: [u8; 2] = [11, 12];

const fn sample(level: Level, compare: bool) -> TextureOp {
    TextureOp::Sample { level, compare }
}

const fn gather(compare: bool, offset: bool) -> TextureOp {
    TextureOp::Gather {
        component: 0,
        compare,
        offset,
    }
}

/// Name, opcode and meaning. The modifier field holds a gather's component, and whether a derivative is fine.
pub const TEXTURE_OPS: [(&str, u8, TextureOp); 20] = [
    ("LD", 0x03, TextureOp::Load),
    ("GET_TEXTURE_RESINFO", 0x04, TextureOp::Size),
    ("GET_NUMBER_OF_SAMPLES", 0x05, TextureOp::Samples),
    ("GET_LOD", 0x06, TextureOp::Lod),
    (
        "GET_GRADIENTS_H",
        0x07,
        TextureOp::DerivativeX { fine: false },
    ),
    (
        "GET_GRADIENTS_V",
        0x08,
        TextureOp::DerivativeY { fine: false },
    ),
    ("SAMPLE", 0x10, sample(Level::Implicit, false)),
    ("SAMPLE_L", 0x11, sample(Level::Explicit, false)),
    ("SAMPLE_LB", 0x12, sample(Level::Bias, false)),
    ("SAMPLE_LZ", 0x13, sample(Level::Zero, false)),
    ("SAMPLE_G", 0x14, sample(Level::Gradient, false)),
    ("GATHER4", 0x15, gather(false, false)),
    ("GATHER4_O", 0x17, gather(false, true)),
    ("SAMPLE_C", 0x18, sample(Level::Implicit, true)),
    ("SAMPLE_C_L", 0x19, sample(Level::Explicit, true)),
    ("SAMPLE_C_LB", 0x1a, sample(Level::Bias, true)),
    ("SAMPLE_C_LZ", 0x1b, sample(Level::Zero, true)),
    ("SAMPLE_C_G", 0x1c, sample(Level::Gradient, true)),
    ("GATHER4_C", 0x1d, gather(true, false)),
    ("GATHER4_C_O", 0x1f, gather(true, true)),
];

/// The operation with a modifier field applied, and the field that it had.
fn with_modifier(mut op: TextureOp, modifier: u8) -> (TextureOp, u8) {
    let old = match &mut op {
        TextureOp::Gather { component, .. } => std::mem::replace(component, modifier),
        TextureOp::DerivativeX { fine } | TextureOp::DerivativeY { fine } => {
            std::mem::replace(fine, modifier == 1).into()
        }
        _ => 0,
    };
    (op, old)
}

/// The instructions that must come just before a texture operation, one for each further four operands.
pub fn texture_preludes(op: TextureOp) -> &'static [u8] {
    match op {
        TextureOp::Sample {
            level: Level::Gradient,
            ..
        } => &SET_GRADIENTS,
        TextureOp::Gather { offset: true, .. } => &[SET_OFFSETS],
        _ => &[],
    }
}

/// The instruction for a texture action, without its registers. Before Evergreen there is one kind of derivative.
pub fn texture_fetch(texture: Texture) -> TextureFetch {
    let (plain, modifier) = with_modifier(texture.op, 0);
    let opcode = TEXTURE_OPS
        .iter()
        .find(|row| row.2 == plain)
        .expect("every operation has a row")
        .1;
    let Texture {
        resource,
        sampler,
        normalized,
        ..
    } = texture;
    let offsets = texture.offsets.map(|offset| offset.cast_unsigned() & 31);
    TextureFetch {
        opcode,
        modifier,
        resource,
        sampler,
        normalized,
        offsets,
        ..TextureFetch::default()
    }
}

pub fn texture_of(fetch: &TextureFetch, generation: Generation) -> Option<Texture> {
    let (op, _) = with_modifier(
        TEXTURE_OPS.iter().find(|row| row.1 == fetch.opcode)?.2,
        fetch.modifier,
    );
    let is_absent = matches!(op, TextureOp::Gather { .. }) && !generation.is_evergreen_or_later();
    let offsets = fetch.offsets.map(|bits| (bits << 3).cast_signed() >> 3);
    let texture = Texture {
        op,
        resource: fetch.resource,
        sampler: fetch.sampler,
        offsets,
        normalized: fetch.normalized,
    };
    (with_modifier(op, 0).1 == fetch.modifier && !is_absent).then_some(texture)
}
