//! Expansions: the formulas that stand for what a source has and the primitives lack, each with its specification.
//!
//! A reader instantiates one by its name. `radsat prove` proves it, or tests it if it is an axiom, and a report names
//! each axiom that a result rests on. `docs/expansions.md` has the syntax.

use crate::pattern::parse_word;
use crate::syntax::{Kind, Sexp, SyntaxError, suggestion};
use crate::{IndexVec, Liberty, Prim, index_type};
use itertools::Itertools;
use smallvec::SmallVec;

type Result<T> = std::result::Result<T, SyntaxError>;

index_type! {
    /// A word of an expansion. Its operands have lower numbers.
    StepId
}

#[derive(Clone, Debug)]
enum Step {
    /// A word of the operands.
    Operand(usize),
    Const(u32),
    /// One that `flushes` does so even where denormals are kept.
    Apply {
        prim: Prim,
        args: Vec<StepId>,
        flushes: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Specification {
    /// A formula of SMT-LIB over the parameters and `?result`.
    Holds(String),
    /// For operands in a range, it is within its axiom's bound of the function whose name it has.
    Near(std::ops::RangeInclusive<f32>),
}

#[derive(Clone, Debug)]
pub struct Expansion {
    pub name: String,
    /// The name of each, and how many words it has.
    pub parameters: Vec<(String, usize)>,
    /// None for a part that only other expansions use.
    pub specification: Option<Specification>,
    /// It is tested rather than proved, and a function that uses it takes this liberty.
    pub axiom: Option<Liberty>,
    steps: IndexVec<StepId, Step>,
    results: Vec<StepId>,
}

/// A word that is to be built.
pub enum Word<'a, V> {
    Const(u32),
    Apply(Prim, &'a [V]),
}

impl Expansion {
    /// Every expansion of a text. Each may use those before it.
    pub fn parse_all(text: &str) -> Result<Vec<Expansion>> {
        let mut all = Vec::new();
        for form in Sexp::parse_all(text)? {
            let expansion = parse(&form, &all)?;
            all.push(expansion);
        }
        Ok(all)
    }

    pub fn operand_words(&self) -> usize {
        self.parameters.iter().map(|(_, words)| words).sum()
    }

    /// The words of the result. Values of several words have the lowest first.
    pub fn instantiate<V: Copy>(
        &self,
        operands: &[V],
        keeps_denormals: bool,
        mut build: impl FnMut(Word<V>) -> V,
    ) -> Vec<V> {
        assert_eq!(
            operands.len(),
            self.operand_words(),
            "operands of {}",
            self.name
        );
        let mut values = IndexVec::<StepId, V>::default();
        for step in self.steps.iter() {
            let value = match *step {
                Step::Operand(n) => operands[n],
                Step::Const(bits) => build(Word::Const(bits)),
                Step::Apply {
                    prim,
                    ref args,
                    flushes,
                } => {
                    let args: SmallVec<[V; 4]> = args.iter().map(|&arg| values[arg]).collect();
                    build(Word::Apply(
                        if keeps_denormals && !flushes {
                            prim.gradual()
                        } else {
                            prim
                        },
                        &args,
                    ))
                }
            };
            values.push(value);
        }
        self.results.iter().map(|&result| values[result]).collect()
    }
}

fn parse(form: &Sexp, earlier: &[Expansion]) -> Result<Expansion> {
    let Some((keyword @ ("define" | "proved" | "axiom"), rest)) = form.as_call() else {
        return Err(form.error("expected `define`, `proved` or `axiom`"));
    };
    let (axiom, rest) = match (keyword, rest) {
        ("axiom", [name, rest @ ..]) => {
            let axiom = Liberty::named(name.atom()?).filter(|liberty| liberty.approximates());
            (
                Some(axiom.ok_or_else(|| name.error("no axiom has this name"))?),
                rest,
            )
        }
        _ => (None, rest),
    };
    let (head, specification, body) = match (keyword, rest) {
        ("define", [head, body @ ..]) => (head, None, body),
        (_, [head, claim, body @ ..]) => (head, Some(specification(claim, axiom)?), body),
        _ => return Err(form.error("expected a head and a body")),
    };
    let (name, parameters) = head
        .as_call()
        .ok_or_else(|| head.error("expected `(NAME ?PARAMETER...)`"))?;
    let parameters: Vec<_> = parameters.iter().map(parameter).try_collect()?;
    let mut scope = Scope {
        earlier,
        steps: IndexVec::default(),
        names: Vec::new(),
        flushes: false,
    };
    for (name, words) in &parameters {
        let operands = (0..*words)
            .map(|_| scope.steps.add(Step::Operand(scope.steps.len())))
            .collect();
        scope.names.push((name.clone(), operands));
    }
    let results = scope.words(body)?;
    Ok(Expansion {
        name: name.into(),
        parameters,
        specification,
        axiom,
        steps: scope.steps,
        results,
    })
}

/// `?x` has one word, and `?x:2` two.
fn parameter(sexp: &Sexp) -> Result<(String, usize)> {
    let text = sexp.atom()?;
    Ok(text
        .strip_suffix(":2")
        .map_or((text.into(), 1), |name| (name.into(), 2)))
}

fn specification(claim: &Sexp, axiom: Option<Liberty>) -> Result<Specification> {
    fn text(sexp: &Sexp) -> String {
        match &sexp.kind {
            Kind::Atom(word) => word.clone(),
            Kind::List(items) => format!("({})", items.iter().map(text).join(" ")),
        }
    }
    let float = |end: &Sexp| {
        end.atom()?
            .parse()
            .map_err(|_| end.error("expected a float"))
    };
    match claim.as_call() {
        Some(("holds", [formula])) => Ok(Specification::Holds(text(formula))),
        Some(("near", [low, high])) if axiom.is_some() => {
            Ok(Specification::Near(float(low)?..=float(high)?))
        }
        _ => Err(claim.error("expected `(holds FORMULA)`, or in an axiom `(near LOW HIGH)`")),
    }
}

/// A body that is being read.
struct Scope<'a> {
    earlier: &'a [Expansion],
    steps: IndexVec<StepId, Step>,
    names: Vec<(String, Vec<StepId>)>,
    flushes: bool,
}

impl Scope<'_> {
    /// The words of some expressions, one after another.
    fn words(&mut self, items: &[Sexp]) -> Result<Vec<StepId>> {
        items
            .iter()
            .map(|item| self.expression(item))
            .flatten_ok()
            .collect()
    }

