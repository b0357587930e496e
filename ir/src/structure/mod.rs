//! Turns any reducible control flow into nested branches and loops.
//!
//! Each block has a flag that says whether control goes there next. The blocks are run along the dominator tree, each
//! under its flag; where only one place is left for control to be, no branch is needed. No block is copied, but for the
//! trips of an unrolled loop.

mod graph;

pub use graph::{BlockId, Graph, Irreducible};

use crate::builder::{Builder, OpenLoop, Slot};
use crate::eval::TRUE;
use crate::read::ReadError;
use crate::{IndexVec, Prim, Term};
use graph::NaturalLoop;
use std::collections::BTreeSet;

/// A loop's body is built several times to find what it carries, so the work grows quickly with depth.
pub const MAX_LOOP_DEPTH: usize = 8;

/// A function whose blocks can be translated one at a time.
pub trait Blocks {
    fn builder(&mut self) -> &mut Builder;

    /// Translates a block, and returns for each of its successors a mask that is true when control goes there.
    ///
    /// A block may be run more than once, and all that passes between blocks must be in the builder's slots. For a
    /// phi, every predecessor writes one slot, whichever way it then goes, and the phi's block reads that slot.
    fn run(&mut self, block: BlockId) -> Result<Vec<Term>, ReadError>;

    /// A slot that blocks set to true for a lane whose work no longer matters, which then leaves the loops it is in.
    fn abandoned(&self) -> Option<Slot> {
        None
    }
}

/// Which counted loops to unroll.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unroll {
    /// The most trips; zero unrolls nothing.
    pub trips: usize,
    /// The most terms that all trips together may add.
    pub terms: usize,
}

/// Runs a function's blocks into its builder. It may be called from within [`Blocks::run`], to inline a call.
pub fn structure(source: &mut impl Blocks, graph: &Graph, unroll: Unroll) -> Result<(), ReadError> {
    let flags = graph.successors.ids().map(|_| source.builder().new_slot()).collect();
    Walk { source, graph, flags, unroll, depth: 0 }.node(BlockId::default(), None).map(drop)
}

/// Where control may go next. `None` stands for having returned.
type Pending = BTreeSet<Option<BlockId>>;

/// The loop whose body is being built, while the walk is outside that body's branches.
struct Spine<'g> {
    shape: &'g NaturalLoop,
    open: OpenLoop,
}

struct Walk<'g, S> {
    source: &'g mut S,
    graph: &'g Graph,
    flags: IndexVec<BlockId, Slot>,
    unroll: Unroll,
    depth: usize,
}

impl<'g, S: Blocks> Walk<'g, S> {
    fn flag(&mut self, block: BlockId) -> Term {
        self.source.builder().get(self.flags[block])
    }

    fn set_flag(&mut self, block: BlockId, bits: u32) {
        let value = self.source.builder().word(bits);
        self.source.builder().set(self.flags[block], value);
    }

    /// A block and all that it dominates.
    fn node(&mut self, block: BlockId, spine: Option<&mut Spine<'g>>) -> Result<Pending, ReadError> {
        let Some(shape) = &self.graph.loops[block] else { return self.body(block, spine) };
        self.depth += 1;
        if self.depth > MAX_LOOP_DEPTH {
            return Err(ReadError::new(format!("loops nest more than {MAX_LOOP_DEPTH} deep, which is the limit")));
        }
        shape.followers.iter().for_each(|&follower| self.set_flag(follower, 0));
        let pending = match self.unrolled(block, shape)? {
            Some(pending) => pending,
            None => self.abandonable(block, shape)?,
        };
        self.depth -= 1;
        self.sequence(&shape.followers, pending, spine)
    }

    fn body(&mut self, block: BlockId, mut spine: Option<&mut Spine<'g>>) -> Result<Pending, ReadError> {
        let (successors, children) = (&self.graph.successors[block], &self.graph.children[block]);
        let conditions = self.source.run(block)?;
        children.iter().chain(successors).for_each(|&next| self.set_flag(next, 0));
        let mut pending = if successors.is_empty() { Pending::from([None]) } else { Pending::new() };
        for (&next, condition) in successors.iter().zip(conditions) {
            let earlier = self.flag(next);
            let builder = self.source.builder();
            let either = builder.op(Prim::Or, &[earlier, condition]);
            builder.set(self.flags[next], either);
            if builder.as_const(either) != Some(0) {
                pending.insert(Some(next));
            }
        }
        if let Some(spine) = &mut spine
            && let [(from, exit)] = spine.shape.exits[..]
            && from == block
            && pending.len() > 1
            && pending.remove(&Some(exit))
        {
            let leaves = self.flag(exit);
            self.set_flag(exit, TRUE);
            self.exit_if(&mut spine.open, leaves);
        }
        self.sequence(children, pending, spine)
    }

