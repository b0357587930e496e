//! The arguments and results that shaders and functions pass in registers.

use super::kernel::PACKED_IDS;
use super::number;
use crate::launch::{Entry, Launch};
use crate::llvm::ast::{
    CallingConvention, Definition, Extension, Instruction, Local, Opcode, Operand, Parameter,
};
use crate::llvm::lower::emit::Emitter;
use crate::llvm::lower::origin::Origin;
use crate::llvm::lower::scalar::{Scalar, Upper, Value};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use crate::program::Stage;
use crate::{Input, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The registers that llc has for a shader's arguments and results.
const SHADER_SCALARS: u8 = 44;
const SHADER_VECTORS: u8 = 136;
/// A function's `inreg` arguments lie between the dispatch's inputs and the return address.
const FUNCTION_SCALARS: Range<u8> = 16..30;
const FUNCTION_RESULTS: u8 = 32;
/// The bits of SPI_PS_INPUT_ADDR: every barycentric input, the perspective ones, and the position's w.
const BARYCENTRIC: u16 = 0x7f;
const PERSPECTIVE: u16 = 0xf;
const POSITION_W: u16 = 1 << 11;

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

/// A pixel shader's first 16 vector arguments are the hardware's input slots, and an unused slot has no registers.
/// Returns the parameters' slots that are left out, and how many registers come before the first that is not.
fn pixel_slots(entry: &Definition, launch: &mut Launch) -> Result<(u16, u8)> {
    let used = used_locals(entry);
    let vectors = entry
        .parameters
        .iter()
        .filter(|parameter| !parameter.passing.in_register);
    let slots = vectors.flat_map(|parameter| {
        vec![used.contains(&parameter.local); parameter.ty.flattened().len()]
    });
    launch.input_enable = (0..16)
        .zip(slots)
        .fold(0, |bits, (slot, is_used)| bits | u16::from(is_used) << slot);
    let address = launch.input_enable | number(entry, "InitialPSInputAddr")?.unwrap_or(0) as u16;
    // The chip hangs without a barycentric pair, and w needs a perspective one.
    let forced =
        address & BARYCENTRIC == 0 || address & PERSPECTIVE == 0 && address & POSITION_W != 0;
    launch.input_address = address | u16::from(forced);
    launch.input_enable |= u16::from(forced);
    Ok((!address, if forced { 2 } else { 0 }))
}

/// The registers that are still free for arguments.
struct Free {
    scalars: Range<u8>,
    vectors: Range<u8>,
    /// A bit for each further vector argument that gets none.
    left_out: u16,
}

impl Free {
    fn argument(
        &mut self,
        e: &Emitter,
        Parameter { ty, passing, .. }: &Parameter,
    ) -> Result<Value> {
        check_passable(ty)?;
        let mut value = Value::new();
        for part in ty.flattened() {
            let is_left_out = !passing.in_register && self.left_out & 1 == 1;
            self.left_out >>= u8::from(!passing.in_register);
            for leaf in part.leaves() {
                let mut word = |_| match passing.in_register {
                    _ if is_left_out => Some(e.undef()),
                    true => self
                        .scalars
                        .next()
                        .map(|register| e.input(Input::Scalar(register))),
                    false => self
                        .vectors
                        .next()
                        .map(|register| e.input(Input::Vector(register))),
                };
                let Some(words) = (0..leaf.bits.div_ceil(32)).map(&mut word).collect() else {
                    refuse!(
                        "no register is left for this argument, and arguments on the stack are not supported"
                    )
                };
                value.push(Scalar {
                    words,
                    bits: leaf.bits,
                    upper: upper(passing.extension),
                    origin: Origin::EXTERNAL,
                });
            }
        }
        Ok(value)
    }
}

pub fn arguments(e: &Emitter, entry: &Definition, launch: &mut Launch) -> Result<Vec<Value>> {
    let is_function = launch.entry == Entry::Function;
    let is_pixel = entry.convention == CallingConvention::Shader(Stage::Pixel);
    let (left_out, first_vector) = if is_pixel {
        pixel_slots(entry, launch)?
    } else {
        (0, 0)
    };
    // Under Mesa's triple a shader starts with a pointer to its scratch descriptor.
    launch.user_scalars = if launch.mesa3d && !is_function { 2 } else { 0 };
    let mut free = match is_function {
        true => Free {
            scalars: FUNCTION_SCALARS,
            vectors: 0..PACKED_IDS,
            left_out,
        },
        false => Free {
            scalars: launch.user_scalars..SHADER_SCALARS,
            vectors: first_vector..SHADER_VECTORS,
            left_out,
        },
    };
    let drops_inputs = is_function
        && entry
            .attributes
            .keys()
            .any(|key| key.starts_with("amdgpu-no-"));
    let mut arguments = Vec::new();
    for parameter in &entry.parameters {
        if parameter.passing.in_register && drops_inputs {
            refuse!(at parameter.at, "an `inreg` argument of a function with `amdgpu-no-*` attributes is not supported");
        }
        arguments.push(
            free.argument(e, parameter)
                .map_err(|error| error.at(parameter.at))?,
        );
    }
    launch.scalars = if is_function {
        FUNCTION_SCALARS.end + 2
    } else {
        free.scalars.start
    };
    launch.vectors = free.vectors.start;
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
    let most_vectors = if kind == Entry::Function {
        FUNCTION_RESULTS
    } else {
        SHADER_VECTORS
    };
    if scalars.len() > SHADER_SCALARS.into() || vectors.len() > most_vectors.into() {
        refuse!(
            "a result of type {} does not fit in registers",
            entry.result
        );
    }
    Ok((scalars, vectors))
}
