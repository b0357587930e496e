//! The stages that are the R600 family's own, and its outputs.

use crate::pipeline::{self, Summary};
use crate::profile::Stage;
use crate::source::Unit;
use crate::{Emit, Error, FunctionReport, Options, Output, output};
use radsat_egraph::Statistics;
use radsat_extract::{Effort, Extracted, extract};
use radsat_ir::rule::{Rule, RuleId};
use radsat_ir::{Function, IndexVec};
use radsat_isa::elf::{self, Binary, Config};
use radsat_isa::gsh::{self, Gsh};
use radsat_isa::r600::effects::Bindings;
use radsat_isa::r600::witness::Witness;
use radsat_isa::r600::{DecodeError, code::Program, decode, encode, listing::listing};
use radsat_isa::state::{self, RegisterLimit, Usage};
use radsat_isa::{Device, Generation, Target};
use radsat_verify::Basis;

/// A fetch finds the constant table by a 16-bit offset, of which selection may use half.
const MAX_TABLE_OFFSET: usize = 0x8000;

pub type Compiled = pipeline::Compiled<Binary, Witness>;

pub(crate) fn compile(
    units: &[Unit],
    rules: &IndexVec<RuleId, Rule>,
    options: &Options,
    target: Target,
) -> Result<Output, Error> {
    let (mut compiled, mut origin) = (Vec::new(), 0);
    for unit in units {
        let function = compile_function(unit, rules, options, origin)?;
        origin = (origin + function.binary.code.len()).next_multiple_of(elf::ALIGNMENT);
        compiled.push((function.binary, function.report));
    }
    if let Some((vertex, pixel)) = output::pair(units).filter(|_| options.emit != Emit::Gsh) {
        let registers = [vertex, pixel].map(|n| compiled[n].1.registers);
        share_registers(registers, &options.target)
            .map_err(|message| pipeline::refused(&units[pixel], message))?;
    }
    assemble(units, compiled, options.emit, target)
}

/// Before Evergreen, the two stages of a draw take their registers from one pool.
fn share_registers([vertex, pixel]: [u8; 2], chip: &str) -> Result<(), String> {
    match state::register_pool(chip).filter(|&pool| vertex + pixel > pool) {
        Some(pool) => Err(format!(
            "it needs {pixel} registers and the vertex shader {vertex}, and {chip} has {pool} for both"
        )),
        None => Ok(()),
    }
}

/// `origin` is where the code will lie in its object.
pub fn compile_function(
    unit: &Unit,
    rules: &IndexVec<RuleId, Rule>,
    options: &Options,
    origin: usize,
) -> Result<Compiled, Error> {
    let (function, Device::R600(target)) = (&unit.function, options.resolved_target()?) else {
        return Err(Error::Usage(format!(
            "{} is not of the R600 family",
            options.target
        )));
    };
    let model = options.resolved_model();
    let extract = |function: &_, selection: &_, effort: Effort| {
        extract(function, selection, target, &model.0, effort)
    };
    let (mut extracted, replay, graph) =
        pipeline::search_and_prove(unit, rules, options, Device::R600(target), extract)?;
    let binary = link(function, &mut extracted.program, target, origin)
        .map_err(|message| pipeline::refused(unit, message))?;
    let limit = RegisterLimit::of(
        &options.target,
        function.signature.convention,
        function.signature.stage,
    );
    limit
        .admit(usage(&binary).gprs)
        .map_err(|message| pipeline::refused(unit, message))?;
    let basis = options
        .timed(Stage::Check, || {
            radsat_verify::check(function, &replay, &binary, &extracted.witness, target)
        })
        .map_err(|error| pipeline::faulty(unit, error))?;
    let report = report(
        function,
        &binary,
        &extracted,
        &graph.statistics,
        basis,
        target,
    );
    Ok(Compiled {
        binary,
        report,
        replay,
        witness: extracted.witness,
        certificate: graph.certificate,
    })
}

