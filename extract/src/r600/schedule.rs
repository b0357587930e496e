//! The packer: a list scheduler that only ever builds legal groups and clauses.
//!
//! It picks each value's channel as it places the instruction. Two live values in one channel are in different
//! registers whatever their numbers, so read ports are settled exactly before any register is allocated.

use super::bundle::{Bundle, Lines, Request, Seat, register_read};
use super::graph::{Arg, Graph, Kind, OpId, ValueId, mov};
use super::priority::{Standing, standings};
use crate::cost::Tally;
use crate::layout::{BlockId, End, Layout};
use crate::plan::Plan;
use crate::problem::Problem;
use radsat_ir::{Index, IndexVec, index_type};
use radsat_isa::r600::code::CLAUSE_SLOTS;
use radsat_isa::r600::ports::Read;
use radsat_isa::r600::table::{Flags, Slots};
use smallvec::{SmallVec, smallvec};

/// A group with its literals, and the pop that may have to follow it.
const LARGEST_STEP: usize = 8;
/// How many waiting instructions may fail to fit before a group is closed.
const PATIENCE: usize = 24;
/// How many of the following blocks may lend work to an empty slot.
const LENDERS: usize = 4;

index_type! {
    /// A step's place in the program.
    pub Time
}

const NEVER: Time = Time(u32::MAX - 1);

#[derive(Clone, Debug)]
pub enum Issue {
    Group(SmallVec<[(OpId, Seat); 5]>),
    /// The group that pops an instruction's result from local memory.
    Pop(OpId),
    /// A fetch or a write.
    Alone(OpId),
    End(End),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub issue: Issue,
    /// The time of its clause's first step.
    pub clause: Time,
}

#[derive(Default)]
pub struct Schedule {
    pub steps: IndexVec<Time, Step>,
    pub times: IndexVec<OpId, Time>,
    /// When each value is written, and when each block ends.
    pub births: IndexVec<ValueId, Time>,
    pub ends: IndexVec<BlockId, Time>,
    pub tally: Tally,
    /// The sum of the squares of the groups' sizes.
    pub squared_fill: f64,
}

impl Schedule {
    /// A group at `time`, in the clause that began at `clause`, can read the value from PV or PS.
    pub fn is_forwarded(&self, graph: &Graph, value: ValueId, time: Time, clause: Time) -> bool {
        let birth = self.births[value];
        birth.index() + 1 == time.index() && birth >= clause && graph.producer(value).is_alu()
    }
}

struct Packer<'p, 'a> {
    problem: &'p Problem<'a>,
    layout: &'p Layout<'a>,
    plan: &'p Plan,
    graph: &'p mut Graph<'a>,
    standings: IndexVec<OpId, Standing>,
    schedule: Schedule,
    block: BlockId,
    gap: u32,
    /// The instructions of each block that wait for nothing, the most urgent last.
    ready: IndexVec<BlockId, Vec<OpId>>,
    /// How many instructions of each block are still to be placed.
    left: IndexVec<BlockId, u32>,
    /// The open ALU clause: when it began, and its slots.
    clause: Option<(Time, usize)>,
    bundle: Bundle,
    /// For each value how many readers it still has, and for each channel how many values it holds.
    unread: IndexVec<ValueId, u32>,
    crowding: [u32; 4],
}

pub fn schedule<'a>(
    problem: &Problem<'a>,
    layout: &Layout<'a>,
    plan: &Plan,
    graph: &mut Graph<'a>,
) -> Option<Schedule> {
    let blocks = layout.blocks.len();
    hint_products(graph);
    let schedule = Schedule {
        times: IndexVec::filled(NEVER, graph.ops.len()),
        births: IndexVec::filled(NEVER, graph.values.len()),
        ..Schedule::default()
    };
    let mut packer = Packer {
        problem,
        layout,
        plan,
        standings: standings(layout, plan, graph)?,
        unread: graph.values.iter().map(|value| value.readers.len() as u32).collect(),
        graph,
        schedule,
        block: Layout::ENTRY,
        gap: 0,
        ready: IndexVec::filled(Vec::new(), blocks),
        left: IndexVec::filled(0, blocks),
        clause: None,
        bundle: Bundle::default(),
        crowding: [0; 4],
    };
    for op in packer.graph.ops.ids().filter(|&op| packer.graph.ops[op].is_live).collect::<Vec<_>>() {
        packer.enrol(op);
    }
    layout.blocks.ids().try_for_each(|block| packer.run(block))?;
    Some(packer.schedule)
}

