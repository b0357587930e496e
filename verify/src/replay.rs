//! Derives each step of a certificate again, in a congruence closure of its own.
//!
//! # Why this is sound
//!
//! A term whose operations carry permissions stands for a set of words, and any other for one word. The closure keeps
//! two things true, for every input and whatever the uninterpreted operations are:
//!
//! - the terms of a class stand for the same set, and the class's facts hold of every word in it, but for a
//!   float's [range](radsat_ir::facts), which only a step with enough permissions sees;
//! - a class that is *allowed* in place of another stands for a part of that other's set.
//!
//! At the start only identical terms are equal, and congruence keeps both. A step is taken only if the closure, as it
//! stood before the step's round, holds the rule's left side at one end and its right side at the other, and the facts
//! give its conditions. So the step keeps both if the rule is true, and each rule and transfer function that was used
//! is returned as an [`Obligation`] for z3. A step merges only if it is exact or holds in both directions. A
//! [regrouping](radsat_ir::polynomial) has no rule: both of its sides are multiplied out and compared.
//!
//! Nothing in the certificate is believed. It says where to look, and a wrong hint is a [`BadStep`]. The same goes for
//! its two changes to the program: a branch is dropped only if its condition may be that constant, and an atomic is
//! replaced only by one whose [term](radsat_ir::atomic) is allowed in place of its own.

use crate::axiom;
use crate::closure::{Basis, Closure, Lookup, orders};
use radsat_ir::atomic::Update;
use radsat_ir::certificate::{Certificate, Reason, Replacement, Step};
use radsat_ir::facts::Facts;
use radsat_ir::pattern::Pattern;
use radsat_ir::polynomial::{Classes, Regrouping};
use radsat_ir::program::Effect;
use radsat_ir::rule::{Ground, Rule, RuleId};
use radsat_ir::{Function, Index, IndexVec, Node, Op, Permits, Prim, Term, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a step of the certificate is wrong: {0}")]
pub struct BadStep(String);

/// Something that the replay took as given, and that must be proved.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obligation {
    /// A rule; for one that is proved instance by instance, with the value of each of its constant holes.
    Rule(RuleId, Vec<Option<u32>>),
    /// The transfer function of a primitive, or the one that sharpens facts.
    Transfer(Option<Prim>),
    /// The transfer function that gives the range of a primitive's result.
    Range(Prim),
}

/// The equalities that a certificate has been shown to give. The function's terms keep their numbers.
pub struct Replay {
    pub(crate) closure: Closure,
    pub obligations: BTreeSet<Obligation>,
    /// The source with the certificate's changes made, which is what the code must do, and what those rest on.
    pub function: Function,
    pub basis: Basis,
}

pub fn replay(
    source: &Function,
    certificate: &Certificate,
    rules: &IndexVec<RuleId, Rule>,
) -> Result<Replay, BadStep> {
    if !is_well_formed(certificate, source) {
        return Err(BadStep("a term is malformed".into()));
    }
    let function = certificate.applied_to(source);
    let mut nodes = function.terms.nodes().clone();
    let offset = nodes.len();
    let shift = |term: Term| Term::new(term.index() + offset);
    let shifted = |node: &Node| Node {
        op: node.op,
        args: node.args.iter().copied().map(shift).collect(),
    };
    nodes.extend(certificate.terms.iter().map(shifted));
    let prims = nodes.iter().filter_map(|node| {
        if let Op::Prim(prim, _) = node.op {
            Some(prim)
        } else {
            None
        }
    });
    let obligations = prims
        .map(Some)
        .chain([None])
        .map(Obligation::Transfer)
        .collect();

    let mut replay = Replay {
        closure: Closure::new(nodes),
        obligations,
        function,
        basis: Basis::default(),
    };
    for round in &certificate.rounds {
        let (mut bases, mut recent) = (Vec::new(), Recent::default());
        for step in round {
            bases.push(
                replay
                    .justify(step, rules, &shift, &mut recent)
                    .ok_or_else(|| BadStep(describe(step, rules)))?,
            );
        }
        for (step, basis) in round.iter().zip(bases) {
            let (from, to) = (shift(step.from), shift(step.to));
            if step.merges {
                _ = replay.closure.merge(from, to, basis)
            } else {
                replay.closure.allow(from, to, basis)
            }
        }
        replay.closure.rebuild();
    }
    replay.oblige_ranges();
    for (&mask, &bits) in &certificate.decisions {
        let mut members = (mask.index() < offset)
            .then(|| replay.closure.members(mask))
            .into_iter()
            .flatten();
        let member = members.find(|(node, _)| node.op == Op::Const(bits));
        replay.basis = replay.basis
            | member
                .ok_or_else(|| BadStep("a condition is not that constant".into()))?
                .1;
    }
    for effect in source.effects() {
        let Some(new) = certificate.atomics.get(&effect.id) else {
            continue;
        };
        let basis = replay.justify_replacement(
            effect,
            new.update,
            &new.data.iter().copied().map(shift).collect::<Vec<_>>(),
        );
        replay.basis = replay.basis
            | basis
                .ok_or_else(|| BadStep("an atomic does not do what its replacement does".into()))?;
    }
    Ok(replay)
}

