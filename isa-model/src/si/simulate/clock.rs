//! How long a wavefront takes by itself: the issue time of each instruction, and its stalls at `s_waitcnt`.

use crate::si::Chip;
use crate::si::code::{Field, Inst};
use crate::si::format::Format;
use crate::si::hazard::{Counter, Wait};

/// A taken branch, in units of four cycles.
const TAKEN_BRANCH: u64 = 5;

#[derive(Default)]
pub struct Clock {
    now: u64,
    /// When each event of each counter ends.
    ends: [Vec<u64>; 3],
}

impl Clock {
    pub fn issue(&mut self, inst: &Inst, chip: &Chip, is_taken: bool) {
        self.now += if is_taken {
            TAKEN_BRANCH
        } else {
            inst.row.units(chip).into()
        };
        if let Some((counter, latency)) = inst.format.latency() {
            self.ends[counter as usize].push(self.now + u64::from(latency));
        }
        if inst.is("s_nop") {
            self.now += u64::from(inst[Field::Offset] % 8);
        }
        for counter in Counter::ALL.into_iter().filter(|_| inst.is("s_waitcnt")) {
            let (Some(count), ends) = (
                Wait::decode(inst[Field::Offset]).on(counter),
                &mut self.ends[counter as usize],
            ) else {
                continue;
            };
            self.now = ends
                .drain(..ends.len().saturating_sub(count.into()))
                .fold(self.now, u64::max);
        }
    }

    pub fn cycles(&self) -> u64 {
        4 * self.now
    }
}

impl Format {
    /// The counter of its instructions, and the latency that LLVM assumes for them, in units of four cycles.
    pub fn latency(self) -> Option<(Counter, u32)> {
        match self {
            Format::Smrd | Format::Ds => Some((Counter::Lgkm, 5)),
            Format::Exp => Some((Counter::Exp, 4)),
            _ => self.is_vector_memory().then_some((Counter::Vm, 80)),
        }
    }
}
