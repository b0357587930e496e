//! Shaders as applications write them get the code that a careful programmer would expect.

#[path = "../support/mod.rs"]
mod support;

mod branches;
mod chains;
mod identities;
mod memory;

use radsat::{Emit, FunctionReport, Source};

/// Proved code for a shader, at the default level.
struct Code {
    report: FunctionReport,
    listing: String,
}

impl Code {
    /// `name` gives the language and the stage, as in `test.frag`.
    fn of(name: &str, text: &str, chip: &str) -> Code {
        let mut options = support::options(chip);
        options.emit = Emit::Asm;
        let mut output = radsat::compile(&[Source::new(name, text)], &options).unwrap();
        Code {
            report: output.report.functions.remove(0),
            listing: String::from_utf8(output.bytes).unwrap(),
        }
    }

    fn time(&self) -> f64 {
        self.report.time.expect("a compilation estimates it")
    }

    /// How many lines of the listing have this text.
    fn count(&self, text: &str) -> usize {
        let lines = self.listing.lines();
        lines.filter(|line| line.contains(text)).count()
    }
}