/// Encodes a program, with its constant table after it.
fn link(
    function: &Function,
    program: &mut Program,
    target: Target,
    origin: usize,
) -> Result<Binary, String> {
    let mut code = encode(program, target.generation());
    if !function.table.is_empty() {
        code.resize(code.len().next_multiple_of(16), 0);
        let (length, offset) = (code.len(), origin + code.len());
        if offset > MAX_TABLE_OFFSET {
            return Err(format!(
                "its constant table would start at byte {offset} of the code, and the limit is {MAX_TABLE_OFFSET}"
            ));
        }
        Bindings::of(function).move_table(program, offset as u16);
        code = encode(program, target.generation());
        code.resize(length, 0);
        code.extend(&function.table);
    }
    Ok(Binary {
        name: function.name.clone(),
        code,
        config: Some(Config::of(program, function.signature, target.chip)),
        origin,
    })
}

fn report(
    function: &Function,
    binary: &Binary,
    extracted: &Extracted,
    statistics: &Statistics,
    basis: Basis,
    target: Target,
) -> FunctionReport {
    let mut report = Summary {
        cost: extracted.cost,
        lower_bound: extracted.lower_bound,
        basis,
        statistics,
    }
    .report(function);
    report
        .assumptions
        .extend(target.assumed.names().map(String::from));
    FunctionReport {
        optimal: extracted.is_optimal,
        cover_optimal: extracted.is_cover_optimal,
        groups: extracted.program.groups().count(),
        slots: extracted.program.instructions().count(),
        registers: binary.config.map_or(0, |config| config.registers),
        stack: binary.config.map_or(0, |config| config.stack),
        offset: binary.origin,
        size: binary.code.len(),
        ..report
    }
}

fn usage(binary: &Binary) -> Usage {
    let config = binary
        .config
        .expect("a compiled function has a configuration");
    Usage {
        gprs: config.registers,
        stack: config.stack,
        kills: config.kills,
    }
}

fn assemble(
    units: &[Unit],
    compiled: Vec<(Binary, FunctionReport)>,
    emit: Emit,
    target: Target,
) -> Result<Output, Error> {
    let (binaries, mut functions): (Vec<_>, Vec<_>) = compiled.into_iter().unzip();
    for ((unit, binary), report) in units.iter().zip(&binaries).zip(&mut functions) {
        let Some(interface) = &unit.interface else {
            continue;
        };
        report.bindings = serde_json::to_value(interface).ok();
        report.state =
            serde_json::to_value(state::registers(interface, usage(binary), target.chip)).ok();
    }
    let bytes = match (emit, output::pair(units)) {
        (Emit::Gsh, Some((vertex, pixel))) => {
            let part = |n: usize| gsh::Compiled {
                code: &binaries[n].code,
                interface: units[n].interface.as_ref().expect("it is a shader"),
                usage: usage(&binaries[n]),
            };
            Gsh::link(part(vertex), part(pixel))
                .map_err(|error| Error::input(&units[pixel].file, error))?
                .to_bytes()
        }
        (Emit::Asm, _) => list(&binaries, target.generation())
            .expect("the checker has decoded it")
            .into_bytes(),
        (Emit::Bin, _) => elf::text(&binaries),
        _ => elf::write(&binaries, target.chip),
    };
    Ok(Output::new(bytes, target.chip.name(), functions))
}

/// A listing of each function, under a line that sums it up.
pub(crate) fn list(binaries: &[Binary], generation: Generation) -> Result<String, DecodeError> {
    let one = |binary: &Binary| {
        let program = decode(&binary.code, generation).map_err(|error| DecodeError {
            offset: error.offset + binary.origin,
            ..error
        })?;
        let (groups, slots) = (program.groups().count(), program.instructions().count());
        Ok(format!(
            "; {}: groups {groups}, slots {slots}, registers {}\n{}",
            binary.name,
            program.registers(),
            listing(&program, generation)
        ))
    };
    Ok(binaries
        .iter()
        .map(one)
        .collect::<Result<Vec<_>, _>>()?
        .join("\n"))
}
