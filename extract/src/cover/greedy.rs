//! A greedy cover: goals are settled from the cheapest up, as in Dijkstra's algorithm, so the cover has no cycle.

use super::{Cover, Traversal, distinct, is_possible};
use crate::layout::{BlockId, Layout};
use crate::problem::{Demand, Problem, Unit};
use itertools::Itertools;
use radsat_egraph::{Choice, Goal};
use radsat_ir::{IndexVec, index_type};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Makes a value that a kept branch merges look cheaper than a select of the same arms.
const MERGE_DISCOUNT: f64 = 0.25;
/// An instruction with several results is taken to serve two goals, and then wins a tie with two others.
const SHARERS: f64 = 2.1;
/// The slots that needing the transcendental unit adds, since a group has only one.
const TRANSCENDENTAL_AREA: f64 = 0.3;

/// What a greedy cover prefers.
#[derive(Clone, Copy, Debug)]
pub struct Preference {
    /// The slots that an instruction of latency is worth.
    depth_weight: f64,
    is_faithful: bool,
}

impl Preference {
    /// Keeps the source's grouping, whose channels tend to read the same constants at the same time.
    pub const fn faithful(depth_weight: f64) -> Preference {
        Preference {
            depth_weight,
            is_faithful: true,
        }
    }

    /// May take what exploring has regrouped.
    pub const fn free(depth_weight: f64) -> Preference {
        Preference {
            depth_weight,
            is_faithful: false,
        }
    }
}

/// The second pass knows from the first which values are shared. A goal that no allowed choice meets keeps its own.
pub fn greedy<'a, T>(
    problem: &Problem<'a, T>,
    layout: &Layout<'a>,
    preference: Preference,
    cover: &mut Cover,
) {
    let greedy = Greedy::new(problem, layout, preference);
    let mut traversal = Traversal::new(problem, layout);
    greedy.settle(cover, &traversal.users);
    traversal.is_complete(cover);
    greedy.settle(cover, &traversal.users);
}

