//! Exact search over cover and schedule, for R600-family functions that have no branches.
//!
//! A program's cost follows from its [`Outline`]. The cheapest outline that has not been shown impossible is the lower
//! bound; the search asks about that one until it fits, or until it costs as much as the best code.

mod aliases;
mod formula;

use super::Problem;
use super::plan::{Key, Plan, Tuning};
use super::priority::GROUP;
use crate::bound::task::{Task, Work};
use crate::bound::{LowerBound, Relaxation};
use crate::search::{Candidate, ExactSearch};
use crate::{Effort, Score, Tally};
use formula::{Answer, Formula, Outline, Solution};
use radsat_ir::Index;
use radsat_ir::program::Stmt;
use radsat_isa::Target;

/// Beyond so many facts times groups the solver does not answer in useful time.
const LARGEST: usize = 60_000;
/// How many conflicts one question may take in the first round. Each round doubles that, so many times.
const FIRST_CONFLICTS: i32 = 10_000;
const DOUBLINGS: usize = 10;
/// The priority that an instruction of a solution loses for each group before its own, which outweighs its height.
const GROUP_PRIORITY: i16 = 3 * GROUP as i16;
/// Later groups are not told apart, so that a priority fits its field.
const LAST_GROUP: usize = 500;

pub struct Exact<'p, 'a> {
    problem: &'p Problem<'a>,
    task: Task,
    least: LowerBound,
    /// For each number of gaps, the fewest groups that may be enough.
    outlines: Vec<Outline>,
    /// The cheapest outline fits, so the bound can rise no further.
    is_settled: bool,
}

impl<'p, 'a> Exact<'p, 'a> {
    /// With branches or loops, the bound stays as it is given.
    pub fn new(relaxation: &Relaxation<'p, 'a, Target>, least: LowerBound) -> Self {
        let (problem, body) = (relaxation.problem, &relaxation.problem.function.body);
        let (task, is_straight) = (
            relaxation.task(body, true),
            body.iter().all(|stmt| matches!(stmt, Stmt::Effect(_))),
        );
        let fetches = task
            .actions
            .iter()
            .filter(|action| matches!(action.work, Work::Fetch(_)))
            .count();
        let outline = |(inner_gaps, outer_gaps)| Outline {
            groups: least.tally.groups as usize,
            inner_gaps,
            outer_gaps,
        };
        let gaps = itertools::iproduct!(0..=fetches, 0..=2)
            .filter(|(inner, outer)| inner + outer <= fetches);
        let outlines = gaps.filter(|_| is_straight).map(outline).collect();
        Exact {
            problem,
            task,
            least,
            outlines,
            is_settled: false,
        }
    }

    fn score(&self, outline: Outline) -> Score {
        let tally = Tally {
            groups: outline.groups as f64,
            clauses: self
                .least
                .tally
                .clauses
                .max((outline.groups.min(1) + outline.inner_gaps) as f64),
            fetch_clauses: self
                .least
                .tally
                .fetch_clauses
                .max((outline.inner_gaps + outline.outer_gaps) as f64),
            ..self.least.tally
        };
        LowerBound {
            tally,
            ..self.least
        }
        .score(&self.problem.objective)
    }

    /// Among equals, the one with the most gaps, which is the likeliest to fit.
    fn cheapest(&self) -> Option<Outline> {
        self.outlines.iter().copied().reduce(|a, b| {
            if self.score(a).ranks < self.score(b).ranks {
                a
            } else {
                b
            }
        })
    }

    /// What to ask next, if more work could raise the bound.
    fn question(&self) -> Option<Outline> {
        let sizes = 1..=LARGEST / self.task.subjects.len().max(1);
        self.cheapest()
            .filter(|outline| !self.is_settled && sizes.contains(&outline.groups))
    }

    /// The plan of a solution's cover, which is packed in the order of its groups.
    fn plan(best: &Plan, solution: Solution) -> Plan {
        let (mut cover, mut tuning) = (best.cover.clone(), Tuning::new(best.cover.len()));
        for assigned in solution {
            let nudge = &mut tuning.nudges[Key::new(assigned.goal.index())];
            nudge.priority = -GROUP_PRIORITY * assigned.group.unwrap_or(0).min(LAST_GROUP) as i16;
            nudge.is_early = assigned.is_early;
            cover[assigned.goal] = assigned.choice;
        }
        Plan { cover, tuning }
    }
}

impl ExactSearch<Target> for Exact<'_, '_> {
    fn bound(&self) -> Score {
        self.cheapest().map_or_else(
            || self.least.score(&self.problem.objective),
            |outline| self.score(outline),
        )
    }

    fn is_open(&self) -> bool {
        self.question().is_some()
    }

    fn advance(&mut self, best: &Candidate<Target>, round: usize, effort: Effort) -> Option<Plan> {
        let conflicts = FIRST_CONFLICTS << round.min(DOUBLINGS);
        while let Some(asked) = self
            .question()
            .filter(|&it| self.score(it).ranks < best.score.ranks && !effort.is_late())
        {
            let width = self.problem.target.generation().slots();
            match Formula::new(&self.task, asked, width, effort).solve(conflicts) {
                Answer::Fits(solution) => {
                    self.is_settled = true;
                    return Some(Exact::plan(&best.plan, solution));
                }
                Answer::Impossible => {
                    let is_tighter = |it: &&mut Outline| {
                        it.inner_gaps <= asked.inner_gaps && it.outer_gaps <= asked.outer_gaps
                    };
                    self.outlines
                        .iter_mut()
                        .filter(is_tighter)
                        .for_each(|it| it.groups = it.groups.max(asked.groups + 1));
                }
                Answer::Unknown => break,
            }
        }
        None
    }
}
