//! `radsat disasm`.

use super::binaries::{self, Loaded};
use super::files;
use crate::{Error, r600, si};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat disasm blur.o
  radsat disasm blur.bin --target rv770")]
pub struct Arguments {
    /// An ELF object, a .gsh, or raw code.
    binary: PathBuf,
    /// The chip; only raw code needs it.
    #[arg(long, value_name = "CHIP")]
    target: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let path = &arguments.binary;
    let (text, gsh) = match binaries::load(
        path,
        files::load(path)?.bytes(),
        arguments.target.as_deref(),
    )? {
        Loaded::R600 {
            binaries,
            chip,
            gsh,
            ..
        } => (r600::list(&binaries, chip.generation), gsh),
        Loaded::Si { binaries, chip } => (si::list(&binaries, chip), None),
    };
    let mut text = text.map_err(|error| Error::input(path, error))?;
    if let Some(gsh) = &gsh {
        let json = serde_json::to_string_pretty(gsh).expect("a .gsh's tables are plain data");
        text.push_str("\n; State registers and reflection:\n");
        text.extend(json.lines().map(|line| format!("; {line}\n")));
    }
    files::print(text.as_bytes())
}
