//! The command line.

use crate::folder::Folder;
use serde_json::{Value, json};

const SUM: &str =
    "define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %a) {
    %b = load i32, ptr addrspace(1) %in
    %r = add i32 %a, %b
    store i32 %r, ptr addrspace(1) %out
    ret void
}";

fn folder(chip: &str) -> Folder {
    let folder = Folder::with(&[
        ("sum.ll", SUM),
        ("xor.ll", &SUM.replace("add i32", "xor i32")),
    ]);
    folder.ok(&format!("compile sum.ll --target {chip} -o sum.o"));
    folder
}

#[test]
fn a_counterexample_replays_with_run() {
    for chip in ["redwood", "tahiti"] {
        let folder = folder(chip);
        assert_eq!(
            folder.ok(&format!("check sum.ll sum.o --target {chip}")),
            "main: proved, exact\n"
        );
        let output = folder
            .radsat(&format!("check xor.ll sum.o --target {chip} --json"))
            .output()
            .unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(
            (
                output.status.code(),
                &report["schema"],
                &report["functions"][0]["verdict"]
            ),
            (Some(1), &json!(1), &json!("refuted"))
        );
        let example = &report["functions"][0]["counterexample"];
        folder.write(
            "inputs.json",
            json!({"schema": 1, "inputs": example["inputs"], "memory": example["memory"]})
                .to_string(),
        );
        for (program, result) in [("xor.ll", "expected"), ("sum.o --source xor.ll", "found")] {
            let run: Value = serde_json::from_str(&folder.ok(&format!(
                "run {program} --target {chip} --inputs inputs.json"
            )))
            .unwrap();
            assert_eq!(run["memory"][0]["value"]["bits"], example[result], "{chip}");
        }
    }
}

#[test]
fn running_out_of_time_is_undecided() {
    let (status, text) =
        folder("redwood").run("check sum.ll sum.o --target redwood --time-limit 0");
    assert!(
        status == 3 && text.contains("undecided: the time limit was reached"),
        "{text}"
    );
}

#[test]
fn an_assumption_is_accepted_only_when_it_is_named() {
    let source = "define amdgpu_kernel void @main(ptr addrspace(3) %p, i32 %a) {
        %old = atomicrmw uinc_wrap ptr addrspace(3) %p, i32 %a monotonic
        ret void
    }";
    let folder = Folder::with(&[("wrap.ll", source)]);
    folder.ok("compile wrap.ll --target redwood --assume lds-inc-dec -o wrap.o");
    let (status, text) = folder.run("check wrap.ll wrap.o --target redwood");
    assert!(
        status == 3 && text.contains("--assume lds-inc-dec"),
        "{text}"
    );
    let text = folder.ok("check wrap.ll wrap.o --target redwood --assume lds-inc-dec");
    assert!(
        text.contains("given lds-inc-dec") && text.contains("warning"),
        "{text}"
    );
}

#[test]
fn bad_input_is_refused() {
    let folder = folder("redwood");
    folder.write("empty.o", "");
    folder.write("cut.o", &folder.read("sum.o")[..100]);
    folder.write("bad.ll", SUM.replace("add i32", "plus i32"));
    folder.write("two.ll", SUM.to_string() + &SUM.replace("main", "other"));
    folder.refuses("check sum.ll sum.o --target tahiti", "not tahiti");
    folder.refuses("check sum.ll absent.o --target redwood", "absent.o");
    folder.refuses(
        "check sum.ll empty.o --target redwood",
        "empty.o: it is empty",
    );
    folder.refuses("check sum.ll cut.o --target redwood", "cut.o");
    folder.refuses(
        "check sum.o sum.ll --target redwood",
        "the binary comes second",
    );
    folder.refuses("check bad.ll sum.o --target redwood", "bad.ll:3");
    folder.refuses("check two.ll sum.o --target redwood", "no function `other`");
    folder.refuses(
        "check sum.ll sum.o --target redwood --assume luck",
        "no assumption `luck`",
    );
    folder.ok("check two.ll sum.o --target redwood --entry main");
}
