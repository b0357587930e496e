//! A claim about the store's terms, as SMT-LIB text.

use super::values::{Leaf, Values};
use crate::smt::{Bits, Theory, name};
use itertools::Itertools;
use radsat_ir::{Op, Prim, Term};
use rustc_hash::FxHashSet;

/// z3 does not get through more float operations than this bit by bit, and overruns its time in trying.
const MAX_ROUNDINGS: usize = 6;
const SORT: &str = Bits::SORT;

/// Which of the costly operations are spelt out. The rest are uninterpreted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// Products and float sums are not even functions of their operands, so nothing below them matters.
    Cut,
    Linear,
    Integer,
    Float,
}

fn prim_of(values: &Values, term: Term) -> Option<Prim> {
    if let Op::Prim(prim, _) = values.terms[term].op {
        Some(prim)
    } else {
        None
    }
}

/// The precision at which a term's own operation is spelt out.
fn needed(values: &Values, term: Term) -> Precision {
    use Prim::*;
    match prim_of(values, term) {
        Some(Mul)
            if values.terms[term]
                .args
                .iter()
                .any(|&arg| values.known(arg).is_some()) =>
        {
            Precision::Linear
        }
        Some(Mul | UMulHi | SMulHi | UDiv | URem | SDiv | SRem) => Precision::Integer,
        Some(prim) if prim.reads_floats() || prim.gives_float() => Precision::Float,
        _ => Precision::Linear,
    }
}

fn rounds(values: &Values, term: Term) -> bool {
    use Prim::*;
    prim_of(values, term).is_some_and(|prim| {
        matches!(prim.flushing(), FAdd | FMul | FMulLegacy | Fma)
            || prim.is_ideal() && prim.gives_float()
    })
}

fn is_cut(values: &Values, term: Term, precision: Precision) -> bool {
    precision == Precision::Cut
        && (needed(values, term) == Precision::Integer || rounds(values, term))
}

/// Every term under some roots, in order. A word of memory rests on its address.
pub fn cone(values: &Values, roots: &[Term], precision: Precision) -> Vec<Term> {
    let (mut found, mut work) = (FxHashSet::default(), roots.to_vec());
    while let Some(term) = work.pop() {
        if found.insert(term) && !is_cut(values, term, precision) {
            work.extend(&values.terms[term].args);
            work.extend(
                if let Some(Leaf::Content(_, operands)) = values.leaf(term) {
                    &operands[..]
                } else {
                    &[]
                },
            );
        }
    }
    found.into_iter().sorted().collect()
}

/// The precisions that are worth trying, the cheapest first.
pub fn precisions(values: &Values, claim: Term) -> Vec<Precision> {
    let terms = cone(values, &[claim], Precision::Float);
    let is_small = terms.iter().filter(|&&term| rounds(values, term)).count() <= MAX_ROUNDINGS;
    let cut = terms
        .iter()
        .any(|&term| is_cut(values, term, Precision::Cut))
        .then_some(Precision::Cut);
    let levels = terms
        .iter()
        .map(|&term| needed(values, term))
        .filter(|&level| is_small || level < Precision::Float);
    levels
        .chain([Precision::Linear])
        .chain(cut)
        .sorted()
        .dedup()
        .collect()
}

/// The constant that holds an input's, an address's or a loaded word's value in a model.
pub fn shown(term: Term) -> String {
    format!("w{}", name(term))
}

/// A term's value, over the names of its operands. `None` for a variable.
fn expression(
    values: &Values,
    term: Term,
    precision: Precision,
    lemmas: &mut Vec<String>,
) -> Option<String> {
    let (node, theory) = (
        &values.terms[term],
        Bits {
            is_abstract: needed(values, term) > precision.max(Precision::Linear),
        },
    );
    match node.op {
        Op::Const(bits) => theory.constant(bits),
        Op::Prim(prim, _) if is_cut(values, term, precision) => {
            let tidy = if prim.gives_canonical() {
                "canon"
            } else {
                "quiet"
            };
            prim.gives_float()
                .then(|| format!("({tidy} {})", shown(term)))
        }
        Op::Prim(prim, _) => {
            let (args, constants): (Vec<_>, Vec<_>) = node
                .args
                .iter()
                .map(|&arg| (name(arg), values.known(arg)))
                .unzip();
            theory.apply(prim, &args, &constants, lemmas)
        }
        _ => None,
    }
}

/// A query that is unsatisfiable when the claim follows from the assumptions.
///
/// Terms are bound by `let`. Debian's z3 takes quadratic time to read a chain of definitions, and no time limit stops it.
pub fn query(precision: Precision, values: &Values, assumptions: &[Term], claim: Term) -> String {
    let terms = cone(values, &[assumptions, &[claim]].concat(), precision);
    let (mut head, mut bindings) = (Bits { is_abstract: true }.prelude(), String::new());
    let (mut facts, mut memories, mut constants) = (Vec::new(), Vec::new(), Vec::new());
    for &term in &terms {
        let value = expression(values, term, precision, &mut facts);
        constants.extend((value.is_none() || is_cut(values, term, precision)).then_some(term));
        bindings += &format!(
            "(let (({} {}))\n",
            name(term),
            value.unwrap_or_else(|| shown(term))
        );
        let Some(Leaf::Content(view, operands)) = values.leaf(term) else {
            continue;
        };
        let key = (view, operands.len());
        let number = memories
            .iter()
            .position(|known| *known == key)
            .unwrap_or_else(|| {
                head += &format!(
                    "(declare-fun m{} ({}) {SORT})\n",
                    memories.len(),
                    vec![SORT; key.1].join(" ")
                );
                memories.push(key);
                memories.len() - 1
            });
        facts.push(format!(
            "(= {} (m{number} {}))",
            name(term),
            operands.iter().copied().map(name).join(" ")
        ));
        for &operand in operands.iter().filter(|_| precision > Precision::Cut) {
            facts.push(format!("(= {} {})", shown(operand), name(operand)));
            constants.push(operand);
        }
    }
    head.extend(
        constants
            .into_iter()
            .unique()
            .map(|term| format!("(declare-const {} {SORT})\n", shown(term))),
    );
    facts.extend(
        assumptions
            .iter()
            .map(|&mask| format!("(distinct {} #x00000000)", name(mask))),
    );
    format!(
        "{head}(assert {bindings}(and true {} (= {} #x00000000)){})\n",
        facts.join("\n"),
        name(claim),
        ")".repeat(terms.len())
    )
}
