//! `radsat compile`.

use super::compiling::Compiling;
use super::watch::Watch;
use super::{depfile, files};
use crate::{Emit, Error, Options};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat compile blur.frag --target cypress -o blur.o --report blur.json
  radsat compile kernel.ll --target redwood --emit asm
  radsat compile a.vert a.frag --target rv730 --emit gsh -o a.gsh")]
pub struct Arguments {
    /// LLVM IR, SPIR-V, or GLSL (.vert, .frag, .comp); `-` is standard input.
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Where to write; `-` is standard output [default: the first input's name in this folder, or `-` for a listing].
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    emit: Emit,
    /// Write costs, bounds, verdicts and bindings as JSON.
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write the files that the output depends on, as a rule for Make or Ninja.
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Print the time of each stage, and the matches, growth and time of each rule.
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    compiling: Compiling,
}

fn default_output(input: &Path, emit: Emit) -> PathBuf {
    let extension = match emit {
        Emit::Asm => return "-".into(),
        Emit::Obj => "o",
        Emit::Bin => "bin",
        Emit::Gsh => "gsh",
    };
    Path::new(
        input
            .file_name()
            .filter(|&name| name != "-")
            .unwrap_or("out".as_ref()),
    )
    .with_extension(extension)
}

pub fn run(arguments: Arguments) -> Result<(), Error> {
    let Arguments {
        inputs,
        output,
        emit,
        report,
        depfile,
        profile,
        compiling,
    } = arguments;
    let watch = Arc::new(Watch::default());
    let mut options = Options {
        emit,
        monitor: Some(watch.clone()),
        ..compiling.options()?
    };
    let profile = profile.then(|| crate::profile::profiled(&mut options));
    let output = output.unwrap_or_else(|| default_output(&inputs[0], emit));
    let places: Vec<&Path> = [&*output]
        .into_iter()
        .chain(report.as_deref())
        .chain(depfile.as_deref())
        .collect();
    files::keep_apart(
        inputs.iter().map(PathBuf::as_path).chain(compiling.files()),
        &places,
    )?;
    let sources = inputs
        .iter()
        .map(|path| compiling.reading.load(path))
        .collect::<Result<Vec<_>, _>>()?;
    let compiled = watch.during(|| crate::pipeline::compile(&sources, &options))?;
    files::warn(&compiled.warnings);
    files::keep_apart(compiled.dependencies.iter().map(PathBuf::as_path), &places)?;
    let read = inputs
        .iter()
        .filter(|path| !files::is_standard(path))
        .chain(&compiled.dependencies);
    let rule = depfile
        .as_ref()
        .map(|_| depfile::rule(&output, &read.cloned().collect::<Vec<_>>()))
        .transpose()?;
    let json =
        serde_json::to_string_pretty(&compiled.report).expect("a report is plain data") + "\n";
    let outputs: Vec<_> = [(&*output, &compiled.bytes[..])]
        .into_iter()
        .chain(report.as_deref().map(|path| (path, json.as_bytes())))
        .chain(depfile.as_deref().zip(rule.as_deref()))
        .collect();
    files::write_all(&outputs)?;
    profile.inspect(|profile| files::tell(&profile.to_string()));
    let summary: String = compiled
        .report
        .functions
        .iter()
        .map(|function| format!("{function}\n"))
        .collect();
    files::summarise(&summary, &places)
}
