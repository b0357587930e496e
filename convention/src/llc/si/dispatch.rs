//! What a dispatch gives a kernel, and a kernel passes on to a function: pointers and ids.

use crate::llc::{AXES, ArgumentLayout, SIZES_BYTES};
use radsat_ir::builder::Builder;
use radsat_ir::launch::{Entry, Launch};
use radsat_ir::{Input, Prim, Term};

/// What follows the arguments under `amdgcn-mesa-mesa3d`.
const MESA_IMPLICIT_BYTES: u32 = 16;
/// A function finds its three work-item ids in this register, in fields of this many bits.
pub const PACKED_IDS: u8 = 31;
const PACKED_ID_BITS: u32 = 10;

/// The first scalar register of each input that is there.
#[derive(Default)]
pub struct Dispatch {
    pub packet: Option<u8>,
    pub queue: Option<u8>,
    pub id: Option<u8>,
    pub groups: [Option<u8>; 3],
    /// The pointer that leads to the implicit arguments, and their offset from it.
    pub implicit: (Option<u8>, u32),
    /// How many work-items a group can have along each axis.
    items: [u32; 3],
}

/// Where a kernel's first argument starts.
pub fn first_argument(launch: &Launch) -> u64 {
    if launch.mesa3d { 0 } else { SIZES_BYTES }
}

impl Dispatch {
    pub fn of_function(items: [u32; 3]) -> Dispatch {
        Dispatch {
            packet: Some(4),
            queue: Some(6),
            implicit: (Some(8), 0),
            id: Some(10),
            groups: [12, 13, 14].map(Some),
            items,
        }
    }

    /// `keeps` says of an input that the kernel has no attribute `amdgpu-no-INPUT`.
    pub fn of_kernel(
        arguments: &ArgumentLayout,
        items: [u32; 3],
        keeps: impl Fn(&str) -> bool,
        launch: &mut Launch,
    ) -> Dispatch {
        let has_arguments = !arguments.starts.is_empty() || keeps("implicitarg-ptr");
        let user = [
            launch.mesa3d,
            keeps("dispatch-ptr"),
            keeps("queue-ptr"),
            has_arguments,
            keeps("dispatch-id"),
        ];
        let push_bit = |bits: u8, &is_there: &bool| bits << 1 | u8::from(is_there);
        launch.user_properties = user.iter().rev().fold(0, push_bit);

        // The scratch descriptor comes first.
        let mut next = if launch.mesa3d { 4 } else { 0 };
        let mut take = |is_there: bool, count: u8| {
            next += if is_there { count } else { 0 };
            is_there.then(|| next - count)
        };
        let [packet, queue, pointer, id] = [1, 2, 3, 4].map(|n| take(user[n], 2));
        // llc keeps a group's id unless the cluster's, which later chips derive from it, is unused too.
        let keeps_along = |input: &str, axis: &str| keeps(&format!("{input}-id-{axis}"));
        launch.group_ids = AXES.map(|axis| {
            axis == "x" || keeps_along("workgroup", axis) || keeps_along("cluster", axis)
        });
        let groups = launch.group_ids.map(|is_there| take(is_there, 1));
        launch.scalars = next;
        launch.user_scalars = groups[0].unwrap_or(next);

        let has_item = |&axis: &usize| items[axis] > 1 && keeps_along("workitem", AXES[axis]);
        launch.item_axes = (1..3).rfind(has_item).unwrap_or(0) as u8;
        launch.vectors = 1 + launch.item_axes;

        launch.argument_pointer = pointer;
        launch.argument_bytes = match (has_arguments, launch.mesa3d && keeps("implicitarg-ptr")) {
            (false, _) => 0,
            (true, false) => arguments.implicit(),
            (true, true) => arguments.implicit().saturating_add(MESA_IMPLICIT_BYTES),
        };
        let implicit = (pointer, arguments.implicit());
        Dispatch {
            packet,
            queue,
            id,
            groups,
            implicit,
            items,
        }
    }

    /// The work-item's id along an axis, if the entry point has it.
    pub fn work_item(&self, builder: &mut Builder, launch: &mut Launch, axis: u8) -> Option<Term> {
        let bits = self.items[usize::from(axis)]
            .next_power_of_two()
            .trailing_zeros();
        match launch.entry {
            Entry::Shader => None,
            _ if bits == 0 => Some(builder.word(0)),
            Entry::Kernel if axis > launch.item_axes => None,
            Entry::Kernel => Some(builder.input(Input::WorkItem {
                register: axis,
                bits: bits as u8,
            })),
            Entry::Function => {
                launch.vectors = PACKED_IDS + 1;
                let packed = builder.input(Input::Vector(PACKED_IDS));
                let field = [PACKED_ID_BITS * u32::from(axis), bits].map(|n| builder.word(n));
                Some(builder.op(Prim::UBfe, &[packed, field[0], field[1]]))
            }
        }
    }
}
