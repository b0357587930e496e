//! `radsat prove` on a user's rules, and `radsat compile --rules`.

mod folder;
mod support;

use folder::Folder;
use radsat_ir::rule::read_written;
use radsat_ir::world::EDGE_WORDS;
use radsat_isa::Generation;
use radsat_verify::written::{Engine, Machine, Meaning, Operation, check};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use support::pixel_shader;

fn with_rules(rules: &str) -> Folder {
    Folder::with(&[("a.rules", &format!("radsat-rules 1\n{rules}\n"))])
}

/// The exit status, and the findings by name.
fn findings(folder: &Folder, arguments: &str) -> (i32, BTreeMap<String, Value>) {
    let output = folder
        .radsat(&format!("prove --json {arguments}"))
        .output()
        .unwrap();
    let json: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let named = |finding: &Value| {
        (
            finding["name"].as_str().unwrap().to_string(),
            finding.clone(),
        )
    };
    (
        output.status.code().unwrap(),
        json["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(named)
            .collect(),
    )
}

#[track_caller]
fn assert_confirmed(finding: &Value) {
    assert_eq!(
        finding["counterexample"]["confirmed_by"],
        json!(["interpreter", "simulator"]),
        "{finding:#}"
    );
}

const WRONG: &str = include_str!("data/miscompilations/wrong.rules");

#[test]
fn real_miscompilations_are_refuted() {
    // The limit only cuts short the search for the weakest clauses: a sample refutes each of them.
    let (status, wrong) = findings(&Folder::with(&[("a.rules", WRONG)]), "a.rules --timeout 1");
    assert_eq!((status, wrong.len()), (1, 24));
    wrong.values().for_each(assert_confirmed);
}

#[test]
fn their_corrections_hold() {
    let folder = Folder::with(&[(
        "a.rules",
        include_str!("data/miscompilations/corrected.rules"),
    )]);
    let (status, corrected) = findings(&folder, "a.rules --timeout 600");
    for name in read_written(WRONG)
        .0
        .iter()
        .map(|written| &*written.rule.name)
    {
        let wanted = if ["float-division", "power"].contains(&name) {
            "tested"
        } else {
            "proved"
        };
        assert_eq!(corrected[name]["verdict"], wanted, "{name}");
    }
    assert_eq!(status, 0);
}

#[test]
fn a_rule_is_checked_on_each_chip_that_has_its_instructions() {
    let folder = with_rules(
        "fused: (fma ?a ?b ?c) => (FMA ?a ?b ?c)
         cast: (f2s (trunc ?a)) => (FLT_TO_INT ?a)
         mad: (fadd (fmul ?a ?b) ?c) => (v_mad_f32 ?a ?b ?c)",
    );
    let (_, found) = findings(&folder, "a.rules");
    assert_eq!(
        (&found["fused"]["verdict"], &found["fused"]["chips"]),
        (&json!("proved"), &json!(["cypress", "cayman"]))
    );
    assert!(
        found["cast"]["verdict"] != "proved" && found["cast"]["chips"][0] == "cedar",
        "{:#}",
        found["cast"]
    );
    assert_eq!(found["mad"]["chips"][0], "tahiti with denormals");
    assert_eq!(found["mad"]["holds_with"], json!(["flushing"]));
    let (status, found) = findings(&folder, "a.rules --target rv770");
    assert_eq!(
        (
            status,
            ["fused", "cast"].map(|name| &found[name]["verdict"])
        ),
        (0, [&json!("skipped"), &json!("proved")])
    );
}

#[test]
fn effects_are_compared_by_what_they_leave() {
    let right = with_rules(
        "no-return: (drop (atomic_cmpxchg ?p ?old ?new)) => (LDS_CMP_STORE ?p ?old ?new)
         exchange: (drop (atomic_xchg ?p ?v)) => (ds_write_b32 ?p ?v)
         negated: (atomic_sub ?p ?v) => (ds_add_rtn_u32 ?p (sub 0 ?v))
         forwarded: (do (store ?p ?v) (load ?p)) => (do (LDS_WRITE ?p ?v) ?v)
         negative: (kill (fgt 0 ?x)) => (KILLGT 0 ?x)
         either: (do (kill ?a) (kill ?b)) => (KILLNE_INT (or ?a ?b) 0)
         selectors: (export ?b ?a 0 1.0) => (EXPORT.yx01 ?a ?b 5 5)
         masked: (export.x_z_ ?a 1 ?b 2) => (exp.x_z_ ?a 3 ?b 4)",
    );
    assert!(right.ok("prove a.rules").starts_with("8 proved"));
    let wrong = with_rules(
        "swapped: (drop (atomic_cmpxchg ?p ?old ?new)) => (LDS_CMP_STORE ?p ?new ?old)
         signed: (drop (atomic_umin ?p ?v)) => (ds_min_i32 ?p ?v)
         new-value: (atomic_add ?p ?v) => (do (LDS_ADD ?p ?v) (LDS_READ_RET ?p))
         aliased: (do (store ?p ?a) (store ?q ?b)) => (do (store ?q ?b) (store ?p ?a))
         unordered: (kill (not (fge ?x 0))) => (KILLGT 0 ?x)
         late-kill: (do (kill ?c) (store ?p ?v)) => (do (store ?p ?v) (kill ?c))
         odd: (load ?p) => (load (or ?p 1))
         minus-zero: (export ?a ?a ?a -0.0) => (EXPORT.xxx0 ?a 0 0 0)",
    );
    let (_, found) = findings(&wrong, "a.rules");
    found.values().for_each(assert_confirmed);
    let observed = |name: &str| found[name]["counterexample"]["observed"].as_str().unwrap();
    assert_eq!(
        ["new-value", "unordered", "odd", "minus-zero"].map(observed),
        ["result", "killed", "misaligned", "export.w"]
    );
    assert!(
        ["swapped", "signed", "aliased", "late-kill"]
            .iter()
            .all(|name| observed(name).starts_with("memory["))
    );
}

/// Evaluates a meaning, and checks that the assembled instruction does the same.
struct Both(Machine, usize);

impl Engine for Both {
    type Value = u32;

    fn constant(&mut self, bits: u32) -> u32 {
        bits
    }

    fn perform(
        &mut self,
        expr: &radsat_ir::rule::Expr,
        operation: &Operation,
        args: &[u32],
    ) -> u32 {
        let (Meaning::Pure(meaning), Some(instruction)) =
            (&operation.meaning, operation.instruction)
        else {
            return 0;
        };
        let (mut world, value) = (
            radsat_ir::world::World::default(),
            meaning.evaluate(&mut radsat_ir::term::Words, args),
        );
        world.lanes = 1;
        assert_eq!(
            instruction.simulate(self.0, operation, args, &mut world),
            Ok(value),
            "{expr} on {}",
            self.0
        );
        self.1 += 1;
        value
    }
}

#[test]
fn every_instruction_that_a_rule_can_name_runs_as_its_meaning_says() {
    let r600 = Generation::ALL
        .into_iter()
        .flat_map(radsat_isa::r600::table::Row::all)
        .map(|row| (&row.name, row.operands));
    let words =
        |row: &radsat_isa::si::table::Row| row.operands.iter().map(|kind| kind.terms()).sum();
    let rows: BTreeMap<_, usize> = r600
        .chain(
            radsat_isa::si::table::Row::all()
                .iter()
                .map(|row| (&row.name, words(row))),
        )
        .collect();
    let (mut random, mut runs) = (fastrand::Rng::with_seed(1), 0);
    for ((name, operands), suffix) in itertools::iproduct!(rows, ["", ".1", ".2", ".3", "*4_sat"]) {
        let mut word = |_| {
            format!(
                " {:#x}",
                if random.bool() {
                    random.u32(..)
                } else {
                    *random.choice(&EDGE_WORDS).unwrap()
                }
            )
        };
        let call = format!(
            "({name}{suffix}{})",
            (0..operands).map(&mut word).collect::<String>()
        );
        let written = read_written(&format!("radsat-rules 1 a: (not ?x) => {call}"))
            .0
            .remove(0);
        let checked = check(&written);
        let chips = ["r600", "rv770", "cypress", "cayman", "tahiti"];
        for &machine in checked
            .machines
            .iter()
            .filter(|machine| checked.errors.is_empty() && chips.contains(&machine.device.name()))
        {
            let mut both = Both(machine, runs);
            machine.evaluate(&written.rule.rhs, &mut both, &[]);
            runs = both.1;
        }
    }
    assert!(runs > 2000, "{runs}");
}

#[test]
fn the_weakest_clauses_are_named() {
    let folder = with_rules(
        "nan: (not (fgt ?a ?b)) => (fge ?b ?a)
         zero: (fadd ?a 0) => (canon ?a)
         both: (fmul ?a 0) => 0
         regrouped: (fadd (fadd ?a ?b) ?c) => (fadd ?a (fadd ?b ?c))
         count: (shl ?a ?n) => (shl ?a (and ?n 31))
         generous: (fmul ?a 1.0) => (canon ?a) allow fast
         hopeless: (fadd ?a ?b) => (fmul ?a ?b)",
    );
    let (_, found) = findings(&folder, "a.rules --weakest --target cypress");
    let weakest = |name: &str| found[name]["holds_with"].clone();
    assert_eq!(
        weakest("nan"),
        json!(["allow nnan", "if (number ?a) if (number ?b)"])
    );
    assert_eq!(weakest("zero"), json!(["allow nsz"]));
    assert_eq!(weakest("both"), json!(["allow nnan nsz"]));
    assert_eq!(weakest("regrouped"), json!(["allow reassoc"]));
    assert_eq!(
        (&found["count"]["verdict"], weakest("count")),
        (&json!("undecided"), json!(["defined"]))
    );
    assert_eq!(
        (&found["generous"]["verdict"], weakest("generous")),
        (&json!("proved"), json!([""]))
    );
    assert_eq!(weakest("hopeless"), Value::Null);
}

#[test]
fn the_arm_that_a_select_does_not_take_excuses_nothing() {
    let folder = with_rules(
        "guard: (select (ugt 32 ?n) (shl ?a ?n) 0) => (shl ?a ?n) defined
         rare-guard: (select (eq (mul ?n 3) 0x12345) 0 (shl ?a ?n)) => (select (eq (mul ?n 3) 0x12345) 1 (shl ?a ?n)) defined
         nan-guard: (select (eq ?a 0x7fc00000) 0 (fadd ?a ?b)) => (fadd ?a ?b) allow nnan
         taken: (select ?c (fge ?a ?a) ?b) => (select ?c -1 ?b) allow nnan",
    );
    let (_, found) = findings(&folder, "a.rules --target cypress --timeout 2");
    let verdicts = ["guard", "rare-guard", "nan-guard", "taken"]
        .map(|name| found[name]["verdict"].as_str().unwrap());
    assert_eq!(verdicts, ["refuted", "refuted", "refuted", "proved"]);
}

#[test]
fn a_condition_that_never_holds_is_a_mistake() {
    let folder = with_rules("never: (and ?a #m) => 7 if (ugt 4 #m) if (eq (popcount #m) 3)");
    folder.refuses(
        "prove a.rules",
        "vacuous: rule `never` (a.rules:2): its conditions can never hold",
    );
    assert!(
        with_rules("rare: (and ?a #m) => 0 if (eq (mul #m 3) 0x1234567) if (eq ?a 0)")
            .ok("prove a.rules")
            .starts_with("1 proved")
    );
}

#[test]
fn a_saved_counterexample_replays_and_can_be_edited() {
    let folder = with_rules("../up: (fmax (fmin ?a 1.0) 0) => (MUL_IEEE_sat ?a 1.0)");
    assert_eq!(folder.run("prove a.rules --save out").0, 1);
    let replay = |arguments| serde_json::from_str::<Value>(&folder.ok(arguments)).unwrap();
    for json in [
        replay("run out/---up.json"),
        replay("run out/---up.json --target r600"),
    ] {
        assert_eq!(
            (&json["interpreter"]["differ"], &json["simulator"]["differ"]),
            (&json!(true), &json!(true))
        );
        assert_eq!(
            json["simulator"]["left"]["outcome"]["result"]["float"],
            "1.0"
        );
    }
    folder.write(
        "half.json",
        folder.text("out/---up.json").replace("0x7fc00000", "0.5"),
    );
    assert_eq!(replay("run half.json")["simulator"]["differ"], false);
    folder.refuses("run half.json --target tahiti", "not for tahiti");
    folder.write(
        "later.json",
        folder
            .text("half.json")
            .replace("\"schema\": 1", "\"schema\": 2"),
    );
    folder.refuses("run later.json", "schema is 2");
}

#[test]
fn queries_can_be_written_and_limits_leave_a_rule_undecided() {
    let folder = with_rules(
        "hard: (umulhi (mul ?a ?b) ?c) => (umulhi (sub (mul ?a (add ?b ?c)) (mul ?c (or ?a (and ?a ?b)))) ?c)",
    );
    assert!(
        folder
            .ok("prove a.rules --smt smt")
            .starts_with("2 queries")
    );
    let query = folder.text("smt/hard-r600.bits.smt2");
    assert!(query.contains("bvmul") && query.ends_with("(check-sat)\n"));
    for (limit, reason) in [
        ("--timeout 0", "no answer within 0 s"),
        ("--memory 1", "more than 1 MB"),
    ] {
        let (status, text) = folder.run(&format!("prove a.rules --no-cache {limit}"));
        assert!(status == 3 && text.contains(reason), "{text}");
    }
}

#[test]
fn mistakes_are_reported_together_with_near_names() {
    let mistakes = [
        (
            "(fadd ?a ?b) => (MULAD_IEEE ?a 1.0 ?b)",
            "did you mean `MULADD_IEEE`?",
        ),
        (
            "(fadd ?a ?b) => (v_add_f32 ?a)",
            "`v_add_f32` takes 2 operands, not 1",
        ),
        ("(not ?value) => ?valeu", "did you mean `?value`?"),
        (
            "(not ?a) => (not (LDS_ADD ?a ?a))",
            "a value is needed here",
        ),
        (
            "(atomic_add ?p ?v) => (LDS_ADD ?p ?v)",
            "`drop` discards one",
        ),
        ("(fadd ?a 1.0) => (ADD ?a 1)", "did you mean `1.0`?"),
        (
            "(not ?a) => (v_cndmask_b32 0 1 (fadd ?a ?a))",
            "a condition is needed here",
        ),
        (
            "(not ?a) => (v_madak_f32 ?a ?a ?a)",
            "only numbers and `#` variables",
        ),
        (
            "(not ?a) => (ADD_INT_sat ?a ?a)",
            "`ADD_INT` takes no clamp",
        ),
        (
            "(NOT_INT ?a) => (v_not_b32 ?a)",
            "no chip has all the instructions",
        ),
        ("(not ?a) => (v_readlane_b32 ?a ?a)", "no rule can name it"),
        ("(fadd ?a 0) => ?a allow nzs", "did you mean `nsz`?"),
        ("(not ?a) => ?a if (load ?a)", "`load` is an effect"),
        (
            "(kill ?a) => (export.yx__ ?a ?a ?a ?a)",
            "its own letter or `_`",
        ),
        ("(not ?a) => (again ?a)", "without end"),
    ];
    let rules: Vec<_> = mistakes
        .iter()
        .enumerate()
        .map(|(n, mistake)| format!("r{n}: {}", mistake.0))
        .collect();
    let (status, text) = with_rules(&format!(
        "define (again ?x) (again (add ?x ?x))\n{}",
        rules.join("\n")
    ))
    .run("prove a.rules");
    assert!(
        status == 2 && text.contains(&format!("has {} mistakes", mistakes.len())),
        "{text}"
    );
    for (n, (_, message)) in mistakes.iter().enumerate() {
        assert!(
            text.contains(message) && text.contains(&format!("a.rules:{}:", n + 3)),
            "{message}\n{text}"
        );
    }
}

#[test]
fn a_damaged_rule_file_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let entries: Vec<&str> = WRONG.lines().filter(|line| line.contains("=>")).collect();
    let words: Vec<&str> = WRONG
        .split_whitespace()
        .chain(["<=>", "where", "pair", "each", "(do)", "()", "\u{e9}"])
        .collect();
    for _ in 0..400 {
        let mut entry: Vec<&str> = random
            .choice(&entries)
            .unwrap()
            .split_whitespace()
            .collect();
        let place = random.usize(..entry.len());
        entry[place] = random.choice(&words).unwrap();
        let text = format!("radsat-rules 1 {}", entry.join(" "));
        let (written, mut errors) = read_written(&text);
        errors.extend(written.iter().flat_map(|written| check(written).errors));
        assert!(
            errors
                .iter()
                .all(|error| text.get(error.span.clone()).is_some()),
            "{text}"
        );
    }
}

