//! Checks a binary from any compiler against its source.

mod report;

pub use report::{CheckReport, Counterexample, FunctionCheck, Judgement};

use crate::binaries::{self, Loaded};
use crate::source::{self, Unit};
use crate::{Emit, Error, Level, Options, Source, pipeline, proof};
use itertools::Itertools;
use radsat_egraph::{builtin_rules, saturate};
use radsat_ir::Function;
use radsat_ir::atomic::Update;
use radsat_ir::program::Stage;
use radsat_isa::Device;
use radsat_verify::foreign::{self, Binary, Subject};
use radsat_verify::{Basis, Replay};
use std::cell::LazyCell;
use std::time::{Duration, Instant};

/// For each function.
pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

/// The compiler's own rewriting, which offers the checker the values that permissions and axioms allow.
struct Rewriter<'a> {
    device: Device,
    options: &'a Options,
    time_limit: Duration,
}

impl Rewriter<'_> {
    /// The function with the atomics that the compiler selects, if any is another operation, and is proved exactly.
    fn with_selected_atomics(&self, function: &Function) -> Option<Function> {
        let atomics = |function: &Function| {
            let updates = function.effects().filter_map(Update::of);
            updates.map(|(update, _)| update.atomic).collect::<Vec<_>>()
        };
        let written = Some(atomics(function)).filter(|written| !written.is_empty())?;
        let budget = pipeline::budget(function, Level::Search);
        let mut graph = saturate(function, builtin_rules(), self.device, budget);
        graph.decided(function);
        let replay = radsat_verify::replay(function, &graph.certificate, builtin_rules()).ok()?;
        let is_new = replay.basis == Basis::default() && atomics(&replay.function) != written;
        (is_new && foreign::Rewriter::discharge(self, &replay).is_ok()).then_some(replay.function)
    }
}

impl foreign::Rewriter for Rewriter<'_> {
    fn replays(&self, function: &Function) -> impl Iterator<Item = Replay> {
        [Level::Search, Level::Greedy]
            .into_iter()
            .filter_map(|level| {
                let graph = saturate(
                    function,
                    builtin_rules(),
                    self.device,
                    pipeline::budget(function, level),
                );
                radsat_verify::replay(function, &graph.certificate, builtin_rules()).ok()
            })
    }

    fn discharge(&self, replay: &Replay) -> Result<(), String> {
        let prover = proof::prover(self.options.proof_cache.clone(), self.time_limit);
        proof::discharge(
            &prover,
            replay.obligations.iter().collect(),
            builtin_rules(),
        )
        .map_err(|error| error.to_string())
    }
}

/// With `runs_first` off, only the proof stands between a wrong binary and the verdict `proved`.
pub fn check(
    source: &Source,
    binary: &Source,
    options: &Options,
    runs_first: bool,
) -> Result<CheckReport, Error> {
    let device = options.resolved_target()?;
    if binary.is_program() {
        return Err(Error::input(
            binary.path(),
            "this is a source; the binary comes second",
        ));
    }
    if binary.bytes().is_empty() {
        return Err(Error::input(binary.path(), "it is empty"));
    }
    let loaded = binaries::load(binary.path(), binary.bytes(), Some(&options.target))?;
    let is_gsh = matches!(loaded, Loaded::R600 { gsh: Some(_), .. });
    let options = &Options {
        emit: if is_gsh { Emit::Gsh } else { options.emit },
        ..options.clone()
    };
    let (units, offered) = (
        source::read_unguarded(source, options, &mut Default::default())?,
        functions(&loaded, device),
    );
    let rewriter = Rewriter {
        device,
        options,
        time_limit: options.time_limit.unwrap_or(DEFAULT_TIME_LIMIT),
    };
    // radsat's own binary has the loops and accesses of the source after all of its passes. Only a function that is left
    // undecided needs that second reading.
    let optimised =
        LazyCell::new(|| source::read_optimised(source, options, &mut Default::default()));
    let check_one = |(place, unit): (usize, &Unit)| {
        let code = counterpart(unit, &offered, units.len() == 1, is_gsh)
            .map_err(|message| Error::input(binary.path(), message))?;
        let start = Instant::now();
        let attempt = |function: &Function, promised: Option<Function>| {
            let subject = Subject {
                function,
                promised: promised.as_ref(),
                binary: code,
                rules: builtin_rules(),
                time_limit: rewriter.time_limit.saturating_sub(start.elapsed()),
                runs_first,
            };
            FunctionCheck::new(function, foreign::check(&subject, &rewriter))
        };
        let as_read =
            |unit: &Unit| attempt(&unit.function, source::with_promises(source, unit, options));
        let first = as_read(unit);
        if !matches!(first.judgement, Judgement::Undecided { .. }) {
            return Ok(first);
        }
        let optimised = &optimised.as_ref().map_err(Error::clone)?[place];
        let second = match rewriter.with_selected_atomics(&optimised.function) {
            Some(function) => attempt(&function, None),
            None if unit.function.to_string() != optimised.function.to_string() => {
                as_read(optimised)
            }
            None => return Ok(first),
        };
        let is_proved = matches!(second.judgement, Judgement::Proved { .. });
        Ok(if is_proved { second } else { first })
    };
    let checks = units.iter().enumerate().map(check_one);
    Ok(CheckReport::new(
        device.name(),
        checks.collect::<Result<_, Error>>()?,
    ))
}

fn functions(loaded: &Loaded, device: Device) -> Vec<(&str, Binary<'_>)> {
    match (loaded, device) {
        (Loaded::R600 { binaries, .. }, Device::R600(target)) => binaries
            .iter()
            .map(|own| (&*own.name, Binary::R600(own, target)))
            .collect(),
        (Loaded::Si { binaries, chip }, _) => binaries
            .iter()
            .map(|own| (&*own.name, Binary::Si(own, chip)))
            .collect(),
        _ => Vec::new(),
    }
}

/// A function's code. Raw code has no name, and a `.gsh` names its programs by their stage.
fn counterpart<'a>(
    unit: &Unit,
    offered: &[(&str, Binary<'a>)],
    is_alone: bool,
    is_gsh: bool,
) -> Result<Binary<'a>, String> {
    let wanted = match unit.function.signature.stage {
        Stage::Vertex if is_gsh => "vertex0",
        Stage::Pixel if is_gsh => "pixel0",
        _ => &unit.function.name,
    };
    match (offered.iter().find(|own| own.0 == wanted), offered) {
        (Some(own), _) => Ok(own.1),
        (None, [only]) if is_alone && !is_gsh => Ok(only.1),
        _ => {
            let names = offered.iter().map(|own| format!("`{}`", own.0)).join(", ");
            Err(format!(
                "it has no function `{wanted}`, only {names}; --entry picks one of the source's"
            ))
        }
    }
}
