//! Each test states a function in the IR's text form, and what selection must or must not offer for it.

use radsat_egraph::{Budget, Choice, Saturated, Selection, Stop, builtin_rules, saturate, si};
use radsat_ir::Function;
use radsat_ir::effect::{Action, Atomic};
use radsat_isa::Device;
use std::collections::BTreeSet;

const EXPLORING: Budget = Budget {
    explore_rounds: 3,
    explore_nodes: 500,
    ..Budget::NO_EXPLORING
};

fn saturated(chip: &str, budget: Budget, body: &str) -> (Function, Saturated) {
    let source: Function = format!("function test stage: pixel\n{body}")
        .parse()
        .unwrap();
    let mut graph = saturate(
        &source,
        builtin_rules(),
        Device::named(chip).unwrap(),
        budget,
    );
    (graph.decided(&source), graph)
}

fn exporting(term: &str) -> String {
    format!("(export kind: pixel index: 0) {term} undef undef undef")
}

/// The rows that some goal may take.
fn offered(chip: &str, budget: Budget, body: &str) -> BTreeSet<&'static str> {
    let (function, graph) = saturated(chip, budget, body);
    let name = |choice: &Choice| match *choice {
        Choice::R600(ref instruction) => Some(&*instruction.row.name),
        Choice::Si(si::Instruction {
            work: si::Work::Alu { row, .. },
            ..
        }) => Some(&*row.name),
        _ => None,
    };
    Selection::new(&function, &graph)
        .goals
        .iter()
        .flatten()
        .filter_map(name)
        .collect()
}

#[test]
fn a_term_reaches_its_instruction() {
    let cases = [
        ("redwood", "(mul R0.x 8)", "LSHL_INT"),
        ("redwood", "(and (lshr R0.x 8) 255)", "BFE_UINT"),
        ("redwood", "(fadd (fmul R0.x R0.y) R0.z)", "MULADD_IEEE"),
        ("rv770", "(carry R0.x R0.y)", "SETGT_UINT"),
        ("cayman", "(udiv R0.x 7)", "MULHI_UINT"),
    ];
    for (chip, term, row) in cases {
        assert!(
            offered(chip, Budget::NO_EXPLORING, &exporting(term)).contains(row),
            "{term}"
        );
    }
}

#[test]
fn a_dot_product_needs_a_permission() {
    let sum = "(fadd@ (fadd@ (fmul@ R0.x R1.x) (fmul@ R0.y R1.y)) (fmul@ R0.z R1.z))";
    let has_dot = |flags| {
        offered("rv770", EXPLORING, &exporting(&sum.replace('@', flags))).contains("DOT4_IEEE")
    };
    assert_eq!(
        [has_dot(""), has_dot(":nnan"), has_dot(":fast")],
        [false, false, true]
    );
}

#[test]
fn only_a_uniform_sum_is_offered_to_the_scalar_unit() {
    let is_scalar = |sum| {
        offered("tahiti", EXPLORING, &format!("(return scalars: 0) {sum}")).contains("s_add_u32")
    };
    assert_eq!(
        [is_scalar("(add s0 s1)"), is_scalar("(add s0 v0)")],
        [true, false]
    );
}

#[test]
fn a_branch_whose_condition_is_known_gives_way_to_its_arm() {
    let body = "if (ugt (and R0.x 3) 4) {\n kill -1\n} else {\n fence\n}";
    let (function, _) = saturated("redwood", Budget::NO_EXPLORING, body);
    assert!(
        function
            .effects()
            .map(|effect| effect.action)
            .eq([Action::Fence])
    );
}

#[test]
fn an_atomic_takes_the_row_that_its_arithmetic_fits() {
    let body = "%old <- volatile (atomic (space: local unit: 1 width: word) add) R0.x (sub 0 R0.y)";
    let (function, _) = saturated("redwood", Budget::NO_EXPLORING, body);
    let effect = function.effects().next().unwrap();
    assert!(matches!(effect.action, Action::Atomic(_, Atomic::Sub)) && effect.results.is_empty());
    assert_eq!(function.terms.show(effect.args[1], 1), "R0.y");
}

#[test]
fn a_run_reports_the_limit_that_stopped_it() {
    let sum = (1..12).fold("R0.x".to_string(), |sum, n| format!("(add {sum} R{n}.x)"));
    let stop = |budget, term: &str| {
        saturated("redwood", budget, &exporting(term))
            .1
            .statistics
            .stop()
    };
    assert_eq!(stop(EXPLORING, "(not R0.x)"), Stop::Saturated);
    assert_eq!(
        stop(
            Budget {
                explore_nodes: 10,
                ..EXPLORING
            },
            &sum
        ),
        Stop::NodeLimit
    );
    assert_eq!(
        stop(
            Budget {
                explore_rounds: 1,
                ..EXPLORING
            },
            &sum
        ),
        Stop::RoundLimit
    );
}
