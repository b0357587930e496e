//! A statement over the [extended reals](super::extended), for rules that regroup or approximate.
//!
//! A word is not a real: a true comparison is a NaN, the integer 1 a denormal, and -0 a true condition. So each term
//! has three views, as a float, as a condition and as a word. An operation defines the view of its own type, and the
//! others are uninterpreted functions of that one. Two sides are compared as floats only if the left is arithmetic.

use super::extended::{Float, Script};
use super::name;
use crate::statement::{Observation, Statement};
use itertools::Itertools;
use radsat_ir::eval::{self, TRUE};
use radsat_ir::{IndexVec, Op, Permits, Prim, Term};
use std::collections::BTreeSet;
use z3::ast::{Bool, Real};

/// The parts from which [`Float::free`] makes a float, and their sorts.
const PARTS: [(&str, &str); 4] = [
    ("nan", "Bool"),
    ("infinite", "Bool"),
    ("negative", "Bool"),
    ("value", "Real"),
];
/// The largest power that is multiplied out.
const MOST_FACTORS: f32 = 256.0;

#[derive(Clone)]
struct Views {
    float: Float,
    /// The word is not zero.
    truth: String,
    /// A real that stands for its bits. Nothing is known of these but which are equal.
    word: String,
    is_mask: bool,
}

pub struct Reals<'a> {
    statement: &'a Statement,
    script: Script,
    declarations: BTreeSet<String>,
    views: IndexVec<Term, Views>,
}

impl<'a> Reals<'a> {
    pub fn of(statement: &'a Statement) -> Self {
        let (script, declarations, views) = Default::default();
        let mut reals = Reals {
            statement,
            script,
            declarations,
            views,
        };
        for (term, node) in statement.terms.nodes().entries() {
            let views = match node.op {
                Op::Const(bits) => reals.constant(bits),
                Op::Prim(prim, _) => reals.operation(prim, &node.args, term),
                _ => reals.variable(term),
            };
            reals.views.push(views);
        }
        reals
    }

    /// The declarations and definitions of every term.
    pub fn text(&self) -> String {
        format!("{}{}", self.declarations.iter().join(""), self.script.text)
    }

    pub fn truth(&self, term: Term) -> &str {
        &self.views[term].truth
    }

    pub fn float(&self, term: Term) -> &Float {
        &self.views[term].float
    }

    pub fn agreement(&self, seen: &Observation) -> String {
        let [left, right] = [seen.left, seen.right].map(|side| &self.views[side]);
        match self.statement.is_float(seen.left) {
            true => left
                .float
                .is_same(&right.float, self.statement.allows(Permits::NSZ)),
            false => format!("(= {} {})", left.word, right.word),
        }
    }

    /// The float nearest to what a model gives a variable, or 1 for a variable that is only tested.
    pub fn word(model: &z3::Model, term: Term) -> Option<u32> {
        let part = |part: &str| format!("{part}_{}", name(term));
        let holds = |own: &str| model.eval(&Bool::new_const(part(own)), true)?.as_bool();
        let number = |own: &str| {
            model
                .eval(&Real::new_const(part(own)), true)?
                .approx(50)
                .parse::<f32>()
                .ok()
        };
        let sign = if holds("negative")? { -1.0 } else { 1.0 };
        let float = match number("value")? {
            _ if holds("nan")? => f32::NAN,
            _ if holds("infinite")? => sign * f32::INFINITY,
            0.0 if number("word")? != 0.0 => f32::from_bits(1),
            0.0 => sign * 0.0,
            value => value,
        };
        Some(float.to_bits())
    }

    /// An uninterpreted function of so many reals.
    fn call(&mut self, function: &str, sort: &str, arity: usize, args: &str) -> String {
        self.declarations.insert(format!(
            "(declare-fun {function} ({}) {sort})\n",
            vec!["Real"; arity].join(" ")
        ));
        if arity == 0 {
            function.into()
        } else {
            format!("({function} {args})")
        }
    }

    fn unknown_float(&mut self, function: &str, arity: usize, args: &str) -> Float {
        let parts =
            PARTS.map(|(part, sort)| self.call(&format!("{part}_{function}"), sort, arity, args));
        self.script.named(&Float::free(parts))
    }

    fn variable(&mut self, term: Term) -> Views {
        let word = self.call(&format!("word_{}", name(term)), "Real", 0, "");
        Views {
            float: self.unknown_float(&name(term), 0, ""),
            ..self.of_word(&word)
        }
    }

