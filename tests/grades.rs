//! What a reader approximates, or does by a permission, shows in the report.

mod support;

use radsat::{Float, Grade, Level, Source};
use support::{options, pixel_shader};

fn graded(source: Source, chip: &str, float: Float) -> (Grade, String) {
    let mut options = options(chip);
    (options.float, options.level) = (float, Level::Greedy);
    let function = radsat::compile(&[source], &options)
        .unwrap()
        .report
        .functions
        .remove(0);
    (function.grade, function.assumptions.join(" "))
}

#[cfg(feature = "glsl")]
#[test]
fn an_arcsine_is_approximate() {
    let text = "#version 450\nin float x; out float o; void main() { o = asin(x); }";
    let found = graded(Source::new("a.frag", text), "cypress", Float::Strict);
    assert_eq!(found, (Grade::Approximate, "sqrt asin".into()));
}

#[test]
fn a_division_by_a_constant_needs_no_estimate() {
    let text = pixel_shader("%r = fdiv fast float %a, 219.0", &["%r"]);
    let found = graded(Source::new("a.ll", text), "cypress", Float::Source);
    assert_eq!(found.0, Grade::Relaxed, "{found:?}");
}

#[test]
fn a_comparison_that_ignores_nan_is_relaxed() {
    for predicate in ["one", "ueq", "ult"] {
        let body = format!(
            "%t = fcmp nnan {predicate} float %a, %b\n%r = select i1 %t, float %c, float %d"
        );
        let source = |exported| Source::new("a.ll", pixel_shader(&body, &[exported]));
        assert_eq!(
            graded(source("%r"), "cypress", Float::Source),
            (Grade::Relaxed, "nnan".into())
        );
        assert_eq!(
            graded(source("%r"), "cypress", Float::Strict),
            (Grade::Exact, "".into())
        );
        assert_eq!(
            graded(source("%a"), "cypress", Float::Source),
            (Grade::Exact, "".into())
        );
    }
}

#[test]
fn a_division_from_recip_uint_says_so() {
    let body = "%x = bitcast float %a to i32\n%y = bitcast float %b to i32
                %q = udiv i32 %x, %y\n%r = bitcast i32 %q to float";
    let assumptions = |chip| {
        graded(
            Source::new("a.ll", pixel_shader(body, &["%r"])),
            chip,
            Float::Source,
        )
        .1
    };
    assert_eq!(assumptions("cypress"), "division recip-uint");
    assert_eq!(assumptions("cayman"), "division");
}
