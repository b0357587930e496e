//! Branches, loops, and the lanes that are active.

use super::{Fault, Held, Lifter, Mask, Registers, is_idle, require};
use crate::order::Guard;
use radsat_ir::program::{Carried, Loop, Stage, Stmt};
use radsat_ir::{Domain, Index, Prim, Term, Var};
use radsat_isa::si::code::{Code, Inst, Position};
use radsat_isa::si::format::Format;
use rustc_hash::FxHashSet;

/// Names one value of EXEC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    number: u32,
    /// Only pixels that are drawn and have not been killed.
    pub is_exact: bool,
}

impl Lanes {
    pub const LIVE: Lanes = Lanes {
        number: 0,
        is_exact: true,
    };
}

pub struct Frame<'a> {
    pub kind: Kind<'a>,
    /// The lanes that entered it, if it can part them.
    pub outer: Option<Lanes>,
    /// Where its present part started, and where a jump over that lands.
    start: Position,
    jump: Option<Position>,
}

pub enum Kind<'a> {
    /// With the registers of a lane that does not take the arm being executed.
    Branch {
        mask: Term,
        other: Registers,
        in_else: bool,
    },
    Loop {
        source: &'a Loop,
        last: Position,
        entry: Registers,
        exit: Option<Registers>,
        uniform_vars: FxHashSet<Var>,
    },
    /// Every lane has left a loop, and they must now be brought back.
    Drained,
    /// One effect, for the live pixels alone.
    Narrowed,
}

impl<'a> Lifter<'a> {
    pub(super) fn new_lanes(&mut self, is_exact: bool) -> Lanes {
        self.next_lanes += 1;
        Lanes {
            number: self.next_lanes,
            is_exact,
        }
    }

    fn push(&mut self, kind: Kind<'a>, outer: Option<Lanes>, jump: Option<Position>) {
        self.frames.push(Frame {
            kind,
            outer,
            start: self.at,
            jump,
        });
    }

    /// A program may start by setting its live mask aside, and then turn on whole quads.
    pub(super) fn widen(&mut self) {
        let is_widened =
            self.program.get(1) == Some(&Inst::of("s_wqm_b64", &[Code::EXEC, Code::EXEC]));
        let saves =
            |inst: &&Inst| inst.is("s_mov_b64") && inst.code(&inst.operands()[0]) == Code::EXEC;
        let kills_wide = self.source.function.effects().any(|effect| {
            effect.action == radsat_ir::effect::Action::Kill
                && self.source.ledger.depth(effect.id) > Some(0)
        });
        if let Some(first) = self
            .program
            .first()
            .filter(saves)
            .filter(|_| is_widened || kills_wide || self.outlives_kills)
        {
            let code = first.code(&first.results()[0]);
            self.registers.set_mask(code, Some(Mask::Live));
            (self.lanes, self.has_quads, self.at) = (
                self.new_lanes(false),
                is_widened,
                Position::new(1 + usize::from(is_widened)),
            );
        }
    }

    /// Whether an instruction may run at this point. One that ignores EXEC, and could do harm, must be jumped over when
    /// no lane is active.
    pub(super) fn permits(&self, inst: &Inst) -> bool {
        let is_harmless = inst.format.is_scalar_alu()
            || inst.format.is_vector_alu()
            || inst.format.is_vector_memory()
            || inst.format == Format::Ds;
        match self.frames.iter().rfind(|frame| frame.outer.is_some()) {
            // Unless the source sends it for some lanes only, a message is sent even if none is live.
            Some(Frame {
                kind: Kind::Narrowed,
                jump,
                ..
            }) if inst.is("s_sendmsg") => jump.is_some() == self.is_parted(),
            Some(Frame {
                kind: Kind::Drained,
                ..
            }) => false,
            Some(Frame {
                kind: Kind::Narrowed,
                ..
            }) if inst.format.is_scalar_alu() || inst.format.is_vector_alu() => false,
            Some(Frame {
                kind: Kind::Branch { .. } | Kind::Narrowed,
                jump: None,
                ..
            }) => is_harmless || inst.is("s_cbranch_execz"),
            _ => true,
        }
    }

