//! Frees scalar registers by parking values in vector ones, where there is more room.
//!
//! A word is copied to every lane and read back from the first; a lane mask becomes a word of ones or zeros.

use super::liveness::{self, Rules};
use crate::si::flow::Flow;
use crate::si::lines::{Line, Lines, Register, Span, Virtual, What};
use itertools::Itertools;
use radsat_ir::{Index, IndexVec};
use radsat_isa::si::code::{Code, Inst};
use radsat_isa::si::format::Format;
use rustc_hash::{FxHashMap, FxHashSet};

/// A life of no more times than this is mostly taken up again by its own store and reload.
const SHORTEST_SPILL: usize = 16;

const VECTOR: Register = Register {
    is_vector: true,
    is_mask: false,
    pin: None,
};

/// Parks values until no more than `limit` scalar registers are live at once, as far as that can be done.
pub fn relieve(code: &mut Lines, flow: &Flow, rules: Rules, limit: usize) {
    let victims = victims(code, flow, rules, limit);
    let mut parked: FxHashMap<Virtual, Span> = FxHashMap::default();
    for mut line in std::mem::take(&mut code.lines) {
        let block = line.block;
        let inst = |name: &str, result: Span, operands: &[Span]| {
            let mut inst = Inst::of(name, &[]);
            inst.format = inst.row.long_opcode().map_or(inst.format, |_| Format::Vop3);
            Line {
                what: What::Inst(Box::new(inst)),
                block,
                results: [result][..].into(),
                operands: operands.into(),
            }
        };
        // What says something of the next instruction must stay next to it.
        let notes = code
            .lines
            .iter()
            .rev()
            .take_while(|line| {
                matches!(line.what, What::Mark(_) | What::Relocate(_) | What::Else(_))
            })
            .count();
        // So must what narrows EXEC for it alone, which may leave no lane to read from.
        let narrows = |line: &Line| {
            line.inst()
                .is_some_and(|inst| inst.is("s_and_saveexec_b64"))
        };
        let notes = notes
            + usize::from(notes > 0 && code.lines.iter().nth_back(notes).is_some_and(narrows));
        let notes = code.lines.split_off(code.lines.len() - notes);
        let takes_vectors = line
            .inst()
            .is_some_and(|inst| inst.format == Format::Vop3 || inst.is("v_mov_b32"));
        for span in line
            .operands
            .iter_mut()
            .filter(|span| span.words().any(|word| parked.contains_key(&word)))
        {
            let words = span.words().collect_vec();
            if let ([word], true) = (&words[..], takes_vectors) {
                *span = parked[word];
                continue;
            }
            *span = code.fresh(code.registers[words[0]], words.len());
            if code.registers[words[0]].is_mask {
                code.lines.push(inst(
                    "v_cmp_ne_u32",
                    *span,
                    &[parked[&words[0]], Span::Const(0)],
                ));
                continue;
            }
            for (old, new) in words
                .into_iter()
                .zip(span.words().map(|word| Span::Virtual(word, 1)))
            {
                let copy = Line {
                    what: What::Copy,
                    ..inst("s_mov_b32", new, &[Span::Virtual(old, 1)])
                };
                code.lines.push(
                    parked
                        .get(&old)
                        .map_or(copy, |&place| inst("v_readfirstlane_b32", new, &[place])),
                );
            }
        }
        let written = line
            .writes()
            .filter(|word| victims.contains(word))
            .collect_vec();
        code.lines.extend(notes.into_iter().chain([line]));
        for word in written {
            let place = *parked.entry(word).or_insert(code.fresh(VECTOR, 1));
            code.lines.push(match code.registers[word].is_mask {
                true => inst(
                    "v_cndmask_b32",
                    place,
                    &[
                        Span::Const(0),
                        Span::Const(u32::MAX),
                        Span::Virtual(word, 2),
                    ],
                ),
                false => inst("v_mov_b32", place, &[Span::Virtual(word, 1)]),
            });
        }
    }
}

/// The words, and the first words of masks, whose lives are longest for each use, among those live where too many are.
fn victims(code: &Lines, flow: &Flow, rules: Rules, limit: usize) -> FxHashSet<Virtual> {
    let ranges = liveness::ranges(code, flow, rules);
    let mut pressure = vec![0; 2 * code.lines.len() + 2];
    let times = |word: Virtual| ranges[word].iter().flat_map(|range| range.start..range.end);
    let is_scalar =
        |word: &Virtual| !code.registers[*word].is_vector && code.registers[*word].pin.is_none();
    code.registers
        .ids()
        .filter(is_scalar)
        .flat_map(times)
        .for_each(|time| pressure[time] += 1);
    let (mut uses, mut writes) = (
        IndexVec::<Virtual, usize>::filled(0, ranges.len()),
        IndexVec::<Virtual, usize>::filled(0, ranges.len()),
    );
    for line in &code.lines {
        // A mask that holds EXEC speaks of lanes that are not active, which a vector register cannot.
        let is_exec = line.operands.contains(&Span::Fixed(Code::EXEC))
            || line
                .inst()
                .is_some_and(|inst| inst.is("s_and_saveexec_b64"));
        let is_copy = matches!(line.what, What::Copy);
        line.reads().for_each(|word| uses[word] += 1);
        line.reads()
            .chain(line.writes())
            .filter(|&word| is_copy && code.registers[word].is_mask)
            .for_each(|word| writes[word] += 2);
        for span in &line.results {
            let is_second = |&(n, word): &(usize, Virtual)| n > 0 && code.registers[word].is_mask;
            span.words()
                .enumerate()
                .for_each(|entry| writes[entry.1] += 1 + usize::from(is_exec || is_second(&entry)));
        }
    }
    let candidates = code
        .registers
        .ids()
        .filter(is_scalar)
        .filter(|&word| writes[word] == 1 && times(word).count() > SHORTEST_SPILL);
    let mut victims = FxHashSet::default();
    for word in candidates.sorted_by_cached_key(|&word| {
        (
            std::cmp::Reverse(times(word).count() / (1 + uses[word])),
            word.index(),
        )
    }) {
        if times(word).any(|time| pressure[time] > limit) {
            times(word)
                .for_each(|time| pressure[time] -= 1 + usize::from(code.registers[word].is_mask));
            victims.insert(word);
        }
    }
    victims
}
