//! Lets a simplified value take the place of the relaxed one that it came from.
//!
//! A rule under a permission merges nothing, so congruence never tells the users of `x * 1` that they could use `x`.
//! Here they are built again on `x`, and the search forgets the old ones.

use crate::graph::Saturated;
use crate::language::{ENode, term};
use crate::saturate::MAX_ROUNDS;
use egg::Id;
use itertools::Itertools;
use radsat_ir::certificate::{Reason, Step};
use smallvec::SmallVec;

/// A superseded class, with how many nodes it had and its successor.
pub(crate) type Superseded = (Id, usize, Id);

impl Saturated {
    /// The class that stands for one: itself, unless it was superseded.
    pub(crate) fn successor(&self, id: Id) -> Id {
        let mut class = self.egraph.find(id);
        while let Some(&Some(next)) = self.superseded.get(usize::from(class)) {
            class = next;
        }
        class
    }

    /// The classes that a statement can reach, superseded ones aside. Operands come before their users.
    pub(crate) fn live_classes(&self) -> Vec<Id> {
        self.live.clone()
    }

    /// Finds the live classes afresh.
    pub(crate) fn reachable(&self) -> Vec<Id> {
        let mut allowed = vec![SmallVec::<[Id; 2]>::new(); self.egraph.nodes().len()];
        self.allowances
            .iter()
            .for_each(|&(from, to)| allowed[usize::from(self.egraph.find(from))].push(to));
        let (mut is_seen, mut order) = (vec![false; allowed.len()], Vec::new());
        let mut work: Vec<(Id, bool)> =
            self.roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((class, is_finished)) = work.pop() {
            let class = self.successor(class);
            if is_finished {
                order.push(class);
            } else if !std::mem::replace(&mut is_seen[usize::from(class)], true) {
                work.push((class, true));
                for node in &self.egraph[class].nodes {
                    node.args.iter().for_each(|&arg| work.push((arg, false)));
                }
                work.extend(allowed[usize::from(class)].iter().map(|&to| (to, false)));
            }
        }
        order
    }

    pub(crate) fn superseded_sizes(&self) -> Vec<Superseded> {
        let ids = self
            .superseded
            .iter()
            .positions(Option::is_some)
            .map(Id::from);
        ids.map(|id| (id, self.egraph[id].nodes.len(), self.successor(id)))
            .collect()
    }

    /// Lets the result of each winning step supersede its start. `before` is given if the round has merged classes.
    pub(crate) fn supersede_after_round(
        &mut self,
        before: Option<Vec<Superseded>>,
        winners: Vec<[Id; 2]>,
    ) {
        if let Some(before) = before {
            self.follow_merges(&before);
        }
        let mut is_established = vec![false; self.egraph.nodes().len()];
        for node in 0..self.established {
            is_established[usize::from(self.egraph.find(node.into()))] = true;
        }
        for [from, to] in winners {
            if !is_established[usize::from(self.egraph.find(from))] {
                self.supersede(from, to);
            }
        }
        self.renew_users(&is_established);
    }

    /// A class that was superseded `before` the round, and has just been merged with another, gives way no longer.
    fn follow_merges(&mut self, before: &[Superseded]) {
        let find = |id| self.egraph.find(id);
        let mut has_merged = vec![false; self.egraph.nodes().len()];
        for &(id, size, successor) in before {
            // Congruence can make a class one with its own successor, and add no node to it.
            has_merged[usize::from(find(id))] |=
                self.egraph[id].nodes.len() > size || find(id) == find(successor);
        }
        let earlier = std::mem::take(&mut self.superseded).into_iter().enumerate();
        for (from, to) in earlier.filter_map(|(from, to)| Some((Id::from(from), to?))) {
            if !has_merged[usize::from(self.egraph.find(from))] {
                self.supersede(from, to);
            }
        }
    }

    /// Returns whether that is new.
    fn supersede(&mut self, from: Id, to: Id) -> bool {
        let (from, to) = (self.egraph.find(from), self.successor(to));
        let is_leaf = (self.egraph[from].nodes.iter()).any(|node| node.args.is_empty());
        self.superseded.resize(self.egraph.nodes().len(), None);
        let successor = &mut self.superseded[usize::from(from)];
        let is_new = from != to && !is_leaf && successor.is_none();
        if is_new {
            *successor = Some(to);
        }
        is_new
    }

    /// Builds each node that has a superseded operand again on the successors, and so on upwards.
    fn renew_users(&mut self, is_established: &[bool]) {
        let mut steps = Vec::new();
        self.live = self.reachable();
        for _ in 0..MAX_ROUNDS {
            let (before, mut has_superseded) = (steps.len(), false);
            for from in self.live_classes() {
                if let Some(to) = self.renew(from, &mut steps)
                    && is_established.get(usize::from(from)) != Some(&true)
                {
                    has_superseded |= self.supersede(from, to);
                }
            }
            if !has_superseded && steps.len() == before {
                break;
            }
            self.live = self.reachable();
        }
        if !self.egraph.clean {
            self.egraph.rebuild();
        }
        self.certificate
            .rounds
            .extend((!steps.is_empty()).then_some(steps));
    }

    /// Renews one class's nodes. If that takes them all to one other class, it returns that.
    fn renew(&mut self, from: Id, steps: &mut Vec<Step>) -> Option<Id> {
        let is_stale = |node: &&ENode| node.args.iter().any(|&arg| self.successor(arg) != arg);
        let renew = |node: &ENode| ENode {
            op: node.op,
            args: node.args.iter().map(|&arg| self.successor(arg)).collect(),
        };
        let nodes = &self.egraph[from].nodes;
        nodes.iter().find(is_stale)?;
        let renewed: Vec<ENode> = nodes.iter().filter(is_stale).map(renew).collect();
        let is_all = renewed.len() == nodes.len();
        let classes = renewed
            .into_iter()
            .map(|it| self.egraph.add(it))
            .collect_vec();
        for &to in &classes {
            if self.allow(from, to) {
                steps.push(Step {
                    from: term(from),
                    to: term(to),
                    merges: false,
                    reason: Reason::Operands,
                });
            }
        }
        (is_all && classes.iter().all_equal()).then(|| classes[0])
    }
}
