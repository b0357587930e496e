//! How the nodes of a replayed e-graph came to be there.
//!
//! Terms are numbered as in the closure: the function's, and then the certificate's. A *node* is the lowest term of its
//! form, so one that the source has keeps the source's number.

use crate::closure::{Closure, orders};
use radsat_ir::certificate::{Certificate, Reason, Step};
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::{Rule, RuleId};
use radsat_ir::{Function, Index, IndexVec, Op, Term, index_type};
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, VecDeque};

index_type! {
    /// A step of the certificate, counted through all its rounds.
    pub StepId
}

pub struct History<'a> {
    pub function: &'a Function,
    pub closure: &'a Closure,
    rules: &'a IndexVec<RuleId, Rule>,
    /// Each with the nodes that it matched, the root first.
    pub steps: IndexVec<StepId, (&'a Step, Vec<Term>)>,
    /// The step that built each node which the source lacks.
    pub builders: FxHashMap<Term, StepId>,
    /// Where one step leads from each node.
    onward: FxHashMap<Term, Vec<(Term, StepId)>>,
}

impl<'a> History<'a> {
    pub fn new(
        function: &'a Function,
        rules: &'a IndexVec<RuleId, Rule>,
        certificate: &'a Certificate,
        closure: &'a Closure,
    ) -> Self {
        let (steps, builders, onward) = Default::default();
        let mut history = History {
            function,
            closure,
            rules,
            steps,
            builders,
            onward,
        };
        certificate
            .rounds
            .iter()
            .flatten()
            .for_each(|step| history.add(step, certificate));
        history
    }

    /// The closure's number for one of the certificate's terms.
    pub fn shifted(&self, term: Term) -> Term {
        Term::new(term.index() + self.function.terms.nodes().len())
    }

    pub fn is_source(&self, term: Term) -> bool {
        term.index() < self.function.terms.nodes().len()
    }

    fn node(&self, term: Term) -> Term {
        let closure = self.closure;
        closure[term]
            .nodes
            .iter()
            .copied()
            .find(|&node| closure.nodes[node] == closure.nodes[term])
            .unwrap_or(term)
    }

