//! Covers chosen by counting, without the packer: a greedy one, and a quick annealing of it.

use crate::Deadline;
use crate::layout::{BlockId, Layout};
use crate::plan::Cover;
use crate::problem::{Definition, Problem};
use fastrand::Rng;
use itertools::Itertools;
use radsat_egraph::{Choice, Goal};
use radsat_ir::IndexVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Makes a value that a kept branch merges look cheaper than a select of the same arms.
const MERGE_DISCOUNT: f64 = 0.25;

/// What a greedy cover prefers.
#[derive(Clone, Copy, Debug)]
pub struct Taste {
    /// The slots that a group of latency is worth.
    pub depth_weight: f64,
    /// It keeps the source's grouping, whose channels tend to read the same constants at the same time.
    pub is_faithful: bool,
}

pub fn is_possible<T>(choice: &Choice, problem: &Problem<T>, layout: &Layout) -> bool {
    match *choice {
        Choice::Merge { test, .. } => !layout.branches(test).is_empty(),
        Choice::Var(var) => problem.definitions[var].is_some(),
        _ => true,
    }
}

#[derive(Clone, Copy)]
struct Price {
    /// The last block in which its variables are in scope. A value that lasts longer wins whatever it costs, so what
    /// leaves an arm does so through a merge.
    lasts: BlockId,
    /// The first such block.
    begins: BlockId,
    /// Its share of slots.
    area: f64,
    depth: f64,
}

/// Settles goals from the cheapest up, so that a cover has no cycle.
struct Settler<'p, 'a, T> {
    problem: &'p Problem<'a, T>,
    layout: &'p Layout<'a>,
    taste: Taste,
    /// The choices on offer, and for each goal the places in that list that have it as an operand.
    offers: Vec<(Goal, u16)>,
    waiting: IndexVec<Goal, Vec<u32>>,
}

impl<'p, 'a, T> Settler<'p, 'a, T> {
    fn new(problem: &'p Problem<'a, T>, layout: &'p Layout<'a>, taste: Taste) -> Self {
        let (goals, is_explored) = (&problem.selection.goals, &problem.selection.is_explored);
        let is_wanted = |goal: Goal| !(taste.is_faithful && is_explored[goal]);
        let (mut offers, mut waiting) = (Vec::new(), IndexVec::filled(Vec::new(), goals.len()));
        for (goal, choices) in goals.entries().filter(|entry| is_wanted(entry.0)) {
            for (n, choice) in (0..).zip(choices) {
                if is_possible(choice, problem, layout)
                    && choice.operands().iter().all(|&operand| is_wanted(operand))
                {
                    choice
                        .operands()
                        .iter()
                        .for_each(|&operand| waiting[operand].push(offers.len() as u32));
                    offers.push((goal, n));
                }
            }
        }
        Settler {
            problem,
            layout,
            taste,
            offers,
            waiting,
        }
    }

