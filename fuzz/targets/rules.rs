//! A rule file of either version is read and typed, or its mistakes are listed with places inside the text.
#![no_main]

use radsat_ir::{file, rule};
use radsat_verify::typed;
use radsat_verify::written::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = file::text(bytes);
    let (written, mut errors) = rule::read_written(&text);
    errors.extend(written.iter().flat_map(|rule| check(rule).errors));
    errors.extend(
        typed::File::read(&text)
            .and_then(Result::err)
            .into_iter()
            .flatten(),
    );
    assert!(
        errors
            .iter()
            .all(|error| text.get(error.span.clone()).is_some()),
        "{errors:?}"
    );
    _ = rule::parse_rules(&text);
});
