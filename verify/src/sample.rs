//! Tries a rule on concrete values: edge cases before the solver, and the special values that the reals lack.

use crate::prove::Counterexample;
use itertools::Itertools;
use radsat_ir::eval::{self, SIGN};
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::{Ground, Rule};
use radsat_ir::term::Words;
use radsat_ir::world::EDGE_WORDS;
use radsat_ir::{Domain, Permits, Prim};

const TRIALS: usize = 3000;

/// Values on which float arithmetic hardly rounds, so that a rule may differ only by what its permissions excuse.
const SPECIAL_FLOATS: [f32; 10] = [0.0, -0.0, 1.0, -1.0, 0.5, 4.0, -3.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

/// Evaluates terms, and notes what their operations met.
#[derive(Default)]
struct Watcher {
    met_nan: bool,
    met_infinity: bool,
    is_unspecified: bool,
}

impl Domain for Watcher {
    type Value = u32;

    fn constant(&mut self, bits: u32) -> u32 {
        bits
    }

    fn apply(&mut self, prim: Prim, args: &[u32]) -> u32 {
        let result = eval::eval(prim, args);
        self.is_unspecified |= !prim.is_opaque() && eval::fold(prim, args).is_none();
        for value in args.iter().chain(prim.gives_float().then_some(&result)).filter(|_| prim.reads_floats()) {
            self.met_nan |= f32::from_bits(*value).is_nan();
            self.met_infinity |= f32::from_bits(*value).is_infinite();
        }
        result
    }
}

/// The pattern's value is the result of float arithmetic, so a permission lets it keep a denormal or a NaN's bits.
pub fn gives_float(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Apply(Prim::FNeg | Prim::FAbs, args) => gives_float(&args[0]),
        _ => pattern.root().is_some_and(Prim::gives_float),
    }
}

/// The two sides of a rule on some values, if they differ by more than the rule's ground excuses.
pub fn refute(rule: &Rule, holes: &[u32]) -> Option<Counterexample> {
    let permits = if let Ground::Permitted(permits) = rule.ground { Some(permits) } else { None };
    let has = |flag| permits.is_some_and(|permits| permits.intersects(flag));
    let mut watcher = Watcher::default();
    let applies = rule.conditions.iter().all(|condition| condition.evaluate(&mut watcher, holes) != 0);
    let left = rule.lhs.evaluate(&mut watcher, holes);
    if !applies
        || watcher.is_unspecified
        || has(Permits::NNAN) && watcher.met_nan
        || has(Permits::NINF) && watcher.met_infinity
    {
        return None;
    }
    let right = rule.right(&mut Words, holes);
    let canon = if rule.is_gradual() { eval::quiet } else { eval::canon };
    let (x, y) = (f32::from_bits(left), f32::from_bits(right));
    let is_excused = canon(left) == canon(right)
        || has(Permits::NSZ) && (canon(left) | canon(right)) & !SIGN == 0
        || has(Permits::ROUNDING) && x != 0.0 && x.is_finite() && (x - y).abs() <= 1e-5 * x.abs();
    let agrees = left == right || permits.is_some() && gives_float(&rule.lhs) && is_excused;
    (!agrees).then(|| Counterexample {
        inputs: rule.holes.iter().cloned().zip(holes.iter().copied()).collect(),
        left,
        right,
    })
}

/// Looks for a counterexample among edge values. `constants` fixes some holes.
pub fn search(rule: &Rule, constants: &[Option<u32>]) -> Option<Counterexample> {
    let rounds = matches!(rule.ground, Ground::Permitted(permits) if permits.intersects(Permits::ROUNDING));
    let values = if rounds { SPECIAL_FLOATS.map(f32::to_bits).to_vec() } else { EDGE_WORDS.to_vec() };
    let mut random = fastrand::Rng::with_seed(1);
    let exhaustive = values.len().checked_pow(rule.holes.len() as u32).filter(|&count| count <= 10 * TRIALS);
    (0..exhaustive.unwrap_or(TRIALS)).find_map(|mut trial| {
        let mut pick = |hole: usize| {
            let place = if exhaustive.is_some() { trial % values.len() } else { random.usize(..values.len()) };
            trial /= values.len();
            constants.get(hole).copied().flatten().unwrap_or(values[place])
        };
        refute(rule, &(0..rule.holes.len()).map(&mut pick).collect::<Vec<_>>())
    })
}

/// Some values for the constant holes of a rule, under which its conditions can hold.
pub fn sample_instances(rule: &Rule) -> Vec<Vec<Option<u32>>> {
    const CONSTANTS: [u32; 14] =
        [1, 2, 3, 7, 8, 10, 255, 1000, 0x0001_0000, 0x3f00_0000, 0x7fff_ffff, 0x8000_0000, 0xc080_0000, 0xffff_fff9];
    let values = |name: &String| if name.starts_with('#') { CONSTANTS.map(Some).to_vec() } else { vec![None] };
    let can_hold = |constants: &Vec<Option<u32>>| {
        let holes = |other| constants.iter().map(|constant| constant.unwrap_or(other)).collect::<Vec<_>>();
        EDGE_WORDS
            .iter()
            .any(|&other| rule.conditions.iter().all(|condition| condition.evaluate(&mut Words, &holes(other)) != 0))
    };
    let all: Vec<_> = rule.holes.iter().map(values).multi_cartesian_product().filter(can_hold).take(1000).collect();
    all.iter().step_by(all.len().div_ceil(6).max(1)).cloned().collect()
}
