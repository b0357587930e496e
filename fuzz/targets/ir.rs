//! The IR's text is parsed or refused, and what is parsed prints as a text that reads back to the same.
#![no_main]

use radsat_ir::{Function, file};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(function) = file::text(bytes).parse::<Function>() {
        let printed = function.to_string();
        let again: Function = printed.parse().expect("a printed function reads back");
        assert_eq!(again.to_string(), printed);
    }
});
