//! Grows the e-graph by the rules, and records each step for the checker.

use crate::language::{EGraph, ENode};
use crate::matcher::View;
use crate::pass::{Pass, Pending};
use crate::rules::suits;
use crate::select::atomics::Site;
use egg::Id;
use itertools::Itertools;
use radsat_ir::certificate::{Certificate, Reason, Step};
use radsat_ir::pattern::Pattern;
use radsat_ir::program::{Effect, Stmt, StmtId, statements};
use radsat_ir::rule::{Ground, Phase, Rule, RuleId};
use radsat_ir::{Domain, Function, Index, IndexVec, Input, Node, Op, Permits, Prim, Term, eval};
use radsat_isa::r600::effects::{return_slot, uses_return_buffer};
use radsat_isa::{Device, Repertoire};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::time::Duration;

/// No chain of simplifications or lowerings is longer than this, unless some rules feed each other for ever.
pub(crate) const MAX_ROUNDS: usize = 100;
const LEAST_FOR_WINNERS: usize = 2000;

/// How much the graph may grow. It counts work, so the result does not depend on the machine.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub explore_rounds: usize,
    /// Exploring stops once it has added this many nodes.
    pub explore_nodes: usize,
    /// The clock is read around each rule's matching, which slows that.
    pub times_rules: bool,
}

impl Budget {
    pub const NO_EXPLORING: Budget = Budget {
        explore_rounds: 0,
        explore_nodes: 0,
        times_rules: false,
    };
}

/// Why saturation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Saturated,
    RoundLimit,
    NodeLimit,
    TimeLimit,
    /// The rules ran out, but the matcher gave up somewhere.
    MatchLimit,
}

impl Stop {
    pub fn name(self) -> &'static str {
        [
            "saturated",
            "round-limit",
            "node-limit",
            "time-limit",
            "match-limit",
        ][self as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Statistics {
    stop: Stop,
    /// A limit on matching, in saturation or in selection, may have hidden a match.
    pub dropped_matches: bool,
    pub classes: usize,
    pub nodes: usize,
    pub rules: IndexVec<RuleId, RuleWork>,
}

impl Statistics {
    pub fn stop(&self) -> Stop {
        if self.stop == Stop::Saturated && self.dropped_matches {
            Stop::MatchLimit
        } else {
            self.stop
        }
    }
}

/// What one rule did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuleWork {
    /// Its matches whose conditions held, those that changed the graph, and the nodes that it added.
    pub matches: usize,
    pub applied: usize,
    pub nodes: usize,
    /// For matching; zero unless the budget asks for it.
    pub time: Duration,
}

impl std::ops::AddAssign for RuleWork {
    fn add_assign(&mut self, other: RuleWork) {
        self.matches += other.matches;
        self.applied += other.applied;
        self.nodes += other.nodes;
        self.time += other.time;
    }
}

/// A function's e-graph.
pub struct Saturated {
    pub(crate) egraph: EGraph,
    /// Pairs of a class and one that is allowed in its place.
    pub(crate) allowances: Vec<(Id, Id)>,
    /// For a class that the search has given up, the allowed one that took its place.
    pub(crate) superseded: FxHashMap<Id, Id>,
    /// The ids of the nodes that exploring added.
    pub(crate) explored: std::ops::Range<usize>,
    /// The classes of nodes below this are never superseded. Others were built on them, and would have to follow.
    established: usize,
    /// How many nodes rules have added.
    built: usize,
    /// The classes that statements use.
    pub(crate) roots: Vec<Id>,
    /// The class of each of the function's terms.
    pub(crate) classes: IndexVec<Term, Id>,
    /// For each mask that a statement tests, the classes of `mask != 0` and `mask == 0`.
    pub(crate) tests: FxHashMap<Term, [Id; 2]>,
    pub(crate) return_slot: Option<Id>,
    /// The terms of each atomic.
    pub(crate) atomics: BTreeMap<StmtId, Site>,
    /// The right side of each rule that matched an atomic's class. A rule is noted even if the graph knew it already.
    pub(crate) proposals: FxHashSet<(Id, Pattern)>,
    pub(crate) repertoire: Repertoire,
    pub certificate: Certificate,
    pub statistics: Statistics,
}

/// Adds operations that carry some permissions.
pub(crate) struct Adder<'a>(&'a mut EGraph, Permits);

