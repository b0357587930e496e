//! What each choice takes of a SIMD, and what that costs.
//!
//! Issue time is counted in *units* of four cycles, and size in words. A cost model's group is two units, as on the
//! R600 family, and its slot two words.

use super::Problem;
use crate::problem::{Demand, Unit};
use crate::{CostModel, Objective};
use radsat_egraph::si::{Instruction, Work};
use radsat_egraph::{Choice, Goal};
use radsat_isa::si::Chip;
use radsat_isa::si::code::Code;
use radsat_isa::si::format::Format;
use radsat_isa::si::table::{Flags, Row};
use rustc_hash::FxHashMap;

/// What a word adds to the annealer's price whatever the model, so that the shorter of two equal choices wins.
const WORD_BIAS: f64 = 0.02;
/// The copies, in instructions, that an operand in a pair of registers is expected to need, and a 64-bit address.
const PAIR_COPIES: f64 = 0.4;
const ADDRESS_COPIES: f64 = 0.1;

/// The cost of an instruction that has so many words, and issues in the time of so many plain vector ones.
pub fn issue_cost(model: &CostModel, units: f64, words: usize) -> f64 {
    (model.group * units + model.per_slot() * words as f64) / 2.0
}

/// Selection uses the bitwise rows of two words only on lane masks, which are one value.
fn has_pairs(row: &Row) -> bool {
    !row.flags.contains(Flags::BITWISE)
}

pub fn demands<'s>(
    chip: &'static Chip,
    objective: &'s Objective,
) -> impl FnMut(&'s Choice) -> Demand {
    #[expect(
        clippy::mutable_key_type,
        reason = "what a row remembers is no part of its hash"
    )]
    let mut numbers = FxHashMap::default();
    move |choice| {
        let Choice::Si(Instruction {
            work: work @ Work::Alu { row, .. },
            operands,
            ..
        }) = choice
        else {
            return Demand::default();
        };
        let next = numbers.len() as u32;
        Demand {
            slots: row.units(chip),
            unit: if row.format.is_scalar_alu() {
                Unit::Scalar
            } else {
                Unit::Vector
            },
            shared: Some(*numbers.entry((work, &operands[..])).or_insert(next)),
            has_results: has_pairs(row) && row.results.first().is_some_and(|it| it.terms() > 1),
            weight: objective.instruction_weight(&row.name),
            ..Demand::default()
        }
    }
}

/// The words that an ALU instruction or a modifier is likely to add, and the copies. A modifier needs the long encoding.
fn expected(problem: &Problem, choice: &Choice) -> (usize, f64) {
    let is_literal = |&goal: &Goal| match problem.choices(goal) {
        &[Choice::Const(bits)] => Code::inline(&[bits]).is_none(),
        _ => false,
    };
    match choice {
        Choice::Neg(_) | Choice::Abs(_) => (1, 0.0),
        Choice::Si(Instruction { work, operands, .. }) => match *work {
            Work::Alu { row, clamp, omod } => {
                let is_long = row.format == Format::Vop3 || clamp || omod > 0;
                let words = 1 + usize::from(is_long || operands.iter().any(is_literal));
                let pairs = (row.operands.iter()).filter(|kind| has_pairs(row) && kind.terms() > 1);
                (words, PAIR_COPIES * pairs.count() as f64)
            }
            Work::Buffer { addr64, .. } => (0, ADDRESS_COPIES * f64::from(addr64)),
            _ => (0, 0.0),
        },
        _ => (0, 0.0),
    }
}

/// In the model's units. An effect's form is one instruction, which is taken to be long.
pub fn price(problem: &Problem, choice: &Choice, demand: &Demand) -> f64 {
    match choice {
        Choice::Si(_) if demand.slots == 0 => issue_cost(&problem.guide, 1.0, 2),
        _ => issue_cost(
            &problem.guide,
            problem.issue_slots(demand),
            expected(problem, choice).0,
        ),
    }
}

/// What a choice adds, in plain instructions, with what it may need besides.
pub fn relative_price(problem: &Problem, choice: &Choice, demand: &Demand) -> f64 {
    let (words, copies) = expected(problem, choice);
    let cost = issue_cost(&problem.guide, problem.issue_slots(demand), words) + demand.weight;
    (cost + WORD_BIAS * words as f64) / (problem.guide.unit() / 2.0) + copies
}
