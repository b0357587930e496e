//! ALU instructions, on words and on lane masks.

use super::{Fault, Follower, after};
use crate::foreign::values::Lanes;
use radsat_ir::launch::Symbol;
use radsat_ir::{Domain, Index, Input, Prim, Term};
use radsat_isa::si::code::{Code, Field, Inst, Position, Slot};
use radsat_isa::si::object::{Addressing, Relocation};
use radsat_isa::si::table::{Flags, Kind};

/// Names the two bits of the mode register that govern single denormals.
const SINGLE_DENORMALS: u32 = 1 | 4 << 6 | 1 << 11;
const NOT_MODELLED: &str = "it is not modelled";

impl Follower<'_> {
    pub(super) fn alu(&mut self, inst: &Inst, at: Position) -> Result<(), Fault> {
        let (literal, path) = (4 * self.addresses[at.index()] + 4, self.state.path);
        let to = inst
            .results()
            .first()
            .map_or(Code::ZERO, |slot| inst.code(slot));
        let relocations = self.listing.binary.relocations.iter();
        if let Some(relocation) = relocations
            .into_iter()
            .find(|relocation| relocation.offset == literal && inst.words() == 2)
        {
            return self.linked(inst, to, relocation);
        }
        match &*inst.row.name {
            "v_nop" => {}
            "s_getpc_b64" => {
                let counter = [
                    self.values().fresh(true),
                    self.values().fresh(true),
                    self.values().fresh_mask(true),
                ];
                self.counters
                    .insert(4 * self.addresses[after(at).index()], counter);
                self.state.set_pair(to, [counter[0], counter[1]]);
            }
            "s_setreg_imm32_b32"
                if inst[Field::Offset] == SINGLE_DENORMALS
                    && matches!(inst[Field::Literal] & 3, 0 | 3) =>
            {
                self.state.mode.keeps_denormals = inst[Field::Literal] & 3 == 3;
            }
            "v_readfirstlane_b32" => self.read_first_lane(inst, to),
            "s_wqm_b64" => self.whole_quads(inst, to),
            "s_bfe_u64" | "s_bfe_i64" => self.wide_field(inst, to)?,
            _ if inst.format.is_vector_alu() => self.vector(inst)?,
            _ if self.works_on_lanes(inst) => self.on_lanes(inst)?,
            _ => {
                let words = inst
                    .operands()
                    .iter()
                    .flat_map(|slot| self.words(inst, slot, path))
                    .collect();
                let results = inst
                    .compute(self.state.mode, self.recorder.values, words)
                    .ok_or(NOT_MODELLED)?;
                let codes = inst
                    .results()
                    .into_iter()
                    .flat_map(|slot| inst.registers(&slot));
                codes
                    .zip(results)
                    .for_each(|(code, word)| self.state.set(Code(code), word));
            }
        }
        Ok(())
    }

    fn pair(&mut self, inst: &Inst, slot: &Slot) -> [Term; 2] {
        let words = self.words(inst, slot, self.state.path);
        [words[0], words[1]]
    }

    fn operand_lanes(&mut self, inst: &Inst, slot: &Slot) -> Lanes {
        let words = self.pair(inst, slot);
        self.values().lanes_of(words)
    }

    fn set_lanes(&mut self, code: Code, lanes: Lanes) {
        let halves = self.values().halves(lanes);
        self.state.set_pair(code, halves);
    }

    /// It treats every bit alike, and some operand is a set of lanes rather than a number.
    fn works_on_lanes(&mut self, inst: &Inst) -> bool {
        let is_bitwise = inst.row.flags.contains(Flags::BITWISE) && inst.row.tests_result()
            || inst.row.results.contains(&Kind::Exec);
        is_bitwise
            && inst.operands().iter().any(|slot| {
                let words = self.pair(inst, slot);
                words[0] != words[1] && self.values().set_of(words).is_some()
            })
    }

    fn on_lanes(&mut self, inst: &Inst) -> Result<(), Fault> {
        let operands: Vec<Lanes> = inst
            .operands()
            .iter()
            .map(|slot| self.operand_lanes(inst, slot))
            .collect();
        let mut compute = |bit: fn(&Lanes) -> Term| {
            let bits = operands.iter().flat_map(|lanes| [bit(lanes); 2]).collect();
            inst.compute(self.state.mode, self.recorder.values, bits)
                .ok_or(NOT_MODELLED)
        };
        let (own, outside) = (compute(|lanes| lanes.own)?, compute(|lanes| lanes.outside)?);
        for (n, slot) in inst
            .results()
            .iter()
            .filter(|slot| slot.kind != Kind::Scc)
            .enumerate()
        {
            let lanes = Lanes {
                own: own[2 * n],
                outside: outside[2 * n],
            };
            self.set_lanes(inst.code(slot), lanes);
            let any = self.values().any(lanes);
            self.state.set(Code::SCC, any);
        }
        Ok(())
    }

    fn whole_quads(&mut self, inst: &Inst, to: Code) {
        let (lanes, values) = (self.operand_lanes(inst, &inst.operands()[0]), self.values());
        let [own, outside] = [lanes.own, lanes.outside].map(|bit| {
            let has_neighbour = values.fresh_mask(false);
            values.or(bit, has_neighbour)
        });
        let any = values.any(lanes);
        self.set_lanes(to, Lanes { own, outside });
        self.state.set(Code::SCC, any);
    }

    fn read_first_lane(&mut self, inst: &Inst, to: Code) {
        let (guard, active) = (self.guard(), self.lanes(Code::EXEC));
        let value = self.words(inst, &inst.operands()[0], guard)[0];
        let values = self.values();
        let (first, unknown) = (values.in_first(value, active), values.fresh(true));
        // A lane that was not launched has the same value only if it has computed it.
        let is_sound = values.is_never(active.outside) || self.has_quads(inst);
        let any = self.values().any(active);
        let word = if is_sound {
            self.values().select(any, first, unknown)
        } else {
            unknown
        };
        self.state.set(to, word);
    }

    fn vector(&mut self, inst: &Inst) -> Result<(), Fault> {
        let (guard, is_whole) = (self.guard(), self.has_quads(inst));
        let words: Vec<Term> = inst
            .operands()
            .iter()
            .flat_map(|slot| self.vector_operand(inst, slot, guard))
            .collect();
        let results = inst
            .compute(self.state.mode, self.recorder.values, words.into())
            .ok_or(NOT_MODELLED)?;
        let (mut results, mut compared) = (results.into_iter(), None);
        for slot in inst.results() {
            if !matches!(slot.kind, Kind::Mask | Kind::Exec) {
                inst.registers(&slot)
                    .zip(&mut results)
                    .for_each(|(code, word)| self.write(Code(code), word, is_whole));
                continue;
            }
            // The mask of a division's scaling is said to be unusable on this family, but llc uses that of singles.
            let is_reliable = !inst.is("v_div_scale_f64")
                && (!inst.is("v_div_scale_f32") || self.values().trust("division-mask"));
            let bit = results.next().filter(|_| is_reliable);
            let bit = bit.unwrap_or_else(|| self.values().fresh_mask(false));
            let lanes = compared.unwrap_or_else(|| self.among_active(bit, is_whole));
            self.set_lanes(inst.code(&slot), *compared.insert(lanes));
        }
        Ok(())
    }

    fn vector_operand(&mut self, inst: &Inst, slot: &Slot, guard: Term) -> Vec<Term> {
        let attribute = inst[Field::Attribute] as u8;
        match slot.kind {
            Kind::Lane => vec![self.values().input(Input::Lane)],
            Kind::Attribute => {
                vec![self.values().input(Input::Attribute {
                    index: attribute / 4,
                    channel: attribute % 4,
                })]
            }
            Kind::Mask | Kind::Vcc => {
                let own = self.operand_lanes(inst, slot).own;
                vec![self.values().under(guard, own)]
            }
            _ => self.words(inst, slot, guard),
        }
    }

    /// The mask that the active lanes' bits make.
    fn among_active(&mut self, bit: Term, is_whole: bool) -> Lanes {
        let (active, values) = (self.lanes(Code::EXEC), self.values());
        let outer = if is_whole && values.is_uniform(bit) {
            bit
        } else {
            values.fresh_mask(false)
        };
        let [own, outside] =
            [(active.own, bit), (active.outside, outer)].map(|(is_active, bit)| {
                let stray = if values.trust("inactive-lanes") {
                    values.truth(false)
                } else {
                    values.fresh_mask(false)
                };
                values.select(is_active, bit, stray)
            });
        Lanes { own, outside }
    }

    /// A field of two words, by moving it to the top and back.
    fn wide_field(&mut self, inst: &Inst, to: Code) -> Result<(), Fault> {
        let slots = inst.operands();
        let (mut words, packed) = (
            self.pair(inst, &slots[0]),
            self.words(inst, &slots[1], self.state.path)[0],
        );
        let values = self.values();
        let packed = values
            .known(packed)
            .ok_or("a field that is not constant is not modelled")?;
        let (offset, width) = (packed & 63, packed >> 16 & 127);
        let above = 64u32
            .checked_sub(offset + width)
            .filter(|_| width > 0)
            .ok_or(NOT_MODELLED)?;
        let down = if inst.is("s_bfe_u64") {
            Prim::LShr64
        } else {
            Prim::AShr64
        };
        for (prim, count) in [(Prim::Shl64, above), (down, 64 - width)] {
            words = [0, 1].map(|half| {
                let [half, count] = [half, count].map(|bits| values.constant(bits));
                values.apply(prim, &[half, words[0], words[1], count])
            });
        }
        let any = values.or(words[0], words[1]);
        let any = values.nonzero(any);
        self.state.set_pair(to, words);
        self.state.set(Code::SCC, any);
        Ok(())
    }

    /// An instruction whose literal the linker fills in.
    fn linked(&mut self, inst: &Inst, to: Code, relocation: &Relocation) -> Result<(), Fault> {
        let (operands, addend) = (inst.operands(), inst[Field::Literal] as usize);
        let literal = operands
            .iter()
            .position(|slot| inst.code(slot) == Code::LITERAL);
        let first = operands
            .first()
            .map(|slot| self.words(inst, slot, self.state.path)[0]);
        // With this addend, the linker gives the distance from the program counter that is added to it.
        let counter = self
            .counters
            .get(&relocation.offset.wrapping_sub(addend))
            .copied();
        let carry = match (relocation.symbol, relocation.addressing, literal, counter) {
            _ if relocation.displacement != 0 => None,
            (_, Addressing::Absolute, Some(0), _) if inst.is("s_mov_b32") && addend == 0 => {
                Some(self.state.get(Code::SCC))
            }
            (Symbol::TableLow, Addressing::Relative, Some(1), Some([low, _, carry])) => {
                (inst.is("s_add_u32") && first == Some(low)).then_some(carry)
            }
            (Symbol::TableHigh, Addressing::Relative, Some(1), Some([_, high, carry])) => {
                let is_right = inst.is("s_addc_u32")
                    && first == Some(high)
                    && self.state.get(Code::SCC) == carry;
                is_right.then(|| self.values().fresh_mask(true))
            }
            _ => None,
        };
        self.state.set(
            Code::SCC,
            carry.ok_or("this use of a relocation is not modelled")?,
        );
        let symbol = self.values().input(Input::Symbol(relocation.symbol));
        self.state.set(to, symbol);
        Ok(())
    }
}
