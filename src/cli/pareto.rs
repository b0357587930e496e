//! `radsat pareto`.

use super::compiling::Compiling;
use super::files;
use crate::{Error, pareto};
use serde_json::json;
use std::path::PathBuf;

const SCHEMA: u32 = 1;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat pareto blur.frag --target cypress")]
pub struct Arguments {
    /// LLVM IR text, SPIR-V, or GLSL; `-` is standard input.
    input: PathBuf,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compiling: Compiling,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let front = pareto::front(
        &[arguments.compiling.reading.load(&arguments.input)?],
        &arguments.compiling.options_after_warning()?.0,
    )?;
    let text = if arguments.json {
        format!("{:#}\n", json!({"schema": SCHEMA, "front": front}))
    } else {
        let lines: String = front
            .iter()
            .map(|point| format!("{:9} {:9}\n", point.registers, point.cost))
            .collect();
        format!("registers      cost  (the best found)\n{lines}")
    };
    files::print(text.as_bytes())
}
