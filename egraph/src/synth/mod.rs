//! Finds rules: for a small term, a cheaper one over a chip's instructions that behaves the same.
//!
//! Test vectors only propose. A rule is kept if selection covers its left side with fewer instructions once it is
//! added to the rules so far, which shows that they do not derive it, and if the caller's prover then proves it.

mod bank;
mod general;
mod harvest;
mod price;
mod text;
mod vectors;

pub use harvest::harvest;
pub use text::rule_file;

use crate::rules::operations;
use bank::{Bank, Step, steps};
use itertools::Itertools;
use price::price;
use radsat_ir::launch::Mode;
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::{Ground, Phase, Rule, RuleId};
use radsat_ir::{Index, IndexVec, Permits, Prim};
use radsat_isa::Device;
use vectors::{VARIABLES, Vectors};

/// The names of found rules start with this.
pub const FOUND: &str = "found/";

/// How many terms that behave like a left side are tried as its right side.
const ATTEMPTS: usize = 4;

/// A term for which a cheaper one is sought.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Its holes are numbered by first appearance.
    pub pattern: Pattern,
    /// What its float operations carry.
    pub permits: Permits,
    /// How often it occurs, and in how many programs; zero for an enumerated term.
    pub uses: usize,
    pub programs: usize,
    /// What it behaves like, if that is known already.
    rival: Option<Pattern>,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub rule: Rule,
    pub subject: Subject,
    /// The instructions that the subject takes without the rule, and with it.
    pub prices: [usize; 2],
}

/// The terms of two instructions that behave like a term of fewer, the simplest first.
pub fn enumerate(device: Device, limit: usize) -> Vec<Subject> {
    let of_kind = |is_float| {
        let (steps, vectors) = (steps(device, is_float), Vectors::new(is_float, &[]));
        let pairs = Bank::new(&steps, &vectors, bank::leaves(VARIABLES, is_float, &[])).reducible();
        let permits = if is_float {
            Permits::FAST
        } else {
            Permits::empty()
        };
        let subject = |(pattern, rival)| Subject {
            pattern,
            permits,
            uses: 0,
            programs: 0,
            rival: Some(rival),
        };
        let simplest = pairs
            .into_iter()
            .sorted_by_cached_key(|pair| generality(&pair.0));
        simplest.map(subject).collect_vec()
    };
    of_kind(false)
        .into_iter()
        .interleave(of_kind(true))
        .take(limit)
        .collect()
}

/// Sorts a term before its instances, whose rules would be of no use after its own.
fn generality(pattern: &Pattern) -> impl Ord + use<> {
    (
        pattern.size(),
        leaves(pattern).len() - holes(pattern).len(),
        constants(pattern).len(),
    )
}

fn leaves(pattern: &Pattern) -> Vec<&Pattern> {
    if let Pattern::Apply(_, args) = pattern {
        args.iter().flat_map(leaves).collect()
    } else {
        vec![pattern]
    }
}

fn constants(pattern: &Pattern) -> Vec<u32> {
    leaves(pattern)
        .into_iter()
        .filter_map(|leaf| {
            if let Pattern::Const(bits) = leaf {
                Some(*bits)
            } else {
                None
            }
        })
        .collect()
}

/// Its holes' numbers, in order of appearance.
fn holes(pattern: &Pattern) -> Vec<usize> {
    let number = |leaf: &Pattern| {
        if let Pattern::Any(hole) = leaf {
            Some(hole.index())
        } else {
            None
        }
    };
    leaves(pattern)
        .into_iter()
        .filter_map(number)
        .unique()
        .collect()
}

pub struct Synthesiser<'a> {
    device: Device,
    /// The known rules, and then those found.
    rules: IndexVec<RuleId, Rule>,
    proves: &'a dyn Fn(&Rule) -> bool,
    /// For integers, and for floats.
    steps: [Vec<Step>; 2],
}

impl<'a> Synthesiser<'a> {
    pub fn new(
        device: Device,
        rules: IndexVec<RuleId, Rule>,
        proves: &'a dyn Fn(&Rule) -> bool,
    ) -> Self {
        Synthesiser {
            device,
            rules,
            proves,
            steps: [false, true].map(|is_float| steps(device, is_float)),
        }
    }

