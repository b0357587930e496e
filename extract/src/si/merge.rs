//! Merges loads of neighbouring words into wide ones.
//!
//! A wide load may also cover words that nothing wants, but only between two that the source reads through the same
//! base, within a kernel's arguments, or within the lines that a speculable load vouches for: anything beyond those
//! might not be there.

use super::graph::{Graph, Kind, OpId, Operands, ValueId};
use crate::layout::BlockId;
use itertools::Itertools;
use radsat_egraph::si::{Bank, Work};
use radsat_ir::IndexVec;
use radsat_ir::program::Effect;
use radsat_ir::transfer::{LINE_BYTES, Route};
use radsat_isa::si::memory::MAX_SCALAR_OFFSET;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// An instruction is worth so many registers that only wait for their load.
const INSTRUCTION_PRICE: u32 = 32;

/// The block in which the source has a load, and the stretch of the program that first wants it.
type Phase = (Option<BlockId>, usize);
pub type Phases = FxHashMap<OpId, Phase>;

/// What loads must share to be merged.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Stream {
    /// With the offset cut down to its place within a word.
    work: Work,
    base: Operands,
    home: Option<BlockId>,
    is_pure: bool,
    phase: Option<Phase>,
}

/// Words that stay together, at a multiple of `alignment` from the start of their load.
struct Piece {
    words: Range<u32>,
    alignment: u32,
    ops: Vec<OpId>,
}

fn offset(work: Work) -> u32 {
    if let Work::Scalar { offset, .. } | Work::Buffer { offset, .. } = work {
        offset
    } else {
        0
    }
}

fn with_offset(mut work: Work, new: u32) -> Work {
    if let Work::Scalar { offset, .. } | Work::Buffer { offset, .. } = &mut work {
        *offset = new;
    }
    work
}

struct Merger<'g, 'a> {
    graph: &'g mut Graph<'a>,
    used: IndexVec<ValueId, bool>,
    /// The first words of pointers, which must land on an even register.
    pointers: FxHashSet<ValueId>,
    replaced: FxHashMap<ValueId, ValueId>,
    absorbed: FxHashMap<OpId, OpId>,
}

/// `widest` is the most words in a scalar load. Loads of different `phases` are not merged.
pub fn merge(graph: &mut Graph, argument_bytes: u32, widest: u32, phases: &Phases) {
    let live = graph.live();
    let is_access = |op: &&OpId| {
        matches!(
            graph.ops[**op].kind,
            Kind::Chosen(Work::Scalar { .. } | Work::Buffer { .. })
        )
    };
    let pointers = live
        .iter()
        .filter(is_access)
        .filter_map(|&op| graph.ops[op].operands[0].value())
        .collect();
    let mut streams: Vec<(Stream, Vec<OpId>)> = live
        .iter()
        .filter_map(|&op| Some((stream(graph, op, phases.get(&op).copied())?, op)))
        .into_group_map()
        .into_iter()
        .collect();
    streams.sort_by_key(|entry| entry.1[0]);
    let mut merger = Merger {
        used: graph.used(&live),
        graph,
        pointers,
        replaced: FxHashMap::default(),
        absorbed: FxHashMap::default(),
    };
    for (stream, ops) in streams {
        let declared = ops.iter().map(|&op| merger.present(op));
        let readable = declared
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .expect("a stream has a load");
        let readable = if stream.home.is_none() {
            0..readable.end.max(argument_bytes / 4)
        } else {
            readable
        };
        let pieces = merger.pieces(&ops, readable.end);
        for (window, pieces) in windows(&pieces, readable, stream.work, widest) {
            merger.join(
                &stream,
                window,
                &pieces
                    .iter()
                    .flat_map(|piece| piece.ops.clone())
                    .collect_vec(),
            );
        }
    }
    let Merger {
        graph,
        replaced,
        absorbed,
        ..
    } = merger;
    for op in graph.ops.iter_mut() {
        for operand in &mut op.operands {
            operand.arg = operand
                .value()
                .and_then(|value| replaced.get(&value))
                .map_or(operand.arg, |&new| super::graph::Arg::Value(new));
        }
        op.after
            .iter_mut()
            .for_each(|earlier| *earlier = absorbed.get(earlier).copied().unwrap_or(*earlier));
    }
}

fn stream(graph: &Graph, id: OpId, phase: Option<Phase>) -> Option<Stream> {
    let op = &graph.ops[id];
    let is_uniform_route = op
        .effect
        .and_then(|effect| effect.action.transfer())
        .is_some_and(|transfer| transfer.route == Route::Uniform);
    let (work, base) = match op.kind {
        Kind::Chosen(work @ Work::Scalar { origin, .. }) => (
            work,
            &op.operands[..op.operands.len() - usize::from(origin.is_some())],
        ),
        Kind::Chosen(work @ Work::Buffer { .. }) if is_uniform_route => (work, &op.operands[..]),
        _ => return None,
    };
    let is_pure = op.effect.is_none_or(|effect| effect.action.is_pure());
    Some(Stream {
        work: with_offset(work, offset(work) % 4),
        base: base.into(),
        home: op.latest,
        is_pure,
        phase,
    })
}

impl Merger<'_, '_> {
    fn first_word(&self, op: OpId) -> u32 {
        if let Kind::Chosen(work) = self.graph.ops[op].kind {
            offset(work) / 4
        } else {
            0
        }
    }