    fn expression(&mut self, sexp: &Sexp) -> Result<Vec<StepId>> {
        match sexp.as_call() {
            None => self.leaf(sexp),
            Some(("let", [names @ .., value])) => self.bind(names, value).map(|()| Vec::new()),
            Some(("flushing", inner)) => {
                let outer = std::mem::replace(&mut self.flushes, true);
                self.words(inner).inspect(|_| self.flushes = outer)
            }
            Some((name, operands)) => {
                let operands = self.words(operands)?;
                self.call(name, operands)
                    .map_err(|message| sexp.error(message))
            }
        }
    }

    fn leaf(&mut self, sexp: &Sexp) -> Result<Vec<StepId>> {
        let text = sexp.atom()?;
        if let Some((_, words)) = self.names.iter().rfind(|(name, _)| name == text) {
            return Ok(words.clone());
        }
        let double = text
            .strip_suffix('d')
            .and_then(|digits| digits.parse().ok().map(f64::to_bits));
        let words = match (parse_word(text), double) {
            (Some(bits), _) => vec![bits],
            (_, Some(bits)) => vec![bits as u32, (bits >> 32) as u32],
            _ => return Err(sexp.error(format!("`{text}` is neither a number nor bound"))),
        };
        Ok(words
            .into_iter()
            .map(|bits| self.steps.add(Step::Const(bits)))
            .collect())
    }

    /// The names share the value's words equally.
    fn bind(&mut self, names: &[Sexp], value: &Sexp) -> Result<()> {
        let words = self.expression(value)?;
        if words.is_empty() || !words.len().is_multiple_of(names.len()) {
            return Err(value.error(format!(
                "{} names cannot share {} words",
                names.len(),
                words.len()
            )));
        }
        for (name, own) in names.iter().zip(words.chunks(words.len() / names.len())) {
            self.names.push((name.atom()?.into(), own.to_vec()));
        }
        Ok(())
    }

    fn call(&mut self, name: &str, args: Vec<StepId>) -> std::result::Result<Vec<StepId>, String> {
        let (steps, flushes) = (&mut self.steps, self.flushes);
        if let Some(callee) = self.earlier.iter().find(|known| known.name == name) {
            if callee.operand_words() != args.len() {
                return Err(format!(
                    "`{name}` takes {} words, not {}",
                    callee.operand_words(),
                    args.len()
                ));
            }
            return Ok(callee.inlined(&args, flushes, steps));
        }
        let near = || suggestion(name, Prim::ALL.iter().map(|prim| prim.name()));
        let prim =
            Prim::from_name(name).ok_or_else(|| format!("`{name}` is not defined{}", near()))?;
        match prim.arity().checked_sub(args.len()) {
            Some(0) => Ok(vec![steps.add(Step::Apply {
                prim,
                args,
                flushes,
            })]),
            // An operation that gives two words takes first which of them is wanted.
            Some(1) => Ok(Vec::from([0, 1].map(|half| {
                let args = [&[steps.add(Step::Const(half))], &args[..]].concat();
                steps.add(Step::Apply {
                    prim,
                    args,
                    flushes,
                })
            }))),
            _ => Err(format!(
                "`{name}` takes {} words, not {}",
                prim.arity(),
                args.len()
            )),
        }
    }
}

impl Expansion {
    /// Copies its steps among another's, and returns its results there.
    fn inlined(
        &self,
        operands: &[StepId],
        all_flush: bool,
        into: &mut IndexVec<StepId, Step>,
    ) -> Vec<StepId> {
        let mut copies = IndexVec::<StepId, StepId>::default();
        for step in self.steps.iter() {
            let copy = match *step {
                Step::Operand(n) => operands[n],
                Step::Const(bits) => into.add(Step::Const(bits)),
                Step::Apply {
                    prim,
                    ref args,
                    flushes,
                } => {
                    let args = args.iter().map(|&arg| copies[arg]).collect();
                    into.add(Step::Apply {
                        prim,
                        args,
                        flushes: flushes || all_flush,
                    })
                }
            };
            copies.push(copy);
        }
        self.results.iter().map(|&result| copies[result]).collect()
    }
}