    fn constant(&mut self, bits: u32) -> Views {
        let word = self.of_word(&format!("{bits}.0"));
        // One operation flushes a denormal and another keeps it, so it has no one value.
        let value = f32::from_bits(bits);
        let float = if value.is_subnormal() {
            word.float.clone()
        } else {
            Float::constant(value)
        };
        Views {
            float,
            is_mask: bits == 0 || bits == TRUE,
            ..word
        }
    }

    fn of_word(&mut self, word: &str) -> Views {
        let word = self.script.define("Real", word);
        Views {
            float: self.unknown_float("of_word", 1, &word),
            truth: format!("(distinct {word} 0.0)"),
            word,
            is_mask: false,
        }
    }

    fn of_truth(&mut self, truth: &str) -> Views {
        let truth = self.script.define("Bool", truth);
        let float = Float::choose(&truth, &Float::constant(f32::NAN), &Float::constant(0.0));
        Views {
            float: self.script.named(&float),
            word: format!("(ite {truth} {TRUE}.0 0.0)"),
            truth,
            is_mask: true,
        }
    }

    fn of_float(&mut self, float: &Float) -> Views {
        let float = self.script.named(float);
        let unknown = self.call("word_of_float", "Real", 2, &float.as_operands());
        let constants = self
            .statement
            .terms
            .nodes()
            .ids()
            .filter_map(|term| self.statement.terms.as_const(term));
        let numbers =
            constants.filter(|&bits| eval::canon(bits) == bits && bits != eval::QUIET_NAN);
        let word = numbers.fold(unknown, |other, bits| {
            format!(
                "(ite {} {bits}.0 {other})",
                float.is_same(&Float::constant(f32::from_bits(bits)), false)
            )
        });
        Views {
            float,
            ..self.of_word(&word)
        }
    }

    fn operation(&mut self, prim: Prim, terms: &[Term], own: Term) -> Views {
        let args = terms
            .iter()
            .map(|&arg| self.views[arg].clone())
            .collect_vec();
        if prim == Prim::Select {
            return self.select(&args[0].truth, &args[1], &args[2]);
        }
        let is_known = self.statement.may_be_unrounded(prim, own);
        if let Some(truth) = condition(prim, &args).filter(|_| is_known) {
            return self.of_truth(&truth);
        }
        let floats = args.iter().map(|arg| arg.float.clone()).collect_vec();
        let exponent = terms
            .get(1)
            .and_then(|&arg| self.statement.terms.as_const(arg))
            .map(f32::from_bits);
        match is_known
            .then(|| self.arithmetic(prim, &floats, exponent))
            .flatten()
        {
            Some(float) if self.statement.is_float(own) => self.of_float(&float),
            // A change of sign acts on any word, and keeps its other bits.
            Some(float) => Views {
                float: self.script.named(&float),
                ..self.unknown(prim, &args)
            },
            None => self.unknown(prim, &args),
        }
    }

    fn select(&mut self, test: &str, a: &Views, b: &Views) -> Views {
        Views {
            float: self.script.named(&Float::choose(test, &a.float, &b.float)),
            truth: self
                .script
                .define("Bool", &format!("(ite {test} {} {})", a.truth, b.truth)),
            word: self
                .script
                .define("Real", &format!("(ite {test} {} {})", a.word, b.word)),
            is_mask: a.is_mask && b.is_mask,
        }
    }

    /// Only that equal operands give equal results.
    fn unknown(&mut self, prim: Prim, args: &[Views]) -> Views {
        let operand = |arg: &Views| {
            if prim.reads_floats() {
                arg.float.as_operands()
            } else {
                arg.word.clone()
            }
        };
        let (arity, args) = (
            args.len() * if prim.reads_floats() { 2 } else { 1 },
            args.iter().map(operand).join(" "),
        );
        if prim.gives_float() {
            let float = self.unknown_float(prim.name(), arity, &args);
            return self.of_float(&float);
        }
        let word = self.call(&format!("word_{}", prim.name()), "Real", arity, &args);
        if prim.compares() {
            self.of_truth(&format!("(distinct {word} 0.0)"))
        } else {
            self.of_word(&word)
        }
    }

