//! One round of saturation: it finds every open step, builds their results, and only then takes them. So a step rests
//! on earlier rounds alone, which is what lets the replay check it.

use crate::budget::Stop;
use crate::graph::Saturated;
use crate::language::{Adder, id, term};
use crate::matcher::View;
use crate::pass::{Pass, Pending};
use egg::Id;
use radsat_ir::certificate::{Reason, Step};
use radsat_ir::rule::{Ground, Phase, Rule, RuleId};
use radsat_ir::{Domain, Permits, Prim, Term};
use smallvec::SmallVec;

/// A rule that wins makes the graph smaller in the end, so it may build this many times what the limit allows, and
/// never fewer nodes than the second figure.
const WINNERS_FACTOR: usize = 2;
const WINNERS_MINIMUM: usize = 2000;

/// How many nodes may have been built before a rule is applied. An axiom has no limit, since nothing else lowers what
/// it does.
fn limit_for(rule: &Rule, limit: usize) -> usize {
    match rule.ground {
        Ground::Axiom(..) => usize::MAX,
        _ if rule.wins => limit.saturating_mul(WINNERS_FACTOR).max(WINNERS_MINIMUM),
        _ => limit,
    }
}

impl Saturated {
    /// Takes every step that is open now, until rules have built `limit` nodes. Returns whether that changed anything.
    pub(crate) fn round(&mut self, pass: &mut Pass, limit: usize) -> bool {
        self.first_round(std::slice::from_mut(pass), limit)
    }

    /// The same for the first of some passes that changes anything.
    pub(crate) fn first_round(&mut self, mut passes: &mut [Pass], limit: usize) -> bool {
        while let Some((n, found)) = self.search(passes) {
            if self.apply(found, passes[n].supersedes, limit) {
                return true;
            }
            passes = &mut passes[n + 1..];
        }
        false
    }

    /// Builds the results of a round's steps, in order while the limit allows, and takes those steps.
    pub(crate) fn apply(&mut self, found: Vec<Pending>, supersedes: bool, limit: usize) -> bool {
        if !supersedes {
            self.established = self.egraph.nodes().len();
        }
        let (mut steps, mut winners) = (Vec::new(), Vec::new());
        for pending in found {
            let Some(to) = self.build(&pending, limit) else {
                continue;
            };
            let Pending {
                from,
                merges,
                wins,
                reason,
                ..
            } = pending;
            winners.extend((wins && !merges).then_some([from, to]));
            steps.push(Step {
                from: term(from),
                to: term(to),
                merges,
                reason,
            });
        }
        self.commit(steps, winners)
    }

    /// Takes a round's steps, and lets the end of each winner supersede its start. Returns whether any step was new.
    pub(crate) fn commit(&mut self, mut steps: Vec<Step>, winners: Vec<[Id; 2]>) -> bool {
        let may_merge = steps.iter().any(|step| step.merges);
        let before = may_merge.then(|| self.superseded_sizes());
        self.take(&mut steps);
        if steps.is_empty() {
            return false;
        }
        self.certificate.rounds.push(steps);
        self.supersede_after_round(before, winners);
        true
    }

    /// The first pass that finds any step, and its steps.
    pub(crate) fn search<'r>(
        &mut self,
        passes: &mut [Pass<'r>],
    ) -> Option<(usize, Vec<Pending<'r>>)> {
        if passes.is_empty() {
            return None;
        }
        let view = View::new(self);
        let mut results = passes
            .iter_mut()
            .map(|pass| pass.search(&view, &self.live))
            .enumerate();
        let found = results.find(|(_, found)| !found.is_empty());
        let ran_dry = view.ran_dry.get();
        drop(view);
        self.statistics.dropped_matches |= ran_dry;
        let times = passes.iter_mut().flat_map(|pass| &mut pass.times);
        for (rule, time) in times.flat_map(|times| times.drain()) {
            self.statistics.rules[rule].time += time;
        }
        found
    }

    /// Adds a step's result, unless the limit forbids it.
    fn build(&mut self, pending: &Pending, limit: usize) -> Option<Id> {
        let (
            Reason::Rule {
                rule: rule_id,
                holes,
                permits,
            },
            Ok(rule),
        ) = (&pending.reason, pending.result)
        else {
            return Some(Adder(&mut self.egraph, Permits::empty()).constant(pending.result.err()?));
        };
        self.statistics.rules[*rule_id].matches += 1;
        if self.built >= limit_for(rule, limit) {
            self.statistics.stop = Stop::NodeLimit;
            return None;
        }
        if matches!(
            rule.rhs.root(),
            Some(Prim::Update | Prim::UpdateWide | Prim::Drop)
        ) {
            self.proposals.insert((pending.from, rule.rhs.clone()));
        }
        Some(self.right_side((*rule_id, rule), holes, *permits))
    }

    fn right_side(
        &mut self,
        (rule_id, rule): (RuleId, &Rule),
        holes: &[Term],
        permits: Permits,
    ) -> Id {
        let holes: SmallVec<[Id; 8]> = holes.iter().copied().map(id).collect();
        let carried = if rule.phase >= Phase::Offer {
            Permits::empty()
        } else {
            rule.hands_on(permits)
        };
        let before = self.egraph.nodes().len();
        let class = rule.right(&mut Adder(&mut self.egraph, carried), &holes);
        let added = self.egraph.nodes().len() - before;
        self.built += added;
        self.statistics.rules[rule_id].nodes += added;
        class
    }

    /// Merges or allows as each step says, and keeps those that changed the graph.
    fn take(&mut self, steps: &mut Vec<Step>) {
        steps.retain(|step| {
            let [from, to] = [step.from, step.to].map(|end| self.egraph.find(id(end)));
            let is_new = if step.merges {
                self.egraph.union(from, to)
            } else {
                self.allow(from, to)
            };
            if let Reason::Rule { rule, .. } = step.reason {
                self.statistics.rules[rule].applied += usize::from(is_new);
            }
            is_new
        });
        if !self.egraph.clean {
            self.egraph.rebuild();
        }
        if steps.iter().any(|step| step.merges) {
            let find = |&(from, to): &(Id, Id)| (self.egraph.find(from), self.egraph.find(to));
            self.allowed_edges = self.allowances.iter().map(find).collect();
        }
    }
}
