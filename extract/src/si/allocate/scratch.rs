//! Rewrites code so that some vector registers live in scratch memory.
//!
//! Each write of one is followed by a store and each read comes after a reload, in the same lanes, so a slot holds what
//! the register would. While the same lanes stay active, a store waits a little for its value, a reload is issued a
//! little early, and what was just in a register is not reloaded.

use super::victims::Slots;
use crate::layout::{BlockId, Layout};
use crate::si::lines::{Line, Lines, Register, Span, Virtual, What};
use radsat_ir::launch::{SCRATCH_FLAGS, Symbol};
use radsat_isa::si::code::{Code, Field, Inst};
use radsat_isa::si::memory::MAX_BUFFER_OFFSET;
use radsat_isa::si::spill::{Area, Source, SpillSlot};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// By how many instructions a store is put off and a reload brought forward, and for how many a word is kept after use.
const SLACK: usize = 8;

const SCALAR: Register = Register {
    is_vector: false,
    is_mask: false,
    pin: None,
};
const VECTOR: Register = Register {
    is_vector: true,
    ..SCALAR
};

/// Lines between which nothing may come: an instruction, and the notes that speak of it.
type Unit = Vec<Line>;

struct Rewriter<'s> {
    out: Lines,
    slots: &'s Slots,
    area: Area,
    /// What every access names.
    descriptor: Span,
    offset: Span,
    slack: usize,
    block: BlockId,
    /// Each unit so far, with the reloads that come before it.
    done: Vec<(Vec<Line>, Unit)>,
    /// The first unit that has the present lanes.
    floor: usize,
    /// For a slot: the register that last had its word, and the last unit that used either.
    recent: FxHashMap<SpillSlot, (Virtual, usize)>,
    /// The stores that are still to be made, each with the unit that wrote the word.
    pending: VecDeque<(SpillSlot, Virtual, usize)>,
}

/// Without room to spare, each store and reload lies next to its instruction.
pub fn rewrite(code: &Lines, slots: &Slots, area: Area, has_room: bool) -> Lines {
    let mut out = code.clone();
    let mut units = units(std::mem::take(&mut out.lines)).into_iter();
    let in_slot = |&(var, word): &(_, Virtual)| Some((var, *slots.get(&word)?));
    out.carried_in_slots = code.carried.iter().filter_map(in_slot).collect();
    out.carried.retain(|entry| in_slot(entry).is_none());
    let mut rewriter = Rewriter {
        out,
        slots,
        area,
        descriptor: Span::Fixed(Code(0)),
        offset: Span::Fixed(area.offset),
        slack: if has_room { SLACK } else { 0 },
        block: Layout::ENTRY,
        done: vec![(Vec::new(), units.next().expect("the inputs come first"))],
        floor: 0,
        recent: FxHashMap::default(),
        pending: VecDeque::new(),
    };
    rewriter.begin();
    units.for_each(|unit| rewriter.unit(unit));
    let lines = rewriter
        .done
        .into_iter()
        .flat_map(|(reloads, unit)| [reloads, unit]);
    Lines {
        lines: lines.flatten().collect(),
        ..rewriter.out
    }
}

fn units(lines: Vec<Line>) -> Vec<Unit> {
    let speaks_of_next = |line: &Line| {
        matches!(
            line.what,
            What::Mark(_) | What::Fence(_) | What::Relocate(_)
        )
    };
    // A relocation may count from the instruction before it.
    let belong = |a: &Line, b: &Line| {
        a.block == b.block && (speaks_of_next(a) || matches!(b.what, What::Relocate(_)))
    };
    let (mut units, mut rest) = (Vec::new(), &lines[..]);
    while let Some(plain) = rest.chunk_by(belong).next() {
        let (unit, after) = rest.split_at(narrowed_access(rest).unwrap_or(plain.len()));
        units.push(unit.to_vec());
        rest = after;
    }
    units
}

/// The length of an access that some lines start with, if EXEC is narrowed to the live pixels for it alone. Its reloads
/// and stores stay outside that, so that the lanes which fill quads have every register and every slot written too.
fn narrowed_access(lines: &[Line]) -> Option<usize> {
    let (first, rest) = lines.split_first()?;
    first.inst().filter(|inst| inst.is("s_and_saveexec_b64"))?;
    let next = (rest.iter()).find(|line| !matches!(line.what, What::Skip(_)))?;
    (matches!(next.what, What::Mark(_)) && next.block == first.block).then_some(())?;
    let widens = |line: &Line| line.results.contains(&Span::Fixed(Code::EXEC));
    Some(rest.iter().position(widens)? + 2)
}

