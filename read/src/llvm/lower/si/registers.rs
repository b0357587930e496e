//! The arguments and results that shaders and functions pass in registers.

use super::number;
use crate::llvm::ast::{
    CallingConvention, Definition, Extension, Instruction, Local, Opcode, Operand, Parameter,
};
use crate::llvm::lower::arguments::external;
use crate::llvm::lower::emit::Emitter;
use crate::llvm::lower::scalar::{Scalar, Upper, Value};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_convention::llc::si::registers::{Free, result_fits};
use radsat_ir::Term;
use radsat_ir::launch::{Entry, Launch};
use radsat_ir::program::Stage;
use rustc_hash::{FxHashMap, FxHashSet};

fn check_passable(ty: &Type) -> Result<()> {
    match ty
        .flattened()
        .into_iter()
        .map(Type::element)
        .find(|ty| matches!(ty, Type::Half | Type::BFloat))
    {
        Some(ty) => refuse!(
            "a {ty} cannot be passed in a register: versions of LLVM disagree about its form there"
        ),
        None => Ok(()),
    }
}

fn upper(extension: Option<Extension>) -> Upper {
    extension.map_or(Upper::Garbage, |extension| {
        Upper::extension(extension == Extension::Sign)
    })
}

/// The locals that an effect or the control flow depends on.
fn used_locals(function: &Definition) -> FxHashSet<Local> {
    let has_effect = |instruction: &&Instruction| match instruction.opcode {
        Opcode::Load(access) => access.volatile || access.atomic,
        Opcode::Call(name) if !name.starts_with("llvm.") || name.contains(".atomic.") => true,
        Opcode::Modify(..) | Opcode::CompareExchange(_) | Opcode::Comment => true,
        _ => instruction.result.is_none(),
    };
    let producers: FxHashMap<_, _> = function
        .instructions()
        .filter_map(|i| Some((i.result?, i)))
        .collect();
    let (mut work, mut used): (Vec<_>, _) = (
        function.instructions().filter(has_effect).collect(),
        FxHashSet::default(),
    );
    while let Some(instruction) = work.pop() {
        let new = instruction
            .operands
            .iter()
            .filter_map(Operand::as_local)
            .filter(|&local| used.insert(local));
        work.extend(new.filter_map(|local| producers.get(&local)));
    }
    used
}

/// A bit for each of a pixel shader's first 16 vector arguments that is used.
fn used_slots(entry: &Definition) -> u16 {
    let used = used_locals(entry);
    let vectors = entry
        .parameters
        .iter()
        .filter(|parameter| !parameter.passing.in_register);
    let slots = vectors.flat_map(|parameter| {
        vec![used.contains(&parameter.local); parameter.ty.flattened().len()]
    });
    (0..16)
        .zip(slots)
        .fold(0, |bits, (slot, is_used)| bits | u16::from(is_used) << slot)
}

fn argument(
    e: &Emitter,
    free: &mut Free,
    Parameter { ty, passing, .. }: &Parameter,
) -> Result<Value> {
    check_passable(ty)?;
    let mut value = Value::new();
    for part in ty.flattened() {
        let has_registers = passing.in_register || free.next_slot();
        for leaf in part.leaves() {
            let word = |_| match has_registers {
                true => free.take(passing.in_register).map(|input| e.input(input)),
                false => Some(e.undef()),
            };
            let Some(words) = (0..leaf.bits.div_ceil(32)).map(word).collect() else {
                refuse!(
                    "no register is left for this argument, and arguments on the stack are not supported"
                )
            };
            value.push(external(Scalar::new(
                words,
                leaf.bits,
                upper(passing.extension),
            )));
        }
    }
    Ok(value)
}

pub fn arguments(e: &Emitter, entry: &Definition, launch: &mut Launch) -> Result<Vec<Value>> {
    let mut free = Free::new(launch);
    if entry.convention == CallingConvention::Shader(Stage::Pixel) {
        let reserved = number(entry, "InitialPSInputAddr")?.unwrap_or(0) as u16;
        free.set_pixel_slots(used_slots(entry), reserved, launch);
    }
    let drops_inputs = launch.entry == Entry::Function
        && entry
            .attributes
            .keys()
            .any(|key| key.starts_with("amdgpu-no-"));
    let mut arguments = Vec::new();
    for parameter in &entry.parameters {
        if parameter.passing.in_register && drops_inputs {
            refuse!(at parameter.at, "an `inreg` argument of a function with `amdgpu-no-*` attributes is not supported");
        }
        arguments.push(argument(e, &mut free, parameter).map_err(|error| error.at(parameter.at))?);
    }
    free.finish(launch);
    Ok(arguments)
}

/// The words for scalar registers and those for vector registers. A shader returns only its floats in the latter.
pub fn results(
    e: &Emitter,
    entry: &Definition,
    kind: Entry,
    result: &Value,
) -> Result<(Vec<Term>, Vec<Term>)> {
    check_passable(&entry.result)?;
    let parts = entry.result.flattened();
    let types = parts
        .iter()
        .flat_map(|part| std::iter::repeat_n(part.element(), part.leaf_count()));
    let (mut scalars, mut vectors) = (Vec::new(), Vec::new());
    for (ty, x) in types.zip(result) {
        let form = if x.bits == 1 && entry.result_extension.is_none() {
            Upper::Zero
        } else {
            upper(entry.result_extension)
        };
        let registers = if kind == Entry::Function || *ty == Type::Float {
            &mut vectors
        } else {
            &mut scalars
        };
        registers.extend(e.words(x, form));
    }
    if !result_fits(kind, scalars.len(), vectors.len()) {
        refuse!(
            "a result of type {} does not fit in registers",
            entry.result
        );
    }
    Ok((scalars, vectors))
}
