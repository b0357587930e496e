//! Southern Islands' programs, counted.

use super::{
    BYTES, Counts, Family, Flow, Issued, LOOPS, REGISTERS, Row, Sheet, TIME, cycles, made_up_world,
    named,
};
use radsat_ir::{Function, Index};
use radsat_isa::si::code::{Inst, Program, targets};
use radsat_isa::si::format::Format;
use radsat_isa::si::object::{self, Binary};
use radsat_isa::si::simulate::{Setting, simulate};
use radsat_isa::si::{Chip, LANES, decode, legality, listing::listing, occupancy};
use radsat_isa::time::{frequencies, si::time};

const UNITS: [&str; 5] = ["vector", "scalar", "memory", "exports", "waits"];
/// A wavefront issues once in this many cycles at most.
const UNIT_CYCLES: usize = 4;

pub struct Si(pub &'static Chip);

/// The place in [`UNITS`] of what runs an instruction.
fn unit(inst: &Inst) -> usize {
    use Format::*;
    match inst.format {
        Vop1 | Vop2 | Vop3 | Vopc | Vintrp => 0,
        Sopp if inst.is("s_waitcnt") || inst.is("s_nop") => 4,
        Sop1 | Sop2 | Sopc | Sopk | Sopp => 1,
        Smrd | Ds | Mubuf | Mtbuf | Mimg => 2,
        Exp => 3,
    }
}

impl Si {
    fn binaries(&self, bytes: &[u8]) -> Result<Vec<Binary>, String> {
        if !bytes.starts_with(b"\x7fELF") {
            return Ok(vec![Binary {
                name: "main".into(),
                code: bytes.into(),
                ..Binary::default()
            }]);
        }
        object::read(bytes)
            .map(|(binaries, _)| binaries)
            .map_err(|error| error.to_string())
    }

    fn each<T>(
        &self,
        bytes: &[u8],
        make: impl Fn(&Binary, &Program) -> T,
    ) -> Result<Vec<T>, String> {
        let one = |binary: &Binary| decode(&binary.code).map(|program| make(binary, &program));
        self.binaries(bytes)?
            .iter()
            .map(one)
            .collect::<Result<_, _>>()
            .map_err(|error| error.to_string())
    }

    fn issued_by(&self, binary: &Binary, program: &Program, flow: Flow) -> Issued {
        let targets = targets(program).unwrap_or_default();
        let stretches = targets.entries().filter_map(|(at, target)| {
            let (at, target) = (at.index(), target.as_ref()?.index());
            Some(if target > at {
                (at + 1..target, flow.arm)
            } else {
                (target..at + 1, flow.trips)
            })
        });
        let registers = binary
            .config
            .map_or_else(|| legality::registers(program).0, |config| config.vectors)
            .into();
        let mut issued = Issued {
            bytes: binary.code.len(),
            registers,
            ..Issued::default()
        };
        for (inst, weight) in program.iter().zip(frequencies(program.len(), stretches)) {
            // A cost model's group is two units long, and its slot two words.
            issued.groups += weight * f64::from(inst.row.units(self.0)) / 2.0;
            issued.slots += weight * inst.words() as f64 / 2.0;
            *issued
                .instructions
                .entry(inst.row.name.clone())
                .or_default() += weight;
        }
        issued
    }
}

impl Family for Si {
    fn measures(&self) -> &'static [&'static str] {
        &[
            "cycles",
            "vector",
            "scalar",
            "memory",
            "exports",
            "waits",
            REGISTERS,
            "scalar_registers",
            BYTES,
            LOOPS,
            TIME,
        ]
    }

    fn counts(&self, bytes: &[u8]) -> Result<Vec<Counts>, String> {
        self.each(bytes, |binary, program| {
            let by_unit = (0..)
                .zip(UNITS)
                .map(|(n, name)| (name, program.iter().filter(|inst| unit(inst) == n).count()));
            let (vectors, scalars) = (binary.config).map_or_else(
                || legality::registers(program),
                |it| (it.vectors, it.scalars),
            );
            let wavefronts = occupancy(vectors.into(), scalars.into());
            let whole = [
                (TIME, cycles(time(program, self.0, wavefronts))),
                (
                    "cycles",
                    program
                        .iter()
                        .map(|inst| UNIT_CYCLES * usize::from(inst.row.units(self.0)))
                        .sum(),
                ),
                (BYTES, binary.code.len()),
                (
                    LOOPS,
                    program
                        .iter()
                        .filter(|inst| inst.jump().is_some_and(|words| words < 0))
                        .count(),
                ),
            ];
            let registers = binary.config.map(|config| {
                [
                    (REGISTERS, config.vectors),
                    ("scalar_registers", config.scalars),
                ]
            });
            named(
                by_unit.chain(whole).chain(
                    registers
                        .into_iter()
                        .flatten()
                        .map(|(name, count)| (name, count.into())),
                ),
            )
        })
    }

    fn issued(&self, bytes: &[u8], flow: Flow) -> Result<Vec<Issued>, String> {
        self.each(bytes, |binary, program| {
            self.issued_by(binary, program, flow)
        })
    }

    /// One instruction issues at a time, so the grid shows which unit each goes to.
    fn sheets(&self, bytes: &[u8]) -> Result<Vec<Sheet>, String> {
        let row = |inst: &Inst| {
            Row::Group(
                (0..UNITS.len())
                    .map(|n| (n == unit(inst)).then(|| inst.row.name.clone()))
                    .collect(),
            )
        };
        self.each(bytes, |binary, program| Sheet {
            name: binary.name.clone(),
            slots: &UNITS,
            rows: program.iter().map(row).collect(),
            listing: listing(binary, self.0, 0).expect("it has been decoded"),
        })
    }

    fn simulate(&self, bytes: &[u8], sources: &[&Function]) -> Option<u64> {
        let run = |(binary, function): (&Binary, &&Function)| {
            let mut world = made_up_world(LANES);
            world.prepare(function);
            simulate(binary, self.0, Setting::of(function), &mut world).ok()
        };
        self.binaries(bytes)
            .ok()?
            .iter()
            .zip(sources)
            .map(run)
            .sum()
    }

    fn triple(&self) -> &'static str {
        "amdgcn"
    }
}
