//! Rewrite rules and their text format, which `docs/rules.md` describes.

use crate::pattern::{Holes, Pattern};
use crate::read::Family;
use crate::syntax::{Kind, Sexp, SyntaxError};
use crate::{Domain, Index, Permits, Prim, index_type};
use smallvec::SmallVec;
use std::iter::Peekable;

pub const FORMAT_VERSION: &str = "1";

index_type! {
    /// A rule's place in the list that a compilation uses.
    pub RuleId
}

/// When saturation applies a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Makes terms smaller; runs until nothing changes.
    Simplify,
    /// May grow the graph without end; runs while the budget lasts.
    Explore,
    /// Offers a special instruction; is applied a single time, after exploring, and builds strict operations.
    Offer,
    /// Brings terms into the shape of instructions; runs last and always, and builds strict operations.
    Lower,
}

/// Why the right side may replace the left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ground {
    /// The bits are equal.
    Exact,
    /// The bits are equal, which is proved for each choice of constants that is used.
    EachInstance,
    /// The bits are equal wherever the left side is specified.
    WhereDefined,
    /// The left side carries some permission, and at least these.
    Permitted(Permits),
    /// The named axiom says so, where the left side carries these permissions.
    Axiom(String, Permits),
}

impl Ground {
    /// The permissions that it names.
    pub fn needs(&self) -> Permits {
        match self {
            Ground::Permitted(needed) | Ground::Axiom(_, needed) => *needed,
            _ => Permits::empty(),
        }
    }

    /// Operations that all carry `permits` may be rewritten on this ground.
    pub fn accepts(&self, permits: Permits) -> bool {
        permits.contains(self.needs()) && !(permits.is_empty() && matches!(self, Ground::Permitted(_)))
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub lhs: Pattern,
    pub rhs: Pattern,
    /// Values that the right side names. Each is one more hole, and may use those before it.
    pub locals: Vec<Pattern>,
    /// Each must be known to be non-zero.
    pub conditions: Vec<Pattern>,
    /// The names of the holes.
    pub holes: Vec<String>,
    pub ground: Ground,
    /// It holds from right to left too, so it may merge two values that carry the same permissions.
    pub reversible: bool,
    pub phase: Phase,
    /// Its matches at one place differ only in order, so the first is enough.
    pub once: bool,
    /// The right side is never worse, so the search can forget the left. That goes without saying if it has no operation.
    pub wins: bool,
    /// It is only worth applying on chips that have (true) or lack (false) an instruction for an operation.
    pub chips: Vec<(Prim, bool)>,
    pub family: Option<Family>,
    /// It would not hold with gradual operations in place of its own.
    pub needs_flushing: bool,
}

impl Rule {
    /// The value of the right side.
    pub fn right<D: Domain>(&self, domain: &mut D, holes: &[D::Value]) -> D::Value {
        let holes = self.with_locals(domain, holes);
        self.rhs.evaluate(domain, &holes)
    }

    /// The holes, and then the values that the right side names.
    pub fn with_locals<D: Domain>(&self, domain: &mut D, holes: &[D::Value]) -> SmallVec<[D::Value; 8]> {
        self.locals.iter().fold(holes.into(), |mut holes, local| {
            holes.push(local.evaluate(domain, &holes));
            holes
        })
    }

    fn uses(&self, test: impl Fn(Prim) -> bool) -> bool {
        [&self.lhs, &self.rhs].into_iter().chain(&self.locals).any(|side| side.uses(&test))
    }

    /// It has an operation that flushes and has a gradual twin, so it is of no use where denormals are kept.
    pub fn flushes(&self) -> bool {
        self.uses(|prim| prim.gradual() != prim)
    }

    /// Its results are compared with their denormals.
    pub fn is_gradual(&self) -> bool {
        self.uses(Prim::is_gradual) && !self.flushes()
    }

