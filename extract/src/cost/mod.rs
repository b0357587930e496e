//! What a program costs.
//!
//! A [`CostModel`] is a weighted sum of a [`Tally`]. An [`Objective`] is what the search minimises: that sum, with the
//! weights of single instructions, an order among measures, and perhaps a user's own function.

mod file;
mod objective;

pub use file::{ModelError, PRESETS};
pub use objective::{CostFunction, Measure, Objective, Score};

/// Weights for the things that a program issues. The units are the model's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostModel {
    pub group: f64,
    pub slot: f64,
    /// A slot of literals, which holds two.
    pub literal: f64,
    /// Starting an ALU clause.
    pub clause: f64,
    /// Any other control-flow instruction.
    pub control: f64,
    pub fetch: f64,
    /// A fetch clause's wait. The wavefronts that the registers leave room for share it.
    pub fetch_latency: f64,
    pub byte: f64,
    /// Each register beyond the free ones.
    pub register: f64,
    pub free_registers: u32,
    /// The registers that the wavefronts of a SIMD share, and how many wavefronts it holds at most.
    pub register_pool: u32,
    pub max_wavefronts: u32,
    /// How often a wavefront runs an arm of a branch: when its lanes agree, and when they may not.
    pub uniform_arm: f64,
    pub divergent_arm: f64,
    /// How often a loop's body runs.
    pub trips: f64,
}

/// How much of each thing a program issues, each block weighted by how often the model says that it runs.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    pub groups: f64,
    pub slots: f64,
    /// Slots of literals, which hold two each.
    pub literals: f64,
    /// ALU clauses.
    pub clauses: f64,
    /// Control-flow instructions that start no clause.
    pub controls: f64,
    pub fetches: f64,
    pub fetch_clauses: f64,
    /// The sum of the weights that the model gives to single instructions.
    pub instruction_weights: f64,
    /// The size of all that, with every block counted once.
    pub bytes: f64,
}

impl CostModel {
    /// The weights of the preset `cycles`, for constants that are measured against them.
    pub(crate) const CYCLES: CostModel = CostModel {
        group: 8.0,
        slot: 0.0,
        literal: 0.0,
        clause: 16.0,
        control: 4.0,
        fetch: 8.0,
        fetch_latency: 500.0,
        byte: 0.0,
        register: 1.0,
        free_registers: 7,
        register_pool: 248,
        max_wavefronts: 32,
        uniform_arm: 0.5,
        divergent_arm: 0.75,
        trips: 8.0,
    };

    pub fn wavefronts(&self, registers: u32) -> u32 {
        (self.register_pool / registers.max(1)).clamp(1, self.max_wavefronts)
    }

    pub fn cost(&self, tally: &Tally, registers: u32) -> f64 {
        self.group * tally.groups
            + self.slot * tally.slots
            + self.clause * tally.clauses
            + self.control * (tally.controls + tally.fetch_clauses)
            + self.fetch * tally.fetches
            + self.fetch_latency * tally.fetch_clauses / f64::from(self.wavefronts(registers))
            + self.register * f64::from(registers.saturating_sub(self.free_registers))
            + self.literal * tally.literals
            + self.byte * tally.bytes
            + tally.instruction_weights
    }

    /// What one more instruction costs, if it finds a free slot.
    pub(crate) fn per_slot(&self) -> f64 {
        self.slot + SLOT_BYTES * self.byte
    }

    /// The cost of one group with one instruction, which sets the scale of the search's temperature.
    pub(crate) fn unit(&self) -> f64 {
        Some(self.group + self.per_slot())
            .filter(|&unit| unit > 0.0)
            .unwrap_or(1.0)
    }
}

/// The size of an ALU slot and of a control-flow instruction. A fetch is twice that.
pub(crate) const SLOT_BYTES: f64 = 8.0;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_constant_is_the_preset() {
        assert_eq!(
            Objective::preset("cycles").unwrap().model,
            CostModel::CYCLES
        );
    }
}
