//! Counts and shows a binary from its bytes, whichever compiler made it. Each family has a module.

mod r600;
mod si;

use radsat_ir::Function;
use radsat_ir::world::{Fill, World};
use radsat_isa::Device;
use radsat_isa::time::{OVERLAP, Time};
use std::collections::BTreeMap;

/// By the name of the measure.
pub type Counts = BTreeMap<String, u64>;

pub const REGISTERS: &str = "registers";
pub const BYTES: &str = "bytes";
pub const TIME: &str = "time";
/// Counts are static, so they compare only between programs that have as many of these.
pub const LOOPS: &str = "loops";

/// What a family's programs are counted and shown by. `bytes` is an ELF object, or the raw code of one function.
pub trait Family {
    /// The names of its counts, starting with the one that says most about speed.
    fn measures(&self) -> &'static [&'static str];

    /// For each function. Raw code does not say how many registers it needs, so it has no such count.
    fn counts(&self, bytes: &[u8]) -> Result<Vec<Counts>, String>;

    fn issued(&self, bytes: &[u8], flow: Flow) -> Result<Vec<Issued>, String>;

    fn sheets(&self, bytes: &[u8]) -> Result<Vec<Sheet>, String>;

    /// The cycles of one wavefront through each function, on made-up inputs. `None` if one does not end on those.
    fn simulate(&self, bytes: &[u8], sources: &[&Function]) -> Option<u64>;

    /// llc's name for the architecture.
    fn triple(&self) -> &'static str;

    /// The functions' counts added up, but for registers, of which the most counts.
    fn count(&self, bytes: &[u8]) -> Result<Counts, String> {
        let mut total = Counts::new();
        for (name, count) in self.counts(bytes)?.into_iter().flatten() {
            let (is_registers, sum) = (name.ends_with(REGISTERS), total.entry(name).or_default());
            *sum = if is_registers {
                count.max(*sum)
            } else {
                count + *sum
            };
        }
        Ok(total)
    }
}

pub fn family(chip: Device) -> Box<dyn Family> {
    match chip {
        Device::R600(target) => Box::new(r600::R600(target.chip)),
        Device::Si(chip) => Box::new(si::Si(chip)),
    }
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
    pub bytes: usize,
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

fn named(counts: impl IntoIterator<Item = (&'static str, usize)>) -> Counts {
    counts
        .into_iter()
        .map(|(name, count)| (name.into(), count as u64))
        .collect()
}

/// To the nearest cycle.
fn cycles(time: Time) -> usize {
    time.total(OVERLAP).round() as usize
}

/// Small numbers keep the loops short that inputs bound.
fn made_up_world(lanes: usize) -> World {
    World::new(0, lanes, Fill::Small)
}
