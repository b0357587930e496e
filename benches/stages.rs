//! Times each stage, on the sample shaders, on one shader at two sizes, and on chains of branches and of early returns at four.
//! Run it with `cargo bench`.

use radsat::internal::{Stage, profiled};
use radsat::{Level, Options, Source};
use std::time::Duration;

/// With so many lights, the made-up shader is about as long as the longest of the games' shaders.
const LIGHTS: usize = 20;

fn lit_by(lights: usize) -> Source {
    let light = |n: usize| {
        format!(
            "{{ vec3 to = lights[{0}].xyz - position; float far = dot(to, to); vec3 l = to * inversesqrt(far);
               float shine = pow(max(dot(n, normalize(l + v)), 0.0), lights[{0}].w);
               sum += lights[{1}].rgb * (base * max(dot(n, l), 0.0) + shine) / (1.0 + far * lights[{1}].w); }}\n",
            2 * n,
            2 * n + 1
        )
    };
    let text = format!(
        "#version 450
         layout(binding = 0) uniform Scene {{ vec4 lights[{}]; }};
         layout(binding = 1) uniform sampler2D albedo;
         layout(location = 0) in vec3 position; layout(location = 1) in vec3 normal; layout(location = 2) in vec2 uv;
         layout(location = 0) out vec4 colour;
         void main() {{
             vec3 n = normalize(normal), v = normalize(-position), base = texture(albedo, uv).rgb, sum = vec3(0.0);
             {}
             colour = vec4(sum, 1.0);
         }}",
        2 * lights,
        (0..lights).map(light).collect::<String>()
    );
    Source::new("lights.frag", text)
}

/// What each step of a chain does, by the chain's name.
const CHAINS: [(&str, &str); 2] = [
    (
        "branches",
        "if (a.x > u[N].x) a += textureLod(t, a.yz, 0.0); else a.x *= u[N].y;",
    ),
    ("returns", "if (a.x > u[N].x) return a; a = a * u[N] + 0.5;"),
];

fn chain(step: &str, steps: usize) -> Source {
    let text = format!(
        "#version 450
         layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;
         layout(binding = 0) uniform sampler2D t; layout(binding = 1) uniform U {{ vec4 u[{steps}]; }};
         vec4 f() {{ vec4 a = v; {} return a; }}
         void main() {{ o = f(); }}",
        (0..steps).map(|n| step.replace('N', &n.to_string()) + "\n").collect::<String>()
    );
    Source::new("chain.frag", text)
}

/// The most memory that the process has held, where the system says.
fn peak_megabytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM"))?;
    Some(line.split_whitespace().nth(1)?.parse::<u64>().ok()? / 1024)
}

fn measure(name: &str, sources: &[Source], chip: &str, level: Level) {
    let mut options = Options::new(chip);
    options.level = level;
    let profile = profiled(&mut options);
    let compile = |source| {
        radsat::compile(std::slice::from_ref(source), &options)
            .expect("it compiles")
            .report
    };
    let slots: usize = sources
        .iter()
        .flat_map(|source| compile(source).functions)
        .map(|function| function.slots)
        .sum();
    let times = Stage::ALL.map(|stage| profile.time(stage));
    print!("{name:12} {chip:9} {:7} {slots:6}", format!("{level:?}"));
    times
        .iter()
        .chain([&times.iter().sum::<Duration>()])
        .for_each(|time| print!(" {:8}", time.as_millis()));
    println!(" {:7}", peak_megabytes().unwrap_or(0));
}

fn main() {
    let samples: Vec<Source> = radsat_corpus::shaders()
        .iter()
        .map(|path| Source::load(path).expect("it is there"))
        .collect();
    println!("Milliseconds. `prove` is long until the proof cache is warm.");
    print!("{:12} {:9} {:7} {:>6}", "shaders", "chip", "level", "slots");
    Stage::ALL
        .map(Stage::name)
        .iter()
        .chain([&"total".into()])
        .for_each(|name| print!(" {name:>8}"));
    println!(" peak MB");
    for (chip, level) in
        itertools::iproduct!(["cypress", "pitcairn"], [Level::Greedy, Level::Search])
    {
        measure("samples", &samples, chip, level);
    }
    for (lights, chip) in itertools::iproduct!([LIGHTS, 10 * LIGHTS], ["pitcairn", "cypress"]) {
        measure(
            &format!("{lights} lights"),
            &[lit_by(lights)],
            chip,
            Level::Search,
        );
    }
    let settings = itertools::iproduct!(
        CHAINS,
        ["cypress", "pitcairn"],
        [Level::Greedy, Level::Search],
        [75, 150, 300, 600]
    );
    for ((name, step), chip, level, steps) in settings {
        measure(
            &format!("{steps} {name}"),
            &[chain(step, steps)],
            chip,
            level,
        );
    }
}
