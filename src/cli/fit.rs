//! `radsat fit`.

use super::binaries::{self, Loaded};
use super::compiling::Costing;
use super::files;
use crate::{CostModel, Error, Location};
use itertools::Itertools;
use radsat_corpus::count::{self, Flow, Issued};
use radsat_corpus::fit::{Fit, Sample, fit};
use radsat_corpus::spreadsheet::{self, Measurement};
use radsat_corpus::statistics::rank_correlation;
use radsat_extract::{Objective, Tally};
use radsat_isa::Device;
use std::path::PathBuf;

/// Bytes and single instructions go too closely with these to be told apart, so their weights stay as they are.
const FITTED: [&str; 8] = [
    "group",
    "slot",
    "literal",
    "clause",
    "control",
    "fetch",
    "fetch_latency",
    "register",
];
/// Fewer measurements than this for each weight would fit anything.
const SAMPLES_PER_WEIGHT: usize = 2;

#[derive(clap::Args)]
#[command(mut_arg("cost", |cost| cost.default_value("cycles")))]
#[command(after_help = "Examples:
  radsat fit cycles.csv --cost cycles")]
pub struct Arguments {
    /// A CSV with the columns `binary`, a path from the CSV's folder, and `cycles`.
    #[arg(value_name = "MEASUREMENTS")]
    input: PathBuf,
    /// The column of measurements; `simulated` is the one that `bench --simulate` writes.
    #[arg(long, value_name = "NAME", default_value = "cycles")]
    column: String,
    /// The chip; an ELF object names its own.
    #[arg(long, value_name = "CHIP")]
    target: Option<String>,
    #[command(flatten)]
    costing: Costing,
    /// Write the model with the fitted weights.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// A measured binary: what each of its functions issues, and its registers.
struct Measured {
    chip: Device,
    functions: Vec<(Tally, u32)>,
    cycles: f64,
}

impl Measured {
    fn load(
        measurement: &Measurement,
        target: Option<&str>,
        objective: &Objective,
    ) -> Result<Measured, Error> {
        let path = &measurement.binary;
        let file = files::load(path)?;
        let chip = match binaries::load(path, file.bytes(), target)? {
            Loaded::R600 { gsh: Some(_), .. } => {
                return Err(Error::input(path, "a .gsh holds several programs"));
            }
            Loaded::R600 { chip, .. } => chip.into(),
            Loaded::Si { chip, .. } => Device::Si(chip),
        };
        // The bytes do not say which branches are uniform.
        let flow = Flow {
            arm: objective.model.divergent_arm,
            trips: objective.model.trips,
        };
        let issued = count::family(chip)
            .issued(file.bytes(), flow)
            .map_err(|reason| Error::input(path, reason))?;
        let functions = issued
            .iter()
            .map(|issued| (tally(issued, objective), issued.registers))
            .collect();
        Ok(Measured {
            chip,
            functions,
            cycles: measurement.cycles,
        })
    }

