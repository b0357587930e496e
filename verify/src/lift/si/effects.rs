//! Matches an instruction with the effect that the witness names for it.

use super::flow::Kind;
use super::{Fault, Held, Lifter, Mask, is_idle, require};
use radsat_ir::effect::Action;
use radsat_ir::launch::Entry;
use radsat_ir::program::{Effect, Stage, Stmt};
use radsat_ir::transfer::Send;
use radsat_ir::{Index, Op, Term};
use radsat_isa::si::code::{Code, Field, Home, Inst, Position};
use radsat_isa::si::format::Format;
use radsat_isa::si::witness::{is_awaited, may_read_after};

/// It has no instruction of its own.
pub fn is_bare(action: Action) -> bool {
    action.is_fence() || matches!(action, Action::Return { .. })
}

impl<'a> Lifter<'a> {
    /// The words of the operand that lies in a field.
    pub(super) fn field(&mut self, inst: &Inst, wanted: Field) -> Vec<Term> {
        let is_there = |home| matches!(home, Home::Code(field) | Home::Vector(field) | Home::Scaled(field, _) if field == wanted);
        inst.operands()
            .iter()
            .filter(|slot| is_there(slot.home))
            .flat_map(|slot| self.words(inst, slot))
            .collect()
    }

    pub(super) fn expect_all(
        &mut self,
        wanted: &[Term],
        values: &[Term],
        what: &str,
    ) -> Result<(), Fault> {
        require(
            wanted.len() == values.len(),
            &format!(
                "{what} has {} words, and the source's has {}",
                values.len(),
                wanted.len()
            ),
        )?;
        wanted
            .iter()
            .zip(values)
            .try_for_each(|(&wanted, &value)| self.source.expect(wanted, value, what))
    }