    /// Runs sibling blocks in order, each when control has reached it.
    fn sequence(
        &mut self,
        blocks: &[BlockId],
        mut pending: Pending,
        mut spine: Option<&mut Spine<'g>>,
    ) -> Result<Pending, ReadError> {
        for (n, &block) in blocks.iter().enumerate() {
            if !pending.remove(&Some(block)) {
                continue;
            }
            if pending.is_empty() {
                pending = self.node(block, spine.as_deref_mut())?;
                continue;
            }
            let only_alternative = |&&other: &&BlockId| pending.len() == 1 && pending.contains(&Some(other));
            let independent = |&&other: &&BlockId| {
                let feeds = |sibling: &BlockId| {
                    self.graph.predecessors[other].iter().any(|&from| self.graph.dominates(*sibling, from))
                };
                !blocks[n..].iter().take_while(|&&sibling| sibling != other).any(feeds)
            };
            let alternative = blocks[n + 1..].iter().find(only_alternative).filter(independent).copied();
            let condition = self.flag(block);
            let mut open = self.source.builder().begin_if(condition);
            let mut onward = self.node(block, None)?;
            if let Some(other) = alternative {
                pending.clear();
                self.source.builder().begin_else(&mut open);
                onward.extend(self.node(other, None)?);
            }
            self.source.builder().end_if(open);
            pending.extend(onward);
        }
        Ok(pending)
    }

    /// One trip. Control is inside the loop, so it is known not to have left or come round yet.
    fn trip(
        &mut self,
        header: BlockId,
        shape: &NaturalLoop,
        spine: Option<&mut Spine<'g>>,
    ) -> Result<Pending, ReadError> {
        shape.exits.iter().for_each(|&(_, exit)| self.set_flag(exit, 0));
        self.set_flag(header, 0);
        self.body(header, spine)
    }

    /// Runs trips for as long as constants decide whether there is another.
    fn unrolled(&mut self, header: BlockId, shape: &NaturalLoop) -> Result<Option<Pending>, ReadError> {
        if self.unroll.trips == 0 {
            return Ok(None);
        }
        let start = self.source.builder().checkpoint();
        let budget = self.source.builder().terms().nodes().len() + self.unroll.terms;
        for _ in 0..=self.unroll.trips {
            let pending = self.trip(header, shape, None)?;
            if !pending.contains(&Some(header)) {
                return Ok(Some(pending));
            }
            if pending.len() > 1 || self.source.builder().terms().nodes().len() > budget {
                break;
            }
        }
        self.source.builder().rewind(&start);
        Ok(None)
    }

    fn exit_if(&mut self, open: &mut OpenLoop, leaves: Term) {
        let (slot, builder) = (self.source.abandoned(), self.source.builder());
        let Some(slot) = slot else { return builder.exit_if(open, leaves) };
        let (abandoned, none) = (builder.get(slot), builder.word(0));
        let either = builder.op(Prim::Or, &[leaves, abandoned]);
        builder.exit_if(open, either);
        builder.set(slot, none);
    }

    /// A loop that tests only for the lanes that it abandons itself, so that the others pay nothing.
    fn abandonable(&mut self, header: BlockId, shape: &'g NaturalLoop) -> Result<Pending, ReadError> {
        let Some(slot) = self.source.abandoned() else { return self.rolled(header, shape) };
        let (before, none) = (self.source.builder().get(slot), self.source.builder().word(0));
        self.source.builder().set(slot, none);
        let pending = self.rolled(header, shape)?;
        let builder = self.source.builder();
        let within = builder.get(slot);
        let either = builder.op(Prim::Or, &[before, within]);
        builder.set(slot, either);
        Ok(pending)
    }

    fn rolled(&mut self, header: BlockId, shape: &'g NaturalLoop) -> Result<Pending, ReadError> {
        let start = self.source.builder().checkpoint();
        let mut carried = Vec::new();
        loop {
            let mut spine = Spine { shape, open: self.source.builder().begin_loop(&carried) };
            let mut pending = self.trip(header, shape, Some(&mut spine))?;
            if spine.open.has_exit() {
                pending = Pending::from([Some(shape.exits[0].1)]);
            } else {
                pending.remove(&Some(header));
                let again = self.flag(header);
                let leaves = self.source.builder().op(Prim::Not, &[again]);
                self.exit_if(&mut spine.open, leaves);
            }
            let missed = self.source.builder().end_loop(spine.open);
            if missed.is_empty() {
                return Ok(pending);
            }
            carried.extend(missed);
            self.source.builder().rewind(&start);
        }
    }
}
