//! The least that reaching a task's roots can cost.
//!
//! The dearest chain is one bound. A far better one is the landmark cut of Helmert and Domshlak, from planning: cut the
//! dearest chain to find a set of actions of which every solution takes one, charge the cheapest of them to the bound
//! and to each of them, and repeat until the chain is free.
//!
//! The sum of the charges is sound. A solution must enter the facts behind a cut by one of its actions, so it pays each
//! charge; and an action's charges are taken from its cost, so together they never exceed it. Stopping early only leaves
//! charges out.

use super::task::{Action, ActionId, Fact, Task};
use crate::Effort;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use radsat_ir::IndexVec;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// Every solution takes one of these actions, and `cost` of that is counted for no other landmark.
pub struct Landmark {
    pub actions: Vec<ActionId>,
    pub cost: f64,
}

/// For each fact, the least over its makers of some function of the highest fact that they need.
pub struct Heights<'t> {
    task: &'t Task,
    pub of: IndexVec<Fact, f64>,
    /// The highest need of each action, if it has needs.
    supports: IndexVec<ActionId, Option<Fact>>,
    /// The bits of floats that are not negative sort as the floats do.
    queue: BinaryHeap<Reverse<(u64, Fact)>>,
    visits: usize,
}

impl<'t> Heights<'t> {
    /// `step` must never give less than it is given.
    pub fn new(task: &'t Task, step: impl Fn(ActionId, f64) -> f64) -> Self {
        let mut this = Heights {
            task,
            of: IndexVec::filled(f64::INFINITY, task.subjects.len()),
            supports: IndexVec::filled(None, task.actions.len()),
            queue: BinaryHeap::new(),
            visits: 0,
        };
        let mut missing: IndexVec<ActionId, usize> = task
            .actions
            .iter()
            .map(|action| action.needs.len())
            .collect();
        task.actions
            .ids()
            .filter(|&id| missing[id] == 0)
            .for_each(|id| this.take(id, &step));
        while let Some(fact) = this.lowest() {
            for &id in &task.users[fact] {
                missing[id] -= 1;
                if missing[id] == 0 {
                    this.take(id, &step);
                }
            }
        }
        this
    }

    /// Those of chains whose actions' lengths add up.
    pub fn of_chains(task: &'t Task, length: impl Fn(&Action) -> f64) -> Self {
        Heights::new(task, |id, height| height + length(&task.actions[id]))
    }

    /// The height of the highest fact that an action needs.
    pub fn below(&self, id: ActionId) -> f64 {
        self.task.actions[id]
            .needs
            .iter()
            .map(|&need| self.of[need])
            .fold(0.0, f64::max)
    }

    /// A root that nothing reaches is left out: the search has found a cover, so it can do without.
    fn highest_root(&self) -> Option<Fact> {
        let reached = self
            .task
            .roots
            .iter()
            .copied()
            .filter(|&root| self.of[root].is_finite());
        reached.max_by(|&a, &b| self.of[a].total_cmp(&self.of[b]))
    }

    pub fn highest(&self) -> f64 {
        self.highest_root().map_or(0.0, |root| self.of[root])
    }

    fn lowest(&mut self) -> Option<Fact> {
        std::iter::from_fn(|| self.queue.pop())
            .find(|&Reverse((height, fact))| height == self.of[fact].to_bits())
            .map(|entry| entry.0.1)
    }

    fn take(&mut self, id: ActionId, step: impl Fn(ActionId, f64) -> f64) {
        let action = &self.task.actions[id];
        self.supports[id] = action
            .needs
            .iter()
            .copied()
            .max_by(|&a, &b| self.of[a].total_cmp(&self.of[b]));
        let height = step(
            id,
            self.supports[id].map_or(0.0, |support| self.of[support]),
        );
        self.visits += 1;
        if height < self.of[action.gives] {
            self.of[action.gives] = height;
            self.queue.push(Reverse((height.to_bits(), action.gives)));
        }
    }

    /// Follows up some actions' having become cheaper.
    fn lower(&mut self, cheaper: &[ActionId], costs: &IndexVec<ActionId, f64>) {
        let (task, step) = (self.task, |id, height| height + costs[id]);
        cheaper.iter().for_each(|&id| self.take(id, step));
        while let Some(fact) = self.lowest() {
            for &id in &task.users[fact] {
                if self.supports[id] == Some(fact) {
                    self.take(id, step);
                }
            }
        }
    }

