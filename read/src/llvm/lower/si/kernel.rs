//! What a dispatch gives a kernel, and passes on to a function: arguments, pointers and ids.

use super::Si;
use crate::Prim::*;
use crate::launch::{Entry, Launch};
use crate::llvm::ast::{Definition, Instruction, Parameter};
use crate::llvm::lower::emit::Emitter;
use crate::llvm::lower::image::Image;
use crate::llvm::lower::origin::Origin;
use crate::llvm::lower::r600::space;
use crate::llvm::lower::scalar::{Scalar, Value};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use crate::read::Family;
use crate::{Input, Term};

/// Under `amdgcn--` the arguments follow the group counts, the global sizes and the local sizes.
const SIZES_BYTES: u64 = 36;
/// What follows the arguments under `amdgcn-mesa-mesa3d`.
const MESA_IMPLICIT_BYTES: u32 = 16;
const MAX_ARGUMENT_BYTES: u64 = 65536;
/// A function finds its three work-item ids packed in this register.
pub const PACKED_IDS: u8 = 31;
const AXES: [&str; 3] = ["x", "y", "z"];

/// The scalar registers of the inputs that are there.
#[derive(Default)]
pub struct Dispatch {
    packet: Option<u8>,
    queue: Option<u8>,
    id: Option<u8>,
    groups: [Option<u8>; 3],
    /// How many work-items a group can have along each axis.
    items: [u32; 3],
    /// Where a kernel's implicit arguments start.
    implicit: u32,
}

impl Dispatch {
    /// Lays out the registers as llc does, and notes them in `launch`.
    pub fn new(entry: &Definition, group_size: u32, launch: &mut Launch) -> Dispatch {
        let items = entry
            .group_size
            .unwrap_or([group_size; 3])
            .map(|size| size.clamp(1, group_size));
        match launch.entry {
            Entry::Shader => Dispatch::default(),
            Entry::Function => {
                let groups = [12, 13, 14].map(Some);
                Dispatch {
                    packet: Some(4),
                    queue: Some(6),
                    id: Some(10),
                    groups,
                    items,
                    implicit: 0,
                }
            }
            Entry::Kernel => Dispatch::of_kernel(entry, items, launch),
        }
    }

    fn of_kernel(entry: &Definition, items: [u32; 3], launch: &mut Launch) -> Dispatch {
        let keeps = |input: &str| entry.attribute(&format!("amdgpu-no-{input}")).is_none();
        let has_arguments = !entry.parameters.is_empty() || keeps("implicitarg-ptr");
        let user = [
            launch.mesa3d,
            keeps("dispatch-ptr"),
            keeps("queue-ptr"),
            has_arguments,
            keeps("dispatch-id"),
        ];
        launch.user_properties = user
            .iter()
            .rev()
            .fold(0, |bits, &is_there| bits << 1 | u8::from(is_there));
        let mut next = if launch.mesa3d { 4 } else { 0 };
        let mut take = |is_there: bool, count: u8| {
            next += if is_there { count } else { 0 };
            is_there.then(|| next - count)
        };
        let [packet, queue, arguments, id] = [1, 2, 3, 4].map(|n| take(user[n], 2));
        // llc keeps a group's id unless the cluster's, which later chips derive from it, is unused too.
        launch.group_ids = AXES.map(|axis| {
            axis == "x"
                || keeps(&format!("workgroup-id-{axis}"))
                || keeps(&format!("cluster-id-{axis}"))
        });
        let groups = launch.group_ids.map(|is_there| take(is_there, 1));
        (launch.scalars, launch.user_scalars) = (next, groups[0].unwrap_or(next));
        launch.argument_pointer = arguments;
        let has_item =
            |&axis: &usize| items[axis] > 1 && keeps(&format!("workitem-id-{}", AXES[axis]));
        launch.item_axes = (1..3).rfind(has_item).unwrap_or(0) as u8;
        launch.vectors = 1 + launch.item_axes;
        let implicit = places(entry, launch).1.next_multiple_of(4) as u32;
        let after = if launch.mesa3d && keeps("implicitarg-ptr") {
            MESA_IMPLICIT_BYTES
        } else {
            0
        };
        launch.argument_bytes = if has_arguments {
            implicit.saturating_add(after)
        } else {
            0
        };
        Dispatch {
            packet,
            queue,
            id,
            groups,
            items,
            implicit,
        }
    }
}

/// Where each argument starts, and where the last ends. Each is aligned relative to the first.
fn places(entry: &Definition, launch: &Launch) -> (Vec<u64>, u64) {
    let (first, mut used) = (if launch.mesa3d { 0 } else { SIZES_BYTES }, 0u64);
    let place = |Parameter { ty, passing, .. }: &Parameter| {
        let layout = passing.referent.as_ref().unwrap_or(ty).layout();
        let start = used.next_multiple_of(
            passing
                .referent
                .as_ref()
                .and(passing.align)
                .unwrap_or(layout.align),
        );
        used = start + layout.size;
        first + start
    };
    (entry.parameters.iter().map(place).collect(), first + used)
}

