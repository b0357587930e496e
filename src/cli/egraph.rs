//! `radsat egraph`.

use super::compiling::Compiling;
use super::files;
use crate::{Error, pipeline, source};
use itertools::Itertools;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat egraph blur.frag --target cypress -o blur.json")]
pub struct Arguments {
    /// LLVM IR text, SPIR-V, or GLSL; `-` is standard input.
    input: PathBuf,
    /// Where to write; `-` is standard output.
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    compiling: Compiling,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let Arguments {
        input,
        output,
        compiling,
    } = arguments;
    files::keep_apart([&**input].into_iter().chain(compiling.files()), &[output])?;
    let (options, admitted) = compiling.options_after_warning()?;
    let unit = source::read(&compiling.reading.load(input)?, &options)?
        .into_iter()
        .exactly_one();
    let unit = unit.map_err(|_| Error::input(input, "name one of its functions with --entry"))?;
    let json = pipeline::egraph_json(&unit, &admitted.rules, &options)?;
    files::write_all(&[(output, json.as_bytes())])
}
