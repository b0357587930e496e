//! The R600 family's programs, counted.

use super::{BYTES, Counts, Family, Flow, Issued, LOOPS, REGISTERS, Row, Sheet};
use radsat_ir::effect::Space;
use radsat_ir::world::World;
use radsat_ir::{Function, Index};
use radsat_isa::Chip;
use radsat_isa::elf::Binary;
use radsat_isa::r600::code::{Cf, Control, Group, Program};
use radsat_isa::r600::effects::Bindings;
use radsat_isa::r600::{decode, listing::listing, simulate::simulate};

/// Cycles to issue an ALU group or a fetch, and a control-flow instruction. Only the group's are documented.
const ISSUE_CYCLES: u64 = 8;
const CONTROL_CYCLES: u64 = 4;

pub struct R600(pub &'static Chip);

impl R600 {
    fn decode(&self, binary: &Binary) -> Result<Program, String> {
        decode(&binary.code, self.0.generation).map_err(|error| error.to_string())
    }

    fn row(&self, group: &Group) -> Row {
        let slots = group.by_slot(self.0.generation).map_or_else(|| group.0.iter().map(Some).collect(), Vec::from);
        let names = slots.into_iter().map(|alu| alu.map(|alu| alu.op.name().to_owned()));
        Row::Group(names.take(self.0.generation.slots()).collect())
    }
}

impl Family for R600 {
    fn measures(&self) -> &'static [&'static str] {
        &["groups", "slots", "literals", "clauses", "fetches", "control_flow", REGISTERS, BYTES, LOOPS]
    }

    fn count(&self, binary: &Binary) -> Result<Counts, String> {
        let program = self.decode(binary)?;
        let once = issued(&program, Flow { arm: 1.0, trips: 1.0 });
        let counts = [
            ("groups", once.groups as u64),
            ("slots", once.slots as u64),
            ("literals", once.literals as u64),
            ("clauses", once.clauses as u64),
            ("fetches", once.fetches as u64),
            ("control_flow", program.cf.len() as u64),
            (LOOPS, program.cf.iter().filter(|cf| cf.is(Control::LoopStart)).count() as u64),
        ];
        Ok(counts.into_iter().map(|(name, count)| (name.into(), count)).collect())
    }

    fn issued(&self, binary: &Binary, flow: Flow) -> Result<Issued, String> {
        let program = self.decode(binary)?;
        let registers = binary.config.map_or_else(|| program.registers(), |config| config.registers);
        Ok(Issued { registers: registers.into(), ..issued(&program, flow) })
    }

    fn sheet(&self, binary: &Binary) -> Result<Sheet, String> {
        let program = self.decode(binary)?;
        let listing = listing(&program, self.0.generation);
        let headings = listing.lines().filter(|line| !line.starts_with(' '));
        let mut rows = Vec::new();
        for (cf, heading) in program.cf.iter().zip(headings) {
            rows.push(Row::Between(heading.into()));
            if let Cf::Alu(clause) = cf {
                rows.extend(clause.groups.iter().map(|group| self.row(group)));
            }
        }
        let slots = &["x", "y", "z", "w", "t"][..self.0.generation.slots()];
        Ok(Sheet { name: binary.name.clone(), slots, rows, listing })
    }

    fn simulate(&self, binary: &Binary, function: &Function, world: &mut World) -> Option<u64> {
        world.set_bytes(Space::Table, binary.origin as u64, &binary.code);
        let run = simulate(&self.decode(binary).ok()?, self.0, Bindings::of(function), world).ok()?;
        Some(ISSUE_CYCLES * (run.groups + run.fetches) + CONTROL_CYCLES * run.control_flow)
    }
}

/// How often each control-flow instruction runs. A branch or a loop covers what lies before its target.
fn frequencies(program: &Program, flow: Flow) -> Vec<f64> {
    let mut frequencies = vec![1.0; program.cf.len()];
    for (at, cf) in program.cf.entries() {
        let (scale, target) = match cf {
            Cf::Control { op: Control::Jump | Control::Else, target, .. } => (flow.arm, target),
            Cf::Control { op: Control::LoopStart, target, .. } => (flow.trips, target),
            _ => continue,
        };
        frequencies.iter_mut().take(target.index()).skip(at.index() + 1).for_each(|frequency| *frequency *= scale);
    }
    frequencies
}

fn issued(program: &Program, flow: Flow) -> Issued {
    let mut issued = Issued::default();
    for (cf, weight) in program.cf.iter().zip(frequencies(program, flow)) {
        match cf {
            Cf::Alu(clause) => {
                issued.clauses += weight;
                for group in &clause.groups {
                    issued.groups += weight;
                    issued.slots += weight * group.0.len() as f64;
                    issued.literals += weight * (group.size() - group.0.len()) as f64;
                    group
                        .0
                        .iter()
                        .for_each(|alu| *issued.instructions.entry(alu.op.name().into()).or_default() += weight);
                }
            }
            Cf::Fetch { fetches, .. } => {
                issued.fetch_clauses += weight;
                issued.fetches += weight * fetches.len() as f64;
            }
            _ => issued.controls += weight,
        }
    }
    issued
}
