//! The ALU instructions: most by their meaning, and by name those that cross lanes or reach outside the registers.

use super::Wave;
use crate::si::code::{Code, Field, Inst, Slot};
use crate::si::execute::Values;
use crate::si::table::Kind;
use radsat_ir::Input;
use radsat_ir::eval::mask;
use radsat_ir::term::Words;

/// What the lanes that are not active get in a compare's result. Only other compilers rely on its being zero.
const STRAY_BITS: u64 = 0xf7de_fbdf_7bef_7dff;

impl Wave<'_> {
    /// The words of the operands, as a meaning takes them.
    fn operands(&self, inst: &Inst, slots: &[Slot], lane: usize) -> Values<u32> {
        let mut words = Values::new();
        for slot in slots {
            match slot.kind {
                Kind::Lane => words.push(lane as u32),
                Kind::Attribute => {
                    let (index, channel) = (
                        inst[Field::Attribute] as u8 / 4,
                        inst[Field::Attribute] as u8 % 4,
                    );
                    words.push(self.world.input(lane, Input::Attribute { index, channel }));
                }
                Kind::Mask | Kind::Vcc => words.extend(
                    self.words(inst, slot, 0)
                        .nth(lane / 32)
                        .map(|word| mask(word >> (lane % 32) & 1 == 1)),
                ),
                Kind::Scc => words.push(self.read(Code::SCC, 0)),
                // As an ordinary operand SCC is a single bit.
                _ if inst.code(slot) == Code::SCC => words.extend(
                    [self.read(Code::SCC, 0) & 1, 0]
                        .into_iter()
                        .take(slot.words.into()),
                ),
                _ => words.extend(self.words(inst, slot, lane)),
            }
        }
        words
    }

    pub(super) fn alu(&mut self, inst: &Inst, next_address: u64) -> Result<(), String> {
        if inst.row.meanings.is_empty() {
            return self.special(inst, next_address);
        }
        let (operands, results, is_vector) =
            (inst.operands(), inst.results(), inst.format.is_vector_alu());
        let lanes: Vec<usize> = if is_vector {
            self.active().collect()
        } else {
            vec![0]
        };
        let mut bits = if self.world.trusts_peers {
            0
        } else {
            STRAY_BITS & !self.pair(Code::EXEC)
        };
        let is_mask = |slot: &Slot| slot.kind == Kind::Mask || is_vector && slot.kind == Kind::Exec;
        for lane in lanes {
            let words = inst.compute(self.mode, &mut Words, self.operands(inst, &operands, lane));
            let mut words = words
                .ok_or("it has a modifier that it does not take")?
                .into_iter();
            for slot in &results {
                if is_mask(slot) {
                    bits |= u64::from(words.next().unwrap_or(0) & 1) << lane;
                } else {
                    words
                        .by_ref()
                        .take(slot.words.into())
                        .enumerate()
                        .for_each(|(n, word)| self.write(inst.code(slot).plus(n), lane, word));
                }
            }
        }
        results
            .iter()
            .filter(|slot| is_mask(slot))
            .for_each(|slot| self.set_pair(inst.code(slot), bits));
        Ok(())
    }

    fn special(&mut self, inst: &Inst, next_address: u64) -> Result<(), String> {
        let (slots, result) = (
            inst.operands(),
            inst.results()
                .first()
                .map_or(Code::ZERO, |slot| inst.code(slot)),
        );
        let words = self.operands(inst, &slots, 0);
        let relative = |code: Code, applies: bool| {
            code.plus(if applies {
                words[words.len() - 1] as usize % 256
            } else {
                0
            })
        };
        match &*inst.row.name {
            "v_nop" => {}
            "s_getpc_b64" => self.set_pair(result, next_address),
            "v_readfirstlane_b32" => self.write(
                result,
                0,
                self.read(inst.code(&slots[0]), self.active().next().unwrap_or(0)),
            ),
            "v_readlane_b32" => self.write(
                result,
                0,
                self.read(inst.code(&slots[0]), words[1] as usize % 64),
            ),
            "v_writelane_b32" => self.write(result, words[1] as usize % 64, words[0]),
            name @ ("v_movreld_b32" | "v_movrels_b32" | "v_movrelsd_b32") => {
                for lane in self.active() {
                    let from = relative(inst.code(&slots[0]), true);
                    let word = if name == "v_movreld_b32" {
                        self.operands(inst, &slots, lane)[0]
                    } else {
                        self.read(from, lane)
                    };
                    self.write(relative(result, name != "v_movrels_b32"), lane, word);
                }
            }
            "s_movrels_b32" => self.write(
                result,
                0,
                self.read(relative(inst.code(&slots[0]), true), 0),
            ),
            "s_movreld_b32" => self.write(relative(result, true), 0, words[0]),
            name @ ("s_bfe_u64" | "s_bfe_i64") => {
                let (value, offset, width) = (
                    u64::from(words[0]) | u64::from(words[1]) << 32,
                    words[2] & 63,
                    (words[2] >> 16 & 127).min(64),
                );
                let field = match name {
                    _ if width == 0 => 0,
                    "s_bfe_u64" => value >> offset << (64 - width) >> (64 - width),
                    _ => (value as i64 >> offset << (64 - width) >> (64 - width)) as u64,
                };
                self.set_pair(result, field);
                self.write(Code::SCC, 0, mask(field != 0));
            }
            "s_setreg_imm32_b32" | "s_setreg_b32" => return self.set_mode(words[0], words[1]),
            _ => return Err("it is not simulated".into()),
        }
        Ok(())
    }

    /// Of the hardware's registers only the two bits that govern single denormals are modelled.
    fn set_mode(&mut self, selector: u32, value: u32) -> Result<(), String> {
        const SINGLE_DENORMALS: u32 = 1 | 4 << 6 | 1 << 11;
        self.mode.keeps_denormals = match (selector, value & 3) {
            (SINGLE_DENORMALS, 0) => false,
            (SINGLE_DENORMALS, 3) => true,
            _ => return Err("this change of a hardware register is not simulated".into()),
        };
        Ok(())
    }
}
