//! Issues loads early, and fills their latency with later work, as far as a budget of registers allows.

use super::{Dag, Pressure, size};
use crate::si::graph::{Kind, OpId};
use itertools::Itertools;
use radsat_egraph::si::Bank;
use radsat_isa::si::format::Format;
use rustc_hash::FxHashMap;

/// How far ahead it looks for loads and for work to fill a wait, and how much work it brings forward for one load.
const LOADS_AHEAD: usize = 12;
const WORK_AHEAD: usize = 48;
const LARGEST_CONE: usize = 48;
/// The units that a vector load may wait for its descriptor, which is brief beside the load that it lets go.
const DESCRIPTOR_WAIT: u32 = 8;

pub struct Hoister<'d, 'g, 'a> {
    dag: &'d Dag<'g, 'a>,
    order: &'d [OpId],
    places: FxHashMap<OpId, usize>,
    /// What is live after each place, if the rest stays in order.
    profile: Vec<Pressure>,
    budget: Pressure,
    /// When the results of each place are there, once it is issued.
    ends: Vec<Option<u32>>,
    cursor: usize,
    now: u32,
    issued: Vec<OpId>,
}

impl<'d, 'g, 'a> Hoister<'d, 'g, 'a> {
    pub fn new(
        dag: &'d Dag<'g, 'a>,
        order: &'d [OpId],
        profile: Vec<Pressure>,
        budget: Pressure,
    ) -> Self {
        let (places, ends) = (
            order.iter().copied().zip(0..).collect(),
            vec![None; order.len()],
        );
        Hoister {
            dag,
            order,
            places,
            profile,
            budget,
            ends,
            cursor: 0,
            now: 0,
            issued: Vec::new(),
        }
    }

    pub fn run(mut self) -> Vec<OpId> {
        let is_scalar =
            |&place: &usize| self.dag.graph.ops[self.order[place]].format() == Some(Format::Smrd);
        let (mut scalar, mut vector): (Vec<usize>, Vec<usize>) = (0..self.order.len())
            .filter(|&place| self.dag.is_load(self.order[place]))
            .partition(is_scalar);
        while self.cursor < self.order.len() {
            self.prefetch(&mut scalar, 0);
            if self.prefetch_one(&mut vector, DESCRIPTOR_WAIT) {
                continue;
            }
            let is_stalled = self.cursor < self.order.len()
                && self
                    .ready_at(self.cursor)
                    .is_some_and(|time| time > self.now);
            if !(is_stalled && self.fill()) && self.cursor < self.order.len() {
                self.issue(self.cursor);
            }
        }
        self.issued
    }

    fn ready_at(&self, place: usize) -> Option<u32> {
        self.dag.predecessors[self.order[place]]
            .iter()
            .try_fold(0, |time, op| Some(time.max(self.ends[self.places[op]]?)))
    }

    fn issue(&mut self, place: usize) {
        let op = self.order[place];
        let latency = self.dag.graph.ops[op]
            .format()
            .and_then(Format::latency)
            .filter(|_| !self.dag.graph.ops[op].results.is_empty());
        self.now = self.now.max(self.ready_at(place).unwrap_or(0))
            + u32::from(self.dag.graph.ops[op].format().is_some());
        self.ends[place] = Some(self.now + latency.map_or(0, |latency| latency.1));
        self.issued.push(op);
        while self.ends.get(self.cursor).is_some_and(Option::is_some) {
            self.cursor += 1;
        }
    }

    fn prefetch(&mut self, loads: &mut Vec<usize>, patience: u32) {
        while self.prefetch_one(loads, patience) {}
    }

    /// Brings forward the first load that can go within `patience`, unless the registers would not allow it.
    fn prefetch_one(&mut self, loads: &mut Vec<usize>, patience: u32) -> bool {
        loads.retain(|&place| self.ends[place].is_none());
        let cone = |&place: &usize| {
            let mut cone = Vec::new();
            self.gather(place, patience, &mut cone).then_some(cone)
        };
        loads
            .iter()
            .take(LOADS_AHEAD)
            .find_map(cone)
            .is_some_and(|cone| self.advance(&cone))
    }