    pub fn family_nodes(&self, class: Term) -> impl Iterator<Item = Term> + use<'a> {
        let closure = self.closure;
        closure
            .family(class)
            .iter()
            .flat_map(move |member| closure[member.0].nodes.iter().copied())
    }

    /// The source's nodes in a class, or else its oldest.
    pub fn first_members(&self, class: Term) -> Vec<Term> {
        let nodes = self.closure[class].nodes.iter().copied().enumerate();
        nodes
            .filter(|&(n, node)| n == 0 || self.is_source(node))
            .map(|entry| entry.1)
            .collect()
    }

    /// What the source wrote for the operand of a node that lies in a class.
    pub fn written_operand(&self, node: Term, class: Term) -> Option<Term> {
        let args = &self.function.terms.nodes().get(node.index())?.args;
        args.iter()
            .copied()
            .find(|&arg| self.closure.find(arg) == self.closure.find(class))
    }

    fn add(&mut self, step: &'a Step, certificate: &Certificate) {
        let (id, [from, to]) = (
            self.steps.next_id(),
            [step.from, step.to].map(|end| self.shifted(end)),
        );
        let (mut holes, mut sides) = (Vec::new(), [None, None]);
        if let Reason::Rule {
            rule, holes: bound, ..
        } = &step.reason
        {
            let rule = &self.rules[*rule];
            holes = bound
                .iter()
                .map(|&hole| self.closure.find(self.shifted(hole)))
                .collect();
            sides = [
                self.matched(&rule.lhs, from, &holes),
                self.matched(&rule.rhs, to, &holes),
            ];
        }
        let [left, right] = sides.map(|nodes| nodes.filter(|nodes| !nodes.is_empty()));
        let (left, result) = (
            left.unwrap_or_else(|| vec![self.node(from)]),
            right.map_or(self.node(to), |nodes| nodes[0]),
        );
        self.onward.entry(left[0]).or_default().push((result, id));
        self.onward
            .entry(result)
            .or_default()
            .extend(step.merges.then_some((left[0], id)));
        let mut work = vec![step.to];
        while let Some(term) = work.pop() {
            let node = self.node(self.shifted(term));
            let is_given =
                holes.contains(&self.closure.find(node)) || certificate.terms[term].args.is_empty();
            if !is_given && !self.is_source(node) && !self.builders.contains_key(&node) {
                self.builders.insert(node, id);
                work.extend(&certificate.terms[term].args);
            }
        }
        self.steps.push((step, left));
    }

    /// The nodes of the oldest match of a pattern. A hole that is not given matches anything.
    pub fn matched(&self, pattern: &Pattern, class: Term, holes: &[Term]) -> Option<Vec<Term>> {
        let closure = self.closure;
        match pattern {
            Pattern::Any(hole) => holes
                .get(hole.index())
                .is_none_or(|&hole| hole == closure.find(class))
                .then(Vec::new),
            Pattern::AnyConst(hole) => self.matched(
                &Pattern::Const(closure[*holes.get(hole.index())?].facts.as_const()?),
                class,
                holes,
            ),
            Pattern::Const(bits) => self
                .family_nodes(class)
                .find(|&node| closure.nodes[node].op == Op::Const(*bits))
                .map(|node| vec![node]),
            Pattern::Apply(prim, args) => {
                let has_operation = |&node: &Term| matches!(closure.nodes[node].op, Op::Prim(own, _) if own == *prim);
                self.family_nodes(class)
                    .filter(has_operation)
                    .find_map(|node| {
                        let below = |(arg, class)| self.matched(arg, class, holes);
                        let mut orders = orders(&closure.nodes[node]);
                        let parts: Vec<Vec<Term>> =
                            orders.find_map(|order| args.iter().zip(order).map(below).collect())?;
                        Some([vec![node], parts.concat()].concat())
                    })
            }
        }
    }

    fn shortest_path(&self, start: Term, goal: Term) -> Vec<StepId> {
        let (mut reached, mut queue) = (
            FxHashMap::from_iter([(start, None)]),
            VecDeque::from([start]),
        );
        while let Some(node) = queue.pop_front().filter(|_| !reached.contains_key(&goal)) {
            for &(next, step) in self.onward.get(&node).into_iter().flatten() {
                reached.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    Some((node, step))
                });
            }
        }
        let back = |node: Term| reached.get(&node).copied().flatten();
        std::iter::successors(back(goal), |&(node, _)| back(node))
            .map(|entry| entry.1)
            .collect()
    }

    /// The steps from each of some terms to a node, and all those that built what they matched.
    pub fn steps_to(&self, starts: &[Term], node: Term) -> BTreeSet<StepId> {
        let mut work: Vec<StepId> = starts
            .iter()
            .flat_map(|&start| self.shortest_path(self.node(start), node))
            .collect();
        work.extend(self.builders.get(&node));
        let mut steps = BTreeSet::new();
        while let Some(step) = work.pop() {
            if steps.insert(step) {
                work.extend(
                    self.steps[step]
                        .1
                        .iter()
                        .filter_map(|node| self.builders.get(node))
                        .filter(|&&earlier| earlier < step),
                );
            }
        }
        steps
    }

    /// `None` for a step that only builds a node again on other operands.
    pub fn name(&self, step: StepId) -> Option<&'a str> {
        match self.steps[step].0.reason {
            Reason::Rule { rule, .. } => Some(&self.rules[rule].name),
            Reason::Known => Some("(facts)"),
            Reason::Fold { .. } => Some("(fold)"),
            Reason::Regroup(_) => Some("(regroup)"),
            Reason::Operands => None,
        }
    }
}
