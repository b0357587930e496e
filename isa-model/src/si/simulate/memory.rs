//! Memory instructions and exports, as actions on the world.

use super::Wave;
use crate::si::code::{Code, Field, Home, Inst};
use crate::si::format::Format;
use crate::si::memory::{Access, Variant, address_words};
use radsat_ir::effect::{Action, swizzled_lane};
use radsat_ir::launch::SCRATCH_ADDRESS;
use radsat_ir::transfer::{Operation, Route, Transfer};

/// In local and scratch memory a negative base is out of bounds, whatever the offset makes of it. A load from there gives
/// zero, and a store is lost.
fn fails_range_check(base: u32, offset: u32) -> bool {
    base.cast_signed() < 0 && offset > 0
}

impl Wave<'_> {
    /// The words of the operand that lies in a field.
    fn field(&self, inst: &Inst, wanted: Field, lane: usize) -> Vec<u32> {
        let is_there = |home| matches!(home, Home::Code(field) | Home::Vector(field) | Home::Scaled(field, _) if field == wanted);
        inst.operands()
            .iter()
            .filter(|slot| is_there(slot.home))
            .flat_map(|slot| self.words(inst, slot, lane))
            .collect()
    }

    /// An image instruction with as many address words as its image calls for.
    pub(super) fn completed(&self, inst: &Inst) -> Inst {
        let Some(image) = inst.image() else {
            return inst.clone();
        };
        let descriptor = self.field(inst, Field::Base, 0);
        let axes = [1, 2, 3, 2, 1, 2, 2, 2][descriptor[3] as usize >> 28 & 7];
        let words = self.world.known_address_words(&descriptor, image);
        inst.clone().with(
            Field::AddressWords,
            words
                .unwrap_or_else(|| address_words(image.query, image.extras, axes, image.layered))
                .into(),
        )
    }

    fn perform(
        &mut self,
        lane: usize,
        route: Route,
        operation: Operation,
        words: &[u32],
    ) -> [u32; 4] {
        let words: Vec<_> = words.iter().copied().map(Some).collect();
        self.world.perform(
            lane,
            Action::Transfer(Transfer::new(route, operation)),
            &words,
        )
    }

    pub(super) fn access(&mut self, inst: &Inst) -> Result<(), String> {
        let Some(access) = inst.access() else {
            return Ok(());
        };
        if let Some(field) = [Field::Gds, Field::Lds, Field::R128]
            .into_iter()
            .find(|&field| inst.has(field))
        {
            return Err(format!(
                "{} is not simulated",
                format!("{field:?}").to_lowercase()
            ));
        }
        let lanes = if inst.format == Format::Smrd {
            vec![0]
        } else {
            self.active().collect()
        };
        let mut loaded = Vec::new();
        for &lane in &lanes {
            loaded.push(match inst.format {
                Format::Smrd => self.scalar_load(inst, access),
                Format::Ds if access.variant == Variant::Swizzle => {
                    let from = swizzled_lane(inst[Field::Offset] as u16, lane);
                    if lanes.contains(&from) {
                        self.field(inst, Field::Address, from)
                    } else {
                        vec![0]
                    }
                }
                Format::Ds => self.local(inst, access, lane),
                _ => self.vector_access(inst, access, lane),
            });
        }
        for ((lane, mut words), slot) in lanes
            .into_iter()
            .zip(loaded)
            .flat_map(|entry| Some(entry).zip(inst.results().pop()))
        {
            if let (Operation::Load(width), Variant::SignExtending) =
                (access.operation, access.variant)
            {
                let unused = 32 - 8 * width as u32;
                words[0] = ((words[0] << unused) as i32 >> unused) as u32;
            }
            // What follows the data is a status, and nothing fails here.
            words.resize(slot.words.into(), 0);
            words
                .into_iter()
                .enumerate()
                .for_each(|(n, word)| self.write(inst.code(&slot).plus(n), lane, word));
        }
        Ok(())
    }

    fn scalar_load(&mut self, inst: &Inst, access: Access) -> Vec<u32> {
        let base = self.field(inst, Field::Base, 0);
        let offset = self
            .field(inst, Field::Offset, 0)
            .pop()
            .unwrap_or(4 * inst[Field::Offset]);
        let word = |n: u32| {
            self.perform(
                0,
                Route::Global,
                access.operation,
                &[base[0], base[1], offset.wrapping_add(4 * n)],
            )[0]
        };
        (0..access.words.into()).map(word).collect()
    }

    fn local(&mut self, inst: &Inst, access: Access, lane: usize) -> Vec<u32> {
        let (base, limit) = (
            self.field(inst, Field::Address, lane)[0],
            self.read(Code::M0, 0),
        );
        let data = [Field::Src0, Field::Src1].map(|field| self.field(inst, field, lane));
        let parts = access.local_parts(inst, data);
        let part = |(offset, data): (u32, Vec<u32>)| {
            let address = base.wrapping_add(offset);
            let is_outside =
                fails_range_check(base, offset) || limit != u32::MAX && address >= limit;
            let words = if is_outside {
                [0; 4]
            } else {
                self.perform(
                    lane,
                    Route::Local,
                    access.operation,
                    &[vec![address], data].concat(),
                )
            };
            words.into_iter().take(access.words.into())
        };
        parts.into_iter().flat_map(part).collect()
    }

    fn vector_access(&mut self, inst: &Inst, access: Access, lane: usize) -> Vec<u32> {
        let (base, address) = (
            self.field(inst, Field::Base, lane),
            self.field(inst, Field::Address, lane),
        );
        let register = address
            .last()
            .copied()
            .filter(|_| inst.has(Field::Offen))
            .unwrap_or(0);
        let mut data = self.field(inst, Field::Dst, lane);
        if matches!(access.operation, Operation::Atomic { atomic, .. } if atomic.operands() == 2) {
            data.rotate_left(access.words.into());
        }
        let (route, place) = match inst.image() {
            Some(image) => (
                Route::Image(image),
                [base, self.field(inst, Field::Sampler, lane), address].concat(),
            ),
            None => self.buffer_address(
                inst,
                &base,
                &address,
                self.field(inst, Field::Src0, lane)[0],
            ),
        };
        if route == Route::Scratch && fails_range_check(register, inst[Field::Offset]) {
            return vec![0; access.words.into()];
        }
        self.perform(lane, route, access.operation, &[place, data].concat())[..access.words.into()]
            .to_vec()
    }

    fn buffer_address(
        &self,
        inst: &Inst,
        base: &[u32],
        address: &[u32],
        uniform: u32,
    ) -> (Route, Vec<u32>) {
        let join = |words: &[u32]| u64::from(words[0]) | u64::from(words[1]) << 32;
        if inst.has(Field::Addr64) {
            let pointer = join(base)
                .wrapping_add(join(address))
                .wrapping_add(uniform.into());
            return (
                Route::Global,
                vec![pointer as u32, (pointer >> 32) as u32, inst[Field::Offset]],
            );
        }
        let index = if inst.has(Field::Idxen) {
            address[0]
        } else {
            0
        };
        let offset = if inst.has(Field::Offen) {
            address[address.len() - 1]
        } else {
            0
        }
        .wrapping_add(inst[Field::Offset]);
        let route = if join(base) >> 40 == SCRATCH_ADDRESS >> 40 {
            Route::Scratch
        } else {
            inst.buffer_route()
        };
        (route, [base, &[index, offset, uniform]].concat())
    }

    pub(super) fn export(&mut self, inst: &Inst) -> Result<(), String> {
        let send = inst.send();
        if self.pair(Code::EXEC) == 0
            && send.target != 9
            && (send.done || send.valid_mask)
            && !self.world.trusts_peers
        {
            return Err("an export with no active lane can lock the GPU up".into());
        }
        for lane in self.active() {
            let words = [Field::Src0, Field::Src1, Field::Src2, Field::Src3]
                .map(|field| self.field(inst, field, lane).pop());
            self.world.perform(lane, Action::Send(send), &words);
        }
        if send.valid_mask && send.done {
            self.note_killed();
        }
        Ok(())
    }
}
