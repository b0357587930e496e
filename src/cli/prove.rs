//! `radsat prove`.

use super::files;
use crate::workbench::{Builtin, Entry, Finding, Judge, Outcome, RuleFile};
use crate::{Error, options, proof};
use indicatif::ProgressBar;
use itertools::Itertools;
use radsat_ir::rule::Ground;
use radsat_verify::{Prover, Statement};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

const SCHEMA: u32 = 1;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat prove mine.rules
  radsat prove mine.rules --target tahiti --save wrong && radsat run wrong/NAME.json
  radsat prove mine.rules --smt queries")]
pub struct Arguments {
    /// Rule files; with none, the built-in rules, the analyses and the constant folder.
    #[arg(value_name = "RULE-FILE")]
    files: Vec<PathBuf>,
    /// Check on this chip alone [default: each that has a rule's instructions].
    #[arg(long, value_name = "CHIP", requires = "files")]
    target: Option<String>,
    /// Find the weakest clauses of the proved rules too.
    #[arg(long, requires = "files")]
    weakest: bool,
    /// Also prove that float sums and products commute, which needs a recent z3.
    #[arg(long, conflicts_with = "files")]
    lemmas: bool,
    /// List every rule with its chips, not only those that fail.
    #[arg(short, long)]
    verbose: bool,
    /// Print the findings as JSON.
    #[arg(long)]
    json: bool,
    /// Write each counterexample into this folder, for `radsat run`.
    #[arg(long, value_name = "DIR", requires = "files")]
    save: Option<PathBuf>,
    /// Write the queries into this folder as SMT-LIB, and solve nothing.
    #[arg(long, value_name = "DIR", conflicts_with_all = ["json", "save", "weakest", "lemmas"])]
    smt: Option<PathBuf>,
    /// The limit for each query [default: 60].
    #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
    timeout: Option<Duration>,
    /// The limit on z3's memory.
    #[arg(long, value_name = "MEGABYTES", value_parser = clap::value_parser!(u32).range(1..))]
    memory: Option<u32>,
    /// Prove everything afresh.
    #[arg(long)]
    no_cache: bool,
}

#[derive(Clone, Copy)]
enum Task<'a> {
    Builtin(Builtin),
    Written(&'a RuleFile, &'a Entry),
}