    fn choice(&self, offer: usize) -> &'a Choice {
        let (goal, n) = self.offers[offer];
        &self.problem.choices(goal)[usize::from(n)]
    }

    /// `None` for a merge whose values are in scope in the arms of no branch.
    fn price(&self, offer: usize, settled: &IndexVec<Goal, Option<Price>>) -> Option<Price> {
        let ((goal, n), choice, layout) = (self.offers[offer], self.choice(offer), self.layout);
        let demand = self.problem.demands[goal][usize::from(n)];
        let from = |begins: BlockId| Price {
            begins,
            lasts: layout.blocks[begins].last_dominated,
            area: 0.0,
            depth: 0.0,
        };
        let operands = choice
            .operands()
            .iter()
            .filter_map(|&operand| settled[operand]);
        let all = operands
            .clone()
            .fold(from(Layout::ENTRY), |all, one| Price {
                begins: all.begins.max(one.begins),
                lasts: all.lasts.min(one.lasts),
                area: all.area + one.area,
                depth: all.depth.max(one.depth),
            });
        Some(match *choice {
            Choice::Var(var) => from(layout.home(self.problem.definitions[var]?)),
            Choice::Merge { test, .. } => {
                let in_scope = |arms: [BlockId; 2]| {
                    operands
                        .clone()
                        .zip(arms)
                        .all(|(price, arm)| (price.begins..=price.lasts).contains(&arm))
                };
                let branch = layout
                    .branches(test)
                    .iter()
                    .find(|branch| in_scope(branch.arms))?;
                Price {
                    area: MERGE_DISCOUNT * all.area,
                    depth: MERGE_DISCOUNT * all.depth,
                    ..from(branch.join)
                }
            }
            _ => {
                let weight = demand.weight / self.problem.guide.unit();
                let slots =
                    (f64::from(demand.slots) + weight) / if demand.results > 1 { 2.1 } else { 1.0 };
                let own = slots + f64::from(demand.moves) + 0.3 * f64::from(demand.is_trans);
                Price {
                    area: all.area + own,
                    depth: all.depth + f64::from(demand.slots > 0),
                    ..all
                }
            }
        })
    }

    /// How long a value lasts, given the merges that can carry it out of arms. Inner branches come first.
    fn extended(&self, goal: Goal, lasts: BlockId) -> BlockId {
        if !self.problem.has_exits[goal] {
            return lasts;
        }
        let exits = self.problem.exits(goal);
        let merges = exits.flat_map(|(test, arms)| {
            self.layout
                .branches(test)
                .iter()
                .map(move |branch| (branch, arms))
        });
        merges
            .sorted_by_key(|(branch, _)| branch.join)
            .fold(lasts, |lasts, (branch, arms)| {
                let leaves = (0..2).any(|n| arms[n] == goal && branch.arms[n] == lasts);
                if leaves {
                    self.layout.blocks[branch.join].last_dominated
                } else {
                    lasts
                }
            })
    }

    /// Lower is better. The bits of floats that are not negative sort as the floats do.
    fn key(&self, price: Price) -> (Reverse<BlockId>, u64) {
        (
            Reverse(price.lasts),
            (price.area + self.taste.depth_weight * price.depth).to_bits(),
        )
    }

    /// `users` says how many share each goal. A goal that no offer meets keeps its choice.
    fn settle(&self, cover: &mut Cover, users: &IndexVec<Goal, u32>) {
        let mut missing: Vec<usize> = (0..self.offers.len())
            .map(|offer| self.choice(offer).operands().len())
            .collect();
        let mut settled: IndexVec<Goal, Option<Price>> = IndexVec::filled(None, cover.len());
        let leaves = missing.iter().positions(|&count| count == 0);
        let mut queue: BinaryHeap<_> = leaves
            .filter_map(|offer| Some(Reverse((self.key(self.price(offer, &settled)?), offer))))
            .collect();
        let mut cheapest =
            IndexVec::<Goal, _>::filled((Reverse(Layout::ENTRY), u64::MAX), cover.len());
        while let Some(Reverse((_, offer))) = queue.pop() {
            let (goal, n) = self.offers[offer];
            let Some(price) = settled[goal]
                .is_none()
                .then(|| self.price(offer, &settled))
                .flatten()
            else {
                continue;
            };
            (settled[goal], cover[goal]) = (
                Some(Price {
                    area: price.area / f64::from(users[goal].max(1)),
                    lasts: self.extended(goal, price.lasts),
                    ..price
                }),
                n,
            );
            for offer in self.waiting[goal].iter().map(|&offer| offer as usize) {
                let user = self.offers[offer].0;
                missing[offer] -= 1;
                if missing[offer] == 0
                    && settled[user].is_none()
                    && let Some(price) = self.price(offer, &settled)
                {
                    let key = self.key(price);
                    queue.extend((key <= cheapest[user]).then_some(Reverse((key, offer))));
                    cheapest[user] = cheapest[user].min(key);
                }
            }
        }
    }
}

/// Makes a cover greedily. The second pass knows from the first which values are shared.
pub fn greedy<'a, T>(
    problem: &Problem<'a, T>,
    layout: &Layout<'a>,
    taste: Taste,
    cover: &mut Cover,
) {
    let (settler, mut counter) = (
        Settler::new(problem, layout, taste),
        Counter::new(problem, layout),
    );
    settler.settle(cover, &counter.users);
    counter.count(cover);
    settler.settle(cover, &counter.users);
}

const UNSEEN: u16 = u16::MAX;
const OPEN: u16 = u16::MAX - 1;