/// Each term has its operands before it, and each replacement is of an atomic of its own memory and width.
fn is_well_formed(certificate: &Certificate, source: &Function) -> bool {
    let is_term = |(term, node): (Term, &Node)| {
        let arity = if let Op::Prim(prim, _) = node.op {
            prim.arity()
        } else {
            0
        };
        node.args.len() == arity && node.args.iter().all(|&arg| arg < term)
    };
    let is_replaceable = |effect: &Effect| {
        certificate
            .atomics
            .get(&effect.id)
            .is_none_or(|Replacement { update, data }| {
                Update::of(effect).is_some_and(|(own, _)| {
                    (own.memory, own.words) == (update.memory, update.words)
                }) && data.len() == update.data_words()
                    && data
                        .iter()
                        .all(|word| word.index() < certificate.terms.len())
            })
    };
    certificate.terms.entries().all(is_term) && source.effects().all(is_replaceable)
}

fn describe(step: &Step, rules: &IndexVec<RuleId, Rule>) -> String {
    match step.reason {
        Reason::Rule { rule, .. } => format!("rule `{}` does not give it", rules[rule].name),
        Reason::Operands => "its operands are not allowed".into(),
        Reason::Regroup(_) => "its sides do not multiply out alike under its permissions".into(),
        Reason::Known => "the facts do not fix its constant".into(),
        Reason::Fold { prim, .. } => format!("`{}` does not fold to its constant", prim.name()),
    }
}

/// How the nodes of a class must match a pattern.
#[derive(Clone, Copy)]
struct Matcher<'a> {
    closure: &'a Closure,
    holes: &'a [Term],
    permits: Permits,
    /// The class must hold the very term. Otherwise more permissions, and what is allowed in its place, will do.
    is_exact: bool,
}

impl Matcher<'_> {
    /// The class of the pattern's very term, and what the merges on the way to it rest on.
    fn lookup(self, pattern: &Pattern) -> Option<(Term, Basis)> {
        let (closure, mut basis, mut classes) =
            (self.closure, Basis::default(), SmallVec::<[Term; 4]>::new());
        let op = match pattern {
            Pattern::Any(hole) => return Some((closure.find(self.holes[hole.index()]), basis)),
            Pattern::AnyConst(hole) => {
                Op::Const(closure[self.holes[hole.index()]].facts.as_const()?)
            }
            Pattern::Const(bits) => Op::Const(*bits),
            Pattern::Apply(prim, args) => {
                for arg in args {
                    let (class, own) = self.lookup(arg)?;
                    classes.push(class);
                    basis = basis | own;
                }
                Op::Prim(*prim, prim.carried(self.permits))
            }
        };
        closure
            .lookup(op, &classes)
            .map(|class| (class, basis | closure[class].basis))
    }

    fn matches(self, pattern: &Pattern, class: Term) -> Option<Basis> {
        // Looking the very term up takes no search, which in classes of thousands of nodes would be slow.
        let (closure, own) = (self.closure, self.closure.find(class));
        let direct = self
            .lookup(pattern)
            .filter(|found| found.0 == own)
            .map(|found| found.1);
        if direct.is_some() || self.is_exact {
            return direct;
        }
        let mut members = closure.members(class);
        match pattern {
            Pattern::Any(_) => None,
            Pattern::AnyConst(hole) => self.matches(
                &Pattern::Const(closure[self.holes[hole.index()]].facts.as_const()?),
                class,
            ),
            Pattern::Const(bits) => members
                .find(|(node, _)| node.op == Op::Const(*bits))
                .map(|(_, basis)| basis),
            Pattern::Apply(prim, args) => members.find_map(|(node, basis)| {
                let Op::Prim(found, permits) = node.op else {
                    return None;
                };
                (found == *prim && permits.contains(prim.carried(self.permits))).then_some(())?;
                orders(node).find_map(|order| {
                    args.iter()
                        .zip(order)
                        .try_fold(basis, |basis, (arg, class)| {
                            Some(basis | self.matches(arg, class)?)
                        })
                })
            }),
        }
    }
}

