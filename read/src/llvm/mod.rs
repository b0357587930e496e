//! Reads LLVM IR text, in the syntax of LLVM 12 to 22.
//!
//! The text is parsed and typed, each function's control flow and definitions are checked, and then every entry point
//! is lowered to words with its callees inlined. The data layout is the chip's, whatever the text says.

mod ast;
mod lexer;
pub mod limits;
mod lower;
mod parser;
mod simplify;
mod types;
mod typing;
mod verify;

use ast::{CallingConvention, Definition, Module};
use radsat_ir::Function;
use radsat_ir::pass::Passes;
use radsat_ir::read::{Lines, Place, ReadError, ReadOptions};

/// The passes that llc has too, which bring a function to the shape of llc's binary.
pub const LLC_PASSES: Passes = Passes {
    merge: true,
    count_down: true,
    ..Passes::NONE
};

type Result<T> = std::result::Result<T, Error>;

/// A refusal. Its place stays a byte offset until it leaves the reader, since finding a line takes a scan.
#[derive(Debug)]
struct Error {
    message: String,
    at: Option<usize>,
}

impl Error {
    fn new(message: impl Into<String>) -> Self {
        Error {
            message: message.into(),
            at: None,
        }
    }

    /// Gives the error a place, unless it has one.
    fn at(self, offset: usize) -> Self {
        Error {
            at: self.at.or(Some(offset)),
            ..self
        }
    }

    fn placed_in(self, text: &str) -> ReadError {
        ReadError {
            place: self.at.map(|offset| Place::of(text, offset)),
            ..ReadError::new(self.message)
        }
    }
}

/// Returns an [`Error`] with a formatted message, at an offset if one is given.
macro_rules! refuse {
    (at $offset:expr, $($message:tt)*) => { return Err($crate::llvm::Error::new(format!($($message)*)).at($offset)) };
    ($($message:tt)*) => { return Err($crate::llvm::Error::new(format!($($message)*))) };
}
use refuse;

/// One function for each entry point that the text defines: the kernels, the shaders, and the functions of the default
/// calling convention that no other function calls, which the R600 family takes for kernels.
///
/// They have been through [`LLC_PASSES`] alone.
pub fn read(text: &str, options: &ReadOptions) -> std::result::Result<Vec<Function>, ReadError> {
    read_named(text, options, None, LLC_PASSES)
}

/// As [`read`], but with a name only that entry point is lowered, so the others may use what the chip lacks.
pub fn read_named(
    text: &str,
    options: &ReadOptions,
    name: Option<&str>,
    passes: Passes,
) -> std::result::Result<Vec<Function>, ReadError> {
    read_entries(text, options, name, passes, false)
}

/// As [`read_named`], but the functions also say where they are defined: by
/// [promises](radsat_ir::effect::Action::Promise), and by an [arbitrary input](radsat_ir::Input::Arbitrary) in place of
/// `undef` and `poison`. They cannot be compiled.
pub fn read_with_promises(
    text: &str,
    options: &ReadOptions,
    name: Option<&str>,
) -> std::result::Result<Vec<Function>, ReadError> {
    read_entries(text, options, name, LLC_PASSES, true)
}

fn read_entries(
    text: &str,
    options: &ReadOptions,
    name: Option<&str>,
    passes: Passes,
    keeps_promises: bool,
) -> std::result::Result<Vec<Function>, ReadError> {
    let placed = |error: Error| error.placed_in(text);
    let mut module = parser::parse(text, options.features.family).map_err(placed)?;
    let flows = module
        .definitions
        .iter()
        .map(verify::verify)
        .collect::<Result<Vec<_>>>()
        .map_err(placed)?;
    module
        .definitions
        .iter_mut()
        .for_each(simplify::bypass_doubles);
    let entries: Vec<usize> = (0..flows.len())
        .filter(|&n| is_entry(&module, &module.definitions[n]))
        .collect();
    if entries.is_empty() {
        let at = module
            .definitions
            .first()
            .map_or(0, |definition| definition.at);
        return Err(placed(
            Error::new("no entry point is defined: no kernel, shader or uncalled function").at(at),
        ));
    }
    let source = lower::Source {
        text,
        lines: &Lines::of(text),
        module: &module,
        flows: &flows,
        options,
        keeps_promises,
    };
    let is_wanted = |&entry: &usize| name.is_none_or(|name| module.definitions[entry].name == name);
    entries
        .into_iter()
        .filter(is_wanted)
        .map(|entry| lower::lower(source, entry, passes))
        .collect()
}

fn is_entry(module: &Module, definition: &Definition) -> bool {
    let calls_it = |other: &Definition| {
        other.name != definition.name
            && other
                .instructions()
                .any(|call| call.callee() == Some(definition.name))
    };
    match definition.convention {
        // Clang leaves a copy of each kernel for other kernels to call.
        CallingConvention::Default if definition.name.starts_with("__clang_ocl_kern_imp_") => false,
        CallingConvention::Default => !module.definitions.iter().any(calls_it),
        CallingConvention::Subroutine => false,
        CallingConvention::Kernel | CallingConvention::Shader(_) | CallingConvention::Geometry => {
            true
        }
    }
}