    /// The same rule for programs that keep denormals, if they need one.
    pub fn gradual(&self) -> Option<Rule> {
        let twin = |pattern: &Pattern| pattern.renamed(&Prim::gradual, &|hole| hole);
        let has_twin =
            self.flushes() && !self.needs_flushing && !self.uses(Prim::is_gradual) && self.family != Some(Family::R600);
        has_twin.then(|| Rule {
            name: format!("{}/gradual", self.name),
            lhs: twin(&self.lhs),
            rhs: twin(&self.rhs),
            locals: self.locals.iter().map(twin).collect(),
            conditions: self.conditions.iter().map(twin).collect(),
            ..self.clone()
        })
    }

    /// Applying it to operations that all carry exactly `permits` gives an equal value, not just an allowed one.
    pub fn merges(&self, permits: Permits) -> bool {
        let is_exact = matches!(self.ground, Ground::Exact | Ground::EachInstance);
        self.reversible || is_exact && permits.is_empty() && !self.lhs.uses(&Prim::is_ideal)
    }
}

/// Reads a rule file, reporting every faulty rule.
pub fn parse_rules(text: &str) -> Result<Vec<Rule>, Vec<SyntaxError>> {
    let items = Sexp::parse_all(text).map_err(|error| vec![error])?;
    let words: Vec<_> = items.iter().take(2).map(Sexp::as_atom).collect();
    if words != [Some("radsat-rules"), Some(FORMAT_VERSION)] {
        let span = items.first().map_or(0..0, |item| item.span.clone());
        return Err(vec![SyntaxError {
            message: format!("a rule file starts with `radsat-rules {FORMAT_VERSION}`"),
            span,
        }]);
    }
    let starts_entry = |item: &Sexp| {
        item.as_atom().is_some_and(|word| word.ends_with(':') || ["phase", "family", "define"].contains(&word))
    };
    let mut file = File { phase: Phase::Simplify, family: None, macros: Vec::new(), rules: Vec::new() };
    let errors: Vec<_> =
        items[2..].chunk_by(|_, next| !starts_entry(next)).filter_map(|entry| file.entry(entry).err()).collect();
    if errors.is_empty() { Ok(file.rules) } else { Err(errors) }
}

struct Macro {
    name: String,
    parameters: Vec<String>,
    body: Sexp,
}

struct File {
    phase: Phase,
    family: Option<Family>,
    macros: Vec<Macro>,
    rules: Vec<Rule>,
}

type Items<'a> = Peekable<std::slice::Iter<'a, Sexp>>;

impl File {
    fn entry(&mut self, entry: &[Sexp]) -> Result<(), SyntaxError> {
        match (entry[0].atom()?, &entry[1..]) {
            ("phase", [name]) => {
                self.phase = match name.atom()? {
                    "simplify" => Phase::Simplify,
                    "explore" => Phase::Explore,
                    "offer" => Phase::Offer,
                    "lower" => Phase::Lower,
                    _ => return Err(name.error("the phases are `simplify`, `explore`, `offer` and `lower`")),
                };
            }
            ("family", [name]) => {
                self.family = match name.atom()? {
                    "r600" => Some(Family::R600),
                    "si" => Some(Family::Si),
                    "any" => None,
                    _ => return Err(name.error("the families are `r600`, `si` and `any`")),
                };
            }
            ("define", [head, body]) => {
                let (name, parameters) = head.as_call().ok_or_else(|| head.error("expected `(name ?parameter...)`"))?;
                let parameters = parameters.iter().map(|p| p.atom().map(String::from)).collect::<Result<_, _>>()?;
                self.macros.push(Macro { name: name.into(), parameters, body: self.expand(body, &[]) });
            }
            (label, [lhs, arrow, rhs, clauses @ ..]) if label.ends_with(':') => {
                let name = label.trim_end_matches(':');
                if self.rules.iter().any(|rule| rule.name == name) {
                    return Err(entry[0].error(format!("there is already a rule named `{name}`")));
                }
                let rule = self.rule(name, [lhs, rhs], clauses)?;
                match arrow.atom()? {
                    "=>" => self.rules.push(rule),
                    "<=>" => self.rules.extend(both_ways(rule).map_err(|message| arrow.error(message))?),
                    _ => return Err(arrow.error("expected `=>` or `<=>`")),
                }
            }
            _ => {
                return Err(entry[0]
                    .error("expected `name: left => right`, `phase NAME`, `family NAME` or `define (name ?x) body`"));
            }
        }
        Ok(())
    }

