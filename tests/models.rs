//! Cost models: their files, and that the search and its bound obey them.

mod folder;
mod support;

use folder::Folder;
use radsat::internal::{Unit, compile_si_function, with_large_stack};
use radsat::{
    Cost, CostFunction, CostModel, Extractor, FunctionReport, Level, Options, Source, Tally,
};
use radsat_corpus::random::{Choices, Floats, Recipe, Size};
use radsat_isa::Device;
use support::{Case, pixel_shader};

/// Lines of a file, without their headings: `weights.slot = 1`.
fn model(base: Cost, settings: &[&str]) -> CostModel {
    let set = |model: CostModel, line: &&str| {
        line.split_once(" = ")
            .map(|(key, value)| model.with(key, value))
            .unwrap()
    };
    settings.iter().try_fold(base.into(), set).unwrap()
}

fn options(model: CostModel) -> Options {
    let mut options = support::options("redwood");
    options.model = Some(model);
    options
}

fn compile(text: &str, model: CostModel) -> Case {
    Case::new(&Source::new("test.ll", text), &options(model))
}

fn report(text: &str, settings: &[&str]) -> FunctionReport {
    compile(text, model(Cost::Cycles, settings)).compiled.report
}

fn multiply_add() -> String {
    pixel_shader("%p = fmul float %a, 3.0\n%r = fadd float %p, %c", &["%r"])
}

/// Twelve texture reads that are summed in turn: one clause of them saves waits, and several save registers.
fn many_fetches() -> String {
    let step = |n: u32| {
        format!(
            "%u{n} = fadd float %a, {}.0\n%at{n} = insertelement <4 x float> zeroinitializer, float %u{n}, i32 0
             %t{n} = call <4 x float> @llvm.r600.tex(<4 x float> %at{n}, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 1, i32 1, i32 1)
             %s{} = fadd <4 x float> %s{n}, %t{n}\n",
            n + 2,
            n + 1
        )
    };
    let parts = (0..4).map(|n| format!("%x{n} = extractelement <4 x float> %s12, i32 {n}\n"));
    let body = format!(
        "%s0 = fadd <4 x float> %r0, %r1\n{}",
        String::from_iter((0..12).map(step).chain(parts))
    );
    pixel_shader(&body, &["%x0", "%x1", "%x2", "%x3"])
}

#[test]
fn a_file_of_schema_1_prices_every_part_of_a_program() {
    let model = CostModel::load(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/data/model-1.toml"
    ))
    .unwrap();
    let report = compile(&pixel_shader("%r = fmul float %a, 3.0", &["%r"]), model)
        .compiled
        .report;
    assert_eq!((report.size, report.registers), (32, 2));
    // A group, a slot, a literal, a clause, the bytes, the one register that is read, and the instruction.
    assert_eq!(report.cost, 100 + 10 + 3 + 1000 + 32 / 4 + 10000 + 7);
}

