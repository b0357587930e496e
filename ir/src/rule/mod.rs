//! Rewrite rules and their text format, which `docs/rules.md` describes.

mod inherit;
mod macros;
mod operands;
mod print;
mod read;
mod written;

pub use operands::operand_rules;
pub use read::read_written;
pub use written::{Expr, Form, Written};

use crate::facts::{Abstract, Facts};
use crate::pattern::Pattern;
use crate::read::Family;
use crate::syntax::SyntaxError;
use crate::{Domain, Permits, Prim, index_type};
use itertools::Itertools;
use smallvec::SmallVec;
use std::convert::Infallible;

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
        permits.contains(self.needs())
            && !(permits.is_empty() && matches!(self, Ground::Permitted(_)))
    }
}

/// Its terms are patterns, or [`Expr`]s while they may still name instructions and effects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule<T = Pattern> {
    pub name: String,
    pub lhs: T,
    pub rhs: T,
    /// Values that the right side names. Each is one more hole, and may use those before it.
    pub locals: Vec<T>,
    /// Each must be known to be non-zero.
    pub conditions: Vec<T>,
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

impl<T> Rule<T> {
    /// The same rule with each of its terms converted.
    pub fn try_map<U, E>(&self, mut convert: impl FnMut(&T) -> Result<U, E>) -> Result<Rule<U>, E> {
        Ok(Rule {
            lhs: convert(&self.lhs)?,
            rhs: convert(&self.rhs)?,
            locals: self.locals.iter().map(&mut convert).try_collect()?,
            conditions: self.conditions.iter().map(convert).try_collect()?,
            name: self.name.clone(),
            holes: self.holes.clone(),
            ground: self.ground.clone(),
            reversible: self.reversible,
            phase: self.phase,
            once: self.once,
            wins: self.wins,
            chips: self.chips.clone(),
            family: self.family,
            needs_flushing: self.needs_flushing,
        })
    }

    /// The rule, and after it its converse if it has one.
    pub fn directions(self) -> Vec<Rule<T>>
    where
        T: Clone,
    {
        let converse = self.reversible.then(|| Rule {
            name: format!("{}/back", self.name),
            lhs: self.rhs.clone(),
            rhs: self.lhs.clone(),
            ..self.clone()
        });
        [self].into_iter().chain(converse).collect()
    }

    pub fn terms(&self) -> impl Iterator<Item = &T> {
        [&self.lhs, &self.rhs]
            .into_iter()
            .chain(&self.locals)
            .chain(&self.conditions)
    }
}

impl Rule {
    /// The value of the right side.
    pub fn right<D: Domain>(&self, domain: &mut D, holes: &[D::Value]) -> D::Value {
        let holes = self.with_locals(domain, holes);
        self.rhs.evaluate(domain, &holes)
    }

    /// The holes, and then the values that the right side names.
    pub fn with_locals<D: Domain>(
        &self,
        domain: &mut D,
        holes: &[D::Value],
    ) -> SmallVec<[D::Value; 8]> {
        self.locals.iter().fold(holes.into(), |mut holes, local| {
            holes.push(local.evaluate(domain, &holes));
            holes
        })
    }

    fn uses(&self, test: impl Fn(Prim) -> bool) -> bool {
        [&self.lhs, &self.rhs]
            .into_iter()
            .chain(&self.locals)
            .any(|side| side.uses(&test))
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
        let twin =
            |pattern: &Pattern| Ok::<_, Infallible>(pattern.renamed(&Prim::gradual, &|hole| hole));
        let has_twin = self.flushes()
            && !self.needs_flushing
            && !self.uses(Prim::is_gradual)
            && self.family != Some(Family::R600);
        has_twin.then(|| {
            let Ok(mut rule) = self.try_map(twin);
            rule.name += "/gradual";
            rule
        })
    }

    /// The facts of its holes give its conditions, in a step on operations that all carry `permits`.
    pub fn is_enabled(&self, holes: impl Iterator<Item = Facts>, permits: Permits) -> bool {
        if self.conditions.is_empty() {
            return true;
        }
        let facts: SmallVec<[Facts; 4]> = holes.map(|facts| facts.under(permits)).collect();
        let holds = |condition: &Pattern| condition.evaluate(&mut Abstract, &facts).is_nonzero();
        self.conditions.iter().all(holds)
    }

    /// Applying it to operations that all carry exactly `permits` gives an equal value, not just an allowed one.
    pub fn merges(&self, permits: Permits) -> bool {
        let is_exact = matches!(self.ground, Ground::Exact | Ground::EachInstance);
        self.reversible && self.hands_on_both_ways(permits)
            || is_exact && permits.is_empty() && !self.lhs.uses(&Prim::is_ideal)
    }
}

/// Reads a file of rules over the primitives alone, reporting every mistake.
pub fn parse_rules(text: &str) -> Result<Vec<Rule>, Vec<SyntaxError>> {
    let (written, mut errors) = read_written(text);
    let lower = |written: &Written| {
        written
            .lowered(Expr::primitive)
            .map_err(|error| errors.push(error))
            .ok()
    };
    let rules = written.iter().filter_map(lower).flatten().collect();
    if errors.is_empty() {
        Ok(rules)
    } else {
        Err(errors)
    }
}
