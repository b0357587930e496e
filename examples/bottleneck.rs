//! A cost that no file can express: a shader is as slow as its busiest unit.
//!
//! With enough wavefronts in flight, arithmetic and fetches overlap. The time is then the larger of the two and not
//! their sum, so a shader that is bound by its fetches can spend groups to save registers.
//!
//! ```sh
//! cargo run --example bottleneck -- corpus/shaders/blur.frag cypress
//! ```

use radsat::{Cost, CostFunction, CostModel, Error, FunctionReport, Options, Source, Tally};

const GROUP_CYCLES: f64 = 8.0;
const FETCH_CYCLES: f64 = 32.0;
const REGISTER_CYCLES: f64 = 4.0;

struct Bottleneck;

impl CostFunction for Bottleneck {
    fn cost(&self, issued: &Tally, registers: u32, _weighted: f64) -> f64 {
        f64::max(GROUP_CYCLES * issued.groups, FETCH_CYCLES * issued.fetches)
            + REGISTER_CYCLES * f64::from(registers)
    }

    /// This lets radsat bound the cost from below, and stop when it meets the bound.
    fn is_monotone(&self) -> bool {
        true
    }
}

fn compile(source: Source, mut options: Options) -> Result<Vec<FunctionReport>, Error> {
    options.model = Some(CostModel::from(Cost::Cycles).with_function(Bottleneck));
    Ok(radsat::compile(&[source], &options)?.report.functions)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, chip] = &arguments[..] else {
        return Err("usage: bottleneck SHADER CHIP".into());
    };
    compile(Source::load(path)?, Options::new(chip))?
        .iter()
        .for_each(|function| println!("{function}"));
    Ok(())
}
