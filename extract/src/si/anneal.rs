//! Anneals a cover against the sum of its instructions, which on Southern Islands is nearly its whole cost.
//!
//! Uses are counted, so a change costs only as much work as the goals that it brings in or lets go.

use super::Problem;
use crate::plan::Cover;
use crate::problem::Definition;
use fastrand::Rng;
use petgraph::graph::{DiGraph, NodeIndex};
use radsat_egraph::{Choice, Goal};
use radsat_ir::{Index, IndexVec};
use smallvec::SmallVec;

/// How many goals one change may bring in.
const FUEL: u32 = 40;

/// A choice, as the annealer needs it.
pub struct Offer {
    cost: f32,
    /// Choices with the same number are one instruction.
    shared: Option<u32>,
    operands: SmallVec<[Goal; 4]>,
    is_merge: bool,
}

/// What all runs share.
pub struct Market {
    offers: IndexVec<Goal, Vec<Offer>>,
    /// Only goals of one component can form a cycle.
    components: IndexVec<Goal, u32>,
    /// The least that each goal's own instruction costs.
    floors: IndexVec<Goal, f32>,
}

impl Market {
    pub fn new(problem: &Problem) -> Market {
        let offer = |(choice, demand): (&Choice, &crate::problem::Demand)| {
            let operands = if let Choice::Var(var) = *choice {
                problem.sources(var).collect()
            } else {
                choice.operands().into()
            };
            Offer {
                cost: super::price(problem, choice) as f32,
                shared: demand.shared,
                operands,
                is_merge: matches!(choice, Choice::Merge { .. }),
            }
        };
        let goals = problem.selection.goals.entries();
        let offers: IndexVec<Goal, Vec<Offer>> = goals
            .map(|(goal, choices)| {
                choices
                    .iter()
                    .zip(&problem.demands[goal])
                    .map(offer)
                    .collect()
            })
            .collect();
        let mut graph = DiGraph::<(), ()>::new();
        offers.iter().for_each(|_| _ = graph.add_node(()));
        for (goal, own) in offers.entries() {
            let mut operands: Vec<Goal> = own
                .iter()
                .flat_map(|offer| offer.operands.iter().copied())
                .collect();
            operands.sort_unstable();
            operands.dedup();
            graph.extend_with_edges(operands.into_iter().map(|operand| {
                (
                    NodeIndex::new(goal.index()),
                    NodeIndex::new(operand.index()),
                )
            }));
        }
        let mut components = IndexVec::filled(0, offers.len());
        for (nodes, n) in petgraph::algo::kosaraju_scc(&graph).into_iter().zip(0..) {
            nodes
                .into_iter()
                .for_each(|node| components[Goal::new(node.index())] = n);
        }
        let mut floors: IndexVec<Goal, f32> = IndexVec::filled(1e3, offers.len());
        for _ in 0..4 {
            for (goal, own) in offers.entries().rev() {
                let floor = |offer: &Offer| {
                    if offer.shared.is_some() {
                        offer.cost
                    } else {
                        offer
                            .operands
                            .iter()
                            .map(|&operand| floors[operand])
                            .fold(offer.cost, f32::max)
                    }
                };
                floors[goal] = own
                    .iter()
                    .filter(|offer| !offer.is_merge)
                    .map(floor)
                    .fold(1e3, f32::min);
            }
        }
        Market {
            offers,
            components,
            floors,
        }
    }
}

enum Undo {
    Hold(Goal),
    Release(Goal),
    Choose(Goal, u16),
    Issue(u32),
    Retract(u32),
}

pub struct Annealer<'m> {
    market: &'m Market,
    pub cover: Cover,
    users: IndexVec<Goal, u32>,
    issued: Vec<u32>,
    pub energy: f32,
    /// The goals that are being brought in, which nothing under them may use.
    is_open: IndexVec<Goal, bool>,
    /// Holds every live goal that has a choice to make, and some that have died.
    candidates: Vec<Goal>,
    is_listed: IndexVec<Goal, bool>,
    log: Vec<Undo>,
    fuel: u32,
    random: Rng,
}

