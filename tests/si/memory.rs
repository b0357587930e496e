//! Loads that share words, and offsets over bases that may be negative.

use crate::Case;
use crate::checker::check;
use crate::selection::expect;
use radsat_corpus::{Comparison, Tolerance, compare_si};
use radsat_ir::Input;
use radsat_ir::world::{Fill, World};
use radsat_isa::si::code::Field;
use radsat_isa::si::encode;
use radsat_isa::si::object::Binary;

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
    expect(
        &loading(&[(0, 1), (0, 1)]),
        &["s_load_dword ", "!buffer_load"],
    );
}

#[test]
fn loads_may_overlap() {
    let overlaps: [&[_]; 4] = [
        &[(0, 2), (1, 2)],
        &[(0, 4), (2, 4)],
        &[(0, 2), (1, 2), (2, 2)],
        &[(1, 3), (0, 2), (3, 1)],
    ];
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

/// Stores to a private array at `%i + 200`, once `index` has made `%i`, and loads from it at `%j`.
fn scratch(index: &str) -> String {
    format!(
        "define amdgpu_vs float @main(i32 %given, i32 %j, float %x) {{
            %array = alloca [256 x float], addrspace(5)
            %i = {index}
            %k = add i32 %i, 200
            %p = getelementptr [256 x float], ptr addrspace(5) %array, i32 0, i32 %k
            store volatile float %x, ptr addrspace(5) %p
            %q = getelementptr [256 x float], ptr addrspace(5) %array, i32 0, i32 %j
            %r = load volatile float, ptr addrspace(5) %q
            ret float %r
        }}"
    )
}

#[test]
fn an_offset_is_folded_only_over_a_base_that_the_range_check_passes() {
    expect(&scratch("add i32 %given, 0"), &["!offset:"]);
    expect(&scratch("and i32 %given, 31"), &["offset:816"]);
    let buffer = |cache_policy: u32| {
        format!(
            "define amdgpu_ps float @main(<4 x i32> inreg %buffer, i32 %i) {{
                %at = add i32 %i, 60
                %r = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %at, i32 0, i32 {cache_policy})
                ret float %r
            }}"
        )
    };
    const SWIZZLED: u32 = 8;
    expect(&buffer(0), &["offset:60"]);
    expect(&buffer(SWIZZLED), &["!offset:"]);
}

#[test]
fn an_offset_over_a_negative_scratch_base_is_caught() {
    let case = Case::llvm(&scratch("add i32 %given, 0"));
    let mut program = case.program();
    let sum = program
        .iter_mut()
        .find(|inst| inst.is("v_add_i32") && inst[Field::Literal] == 816)
        .unwrap();
    sum[Field::Literal] = 0;
    program
        .iter_mut()
        .find(|inst| inst.is("buffer_store_dword"))
        .unwrap()[Field::Offset] = 816;
    let folded = Binary {
        code: encode(&program),
        ..case.compiled.binary.clone()
    };
    assert!(
        check(&case, &folded)
            .unwrap_err()
            .contains("may be negative")
    );
    let agrees = |binary: &Binary, i: i32| {
        let mut world = World::new(0, 1, Fill::Floats);
        world.set_input(0, Input::Vector(0), i.cast_unsigned());
        world.set_input(0, Input::Vector(1), (i + 200).cast_unsigned());
        compare_si(
            &case.unit.function,
            binary,
            case.chip,
            &world,
            Tolerance::Bits,
        ) == Comparison::Agrees
    };
    assert_eq!(
        [
            agrees(&case.compiled.binary, -100),
            agrees(&folded, 10),
            agrees(&folded, -100)
        ],
        [true, true, false]
    );
}
