//! Loads that share words, and offsets over bases that may be negative.

use crate::selection::expect;

/// A kernel that loads some runs of words, each given by its first word and its length, and stores a mix of them all.
fn loading(runs: &[(usize, usize)]) -> String {
    let mut body = String::new();
    let mut words = 0;
    for (run, &(first, length)) in runs.iter().enumerate() {
        body += &format!("%p{run} = getelementptr i32, ptr addrspace(1) %in, i64 {first}\n");
        body += &format!("%v{run} = load <{length} x i32>, ptr addrspace(1) %p{run}, align 4\n");
        for lane in 0..length {
            body += &format!("%w{words} = extractelement <{length} x i32> %v{run}, i32 {lane}\n");
            body += &format!("%t{words} = mul i32 %sum{words}, %w{words}\n");
            body += &format!("%sum{} = add i32 %t{words}, %w{words}\n", words + 1);
            words += 1;
        }
    }
    format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %sum0) {{
         {body}store i32 %sum{words}, ptr addrspace(1) %out\nret void\n}}"
    )
}

#[test]
fn a_word_that_is_loaded_twice_takes_one_load() {
    expect(&loading(&[(0, 1), (0, 1)]), &["s_load_dword ", "!buffer_load"]);
}

#[test]
fn loads_may_overlap() {
    let overlaps: [&[_]; 4] =
        [&[(0, 2), (1, 2)], &[(0, 4), (2, 4)], &[(0, 2), (1, 2), (2, 2)], &[(1, 3), (0, 2), (3, 1)]];
    for runs in overlaps {
        expect(&loading(runs), &["!buffer_load"]);
    }
}

#[test]
fn an_atomic_may_take_a_load_of_its_own_word() {
    let text = "define amdgpu_kernel void @main(ptr addrspace(1) %m) {
        %x = load i32, ptr addrspace(1) %m
        %old = atomicrmw umax ptr addrspace(1) %m, i32 %x monotonic
        ret void
    }";
    expect(text, &["buffer_atomic_cmpswap"]);
}
