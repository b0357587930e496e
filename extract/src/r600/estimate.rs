//! Anneals a cover against an estimate of its groups, which is far quicker to work out than a packing.

use super::Problem;
use super::demand::{Halves, constants};
use crate::Deadline;
use crate::anneal::{Acceptance, Cooling, State, anneal};
use crate::cover::{Cover, Traversal, is_possible};
use crate::layout::Layout;
use crate::problem::Unit;
use fastrand::Rng;
use radsat_egraph::{Choice, Goal};
use radsat_ir::IndexVec;
use radsat_isa::Target;

/// The heat is in groups: about half of what one more instruction adds.
const COOLING: Cooling = Cooling {
    acceptance: Acceptance::Uniform,
    heat: 0.12,
    frozen_at: 0.85,
};
/// The most steps for each goal that has a choice to make, which keeps a small shader quick.
const STEPS_PER_GOAL: usize = 60;
/// The share of a group that each slot costs besides, since fewer instructions pack more easily.
const SLOT_SHARE: f64 = 0.05;
/// One change in so many goes on to an operand that it brings in, up to so many goals.
const CHAIN_ODDS: u8 = 3;
const LONGEST_CHAIN: usize = 3;
/// The size of the hash set of constants at each depth, which leaves collisions rare in the largest shaders.
const HASH_BITS: u32 = 14;
/// Knuth's multiplier: 2³² over the golden ratio.
const HASH_FACTOR: u32 = 0x9e37_79b1;

/// The halves of constants that each choice reads.
pub type ConstantReads = IndexVec<Goal, Vec<Halves>>;

pub fn constant_reads(problem: &Problem) -> ConstantReads {
    let halves = |choice: &Choice| constants(problem.selection, choice.operands()).0;
    let goals = problem.selection.goals.iter();
    goals.map(|own| own.iter().map(halves).collect()).collect()
}

/// Random changes to the live part of a cover.
pub struct CoverMoves<'p, 'a> {
    problem: &'p Problem<'a>,
    layout: &'p Layout<'a>,
    traversal: Traversal<'p, 'a, Target>,
    /// The live goals that have something to choose.
    pub open: Vec<Goal>,
    /// The choices that the last change replaced.
    replaced: Vec<(Goal, u16)>,
}

impl<'p, 'a> CoverMoves<'p, 'a> {
    pub fn new(problem: &'p Problem<'a>, layout: &'p Layout<'a>, cover: &Cover) -> Self {
        let mut moves = CoverMoves {
            problem,
            layout,
            traversal: Traversal::new(problem, layout),
            open: Vec::new(),
            replaced: Vec::new(),
        };
        moves.follow(cover);
        moves
    }

    /// Makes the next changes to this cover.
    pub fn follow(&mut self, cover: &Cover) {
        self.traversal.is_complete(cover);
        self.follow_last_walk();
    }

    fn follow_last_walk(&mut self) {
        self.open.clear();
        self.open.extend(self.traversal.open_goals());
    }

    /// Tries to change the choice of an open goal, and sometimes that of an operand. Says whether anything changed. A
    /// merge stays, since only the packer knows what a branch is worth.
    pub fn change(&mut self, cover: &mut Cover, random: &mut Rng) -> bool {
        self.replaced.clear();
        let mut goal = self.open[random.usize(..self.open.len())];
        loop {
            let (choices, old) = (self.problem.choices(goal), cover[goal]);
            let n = random.usize(..choices.len().max(1));
            let is_usable = |choice: &&Choice| {
                is_possible(choice, self.problem, self.layout) && !choice.operands().contains(&goal)
            };
            let Some(operands) = choices.get(n).filter(is_usable).map(Choice::operands) else {
                break;
            };
            if n != usize::from(old) && !matches!(choices[usize::from(old)], Choice::Merge { .. }) {
                self.replaced.push((goal, old));
                cover[goal] = n as u16;
            }
            let is_last = operands.is_empty() || self.replaced.len() == LONGEST_CHAIN;
            if is_last || random.u8(..CHAIN_ODDS) > 0 {
                break;
            }
            goal = operands[random.usize(..operands.len())];
        }
        !self.replaced.is_empty()
    }
}

