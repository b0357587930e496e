//! `radsat synth`.

mod folder;
mod support;

use folder::Folder;
use radsat_egraph::builtin_rules;
use radsat_egraph::synth::{FOUND, Synthesiser, harvest};
use radsat_ir::rule::{Rule, parse_rules};
use support::pixel_shader;

/// `(a | b) - (a & b)`, which is `a ^ b`, and a sum that has no shorter form.
fn shader() -> String {
    let body = "%x = bitcast float %a to i32\n%y = bitcast float %b to i32\n%any = or i32 %x, %y\n%both = and i32 %x, %y
                %one = sub i32 %any, %both\n%r = bitcast i32 %one to float\n%s = fadd float %c, %d\n%t = fadd float %s, %e";
    pixel_shader(body, &["%r", "%t"])
}

#[test]
fn a_folder_yields_rules_that_prove_and_shorten_its_code() {
    let folder = Folder::with(&[("in/a.ll", &shader()), ("in/bad.ll", "nonsense")]);
    let told = folder.ok("synth in --target cypress -o a.rules");
    assert!(
        told.contains(" 1 rules found") && told.contains("passed over: in/bad.ll"),
        "{told}"
    );
    assert!(
        folder
            .text("a.rules")
            .contains("(sub (or ?a ?b) (and ?a ?b)) => (xor ?a ?b)")
    );
    assert!(folder.ok("prove a.rules").starts_with("1 proved"));
    let listing = |flags: &str| {
        folder.ok(&format!(
            "compile in/a.ll --target cypress --emit asm{flags}"
        ))
    };
    assert!(listing("").contains("SUB_INT") && !listing(" --rules a.rules").contains("SUB_INT"));
    assert!(
        folder
            .ok("synth in --target cypress --rules a.rules")
            .contains(" 0 rules found")
    );
    folder.refuses("synth in --target cypress -o in/a.ll", "is an input");
}

#[test]
fn nothing_is_kept_that_the_prover_does_not_pass() {
    let options = support::options("cypress");
    let units = radsat::internal::read(&radsat::Source::new("a.ll", shader()), &options).unwrap();
    let (subjects, device) = (
        harvest([&units[0].function], 100),
        radsat_isa::Device::named("cypress").unwrap(),
    );
    let count = |proves: &dyn Fn(&Rule) -> bool| {
        let mut synthesiser = Synthesiser::new(device, builtin_rules().clone(), proves);
        subjects
            .iter()
            .filter_map(|subject| synthesiser.improve(subject))
            .count()
    };
    assert_eq!((count(&|_| true), count(&|_| false)), (1, 0));
}

#[test]
fn a_constant_becomes_a_variable_under_the_condition_that_it_needs() {
    let body =
        "%x = bitcast float %a to i32\n%y = bitcast float %b to i32\n%down = lshr i32 %x, 5\n%some = and i32 %down, %y
                %up = shl i32 %some, 5\n%r = bitcast i32 %up to float";
    let folder = Folder::with(&[("in/a.ll", &pixel_shader(body, &["%r"]))]);
    let rules = folder.ok("synth in --target cypress --afresh");
    assert!(
        rules.contains("(shl (and (lshr ?a #k) ?b) #k) => ") && rules.contains("if (ugt 32 #k)"),
        "{rules}"
    );
}

#[test]
fn enumeration_finds_many_rules_that_the_hand_written_ones_do_not_derive() {
    let folder = Folder::with(&[]);
    folder.ok("synth --target tahiti --afresh --terms 200 --timeout 0.5 -o a.rules");
    let found = parse_rules(&folder.text("a.rules")).unwrap();
    assert!(
        found.len() >= 15 && found.iter().all(|rule| rule.name.starts_with(FOUND)),
        "{}",
        found.len()
    );
    folder.ok("prove a.rules");
}

#[test]
fn a_printed_rule_reads_back_as_itself() {
    for rule in builtin_rules().iter() {
        let read = parse_rules(&format!("radsat-rules 1 {rule}"))
            .unwrap()
            .remove(0);
        let (phase, family, reversible, wins) =
            (rule.phase, rule.family, rule.reversible, rule.wins);
        // A converse numbers its variables as the rule that it comes from does.
        assert!(
            rule.name.contains("/back")
                || Rule {
                    phase,
                    family,
                    reversible,
                    wins,
                    ..read
                } == *rule,
            "{rule}"
        );
    }
}