    /// Collects a load's work that is not issued yet. Fails if some of that must stay, or would wait.
    fn gather(&self, place: usize, patience: u32, cone: &mut Vec<usize>) -> bool {
        let mut is_possible = |earlier: usize| match self.ends[earlier] {
            Some(end) => end <= self.now + patience,
            None if cone.contains(&earlier) => true,
            None => {
                let op = &self.dag.graph.ops[self.order[earlier]];
                let is_quick = op
                    .format()
                    .and_then(Format::latency)
                    .is_none_or(|latency| latency.1 <= patience);
                is_quick
                    && op.effect.is_none_or(|effect| effect.is_removable())
                    && cone.len() < LARGEST_CONE
                    && self.gather(earlier, patience, cone)
            }
        };
        let holds = self.dag.predecessors[self.order[place]]
            .iter()
            .all(|op| is_possible(self.places[op]));
        cone.push(place);
        holds
    }

    fn fill(&mut self) -> bool {
        let graph = self.dag.graph;
        let is_free = |&place: &usize| {
            let op = &graph.ops[self.order[place]];
            let passes_scc = op.reads().chain(op.results.iter().copied()).any(|value| {
                graph.values[value].bank == Bank::Scc && self.dag.last_blocks[value].is_some()
            });
            let is_work = matches!(op.kind, Kind::Inst(_)) && op.effect.is_none() && !passes_scc;
            is_work
                && self.ends[place].is_none()
                && self.ready_at(place).is_some_and(|time| time <= self.now)
        };
        let candidates = (self.cursor + 1..self.order.len())
            .take(WORK_AHEAD)
            .filter(is_free)
            .collect_vec();
        candidates.into_iter().any(|place| self.advance(&[place]))
    }

    /// What issuing some places now adds to the pressure up to each of them.
    fn growth(&self, place: usize, with: &[usize]) -> Pressure {
        let (graph, op) = (self.dag.graph, &self.dag.graph.ops[self.order[place]]);
        let is_done = |user: &OpId| {
            self.places.get(user).is_some_and(|&other| {
                self.ends[other].is_some() || other <= place && with.contains(&other)
            })
        };
        let ended = op.reads().unique().filter(|&value| {
            self.dag.last_blocks[value] == Some(op.block)
                && self.dag.users[value].iter().all(is_done)
        });
        let total = |bank: usize| {
            op.results
                .iter()
                .map(|&value| size(graph, value)[bank])
                .sum::<i32>()
        };
        ended.fold([total(0), total(1)], |growth, value| {
            [0, 1].map(|bank| growth[bank] - size(graph, value)[bank])
        })
    }

    /// Issues some places now, if the pressure stays within the budget.
    fn advance(&mut self, places: &[usize]) -> bool {
        let places = places.iter().copied().sorted().collect_vec();
        let growths = places
            .iter()
            .map(|&place| self.growth(place, &places))
            .collect_vec();
        let (mut added, mut raised) = ([0; 2], Vec::new());
        let mut pending = places.iter().zip(&growths).rev().peekable();
        for at in (self.cursor..places[places.len() - 1]).rev() {
            while let Some((_, growth)) = pending.next_if(|entry| *entry.0 > at) {
                added = [0, 1].map(|bank| added[bank] + growth[bank]);
            }
            let pressure = [0, 1].map(|bank| self.profile[at][bank] + added[bank]);
            if self.ends[at].is_none()
                && (0..2).any(|bank| added[bank] > 0 && pressure[bank] > self.budget[bank])
            {
                return false;
            }
            raised.push(pressure);
        }
        raised
            .into_iter()
            .rev()
            .zip(self.cursor..)
            .for_each(|(pressure, at)| self.profile[at] = pressure);
        places.into_iter().for_each(|place| self.issue(place));
        true
    }
}
