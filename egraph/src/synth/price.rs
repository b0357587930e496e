//! How many instructions a term takes under some rules.

use super::{Subject, holes};
use crate::select::si::Work;
use crate::{Budget, Choice, Goal, Selection, saturate};
use radsat_ir::IndexVec;
use radsat_ir::probe::Probe;
use radsat_ir::rule::{Rule, RuleId};
use radsat_isa::Device;

/// As much as `-O2` gives a small program.
const BUDGET: Budget = Budget {
    explore_rounds: 3,
    explore_nodes: 500,
    ..Budget::NO_EXPLORING
};

/// The size of the cheapest tree that covers the subject, if any does.
pub fn price(subject: &Subject, rules: &IndexVec<RuleId, Rule>, device: Device) -> Option<usize> {
    let holes = holes(&subject.pattern).len() as u8;
    let probe = Probe {
        family: device.features().family,
        mode: Default::default(),
        holes,
    };
    let function = probe.function(&subject.pattern, subject.permits);
    let selection = Selection::new(&function, &saturate(&function, rules, device, BUDGET));
    let mut prices: IndexVec<Goal, Option<usize>> = IndexVec::filled(None, selection.goals.len());
    loop {
        let before = prices.clone();
        for (goal, choices) in selection.goals.entries().rev() {
            let total = |choice: &Choice| {
                choice
                    .operands()
                    .iter()
                    .try_fold(own_price(choice), |sum, &operand| {
                        Some(sum + prices[operand]?)
                    })
            };
            prices[goal] = choices.iter().filter_map(total).min();
        }
        if prices == before {
            return selection
                .operands
                .values()
                .flatten()
                .flatten()
                .map(|&root| prices[root])
                .sum();
        }
    }
}

fn own_price(choice: &Choice) -> usize {
    match choice {
        Choice::R600(_) => 1,
        Choice::Si(instruction) => matches!(instruction.work, Work::Alu { .. }).into(),
        _ => 0,
    }
}
