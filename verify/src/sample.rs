//! Tries a statement on concrete values: edge cases before the solver, and its models after it.

use crate::statement::{Observation, Statement};
use itertools::Itertools;
use radsat_ir::eval::{self, SIGN};
use radsat_ir::pattern::Pattern;
use radsat_ir::term::Words;
use radsat_ir::world::EDGE_WORDS;
use radsat_ir::{IndexVec, Permits, Prim, Term};
use std::fmt;

const TRIALS: usize = 3000;

/// The relative difference that a permission to round otherwise excuses in a sample.
pub const TOLERANCE: f32 = 1e-5;

/// Values on which float arithmetic hardly rounds, so that a rule may differ only by what its permissions excuse.
const SPECIAL_FLOATS: [f32; 10] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    4.0,
    -3.0,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

/// Values on which the two sides of a rule differ, confirmed by evaluating both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    pub inputs: Vec<(String, u32)>,
    /// What differs: the result, or something that an effect leaves.
    pub observed: String,
    pub left: u32,
    pub right: u32,
}

/// A word in hexadecimal, as an integer and as a float.
pub fn show_word(bits: u32) -> String {
    format!(
        "{bits:#010x} ({}, {:?})",
        bits.cast_signed(),
        f32::from_bits(bits)
    )
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.inputs
            .iter()
            .try_for_each(|(name, bits)| writeln!(f, "  {name} = {}", show_word(*bits)))?;
        write!(
            f,
            "  left  = {}\n  right = {}",
            show_word(self.left),
            show_word(self.right)
        )
    }
}

impl Statement {
    /// The first observation whose sides fail a test, if the conditions hold.
    pub(crate) fn difference(
        &self,
        values: &IndexVec<Term, u32>,
        agrees: impl Fn(&Observation) -> bool,
    ) -> Option<Counterexample> {
        let found = self
            .observations
            .iter()
            .filter(|_| self.applies(values))
            .find(|&seen| !agrees(seen))?;
        Some(Counterexample {
            inputs: self
                .holes
                .iter()
                .map(|(name, hole)| (name.clone(), values[*hole]))
                .collect(),
            observed: found.name.clone(),
            left: values[found.left],
            right: values[found.right],
        })
    }

    /// The two sides on some values, if they differ by more than the ground excuses.
    pub fn refute(&self, holes: &[u32]) -> Option<Counterexample> {
        let values = self.values(holes);
        let agrees = |&Observation { left, right, .. }: &Observation| {
            values[left] == values[right]
                || self.is_float(left) && self.excuses(values[left], values[right])
        };
        self.difference(&values, agrees)?;
        let spoiled = self.spoiled(&values);
        let is_decided = self.conditions.iter().all(|&condition| !spoiled[condition]);
        self.difference(&values, |seen| agrees(seen) || spoiled[seen.left])
            .filter(|_| is_decided)
    }

    /// The terms that rest on an unspecified result, or on a value that the permissions rule out.
    fn spoiled(&self, values: &IndexVec<Term, u32>) -> IndexVec<Term, bool> {
        let is_ruled_out = |x: f32| {
            self.allows(Permits::NNAN) && x.is_nan()
                || self.allows(Permits::NINF) && x.is_infinite()
        };
        let mut spoiled = IndexVec::filled(false, values.len());
        for (prim, args, own) in self.operations() {
            let words = args.iter().map(|&arg| values[arg]).collect_vec();
            let is_used = |n: usize| prim != Prim::Select || n != if words[0] == 0 { 1 } else { 2 };
            spoiled[own] = !prim.is_opaque() && eval::fold(prim, &words).is_none()
                || self
                    .left_floats(own)
                    .iter()
                    .any(|&term| is_ruled_out(f32::from_bits(values[term])))
                || args
                    .iter()
                    .enumerate()
                    .any(|(n, &arg)| is_used(n) && spoiled[arg]);
        }
        spoiled
    }

