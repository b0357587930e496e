//! ALU instructions, on words and on lane masks.

use super::{Fault, Held, Lifter, Mask, require};
use radsat_ir::eval::TRUE;
use radsat_ir::launch::Symbol;
use radsat_ir::{Domain, Index, Input, Op, Prim, Term};
use radsat_isa::si::code::{Code, Field, Inst, Slot};
use radsat_isa::si::execute::Values;
use radsat_isa::si::object::Addressing;
use radsat_isa::si::table::{Flags, Kind};

impl Lifter<'_> {
    fn junk(&mut self) -> Term {
        self.source.terms.leaf(Op::Undef)
    }

    pub(super) fn word(&mut self, code: Code) -> Term {
        if let Held::Word(term) = self.registers.get(code) {
            term
        } else {
            self.junk()
        }
    }

    pub(super) fn words(&mut self, inst: &Inst, slot: &Slot) -> Vec<Term> {
        let (constant, code) = (inst.constant(slot), inst.code(slot));
        // As an ordinary operand SCC is one bit, which nothing here needs.
        let is_plain = slot.kind == Kind::Scc || code != Code::SCC;
        let word = |n: usize| match constant {
            Some(words) => self.source.constant(words[n]),
            None if is_plain => self.word(code.plus(n)),
            None => self.junk(),
        };
        (0..slot.words.into()).map(word).collect()
    }

    /// The lane mask in an operand, if it holds one.
    pub(super) fn mask(&mut self, inst: &Inst, slot: &Slot) -> Option<Mask> {
        let held = [0, 1].map(|n| match self.registers.get(inst.code(slot).plus(n)) {
            Held::Word(term) => self.source.constant_value(term),
            _ => None,
        });
        match inst.constant(slot).or(held[0].zip(held[1]).map(Into::into)) {
            Some(words @ ([0, 0] | [TRUE, TRUE])) => Some(Mask::Bit {
                term: self.source.constant(words[0]),
                is_inverted: false,
                within: None,
            }),
            Some(_) => None,
            None if inst.code(slot) == Code::EXEC => Some(Mask::Saved(self.lanes)),
            None => self.registers.mask(inst.code(slot)),
        }
    }

    /// The lane's bit of an operand, as a mask.
    pub(super) fn bit(&mut self, inst: &Inst, slot: &Slot) -> Term {
        match self.mask(inst, slot) {
            Some(Mask::Bit {
                term,
                is_inverted: true,
                ..
            }) => self.source.apply(Prim::Not, &[term]),
            Some(Mask::Bit { term, .. }) => term,
            _ => self.junk(),
        }
    }

    fn operand(&mut self, inst: &Inst, slot: &Slot, on_masks: bool) -> Vec<Term> {
        match slot.kind {
            Kind::Lane => vec![self.input(Input::Lane)],
            Kind::Attribute => vec![self.input(Input::Attribute {
                index: inst[Field::Attribute] as u8 / 4,
                channel: inst[Field::Attribute] as u8 % 4,
            })],
            Kind::Mask | Kind::Vcc => vec![self.bit(inst, slot)],
            Kind::Pair if on_masks => vec![self.bit(inst, slot); 2],
            _ => self.words(inst, slot),
        }
    }

    pub(super) fn alu(&mut self, inst: &Inst) -> Result<(), Fault> {
        let (operands, results) = (inst.operands(), inst.results());
        let to = inst.code(results.first().ok_or("it is not modelled")?);
        match &*inst.row.name {
            _ if self
                .relocations
                .iter()
                .any(|relocation| relocation.offset == 4 * self.addresses[self.at.index()] + 4) =>
            {
                return self.linked(inst, to);
            }
            "s_getpc_b64" => self.registers.set_mask(
                to,
                Some(Mask::Counter(4 * self.addresses[self.at.index() + 1])),
            ),
            "v_readfirstlane_b32" => {
                let term = self.words(inst, &operands[0])[0];
                let held = if self.is_uniform(term) {
                    Held::Word(term)
                } else {
                    Held::First(term, self.lanes)
                };
                self.registers.set(to, held);
            }
            "s_mov_b64" if inst.code(&operands[0]) == Code::EXEC => {
                self.registers.set_mask(to, Some(Mask::Saved(self.lanes)))
            }
            "s_mov_b32" | "s_mov_b64" if inst.code(&operands[0]).0 < Code::EXEC.0 => {
                let held: Vec<Held> = inst
                    .registers(&operands[0])
                    .map(|code| self.registers.get(Code(code)))
                    .collect();
                held.into_iter()
                    .enumerate()
                    .for_each(|(n, held)| self.registers.set(to.plus(n), held));
            }
            "s_and_b64" | "s_andn2_b64"
                if operands.iter().any(|slot| inst.code(slot) == Code::EXEC) =>
            {
                self.among_active(inst, to)
            }
            _ => return self.compute(inst),
        }
        Ok(())
    }

    /// A mask with the bits of inactive lanes cleared. SCC then says whether any is set.
    fn among_active(&mut self, inst: &Inst, to: Code) {
        let (operands, is_inverted) = (inst.operands(), inst.is("s_andn2_b64"));
        let other = usize::from(inst.code(&operands[0]) == Code::EXEC);
        let term = if is_inverted && other == 0 {
            self.junk()
        } else {
            self.bit(inst, &operands[other])
        };
        self.registers.set_mask(
            to,
            Some(Mask::Bit {
                term,
                is_inverted,
                within: Some(self.lanes),
            }),
        );
        let any = if self.is_uniform(term) && !is_inverted {
            Held::Word(term)
        } else {
            Held::Junk
        };
        self.registers.set(Code::SCC, any);
    }

    fn compute(&mut self, inst: &Inst) -> Result<(), Fault> {
        let on_masks = inst.row.flags.contains(Flags::BITWISE) && !inst.is("s_mov_b64");
        let operands: Values<Term> = inst
            .operands()
            .iter()
            .flat_map(|slot| self.operand(inst, slot, on_masks))
            .collect();
        let mode = self.source.function.signature.launch.mode;
        let mut values = inst
            .compute(mode, &mut self.source, operands)
            .ok_or("it is not modelled")?
            .into_iter();
        for slot in inst.results() {
            let (code, own): (Code, Vec<Term>) = (
                inst.code(&slot),
                values.by_ref().take(slot.kind.terms()).collect(),
            );
            match slot.kind {
                // On masks SCC speaks of every lane, and a scale's mask is not reliable.
                Kind::Scc if on_masks => self.registers.set(code, Held::Junk),
                Kind::Mask if inst.row.name.starts_with("v_div_scale") => {
                    self.registers.set_mask(code, None)
                }
                kind if kind == Kind::Mask || on_masks => self.registers.set_mask(
                    code,
                    Some(Mask::Bit {
                        term: own[0],
                        is_inverted: false,
                        within: None,
                    }),
                ),
                _ => own
                    .into_iter()
                    .enumerate()
                    .for_each(|(n, term)| self.registers.set(code.plus(n), Held::Word(term))),
            }
        }
        Ok(())
    }

    /// An instruction whose literal the linker fills in.
    fn linked(&mut self, inst: &Inst, to: Code) -> Result<(), Fault> {
        let offset = 4 * self.addresses[self.at.index()] + 4;
        let relocation = self
            .relocations
            .extract_if(.., |relocation| relocation.offset == offset)
            .next()
            .ok_or("it has no relocation")?;
        let (operands, addend) = (inst.operands(), inst[Field::Literal] as usize);
        let literal = operands
            .iter()
            .position(|slot| inst.code(slot) == Code::LITERAL);
        // With this addend, the linker gives the distance from the program counter that is added to it.
        let (counter, first) = (
            offset.wrapping_sub(addend),
            operands
                .first()
                .map_or(Held::Junk, |slot| self.registers.get(inst.code(slot))),
        );
        let is_right = match (relocation.symbol, relocation.addressing, literal) {
            (Symbol::TableLow, Addressing::Relative, Some(1)) => {
                inst.is("s_add_u32") && first == Held::Half(Mask::Counter(counter), false)
            }
            (Symbol::TableHigh, Addressing::Relative, Some(1)) => {
                inst.is("s_addc_u32")
                    && first == Held::Half(Mask::Counter(counter), true)
                    && self.registers.get(Code::SCC) == Held::TableCarry(counter)
            }
            (Symbol::ScratchLow | Symbol::ScratchHigh, Addressing::Absolute, Some(0)) => {
                inst.is("s_mov_b32") && addend == 0
            }
            _ => false,
        };
        require(
            is_right && relocation.displacement == 0,
            "its relocation does not give an address",
        )?;
        let term = self.input(Input::Symbol(relocation.symbol));
        self.registers.set(to, Held::Word(term));
        if !inst.is("s_mov_b32") {
            self.registers.set(
                Code::SCC,
                if relocation.symbol == Symbol::TableLow {
                    Held::TableCarry(counter)
                } else {
                    Held::Junk
                },
            );
        }
        Ok(())
    }
}
