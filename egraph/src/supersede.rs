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
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

impl Saturated {
    /// The class that stands for one: itself, unless it was superseded.
    pub(crate) fn successor(&self, id: Id) -> Id {
        std::iter::successors(Some(self.egraph.find(id)), |id| {
            self.superseded.get(id).copied()
        })
        .last()
        .unwrap_or(id)
    }

    /// The classes that a statement can reach, superseded ones aside. Operands come before their users.
    pub(crate) fn live_classes(&self) -> Vec<Id> {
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
                let below = self.egraph[class]
                    .nodes
                    .iter()
                    .flat_map(|node| &node.args)
                    .chain(&allowed[usize::from(class)]);
                work.push((class, true));
                work.extend(below.map(|&operand| (operand, false)));
            }
        }
        order
    }

    /// Each superseded class, with how many nodes it has and its successor.
    pub(crate) fn superseded_sizes(&self) -> Vec<(Id, usize, Id)> {
        self.superseded
            .keys()
            .map(|&id| (id, self.egraph[id].nodes.len(), self.successor(id)))
            .collect()
    }

    /// Lets the result of each winning step supersede its start. A class that was superseded `before` the round, and has
    /// just been merged with another, gives way no longer.
    pub(crate) fn supersede_after_round(
        &mut self,
        before: Vec<(Id, usize, Id)>,
        winners: Vec<[Id; 2]>,
    ) {
        let find = |id| self.egraph.find(id);
        // Congruence can make a class one with its own successor, and add no node to it.
        let has_merged = |&(id, size, successor): &(Id, usize, Id)| {
            self.egraph[id].nodes.len() > size || find(id) == find(successor)
        };
        let merged: FxHashSet<Id> = before
            .into_iter()
            .filter(has_merged)
            .map(|entry| find(entry.0))
            .collect();
        let established: FxHashSet<Id> = (0..self.established).map(|n| find(n.into())).collect();
        let earlier = std::mem::take(&mut self.superseded)
            .into_iter()
            .map(<[Id; 2]>::from)
            .filter(|pair| !merged.contains(&find(pair[0])));
        let fresh = winners
            .into_iter()
            .filter(|pair| !established.contains(&find(pair[0])));
        for [from, to] in earlier.sorted().chain(fresh).collect_vec() {
            self.supersede(from, to);
        }
        self.renew_users(&established);
    }

    fn supersede(&mut self, from: Id, to: Id) {
        let (from, to) = (self.egraph.find(from), self.successor(to));
        let is_leaf = self.egraph[from]
            .nodes
            .iter()
            .any(|node| node.args.is_empty());
        if from != to && !is_leaf {
            self.superseded.entry(from).or_insert(to);
        }
    }

    /// Builds each node that has a superseded operand again on the successors, and so on upwards.
    fn renew_users(&mut self, established: &FxHashSet<Id>) {
        let mut known = self.allowed_edges();
        let mut steps = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let before = (self.superseded.len(), steps.len());
            for from in self.live_classes() {
                let renew = |node: &ENode| {
                    Some(ENode {
                        op: node.op,
                        args: node.args.iter().map(|&arg| self.successor(arg)).collect(),
                    })
                    .filter(|new| new.args != node.args)
                };
                let renewed: Vec<ENode> =
                    self.egraph[from].nodes.iter().filter_map(renew).collect();
                let is_all = renewed.len() == self.egraph[from].nodes.len();
                let classes: Vec<Id> = renewed
                    .into_iter()
                    .map(|node| self.egraph.add(node))
                    .collect();
                for &to in classes
                    .iter()
                    .filter(|&&to| to != from && known.insert((from, to)))
                {
                    self.allowances.push((from, to));
                    steps.push(Step {
                        from: term(from),
                        to: term(to),
                        merges: false,
                        reason: Reason::Operands,
                    });
                }

                if is_all && !established.contains(&from) && classes.iter().all_equal() {
                    self.supersede(from, classes[0]);
                }
            }
            if before == (self.superseded.len(), steps.len()) {
                break;
            }
        }
        self.egraph.rebuild();
        self.certificate
            .rounds
            .extend((!steps.is_empty()).then_some(steps));
    }
}