/// The [`Reason::Operands`] steps of the current round.
#[derive(Default)]
struct Recent(FxHashMap<Term, Vec<(Term, Basis)>>);

impl Recent {
    fn allows(&self, closure: &Closure, from: Term, to: Term) -> Option<Basis> {
        let (mut reached, mut next) = (vec![(from, Basis::default())], 0);
        while let Some(&(class, so_far)) = reached.get(next) {
            if class == to {
                return Some(so_far);
            }
            for &(onward, basis) in closure
                .family(class)
                .iter()
                .chain(self.0.get(&class).into_iter().flatten())
            {
                if reached.iter().all(|known| known.0 != onward) {
                    reached.push((onward, so_far | basis));
                }
            }
            next += 1;
        }
        None
    }

    fn derive(&mut self, closure: &Closure, from: Term, to: Term) -> Option<Basis> {
        let pairs = closure
            .own_members(from)
            .flat_map(|old| closure.own_members(to).map(move |(new, _)| (old, new)));
        let basis =
            pairs
                .filter(|((old, _), new)| old.op == new.op)
                .find_map(|((old, basis), new)| {
                    orders(old).find_map(|order| {
                        order
                            .iter()
                            .zip(&new.args)
                            .try_fold(basis, |basis, (&old, &new)| {
                                Some(basis | self.allows(closure, old, new)?)
                            })
                    })
                })?;
        self.0
            .entry(closure.find(from))
            .or_default()
            .push((closure.find(to), basis));
        Some(basis)
    }
}

impl Replay {
    fn justify(
        &mut self,
        step: &Step,
        rules: &IndexVec<RuleId, Rule>,
        shift: &impl Fn(Term) -> Term,
        recent: &mut Recent,
    ) -> Option<Basis> {
        let (from, to, closure) = (shift(step.from), shift(step.to), &self.closure);
        let is_result = |bits| {
            closure
                .own_members(to)
                .any(|(node, _)| node.op == Op::Const(bits))
        };
        match &step.reason {
            Reason::Operands => recent.derive(closure, from, to).filter(|_| !step.merges),
            Reason::Regroup(claim) => {
                let shifted = |terms: &[Term]| terms.iter().copied().map(shift).collect();
                let claim = Regrouping {
                    permits: claim.permits,
                    old: shifted(&claim.old),
                    new: shifted(&claim.new),
                };
                regrouping_basis(closure, &claim, from, to).filter(|_| !step.merges)
            }
            Reason::Known => is_result(closure[from].facts.as_const()?).then(Basis::default),
            Reason::Fold { prim, operands } => {
                let pattern = Pattern::Apply(
                    *prim,
                    operands.iter().copied().map(Pattern::Const).collect(),
                );
                let basis = Matcher {
                    closure,
                    holes: &[],
                    permits: Permits::empty(),
                    is_exact: false,
                }
                .matches(&pattern, from)?;
                (!step.merges
                    && operands.len() == prim.arity()
                    && is_result(eval::fold(*prim, operands)?))
                .then_some(basis)
            }
            Reason::Rule {
                rule: id,
                holes,
                permits,
            } => {
                let (rule, holes) = (
                    &rules[*id],
                    holes.iter().copied().map(shift).collect::<Vec<_>>(),
                );
                let facts: Vec<Facts> = holes.iter().map(|&hole| closure[hole].facts).collect();
                let is_licensed = rule.ground.accepts(*permits)
                    && (permits.is_empty() || rule.lhs.uses(&Prim::reads_floats));
                let holds = || rule.is_enabled(facts.iter().copied(), *permits);
                (holes.len() == rule.holes.len()
                    && is_licensed
                    && (!step.merges || rule.merges(*permits))
                    && holds())
                .then_some(())?;
                let matcher = Matcher {
                    closure,
                    holes: &holes,
                    permits: *permits,
                    is_exact: step.merges,
                };
                let basis = matcher.matches(&rule.lhs, from)?;
                // The strict right side is one of the results that the permitted one allows.
                let built = |permits| {
                    let holes: Vec<_> =
                        holes.iter().map(|&hole| Some(closure.find(hole))).collect();
                    let holes: Vec<Term> = rule
                        .with_locals(&mut Lookup(closure, permits), &holes)
                        .into_iter()
                        .collect::<Option<_>>()?;
                    Matcher {
                        permits,
                        holes: &holes,
                        is_exact: true,
                        closure,
                    }
                    .matches(&rule.rhs, to)
                };
                built(rule.hands_on(*permits))
                    .or_else(|| built(Permits::empty()).filter(|_| !step.merges))?;
                self.oblige(*id, rule, &facts, rules);
                Some(basis | ground_basis(rule)?)
            }
        }
    }

