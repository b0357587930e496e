//! What fewer registers cost.

use crate::{CostModel, Error, FunctionReport, Options, Source, pipeline};
use radsat_corpus::results::Tradeoff;
use radsat_isa::Device;

/// Each step takes away at least this share of the registers, which bounds the number of compilations.
const STEP_DIVISOR: u32 = 12;
/// The weights of a register that are tried on Southern Islands, which allots registers four at a time and prices each
/// at half the weight.
const PRICES: [u64; 6] = [0, 2, 8, 32, 128, 2048];
const ALLOTMENT: u64 = 4;

/// The best that was found for each number of registers, from the fewest up, less what another point beats. Each point
/// is a whole proved compilation, and its cost is the model's without a price on registers.
pub(crate) fn front(sources: &[Source], options: &Options) -> Result<Vec<Tradeoff>, Error> {
    let compile = |model: CostModel, price: u64| {
        let model = Some(model.with("weights.register", &price.to_string())?);
        let functions = pipeline::compile(
            sources,
            &Options {
                model,
                ..options.clone()
            },
        )?
        .report
        .functions;
        let paid = |function: &FunctionReport| {
            price / 2 * u64::from(function.registers).next_multiple_of(ALLOTMENT)
        };
        Ok(Tradeoff {
            registers: functions
                .iter()
                .map(|function| function.registers.into())
                .max()
                .unwrap_or(0),
            cost: functions
                .iter()
                .map(|f| f.cost.saturating_sub(paid(f)))
                .fold(0, u64::saturating_add),
        })
    };
    let mut found = match options.resolved_target()? {
        Device::R600(_) => under_budgets(options.resolved_model(), |model| compile(model, 0))?,
        Device::Si(_) => PRICES
            .iter()
            .map(|&price| compile(options.resolved_model(), price))
            .collect::<Result<_, _>>()?,
    };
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
