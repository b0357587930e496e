//! One source, compiled at `-O2` for one chip and judged.

use crate::support;
use radsat::internal::{Unit, compile_function, compile_si_function, hasten, read};
use radsat::{Float, Grade, Source};
use radsat_corpus::random::round::Round;
use radsat_corpus::random::{glsl, llvm};
use radsat_corpus::{Tolerance, difference, run_binary, run_si_binary};
use radsat_ir::interpret::interpret;
use radsat_ir::read::Family;
use radsat_ir::world::World;
use radsat_isa::Device;
use serde::{Deserialize, Serialize};
use std::fmt;

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

#[derive(Serialize, Deserialize)]
pub struct Setting {
    pub chip: String,
    pub is_strict: bool,
    /// What the annealers' work is divided by.
    pub haste: NonZeroUsize,
    /// Of the inputs.
    pub seed: u64,
}

pub struct Trial {
    pub setting: Setting,
    pub extension: String,
    pub text: String,
}

/// A trial as a file, whose first line is a comment that holds its setting.
impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let comment = if self.is_llvm() { ";" } else { "//" };
        write!(
            f,
            "{comment} {}\n{}",
            serde_json::to_string(&self.setting).unwrap(),
            self.text
        )
    }
}

type Simulate = dyn Fn(&mut World) -> Result<(), String>;

impl Trial {
    pub fn load(path: &Path) -> Trial {
        let file = std::fs::read_to_string(path).unwrap();
        let (comment, text) = file.split_once('\n').unwrap();
        let setting = serde_json::from_str(comment.trim_start_matches([';', '/'])).unwrap();
        Trial {
            setting,
            extension: path.extension().unwrap().to_string_lossy().into(),
            text: text.into(),
        }
    }

    pub fn is_llvm(&self) -> bool {
        self.extension == "ll"
    }

    pub fn family(&self) -> Family {
        Device::named(&self.setting.chip).unwrap().features().family
    }

    /// What the oracles expect of each trial. Without `lli`, LLVM IR gets `None`.
    /// What the oracles expect of each trial.
    pub fn rounds(trials: &[Trial]) -> Vec<Vec<Round>> {
        let jobs = trials.iter().filter(|trial| trial.is_llvm());
        let jobs = Vec::from_iter(jobs.map(|t| llvm::Job {
            text: &t.text,
            family: t.family(),
            seed: t.setting.seed,
        }));
        let from_lli = if jobs.is_empty() {
            Vec::new()
        } else {
            llvm::rounds(&jobs).unwrap()
        };
        let mut from_lli = from_lli.into_iter();
        let rounds = |trial: &Trial| match trial.is_llvm() {
            true => from_lli.next().unwrap(),
            false => glsl::rounds(&trial.text, trial.family(), trial.setting.seed),
        };
        trials.iter().map(rounds).collect()
    }

    pub fn fault(&self, rounds: &[Round]) -> Option<String> {
        catch_unwind(AssertUnwindSafe(|| self.run(rounds)))
            .unwrap_or(Err("a panic".into()))
            .err()
    }

    /// The oracle judges what was read, in the interpreter, and then the binary in the simulator. A binary whose proof is
    /// exact must also give the interpreter's bits, in the lanes that the oracle leaves open too.
    fn run(&self, rounds: &[Round]) -> Result<(), String> {
        let mut options = support::options(&self.setting.chip);
        options.float = if self.setting.is_strict {
            Float::Strict
        } else {
            Float::Source
        };
        hasten(&mut options, self.setting.haste);
        let source = Source::new(format!("random.{}", self.extension), self.text.as_str());
        let unit = read(&source, &options)
            .map_err(|error| format!("refused: {error}"))?
            .remove(0);
        let interpreted = rounds
            .iter()
            .map(|round| interpreted(&unit, round))
            .collect::<Result<Vec<_>, _>>();
        let interpreted = interpreted.map_err(|complaint| format!("misread: {complaint}"))?;
        let (grade, simulate) = compile(&unit, &options).map_err(|error| error.to_string())?;
        for (round, expected) in rounds.iter().zip(interpreted) {
            let mut found = (round.world)(&unit.function, unit.interface.as_ref());
            found.address_words = expected.address_words.clone();
            found.prepare(&unit.function);
            simulate(&mut found).map_err(|error| format!("the simulator stopped: {error}"))?;
            round
                .complaint(&found, unit.interface.as_ref())
                .map_or(Ok(()), Err)?;
            let departure =
                difference(&expected, &found, Tolerance::Bits).filter(|_| grade == Grade::Exact);
            departure.map_or(Ok(()), |how| {
                Err(format!("not exact: {how}, given\n{}", round.inputs))
            })?;
        }
        Ok(())
    }
}

fn interpreted(unit: &Unit, round: &Round) -> Result<World, String> {
    let mut world = (round.world)(&unit.function, unit.interface.as_ref());
    interpret(&unit.function, &mut world).map_err(|error| error.to_string())?;
    round
        .complaint(&world, unit.interface.as_ref())
        .map_or(Ok(world), Err)
}

fn compile(
    unit: &Unit,
    options: &radsat::Options,
) -> Result<(Grade, Box<Simulate>), radsat::Error> {
    let (rules, function) = (radsat_egraph::builtin_rules(), unit.function.clone());
    Ok(match Device::named(&options.target).unwrap() {
        Device::R600(target) => {
            let code = compile_function(unit, rules, options, 0)?;
            (
                code.report.grade,
                Box::new(move |world| run_binary(&function, &code.binary, target.chip, world)),
            )
        }
        Device::Si(chip) => {
            let code = compile_si_function(unit, rules, options, chip, 0)?;
            (
                code.report.grade,
                Box::new(move |world| run_si_binary(&function, &code.binary, chip, world)),
            )
        }
    })
}
