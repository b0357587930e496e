//! How hard to search, and who is watching.

use crate::gym::{Extractor, Limits};
use std::time::Instant;

/// Some seconds, on a large shader.
const MAXSAT_STEPS: usize = 50_000;
/// The annealing before MaxSAT only gives it a cost to beat, so it is short.
const MAXSAT_VISITS: usize = 200_000;
/// The share of the time that is left that MaxSAT may take. The rest is for the exact search after it.
const MAXSAT_SHARE: f64 = 0.8;

/// Follows a search from outside, and may end it.
pub trait Monitor: Send + Sync + std::panic::RefUnwindSafe + std::fmt::Debug {
    /// The search should end with the best that it has.
    fn is_interrupted(&self) -> bool;
    fn progress(&self, cost: f64, lower_bound: f64);
}

/// When work should end with the best that it has: at a time, or at a monitor's word.
#[derive(Clone, Copy, Debug)]
pub struct Deadline<'m> {
    pub time: Option<Instant>,
    pub monitor: Option<&'m dyn Monitor>,
}

impl Deadline<'_> {
    pub const NEVER: Deadline<'static> = Deadline {
        time: None,
        monitor: None,
    };

    pub fn has_passed(self) -> bool {
        self.time.is_some_and(|time| Instant::now() >= time)
            || self.monitor.is_some_and(Monitor::is_interrupted)
    }
}

/// Only the deadline makes the result depend on the machine.
#[derive(Clone, Copy, Debug)]
pub struct Effort<'m> {
    pub extractor: Extractor,
    /// Independent annealing runs; none for the other extractors.
    pub runs: usize,
    /// The length of each run: about how many instructions it may pack on the R600 family, over all its trials.
    pub work: usize,
    /// How often to search again from the best result, with exact search beside that.
    pub rounds: usize,
    /// How many choices one search for a lower bound may visit.
    pub bound_work: usize,
    /// Otherwise every branch and loop keeps its plainest shape.
    pub shapes_branches: bool,

    pub deadline: Deadline<'m>,
}

impl<'m> Effort<'m> {
    /// Only the greedy start.
    pub(crate) const GREEDY: Effort<'static> = Effort {
        extractor: Extractor::DagGreedy,
        runs: 0,
        work: 0,
        rounds: 0,
        bound_work: 0,
        shapes_branches: true,

        deadline: Deadline::NEVER,
    };

    pub(crate) fn is_late(self) -> bool {
        self.deadline.has_passed()
    }

    pub(crate) fn report(self, cost: f64, lower_bound: f64) {
        self.deadline
            .monitor
            .inspect(|monitor| monitor.progress(cost, lower_bound));
    }

    /// The limits of the first of so many runs of MaxSAT, which may together take most of the time that is left.
    pub(crate) fn limits(self, runs: usize) -> Limits<'m> {
        let (now, share) = (Instant::now(), MAXSAT_SHARE / runs as f64);
        let time = self
            .deadline
            .time
            .map(|time| now + time.saturating_duration_since(now).mul_f64(share));
        Limits {
            visits: MAXSAT_VISITS,
            steps: MAXSAT_STEPS,
            deadline: Deadline {
                time,
                ..self.deadline
            },
        }
    }
}
