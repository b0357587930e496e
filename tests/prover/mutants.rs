//! Changes each built-in rule in every small way, and looks hard for a counterexample to each mutant that is proved.
//!
//! `RADSAT_EVERY=1` takes every mutant, rather than a sample.

use crate::oracle;
use itertools::Itertools;
use radsat_egraph::builtin_rules;
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::{Ground, Rule, parse_rules};
use radsat_ir::{Index, Permits, Prim};
use radsat_verify::{Verdict, sample_instances};
use rayon::prelude::*;
use std::time::Duration;

/// A mutant that takes longer is undecided, which is as good as refuted here.
const TIMEOUT: Duration = Duration::from_secs(1);

/// Operations that are easily taken for each other.
const KIN: [&[Prim]; 12] = {
    use Prim::*;
    [
        &[Add, Sub, Or, Xor],
        &[And, Or, Mul],
        &[Shl, LShr, AShr],
        &[UMin, UMax, SMin, SMax],
        &[Eq, Ne, UGt, UGe, SGt, SGe, FEq],
        &[FEq, FNe, FGt, FGe],
        &[FAdd, FMul, FMulLegacy, FDiv],
        &[FMin, FMax, FAdd],
        &[FNeg, FAbs, Canon, Sat, Not],
        &[Floor, Ceil, Trunc, RoundEven, HwFract],
        &[HwRcp, HwRsq, HwSqrt],
        &[UBfe, SBfe, Select],
    ]
};

/// The pattern with its root changed.
fn changed_roots(pattern: &Pattern, holes: usize) -> Vec<Pattern> {
    match pattern {
        Pattern::Const(bits) => {
            let doubled = (f32::from_bits(*bits) * 2.0).to_bits();
            let others = [
                bits.wrapping_add(1),
                bits.wrapping_sub(1),
                bits ^ 1 << 31,
                doubled,
                1f32.to_bits(),
            ];
            others
                .into_iter()
                .filter(|other| other != bits)
                .unique()
                .map(Pattern::Const)
                .collect()
        }
        Pattern::Any(hole) | Pattern::AnyConst(hole) => {
            let next = (hole.index() + 1) % holes;
            Vec::from_iter((next != hole.index()).then(|| Pattern::Any(Index::new(next))))
        }
        Pattern::Apply(prim, args) => {
            let kin = KIN
                .into_iter()
                .filter(|kin| kin.contains(&prim.flushing()))
                .flatten()
                .copied()
                .unique();
            let twins = kin.map(|other| {
                if prim.flushing() == *prim {
                    other
                } else {
                    other.gradual()
                }
            });
            let others = twins
                .filter(|other| other != prim)
                .map(|other| Pattern::Apply(other, args.clone()));
            let reversed = Pattern::Apply(*prim, args.iter().rev().cloned().collect());
            others
                .chain((args.len() > 1 && !prim.commutes()).then_some(reversed))
                .chain([args[0].clone()])
                .collect()
        }
    }
}

/// The pattern with one change anywhere in it.
fn changed(pattern: &Pattern, holes: usize) -> Vec<Pattern> {
    let mut all = changed_roots(pattern, holes);
    if let Pattern::Apply(prim, args) = pattern {
        for (n, arg) in args.iter().enumerate() {
            let with = |new| Pattern::Apply(*prim, [&args[..n], &[new], &args[n + 1..]].concat());
            all.extend(changed(arg, holes).into_iter().map(with));
        }
    }
    all
}

fn weaker_grounds(ground: &Ground) -> Vec<Ground> {
    match *ground {
        Ground::Permitted(flags) => {
            let dropped = flags.iter().map(|flag| flags - flag);
            let swapped = (flags & Permits::ROUNDING)
                .iter()
                .map(|flag| (flags | Permits::ROUNDING) - flag);
            dropped
                .chain(swapped)
                .map(Ground::Permitted)
                .chain([Ground::Exact])
                .collect()
        }
        Ground::WhereDefined => vec![Ground::Exact],
        _ => Vec::new(),
    }
}

