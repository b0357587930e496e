//! A function's listing, with the rules behind each instruction.

mod schedule;

use crate::source::Unit;
use crate::{Error, FunctionReport, Options, pipeline, r600, si};
use itertools::Itertools;
use radsat_ir::IndexVec;
use radsat_ir::rule::{Rule, RuleId};
use radsat_isa::r600::code::{Cf, Program};
use radsat_isa::r600::listing::listing;
use radsat_isa::si::code::Inst;
use radsat_isa::{Device, Generation};
use radsat_verify::{Explanation, Place};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

const DECODED: &str = "the check has decoded it";

/// The columns of a drawn schedule: the R600 family's slots, and Southern Islands' units.
const SLOTS: [&str; 5] = ["x", "y", "z", "w", "t"];
const UNITS: [&str; 4] = ["control", "scalar", "vector", "memory"];

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub text: String,
    /// Its slot or its unit. What is not in an R600 group has none.
    pub unit: Option<&'static str>,
    pub sources: Vec<String>,
    pub rules: Vec<String>,
    /// The ALU lines whose results it takes, counted from zero.
    pub reads: Vec<usize>,
    #[serde(skip)]
    place: Place,
}

#[derive(Serialize)]
pub struct Explained {
    pub report: FunctionReport,
    pub lines: Vec<Line>,
    /// Each rule that a line names, as a rule file would have it.
    pub rules: BTreeMap<String, String>,
    #[serde(skip)]
    pub egraph: String,
    #[serde(skip)]
    columns: &'static [&'static str],
}

fn line(text: String, unit: Option<&'static str>, step: usize, slot: usize) -> Line {
    Line {
        text,
        unit,
        sources: Vec::new(),
        rules: Vec::new(),
        reads: Vec::new(),
        place: Place { step, slot },
    }
}

fn r600_lines(program: &Program, generation: Generation) -> Vec<Line> {
    let steps = program.cf.iter().flat_map(|cf| {
        let parts: Vec<Vec<Option<usize>>> = match cf {
            Cf::Alu(clause) => {
                let slots = clause
                    .groups
                    .iter()
                    .map(|group| group.by_slot(generation).expect(DECODED));
                slots
                    .map(|slots| slots.iter().positions(Option::is_some).map(Some).collect())
                    .collect()
            }
            Cf::Fetch { fetches, .. } => vec![vec![None]; fetches.len()],
            _ => Vec::new(),
        };
        [vec![None]].into_iter().chain(parts)
    });
    let places = steps
        .enumerate()
        .flat_map(|(step, slots)| slots.into_iter().map(move |slot| (step, slot)));
    let placed = |((step, slot), text): ((_, Option<usize>), &str)| {
        line(
            text.into(),
            slot.map(|slot| SLOTS[slot]),
            step,
            slot.unwrap_or(0),
        )
    };
    places
        .zip_eq(listing(program, generation).lines())
        .map(placed)
        .collect()
}

fn si_line((step, inst): (usize, &Inst)) -> Line {
    let is_unit = [
        inst.row.format == radsat_isa::si::format::Format::Sopp,
        inst.format.is_scalar_alu(),
        inst.format.is_vector_alu(),
        true,
    ];
    line(
        format!("{step:>4}  {inst}"),
        is_unit.iter().position(|&is| is).map(|unit| UNITS[unit]),
        step,
        0,
    )
}

/// Compiles a function as `compile` does. `depth` is how far the drawn e-graph reaches beyond the source and the cover.
pub fn explain(
    unit: &Unit,
    rules: &IndexVec<RuleId, Rule>,
    options: &Options,
    depth: usize,
) -> Result<Explained, Error> {
    let (function, faulty) = (&unit.function, |error| pipeline::faulty(unit, error));
    let (report, certificate, replay, trace, mut lines, columns) = match options
        .resolved_target()?
    {
        Device::R600(target) => {
            let r600::Compiled {
                binary,
                report,
                replay,
                witness,
                certificate,
            } = r600::compile_function(unit, rules, options, 0)?;
            let (_, trace) = radsat_verify::traced(function, &replay, &binary, &witness, target)
                .map_err(faulty)?;
            let program =
                radsat_isa::r600::decode(&binary.code, target.generation()).expect(DECODED);
            let columns = &SLOTS[..target.generation().slots()];
            (
                report,
                certificate,
                replay,
                trace,
                r600_lines(&program, target.generation()),
                columns,
            )
        }
        Device::Si(chip) => {
            let si::Compiled {
                binary,
                report,
                replay,
                witness,
                certificate,
            } = si::compile_function(unit, rules, options, chip, 0)?;
            let (_, trace) =
                radsat_verify::traced_si(function, &replay, &binary, &witness).map_err(faulty)?;
            let program = radsat_isa::si::decode(&binary.code).expect(DECODED);
            (
                report,
                certificate,
                replay,
                trace,
                program.iter().enumerate().map(si_line).collect(),
                &UNITS[..],
            )
        }
    };
    let explanation = Explanation::new(rules, &certificate, &replay, &trace);
    let places = lines.iter().map(|line| line.place).collect_vec();
    let number = |place: Place| {
        places
            .partition_point(|&own| own <= place)
            .saturating_sub(1)
    };
    for (place, account) in explanation.accounts() {
        let line = &mut lines[number(place)];
        line.sources.extend(account.sources);
        line.rules.extend(account.rules);
        line.reads.extend(account.reads.into_iter().map(number));
    }
    let named = rules
        .iter()
        .filter(|rule| lines.iter().any(|line| line.rules.contains(&rule.name)));
    let rules = named
        .map(|rule| (rule.name.clone(), rule.to_string()))
        .collect();
    Ok(Explained {
        report,
        lines,
        rules,
        egraph: explanation.dot(depth),
        columns,
    })
}

impl Line {
    fn notes(&self) -> impl Iterator<Item = String> {
        let rules = (!self.rules.is_empty()).then(|| format!("by {}", self.rules.join(", ")));
        self.sources
            .iter()
            .map(|source| format!("is {source}"))
            .chain(rules)
    }
}

impl fmt::Display for Explained {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.report)?;
        for line in &self.lines {
            writeln!(f, "{}", line.text)?;
            line.notes()
                .try_for_each(|note| writeln!(f, "{:13}; {note}", ""))?;
        }
        if !self.rules.is_empty() {
            writeln!(f, "\nRules:")?;
        }
        self.rules
            .values()
            .try_for_each(|rule| writeln!(f, "  {rule}"))
    }
}
