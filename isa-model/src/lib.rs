//! Instruction tables with their meaning, legality, encodings, containers and the simulator.
//!
//! Internal to radsat: only the `radsat` crate has a stable interface.

pub mod assumption;
pub mod chip;
pub mod elf;
pub mod r600;

pub use assumption::Assumed;
pub use chip::{Chip, Generation, Target};
