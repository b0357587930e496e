//! At default flags, a shader that is finite as written gives no NaN or infinity on ordinary inputs.
//!
//! `RADSAT_FORMULAS=0..5000` tries other random formulas.
#![cfg(feature = "glsl")]

mod support;

use itertools::Itertools;
use radsat::internal::{compile_si_function, read, with_large_stack};
use radsat::{Float, Level, Source};
use radsat_corpus::{run_binary, run_si_binary};
use radsat_ir::Input;
use radsat_ir::world::{Fill, World};
use rayon::prelude::*;
use support::{Case, options};

const LANES: usize = 64;
const CHIPS: [&str; 2] = ["cypress", "tahiti"];

/// The words of `a`, `b` and `c`, for each lane.
type Inputs = Vec<[f32; 12]>;

/// What each lane writes to `o`, one after the other, if `main` has this body and `vec4`s `a`, `b` and `c` to read.
/// A killed lane gives NaN.
fn colours(body: &str, chip: &str, float: Float, inputs: &Inputs) -> Vec<f32> {
    let declare = |(name, n)| format!("layout(location = {n}) flat in vec4 {name};\n");
    let declarations = ["a", "b", "c"].iter().zip(0..).map(declare).join("");
    let source = Source::new(
        "a.frag",
        format!("#version 450\n{declarations}out vec4 o; void main() {{ {body} }}"),
    );
    let mut options = options(chip);
    options.float = float;
    options.level = if float == Float::Strict {
        Level::Greedy
    } else {
        Level::Search
    };
    let unit = read(&source, &options).unwrap().remove(0);

    let mut world = World::new(0, inputs.len(), Fill::Floats);
    for (lane, n) in (0..inputs.len()).cartesian_product(0..12u8) {
        let attribute = Input::Attribute {
            index: n / 4,
            channel: n % 4,
        };
        world
            .inputs
            .insert((lane, attribute), inputs[lane][usize::from(n)].to_bits());
    }
    world.prepare(&unit.function);
    if let Some(chip) = radsat_isa::si::Chip::named(chip) {
        let rules = radsat_egraph::builtin_rules();
        let compiled =
            with_large_stack(|| compile_si_function(&unit, rules, &options, chip, 0)).unwrap();
        run_si_binary(&unit.function, &compiled.binary, chip, &mut world).unwrap();
    } else {
        let case = Case::of(unit, &options).unwrap();
        run_binary(
            &case.unit.function,
            &case.compiled.binary,
            case.chip,
            &mut world,
        )
        .unwrap();
    }
    let mut colours = vec![f32::NAN; 4 * inputs.len()];
    for (&(lane, _, _, channel), &bits) in &world.outcome.exports {
        colours[4 * lane + channel] = f32::from_bits(bits);
    }
    colours
}

/// Inputs on which only the code of this mode is not finite. Strict code stands for the source, since it approximates
/// the same functions.
fn fault(body: &str, chip: &str, float: Float, seed: u64) -> Option<String> {
    let inputs = ordinary_inputs(seed);
    let [written, found] = [Float::Strict, float].map(|float| colours(body, chip, float, &inputs));
    let n = (0..4 * LANES).find(|&n| written[n].is_finite() && !found[n].is_finite())?;
    Some(format!(
        "{} for {} in channel {} on {chip}, at {:?}\n{body}",
        found[n],
        written[n],
        n % 4,
        inputs[n / 4]
    ))
}

/// Each lane draws its words from two or three values, so many are equal. Some of the values round when added.
fn ordinary_inputs(seed: u64) -> Inputs {
    const VALUES: [f32; 14] = [
        0.0, 0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 0.75, 0.1, 0.3, -0.7, 3.0, -5.0, 100.3,
    ];
    let mut random = fastrand::Rng::with_seed(seed);
    let mut lane = |n: usize| {
        let few = [0; 4].map(|_| VALUES[random.usize(..VALUES.len())]);
        let mut words = [0; 12].map(|_| few[random.usize(..2 + n % 3)]);
        if n.is_multiple_of(4) {
            words.copy_within(..4, 4);
        }
        words
    };
    (0..LANES).map(&mut lane).collect()
}

const EPSILON_GUARD: &str = "o = vec4(normalize(a.xyz - b.xyz + 1e-8), 0);";
const EPSILON_RATIO: &str = "o = (a - b) / (a - b + 1e-8);";
const POWER_OF_ZERO: &str = "o = vec4(pow(max(dot(a.xyz, b.xyz), 0.0), 1.0 + c.x * c.y));";
const RAY_BOX: &str =
    "vec3 m = 1.0 / b.xyz, t0 = (vec3(-1) - a.xyz) * m, t1 = (vec3(1) - a.xyz) * m;
    vec3 near = min(t0, t1), far = max(t0, t1);
    o = vec4(max(max(near.x, near.y), near.z), min(min(far.x, far.y), far.z), 0, 0);";

