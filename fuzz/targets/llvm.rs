//! LLVM IR text is lowered or refused, for the family that it names.
#![no_main]

use radsat_ir::file;
use radsat_ir::read::{Features, FloatMode, ReadOptions};
use radsat_read::llvm;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = file::text(bytes);
    let features = if text.contains("amdgcn") {
        Features::SI
    } else {
        Features::FULL
    };
    let options = ReadOptions {
        features,
        float: FloatMode::Source,
    };
    if llvm::read(&text, &options).is_ok() {
        _ = llvm::read_with_promises(&text, &options, None);
    }
});
