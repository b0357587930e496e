//! The random programs for Southern Islands end, and between them use every way to memory.

use radsat_corpus::random;
use radsat_ir::Permits;
use radsat_ir::interpret::interpret;
use radsat_ir::read::Features;
use radsat_ir::world::{Fill, World};
use std::collections::HashSet;
use std::mem::discriminant;

#[test]
fn programs_end_and_take_every_route() {
    let mut routes = HashSet::new();
    for seed in 0..300 {
        let function = random::program(seed, Features::SI, Permits::empty());
        assert_eq!(interpret(&function, &mut World::new(seed, 8, Fill::Mixed)), Ok(()), "seed {seed}");
        assert!(function.effects().all(|effect| effect.action.access().is_none()), "seed {seed}");
        routes.extend(function.effects().filter_map(|effect| Some(discriminant(&effect.action.transfer()?.route))));
    }
    assert_eq!(routes.len(), 6);
}