impl<'m> Annealer<'m> {
    /// Starts from a cover that is known to work.
    pub fn new(
        problem: &Problem,
        market: &'m Market,
        cover: Cover,
        live: &[Goal],
        tests: impl Iterator<Item = Goal>,
        seed: u64,
    ) -> Self {
        let (users, flags) = (
            IndexVec::filled(0, cover.len()),
            IndexVec::filled(false, cover.len()),
        );
        let (issued, random) = (vec![0; problem.shared_instructions], Rng::with_seed(seed));
        let mut this = Annealer {
            market,
            cover,
            users,
            issued,
            energy: 0.0,
            is_open: flags.clone(),
            candidates: Vec::new(),
            is_listed: flags,
            log: Vec::new(),
            fuel: 0,
            random,
        };
        let next = |&goal: &Goal| match problem.choices(goal)[usize::from(this.cover[goal])] {
            Choice::Var(var) => problem.definitions[var].and_then(|definition| {
                if let Definition::Carried(_, [_, next]) = definition {
                    Some(next)
                } else {
                    None
                }
            }),
            _ => None,
        };
        let roots: Vec<Goal> = problem
            .effect_roots()
            .chain(tests)
            .chain(live.iter().filter_map(next))
            .collect();
        roots.into_iter().for_each(|root| this.keep(root));
        this
    }

