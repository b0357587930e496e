//! The replay, on functions in the IR's text form and certificates that no search made.

use radsat_ir::atomic::{Memory, Update};
use radsat_ir::certificate::{Certificate, Reason, Replacement, Step};
use radsat_ir::effect::Atomic;
use radsat_ir::rule::{Rule, RuleId, parse_rules};
use radsat_ir::{Domain, Function, Index, IndexVec, Permits, Prim, Term, Terms};
use radsat_verify::{Obligation, replay};

const ATOMIC: &str = "function test\n%old <- volatile (atomic (space: local unit: 1 width: word) add) R0.x (sub 0 R0.y)";

fn update(atomic: Atomic) -> Update {
    Update {
        memory: Memory::Local,
        atomic,
        words: 1,
        returns: false,
    }
}

fn rules() -> IndexVec<RuleId, Rule> {
    parse_rules("radsat-rules 1\nadd-negated: (add ?a (sub 0 ?b)) => (sub ?a ?b)")
        .unwrap()
        .into_iter()
        .collect()
}

/// The source, and a certificate that rewrites its sum to a difference and replaces the atomic by `new` of `R0.y`.
fn replacing(new: Update) -> (Function, Certificate) {
    let source: Function = ATOMIC.parse().unwrap();
    let (effect, mut terms): (_, Terms) = (
        source.effects().next().unwrap().clone(),
        source.terms.clone(),
    );
    let (negated, value) = (effect.args[1], source.terms[effect.args[1]].args[1]);
    update(Atomic::Add)
        .dropped()
        .evaluate(&mut terms, &[negated]);
    update(Atomic::Sub).dropped().evaluate(&mut terms, &[value]);
    let zero = terms.constant(0);
    let old = terms.apply(Prim::Old, &[zero]);
    let (from, to) = (
        terms.apply(Prim::Add, &[old, negated]),
        terms.apply(Prim::Sub, &[old, value]),
    );
    let reason = Reason::Rule {
        rule: RuleId::new(0),
        holes: [old, value][..].into(),
        permits: Permits::empty(),
    };
    let certificate = Certificate {
        terms: terms.nodes().clone(),
        rounds: vec![vec![Step {
            from,
            to,
            merges: true,
            reason,
        }]],
        atomics: [(
            effect.id,
            Replacement {
                update: new,
                data: [value][..].into(),
            },
        )]
        .into(),
        ..Certificate::default()
    };
    (source, certificate)
}

#[test]
fn a_replacement_rests_on_the_rule_that_leads_to_it() {
    let (source, mut certificate) = replacing(update(Atomic::Sub));
    let replayed = replay(&source, &certificate, &rules()).unwrap();
    assert_eq!(
        Update::of(replayed.function.effects().next().unwrap())
            .unwrap()
            .0,
        update(Atomic::Sub)
    );
    assert!(
        replayed
            .obligations
            .contains(&Obligation::Rule(RuleId::new(0), Vec::new()))
    );
    certificate.rounds.clear();
    assert!(replay(&source, &certificate, &rules()).is_err());
}

#[test]
fn any_other_replacement_is_refused() {
    let others = Atomic::all()
        .filter(|&atomic| atomic != Atomic::Sub)
        .map(update);
    let right = update(Atomic::Sub);
    for wrong in others.chain([
        Update {
            memory: Memory::Buffer,
            ..right
        },
        Update { words: 2, ..right },
    ]) {
        let (source, certificate) = replacing(wrong);
        assert!(
            replay(&source, &certificate, &rules()).is_err(),
            "{wrong:?}"
        );
    }
    for data in [Term::new(0), Term::new(1000)] {
        let (source, mut certificate) = replacing(right);
        certificate
            .atomics
            .values_mut()
            .for_each(|replacement| replacement.data[0] = data);
        assert!(replay(&source, &certificate, &rules()).is_err());
    }
}
