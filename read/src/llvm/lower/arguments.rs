//! A kernel's arguments, which both families read from constant buffer 0.

use super::emit::Emitter;
use super::image::Image;
use super::provenance::Provenance;
use super::scalar::{Scalar, Value};
use crate::llvm::types::Type;
use radsat_convention::llc::argument_word;

/// The value of a type that starts at a byte of the buffer.
pub fn stored_argument(e: &Emitter, ty: &Type, start: u32) -> Value {
    let mut image = Image::default();
    for word in start / 4..(start + ty.stored_bytes()).div_ceil(4) {
        image.push(32 * word, &Scalar::word(e.input(argument_word(word))));
    }
    let leaves = ty.leaves().into_iter();
    leaves
        .map(|leaf| external(image.scalar(e, 8 * start + leaf.offset, leaf.bits)))
        .collect()
}

/// If it is a pointer, it leads to memory that the caller provides.
pub fn external(x: Scalar) -> Scalar {
    Scalar {
        provenance: Provenance::EXTERNAL,
        ..x
    }
}
