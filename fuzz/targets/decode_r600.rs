//! Code of each generation is refused, or can be listed and checked for legality.
#![no_main]

use radsat_isa::Chip;
use radsat_isa::r600::{decode, legality, listing::listing};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for chip in
        ["r600", "rv770", "cedar", "cayman"].map(|name| Chip::named(name).expect("it is a chip"))
    {
        if let Ok(program) = decode(bytes, chip.generation) {
            listing(&program, chip.generation);
            legality::check(&program, chip);
            program.registers();
        }
    }
});