    fn excuses(&self, left: u32, right: u32) -> bool {
        let tidy = if self.is_gradual() {
            eval::quiet
        } else {
            eval::canon
        };
        let (x, y) = (f32::from_bits(left), f32::from_bits(right));
        self.permits().is_some() && tidy(left) == tidy(right)
            || self.allows(Permits::NSZ) && (tidy(left) | tidy(right)) & !SIGN == 0
            || self.rounds() && x != 0.0 && x.is_finite() && (x - y).abs() <= TOLERANCE * x.abs()
    }

    /// Whether a difference on these values would count whatever the permissions: it has none to round, or nothing
    /// rounds. Elsewhere a cancellation can make a true rule differ by any amount.
    pub(crate) fn is_telling(&self, holes: &[u32]) -> bool {
        let is_exact = |values: IndexVec<Term, u32>| {
            let float = |term: Term| f32::from_bits(values[term]);
            self.operations().all(|(prim, args, own)| {
                is_unrounded(
                    prim,
                    &args.iter().map(|&arg| float(arg)).collect_vec(),
                    float(own),
                )
            })
        };
        !self.rounds() || is_exact(self.values(holes))
    }

    /// Each of its constants, and as floats the values on both sides of each, where a comparison with it turns.
    fn near_constants(&self) -> Vec<u32> {
        let near = |bits: u32| {
            let x = f32::from_bits(bits);
            let floats = [
                -x,
                x * 2.0,
                x * 0.5,
                x + 1.0,
                x - 1.0,
                (x * 4.0).round(),
                (x * 0.25).round(),
            ];
            [bits, bits, bits.wrapping_add(1), bits.wrapping_sub(1)]
                .into_iter()
                .chain(floats.map(f32::to_bits))
        };
        self.terms
            .nodes()
            .ids()
            .filter_map(|term| self.terms.as_const(term))
            .chain([0])
            .flat_map(near)
            .collect()
    }

    /// Words for the holes: edge values, in every combination if there are few, and then a seeded mixture of those
    /// with the values near the statement's own constants and with words of every length.
    pub(crate) fn samples(&self) -> impl Iterator<Item = Vec<u32>> {
        let edges = if self.rounds() {
            SPECIAL_FLOATS.map(f32::to_bits).to_vec()
        } else {
            EDGE_WORDS.to_vec()
        };
        let is_free = |hole: &(String, Term)| self.terms.as_const(hole.1).is_none();
        let free = self.holes.iter().filter(|hole| is_free(hole)).count();
        let exhaustive = edges
            .len()
            .checked_pow(free as u32)
            .filter(|&count| count <= 10 * TRIALS);
        let (own, rounds) = (self.near_constants(), self.rounds());
        let (mut random, first) = (fastrand::Rng::with_seed(1), exhaustive.unwrap_or(TRIALS));
        (0..first + TRIALS).filter_map(move |trial| {
            let mut digits = trial;
            let mut pick = || match random.u8(..4) {
                0 if trial >= first => own[random.usize(..own.len())],
                1 if trial >= first && rounds => own[random.usize(..own.len())],
                1 | 2 if trial >= first && !rounds => random.u32(..) >> random.u32(..32),
                _ if trial >= first || exhaustive.is_none() => edges[random.usize(..edges.len())],
                _ => {
                    let place = digits % edges.len();
                    digits /= edges.len();
                    edges[place]
                }
            };
            let holes = self
                .holes
                .iter()
                .map(|hole| if is_free(hole) { pick() } else { 0 })
                .collect_vec();
            (trial < first || !rounds || self.is_telling(&holes)).then_some(holes)
        })
    }

    /// Looks for a counterexample among the samples.
    pub fn search(&self) -> Option<Counterexample> {
        self.samples().find_map(|holes| self.refute(&holes))
    }

