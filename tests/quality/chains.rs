//! Sums of products are regrouped and factored.

use crate::Code;

const CHIPS: [&str; 2] = ["cypress", "pitcairn"];

/// A vertex shader with four matrices, a position `v` and a second output `other`.
fn vertex(body: &str, chip: &str) -> Code {
    let text = format!(
        "#version 450
         layout(binding = 0) uniform Matrices {{ mat4 a, b, c, d; }};
         layout(location = 0) in vec4 v;
         layout(location = 0) out vec4 other;
         void main() {{ other = v; {body} }}"
    );
    Code::of("test.vert", &text, chip)
}

/// The first is as fast as the second, which a careful programmer has written.
#[track_caller]
fn expect_as_fast(natural: &str, careful: &str) {
    for chip in CHIPS {
        let [natural, careful] = [natural, careful].map(|body| vertex(body, chip));
        let is_as_fast = natural.time() <= 1.03 * careful.time();
        assert!(is_as_fast, "{}\n{}", natural.listing, careful.listing);
    }
}

#[test]
fn a_chain_of_matrices_is_applied_to_the_vector_one_at_a_time() {
    expect_as_fast(
        "gl_Position = a * b * c * d * v;",
        "gl_Position = a * (b * (c * (d * v)));",
    );
}

#[test]
fn a_chain_may_have_transposes_and_a_constant_w() {
    expect_as_fast(
        "gl_Position = transpose(a * b) * c * vec4(v.xyz, 1.0);",
        "gl_Position = ((c * vec4(v.xyz, 1.0)) * a) * b;",
    );
}

#[test]
fn two_outputs_share_the_start_of_their_chains() {
    expect_as_fast(
        "gl_Position = a * b * c * v; other = b * c * v;",
        "other = b * (c * v); gl_Position = a * other;",
    );
}

#[test]
fn a_polynomial_takes_horners_form() {
    let code = vertex(
        "float x = v.x; gl_Position = vec4(v.y + v.z * x + v.w * x * x + 3.0 * x * x * x);",
        "pitcairn",
    );
    let products = code.count("v_ma") + code.count("v_mul");
    assert_eq!(products, 3, "{}", code.listing);
}

#[test]
fn a_precise_chain_keeps_its_order() {
    let code = vertex("precise vec4 p = a * b * v; gl_Position = p;", "pitcairn");
    let products = code.count("v_ma") + code.count("v_mul");
    assert_eq!(products, 64 + 16, "{}", code.listing);
}
