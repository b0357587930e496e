//! A kernel's arguments, and the intrinsics that read what its dispatch gives it.

use super::Si;
use crate::llvm::ast::{Definition, Instruction, Parameter};
use crate::llvm::lower::arguments::{external, stored_argument};
use crate::llvm::lower::emit::Emitter;
use crate::llvm::lower::scalar::{Scalar, Value};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_convention::llc::si::dispatch::{Dispatch, first_argument};
use radsat_convention::llc::{AXES, ArgumentLayout, MAX_ARGUMENT_BYTES, dispatch_size, space};
use radsat_ir::launch::Launch;
use radsat_ir::read::Family;
use radsat_ir::{Input, Term};

/// `items` is how many work-items a group can have along each axis.
pub fn enter(
    e: &Emitter,
    entry: &Definition,
    items: [u32; 3],
    launch: &mut Launch,
) -> Result<(Dispatch, Vec<Value>)> {
    let places = ArgumentLayout::new(
        first_argument(launch),
        entry.parameters.iter().map(size_and_alignment),
    );
    if places.end > MAX_ARGUMENT_BYTES {
        refuse!(
            "the arguments end at byte {}, and the limit is {MAX_ARGUMENT_BYTES}",
            places.end
        );
    }
    if entry.result != Type::Void {
        refuse!("a kernel cannot return a value");
    }
    let keeps = |input: &str| entry.attribute(&format!("amdgpu-no-{input}")).is_none();
    let dispatch = Dispatch::of_kernel(&places, items, keeps, launch);
    let placed = entry.parameters.iter().zip(places.starts);
    let arguments = placed.map(|(parameter, start)| argument(e, parameter, start as u32, launch));
    Ok((dispatch, arguments.collect::<Result<_>>()?))
}

/// What a `byref` parameter points to lies among the arguments itself.
fn size_and_alignment(Parameter { ty, passing, .. }: &Parameter) -> (u64, u64) {
    let layout = passing.referent.as_ref().unwrap_or(ty).layout();
    let stated = passing.referent.as_ref().and(passing.align);
    (layout.size, stated.unwrap_or(layout.align))
}

fn argument(e: &Emitter, parameter: &Parameter, start: u32, launch: &Launch) -> Result<Value> {
    let reference = launch
        .argument_pointer
        .filter(|_| parameter.passing.referent.is_some());
    let pointer = match (parameter.ty.space(), reference) {
        (Some(space::CONSTANT), Some(first)) => {
            e.offset_pointer(e.scalar_pair(first), start.into())
        }
        (_, Some(_)) => {
            refuse!(at parameter.at, "a `byref` argument must point into address space {}", space::CONSTANT)
        }
        (Some(space::LOCAL), _) => Scalar::word(e.input(Input::LocalPointer {
            word: (start / 4) as u16,
        })),
        _ => return Ok(stored_argument(e, &parameter.ty, start)),
    };
    Ok(vec![external(pointer)])
}

impl Si<'_> {
    /// An intrinsic that reads an input of the dispatch; `None` for any other.
    pub(super) fn dispatch_input(self, stem: &str, call: &Instruction) -> Result<Option<Scalar>> {
        let (e, dispatch) = (self.e, &self.interface.dispatch);
        let pointer = |register: Option<u8>, offset: u32| {
            let at = |first| e.offset_pointer(e.scalar_pair(first), offset.into());
            (Type::pointer(Family::Si, space::CONSTANT), register.map(at))
        };
        let (ty, found) = match stem {
            "amdgcn.dispatch.ptr" => pointer(dispatch.packet, 0),
            "amdgcn.queue.ptr" => pointer(dispatch.queue, 0),
            "amdgcn.kernarg.segment.ptr" => {
                pointer(self.interface.launch.get().argument_pointer, 0)
            }
            "amdgcn.implicitarg.ptr" => pointer(dispatch.implicit.0, dispatch.implicit.1),
            "amdgcn.dispatch.id" => (
                Type::Int(64),
                dispatch.id.map(|first| Scalar::pair(e.scalar_pair(first))),
            ),
            _ => match self.along_axis(stem) {
                Some(word) => (Type::WORD, word.map(Scalar::word)),
                None => return Ok(None),
            },
        };
        call.check_signature(&ty, &[])?;
        match found {
            Some(x) => Ok(Some(external(x))),
            None => refuse!(
                "`@llvm.{stem}` reads an input that this calling convention, triple or attribute leaves out"
            ),
        }
    }

    /// An id or a size, if the intrinsic names one, and if the entry point has it.
    fn along_axis(self, stem: &str) -> Option<Option<Term>> {
        let (e, dispatch) = (self.e, &self.interface.dispatch);
        let mut launch = self.interface.launch.get();
        let (quantity, axis) = stem.rsplit_once('.')?;
        let axis = AXES.iter().position(|&known| known == axis)?;
        let word = match quantity {
            "amdgcn.workitem.id" => dispatch.work_item(&mut e.builder(), &mut launch, axis as u8),
            "amdgcn.workgroup.id" => dispatch.groups[axis].map(|n| e.input(Input::Scalar(n))),
            _ => {
                let size = dispatch_size(quantity.strip_prefix("r600.")?, axis)?;
                let has_sizes = launch.argument_pointer.is_some() && first_argument(&launch) > 0;
                has_sizes.then(|| e.input(size))
            }
        };
        self.interface.launch.set(launch);
        Some(word)
    }
}