    fn expand(&self, sexp: &Sexp, bound: &[(&String, &Sexp)]) -> Sexp {
        let Kind::List(items) = &sexp.kind else {
            return bound
                .iter()
                .find(|(name, _)| sexp.as_atom() == Some(name))
                .map_or(sexp, |(_, value)| value)
                .clone();
        };
        let items = items.iter().map(|item| self.expand(item, bound)).collect();
        let list = Sexp { kind: Kind::List(items), span: sexp.span.clone() };
        let Some((name, args)) = list.as_call() else { return list };
        match self.macros.iter().find(|known| known.name == name && known.parameters.len() == args.len()) {
            Some(found) => self.expand(&found.body, &found.parameters.iter().zip(args).collect::<Vec<_>>()),
            None => list,
        }
    }

    fn rule(&self, name: &str, sides: [&Sexp; 2], clauses: &[Sexp]) -> Result<Rule, SyntaxError> {
        let mut holes = Holes::default();
        let lhs = Pattern::parse(&self.expand(sides[0], &[]), &mut holes)?;
        lhs.root().ok_or_else(|| sides[0].error("the left side must be an operation"))?;
        holes.closed = true;
        let (mut named, mut clauses) = (holes.clone(), clauses);
        let locals = self.locals(&mut clauses, &mut named)?;
        let rhs = Pattern::parse(&self.expand(sides[1], &[]), &mut named)?;
        let (mut conditions, mut chips, mut ground) = (Vec::new(), Vec::new(), Ground::Exact);
        let (mut once, mut wins, mut needs_flushing) = (false, rhs.root().is_none(), false);
        let mut items: Items = clauses.iter().peekable();
        while let Some(keyword) = items.next() {
            let mut operand = || items.next().ok_or_else(|| keyword.error("something must follow this"));
            match (keyword.atom()?, &ground) {
                ("if", _) => conditions.push(Pattern::parse(&self.expand(operand()?, &[]), &mut holes)?),
                (word @ ("with" | "without"), _) => {
                    let name = operand()?;
                    chips.push((
                        Prim::from_name(name.atom()?).ok_or_else(|| name.error("there is no such operation"))?,
                        word == "with",
                    ));
                }
                ("once", _) => once = true,
                ("wins", _) => wins = true,
                ("flushing", _) => needs_flushing = true,
                ("defined", Ground::Exact) => ground = Ground::WhereDefined,
                ("each", Ground::Exact) => ground = Ground::EachInstance,
                ("axiom", Ground::Exact) => ground = Ground::Axiom(operand()?.atom()?.into(), Permits::empty()),
                ("allow", Ground::Exact) => ground = Ground::Permitted(permits(&mut items)),
                ("allow", Ground::Axiom(axiom, _)) => ground = Ground::Axiom(axiom.clone(), permits(&mut items)),
                _ => {
                    return Err(keyword.error(
                        "expected `if`, `with`, `without`, `once`, `wins`, `flushing`, or one of `allow`, `axiom`, `each` and `defined`",
                    ));
                }
            }
        }
        Ok(Rule {
            name: name.into(),
            lhs,
            rhs,
            conditions,
            holes: holes.names,
            ground,
            reversible: false,
            phase: self.phase,
            once,
            wins,
            chips,
            locals,
            family: self.family,
            needs_flushing,
        })
    }

