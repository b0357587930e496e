//! Fences, orderings and volatile accesses: radsat's code for a source is proved, and its code for a weaker one is not.

use crate::{compiled, judged, options};
use radsat::{Judgement, Source};

const BOTH: &[&str] = &["redwood", "tahiti"];
const STORE_DATA: &str = "store i32 %x, ptr addrspace(1) %data";
const SET_FLAG: &str = "store atomic i32 1, ptr addrspace(1) %flag monotonic, align 4";

fn kernel(lines: &str) -> Source {
    let head =
        "define amdgpu_kernel void @main(ptr addrspace(1) %data, ptr addrspace(1) %flag, i32 %x)";
    Source::new(
        "test.ll",
        format!("{head} {{\nentry:\n{lines}\nret void\n}}"),
    )
}

/// `edits` weaken the source.
fn separates(chips: &[&str], source: impl Fn(&str) -> Source, text: &str, edits: &[(&str, &str)]) {
    let weakened = edits
        .iter()
        .fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
    let [strong, weak] = [text, &weakened].map(source);
    for chip in chips {
        let own = judged(&strong, &compiled(&strong, chip), &options(chip));
        assert!(
            matches!(own, Judgement::Proved { .. }),
            "{chip}: {own:?}\n{text}"
        );
        let other = judged(&strong, &compiled(&weak, chip), &options(chip));
        assert!(
            matches!(other, Judgement::Undecided { .. }),
            "{chip}: {other:?}\n{text}"
        );
    }
}

#[test]
fn a_store_finishes_before_a_fence() {
    separates(
        BOTH,
        kernel,
        &format!("{STORE_DATA}\nfence seq_cst\n{SET_FLAG}"),
        &[("fence seq_cst", "")],
    );
}

#[test]
fn a_store_finishes_before_an_atomic_that_releases() {
    let atomics = [
        "store atomic i32 1, ptr addrspace(1) %flag release, align 4",
        "%old = atomicrmw add ptr addrspace(1) %flag, i32 %x release",
        "%old = cmpxchg ptr addrspace(1) %flag, i32 0, i32 %x release monotonic",
    ];
    for atomic in atomics {
        separates(
            BOTH,
            kernel,
            &format!("{STORE_DATA}\n{atomic}"),
            &[("release", "monotonic")],
        );
    }
}

#[test]
fn a_plain_load_is_not_an_atomic_one() {
    let text = "%v = load atomic i32, ptr addrspace(1) %flag monotonic, align 4\nstore i32 %v, ptr addrspace(1) %data";
    separates(BOTH, kernel, text, &[("atomic ", ""), (" monotonic", "")]);
}

#[test]
fn the_cache_is_emptied_after_an_atomic_that_acquires() {
    let text = "%v = load atomic i32, ptr addrspace(1) %flag acquire, align 4
        %w = load i32, ptr addrspace(1) %data
        %sum = add i32 %v, %w
        store i32 %sum, ptr addrspace(1) %data";
    separates(&["tahiti"], kernel, text, &[("acquire", "monotonic")]);
    let function = |lines: &str| {
        Source::new(
            "f.ll",
            format!("define i32 @f(ptr addrspace(1) %flag) {{\n{lines}\n}}"),
        )
    };
    let text = "%v = load atomic i32, ptr addrspace(1) %flag acquire, align 4\nret i32 %v";
    separates(&["tahiti"], function, text, &[("acquire", "monotonic")]);
}

#[test]
fn a_fence_in_a_loop_orders_one_trip_before_the_next() {
    let store = "store volatile i32 %n, ptr addrspace(1) %data";
    for body in [
        format!("fence release\n{store}"),
        format!("{store}\nfence release"),
    ] {
        let text = format!(
            "br label %loop
             loop: %n = phi i32 [ %x, %entry ], [ %next, %loop ]
             {body}
             %next = lshr i32 %n, 1
             %again = icmp ne i32 %next, 0
             br i1 %again, label %loop, label %end
             end:"
        );
        separates(BOTH, kernel, &text, &[("fence release", "")]);
    }
}

#[test]
fn a_fence_in_an_arm_orders_only_the_lanes_that_take_it() {
    let text = format!(
        "{STORE_DATA}
         %is_zero = icmp eq i32 %x, 0
         br i1 %is_zero, label %arm, label %end
         arm: fence seq_cst
         %old = atomicrmw add ptr addrspace(1) %flag, i32 1 monotonic
         br label %end
         end: store i32 7, ptr addrspace(1) %flag"
    );
    separates(BOTH, kernel, &text, &[("fence seq_cst", "")]);
}

#[test]
fn each_volatile_load_has_a_value_of_its_own() {
    let text = "%first = load volatile i32, ptr addrspace(1) %flag
        %second = load volatile i32, ptr addrspace(1) %flag
        store i32 %second, ptr addrspace(1) %data";
    separates(
        BOTH,
        kernel,
        text,
        &[("store i32 %second", "store i32 %first")],
    );
    separates(
        BOTH,
        kernel,
        text,
        &[("%first = load volatile i32, ptr addrspace(1) %flag", "")],
    );
}

#[test]
fn a_load_after_a_fence_has_a_value_of_its_own() {
    let text = "%first = load i32, ptr addrspace(1) %flag
        fence acquire
        %second = load i32, ptr addrspace(1) %flag
        %v = sub i32 %first, %second
        store i32 %v, ptr addrspace(1) %data";
    separates(
        BOTH,
        kernel,
        text,
        &[("%first, %second", "%second, %first")],
    );
}

#[test]
fn a_wide_atomic_load_is_one_access() {
    let whole = "%v = load atomic i64, ptr addrspace(1) %flag monotonic, align 8";
    let halves = "%low = load volatile i32, ptr addrspace(1) %flag
        %next = getelementptr inbounds i32, ptr addrspace(1) %flag, i32 1
        %high = load volatile i32, ptr addrspace(1) %next
        %half = insertelement <2 x i32> poison, i32 %low, i32 0
        %both = insertelement <2 x i32> %half, i32 %high, i32 1
        %v = bitcast <2 x i32> %both to i64";
    separates(
        &["tahiti"],
        kernel,
        &format!("{whole}\nstore i64 %v, ptr addrspace(1) %data"),
        &[(whole, halves)],
    );
}

#[test]
fn a_geometry_shader_whose_lanes_are_killed_still_says_that_it_is_done() {
    let text = "%keep = fcmp ogt float %x, 0.0
        call void @llvm.amdgcn.kill(i1 %keep)
        call void @llvm.amdgcn.s.sendmsg(i32 3, i32 0)";
    let source = Source::new(
        "test.ll",
        format!("define amdgpu_gs void @main(float %x) {{\n{text}\nret void\n}}"),
    );
    let found = judged(&source, &compiled(&source, "tahiti"), &options("tahiti"));
    assert!(matches!(found, Judgement::Proved { .. }), "{found:?}");
}
