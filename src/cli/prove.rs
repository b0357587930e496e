//! `radsat prove`.

use super::files;
use crate::{Error, options, proof};
use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;
use radsat_egraph::builtin_rules;
use radsat_ir::rule::{Ground, Rule, RuleId, parse_rules};
use radsat_ir::{IndexVec, Prim, facts};
use radsat_verify::{Obligation, Verdict, sample_instances};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// Rule files; with none, the built-in rules and the analyses.
    #[arg(value_name = "RULE-FILE")]
    files: Vec<PathBuf>,
    /// The limit for each query [default: 60].
    #[arg(long, value_name = "SECONDS", value_parser = super::seconds)]
    timeout: Option<Duration>,
    /// Prove everything afresh.
    #[arg(long)]
    no_cache: bool,
}

fn read_rules(path: &Path) -> Result<Vec<Rule>, Error> {
    let text = String::from_utf8_lossy(files::load(path)?.bytes()).into_owned();
    parse_rules(&text).map_err(|errors| {
        let file = SimpleFile::new(path.display().to_string(), &text);
        for error in &errors {
            let diagnostic =
                Diagnostic::error().with_message(&error.message).with_label(Label::primary((), error.span.clone()));
            files::tell(
                &term::emit_into_string(&term::Config::default(), &file, &diagnostic)
                    .unwrap_or_else(|_| error.message.clone()),
            );
        }
        Error::input(path, format!("{} of its entries cannot be read", errors.len()))
    })
}

/// What stands for a rule: itself, or some instances of one that each compilation proves for its own constants.
fn obligations(id: RuleId, rule: &Rule) -> Vec<Obligation> {
    let instances = if rule.ground == Ground::EachInstance { sample_instances(rule) } else { vec![Vec::new()] };
    instances.into_iter().map(|constants| Obligation::Rule(id, constants)).collect()
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let given: IndexVec<RuleId, Rule> = arguments
        .files
        .iter()
        .map(|path| read_rules(path))
        .collect::<Result<Vec<_>, _>>()?
        .concat()
        .into_iter()
        .collect();
    let rules = if arguments.files.is_empty() { builtin_rules() } else { &given };
    let mut tasks: Vec<_> =
        rules.entries().map(|(id, rule)| (Obligation::Rule(id, Vec::new()), obligations(id, rule))).collect();
    let analysed = Prim::ALL
        .iter()
        .copied()
        .map(Some)
        .chain([None])
        .filter(|&prim| arguments.files.is_empty() && !facts::claims(prim).is_empty());
    tasks.extend(analysed.map(|prim| (Obligation::Transfer(prim), vec![Obligation::Transfer(prim)])));

    let prover = proof::prover(
        options::default_cache().filter(|_| !arguments.no_cache),
        arguments.timeout.unwrap_or(proof::DEFAULT_TIMEOUT),
    );
    let decide = |parts: &[Obligation]| match parts {
        [] => Verdict::Undecided("none of the sample constants meets its conditions".into()),
        _ => parts
            .iter()
            .map(|part| proof::decide(&prover, part, rules))
            .find(|verdict| *verdict != Verdict::Proved)
            .unwrap_or(Verdict::Proved),
    };
    let verdicts: Vec<Verdict> = tasks.par_iter().with_max_len(1).map(|task| decide(&task.1)).collect();

    let mut text = String::new();
    let [mut proved, mut sampled, mut tested, mut refuted, mut undecided] = [0; 5];
    for ((subject, parts), verdict) in tasks.iter().zip(&verdicts) {
        let name = proof::name(subject, rules);
        match verdict {
            Verdict::Proved if parts[0] == *subject => proved += 1,
            Verdict::Proved => sampled += 1,
            Verdict::Tested => tested += 1,
            Verdict::Refuted(example) => {
                refuted += 1;
                text += &format!("refuted: {name}\n{example}\n");
            }
            Verdict::Undecided(reason) => {
                undecided += 1;
                text += &format!("undecided: {name}: {reason}\n");
            }
        }
    }
    text += &format!(
        "{proved} proved, {sampled} proved for sample constants, {tested} axiom rules tested, {refuted} refuted, {undecided} undecided\n"
    );
    files::print(text.as_bytes())?;
    match (refuted, undecided) {
        (0, 0) => Ok(()),
        (0, _) => Err(Error::Undecided("some rules are undecided".into())),
        _ => Err(Error::Refuted("some rules are wrong".into())),
    }
}