    /// The actions that lead into the facts from which a root follows for nothing. `zones` marks those with `round`.
    fn cut(
        &mut self,
        root: Fact,
        costs: &IndexVec<ActionId, f64>,
        zones: &mut IndexVec<Fact, u32>,
        round: u32,
    ) -> Vec<ActionId> {
        let (mut work, mut cut) = (vec![root], Vec::new());
        zones[root] = round;
        while let Some(fact) = work.pop() {
            for &id in &self.task.makers[fact] {
                self.visits += 1;
                match self.supports[id] {
                    None if !self.task.actions[id].needs.is_empty() => {}
                    Some(support) if costs[id] == 0.0 => work.extend(
                        (std::mem::replace(&mut zones[support], round) != round).then_some(support),
                    ),
                    _ => cut.push(id),
                }
            }
        }
        cut.retain(|&id| self.supports[id].is_none_or(|support| zones[support] != round));
        cut
    }
}

/// As many landmarks as the effort allows. Their costs add up to a lower bound.
pub fn landmarks(task: &Task, cost: impl Fn(&Action) -> f64, effort: Effort) -> Vec<Landmark> {
    let mut costs: IndexVec<ActionId, f64> = task.actions.iter().map(cost).collect();
    let mut heights = Heights::new(task, |id, height| height + costs[id]);
    let (mut zones, mut found) = (IndexVec::filled(0, task.subjects.len()), Vec::new());
    heights.visits = 0;
    while let Some(root) = heights.highest_root().filter(|&root| {
        heights.of[root] > 0.0 && heights.visits < effort.bound_work && !effort.is_late()
    }) {
        let actions = heights.cut(root, &costs, &mut zones, found.len() as u32 + 1);
        let Some(cost) = actions
            .iter()
            .map(|&id| costs[id])
            .reduce(f64::min)
            .filter(|&cost| cost > 0.0)
        else {
            break;
        };
        actions.iter().for_each(|&id| costs[id] -= cost);
        heights.lower(&actions, &costs);
        heights.visits += task.roots.len();
        found.push(Landmark { actions, cost });
    }
    found
}

pub fn total(landmarks: &[Landmark]) -> f64 {
    landmarks.iter().map(|landmark| landmark.cost).sum()
}

/// For each fact, the shortest chain of actions from it to a root.
pub fn tails(task: &Task, length: impl Fn(&Action) -> u32) -> IndexVec<Fact, u32> {
    let mut tails = IndexVec::filled(u32::MAX, task.subjects.len());
    let mut queue: BinaryHeap<_> = task.roots.iter().map(|&root| Reverse((0, root))).collect();
    while let Some(Reverse((tail, fact))) = queue.pop() {
        if tails[fact] == u32::MAX {
            tails[fact] = tail;
            for action in task.makers[fact].iter().map(|&id| &task.actions[id]) {
                let open = action.needs.iter().filter(|&&need| tails[need] == u32::MAX);
                queue.extend(open.map(|&need| Reverse((tail + length(action), need))));
            }
        }
    }
    tails
}

/// The actions, among those that pass a test, that every solution takes.
///
/// It is the greatest fixed point of: a fact needs whatever all of its makers are or need. Short of that point nothing is
/// known, so none is given if the deadline comes first.
pub fn indispensable(
    task: &Task,
    is_wanted: impl Fn(&Action) -> bool,
    effort: Effort,
) -> Vec<ActionId> {
    let wanted: Vec<ActionId> = task
        .actions
        .ids()
        .filter(|&id| is_wanted(&task.actions[id]))
        .collect();
    let mut needs: IndexVec<Fact, Option<FixedBitSet>> =
        IndexVec::filled(None, task.subjects.len());
    let mut work: VecDeque<ActionId> = task
        .actions
        .ids()
        .filter(|&id| task.actions[id].needs.is_empty())
        .collect();
    let mut is_queued = IndexVec::<ActionId, _>::filled(false, task.actions.len());
    while let Some(id) = work.pop_front() {
        if effort.is_late() {
            return Vec::new();
        }
        let (action, mut own) = (&task.actions[id], FixedBitSet::with_capacity(wanted.len()));
        is_queued[id] = false;
        if action
            .needs
            .iter()
            .try_for_each(|&need| needs[need].as_ref().map(|set| own.union_with(set)))
            .is_none()
        {
            continue;
        }
        own.extend(wanted.binary_search(&id));
        needs[action.gives]
            .as_ref()
            .inspect(|known| own.intersect_with(known));
        if needs[action.gives].as_ref() != Some(&own) {
            needs[action.gives] = Some(own);
            work.extend(
                task.users[action.gives]
                    .iter()
                    .filter(|&&user| !std::mem::replace(&mut is_queued[user], true)),
            );
        }
    }
    let all = task
        .roots
        .iter()
        .filter_map(|&root| needs[root].as_ref())
        .flat_map(FixedBitSet::ones);
    all.sorted().dedup().map(|place| wanted[place]).collect()
}