/// Other lanes may be active after it, or the code may go on elsewhere.
fn ends_stretch(line: &Line) -> bool {
    let writes_exec = |inst: &Inst| {
        inst.results()
            .iter()
            .any(|slot| inst.code(slot) == Code::EXEC)
    };
    let is_exec = |span: &Span| matches!(span, Span::Fixed(code) if code.0 & !1 == Code::EXEC.0);
    matches!(
        line.what,
        What::Label(_) | What::Jump(..) | What::Skip(_) | What::Else(_)
    ) || line.results.iter().any(is_exec)
        || line
            .inst()
            .is_some_and(|inst| writes_exec(inst) || inst.ends_program())
}

fn single(word: Virtual) -> Span {
    Span::Virtual(word, 1)
}

impl Rewriter<'_> {
    fn line(&self, what: What, results: &[Span], operands: &[Span]) -> Line {
        Line {
            what,
            block: self.block,
            results: results.into(),
            operands: operands.into(),
        }
    }

    fn inst(&self, inst: Inst, results: &[Span], operands: &[Span]) -> Line {
        self.line(What::Inst(Box::new(inst)), results, operands)
    }

    fn fresh_word(&mut self, register: Register) -> Virtual {
        let word = self.out.fresh(register, 1).words().next();
        word.expect("it has one word")
    }

    /// Copies a scalar that arrives in a register out of it.
    fn take_input(&mut self, code: Code, to: Virtual) -> Line {
        let is_it = |word: &Virtual| self.out.registers[*word].pin == Some(code);
        let known = self.done[0].1[0].writes().find(is_it);
        let input = known.unwrap_or_else(|| {
            let input = self.fresh_word(Register {
                pin: Some(code),
                ..SCALAR
            });
            self.done[0].1[0].results.push(single(input));
            input
        });
        self.line(What::Copy, &[single(to)], &[single(input)])
    }

    /// Makes the descriptor and takes the wavefront's offset. A function leaves both where its caller has them.
    fn begin(&mut self) {
        if self.area.is_on_stack {
            // Nothing may come before its first wait.
            self.floor = 2;
            return;
        }
        let offset = self.fresh_word(SCALAR);
        (self.descriptor, self.offset) = (self.out.fresh(SCALAR, 4), single(offset));
        let words = Vec::from_iter(self.descriptor.words());
        let mut lines = vec![self.take_input(self.area.offset, offset)];
        let given = match self.area.descriptor {
            Source::Whole => words.clone(),
            Source::Address => words[..2].to_vec(),
            Source::Pointer => self.out.fresh(SCALAR, 2).words().collect(),
            Source::Linked => Vec::new(),
        };
        lines.extend(
            (0..)
                .zip(&given)
                .map(|(n, &word)| self.take_input(Code(n), word)),
        );
        match self.area.descriptor {
            Source::Pointer => {
                let load = Inst::of("s_load_dwordx2", &[]).with(Field::Immediate, 1);
                lines.push(self.inst(
                    load,
                    &[Span::Virtual(words[0], 2)],
                    &[Span::Virtual(given[0], 2)],
                ));
            }
            Source::Linked => {
                for (symbol, &word) in [Symbol::ScratchLow, Symbol::ScratchHigh]
                    .into_iter()
                    .zip(&words)
                {
                    lines.push(self.line(What::Relocate(symbol), &[], &[]));
                    lines.push(self.inst(
                        Inst::of("s_mov_b32", &[]),
                        &[single(word)],
                        &[Span::Fixed(Code::LITERAL)],
                    ));
                }
            }
            Source::Whole | Source::Address => {}
        }
        for (&word, bits) in words[2..]
            .iter()
            .zip(SCRATCH_FLAGS)
            .filter(|_| given != words)
        {
            lines.push(self.line(What::Copy, &[single(word)], &[Span::Const(bits)]));
        }
        self.done.push((Vec::new(), lines));
        self.floor = self.done.len();
    }

    /// The lines that store a word, or that reload it. An offset beyond the instruction's field takes a register.
    fn access(&mut self, slot: SpillSlot, word: Virtual, stores: bool) -> Vec<Line> {
        let (byte, mut lines) = (self.area.byte(slot), Vec::new());
        let far = (byte > MAX_BUFFER_OFFSET).then(|| single(self.fresh_word(VECTOR)));
        lines.extend(far.map(|far| {
            self.line(
                What::Copy,
                &[far],
                &[Span::Const(byte & !MAX_BUFFER_OFFSET)],
            )
        }));
        let name = if stores {
            "buffer_store_dword"
        } else {
            "buffer_load_dword"
        };
        let inst = Inst::of(name, &[])
            .with(Field::Offset, byte & MAX_BUFFER_OFFSET)
            .with(Field::Offen, far.is_some().into());
        let data = [single(word)];
        let (stored, loaded) = data.split_at(stores.into());
        let operands = [stored, far.as_slice(), &[self.descriptor, self.offset]].concat();
        lines.extend([
            self.line(What::Spill(slot), &[], &[]),
            self.inst(inst, loaded, &operands),
        ]);
        lines
    }

    /// Makes the stores of the words that units before this one wrote.
    fn store_before(&mut self, unit: usize) {
        while let Some(&(slot, word, _)) = self.pending.front().filter(|store| store.2 < unit) {
            self.pending.pop_front();
            let store = self.access(slot, word, true);
            self.done.push((Vec::new(), store));
            self.recent
                .entry(slot)
                .and_modify(|held| held.1 = self.done.len());
        }
    }

    fn start_stretch(&mut self) {
        self.floor = self.floor.max(self.done.len());
        self.recent.clear();
    }

    /// A register that has a word's value. A reload goes to `reloads` unless it can come earlier.
    fn holder(&mut self, word: Virtual, reloads: &mut Vec<Line>) -> Virtual {
        let Some(&slot) = self.slots.get(&word) else {
            return word;
        };
        let now = self.done.len();
        let is_pending = self.pending.iter().any(|store| store.0 == slot);
        let recent = self
            .recent
            .get(&slot)
            .filter(|held| is_pending || now <= held.1 + self.slack);
        let holder = recent.map(|held| held.0).unwrap_or_else(|| {
            let fresh = self.fresh_word(VECTOR);
            let reload = self.access(slot, fresh, false);
            let early = self
                .done
                .get_mut(now.saturating_sub(self.slack).max(self.floor));
            early.map_or(reloads, |unit| &mut unit.0).extend(reload);
            fresh
        });
        self.recent.insert(slot, (holder, now));
        holder
    }

    /// Has an operand read registers instead of slots. A tuple is put together anew.
    fn reload(&mut self, span: Span, before: &mut Vec<Line>) -> Span {
        if !span.words().any(|word| self.slots.contains_key(&word)) {
            return span;
        }
        let holders = Vec::from_iter(span.words().map(|word| self.holder(word, before)));
        if let [only] = holders[..] {
            return single(only);
        }
        let tuple = self.out.fresh(VECTOR, holders.len());
        for (to, from) in tuple.words().zip(holders) {
            before.push(self.line(What::Copy, &[single(to)], &[single(from)]));
        }
        tuple
    }

    fn stays_in_slot(&self, line: &Line) -> bool {
        let slot = |word: Option<Virtual>| self.slots.get(&word?);
        let (to, from) = (slot(line.writes().next()), slot(line.reads().next()));
        matches!(line.what, What::Copy) && to.is_some() && to == from
    }

    fn unit(&mut self, mut unit: Unit) {
        if unit[0].block != self.block {
            self.store_before(usize::MAX);
            self.start_stretch();
            self.block = unit[0].block;
        }
        unit.retain(|line| !self.stays_in_slot(line));
        if unit.is_empty() {
            return;
        }
        let is_last = narrowed_access(&unit).is_none() && unit.iter().any(ends_stretch);
        self.store_before(if is_last {
            usize::MAX
        } else {
            self.done.len().saturating_sub(self.slack)
        });
        let mut before = Vec::new();
        for span in unit.iter_mut().flat_map(|line| &mut line.operands) {
            *span = self.reload(*span, &mut before);
        }
        let now = self.done.len();
        let writing = unit
            .iter()
            .filter(|line| !matches!(line.what, What::Boundary));
        for word in writing.flat_map(Line::writes) {
            if let Some(&slot) = self.slots.get(&word) {
                self.pending.retain(|store| store.0 != slot);
                self.pending.push_back((slot, word, now));
                self.recent.insert(slot, (word, now));
            }
        }
        self.done.push((before, unit));
        if is_last {
            self.start_stretch();
        }
    }
}