impl Domain for Adder<'_> {
    type Value = Id;

    fn constant(&mut self, bits: u32) -> Id {
        self.0.add(ENode {
            op: Op::Const(bits),
            args: SmallVec::new(),
        })
    }

    fn apply(&mut self, prim: Prim, args: &[Id]) -> Id {
        self.0.add(ENode {
            op: Op::Prim(prim, prim.carried(self.1)),
            args: args.into(),
        })
    }
}

fn id(term: Term) -> Id {
    term.index().into()
}

pub(crate) fn term(id: Id) -> Term {
    Term::new(id.into())
}

pub fn saturate(
    function: &Function,
    rules: &IndexVec<RuleId, Rule>,
    device: Device,
    budget: Budget,
) -> Saturated {
    saturate_until(function, rules, &device.into(), budget, &|| false)
}

/// Once `is_late` says so, only the rules that offer and lower are applied, without which there may be no instructions.
pub fn saturate_until(
    function: &Function,
    rules: &IndexVec<RuleId, Rule>,
    repertoire: &Repertoire,
    budget: Budget,
    is_late: &dyn Fn() -> bool,
) -> Saturated {
    let mut graph = Saturated::new(function, rules.len(), repertoire);
    let suits = suits(repertoire, function.signature.launch.mode);
    let pass = |wanted: fn(&Rule) -> bool| {
        Pass::new(
            rules,
            |rule| wanted(rule) && suits(rule),
            budget.times_rules,
        )
    };
    let mut simplify = [
        pass(|rule| rule.phase == Phase::Simplify && rule.wins).until(is_late),
        pass(|rule| rule.phase == Phase::Simplify && !rule.wins).until(is_late),
    ];
    let mut explore = pass(|rule| rule.phase == Phase::Explore).until(is_late);
    let mut offer = pass(|rule| rule.phase == Phase::Offer);
    let mut lower = pass(|rule| rule.phase == Phase::Lower);
    // Simplifying is meant to shrink terms, but a limit keeps a faulty rule from filling the memory.
    let ceiling = 20 * graph.egraph.nodes().len() + 5000;
    graph.settle(&mut simplify, ceiling);
    // Some offers take only their first match, which should be the source's own grouping.
    let mut early = pass(|rule| rule.phase == Phase::Offer && rule.once);
    graph.round(&mut early, usize::MAX);
    let limit = graph.built + budget.explore_nodes;
    graph.explored.start = graph.egraph.nodes().len();
    let mut rounds = 0..budget.explore_rounds;
    while graph.statistics.stop == Stop::Saturated
        && graph.round(&mut explore, if rounds.is_empty() { 0 } else { limit })
    {
        graph.settle(&mut simplify, limit + budget.explore_nodes / 2);
        rounds.next();
    }
    graph.explored.end = graph.egraph.nodes().len();
    if rounds.is_empty() && graph.statistics.stop == Stop::NodeLimit {
        graph.statistics.stop = Stop::RoundLimit;
    }
    graph.round(&mut offer, usize::MAX);
    let limit = graph.built + ceiling / 10;
    let is_endless = (0..MAX_ROUNDS).all(|_| {
        graph.settle(&mut simplify, limit);
        graph.round(&mut lower, usize::MAX)
    });
    if is_endless {
        graph.statistics.stop = Stop::RoundLimit;
    }
    if simplify
        .iter()
        .chain([&explore])
        .any(|pass| pass.was_cut_short)
    {
        graph.statistics.stop = Stop::TimeLimit;
    }
    graph.certificate.decisions = graph.decisions(function);
    let nodes = graph.egraph.nodes().iter();
    graph.certificate.terms = nodes
        .map(|node| Node {
            op: node.op,
            args: node.args.iter().copied().map(term).collect(),
        })
        .collect();
    (graph.statistics.classes, graph.statistics.nodes) = (
        graph.egraph.number_of_classes(),
        graph.egraph.total_number_of_nodes(),
    );
    graph
}