    /// Makes each input as plain as it can be while the sides still differ: a round number, or else fewer bits.
    pub(crate) fn shrink(&self, mut example: Counterexample) -> Counterexample {
        let floats = [1.0, -1.0, 2.0, 0.5, -0.0, 3.0, f32::INFINITY, f32::NAN].map(f32::to_bits);
        let integers = [1, 2, 3, 4, 8, u32::MAX, 32];
        for n in (0..example.inputs.len())
            .cycle()
            .take(2 * example.inputs.len())
        {
            let is_float = self.rounds() || self.is_read_as_float(self.holes[n].1);
            let plain = [0]
                .iter()
                .chain(if is_float { &floats[..] } else { &integers[..] });
            let with = |example: &Counterexample, word: u32| {
                let mut holes = example.inputs.iter().map(|input| input.1).collect_vec();
                holes[n] = word;
                self.refute(&holes)
            };
            if let Some(simpler) = plain.copied().find_map(|word| with(&example, word)) {
                example = simpler;
                continue;
            }
            for step in (0..32).filter(|_| !self.rounds()) {
                let bit = if is_float { step } else { 31 - step };
                // Clearing an exponent's bits would make a float less plain.
                let cleared = example.inputs[n].1 & !(u32::from(!is_float || bit < 23) << bit);
                example = with(&example, cleared).unwrap_or(example);
            }
        }
        example
    }

    pub(crate) fn is_read_as_float(&self, term: Term) -> bool {
        let reads = |prim: Prim, own| match prim {
            Prim::FNeg | Prim::FAbs => self.is_read_as_float(own),
            _ => prim.reads_floats(),
        };
        self.operations()
            .any(|(prim, args, own)| args.contains(&term) && reads(prim, own))
    }
}

/// Whether an operation gave its mathematical result, with nothing rounded or flushed.
fn is_unrounded(prim: Prim, operands: &[f32], result: f32) -> bool {
    let (a, b, own) = (
        f64::from(operands[0]),
        f64::from(operands[operands.len() - 1]),
        f64::from(result),
    );
    match prim.flushing() {
        _ if !prim.reads_floats() => true,
        _ if operands.iter().any(|operand| operand.is_subnormal()) => false,
        _ if !a.is_finite() || !b.is_finite() => !prim.is_opaque() || operands.len() == 1,
        Prim::FAdd => own - a == b && own - b == a,
        Prim::FMul | Prim::FMulLegacy | Prim::HwScale => own == a * b,
        Prim::Fma => own - b == a * f64::from(operands[1]) && own - a * f64::from(operands[1]) == b,
        Prim::FDiv | Prim::FDivRounded => b == 0.0 || own * b == a,
        Prim::Sqrt | Prim::SqrtRounded | Prim::HwSqrt => a < 0.0 || own * own == a,
        _ => !prim.is_opaque(),
    }
}

/// Some values for the constant holes of a rule, under which its conditions can hold.
pub fn sample_instances(holes: &[String], conditions: &[Pattern]) -> Vec<Vec<Option<u32>>> {
    const CONSTANTS: [u32; 14] = [
        1,
        2,
        3,
        7,
        8,
        10,
        255,
        1000,
        0x0001_0000,
        0x3f00_0000,
        0x7fff_ffff,
        0x8000_0000,
        0xc080_0000,
        0xffff_fff9,
    ];
    let values = |name: &String| {
        if name.starts_with('#') {
            CONSTANTS.map(Some).to_vec()
        } else {
            vec![None]
        }
    };
    let can_hold = |constants: &Vec<Option<u32>>| {
        let holes = |other| {
            constants
                .iter()
                .map(|constant| constant.unwrap_or(other))
                .collect::<Vec<_>>()
        };
        EDGE_WORDS.iter().any(|&other| {
            conditions
                .iter()
                .all(|condition| condition.evaluate(&mut Words, &holes(other)) != 0)
        })
    };
    let tried = holes
        .iter()
        .map(values)
        .multi_cartesian_product()
        .take(100 * TRIALS);
    let all: Vec<_> = tried.filter(can_hold).take(1000).collect();
    all.iter()
        .step_by(all.len().div_ceil(6).max(1))
        .cloned()
        .collect()
}
