//! An object of either family is read or refused.
#![no_main]

use radsat_isa::si::{listing::listing, object};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !object::is_object(bytes) {
        _ = radsat_isa::elf::read(bytes);
    } else if let Ok((binaries, chip)) = object::read(bytes) {
        binaries
            .iter()
            .enumerate()
            .for_each(|(number, binary)| _ = listing(binary, chip, number));
    }
});
