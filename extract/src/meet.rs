//! Meets goals on demand, from the statements down, for either family.
//!
//! A goal is met by its planned choice where that is in scope, and otherwise by any that is, which then replaces it in
//! the plan. What has been met serves every later demand that it dominates.

use crate::layout::{BlockId, Branch, Layout};
use crate::plan::Cover;
use crate::problem::Problem;
use radsat_egraph::{Choice, Goal};
use radsat_ir::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

/// A goal that has been met, and the highest block in which it can be.
#[derive(Clone, Copy)]
pub struct Met<O> {
    pub operand: O,
    pub earliest: BlockId,
}

#[derive(Clone, Copy)]
enum State<O> {
    Unmet,
    /// It is being met for this block, under so many other demands.
    Open(BlockId, u32),
    Met(Met<O>),
}

pub struct Progress<O> {
    states: IndexVec<Goal, State<O>>,
    /// The goals that no choice meets in a block.
    failures: FxHashSet<(Goal, BlockId)>,
    /// The demands that failed on running into one that is still open, oldest first, and how deep the outermost such one
    /// is. Without them, every path through a cycle of goals that cannot be met would be tried.
    blocked: Vec<(Goal, BlockId)>,
    blockers: FxHashMap<(Goal, BlockId), u32>,
    /// How many demands are open, and the outermost of those that the present one has run into.
    depth: u32,
    outermost: u32,
    fuel: usize,
    /// Only the plan's choices are tried, while finding out which of several branches a merge belongs to.
    is_probing: bool,
}

impl<O: Copy> Progress<O> {
    pub fn new(goals: usize) -> Self {
        Progress {
            states: IndexVec::filled(State::Unmet, goals),
            failures: FxHashSet::default(),
            blocked: Vec::new(),
            blockers: FxHashMap::default(),
            depth: 0,
            outermost: u32::MAX,
            fuel: 20 * goals + 1000,
            is_probing: false,
        }
    }

    /// Forgets the demands that were blocked after the first `older`.
    fn unblock(&mut self, older: usize) -> Vec<(Goal, BlockId)> {
        let demands = self.blocked.split_off(older);
        demands
            .iter()
            .for_each(|demand| _ = self.blockers.remove(demand));
        demands
    }

    /// Records that the demand at `depth` has failed, and with it those that it left blocked in the same block. That is
    /// final unless it ran into a demand that is still open.
    fn fail(&mut self, goal: Goal, block: BlockId, depth: u32, older: usize) {
        let mut failed = self.unblock(older);
        failed.retain(|&(_, other)| other == block);
        failed.push((goal, block));
        if self.outermost >= depth {
            return self.failures.extend(failed);
        }
        self.blockers
            .extend(failed.iter().map(|&demand| (demand, self.outermost)));
        self.blocked.extend(failed);
    }
}

