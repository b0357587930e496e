//! llc's conventions on Southern Islands, for kernels, shaders and leaf functions. Each part notes what it decides in
//! a [`Launch`](radsat_ir::launch::Launch).

pub mod dispatch;
pub mod registers;
pub mod scratch;

use radsat_ir::builder::Builder;
use radsat_ir::{Input, Term};

/// Two consecutive scalar registers.
pub fn scalar_pair(builder: &mut Builder, first: u8) -> [Term; 2] {
    [first, first + 1].map(|register| builder.input(Input::Scalar(register)))
}
