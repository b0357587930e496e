//! Counts and shows a binary from its bytes, whichever compiler made it. Each family has a module.

mod r600;

use radsat_ir::Function;
use radsat_ir::world::{Fill, World};
use radsat_isa::Chip;
use radsat_isa::elf::{self, Binary};
use std::collections::BTreeMap;

/// By the name of the measure.
pub type Counts = BTreeMap<String, u64>;

pub const REGISTERS: &str = "registers";
pub const BYTES: &str = "bytes";
/// Counts are static, so they compare only between programs that have as many of these.
pub const LOOPS: &str = "loops";

/// What a family's programs are counted and shown by.
trait Family {
    /// The first is the one that says most about speed.
    fn measures(&self) -> &'static [&'static str];
    /// Without registers and bytes, which the container gives.
    fn count(&self, binary: &Binary) -> Result<Counts, String>;
    fn issued(&self, binary: &Binary, flow: Flow) -> Result<Issued, String>;
    fn sheet(&self, binary: &Binary) -> Result<Sheet, String>;
    fn simulate(&self, binary: &Binary, function: &Function, world: &mut World) -> Option<u64>;
}

fn family(chip: &'static Chip) -> Box<dyn Family> {
    Box::new(r600::R600(chip))
}

/// How often the parts of a program are taken to run.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    pub arm: f64,
    pub trips: f64,
}

/// What a program issues, by the names of a cost model's weights, each part weighted by how often it runs.
#[derive(Clone, Debug, Default)]
pub struct Issued {
    pub groups: f64,
    pub slots: f64,
    pub literals: f64,
    pub clauses: f64,
    pub controls: f64,
    pub fetches: f64,
    pub fetch_clauses: f64,
    pub instructions: BTreeMap<String, f64>,
    pub registers: u32,
}

/// A function's slots beside its listing.
pub struct Sheet {
    pub name: String,
    pub slots: &'static [&'static str],
    pub rows: Vec<Row>,
    pub listing: String,
}

pub enum Row {
    /// The instruction in each slot.
    Group(Vec<Option<String>>),
    /// What happens between groups.
    Between(String),
}

/// The names of a chip's counts, starting with the one that says most about speed.
pub fn measures(chip: &'static Chip) -> &'static [&'static str] {
    family(chip).measures()
}

/// The functions of an ELF object, or raw code.
fn functions(bytes: &[u8], chip: &'static Chip) -> Result<Vec<Binary>, String> {
    match elf::read(bytes).map_err(|error| error.to_string())? {
        (_, Some(own)) if own.generation != chip.generation => {
            Err(format!("the object is for {}, not {}", own.name(), chip.name()))
        }
        (binaries, _) => Ok(binaries),
    }
}

/// Raw code does not say which of its registers are clause temporaries, so it has no count of registers.
pub fn count(bytes: &[u8], chip: &'static Chip) -> Result<Counts, String> {
    let (binaries, mut total) = (functions(bytes, chip)?, Counts::new());
    for binary in &binaries {
        family(chip).count(binary)?.into_iter().for_each(|(name, count)| *total.entry(name).or_default() += count);
    }
    let registers = binaries.iter().filter_map(|binary| binary.config).map(|config| config.registers).max();
    total.extend(registers.map(|registers| (REGISTERS.into(), registers.into())));
    total.insert(BYTES.into(), binaries.iter().map(|binary| binary.code.len() as u64).sum());
    Ok(total)
}

pub fn issued(binary: &Binary, chip: &'static Chip, flow: Flow) -> Result<Issued, String> {
    family(chip).issued(binary, flow)
}

pub fn sheets(bytes: &[u8], chip: &'static Chip) -> Result<Vec<Sheet>, String> {
    functions(bytes, chip)?.iter().map(|binary| family(chip).sheet(binary)).collect()
}

/// The cycles that one wavefront spends issuing each function, on made-up inputs; waits are not simulated. `None` if a
/// function does not end on those inputs.
pub fn simulate<'a>(bytes: &[u8], chip: &'static Chip, sources: impl Iterator<Item = &'a Function>) -> Option<u64> {
    let run = |(binary, function): (&Binary, _)| {
        family(chip).simulate(binary, function, &mut World::new(0, chip.wavefront.into(), Fill::Small))
    };
    functions(bytes, chip).ok()?.iter().zip(sources).map(run).sum()
}
