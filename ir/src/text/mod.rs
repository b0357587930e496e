//! A function as text that reads back: [`Display`](std::fmt::Display) prints it and [`FromStr`](std::str::FromStr)
//! parses it. `docs/ir.md` has the syntax.
//!
//! ```
//! let function: radsat_ir::Function = "
//!     function sum stage: pixel input_registers: 1
//!     loop %i = 0 %sum = 0.0 {
//!         exit (uge %i CB0[0].x)
//!         next (add %i 1) (fadd:fast %sum R0.x)
//!     }
//!     (export kind: pixel index: 0) %sum 0.0 0.0 1.0
//! "
//! .parse()?;
//! assert_eq!(function.body.len(), 2);
//! # Ok::<(), radsat_ir::text::ParseError>(())
//! ```

mod parse;
mod print;
mod spelling;

use crate::read::Place;

/// Why a text is not a function.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {}, column {}: {message}", place.line, place.column)]
pub struct ParseError {
    pub place: Place,
    pub message: String,
}
