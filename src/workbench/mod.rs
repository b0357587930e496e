//! A user's rule files: reading them, judging each rule, and handing the proved ones to a compilation.

mod builtin;
mod file;
mod finding;
mod judge;
mod replay;
mod saved;

pub use builtin::Builtin;
pub use file::{Entry, RuleFile};
pub use finding::{Finding, Outcome, Refutation};
pub use judge::{Judge, instances};
pub use saved::Saved;

use crate::{Error, Options, Source, proof};
use radsat_egraph::builtin_rules;
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::{Ground, Phase, Rule, RuleId};
use radsat_ir::syntax::SyntaxError;
use radsat_ir::{Index, IndexVec, Prim};
use radsat_isa::Device;
use radsat_verify::written::Machine;
use rayon::prelude::*;
use std::borrow::Cow;

/// The built-in rules, and after them those of the options' files, every one of which is proved first.
pub fn rules_for(options: &Options) -> Result<Cow<'static, IndexVec<RuleId, Rule>>, Error> {
    if options.rule_files.is_empty() {
        return Ok(Cow::Borrowed(builtin_rules()));
    }
    let sources = options
        .rule_files
        .iter()
        .map(Source::load)
        .collect::<Result<Vec<_>, _>>()?;
    let files = RuleFile::read_all(&sources)?;
    let judge = Judge {
        prover: proof::prover(options.proof_cache.clone(), proof::DEFAULT_TIMEOUT),
        target: Some(options.resolved_target()?),
        always_weakens: false,
    };
    let entries: Vec<_> = files
        .iter()
        .flat_map(|file| file.entries.iter().map(move |entry| (file, entry)))
        .collect();
    let admitted: Vec<_> = entries
        .par_iter()
        .map(|(file, entry)| admit(&judge, file, entry))
        .collect();
    let mut rules = builtin_rules().clone();
    rules.extend(
        admitted
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?
            .concat(),
    );
    Ok(Cow::Owned(rules))
}

/// What one entry adds to a compilation for the judge's chip.
fn admit(judge: &Judge, file: &RuleFile, entry: &Entry) -> Result<Vec<Rule>, Error> {
    let refuse = |message: &str| file.refusal(&[entry.error(message)]);
    if matches!(entry.written.rule.ground, Ground::Axiom(..)) {
        return Err(refuse(
            "an axiom is tested, not proved, so a compilation takes none but its own",
        ));
    }
    if entry.has_effects {
        return Err(refuse(
            "effects stay outside the e-graph, so a compilation cannot apply this rule",
        ));
    }
    let findings = judge.entry(file, entry);
    for finding in &findings {
        match finding.verdict {
            Outcome::Refuted => return Err(Error::Refuted(finding.to_string().trim_end().into())),
            Outcome::Undecided => {
                return Err(Error::Undecided(finding.to_string().trim_end().into()));
            }
            Outcome::Vacuous => return Err(refuse("its conditions can never hold")),
            _ => {}
        }
    }
    let mut rules = Vec::new();
    let is_proved = |machine: &&Machine| {
        findings
            .iter()
            .all(|finding| finding.machines.contains(machine))
    };
    for machine in entry.machines.iter().filter(is_proved) {
        let lowered = entry.written.lowered(|expr| machine.pattern(expr));
        for rule in lowered.map_err(|error: SyntaxError| file.refusal(&[error]))? {
            let rule = tamed(rule).map_err(refuse)?;
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
    }
    Ok(rules)
}

/// No budget stops a rule that wins or lowers, so one that could feed itself does neither.
fn tamed(rule: Rule) -> Result<Rule, &'static str> {
    let right = || rule.locals.iter().chain([&rule.rhs]);
    if !(0..rule.holes.len()).all(|hole| rule.lhs.mentions(Index::new(hole))) {
        return Err(
            "the left side's meaning ignores one of its variables, so it cannot be matched",
        );
    }
    if right().any(|term| term.uses(&Prim::is_ideal)) && !rule.lhs.uses(&Prim::is_ideal) {
        return Err("it would bring in an operation that the hardware only approximates");
    }
    if rule.ground == Ground::WhereDefined && !is_free_where_unspecified(&rule.lhs) {
        return Err(
            "where its left side is unspecified, some of that side's bits may still be known and relied on",
        );
    }
    let wins = rule.wins && right().map(Pattern::size).sum::<usize>() < rule.lhs.size();
    Ok(Rule {
        wins,
        phase: rule.phase.min(Phase::Offer),
        ..rule
    })
}

/// Whether the pattern may be any word at all once an operation in it is unspecified. Under `and` it may not, and a
/// program's `select` can turn into that.
fn is_free_where_unspecified(pattern: &Pattern) -> bool {
    use Prim::*;
    let Pattern::Apply(prim, args) = pattern else {
        return true;
    };
    let is_partial = |prim| {
        matches!(
            prim,
            Shl | LShr | AShr | Clz | Ctz | UDiv | SDiv | URem | SRem
        )
    };
    let partial = args
        .iter()
        .filter(|arg| arg.uses(&is_partial))
        .collect::<Vec<_>>();
    match partial[..] {
        [] => true,
        [only] => {
            matches!(prim, Not | Xor | Add | Sub | FNeg | Reverse)
                && is_free_where_unspecified(only)
        }
        _ => false,
    }
}

fn is_chip(machine: &Machine, chip: Device) -> bool {
    machine.device.name() == chip.name()
}