    fn chosen(&self, goal: Goal) -> &'m Offer {
        &self.market.offers[goal][usize::from(self.cover[goal])]
    }

    fn keep(&mut self, goal: Goal) {
        if self.hold(goal) {
            self.issue(self.chosen(goal));
            self.chosen(goal)
                .operands
                .iter()
                .for_each(|&operand| self.keep(operand));
        }
    }

    /// Counts a use, and says whether it is the first.
    fn hold(&mut self, goal: Goal) -> bool {
        self.users[goal] += 1;
        self.log.push(Undo::Hold(goal));
        if self.market.offers[goal].len() > 1 && !std::mem::replace(&mut self.is_listed[goal], true)
        {
            self.candidates.push(goal);
        }
        self.users[goal] == 1
    }

    fn issue(&mut self, offer: &Offer) {
        self.energy += self.own_cost(offer);
        offer.shared.inspect(|&shared| {
            (self.issued[shared as usize], _) = (
                self.issued[shared as usize] + 1,
                self.log.push(Undo::Issue(shared)),
            )
        });
    }

    fn own_cost(&self, offer: &Offer) -> f32 {
        if offer
            .shared
            .is_some_and(|shared| self.issued[shared as usize] > 0)
        {
            0.0
        } else {
            offer.cost
        }
    }

    fn retract(&mut self, offer: &Offer) {
        offer.shared.inspect(|&shared| {
            (self.issued[shared as usize], _) = (
                self.issued[shared as usize] - 1,
                self.log.push(Undo::Retract(shared)),
            )
        });
        self.energy -= self.own_cost(offer);
        for &operand in &offer.operands {
            self.users[operand] -= 1;
            self.log.push(Undo::Release(operand));
            if self.users[operand] == 0 {
                self.retract(self.chosen(operand));
            }
        }
    }

    /// What an offer is likely to add, looking so many levels down.
    fn marginal(&self, offer: &Offer, depth: u32) -> f32 {
        let of_operand = |&operand: &Goal| match depth {
            _ if self.is_open[operand] => 1e3,
            _ if self.users[operand] > 0 => 0.0,
            0 => 1.3 * self.market.floors[operand],
            _ => self.market.offers[operand]
                .iter()
                .filter(|offer| !offer.is_merge)
                .map(|offer| self.marginal(offer, depth - 1))
                .fold(1e3, f32::min),
        };
        self.own_cost(offer) + offer.operands.iter().map(of_operand).sum::<f32>()
    }

    /// A live goal leads to one that is being changed.
    fn reaches_open(&mut self, goal: Goal, component: u32, budget: &mut u32) -> bool {
        *budget = budget.saturating_sub(1);
        let is_near = self.market.components[goal] == component;
        is_near
            && (self.is_open[goal]
                || *budget == 0
                || self
                    .chosen(goal)
                    .operands
                    .iter()
                    .any(|&operand| self.reaches_open(operand, component, budget)))
    }

    /// Takes an offer for a goal, and brings in its operands by their cheapest. Fails on a cycle.
    fn take(&mut self, goal: Goal, n: usize) -> bool {
        self.log.push(Undo::Choose(
            goal,
            std::mem::replace(&mut self.cover[goal], n as u16),
        ));
        let offer = self.chosen(goal);
        self.issue(offer);
        self.is_open[goal] = true;
        let holds = offer
            .operands
            .iter()
            .all(|&operand| match self.hold(operand) {
                true => self.bring_in(operand),
                false => !self.reaches_open(operand, self.market.components[goal], &mut 200),
            });
        self.is_open[goal] = false;
        holds
    }

    fn bring_in(&mut self, goal: Goal) -> bool {
        let Some(fuel) = self.fuel.checked_sub(1) else {
            return false;
        };
        self.fuel = fuel;
        let offers = &self.market.offers[goal];
        if let [only] = &offers[..] {
            return !only.is_merge && self.take(goal, 0);
        }
        let mut best = (500.0, None);
        for (n, offer) in offers.iter().enumerate().filter(|entry| !entry.1.is_merge) {
            let price = self.marginal(offer, 1) + 0.3 * self.random.f32();
            best = if price < best.0 {
                (price, Some(n))
            } else {
                best
            };
        }
        best.1.is_some_and(|n| self.take(goal, n))
    }

    /// Takes back the last change, before which there was this much energy.
    pub fn rewind(&mut self, energy: f32) {
        while let Some(step) = self.log.pop() {
            match step {
                Undo::Hold(goal) => self.users[goal] -= 1,
                Undo::Release(goal) => self.users[goal] += 1,
                Undo::Choose(goal, n) => self.cover[goal] = n,
                Undo::Issue(shared) => self.issued[shared as usize] -= 1,
                Undo::Retract(shared) => self.issued[shared as usize] += 1,
            }
        }
        self.energy = energy;
    }

    /// Makes one change that adds no more than `slack`, if it soon finds one. `rewind` takes it back.
    pub fn propose(&mut self, slack: f32) -> bool {
        (0..100).any(|_| !self.candidates.is_empty() && self.step(slack))
    }

    /// Tries another offer for one live goal. A merge stays, since only the whole program shows what a branch is worth.
    fn step(&mut self, slack: f32) -> bool {
        let place = self.random.usize(..self.candidates.len());
        let goal = self.candidates[place];
        if self.users[goal] == 0 {
            self.is_listed[self.candidates.swap_remove(place)] = false;
            return false;
        }
        let (old, n, energy) = (
            self.chosen(goal),
            self.random.usize(..self.market.offers[goal].len()),
            self.energy,
        );
        if old.is_merge
            || self.market.offers[goal][n].is_merge
            || n == usize::from(self.cover[goal])
        {
            return false;
        }
        self.log.clear();
        self.fuel = FUEL;
        let is_taken = self.take(goal, n);
        if is_taken {
            self.retract(old);
        }
        let is_kept = is_taken && self.energy <= energy + slack;
        if !is_kept {
            self.rewind(energy);
        }
        is_kept
    }

    /// `sweeps` is how often each goal is tried, up to `most` steps in all; `heat` is in instructions.
    pub fn run(&mut self, sweeps: usize, most: usize, heat: f32, is_late: impl Fn() -> bool) {
        let steps = (sweeps * self.candidates.len()).min(most);
        for step in 0..steps {
            if self.candidates.is_empty() || step % 1024 == 0 && is_late() {
                return;
            }
            let temperature = heat * (1.0 - step as f32 / (0.9 * steps as f32)).max(0.0);
            let slack = -temperature * libm::logf(1.0 - self.random.f32()) + 1e-3;
            self.step(slack);
        }
    }
}
