//! Random programs survive being printed and parsed.

use radsat_corpus::random::{Choices, Floats, Recipe, Size};
use radsat_ir::interpret::interpret;
use radsat_ir::read::Features;
use radsat_ir::world::{Fill, World};
use radsat_ir::{Function, Op};
use std::collections::HashSet;

#[test]
fn programs_read_back_from_their_text() {
    let recipe = Recipe {
        floats: Floats::Mixed,
        size: Size::Medium,
    };
    for seed in 0..400 {
        let features = [Features::FULL, Features::SI][seed as usize % 2];
        let function = recipe.program(features, &mut Choices::seeded(seed));
        let text = function.to_string();
        let parsed: Function = text
            .parse()
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(parsed.to_string(), text, "seed {seed}");
        assert_eq!(parsed.signature, function.signature, "seed {seed}");
        // The text is the same even if the printer loses something, so the two are also compared without it.
        let facts = |function: &Function| {
            let mut world = World::new(seed, 8, Fill::Mixed);
            interpret(function, &mut world).unwrap();
            let effects = function
                .effects()
                .map(|effect| (effect.action, effect.volatile));
            let operations = function.terms.nodes().iter().map(|node| node.op);
            let operations: HashSet<Op> =
                operations.filter(|op| !matches!(op, Op::Var(_))).collect();
            (world.outcome, Vec::from_iter(effects), operations)
        };
        assert_eq!(facts(&parsed), facts(&function), "seed {seed}");
    }
}
