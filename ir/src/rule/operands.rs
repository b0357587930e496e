//! Rules that follow from the table of primitives: an operation that reads floats flushes and quiets its operands
//! anyway, so it needs no `canon` before it, and can take the result of a float select that may do the same.

use super::{Ground, Phase, Rule};
use crate::Prim;
use crate::pattern::Pattern;
use crate::read::Family;

pub fn operand_rules() -> Vec<Rule> {
    let flushes = |prim: &&Prim| prim.reads_floats() && !prim.is_ideal() && !prim.is_gradual();
    let mut rules = Vec::new();
    for &prim in Prim::ALL.iter().filter(flushes) {
        for position in 0..if prim.commutes() { 1 } else { prim.arity() } {
            let operand = Operand { prim, position };
            rules.push(operand.without_canon());
            if prim != Prim::Canon && (prim.arity() < 4 || prim == Prim::Dot4Legacy) {
                rules.push(operand.loosened());
            }
        }
    }
    rules
}

#[derive(Clone, Copy)]
struct Operand {
    prim: Prim,
    position: usize,
}

impl Operand {
    fn without_canon(self) -> Rule {
        let plain = Pattern::hole(self.position);
        let flushed = Pattern::Apply(Prim::Canon, vec![plain.clone()]);
        Rule {
            wins: true,
            ..self.replacing("canon", &["?a"], [flushed, plain])
        }
    }

    fn loosened(self) -> Rule {
        let parts = (self.position..self.position + 3).map(Pattern::hole);
        let select = Pattern::Apply(Prim::Select, parts.collect());
        let loose = Pattern::Apply(Prim::Loose, vec![select.clone()]);
        Rule {
            phase: Phase::Offer,
            family: Some(Family::R600),
            ..self.replacing("loose", &["?c", "?a", "?b"], [select, loose])
        }
    }

    /// The rule that puts one term in place of another here. Their `holes` are numbered from this operand's position.
    fn replacing(self, kind: &str, holes: &[&str], terms: [Pattern; 2]) -> Rule {
        let Operand { prim, position } = self;
        let [lhs, rhs] = terms.map(|term| {
            let before = (0..position).map(Pattern::hole);
            let after = (position + 1..prim.arity()).map(|n| Pattern::hole(n + holes.len() - 1));
            Pattern::Apply(prim, before.chain([term]).chain(after).collect())
        });
        let mut names: Vec<String> = (0..prim.arity()).map(|n| format!("?x{n}")).collect();
        names.splice(position..=position, holes.iter().map(|&name| name.into()));
        Rule {
            name: format!("{}-{position}-{kind}", prim.name()),
            lhs,
            rhs,
            locals: Vec::new(),
            conditions: Vec::new(),
            holes: names,
            ground: Ground::Exact,
            reversible: false,
            phase: Phase::Simplify,
            once: false,
            wins: false,
            chips: Vec::new(),
            family: None,
            needs_flushing: false,
        }
    }
}
