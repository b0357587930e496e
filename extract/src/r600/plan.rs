//! What a plan tells the packer, beside its cover.

use radsat_ir::{Index, IndexVec, index_type};

pub type Plan = crate::backend::Plan<Tuning>;

index_type! {
    /// Names an instruction from one evaluation to the next: by its goal, or by a hash of what it copies.
    pub Key
}

/// How many keys there are for instructions that have no goal. A prime spreads their hashes.
const SPARE_KEYS: usize = 509;

/// A window or a batch that holds any program.
pub const UNLIMITED: u32 = 1 << 20;

/// A nudge to the packer about one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nudge {
    /// Added to its priority, in sixteenths of a group.
    pub priority: i16,
    pub channel: Option<u8>,
    /// How many dominators further up it runs; for a fetch, how many clauses later.
    pub shift: u8,
    /// It is due as soon as the fetches that it needs are done, however late it is wanted.
    pub is_early: bool,
    /// Each user computes it again, which shortens its life.
    pub recompute: bool,
}

#[derive(Clone, Debug)]
pub struct Tuning {
    pub nudges: IndexVec<Key, Nudge>,
    /// How far past the oldest waiting instruction the packer looks. A short window saves registers.
    pub window: u32,
    /// How many fetches and writes go in one gap between ALU clauses.
    pub batch: u32,
    /// What uses a batch's fetches runs before the next batch. That frees registers where it sums them up, and takes
    /// more where it fans them out into stores.
    pub uses_batches_up: bool,
    /// Empty slots take work from the blocks that follow.
    pub fills_ahead: bool,
    /// The window moves through the instructions in the source's order, and none is put off. Otherwise it follows each
    /// chain from its end, which leaves waiting what a long chain of kills or selects needs of another.
    pub follows_source: bool,
    /// The shallowest instructions go first, and not those with the longest chain behind them. That keeps the channels
    /// of a vector in step, so that they share their reads of constants.
    pub is_breadth_first: bool,
}

impl Tuning {
    pub fn new(goals: usize) -> Tuning {
        Tuning {
            nudges: IndexVec::filled(Nudge::default(), goals + SPARE_KEYS),
            window: UNLIMITED,
            batch: UNLIMITED,
            uses_batches_up: true,
            fills_ahead: true,
            follows_source: false,
            is_breadth_first: false,
        }
    }
}

impl Plan {
    pub fn spare_key(&self, hash: usize) -> Key {
        Key::new(self.cover.len() + hash % SPARE_KEYS)
    }
}
