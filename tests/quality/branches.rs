//! A branch is kept where it skips enough work, and becomes selects where it does not.

use crate::Code;

/// A fragment shader with a `mode`, a texture, and a function that takes some time.
fn fragment(body: &str, chip: &str) -> Code {
    let text = format!(
        "#version 450
         layout(binding = 0) uniform Settings {{ int mode; float gain; }};
         layout(binding = 1) uniform sampler2D image;
         layout(location = 0) in vec4 v;
         layout(location = 0) out vec4 colour;
         vec4 slow(vec4 x) {{ return sin(pow(abs(x), v) * gain) / sqrt(x * x + v.wzyx); }}
         void main() {{ colour = v; {body} }}"
    );
    Code::of("test.frag", &text, chip)
}

#[test]
fn an_arm_with_much_to_do_is_skipped() {
    let body = "if (mode == 1) colour = slow(slow(v));";
    assert_eq!(fragment(body, "pitcairn").count("s_cbranch_scc"), 1);
    assert_eq!(fragment(body, "cypress").count("JUMP"), 1);
}

#[test]
fn an_arm_with_little_to_do_becomes_a_select() {
    let body = "if (v.x > gain) colour.y *= v.z;";
    assert_eq!(fragment(body, "pitcairn").count("s_cbranch"), 0);
    assert_eq!(fragment(body, "cypress").count("JUMP"), 0);
}

#[test]
fn each_arm_of_a_chain_is_skipped() {
    let body = "if (mode == 0) colour = slow(v);
                else if (mode == 1) colour = slow(v.yzwx);
                else if (mode == 2) colour = slow(v + gain);";
    assert_eq!(fragment(body, "pitcairn").count("s_cbranch_scc"), 3);
}

#[test]
fn branches_on_one_condition_are_all_kept() {
    let body = "for (int i = 0; i < 4; i++) {
                    if (mode == 1) colour = slow(colour);
                    colour += texture(image, v.xy + float(i));
                }";
    assert_eq!(fragment(body, "pitcairn").count("s_cbranch_scc"), 4);
}

#[test]
fn samples_wait_for_a_discard() {
    let body = "if (texture(image, v.xy).a < 0.5) discard;
                colour = texture(image, v.zw) + texture(image, v.yz);";
    let listing = fragment(body, "pitcairn").listing;
    let (before, _) = listing.split_once("s_cbranch").expect("a way out");
    assert_eq!(before.matches("image_sample").count(), 1, "{listing}");
}

#[test]
fn a_short_circuit_is_one_operation_on_masks() {
    let code = fragment(
        "colour = v.x < -1.0 || v.x > gain ? v.yyyy : v.zzzz;",
        "pitcairn",
    );
    assert_eq!(code.count("v_cndmask"), 1, "{}", code.listing);
}

#[test]
fn the_report_names_the_busiest_unit() {
    let samples = "for (int i = 0; i < 8; i++) colour += texture(image, v.xy + float(i));";
    let bottleneck = |body| fragment(body, "pitcairn").report.bottleneck;
    assert_eq!(bottleneck(samples), Some(radsat::Bottleneck::Fetch));
    assert_eq!(
        bottleneck("colour = slow(v);"),
        Some(radsat::Bottleneck::Alu)
    );
}

#[test]
fn one_branch_serves_each_channel() {
    let body = "for (int i = 0; i < 3; i++) {
                    if (mode == 1) { if (v[i] > gain) colour[i] = slow(v.yzwx)[i] + slow(v)[i]; }
                }";
    assert_eq!(fragment(body, "pitcairn").count("s_cbranch_scc"), 1);
}

/// Unrolled, the second pair of loops would reuse the samples of the first, and hold them all.
#[test]
fn loops_that_would_not_fit_unrolled_stay_loops() {
    let body = "vec4 p = v, q = v.yzwx;
                for (int i = 0; i < 32; i++) p += texture(image, v.xy + i);
                for (int i = 0; i < 32; i++) q += texture(image, v.zw + i);
                for (int i = 0; i < 32; i++) colour = colour * texture(image, v.xy + i) + p * q;
                for (int i = 0; i < 32; i++) colour = colour * texture(image, v.zw + i) + p;";
    assert_eq!(fragment(body, "pitcairn").count("image_sample"), 4);
}
