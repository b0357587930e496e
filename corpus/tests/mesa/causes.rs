//! The traced disagreements. `docs/peers.md` describes each cause.

use crate::support::Note::{self, Allowing, Differs, Silent};

/// What the comparison changes for a shader.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Nothing,
    /// Some order of the blocks must agree, the same one on every input.
    Reorder,
    /// Multiplies the floats in blocks.
    Scale(f32),
}

const REORDERED: (Change, Note) = (Change::Reorder, Allowing("the order of blocks"));
const TABLES: (Change, Note) = (Change::Nothing, Differs("constant arrays are in CB0"));

pub fn known(name: &str, chip: &str) -> (Change, Note) {
    match name {
        "spirvcross_casts.comp"
        | "spirvcross_dowhile.comp"
        | "spirvcross_generate_height.comp"
        | "spirvcross_ground.vert"
        | "spirvcross_modf.comp"
        | "spirvcross_ocean.vert"
        | "spirvcross_outer_product.comp"
        | "spirvcross_ubo_load_row_major_workaround.frag" => REORDERED,
        "spirvcross_constant_array.frag" | "spirvcross_lut_promotion.frag" => TABLES,
        // It takes the arc cosine of a product with a uniform that it expects to be a unit vector.
        "yofrankie_42.frag" => (Change::Scale(0.25), Allowing("the domain of acos")),
        // It only writes the inputs above 12.
        "spirvcross_culling.comp" => (Change::Scale(24.0), Note::None),
        // It always reads outside its image, and Mesa checks the bounds on this chip alone.
        "spirvcross_image.comp" if chip == "cayman" => {
            (Change::Nothing, Differs("a texel outside its image"))
        }
        "spirvcross_shared.comp" => (Change::Nothing, Differs("a barrier shares its group")),
        "spirvcross_barriers.comp" | "spirvcross_loop_dominator_and_switch_default.frag" => (
            Change::Nothing,
            Silent("the source writes nothing that is defined"),
        ),
        "spirvcross_cfg.comp" | "spirvcross_torture_loop.comp" => {
            (Change::Nothing, Silent("the source does not end"))
        }
        _ => (Change::Nothing, Note::None),
    }
}
