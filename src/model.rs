//! Cost models beyond the presets.

use crate::{Cost, CostFunction, Error, Location};
use clap::ValueEnum;
use radsat_extract::{ModelError, Objective};
use radsat_isa::Device;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// What the search minimises, for [`Options::model`](crate::Options::model). It displays as a TOML file.
///
/// ```
/// let model = radsat::CostModel::from(radsat::Cost::Cycles).with("instructions.MULADD", "4")?;
/// assert!(model.to_string().contains("MULADD = 4.0"));
/// # Ok::<(), radsat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CostModel(pub(crate) Objective);

impl CostModel {
    /// Reads a TOML file, and those that it extends.
    ///
    /// # Errors
    ///
    /// An unknown key or a weight out of range gives [`Error::Input`], with its line and column.
    pub fn load(path: impl AsRef<Path>) -> Result<CostModel, Error> {
        let path = path.as_ref();
        let mut model = CostModel::parse(
            path,
            &radsat_ir::file::load_text(path).map_err(|error| Error::input(path, error))?,
        )?;
        model.0.files.push(path.into());
        Ok(model)
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<CostModel, Error> {
        Objective::parse(path, text).map(CostModel).map_err(
            |ModelError {
                 file,
                 place,
                 message,
             }| {
                let (line, column) = place.map(|place| (place.line, place.column)).unzip();
                Error::Input {
                    location: Location { file, line, column },
                    message,
                }
            },
        )
    }

    /// Changes one setting. The key is dotted, as in `weights.group`, and the value is written as in a file.
    ///
    /// # Errors
    ///
    /// [`Error::Usage`], for what a file would be refused for.
    pub fn with(&self, key: &str, value: &str) -> Result<CostModel, Error> {
        self.0
            .with(key, value)
            .map(CostModel)
            .map_err(|message| Error::Usage(format!("{key} = {value}: {message}")))
    }

    /// Puts a function in the place of the weighted sum.
    pub fn with_function(mut self, function: impl CostFunction + 'static) -> CostModel {
        self.0.function = Some(Arc::new(function));
        self
    }
}

/// A warning for each setting that makes no difference on a chip.
pub(crate) fn warnings(objective: &Objective, device: Device) -> Vec<String> {
    let warning = |setting: &String| {
        format!(
            "the cost model's {setting} means nothing on {}",
            device.name()
        )
    };
    objective
        .idle_settings(device)
        .iter()
        .map(warning)
        .collect()
}

impl From<Cost> for CostModel {
    fn from(preset: Cost) -> CostModel {
        let objective = preset
            .to_possible_value()
            .and_then(|value| Objective::preset(value.get_name()));
        CostModel(objective.expect("every preset has a file"))
    }
}

impl fmt::Display for CostModel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.to_toml())
    }
}
