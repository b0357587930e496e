//! `radsat synth`.

use super::{Reading, files};
use crate::{Error, Options, Source, proof, source, workbench};
use indicatif::ProgressIterator;
use radsat_corpus::batch;
use radsat_egraph::synth::{self, Subject, Synthesiser};
use radsat_ir::rule::Rule;
use radsat_verify::Verdict;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat synth --target cypress -o small.rules
  radsat synth shaders --target tahiti -o mine.rules && radsat compile shaders/a.frag --target tahiti --rules mine.rules")]
pub struct Arguments {
    /// Aim at the expressions that are frequent in this folder's programs [default: every term of two instructions].
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// The chip whose instructions the rules should save.
    #[arg(long, value_name = "CHIP")]
    target: String,
    /// Where to write the rule file; `-` is standard output.
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// How many terms to try: the most frequent, or the simplest.
    #[arg(long, value_name = "N", default_value_t = 2000)]
    terms: usize,
    /// Count this file's rules as known too.
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Do not count the rules that were found this way as built in.
    #[arg(long)]
    afresh: bool,
    /// The limit for each query. A rule that is not proved within it is left out.
    #[arg(long, value_name = "SECONDS", value_parser = super::seconds, default_value = "5")]
    timeout: Duration,
    #[command(flatten)]
    reading: Reading,
}

/// A file that the chip cannot take is passed over, since a folder may hold programs for several.
fn harvest(folder: &Path, options: &Options, arguments: &Arguments) -> Result<Vec<Subject>, Error> {
    let listed = batch::sources(folder)?;
    files::keep_apart(listed.iter().map(|file| &*file.path), &[&arguments.output])?;
    let read = |file: &batch::SourceFile| {
        let units = Source::load(&file.path).and_then(|source| source::read(&source, options));
        units
            .inspect_err(|error| files::tell(&format!("passed over: {error}\n")))
            .ok()
    };
    let units: Vec<_> = listed.iter().filter_map(read).flatten().collect();
    if units.is_empty() {
        return Err(Error::input(
            folder,
            format!("none of its files can be read for {}", options.target),
        ));
    }
    Ok(synth::harvest(
        units.iter().map(|unit| &unit.function),
        arguments.terms,
    ))
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let Arguments {
        output,
        rules,
        afresh,
        ..
    } = arguments;
    files::keep_apart(rules.iter().map(PathBuf::as_path), &[output])?;
    let options = Options {
        rule_files: rules.clone(),
        ..arguments.reading.clone().options(&arguments.target)
    };
    let (device, known) = (
        options.resolved_target()?,
        workbench::rules_for(&options)?.rules,
    );
    let subjects = match &arguments.folder {
        Some(folder) => harvest(folder, &options, arguments)?,
        None => synth::enumerate(device, arguments.terms),
    };
    let built_in = radsat_egraph::builtin_rules().len();
    let is_known = |(n, rule): &(usize, &Rule)| {
        !(*afresh && *n < built_in && rule.name.starts_with(synth::FOUND))
    };
    let known = known
        .iter()
        .enumerate()
        .filter(is_known)
        .map(|entry| entry.1.clone())
        .collect();
    let prover = proof::prover(options.proof_cache.clone(), arguments.timeout);
    let proves = |rule: &Rule| prover.rule(rule, &[]) == Verdict::Proved;
    let mut synthesiser = Synthesiser::new(device, known, &proves);
    let found: Vec<_> = subjects
        .iter()
        .progress()
        .filter_map(|subject| synthesiser.improve(subject))
        .collect();
    files::write_all(&[(output, synth::rule_file(&found, device.name()).as_bytes())])?;
    files::summarise(
        &format!(
            "{} terms tried, {} rules found and proved\n",
            subjects.len(),
            found.len()
        ),
        &[output],
    )
}