impl Saturated {
    fn new(function: &Function, rules: usize, repertoire: &Repertoire) -> Saturated {
        let (mut egraph, mut classes) = (EGraph::default(), IndexVec::<Term, Id>::default());
        for node in function.terms.nodes().iter() {
            let id = egraph.add(ENode {
                op: node.op,
                args: node.args.iter().map(|&arg| classes[arg]).collect(),
            });
            classes.push(id);
        }
        let mut adder = Adder(&mut egraph, Permits::empty());
        let mut tests = FxHashMap::default();
        for stmt in statements(&function.body) {
            let Some(mask) = Stmt::tested(stmt) else {
                continue;
            };
            let (class, zero) = (classes[mask], adder.constant(0));
            tests.insert(
                mask,
                [Prim::Ne, Prim::Eq].map(|compare| adder.apply(compare, &[class, zero])),
            );
        }
        // A kill or an exit whose test turns out constant still needs a compare, by custom of 1.0 and 0.
        let (one, zero) = (adder.constant(eval::ONE), adder.constant(0));
        let keeps_test = |stmt: &Stmt| stmt.tested().is_some() && !matches!(stmt, Stmt::If(_));
        let constant_tests = statements(&function.body)
            .into_iter()
            .any(keeps_test)
            .then(|| [[one, zero], [zero, one]].map(|args| adder.apply(Prim::FGt, &args)));
        let return_slot = function
            .effects()
            .any(|effect| uses_return_buffer(effect.action))
            .then(|| {
                let [engine, wave, lane] = [Input::Engine, Input::Wave, Input::Lane].map(|input| {
                    adder.0.add(ENode {
                        op: Op::Input(input),
                        args: SmallVec::new(),
                    })
                });
                return_slot(&mut adder, engine, wave, lane)
            });
        let site = |effect: &Effect| Some((effect.id, Site::new(effect, &classes, &mut adder)?));
        let atomics: BTreeMap<StmtId, Site> = function.effects().filter_map(site).collect();
        egraph.rebuild();
        let operands = statements(&function.body)
            .into_iter()
            .flat_map(Stmt::operands)
            .map(|term| classes[term]);
        let roots = operands
            .chain(tests.values().flatten().copied())
            .chain(return_slot)
            .chain(atomics.values().map(|site| site.dropped))
            .chain(constant_tests.into_iter().flatten())
            .sorted()
            .collect();
        let statistics = Statistics {
            stop: Stop::Saturated,
            dropped_matches: false,
            classes: 0,
            nodes: 0,
            rules: IndexVec::filled(RuleWork::default(), rules),
        };
        Saturated {
            egraph,
            allowances: Vec::new(),
            superseded: FxHashMap::default(),
            built: 0,
            established: 0,
            explored: 0..0,
            roots,
            classes,
            tests,
            return_slot,
            atomics,
            proposals: FxHashSet::default(),
            repertoire: repertoire.clone(),
            certificate: Certificate::default(),
            statistics,
        }
    }

    /// Runs passes until none changes anything. An earlier one is finished first, so that what it supersedes does not
    /// feed the later ones.
    fn settle(&mut self, passes: &mut [Pass], limit: usize) {
        if (0..MAX_ROUNDS).all(|_| passes.iter_mut().any(|pass| self.round(pass, limit))) {
            self.statistics.stop = Stop::RoundLimit;
        }
    }

    /// Adds a step's result, and says whether that wins. A rule that wins may go on to twice the limit. An
    /// axiom has none, since nothing else lowers what it does.
    fn build(
        &mut self,
        Pending {
            from,
            merges,
            wins,
            reason,
            result,
        }: Pending,
        limit: usize,
    ) -> Option<(Step, bool)> {
        let to = match (&reason, result) {
            (
                Reason::Rule {
                    rule: rule_id,
                    holes,
                    permits,
                },
                Ok(rule),
            ) => {
                self.statistics.rules[*rule_id].matches += 1;
                let limit = if rule.wins {
                    limit.saturating_mul(2).max(LEAST_FOR_WINNERS)
                } else {
                    limit
                };
                if self.built >= limit && !matches!(rule.ground, Ground::Axiom(..)) {
                    self.statistics.stop = Stop::NodeLimit;
                    return None;
                }
                if matches!(
                    rule.rhs.root(),
                    Some(Prim::Update | Prim::UpdateWide | Prim::Drop)
                ) {
                    self.proposals.insert((from, rule.rhs.clone()));
                }
                let holes: SmallVec<[Id; 8]> = holes.iter().copied().map(id).collect();
                let built = if rule.phase >= Phase::Offer {
                    Permits::empty()
                } else {
                    rule.hands_on(*permits)
                };
                let before = self.egraph.nodes().len();
                let to = rule.right(&mut Adder(&mut self.egraph, built), &holes);
                self.built += self.egraph.nodes().len() - before;
                self.statistics.rules[*rule_id].nodes += self.egraph.nodes().len() - before;
                to
            }
            (_, result) => Adder(&mut self.egraph, Permits::empty()).constant(result.err()?),
        };
        Some((
            Step {
                from: term(from),
                to: term(to),
                merges,
                reason,
            },
            wins,
        ))
    }

