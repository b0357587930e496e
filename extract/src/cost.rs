//! What a program costs.

/// The registers that the wavefronts of a SIMD share, and how many wavefronts it holds at most.
const REGISTER_POOL: u32 = 248;
const MAX_WAVEFRONTS: u32 = 32;

/// Weights for the things that a program issues. The units are the model's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostModel {
    pub group: f64,
    pub slot: f64,
    /// Starting an ALU clause.
    pub clause: f64,
    /// Any other control-flow instruction.
    pub control: f64,
    pub fetch: f64,
    /// A fetch clause's wait. The wavefronts that the registers leave room for share it.
    pub fetch_latency: f64,
    pub register: f64,
    /// How often a wavefront runs an arm of a branch: when its lanes agree, and when they may not.
    pub uniform_arm: f64,
    pub divergent_arm: f64,
    /// How often a loop's body runs.
    pub trips: f64,
}

/// How much of each thing is issued, weighted by how often its block runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub groups: f64,
    pub slots: f64,
    pub clauses: f64,
    pub controls: f64,
    pub fetches: f64,
    pub fetch_clauses: f64,
}

impl CostModel {
    /// Cycles of one wavefront. A group's eight are documented; the rest are estimates, between the extremes that the
    /// sources give.
    pub const CYCLES: CostModel = CostModel {
        group: 8.0,
        slot: 0.0,
        clause: 16.0,
        control: 4.0,
        fetch: 8.0,
        fetch_latency: 500.0,
        register: 1.0,
        uniform_arm: 0.5,
        divergent_arm: 0.75,
        trips: 8.0,
    };

    /// Bytes of code, literals aside.
    pub const SIZE: CostModel = CostModel {
        group: 0.0,
        slot: 8.0,
        clause: 8.0,
        control: 8.0,
        fetch: 16.0,
        fetch_latency: 0.0,
        register: 0.0,
        uniform_arm: 1.0,
        divergent_arm: 1.0,
        trips: 1.0,
    };

    /// Cycles, with a register worth sixteen groups.
    pub const REGISTERS: CostModel = CostModel { register: 128.0, ..CostModel::CYCLES };

    pub fn cost(&self, tally: &Tally, registers: u32) -> f64 {
        let wavefronts = (REGISTER_POOL / registers.max(1)).clamp(1, MAX_WAVEFRONTS);
        self.group * tally.groups
            + self.slot * tally.slots
            + self.clause * tally.clauses
            + self.control * (tally.controls + tally.fetch_clauses)
            + self.fetch * tally.fetches
            + self.fetch_latency * tally.fetch_clauses / f64::from(wavefronts)
            + self.register * f64::from(registers)
    }

    /// The cost of one group with one instruction, which sets the scale of the search's temperature.
    pub(crate) fn unit(&self) -> f64 {
        self.group + self.slot
    }
}
