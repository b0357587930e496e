//! Loops that lanes leave at different times.

use crate::{Case, options};
use radsat::{Level, Source};
use radsat_corpus::{Comparison, Tolerance};
use radsat_ir::world::{Fill, World};

/// The inner loop's test is a lane mask, and its value as a word is wanted only after that loop.
const RETURN_FROM_TWO_LOOPS: &str = "#version 450
    layout(quads) in;
    struct Pair { int words[2]; };
    layout(location = 0) in Pair pairs[];
    layout(location = 0) out vec4 colour;
    void main() {
        gl_Position = vec4(gl_TessCoord.xy * 2 - 1, 0, 1);
        colour = vec4(0, 1, 0, 1);
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 2; j++)
                if (pairs[i].words[j] != i * 2 + j) { colour = vec4(1, 0, 0, 1); return; }
    }";

#[test]
fn a_mask_is_not_read_after_the_loop_that_wrote_it() {
    for level in [Level::Greedy, Level::Search] {
        let mut options = options("tahiti");
        options.level = level;
        let case = Case::new(&Source::new("a.tese", RETURN_FROM_TWO_LOOPS), &options).unwrap();
        let world = World::new(1, 8, Fill::Small);
        assert_eq!(case.compare(&world, Tolerance::Bits), Comparison::Agrees);
    }
}
