//! The generator of random programs, and their shrinking.

use radsat_corpus::random::{Choices, Floats, Recipe, Size, Tape, shrink};
use radsat_ir::effect::Action;
use radsat_ir::interpret::interpret;
use radsat_ir::read::Features;
use radsat_ir::world::{Fill, World};
use std::collections::HashSet;
use std::mem::discriminant;

const RECIPE: Recipe = Recipe {
    size: Size::Medium,
    floats: Floats::Strict,
};

#[test]
fn programs_end_and_take_every_route() {
    let mut routes = HashSet::new();
    for seed in 0..300 {
        let function = RECIPE.program(Features::SI, &mut Choices::seeded(seed));
        assert_eq!(
            interpret(&function, &mut World::new(seed, 8, Fill::Mixed)),
            Ok(()),
            "seed {seed}"
        );
        assert!(
            function
                .effects()
                .all(|effect| effect.action.access().is_none()),
            "seed {seed}"
        );
        routes.extend(
            function
                .effects()
                .filter_map(|effect| Some(discriminant(&effect.action.transfer()?.route))),
        );
    }
    assert_eq!(routes.len(), 6);
}

#[test]
fn a_tape_replays_its_program_and_shrinks_to_what_matters() {
    let program =
        |tape: &Tape| RECIPE.program(Features::FULL, &mut Choices::replayed(tape.clone()));
    let size = |tape: &Tape| program(tape).terms.nodes().len();
    let has_atomic = |tape: &Tape| {
        program(tape)
            .effects()
            .any(|effect| matches!(effect.action, Action::Atomic(..)))
    };
    let recorded = |seed| {
        let mut choices = Choices::seeded(seed);
        let (text, tape) = (
            RECIPE.program(Features::FULL, &mut choices).to_string(),
            choices.into_tape(),
        );
        assert_eq!(program(&tape).to_string(), text);
        tape
    };
    let large = (0..)
        .map(recorded)
        .find(|tape| has_atomic(tape) && size(tape) > 200)
        .unwrap();
    let small = shrink(large, 2000, size, has_atomic);
    assert!(
        has_atomic(&small) && size(&small) <= 30,
        "{}",
        program(&small)
    );
}
