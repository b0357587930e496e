//! `radsat compare`.

use super::files;
use crate::Error;
use itertools::Itertools;
use radsat_corpus::results::{Loaded, Results};
use radsat_corpus::versus::{Change, Versus};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  radsat compare before after --tolerance 0.5

Exit status: 0 if B is no worse, 1 if it is or has lost a shader, 2 if they cannot be compared.")]
pub struct Arguments {
    /// The results before: a folder that `radsat bench` wrote, or its results.json.
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The results after.
    #[arg(value_name = "B")]
    after: PathBuf,
    /// The measure that decides the exit status [default: the table's first].
    #[arg(long, value_name = "NAME")]
    measure: Option<String>,
    /// How far the measure's geometric mean may rise.
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = percent)]
    tolerance: f64,
    /// For sweeps: the point of A and the point of B, counted from one.
    #[arg(long, value_name = "I,J", value_parser = point_pair)]
    points: Option<[NonZeroUsize; 2]>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f64| value.is_finite() && *value >= 0.0)
        .ok_or("expected a number, zero or more")
}

fn point_pair(text: &str) -> Result<[NonZeroUsize; 2], &'static str> {
    let parse = |(a, b): (&str, &str)| Some([a.parse().ok()?, b.parse().ok()?]);
    text.split_once(',')
        .and_then(parse)
        .ok_or("expected two numbers from one up, such as 1,3")
}

fn point(side: &Loaded, wanted: Option<NonZeroUsize>) -> Result<usize, Error> {
    let count = side.results.setup.points.len();
    match wanted.map(NonZeroUsize::get) {
        None if count == 1 => Ok(0),
        None => Err(Error::input(
            &side.file,
            format!("it is a sweep of {count} points, so choose with --points"),
        )),
        Some(number) if number <= count => Ok(number - 1),
        Some(number) => Err(Error::input(
            &side.file,
            format!("it has no point {number}, only {count}"),
        )),
    }
}

fn deciding<'a>(versus: &'a Versus, arguments: &Arguments) -> Result<&'a Change, Error> {
    let Some(measure) = &arguments.measure else {
        return Ok(&versus.changes[0]);
    };
    let known = || {
        versus
            .changes
            .iter()
            .map(|change| change.measure)
            .join(", ")
    };
    let unknown = || {
        format!(
            "`{measure}` is not a measure that both runs share; they share {}",
            known()
        )
    };
    versus
        .change(measure)
        .ok_or_else(|| Error::input(&arguments.after, unknown()))
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let (before, after) = (
        Results::load(&arguments.before)?,
        Results::load(&arguments.after)?,
    );
    let wanted = |side: usize| arguments.points.map(|points| points[side]);
    let versus = Versus::between(
        &before,
        &after,
        [point(&before, wanted(0))?, point(&after, wanted(1))?],
    )?;
    let change = deciding(&versus, arguments)?;
    files::print(format!("{}{versus}", change.movers()).as_bytes())?;
    let rise = 100.0 * (change.ratio.mean - 1.0);
    match versus.lost.len() {
        // Gains and losses that cancel exactly leave a rounding error.
        0 if rise <= arguments.tolerance + 1e-9 => Ok(()),
        0 => Err(Error::Refuted(format!(
            "the geometric mean of {} rose by {rise:.2}%",
            change.measure
        ))),
        lost => Err(Error::Refuted(format!(
            "{lost} that compiled before failed or are missing"
        ))),
    }
}