    fn cost(&self, model: &CostModel) -> f64 {
        let objective = model.0.on(self.chip);
        self.functions
            .iter()
            .map(|(tally, registers)| objective.cost(tally, *registers))
            .sum()
    }
}

fn tally(issued: &Issued, objective: &Objective) -> Tally {
    let mut tally = Tally::default();
    (tally.groups, tally.slots, tally.literals) = (issued.groups, issued.slots, issued.literals);
    (tally.clauses, tally.controls, tally.bytes) =
        (issued.clauses, issued.controls, issued.bytes as f64);
    (tally.fetches, tally.fetch_clauses) = (issued.fetches, issued.fetch_clauses);
    let weights = issued
        .instructions
        .iter()
        .map(|(name, count)| count * objective.instruction_weight(name));
    tally.instruction_weights = weights.sum();
    tally
}

fn with_weights(
    model: &CostModel,
    weights: impl IntoIterator<Item = (&'static str, f64)>,
) -> Result<CostModel, Error> {
    weights
        .into_iter()
        .try_fold(model.clone(), |model, (name, weight)| {
            model.with(&format!("weights.{name}"), &format!("{weight:.4e}"))
        })
}

/// The weights that the binaries can say something about, and the samples. Costs are linear in the weights, so a
/// feature is what one unit of its weight adds. The last is a constant, for what every launch costs.
fn samples(
    measured: &[Measured],
    model: &CostModel,
) -> Result<(Vec<&'static str>, Vec<Sample>), Error> {
    let zero = with_weights(model, FITTED.map(|name| (name, 0.0)))?;
    let mut units: Vec<_> = FITTED
        .iter()
        .map(|&name| Ok((name, with_weights(&zero, [(name, 1.0)])?)))
        .try_collect::<_, _, Error>()?;
    units.retain(|(_, unit)| {
        measured
            .iter()
            .any(|binary| binary.cost(unit) > binary.cost(&zero))
    });
    let sample = |binary: &Measured| {
        let fixed = binary.cost(&zero);
        let features = units
            .iter()
            .map(|(_, unit)| binary.cost(unit) - fixed)
            .chain([1.0])
            .collect();
        Sample {
            features,
            fixed,
            measured: binary.cycles,
        }
    };
    Ok((
        units.iter().map(|unit| unit.0).collect(),
        measured.iter().map(sample).collect(),
    ))
}

fn correlation(value: Option<f64>) -> String {
    value.map_or("undefined, as one side is constant".into(), |value| {
        format!("{value:.3}")
    })
}

fn describe(names: &[&str], fit: &Fit) -> String {
    let weights = names.iter().chain(&["(each launch)"]).zip(&fit.weights);
    format!(
        "fitted weights:\n{}fitted, on held-out binaries: rank correlation {}, mean error {:.1}%\n",
        weights
            .map(|(name, weight)| format!("  {name:<14} {weight:10.3}\n"))
            .join(""),
        correlation(fit.held_out_correlation),
        100.0 * fit.held_out_error
    )
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let Arguments {
        input,
        column,
        target,
        costing,
        output,
    } = arguments;
    let (model, rows) = (
        costing.model()?,
        spreadsheet::measurements(input, files::load(input)?.text().as_bytes(), column)?,
    );
    if model.0.model.overlap.is_some() {
        let cause = "`fit` needs a model that is a sum, such as `cycles`, and this one sets `occupancy.overlap`";
        return Err(Error::Usage(cause.into()));
    }
    let read = rows
        .iter()
        .map(|row| &*row.binary)
        .chain([&**input])
        .chain(costing.file());
    files::keep_apart(read, &Vec::from_iter(output.as_deref()))?;
    let load = |row: &Measurement| {
        let location = Location {
            line: Some(row.line),
            ..Location::file(input)
        };
        Measured::load(row, target.as_deref(), &model.0).map_err(|error| Error::Input {
            location,
            message: error.to_string(),
        })
    };
    let measured: Vec<Measured> = rows.iter().map(load).try_collect()?;
    let (costs, cycles): (Vec<_>, Vec<_>) = measured
        .iter()
        .map(|binary| (binary.cost(&model), binary.cycles))
        .unzip();
    let (names, samples) = samples(&measured, &model)?;
    let (count, needed) = (samples.len(), SAMPLES_PER_WEIGHT * (names.len() + 1));
    let mut text = format!(
        "{count} binaries; the model's rank correlation is {}\n",
        correlation(rank_correlation(&costs, &cycles))
    );
    if count < needed {
        let lack = format!("it has `{column}` for {count} binaries, and a fit needs {needed}");
        return if count < 3 || output.is_some() {
            Err(Error::input(input, lack))
        } else {
            files::print(format!("{text}{lack}\n").as_bytes())
        };
    }
    let fit = fit(&samples);
    text += &describe(&names, &fit);
    let Some(path) = output else {
        return files::print(text.as_bytes());
    };
    files::write_all(&[(
        path,
        with_weights(&model, names.into_iter().zip(fit.weights))?
            .to_string()
            .as_bytes(),
    )])?;
    files::summarise(&text, &[path])
}
