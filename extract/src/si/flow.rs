//! What the layout's branches and loops mean for a wavefront, whose lanes may go different ways.

use super::Problem;
use crate::layout::{BlockId, End, Layout};
use radsat_egraph::Goal;
use radsat_egraph::si::Bank;
use radsat_ir::program::{Stmt, statements};
use radsat_ir::{Index, IndexVec};
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub struct Place {
    /// Where a lane can go next.
    pub successors: SmallVec<[BlockId; 2]>,
    /// Where else the wavefront goes next, for the sake of other lanes.
    pub detour: Option<BlockId>,
    /// How many branches and loops are around it, and how many of those can part the lanes.
    pub depth: u32,
    pub divergence: u32,
    /// The block after the innermost loop around it that lanes leave at different times.
    pub reunion: Option<BlockId>,
    /// The highest block that it is sure to follow, going up through the heads of loops.
    pub floor: BlockId,
    /// The branch or loop that its end belongs to can part the lanes.
    pub diverges: bool,
}

pub struct Flow(pub IndexVec<BlockId, Place>);

impl std::ops::Index<BlockId> for Flow {
    type Output = Place;
    fn index(&self, block: BlockId) -> &Place {
        &self.0[block]
    }
}

fn after(block: BlockId) -> BlockId {
    BlockId::new(block.index() + 1)
}

impl Flow {
    pub fn new(problem: &Problem, layout: &Layout) -> Flow {
        let diverges = |test: Goal| problem.selection.banks[test] == Bank::Mask;
        let exits: Vec<_> = statements(&problem.function.body)
            .into_iter()
            .filter_map(|stmt| {
                if let Stmt::Loop(cycle) = stmt {
                    Some(cycle)
                } else {
                    None
                }
            })
            .collect();
        let mut places = IndexVec::<BlockId, Place>::filled(Place::default(), layout.blocks.len());
        // The block that opened each construct, and the one that is waiting to learn where it jumps.
        let mut open: Vec<(BlockId, BlockId)> = Vec::new();
        for (id, block) in layout
            .blocks
            .entries()
            .filter(|(_, block)| block.end != End::Finish)
        {
            let next = after(id);
            if let End::Branch(_) | End::Enter(_) = block.end {
                open.push((id, id));
            }
            let (opener, waiting) = *open.last().expect("a construct is open");
            places[id].diverges = match block.end {
                End::Branch(test) => diverges(test),
                End::Enter(stmt) => exits.iter().any(|cycle| {
                    cycle.id == stmt && diverges(problem.selection.test(cycle.exit, true))
                }),
                _ => places[opener].diverges,
            };
            let Place {
                depth,
                divergence,
                reunion,
                floor,
                diverges,
                ..
            } = places[opener];
            let outside = Place {
                depth,
                divergence,
                reunion,
                floor: if matches!(block.end, End::Enter(_)) {
                    floor
                } else {
                    next
                },
                ..Place::default()
            };
            places[next] = match block.end {
                End::Join | End::Repeat => Place {
                    floor: if floor < opener && places[opener].depth > 0 {
                        floor
                    } else {
                        next
                    },
                    ..outside
                },
                _ => Place {
                    depth: depth + 1,
                    divergence: divergence + u32::from(diverges),
                    ..outside
                },
            };
            if let (End::Enter(stmt), true) = (
                layout.blocks[opener].end,
                diverges && block.end != End::Repeat,
            ) {
                places[next].reunion = Some(after(layout.cycles[&stmt].last));
            }
            match block.end {
                End::Else | End::Join | End::Repeat => places[waiting].successors.push(next),
                _ => {}
            }
            match block.end {
                End::Repeat => places[id].successors.push(after(opener)),
                End::Else => {}
                _ => places[id].successors.push(next),
            }
            places[id].detour =
                (diverges && matches!(block.end, End::Else | End::Repeat)).then_some(next);
            match block.end {
                End::Else | End::Break(_) => open.last_mut().expect("it is open").1 = id,
                End::Join | End::Repeat => _ = open.pop(),
                _ => {}
            }
        }
        Flow(places)
    }

    /// The block after the outermost loop that lanes leave at different times between a definition and a use.
    pub fn reunion(&self, defined: BlockId, used: BlockId) -> Option<BlockId> {
        std::iter::successors(self[defined].reunion, |&block| self[block].reunion)
            .take_while(|&block| block <= used)
            .last()
    }
}
