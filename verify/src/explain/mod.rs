//! Says which rules led from a program's source to each of its instructions.
//!
//! The check has matched the terms that the code computes to the source's. Each of their operations is a node of the
//! replayed e-graph, and its rules are the steps that lead to that node from the source's own, with the steps that
//! built whatever those matched. Where there are several ways, the shortest is told.

mod dot;
mod history;

use crate::closure::orders;
use crate::lift::trace::{Place, Trace};
use crate::refine::{Refiner, constant};
use crate::replay::Replay;
use history::{History, StepId};
use itertools::Itertools;
use radsat_ir::certificate::Certificate;
use radsat_ir::rule::{Rule, RuleId};
use radsat_ir::{IndexVec, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// How many levels of a source term are quoted.
const QUOTED_DEPTH: usize = 3;

/// What is known of one instruction.
#[derive(Clone, Debug, Default)]
pub struct Account {
    /// The source's terms that its result stands for.
    pub sources: Vec<String>,
    /// By name, in order of first use. The constant folder is `(fold)`, and the analyses are `(facts)`.
    pub rules: Vec<String>,
    /// The ALU instructions whose results it takes.
    pub reads: Vec<Place>,
}

/// What is known of one of the machine's terms.
#[derive(Clone, Default)]
struct Origin {
    sources: BTreeSet<Term>,
    steps: BTreeSet<StepId>,
}

pub struct Explanation<'a> {
    history: History<'a>,
    trace: &'a Trace,
    refiner: Refiner<'a>,
    origins: FxHashMap<Term, Origin>,
    /// The steps behind what each instruction hands to an effect.
    handed: BTreeMap<Place, BTreeSet<StepId>>,
    /// The nodes of the cover.
    chosen: BTreeSet<Term>,
    visited: FxHashSet<(Term, Term)>,
}

impl<'a> Explanation<'a> {
    pub fn new(
        rules: &'a IndexVec<RuleId, Rule>,
        certificate: &'a Certificate,
        replay: &'a Replay,
        trace: &'a Trace,
    ) -> Self {
        let (origins, handed, chosen, visited) = Default::default();
        let (history, refiner) = (
            History::new(&replay.function, rules, certificate, &replay.closure),
            Refiner::new(&replay.closure),
        );
        let mut explanation = Explanation {
            history,
            trace,
            refiner,
            origins,
            handed,
            chosen,
            visited,
        };
        for &(place, wanted, value) in &trace.matched {
            let steps = explanation.visit(wanted, true, value);
            explanation.handed.entry(place).or_default().extend(steps);
        }
        explanation
    }

    /// Follows a machine's term down through the class that it stands for. If `is_written`, the source has that very
    /// term there. The steps of a leaf have no instruction of their own, so they are returned for its user.
    fn visit(&mut self, wanted: Term, is_written: bool, value: Term) -> BTreeSet<StepId> {
        let (terms, closure) = (&self.trace.terms, self.history.closure);
        let Some((node, operands)) = self.node_for(wanted, value) else {
            // The check also takes a test of a mask for that mask.
            let inner = terms[value]
                .args
                .iter()
                .find(|&&arg| terms.as_const(arg).is_none());
            return inner
                .map(|&inner| self.visit(wanted, is_written, inner))
                .unwrap_or_default();
        };
        let starts = match closure.nodes[node].op {
            _ if is_written => vec![wanted],
            Op::Const(_) => Vec::new(),
            _ => self.history.first_members(wanted),
        };
        let mut steps = self.history.steps_to(&starts, node);
        self.chosen.insert(node);
        if terms[value].args.is_empty() {
            return steps;
        }
        if self.visited.insert((node, value)) {
            for (class, &arg) in operands.into_iter().zip(&terms[value].args) {
                let written = self.history.written_operand(node, class);
                steps.extend(self.visit(written.unwrap_or(class), written.is_some(), arg));
            }
        }
        let origin = self.origins.entry(value).or_default();
        origin.sources.extend(
            starts
                .into_iter()
                .filter(|&start| self.history.is_source(start)),
        );
        origin.steps.extend(steps);
        BTreeSet::new()
    }

    /// The node by which a class allows a machine's term, and its operands in that term's order.
    fn node_for(&mut self, class: Term, value: Term) -> Option<(Term, Vec<Term>)> {
        let (terms, closure) = (&self.trace.terms, self.history.closure);
        let folded = constant(terms, value, 2).map(Op::Const);
        self.history.family_nodes(class).find_map(|node| {
            match (closure.nodes[node].op, terms[value].op) {
                (op, own) if Some(op) == folded || op == own && terms[value].args.is_empty() => {
                    Some((node, Vec::new()))
                }
                (Op::Prim(prim, _), Op::Prim(computed, _)) if prim == computed => {
                    let mut allows = |(&class, &arg): (&Term, &Term)| {
                        self.refiner.allows(class, terms, arg).is_some()
                    };
                    let order = orders(&closure.nodes[node])
                        .find(|order| order.iter().zip(&terms[value].args).all(&mut allows));
                    order.map(|order| (node, order.to_vec()))
                }
                _ => None,
            }
        })
    }

    pub fn accounts(&self) -> BTreeMap<Place, Account> {
        let mut used: BTreeMap<Place, Vec<Term>> = self
            .handed
            .keys()
            .map(|&place| (place, Vec::new()))
            .collect();
        let covering = self
            .trace
            .computed
            .iter()
            .filter(|entry| self.origins.contains_key(&entry.1));
        covering.for_each(|&(place, term)| used.entry(place).or_default().push(term));
        let mut makers: FxHashMap<Term, Place> = FxHashMap::default();
        let account = |(place, own): (Place, Vec<Term>)| {
            let handed = self
                .trace
                .matched
                .iter()
                .filter(|entry| entry.0 == place)
                .map(|entry| entry.2);
            let operands = own
                .iter()
                .flat_map(|&term| self.trace.terms[term].args.clone())
                .chain(handed);
            let reads = operands
                .filter(|arg| !own.contains(arg))
                .filter_map(|arg| makers.get(&arg).copied());
            let account = Account {
                reads: reads.unique().collect(),
                ..self.account(place, &own)
            };
            makers.extend(own.into_iter().map(|term| (term, place)));
            (place, account)
        };
        used.into_iter().map(account).collect()
    }

    fn account(&self, place: Place, own: &[Term]) -> Account {
        let steps = own
            .iter()
            .flat_map(|term| &self.origins[term].steps)
            .chain(self.handed.get(&place).into_iter().flatten());
        let rules = steps
            .sorted()
            .filter_map(|&step| self.history.name(step))
            .unique()
            .map(String::from)
            .collect();
        let quote = |&source: &Term| self.history.function.terms.show(source, QUOTED_DEPTH);
        let sources = own
            .last()
            .into_iter()
            .flat_map(|term| &self.origins[term].sources)
            .map(quote)
            .unique()
            .collect();
        Account {
            sources,
            rules,
            reads: Vec::new(),
        }
    }
}
