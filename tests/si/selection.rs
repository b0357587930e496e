//! Which instructions a source becomes. Each case also runs in the simulator.

use crate::{Case, inputs, options};
use radsat::Source;
use radsat_corpus::{Comparison, Tolerance};
use radsat_ir::world::World;

const FLUSHING: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;

/// The listing has each of `wanted`, and none of those that start with `!`.
pub fn expect(text: &str, wanted: &[&str]) {
    let case = Case::llvm(text);
    let listing = case.listing();
    for part in wanted {
        let (part, is_wanted) = part
            .strip_prefix('!')
            .map_or((*part, true), |part| (part, false));
        assert_eq!(listing.contains(part), is_wanted, "`{part}` in\n{listing}");
    }
    let tolerance = if case.compiled.report.assumptions.is_empty() {
        Tolerance::Bits
    } else {
        Tolerance::Within(1e-5)
    };
    for world in inputs::worlds(text, &case.unit.function, inputs::Domain::Any)
        .into_iter()
        .step_by(4)
    {
        let result = case.compare(
            &World {
                trusts_peers: false,
                ..world
            },
            tolerance,
        );
        assert!(
            !matches!(result, Comparison::Differs(_)),
            "{result:?}\n{listing}"
        );
    }
}

fn floats(attributes: &str, body: &str) -> String {
    format!(
        "define amdgpu_ps float @main(float inreg %s, float inreg %t, float %a, float %b, float %c) {attributes} {{\n{body}\nret float %r\n}}"
    )
}

fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(3) %lds, i32 %x, i32 %y) {{\n{body}\nret void\n}}"
    )
}

#[test]
fn a_multiply_add_is_one_instruction_only_where_denormals_flush() {
    let body = "%p = fmul float %a, %b\n%r = fadd float %p, 10.0";
    expect(&floats(FLUSHING, body), &["v_madak_f32"]);
    expect(&floats("", body), &["v_mul_f32", "v_add_f32", "!v_ma"]);
}

#[test]
fn only_one_scalar_takes_the_constant_bus() {
    expect(&floats(FLUSHING, "%r = fmul float %s, %t"), &["v_mov_b32"]);
    expect(&floats(FLUSHING, "%r = fmul float %s, %s"), &["!v_mov_b32"]);
}

#[test]
fn an_output_modifier_needs_a_permission() {
    expect(
        &floats(
            FLUSHING,
            "%p = fadd nsz float %a, %b\n%r = fmul nsz float %p, 4.0",
        ),
        &["mul:4"],
    );
    expect(
        &floats(FLUSHING, "%p = fadd float %a, %b\n%r = fmul float %p, 4.0"),
        &["!mul:4"],
    );
}

#[test]
fn a_value_divided_by_itself_still_has_a_mask_to_scale_by() {
    expect(&floats("", "%r = fdiv float %a, %a"), &["v_div_fmas_f32"]);
}

#[test]
fn uniform_work_stays_on_the_scalar_unit() {
    let body = "%m = mul i32 %x, %y\n%n = xor i32 %m, %x\n%r = and i32 %n, %y\nstore i32 %r, ptr addrspace(1) %out";
    expect(&kernel(body), &["s_mul_i32", "!v_mul"]);
}

#[test]
fn an_atomic_returns_only_what_is_used() {
    for (operation, name) in [
        ("add ptr addrspace(3) %lds, i32 %x", "ds_add"),
        ("umax ptr addrspace(3) %lds, i32 %x", "ds_max"),
    ] {
        let atomic = format!("%old = atomicrmw {operation} monotonic");
        expect(&kernel(&atomic), &[&format!("{name}_u32")]);
        expect(
            &kernel(&format!("{atomic}\nstore i32 %old, ptr addrspace(1) %out")),
            &[&format!("{name}_rtn_u32")],
        );
    }
    expect(
        &kernel("%old = cmpxchg ptr addrspace(3) %lds, i32 %x, i32 %y monotonic monotonic"),
        &["ds_cmpst_b32"],
    );
}

#[test]
fn an_offset_folds_only_over_a_base_that_is_not_negative() {
    let store = |base: &str| {
        kernel(&format!(
            "%base = and i32 %x, {base}\n%sum = add i32 %base, 64\n%at = inttoptr i32 %sum to ptr addrspace(3)
             store i32 %y, ptr addrspace(3) %at"
        ))
    };
    expect(&store("1020"), &["offset:64"]);
    expect(&store("-2147482628"), &["!offset:"]);
}

#[test]
fn a_count_of_zeros_needs_no_test_for_zero() {
    let body = "%id = call i32 @llvm.amdgcn.workitem.id.x()\n%z = call i32 @llvm.ctlz.i32(i32 %id, i1 false)
                %at = getelementptr i32, ptr addrspace(1) %out, i32 %id\nstore i32 %z, ptr addrspace(1) %at";
    expect(&kernel(body), &["v_ffbh_u32", "v_min_u32", "!v_cmp"]);
}

#[test]
fn a_counter_that_only_ends_its_loop_counts_down() {
    let counted = |stored: &str| {
        kernel(&format!(
            "%n = and i32 %x, 7\nbr label %top\ntop:\nbr label %again\nagain:\n%i = phi i32 [ 0, %top ], [ %j, %again ]
             %old = atomicrmw add ptr addrspace(3) %lds, i32 {stored} monotonic
             %j = add i32 %i, 1\n%done = icmp eq i32 %i, %n\nbr i1 %done, label %end, label %again\nend:"
        ))
    };
    expect(&counted("%y"), &["s_sub_u32", "!s_cmp"]);
    expect(&counted("%i"), &["s_cmp"]);
}

#[test]
fn a_mask_that_an_arm_makes_outlives_the_arm() {
    let text = "define amdgpu_ps float @main(<4 x i32> inreg %d, float %a, float %b, i32 %i) {
        top:\n%c = fcmp ogt float %a, %b\nbr i1 %c, label %arm, label %end
        arm:\n%v = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %d, i32 %i, i32 0, i32 0)
        %m = fcmp ogt float %v, %a\n%w = select i1 %m, float %b, float %v\nbr label %end
        end:\n%n = phi i1 [ %m, %arm ], [ %c, %top ]\n%x = phi float [ %w, %arm ], [ %b, %top ]
        %r = select i1 %n, float %x, float %a\nret float %r\n}";
    expect(text, &["s_and_saveexec_b64"]);
}

#[test]
fn later_gpus_and_inline_assembly_are_refused_by_name() {
    let refusal = |body: &str| {
        let error = Case::new(&Source::new("test.ll", kernel(body)), &options("tahiti"))
            .err()
            .expect("it is refused");
        assert_eq!(error.exit_status(), 2);
        error.to_string()
    };
    assert!(
        refusal("%r = call i32 @llvm.amdgcn.ds.bpermute(i32 %x, i32 %y)")
            .contains("llvm.amdgcn.ds.bpermute")
    );
    assert!(refusal("call void asm sideeffect \"s_nop 0\", \"\"()").contains("inline assembly"));
}
