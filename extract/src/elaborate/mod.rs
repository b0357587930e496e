//! Elaboration, for either family: makes the operations that a cover asks for, on demand from the statements down.
//!
//! A goal is met by its planned choice where that is in scope, and otherwise by any that is, which then replaces it in
//! the plan. What has been met serves every later demand that it dominates. A family says how to make each kind of
//! operation, in its own graph, and [`place`] then gives each a block.

mod place;
mod progress;

pub use place::{Placement, place};
pub use progress::Progress;

use crate::cover::Cover;
use crate::layout::{BlockId, Branch, Layout};
use crate::problem::{Definition, Problem};
use progress::State;
use radsat_egraph::{Choice, Goal, Obstacle};
use radsat_ir::Var;
use radsat_ir::program::{Effect, StmtId};

/// What an operation reads, under its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand<A> {
    pub arg: A,
    pub neg: bool,
    pub abs: bool,
}

impl<A> From<A> for Operand<A> {
    fn from(arg: A) -> Self {
        Operand {
            arg,
            neg: false,
            abs: false,
        }
    }
}

/// A goal that has been met, and the highest block in which it can be.
#[derive(Clone, Copy)]
pub struct Met<A> {
    pub operand: Operand<A>,
    pub earliest: BlockId,
}

impl<A> Met<A> {
    pub fn anywhere(arg: A) -> Self {
        Met {
            operand: arg.into(),
            earliest: Layout::ENTRY,
        }
    }
}

/// The operations of a family. [`Elaborate`] decides which to make.
pub trait Operations<'p, 'a: 'p>: Sized {
    type Arg: Copy;
    type Op: Copy;
    type Target: 'p;

    fn context(&self) -> (&'p Problem<'a, Self::Target>, &'p Layout<'a>);
    fn progress(&mut self) -> &mut Progress<Self::Arg, Self::Op>;
    fn cover(&mut self) -> &mut Cover;

    /// What has met a goal may be shared with a further user.
    fn is_shared(&self, _: Goal, _: Met<Self::Arg>) -> bool {
        true
    }
    /// A goal's register, written in one block, still has its value in one that this dominates.
    fn lasts(&self, _: Goal, _written: BlockId, _read: BlockId) -> bool {
        true
    }
    /// Meets a goal by its choice `n`, which is a constant, an input or an instruction.
    fn compute(&mut self, goal: Goal, n: usize, block: BlockId) -> Option<Met<Self::Arg>>;
    /// Hears of each goal that a choice has met.
    fn note(&mut self, _goal: Goal, _met: Met<Self::Arg>) {}

    /// An effect's operation, which is made only once.
    fn perform(&mut self, effect: &'a Effect) -> Option<Self::Op>;
    /// The operation that the end of a block branches on.
    fn test(&mut self, goal: Goal, block: BlockId) -> Option<Self::Op>;
    /// An operation must run whether or not a result is used.
    fn keep(&mut self, op: Self::Op);

    /// A copy in `block` of a goal that a merge takes at the end of `exit`.
    fn copy(&mut self, goal: Goal, block: BlockId, exit: BlockId) -> Option<Operand<Self::Arg>>;
    /// A merge at the start of a block, as yet without operands. That of a loop holds one of its variables.
    fn phi(&mut self, goal: Goal, block: BlockId, carried: Option<(Var, StmtId)>) -> Self::Op;
    fn feed(&mut self, phi: Self::Op, copies: [Operand<Self::Arg>; 2]);
    /// Meets a goal by a word of the results of an effect or a merge, whose block is `home`.
    fn result(&mut self, goal: Goal, op: Self::Op, word: usize, home: BlockId) -> Met<Self::Arg>;
}

impl<'p, 'a: 'p, T: Operations<'p, 'a>> Elaborate<'p, 'a> for T {}

