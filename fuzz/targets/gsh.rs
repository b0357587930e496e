//! A `.gsh` is refused, or reads back as itself once written.
#![no_main]

use radsat_isa::gsh::Gsh;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(file) = Gsh::parse(bytes) {
        assert!(Gsh::parse(&file.to_bytes()).is_ok_and(|again| again == file));
    }
});
