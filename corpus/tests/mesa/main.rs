//! Mesa's binaries, run in the simulator, give the interpreter's results. `docs/peers.md` has the method.

mod causes;
mod corruption;
mod inputs;
mod reorder;
#[path = "../support/mod.rs"]
mod support;

use causes::Change;
use radsat_corpus::{Tolerance, files};
use radsat_isa::Chip;
use radsat_isa::elf::{self, Binary};
use radsat_read::spirv::{self, Shader, ShaderOptions};
use std::fs;
use std::path::Path;
use support::{Score, Verdict};

const TOLERANCE: Tolerance = Tolerance::Within(1e-4);

fn load(folder: &Path, chip: &str, name: &str) -> (Shader, Binary) {
    let read = |path: String| fs::read(folder.join(path)).expect("the corpus has the file");
    let (module, options) = (
        read(format!("spirv/{name}.spv")),
        support::options(support::chip(chip)),
    );
    let shader = spirv::read(&module, &options, &ShaderOptions::default());
    let binary = elf::read(&read(format!("peers/{chip}/{name}.bin")))
        .expect("it is raw code")
        .0
        .remove(0);
    (
        shader.unwrap_or_else(|error| panic!("{name} is refused for {chip}: {}", error.message)),
        binary,
    )
}

fn check(shader: &Shader, binary: &Binary, chip: &'static Chip, change: Change) -> Verdict {
    let run = |shader: &Shader, scale| {
        support::verdict(
            &shader.function,
            binary,
            chip,
            TOLERANCE,
            &inputs::worlds(&shader.interface, scale),
        )
    };
    match change {
        Change::Scale(scale) => run(shader, scale),
        Change::Reorder => reorder::every_order(shader)
            .map(|other| run(&other, 1.0))
            .find(|verdict| matches!(verdict, Verdict::Agrees | Verdict::NeedsTruncation))
            .unwrap_or_else(|| run(shader, 1.0)),
        Change::Nothing => run(shader, 1.0),
    }
}

#[test_with::path(../shared/corpus)]
#[test]
fn binaries_agree_with_their_sources() {
    let folder = support::folder("shaders");
    let mut score = Score::default();
    for chip in ["rv670", "rv770", "cypress", "cayman"] {
        let paths = files(&folder.join("peers").join(chip));
        let names = paths
            .iter()
            .filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".bin"));
        for (_, name) in names
            .enumerate()
            .filter(|&(place, name)| support::is_chosen(place, name))
        {
            let ((shader, binary), (change, note)) =
                (load(&folder, chip, name), causes::known(name, chip));
            let group = format!(
                "{chip} {}",
                if name.ends_with(".comp") {
                    "compute"
                } else {
                    "graphics"
                }
            );
            score.add(
                &group,
                name,
                &check(&shader, &binary, support::chip(chip), change),
                note,
            );
        }
    }
    score.finish();
    score.require("cypress graphics", 90);
    score.require("rv770 graphics", 80);
}