#[test]
fn compile_uses_a_rule_only_once_it_is_proved() {
    let body =
        "%x = bitcast float %a to i32\n%y = bitcast float %b to i32\n%both = and i32 %x, %y\n%twice = shl i32 %both, 1
                %either = xor i32 %x, %y\n%sum = add i32 %either, %twice\n%r = bitcast i32 %sum to float";
    let folder = Folder::with(&[("a.ll", &pixel_shader(body, &["%r"])), ("a.o", "precious")]);
    let with = |rule: &str, arguments: &str| {
        folder.write("a.rules", format!("radsat-rules 1\nadder: {rule}\n"));
        folder.run(format!("compile a.ll --target redwood --rules a.rules {arguments}").trim_end())
    };
    let left = "(add (xor ?a ?b) (shl (and ?a ?b) 1))";
    assert!(
        folder
            .ok("compile a.ll --target redwood --emit asm")
            .contains("XOR_INT")
    );
    let (status, listing) = with(&format!("{left} => (ADD_INT ?a ?b)"), "--emit asm");
    assert!(
        status == 0 && listing.contains("ADD_INT") && !listing.contains("XOR_INT"),
        "{listing}"
    );
    assert!(
        with(&format!("{left} => (v_add_i32 ?a ?b)"), "--emit asm")
            .1
            .contains("XOR_INT")
    );
    let refused = [
        (
            &*format!("{left} => (OR_INT ?a ?b)"),
            1,
            "refuted: rule `adder`",
        ),
        ("(floor ?a) => (ceil ?a)", 1, "refuted"),
        ("(shl ?a ?n) => (shl ?a (and ?n 31))", 3, "undecided"),
        (
            "(and (ugt 32 ?n) (shl ?a ?n)) => (shl ?a ?n) defined",
            2,
            "may still be known",
        ),
        (
            "(sqrt ?a) => (hw_sqrt ?a) axiom sqrt",
            2,
            "tested, not proved",
        ),
        (
            "(do (kill ?a) (kill ?b)) => (kill (or ?a ?b))",
            2,
            "each side is one effect",
        ),
        ("(fmul ?a 1.0) => (fdiv ?a 1.0)", 2, "only approximates"),
    ];
    for (rule, wanted, message) in refused {
        let (status, text) = with(rule, "");
        assert!(
            status == wanted && text.contains(message) && folder.read("a.o") == b"precious",
            "{rule}: {text}"
        );
    }
    assert!(
        with("(not ?a) => (xor ?a -1)", "-o a.rules")
            .1
            .contains("is an input")
    );
    let endless = with(
        "(add ?a ?b) => (add (sub ?a ?b) (add ?b ?b)) wins phase lower again: (sub ?a ?b) => (sub (not ?b) (not ?a))",
        "",
    );
    assert_eq!(endless.0, 0, "{}", endless.1);
}