    /// Ends the uniform branches that end here, and starts or passes what the witness marks with no instruction.
    /// Returns whether the function has returned.
    pub(super) fn arrive(&mut self) -> Result<bool, Fault> {
        loop {
            let mark = self
                .marks
                .first()
                .filter(|mark| mark.0 == self.at)
                .map(|mark| mark.1);
            let ends = matches!(self.frames.last(), Some(Frame { kind: Kind::Branch { .. }, outer: None, jump, .. }) if *jump == Some(self.at));
            let stmt = mark.and_then(|id| self.source.ledger.statement(id));
            let is_bare = |stmt: &Stmt| !matches!(stmt, Stmt::Effect(effect) if !super::effects::is_bare(effect.action));
            let is_inside =
                mark.and_then(|id| self.source.ledger.depth(id)) >= Some(self.source.path.len());
            if stmt.is_some_and(is_bare) && (is_inside || !ends) {
                self.marks = &self.marks[1..];
                match self.source.next_statement()? {
                    Stmt::Effect(effect) if self.bare_effect(effect)? => return Ok(true),
                    Stmt::Loop(source) => self.enter_loop(source)?,
                    _ => {}
                }
            } else if ends {
                self.join()?;
            } else {
                return Ok(false);
            }
        }
    }

    /// The registers that some instructions write.
    fn written(&self, from: Position, to: Position) -> Vec<Code> {
        let insts = self.program.as_slice()[from.index()..to.index()].iter();
        insts
            .flat_map(|inst| {
                inst.results()
                    .into_iter()
                    .flat_map(|slot| inst.registers(&slot))
            })
            .map(Code)
            .collect()
    }

    /// Makes junk of some registers, but for the live mask, which is right whichever lanes changed it.
    fn spoil(&self, registers: &mut Registers, codes: impl IntoIterator<Item = Code>) {
        for code in codes {
            let keeps_live = matches!(registers.get(code), Held::Half(Mask::Live, _))
                && self.registers.get(code) == registers.get(code);
            registers.set(
                code,
                if keeps_live {
                    registers.get(code)
                } else {
                    Held::Junk
                },
            );
        }
    }

    /// A jump over the present part lands here, or on waits that lead here.
    fn lands(&self, frame: &Frame) -> Result<(), Fault> {
        let between = frame
            .jump
            .map(|target| self.program.get(target.index()..self.at.index()));
        require(
            between.is_none_or(|between| between.is_some_and(|insts| insts.iter().all(is_idle))),
            "a jump does not land where its arm ends",
        )
    }

    /// Ends the arm of the innermost branch. Returns the branch, with what the other lanes see.
    fn end_arm(&mut self) -> Result<(Frame<'a>, Term, bool), Fault> {
        let mut frame = self.frames.pop().ok_or("it ends no branch")?;
        let scalars = self
            .written(frame.start, self.at)
            .into_iter()
            .filter(|code| code.as_vector().is_none() && frame.outer.is_some());
        let Kind::Branch {
            mask,
            ref mut other,
            in_else,
        } = frame.kind
        else {
            return Err("it ends no branch".into());
        };
        self.spoil(other, scalars);
        self.source.path.pop();
        Ok((frame, mask, in_else))
    }

    fn otherwise(&mut self, jump: Option<Position>) -> Result<(), Fault> {
        let (mut frame, mask, was_else) = self.end_arm()?;
        require(!was_else, "a branch has a third arm")?;
        if let Kind::Branch { other, in_else, .. } = &mut frame.kind {
            std::mem::swap(other, &mut self.registers);
            *in_else = true;
        }
        self.source.path.push(Guard::Arm(mask, false));
        self.frames.push(Frame {
            start: self.at,
            jump,
            ..frame
        });
        Ok(())
    }