/// The factors of a dot product can all be read when each is in the channel of its own slot.
fn hint_products(graph: &mut Graph) {
    for op in graph.ops.iter().filter(|op| op.is_live && matches!(op.kind, Kind::Alu { slots: Slots::Dot, .. })) {
        for (n, value) in op.operands.iter().enumerate().filter_map(|(n, operand)| Some((n, operand.value()?))) {
            graph.values[value].hint.get_or_insert(n as u8 / 2);
        }
    }
}

impl Packer<'_, '_> {
    fn enrol(&mut self, op: OpId) {
        self.left[self.graph.ops[op].block] += 1;
        if self.standings[op].waits == 0 {
            self.make_ready(op);
        }
    }

    fn make_ready(&mut self, op: OpId) {
        let list = &mut self.ready[self.graph.ops[op].block];
        list.insert(list.partition_point(|&other| self.standings[other].order > self.standings[op].order), op);
    }

    /// Lets the successors that may share its group, or those that may not, stop waiting for an instruction.
    fn release(&mut self, op: OpId, may_share_group: bool) {
        for n in 0..self.graph.ops[op].successors.len() {
            let edge = self.graph.ops[op].successors[n];
            if edge.may_share_group == may_share_group && self.graph.ops[edge.to].is_live {
                self.standings[edge.to].waits -= 1;
                if self.standings[edge.to].waits == 0 {
                    self.make_ready(edge.to);
                }
            }
        }
    }

    /// Takes an instruction off its ready list, for the step that comes next.
    fn start(&mut self, op: OpId) {
        let block = self.graph.ops[op].block;
        let place = self.ready[block].iter().rposition(|&other| other == op).expect("it is ready");
        self.ready[block].remove(place);
        self.left[block] -= 1;
        self.schedule.times[op] = self.schedule.steps.next_id();
        self.release(op, true);
    }

    /// Gives an instruction's results their channels and their time, and frees its successors.
    fn finish(&mut self, op: OpId, channel: Option<u8>) {
        for (lane, value) in
            self.graph.ops[op].results.into_iter().enumerate().filter_map(|(lane, value)| Some((lane, value?)))
        {
            let free = self.graph.free_channels(value);
            let own = self.graph.ops[op]
                .is_fetch()
                .then_some(lane as u8)
                .filter(|_| self.graph.values[self.graph.pack(value)].cells.len() > 1);
            let wishes = channel.into_iter().chain(self.graph.values[value].hint).chain(own);
            let chosen = wishes
                .chain(self.channels(op))
                .find(|channel| free >> channel & 1 == 1)
                .expect("a pack has a channel for each cell");
            self.graph.set_channel(value, chosen);
            self.crowding[usize::from(chosen)] += 1;
            self.schedule.births[value] = self.schedule.steps.next_id();
        }
        for value in self.graph.ops[op].reads().filter(|_| !self.graph.ops[op].is_entry()) {
            self.unread[value] = self.unread[value].wrapping_sub(1);
            if let (0, Some(channel)) = (self.unread[value], self.graph.cell(value).channel) {
                self.crowding[usize::from(channel)] = self.crowding[usize::from(channel)].saturating_sub(1);
            }
        }
        self.release(op, false);
    }

    /// The channels for an instruction's result, the best first: the plan's, its users', then the emptiest.
    fn channels(&self, op: OpId) -> [u8; 4] {
        let op = &self.graph.ops[op];
        let wish = self.plan.nudges[op.key].channel.or_else(|| self.graph.values[op.results[0]?].hint);
        let mut keys = [0, 1, 2, 3].map(|channel| if wish == Some(channel) { 0 } else { 4 + 4 * self.crowding[usize::from(channel)] } + u32::from(channel));
        keys.sort_unstable();
        keys.map(|key| key as u8 % 4)
    }

    fn weight(&self) -> f64 {
        self.layout.blocks[self.block].weight
    }

    fn push(&mut self, issue: Issue, clause: Option<Time>) {
        let clause = clause.unwrap_or(self.schedule.steps.next_id());
        self.schedule.steps.push(Step { issue, clause });
    }