    fn arithmetic(&mut self, prim: Prim, args: &[Float], exponent: Option<f32>) -> Option<Float> {
        use Prim::*;
        let [zero, one] = [0.0, 1.0].map(Float::constant);
        let (a, b, script) = (&args[0], args.get(1).unwrap_or(&zero), &mut self.script);
        let pick =
            |takes_first: String| Float::choose(&format!("(or {} {takes_first})", b.nan), a, b);
        Some(match prim.flushing() {
            Canon | Loose => a.clone(),
            FNeg => a.negated(),
            FAbs => a.magnitude(),
            FAdd => script.sum(a, b),
            FMul => script.product(a, b),
            FMulLegacy => legacy_product(script, a, b),
            Fma => {
                let product = script.product(a, b);
                script.sum(&product, &args[2])
            }
            Dot2 | Dot3 | Dot4 | Dot4Legacy => {
                let multiply = if prim == Dot4Legacy {
                    legacy_product
                } else {
                    Script::product
                };
                let products = args
                    .chunks(2)
                    .map(|pair| multiply(script, &pair[0], &pair[1]))
                    .collect_vec();
                products
                    .into_iter()
                    .reduce(|sum, product| script.sum(&sum, &product))?
            }
            HwScale => {
                let product = script.product(a, b);
                let sign = self.call(
                    "sign_of_scaled",
                    "Bool",
                    4,
                    &format!("{} {}", a.as_operands(), b.as_operands()),
                );
                Float {
                    negative: format!("(ite {} {sign} {})", product.zero, product.negative),
                    ..product
                }
            }
            FDiv | FDivRounded => script.quotient(a, b),
            HwRcp => script.quotient(&one, a),
            Sqrt | SqrtRounded | HwSqrt => script.root(a),
            HwRsq => {
                let root = script.root(a);
                script.quotient(&one, &root)
            }
            Exp2 | HwExp2 => script.exponential(a),
            Log2 | HwLog2 => script.logarithm(a),
            Pow => power(script, a, exponent?)?,
            FMin => pick(b.is_above(a)),
            FMax => pick(a.is_above(b)),
            Sat => Float::choose(
                &a.exceeds(&zero),
                &Float::choose(&a.exceeds(&one), &one, a),
                &zero,
            ),
            Floor => script.floor(a),
            HwFract => {
                let floor = script.floor(a);
                script.sum(a, &floor.negated())
            }
            _ => return None,
        })
    }
}

/// The truth of a comparison, or of logic on masks.
fn condition(prim: Prim, args: &[Views]) -> Option<String> {
    use Prim::*;
    let (a, b) = (&args[0], args.last()?);
    let are_masks = args.iter().all(|arg| arg.is_mask);
    Some(match prim.flushing() {
        FEq => a.float.equals(&b.float),
        FNe => format!("(not {})", a.float.equals(&b.float)),
        FGt => a.float.exceeds(&b.float),
        FGe => format!(
            "(or {} {})",
            a.float.exceeds(&b.float),
            a.float.equals(&b.float)
        ),
        IsNumber => format!("(not {})", a.float.nan),
        Within => format!(
            "(not (or {} {}))",
            args[1].float.is_above(&a.float),
            a.float.is_above(&b.float)
        ),
        Eq => format!("(= {} {})", a.word, b.word),
        Ne => format!("(distinct {} {})", a.word, b.word),
        Not if are_masks => format!("(not {})", a.truth),
        And | Or | Xor if are_masks => format!("({} {} {})", prim.name(), a.truth, b.truth),
        _ => return None,
    })
}

fn legacy_product(script: &mut Script, a: &Float, b: &Float) -> Float {
    let product = script.product(a, b);
    let either = Float::choose(
        &format!("(or {} {})", a.zero, b.zero),
        &Float::constant(0.0),
        &product,
    );
    // A zero factor makes the value zero anyway.
    script.named(&Float {
        value: product.value,
        ..either
    })
}

/// A power whose exponent is a multiple of a half.
fn power(script: &mut Script, base: &Float, exponent: f32) -> Option<Float> {
    if exponent == 0.0 || (2.0 * exponent).fract() != 0.0 || exponent.abs() > MOST_FACTORS {
        return None;
    }
    Some(match exponent {
        ..0.0 => {
            let inverse = power(script, base, -exponent)?;
            script.quotient(&Float::constant(1.0), &inverse)
        }
        0.5 => {
            // Unlike a root, this is positive at -0 and at minus infinity.
            let (root, is_special) = (
                script.root(base),
                format!("(or {} {})", base.zero, base.infinite),
            );
            Float::choose(&is_special, &base.magnitude(), &root)
        }
        1.0 => base.clone(),
        _ if exponent.fract() != 0.0 => {
            let whole = power(script, &base.magnitude(), exponent.trunc())?;
            let root = power(script, base, 0.5)?;
            script.product(&whole, &root)
        }
        _ if exponent % 2.0 == 0.0 => {
            let half = power(script, base, exponent / 2.0)?;
            script.product(&half, &half)
        }
        _ => {
            let even = power(script, base, exponent - 1.0)?;
            script.product(&even, base)
        }
    })
}