    fn join(&mut self) -> Result<(), Fault> {
        let (
            Frame {
                kind: Kind::Branch { other, .. },
                ..
            },
            mask,
            in_else,
        ) = self.end_arm()?
        else {
            unreachable!("it is a branch")
        };
        for (own, theirs) in self
            .registers
            .0
            .iter_mut()
            .zip(other.0)
            .filter(|(own, theirs)| *own != theirs)
        {
            *own = match (*own, theirs) {
                (Held::Word(own), Held::Word(theirs)) => Held::Word(self.source.apply(
                    Prim::Select,
                    &if in_else {
                        [mask, theirs, own]
                    } else {
                        [mask, own, theirs]
                    },
                )),
                _ => Held::Junk,
            };
        }
        Ok(())
    }

    fn branch(&mut self, mask: Term, outer: Option<Lanes>, jump: Option<Position>) {
        self.source.path.push(Guard::Arm(mask, true));
        self.push(
            Kind::Branch {
                mask,
                other: self.registers.clone(),
                in_else: false,
            },
            outer,
            jump,
        );
        self.frames.last_mut().expect("it was just pushed").start =
            Position::new(self.at.index() + 1);
    }

    pub(super) fn jump(&mut self, inst: &Inst) -> Result<(), Fault> {
        let (target, next, scc) = (
            self.targets[self.at].ok_or("it has no target")?,
            self.at.index() + 1,
            self.word(Code::SCC),
        );
        let is_opening = |frame: &Frame| {
            frame.start.index()
                + usize::from(matches!(
                    frame.kind,
                    Kind::Narrowed | Kind::Branch { in_else: true, .. }
                ))
                <= self.at.index()
        };
        match (&*inst.row.name, self.frames.last_mut()) {
            (
                "s_cbranch_execz",
                Some(
                    frame @ Frame {
                        kind: Kind::Branch { .. } | Kind::Narrowed,
                        outer: Some(_),
                        jump: None,
                        ..
                    },
                ),
            ) if is_opening(frame) => {
                frame.jump = Some(target);
                Ok(())
            }
            ("s_cbranch_scc0", _) if target > self.at => {
                self.branch(scc, None, Some(target));
                Ok(())
            }
            (
                "s_branch",
                Some(Frame {
                    kind: Kind::Branch { .. },
                    outer: None,
                    jump,
                    ..
                }),
            ) if target > self.at && *jump == Some(Position::new(next)) => {
                self.otherwise(Some(target))
            }
            (
                "s_cbranch_scc1",
                Some(Frame {
                    kind: Kind::Loop { last, .. },
                    ..
                }),
            ) if target.index() == last.index() + 1 => self.leave(scc, false),
            (
                "s_cbranch_scc0",
                Some(Frame {
                    kind: Kind::Loop { last, .. },
                    ..
                }),
            ) if *last == self.at => self.leave(scc, false).and_then(|()| self.repeat()),
            (
                "s_branch",
                Some(Frame {
                    kind: Kind::Loop { last, .. },
                    ..
                }),
            ) if *last == self.at => self.repeat(),
            _ => Err("this jump is not modelled".into()),
        }
    }