/// What a cover needs, whatever its schedule.
#[derive(Clone, Copy, Default)]
struct Needs {
    slots: u32,
    vector: u32,
    trans: u32,
    depth: u16,
    /// Reads of halves of constants. Instructions at one depth are taken to share theirs.
    halves: u32,
    weight: f64,
}

/// Walks a cover from the statements down.
pub struct Counter<'p, 'a, T = radsat_isa::Target> {
    problem: &'p Problem<'a, T>,
    layout: &'p Layout<'a>,
    roots: Vec<Goal>,
    depths: IndexVec<Goal, u16>,
    users: IndexVec<Goal, u32>,
    is_issued: Vec<bool>,
    /// A hash set of the halves read at each depth.
    halves: [u64; 256],
    /// The goals of the last cover that was counted.
    pub live: Vec<Goal>,
    later: Vec<Goal>,
    needs: Needs,
}

impl<'p, 'a, T> Counter<'p, 'a, T> {
    pub fn new(problem: &'p Problem<'a, T>, layout: &'p Layout<'a>) -> Self {
        let tests = layout.blocks.iter().filter_map(|block| block.end.test());
        let goals = problem.selection.goals.len();
        Counter {
            problem,
            layout,
            roots: problem.effect_roots().chain(tests).collect(),
            depths: IndexVec::filled(UNSEEN, goals),
            users: IndexVec::filled(0, goals),
            is_issued: vec![false; problem.shared_instructions],
            halves: [0; 256],
            live: Vec::new(),
            later: Vec::new(),
            needs: Needs::default(),
        }
    }

    /// `None` if the cover has a cycle or a goal that nothing meets.
    fn count(&mut self, cover: &Cover) -> Option<Needs> {
        self.live
            .drain(..)
            .for_each(|goal| (self.depths[goal], self.users[goal]) = (UNSEEN, 0));
        self.is_issued.fill(false);
        self.halves.fill(0);
        self.later.clone_from(&self.roots);
        self.needs = Needs::default();
        while let Some(root) = self.later.pop() {
            let depth = self.visit(cover, root)?;
            self.needs.depth = self.needs.depth.max(depth);
        }
        Some(self.needs)
    }

    fn visit(&mut self, cover: &Cover, goal: Goal) -> Option<u16> {
        self.users[goal] += 1;
        match self.depths[goal] {
            UNSEEN => self.depths[goal] = OPEN,
            OPEN => return None,
            depth => return Some(depth),
        }
        self.live.push(goal);
        let (problem, n) = (self.problem, usize::from(cover[goal]));
        let (choice, demand) = (problem.choices(goal).get(n)?, problem.demands[goal][n]);
        let mut depth = 0;
        for &operand in choice.operands() {
            depth = depth.max(self.visit(cover, operand)?);
        }
        if let Choice::Var(var) = *choice {
            depth = problem.sources(var).try_fold(depth, |depth, source| {
                Some(depth.max(self.visit(cover, source)?))
            })?;
            if let Some(Definition::Carried(_, [_, next])) = problem.definitions[var] {
                self.later.push(next);
            }
        }
        if demand
            .shared
            .is_none_or(|shared| !std::mem::replace(&mut self.is_issued[shared as usize], true))
        {
            self.needs.slots += u32::from(demand.slots + demand.moves);
            self.needs.halves += u32::from(demand.moves);
            self.needs.weight += demand.weight;
            for half in demand.halves.into_iter().flatten() {
                let hash =
                    (u32::from(half) << 8 ^ u32::from(depth)).wrapping_mul(0x9e37_79b1) >> 18;
                let (word, bit) = (&mut self.halves[hash as usize / 64], 1 << (hash % 64));
                self.needs.halves += u32::from(*word & bit == 0);
                *word |= bit;
            }
            self.needs.vector += u32::from(demand.slots) * u32::from(demand.is_vector);
            self.needs.trans += u32::from(demand.is_trans);
        }
        self.depths[goal] = (depth + u16::from(demand.slots > 0)).min(OPEN - 1);
        Some(self.depths[goal])
    }

    /// Walks a cover, and says whether it meets every goal without a cycle.
    pub fn is_complete(&mut self, cover: &Cover) -> bool {
        self.count(cover).is_some()
    }
}

