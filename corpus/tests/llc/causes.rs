//! The traced disagreements. `docs/peers.md` describes each cause.

use crate::inputs::Domain::{self, *};
use crate::support::Note::{self, Allowing, Differs, Silent};
use radsat_ir::world::Fill;

pub const NO_END: &str = "F1, no end of program";
pub const BYTE_ADDRESS: &str = "F6, a byte address in an atomic";

const INDEX: Note = Allowing("an index out of range");
const CONVERSION: Note = Allowing("a conversion out of range");
const SPECIAL_FLOATS: Note = Allowing("denormals and NaNs");
const LARGE_ANGLE: Note = Allowing("large angles");
const PADDING: Note = Allowing("the padding of an i1");
const SELDOM_ENDS: Note = Allowing("a loop that seldom ends");
const UNDEFINED: Note = Differs("the source is undefined on every input");
const NOTHING: Note = Silent("the source writes nothing");

/// By the start of the file's name.
const FILES: &[(&str, Domain, Note)] = &[
    // It adds to a private word that it never set.
    ("amdgpu.private-memory__direct_loop", Any, UNDEFINED),
    // These load a word from an odd address.
    ("amdgpu.private-memory__ptrtoint", Any, UNDEFINED),
    ("private-memory-r600__ptrtoint", Any, UNDEFINED),
    // These read through a private pointer that is an argument.
    ("mad_uint24__i8_mad_sat_16", Any, UNDEFINED),
    ("r600.alu-limits__alu_limits", Any, UNDEFINED),
    // A lane of its dot product is poison.
    ("shared-op-cycle__main", Any, UNDEFINED),
    ("vector-alloca__vector_write", Between(0, 3), INDEX),
    (
        "vertex-fetch-encoding__vtx_fetch32_id2",
        Between(0, 3),
        INDEX,
    ),
    ("global-constant__private_test", Between(0, 3), INDEX),
    ("gv-const-addrspace__array_v1_gv_load", Between(0, 3), INDEX),
    (
        "gv-const-addrspace__gv_addressing_in_branch",
        Between(0, 4),
        INDEX,
    ),
    ("r600-constant-array-fixup__", Between(0, 3), INDEX),
    ("private-memory-r600__work_item_info", Between(0, 1), INDEX),
    ("r600.private-memory__work_item_info", Between(0, 1), INDEX),
    (
        "fp_to_sint__fp_to_sint_v2i64",
        Scaled(Fill::Floats),
        CONVERSION,
    ),
    (
        "fp_to_uint__fp_to_uint_v2f32_to_v2i64",
        Scaled(Fill::Colours),
        CONVERSION,
    ),
    (
        "load-constant-i1__constant_zextload_v1i1",
        Booleans(1),
        PADDING,
    ),
    ("load-global-i1__global_zextload_v1i1", Booleans(1), PADDING),
    ("load-local-i1__local_zextload_v3i1", Booleans(3), PADDING),
    // Its chain of quotients reaches zero on nearly all other inputs.
    (
        "structurize__branch_into_diamond",
        Between(1, 2),
        Note::None,
    ),
    ("structurize1__if_inside_loop", Zero(4), SELDOM_ENDS),
    ("mad_uint24__dont_remove_shift", Between(4, 4), SELDOM_ENDS),
    ("mad_uint24__extra_and", Between(4, 4), SELDOM_ENDS),
    ("fmax__test", Ordinary, SPECIAL_FLOATS),
    ("fmin__test", Ordinary, SPECIAL_FLOATS),
    ("fmax_legacy__", Ordinary, SPECIAL_FLOATS),
    ("fmin_legacy__", Ordinary, SPECIAL_FLOATS),
    (
        "fneg-fabs-r600__fneg_fabsf_free_f32",
        Ordinary,
        SPECIAL_FLOATS,
    ),
    ("fneg-fabs-r600__fneg_fabsf_v2f32", Ordinary, SPECIAL_FLOATS),
    ("fsub__v_fneg_fsub_f32", Ordinary, SPECIAL_FLOATS),
    ("swizzle-export__main2", Ordinary, LARGE_ANGLE),
    ("swizzle-export__main", Ordinary, SPECIAL_FLOATS),
    ("llvm.cos__", Ordinary, LARGE_ANGLE),
    ("llvm.sin__", Ordinary, LARGE_ANGLE),
    (
        "llvm.pow__",
        Ordinary,
        Allowing("F10, pow of a negative base"),
    ),
    (
        "r600.extract-lowbits__bzhi32_c0",
        Between(1, 31),
        Allowing("F8, a field of 32 bits"),
    ),
    (
        "fcmp-cnd__test",
        Any,
        Differs("integers pass through a float select"),
    ),
    (
        "max__simplify_demanded_bits_test_umax_ugt_i16",
        Any,
        Differs("a zeroext argument is sign-extended"),
    ),
    ("parallelandifcollapse__", Any, NOTHING),
    ("parallelorifcollapse__", Any, NOTHING),
    ("call_fs__", Any, NOTHING),
    ("r600.func-alignment__", Any, NOTHING),
];

/// These override [`FILES`] on some chips.
const ON_CHIPS: &[(&str, &[&str], Note)] = &[
    (
        "swizzle-export__main2",
        &["r600"],
        Differs("F4, a cosine is multiplied by pi"),
    ),
    (
        "schedule-fs-loop-nested__main",
        &["r600"],
        Differs("shifts are taken for vector instructions"),
    ),
    (
        "parallelandifcollapse__",
        &["redwood", "cayman"],
        Differs(NO_END),
    ),
    (
        "parallelorifcollapse__",
        &["redwood", "cayman"],
        Differs("private words are moved to local memory"),
    ),
];

pub struct Known {
    pub domain: Domain,
    pub note: Note,
}

pub fn known(name: &str, chip: &str, tags: &[&str]) -> Known {
    let is_global_atomic =
        tags.contains(&"global-atomic") || name.starts_with("r600.global_atomics__atomic_store");
    let (domain, note) = match FILES.iter().find(|row| name.starts_with(row.0)) {
        Some(&(_, domain, note)) => (domain, note),
        None if is_global_atomic && tags.contains(&"cmpxchg") && chip == "cayman" => {
            (Any, Differs("F7, the compared value in w"))
        }
        None if is_global_atomic => (Any, Allowing(BYTE_ADDRESS)),
        None => (Any, Note::None),
    };
    let on_chip = ON_CHIPS
        .iter()
        .find(|row| name.starts_with(row.0) && row.1.contains(&chip));
    Known {
        domain,
        note: on_chip.map_or(note, |row| row.2),
    }
}
