//! Effects are selected by the meanings of the tables' rows, and rules can change them.

mod folder;
mod support;

use folder::Folder;

use radsat::internal::withhold;
use radsat::{Emit, Error, Options, Output, Source};
use std::io::Write;
use support::{options, pixel_shader};

const SEEDS: &str = include_str!("data/seeds.rules");
const SIMULATED: &str = include_str!("data/ignored-instruction.rules");

/// A kernel with a pointer `%p` into an address space, a word `%v`, two words `%w` and a place `%out` for a result.
fn kernel(space: u8, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace({space}) %p, i32 %v, i64 %w) {{
            {}
            ret void
        }}",
        body.replace("PLACE", &format!("ptr addrspace({space}) %p"))
    )
}

fn local(body: &str) -> String {
    kernel(3, body)
}

fn global(body: &str) -> String {
    kernel(1, body)
}

fn compile(text: &str, mut options: Options, rules: &str) -> Result<Output, Error> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write!(file, "radsat-rules 1\n{rules}").unwrap();
    options.emit = Emit::Asm;
    options
        .rule_files
        .extend((!rules.is_empty()).then(|| file.path().into()));
    radsat::compile(&[Source::new("test.ll", text)], &options)
}

fn has(output: &Output, instruction: &str) -> bool {
    String::from_utf8_lossy(&output.bytes)
        .split_whitespace()
        .any(|word| word.trim_end_matches("_e32").trim_end_matches("_e64") == instruction)
}

#[track_caller]
fn assert_emits(text: &str, options: Options, rules: &str, instruction: &str) {
    let output = compile(text, options, rules).unwrap();
    assert!(
        has(&output, instruction),
        "no {instruction} in\n{}",
        String::from_utf8_lossy(&output.bytes)
    );
}

fn without(chip: &str, rows: &[&str]) -> Options {
    let mut options = options(chip);
    rows.iter().for_each(|row| withhold(&mut options, row));
    options
}

