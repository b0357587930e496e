//! Two sets of counts side by side, in the manner of Mesa's shader-db.

use crate::FileError;
use crate::count::{self, Counts, LOOPS};
use crate::results::{Loaded, Results, Run, Shader};
use crate::statistics::{Estimate, geometric_mean, ratio};
use itertools::{EitherOrBoth, Itertools};
use std::fmt;

/// How many shaders a list names.
const LISTED: usize = 10;

/// One shader's counts, before and after. A side on which it failed or is absent has none.
pub struct Pair {
    pub name: String,
    pub before: Option<Counts>,
    pub after: Option<Counts>,
}

pub struct Versus {
    /// One for each measure that some compared shader has on both sides.
    pub changes: Vec<Change>,
    /// Their numbers of loops differ, so their static counts say nothing.
    pub apart: Vec<String>,
    pub lost: Vec<String>,
    pub gained: Vec<String>,
}

pub struct Change {
    pub measure: &'static str,
    /// Each shader's name, and its count before and after.
    pub shaders: Vec<(String, u64, u64)>,
    /// Of after over before.
    pub ratio: Estimate,
}

impl Change {
    pub fn totals(&self) -> (u64, u64) {
        self.shaders.iter().fold((0, 0), |(a, b), shader| {
            (shader.1.saturating_add(a), shader.2.saturating_add(b))
        })
    }

    pub fn helped(&self) -> usize {
        self.shaders
            .iter()
            .filter(|(_, before, after)| after < before)
            .count()
    }

    pub fn hurt(&self) -> usize {
        self.shaders
            .iter()
            .filter(|(_, before, after)| after > before)
            .count()
    }

    pub fn interval(&self) -> String {
        self.ratio.interval.map_or("none".into(), |[low, high]| {
            format!("{low:.3} to {high:.3}")
        })
    }

    /// The shaders that moved most, each way.
    pub fn movers(&self) -> String {
        let ratio = |(_, before, after): &&(String, u64, u64)| ratio(*after, *before);
        let sorted = self
            .shaders
            .iter()
            .sorted_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        let helped = sorted
            .clone()
            .filter(|(_, before, after)| after < before)
            .take(LISTED);
        let hurt = sorted
            .rev()
            .filter(|(_, before, after)| after > before)
            .take(LISTED);
        let line = |verb, (name, before, after): &(String, u64, u64)| {
            format!(
                "{} {verb} {}: {before} -> {after}\n",
                self.measure,
                printable(name)
            )
        };
        helped
            .map(|shader| line("helped", shader))
            .chain(hurt.map(|shader| line("HURT", shader)))
            .collect()
    }
}

/// A user's text, without the characters that would command a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() {
                c.escape_default().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}

impl Versus {
    pub fn new(
        measures: impl IntoIterator<Item = &'static str>,
        pairs: impl IntoIterator<Item = Pair>,
    ) -> Versus {
        let (mut compared, mut apart, mut lost, mut gained) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for Pair {
            name,
            before,
            after,
        } in pairs
        {
            match (before, after) {
                (Some(before), Some(after)) if before.get(LOOPS) != after.get(LOOPS) => {
                    apart.push(name)
                }
                (Some(before), Some(after)) => compared.push((name, before, after)),
                (Some(_), None) => lost.push(name),
                (None, Some(_)) => gained.push(name),
                (None, None) => {}
            }
        }
        let change = |measure: &'static str| {
            let counts = |(name, before, after): &(String, Counts, Counts)| {
                Some((name.clone(), *before.get(measure)?, *after.get(measure)?))
            };
            let shaders: Vec<_> = compared.iter().filter_map(counts).collect();
            let ratio = geometric_mean(
                shaders
                    .iter()
                    .map(|&(_, before, after)| ratio(after, before)),
            )?;
            Some(Change {
                measure,
                shaders,
                ratio,
            })
        };
        let changes = measures
            .into_iter()
            .filter(|&measure| measure != LOOPS)
            .filter_map(change)
            .collect();
        Versus {
            changes,
            apart,
            lost,
            gained,
        }
    }

    /// From the baseline to one point, on the shaders that the baseline has.
    pub fn with_baseline(results: &Results, point: usize) -> Versus {
        let pair = |shader: &Shader| {
            let (before, after) = (
                shader.baseline_counts()?.clone(),
                shader.runs[point].done().map(Run::measures),
            );
            Some(Pair {
                name: shader.name.clone(),
                before: Some(before),
                after,
            })
        };
        Versus::new(
            count::family(results.chip()).measures().iter().copied(),
            results.shaders.iter().filter_map(pair),
        )
    }

    /// From a point of one batch to a point of another. Costs are compared only if they are by the same model.
    pub fn between(a: &Loaded, b: &Loaded, points: [usize; 2]) -> Result<Versus, FileError> {
        let (before, after, other) = (&a.results, &b.results, a.file.display());
        let refuse = |message: String| Err(FileError::new(&b.file, message));
        if before.chip() != after.chip() {
            return refuse(format!(
                "it is for {}, and {other} is for {}",
                after.setup.target, before.setup.target
            ));
        }
        let [left, right] = [before, after]
            .map(|results| results.shaders.iter().sorted_by_key(|shader| &shader.name));
        let mut pairs = Vec::new();
        for shaders in left.merge_join_by(right, |a, b| a.name.cmp(&b.name)) {
            if let EitherOrBoth::Both(a, b) = shaders
                && a.source != b.source
            {
                return refuse(format!(
                    "its {:?} is not the same source as that of {other}",
                    a.name
                ));
            }
            let measures = |shader: Option<&Shader>, point: usize| {
                shader?.runs[point].done().map(Run::measures)
            };
            let (name, (a, b)) = (
                shaders.clone().into_left().name.clone(),
                shaders.left_and_right(),
            );
            pairs.push(Pair {
                name,
                before: measures(a, points[0]),
                after: measures(b, points[1]),
            });
        }
        let is_same_model =
            before.setup.points[points[0]].model == after.setup.points[points[1]].model;
        let counted = count::family(before.chip()).measures().iter().copied();
        let versus = Versus::new(
            counted
                .chain(["simulated"])
                .chain(is_same_model.then_some("cost")),
            pairs,
        );
        if versus.changes.is_empty() {
            return refuse(format!(
                "it shares no compiled shader with {other}, or none with as many loops"
            ));
        }
        Ok(versus)
    }

    pub fn change(&self, measure: &str) -> Option<&Change> {
        self.changes.iter().find(|change| change.measure == measure)
    }
}

impl fmt::Display for Versus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.changes.is_empty() {
            writeln!(
                f,
                "measure          shaders    before     after  helped    hurt  geomean  95% interval"
            )?;
        }
        for change in &self.changes {
            let (
                Change {
                    measure,
                    shaders,
                    ratio,
                },
                (before, after),
            ) = (change, change.totals());
            write!(
                f,
                "{measure:<16} {:>7} {before:>9} {after:>9} ",
                shaders.len()
            )?;
            writeln!(
                f,
                "{:>7} {:>7} {:>8.3}  {}",
                change.helped(),
                change.hurt(),
                ratio.mean,
                change.interval()
            )?;
        }
        let lists = [
            ("apart, as their loops differ", &self.apart),
            ("LOST", &self.lost),
            ("gained", &self.gained),
        ];
        for (title, names) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            let shown = names
                .iter()
                .take(LISTED)
                .map(|name| printable(name))
                .join(", ");
            writeln!(
                f,
                "{} {title}: {shown}{}",
                names.len(),
                if names.len() > LISTED { ", ..." } else { "" }
            )?;
        }
        Ok(())
    }
}
