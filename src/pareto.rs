//! What fewer registers cost.

use crate::{CostModel, Error, Options, Source, pipeline};
use radsat_corpus::results::Tradeoff;

/// Each step takes away at least this share of the registers, which bounds the number of compilations.
const STEP_DIVISOR: u32 = 12;

/// The best that was found for each number of registers, from the fewest up, less what another point beats. Each point
/// is a whole proved compilation, and its cost is the model's without a price on registers.
pub(crate) fn front(sources: &[Source], options: &Options) -> Result<Vec<Tradeoff>, Error> {
    let compile = |model: CostModel| {
        let options = Options {
            model: Some(model),
            ..options.clone()
        };
        let functions = pipeline::compile(sources, &options)?.report.functions;
        Ok(Tradeoff {
            registers: functions
                .iter()
                .map(|it| it.registers.into())
                .fold(0, u32::max),
            cost: functions
                .iter()
                .map(|it| it.cost)
                .fold(0, u64::saturating_add),
        })
    };
    let mut found = under_budgets(
        options.resolved_model().with("weights.register", "0")?,
        compile,
    )?;
    found.sort_by_key(|point| (point.registers, point.cost));
    found.dedup_by(|point, fewer| point.cost >= fewer.cost);
    Ok(found)
}

/// Unlike prices, budgets also reach the points that are not on the front's convex hull.
fn under_budgets(
    model: CostModel,
    compile: impl Fn(CostModel) -> Result<Tradeoff, Error>,
) -> Result<Vec<Tradeoff>, Error> {
    let mut found = vec![compile(model.clone())?];
    let mut registers = found[0].registers;
    while registers > 1 {
        let budget = registers - (registers / STEP_DIVISOR).max(1);
        let point = compile(model.with("occupancy.budget", &budget.to_string())?)?;
        found.push(point);
        if point.registers > budget {
            break;
        }
        registers = point.registers;
    }
    Ok(found)
}
