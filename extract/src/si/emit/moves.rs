//! Turns copies into moves: none where the register has the value already, and one for a pair of scalars.

use super::shrink::shrink;
use super::{Item, Items};
use crate::layout::BlockId;
use crate::si::allocate::Allocation;
use crate::si::lines::Span;
use radsat_isa::si::code::{Code, Field, Inst};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Register(Code),
    Const(u32),
}

#[derive(Default)]
pub struct Mover {
    /// The copies since the last other line.
    run: Vec<(Code, Source, BlockId)>,
    /// The scalar registers that are known to hold constants.
    constants: BTreeMap<Code, u32>,
}

impl Mover {
    pub fn copy(&mut self, to: Code, from: Span, allocation: &Allocation, block: BlockId) {
        let source = match from {
            Span::Virtual(word, _) => Source::Register(allocation[word]),
            Span::Const(bits) => Source::Const(bits),
            _ => unreachable!("a copy reads a virtual register or a constant"),
        };
        if source != Source::Register(to) {
            self.run.push((to, source, block));
        }
    }

    /// Forgets what another item may change.
    pub fn pass(&mut self, item: &Item) {
        match item {
            Item::Inst(inst, _) => inst
                .results()
                .iter()
                .flat_map(|slot| inst.registers(slot))
                .for_each(|code| _ = self.constants.remove(&Code(code))),
            Item::Label(_) => self.constants.clear(),
            _ => {}
        }
    }

    /// The one source of two copies that fill an aligned pair.
    fn pair(&self, sources: [Source; 2]) -> Option<Code> {
        match sources {
            [Source::Register(low), Source::Register(high)] => {
                Some(low).filter(|low| low.0 % 2 == 0 && low.plus(1) == high)
            }
            [Source::Const(low), Source::Const(high)] => {
                let holds = |&(code, &bits): &(&Code, &u32)| {
                    code.0 % 2 == 0
                        && bits == low
                        && self.constants.get(&code.plus(1)) == Some(&high)
                };
                Code::inline(&[low, high]).or_else(|| Some(*self.constants.iter().find(holds)?.0))
            }
            _ => None,
        }
    }

    pub fn flush(&mut self, items: &mut Items) {
        let mut run = std::mem::take(&mut self.run).into_iter().peekable();
        while let Some((to, source, block)) = run.next() {
            if self
                .constants
                .get(&to)
                .is_some_and(|&bits| source == Source::Const(bits))
            {
                continue;
            }
            let next = run
                .peek()
                .filter(|next| to.is_scalar() && to.0 % 2 == 0 && next.0 == to.plus(1));
            let pair = next.and_then(|next| self.pair([source, next.1]));
            let name = if to.is_scalar() {
                "s_mov_b32"
            } else {
                "v_mov_b32"
            };
            let inst = match (pair, source) {
                (Some(pair), _) => Inst::of("s_mov_b64", &[to, pair]),
                (_, Source::Register(from)) => Inst::of(name, &[to, from]),
                (_, Source::Const(bits)) => match Code::inline(&[bits]) {
                    Some(inline) => Inst::of(name, &[to, inline]),
                    None => Inst::of(name, &[to, Code::LITERAL]).with(Field::Literal, bits),
                },
            };
            for (to, source, _) in [(to, source, block)]
                .into_iter()
                .chain(pair.and_then(|_| run.next()))
            {
                match source {
                    Source::Const(bits) if to.is_scalar() => self.constants.insert(to, bits),
                    _ => self.constants.remove(&to),
                };
            }
            items.push((Item::Inst(Box::new(shrink(inst)), None), block));
        }
    }
}