impl Task<'_> {
    fn findings(self, judge: &Judge) -> Vec<Finding> {
        match self {
            Task::Builtin(builtin) => vec![builtin.judge(&judge.prover)],
            Task::Written(file, entry) => judge.entry(file, entry),
        }
    }

    /// What z3 would be asked about, by name. It is never asked about an axiom.
    fn statements(self, judge: &Judge) -> Vec<(String, Statement)> {
        match self {
            Task::Builtin(Builtin::Rule(rule)) if matches!(rule.ground, Ground::Axiom(..)) => {
                Vec::new()
            }
            Task::Written(_, entry) if matches!(entry.written.rule.ground, Ground::Axiom(..)) => {
                Vec::new()
            }
            Task::Builtin(builtin) => builtin
                .statements()
                .into_iter()
                .map(|one| (builtin.name().into(), one))
                .collect(),
            Task::Written(_, entry) => {
                let rules = entry.written.rule.clone().directions();
                let cases = rules.iter().flat_map(|rule| {
                    judge
                        .cases(entry, rule)
                        .into_iter()
                        .map(move |case| (rule, case))
                });
                cases
                    .map(|(rule, case)| {
                        (
                            format!("{} {}", rule.name, case.machines[0]),
                            case.statement,
                        )
                    })
                    .collect()
            }
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let sources = arguments
        .files
        .iter()
        .map(|path| files::load(path))
        .collect::<Result<Vec<_>, _>>()?;
    let (rule_files, judge) = (RuleFile::read_all(&sources)?, arguments.judge()?);
    rule_files
        .iter()
        .for_each(|file| files::tell(&file.warnings()));
    let written = rule_files.iter().flat_map(|file| {
        file.entries
            .iter()
            .map(move |entry| Task::Written(file, entry))
    });
    let builtin = if sources.is_empty() {
        Builtin::all(arguments.lemmas)
    } else {
        Vec::new()
    };
    let tasks = written
        .chain(builtin.into_iter().map(Task::Builtin))
        .collect_vec();
    if let Some(folder) = &arguments.smt {
        return arguments.dump(
            folder,
            tasks.iter().flat_map(|task| task.statements(&judge)),
        );
    }
    let bar = ProgressBar::new(tasks.len() as u64);
    let judged = tasks
        .par_iter()
        .with_max_len(1)
        .map(|task| task.findings(&judge))
        .inspect(|_| bar.inc(1));
    let findings: Vec<Finding> = judged.flatten_iter().collect();
    bar.finish_and_clear();
    files::show(&arguments.report(&findings))?;
    if let Some(folder) = &arguments.save {
        let saved = |finding: &Finding| {
            let json =
                serde_json::to_string_pretty(finding.counterexample.as_ref()?.saved.as_ref()?)
                    .ok()?;
            Some((finding.name.clone(), "json".into(), json + "\n"))
        };
        arguments.write_into(folder, findings.iter().filter_map(saved))?;
    }
    match findings.iter().map(|finding| finding.verdict).max() {
        Some(Outcome::Refuted) => Err(Error::Refuted("some rules are wrong".into())),
        Some(Outcome::Vacuous) => Err(Error::Usage("some rules can never apply".into())),
        Some(Outcome::Undecided) => Err(Error::Undecided("some rules are undecided".into())),
        _ => Ok(()),
    }
}

impl Arguments {
    fn judge(&self) -> Result<Judge, Error> {
        let cache = options::default_cache().filter(|_| !self.no_cache);
        let prover = proof::prover(cache, self.timeout.unwrap_or(proof::DEFAULT_TIMEOUT));
        let target = self.target.as_deref().map(options::device).transpose()?;
        Ok(Judge {
            prover: Prover {
                megabytes: self.memory,
                ..prover
            },
            target,
            always_weakens: self.weakest,
        })
    }

    fn report(&self, findings: &[Finding]) -> String {
        if self.json {
            let json = serde_json::json!({"schema": SCHEMA, "solver": Prover::solver_version(), "findings": findings});
            return format!("{json:#}\n");
        }
        let folds = findings
            .iter()
            .filter(|finding| finding.kind == "fold" && finding.verdict == Outcome::Tested)
            .count();
        let count = |verdict| {
            findings
                .iter()
                .filter(|finding| finding.verdict == verdict)
                .count()
        };
        let counts = [
            (count(Outcome::Proved), "proved", true),
            (
                count(Outcome::ProvedForSamples),
                "proved for sample constants",
                true,
            ),
            (count(Outcome::Tested) - folds, "axiom rules tested", true),
            (folds, "constant folds tested against z3", false),
            (count(Outcome::Refuted), "refuted", true),
            (count(Outcome::Undecided), "undecided", true),
            (count(Outcome::Vacuous), "vacuous", false),
            (count(Outcome::Skipped), "skipped", false),
        ];
        let mut shown = counts
            .iter()
            .filter(|entry| entry.0 > 0 || entry.2)
            .map(|entry| format!("{} {}", entry.0, entry.1));
        let told = findings
            .iter()
            .filter(|finding| self.verbose || finding.is_news())
            .join("");
        format!("{told}{}\n", shown.join(", "))
    }

    fn dump(
        &self,
        folder: &Path,
        statements: impl Iterator<Item = (String, Statement)>,
    ) -> Result<(), Error> {
        let queries = statements.flat_map(|(name, statement)| {
            statement.queries().into_iter().map(move |query| {
                let text = format!(
                    "; {name}: it holds if this is unsat.\n{}(check-sat)\n",
                    query.text
                );
                (name.clone(), format!("{}.smt2", query.theory), text)
            })
        });
        let count = self.write_into(folder, queries)?;
        files::print(format!("{count} queries written, none solved\n").as_bytes())
    }

    /// Writes texts under their names and extensions, made safe and distinct. Returns how many there were.
    fn write_into(
        &self,
        folder: &Path,
        texts: impl Iterator<Item = (String, String, String)>,
    ) -> Result<usize, Error> {
        let mut taken = BTreeSet::new();
        let place = |(name, extension, text): (String, String, String)| {
            let safe = |letter: char| {
                if letter.is_ascii_alphanumeric() {
                    letter
                } else {
                    '-'
                }
            };
            let stem: String = name.chars().take(100).map(safe).collect();
            let numbered = (2..).map(|n| format!("{stem}-{n}.{extension}"));
            let mut names = [format!("{stem}.{extension}")].into_iter().chain(numbered);
            (
                folder.join(
                    names
                        .find(|name| taken.insert(name.to_lowercase()))
                        .expect("the numbers never end"),
                ),
                text,
            )
        };
        let placed = texts.map(place).collect_vec();
        let outputs = placed
            .iter()
            .map(|(path, text)| (&**path, text.as_bytes()))
            .collect_vec();
        std::fs::create_dir_all(folder).map_err(|error| Error::input(folder, error))?;
        files::keep_apart(
            self.files.iter().map(PathBuf::as_path),
            &outputs.iter().map(|output| output.0).collect_vec(),
        )?;
        // Each file that is staged holds a descriptor open.
        outputs
            .chunks(200)
            .try_for_each(files::write_all)
            .map(|()| outputs.len())
    }
}
