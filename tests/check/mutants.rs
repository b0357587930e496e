//! Single-bit changes to radsat's own code. None that changes a simulated result may be proved.
//!
//! The check's own seeded runs are off, so that it is the proof that is tested.

use crate::{options, program, programs};
use itertools::{Itertools, iproduct};
use radsat::{Emit, Judgement, Options, Source};
use radsat_corpus::{Tolerance, difference, run_binary};
use radsat_ir::effect::Space;
use radsat_ir::world::{Fill, World};
use radsat_ir::{Function, Input};
use radsat_isa::{Chip, elf, si};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::time::Duration;

const QUICK_COUNT: usize = 36;
const FIRST_ARGUMENT: u64 = 36;

struct Original {
    name: &'static str,
    source: Source,
    function: Function,
    options: Options,
    code: Vec<u8>,
}

impl Original {
    fn new(name: &'static str, chip: &str) -> Original {
        let (source, mut options) = (program(name), options(chip));
        options.emit = Emit::Bin;
        let code = radsat::compile(std::slice::from_ref(&source), &options)
            .unwrap()
            .bytes;
        let function = radsat::internal::read(&source, &options)
            .unwrap()
            .remove(0)
            .function;
        let original = Original {
            name,
            source,
            function,
            options,
            code,
        };
        assert!(
            matches!(
                original.judge(&original.code, None),
                Judgement::Proved { .. }
            ),
            "{name} on {chip}"
        );
        original
    }

    fn judge(&self, code: &[u8], time_limit: Option<Duration>) -> Judgement {
        let mut options = self.options.clone();
        options.time_limit = time_limit;
        let check = || {
            radsat::internal::check(
                &self.source,
                &Source::new("test.bin", code),
                &options,
                false,
            )
        };
        radsat::internal::with_large_stack(check)
            .unwrap()
            .functions
            .remove(0)
            .judgement
    }

    /// A kernel gets two pointers that lie apart, and distinct ids. A shader gets floats that its permissions allow.
    fn world(&self, seed: u64) -> World {
        if !self.name.ends_with(".ll") {
            return World::new(seed, 8, Fill::Colours);
        }
        let fills = if self.name == "blend.ll" {
            [Fill::Floats, Fill::Colours]
        } else {
            [Fill::Small, Fill::Mixed]
        };
        let (mut world, bytes) = (
            World::new(seed, 8, fills[seed as usize % 2]),
            if self.options.target == "tahiti" {
                8
            } else {
                4
            },
        );
        for (n, pointer) in [(0, 0x10_ffff_ffe0u64), (1, 0x20_0020_0000)] {
            world.set_bytes(
                Space::Constant(0),
                FIRST_ARGUMENT + n * bytes,
                &pointer.to_le_bytes()[..bytes as usize],
            );
        }
        for (lane, id) in iproduct!(
            0..world.lanes,
            [
                Input::Vector(0),
                Input::Register {
                    index: 0,
                    channel: 0
                }
            ]
        ) {
            world.set_input(lane, id, lane as u32 + 8 * (seed as u32 % 4));
        }
        for (lane, channel) in iproduct!(0..world.lanes, 1..3) {
            world.set_input(lane, Input::Register { index: 0, channel }, channel.into());
        }
        (6..9).for_each(|word| world.set_input(0, Input::Uniform { buffer: 0, word }, 64));
        world
    }

    fn run(&self, code: &[u8], mut world: World) -> Option<World> {
        let ends = match Chip::named(&self.options.target) {
            Some(chip) => run_binary(
                &self.function,
                &elf::read(code).ok()?.0[0],
                chip,
                &mut world,
            )
            .is_ok(),
            None => {
                let binary = si::object::Binary {
                    code: code.into(),
                    ..Default::default()
                };
                let setting = si::simulate::Setting::learn(&self.function, &mut world);
                si::simulate::simulate(
                    &binary,
                    si::Chip::named(&self.options.target)?,
                    setting,
                    &mut world,
                )
                .is_ok()
            }
        };
        ends.then_some(world)
    }

    /// Code that the simulator refuses counts as changed.
    fn is_changed_by(&self, code: &[u8]) -> bool {
        (0..16).any(|seed| {
            let world = self.world(seed);
            let expected = self
                .run(&self.code, world.clone())
                .expect("the original runs");
            self.run(code, world)
                .is_none_or(|found| difference(&expected, &found, Tolerance::Bits).is_some())
        })
    }
}

/// Whether flipping a bit changes a result, and the verdict on it.
fn trial(original: &Original, bit: usize) -> (bool, &'static str) {
    let mut code = original.code.clone();
    code[bit / 8] ^= 1 << (bit % 8);
    let (verdict, is_changed) = (
        original.judge(&code, Some(Duration::from_secs(4))),
        original.is_changed_by(&code),
    );
    let name = match &verdict {
        Judgement::Proved { .. } => "proved",
        Judgement::Refuted { .. } => "refuted",
        _ => "undecided",
    };
    if name == if is_changed { "proved" } else { "refuted" } {
        eprintln!(
            "{} on {}, bit {bit}, changed {is_changed}: {verdict:?}",
            original.name, original.options.target
        );
    }
    (is_changed, name)
}

#[test]
fn no_change_of_a_result_is_proved() {
    let count = std::env::var("RADSAT_MUTANTS").map_or(QUICK_COUNT, |text| text.parse().unwrap());
    let originals = iproduct!(programs(), ["redwood", "tahiti"])
        .map(|(name, chip)| Original::new(name, chip))
        .collect_vec();
    let mut random = fastrand::Rng::with_seed(1);
    let shuffled = |original: &Original| {
        let mut bits = (0..8 * original.code.len()).collect_vec();
        random.shuffle(&mut bits);
        bits
    };
    let orders = originals.iter().map(shuffled).collect_vec();
    let turns = iproduct!(0..count, originals.iter().zip(&orders));
    let mutants = turns
        .filter_map(|(turn, (original, bits))| Some((original, *bits.get(turn)?)))
        .take(count)
        .collect_vec();
    let outcomes: Vec<_> = mutants
        .into_par_iter()
        .map(|(original, bit)| (&original.options.target, trial(original, bit)))
        .collect();
    let tally: BTreeMap<_, _> = outcomes.into_iter().counts().into_iter().collect();
    for ((chip, (is_changed, verdict)), count) in &tally {
        println!(
            "{chip:8} {:9} {verdict:9} {count}",
            if *is_changed { "changed" } else { "unchanged" }
        );
    }
    let has = |outcome| tally.keys().any(|key| key.1 == outcome);
    assert!(
        !has((true, "proved")) && has((true, "refuted")) && has((false, "proved")),
        "{tally:?}"
    );
}