    pub(super) fn change_lanes(&mut self, inst: &Inst) -> Result<(), Fault> {
        let (operands, outer) = (inst.operands(), self.lanes);
        let is_whole =
            inst.format.is_scalar_alu() && !operands.is_empty() && operands[0].words == 2;
        let first = if is_whole {
            self.mask(inst, &operands[0])
        } else {
            None
        };
        let top = self
            .frames
            .last()
            .map(|frame| (frame.outer, matches!(frame.kind, Kind::Branch { .. })));
        require(
            inst.is("s_mov_b64")
                || !matches!(
                    self.frames.last(),
                    Some(Frame {
                        kind: Kind::Drained | Kind::Narrowed,
                        ..
                    })
                ),
            "the lanes must first be restored",
        )?;
        if !inst.is("s_mov_b64") {
            self.registers.set(Code::SCC, Held::Junk);
        }
        match (&*inst.row.name, first, top) {
            ("s_and_saveexec_b64", ..) if inst.code(&inst.results()[0]) != Code::EXEC => {
                let mask = self.bit(inst, &operands[0]);
                self.registers
                    .set_mask(inst.code(&inst.results()[0]), Some(Mask::Saved(outer)));
                self.lanes = self.new_lanes(outer.is_exact || first == Some(Mask::Live));
                if first == Some(Mask::Live) {
                    self.push(Kind::Narrowed, Some(outer), None)
                } else {
                    self.branch(mask, Some(outer), None)
                }
                Ok(())
            }
            ("s_mov_b64", Some(Mask::Live), None) => {
                (self.lanes, self.has_quads) = (self.new_lanes(true), false);
                self.may_be_dead = self.outlives_kills;
                // From here on EXEC is the live mask, and the registers that held it are free.
                let copies = self
                    .registers
                    .0
                    .iter_mut()
                    .filter(|held| matches!(held, Held::Half(Mask::Live, _)));
                copies.for_each(|held| *held = Held::Junk);
                Ok(())
            }
            ("s_mov_b64", Some(Mask::Saved(saved)), Some((Some(entered), _)))
                if saved == entered =>
            {
                self.restore(saved)
            }
            ("s_andn2_b64", Some(Mask::Saved(saved)), Some((Some(entered), true)))
                if saved == entered && inst.code(&operands[1]) == Code::EXEC =>
            {
                self.lands(&self.frames[self.frames.len() - 1])?;
                self.lanes = self.new_lanes(outer.is_exact);
                self.otherwise(None)
                    .map(|()| self.registers.set(Code::SCC, Held::Junk))
            }
            ("s_andn2_b64", ..) if inst.code(&operands[0]) == Code::EXEC => {
                let mask = self.bit(inst, &operands[1]);
                self.leave_apart(mask)
            }
            _ => Err("this change of EXEC is not modelled".into()),
        }
    }

    fn restore(&mut self, lanes: Lanes) -> Result<(), Fault> {
        let frame = &self.frames[self.frames.len() - 1];
        self.lands(frame)?;
        self.lanes = lanes;
        match frame.kind {
            Kind::Branch { .. } => self.join(),
            Kind::Loop { .. } => Err("the lanes are restored inside their loop".into()),
            _ => Ok(_ = self.frames.pop()),
        }
    }

    /// The program ends, which also ends the branches whose lanes need not be brought back.
    pub(super) fn end(&mut self) -> Result<(), Fault> {
        require(
            !self
                .frames
                .iter()
                .any(|frame| matches!(frame.kind, Kind::Loop { .. })),
            "the program ends inside a loop",
        )?;
        let may_owe_export = self.outlives_kills && (self.may_be_dead || !self.lanes.is_exact);
        require(
            !may_owe_export || self.source.function.signature.stage != Stage::Pixel,
            "a wavefront whose lanes are all killed does not end properly",
        )?;
        self.frames.iter().try_for_each(|frame| self.lands(frame))
    }

    /// The variables that the witness says are carried, with their registers.
    fn carried(&self, source: &'a Loop) -> Vec<(&'a Carried, Code)> {
        let register = |var| {
            self.carried
                .iter()
                .find(|entry| entry.0 == var)
                .map(|entry| entry.1)
                .filter(|code| usize::from(code.0) < Code::COUNT)
        };
        source
            .carried
            .iter()
            .filter_map(|carried| Some((carried, register(carried.var)?)))
            .collect()
    }

    fn enter_loop(&mut self, source: &'a Loop) -> Result<(), Fault> {
        let is_taken = |at: Position| {
            self.frames
                .iter()
                .any(|frame| matches!(frame.kind, Kind::Loop { last, .. } if last == at))
        };
        let last = self
            .program
            .ids()
            .rfind(|&at| at >= self.at && self.targets[at] == Some(self.at) && !is_taken(at))
            .ok_or("no jump comes back to this loop")?;
        require(
            self.permits(&self.program[last]),
            "a loop may not be entered with no lane active",
        )?;
        let carried = self.carried(source);
        for &(carried, code) in &carried {
            let value = self.word(code);
            self.source
                .expect(carried.first, value, "a carried variable's first value")?;
        }
        let (mut entry, uniform_vars) = (self.registers.clone(), self.uniform_vars.clone());
        self.spoil(&mut entry, self.written(self.at, last));
        self.registers = entry.clone();
        carried
            .iter()
            .for_each(|&(carried, code)| self.bind(code, carried.var));
        let outer = self.lanes;
        self.lanes = self.new_lanes(outer.is_exact);
        self.push(
            Kind::Loop {
                source,
                last,
                entry,
                exit: None,
                uniform_vars,
            },
            Some(outer),
            None,
        );
        self.source.path.push(Guard::Head(source.id));
        Ok(())
    }