    fn run(&mut self, block: BlockId) -> Option<()> {
        (self.block, self.gap) = (block, 0);
        while let Some(&entry) = self.ready[block].iter().find(|&&op| self.graph.ops[op].is_entry()) {
            self.start(entry);
            self.finish(entry, None);
        }
        while self.left[block] > 0 {
            if self.next_due().is_some() {
                self.group()?;
            } else if !self.fill_gap() {
                let lowest =
                    self.ready[block].iter().map(|&op| self.standings[op].gap).filter(|&gap| gap > self.gap).min();
                self.gap = lowest?;
            }
        }
        let end = self.layout.blocks[block].end;
        // A branch ends with a pop, which an ALU clause does for nothing.
        let controls = match end {
            End::Branch(_) | End::Else | End::Enter(_) | End::Repeat => 1.0,
            End::Break(_) => 3.0,
            End::Join => f64::from(self.clause.is_none()),
            End::Predicate(_) | End::Unpredicate | End::Finish => 0.0,
        };
        self.schedule.tally.controls += controls * self.weight();
        if !end.keeps_clause() {
            self.close_clause();
        }
        self.schedule.ends.push(self.schedule.steps.next_id());
        self.push(Issue::End(end), self.clause.map(|clause| clause.0));
        Some(())
    }

    fn close_clause(&mut self) {
        self.clause = None;
        self.bundle.constants.lines = Lines::default();
    }

    /// It is ready and may be placed before the next gap. A block's test waits for everything else.
    fn is_due(&self, op: OpId) -> bool {
        let is_early_test = self.graph.ops[op].has_flag(Flags::PREDICATE) && self.left[self.block] > 1;
        self.graph.ops[op].is_alu()
            && !is_early_test
            && (self.standings[op].gap <= self.gap || self.left[self.block] == 1)
    }

    /// The most urgent instruction that is due; one that ends its clause only if there is no other.
    fn next_due(&self) -> Option<OpId> {
        let mut due = self.ready[self.block].iter().rev().copied().filter(|&op| self.is_due(op));
        due.clone().find(|&op| !self.graph.ops[op].ends_clause()).or_else(|| due.next())
    }

    /// Issues the fetches and writes of the current gap. Returns whether there were any.
    fn fill_gap(&mut self) -> bool {
        let (before, mut fetches) = (self.schedule.steps.len(), None::<(Time, usize)>);
        loop {
            let is_due = |&op: &OpId| !self.graph.ops[op].is_alu() && self.standings[op].gap <= self.gap;
            let is_independent = |op: OpId, (clause, _): (Time, usize)| {
                self.graph.ops[op].reads().all(|value| self.schedule.births[value] < clause)
            };
            let rank = |&op: &OpId| {
                (
                    !self.graph.ops[op].is_fetch(),
                    !fetches.is_some_and(|open| is_independent(op, open)),
                    self.standings[op].rank,
                )
            };
            let Some(op) = self.ready[self.block].iter().copied().filter(is_due).min_by_key(rank) else { break };
            let (size, weight) = (self.graph.ops[op].operands.len().div_ceil(4).max(1), self.weight());
            let has_room =
                |open: &(Time, usize)| open.1 + size <= self.problem.target.generation().fetches_per_clause();
            fetches =
                fetches.filter(|open| has_room(open) && is_independent(op, *open) && self.graph.ops[op].is_fetch());
            let tally = &mut self.schedule.tally;
            if self.graph.ops[op].is_fetch() {
                tally.fetch_clauses += weight * f64::from(fetches.is_none());
                tally.fetches += weight * size as f64;
                fetches.get_or_insert((self.schedule.steps.next_id(), 0)).1 += size;
            } else {
                tally.controls += weight * f64::from(self.graph.ops[op].kind != Kind::Fence);
            }
            // A fence is free unless there are writes to wait for, and those have closed the clause already.
            let is_silent = self.graph.ops[op].kind == Kind::Fence && self.clause.is_some();
            self.start(op);
            self.finish(op, None);
            if is_silent {
                return true;
            }
            self.close_clause();
            self.push(Issue::Alone(op), fetches.map(|open| open.0));
        }
        self.schedule.steps.len() > before
    }