#[test]
fn a_file_extends_another_beside_it_and_prints_as_itself() {
    let folder = Folder::with(&[
        (
            "models/base.toml",
            "schema = 1\nextends = 'registers'\n[weights]\nslot = 2\nfetch = 3",
        ),
        (
            "models/top.toml",
            "\u{feff}schema = 1\r\nextends = 'base.toml'\r\n[weights]\r\nfetch = 4\r\n",
        ),
    ]);
    let text = CostModel::load(folder.path("models/top.toml"))
        .unwrap()
        .to_string();
    assert_eq!(
        text,
        model(Cost::Registers, &["weights.slot = 2", "weights.fetch = 4"]).to_string()
    );
    assert!(
        ["group = 8.0", "register = 128.0", "fetch = 4.0"]
            .iter()
            .all(|line| text.contains(line)),
        "{text}"
    );
    folder.write("flat.toml", &text);
    assert_eq!(
        CostModel::load(folder.path("flat.toml"))
            .unwrap()
            .to_string(),
        text
    );
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    let folder = Folder::with(&[
        ("a.ll", &multiply_add()),
        ("base.toml", "schema = 1\n\nflow.trips = -1"),
    ]);
    let cases = [
        ("[weights]\ngrup = 1", "m.toml:3:1: unknown field `grup`"),
        ("[wieghts]", "m.toml:2:2: unknown field `wieghts`"),
        (
            "[weights]\nslot = -1",
            "m.toml:3:8: expected a number from 0",
        ),
        (
            "[weights]\nslot = nan",
            "m.toml:3:8: expected a number from 0",
        ),
        (
            "[weights]\nslot = inf",
            "m.toml:3:8: expected a number from 0",
        ),
        ("[weights]\nslot = 'one'", "m.toml:3:8: invalid type"),
        (
            "[flow]\nuniform_arm = 1.5",
            "m.toml:3:15: expected a number from 0 to 1,",
        ),
        ("[occupancy]\nwavefronts = 0", "m.toml:3:14: "),
        (
            "[instructions]\nMULTIPLY = 1",
            "m.toml:3:1: `MULTIPLY` is not",
        ),
        (
            "objective = ['speed']",
            "m.toml:2:14: unknown variant `speed`",
        ),
        (
            "objective = ['bytes', 'bytes']",
            "m.toml:2:13: the objective names a measure twice",
        ),
        ("extends = 'fast'", "m.toml:2:11: `fast` is not a preset"),
        (
            "extends = 'm.toml'",
            "m.toml:2:11: models extend each other in a circle",
        ),
        ("extends = 'base.toml'", "base.toml:3:14: expected a number"),
    ];
    let headers = [
        ("schema = 2\nnew = 1", "m.toml:1:10: its schema is 2"),
        ("", "must start with `schema = 1`"),
    ];
    let cases = cases.map(|(text, cause)| (format!("schema = 1\n{text}"), cause));
    for (text, cause) in cases
        .into_iter()
        .chain(headers.map(|(text, cause)| (text.into(), cause)))
    {
        folder.write("m.toml", text);
        folder.refuses("compile a.ll --target redwood --cost m.toml", cause);
    }
    folder.refuses(
        "compile a.ll --target redwood --cost speed",
        "neither a file nor a preset (time, cycles, size, registers)",
    );
}

#[test]
fn an_instructions_weight_steers_every_extractor_and_the_bound() {
    for extractor in [
        Extractor::TreeGreedy,
        Extractor::DagGreedy,
        Extractor::Annealing,
        Extractor::Exact,
    ] {
        let opcodes = |weight| {
            let mut options = options(model(Cost::Cycles, &[weight]));
            options.extractor = Some(extractor);
            Case::new(&Source::new("test.ll", multiply_add()), &options).opcodes()
        };
        assert_eq!(
            opcodes("instructions.MULADD_IEEE = 1"),
            ["MULADD_IEEE"],
            "{extractor:?}"
        );
        assert_eq!(
            opcodes("instructions.MULADD_IEEE = 100"),
            ["MUL_IEEE", "ADD"],
            "{extractor:?}"
        );
    }
    let floor = pixel_shader("%r = call float @llvm.floor.f32(float %a)", &["%r"]);
    let (plain, dear) = (
        report(&floor, &[]),
        report(&floor, &["instructions.FLOOR = 100"]),
    );
    assert_eq!(
        (dear.cost, dear.lower_bound),
        (plain.cost + 100, plain.lower_bound + 100)
    );
}

#[test]
fn the_order_of_measures_decides_between_registers_and_cycles() {
    let ordered = |order| {
        report(
            &many_fetches(),
            &["weights.register = 0", "occupancy.wavefronts = 1", order],
        )
    };
    let (fast, lean) = (
        ordered("objective = ['cost', 'registers']"),
        ordered("objective = ['registers', 'cost']"),
    );
    assert!(
        lean.registers < fast.registers && fast.cost < lean.cost,
        "{fast}\n{lean}"
    );
    let budget = (lean.registers + fast.registers) / 2;
    let between = ordered(&format!("occupancy.budget = {budget}"));
    assert!(
        between.registers <= budget && between.cost < lean.cost,
        "{between}\n{lean}"
    );
}

