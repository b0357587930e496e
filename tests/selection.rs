//! The patterns that must come out of rewriting and extraction.

mod support;

use radsat::{Float, Grade, Source};
use radsat_corpus::Tolerance;
use radsat_ir::world::Fill;
use support::{CHIPS, Case, options, pixel_shader};

fn exact(body: &str, exported: &[&str]) -> Case {
    let case = Case::llvm(&pixel_shader(body, exported), "redwood");
    case.assert_agrees(Fill::Mixed, Tolerance::Bits);
    assert_eq!(case.compiled.report.grade, Grade::Exact);
    case
}

fn near(body: &str, exported: &[&str]) -> Case {
    let case = Case::llvm(&pixel_shader(body, exported), "redwood");
    case.assert_agrees(Fill::Floats, Tolerance::Within(1e-5));
    case
}

#[test]
fn neg_abs_and_clamp_fold_into_one_instruction() {
    let body = "%m = call float @llvm.fabs.f32(float %b)
                %s = fsub float %a, %m
                %low = call float @llvm.maxnum.f32(float %s, float 0.0)
                %r = call float @llvm.minnum.f32(float %low, float 1.0)";
    insta::assert_snapshot!(exact(body, &["%r"]).listing(), @"
    00 ALU
          1 x: ADD_sat           R0.x, R0.x, -|R0.y|
    01 EXPORT_DONE PIXEL0, R0.x___ END_OF_PROGRAM
    ");
}

#[test]
fn a_clamp_keeps_a_minimum_inside_it_which_makes_nan_one() {
    let body = "%high = call float @llvm.minnum.f32(float %a, float 1.0)
                %r = call float @llvm.maxnum.f32(float %high, float 0.0)";
    assert_eq!(exact(body, &["%r"]).opcodes(), ["MIN_DX10"]);
}

#[test]
fn an_output_modifier_needs_permission() {
    let body = |flags| format!("%s = fadd {flags} float %a, %b\n%r = fmul {flags} float %s, 4.0");
    let fast = near(&body("fast"), &["%r"]);
    assert!(
        fast.listing().contains("ADD*4") && fast.opcodes().len() == 1,
        "{}",
        fast.listing()
    );
    assert_eq!(fast.compiled.report.grade, Grade::Relaxed);
    assert_eq!(exact(&body(""), &["%r"]).opcodes(), ["ADD", "MUL_IEEE"]);
}

#[test]
fn a_forwarded_result_is_not_written() {
    let program = exact(
        "%s = fadd float %a, %b\n%r = call float @llvm.floor.f32(float %s)",
        &["%r"],
    )
    .program();
    assert_eq!(
        program
            .instructions()
            .map(|alu| alu.write)
            .collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn kills_take_their_compare() {
    let compared = |predicate| {
        format!(
            "%t = fcmp {predicate} float %a, %b\n%k = select i1 %t, float -1.0, float 0.0\ncall void @llvm.AMDGPU.kill(float %k)"
        )
    };
    let branched = "%t = fcmp oge float %a, %b\nbr i1 %t, label %dead, label %on\ndead:\ncall void @llvm.AMDGPU.kilp()\nbr label %on\non:";
    let bodies = [
        ("call void @llvm.r600.kill(float %a)".into(), "KILLGT"),
        (compared("olt"), "KILLGT"),
        (compared("ole"), "KILLGE"),
        (compared("oeq"), "KILLE"),
        (compared("une"), "KILLNE"),
        (branched.into(), "KILLGE"),
        ("call void @llvm.AMDGPU.kilp()".into(), "KILLGT"),
    ];
    for (body, opcode) in bodies {
        let case = exact(&body, &["%c"]);
        assert_eq!(case.opcodes(), [opcode], "{body}");
        assert!(case.compiled.binary.config.unwrap().kills);
    }
}

const PRODUCTS: &str = "%p = fmul FLAGS float %a, %e\n%q = fmul FLAGS float %b, %f\n%r = fmul FLAGS float %c, %g\n%s = fmul FLAGS float %d, %h
                        %pq = fadd FLAGS float %p, %q\n%pqr = fadd FLAGS float %pq, %r\n%sum = fadd FLAGS float %pqr, %s";

#[test]
fn a_sum_of_products_becomes_dot4_only_where_permitted() {
    assert_eq!(
        near(&PRODUCTS.replace("FLAGS", "fast"), &["%sum"]).opcodes(),
        ["DOT4_IEEE"; 4]
    );
    assert_eq!(
        exact(&PRODUCTS.replace("FLAGS", ""), &["%sum"]).opcodes(),
        ["MUL_IEEE", "MULADD_IEEE", "MULADD_IEEE", "MULADD_IEEE"]
    );
}

#[test]
fn dot4_is_split_when_that_packs_better() {
    let dot = |n, flags| {
        format!("%v{n} = shufflevector <4 x float> %r0, <4 x float> zeroinitializer, <4 x i32> <i32 {n}, i32 4, i32 4, i32 4>
                 %d{n} = call {flags} float @llvm.AMDGPU.dp4(<4 x float> %v{n}, <4 x float> %r1)\n")
    };
    let groups = |flags| {
        near(
            &(0..4).map(|n| dot(n, flags)).collect::<String>(),
            &["%d0", "%d1", "%d2", "%d3"],
        )
        .compiled
        .report
        .groups
    };
    assert_eq!((groups(""), groups("fast")), (4, 1));
}

#[test]
fn cube_reads_its_swizzled_operands() {
    let lanes: String = (0..4)
        .map(|n| format!("%c{n} = extractelement <4 x float> %cube, i32 {n}\n"))
        .collect();
    let body = format!("%cube = call <4 x float> @llvm.AMDGPU.cube(<4 x float> %r1)\n{lanes}");
    insta::assert_snapshot!(exact(&body, &["%c0", "%c1", "%c2", "%c3"]).listing(), @"
    00 ALU
          1 x: CUBE              R0.x, R1.z, R1.y
            y: CUBE              R0.y, R1.z, R1.x
            z: CUBE              R0.z, R1.x, R1.z
            w: CUBE              R0.w, R1.y, R1.z
    01 EXPORT_DONE PIXEL0, R0.xyzw END_OF_PROGRAM
    ");
}

#[test]
fn exports_select_without_moves() {
    insta::assert_snapshot!(exact("", &["%h", "%e", "%h", "1.0"]).listing(), @"00 EXPORT_DONE PIXEL0, R1.wxw1 END_OF_PROGRAM");
    insta::assert_snapshot!(exact("", &["0.0", "poison", "%b"]).listing(), @"00 EXPORT_DONE PIXEL0, R0.0_y_ END_OF_PROGRAM");
}

#[test]
fn minus_zero_is_no_selector() {
    assert_eq!(exact("", &["-0.0"]).opcodes(), ["MOV"]);
}

#[test]
fn a_vertex_shader_gets_bursts_streams_and_a_dummy_position() {
    let text = "define amdgpu_vs void @main(<4 x float> inreg %r0, <4 x float> inreg %r1, <4 x float> inreg %r2) {
        call void @llvm.r600.store.stream.output(<4 x float> %r2, i32 4, i32 1, i32 3)
        call void @llvm.R600.store.swizzle(<4 x float> %r1, i32 0, i32 2)
        call void @llvm.R600.store.swizzle(<4 x float> %r2, i32 1, i32 2)
        ret void
    }";
    CHIPS
        .iter()
        .for_each(|chip| Case::llvm(text, chip).assert_agrees(Fill::Mixed, Tolerance::Bits));
    insta::assert_snapshot!(Case::llvm(text, "redwood").listing(), @"
    00 CALL_FS
    01 MEM_STREAM BUF1[4], R2.xy__
    02 EXPORT_DONE PARAM0, R1.xyzw BURST 2
    03 EXPORT_DONE POS60, R0.____ END_OF_PROGRAM
    ");
    assert!(Case::llvm(text, "cayman").listing().ends_with("CF_END\n"));
}

#[test]
fn a_strict_expression_keeps_its_bits_beside_a_fast_copy() {
    let copy = |name, flags| {
        format!(
            "%{name}1 = fadd {flags} float %a, 1000000.0\n%{name} = fsub {flags} float %{name}1, 1000000.0\n%{name}2 = fmul {flags} float %b, 1.0\n"
        )
    };
    let text = pixel_shader(
        &(copy("fast", "fast") + &copy("strict", "")),
        &["%strict", "%strict2", "%fast", "%fast2"],
    );
    let case = Case::llvm(&text, "redwood");
    let mut world = radsat_ir::world::World::new(0, 1, Fill::Floats);
    let (small, denormal) = (0.01f32.to_bits(), 5);
    for (channel, bits) in [(0, small), (1, denormal)] {
        world.set_input(0, radsat_ir::Input::Register { index: 0, channel }, bits);
    }
    radsat_corpus::run_binary(
        &case.unit.function,
        &case.compiled.binary,
        case.chip,
        &mut world,
    )
    .unwrap();
    assert_eq!(
        world.outcome.exports.into_values().collect::<Vec<_>>(),
        [0, 0, small, denormal],
        "{}",
        case.listing()
    );
}

#[cfg(feature = "glsl")]
#[test]
fn a_precise_expression_keeps_its_bits_beside_a_relaxed_copy() {
    let text = "#version 450\nin vec4 v; out vec4 colour;
        void main() { precise float kept = (v.x + 1e6) - 1e6; colour = vec4(kept, (v.x + 1e6) - 1e6, 0, 0); }";
    let case = Case::new(&Source::new("test.frag", text), &options("rv770"));
    let mut world = radsat_ir::world::World::new(0, 1, Fill::Floats);
    world.set_input(
        0,
        radsat_ir::Input::Register {
            index: 0,
            channel: 0,
        },
        0.01f32.to_bits(),
    );
    radsat_corpus::run_binary(
        &case.unit.function,
        &case.compiled.binary,
        case.chip,
        &mut world,
    )
    .unwrap();
    assert_eq!(
        world.outcome.exports.into_values().collect::<Vec<_>>(),
        [0, 0.01f32.to_bits(), 0, 0]
    );
}

#[test]
fn integers_carried_in_floats_keep_their_bits_under_every_mode() {
    let body = "%i = bitcast float %b to i32\n%j = add i32 %i, 1\n%count = bitcast i32 %j to float
                %t = fcmp ogt float %a, 0.0\n%r = select i1 %t, float %count, float %c\n%n = fneg float %d";
    for float in [Float::Source, Float::Strict, Float::Relaxed] {
        let mut options = options("redwood");
        options.float = float;
        Case::new(
            &Source::new("test.ll", pixel_shader(body, &["%r", "%n"])),
            &options,
        )
        .assert_agrees(Fill::Small, Tolerance::Bits);
    }
}

#[test]
fn a_cheap_branch_is_flattened_and_a_costly_one_kept() {
    let has_jump = |length: usize| {
        let chain: String = (0..length)
            .map(|n| {
                format!(
                    "%x{} = call float @llvm.floor.f32(float %y{n})\n%y{} = fmul float %x{}, %c\n",
                    n + 1,
                    n + 1,
                    n + 1
                )
            })
            .collect();
        let body = format!("br label %top\ntop:\n%y0 = fadd float %b, %b\n%t = fcmp ogt float %a, 0.0\nbr i1 %t, label %work, label %end
                            work:\n{chain}br label %end\nend:\n%r = phi float [ %y{length}, %work ], [ %y0, %top ]");
        exact(&body, &["%r"]).listing().contains("JUMP")
    };
    assert_eq!((has_jump(1), has_jump(30)), (false, true));
}

#[test]
fn each_generation_reduces_sine_to_its_own_range() {
    for chip in CHIPS {
        let case = Case::llvm(
            &pixel_shader(
                "%x = fmul float %a, 20.0\n%r = call float @llvm.sin.f32(float %x)",
                &["%r"],
            ),
            chip,
        );
        case.assert_agrees(Fill::Floats, Tolerance::Within(1e-4));
        assert_eq!(case.compiled.report.assumptions, ["sin-cos"]);
        assert_eq!(
            case.opcodes().iter().filter(|&&name| name == "SIN").count(),
            if chip == "cayman" { 3 } else { 1 }
        );
    }
}

#[test]
fn a_branch_that_updates_many_values_is_predicated() {
    let names = ["b", "c", "d", "e", "f", "g", "h"];
    let each = |line: &dyn Fn(&str) -> String| names.map(line).concat();
    let body = format!(
        "br label %top\ntop:\n%t = fcmp ogt float %a, 0.0\nbr i1 %t, label %work, label %end\nwork:\n{}br label %end\nend:\n{}
         %p = fadd float %b2, %c2\n%q = fadd float %d2, %e2\n%r = fadd float %f2, %g2",
        each(&|name| format!("%{name}1 = fadd float %{name}, 0.5\n")),
        each(&|name| format!("%{name}2 = phi float [ %{name}1, %work ], [ %{name}, %top ]\n"))
    );
    let listing = exact(&body, &["%p", "%q", "%r", "%h2"]).listing();
    assert!(
        listing.contains("PRED_SEL:1") && !listing.contains("JUMP") && !listing.contains("CND"),
        "{listing}"
    );
}
