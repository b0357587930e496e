//! ACO's binaries against the SPIR-V reader, which follows the same driver's conventions.

use crate::radeonsi::{SEEDS, bound, for_aco, world};
use crate::support::{self, Score, Verdict};
use crate::{causes, options};
use itertools::Itertools;
use radsat_corpus::{Comparison, Tolerance, difference, files};
use radsat_ir::interpret::interpret;
use radsat_ir::world::World;
use radsat_isa::si::Chip;
use radsat_isa::si::object::Binary;
use radsat_isa::si::simulate::{Setting, simulate};
use radsat_read::spirv::{self, Shader, ShaderOptions};

fn compare(
    shader: &Shader,
    binary: &Binary,
    chip: &Chip,
    mut expected: World,
    found: World,
) -> Comparison {
    if interpret(&shader.function, &mut expected).is_err() {
        return Comparison::Endless;
    }
    let mut found = World {
        address_words: expected.address_words.clone(),
        ..for_aco(found, &shader.function)
    };
    let fault = simulate(binary, chip, Setting::of(&shader.function), &mut found)
        .err()
        .map(|error| error.to_string());
    fault
        .or_else(|| difference(&expected, &found, Tolerance::Within(1e-4)))
        .map_or(Comparison::Agrees, Comparison::Differs)
}

/// OpenGL's linker chose the order of the blocks, which is not recorded, so one order must agree on every run.
fn check(shader: &Shader, binary: &Binary, chip: &Chip) -> Verdict {
    let [uniform, storage] = [
        &shader.interface.uniform_blocks,
        &shader.interface.storage_buffers,
    ]
    .map(|blocks| blocks.iter().permutations(blocks.len()).collect_vec());
    let verdict = |(their_uniform, their_storage): (&Vec<_>, &Vec<_>)| {
        let function = &shader.function;
        let worlds = (0..2 * SEEDS).map(|seed| world(function, &shader.interface, seed));
        let worlds = worlds.map(|world| bound(world, function, &uniform[0], &storage[0]));
        let theirs = |world: &World| bound(world.clone(), function, their_uniform, their_storage);
        support::run_trials(&shader.function, worlds, |world| {
            compare(shader, binary, chip, world.clone(), theirs(world))
        })
    };
    let mut verdicts = uniform.iter().cartesian_product(&storage).map(verdict);
    match verdicts.next().expect("there is an order") {
        first @ Verdict::Differs(_) => verdicts
            .find(|verdict| *verdict == Verdict::Agrees)
            .unwrap_or(first),
        first => first,
    }
}

#[test_with::path(../shared/corpus)]
#[test]
fn aco_agrees_on_the_shaders() {
    let folder = support::folder("shaders");
    let (mut score, chip) = (
        Score::default(),
        Chip::named("pitcairn").expect("the chip is known"),
    );
    let paths = files(&folder.join("peers").join(chip.name));
    let names = paths
        .iter()
        .filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".bin"));
    for (_, name) in names
        .enumerate()
        .filter(|&(place, name)| support::is_chosen(place, name))
    {
        let read =
            |path: String| std::fs::read(folder.join(path)).expect("the corpus has the file");
        let shader = spirv::read(
            &read(format!("spirv/{name}.spv")),
            &options(chip),
            &ShaderOptions::default(),
        );
        let shader = shader.unwrap_or_else(|error| panic!("{name} is refused: {}", error.message));
        let binary = Binary {
            code: read(format!("peers/{}/{name}.bin", chip.name)),
            ..Binary::default()
        };
        score.add(
            "ACO",
            name,
            &check(&shader, &binary, chip),
            causes::of_aco(name),
        );
    }
    score.finish();
    score.require("ACO", 100);
}
