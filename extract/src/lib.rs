//! Cost models, and the search for a cover, a schedule and registers together.
//!
//! A [`Plan`](plan::Plan) holds every decision: a choice for each goal, the shape of each branch, and nudges to the
//! packer. The family's back end turns a plan into legal code and prices it, and the search anneals plans.
//!
//! Internal to radsat: only the `radsat` crate has a stable interface.

pub mod gym;

mod bound;
mod cost;
mod cover;
mod effort;
mod error;
mod layout;
mod meet;
mod plan;
mod problem;
mod r600;
pub mod si;
mod sum;
mod trials;

pub use cost::{CostFunction, CostModel, Measure, ModelError, Objective, PRESETS, Score, Tally};
pub use effort::{Deadline, Effort, Monitor};
pub use error::ExtractError;
pub use r600::search::{Extracted, extract, summed_egraph};
