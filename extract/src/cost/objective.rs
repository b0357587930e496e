//! What the search minimises.

use super::file::Settings;
use super::{CostModel, SLOT_BYTES, Tally};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// To the annealer, one unit of a measure outweighs this many of the next.
const TIER: f64 = 100.0;

/// A cost that a model's file cannot express.
///
/// The search calls it for every schedule that it tries, from several threads. The same arguments must give the same
/// result.
pub trait CostFunction: Send + Sync + RefUnwindSafe {
    /// The cost of a program, which must be finite and not negative. `weighted` is what the model's weights make of it;
    /// those still guide the first cover and set the annealer's temperature, so keep to their scale.
    fn cost(&self, issued: &Tally, registers: u32, weighted: f64) -> f64;

    /// Promises that the cost never falls when an argument grows. Without that, the only lower bound is zero.
    fn is_monotone(&self) -> bool {
        false
    }
}

impl fmt::Debug for dyn CostFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("CostFunction")
    }
}

/// One place in a lexicographic order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The weighted sum.
    Cost,
    Groups,
    Slots,
    Literals,
    Clauses,
    Fetches,
    FetchClauses,
    Bytes,
    Registers,
}

#[derive(Clone, Debug)]
pub struct Objective {
    pub model: CostModel,
    pub function: Option<Arc<dyn CostFunction>>,
    /// Those that were read for it.
    pub files: Vec<std::path::PathBuf>,
    pub(super) settings: Settings,
    /// The dotted keys that a user gave, rather than a preset.
    pub(super) given: BTreeSet<String>,
}

/// How good a program is. Scores of one objective compare by their ranks.
#[derive(Clone, Debug)]
pub struct Score {
    /// The registers over the budget, then each measure of the order.
    pub ranks: SmallVec<[f64; 4]>,
    pub cost: f64,
    /// The ranks as one number on the cost's scale, for the annealer.
    pub energy: f64,
}

impl Objective {
    pub(crate) fn register_budget(&self) -> Option<u32> {
        self.settings.occupancy.budget.map(|budget| budget.get())
    }

    /// It may tell counts of registers apart that are granted the same.
    pub(crate) fn counts_single_registers(&self) -> bool {
        self.register_budget().is_some()
            || self.settings.objective.0.contains(&Measure::Registers)
            || self.function.is_some()
    }

    /// It may depend on the slots or the bytes.
    pub(crate) fn sees_size(&self) -> bool {
        self.model.per_slot() > 0.0
            || self.settings.objective.0.len() > 1
            || self.function.is_some()
    }

    pub fn unrolls(&self) -> bool {
        self.settings.flow.unroll
    }

    pub fn weighs_instructions(&self) -> bool {
        !self.settings.instructions.is_empty()
    }

    /// What an instruction costs on top of its slots.
    pub fn instruction_weight(&self, name: &str) -> f64 {
        (self.settings.instructions.get(name)).map_or(0.0, |weight| weight.0)
    }

    /// More of anything never scores better, so the score of a bound on the tally is a bound on the score.
    pub fn is_monotone(&self) -> bool {
        self.function
            .as_ref()
            .is_none_or(|function| function.is_monotone())
    }

    /// Infinite where a user's function breaks its contract.
    pub fn cost(&self, tally: &Tally, registers: u32) -> f64 {
        let weighted = self.model.cost(tally, registers);
        let cost = self.function.as_ref().map_or(weighted, |function| {
            function.cost(tally, registers, weighted)
        });
        if cost >= 0.0 { cost } else { f64::INFINITY }
    }

    pub fn score(&self, tally: &Tally, registers: u32) -> Score {
        self.ranked(tally, registers, self.cost(tally, registers))
    }

    fn ranked(&self, tally: &Tally, registers: u32, cost: f64) -> Score {
        let (order, unit) = (&self.settings.objective.0, self.model.unit());
        let excess = registers.saturating_sub(self.register_budget().unwrap_or(u32::MAX));
        let tiers_above_cost = order
            .iter()
            .take_while(|&&measure| measure != Measure::Cost)
            .count();
        let mut scale = TIER.powi(tiers_above_cost as i32);
        let mut score = Score {
            ranks: SmallVec::new(),
            cost,
            energy: TIER * scale * unit * f64::from(excess),
        };
        score.ranks.push(excess.into());
        for measure in order {
            let (value, price) = match measure {
                Measure::Cost => (cost, 1.0),
                Measure::Groups => (tally.groups, unit),
                Measure::Slots => (tally.slots, unit),
                Measure::Literals => (tally.literals, unit),
                Measure::Clauses => (tally.clauses, unit),
                Measure::Fetches => (tally.fetches, unit),
                Measure::FetchClauses => (tally.fetch_clauses, unit),
                Measure::Bytes => (tally.bytes, unit / SLOT_BYTES),
                Measure::Registers => (registers.into(), unit),
            };
            score.ranks.push(value);
            score.energy += scale * price * value;
            scale /= TIER;
        }
        score
    }

    /// The weights by which covers are chosen before there is a schedule: what a group and a slot add to the energy.
    pub(crate) fn guide(&self) -> CostModel {
        let energy = |tally| self.ranked(&tally, 0, self.model.cost(&tally, 0)).energy;
        let group = energy(Tally {
            groups: 1.0,
            vector_groups: 1.0,
            ..Tally::default()
        });
        CostModel {
            group,
            slot: energy(Tally {
                slots: 1.0,
                bytes: SLOT_BYTES,
                ..Tally::default()
            }),
            byte: 0.0,
            // The turns that wavefronts take are in the price of a group already.
            is_vliw: false,
            ..self.model
        }
    }

    /// A score that no program beats, given the least that any issues.
    pub fn bound(&self, least: &Tally, registers: u32) -> Score {
        self.ranked(
            least,
            registers,
            if self.is_monotone() {
                self.cost(least, registers)
            } else {
                0.0
            },
        )
    }
}
