//! Where a compilation's time goes: by stage, and by rule.

use crate::Options;
use itertools::Itertools;
use radsat_egraph::RuleWork;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Read,
    Saturate,
    Select,
    Search,
    Replay,
    Prove,
    Check,
}

impl Stage {
    pub const ALL: [Stage; 7] = [
        Stage::Read,
        Stage::Saturate,
        Stage::Select,
        Stage::Search,
        Stage::Replay,
        Stage::Prove,
        Stage::Check,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Sums over all the functions that are compiled with it.
#[derive(Debug, Default)]
pub struct Profile {
    stages: Mutex<BTreeMap<Stage, Duration>>,
    rules: Mutex<BTreeMap<String, RuleWork>>,
}

/// Has compilations with these options add to a new profile.
pub fn profiled(options: &mut Options) -> Arc<Profile> {
    options.profile.insert(Arc::default()).clone()
}

/// A sum is still of use after a panic.
fn open<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Profile {
    pub fn time(&self, stage: Stage) -> Duration {
        open(&self.stages).get(&stage).copied().unwrap_or_default()
    }

    pub(crate) fn measure<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        *open(&self.stages).entry(stage).or_default() += start.elapsed();
        result
    }

    pub(crate) fn add_rule(&self, name: &str, work: RuleWork) {
        if work != RuleWork::default() {
            *open(&self.rules).entry(name.into()).or_default() += work;
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let milliseconds = |time: Duration| 1e3 * time.as_secs_f64();
        writeln!(f, "{:32} {:>9}", "stage", "ms")?;
        for stage in Stage::ALL {
            writeln!(
                f,
                "{:32} {:9.2}",
                stage.name(),
                milliseconds(self.time(stage))
            )?;
        }
        writeln!(
            f,
            "\n{:32} {:>9} {:>8} {:>8} {:>8}",
            "rule", "ms", "matches", "applied", "nodes"
        )?;
        for (name, work) in open(&self.rules)
            .iter()
            .sorted_by_key(|entry| std::cmp::Reverse(entry.1.time))
        {
            let RuleWork {
                matches,
                applied,
                nodes,
                time,
            } = *work;
            writeln!(
                f,
                "{name:32} {:9.2} {matches:8} {applied:8} {nodes:8}",
                milliseconds(time)
            )?;
        }
        Ok(())
    }
}