    fn request(&self, op: OpId) -> Request {
        let (now, generation) = (self.schedule.steps.next_id(), self.problem.target.generation());
        let read = |value| match self.clause {
            Some((clause, _)) if self.schedule.is_forwarded(self.graph, value, now, clause) => Read::Forward,
            _ => register_read(self.graph, value),
        };
        Request::new(op, self.graph, self.channels(op), generation.slots() == 5, read)
    }

    fn try_add(&mut self, op: OpId, may_lock: bool) -> bool {
        if !self.bundle.may_fit(&self.graph.ops[op], self.problem.target.generation().slots()) {
            return false;
        }
        let mut bundle = std::mem::take(&mut self.bundle);
        let is_added = bundle.add(&self.graph.ops[op], may_lock, || self.request(op));
        self.bundle = bundle;
        if is_added {
            self.start(op);
        }
        is_added
    }

    /// Offers the group each ready instruction of a block that passes a test, the most urgent first.
    fn offer(&mut self, block: BlockId, may_lock: bool, is_wanted: impl Fn(&Self, OpId) -> bool) {
        let (mut failures, mut place) = (0, self.ready[block].len());
        while place > 0 && failures < PATIENCE && self.bundle.filled() < self.problem.target.generation().slots() {
            place -= 1;
            let op = self.ready[block][place];
            if !is_wanted(self, op) {
                continue;
            }
            let count = self.ready[block].len();
            if !self.try_add(op, may_lock) {
                failures += 1;
            } else if self.ready[block].len() >= count {
                // It freed a writer that may share its group.
                place = self.ready[block].len();
            }
        }
    }

    fn fill_group(&mut self) {
        let block = self.block;
        let oldest = self.ready[block]
            .iter()
            .filter(|&&op| self.is_due(op))
            .map(|&op| self.standings[op].rank)
            .min()
            .unwrap_or(0);
        let is_near = move |this: &Self, op: OpId| this.standings[op].rank <= oldest + this.plan.window;
        let is_plain = |this: &Self, op: OpId| this.graph.ops[op].is_alu() && !this.graph.ops[op].ends_clause();
        self.offer(block, true, |this, op| this.is_due(op) && is_plain(this, op) && is_near(this, op));
        if self.bundle.is_empty() {
            self.offer(block, true, |this, op| this.is_due(op) && is_plain(this, op) && this.bundle.is_empty());
        }
        let is_plain_due = |op: OpId| is_plain(self, op) && self.is_due(op);
        let frees_more = |op: OpId| {
            self.graph.ops[op].successors.iter().any(|edge| {
                self.graph.ops[edge.to].block == block && self.graph.ops[edge.to].is_live && is_plain_due(edge.to)
            })
        };
        let goes_on =
            self.bundle.members().any(|(op, _)| frees_more(op) || matches!(self.graph.ops[op].kind, Kind::Lds(_)));
        if let Some(closer) = self.next_due().filter(|&op| self.graph.ops[op].ends_clause() && !goes_on) {
            self.try_add(closer, true);
        }
        if self.bundle.is_empty() {
            return;
        }
        let is_filler = |this: &Self, op: OpId| {
            is_plain(this, op) && is_near(this, op) && !matches!(this.graph.ops[op].kind, Kind::Lds(_))
        };
        self.offer(block, false, |this, op| !this.is_due(op) && is_filler(this, op));
        let layout = self.layout;
        let is_lender = |&other: &BlockId| {
            layout.dominates(block, other) && layout.blocks[other].loop_depth >= layout.blocks[block].loop_depth
        };
        for other in layout
            .blocks
            .ids()
            .skip(block.index() + 1)
            .take(if self.plan.fills_ahead { LENDERS } else { 0 })
            .filter(is_lender)
        {
            self.offer(other, false, |this, op| is_filler(this, op) && this.can_run_early(op));
        }
    }

    /// Running it in an earlier block disturbs no shared cell.
    fn can_run_early(&self, op: OpId) -> bool {
        let op = &self.graph.ops[op];
        let is_in_scope = op.earliest.is_some_and(|earliest| self.layout.dominates(earliest, self.block));
        is_in_scope && op.results.iter().flatten().all(|&value| self.graph.is_alone_in_cell(value))
    }

