//! The command line: its outputs, exit statuses and messages.

mod folder;
mod support;

use folder::Folder;
use serde_json::Value;
use std::process::Command;
use support::pixel_shader;

fn sample() -> Folder {
    Folder::with(&[(
        "a.ll",
        &pixel_shader("%p = fmul float %a, %b\n%r = fadd float %p, %c", &["%r"]),
    )])
}

#[test]
fn compile_writes_an_object_and_a_report() {
    let folder = sample();
    let summary = folder.ok("compile a.ll --target redwood --report a.json");
    insta::assert_snapshot!(summary, @"main: cost 7, lower bound 7, optimal under the rules; time 4.2, bound by the ALU; groups 1, registers 2; proved, exact");
    let report: radsat::Report = serde_json::from_slice(&folder.read("a.json")).unwrap();
    assert_eq!(
        (report.schema, report.functions[0].verdict),
        (1, radsat::Verdict::Proved)
    );
    assert!(
        folder
            .ok("compile a.ll --target redwood --emit asm")
            .starts_with(&folder.ok("disasm a.o"))
    );
}

#[test_with::executable("llc-22")]
#[test]
fn the_object_has_the_header_and_configuration_of_llc() {
    let folder = sample();
    for chip in support::CHIPS {
        let llc = Command::new("llc-22")
            .args([
                "-mtriple=r600",
                &format!("-mcpu={chip}"),
                "-filetype=obj",
                "a.ll",
                "-o",
                "llc.o",
            ])
            .current_dir(folder.0.path())
            .status();
        assert!(llc.unwrap().success());
        folder.ok(&format!("compile a.ll --target {chip}"));
        let [ours, theirs] = ["a.o", "llc.o"].map(|name| folder.read(name));
        assert_eq!(
            (&ours[..24], &ours[36..40]),
            (&theirs[..24], &theirs[36..40]),
            "{chip}"
        );
        let stage = |bytes| {
            radsat_isa::elf::read(bytes)
                .unwrap()
                .0
                .remove(0)
                .config
                .map(|config| (config.stage, config.kills))
        };
        assert_eq!(stage(&ours), stage(&theirs));
    }
}

#[test]
fn source_and_binary_run_alike() {
    let folder = sample();
    std::fs::write(
        folder.0.path().join("in.json"),
        r#"{"schema": 1, "inputs": {"R0.x": [2.0, 3.0], "R0.y": 4.0, "R0.z": "0x3f800000"}}"#,
    )
    .unwrap();
    folder.ok("compile a.ll --target cayman");
    let outcome = folder.ok("run a.ll --target cayman --lanes 2 --inputs in.json");
    assert_eq!(outcome, folder.ok("run a.o --lanes 2 --inputs in.json"));
    let json: Value = serde_json::from_str(&outcome).unwrap();
    assert_eq!(
        [0, 1].map(|lane| json["exports"][lane]["value"]["float"].clone()),
        ["9.0", "13.0"]
    );
    assert_eq!(
        folder.ok("run a.ll --target cayman --seed 7"),
        folder.ok("run a.o --seed 7")
    );
}

#[test]
fn bad_input_names_its_place_and_leaves_the_output_alone() {
    let kernel = |line| {
        format!(
            "define amdgpu_kernel void @main(ptr addrspace(3) %p, float %x) {{\n{line}\nret void\n}}"
        )
    };
    let cases = [
        ("%y = fadd float %x, ,", "redwood", "expected"),
        ("%y = fadd float %x, %nowhere", "redwood", "nowhere"),
        (
            "%y = call float @llvm.fma.f32(float %x, float %x, float %x)",
            "redwood",
            "redwood",
        ),
        (
            "store float %x, ptr addrspace(3) %p",
            "rv770",
            "local memory",
        ),
        ("%y = fadd double 1.0, 2.0", "cypress", "double"),
        (
            "call void @main(ptr addrspace(3) %p, float %x)",
            "cypress",
            "recurs",
        ),
    ];
    for (line, chip, cause) in cases {
        let folder = Folder::with(&[("bad.ll", &kernel(line)), ("bad.o", "precious")]);
        let (status, message) = folder.run(&format!("compile bad.ll --target {chip}"));
        assert!(
            status == 2 && message.starts_with("error: bad.ll:2:") && message.contains(cause),
            "{message}"
        );
        assert_eq!(folder.read("bad.o"), b"precious");
    }
}

