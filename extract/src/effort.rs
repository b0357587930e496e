//! How hard to search, and who is watching.

use crate::gym::{Extractor, Limits};
use std::time::Instant;

/// Some seconds, on a large shader.
const MAXSAT_STEPS: usize = 50_000;

/// Follows a search from outside, and may end it.
pub trait Monitor: Send + Sync + std::panic::RefUnwindSafe + std::fmt::Debug {
    /// The search should end with the best that it has.
    fn is_interrupted(&self) -> bool;
    fn progress(&self, cost: f64, lower_bound: f64);
}

/// Only the deadline and the monitor make the result depend on the machine.
#[derive(Clone, Copy, Debug)]
pub struct Effort<'m> {
    pub extractor: Extractor,
    /// Independent annealing runs; none for the other extractors.
    pub runs: usize,
    /// How many instructions each run may pack, over all its trials.
    pub work: usize,
    /// How often to search again from the best result, with exact search beside that.
    pub rounds: usize,
    /// How many choices one search for a lower bound may visit.
    pub bound_work: usize,
    pub deadline: Option<Instant>,
    pub monitor: Option<&'m dyn Monitor>,
}

impl Effort<'_> {
    pub(crate) fn is_late(self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.monitor.is_some_and(Monitor::is_interrupted)
    }

    pub(crate) fn report(self, cost: f64, lower_bound: f64) {
        self.monitor.inspect(|monitor| monitor.progress(cost, lower_bound));
    }

    /// The limits of the first of so many runs of MaxSAT, which may together take most of the time that is left.
    pub(crate) fn limits(self, runs: usize) -> Limits {
        let (now, share) = (Instant::now(), 0.8 / runs as f64);
        let deadline = self.deadline.map(|deadline| now + deadline.saturating_duration_since(now).mul_f64(share));
        Limits { visits: 200_000, steps: MAXSAT_STEPS, deadline }
    }

    /// The effort of one of the further rounds, each of which is longer than the last, up to a point.
    pub(crate) fn in_round(self, round: usize) -> Self {
        Effort { work: self.work << round.min(4), ..self }
    }
}
