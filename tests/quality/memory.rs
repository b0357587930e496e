//! Loads, stores and tables.

use crate::{Code, support};
use radsat::Source;

fn compute(body: &str, chip: &str) -> Code {
    let text = format!("#version 450\nlayout(local_size_x = 64) in;\n{body}");
    Code::of("test.comp", &text, chip)
}

/// A shader that sums some words of `a` into `b`, with these qualifiers on `a`.
fn summing(qualifiers: &str, statements: &str, chip: &str) -> Code {
    let body = format!(
        "layout(binding = 0, std430) {qualifiers} buffer A {{ float a[]; }};
        layout(binding = 1, std430) buffer B {{ float b[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x; {statements} }}"
    );
    compute(&body, chip)
}

#[test]
fn neighbouring_words_are_one_load_however_they_are_spelt() {
    let statements = "b[i] = a[4 * i + 3] + b[i] * a[(i << 2) + 1] + a[i * 4];";
    let si = summing("", statements, "pitcairn");
    assert_eq!(si.count("buffer_load_dwordx4"), 1, "{}", si.listing);
    assert_eq!(si.count("buffer_load"), 2);
    assert_eq!(summing("", statements, "cypress").count("VFETCH"), 2);
}

#[test]
fn only_a_buffer_that_a_store_may_reach_is_read_again() {
    let statements = "b[i] = a[i]; b[i + 64] = a[i] * 3.0;";
    for (chip, load) in [("pitcairn", "buffer_load"), ("cypress", "VFETCH")] {
        for (qualifiers, loads) in [("readonly", 1), ("restrict", 1), ("", 2)] {
            let code = summing(qualifiers, statements, chip);
            assert_eq!(code.count(load), loads, "{qualifiers}\n{}", code.listing);
        }
    }
    let written = "b[i] = a[i]; a[2 * i] = 1.0; b[i + 64] = a[i];";
    assert_eq!(summing("restrict", written, "cypress").count("VFETCH"), 2);
}

#[test]
fn a_stored_word_is_not_loaded_again_in_a_branch() {
    let statements = "b[i] = a[i] * 3.0; if (i > 9) b[i] = b[i] + 1.0;";
    assert_eq!(summing("", statements, "cypress").count("VFETCH"), 1);
}

#[test]
fn the_scalar_unit_reads_a_buffer_only_while_nothing_can_have_written_it() {
    let scalar_loads =
        |qualifiers, statements| summing(qualifiers, statements, "pitcairn").count("s_buffer_load");
    let (before, after) = (
        "b[i] = a[gl_WorkGroupID.x];",
        "b[i] = 1.0; b[i + 64] = a[gl_WorkGroupID.x];",
    );
    assert_eq!(scalar_loads("", before), 1);
    assert_eq!(scalar_loads("readonly", after), 1);
    assert_eq!(scalar_loads("", after), 0);
    assert_eq!(scalar_loads("coherent", before), 0);
    assert_eq!(
        scalar_loads("", "for (uint n = 0; n < i; n++) b[n] = a[0];"),
        0
    );
}

#[test]
fn push_constants_take_one_load_and_no_descriptor() {
    let text = "#version 450
        layout(push_constant) uniform Paint { vec3 tint; };
        layout(location = 0) out vec3 colour;
        void main() { colour = tint; }";
    let code = Code::of("test.frag", text, "pitcairn");
    assert_eq!(code.count("s_load_dwordx4"), 1, "{}", code.listing);
    assert_eq!(code.count("load"), 1);
}

#[test]
fn a_chain_of_tests_on_uniforms_needs_no_branch() {
    let text = "#version 450
        layout(binding = 0) uniform Box { float left, right, top, bottom; };
        layout(location = 0) in vec2 at;
        layout(location = 0) out vec4 colour;
        void main() {
            colour = vec4(at.x > left && at.x < right && at.y > top && at.y < bottom);
        }";
    let code = Code::of("test.frag", text, "pitcairn");
    assert_eq!(code.count("s_buffer_load"), 1, "{}", code.listing);
    assert_eq!(code.count("s_cbranch"), 0);
}

/// A shader that gives an element of 64 constant vectors, of which the `n`th is `(n, n * n, 7)`.
fn palette(main: &str) -> String {
    let inks = Vec::from_iter((0..64).map(|n| format!("vec3({n}, {}, 7)", n * n))).join(", ");
    format!(
        "#version 450
        layout(location = 0) flat in int pen;
        layout(location = 0) out vec3 colour;
        const vec3 inks[64] = vec3[]({inks});
        void main() {{ {main} }}"
    )
}

#[test]
fn an_element_of_a_constant_table_is_one_load() {
    let text = palette("colour = inks[pen];");
    assert_eq!(
        Code::of("test.frag", &text, "pitcairn").count("buffer_load"),
        1
    );
    let code = Code::of("test.frag", &text, "cypress");
    assert_eq!((code.count("VFETCH"), code.count("CNDE")), (1, 0));
    let block = &code.report.bindings.as_ref().unwrap()["uniform_blocks"][0];
    assert_eq!(block["buffer"], 1);
    assert_eq!(block["initial"][4 * 5 + 1], 25f32.to_bits());
}

#[test]
fn the_loader_is_told_of_a_table_only_if_it_must_supply_one() {
    let warnings = |main: &str, chip: &str| {
        let source = Source::new("test.frag", palette(main));
        let output = radsat::compile(&[source], &support::options(chip)).unwrap();
        output.warnings.len()
    };
    let unrolled = "colour = vec3(pen); for (int n = 0; n < 3; n++) colour *= inks[n + 1];";
    assert_eq!(warnings("colour = inks[pen];", "rv770"), 1);
    assert_eq!(warnings("colour = inks[pen];", "pitcairn"), 0);
    assert_eq!(warnings(unrolled, "rv770"), 0);
}

#[test]
fn local_words_go_in_pairs() {
    let body = "layout(binding = 0, std430) buffer Data { uvec4 item[]; };
        shared uvec4 near[128];
        void main() {
            uint me = gl_LocalInvocationID.x;
            near[me] = item[me];
            barrier();
            item[me].xy = uvec2(near[me ^ 1].y, near[(me ^ 1) + 32].y);
        }";
    let si = compute(body, "pitcairn");
    let counts = ["ds_write2_b64", "ds_read2_b32", "ds_"].map(|name| si.count(name));
    assert_eq!(counts, [1, 1, 2], "{}", si.listing);
    let r600 = compute(body, "cypress");
    assert_eq!(
        (r600.count("LDS_WRITE_REL"), r600.count("LDS_WRITE")),
        (2, 2)
    );
}

#[test]
fn a_path_that_leaves_a_varying_unwritten_does_nothing() {
    let text = "#version 450
        layout(binding = 0) uniform Options { vec2 size; float wanted; };
        layout(location = 0) in vec4 corner;
        layout(location = 0) out vec4 taps;
        void main() {
            gl_Position = corner;
            if (wanted < 0.5) return;
            taps = vec4(corner.xy - 1.0 / size, corner.xy + 1.0 / size);
        }";
    let code = Code::of("test.vert", text, "pitcairn");
    let waste = ["v_mov", "v_cndmask", "s_branch"].map(|name| code.count(name));
    assert_eq!(waste, [0; 3], "{}", code.listing);
}

fn sampling(main: &str) -> Code {
    let text = format!(
        "#version 450
        layout(binding = 0) uniform sampler2D image;
        layout(location = 0) in vec2 at;
        layout(location = 0) out vec4 colour;
        void main() {{ {main} }}"
    );
    Code::of("test.frag", &text, "pitcairn")
}

#[test]
fn only_a_shader_that_discards_leaves_whole_quad_mode() {
    let sample = "colour = texture(image, at);";
    let plain = sampling(sample);
    assert_eq!((plain.count("s_wqm"), plain.count("exec")), (1, 1));
    let discarding = sampling(&format!("{sample} if (colour.a < 0.5) discard;"));
    assert_eq!(
        discarding.count("s_mov_b64 exec"),
        1,
        "{}",
        discarding.listing
    );
}

#[test]
fn a_size_at_a_constant_level_needs_no_query() {
    let queries = |level| {
        sampling(&format!("colour = vec4(textureSize(image, {level}), at);")).count("resinfo")
    };
    assert_eq!(["0", "2", "int(at.x)"].map(queries), [0, 0, 1]);
}

#[test]
fn samples_at_an_input_share_the_first_clause() {
    let text = "#version 450
        layout(binding = 0) uniform sampler2D first;
        layout(binding = 1) uniform sampler2D second;
        layout(location = 0) in vec2 at;
        layout(location = 0) out vec4 colour;
        void main() { colour = texture(first, at) * texture(second, at); }";
    let code = Code::of("test.frag", text, "rv770");
    assert_eq!(code.count(" TEX"), 1, "{}", code.listing);
}

#[test]
fn a_step_of_a_reduction_is_one_read_under_one_mask() {
    let text = "#version 450
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) buffer Data { float data[]; };
        shared float sums[64];
        void main() {
            uint i = gl_LocalInvocationIndex;
            sums[i] = data[i];
            barrier();
            if (i < 32u) sums[i] += sums[i + 32u];
            barrier();
            data[i] = sums[0];
        }";
    let code = Code::of("test.comp", text, "pitcairn");
    assert_eq!(code.count("ds_read2_b32"), 1, "{}", code.listing);
    assert_eq!(code.count("s_andn2"), 0, "{}", code.listing);
}
