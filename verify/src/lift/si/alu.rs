//! The scalar instructions whose words are not numbers: lane masks, and addresses that the linker fills in.

use super::{Lifter, after};
use crate::lift::{Fault, Lanes};
use radsat_ir::effect::Action;
use radsat_ir::launch::Symbol;
use radsat_ir::{Index, Input, Term};
use radsat_isa::si::code::{Code, Field, Inst, Position, Slot};
use radsat_isa::si::object::{Addressing, Relocation};
use radsat_isa::si::step;
use radsat_isa::si::table::{Flags, Kind};

impl Lifter<'_, '_> {
    /// Runs an instruction that does not jump.
    pub(super) fn execute(&mut self, inst: &Inst, at: Position) -> Result<(), Fault> {
        let literal = 4 * self.addresses[at.index()] + 4;
        let to = inst
            .results()
            .first()
            .map_or(Code::ZERO, |slot| inst.code(slot));
        let mut relocations = self.listing.binary.relocations.iter();
        if let Some(relocation) = relocations.find(|own| own.offset == literal && inst.words() == 2)
        {
            return self.linked(inst, to, relocation);
        }
        match &*inst.row.name {
            _ if self.hinted(at).any(|action| action == Action::Kill) => return self.kill(inst),
            _ if let Some(slot) = self.spilled_at(at) => return self.spill(inst, slot),
            _ if self.loads_scratch_address(inst, at) => self.take_scratch_address(to),
            "s_getpc_b64" => {
                let store = self.store();
                let counter = [store.fresh(true), store.fresh(true), store.fresh_mask(true)];
                self.counters
                    .insert(4 * self.addresses[after(at).index()], counter);
                self.state.set_pair(to, [counter[0], counter[1]]);
            }
            "s_wqm_b64" => self.whole_quads(inst, to),
            _ if self.works_on_lanes(inst) => return self.on_lanes(inst, false),
            _ => return self.step(inst),
        }
        Ok(())
    }

    fn pair(&mut self, inst: &Inst, slot: &Slot) -> [Term; 2] {
        let words = step::words(inst, slot, &mut self.lane(inst));
        [words[0], words[1]]
    }

    fn operand_lanes(&mut self, inst: &Inst, slot: &Slot) -> Lanes {
        let words = self.pair(inst, slot);
        self.store().lanes_of(words)
    }

    /// It treats every bit alike, and some operand is a set of lanes rather than a number.
    fn works_on_lanes(&mut self, inst: &Inst) -> bool {
        is_bitwise(inst)
            && inst.operands().iter().any(|slot| {
                let words = self.pair(inst, slot);
                (words[0] != words[1] || inst.code(slot) == Code::EXEC)
                    && self.store().set_of(words).is_some()
            })
    }

    /// Runs a bitwise instruction on the lanes' bits. Its operands are tests if they meet EXEC, or if it `kills`.
    pub(super) fn on_lanes(&mut self, inst: &Inst, kills: bool) -> Result<(), Fault> {
        let (slots, guard, mode) = (inst.operands(), self.guard(), self.state.mode);
        let sets: Vec<Lanes> = slots
            .iter()
            .map(|slot| self.operand_lanes(inst, slot))
            .collect();
        let own: Vec<Term> = sets.iter().map(|lanes| lanes.own).collect();
        let outside: Vec<Term> = sets.iter().map(|lanes| lanes.outside).collect();
        // An active lane's bits are as the compares gave them, without what those left for other lanes.
        let active: Vec<Term> = own
            .iter()
            .map(|&bit| self.store().under(guard, bit))
            .collect();

        let is_exec = |slot: &Slot| inst.code(slot) == Code::EXEC;
        let is_control = kills || slots.iter().any(is_exec);
        let tested = slots
            .iter()
            .zip(&active)
            .filter(|(slot, _)| is_control && !is_exec(slot));
        let tests: Vec<Term> = tested.map(|(_, &bit)| bit).collect();
        let parts_lanes = inst.results().iter().any(is_exec);
        for &test in &tests {
            self.writer.test(test);
            if parts_lanes {
                self.writer.parting.push(test);
                self.writer.branch(guard, test, self.state.killed);
            }
        }

        let mut compute = |bits: Vec<Term>| {
            let words = bits.into_iter().flat_map(|bit| [bit; 2]).collect();
            inst.compute(mode, &mut self.lane(inst), words)
                .ok_or("it is not modelled")
        };
        let (active, own, outside) = (compute(active)?, compute(own)?, compute(outside)?);
        let mut last = None;
        for (n, slot) in inst
            .results()
            .iter()
            .filter(|slot| slot.kind != Kind::Scc)
            .enumerate()
        {
            let store = &mut self.writer.store;
            let own = match is_control {
                true => store.canonical(own[2 * n]),
                false => store.merge(guard, active[2 * n], own[2 * n]),
            };
            let lanes = Lanes {
                own,
                outside: store.canonical(outside[2 * n]),
            };
            self.state.set_lanes(store, inst.code(slot), lanes);
            last = Some(lanes);
        }
        let lanes = last.ok_or("it is not modelled")?;
        let scc = self.any_as_test(lanes, guard, &tests, is_control);
        self.state.set(Code::SCC, scc);
        Ok(())
    }

