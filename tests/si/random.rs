//! Random programs must compile, pass their check, and give the interpreter's bits in the simulator.
//!
//! `RADSAT_PROGRAMS=FIRST..END` runs another range of seeds.

use crate::{Case, options};
use radsat::internal::Unit;
use radsat::{Cost, Level};
use radsat_corpus::{Comparison, Tolerance, random};
use radsat_ir::Permits;
use radsat_ir::read::Features;
use radsat_ir::world::{Fill, World};
use rayon::prelude::*;

fn fault(seed: u64) -> Option<String> {
    let mut options = options(["tahiti", "pitcairn"][seed as usize % 2]);
    options.level = if seed / 4 % 8 == 1 { Level::Search } else { Level::Greedy };
    options.cost = [Cost::Cycles, Cost::Cycles, Cost::Cycles, Cost::Size, Cost::Registers][seed as usize % 5];
    let permits = if seed % 3 == 2 { Permits::FAST } else { Permits::empty() };
    let function = random::program(seed, Features::SI, permits);
    let case = match Case::of(Unit { file: "random".into(), function, interface: None }, &options) {
        Ok(case) => case,
        Err(error) => return Some(error.to_string()),
    };
    let report = &case.compiled.report;
    if report.lower_bound > report.cost {
        return Some(format!("the bound {} is above the cost {}", report.lower_bound, report.cost));
    }
    // With permissions, rounding can flip a branch, so only the proof speaks for the code.
    let worlds = [Fill::Mixed, Fill::Floats, Fill::Small].into_iter().filter(|_| permits.is_empty());
    let results = worlds.map(|fill| case.compare(&World::new(seed, 8, fill), Tolerance::Bits));
    results.filter(|result| *result != Comparison::Agrees).map(|result| format!("{result:?}")).next()
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let range = std::env::var("RADSAT_PROGRAMS").unwrap_or("0..200".into());
    let (first, end) = range.split_once("..").expect("a range");
    // The last of these once found faults.
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).chain([287, 288]).collect();
    let caught = |seed| std::panic::catch_unwind(|| fault(seed)).unwrap_or(Some("panic".into()));
    let faults: Vec<String> =
        seeds.into_par_iter().filter_map(|seed| Some(format!("seed {seed}: {}", caught(seed)?))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