    /// Reads the leading `where ?x TERM` and `pair ?x (OPERATION ...)` clauses. A pair names `?x0` and `?x1`, the two
    /// words of a result.
    fn locals(&self, clauses: &mut &[Sexp], holes: &mut Holes) -> Result<Vec<Pattern>, SyntaxError> {
        let mut locals = Vec::new();
        while let [keyword, name, term, rest @ ..] = *clauses {
            let (name, term) = match keyword.as_atom() {
                Some("where" | "pair") => (name.atom()?, self.expand(term, &[])),
                _ => break,
            };
            let halves: &[&str] = if keyword.as_atom() == Some("pair") { &["0", "1"] } else { &[""] };
            for half in halves {
                let mut term = term.clone();
                if let Kind::List(items) = &mut term.kind
                    && !half.is_empty()
                    && !items.is_empty()
                {
                    items.insert(1, Sexp { kind: Kind::Atom(half.to_string()), span: term.span.clone() });
                }
                locals.push(Pattern::parse(&term, holes)?);
                if holes.names.contains(&format!("{name}{half}")) {
                    return Err(keyword.error(format!("`{name}{half}` is bound twice")));
                }
                holes.names.push(format!("{name}{half}"));
            }
            *clauses = rest;
        }
        Ok(locals)
    }
}

fn permits(items: &mut Items) -> Permits {
    let flag = |item: &Sexp| item.as_atom().and_then(Permits::from_word);
    std::iter::from_fn(|| items.next_if(|item| flag(item).is_some()).and_then(flag)).collect()
}

/// A reversible rule and its converse. They merge what they rewrite, so neither side may be a strict value.
fn both_ways(mut rule: Rule) -> Result<[Rule; 2], &'static str> {
    if matches!(rule.ground, Ground::Axiom(..) | Ground::WhereDefined) {
        return Err("an axiom or a `defined` rule only goes one way");
    }
    if rule.rhs.root().is_none()
        || !rule.locals.is_empty()
        || !(0..rule.holes.len()).all(|hole| rule.rhs.mentions(Index::new(hole)))
    {
        return Err("to go both ways, the right side must be an operation that has every variable of the left");
    }
    if rule.lhs.uses(&Prim::reads_floats) != rule.rhs.uses(&Prim::reads_floats)
        || rule.lhs.uses(&Prim::is_ideal) != rule.rhs.uses(&Prim::is_ideal)
    {
        return Err(
            "to go both ways, both sides or neither must have a float operation, and likewise an approximate one",
        );
    }
    rule.reversible = true;
    let converse =
        Rule { name: format!("{}/back", rule.name), lhs: rule.rhs.clone(), rhs: rule.lhs.clone(), ..rule.clone() };
    Ok([rule, converse])
}

/// Rules that follow from the table of primitives: an operation that reads floats flushes and quiets its operands
/// anyway, so it needs no `canon` before it, and can take the result of a float select that may do the same.
pub fn operand_rules() -> Vec<Rule> {
    let mut text = format!("radsat-rules {FORMAT_VERSION}\n");
    for prim in Prim::ALL.iter().filter(|prim| prim.reads_floats() && !prim.is_ideal() && !prim.is_gradual()) {
        for position in 0..if prim.commutes() { 1 } else { prim.arity() } {
            let with = |operand: &str| {
                let args = (0..prim.arity()).map(|n| if n == position { operand.into() } else { format!("?x{n}") });
                format!("({} {})", prim.name(), itertools::join(args, " "))
            };
            let name = format!("{}-{position}", prim.name());
            text += &format!("family any phase simplify {name}-canon: {} => {} wins\n", with("(canon ?a)"), with("?a"));
            if *prim != Prim::Canon && (prim.arity() < 4 || *prim == Prim::Dot4Legacy) {
                text += &format!(
                    "family r600 phase offer {name}-loose: {} => {}\n",
                    with("(select ?c ?a ?b)"),
                    with("(loose (select ?c ?a ?b))")
                );
            }
        }
    }
    parse_rules(&text).expect("the generated rules are well formed")
}
