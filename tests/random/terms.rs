//! Programs built as terms must compile, pass their check, and give the interpreter's bits in the simulator.
//!
//! `RADSAT_PROGRAMS=FIRST..END` runs another range of seeds, as `RADSAT_DEMANDING` does for the programs that spill.
//! A failure is shrunk, and printed with a line for `data/random.txt`.

use crate::{CHIPS, NOTABLY_LONG, seeds, shrunk, support};
use clap::ValueEnum;
use radsat::internal::{Unit, compile_function, compile_si_function, with_large_stack};
use radsat::{Cost, FunctionReport, Grade, Level};
use radsat_corpus::random::{Choices, Floats, Recipe, Size, Tape};
use radsat_corpus::{Comparison, Tolerance, compare, compare_si, difference};
use radsat_ir::Function;
use radsat_ir::interpret::interpret;
use radsat_ir::world::{Fill, World};
use radsat_isa::Device;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

#[derive(Clone, Serialize, Deserialize)]
struct Trial {
    chip: String,
    level: String,
    cost: String,
    recipe: Recipe,
    #[serde(default)]
    is_demanding: bool,
    /// Of the inputs.
    seed: u64,
    tape: Tape,
}

impl Trial {
    /// The periods are coprime, so every combination comes up. What takes long is rare.
    fn numbered(seed: u64) -> Trial {
        let n = seed as usize;
        let level = match n % 97 {
            0 => "3",
            1..7 => "2",
            _ => "1",
        };
        let size = match n % 101 {
            50 => Size::Crowded,
            n if n % 10 == 3 => Size::Medium,
            _ => Size::Small,
        };
        let recipe = Recipe {
            size,
            floats: [Floats::Strict, Floats::Mixed, Floats::Relaxed][n % 3],
        };
        let (chip, cost) = (
            CHIPS[n % CHIPS.len()],
            ["time", "time", "cycles", "size", "registers"][n % 5],
        );
        let mut choices = Choices::seeded(seed);
        recipe.program(Device::named(chip).unwrap().features(), &mut choices);
        Trial {
            chip: chip.into(),
            level: level.into(),
            cost: cost.into(),
            recipe,
            is_demanding: false,
            seed,
            tape: choices.into_tape(),
        }
    }

    /// Every other one is for Southern Islands, which has more to be tried.
    fn demanding(seed: u64) -> Trial {
        let mut trial = Trial {
            is_demanding: true,
            level: "1".into(),
            ..Trial::numbered(seed)
        };
        if seed.is_multiple_of(2) {
            trial.chip = "tahiti".into();
        }
        trial.recipe.size = if seed % 7 < 2 {
            Size::Medium
        } else {
            Size::Small
        };
        let mut choices = Choices::seeded(seed);
        trial.build(&mut choices);
        Trial {
            tape: choices.into_tape(),
            ..trial
        }
    }

    fn build(&self, choices: &mut Choices) -> Function {
        let features = self.device().features();
        match self.is_demanding {
            true => self.recipe.demanding_program(features, choices),
            false => self.recipe.program(features, choices),
        }
    }

    fn device(&self) -> Device {
        Device::named(&self.chip).unwrap()
    }

    fn program(&self) -> Function {
        self.build(&mut Choices::replayed(self.tape.clone()))
    }

    fn fault(&self) -> Option<String> {
        std::panic::catch_unwind(|| self.run())
            .unwrap_or(Err("a panic".into()))
            .err()
    }

    fn run(&self) -> Result<(), String> {
        let mut options = support::options(&self.chip);
        options.level = Level::from_str(&self.level, false)?;
        options.cost = Cost::from_str(&self.cost, false)?;
        // Whatever the exact search has reached by then must be right.
        options.time_limit = (options.level == Level::Exact).then_some(Duration::from_millis(300));
        let unit = Unit {
            file: "random".into(),
            function: self.program(),
            interface: None,
        };
        let (rules, function) = (radsat_egraph::builtin_rules(), &unit.function);
        match self.device() {
            Device::R600(target) => {
                let code = compile_function(&unit, rules, &options, 0)
                    .map_err(|error| error.to_string())?;
                self.judge(&code.report, |world| {
                    compare(function, &code.binary, target.chip, world, Tolerance::Bits)
                })
            }
            Device::Si(chip) => {
                let code = compile_si_function(&unit, rules, &options, chip, 0)
                    .map_err(|error| error.to_string())?;
                self.judge(&code.report, |world| {
                    compare_si(function, &code.binary, chip, world, Tolerance::Bits)
                })
            }
        }
    }

    fn judge(
        &self,
        report: &FunctionReport,
        compare: impl Fn(&World) -> Comparison,
    ) -> Result<(), String> {
        if report.lower_bound > report.cost {
            return Err(format!("the bound is above the cost: {report}"));
        }
        // A free rounding can flip a branch, so once one is used only the proof speaks for the code.
        if self.recipe.floats == Floats::Relaxed && report.grade != Grade::Exact {
            return Ok(());
        }
        let worlds =
            [Fill::Mixed, Fill::Floats, Fill::Small].map(|it| World::new(self.seed, 8, it));
        let fault = |world| match compare(world) {
            Comparison::Differs(_) if self.is_undefined_in(world) => None,
            result => (result != Comparison::Agrees).then(|| format!("{result:?}")),
        };
        worlds.iter().find_map(fault).map_or(Ok(()), Err)
    }

    /// Whether a reduction, or the like, shows what an atomic has returned in a killed lane.
    fn is_undefined_in(&self, world: &World) -> bool {
        // The second is far from the first both as an integer and as a float.
        let [first, second] = [0, (-1.7f32).to_bits()].map(|killed_result| {
            let mut world = World {
                killed_result,
                ..world.clone()
            };
            interpret(&self.program(), &mut world).expect("it has ended once");
            world
        });
        difference(&first, &second, Tolerance::Bits).is_some()
    }

    /// What is wrong, on as small a program as could be found.
    fn complaint(&self) -> Option<String> {
        let (start, first) = (Instant::now(), self.fault());
        if start.elapsed() > NOTABLY_LONG {
            eprintln!("seed {} took {:.0?}", self.seed, start.elapsed());
        }
        let first = first?;
        eprintln!("seed {}: {first}", self.seed);
        let with = |tape: &Tape| Trial {
            tape: tape.clone(),
            ..self.clone()
        };
        let size = |tape: &Tape| with(tape).program().to_string().lines().count();
        let small = with(&shrunk(&self.tape, &first, size, |tape| with(tape).fault()));
        let (fault, line) = (
            small.fault().unwrap_or_default(),
            serde_json::to_string(&small).unwrap(),
        );
        Some(format!(
            "seed {}: {fault}\n{}{line}\n",
            self.seed,
            small.program()
        ))
    }
}

fn assert_all_pass(trials: impl ParallelIterator<Item = Trial>) {
    let complaints: Vec<String> =
        with_large_stack(|| Ok(trials.filter_map(|t| t.complaint()).collect())).unwrap();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    assert_all_pass(
        seeds("RADSAT_PROGRAMS", 0..700)
            .into_par_iter()
            .map(Trial::numbered),
    );
}

#[test]
fn programs_that_spill_or_work_across_lanes_agree_too() {
    assert_all_pass(
        seeds("RADSAT_DEMANDING", 0..30)
            .into_par_iter()
            .map(Trial::demanding),
    );
}

#[test]
fn programs_that_once_found_faults_agree_too() {
    assert_all_pass(
        include_str!("../data/random.txt")
            .par_lines()
            .map(|line| serde_json::from_str(line).unwrap()),
    );
}
