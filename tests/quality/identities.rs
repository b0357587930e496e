//! Identities, and the instructions that they lead to.

use crate::Code;

/// A fragment shader with three inputs, which sets `float r`.
fn shader(body: &str, chip: &str) -> Code {
    let text = format!(
        "#version 450
         layout(location = 0) in vec4 a;
         layout(location = 1) in vec4 b;
         layout(location = 2) in vec4 c;
         layout(location = 0) out vec4 colour;
         void main() {{ {body} colour = vec4(r); }}"
    );
    Code::of("test.frag", &text, chip)
}

/// Checks how many instructions of Southern Islands have each text.
#[track_caller]
fn expect(body: &str, counts: &[(&str, usize)]) {
    let code = shader(body, "pitcairn");
    for &(text, count) in counts {
        assert_eq!(code.count(text), count, "{text} in\n{}", code.listing);
    }
}

#[test]
fn a_usual_power_needs_no_logarithm() {
    for power in ["a.x, 16.0", "a.x, 32.0", "a.x, 1.5", "2.0, a.x"] {
        expect(&format!("float r = pow({power});"), &[("v_log", 0)]);
    }
    expect(
        "float r = pow(pow(a.x, 2.2), a.y);",
        &[("v_log", 1), ("v_exp", 1)],
    );
}

#[test]
fn a_length_beside_a_direction_shares_its_root() {
    expect(
        "float r = normalize(a.xyz).x + length(a.xyz);",
        &[("v_sqrt", 0), ("v_rsq", 1)],
    );
}

#[test]
fn a_length_is_compared_by_its_square() {
    expect(
        "float r = length(a.xy) < b.x ? b.y : b.z;",
        &[("v_sqrt", 0)],
    );
}

#[test]
fn two_reciprocal_roots_are_one_unless_an_epsilon_guards_them() {
    let body =
        |guard| format!("float r = inversesqrt(dot(a, a){guard}) * inversesqrt(dot(b, b){guard});");
    expect(&body(""), &[("v_rsq", 1)]);
    expect(&body(" + 1e-30"), &[("v_rsq", 2)]);
}

#[test]
fn a_range_makes_half_a_clamp_a_modifier() {
    expect(
        "float r = max(1.0 - dot(a, a), 0.0);",
        &[("v_max", 0), ("clamp", 1)],
    );
    expect(
        "float r = min(abs(a.x) * abs(a.y), 1.0);",
        &[("v_min", 0), ("clamp", 1)],
    );
    expect("float r = min(a.x * abs(a.y), 1.0);", &[("v_min", 1)]);
}

#[test]
fn a_bound_that_the_range_keeps_is_dropped() {
    expect(
        "float r = max(fract(a.x) * fract(a.y), -0.5);",
        &[("v_max", 0)],
    );
    expect("float r = fract(a.x) > 1.5 ? b.x : b.y;", &[("v_fract", 0)]);
}

#[test]
fn a_precise_bound_stays_over_what_may_be_regrouped() {
    let code = Code::of(
        "test.ll",
        "define amdgpu_ps float @main(float %a, float %b) {
           %x = fmul fast float %a, %a
           %y = fmul fast float %b, %b
           %sum = fadd fast float %x, %y
           %negated = fneg float %sum
           %above = fcmp ogt float %negated, 0.0
           %r = select i1 %above, float %a, float %b
           ret float %r
         }",
        "pitcairn",
    );
    assert_eq!(code.count("v_cmp"), 1, "{}", code.listing);
}

#[test]
fn a_sign_needs_no_compare() {
    expect("float r = sign(a.x);", &[("v_cmp", 0), ("v_med3", 1)]);
    expect("float r = step(0.0, a.x);", &[("v_cmp", 0)]);
}

#[test]
fn a_mix_by_a_step_is_a_select() {
    let counts = [("v_cndmask", 1), ("v_mul", 0), ("v_ma", 0)];
    expect("float r = mix(a.x, b.x, step(a.w, b.w));", &counts);
}

#[test]
fn what_both_arms_do_is_done_once() {
    expect(
        "float r = mix(sqrt(a.x), sqrt(a.y), a.z > a.w);",
        &[("v_sqrt", 1)],
    );
}

#[test]
fn a_remainder_by_a_constant_has_one_long_product_and_no_select() {
    let text = "#version 450
        void main() { gl_Position = vec4(float(gl_VertexIndex % 6), 0.0, 0.0, 1.0); }";
    let code = Code::of("test.vert", text, "pitcairn");
    let counts = ["v_mul_hi", "v_mul_lo", "v_cndmask"].map(|text| code.count(text));
    assert_eq!(counts, [1, 0, 0], "{}", code.listing);
}

#[test]
fn a_multiply_add_takes_the_trans_slot_of_r700_but_not_of_r600() {
    let five = "#version 450
        layout(location = 0) in vec4 a;
        layout(location = 1) in vec4 b;
        layout(location = 0) out vec4 first;
        layout(location = 1) out float second;
        void main() { first = a * a + b; second = a.x * b.y + b.z; }";
    assert_eq!(Code::of("test.frag", five, "rv770").count("t: MULADD"), 1);
    assert_eq!(Code::of("test.frag", five, "rv670").count("t: MULADD"), 0);
}

#[test]
fn a_normalisation_takes_a_dot_instruction_on_r700() {
    let code = shader("float r = normalize(a.xyz).y;", "rv770");
    assert_eq!(code.report.groups, 3, "{}", code.listing);
}

#[test]
fn a_dot_product_with_a_direction_is_scaled_once() {
    expect("float r = dot(normalize(a.xyz), b.xyz);", &[("v_mul", 3)]);
}

#[test]
fn comparisons_with_one_bound_are_one() {
    let body = "float r = all(lessThan(a.xyz, b.xxx)) ? b.y : b.z;";
    expect(body, &[("v_cmp", 1), ("v_max3", 1)]);
}

#[test]
fn a_zero_direction_needs_no_texel_size() {
    for offset in ["0.0 / a.x", "0.0 / a.x * -2.5", "0.0 * (1.0 / a.x) * b.x"] {
        expect(&format!("float r = a.y + {offset};"), &[("v_rcp", 0)]);
    }
}
