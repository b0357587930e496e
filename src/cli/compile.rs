//! `radsat compile`.

use super::{Reading, files};
use crate::{Cost, Emit, Error, Level, Options};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat compile blur.frag --target cypress -o blur.o --report blur.json
  radsat compile kernel.ll --target redwood --emit asm
  radsat compile a.vert a.frag --target rv730 --emit gsh -o a.gsh")]
pub struct Arguments {
    /// LLVM IR text, SPIR-V, or GLSL (.vert, .frag, .comp); `-` is standard input.
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The chip, by llc's name: r600, rv670, rv730, rv770, cedar, redwood, cypress, barts, cayman, ...
    #[arg(long, value_name = "CHIP")]
    target: String,
    /// Where to write; `-` is standard output [default: the first input's name in this folder, or `-` for a listing].
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    emit: Emit,
    #[arg(short = 'O', value_enum, default_value_t)]
    level: Level,
    /// End each function's search after this long. The output then depends on the machine.
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    #[arg(long, value_enum, default_value_t, value_name = "PRESET")]
    cost: Cost,
    /// Lift a safe rule about the hardware; docs/hardware.md lists them.
    #[arg(long, value_name = "NAME")]
    assume: Vec<String>,
    /// Write costs, bounds, verdicts and bindings as JSON.
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}

fn default_output(input: &Path, emit: Emit) -> PathBuf {
    let extension = match emit {
        Emit::Asm => return "-".into(),
        Emit::Obj => "o",
        Emit::Bin => "bin",
        Emit::Gsh => "gsh",
    };
    Path::new(input.file_name().filter(|&name| name != "-").unwrap_or("out".as_ref())).with_extension(extension)
}

pub fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments { inputs, target, output, emit, level, time_limit, cost, assume, report, reading } = arguments;
    let options = Options { emit, level, time_limit, cost, assume, ..reading.options(&target) };
    let output = output.unwrap_or_else(|| default_output(&inputs[0], emit));
    let places: Vec<&Path> = [&*output].into_iter().chain(report.as_deref()).collect();
    files::keep_apart(inputs.iter().map(PathBuf::as_path), &places)?;
    let sources = inputs.iter().map(|path| files::load(path)).collect::<Result<Vec<_>, _>>()?;
    let compiled = crate::pipeline::compile(&sources, &options)?;
    let json = serde_json::to_string_pretty(&compiled.report).expect("a report is plain data") + "\n";
    let outputs: Vec<_> = [(&*output, &compiled.bytes[..])]
        .into_iter()
        .chain(report.as_deref().map(|path| (path, json.as_bytes())))
        .collect();
    files::write_all(&outputs)?;
    let summary: String = compiled.report.functions.iter().map(|function| format!("{function}\n")).collect();
    if outputs.iter().any(|output| files::is_standard(output.0)) {
        files::tell(&summary);
        return Ok(());
    }
    files::print(summary.as_bytes())
}