pub fn arguments(e: &Emitter, entry: &Definition, launch: &Launch) -> Result<Vec<Value>> {
    let (starts, end) = places(entry, launch);
    if end > MAX_ARGUMENT_BYTES {
        refuse!("the arguments end at byte {end}, and the limit is {MAX_ARGUMENT_BYTES}");
    }
    if entry.result != Type::Void {
        refuse!("a kernel cannot return a value");
    }
    let argument = |(
        Parameter {
            ty, passing, at, ..
        },
        start,
    ): (&Parameter, u64)| {
        Ok(
            match (
                ty.space(),
                launch
                    .argument_pointer
                    .filter(|_| passing.referent.is_some()),
            ) {
                (Some(space::CONSTANT), Some(pointer)) => {
                    vec![e.offset_pointer(e.scalar_pair(pointer), start as i64)]
                }
                (_, Some(_)) => refuse!(
                    at * at,
                    "a `byref` argument must point into address space {}",
                    space::CONSTANT
                ),
                (Some(space::LOCAL), _) => vec![Scalar::word(e.input(Input::LocalPointer {
                    word: (start / 4) as u16,
                }))],
                _ => stored_argument(e, ty, start as u32),
            },
        )
    };
    let external = |value: Value| {
        value
            .into_iter()
            .map(|x| Scalar {
                origin: Origin::EXTERNAL,
                ..x
            })
            .collect()
    };
    entry
        .parameters
        .iter()
        .zip(starts)
        .map(|pair| argument(pair).map(external))
        .collect()
}

fn stored_argument(e: &Emitter, ty: &Type, start: u32) -> Value {
    let mut image = Image::default();
    for word in start / 4..(start + ty.stored_bytes()).div_ceil(4) {
        image.push(
            32 * word,
            &Scalar::word(e.input(Input::Uniform {
                buffer: 0,
                word: word as u16,
            })),
        );
    }
    ty.leaves()
        .into_iter()
        .map(|leaf| image.scalar(e, 8 * start + leaf.offset, leaf.bits))
        .collect()
}

impl Si<'_> {
    /// An intrinsic that reads an input of the dispatch; `None` for any other.
    pub(super) fn dispatch_input(self, stem: &str, call: &Instruction) -> Result<Option<Scalar>> {
        let (e, dispatch, launch) = (
            self.e,
            &self.interface.dispatch,
            self.interface.launch.get(),
        );
        let pointer = |register: Option<u8>, offset: u32| {
            call.check_signature(&Type::pointer(Family::Si, space::CONSTANT), &[])?;
            Ok(register.map(|register| e.offset_pointer(e.scalar_pair(register), offset.into())))
        };
        let found: Result<Option<Scalar>> = match stem {
            "amdgcn.dispatch.ptr" => pointer(dispatch.packet, 0),
            "amdgcn.queue.ptr" => pointer(dispatch.queue, 0),
            "amdgcn.kernarg.segment.ptr" => pointer(launch.argument_pointer, 0),
            "amdgcn.implicitarg.ptr" if launch.entry == Entry::Function => pointer(Some(8), 0),
            "amdgcn.implicitarg.ptr" => pointer(launch.argument_pointer, dispatch.implicit),
            "amdgcn.dispatch.id" => {
                call.check_signature(&Type::Int(64), &[])?;
                Ok(dispatch
                    .id
                    .map(|register| Scalar::pair(e.scalar_pair(register))))
            }
            _ => {
                let Some(word) = self.along_axis(stem) else {
                    return Ok(None);
                };
                call.check_signature(&Type::WORD, &[])
                    .map(|()| word.map(Scalar::word))
            }
        };
        match found? {
            Some(x) => Ok(Some(Scalar {
                origin: Origin::EXTERNAL,
                ..x
            })),
            None => {
                refuse!(
                    "`@llvm.{stem}` reads an input that this calling convention, triple or attribute leaves out"
                )
            }
        }
    }

    /// An id or a size, if the intrinsic names one, and if the entry point has it.
    fn along_axis(self, stem: &str) -> Option<Option<Term>> {
        let (e, launch) = (self.e, self.interface.launch.get());
        let (quantity, axis) = stem.rsplit_once('.')?;
        let axis = AXES.iter().position(|&known| known == axis)?;
        let has_sizes = launch.argument_pointer.is_some() && !launch.mesa3d;
        let size = |first: usize| {
            has_sizes.then(|| {
                e.input(Input::Uniform {
                    buffer: 0,
                    word: (first + axis) as u16,
                })
            })
        };
        Some(match quantity {
            "amdgcn.workitem.id" => self.work_item(axis),
            "amdgcn.workgroup.id" => {
                self.interface.dispatch.groups[axis].map(|n| e.input(Input::Scalar(n)))
            }
            "r600.read.ngroups" => size(0),
            "r600.read.global.size" => size(3),
            "r600.read.local.size" => size(6),
            _ => return None,
        })
    }

    fn work_item(self, axis: usize) -> Option<Term> {
        let (e, launch) = (self.e, self.interface.launch.get());
        let bits = self.interface.dispatch.items[axis]
            .next_power_of_two()
            .trailing_zeros();
        match launch.entry {
            Entry::Shader => None,
            _ if bits == 0 => Some(e.word(0)),
            Entry::Kernel => (axis <= launch.item_axes.into()).then(|| {
                e.input(Input::WorkItem {
                    register: axis as u8,
                    bits: bits as u8,
                })
            }),
            Entry::Function => {
                self.interface.launch.set(Launch {
                    vectors: PACKED_IDS + 1,
                    ..launch
                });
                Some(e.op3(
                    UBfe,
                    e.input(Input::Vector(PACKED_IDS)),
                    10 * axis as u32,
                    bits,
                ))
            }
        }
    }
}