index_type! {
    /// A choice that the preference and the layout allow.
    Allowed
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

type Prices = IndexVec<Goal, Option<Price>>;

struct Greedy<'p, 'a, T> {
    problem: &'p Problem<'a, T>,
    layout: &'p Layout<'a>,
    depth_weight: f64,
    allowed: IndexVec<Allowed, (Goal, u16)>,
    /// The choices that have each goal as an operand.
    waiting: IndexVec<Goal, Vec<Allowed>>,
}

impl<'p, 'a, T> Greedy<'p, 'a, T> {
    fn new(problem: &'p Problem<'a, T>, layout: &'p Layout<'a>, preference: Preference) -> Self {
        let selection = problem.selection;
        let is_wanted = |&goal: &Goal| !(preference.is_faithful && selection.is_explored[goal]);
        let mut allowed = IndexVec::default();
        let mut waiting = IndexVec::filled(Vec::new(), selection.goals.len());
        for goal in selection.goals.ids().filter(is_wanted) {
            for (n, choice) in (0..).zip(problem.choices(goal)) {
                if is_possible(choice, problem, layout) && choice.operands().iter().all(is_wanted) {
                    let id = allowed.add((goal, n));
                    for &operand in choice.operands() {
                        waiting[operand].push(id);
                    }
                }
            }
        }
        Greedy {
            problem,
            layout,
            depth_weight: preference.depth_weight,
            allowed,
            waiting,
        }
    }

    fn choice(&self, id: Allowed) -> &'a Choice {
        let (goal, n) = self.allowed[id];
        &self.problem.choices(goal)[usize::from(n)]
    }

    /// The price of a value that is there for nothing from a block on.
    fn given(&self, begins: BlockId) -> Price {
        Price {
            begins,
            lasts: self.layout.blocks[begins].last_dominated,
            area: 0.0,
            depth: 0.0,
        }
    }

    fn area(&self, demand: &Demand) -> f64 {
        let slots = self.problem.issue_slots(demand) + demand.weight / self.problem.guide.unit();
        let sharers = if demand.has_results { SHARERS } else { 1.0 };
        let scarcity = TRANSCENDENTAL_AREA * f64::from(demand.unit == Unit::Transcendental);
        slots / sharers + f64::from(demand.moves) + scarcity
    }

    /// `None` for a merge whose values are in scope in the arms of no branch.
    fn price(&self, id: Allowed, settled: &Prices) -> Option<Price> {
        let (choice, layout) = (self.choice(id), self.layout);
        let operands = || choice.operands().iter().filter_map(|&goal| settled[goal]);
        let paid = distinct(choice.operands()).filter_map(|goal| settled[goal]);
        let all = paid.fold(self.given(Layout::ENTRY), |all, one| Price {
            begins: all.begins.max(one.begins),
            lasts: all.lasts.min(one.lasts),
            area: all.area + one.area,
            depth: all.depth.max(one.depth),
        });
        Some(match *choice {
            Choice::Var(var) => self.given(layout.home(self.problem.definitions[var]?)),
            Choice::Merge { test, .. } => {
                let in_scope = |(it, arm): (Price, _)| (it.begins..=it.lasts).contains(&arm);
                let mut branches = layout.branches(test).iter();
                let branch = branches.find(|branch| operands().zip(branch.arms).all(in_scope))?;
                let merged = self.given(branch.join);
                Price {
                    area: MERGE_DISCOUNT * all.area,
                    depth: MERGE_DISCOUNT * all.depth,
                    // Past the arm that this branch is in, a select can stand in for as long as both values last.
                    lasts: merged.lasts.max(all.lasts),
                    ..merged
                }
            }
            _ => {
                let (goal, n) = self.allowed[id];
                let demand = &self.problem.demands[goal][usize::from(n)];
                Price {
                    area: all.area + self.area(demand),
                    depth: all.depth + f64::from(demand.slots > 0),
                    ..all
                }
            }
        })
    }

    /// How long a value lasts, given the merges that can carry it out of arms. Inner branches come first.
    fn extended(&self, goal: Goal, mut lasts: BlockId) -> BlockId {
        if !self.problem.has_exits[goal] {
            return lasts;
        }
        let branches = |(test, arms)| self.layout.branches(test).iter().map(move |it| (it, arms));
        let merges = self.problem.exits(goal).flat_map(branches);
        for (branch, arms) in merges.sorted_by_key(|(branch, _)| branch.join) {
            if arms.into_iter().zip(branch.arms).contains(&(goal, lasts)) {
                lasts = self.layout.blocks[branch.join].last_dominated;
            }
        }
        lasts
    }

    /// Lower is better. The bits of floats that are not negative sort as the floats do.
    fn key(&self, price: Price) -> (Reverse<BlockId>, u64) {
        let total = price.area + self.depth_weight * price.depth;
        (Reverse(price.lasts), total.to_bits())
    }

    /// `users` says how many share each goal.
    fn settle(&self, cover: &mut Cover, users: &IndexVec<Goal, u32>) {
        let operands = |id| self.choice(id).operands().len();
        let mut missing: IndexVec<Allowed, usize> = self.allowed.ids().map(operands).collect();
        let mut settled = Prices::filled(None, cover.len());
        let mut queue: BinaryHeap<_> = (self.allowed.ids())
            .filter(|&id| missing[id] == 0)
            .filter_map(|id| Some(Reverse((self.key(self.price(id, &settled)?), id))))
            .collect();
        let worst = (Reverse(Layout::ENTRY), u64::MAX);
        let mut cheapest = IndexVec::<Goal, _>::filled(worst, cover.len());
        while let Some(Reverse((_, id))) = queue.pop() {
            let (goal, n) = self.allowed[id];
            let is_open = settled[goal].is_none();
            let Some(price) = is_open.then(|| self.price(id, &settled)).flatten() else {
                continue;
            };
            cover[goal] = n;
            settled[goal] = Some(Price {
                area: price.area / f64::from(users[goal].max(1)),
                lasts: self.extended(goal, price.lasts),
                ..price
            });
            for &id in &self.waiting[goal] {
                let user = self.allowed[id].0;
                missing[id] -= 1;
                if missing[id] == 0
                    && settled[user].is_none()
                    && let Some(price) = self.price(id, &settled)
                {
                    let key = self.key(price);
                    queue.extend((key <= cheapest[user]).then_some(Reverse((key, id))));
                    cheapest[user] = cheapest[user].min(key);
                }
            }
        }
    }
}
