//! The readers record each approximation and permission that a result rests on, and keep within the stated errors.
#![cfg(feature = "glsl")]

mod spirv_support;

use radsat_ir::Liberty;
use radsat_ir::read::{FloatMode, ReadOptions};
use radsat_read::spirv::Shader;
use spirv_support::*;

const STRICT: ReadOptions = ReadOptions {
    float: FloatMode::Strict,
    ..CYPRESS
};

fn shader(body: &str, options: &ReadOptions) -> Shader {
    read(
        "a.frag",
        &format!("uniform vec4 a; out float o; void main() {{ {body} }}"),
        options,
    )
}

fn taken(body: &str, options: &ReadOptions) -> Vec<Liberty> {
    shader(body, options)
        .function
        .liberties_taken()
        .into_iter()
        .collect()
}

/// Zero, the ends, even steps between them, and steps that shrink towards zero and towards the low end.
fn operands(low: f32, high: f32) -> impl Iterator<Item = f32> {
    let even = (0..=500).map(move |n| low + (high - low) * (n as f32 / 500.0));
    let shrinking = (0..1000)
        .map(move |n| high * 0.85f32.powi(n))
        .filter(|x| *x > 1e-30);
    even.chain(shrinking.flat_map(move |x| [x, -x, low + x]))
        .chain([0.0])
        .filter(move |x| (low..=high).contains(x))
}

#[test]
fn each_approximation_is_named_and_keeps_its_bound() {
    type Case = (&'static str, Liberty, fn(f64) -> f64, f32, f32);
    let cases: &[Case] = &[
        ("tan(a.x)", Liberty::Tan, f64::tan, -100.0, 100.0),
        ("asin(a.x)", Liberty::Asin, f64::asin, -1.0, 1.0),
        ("acos(a.x)", Liberty::Acos, f64::acos, -1.0, 1.0),
        ("atan(a.x)", Liberty::Atan, f64::atan, -1e30, 1e30),
        (
            "atan(a.x, a.x - 3)",
            Liberty::Atan,
            |x| x.atan2(x - 3.0),
            -8.0,
            8.0,
        ),
        ("sinh(a.x)", Liberty::Sinh, f64::sinh, -88.0, 88.0),
        ("cosh(a.x)", Liberty::Cosh, f64::cosh, -88.0, 88.0),
        ("tanh(a.x)", Liberty::Tanh, f64::tanh, -1e30, 1e30),
        ("asinh(a.x)", Liberty::Asinh, f64::asinh, -1e38, 1e38),
        ("acosh(a.x)", Liberty::Acosh, f64::acosh, 1.0, 1e38),
        ("atanh(a.x)", Liberty::Atanh, f64::atanh, -0.99999, 0.99999),
    ];
    for &(text, liberty, function, low, high) in cases {
        let shader = shader(&format!("o = {text};"), &STRICT);
        assert_eq!(Vec::from_iter(shader.function.liberties_taken()), [liberty]);
        let bound = liberty.bound().unwrap();
        for x in operands(low, high) {
            let found = f64::from(colour(&shader, &bits(&[x]))[0]);
            let wanted = function(x.into());
            let allowed = f64::from(bound.relative) * wanted.abs() + f64::from(bound.absolute);
            assert!(
                (found - wanted).abs() <= allowed,
                "{text} at {x}: {found}, not {wanted}"
            );
            assert_eq!(found == 0.0, wanted == 0.0, "{text} at {x}");
        }
    }
}

#[test]
fn a_liberty_counts_only_if_a_result_rests_on_it() {
    assert_eq!(
        taken("float unused = asin(a.x); o = acos(a.y);", &STRICT),
        [Liberty::Acos]
    );
    assert_eq!(
        taken(
            "for (int i = 1; i < 2; i++) o = a.x + 2 * asin(0.5 * i);",
            &STRICT
        ),
        [Liberty::Asin]
    );
    assert_eq!(
        taken("o = packHalf2x16(a.xy);", &PITCAIRN),
        [Liberty::PackTowardsZero]
    );
    assert_eq!(taken("o = packHalf2x16(a.xy);", &CYPRESS), []);
}

#[test]
fn mix_keeps_its_ends() {
    let body = "o = mix(a.x, a.y, a.z);";
    assert_eq!(
        (taken(body, &STRICT), taken(body, &CYPRESS)),
        (vec![], vec![])
    );
    for options in [STRICT, CYPRESS] {
        let shader = shader(body, &options);
        for [x, y, a, wanted] in [
            [1e8, 1.0, 1.0, 1.0],
            [1.0, 1e8, 0.0, 1.0],
            [-3e38, 3e38, 0.5, 0.0],
        ] {
            assert_eq!(colour(&shader, &bits(&[x, y, a])), [wanted]);
        }
    }
    assert_eq!(
        colour(&shader("o = mix(1e8, 1.0, a.x);", &CYPRESS), &bits(&[1.0])),
        [1.0]
    );
}
