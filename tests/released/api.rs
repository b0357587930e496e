//! A program written against the released library, which names every public item with its type.

use radsat::{
    CheckReport, Cost, CostFunction, CostModel, Counterexample, Emit, Error, Extractor, Float,
    FunctionCheck, FunctionReport, Grade, Judgement, Level, Location, Options, Output, Report,
    Source, Tally, Verdict,
};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Compiles only if the value has these fields, of these types.
macro_rules! has_fields {
    ($value:expr; $($field:ident: $type:ty),* $(,)?) => { $(let _: &$type = &$value.$field;)* };
}

struct Slots;

impl CostFunction for Slots {
    fn cost(&self, issued: &Tally, _registers: u32, _weighted: f64) -> f64 {
        has_fields!(issued; groups: f64, slots: f64, literals: f64, clauses: f64, controls: f64, fetches: f64,
            fetch_clauses: f64, instruction_weights: f64, bytes: f64);
        1000.0 * issued.slots
    }

    fn is_monotone(&self) -> bool {
        true
    }
}

fn released(name: &str) -> PathBuf {
    Path::new(super::RELEASED).join(name)
}

fn options() -> Options {
    let mut options = Options::new("redwood");
    has_fields!(options; target: String, emit: Emit, level: Level, float: Float, cost: Cost, model: Option<CostModel>,
        extractor: Option<Extractor>, assume: Vec<String>, time_limit: Option<Duration>, entry: Option<String>,
        defines: Vec<String>, include_dirs: Vec<PathBuf>, specialisations: BTreeMap<u32, u32>,
        rule_files: Vec<PathBuf>, proof_cache: Option<PathBuf>);
    let _ = (
        [Emit::Obj, Emit::Asm, Emit::Bin, Emit::Gsh],
        [Level::Greedy, Level::Search, Level::Exact],
    );
    let _ = (
        [Float::Source, Float::Strict, Float::Relaxed],
        [Cost::Cycles, Cost::Size, Cost::Registers],
    );
    let _ = [
        Extractor::TreeGreedy,
        Extractor::DagGreedy,
        Extractor::Annealing,
        Extractor::Exact,
    ];
    options.proof_cache = Some(env!("CARGO_TARGET_TMPDIR").into());
    options
}

#[test]
fn compiling_gives_the_released_fields() -> Result<(), Error> {
    let mut options = options();
    let model = CostModel::load(released("fitted.toml"))?.with("weights.slot", "2")?;
    assert_ne!(model.to_string(), CostModel::from(Cost::Cycles).to_string());
    options.model = Some(model.with_function(Slots));
    options.rule_files.push(released("found.rules"));
    let output: Output = radsat::compile(&[Source::load(released("add.ll"))?], &options)?;
    has_fields!(output; bytes: Vec<u8>, report: Report, dependencies: Vec<PathBuf>);
    has_fields!(output.report; schema: u32, target: String, functions: Vec<FunctionReport>);
    let function = &output.report.functions[0];
    has_fields!(function; name: String, cost: u64, lower_bound: u64, optimal: bool, cover_optimal: Option<bool>,
        verdict: Verdict, grade: Grade, assumptions: Vec<String>, saturated: bool, stop_reason: String,
        egraph_nodes: usize, groups: usize, slots: usize, registers: u8, stack: u8, offset: usize, size: usize,
        instructions: Option<usize>, scalar_registers: Option<u16>, wavefronts: Option<u32>,
        bindings: Option<Value>, state: Option<Value>);
    assert_eq!(
        (function.verdict, function.cost),
        (Verdict::Proved, 1000 * function.slots as u64)
    );
    assert!(
        function.grade == Grade::Exact
            && ![Grade::Relaxed, Grade::Approximate].contains(&function.grade)
    );
    Ok(())
}

#[test]
fn checking_gives_the_released_fields() -> Result<(), Error> {
    let binary = Source::load(released("add.o"))?;
    let check = |name| radsat::check(&Source::load(released(name))?, &binary, &options());
    let (right, wrong): (CheckReport, CheckReport) = (check("add.ll")?, check("sub.ll")?);
    has_fields!(right; schema: u32, target: String, functions: Vec<FunctionCheck>);
    has_fields!(right.functions[0]; name: String, judgement: Judgement, warnings: Vec<String>);
    assert_eq!((right.exit_status(), wrong.exit_status()), (0u8, 1u8));
    assert!(matches!(
        &right.functions[0].judgement,
        Judgement::Proved {
            grade: Grade::Exact,
            assumptions: _,
            ..
        }
    ));
    let example: &Counterexample = match &wrong.functions[0].judgement {
        Judgement::Refuted {
            reason: _,
            offset: _,
            counterexample: Some(example),
            ..
        } => example,
        Judgement::Undecided { reason, .. } => panic!("{reason}"),
        other => panic!("{other:?}"),
    };
    has_fields!(example; seed: u64, fill: String, lanes: usize, inputs: BTreeMap<String, Vec<String>>,
        memory: BTreeMap<String, BTreeMap<String, Vec<String>>>, expected: String, found: Option<String>,
        tolerance: Option<f32>);
    Ok(())
}

#[test]
fn an_error_has_the_released_fields() {
    let error =
        radsat::compile(&[Source::new("bad.ll", "define nonsense")], &options()).unwrap_err();
    let location: &Location = match &error {
        Error::Input {
            location,
            message: _,
        } => location,
        Error::Usage(message) | Error::Refuted(message) | Error::Undecided(message) => {
            panic!("{message}")
        }
        other => panic!("{other}"),
    };
    has_fields!(location; file: PathBuf, line: Option<u32>, column: Option<u32>);
    assert_eq!((error.exit_status(), location.line), (2, Some(1)));
}

#[test]
fn released_reports_open_whole() {
    fn reopened<T: serde::Serialize + serde::de::DeserializeOwned>(name: &str) {
        let data: Value = serde_json::from_slice(&std::fs::read(released(name)).unwrap()).unwrap();
        let opened: T = serde_json::from_value(data.clone()).unwrap();
        assert_eq!(
            super::lost_field(&data, &serde_json::to_value(opened).unwrap()),
            None,
            "{name}"
        );
    }
    ["add.json", "add-si.json", "tint.json"]
        .into_iter()
        .for_each(reopened::<Report>);
    ["proved.json", "refuted.json"]
        .into_iter()
        .for_each(reopened::<CheckReport>);
}