#[test]
fn the_front_trades_registers_for_cost() {
    let folder = Folder::with(&[
        ("a.ll", &many_fetches()),
        (
            "m.toml",
            "schema = 1\nextends = 'cycles'\noccupancy.wavefronts = 1",
        ),
    ]);
    let answer: serde_json::Value =
        serde_json::from_str(&folder.ok("pareto a.ll --target redwood --cost m.toml -O1 --json"))
            .unwrap();
    let point =
        |point: &serde_json::Value| ["registers", "cost"].map(|name| point[name].as_u64().unwrap());
    let front: Vec<_> = answer["front"]
        .as_array()
        .unwrap()
        .iter()
        .map(point)
        .collect();
    assert!(
        front.len() >= 3 && front.is_sorted_by(|a, b| a[0] < b[0] && a[1] > b[1]),
        "{front:?}"
    );
}

struct Function(fn(&Tally) -> f64, bool);

impl CostFunction for Function {
    fn cost(&self, issued: &Tally, _: u32, _: f64) -> f64 {
        self.0(issued)
    }

    fn is_monotone(&self) -> bool {
        self.1
    }
}

#[test]
fn a_function_takes_the_place_of_the_weights() {
    let with = |function| CostModel::from(Cost::Cycles).with_function(function);
    let wants_two = compile(
        &multiply_add(),
        with(Function(
            |issued| 5.0 + 50.0 * (issued.groups - 2.0).abs(),
            false,
        )),
    );
    let FunctionReport {
        groups,
        cost,
        lower_bound,
        optimal,
        ..
    } = wants_two.compiled.report;
    assert_eq!((groups, cost, lower_bound, optimal), (2, 5, 0, false));
    let squared = compile(
        &multiply_add(),
        with(Function(|issued| (issued.groups + 2.0).powi(2), true)),
    )
    .compiled
    .report;
    assert_eq!(
        (squared.cost, squared.lower_bound, squared.optimal),
        (9, 9, true)
    );
    for broken in [Function(|_| f64::NAN, false), Function(|_| -1.0, true)] {
        let error = radsat::compile(
            &[Source::new("a.ll", multiply_add())],
            &options(with(broken)),
        )
        .unwrap_err();
        assert!(error.to_string().contains("not finite"), "{error}");
    }
}

#[test]
fn a_model_that_prices_nothing_on_the_chip_is_refused() {
    let folder = Folder::with(&[(
        "a.frag",
        "#version 450\nin float x; out float o; void main() { o = x * x; }",
    )]);
    let refused = [
        ("", "redwood"),
        ("instructions.FMA = 3", "rv770"),
        ("weights.register = 1\noccupancy.free = 200", "cypress"),
        ("weights.clause = 16", "tahiti"),
    ];
    for (settings, chip) in refused {
        folder.write("m.toml", format!("schema = 1\n{settings}"));
        folder.refuses(
            &format!("compile a.frag --target {chip} --cost m.toml"),
            &format!("prices nothing on {chip}"),
        );
    }
    for settings in [
        "instructions.FMA = 3",
        "objective = ['groups']",
        "weights.clause = 16",
    ] {
        folder.write("m.toml", format!("schema = 1\n{settings}"));
        folder.ok("compile a.frag --target cypress --cost m.toml");
    }
}

/// Any weights and frequencies, some of them zero.
fn random_model(random: &mut fastrand::Rng) -> CostModel {
    let weights = [
        "group",
        "slot",
        "literal",
        "clause",
        "control",
        "fetch",
        "fetch_latency",
        "byte",
        "register",
    ];
    let instructions = [
        "MOV",
        "ADD",
        "MUL_IEEE",
        "MULADD_IEEE",
        "ADD_INT",
        "AND_INT",
        "CNDE_INT",
        "DOT4_IEEE",
        "v_mov_b32",
        "v_add_f32",
        "v_mac_f32",
        "s_and_b32",
    ];
    let keys = weights
        .map(|name| format!("weights.{name}"))
        .into_iter()
        .chain(["flow.trips".into()]);
    let keys = keys.chain(instructions.map(|name| format!("instructions.{name}")));
    let mut lines: Vec<_> = keys
        .map(|key| format!("{key} = {}", [0.0, 0.5, 3.0, 40.0][random.usize(..4)]))
        .collect();
    lines.extend(["uniform", "divergent"].map(|kind| {
        format!(
            "flow.{kind}_arm = {}",
            random.choice([0.0, 0.25, 1.0]).unwrap()
        )
    }));
    lines.push(format!(
        "objective = ['{}']",
        random
            .choice(["cost", "cost", "bytes", "registers", "groups"])
            .unwrap()
    ));
    model(
        Cost::Size,
        &Vec::from_iter(lines.iter().map(String::as_str)),
    )
}

