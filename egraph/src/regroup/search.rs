//! Takes the proposals that make the circuit cheaper.
//!
//! Most pay only together. The first row of `P * (V * v)` pays for all of `V * v`, which the other rows then have for
//! nothing, and `P * V` dies only when its last user has left it. So a trial starts from one proposal and goes on through
//! those that need or take apart the same values, whatever each costs. As in Kernighan and Lin's partitioning, it then
//! keeps the best of the states that it passed.

use super::circuit::{Circuit, INSTRUCTION, Sum, Value};
use super::factor::Proposal;
use super::proposal::proposals;
use itertools::Itertools;
use radsat_ir::{IndexVec, Permits, index_type};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// A trial changes at most so many values: the rows of a matrix product for sixteen vectors.
const MAX_MEMBERS: usize = 64;
/// A proposal is weighed in at most so many trials, which keeps the work linear.
const MAX_TRIALS: u8 = 4;
/// A smaller gain is within the error of the prices, and the source's own grouping is then the safer.
const MIN_GAIN: i64 = INSTRUCTION;

index_type! {
    ProposalId
}

/// The sums and permissions that values had before, the latest last.
type Undo = Vec<(Value, Sum, Permits)>;
type Related = FxHashMap<Value, Vec<ProposalId>>;

struct Search<'c> {
    circuit: &'c mut Circuit,
    proposals: &'c IndexVec<ProposalId, Proposal>,
    /// The proposals that need each new value, and those that take each shared one apart.
    needing: Related,
    opening: Related,
    trials: IndexVec<ProposalId, u8>,
    has_been_taken: IndexVec<ProposalId, bool>,
}

/// Makes one pass, and returns whether it gained anything.
pub fn improve(circuit: &mut Circuit) -> bool {
    let proposals: IndexVec<ProposalId, Proposal> = proposals(circuit).into_iter().collect();
    let (cost, uses) = (
        circuit.cost,
        circuit.values.iter().map(|it| it.uses).collect_vec(),
    );
    let mut search = Search::new(circuit, &proposals);
    let seeds = proposals.ids().map(|id| (search.change(id), id));
    for (_, seed) in seeds.sorted_unstable() {
        if !search.has_been_taken[seed] {
            search.trial(seed);
        }
    }
    for (own, before) in circuit.values.iter_mut().zip(uses) {
        own.is_fresh |= own.uses != before && !own.sum.is_empty();
    }
    circuit.cost < cost
}

impl<'c> Search<'c> {
    fn new(circuit: &'c mut Circuit, proposals: &'c IndexVec<ProposalId, Proposal>) -> Self {
        let (mut needing, mut opening) = (Related::default(), Related::default());
        for (id, proposal) in proposals.entries() {
            let new = proposal.new.iter().map(|it| it.0);
            for value in new.filter(|&it| circuit[it].constant.is_none()) {
                needing.entry(value).or_default().push(id);
            }
            for &value in proposal.opened.iter().filter(|&&it| circuit[it].uses > 1) {
                opening.entry(value).or_default().push(id);
            }
        }
        Search {
            circuit,
            proposals,
            needing,
            opening,
            trials: IndexVec::filled(0, proposals.len()),
            has_been_taken: IndexVec::filled(false, proposals.len()),
        }
    }

    /// The last entry that it adds to `undo` is for the proposal's own value.
    fn take(&mut self, id: ProposalId, undo: &mut Undo) {
        let proposals = self.proposals;
        let proposal = &proposals[id];
        for (value, sum) in &proposal.new {
            if self.circuit[*value].uses == 0 && self.circuit[*value].sum != *sum {
                undo.push(self.replace((*value, sum.clone(), self.circuit[*value].permits)));
            }
        }
        undo.push(self.replace((proposal.value, proposal.sum.clone(), proposal.permits)));
    }

    fn replace(&mut self, (value, sum, permits): (Value, Sum, Permits)) -> (Value, Sum, Permits) {
        let old = std::mem::replace(&mut self.circuit.values[value].permits, permits);
        (value, self.circuit.redefine(value, sum), old)
    }