    fn next_effect(&mut self) -> Result<&'a Effect, Fault> {
        let Stmt::Effect(effect) = self.source.next_statement()? else {
            return Err("the source has a loop here".into());
        };
        let (action, is_pixel) = (
            effect.action,
            self.source.function.signature.stage == Stage::Pixel,
        );
        require(
            self.lanes.is_exact || !action.is_visible() || action == Action::Barrier,
            "pixels that are not live would do this",
        )?;
        let is_narrowed = matches!(
            self.frames.last().map(|frame| &frame.kind),
            Some(Kind::Narrowed)
        );
        require(
            action.is_visible() || !is_narrowed,
            "only the live pixels would do this",
        )?;
        require(
            self.has_quads || !action.needs_quads() || !is_pixel,
            "it needs whole quads",
        )
        .map(|()| effect)
    }

    pub(super) fn effect(&mut self, inst: &Inst, marked: usize) -> Result<(), Fault> {
        let effects = (0..marked)
            .map(|_| self.next_effect())
            .collect::<Result<Vec<_>, _>>()?;
        let effect = match effects[..] {
            [effect] if effect.action.transfer().is_none() => effect,
            _ => return self.access(inst, &effects),
        };
        let (field, is_right) = match effect.action {
            Action::Kill => return self.kill(inst, effect),
            Action::Send(send) if inst.format == Format::Exp && inst.send() == send => {
                return self.export(inst, effect);
            }
            Action::Barrier => {
                return require(inst.is("s_barrier"), "the source has a barrier here");
            }
            Action::Message(message)
                if inst.is("s_sendmsg") && inst[Field::Offset] == message.into() =>
            {
                let m0 = self.word(Code::M0);
                return self.expect_all(&effect.args, &[m0], "M0");
            }
            Action::FirstLane => (Field::Src0, inst.is("v_readfirstlane_b32")),
            Action::Swizzle(pattern) => (
                Field::Address,
                inst.is("ds_swizzle_b32")
                    && inst[Field::Offset] == pattern.into()
                    && !inst.has(Field::Gds),
            ),
            _ => (Field::Dst, false),
        };
        require(
            is_right,
            &format!("the source has {:?} here", effect.action),
        )?;
        let operand = self.field(inst, field);
        self.expect_all(&effect.args, &operand, "the operand")?;
        self.bind(inst.code(&inst.results()[0]), effect.results[0]);
        Ok(())
    }

    fn is_defined(&self, arg: Term) -> bool {
        self.source.function.terms[arg].op != Op::Undef
    }

    fn export(&mut self, inst: &Inst, effect: &Effect) -> Result<(), Fault> {
        let channels: u32 = (0..4)
            .filter(|&n| self.is_defined(effect.args[n]))
            .map(|n| {
                if inst.has(Field::Compr) {
                    3 << (2 * n)
                } else {
                    1 << n
                }
            })
            .sum();
        require(
            inst[Field::Channels] == channels,
            "it enables other channels than the source",
        )?;
        let wanted: Vec<Term> = effect
            .args
            .iter()
            .copied()
            .filter(|&arg| self.is_defined(arg))
            .collect();
        let values: Vec<Term> = inst
            .operands()
            .iter()
            .flat_map(|slot| self.words(inst, slot))
            .collect();
        self.expect_all(&wanted, &values, "an exported word")
    }

    /// Lanes leave the live mask, and the wavefront ends if none is left and nothing is awaited of it.
    fn kill(&mut self, inst: &Inst, effect: &Effect) -> Result<(), Fault> {
        require(
            inst.is("s_and_b64") || inst.is("s_andn2_b64"),
            "the source has a kill here",
        )?;
        let (operands, live) = (inst.operands(), inst.code(&inst.results()[0]));
        let is_live = if live == Code::EXEC {
            self.lanes.is_exact && self.frames.is_empty()
        } else {
            self.registers.mask(live) == Some(Mask::Live) && !self.lanes.is_exact
        };
        require(
            is_live && inst.code(&operands[0]) == live,
            "it does not change the live mask",
        )?;
        let Some(Mask::Bit {
            term,
            is_inverted,
            within,
        }) = self.mask(inst, &operands[1])
        else {
            return Err("it kills by no mask".into());
        };
        require(
            !self.is_parted() || within == Some(self.lanes) && inst.is("s_andn2_b64"),
            "it may kill lanes that are not active",
        )?;
        require(
            self.source
                .tests(effect.args[0], inst.is("s_andn2_b64") != is_inverted, term),
            "it kills under another condition than the source",
        )?;
        let stale = (0..128).map(Code).filter(|&code| {
            code.0 / 2 != live.0 / 2
                && matches!(self.registers.get(code), Held::Half(Mask::Live, _))
        });
        stale
            .collect::<Vec<_>>()
            .into_iter()
            .chain([Code::SCC])
            .for_each(|code| self.registers.set(code, Held::Junk));
        self.lanes = if live == Code::EXEC {
            self.new_lanes(true)
        } else {
            self.lanes
        };
        if self.outlives_kills {
            return require(
                live != Code::EXEC,
                "a wavefront whose lanes are all killed must still send its messages",
            );
        }
        self.advance();
        let exit = self
            .program
            .get(self.at.index())
            .filter(|next| next.is("s_cbranch_scc0"))
            .and_then(|_| self.targets[self.at]);
        self.dead_end(
            exit.ok_or("the wavefront goes on when all its lanes are killed")?,
            live == Code::EXEC,
        )
    }

    /// The effects that the witness has yet to name.
    fn remaining(&self) -> impl Iterator<Item = Action> {
        self.marks
            .iter()
            .filter_map(|mark| match self.source.ledger.statement(mark.1)? {
                Stmt::Effect(effect) => Some(effect.action),
                _ => None,
            })
    }

    /// With no lane active, what the vector unit makes of uniform values is junk. So nothing is computed then, but for the
    /// moves that put results in place.
    pub(super) fn suits_dead_wavefront(&self, inst: &Inst) -> bool {
        let is_alu = inst.format.is_scalar_alu() || inst.format.is_vector_alu();
        let returns = matches!(self.remaining().next(), Some(Action::Return { .. }));
        is_idle(inst) || inst.is("s_sendmsg") || is_alu && returns
    }

    /// The jump by which a wavefront that has outlived its lanes ends.
    pub(super) fn end_if_dead(&mut self) -> Result<(), Fault> {
        let is_awaited = self
            .remaining()
            .any(|action| is_awaited(self.source.function, action));
        require(
            !is_awaited,
            "a wavefront whose lanes are all killed must still send its messages",
        )?;
        self.may_be_dead = false;
        self.dead_end(self.targets[self.at].ok_or("it has no target")?, true)
    }

    /// Where a wavefront with no live lane goes: a pixel shader must still export.
    fn dead_end(&self, start: Position, is_empty: bool) -> Result<(), Fault> {
        let mut rest = self.program.as_slice()[start.index()..]
            .iter()
            .filter(|inst| !is_idle(inst))
            .peekable();
        let is_emptied = rest
            .next_if_eq(&&Inst::of("s_mov_b64", &[Code::EXEC, Code::ZERO]))
            .is_some()
            || is_empty;
        let exports = rest
            .next_if(|inst| {
                inst.format == Format::Exp
                    && inst.send() == Send::NULL
                    && !inst.has(Field::Channels)
            })
            .is_some();
        let is_right = if self.source.function.signature.stage == Stage::Pixel {
            is_emptied && exports
        } else {
            !exports
        };
        require(
            is_right && rest.next().is_some_and(|inst| inst.is("s_endpgm")),
            "a wavefront whose lanes are all killed does not end properly",
        )
    }

    /// A fence or a return. Says whether it is the return.
    pub(super) fn bare_effect(&mut self, effect: &Effect) -> Result<bool, Fault> {
        if let Action::Return { scalars } = effect.action {
            return self.hand_over(effect, scalars.into()).map(|()| true);
        }
        let must_invalidate = effect.action == (Action::DeviceFence { invalidates: true })
            && may_read_after(&self.source.function.body, effect.id);
        let next = self.program.get_mut(self.at.index());
        require(
            !must_invalidate || next.as_ref().is_some_and(|inst| inst.is("buffer_wbinvl1")),
            "the cache must be emptied here",
        )?;
        next.into_iter().for_each(|inst| {
            inst[Field::Fence] =
                inst[Field::Fence].max(1 + u32::from(effect.action != Action::Fence))
        });
        Ok(false)
    }

    fn hand_over(&mut self, effect: &Effect, scalars: usize) -> Result<(), Fault> {
        require(
            self.frames.is_empty() && self.lanes.is_exact,
            "it returns with other lanes than the live ones",
        )?;
        let is_awaited = is_awaited(self.source.function, effect.action);
        require(
            !self.may_be_dead || is_awaited,
            "it may return when all lanes are killed",
        )?;
        for (n, &wanted) in effect
            .args
            .iter()
            .enumerate()
            .filter(|entry| self.is_defined(*entry.1))
            .collect::<Vec<_>>()
        {
            let code = n
                .checked_sub(scalars)
                .map_or(Code(n as u16), |n| Code::vector(n as u16));
            let value = match self.registers.get(code) {
                Held::First(term, lanes) if lanes == self.lanes => term,
                _ => self.word(code),
            };
            self.source.expect(wanted, value, &format!("result {n}"))?;
        }
        let next = self
            .program
            .entries()
            .skip(self.at.index())
            .find(|entry| !is_idle(entry.1));
        let leaves = match next {
            _ if self.source.function.signature.launch.entry == Entry::Function => {
                next.is_some_and(|entry| entry.1.is("s_setpc_b64") && entry.1[Field::Src0] == 30)
            }
            Some((at, inst)) => {
                inst.is("s_branch")
                    && self.targets[at].is_some_and(|target| {
                        target > at
                            && self.program.as_slice()[target.index()..]
                                .iter()
                                .all(is_idle)
                    })
            }
            None => true,
        };
        require(leaves, "something follows the return")
    }
}
