//! From a plan to R600-family code.
//!
//! The stages run for every plan that the search tries, so its price is that of real, legal code:
//! [`elaborate`] makes the plan's instructions and gives each a block; [`coalesce`] decides which values share a
//! register; [`schedule`] packs groups and picks channels; [`allocate`] numbers the registers. Only the best plan goes
//! on to [`emit`].

mod allocate;
mod bundle;
mod coalesce;
mod elaborate;
mod emit;
mod exact;
mod graph;
mod priority;
mod schedule;
pub mod search;

use crate::Score;
use crate::layout::Layout;
use crate::plan::{Key, Plan};
use crate::problem::Problem;
use graph::Graph;
use radsat_isa::r600::code::Program;
use radsat_isa::r600::effects::Bindings;
use radsat_isa::r600::witness::Witness;
use radsat_isa::state::RegisterLimit;
use schedule::Schedule;

/// What a plan comes to.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub score: Score,
    /// The score's, with smaller terms that lead the search across its plateaus.
    pub energy: f64,
    pub registers: u32,
    /// Those beyond the stage's share.
    excess_registers: u32,
    /// The plan's instructions.
    pub keys: Vec<Key>,
}

impl Outcome {
    pub fn beats(&self, other: &Outcome) -> bool {
        (self.excess_registers, &self.score.ranks, self.energy)
            < (other.excess_registers, &other.score.ranks, other.energy)
    }
}

fn pack<'a>(
    problem: &Problem<'a>,
    layout: &Layout<'a>,
    plan: &mut Plan,
) -> Option<(Graph<'a>, Schedule)> {
    let mut graph = elaborate::elaborate(problem, layout, plan)?;
    coalesce::coalesce(problem, layout, plan, &mut graph)?;
    let schedule = schedule::schedule(problem, layout, plan, &mut graph)?;
    Some((graph, schedule))
}

/// `None` if the plan cannot be carried out, or if its energy is sure to be above `limit`. Choices that do not work
/// where they are needed are replaced in the plan.
pub fn evaluate<'a>(
    problem: &Problem<'a>,
    layout: &Layout<'a>,
    plan: &mut Plan,
    limit: f64,
) -> Option<Outcome> {
    let (graph, schedule) = pack(problem, layout, plan)?;
    let (objective, model, tally) = (&problem.objective, &problem.model, &schedule.tally);
    // Fewer slots leave room, and uneven groups are nearer to losing one.
    let guide = model.unit() * (0.06 * tally.slots - 0.004 * schedule.squared_fill);
    if objective.bound(tally, 1).energy + guide > limit {
        return None;
    }
    let registers = allocate::allocate(layout, &graph, &schedule).registers;
    let keys = graph
        .ops
        .iter()
        .filter(|op| op.is_live && !op.is_entry())
        .map(|op| op.key)
        .collect();
    let signature = problem.function.signature;
    let limit = RegisterLimit::of(
        problem.target.chip.name(),
        signature.convention,
        signature.stage,
    );
    let excess_registers = registers.saturating_sub(limit.most.into());
    let outcome = Outcome {
        score: objective.score(tally, registers),
        energy: 0.0,
        registers,
        excess_registers,
        keys,
    };
    // Among programs of one cost, the one with fewer registers wins.
    let thrift = model.register * f64::from(registers.min(model.free_registers));
    Some(Outcome {
        energy: outcome.score.energy
            + guide
            + thrift
            + 100.0 * model.unit() * f64::from(outcome.excess_registers),
        ..outcome
    })
}

pub fn emit<'a>(
    problem: &Problem<'a>,
    layout: &Layout<'a>,
    plan: &mut Plan,
    bindings: Bindings,
) -> Option<(Program, Witness)> {
    let (graph, schedule) = pack(problem, layout, plan)?;
    let allocation = allocate::allocate(layout, &graph, &schedule);
    Some(emit::emit(
        problem,
        layout,
        &graph,
        &schedule,
        &allocation,
        bindings,
    ))
}