    /// Looks for a rule that makes a subject cheaper, and counts it as known from then on.
    pub fn improve(&mut self, subject: &Subject) -> Option<Found> {
        let before = price(subject, &self.rules, self.device).filter(|&price| price > 0)?;
        let is_float = subject.pattern.uses(&Prim::reads_floats);
        let (own, variables) = (constants(&subject.pattern), holes(&subject.pattern).len());
        let vectors = Vectors::new(is_float, &own);
        let rivals = subject
            .rival
            .clone()
            .map(|rival| vec![rival])
            .unwrap_or_else(|| {
                let bank = Bank::new(
                    &self.steps[usize::from(is_float)],
                    &vectors,
                    bank::leaves(variables, is_float, &own),
                );
                bank.like(&subject.pattern, before - 1, ATTEMPTS)
            });
        let mut rivals = rivals.into_iter().filter(|rival| *rival != subject.pattern);
        let found = rivals.find_map(|rival| self.attempt(subject, rival, before))?;
        self.rules.push(found.rule.clone());
        Some(found)
    }

    fn attempt(&mut self, subject: &Subject, rival: Pattern, before: usize) -> Option<Found> {
        let flags = [
            Permits::empty(),
            Permits::NNAN,
            Permits::NSZ,
            Permits::NNAN | Permits::NSZ,
        ];
        let permitted = flags
            .map(Ground::Permitted)
            .into_iter()
            .filter(|ground| ground.accepts(subject.permits));
        let rule = self.rule(&subject.pattern, rival);
        self.rules.push(rule.clone());
        let after = price(subject, &self.rules, self.device);
        self.rules.pop();
        let after = after.filter(|&after| after < before)?;
        let mut weakest_first = [Ground::Exact]
            .into_iter()
            .chain(permitted)
            .map(|ground| Rule {
                ground,
                ..rule.clone()
            });
        let mut rule = weakest_first.find(|rule| (self.proves)(rule))?;
        // What holds of zero holds of the denormals too, which would only obscure the rule.
        for constant in constants(&rule.lhs)
            .into_iter()
            .unique()
            .filter(|&bits| bits != 0)
        {
            let general =
                general::generalisations(&rule, constant).find(|general| (self.proves)(general));
            rule = general.unwrap_or(rule);
        }
        rule.needs_flushing = rule.gradual().is_some_and(|twin| !(self.proves)(&twin));
        Some(Found {
            rule,
            subject: subject.clone(),
            prices: [before, after],
        })
    }

    fn rule(&self, lhs: &Pattern, rhs: Pattern) -> Rule {
        let stem = format!("{FOUND}{}", text::summary(lhs));
        let names = [stem.clone()]
            .into_iter()
            .chain((2..).map(|n| format!("{stem}-{n}")));
        let name = names
            .into_iter()
            .find(|name| self.rules.iter().all(|rule| rule.name != *name));
        Rule {
            name: name.expect("the numbers never end"),
            holes: ('a'..)
                .take(holes(lhs).len())
                .map(|letter| format!("?{letter}"))
                .collect(),
            chips: self
                .special_operations(lhs, &rhs)
                .into_iter()
                .map(|prim| (prim, true))
                .collect(),
            wins: rhs.root().is_none(),
            lhs: lhs.clone(),
            rhs,
            locals: Vec::new(),
            conditions: Vec::new(),
            ground: Ground::Exact,
            reversible: false,
            phase: Phase::Simplify,
            once: false,
            family: None,
            needs_flushing: false,
        }
    }

    /// The operations that a rule brings in, which this chip has an instruction for and the oldest has not.
    fn special_operations(&self, lhs: &Pattern, rhs: &Pattern) -> Vec<Prim> {
        let oldest = Device::from(&radsat_isa::chip::CHIPS[0]);
        let [own, common] =
            [self.device, oldest].map(|device| operations(&device.into(), Mode::default()));
        let is_new =
            |&prim: &Prim| rhs.uses(&|used| used == prim) && !lhs.uses(&|used| used == prim);
        own.difference(&common)
            .copied()
            .filter(is_new)
            .sorted()
            .collect()
    }
}