fn mutants(rule: &Rule) -> Vec<Rule> {
    let holes = rule.holes.len();
    let lefts = changed(&rule.lhs, holes)
        .into_iter()
        .filter(|lhs| lhs.root().is_some());
    let mut all = lefts
        .map(|lhs| Rule {
            lhs,
            ..rule.clone()
        })
        .collect_vec();
    all.extend(changed(&rule.rhs, holes).into_iter().map(|rhs| Rule {
        rhs,
        ..rule.clone()
    }));
    all.extend(weaker_grounds(&rule.ground).into_iter().map(|ground| Rule {
        ground,
        ..rule.clone()
    }));
    for (n, condition) in rule.conditions.iter().enumerate() {
        for new in changed(condition, holes)
            .into_iter()
            .map(|new| vec![new])
            .chain([Vec::new()])
        {
            let conditions = [&rule.conditions[..n], &new, &rule.conditions[n + 1..]].concat();
            all.push(Rule {
                conditions,
                ..rule.clone()
            });
        }
    }
    all
}

fn show(rule: &Rule) -> String {
    let conditions = rule
        .conditions
        .iter()
        .map(|condition| format!(" if {condition}"))
        .join("");
    format!(
        "{}: {} => {}{conditions} {:?}",
        rule.name, rule.lhs, rule.rhs, rule.ground
    )
}

/// An axiom is never called proved.
fn provable_rules() -> impl Iterator<Item = &'static Rule> {
    (builtin_rules().iter()).filter(|rule| !matches!(rule.ground, Ground::Axiom(..)))
}

/// The constants of one instance, for a rule that is proved an instance at a time.
fn instance(rule: &Rule) -> Vec<Option<u32>> {
    (rule.ground == Ground::EachInstance)
        .then(|| sample_instances(&rule.holes, &rule.conditions).pop())
        .flatten()
        .unwrap_or_default()
}

/// The verdict's name, or what is wrong with it.
fn judge(rule: &Rule) -> Result<&'static str, String> {
    let constants = instance(rule);
    match crate::prover(TIMEOUT).rule(rule, &constants) {
        Verdict::Proved => match oracle::counterexample(rule, &constants) {
            Some(holes) => Err(format!("{} is proved, and false at {holes:x?}", show(rule))),
            None => Ok("proved"),
        },
        Verdict::Refuted(_) => Ok("refuted"),
        Verdict::Tested | Verdict::Undecided(_) => Ok("undecided"),
    }
}

/// So the interpreter's reference values are among those that the proofs allow, where a result is unspecified too.
#[test]
fn the_oracle_finds_no_fault_in_a_built_in_rule() {
    let fault = |rule: &Rule| {
        let holes = oracle::counterexample(rule, &instance(rule))?;
        Some(format!("{} is false at {holes:x?}", show(rule)))
    };
    let rules = provable_rules().collect_vec();
    let faults: Vec<_> = rules.into_par_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_false_mutant_of_a_built_in_rule_is_proved() {
    let every = std::env::var("RADSAT_EVERY").map_or(41, |every| every.parse().unwrap());
    let chosen = provable_rules()
        .flat_map(mutants)
        .step_by(every)
        .collect_vec();
    let (verdicts, faults): (Vec<_>, Vec<_>) = chosen
        .par_iter()
        .map(judge)
        .collect::<Vec<_>>()
        .into_iter()
        .partition_result();
    let counts = verdicts.into_iter().counts();
    println!(
        "{} mutants: {:?}",
        chosen.len(),
        counts.iter().sorted().collect_vec()
    );
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(
        counts["proved"] >= 5 && counts["refuted"] > chosen.len() / 2,
        "{counts:?}"
    );
}

#[test]
fn the_oracle_finds_the_faults_that_a_prover_could_have() {
    let wrong = parse_rules(
        "radsat-rules 1
         mask: (select (fgt ?a 100.0) 1.0 0) => (fgt ?a 100.0) allow reassoc nnan ninf
         cancel: (fadd (fadd ?a ?b) (fneg ?b)) => ?a allow arcp afn nnan ninf nsz
         regroup: (fadd (fadd (fmul ?a ?b) ?c) ?d) => (fadd (fma ?a ?b ?d) ?c) allow contract
         inverse: (fdiv ?a ?b) => (fmul ?a (fdiv 1.0 ?b)) allow contract
         infinite: (fmul (fadd ?a ?b) ?c) => (fadd (fmul ?a ?c) (fmul ?b ?c)) allow reassoc nnan nsz
         zero: (fadd ?a 0) => ?a allow reassoc
         one-word: (eq ?a 0x12345) => 0",
    );
    for rule in wrong.unwrap() {
        assert!(
            oracle::counterexample(&rule, &[]).is_some(),
            "{}",
            rule.name
        );
    }
}
