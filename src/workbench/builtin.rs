//! All that a compilation may take as given: the built-in rules, the analyses, two things about the primitives, and
//! the readers' expansions.

use super::{Finding, Outcome, instances};
use radsat_egraph::builtin_rules;
use radsat_ir::Prim;
use radsat_ir::expansion::Expansion;
use radsat_ir::rule::{Ground, Rule};
use radsat_read::expansions;
use radsat_verify::{Prover, Statement, Verdict};

#[derive(Clone, Copy)]
pub enum Builtin {
    Rule(&'static Rule),
    /// A primitive's transfer function, or the one that sharpens facts.
    Facts(Option<Prim>),
    Commutes(Prim),
    Fold(Prim),
    Expansion(&'static Expansion),
}

impl Builtin {
    /// That float sums and products commute is a lemma, which only a recent z3 proves in good time.
    pub fn all(with_lemmas: bool) -> Vec<Builtin> {
        let prims = || Prim::ALL.iter().copied();
        let is_lemma =
            |prim: &Prim| matches!(prim.flushing(), Prim::FAdd | Prim::FMul | Prim::FMulLegacy);
        let analysed = prims()
            .map(Some)
            .chain([None])
            .filter(|&prim| !Builtin::Facts(prim).statements().is_empty());
        let commuting = prims().filter(|prim| prim.commutes() && (with_lemmas || !is_lemma(prim)));
        let rules = builtin_rules().iter().map(Builtin::Rule);
        let folded = prims().filter(|prim| !prim.is_opaque()).map(Builtin::Fold);
        rules
            .chain(analysed.map(Builtin::Facts))
            .chain(commuting.map(Builtin::Commutes))
            .chain(folded)
            .chain(expansions::all().iter().map(Builtin::Expansion))
            .collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Builtin::Rule(rule) => &rule.name,
            Builtin::Expansion(expansion) => &expansion.name,
            Builtin::Facts(prim) => prim.map_or("sharpen", Prim::name),
            Builtin::Commutes(prim) | Builtin::Fold(prim) => prim.name(),
        }
    }

    /// Those of a rule or an analysis.
    pub fn statements(self) -> Vec<Statement> {
        match self {
            Builtin::Rule(rule) => instances(rule, &rule.conditions)
                .iter()
                .map(|constants| Statement::of_rule(rule, constants))
                .collect(),
            Builtin::Facts(prim) => {
                let range = prim.into_iter().flat_map(Statement::of_range);
                Statement::of_facts(prim).into_iter().chain(range).collect()
            }
            Builtin::Commutes(_) | Builtin::Fold(_) | Builtin::Expansion(_) => Vec::new(),
        }
    }

    pub fn judge(self, prover: &Prover) -> Finding {
        let (kind, verdict) = match self {
            Builtin::Rule(rule) => return self.judge_rule(rule, prover),
            Builtin::Facts(_) => ("facts", prover.all(&self.statements())),
            Builtin::Commutes(prim) => ("commutes", prover.commutes(prim)),
            Builtin::Fold(prim) => ("fold", prover.folds(prim)),
            Builtin::Expansion(expansion) => ("expansion", prover.expansion(expansion)),
        };
        Finding::new(kind, self.name(), verdict)
    }

    fn judge_rule(self, rule: &Rule, prover: &Prover) -> Finding {
        let findings = self
            .statements()
            .into_iter()
            .map(|part| Finding::new("rule", &rule.name, prover.prove(&part)));
        let none =
            || Verdict::Undecided("none of the sample constants meets its conditions".into());
        let worst = findings.max_by_key(|finding| finding.verdict);
        let finding = worst.unwrap_or_else(|| Finding::new("rule", &rule.name, none()));
        let verdict = match finding.verdict {
            _ if prover.never_applies(&Statement::of_rule(rule, &[])) => Outcome::Vacuous,
            Outcome::Proved if rule.ground == Ground::EachInstance => Outcome::ProvedForSamples,
            other => other,
        };
        Finding { verdict, ..finding }
    }
}