/// The line of a file that has a rule.
fn rule(file: &'static str, name: &str) -> &'static str {
    file.lines()
        .find(|line| line.starts_with(&format!("{name}:")))
        .unwrap()
}

const ADD: &str = "%r = atomicrmw add PLACE, i32 %v monotonic";
const COUNT: &str = "%r = atomicrmw add PLACE, i32 1 monotonic";
const EXCHANGE: &str = "%r = atomicrmw xchg PLACE, i32 %v monotonic";
const COMPARE: &str = "%r = cmpxchg PLACE, i32 %v, i32 7 monotonic monotonic";
const KEEP: &str = "\nstore i32 %r, ptr addrspace(1) %out";

#[test]
fn without_its_row_an_atomic_takes_the_next_best() {
    let cases = [
        ("redwood", local(ADD), "LDS_ADD", "LDS_ADD_RET"),
        (
            "redwood",
            local(COMPARE),
            "LDS_CMP_STORE",
            "LDS_CMP_XCHG_RET",
        ),
        ("cayman", local(EXCHANGE), "LDS_WRITE", "LDS_XCHG_RET"),
        ("tahiti", local(ADD), "ds_add_u32", "ds_add_rtn_u32"),
        ("tahiti", local(COMPARE), "ds_cmpst_b32", "ds_cmpst_rtn_b32"),
        (
            "tahiti",
            local(EXCHANGE),
            "ds_write_b32",
            "ds_wrxchg_rtn_b32",
        ),
    ];
    for (chip, text, best, next) in cases {
        assert_emits(&text, options(chip), "", best);
        let output = compile(&text, without(chip, &[best]), "").unwrap();
        assert!(has(&output, next) && !has(&output, best), "{best}");
        let error = compile(&text, without(chip, &[best, next]), "").unwrap_err();
        assert!(
            error.exit_status() == 2 && error.to_string().contains("atomic"),
            "{error}"
        );
    }
    assert_emits(&global(ADD), options("redwood"), "", "ADD");
    assert_emits(
        &global(ADD),
        without("redwood", &["RAT_ADD"]),
        "",
        "ADD_RTN",
    );
}

#[test]
fn without_its_row_a_kill_or_a_selector_is_not_used() {
    let kill = pixel_shader("call void @llvm.r600.kill(float %a)", &["%c"]);
    assert_emits(&kill, options("redwood"), "", "KILLGT");
    assert_emits(&kill, without("redwood", &["KILLGT"]), "", "KILLNE_INT");
    let one = pixel_shader("", &["%a", "1.0"]);
    assert!(!has(&compile(&one, options("redwood"), "").unwrap(), "MOV"));
    assert_emits(&one, without("redwood", &["SEL_1"]), "", "MOV");
}

#[test]
fn the_rules_for_values_reach_into_an_atomic() {
    let negated = "%n = sub i32 0, %v\n%r = atomicrmw add PLACE, i32 %n monotonic";
    assert_emits(&local(negated), options("redwood"), "", "LDS_SUB");
    assert_emits(
        &local(&format!("{negated}{KEEP}")),
        options("tahiti"),
        "",
        "ds_sub_rtn_u32",
    );
    assert_emits(&global(negated), options("tahiti"), "", "buffer_atomic_sub");
}

#[test]
fn a_result_that_simplifies_away_is_not_returned() {
    let body = format!("{ADD}\n%x = xor i32 %r, %r\nstore i32 %x, ptr addrspace(1) %out");
    assert_emits(&local(&body), options("redwood"), "", "LDS_ADD");
}

#[test]
fn a_rule_changes_an_atomic_only_where_it_says() {
    let increment = rule(SEEDS, "ds-inc-for-add");
    assert_emits(&local(COUNT), options("tahiti"), "", "ds_add_u32");
    assert_emits(&local(COUNT), options("tahiti"), increment, "ds_inc_u32");
    assert_emits(
        &local(&format!("{COUNT}{KEEP}")),
        options("tahiti"),
        increment,
        "ds_add_rtn_u32",
    );
    assert_emits(
        &global(COUNT),
        options("tahiti"),
        increment,
        "buffer_atomic_add",
    );
    let decrement = local("%r = atomicrmw sub PLACE, i32 1 monotonic");
    assert_emits(
        &decrement,
        options("tahiti"),
        rule(SEEDS, "ds-dec-for-sub"),
        "ds_dec_u32",
    );
}

#[test]
fn rules_reach_buffers_and_wide_atomics() {
    let wide = "%r = atomicrmw add PLACE, i64 1 monotonic";
    let cases = [
        (
            global(COUNT),
            "(drop (atomic_add ?p 1)) => (buffer_atomic_inc ?p -1)",
            "buffer_atomic_inc",
        ),
        (
            global(&format!("{COUNT}{KEEP}")),
            "(atomic_add ?p 1) => (buffer_atomic_inc_glc ?p -1)",
            "buffer_atomic_inc",
        ),
        (
            global(COUNT),
            "(atomic_add ?p 1) => (atomic_inc ?p -1)",
            "buffer_atomic_inc",
        ),
        (
            local(wide),
            "(drop (atomic_add64 ?p 1 0)) => (ds_inc_u64 ?p -1 -1)",
            "ds_inc_u64",
        ),
        (
            global(wide),
            "(drop (atomic_add64 ?p 1 0)) => (buffer_atomic_inc_x2 ?p -1 -1)",
            "buffer_atomic_inc_x2",
        ),
        (
            global(COMPARE),
            "(drop (atomic_cmpxchg ?p ?a ?b)) => (buffer_atomic_cmpswap ?p ?b ?a)",
            "buffer_atomic_cmpswap",
        ),
    ];
    for (text, rule, instruction) in cases {
        assert_emits(
            &text,
            options("tahiti"),
            &format!("mine: {rule}"),
            instruction,
        );
    }
    let subtract = "mine: (drop (atomic_add ?p 1)) => (RAT_SUB ?p -1)";
    assert_emits(&global(COUNT), options("redwood"), subtract, "SUB");
}

#[test]
fn a_wrong_rule_for_a_buffer_or_a_wide_atomic_is_refuted() {
    let wrong = [
        "(drop (atomic_cmpxchg ?p ?a ?b)) => (buffer_atomic_cmpswap ?p ?a ?b)",
        "(drop (atomic_add64 ?p 1 0)) => (ds_inc_u64 ?p -1 0)",
        "(drop (atomic_add64 ?p ?a 0)) => (ds_add_u32 ?p ?a)",
        "(atomic_add64.1 ?p ?a ?b) => (ds_add_rtn_u64 ?p ?a ?b)",
    ];
    for rule in wrong {
        let error = compile(&local(ADD), options("tahiti"), &format!("mine: {rule}")).unwrap_err();
        assert!(matches!(error, Error::Refuted(_)), "{rule}: {error}");
    }
}

#[test]
fn a_rule_changes_a_kill_and_an_export() {
    let kill = "%i = bitcast float %a to i32\n%m = udiv i32 %i, -1\n%t = icmp ne i32 %m, 0
                %k = select i1 %t, float -1.0, float 0.0\ncall void @llvm.AMDGPU.kill(float %k)";
    let rule = "mine: (kill (ne (udiv ?a -1) 0)) => (KILLE_INT ?a -1)";
    assert_emits(
        &pixel_shader(kill, &["%c"]),
        options("redwood"),
        rule,
        "KILLE_INT",
    );

    let zero = "%i = bitcast float %a to i32\n%s = mul i32 %i, %i\n%z = and i32 %s, 2\n%r = bitcast i32 %z to float";
    let (text, rule) = (
        pixel_shader(zero, &["%b", "%r"]),
        "mine: (export.xy__ ?x (and (mul ?a ?a) 2) 0 0) => (EXPORT.x0__ ?x 0 0 0)",
    );
    assert_emits(&text, options("redwood"), "", "AND_INT");
    assert_emits(&text, options("redwood"), rule, "R0.y0__");
}

#[test]
fn every_right_seed_is_taken() {
    let wrong = [
        "cmpst-swapped",
        "export-negzero",
        "kil-unordered",
        "dp4-sum-wrong",
        "cube-swapped",
        "ds-nonatomic",
    ];
    let right = SEEDS
        .lines()
        .skip(2)
        .filter(|line| !wrong.iter().any(|name| line.starts_with(name)));
    let right = right.collect::<Vec<_>>().join("\n");
    assert_emits(&local(COMPARE), options("redwood"), &right, "LDS_CMP_STORE");
    assert_emits(&local(COMPARE), options("tahiti"), &right, "ds_cmpst_b32");
}

#[test]
fn a_rule_that_cannot_be_applied_is_refused_with_the_reason() {
    let cases = [
        (rule(SEEDS, "ds-nonatomic"), 3, "splits an atomic"),
        (
            "mine: (do (store ?p ?a) (store ?p ?b)) => (store ?p ?b)",
            2,
            "each side is one effect",
        ),
        ("mine: (atomic_or ?p 0) => (load ?p)", 2, "of its own kind"),
        (
            "mine: (load (add ?p 4)) => (load (and (add ?p 4) -4))",
            2,
            "not proved equal",
        ),
        (
            "mine: (ds_add_u32 ?p ?a) => (buffer_atomic_add ?p ?a)",
            2,
            "one memory",
        ),
    ];
    for (rule, status, reason) in cases {
        let error = compile(&local(ADD), options("tahiti"), rule).unwrap_err();
        assert!(
            error.exit_status() == status && error.to_string().contains(reason),
            "{rule}: {error}"
        );
    }
}

#[test]
fn a_simulated_row_is_selected_if_assumed_and_draws_a_warning_if_not() {
    let byte = pixel_shader(
        "%i = bitcast float %a to i32\n%m = and i32 %i, 255\n%r = uitofp i32 %m to float",
        &["%r"],
    );
    let pack = "define amdgpu_ps float @main(i32 %a, i32 %b) {
        %low = call i32 @llvm.umin.i32(i32 %a, i32 65535)\n%t = call i32 @llvm.umin.i32(i32 %b, i32 65535)
        %high = shl i32 %t, 16\n%w = or i32 %low, %high\n%r = bitcast i32 %w to float\nret float %r\n}";
    let wrap = "mine: (drop (atomic_add ?p 1)) => (LDS_INC ?p -1)";
    let cases = [
        (
            "cypress",
            &*byte,
            rule(SIMULATED, "byte-to-float"),
            "UBYTE0_FLT",
            "UBYTE0_FLT",
        ),
        (
            "tahiti",
            pack,
            rule(SIMULATED, "pack"),
            "v_cvt_pk_u16_u32",
            "v_cvt_pk_u16_u32",
        ),
        ("cypress", &local(COUNT), wrap, "LDS_INC", "lds-inc-dec"),
    ];
    for (chip, text, rule, instruction, assumption) in cases {
        let mut options = options(chip);
        let plain = compile(text, options.clone(), rule).unwrap();
        assert!(!has(&plain, instruction));
        assert!(
            matches!(&plain.warnings[..], [warning] if warning.contains(&format!("`--assume {assumption}`")))
        );
        options.assume.push(assumption.into());
        let assumed = compile(text, options, rule).unwrap();
        assert!(
            has(&assumed, instruction) && assumed.warnings.is_empty(),
            "{instruction}"
        );
        assert_eq!(assumed.report.functions[0].assumptions, [assumption]);
    }
}

