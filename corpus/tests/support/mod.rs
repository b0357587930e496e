//! Finds the corpus, chooses files from it, and keeps the score.
#![allow(dead_code, reason = "each test uses its own part")]

pub mod divisors;
pub mod signature;

use radsat_corpus::{Comparison, Tolerance, compare};
use radsat_ir::Function;
use radsat_ir::interpret::interpret;
use radsat_ir::program::{Block, Effect, Stmt};
use radsat_ir::read::{FloatMode, ReadOptions};
use radsat_ir::world::{Outcome, World};
use radsat_isa::elf::Binary;
use radsat_isa::{Chip, Generation, Target};
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

const SAMPLE_STEP: usize = 8;
/// Each run that does not end costs the whole step limit, so a fill is left after this many.
const MOST_ENDLESS: usize = 2;

/// A folder of the corpus, which is not part of the repository.
pub fn folder(name: &str) -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = if package.join("Cargo.lock").exists() {
        package.into()
    } else {
        package.join("..")
    };
    let beside = || root.join("../shared/corpus");
    let folder = env::var_os("RADSAT_CORPUS")
        .map_or_else(beside, PathBuf::from)
        .join(name);
    assert!(folder.is_dir(), "there is no {}", folder.display());
    folder
}

pub fn runs_everything() -> bool {
    env::var_os("RADSAT_EVERY").is_some_and(|value| value == "1")
        && env::var_os("RADSAT_ONLY").is_none()
}

/// Whether the file at this place of its list is run.
pub fn is_chosen(place: usize, name: &str) -> bool {
    env::var("RADSAT_ONLY").map_or(
        runs_everything() || (place + 1).is_multiple_of(SAMPLE_STEP),
        |part| name.contains(&part),
    )
}

pub fn chip(name: &str) -> &'static Chip {
    Chip::named(name).expect("the chip is known")
}

pub fn options(chip: &'static Chip) -> ReadOptions {
    ReadOptions {
        features: Target::new(chip).features(),
        float: FloatMode::Source,
    }
}

pub fn change_effects(block: &mut Block, change: &impl Fn(&mut Effect)) {
    for stmt in block {
        let inner = match stmt {
            Stmt::Effect(effect) => {
                change(effect);
                continue;
            }
            Stmt::If(branch) => [&mut branch.then, &mut branch.otherwise],
            Stmt::Loop(cycle) => [&mut cycle.head, &mut cycle.tail],
        };
        inner
            .into_iter()
            .for_each(|block| change_effects(block, change));
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agrees,
    /// On Cayman, it agrees only if conversions to integers truncate.
    NeedsTruncation,
    /// No run of the source left anything to compare, so any binary would have agreed.
    Silent,
    Differs(String),
}

/// Both compilers leave out the TRUNC before a conversion on Cayman, so a difference there is tried again.
pub fn verdict(
    function: &Function,
    binary: &Binary,
    chip: &'static Chip,
    tolerance: Tolerance,
    worlds: &[World],
) -> Verdict {
    let run = |conversions_truncate| {
        let worlds = worlds.iter().map(|world| World {
            conversions_truncate,
            ..world.clone()
        });
        run_trials(function, worlds, |world| {
            compare(function, binary, chip, world, tolerance)
        })
    };
    match run(false) {
        Verdict::Differs(_) if chip.generation == Generation::Cayman => match run(true) {
            Verdict::Agrees => Verdict::NeedsTruncation,
            other => other,
        },
        other => other,
    }
}

/// Any two NaNs may agree, so exports of nothing else do not count.
fn has_results(outcome: &Outcome) -> bool {
    let exports_number = outcome
        .exports
        .values()
        .chain(outcome.returned.values())
        .any(|&word| !f32::from_bits(word).is_nan());
    exports_number || !outcome.streams.is_empty() || !outcome.memory.is_empty()
}

/// Compares runs on each world, until one differs.
pub fn run_trials(
    function: &Function,
    worlds: impl Iterator<Item = World>,
    compare: impl Fn(&World) -> Comparison,
) -> Verdict {
    let (mut verdict, mut endless) = (Verdict::Silent, Vec::new());
    for mut world in worlds {
        if endless.iter().filter(|&&fill| fill == world.fill).count() == MOST_ENDLESS {
            continue;
        }
        match compare(&world) {
            Comparison::Differs(how) => {
                return Verdict::Differs(format!("{how} ({:?}, seed {})", world.fill, world.seed));
            }
            Comparison::Endless => endless.push(world.fill),
            Comparison::Agrees if verdict == Verdict::Silent => {
                interpret(function, &mut world).expect("it has just ended");
                if has_results(&world.outcome) {
                    verdict = Verdict::Agrees;
                }
            }
            Comparison::Agrees => {}
        }
    }
    verdict
}

/// What is known of a file.
#[derive(Clone, Copy)]
pub enum Note {
    None,
    /// The comparison allows for this, and must then agree.
    Allowing(&'static str),
    /// Why it may differ.
    Differs(&'static str),
    /// Why there is nothing to compare.
    Silent(&'static str),
}

#[derive(Default)]
pub struct Score {
    /// By group of files, then by outcome.
    counts: BTreeMap<(String, String), usize>,
    failures: Vec<String>,
}

impl Score {
    pub fn add(&mut self, group: &str, name: &str, verdict: &Verdict, note: Note) {
        let outcome = match (verdict, note) {
            (Verdict::Agrees, Note::Allowing(cause)) => format!("agrees, allowing for {cause}"),
            (Verdict::Agrees, _) => "agrees".into(),
            (Verdict::NeedsTruncation, Note::Allowing(cause)) => {
                format!("agrees, allowing for truncation and {cause}")
            }
            (Verdict::NeedsTruncation, _) => "agrees, allowing for truncation".into(),
            (Verdict::Differs(_), Note::Differs(cause)) => format!("differs: {cause}"),
            (Verdict::Silent, Note::Silent(cause)) => format!("not compared: {cause}"),
            _ => {
                self.failures.push(format!("{group} {name}: {verdict:?}"));
                "unexplained".into()
            }
        };
        if env::var_os("RADSAT_ONLY").is_some() {
            println!("{group} {name}: {verdict:?}");
        }
        *self.counts.entry((group.into(), outcome)).or_default() += 1;
    }

    /// In a run of every file, so many of a group must agree with no allowance.
    pub fn require(&self, group: &str, least: usize) {
        let agreeing = self.counts.get(&(group.into(), "agrees".into()));
        assert!(
            !runs_everything() || agreeing >= Some(&least),
            "{group}: only {agreeing:?} agree"
        );
    }

    pub fn finish(&self) {
        for ((group, outcome), count) in &self.counts {
            println!("{group:18} {count:4}  {outcome}");
        }
        assert!(
            self.failures.is_empty(),
            "these are not explained:\n{}",
            self.failures.join("\n")
        );
    }
}