    fn restore(&mut self, undo: &mut Undo, length: usize) {
        for entry in undo.drain(length..).rev() {
            self.replace(entry);
        }
    }

    /// What a proposal would add to the cost.
    fn change(&mut self, id: ProposalId) -> i64 {
        let (before, mut undo) = (self.circuit.cost, Undo::new());
        self.take(id, &mut undo);
        let after = self.circuit.cost;
        self.restore(&mut undo, 0);
        after - before
    }

    fn trial(&mut self, seed: ProposalId) {
        let (before, mut undo) = (self.circuit.cost, Undo::new());
        // Each value that has changed, with the end of its entries in `undo`.
        let mut members: Vec<(Value, usize)> = Vec::new();
        let (mut best, mut kept) = (before, 0);
        let mut frontier = Frontier::default();
        let mut next = Some(seed).filter(|&id| self.circuit[self.proposals[id].value].uses > 0);
        while let Some(id) = next.filter(|_| members.len() < MAX_MEMBERS) {
            self.take(id, &mut undo);
            self.has_been_taken[id] = true;
            members.push((self.proposals[id].value, undo.len()));
            if self.circuit.cost < best {
                (best, kept) = (self.circuit.cost, members.len());
            }
            self.extend(&mut frontier, id);
            next = self.next(&mut frontier, &members);
        }
        members.truncate(kept);
        self.restore(&mut undo, members.last().map_or(0, |it| it.1));
        self.drop_idle(&members, &mut undo);
        if before - self.circuit.cost < MIN_GAIN {
            self.restore(&mut undo, 0);
        }
        for (value, ..) in undo {
            self.circuit.values[value].is_fresh = true;
        }
    }

    /// Gives each member its old sum back unless that costs more.
    fn drop_idle(&mut self, members: &[(Value, usize)], undo: &mut Undo) {
        for &(_, end) in members.iter().rev() {
            let (cost, length) = (self.circuit.cost, undo.len());
            undo.push(self.replace(undo[end - 1].clone()));
            if self.circuit.cost > cost {
                self.restore(undo, length);
            }
        }
    }

    /// Proposals that share a new value come first, since they are the likelier to pay.
    fn extend(&self, frontier: &mut Frontier, id: ProposalId) {
        let proposal = &self.proposals[id];
        let new = proposal.new.iter().map(|it| (it.0, true));
        for (value, is_new) in new.chain(proposal.opened.iter().map(|&it| (it, false))) {
            let related = if is_new { &self.needing } else { &self.opening };
            let Some(related) = related.get(&value).filter(|it| it.len() > 1) else {
                continue;
            };
            if !frontier.links.contains(&value) {
                frontier.links.push(value);
                let open = related.iter().filter(|&&it| self.trials[it] < MAX_TRIALS);
                frontier.queues[usize::from(!is_new)].extend(open.take(4 * MAX_MEMBERS));
            }
        }
    }

    /// The cheapest related proposal for the next value that has one.
    fn next(&mut self, frontier: &mut Frontier, members: &[(Value, usize)]) -> Option<ProposalId> {
        for queue in &mut frontier.queues {
            while let Some(first) = queue.pop_front() {
                let value = self.proposals[first].value;
                if self.circuit[value].uses == 0 || members.iter().any(|it| it.0 == value) {
                    continue;
                }
                let rivals = queue.iter().copied().chain([first]);
                let rivals = rivals.filter(|&it| self.proposals[it].value == value);
                let rivals = rivals.sorted_unstable().dedup().collect_vec();
                rivals.iter().for_each(|&it| self.trials[it] += 1);
                return match rivals[..] {
                    [only] => Some(only),
                    _ => rivals.into_iter().min_by_key(|&it| self.change(it)),
                };
            }
        }
        None
    }
}

/// The proposals that a trial may go on to.
#[derive(Default)]
struct Frontier {
    /// The values whose proposals have been queued.
    links: Vec<Value>,
    /// Those that need one of its new values, and those that take apart what it does.
    queues: [VecDeque<ProposalId>; 2],
}
