//! Turns a rule for one constant into a rule for any, where that can be proved.

use radsat_ir::Index;
use radsat_ir::pattern::{Hole, Holes, Pattern};
use radsat_ir::rule::Rule;
use radsat_ir::syntax::Sexp;
use radsat_ir::term::Words;

/// What a constant on the right may be in terms of one on the left.
const FORMS: &str = "#k (fneg #k) (not #k) (sub 0 #k) (sub #k 1) (sub 32 #k) (popcount #k)";
/// The conditions to try, the weakest first.
const CONDITIONS: &str = "-1 (ugt 32 #k) (number #k) (fgt (fabs #k) 0) (fgt #k 0)";

fn patterns(text: &str) -> Vec<Pattern> {
    let parse =
        |sexp: &Sexp| Pattern::parse(sexp, &mut Holes::named(["#k".into()])).expect("well formed");
    Sexp::parse_all(text)
        .expect("well formed")
        .iter()
        .map(parse)
        .collect()
}

fn replaced(pattern: &Pattern, by: &impl Fn(u32) -> Option<Pattern>) -> Pattern {
    match pattern {
        Pattern::Apply(prim, args) => {
            Pattern::Apply(*prim, args.iter().map(|arg| replaced(arg, by)).collect())
        }
        Pattern::Const(bits) => by(*bits).unwrap_or(Pattern::Const(*bits)),
        hole => hole.clone(),
    }
}

/// The rules that have a variable for one of this one's constants, and of which this is an instance.
pub fn generalisations(rule: &Rule, constant: u32) -> impl Iterator<Item = Rule> + use<> {
    let variable = [Pattern::AnyConst(Hole::new(rule.holes.len()))];
    let value = move |pattern: &Pattern| pattern.evaluate(&mut Words, &[constant]);
    let forms = patterns(FORMS);
    let mut general = Rule {
        lhs: replaced(&rule.lhs, &|bits| {
            (bits == constant).then(|| variable[0].clone())
        }),
        rhs: replaced(&rule.rhs, &|bits| {
            forms
                .iter()
                .find(|form| value(form) == bits)
                .map(|form| form.filled(&variable))
        }),
        ..rule.clone()
    };
    let letter = ('k'..).nth(
        rule.holes
            .iter()
            .filter(|name| name.starts_with('#'))
            .count(),
    );
    general
        .holes
        .extend(letter.map(|letter| format!("#{letter}")));
    patterns(CONDITIONS)
        .into_iter()
        .filter(move |condition| value(condition) != 0)
        .map(move |condition| {
            let mut rule = general.clone();
            rule.conditions
                .extend(condition.root().map(|_| condition.filled(&variable)));
            rule
        })
}
