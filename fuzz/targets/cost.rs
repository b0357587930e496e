//! A cost model is refused, or prints as a file that gives the same model.
#![no_main]

use radsat_extract::Objective;
use radsat_ir::file;
use std::path::Path;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // `extends` names a file, and the fuzzer must not read this machine's.
    let (text, path) = (file::text(bytes), Path::new("nowhere/model.toml"));
    if !text.contains(['/', '\\'])
        && let Ok(objective) = Objective::parse(path, &text)
    {
        let printed = objective.to_toml();
        assert_eq!(
            Objective::parse(path, &printed)
                .map(|again| again.to_toml())
                .ok(),
            Some(printed)
        );
    }
});