    /// Whether a set has any lane. For an active lane that may be one of the tests, which is how a uniform mask is moved
    /// to SCC.
    fn any_as_test(&mut self, lanes: Lanes, guard: Term, tests: &[Term], is_control: bool) -> Term {
        // Compilers only look at it after an operation with EXEC, and working it out takes time.
        if !is_control && self.hints.is_some() {
            return self.store().fresh_mask(true);
        }
        let store = self.store();
        let any = store.any(lanes);
        for &test in tests {
            let is_same = store.all_equal(&[test], &[any]);
            if store.is_uniform(test) && store.entails(guard, is_same) {
                let merged = store.merge(guard, test, any);
                return store.shared(merged);
            }
        }
        any
    }

    fn whole_quads(&mut self, inst: &Inst, to: Code) {
        let lanes = self.operand_lanes(inst, &inst.operands()[0]);
        let (any, store) = (self.any(lanes), &mut self.writer.store);
        let neighbours = Lanes {
            own: store.fresh_mask(false),
            outside: store.fresh_mask(false),
        };
        let widened = lanes.zip(neighbours, |bit, neighbour| store.or(bit, neighbour));
        self.state.set_lanes(store, to, widened);
        self.state.set(Code::SCC, any);
    }

    /// An instruction whose literal the linker fills in.
    fn linked(&mut self, inst: &Inst, to: Code, relocation: &Relocation) -> Result<(), Fault> {
        let (operands, addend) = (inst.operands(), inst[Field::Literal] as usize);
        let literal = operands
            .iter()
            .position(|slot| inst.code(slot) == Code::LITERAL);
        let first = operands
            .first()
            .map(|slot| step::words(inst, slot, &mut self.lane(inst))[0]);
        // With this addend, the linker gives the distance from the program counter that is added to it.
        let counter = self
            .counters
            .get(&relocation.offset.wrapping_sub(addend))
            .copied();
        let scc = self.state.get(Code::SCC);
        let carry = match (relocation.symbol, relocation.addressing, literal, counter) {
            _ if relocation.displacement != 0 => None,
            (_, Addressing::Absolute, Some(0), _) if inst.is("s_mov_b32") && addend == 0 => {
                Some(scc)
            }
            (Symbol::TableLow, Addressing::Relative, Some(1), Some([low, _, carry])) => {
                (inst.is("s_add_u32") && first == Some(low)).then_some(carry)
            }
            (Symbol::TableHigh, Addressing::Relative, Some(1), Some([_, high, carry])) => {
                let is_right = inst.is("s_addc_u32") && first == Some(high) && scc == carry;
                is_right.then(|| self.store().fresh_mask(true))
            }
            _ => None,
        };
        self.state.set(
            Code::SCC,
            carry.ok_or("this use of a relocation is not modelled")?,
        );
        let symbol = self.store().input(Input::Symbol(relocation.symbol));
        self.state.set(to, symbol);
        Ok(())
    }
}

/// It treats every bit of its pairs alike, and SCC says whether any bit of its last result is set.
pub(super) fn is_bitwise(inst: &Inst) -> bool {
    let is_logic = inst.row.flags.contains(Flags::BITWISE) && inst.row.tests_result();
    inst.format.is_scalar_alu() && (is_logic || inst.row.results.contains(&Kind::Exec))
}
