//! The stages that are Southern Islands' own, and its outputs.

use crate::pipeline::{self, Summary};
use crate::profile::Stage;
use crate::source::Unit;
use crate::{Emit, Error, FunctionReport, Options, Output};
use radsat_extract::Effort;
use radsat_ir::IndexVec;
use radsat_ir::rule::{Rule, RuleId};
use radsat_isa::si::config::Config;
use radsat_isa::si::listing::listing;
use radsat_isa::si::object::{self, Binary};
use radsat_isa::si::witness::Witness;
use radsat_isa::si::{Chip, encode, occupancy};
use radsat_isa::{DecodeError, Device, elf};

pub type Compiled = pipeline::Compiled<Binary, Witness>;

/// `origin` is where the code will lie in its object.
pub fn compile_function(
    unit: &Unit,
    rules: &IndexVec<RuleId, Rule>,
    options: &Options,
    chip: &'static Chip,
    origin: usize,
) -> Result<Compiled, Error> {
    let (function, model) = (&unit.function, options.cost_model());
    let extract = |function: &_, selection: &_, effort: Effort| {
        radsat_extract::si::extract(function, selection, chip, model, effort)
    };
    let (extracted, replay, graph) =
        pipeline::search_and_prove(unit, rules, options, Device::Si(chip), extract)?;
    let (program, config) = (
        &extracted.program,
        Config::of(&extracted.program, function.signature),
    );
    let (name, table) = (function.name.clone(), function.table.clone());
    let binary = Binary {
        name,
        code: encode(program),
        table,
        relocations: extracted.relocations,
        config: Some(config),
        origin,
    };
    let basis = options
        .timed(Stage::Check, || {
            radsat_verify::check_si(function, &replay, &binary, &extracted.witness)
        })
        .map_err(|error| pipeline::faulty(unit, error))?;
    let alu = program
        .iter()
        .filter(|inst| inst.format.is_scalar_alu() || inst.format.is_vector_alu())
        .count();
    let report = FunctionReport {
        groups: alu,
        slots: alu,
        registers: config.vectors.try_into().unwrap_or(u8::MAX),
        offset: origin,
        size: binary.text(chip).len(),
        instructions: Some(program.len()),
        scalar_registers: Some(config.scalars),
        wavefronts: Some(occupancy(config.vectors.into(), config.scalars.into())),
        bindings: unit
            .interface
            .as_ref()
            .and_then(|interface| serde_json::to_value(interface).ok()),
        ..Summary {
            cost: extracted.cost,
            lower_bound: extracted.lower_bound,
            basis,
            statistics: &graph.statistics,
        }
        .report(function)
    };
    Ok(Compiled {
        binary,
        report,
        replay,
        witness: extracted.witness,
        certificate: graph.certificate,
    })
}

pub(crate) fn compile(
    units: &[Unit],
    rules: &IndexVec<RuleId, Rule>,
    options: &Options,
    chip: &'static Chip,
) -> Result<Output, Error> {
    let (mut binaries, mut functions, mut origin) = (Vec::new(), Vec::new(), 0);
    for unit in units {
        let Compiled { binary, report, .. } = compile_function(unit, rules, options, chip, origin)?;
        if options.emit == Emit::Bin && !binary.relocations.is_empty() {
            return Err(Error::input(
                &unit.file,
                format!(
                    "function `{}` needs a linker for its constants or its scratch memory, so it cannot be raw code",
                    binary.name
                ),
            ));
        }
        origin = (origin + report.size).next_multiple_of(elf::ALIGNMENT);
        binaries.push(binary);
        functions.push(report);
    }
    let bytes = match options.emit {
        Emit::Asm => list(&binaries, chip)
            .expect("the checker has decoded it")
            .into_bytes(),
        Emit::Bin => object::text(&binaries, chip),
        _ => object::write(&binaries, chip),
    };
    Ok(Output::new(bytes, chip.name, functions))
}

pub(crate) fn list(binaries: &[Binary], chip: &Chip) -> Result<String, DecodeError> {
    let one = |(n, binary): (usize, &Binary)| {
        let start = binary.origin + binary.text(chip).len() - binary.code.len();
        listing(binary, chip, n).map_err(|error| DecodeError {
            offset: error.offset + start,
            ..error
        })
    };
    Ok(binaries
        .iter()
        .enumerate()
        .map(one)
        .collect::<Result<Vec<_>, _>>()?
        .join("\n"))
}
