//! What a compilation gives, and which functions can go into one output.

use crate::source::Unit;
use crate::{Emit, Error, FunctionReport, Report};
use itertools::Itertools;
use radsat_convention::mesa;
use radsat_ir::program::Stage;
use radsat_isa::{Device, Generation};
use std::path::PathBuf;

/// The result of [`compile`](crate::compile).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// In the form that [`Options::emit`](crate::Options::emit) names.
    pub bytes: Vec<u8>,
    pub report: Report,
    /// The files that were read beside the sources: those that GLSL includes, rule files, and cost models.
    pub dependencies: Vec<PathBuf>,
    /// What is doubtful in the sources, as `FILE:LINE: message`. glslang's warnings are among them. The settings of
    /// the cost model that mean nothing on the chip come first, without a place.
    pub warnings: Vec<String>,
}

impl Output {
    pub(crate) fn new(bytes: Vec<u8>, chip: &str, functions: Vec<FunctionReport>) -> Output {
        let report = Report {
            schema: Report::SCHEMA,
            target: chip.into(),
            functions,
        };
        Output {
            bytes,
            report,
            dependencies: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

/// The places of the vertex and the pixel shader, if those are all that there is.
pub(crate) fn pair(units: &[Unit]) -> Option<(usize, usize)> {
    let find = |stage| {
        units.iter().position(|unit| {
            unit.interface
                .as_ref()
                .is_some_and(|interface| interface.stage == stage)
        })
    };
    find(Stage::Vertex)
        .zip(find(Stage::Pixel))
        .filter(|_| units.len() == 2)
}

/// Refuses what cannot go in one output, names each function apart, and links a pair of shaders.
pub(crate) fn prepare(units: &mut [Unit], emit: Emit, device: Device) -> Result<(), Error> {
    let is_r700 = matches!(device, Device::R600(target) if target.generation() == Generation::R700);
    if emit == Emit::Gsh && (!is_r700 || pair(units).is_none()) {
        return Err(Error::Usage(
            "a .gsh holds one vertex and one fragment shader, in GLSL or SPIR-V, for an R700 chip such as rv730".into(),
        ));
    }
    let repeated: Vec<String> = units
        .iter()
        .map(|unit| unit.function.name.clone())
        .duplicates()
        .collect();
    for unit in units
        .iter_mut()
        .filter(|unit| repeated.contains(&unit.function.name))
    {
        unit.function.name = format!(
            "{}.{}",
            unit.file.file_name().unwrap_or_default().display(),
            unit.function.name
        );
    }
    if let Some(name) = units
        .iter()
        .map(|unit| &unit.function.name)
        .duplicates()
        .next()
    {
        return Err(Error::Usage(format!(
            "two functions would be named `{name}`"
        )));
    }
    if let Some((vertex, pixel)) = pair(units)
        && let Ok(
            [
                Unit {
                    interface: Some(outputs),
                    function,
                    ..
                },
                Unit {
                    interface: Some(inputs),
                    file,
                    ..
                },
            ],
        ) = units.get_disjoint_mut([vertex, pixel])
    {
        inputs.initialise(&outputs.initialisers);
        outputs.initialise(&inputs.initialisers);
        let linked = inputs
            .link_to(outputs)
            .and_then(|()| mesa::pass_primitive_id(function, outputs, inputs));
        linked.map_err(|error| Error::input(&file, error))?;
    }
    if units.is_empty() {
        Err(Error::Usage("there is nothing to compile".into()))
    } else {
        Ok(())
    }
}