impl Counter<'_, '_> {
    /// The groups that a cover is likely to take: a smooth maximum of its latency and of each kind of slot.
    fn estimate(&mut self, cover: &Cover, depth_scale: f64) -> Option<f64> {
        let needs = self.count(cover)?;
        let (model, width) = (
            self.problem.guide,
            self.problem.target.generation().slots() as f64,
        );
        let limits = [
            f64::from(needs.slots) / width,
            f64::from(needs.vector) / 4.0,
            needs.trans.into(),
            f64::from(needs.halves) / 2.0,
            depth_scale * f64::from(needs.depth),
        ];
        let groups = limits
            .iter()
            .map(|limit| (limit * limit) * (limit * limit))
            .sum::<f64>()
            .sqrt()
            .sqrt();
        let slots = (model.slot + 0.05 * model.group) * f64::from(needs.slots);
        Some((model.group * groups + slots + needs.weight) / model.unit())
    }

    /// Changes the choice of one goal among `live`, and sometimes that of an operand that this brings in. Returns what
    /// to put back. A merge stays, since only the packer knows what a branch is worth.
    pub fn mutate(&self, cover: &mut Cover, live: &[Goal], random: &mut Rng) -> Vec<(Goal, u16)> {
        let (mut undo, mut goal) = (Vec::new(), live[random.usize(..live.len())]);
        loop {
            let choices = self.problem.choices(goal);
            let n = random.usize(..choices.len().max(1));
            let Some(choice) = choices.get(n).filter(|choice| {
                is_possible(choice, self.problem, self.layout) && !choice.operands().contains(&goal)
            }) else {
                return undo;
            };
            if n != usize::from(cover[goal])
                && !matches!(choices[usize::from(cover[goal])], Choice::Merge { .. })
            {
                undo.push((goal, std::mem::replace(&mut cover[goal], n as u16)));
            }
            if choice.operands().is_empty() || undo.len() > 2 || random.u8(..3) > 0 {
                return undo;
            }
            goal = choice.operands()[random.usize(..choice.operands().len())];
        }
    }

    /// The goals that statements ask for, with the next values of the variables that a cover carries round loops.
    pub fn roots_of(&mut self, cover: &Cover) -> Vec<Goal> {
        self.count(cover);
        let next = |&goal: &Goal| match *self.problem.choices(goal).get(usize::from(cover[goal]))? {
            Choice::Var(var) => self.problem.definitions[var]?.next(),
            _ => None,
        };
        self.roots
            .iter()
            .copied()
            .chain(self.live.iter().filter_map(next))
            .unique()
            .collect()
    }

    /// The goals of a cover that have something to choose.
    pub fn open_goals(&mut self, cover: &Cover) -> Vec<Goal> {
        self.count(cover);
        self.live
            .iter()
            .copied()
            .filter(|&goal| self.problem.choices(goal).len() > 1)
            .collect()
    }

    /// Anneals a cover against the estimate. `work` counts visits of goals.
    pub fn anneal(
        &mut self,
        cover: &mut Cover,
        depth_scale: f64,
        work: usize,
        random: &mut Rng,
        deadline: Deadline,
    ) {
        let mut open = self.open_goals(cover);
        let Some(mut energy) = self.estimate(cover, depth_scale) else {
            return;
        };
        let steps = (work / self.live.len().max(1)).min(60 * open.len());
        for step in (0..steps).take_while(|_| !deadline.has_passed()) {
            let undo = if open.is_empty() {
                return;
            } else {
                self.mutate(cover, &open, random)
            };
            if undo.is_empty() {
                continue;
            }
            let slack = 0.12 * random.f64() * (1.0 - step as f64 / (0.85 * steps as f64)).max(0.0);
            match self
                .estimate(cover, depth_scale)
                .filter(|&changed| changed <= energy + slack)
            {
                Some(changed) => {
                    energy = changed;
                    open.clear();
                    open.extend(
                        self.live
                            .iter()
                            .filter(|&&goal| self.problem.choices(goal).len() > 1),
                    );
                }
                None => undo.into_iter().rev().for_each(|(goal, n)| cover[goal] = n),
            }
        }
    }
}