    /// The words that a load shows to be there.
    fn present(&self, id: OpId) -> Range<u32> {
        let (first, op) = (self.first_word(id), &self.graph.ops[id]);
        let end = first + op.results.len() as u32;
        match op.effect.is_some_and(Effect::is_speculable) {
            true => 0..end.next_multiple_of(LINE_BYTES / 4),
            false => first..end,
        }
    }

    /// Loads that overlap, and the halves of a pointer, make one piece if a single load can serve that. None has three
    /// words, so three need a fourth before the `end` of what may be read.
    fn pieces(&self, ops: &[OpId], end: u32) -> Vec<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        let mut is_open_pointer = false;
        for &op in ops.iter().sorted_by_key(|&&op| self.first_word(op)) {
            let (first, results) = (self.first_word(op), &self.graph.ops[op].results);
            let count = results
                .iter()
                .rposition(|&value| self.used[value])
                .map_or(1, |last| last as u32 + 1);
            let is_pointer = self.pointers.contains(&results[0]);
            // Four words that a pointer leads to are most often a descriptor, or half of one.
            let is_whole = self.graph.ops[op].operands.len() == 2 && count == 4;
            match pieces.last_mut().filter(|last| {
                let size =
                    (last.words.end.max(first + count) - last.words.start).next_power_of_two();
                first < last.words.end + u32::from(is_open_pointer)
                    && size <= 4
                    && last.words.start + size <= end
            }) {
                Some(last) => {
                    (last.words.end, _) = (last.words.end.max(first + count), last.ops.push(op))
                }
                None => {
                    let alignment = if is_whole {
                        4
                    } else {
                        1 + u32::from(is_pointer)
                    };
                    pieces.push(Piece {
                        words: first..first + count,
                        alignment,
                        ops: vec![op],
                    });
                }
            }
            is_open_pointer = is_pointer && count == 1;
        }
        pieces
    }

    /// Makes one load of a window, in place of those that it covers.
    fn join(&mut self, stream: &Stream, window: Range<u32>, ops: &[OpId]) {
        let bank = if matches!(stream.work, Work::Scalar { .. }) {
            Bank::Scalar
        } else {
            Bank::Vector
        };
        let (first, work) = (
            self.graph.ops[ops[0]].clone(),
            with_offset(stream.work, 4 * window.start + offset(stream.work)),
        );
        let wide = self.graph.add(
            Kind::Chosen(work),
            first.operands,
            window.clone().map(|_| bank),
            first.earliest,
        );
        (self.graph.ops[wide].latest, self.graph.ops[wide].effect) = (first.latest, first.effect);
        for &op in ops {
            let (old, place) = (
                self.graph.ops[op].clone(),
                (self.first_word(op) - window.start) as usize,
            );
            let new = &mut self.graph.ops[wide];
            self.replaced.extend(
                old.results
                    .into_iter()
                    .zip(new.results[place..].iter().copied()),
            );
            self.absorbed.insert(op, wide);
            new.serves
                .extend(old.effect.filter(|_| op != ops[0]).map(|effect| effect.id));
            new.after.extend(old.after);
            new.rank = new.rank.min(old.rank);
        }
    }
}

/// The cheapest loads that cover the pieces, each with those that it serves.
fn windows(
    pieces: &[Piece],
    readable: Range<u32>,
    work: Work,
    widest: u32,
) -> Vec<(Range<u32>, &[Piece])> {
    let widest = if matches!(work, Work::Scalar { .. }) {
        widest
    } else {
        4
    };
    // For the pieces from each on: their price, the first window, and how many it serves.
    let mut best: Vec<(u32, Range<u32>, usize)> = vec![(0, 0..0, 0); pieces.len() + 1];
    for (n, piece) in pieces.iter().enumerate().rev() {
        let option = |(size, back): (u32, u32)| {
            let window = piece
                .words
                .start
                .checked_sub(back)
                .map(|start| start..start + size)?;
            // A variable offset is that of the first piece.
            let can_start = back == 0
                || !matches!(
                    work,
                    Work::Scalar {
                        origin: Some(_),
                        ..
                    }
                );
            let fits = |piece: &&Piece| {
                piece.words.end <= window.end
                    && (piece.words.start - window.start).is_multiple_of(piece.alignment)
            };
            let served = pieces[n..].iter().take_while(fits).count();
            let is_far = matches!(work, Work::Scalar { origin: None, .. })
                && 4 * window.start > MAX_SCALAR_OFFSET;
            let is_inside = window.start >= readable.start && window.end <= readable.end;
            let price = INSTRUCTION_PRICE * (1 + u32::from(is_far))
                + size
                + u32::from(back > 0)
                + best[n + served].0;
            (served > 0 && can_start && is_inside).then_some((price, window, served))
        };
        let sizes = [1, 2, 4, 8, 16].into_iter().filter(|&size| size <= widest);
        let options = sizes
            .flat_map(|size| (0..size).map(move |back| (size, back)))
            .filter_map(option);
        let alone = || {
            (
                2 * INSTRUCTION_PRICE + best[n + 1].0,
                piece.words.clone(),
                1,
            )
        };
        best[n] = options.min_by_key(|option| option.0).unwrap_or_else(alone);
    }
    let starts =
        std::iter::successors(Some(0), |&n| Some(n + best[n].2)).take_while(|&n| n < pieces.len());
    starts
        .map(|n| (best[n].1.clone(), &pieces[n..n + best[n].2]))
        .collect()
}
