//! Terms as SMT-LIB text, in the theories that suit different proofs.

mod bits;
mod extended;
mod integers;
mod query;
mod reals;

pub use bits::Bits;
pub use integers::Integers;
pub use query::Query;

use radsat_ir::{Index, IndexVec, Op, Prim, Term, Terms};
use std::fmt::Write;

/// A way to write words and primitives.
pub trait Theory {
    const SORT: &str;

    fn name(&self) -> &'static str;
    /// The word that a model gives a variable, or the nearest one.
    fn word(model: &z3::Model, term: Term) -> Option<u32>;
    /// Declarations that its expressions use.
    fn prelude(&self) -> String;
    fn constant(&self, bits: u32) -> Option<String>;
    /// What is known of any variable.
    fn bounds(&self, _name: &str) -> Option<String> {
        None
    }
    /// An operation on named operands, given the values of those that are constants. `None` if the theory cannot say
    /// it. Facts about this application go into `lemmas`.
    fn apply(
        &self,
        prim: Prim,
        args: &[String],
        constants: &[Option<u32>],
        lemmas: &mut Vec<String>,
    ) -> Option<String>;
}

pub fn name(term: Term) -> String {
    format!("t{}", term.index())
}

/// The roots, and all that is under them.
fn needed(terms: &Terms, roots: &[Term]) -> IndexVec<Term, bool> {
    let mut needed = IndexVec::filled(false, terms.nodes().len());
    roots.iter().for_each(|&root| needed[root] = true);
    for (term, node) in terms.nodes().entries().rev() {
        node.args
            .iter()
            .for_each(|&arg| needed[arg] |= needed[term]);
    }
    needed
}

/// Declares the roots and all that is under them, each by its [`name`]. Variables are free.
pub fn declare<T: Theory>(theory: &T, terms: &Terms, roots: &[Term]) -> Option<String> {
    let needed = needed(terms, roots);
    let mut text = theory.prelude();
    for (term, node) in terms.nodes().entries().filter(|(term, _)| needed[*term]) {
        let (own, mut lemmas) = (name(term), Vec::new());
        let value = match node.op {
            Op::Const(bits) => Some(theory.constant(bits)?),
            Op::Prim(prim, _) => {
                let (args, constants): (Vec<_>, Vec<_>) = node
                    .args
                    .iter()
                    .map(|&arg| (name(arg), terms.as_const(arg)))
                    .unzip();
                Some(theory.apply(prim, &args, &constants, &mut lemmas)?)
            }
            _ => {
                lemmas.extend(theory.bounds(&own));
                None
            }
        };
        match value {
            Some(value) => writeln!(text, "(define-fun {own} () {} {value})", T::SORT).ok()?,
            None => writeln!(text, "(declare-const {own} {})", T::SORT).ok()?,
        }
        lemmas
            .iter()
            .try_for_each(|lemma| writeln!(text, "(assert {lemma})"))
            .ok()?;
    }
    Some(text)
}
