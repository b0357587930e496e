//! Long chains of early exits, and time limits.

use radsat::{Level, Options, Source};
use std::time::Duration;

const STEPS: usize = 48;

/// A pixel shader that may leave by `exit` at each of many steps of a loop, or of straight code.
fn chain(exit: &str, is_loop: bool, length: usize) -> Source {
    let steps: String = (0..length)
        .map(|n| format!("if (a.x > u[{n}].x) {exit} a = a * u[{n}] + 0.5;\n"))
        .collect();
    let head = if is_loop {
        "for (int n = 0; n < int(v.w); n++)"
    } else {
        ""
    };
    let text = format!(
        "#version 450
         in vec4 v; out vec4 o; uniform vec4 u[{length}];
         vec4 f() {{ vec4 a = v; {head} {{ {steps} }} return a; }}
         void main() {{ o = f(); }}"
    );
    Source::new("chain.frag", text)
}

fn compile(
    source: Source,
    chip: &str,
    level: Level,
    time_limit: Option<Duration>,
) -> radsat::FunctionReport {
    let mut options = Options::new(chip);
    options.proof_cache = Some(concat!(env!("CARGO_TARGET_TMPDIR"), "/proofs").into());
    (options.level, options.time_limit) = (level, time_limit);
    radsat::compile(&[source], &options)
        .unwrap()
        .report
        .functions
        .remove(0)
}

#[test]
fn an_early_exit_takes_no_register_of_its_own() {
    // A register of the R600 family has four words.
    for (chip, most) in [("cypress", 16), ("tahiti", 40)] {
        for (exit, is_loop) in [
            ("return a;", false),
            ("discard;", false),
            ("break;", true),
            ("continue;", true),
        ] {
            // While they last, the cost model spends registers on returns to save groups.
            let length = if (chip, exit) == ("cypress", "return a;") {
                260
            } else {
                STEPS
            };
            let registers =
                compile(chain(exit, is_loop, length), chip, Level::Greedy, None).registers;
            assert!(registers <= most, "{registers} for `{exit}` on {chip}");
        }
    }
}

#[test]
fn with_no_time_at_all_there_is_still_proved_code() {
    for chip in ["cypress", "tahiti"] {
        let report = compile(
            chain("return a;", false, STEPS),
            chip,
            Level::Exact,
            Some(Duration::ZERO),
        );
        assert_eq!(
            (report.verdict, &*report.stop_reason),
            (radsat::Verdict::Proved, "time-limit")
        );
        assert!(!report.saturated && !report.optimal);
    }
}

#[test]
fn a_descriptor_stays_uniform_down_a_long_chain() {
    let exit = |n: usize| {
        format!("%c{n} = fcmp ogt float %x, {n}.0\nbr i1 %c{n}, label %end, label %b{n}\nb{n}:\n")
    };
    let text = format!(
        "define amdgpu_ps void @f(ptr addrspace(4) inreg %p, float %x) {{
         {} %d = load <4 x i32>, ptr addrspace(4) %p
         {} call void @llvm.amdgcn.raw.buffer.store.f32(float %x, <4 x i32> %d, i32 0, i32 0, i32 0)
         br label %end
         end: ret void
         }}",
        exit(20),
        (0..20).rev().map(exit).collect::<String>()
    );
    assert_eq!(
        compile(Source::new("chain.ll", text), "tahiti", Level::Greedy, None).grade,
        radsat::Grade::Exact
    );
}
