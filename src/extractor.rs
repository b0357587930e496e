//! The choice of extractor.

use clap::ValueEnum;
use radsat_extract::gym;

/// How a cover of the e-graph is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Extractor {
    /// The cheapest tree, as if nothing were shared.
    TreeGreedy,
    /// Greedy, but paying once for what is shared.
    DagGreedy,
    /// Annealing from the greedy cover; for a shader, over the schedule too.
    Annealing,
    /// The least sum of node costs, proved by MaxSAT unless a limit comes first. It does not see the schedule.
    Exact,
}

impl From<Extractor> for gym::Extractor {
    fn from(extractor: Extractor) -> Self {
        match extractor {
            Extractor::TreeGreedy => Self::TreeGreedy,
            Extractor::DagGreedy => Self::DagGreedy,
            Extractor::Annealing => Self::Annealing,
            Extractor::Exact => Self::Exact,
        }
    }
}
