//! A search for counterexamples that shares only the interpreter's arithmetic with the prover.

use itertools::Itertools;
use radsat_ir::eval::{self, SIGN};
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::{Ground, Rule};
use radsat_ir::term::Words;
use radsat_ir::world::EDGE_WORDS;
use radsat_ir::{Permits, Prim};

const TRIALS: usize = 30_000;
/// How far regrouping or an approximation may move a result, relative to the largest value on the way to it.
const TOLERANCE: f32 = 1e-4;

/// The left side of a rule, on one set of values.
struct Left<'a> {
    rule: &'a Rule,
    holes: &'a [u32],
    largest: f32,
}

impl Left<'_> {
    fn has(&self, flag: Permits) -> bool {
        self.rule.ground.needs().contains(flag)
    }

    /// `None` for poison.
    fn apply(&mut self, prim: Prim, args: &[Option<u32>]) -> Option<u32> {
        if prim == Prim::Select {
            return args[if args[0]? != 0 { 1 } else { 2 }];
        }
        let words: Vec<u32> = args.iter().copied().collect::<Option<_>>()?;
        let result = eval::eval(prim, &words);
        let is_undefined =
            self.rule.ground == Ground::WhereDefined && eval::fold(prim, &words).is_none();
        let floats = words
            .iter()
            .chain(prim.gives_float().then_some(&result))
            .filter(|_| prim.reads_floats());
        for float in floats.map(|&bits| f32::from_bits(bits)) {
            if self.has(Permits::NNAN) && float.is_nan()
                || self.has(Permits::NINF) && float.is_infinite()
            {
                return None;
            }
            self.largest = if float.is_finite() {
                self.largest.max(float.abs())
            } else {
                self.largest
            };
        }
        (!is_undefined).then_some(result)
    }

    /// Each result that fusing products and taking reciprocals can give, as far as the flags permit those.
    fn results(&mut self, pattern: &Pattern) -> Vec<Option<u32>> {
        let Pattern::Apply(prim, args) = pattern else {
            return vec![Some(pattern.evaluate(&mut Words, self.holes))];
        };
        let mut forms = vec![(*prim, args.clone())];
        let twin = |own: Prim| {
            if self.rule.lhs.uses(&Prim::is_gradual) || self.rule.is_gradual() {
                own.gradual()
            } else {
                own
            }
        };
        match prim.flushing() {
            Prim::FAdd if self.has(Permits::CONTRACT) => {
                for (n, arg) in args.iter().enumerate() {
                    if let Pattern::Apply(Prim::FMul | Prim::GMul, factors) = arg {
                        forms.push((
                            twin(Prim::Fma),
                            [&factors[..], &[args[1 - n].clone()]].concat(),
                        ));
                    }
                }
            }
            Prim::FDiv | Prim::FDivRounded
                if self.has(Permits::ARCP) && args[0] != Pattern::Const(eval::ONE) =>
            {
                let reciprocal =
                    Pattern::Apply(*prim, vec![Pattern::Const(eval::ONE), args[1].clone()]);
                forms.push((twin(Prim::FMul), vec![args[0].clone(), reciprocal]));
            }
            _ => {}
        }
        let mut results = Vec::new();
        for (prim, args) in forms {
            let operands = args.iter().map(|arg| self.results(arg)).collect_vec();
            results.extend(
                operands
                    .into_iter()
                    .multi_cartesian_product()
                    .map(|words| self.apply(prim, &words)),
            );
        }
        results.into_iter().unique().collect()
    }

    fn allows(&self, left: u32, right: u32) -> bool {
        if !matches!(self.rule.ground, Ground::Permitted(_)) || !is_arithmetic(&self.rule.lhs) {
            return left == right;
        }
        let tidy = if self.rule.is_gradual() && !is_approximated(self.rule) {
            eval::quiet
        } else {
            eval::canon
        };
        let (x, y) = (f32::from_bits(tidy(left)), f32::from_bits(tidy(right)));
        match () {
            _ if x == 0.0 && y == 0.0 => self.has(Permits::NSZ) || (left ^ right) & SIGN == 0,
            _ => {
                tidy(left) == tidy(right)
                    || is_inexact(self.rule) && (x - y).abs() <= TOLERANCE * self.largest
            }
        }
    }
}

