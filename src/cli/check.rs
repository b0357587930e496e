//! `radsat check`. `docs/check.md` describes its verdicts and its JSON.

use super::{Reading, files, seconds};
use crate::{Error, Options};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  llc -mcpu=redwood -filetype=obj kernel.ll && radsat check kernel.ll kernel.o --target redwood
  radsat check blur.frag blur.bin --target rv670 --assume op3-in-trans --json")]
pub struct Arguments {
    /// LLVM IR, SPIR-V or GLSL.
    source: PathBuf,
    /// An ELF object, a .gsh or raw code, from any compiler.
    binary: PathBuf,
    /// The chip, by llc's name.
    #[arg(long, value_name = "CHIP")]
    target: String,
    /// Leave a function undecided after this long [default: 60].
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Accept, with a warning, code that breaks this safe rule; docs/hardware.md lists them.
    #[arg(long, value_name = "NAME")]
    assume: Vec<String>,
    /// Print the findings as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments {
        source,
        binary,
        target,
        time_limit,
        assume,
        json,
        reading,
    } = arguments;
    let (program, code) = (reading.load(&source)?, files::load(&binary)?);
    let options = Options {
        time_limit,
        assume,
        ..reading.options(&target)
    };
    let report = crate::check::check(&program, &code, &options, true)?;
    files::show(&if json {
        format!("{:#}\n", serde_json::json!(report))
    } else {
        report.to_string()
    })?;
    match report.exit_status() {
        0 => Ok(()),
        1 => Err(Error::Refuted(format!(
            "{} is wrong for {}",
            binary.display(),
            source.display()
        ))),
        _ => Err(Error::Undecided(format!(
            "{} is neither proved nor refuted",
            binary.display()
        ))),
    }
}
