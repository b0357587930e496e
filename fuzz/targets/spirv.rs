//! A SPIR-V module is lowered or refused, for a chip that its header's generator word picks.
#![no_main]

use radsat_ir::read::{FloatMode, ReadOptions};
use radsat_isa::Device;
use radsat_read::spirv::{self, ShaderOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let chip =
        ["rv770", "cypress", "tahiti"][bytes.get(8).map_or(0, |&byte| usize::from(byte) % 3)];
    let features = Device::named(chip).expect("it is a chip").features();
    _ = spirv::read(
        bytes,
        &ReadOptions {
            features,
            float: FloatMode::Source,
        },
        &ShaderOptions::default(),
    );
});
