//! The traced disagreements. `docs/peers.md` describes each cause.

use crate::inputs::Domain::{self, *};
use crate::support::Note::{self, Allowing, Differs, Silent};
use radsat_ir::world::Fill;

const ORDINARY: Domain = Filled(&[Fill::Colours, Fill::Floats]);

const INDEX: Note = Allowing("an index out of range");
const SPECIAL_FLOATS: Note = Allowing("denormals and NaNs");
const LARGE_ANGLE: Note = Allowing("large angles");
const PADDING: Note = Allowing("the padding of an i1");
const SELDOM_ENDS: Note = Allowing("a loop that seldom ends");
const UNDEFINED: Note = Differs("the source uses poison or an unset word");
const NO_EXPORT: Note = Differs("llc's code does not report its kills");
const NOTHING: Note = Silent("the source writes nothing that is defined");
const ENDLESS: Note = Silent("the source does not end");

/// By the start of the file's name.
const FILES: &[(&str, Domain, Note)] = &[
    ("amdgpu.private-memory__direct_loop", Any, UNDEFINED),
    ("commute-shifts__main", Any, UNDEFINED),
    ("else__else_execfix_leave_wqm", Any, UNDEFINED),
    ("ret_jump__uniform_br_nontrivial", Any, UNDEFINED),
    ("sgpr-copy__mimg_s", Any, UNDEFINED),
    ("split-smrd__split_smrd_add_worklist", Any, UNDEFINED),
    (
        "constant-fold-mi-operands__fold_mi_v_xor_0",
        Any,
        Differs("llc leaves the size of local memory to a linker"),
    ),
    (
        "si-lower-control-flow-kill__if_with_loop_kill_after",
        Any,
        NO_EXPORT,
    ),
    (
        "extract_vector_elt-i64__dyn_extract_vector_elt_v2i64",
        Between(0, 1),
        INDEX,
    ),
    (
        "private-memory-atomics__alloca_promote_cmpxchg",
        Between(0, 1),
        INDEX,
    ),
    ("vector-alloca__vector_write", Between(0, 3), INDEX),
    (
        "vector-extract-insert__extract_insert_same_dynelt",
        Between(0, 3),
        INDEX,
    ),
    ("smrd__smrd_imm_merge_m0", Filled(&[Fill::Small]), INDEX),
    (
        "local-memory.amdgcn__local_memory_two_objects",
        Lanes(3),
        INDEX,
    ),
    (
        "valu-i1__test_if",
        Lanes(1),
        Allowing("a race between lanes"),
    ),
    ("fma__vec_mul_scalar_add_fma", ORDINARY, SPECIAL_FLOATS),
    (
        "fmed3__v_test_global_nnans_med3_f32_pat0_negabs012",
        ORDINARY,
        SPECIAL_FLOATS,
    ),
    (
        "fneg-combines.si__v_fneg_rcp_legacy_f32",
        ORDINARY,
        SPECIAL_FLOATS,
    ),
    (
        "fpow__v_pow_f32_sgpr_vgpr",
        Filled(&[Fill::Colours]),
        SPECIAL_FLOATS,
    ),
    ("frem__frem_f32", ORDINARY, SPECIAL_FLOATS),
    ("rsq.f32__rsqrt_fmul", ORDINARY, SPECIAL_FLOATS),
    ("llvm.cos__test", ORDINARY, LARGE_ANGLE),
    ("llvm.sin__safe_sin_3x_f32", ORDINARY, LARGE_ANGLE),
    (
        "load-constant-i1__constant_zextload_v1i1",
        Booleans(1),
        PADDING,
    ),
    ("load-local-i1__local_zextload_v3i1", Booleans(3), PADDING),
    // It stores only if its argument is 3.
    ("combine-reg-or-const__", Between(3, 3), Note::None),
    ("mad_uint24__dont_remove_shift", Between(4, 4), SELDOM_ENDS),
    ("mad_uint24__extra_and", Between(4, 4), SELDOM_ENDS),
    ("madmk__kill_madmk_verifier_error", Any, ENDLESS),
    (
        "si-annotate-cf__break_inserted_outside_of_loop",
        Any,
        ENDLESS,
    ),
    ("dagcomb-shuffle-vecextend-non2__main", Any, NOTHING),
    ("i1-copy-from-loop__", Any, NOTHING),
    (
        "bitcast-vector-extract__store_value_lowered_to_undef_bitcast_source_extractelt",
        Any,
        NOTHING,
    ),
    (
        "llvm.amdgcn.struct.buffer.load.format__buffer_load_v3f32_tfe",
        Lanes(1),
        Allowing("a race between lanes"),
    ),
    ("llvm.amdgcn.kill__gs_const", Any, NOTHING),
    ("llvm.amdgcn.kill__test_scc_liveness", Any, NOTHING),
    ("multilevel-break__multi_else_break", Any, NOTHING),
    ("ret__ret_return_to_epilog_pseudo_size", Any, NOTHING),
    ("ret_jump__uniform_br_trivial", Any, NOTHING),
    (
        "si-annotate-cf-noloop__uniform_annotate_ret_noloop",
        Any,
        NOTHING,
    ),
    ("si-scheduler___amdgpu_ps_main", Any, NOTHING),
    ("store-vector-ptrs__", Any, NOTHING),
    ("uniform-cfg__uniform_loop", Any, NOTHING),
    ("spirvcross_barriers.comp", Any, NOTHING),
];

pub fn known(name: &str) -> (Domain, Note) {
    FILES
        .iter()
        .find(|entry| name.starts_with(entry.0))
        .map_or((Any, Note::None), |entry| (entry.1, entry.2))
}

pub fn of_aco(name: &str) -> Note {
    match name {
        "yofrankie_42.frag" | "yofrankie_45.frag" | "yofrankie_66.frag" | "yofrankie_69.frag"
        | "yofrankie_102.frag" | "yofrankie_108.frag" => {
            Differs("other lanes of a register are written while a load to it is pending")
        }
        "nexuiz_22.frag" => {
            Differs("a wait counts local operations while a scalar load is pending")
        }
        "spirvcross_image.comp" => Differs("an image with a null descriptor has the size zero"),
        "spirvcross_generate_height.comp" => Differs("a packed zero has the other sign"),
        "spirvcross_bake_gradient.comp" => {
            Differs("an image store leaves out channels that are zero")
        }
        "spirvcross_constant_array.frag" | "spirvcross_lut_promotion.frag" => {
            Differs("a table follows the code")
        }
        "spirvcross_barriers.comp" | "spirvcross_loop_dominator_and_switch_default.frag" => NOTHING,
        "spirvcross_culling.comp" => Silent("it writes only inputs above 12"),
        "spirvcross_cfg.comp" | "spirvcross_torture_loop.comp" => ENDLESS,
        _ => Note::None,
    }
}