#[cfg(feature = "glsl")]
#[test]
fn cube_is_selected_from_its_arithmetic() {
    let text = "#version 450\nin vec3 d; out vec4 o;
        void main() {
            vec3 a = abs(d);
            bool z = a.z >= a.x && a.z >= a.y, y = a.y >= a.x;
            o.x = z ? (d.z < 0.0 ? 5.0 : 4.0) : y ? (d.y < 0.0 ? 3.0 : 2.0) : (d.x < 0.0 ? 1.0 : 0.0);
            o.y = floor(2.0 * max(a.x, max(a.y, a.z)));
            o.z = (z ? (d.z < 0.0 ? -d.x : d.x) : y ? d.x : (d.x < 0.0 ? d.z : -d.z)) * o.y;
            o.w = (z ? -d.y : y ? (d.y < 0.0 ? -d.z : d.z) : -d.y) * o.y;
        }";
    for (chip, instructions) in [
        ("rv770", ["CUBE"; 4]),
        (
            "tahiti",
            [
                "v_cubeid_f32",
                "v_cubema_f32",
                "v_cubesc_f32",
                "v_cubetc_f32",
            ],
        ),
    ] {
        let mut options = options(chip);
        options.emit = Emit::Asm;
        let compile = |options: &Options| {
            radsat::compile(&[Source::new("face.frag", text)], options).unwrap()
        };
        let output = compile(&options);
        assert!(
            instructions.iter().all(|name| has(&output, name)),
            "{}",
            String::from_utf8_lossy(&output.bytes)
        );
        options.float = radsat::Float::Strict;
        assert!(
            !has(&compile(&options), instructions[0]),
            "a NaN must keep its meaning"
        );
    }
}

