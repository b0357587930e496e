//! Cost models as TOML. `docs/cost-models.md` describes the format.
//!
//! Each file is checked alone, so that an error has its place there, and is then laid over the one that it extends.

use super::{CostModel, Measure, Objective};
use itertools::Itertools;
use radsat_ir::file::load_text;
use radsat_ir::read::Place;
use radsat_isa::r600::table::Row;
use radsat_isa::{Generation, si};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use toml::{Spanned, Table, Value};

pub const PRESETS: [(&str, &str); 4] = [
    ("time", include_str!("../../models/time.toml")),
    ("cycles", include_str!("../../models/cycles.toml")),
    ("size", include_str!("../../models/size.toml")),
    ("registers", include_str!("../../models/registers.toml")),
];

const SCHEMA: i64 = 1;
/// Leaves a float's digits room for the smallest weight beside the largest.
const MAX_WEIGHT: f64 = 1e9;
const MAX_EXTENSIONS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelError {
    pub file: PathBuf,
    pub place: Option<Place>,
    pub message: String,
}

/// What must be known before the rest can be read.
#[derive(Deserialize)]
struct Header {
    schema: Option<Spanned<i64>>,
    extends: Option<Spanned<String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    schema: i64,
    /// The header reads it; here it is only allowed.
    #[serde(rename = "extends", skip_serializing)]
    _extends: String,
    pub objective: Order,
    weights: Weights,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub instructions: BTreeMap<Mnemonic, Weight>,
    pub occupancy: Occupancy,
    pub flow: Flow,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of weights")]
struct Weights {
    group: Weight,
    slot: Weight,
    literal: Weight,
    clause: Weight,
    control: Weight,
    fetch: Weight,
    fetch_latency: Weight,
    byte: Weight,
    register: Weight,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub(super) struct Occupancy {
    pub registers: NonZeroU32,
    pub wavefronts: NonZeroU32,
    pub free: u32,
    pub budget: Option<NonZeroU32>,
    overlap: Option<Probability>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_stage: bool,
}

impl Default for Occupancy {
    fn default() -> Self {
        let [registers, wavefronts] =
            [248, 32].map(|count| NonZeroU32::new(count).expect("it is not zero"));
        Occupancy {
            registers,
            wavefronts,
            free: 0,
            budget: None,
            overlap: None,
            by_stage: false,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub(super) struct Flow {
    uniform_arm: Probability,
    divergent_arm: Probability,
    trips: Weight,
    pub unroll: bool,
}

impl Default for Flow {
    fn default() -> Self {
        Flow {
            uniform_arm: Probability(1.0),
            divergent_arm: Probability(1.0),
            trips: Weight(1.0),
            unroll: true,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Weight(pub f64);

impl TryFrom<f64> for Weight {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        within(value, MAX_WEIGHT).map(Weight)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
struct Probability(f64);

impl TryFrom<f64> for Probability {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        within(value, 1.0).map(Probability)
    }
}

fn within(value: f64, most: f64) -> Result<f64, String> {
    let refusal = || format!("expected a number from 0 to {most}, not {value:?}");
    (0.0..=most)
        .contains(&value)
        .then_some(value.abs())
        .ok_or_else(refusal)
}

/// The name of an instruction of some chip.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Mnemonic(pub String);

impl TryFrom<String> for Mnemonic {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let has_row = |&generation: &Generation| Row::named(generation, &name).is_some();
        if Generation::ALL.iter().any(has_row)
            || si::table::Row::all().iter().any(|row| row.name == name)
        {
            return Ok(Mnemonic(name));
        }
        Err(format!(
            "`{name}` is not an arithmetic instruction as listings name them, such as MULADD or v_mad_f32"
        ))
    }
}

impl std::borrow::Borrow<str> for Mnemonic {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Distinct measures, with the cost among them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<Measure>")]
pub(super) struct Order(pub Vec<Measure>);

impl Default for Order {
    fn default() -> Self {
        Order(vec![Measure::Cost])
    }
}

impl TryFrom<Vec<Measure>> for Order {
    type Error = &'static str;

    fn try_from(measures: Vec<Measure>) -> Result<Self, Self::Error> {
        let order = || {
            Order(
                measures
                    .iter()
                    .copied()
                    .chain([Measure::Cost])
                    .unique()
                    .collect(),
            )
        };
        measures
            .iter()
            .all_unique()
            .then(order)
            .ok_or("the objective names a measure twice")
    }
}

/// Where a model's settings come from, presets aside.
#[derive(Default)]
struct Origins {
    files: Vec<PathBuf>,
    keys: BTreeSet<String>,
}

/// The keys of the tables in a file, as `weights.group`.
fn dotted_keys(file: &Table) -> impl Iterator<Item = String> {
    let tables = file
        .iter()
        .filter_map(|(name, it)| Some((name, it.as_table()?)));
    tables.flat_map(|(name, table)| table.keys().map(move |key| format!("{name}.{key}")))
}

/// The keys of a file, with those that it inherits.
fn resolve(file: &Path, text: &str, origins: &mut Origins) -> Result<Table, ModelError> {
    let at = |span: Option<std::ops::Range<usize>>, message: &str| ModelError {
        file: file.into(),
        place: span.map(|span| Place::of(text, span.start)),
        message: message.into(),
    };
    let malformed = |error: toml::de::Error| at(error.span(), error.message());
    let Header { schema, extends } = toml::from_str(text).map_err(malformed)?;
    let schema = schema.ok_or_else(|| {
        at(
            None,
            &format!("a cost model must start with `schema = {SCHEMA}`"),
        )
    })?;
    if *schema.get_ref() != SCHEMA {
        return Err(at(
            Some(schema.span()),
            &format!("its schema is {schema}, and this release reads {SCHEMA}"),
        ));
    }
    toml::from_str::<Settings>(text).map_err(malformed)?;
    let own = toml::from_str(text).map_err(malformed)?;
    origins.keys.extend(dotted_keys(&own));
    let Some(name) = extends else { return Ok(own) };
    let refuse = |message: String| at(Some(name.span()), &message);
    if origins.files.len() == MAX_EXTENSIONS {
        return Err(refuse(format!(
            "models extend each other in a circle, or more than {MAX_EXTENSIONS} deep"
        )));
    }
    let path = file.parent().unwrap_or(file).join(name.get_ref());
    let unreadable = |error| {
        refuse(format!(
            "`{name}` is not a preset ({}), and {} cannot be read: {error}",
            presets(),
            path.display()
        ))
    };
    let base = match preset(name.get_ref()) {
        Some(text) => resolve(&path, text, &mut Origins::default()),
        None => {
            let text = load_text(&path).map_err(unreadable)?;
            origins.files.push(path.clone());
            resolve(&path, &text, origins)
        }
    };
    Ok(overlaid(base?, own))
}

fn overlaid(mut base: Table, top: Table) -> Table {
    for (key, value) in top {
        let merged = match (base.remove(&key), value) {
            (Some(Value::Table(below)), Value::Table(above)) => {
                Value::Table(overlaid(below, above))
            }
            (_, value) => value,
        };
        base.insert(key, merged);
    }
    base
}

fn preset(name: &str) -> Option<&'static str> {
    PRESETS
        .iter()
        .find(|preset| preset.0 == name)
        .map(|preset| preset.1)
}

fn presets() -> String {
    PRESETS.iter().map(|preset| preset.0).join(", ")
}

impl Objective {
    pub fn preset(name: &str) -> Option<Objective> {
        let parsed = Objective::parse(Path::new(name), preset(name)?);
        Some(Objective::new(
            parsed.expect("the presets are well formed").settings,
        ))
    }

    /// `text` is the content of `file`, beside which any file that it extends is sought.
    pub fn parse(file: &Path, text: &str) -> Result<Objective, ModelError> {
        let mut origins = Origins::default();
        let table = resolve(file, text, &mut origins)?;
        Ok(Objective {
            files: origins.files,
            given: origins.keys,
            ..Objective::new(table.try_into().expect("each layer was checked"))
        })
    }

    /// Changes one setting. `key` is dotted, as in `weights.group`, and `value` is written as in a file.
    pub fn with(&self, key: &str, value: &str) -> Result<Objective, String> {
        let message = |error: toml::de::Error| error.message().to_owned();
        let line = format!("{key} = {value}");
        let change: Table = toml::from_str(&line).map_err(message)?;
        if change.contains_key("schema") || change.contains_key("extends") {
            return Err(format!("`{key}` can only be set in a file"));
        }
        toml::from_str::<Settings>(&line).map_err(message)?;
        let own = Table::try_from(&self.settings).expect("settings are plain data");
        let given = dotted_keys(&change).chain(self.given.clone()).collect();
        let settings = overlaid(own, change).try_into().map_err(message)?;
        Ok(Objective {
            function: self.function.clone(),
            files: self.files.clone(),
            given,
            ..Objective::new(settings)
        })
    }

    /// A file that gives every setting and extends nothing.
    pub fn to_toml(&self) -> String {
        toml::to_string(&self.settings).expect("settings are plain data")
    }

    fn new(settings: Settings) -> Objective {
        Objective {
            model: settings.model(),
            function: None,
            files: Vec::new(),
            settings,
            given: BTreeSet::new(),
        }
    }
}

impl Settings {
    /// The weights as they are written, which is how the R600 family takes them.
    pub fn model(&self) -> CostModel {
        let Settings {
            weights,
            occupancy,
            flow,
            ..
        } = self;
        CostModel {
            group: weights.group.0,
            slot: weights.slot.0,
            literal: weights.literal.0,
            clause: weights.clause.0,
            control: weights.control.0,
            fetch: weights.fetch.0,
            fetch_latency: weights.fetch_latency.0,
            byte: weights.byte.0,
            register: weights.register.0,
            free_registers: occupancy.free,
            register_granule: 1,
            register_pool: occupancy.registers.get(),
            max_wavefronts: occupancy.wavefronts.get(),
            overlap: occupancy.overlap.map(|it| it.0),
            is_vliw: true,
            uniform_arm: flow.uniform_arm.0,
            divergent_arm: flow.divergent_arm.0,
            trips: flow.trips.0,
        }
    }
}