fn is_arithmetic(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Apply(Prim::FNeg | Prim::FAbs, args) => is_arithmetic(&args[0]),
        _ => pattern.root().is_some_and(Prim::gives_float),
    }
}

fn is_approximated(rule: &Rule) -> bool {
    let is_function = |prim: Prim| prim.is_ideal() || prim.is_opaque();
    rule.ground.needs().contains(Permits::AFN)
        && (rule.lhs.uses(&is_function) || rule.rhs.uses(&is_function))
}

/// Its allowed results cannot be listed.
fn is_inexact(rule: &Rule) -> bool {
    rule.ground.needs().contains(Permits::REASSOC) || is_approximated(rule)
}

fn constants(pattern: &Pattern) -> Vec<u32> {
    match pattern {
        Pattern::Const(bits) => vec![*bits],
        Pattern::Apply(_, args) => args.iter().flat_map(constants).collect(),
        _ => Vec::new(),
    }
}

/// A float that few operations round, or a special one.
fn plain_float(random: &mut fastrand::Rng, own: &[u32]) -> f32 {
    let near = f32::from_bits(own[random.usize(..own.len())]);
    match random.u8(..8) {
        0 | 1 => [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 1.0][random.usize(..6)],
        2 if (1e-3..1e4).contains(&near.abs()) => {
            (near * 4.0).round() / 4.0 + f32::from(random.i8(-2..=2))
        }
        _ => f32::from(random.i8(-24..=24)) / 4.0,
    }
}

fn any_word(random: &mut fastrand::Rng, own: &[u32]) -> u32 {
    match random.u8(..9) {
        0 => EDGE_WORDS[random.usize(..EDGE_WORDS.len())],
        1 => own[random.usize(..own.len())].wrapping_add_signed(random.i32(-2..=2)),
        2 => random.u32(..40),
        3 => (1u32 << random.u32(..32)).wrapping_sub(random.u32(..2)),
        4 => (random.u32(..) >> random.u32(..32)) ^ eval::mask(random.bool()),
        5 => ((random.f32() - 0.5) * 2f32.powi(random.i32(-8..30))).to_bits(),
        6 => plain_float(random, own).to_bits(),
        7 => eval::mask(random.bool()),
        _ => random.u32(..),
    }
}

/// Values of the holes on which the right side is not a result that the left allows. `fixed` gives some of them.
pub fn counterexample(rule: &Rule, fixed: &[Option<u32>]) -> Option<Vec<u32>> {
    let own = rule.terms().flat_map(constants).chain([0]).collect_vec();
    let mut random = fastrand::Rng::with_seed(2);
    let mut draw = || {
        let mut holes: Vec<u32> = Vec::new();
        for hole in 0..rule.holes.len() {
            let word = match () {
                _ if hole > 0 && random.u8(..6) == 0 => {
                    holes[random.usize(..hole)] ^ SIGN & eval::mask(random.u8(..4) == 0)
                }
                _ if is_inexact(rule) => plain_float(&mut random, &own).to_bits(),
                _ => any_word(&mut random, &own),
            };
            holes.push(fixed.get(hole).copied().flatten().unwrap_or(word));
        }
        holes
    };
    let is_wrong = |holes: &Vec<u32>| {
        let (mut left, right) = (
            Left {
                rule,
                holes,
                largest: 0.0,
            },
            rule.right(&mut Words, holes),
        );
        rule.conditions
            .iter()
            .all(|condition| condition.evaluate(&mut Words, holes) != 0)
            && !left
                .results(&rule.lhs)
                .into_iter()
                .any(|result| result.is_none_or(|own| left.allows(own, right)))
    };
    std::iter::repeat_with(&mut draw)
        .take(TRIALS)
        .find(is_wrong)
}
