//! Puts in the waits and the wait states that each instruction needs.
//!
//! A wait that is needed anyway also takes in the loads that will have arrived by then, or so soon after that a second
//! `s_waitcnt` would take longer to issue than the other wavefronts take to hide the stall.

use super::{Item, Items};
use crate::layout::BlockId;
use radsat_ir::Index;
use radsat_isa::si::Chip;
use radsat_isa::si::code::{Field, Inst};
use radsat_isa::si::hazard::{Counter, InFlight, Wait};
use std::collections::VecDeque;

/// The texture unit takes a quad of a wavefront each cycle, so loads arrive at least this many units apart.
const LOAD_SPACING: u32 = 4;
/// The longest stall that is worth one instruction, in units.
const PATIENCE: u32 = 4;

struct Pass<'c> {
    chip: &'c Chip,
    /// `None` where nothing leads.
    flight: Option<InFlight>,
    now: u32,
    /// When the outstanding events of each counter are expected to end, and whether anything will want their results.
    ends: [VecDeque<(u32, bool)>; 3],
    out: Vec<(Item, BlockId, u32)>,
}

/// Each item also gets the time for which it stalls.
pub fn insert(items: Items, labels: usize, chip: &Chip) -> Vec<(Item, BlockId, u32)> {
    let mut arrivals: Vec<Option<InFlight>> = vec![None; labels];
    // What a loop leaves in flight is only known at its end, so the passes repeat until they agree.
    loop {
        let mut pass = Pass {
            chip,
            flight: Some(InFlight::default()),
            now: 0,
            ends: Default::default(),
            out: Vec::new(),
        };
        if pass.run(&items, &mut arrivals) {
            return pass.out;
        }
    }
}

fn arrive(state: &mut Option<InFlight>, other: Option<&InFlight>) -> bool {
    other.is_some_and(|other| {
        state.is_none() | state.get_or_insert_with(|| other.clone()).join(other)
    })
}

impl Pass<'_> {
    /// Returns whether every label was passed knowing all that can be in flight there.
    fn run(&mut self, items: &Items, arrivals: &mut [Option<InFlight>]) -> bool {
        let (mut is_passed, mut is_settled, mut fence) = (vec![false; arrivals.len()], true, 0);
        let mut notes = Vec::new();
        for (at, (item, block)) in items.iter().enumerate() {
            match item {
                Item::Inst(inst, target) => {
                    let inst = Inst::clone(inst).with(Field::Fence, std::mem::take(&mut fence));
                    self.prepare(&inst, *block);
                    self.out.append(&mut notes);
                    self.issue(inst.clone(), *target, *block, 0);
                    if let Some(label) = target.map(Index::index) {
                        is_settled &= !(arrive(&mut arrivals[label], self.flight.as_ref())
                            && is_passed[label]);
                    }
                    self.flight
                        .take_if(|_| inst.ends_program() || inst.is("s_branch"));
                }
                Item::Label(label) => {
                    self.out.append(&mut notes);
                    self.out.push((item.clone(), *block, 0));
                    arrive(&mut arrivals[label.index()], self.flight.as_ref());
                    (self.flight, is_passed[label.index()]) =
                        (arrivals[label.index()].clone(), true);
                }
                Item::Fence(strength) => fence = fence.max(*strength),
                // A loop is marked at its very start, before any wait.
                Item::Mark(_)
                    if at > 0
                        && matches!(items[at - 1].0, Item::Label(label) if jumps_back(items, at, label)) =>
                {
                    self.out.push((item.clone(), *block, 0))
                }
                _ => notes.push((item.clone(), *block, 0)),
            }
        }
        self.out.append(&mut notes);
        if let (Some(wait), Some((_, block))) =
            (self.flight.as_ref().map(InFlight::drain), items.last())
        {
            self.wait(wait, *block);
        }
        is_settled
    }

    fn prepare(&mut self, inst: &Inst, block: BlockId) {
        let Some(flight) = &self.flight else { return };
        self.wait(flight.wait(inst), block);
        if let Some(states @ 1..) = self.flight.as_ref().map(|flight| flight.states(inst)) {
            self.issue(
                Inst::of("s_nop", &[]).with(Field::Offset, u32::from(states) - 1),
                None,
                block,
                u32::from(states) - 1,
            );
        }
    }

    fn wait(&mut self, mut wait: Wait, block: BlockId) {
        if wait == Wait::NONE {
            return;
        }
        let before = self.now;
        for counter in Counter::ALL {
            let ends = &mut self.ends[counter as usize];
            let done = wait
                .on(counter)
                .map_or(0, |count| ends.len().saturating_sub(count.into()));
            self.now = ends
                .drain(..done)
                .map(|event| event.0)
                .fold(self.now, u32::max);
        }
        let vm = &mut self.ends[Counter::Vm as usize];
        while let Some((end, _)) = vm
            .front()
            .copied()
            .filter(|&(end, is_wanted)| is_wanted && end <= self.now + PATIENCE && vm.len() < 15)
        {
            vm.pop_front();
            (self.now, wait.0[Counter::Vm as usize]) = (
                self.now.max(end),
                wait.0[Counter::Vm as usize].min(vm.len() as u8),
            );
        }
        let lgkm = &mut self.ends[Counter::Lgkm as usize];
        if let Some(last) = lgkm
            .iter()
            .filter(|event| event.1)
            .map(|event| event.0)
            .max()
            .filter(|&last| last <= self.now + PATIENCE)
        {
            lgkm.clear();
            (self.now, wait.0[Counter::Lgkm as usize]) = (self.now.max(last), 0);
        }
        self.issue(wait.inst(), None, block, self.now - before);
    }

    fn issue(
        &mut self,
        inst: Inst,
        target: Option<crate::si::lines::Label>,
        block: BlockId,
        stall: u32,
    ) {
        self.now += u32::from(inst.row.units(self.chip));
        if let Some((counter, latency)) = inst.format.latency() {
            let ends = &mut self.ends[counter as usize];
            let spaced = ends
                .back()
                .filter(|_| counter == Counter::Vm)
                .map_or(0, |last| last.0 + LOAD_SPACING);
            ends.push_back((spaced.max(self.now + latency), !inst.results().is_empty()));
        }
        self.flight
            .iter_mut()
            .for_each(|flight| flight.issue(&inst));
        self.out
            .push((Item::Inst(Box::new(inst), target), block, stall));
    }
}

fn jumps_back(items: &Items, from: usize, label: crate::si::lines::Label) -> bool {
    items[from..]
        .iter()
        .any(|(item, _)| matches!(item, Item::Inst(_, Some(target)) if *target == label))
}