#[test]
fn the_usual_idioms_give_their_values() {
    let (equal, third) = ([0.75; 12], 1.0 / 3f32.sqrt());
    let facing_away = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, -1.0, 0.0, 8.0, 0.0, 0.0, 0.0];
    let parallel = [
        0.25, -0.25, -5.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0,
    ];
    let cases = [
        (
            EPSILON_GUARD,
            Float::Source,
            equal,
            [third, third, third, 0.0],
        ),
        (EPSILON_RATIO, Float::Source, equal, [0.0; 4]),
        (
            "o = mix(vec4(1e8), a, b / 0.75);",
            Float::Source,
            equal,
            [0.75; 4],
        ),
        ("o = a - b + 1e-8;", Float::Source, equal, [1e-8; 4]),
        (RAY_BOX, Float::Source, parallel, [4.0, 6.0, 0.0, 0.0]),
        (POWER_OF_ZERO, Float::Source, facing_away, [0.0; 4]),
        // The infinity is the lowering's own, so no promise of the user's covers it.
        (POWER_OF_ZERO, Float::Relaxed, facing_away, [0.0; 4]),
    ];
    for ((body, float, inputs, wanted), chip) in cases.into_iter().cartesian_product(CHIPS) {
        let found = colours(body, chip, float, &vec![inputs]);
        let is_near = |(found, wanted): (&f32, f32)| (found - wanted).abs() <= 1e-6 * wanted.abs();
        assert!(
            found.iter().zip(wanted).all(is_near),
            "{body} on {chip}: {found:?}"
        );
    }
}

#[test]
fn other_idioms_stay_finite() {
    let idioms = [
        "o = log(a * b - a * c + 1e-6);",
        "o = a / (a - b + c) + sqrt(a * a - b * b);",
        "o = 1.0 / mix(a * 1e8, b, c);",
        "o = min((a + 1.0) * (1.0 / b), 10.0);",
        "o = exp(-1.0 / abs(a)) * (b + 2.0) + exp(-1.0 / (0.0 - (a - b)));",
        "vec3 n = normalize(a.xyz); o = vec4(n.x == n.x ? n * 0.0 + n : vec3(0), 1);",
        "o = vec4(0); for (float i = 0.0; i < c.x; i++) o += 1.0 / (a - b + i + 1e-7);",
        "float d = a.x - b.x + a.y - b.y; if (a.x + a.y - b.y - b.x <= 0.0) discard; o = c / d;",
        "o = a * 1e20 * b * 1e20;",
        "o = 1.0 / (1.0 + exp(-200.0 * a)) * (b - 1.0);",
    ];
    let cases = idioms.into_iter().cartesian_product(CHIPS).collect_vec();
    let faults: Vec<_> = cases
        .par_iter()
        .filter_map(|(body, chip)| fault(body, chip, Float::Source, 1))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn relaxed_floats_keep_the_whole_freedom() {
    assert!(fault(RAY_BOX, "cypress", Float::Relaxed, 1).is_some());
}

/// A formula of floats, in which poles, guards and cancellations are common.
fn formula(random: &mut fastrand::Rng, depth: u32) -> String {
    const LEAVES: [&str; 14] = [
        "a.x", "a.x", "a.y", "a.z", "b.x", "b.x", "b.y", "c.x", "c.y", "t", "t", "1.0", "0.3",
        "2.0",
    ];
    const FORMS: [&str; 32] = [
        "@ + @",
        "@ + @",
        "@ - @",
        "@ - @",
        "@ - @ + @",
        "@ * @",
        "@ * @",
        "@ * @ + @",
        "@ - @ + 1e-8",
        "1.0 - @",
        "-@",
        "@ / @",
        "@ / @",
        "1.0 / @",
        "@ * 0.0",
        "sqrt(@)",
        "inversesqrt(@)",
        "log2(@)",
        "exp2(@)",
        "abs(@)",
        "pow(max(@, 0.0), @)",
        "min(@, @)",
        "max(@, @)",
        "max(@, 1e-5)",
        "clamp(@, 0.0, 1.0)",
        "mix(@, @, @)",
        "step(@, @) * @",
        "@ > @ ? @ : @",
        "length(vec2(@, @))",
        "normalize(vec2(@, @)).x",
        "smoothstep(@, @, @)",
        "fract(@)",
    ];
    if depth == 0 || random.u8(..6) == 0 {
        return LEAVES[random.usize(..LEAVES.len())].into();
    }
    let mut parts = FORMS[random.usize(..FORMS.len())].split('@');
    let first = parts.next().unwrap().to_string();
    format!(
        "({})",
        parts.fold(first, |text, part| text
            + &formula(random, depth - 1)
            + part)
    )
}

#[test]
fn random_formulas_stay_finite() {
    let range = std::env::var("RADSAT_FORMULAS").unwrap_or("0..40".into());
    let (first, end) = range
        .split("..")
        .map(|bound| bound.parse::<u64>().unwrap())
        .collect_tuple()
        .unwrap();
    let of_seed = |seed: u64| {
        let mut random = fastrand::Rng::with_seed(seed);
        let [shared, x, y, z] = [2, 3, 3, 2].map(|depth| formula(&mut random, depth));
        let body = format!("float t = c.z; t = {shared}; o = vec4({x}, {y}, {z}, 0);");
        fault(&body, CHIPS[seed as usize % 2], Float::Source, seed)
            .map(|fault| format!("seed {seed}: {fault}"))
    };
    let faults: Vec<_> = (first..end).into_par_iter().filter_map(of_seed).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
