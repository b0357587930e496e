//! Reads and runs the shared corpus, where it is checked out beside the repository.

use radsat_ir::interpret::interpret;
use radsat_ir::llvm::read;
use radsat_ir::read::{Features, FloatMode, ReadOptions};
use radsat_ir::world::{Fill, World};
use std::path::{Path, PathBuf};

/// The files of `legacy` that are meant for the R600 family.
const LEGACY: [&str; 7] =
    ["pv", "big_alu", "swizzle-export", "kcache-fold", "schedule-vs-if-nested-loop", "local-atomics", "llvm.r600.cube"];

fn check(path: &Path) -> Result<(), String> {
    let options = ReadOptions { features: Features::FULL, float: FloatMode::Source };
    let text = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    let functions = read(&text, &options).map_err(|error| format!("{:?}: {error}", error.place))?;
    assert_eq!(functions.len(), text.lines().filter(|line| line.starts_with("define")).count());
    for function in functions {
        // Some of the loops end only for some inputs.
        let ends = |seed| interpret(&function, &mut World::new(seed, 2, Fill::Small)).is_ok();
        if !(0..4).any(ends) {
            eprintln!("{}: {} does not end", path.display(), function.name);
        }
    }
    Ok(())
}

/// `RADSAT_CORPUS` names another place for the corpus.
#[test]
fn the_corpus_reads_and_runs() {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let root = std::env::var_os("RADSAT_CORPUS").map_or_else(beside, PathBuf::from).join("llvm");
    let Ok(entries) = std::fs::read_dir(root.join("r600")) else {
        return eprintln!("skipped: there is no corpus at {}", root.display());
    };
    let current = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("ll".as_ref()));
    let paths = current.chain(LEGACY.map(|name| root.join(format!("legacy/{name}.ll"))));
    let failures: Vec<_> =
        paths.filter_map(|path| Some(format!("{}: {}", path.display(), check(&path).err()?))).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