pub trait Elaborate<'p, 'a: 'p>: Operations<'p, 'a> {
    /// Makes all that the function's statements need.
    fn statements(&mut self) -> Option<()> {
        let (problem, layout) = self.context();
        for (id, block) in layout.blocks.entries() {
            for effect in block.effects.iter().filter(|effect| !effect.is_removable()) {
                let op = problem.attempt(Obstacle::Statement(effect.id), self.perform(effect))?;
                self.keep(op);
            }
            if let Some(test) = block.end.test() {
                let op = problem.attempt(Obstacle::Test(test), self.test(test, id))?;
                self.keep(op);
            }
        }
        while let Some(var) = self.progress().unfed.pop() {
            let Some(Definition::Carried(id, [first, next])) = problem.definitions[var] else {
                unreachable!("it is carried")
            };
            let cycle = layout.cycles[&id];
            let first = self.copy(first, cycle.before, cycle.before);
            let next = self.copy(next, cycle.update, cycle.last);
            let copies = problem.attempt(Obstacle::Statement(id), first.zip(next))?;
            let phi = self.progress().carried[&var];
            self.feed(phi, copies.into());
        }
        Some(())
    }

    fn demand(&mut self, goal: Goal, block: BlockId) -> Option<Met<Self::Arg>> {
        let (problem, layout) = self.context();
        let state = self.progress().states[goal];
        let cycle = match state {
            State::Met(met)
                if layout.dominates(met.earliest, block)
                    && self.lasts(goal, met.earliest, block)
                    && self.is_shared(goal, met) =>
            {
                return Some(met);
            }
            // A merge that carries a value out of an arm may need that value in the arm, which is an earlier block.
            State::Open(wanted, depth) if wanted <= block || layout.dominates(block, wanted) => {
                Some(depth)
            }
            _ => None,
        };
        let frame = self.progress().open((goal, block), cycle)?;
        let left = problem.has_exits[goal].then(|| self.leave_arm(goal, block, frame.before));
        let met = left.flatten().or_else(|| self.meet(goal, block));
        self.progress().close((goal, block), frame, met);
        met
    }

    /// Tries the plan's choice, then merges, then the rest.
    fn first_working<T>(
        &mut self,
        goal: Goal,
        mut attempt: impl FnMut(&mut Self, usize) -> Option<T>,
    ) -> Option<T> {
        let choices = self.context().0.choices(goal);
        let planned = usize::from(self.cover()[goal]);
        let is_merge = |n: usize| matches!(choices[n], Choice::Merge { .. });
        let others = if self.progress().is_probing {
            0..0
        } else {
            0..choices.len()
        };
        let others = others.filter(|&n| n != planned);
        let order = ((planned < choices.len()).then_some(planned).into_iter())
            .chain(others.clone().filter(|&n| is_merge(n)))
            .chain(others.filter(|&n| !is_merge(n)));
        for n in order {
            self.progress().fuel = self.progress().fuel.checked_sub(1)?;
            if let Some(result) = attempt(self, n) {
                self.cover()[goal] = n as u16;
                return Some(result);
            }
        }
        None
    }

    /// Meets a goal anew, by the first of its choices that works.
    fn meet(&mut self, goal: Goal, block: BlockId) -> Option<Met<Self::Arg>> {
        self.first_working(goal, |this, n| {
            let choice = &this.context().0.choices(goal)[n];
            let mut met = match *choice {
                Choice::Var(var) => this.variable(goal, var, block),
                Choice::Merge { test, arms } => this.merge(goal, test, arms, block),
                Choice::Same(other)
                | Choice::Offset(other, _)
                | Choice::Neg(other)
                | Choice::Abs(other) => this.demand(other, block),
                _ => this.compute(goal, n, block),
            }?;
            met.operand.neg |= matches!(choice, Choice::Neg(_));
            met.operand.abs |= matches!(choice, Choice::Abs(_));
            this.note(goal, met);
            Some(met)
        })
    }

    fn variable(&mut self, goal: Goal, var: Var, block: BlockId) -> Option<Met<Self::Arg>> {
        let (problem, layout) = self.context();
        let definition = problem.definitions[var]?;
        let home = Some(layout.home(definition)).filter(|&home| layout.dominates(home, block))?;
        let (op, word) = match (definition, self.progress().carried.get(&var).copied()) {
            (Definition::Result(effect, word), _) => (self.perform(effect)?, word),
            (Definition::Carried(..), Some(phi)) => (phi, 0),
            (Definition::Carried(id, _), None) => {
                let phi = self.phi(goal, home, Some((var, id)));
                self.progress().carried.insert(var, phi);
                self.progress().unfed.push(var);
                (phi, 0)
            }
        };
        Some(self.result(goal, op, word, home))
    }

    /// Meets a goal by what the arms of a branch on `test` leave in one register.
    fn merge(
        &mut self,
        goal: Goal,
        test: Goal,
        arms: [Goal; 2],
        block: BlockId,
    ) -> Option<Met<Self::Arg>> {
        let (layout, was_probing) = (self.context().1, self.progress().is_probing);
        let branches = layout.branches(test);
        let attempt = |this: &mut Self, branch| this.merge_at(goal, branch, arms, block);
        if let [only] = branches {
            return attempt(self, only);
        }
        // The plan's choices are tried in each branch first, since a replacement would be made to suit the wrong one.
        let in_time = &branches[self.first_in_time(branches, arms)..];
        self.progress().is_probing = true;
        let planned = in_time.iter().find_map(|branch| attempt(self, branch));
        self.progress().is_probing = was_probing;
        let mut last_resorts = branches.iter().rev().filter(|_| !was_probing);
        planned.or_else(|| last_resorts.find_map(|branch| attempt(self, branch)))
    }

    fn merge_at(
        &mut self,
        goal: Goal,
        branch: &Branch,
        arms: [Goal; 2],
        block: BlockId,
    ) -> Option<Met<Self::Arg>> {
        let layout = self.context().1;
        (layout.dominates(branch.join, block) && self.lasts(goal, branch.join, block))
            .then_some(())?;
        let mut copy = |n: usize| self.copy(arms[n], branch.arms[n], branch.arms[n]);
        let copies = [copy(0)?, copy(1)?];
        let phi = self.phi(goal, branch.join, None);
        self.feed(phi, copies);
        Some(self.result(goal, phi, 0, branch.join))
    }

    /// The place of the first of some branches that is late enough for the planned choices of what it would merge.
    fn first_in_time(&mut self, branches: &[Branch], arms: [Goal; 2]) -> usize {
        if branches.len() < 2 {
            return 0;
        }
        let [first, second] = arms.map(|arm| self.begins(arm));
        let is_in_time = |it: &Branch| first <= it.arms[0] && second <= it.arms[1];
        branches.iter().position(is_in_time).unwrap_or(0)
    }

    /// No block before this one can have a goal by the plan's choices.
    fn begins(&mut self, goal: Goal) -> BlockId {
        let (problem, layout) = self.context();
        if let Some(&known) = self.progress().begins.get(&goal) {
            return known;
        }
        // The plan may have a cycle.
        self.progress().begins.insert(goal, Layout::ENTRY);
        let choice = problem.choices(goal).get(usize::from(self.cover()[goal]));
        let block = match choice {
            Some(&Choice::Var(var)) => problem.definitions[var].map(|it| layout.home(it)),
            Some(&Choice::Merge { test, arms }) => {
                let branches = layout.branches(test);
                branches
                    .get(self.first_in_time(branches, arms))
                    .map(|it| it.join)
            }
            Some(choice) => choice.operands().iter().map(|&it| self.begins(it)).max(),
            None => None,
        };
        let block = block.unwrap_or(Layout::ENTRY);
        self.progress().begins.insert(goal, block);
        block
    }

    /// Meets a goal by its planned choice if that is in scope, or else by merging it out of the arm in which it is.
    fn leave_arm(
        &mut self,
        goal: Goal,
        block: BlockId,
        before: State<Self::Arg>,
    ) -> Option<Met<Self::Arg>> {
        let was_probing = std::mem::replace(&mut self.progress().is_probing, true);
        let planned = self.meet(goal, block);
        self.progress().is_probing = was_probing;
        // An arm's block is earlier than its join, so demanding the goal again there comes to an end.
        let open = std::mem::replace(&mut self.progress().states[goal], before);
        let mut exits = self.context().0.exits(goal);
        let met =
            planned.or_else(|| exits.find_map(|(test, arms)| self.merge(goal, test, arms, block)));
        self.progress().states[goal] = open;
        met
    }
}