/// The extractors share an e-graph and so a bound, which none of their results may beat.
#[test]
fn random_programs_are_proved_and_bounded_under_random_models() {
    for seed in 0..std::env::var("RADSAT_MODELS").map_or(30, |count| count.parse().unwrap()) {
        let mut options = options(random_model(&mut fastrand::Rng::with_seed(seed)));
        options.target = (*support::CHIPS.get(seed as usize % 6).unwrap_or(&"tahiti")).into();
        options.level = Level::Greedy;
        let recipe = Recipe {
            size: Size::Medium,
            floats: Floats::Strict,
        };
        let function = recipe.program(
            Device::named(&options.target).unwrap().features(),
            &mut Choices::seeded(seed),
        );
        let annealing = (seed % 8 == 2).then_some(Extractor::Annealing);
        for extractor in [
            Extractor::TreeGreedy,
            Extractor::DagGreedy,
            Extractor::Exact,
        ]
        .into_iter()
        .chain(annealing)
        {
            options.extractor = Some(extractor);
            let unit = Unit {
                file: "random".into(),
                function: function.clone(),
                interface: None,
            };
            let rules = radsat_egraph::builtin_rules();
            let report = match Device::named(&options.target).unwrap() {
                Device::R600(_) => Case::of(unit, &options).map(|case| case.compiled.report),
                Device::Si(chip) => {
                    with_large_stack(|| compile_si_function(&unit, rules, &options, chip, 0))
                        .map(|it| it.report)
                }
            };
            let report =
                report.unwrap_or_else(|error| panic!("seed {seed}, {extractor:?}: {error}"));
            assert!(
                report.lower_bound <= report.cost,
                "seed {seed}, {extractor:?}: {report}"
            );
            assert_eq!(
                report.cover_optimal.is_some(),
                extractor == Extractor::Exact
            );
        }
    }
}

const SQUARE: &str =
    "define amdgpu_ps float @main(float %a) {\n%r = fmul float %a, %a\nret float %r\n}";

#[test]
fn a_setting_that_means_nothing_on_the_chip_draws_a_warning() {
    let folder = Folder::with(&[
        ("tahiti/a.ll", SQUARE),
        ("redwood/a.ll", &multiply_add()),
        (
            "base.toml",
            "schema = 1\nweights.group = 2000\nweights.fetch = 1",
        ),
    ]);
    let cases = [
        ("tahiti", "weights.literal = 1", "`weights.literal`"),
        ("tahiti", "weights.clause = 16", "`weights.clause`"),
        ("tahiti", "weights.control = 1", "`weights.control`"),
        ("tahiti", "weights.fetch = 1", "`weights.fetch`"),
        ("tahiti", "occupancy.free = 3", "`occupancy.free`"),
        ("tahiti", "instructions.ADD = 1", "`instructions.ADD`"),
        ("tahiti", "objective = ['clauses']", "objective `clauses`"),
        (
            "redwood",
            "instructions.v_add_f32 = 1",
            "`instructions.v_add_f32`",
        ),
    ];
    for (chip, line, setting) in cases {
        let compile = |cost| {
            folder.ok(&format!(
                "compile {chip}/a.ll --target {chip} --cost {cost} -o a.o"
            ))
        };
        folder.write("m.toml", format!("schema = 1\nextends = 'cycles'\n{line}"));
        let warning = format!("warning: the cost model's {setting} means nothing on {chip}\n");
        let text = compile("m.toml");
        assert!(text.contains(&warning), "{text}");
        assert_eq!(text.replace(&warning, ""), compile("cycles"));
    }
    folder.write("m.toml", "schema = 1\nextends = 'base.toml'");
    for command in [
        "compile tahiti/a.ll",
        "pareto tahiti/a.ll",
        "egraph tahiti/a.ll",
        "explain tahiti/a.ll",
        "bench tahiti --no-baseline --out out",
    ] {
        let text = folder.ok(&format!("{command} --target tahiti --cost m.toml"));
        assert_eq!(
            text.matches("`weights.fetch` means nothing").count(),
            1,
            "{text}"
        );
        assert!(
            !command.starts_with("compile") || text.contains("cost 1000,"),
            "{text}"
        );
    }
}

