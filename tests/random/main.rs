//! Random programs must compile, and their binaries must compute what they say. `docs/testing.md` has the commands.

#[cfg(feature = "glsl")]
mod sources;
#[path = "../support/mod.rs"]
mod support;
mod terms;

use radsat_corpus::random::{Tape, shrink};
use std::ops::Range;
use std::time::Duration;

/// Every generation, and both the fast and the slow doubles of Southern Islands.
const CHIPS: [&str; 7] = [
    "r600", "rv770", "redwood", "cypress", "cayman", "tahiti", "pitcairn",
];
/// It is no failure, but `--nocapture` shows it.
const NOTABLY_LONG: Duration = Duration::from_secs(15);
const SHRINKING_ATTEMPTS: usize = 300;
/// A smaller program must fail alike: with the same first letters of its message.
const KIND_LETTERS: usize = 12;

/// The seeds that an environment variable gives as `FIRST..END`.
fn seeds(variable: &str, default: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var(variable) else {
        return default;
    };
    let (first, end) = range.split_once("..").expect("a range");
    first.parse().unwrap()..end.parse().unwrap()
}

/// The tape of a smaller program whose fault is like `first`. `RADSAT_SHRINK` says how many to try.
fn shrunk(
    tape: &Tape,
    first: &str,
    size: impl Fn(&Tape) -> usize,
    fault: impl Fn(&Tape) -> Option<String>,
) -> Tape {
    let kind = |fault: &str| {
        String::from_iter(
            fault
                .chars()
                .filter(char::is_ascii_alphabetic)
                .take(KIND_LETTERS),
        )
    };
    let attempts =
        std::env::var("RADSAT_SHRINK").map_or(SHRINKING_ATTEMPTS, |count| count.parse().unwrap());
    shrink(tape.clone(), attempts, size, |tape| {
        fault(tape).is_some_and(|fault| kind(&fault) == kind(first))
    })
}