    /// Takes every step that is open now, until rules have built `limit` nodes. Returns whether that changed anything.
    fn round(&mut self, pass: &mut Pass, limit: usize) -> bool {
        if !pass.supersedes {
            self.established = self.egraph.nodes().len();
        }
        let view = View::new(self);
        let found = pass.search(&view);
        let ran_dry = view.ran_dry.get();
        drop(view);
        self.statistics.dropped_matches |= ran_dry;
        pass.times
            .iter_mut()
            .flat_map(|times| times.drain())
            .for_each(|(rule, time)| self.statistics.rules[rule].time += time);
        let sizes = self
            .superseded
            .keys()
            .map(|&id| (id, self.egraph[id].nodes.len(), self.successor(id)))
            .collect_vec();
        // All results are built before anything merges, so that a step rests only on earlier rounds.
        let mut steps: Vec<_> = found
            .into_iter()
            .filter_map(|pending| self.build(pending, limit))
            .collect();
        let winners: Vec<_> = steps
            .iter()
            .filter(|(step, wins)| *wins && !step.merges)
            .map(|(step, _)| [step.from, step.to].map(id))
            .collect();
        let mut known: FxHashSet<_> = self
            .allowances
            .iter()
            .map(|&(a, b)| (self.egraph.find(a), self.egraph.find(b)))
            .collect();
        steps.retain(|(step, _)| {
            let [from, to] = [step.from, step.to].map(|end| self.egraph.find(id(end)));
            let is_new = if step.merges {
                self.egraph.union(from, to)
            } else {
                from != to && known.insert((from, to))
            };
            self.allowances
                .extend((is_new && !step.merges).then_some((from, to)));
            if let Reason::Rule { rule, .. } = step.reason {
                self.statistics.rules[rule].applied += usize::from(is_new);
            }
            is_new
        });
        self.egraph.rebuild();
        let changed = !steps.is_empty();
        self.certificate
            .rounds
            .extend(changed.then(|| steps.into_iter().map(|(step, _)| step).collect()));
        if changed {
            // Congruence can make a class one with its own successor, and add no node to it.
            let merged: FxHashSet<Id> = sizes
                .into_iter()
                .filter(|&(id, size, successor)| {
                    self.egraph[id].nodes.len() > size
                        || self.egraph.find(id) == self.egraph.find(successor)
                })
                .map(|(id, ..)| self.egraph.find(id))
                .collect();
            // A superseded class that has just been merged with another gives way no longer.
            let earlier: Vec<[Id; 2]> = std::mem::take(&mut self.superseded)
                .into_iter()
                .map(<[Id; 2]>::from)
                .filter(|pair| !merged.contains(&self.egraph.find(pair[0])))
                .sorted()
                .collect();
            let established: FxHashSet<Id> = (0..self.established)
                .map(|n| self.egraph.find(n.into()))
                .collect();
            let is_fresh = |pair: &[Id; 2]| !established.contains(&self.egraph.find(pair[0]));
            let pairs = earlier
                .into_iter()
                .chain(winners.into_iter().filter(is_fresh))
                .collect_vec();
            pairs
                .into_iter()
                .for_each(|[from, to]| self.supersede(from, to));
            self.renew_users(&established);
        }
        changed
    }

    /// The class that stands for one of the function's terms.
    pub(crate) fn class(&self, term: Term) -> Id {
        self.successor(self.classes[term])
    }

    /// The function that the code is for: without the branches whose conditions have turned out to be constant, and
    /// with each atomic in the form of the instruction that is selected for it. The certificate records both.
    pub fn decided(&mut self, source: &Function) -> Function {
        let function = self.certificate.applied_to(source);
        if self.atomics.is_empty() {
            return function;
        }
        self.certificate.atomics = self.select_atomics(&function);
        let function = self.certificate.applied_to(source);
        for node in function.terms.nodes().iter().skip(self.classes.len()) {
            let node = ENode {
                op: node.op,
                args: node.args.iter().map(|&arg| self.classes[arg]).collect(),
            };
            self.classes.push(
                self.egraph
                    .lookup(node)
                    .expect("a new term is a copy of the graph's"),
            );
        }
        function
    }

    fn decisions(&self, function: &Function) -> BTreeMap<Term, u32> {
        let view = View::new(self);
        let branches = statements(&function.body)
            .into_iter()
            .filter(|stmt| matches!(stmt, Stmt::If(_)));
        let decide = |mask| Some((mask, view.constant(self.class(mask))?.1));
        branches
            .filter_map(Stmt::tested)
            .filter_map(decide)
            .collect()
    }
}