fn on_tahiti(text: &str, model: CostModel, extractor: Extractor) -> (FunctionReport, String) {
    let mut options = options(model);
    (options.target, options.emit) = ("tahiti".into(), radsat::Emit::Asm);
    options.extractor = Some(extractor);
    let mut output = radsat::compile(&[Source::new("a.ll", text)], &options).unwrap();
    assert_eq!(output.warnings, [""; 0]);
    let listing = String::from_utf8(output.bytes).unwrap();
    (output.report.functions.remove(0), listing)
}

#[test]
fn an_instructions_weight_steers_every_extractor_on_southern_islands() {
    let text = "define amdgpu_ps float @main(float %a, float %b, float %c) {
                    %p = fmul fast float %a, %b
                    %r = fadd fast float %p, %c
                    ret float %r
                }";
    for extractor in [
        Extractor::TreeGreedy,
        Extractor::DagGreedy,
        Extractor::Annealing,
        Extractor::Exact,
    ] {
        let multiplies = |weight| {
            let lines = ["v_mad_f32", "v_mac_f32", "v_fma_f32"]
                .map(|it| format!("instructions.{it} = {weight}"));
            let model = model(Cost::Cycles, &lines.each_ref().map(String::as_str));
            on_tahiti(text, model, extractor).1.contains("v_mul_f32")
        };
        assert_eq!([0, 1000].map(multiplies), [false, true], "{extractor:?}");
    }
}

/// Twelve loads that are summed in turn: issuing them together hides their latency, and takes registers.
fn many_loads() -> String {
    let step = |n: u32| {
        format!(
            "%t{n} = call <4 x float> @llvm.amdgcn.raw.buffer.load.format.v4f32(<4 x i32> %d, i32 %at, i32 {}, i32 0)
             %s{} = fadd <4 x float> %s{n}, %t{n}\n",
            4 * n,
            n + 1
        )
    };
    format!(
        "define amdgpu_ps <4 x float> @main(<4 x i32> inreg %d, i32 %at, <4 x float> %s0) {{\n{}ret <4 x float> %s12\n}}",
        String::from_iter((0..12).map(step))
    )
}

#[test]
fn southern_islands_obeys_orders_budgets_and_functions() {
    let compile = |model| on_tahiti(&many_loads(), model, Extractor::Annealing).0;
    let with = |line: &str| compile(model(Cost::Cycles, &["weights.register = 0", line]));
    let (fast, lean) = (
        with("objective = ['cost']"),
        with("objective = ['registers']"),
    );
    assert!(
        lean.registers < fast.registers && fast.cost < lean.cost,
        "{fast}\n{lean}"
    );
    let budget = (lean.registers + fast.registers) / 2;
    let between = with(&format!("occupancy.budget = {budget}"));
    assert!(
        between.registers <= budget && between.cost < lean.cost,
        "{between}\n{lean}"
    );
    let sized = compile(CostModel::from(Cost::Cycles).with_function(Function(
        |issued| issued.bytes + 1000.0 * issued.fetches,
        true,
    )));
    assert_eq!(sized.cost, sized.size as u64 + 12_000);
    assert!(0 < sized.lower_bound && sized.lower_bound <= sized.cost);
}
