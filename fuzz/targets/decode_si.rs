//! Code is refused, or encodes as itself, and can be listed and checked for legality.
#![no_main]

use radsat_isa::si::object::Binary;
use radsat_isa::si::{CHIPS, decode, encode, legality, listing::listing};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(program) = decode(bytes) {
        assert!(bytes.starts_with(&encode(&program)));
        _ = listing(
            &Binary {
                code: bytes.into(),
                ..Binary::default()
            },
            &CHIPS[0],
            0,
        );
        _ = legality::check(&program);
        legality::registers(&program);
    }
});