#[test]
fn bad_usage_exits_2() {
    let folder = sample();
    let cases = [
        ("compile a.ll --target gfx900", "not a supported chip"),
        (
            "compile a.ll --target redwood --assume luck",
            "no assumption `luck`",
        ),
        ("compile missing.ll --target redwood", "missing.ll"),
        ("compile a.ll --target redwood -o a.ll", "is an input"),
        (
            "compile a.ll --target redwood --report nowhere/a.json",
            "nowhere",
        ),
        ("compile a.ll --target redwood --emit gsh", "R700"),
        ("disasm a.ll --target redwood", "at byte"),
    ];
    for (arguments, cause) in cases {
        let (status, message) = folder.run(arguments);
        assert!(
            status == 2 && message.contains(cause),
            "{arguments}: {message}"
        );
    }
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn outputs_do_not_replace_each_other_or_an_input_under_another_name() {
    use std::os::unix::fs::symlink;
    let folder = sample();
    folder.write("deep/er/m.toml", "schema = 1");
    for (target, link) in [
        ("a.o", "link"),
        ("link", "chain"),
        (".", "here"),
        ("deep/er", "down"),
        ("ring", "ring"),
    ] {
        symlink(target, folder.path(link)).unwrap();
    }
    let whole = folder.path("a.o");
    for exists in [false, true] {
        for report in [
            "./a.o",
            "deep/../a.o",
            "link",
            "chain",
            "here/a.o",
            "down/../../a.o",
            whole.to_str().unwrap(),
        ] {
            folder.refuses(
                &format!("compile a.ll --target redwood -o a.o --report {report}"),
                "different places",
            );
        }
        assert_eq!(
            std::fs::read(&whole).ok(),
            exists.then(|| b"precious".to_vec())
        );
        folder.write("a.o", "precious");
    }
    folder.refuses(
        "compile a.ll --target redwood -o down/../../a.ll",
        "is an input",
    );
    folder.refuses(
        "compile a.ll --target redwood --cost down/m.toml --report deep/er/m.toml",
        "is an input",
    );
    folder.refuses("compile a.ll --target redwood -o ring", "ring");
    let redirected = std::fs::File::options().append(true).open(&whole).unwrap();
    let output = folder
        .radsat("compile a.ll --target redwood -o - --report a.o")
        .stdout(redirected)
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), &*folder.read("a.o")),
        (Some(2), &b"precious"[..])
    );

    // `..` follows the link before it, so this is another file; and a link to nothing yet is written through.
    std::fs::remove_file(&whole).unwrap();
    folder.ok("compile a.ll --target redwood -o chain --report down/../a.o");
    assert!(
        folder.read("a.o").starts_with(b"\x7fELF") && folder.read("deep/a.o").starts_with(b"{")
    );
}

#[test]
fn prove_tells_proved_from_refuted_from_malformed() {
    let rules = |rule| format!("radsat-rules 1\n{rule}\n");
    let folder = Folder::with(&[
        (
            "right.rules",
            &rules("clamp: (fmin (fmax ?a 0) 1.0) => (sat ?a)"),
        ),
        (
            "wrong.rules",
            &rules("clamp: (fmax (fmin ?a 1.0) 0) => (sat ?a)"),
        ),
        ("subtle.rules", &rules("rare: (eq ?a 0x12345) => 0")),
        (
            "bad.rules",
            &rules("one: (fadd ?a) => ?a\ntwo: (not ?a) => ?b"),
        ),
    ]);
    assert!(folder.ok("prove right.rules").starts_with("1 proved"));
    let expect = |file, wanted, parts: &[&str]| {
        let (status, text) = folder.run(&format!("prove {file}"));
        assert!(
            status == wanted && parts.iter().all(|part| text.contains(part)),
            "{text}"
        );
    };
    expect("wrong.rules", 1, &["refuted: rule `clamp`", "NaN"]);
    expect("subtle.rules", 1, &["?a = 0x00012345"]);
    expect(
        "bad.rules",
        2,
        &[
            "bad.rules:2:6",
            "takes 2 operands",
            "bad.rules:3:18",
            "`?b` is not bound",
        ],
    );
}

#[test]
fn every_built_in_rule_is_proved() {
    assert!(
        Folder::with(&[])
            .ok("prove")
            .contains(" 0 refuted, 0 undecided")
    );
}

#[cfg(feature = "glsl")]
#[test]
fn a_pair_of_shaders_becomes_a_gsh_that_reads_back() {
    let folder = Folder::with(&[
        ("a.vert", include_str!("../corpus/shaders/text.vert")),
        ("a.frag", include_str!("../corpus/shaders/text.frag")),
    ]);
    folder.ok("compile a.vert a.frag --target rv730 --emit gsh --report a.json");
    let (bytes, report): (_, Value) = (
        folder.read("a.gsh"),
        serde_json::from_slice(&folder.read("a.json")).unwrap(),
    );
    let file = radsat_isa::gsh::Gsh::parse(&bytes).unwrap();
    assert_eq!(file.to_bytes(), bytes);
    assert_eq!(report["functions"][1]["size"], file.pixel[0].code.len());
    assert!(
        report["functions"][1]["bindings"]["samplers"][0].is_object()
            && report["functions"][0]["state"].is_array()
    );
    let listing = folder.ok("disasm a.gsh");
    assert!(
        ["CALL_FS", "SAMPLE", "SQ_PGM_RESOURCES_PS"]
            .iter()
            .all(|part| listing.contains(part)),
        "{listing}"
    );
}
