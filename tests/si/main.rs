//! The Southern Islands back end, from source to simulated result.

mod checker;
mod corpus;
mod lanes;
mod loops;
mod memory;
mod messages;
mod selection;
mod spills;

#[allow(dead_code, reason = "only the domains of the files matter here")]
#[path = "../../corpus/tests/si/causes.rs"]
mod causes;
#[path = "../../corpus/tests/si/inputs.rs"]
mod inputs;
#[path = "../../corpus/tests/support/mod.rs"]
mod support;

use radsat::internal::{CompiledSi, Unit, compile_si_function, read, with_large_stack};
use radsat::{Options, Source};
use radsat_corpus::{Comparison, Tolerance, compare_si};
use radsat_ir::world::World;
use radsat_isa::si::code::Program;
use radsat_isa::si::{Chip, decode, listing::listing};

/// Proofs are cached in the build folder, not the user's.
fn options(chip: &str) -> Options {
    let mut options = Options::new(chip);
    options.proof_cache = Some(concat!(env!("CARGO_TARGET_TMPDIR"), "/proofs").into());
    options
}

/// A source function with its proved code.
struct Case {
    unit: Unit,
    compiled: CompiledSi,
    chip: &'static Chip,
}

impl Case {
    fn of(unit: Unit, options: &Options) -> Result<Case, radsat::Error> {
        let (chip, rules) = (
            Chip::named(&options.target).unwrap(),
            radsat_egraph::builtin_rules(),
        );
        let compiled = with_large_stack(|| compile_si_function(&unit, rules, options, chip, 0))?;
        Ok(Case {
            unit,
            compiled,
            chip,
        })
    }

    fn new(source: &Source, options: &Options) -> Result<Case, radsat::Error> {
        Case::of(read(source, options)?.remove(0), options)
    }

    fn llvm(text: &str) -> Case {
        Case::new(&Source::new("test.ll", text), &options("tahiti"))
            .unwrap_or_else(|error| panic!("{error}"))
    }

    fn program(&self) -> Program {
        decode(&self.compiled.binary.code).unwrap()
    }

    fn listing(&self) -> String {
        listing(&self.compiled.binary, self.chip, 0).unwrap()
    }

    fn compare(&self, world: &World, tolerance: Tolerance) -> Comparison {
        compare_si(
            &self.unit.function,
            &self.compiled.binary,
            self.chip,
            world,
            tolerance,
        )
    }
}