#[test]
fn a_changed_atomic_is_explained_and_checked() {
    let text = local("%n = sub i32 0, %v\n%r = atomicrmw add PLACE, i32 %n monotonic");
    let folder = Folder::with(&[("a.ll", &text)]);
    for (chip, row) in [("redwood", "LDS_SUB"), ("tahiti", "ds_sub_u32")] {
        let explained = folder.ok(&format!("explain a.ll --target {chip}"));
        let notes = [
            "; is (atomic_add .. (sub 0x0 ",
            "; by add-negated",
            &format!("; {row} means (drop (atomic_sub ?p ?a))"),
        ];
        assert!(
            notes.iter().all(|note| explained.contains(note)),
            "{explained}"
        );
        folder.ok(&format!("compile a.ll --target {chip} -o a.o"));
        folder.ok(&format!("check a.ll a.o --target {chip}"));
    }
}

#[test]
fn a_kill_a_selector_and_a_users_rule_are_explained() {
    let shader = pixel_shader("call void @llvm.r600.kill(float %a)", &["%b", "1.0"]);
    let folder = Folder::with(&[
        ("a.ll", &shader),
        ("count.ll", &local(COUNT)),
        (
            "a.rules",
            &format!("radsat-rules 1\n{}", rule(SEEDS, "ds-inc-for-add")),
        ),
    ]);
    let explained = folder.ok("explain a.ll --target redwood");
    assert!(
        explained.contains("; KILLGT means (kill (fgt ?a ?b))")
            && explained.contains("; SEL_1 means 1.0"),
        "{explained}"
    );
    let explained = folder.ok("explain count.ll --target tahiti --rules a.rules");
    assert!(
        explained.contains("; by ds-inc-for-add") && explained.contains("; ds_inc_u32 means"),
        "{explained}"
    );
}
