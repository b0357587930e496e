//! What the integration tests share. Each test file uses a part of it.
#![allow(dead_code)]

use radsat::internal::{Compiled, Unit, compile_function, read};
use radsat::{Options, Source};
use radsat_corpus::{Comparison, Tolerance, compare};
use radsat_ir::world::{Fill, World};
use radsat_isa::Chip;
use radsat_isa::r600::code::Program;
use radsat_isa::r600::{decode, listing::listing};

/// One chip of each generation.
pub const CHIPS: [&str; 4] = ["r600", "rv770", "redwood", "cayman"];

/// Proofs are cached in the build folder, not the user's.
pub fn options(chip: &str) -> Options {
    let mut options = Options::new(chip);
    options.proof_cache = Some(concat!(env!("CARGO_TARGET_TMPDIR"), "/proofs").into());
    options
}

/// A source function with its proved code.
pub struct Case {
    pub unit: Unit,
    pub compiled: Compiled,
    pub chip: &'static Chip,
}

impl Case {
    pub fn of(unit: Unit, options: &Options) -> Result<Case, radsat::Error> {
        let compiled = radsat::internal::with_large_stack(|| {
            compile_function(&unit, radsat_egraph::builtin_rules(), options, 0)
        })?;
        Ok(Case {
            unit,
            compiled,
            chip: Chip::named(&options.target).unwrap(),
        })
    }

    pub fn new(source: &Source, options: &Options) -> Case {
        Case::of(read(source, options).unwrap().remove(0), options).unwrap()
    }

    pub fn llvm(text: &str, chip: &str) -> Case {
        Case::new(&Source::new("test.ll", text), &options(chip))
    }

    pub fn program(&self) -> Program {
        decode(&self.compiled.binary.code, self.chip.generation).unwrap()
    }

    pub fn listing(&self) -> String {
        listing(&self.program(), self.chip.generation)
    }

    /// The names of its ALU instructions, in order.
    pub fn opcodes(&self) -> Vec<&'static str> {
        self.program()
            .instructions()
            .map(|alu| alu.op.name())
            .collect()
    }

    pub fn compare(&self, world: &World, tolerance: Tolerance) -> Comparison {
        compare(
            &self.unit.function,
            &self.compiled.binary,
            self.chip,
            world,
            tolerance,
        )
    }

    /// The simulator gives the interpreter's results on a few worlds.
    pub fn assert_agrees(&self, fill: Fill, tolerance: Tolerance) {
        for seed in 0..4 {
            assert_eq!(
                self.compare(&World::new(seed, 8, fill), tolerance),
                Comparison::Agrees,
                "seed {seed}\n{}",
                self.listing()
            );
        }
    }
}

/// A pixel shader with inputs `%a` to `%h` (R0 and R1), whose body computes the floats that `exported` lists.
pub fn pixel_shader(body: &str, exported: &[&str]) -> String {
    let input = |(n, name)| {
        format!(
            "%{name} = extractelement <4 x float> %r{}, i32 {}\n",
            n / 4,
            n % 4
        )
    };
    let insert = |(n, value)| {
        format!(
            "%out{} = insertelement <4 x float> %out{n}, float {value}, i32 {n}\n",
            n + 1
        )
    };
    format!(
        "define amdgpu_ps void @main(<4 x float> inreg %r0, <4 x float> inreg %r1) {{\n{}{body}
         %out0 = bitcast <4 x float> poison to <4 x float>\n{}
         call void @llvm.r600.store.swizzle(<4 x float> %out{}, i32 0, i32 0)\nret void\n}}",
        ('a'..='h').enumerate().map(input).collect::<String>(),
        exported.iter().enumerate().map(insert).collect::<String>(),
        exported.len()
    )
}