    /// The loop's exit, which the lanes take together or `apart`.
    fn leave(&mut self, mask: Term, apart: bool) -> Result<(), Fault> {
        let Some(Frame {
            kind:
                Kind::Loop {
                    source,
                    exit: exit @ None,
                    ..
                },
            jump,
            ..
        }) = self.frames.last_mut()
        else {
            return Err("it is not the one exit of a loop".into());
        };
        // For a loop, a jump says that lanes can leave before others.
        (*exit, *jump) = (Some(self.registers.clone()), apart.then_some(self.at));
        self.source.path.pop();
        self.source.path.push(Guard::Tail(source.id));
        require(
            self.source.tests(source.exit, true, mask),
            "the loop is left under another condition than in the source",
        )
    }

    /// Some lanes have just left EXEC, and the next jump must end the loop once all have.
    fn leave_apart(&mut self, mask: Term) -> Result<(), Fault> {
        self.leave(mask, true)?;
        self.lanes = self.new_lanes(self.lanes.is_exact);
        self.advance();
        let (
            Some(Frame {
                kind: Kind::Loop { last, .. },
                ..
            }),
            Some(next),
        ) = (self.frames.last(), self.program.get(self.at.index()))
        else {
            return Err("the loop has no end".into());
        };
        if next.is("s_cbranch_execnz") && *last == self.at {
            return self.repeat();
        }
        require(
            next.is("s_cbranch_execz")
                && self.targets[self.at] == Some(Position::new(last.index() + 1)),
            "the loop goes on when no lane is left",
        )
    }

    fn repeat(&mut self) -> Result<(), Fault> {
        let Some(Frame {
            kind:
                Kind::Loop {
                    source,
                    entry,
                    exit: Some(mut exit),
                    uniform_vars,
                    ..
                },
            outer: Some(outer),
            start,
            jump,
        }) = self.frames.pop()
        else {
            return Err("this ends no loop that has an exit".into());
        };
        for (carried, code) in self.carried(source) {
            let value = self.word(code);
            self.source
                .expect(carried.next, value, "a carried variable's next value")?;
        }
        let keeps_live = entry
            .0
            .iter()
            .zip(&self.registers.0)
            .all(|(before, after)| !matches!(before, Held::Half(Mask::Live, _)) || before == after);
        require(keeps_live, "the live mask does not go round the loop")?;
        self.source.path.pop();
        if jump.is_some() {
            self.spoil(
                &mut exit,
                self.written(start, self.at)
                    .into_iter()
                    .filter(|code| code.as_vector().is_none()),
            );
            self.uniform_vars = uniform_vars;
            self.uniform_terms.clear();
            self.push(Kind::Drained, Some(outer), None);
        } else {
            self.lanes = outer;
        }
        self.registers = exit;
        Ok(())
    }

    /// A branch or a loop may have made some live lanes inactive.
    pub(super) fn is_parted(&self) -> bool {
        let mut parting = self.frames.iter().filter(|frame| frame.outer.is_some());
        parting.any(|frame| !matches!(frame.kind, Kind::Narrowed) && self.may_part(frame))
    }

    /// Some of the lanes that entered a frame may be inactive in it. A loop can only part them by changing EXEC.
    fn may_part(&self, frame: &Frame) -> bool {
        let Kind::Loop { last, .. } = frame.kind else {
            return true;
        };
        let leaves = |inst: &Inst| {
            inst.is("s_andn2_b64")
                && inst.code(&inst.results()[0]) == Code::EXEC
                && inst.code(&inst.operands()[0]) == Code::EXEC
        };
        let exits = |at: usize| {
            self.targets[Position::new(at + 1)]
                .is_some_and(|target| at + 1 == last.index() || target.index() == last.index() + 1)
        };
        (frame.start.index()..last.index())
            .any(|at| leaves(&self.program.as_slice()[at]) && exits(at))
    }
}