    /// Both atomics would return the words that they find, so it is enough that they leave the same ones. A result that
    /// is dropped is a variable which the code never has, so no operand that needs it can pass the check.
    fn justify_replacement(&self, effect: &Effect, new: Update, data: &[Term]) -> Option<Basis> {
        let (own, holes) = Update::of(effect)?;
        let matcher = Matcher {
            closure: &self.closure,
            holes,
            permits: Permits::empty(),
            is_exact: false,
        };
        let (class, basis) = matcher.lookup(&own.dropped())?;
        Some(
            basis
                | Matcher {
                    holes: data,
                    ..matcher
                }
                .matches(&new.dropped(), class)?,
        )
    }

    /// If a condition tested a range, that may have come through any operation.
    fn oblige_ranges(&mut self) {
        let prims = self
            .obligations
            .iter()
            .filter_map(|obligation| match obligation {
                Obligation::Transfer(prim) => *prim,
                _ => None,
            });
        let prims: Vec<Prim> = prims.collect();
        if prims.iter().any(|prim| prim.tests_range()) {
            // The range of a square comes through a magnitude.
            let all = prims.into_iter().chain([Prim::FAbs]);
            self.obligations.extend(all.map(Obligation::Range));
        }
    }

    fn oblige(&mut self, id: RuleId, rule: &Rule, facts: &[Facts], rules: &IndexVec<RuleId, Rule>) {
        let constant =
            |(name, facts): (&String, &Facts)| facts.as_const().filter(|_| name.starts_with('#'));
        let constants = if rule.ground == Ground::EachInstance {
            rule.holes.iter().zip(facts).map(constant).collect()
        } else {
            Vec::new()
        };
        if !self
            .obligations
            .insert(Obligation::Rule(id, constants.clone()))
        {
            return;
        }
        let tested = Prim::ALL.iter().filter(|&&prim| {
            rule.conditions
                .iter()
                .any(|condition| condition.uses(&|used| used == prim))
        });
        self.obligations
            .extend(tested.map(|&prim| Obligation::Transfer(Some(prim))));
        // A merge is as good as a step in each direction.
        let converses = rules
            .entries()
            .filter(|(_, other)| rule.reversible && other.lhs == rule.rhs && other.rhs == rule.lhs);
        self.obligations
            .extend(converses.map(|(converse, _)| Obligation::Rule(converse, constants.clone())));
    }
}

impl Classes for Closure {
    fn node(&self, term: Term) -> Node {
        self.nodes[term].clone()
    }

    fn find(&self, term: Term) -> Term {
        Closure::find(self, term)
    }

    fn constant(&self, term: Term) -> Option<u32> {
        self[term].facts.as_const()
    }
}

/// It rests on a permission, and on the merges in every class that it reads.
fn regrouping_basis(closure: &Closure, claim: &Regrouping, from: Term, to: Term) -> Option<Basis> {
    let operations = || claim.old.iter().chain(&claim.new);
    let exist = operations().all(|term| term.index() < closure.nodes.len());
    (exist && claim.holds(closure, from, to)).then_some(())?;
    let operands = operations().flat_map(|&term| &closure.nodes[term].args);
    let relaxed = Basis {
        relaxed: true,
        axioms: 0,
    };
    let read = operations().chain(operands);
    Some(read.fold(relaxed, |basis, &term| basis | closure[term].basis))
}

/// `None` for an axiom that is not on the list.
fn ground_basis(rule: &Rule) -> Option<Basis> {
    Some(match &rule.ground {
        Ground::Exact | Ground::EachInstance | Ground::WhereDefined => Basis::default(),
        Ground::Permitted(_) => Basis {
            relaxed: true,
            axioms: 0,
        },
        Ground::Axiom(name, permits) => Basis {
            relaxed: !permits.is_empty(),
            axioms: 1 << axiom::position(name)?,
        },
    })
}