pub trait Meet<'p, 'a: 'p>: Sized {
    type Operand: Copy;
    type Target: 'p;

    fn context(&self) -> (&'p Problem<'a, Self::Target>, &'p Layout<'a>);
    fn progress(&mut self) -> &mut Progress<Self::Operand>;
    fn cover(&mut self) -> &mut Cover;
    /// What is in scope in a block can also be used there.
    fn serves(&self, goal: Goal, met: Met<Self::Operand>, block: BlockId) -> bool;
    /// Makes the instructions of one choice.
    fn realise(&mut self, goal: Goal, choice: usize, block: BlockId) -> Option<Met<Self::Operand>>;
    /// The value that is each of two goals at the end of its arm.
    fn join(&mut self, goal: Goal, arms: [Goal; 2], branch: &Branch) -> Option<Self::Operand>;

    fn demand(&mut self, goal: Goal, block: BlockId) -> Option<Met<Self::Operand>> {
        let ((problem, layout), before) = (self.context(), self.progress().states[goal]);
        if let State::Met(met) = before
            && layout.dominates(met.earliest, block)
            && self.serves(goal, met, block)
        {
            return Some(met);
        }
        let progress = self.progress();
        if progress.failures.contains(&(goal, block)) {
            return None;
        }
        if let Some(&depth) = progress.blockers.get(&(goal, block)) {
            progress.outermost = progress.outermost.min(depth);
            return None;
        }
        // A merge that carries a value out of an arm may need that value in the arm, which is an earlier block.
        if let State::Open(wanted, depth) = before
            && (wanted <= block || layout.dominates(block, wanted))
        {
            progress.outermost = progress.outermost.min(depth);
            return None;
        }
        let (depth, outermost) = (
            progress.depth,
            std::mem::replace(&mut progress.outermost, u32::MAX),
        );
        let older = progress.blocked.len();
        (progress.states[goal], progress.depth) = (State::Open(block, depth), depth + 1);
        let met = problem.has_exits[goal]
            .then(|| leave_arm(self, goal, block, before))
            .flatten();
        let met = met.or_else(|| self.first_working(goal, |this, n| this.realise(goal, n, block)));
        let progress = self.progress();
        progress.states[goal] = met
            .filter(|_| !matches!(before, State::Open(..)))
            .map_or(before, State::Met);
        if met.is_none() && !progress.is_probing {
            progress.fail(goal, block, depth, older);
        } else {
            progress.unblock(older);
        }
        (progress.depth, progress.outermost) = (depth, progress.outermost.min(outermost));
        met
    }

    /// Tries the plan's choice, then merges, then the rest.
    fn first_working<T>(
        &mut self,
        goal: Goal,
        mut attempt: impl FnMut(&mut Self, usize) -> Option<T>,
    ) -> Option<T> {
        let (choices, planned) = (
            self.context().0.choices(goal),
            usize::from(self.cover()[goal]),
        );
        let others = |merges: bool| {
            (0..choices.len()).filter(move |&n| {
                n != planned && matches!(choices[n], Choice::Merge { .. }) == merges
            })
        };
        let order = (planned < choices.len())
            .then_some(planned)
            .into_iter()
            .chain(others(true))
            .chain(others(false));
        for n in order.take(if self.progress().is_probing {
            1
        } else {
            choices.len()
        }) {
            self.progress().fuel = self.progress().fuel.checked_sub(1)?;
            if let Some(result) = attempt(self, n) {
                self.cover()[goal] = n as u16;
                return Some(result);
            }
        }
        None
    }

    fn merge(
        &mut self,
        goal: Goal,
        test: Goal,
        arms: [Goal; 2],
        block: BlockId,
    ) -> Option<Met<Self::Operand>> {
        let (layout, was_probing) = (self.context().1, self.progress().is_probing);
        let branches = layout.branches(test);
        self.progress().is_probing |= branches.len() > 1;
        let mut before = branches
            .iter()
            .filter(|branch| layout.dominates(branch.join, block));
        let met = before.find_map(|branch| {
            Some(Met {
                operand: self.join(goal, arms, branch)?,
                earliest: branch.join,
            })
        });
        self.progress().is_probing = was_probing;
        met
    }
}

/// Meets a goal by its planned choice if that is in scope, or else by merging it out of the arm in which it is.
fn leave_arm<'p, 'a: 'p, M: Meet<'p, 'a>>(
    this: &mut M,
    goal: Goal,
    block: BlockId,
    before: State<M::Operand>,
) -> Option<Met<M::Operand>> {
    let was_probing = std::mem::replace(&mut this.progress().is_probing, true);
    let planned = this.first_working(goal, |this, n| this.realise(goal, n, block));
    this.progress().is_probing = was_probing;
    // An arm's block is earlier than its join, so demanding the goal again there comes to an end.
    let open = std::mem::replace(&mut this.progress().states[goal], before);
    let met = planned.or_else(|| {
        this.context()
            .0
            .exits(goal)
            .find_map(|(test, arms)| this.merge(goal, test, arms, block))
    });
    this.progress().states[goal] = open;
    met
}
