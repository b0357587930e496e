//! The time of R600-family code.

use super::{DIVERGENT_ARM, Time};
use crate::r600::code::{Cf, Control, Program};
use radsat_ir::Index;

/// A group's latency, in cycles. So many wavefronts take turns in the ALU, which is busy for that part of it.
const GROUP_CYCLES: f64 = 8.0;
pub const INTERLEAVED: f64 = 2.0;
/// The texture unit takes a quad each cycle.
const FETCH_CYCLES: f64 = 16.0;
const CLAUSE_LATENCY: f64 = 40.0;
const FETCH_LATENCY: f64 = 500.0;
/// The other stages are taken to hold half of the registers.
const REGISTERS: u32 = 124;
const WAVEFRONTS: u32 = 24;

/// How often each control-flow instruction runs, given how often an arm does and how many trips a loop takes.
pub fn frequencies(program: &Program, arm: f64, trips: f64) -> Vec<f64> {
    // A branch or a loop covers what lies before its target.
    let stretches = program.cf.entries().filter_map(|(at, cf)| {
        let Cf::Control { op, target, .. } = cf else {
            return None;
        };
        let scale = match op {
            Control::Jump | Control::Else => arm,
            Control::LoopStart => trips,
            _ => return None,
        };
        Some((at.index() + 1..target.index(), scale))
    });
    super::frequencies(program.cf.len(), stretches)
}

/// The bytes do not say which branches are uniform, so none is taken to be.
pub fn time(program: &Program) -> Time {
    let (mut time, mut latency) = (Time::default(), 0.0);
    let frequencies = frequencies(program, DIVERGENT_ARM, 1.0);
    for (cf, frequency) in program.cf.iter().zip(frequencies) {
        match cf {
            Cf::Alu(clause) => {
                let cycles = GROUP_CYCLES * clause.groups.len() as f64;
                time.alu += frequency * cycles / INTERLEAVED;
                latency += frequency * (cycles + CLAUSE_LATENCY);
            }
            Cf::Fetch { fetches, .. } => {
                let cycles = FETCH_CYCLES * fetches.len() as f64;
                time.fetch += frequency * cycles;
                latency += frequency * (cycles + FETCH_LATENCY);
            }
            _ => {}
        }
    }
    let wavefronts = (REGISTERS / u32::from(program.registers())).clamp(1, WAVEFRONTS);
    Time {
        wait: latency / f64::from(wavefronts),
        ..time
    }
}