/// What a cover needs, whatever its schedule.
#[derive(Default)]
struct Needs {
    slots: u32,
    vector: u32,
    trans: u32,
    /// Reads of halves of constants. Instructions at one depth are taken to share theirs.
    halves: u32,
    weight: f64,
}

pub struct Estimator<'p, 'a> {
    moves: CoverMoves<'p, 'a>,
    reads: &'p ConstantReads,
    cover: &'p mut Cover,
    /// The groups that each instruction of the longest chain is taken to need.
    depth_scale: f64,
    /// The estimate for the cover as it was last accepted, and as it was last changed.
    energy: f64,
    changed: f64,
}

impl<'p, 'a> Estimator<'p, 'a> {
    /// `None` if the cover is not complete.
    pub fn new(
        problem: &'p Problem<'a>,
        layout: &'p Layout<'a>,
        reads: &'p ConstantReads,
        cover: &'p mut Cover,
        depth_scale: f64,
    ) -> Option<Self> {
        let mut this = Estimator {
            moves: CoverMoves::new(problem, layout, cover),
            reads,
            cover,
            depth_scale,
            energy: 0.0,
            changed: 0.0,
        };
        this.energy = this.estimate()?;
        Some(this)
    }

    /// `work` counts visits of goals.
    pub fn anneal(mut self, work: usize, random: &mut Rng, deadline: Deadline) {
        let affordable = work / self.moves.traversal.live.len().max(1);
        let steps = affordable.min(STEPS_PER_GOAL * self.moves.open.len());
        anneal(&mut self, COOLING, steps, random, deadline);
    }

    /// Also the cover's depth.
    fn needs(&mut self) -> Option<(Needs, u16)> {
        let (mut needs, mut read) = (Needs::default(), [0u64; (1 << HASH_BITS) / 64]);
        let depth = self
            .moves
            .traversal
            .walk(self.cover, |goal, demand, depth| {
                needs.slots += u32::from(demand.slots + demand.moves);
                needs.vector += u32::from(demand.slots) * u32::from(demand.unit == Unit::Vector);
                needs.trans += u32::from(demand.unit == Unit::Transcendental);
                needs.halves += u32::from(demand.moves);
                needs.weight += demand.weight;
                for &half in self.reads[goal][usize::from(self.cover[goal])]
                    .iter()
                    .flatten()
                {
                    let key = u32::from(half) << 8 ^ u32::from(depth);
                    let hash = key.wrapping_mul(HASH_FACTOR) >> (u32::BITS - HASH_BITS);
                    let (word, bit) = (&mut read[hash as usize / 64], 1 << (hash % 64));
                    needs.halves += u32::from(*word & bit == 0);
                    *word |= bit;
                }
            })?;
        Some((needs, depth))
    }

    /// The groups that the cover is likely to take: a smooth maximum, the 4-norm, of its latency and of each resource.
    fn estimate(&mut self) -> Option<f64> {
        let (needs, depth) = self.needs()?;
        let (model, target) = (&self.moves.problem.guide, self.moves.problem.target);
        let limits = [
            f64::from(needs.slots) / target.generation().slots() as f64,
            f64::from(needs.vector) / 4.0,
            needs.trans.into(),
            f64::from(needs.halves) / 2.0,
            self.depth_scale * f64::from(depth),
        ];
        let powers = limits.iter().map(|it| (it * it) * (it * it));
        let groups = powers.sum::<f64>().sqrt().sqrt();
        let slots = (model.slot + SLOT_SHARE * model.group) * f64::from(needs.slots);
        Some((model.group * groups + slots + needs.weight) / model.unit())
    }
}

impl State for Estimator<'_, '_> {
    fn is_finished(&self) -> bool {
        self.moves.open.is_empty()
    }

    fn propose(&mut self, random: &mut Rng) -> bool {
        self.moves.change(self.cover, random)
    }

    fn is_within(&mut self, slack: f64, _: &mut Rng) -> bool {
        self.changed = self.estimate().unwrap_or(f64::INFINITY);
        self.changed <= self.energy + slack
    }

    fn accept(&mut self) {
        self.energy = self.changed;
        self.moves.follow_last_walk();
    }

    fn reject(&mut self) {
        for &(goal, n) in self.moves.replaced.iter().rev() {
            self.cover[goal] = n;
        }
    }
}
