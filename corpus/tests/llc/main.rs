//! llc's objects, run in the simulator, give the interpreter's results. `docs/peers.md` has the method.

mod causes;
mod inputs;
mod repairs;
#[path = "../support/mod.rs"]
mod support;

use causes::Known;
use radsat_corpus::Tolerance;
use radsat_isa::elf::{self, Binary};
use std::fs;
use std::path::Path;
use std::process::Command;
use support::{Note, Score, Verdict};

const LLC: &str = "llc-22";

fn compile(path: &Path, chip: &str) -> Binary {
    let output = Command::new(LLC)
        .arg(format!("-mcpu={chip}"))
        .args(["-filetype=obj", "-o", "-"])
        .arg(path)
        .output();
    let output = output.expect("llc starts");
    assert!(
        output.status.success(),
        "{}: {}",
        path.display(),
        String::from_utf8_lossy(&output.stderr)
    );
    elf::read(&output.stdout)
        .expect("llc writes an object")
        .0
        .remove(0)
}

fn check(
    path: &Path,
    chip: &str,
    tags: &[&str],
    Known { domain, mut note }: Known,
) -> (Verdict, Note) {
    let (text, mut binary) = (
        fs::read_to_string(path).expect("the manifest lists files"),
        compile(path, chip),
    );
    let chip = support::chip(chip);
    let mut function = match radsat_read::llvm::read(&text, &support::options(chip)) {
        Ok(mut functions) => functions.remove(0),
        Err(error) => panic!("{} is refused: {}", path.display(), error.message),
    };
    if tags.contains(&"llc-malformed") {
        let is_repaired = repairs::end_lone_clause(&mut binary, chip.generation);
        if matches!(note, Note::None) {
            note = if is_repaired {
                Note::Allowing(causes::NO_END)
            } else {
                Note::Differs(causes::NO_END)
            };
        }
    }
    if matches!(note, Note::Allowing(causes::BYTE_ADDRESS)) {
        repairs::scale_global_writes(&mut function);
    }
    let is_approximate = tags
        .iter()
        .any(|tag| ["fdiv", "transcendental"].contains(tag));
    let tolerance = if is_approximate {
        Tolerance::Within(1e-5)
    } else {
        Tolerance::Bits
    };
    (
        support::verdict(
            &function,
            &binary,
            chip,
            tolerance,
            &inputs::worlds(&text, &function, domain),
        ),
        note,
    )
}

#[test_with::path(../shared/corpus)]
#[test_with::executable("llc-22")]
#[test]
fn objects_agree_with_their_sources() {
    let folder = support::folder("llvm/r600");
    let manifest =
        fs::read_to_string(folder.join("manifest.tsv")).expect("the corpus has a manifest");
    let mut score = Score::default();
    for (place, line) in manifest.lines().skip(1).enumerate() {
        let [file, .., tags, chips] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("short row: {line}")
        };
        let (name, tags) = (
            file.trim_end_matches(".ll"),
            tags.split(',').collect::<Vec<_>>(),
        );
        for chip in chips.split(',').filter(|_| support::is_chosen(place, name)) {
            let group = format!(
                "{chip} {}",
                if tags.contains(&"export") {
                    "exporting"
                } else {
                    "other"
                }
            );
            let (verdict, note) = check(
                &folder.join(file),
                chip,
                &tags,
                causes::known(name, chip, &tags),
            );
            score.add(&group, name, &verdict, note);
        }
    }
    score.finish();
}
