//! Every decision that the search makes.

use radsat_egraph::Goal;
use radsat_ir::{Index, IndexVec, index_type};

index_type! {
    /// A branch or a loop, by its place among the function's statements.
    pub Site
}

index_type! {
    /// Names an instruction from one evaluation to the next: by its goal, or by a hash of what it copies.
    pub Key
}

/// How many keys there are for instructions that have no goal.
const SPARE_KEYS: usize = 509;

/// For each goal, the place of its choice.
pub type Cover = IndexVec<Goal, u16>;

/// How a branch or a loop is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The branch is kept. Otherwise both arms run, and selects choose between their values.
    pub branches: bool,
    /// The source's second arm comes first.
    pub inverted: bool,
    /// The last part, which has no effects, runs early: a branch's second arm before the branch, or a loop's tail before
    /// its exit. That saves a clause.
    pub early: bool,
    /// The first arm stays in its clause and always issues, but only writes where the condition holds.
    pub predicated: bool,
}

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
pub struct Plan {
    pub cover: Cover,
    pub shapes: IndexVec<Site, Shape>,
    pub nudges: IndexVec<Key, Nudge>,
    /// How far past the oldest waiting instruction the packer looks. A short window saves registers.
    pub window: u32,
    /// How many fetches and writes go in one gap between ALU clauses.
    pub batch: u32,
    /// Empty slots take work from the blocks that follow.
    pub fills_ahead: bool,
    /// The window moves through the instructions in the source's order, and none is put off. Otherwise it follows each
    /// chain from its end, which leaves waiting what a long chain of kills or selects needs of another.
    pub follows_source: bool,
}

impl Plan {
    pub const UNLIMITED: u32 = 1 << 20;

    pub fn new(cover: Cover, shapes: IndexVec<Site, Shape>) -> Plan {
        let nudges = IndexVec::filled(Nudge::default(), cover.len() + SPARE_KEYS);
        Plan {
            cover,
            shapes,
            nudges,
            window: Plan::UNLIMITED,
            batch: Plan::UNLIMITED,
            fills_ahead: true,
            follows_source: false,
        }
    }

    pub fn spare_key(&self, hash: usize) -> Key {
        Key::new(self.cover.len() + hash % SPARE_KEYS)
    }
}

impl Plan {
    /// Becomes a plan for the same layout, without allocating.
    pub fn copy_from(&mut self, other: &Plan) {
        self.cover.copy_from_slice(&other.cover);
        self.nudges.copy_from_slice(&other.nudges);
        (self.window, self.batch, self.fills_ahead) =
            (other.window, other.batch, other.fills_ahead);
        self.follows_source = other.follows_source;
    }
}
