//! Exact search over cover and schedule, for R600-family functions that have no branches.
//!
//! A program's cost follows from its [`Outline`]. The cheapest outline that has not been shown impossible is the lower
//! bound; the search asks about that one until it fits, or until it costs as much as the best code.

mod formula;
mod passing;

pub use formula::Sketch;

use crate::bound::Survey;
use crate::bound::r600::Least;
use crate::bound::task::{Task, Work};
use crate::problem::Problem;
use crate::{Effort, Score, Tally};
use formula::{Answer, Formula, Outline};
use radsat_ir::program::Stmt;
use radsat_isa::Target;

/// Beyond so many facts times groups the solver does not answer in useful time.
const LARGEST: usize = 60_000;

pub struct Exact<'p, 'a> {
    problem: &'p Problem<'a>,
    task: Task,
    least: Least,
    /// For each number of gaps, the fewest groups that may be enough.
    outlines: Vec<Outline>,
    /// The cheapest outline fits, so the bound can rise no further.
    is_settled: bool,
}

impl<'p, 'a> Exact<'p, 'a> {
    /// With branches or loops, the bound stays as it is given.
    pub fn new(survey: &Survey<'p, 'a, Target>, least: Least) -> Self {
        let (problem, body) = (survey.problem, &survey.problem.function.body);
        let (task, is_straight) = (
            survey.task(body, true),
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
        Least {
            tally,
            ..self.least
        }
        .score(self.problem)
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

    pub fn bound(&self) -> Score {
        self.cheapest().map_or_else(
            || self.least.score(self.problem),
            |outline| self.score(outline),
        )
    }

    /// What to ask next, if more work could raise the bound.
    fn question(&self) -> Option<Outline> {
        let sizes = 1..=LARGEST / self.task.subjects.len().max(1);
        self.cheapest()
            .filter(|outline| !self.is_settled && sizes.contains(&outline.groups))
    }

    pub fn is_open(&self) -> bool {
        self.question().is_some()
    }

    /// Raises the bound towards `best`, until one question takes more than so many conflicts. Returns a schedule that
    /// meets the bound, if it finds one.
    pub fn advance(&mut self, best: &Score, conflicts: i32, effort: Effort) -> Option<Sketch> {
        while let Some(asked) = self
            .question()
            .filter(|&it| self.score(it).ranks < best.ranks && !effort.is_late())
        {
            let width = self.problem.target.generation().slots();
            match Formula::new(&self.task, asked, width, effort).solve(conflicts) {
                Answer::Fits(sketch) => {
                    self.is_settled = true;
                    return Some(sketch);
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
