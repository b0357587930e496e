//! Whole shaders compile, are proved, and run in the simulator as their sources do in the interpreter.

mod support;

use radsat::{Float, Grade, Level, Source};
use radsat_corpus::{Comparison, Tolerance, files};
use radsat_ir::world::{Fill, World};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use support::{Case, options};

/// One lane keeps lanes from racing. The inputs are fixed, so rounding either flips a branch every time or never.
fn fault(path: &Path, chip: &str, float: Float) -> Option<String> {
    let mut options = options(chip);
    (options.float, options.level) = (
        float,
        if float == Float::Strict {
            Level::Greedy
        } else {
            Level::Search
        },
    );
    let units = radsat::internal::read(&Source::load(path).unwrap(), &options).unwrap();
    units.into_iter().find_map(|unit| {
        let case =
            Case::of(unit, &options).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let tolerance = if case.compiled.report.grade == Grade::Exact {
            Tolerance::Bits
        } else {
            Tolerance::Within(2e-3)
        };
        let Comparison::Differs(how) = case.compare(&World::new(3, 1, Fill::Colours), tolerance)
        else {
            return None;
        };
        Some(format!("{} on {chip}: {how}", path.display()))
    })
}

fn assert_all_agree(paths: &[PathBuf], chip: &str, float: Float) {
    let faults: Vec<String> = paths
        .par_iter()
        .filter_map(|path| fault(path, chip, float))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[cfg(feature = "glsl")]
#[test]
fn the_sample_shaders_agree() {
    let mut paths = radsat_corpus::shaders();
    assert!(paths.len() >= 20);
    assert_all_agree(&paths, "cypress", Float::Source);
    assert_all_agree(&paths, "cayman", Float::Strict);
    paths.retain(|path| path.extension().unwrap() != "comp");
    assert_all_agree(&paths, "rv730", Float::Strict);
}

#[cfg(feature = "glsl")]
#[test]
fn the_search_is_repeatable_and_beats_the_greedy_start() {
    let source = Source::new("pbr.vert", include_str!("../corpus/shaders/pbr.vert"));
    let compile = |level| {
        let mut options = options("cypress");
        options.level = level;
        radsat::compile(std::slice::from_ref(&source), &options).unwrap()
    };
    let (greedy, searched) = (compile(Level::Greedy), compile(Level::Search));
    assert!(searched.report.functions[0].cost < greedy.report.functions[0].cost);
    assert_eq!(compile(Level::Search).bytes, searched.bytes);
}

#[test_with::path(../shared/corpus)]
#[test]
fn a_sample_of_the_shared_shaders_agrees() {
    let every = std::env::var("RADSAT_EVERY").map_or(8, |text| text.parse().unwrap());
    let paths = files(Path::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../shared/corpus/shaders/spirv"
    )));
    assert!(!paths.is_empty(), "there is no shared corpus");
    let sample: Vec<_> = paths.into_iter().step_by(every).collect();
    [Float::Strict, Float::Source]
        .into_iter()
        .for_each(|float| assert_all_agree(&sample, "cypress", float));
}

#[cfg(feature = "glsl")]
#[test]
fn more_fetches_than_registers_are_issued_in_batches() {
    let taps: String = (0..150)
        .map(|n| format!("sum += texture(image, at + {n}.0) * {n}.5;\n"))
        .collect();
    let text = format!(
        "#version 450\nuniform sampler2D image; in vec2 at; out vec4 sum;\nvoid main() {{ sum = vec4(0);\n{taps}}}"
    );
    let mut options = options("cypress");
    options.level = Level::Greedy;
    let case = Case::new(&Source::new("taps.frag", text), &options);
    assert!(case.compiled.report.registers < 40);
    case.assert_agrees(Fill::Floats, Tolerance::Within(1e-4));
}

#[cfg(feature = "glsl")]
#[test]
fn an_initialiser_reaches_the_report_of_either_stage_with_a_warning() {
    let sources = [
        Source::new(
            "a.vert",
            "#version 450\nuniform float gain = 0.625; void main() { gl_Position = vec4(1); }",
        ),
        Source::new(
            "a.frag",
            "#version 450\nuniform float other, gain; out float o; void main() { o = gain; }",
        ),
    ];
    let mut options = options("rv730");
    options.emit = radsat::Emit::Gsh;
    let output = radsat::compile(&sources, &options).unwrap();
    let block = &output.report.functions[1].bindings.as_ref().unwrap()["uniform_blocks"][0];
    assert_eq!(
        block["initial"],
        serde_json::json!([0, 0.625f32.to_bits(), 0, 0])
    );
    assert!(
        matches!(&output.warnings[..], [one] if one.starts_with("a.vert: ") && one.contains("`gain`"))
    );
}
