//! Puts compiled functions together in the form that was asked for.

use crate::source::Unit;
use crate::{Emit, Error, FunctionReport, Report};
use itertools::Itertools;
use radsat_ir::program::Stage;
use radsat_isa::elf::{self, Binary};
use radsat_isa::gsh::{self, Gsh};
use radsat_isa::r600::{DecodeError, decode, listing::listing};
use radsat_isa::state::{self, Family, Usage};
use radsat_isa::{Device, Generation, Target};

/// The result of [`compile`](crate::compile).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// In the form that [`Options::emit`](crate::Options::emit) names.
    pub bytes: Vec<u8>,
    pub report: Report,
}

/// The places of the vertex and the pixel shader, if those are all that there is.
fn pair(units: &[Unit]) -> Option<(usize, usize)> {
    let find =
        |stage| units.iter().position(|unit| unit.interface.as_ref().is_some_and(|interface| interface.stage == stage));
    find(Stage::Vertex).zip(find(Stage::Pixel)).filter(|_| units.len() == 2)
}

/// Refuses what cannot go in one output, names each function apart, and links a pair of shaders.
pub(crate) fn prepare(units: &mut [Unit], emit: Emit, device: Device) -> Result<(), Error> {
    let is_r700 = matches!(device, Device::R600(target) if target.generation() == Generation::R700);
    if emit == Emit::Gsh && (!is_r700 || pair(units).is_none()) {
        return Err(Error::Usage(
            "a .gsh holds one vertex and one fragment shader, in GLSL or SPIR-V, for an R700 chip such as rv730".into(),
        ));
    }
    let repeated: Vec<String> = units.iter().map(|unit| unit.function.name.clone()).duplicates().collect();
    for unit in units.iter_mut().filter(|unit| repeated.contains(&unit.function.name)) {
        unit.function.name = format!("{}.{}", unit.file.file_name().unwrap_or_default().display(), unit.function.name);
    }
    if let Some(name) = units.iter().map(|unit| &unit.function.name).duplicates().next() {
        return Err(Error::Usage(format!("two functions would be named `{name}`")));
    }
    if let Some((vertex, pixel)) = pair(units)
        && let Ok([Unit { interface: Some(outputs), .. }, Unit { interface: Some(inputs), file, .. }]) =
            units.get_disjoint_mut([vertex, pixel])
    {
        inputs.link_to(outputs).map_err(|error| Error::input(&file, error))?;
    }
    if units.is_empty() { Err(Error::Usage("there is nothing to compile".into())) } else { Ok(()) }
}

fn usage(binary: &Binary) -> Usage {
    let config = binary.config.expect("a compiled function has a configuration");
    Usage { gprs: config.registers, stack: config.stack, kills: config.kills }
}

pub(crate) fn assemble(
    units: &[Unit],
    compiled: Vec<(Binary, FunctionReport)>,
    emit: Emit,
    target: Target,
) -> Result<Output, Error> {
    let (binaries, mut functions): (Vec<_>, Vec<_>) = compiled.into_iter().unzip();
    let family = if target.generation().is_evergreen_or_later() { Family::Evergreen } else { Family::R600 };
    for ((unit, binary), report) in units.iter().zip(&binaries).zip(&mut functions) {
        let Some(interface) = &unit.interface else { continue };
        report.bindings = serde_json::to_value(interface).ok();
        report.state = serde_json::to_value(state::registers(interface, usage(binary), family)).ok();
    }
    let bytes = match (emit, pair(units)) {
        (Emit::Gsh, Some((vertex, pixel))) => {
            let part = |n: usize| gsh::Compiled {
                code: &binaries[n].code,
                interface: units[n].interface.as_ref().expect("it is a shader"),
                usage: usage(&binaries[n]),
            };
            Gsh::link(part(vertex), part(pixel)).map_err(|error| Error::input(&units[pixel].file, error))?.to_bytes()
        }
        (Emit::Asm, _) => list(&binaries, target.generation()).expect("the checker has decoded it").into_bytes(),
        (Emit::Bin, _) => elf::text(&binaries),
        _ => elf::write(&binaries, target.chip),
    };
    Ok(Output { bytes, report: Report { schema: Report::SCHEMA, target: target.chip.name().into(), functions } })
}

/// A listing of each function, under a line that sums it up.
pub(crate) fn list(binaries: &[Binary], generation: Generation) -> Result<String, DecodeError> {
    let one = |binary: &Binary| {
        let program = decode(&binary.code, generation)
            .map_err(|error| DecodeError { offset: error.offset + binary.origin, ..error })?;
        let (groups, slots) = (program.groups().count(), program.instructions().count());
        Ok(format!(
            "; {}: groups {groups}, slots {slots}, registers {}\n{}",
            binary.name,
            program.registers(),
            listing(&program, generation)
        ))
    };
    Ok(binaries.iter().map(one).collect::<Result<Vec<_>, _>>()?.join("\n"))
}