    fn group(&mut self) -> Option<()> {
        if self.clause.is_some_and(|(_, size)| size + LARGEST_STEP > CLAUSE_SLOTS) {
            self.close_clause();
        }
        // The predicate does not outlive its clause.
        let end = self.layout.blocks[self.block].end;
        if end == End::Unpredicate && self.clause.is_none() {
            return None;
        }
        self.bundle.clear();
        self.fill_group();
        if self.bundle.is_empty() {
            return self.unblock();
        }
        let (members, weight): (SmallVec<[(OpId, Seat); 5]>, _) = (self.bundle.members().collect(), self.weight());
        self.schedule.tally.clauses += weight * f64::from(self.clause.is_none());
        let clause = self.clause.get_or_insert((self.schedule.steps.next_id(), 0));
        clause.1 += self.bundle.filled() + self.bundle.constants.literals.len().div_ceil(2);
        let (start, filled) = (clause.0, self.bundle.filled() as f64);
        self.count_group(filled);
        let queued = members
            .iter()
            .map(|member| member.0)
            .find(|&op| matches!(self.graph.ops[op].kind, Kind::Lds(row) if row.returns()));
        for &(op, seat) in members.iter().filter(|member| Some(member.0) != queued) {
            self.graph.ops[op].block = self.block;
            self.finish(op, Some(seat.channel));
        }
        let only_predicates = |op: OpId| end.keeps_clause() && self.graph.ops[op].has_flag(Flags::PREDICATE);
        let ends_clause = members.iter().any(|&(op, _)| self.graph.ops[op].ends_clause() && !only_predicates(op));
        self.push(Issue::Group(members), Some(start));
        if let Some(op) = queued {
            self.count_group(1.0);
            self.clause = self.clause.map(|(start, size)| (start, size + 1));
            self.finish(op, None);
            self.push(Issue::Pop(op), Some(start));
        }
        if ends_clause {
            self.close_clause();
        }
        Some(())
    }

    fn count_group(&mut self, filled: f64) {
        let weight = self.weight();
        self.schedule.tally.groups += weight;
        self.schedule.tally.slots += weight * filled;
        self.schedule.squared_fill += weight * filled * filled;
    }

    /// Nothing that is due fits an empty group. Its constants need a new clause, or it needs a move: of its result,
    /// which has no channel that it can write, or of an operand, when too many are in one channel.
    fn unblock(&mut self) -> Option<()> {
        let op = self.next_due()?;
        let mut fresh = Bundle::default();
        if self.clause.is_some() && fresh.add(&self.graph.ops[op], true, || self.request(op)) {
            self.close_clause();
            return Some(());
        }
        let (block, key) = (self.block, self.plan.spare_key(self.graph.ops[op].key.index()));
        if self.request(op).has_seat() {
            let channel = |value| self.graph.cell(value).channel;
            let sharing = |wanted| self.graph.ops[op].reads().filter(|&value| channel(value) == wanted).count();
            let crowded = self.graph.ops[op].reads().max_by_key(|&value| sharing(channel(value)))?;
            let emptiest = (0..4).min_by_key(|&channel| sharing(Some(channel)));
            let source = Arg::Value(crowded);
            let copy = self.graph.interpose(op, source, mov(self.problem), smallvec![source.into()], key, None);
            self.graph.values[copy].channel = emptiest;
            self.ready[block].retain(|&other| other != op);
            self.standings[op].waits = 1;
            self.adopt(op, 0)
        } else {
            let old = self.graph.ops[op].results[0].take()?;
            let (new, users) = (self.graph.result(op, 0), std::mem::take(&mut self.graph.ops[op].successors));
            let copy = self.graph.add_op(mov(self.problem), smallvec![Arg::Value(new).into()], key, block);
            self.graph.link(copy);
            (self.graph.ops[copy].results[0], self.graph.ops[copy].successors, self.graph.values[old].op) =
                (Some(old), users, copy);
            self.adopt(op, 1)
        }
    }

    /// Enrols the newest instruction, which was added beside `sibling` and waits for so many.
    fn adopt(&mut self, sibling: OpId, waits: u32) -> Option<()> {
        let op = self.standings.add(Standing { waits, ..self.standings[sibling] });
        self.schedule.times.push(NEVER);
        self.schedule.births.push(NEVER);
        self.unread.push(1);
        self.enrol(op);
        // Each move makes progress, so this many mean that the instruction cannot be issued at all.
        (self.graph.ops.len() < 4 * self.plan.nudges.len()).then_some(())
    }
}
