//! Rules that are right under exactly some flags, and rules that are right under none.

use itertools::Itertools;
use radsat_ir::Permits;
use radsat_ir::rule::parse_rules;
use radsat_verify::{Statement, Verdict};
use std::time::Duration;

fn statement(rule: &str, flags: Permits) -> Statement {
    let rules = parse_rules(&format!("radsat-rules 1 a: {rule} allow {flags}"))
        .unwrap_or_else(|_| panic!("{rule}"));
    Statement::of_rule(&rules[0], &[])
}

fn verdict(rule: &str, flags: Permits, seconds: f32) -> Verdict {
    crate::prover(Duration::from_secs_f32(seconds)).prove(&statement(rule, flags))
}

fn flags(names: &str) -> Permits {
    names
        .split_whitespace()
        .map(|name| Permits::from_word(name).unwrap())
        .collect()
}

/// Each rule, and the flags without any one of which it must not be proved.
const NEEDS: [(&str, &str); 12] = [
    (
        "(fadd (fadd ?a ?b) ?c) => (fadd ?a (fadd ?b ?c))",
        "reassoc",
    ),
    (
        "(fmul (fmul ?a ?b) ?c) => (fmul ?a (fmul ?b ?c))",
        "reassoc",
    ),
    ("(fadd (fadd ?a ?b) (fneg ?b)) => ?a", "reassoc nsz"),
    ("(fadd (fmul ?a ?b) ?c) => (fma ?a ?b ?c)", "contract"),
    (
        "(fma ?a ?b ?c) => (fadd (fmul ?a ?b) ?c)",
        "reassoc contract",
    ),
    (
        "(fadd (fadd (fmul ?a ?b) ?c) ?d) => (fadd (fma ?a ?b ?d) ?c)",
        "reassoc contract",
    ),
    ("(fdiv ?a ?b) => (fmul ?a (fdiv 1.0 ?b))", "arcp"),
    ("(fdiv ?a 3.0) => (fmul ?a (fdiv 1.0 3.0))", "arcp"),
    ("(fdiv ?a ?b) => (fmul ?a (hw_rcp ?b))", "arcp afn"),
    ("(sqrt ?a) => (hw_sqrt ?a)", "afn"),
    (
        "(fmul (hw_rsq ?a) (hw_rsq ?a)) => (hw_rcp (fabs ?a))",
        "reassoc afn",
    ),
    ("(fmul ?a 2.0) => (hw_scale ?a 2.0)", "nsz"),
];

#[test]
fn a_rule_is_proved_with_the_flags_that_it_needs_and_with_any_more() {
    for (rule, needed) in NEEDS {
        for more in [
            flags("nnan contract"),
            flags("nnan contract arcp"),
            Permits::FAST,
        ] {
            assert_eq!(
                verdict(rule, flags(needed) | more, 60.0),
                Verdict::Proved,
                "{rule} allow {needed} {more}"
            );
        }
    }
    let logic = "(or (fgt ?b ?a) (fgt ?c ?a)) => (fgt (fmax ?b ?c) ?a)";
    let with_condition = "(fmul (fabs ?a) ?b) => (fmul ?a ?b) if (ugt 0x80000000 ?a)";
    for (rule, more) in itertools::iproduct!(
        [logic, with_condition],
        Permits::ROUNDING.iter().powerset().collect_vec()
    ) {
        assert_eq!(
            verdict(rule, Permits::NNAN | Permits::from_iter(more), 60.0),
            Verdict::Proved,
            "{rule}"
        );
    }
}

#[test]
fn no_other_flag_stands_in_for_one_that_is_needed() {
    for (rule, needed) in NEEDS {
        for flag in flags(needed) {
            assert_ne!(
                verdict(rule, Permits::FAST - flag, 0.3),
                Verdict::Proved,
                "{rule} without {flag}"
            );
        }
    }
}

#[test]
fn a_flag_with_nothing_to_act_on_excuses_nothing() {
    let cancel = verdict(
        "(fadd (fadd ?a ?b) (fneg ?b)) => ?a",
        flags("arcp nnan ninf nsz"),
        60.0,
    );
    let regroup = verdict(
        "(fadd (fadd ?a ?b) ?c) => (fadd ?a (fadd ?b ?c))",
        flags("contract afn"),
        60.0,
    );
    assert!(
        matches!(
            (&cancel, &regroup),
            (Verdict::Refuted(_), Verdict::Refuted(_))
        ),
        "{cancel:?} {regroup:?}"
    );
}

#[test]
fn a_mask_or_an_integer_is_never_a_real() {
    let wrong = [
        "(select (fgt ?a 100.0) 1.0 0) => (fgt ?a 100.0)",
        "(select (fgt (fmul ?a 3.0) 1000.0) 1.0 0) => (fgt (fmul ?a 3.0) 1000.0)",
        "(fmul (select (fgt ?a 77.0) 1.0 0) ?b) => (fmul (fgt ?a 77.0) ?b)",
        // Two denormals are equal as floats, and differ as integers.
        "(select (feq (fmul ?a 1.0) ?b) ?a ?b) => ?b",
        // -0 is a true condition.
        "(select (fmul ?a 5.0) ?b ?c) => (select (fne ?a 0) ?b ?c)",
    ];
    for rule in wrong {
        assert!(
            matches!(verdict(rule, Permits::FAST, 60.0), Verdict::Refuted(_)),
            "{rule}"
        );
    }
}

#[test]
fn special_values_are_proved_where_no_sample_reaches() {
    // Only an `?a` between 21 and 22 takes the first arm.
    let rare = "(feq (floor (fmul (fadd ?a 0.75) 7.0)) 155.0)";
    let rule = format!("(fmul (select {rare} ?b 1.0) 0) => (fmul (select {rare} 1.0 1.0) 0)");
    assert_eq!(statement(&rule, flags("reassoc nsz")).search(), None);
    assert_ne!(verdict(&rule, flags("reassoc nsz"), 5.0), Verdict::Proved);
    assert_eq!(
        verdict(&rule, flags("reassoc nsz nnan"), 60.0),
        Verdict::Proved
    );
}

#[test]
fn a_right_side_gets_no_promise_about_an_infinity_of_its_own() {
    let handed_on = |rule: &str| {
        parse_rules(&format!("radsat-rules 1 a: {rule}")).unwrap()[0].hands_on(Permits::FAST)
    };
    let without = Permits::FAST - flags("nnan ninf");
    assert_eq!(
        handed_on("(pow ?a ?b) => (hw_exp2 (fmul_legacy ?b (hw_log2 ?a)))"),
        without
    );
    assert_eq!(
        handed_on("(fmin ?a ?b) => (fmin (fmin ?a 0x7f800000) ?b)"),
        without
    );
    assert_eq!(
        handed_on("(fdiv ?a ?b) => (fmul ?a (hw_rcp ?b))"),
        Permits::FAST
    );
}
