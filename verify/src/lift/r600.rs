//! The check of an R600-family binary.

use super::trace::Trace;
use super::{Fault, Mismatch, Source, decided, require};
use crate::closure::{Basis, Lookup};
use crate::order::{Guard, Ledger};
use crate::replay::Replay;
use radsat_ir::effect::{Action, Atomic};
use radsat_ir::program::{Loop, Stmt};
use radsat_ir::{Domain, Function, Index, Input, Op, Permits, Prim, Term};
use radsat_isa::Target;
use radsat_isa::elf::{Binary, Config};
use radsat_isa::r600::code::*;
use radsat_isa::r600::effects::{Bindings, always_returns, return_slot};
use radsat_isa::r600::execute::{Context, Executor, Host, Lane};
use radsat_isa::r600::witness::Witness;
use radsat_isa::r600::{decode, legality};

/// Checks that a binary is legal and does what its source does, given the replayed equalities.
pub fn check(
    function: &Function,
    replay: &Replay,
    binary: &Binary,
    witness: &Witness,
    target: Target,
) -> Result<Basis, Mismatch> {
    traced(function, replay, binary, witness, target).map(|(basis, _)| basis)
}

/// As [`check`], with what it saw.
pub fn traced(
    function: &Function,
    replay: &Replay,
    binary: &Binary,
    witness: &Witness,
    target: Target,
) -> Result<(Basis, Trace), Mismatch> {
    let program =
        decode(&binary.code, target.generation()).map_err(|error| Mismatch(error.to_string()))?;
    let bindings = Bindings::of(function).placed(binary, function.table.len());
    check_container(function, &program, binary, target)?;
    let findings = [
        legality::check(&program, target.chip),
        legality::check_stage(&program, function.signature.stage, bindings, target.chip),
    ];
    if let Some(finding) = findings
        .iter()
        .flatten()
        .find(|finding| !finding.is_excused_by(target.assumed))
    {
        return Err(Mismatch(finding.to_string()));
    }
    let function = &decided(function, replay);
    let mut host = Source::new(
        function,
        replay,
        Ledger::new(function),
        witness.statements.clone(),
    );
    let context = Context {
        generation: target.generation(),
        bindings,
    };
    let mut lifter = Lifter {
        program: &program,
        witness,
        context,
        lane: Lane::new(&mut host),
        host,
        frames: Vec::new(),
    };
    for (at, cf) in program.cf.entries() {
        lifter
            .step(at, cf)
            .map_err(|fault| Mismatch(format!("CF {}: {fault}", at.index())))?;
        lifter.host.trace.advance();
    }
    if !lifter.frames.is_empty() {
        return Err(Mismatch(
            "the program ends inside a branch or a loop".into(),
        ));
    }
    lifter.host.ledger.finish().map_err(Mismatch)?;
    Ok((
        lifter.host.basis,
        Trace {
            terms: lifter.host.terms,
            ..lifter.host.trace
        },
    ))
}

fn check_container(
    function: &Function,
    program: &Program,
    binary: &Binary,
    target: Target,
) -> Result<(), Mismatch> {
    let needed = Config::of(program, function.signature, target.chip);
    let suffices = |given: Config| {
        given.registers >= needed.registers
            && given.stack >= needed.stack
            && given.kills == needed.kills
            && given.local_bytes >= needed.local_bytes
    };
    match binary.config {
        Some(given) if !suffices(given) => Err(Mismatch(format!(
            "the object declares {given:?} but needs {needed:?}"
        ))),
        _ if !binary.code.ends_with(&function.table) => {
            Err(Mismatch("the constant table is not the source's".into()))
        }
        _ => Ok(()),
    }
}

impl Host for Source<'_> {
    fn input(&mut self, input: Input) -> Term {
        self.terms.leaf(Op::Input(input))
    }

    fn enter(&mut self, slot: usize) {
        self.trace.place.slot = slot;
    }

    fn junk(&mut self) -> Term {
        self.terms.leaf(Op::Undef)
    }

    fn known(&self, value: Term) -> Option<u32> {
        self.constant_value(value)
    }

    fn same(&self, a: Term, b: Term) -> bool {
        a == b
    }

    fn is_return_slot(&mut self, index: Term) -> bool {
        let mut lookup = Lookup(&self.replay.closure, Permits::empty());
        let [engine, wave, lane] = [Input::Engine, Input::Wave, Input::Lane]
            .map(|input| self.replay.closure.lookup(Op::Input(input), &[]));
        return_slot(&mut lookup, engine, wave, lane).is_some_and(|class| self.allows(class, index))
    }

    fn perform(
        &mut self,
        action: Action,
        args: &[Option<Term>],
        results: usize,
    ) -> Result<[Term; 4], Fault> {
        let mut values = [self.junk(); 4];
        if matches!(action, Action::Export { .. }) && args.iter().all(Option::is_none) {
            return Ok(values);
        }
        let Stmt::Effect(effect) = self.next_statement()? else {
            return Err("the source has a loop here".into());
        };
        let is_unused_exchange = matches!((effect.action, action), (Action::Atomic(a, Atomic::Exchange), Action::Store(b)) if a == b)
            && !always_returns(effect.action);
        let reads_more = matches!(action, Action::Load(access) if results > effect.results.len() && access.unit < 16);
        if action != effect.action && !is_unused_exchange
            || args.len() != effect.args.len()
            || reads_more
        {
            return Err(format!(
                "{action:?} stands where the source has {:?}",
                effect.action
            ));
        }
        if effect.action.conflicts_with(Action::Fence) && effect.action != Action::Kill {
            self.writes.access(&self.ledger, effect.id)?;
        }
        if let Some(is_acknowledged) = self.acknowledges {
            self.writes.issue(effect.id, is_acknowledged, &self.path);
        }
        for (n, (&wanted, &value)) in effect.args.iter().zip(args).enumerate() {
            match (self.function.terms[wanted].op == Op::Undef, value) {
                (true, None) => {}
                (true, Some(_)) if matches!(action, Action::Texture(_)) => {}
                (false, Some(value))
                    if action == Action::Kill && self.tests(wanted, true, value) => {}
                (false, Some(value)) => {
                    self.expect(wanted, value, &format!("operand {n} of {action:?}"))?
                }
                _ => {
                    return Err(format!(
                        "operand {n} of {action:?} is masked differently from the source's"
                    ));
                }
            }
        }
        values
            .iter_mut()
            .zip(&effect.results)
            .take(results)
            .for_each(|(value, &var)| *value = self.terms.leaf(Op::Var(var)));
        Ok(values)
    }
}

/// An entry of the control-flow stack.
enum Frame<'a> {
    /// A pushed mask that nothing has narrowed yet.
    Pushed,
    Branch {
        mask: Term,
        /// The lane as it is when it does not take the arm being executed.
        other: Lane<Term>,
        in_else: bool,
        /// Where a jump over this arm goes, and how many masks it pops.
        jump: Option<(CfIndex, u8)>,
        /// The arm has left the loop.
        broke: bool,
    },
    Loop {
        source: &'a Loop,
        start: CfIndex,
        end: CfIndex,
        /// The lane as it leaves.
        exit: Option<Lane<Term>>,
    },
}

struct Lifter<'a> {
    program: &'a Program,
    witness: &'a Witness,
    context: Context,
    lane: Lane<Term>,
    host: Source<'a>,
    frames: Vec<Frame<'a>>,
}

fn after(at: CfIndex) -> CfIndex {
    CfIndex::new(at.index() + 1)
}

impl<'a> Lifter<'a> {
    fn step(&mut self, at: CfIndex, cf: &Cf) -> Result<(), Fault> {
        require(
            cf.is(Control::Pop)
                || !matches!(self.frames.last(), Some(Frame::Branch { broke: true, .. })),
            "only a pop may follow a break",
        )?;
        self.host.acknowledges = if let Cf::Rat(rat) = cf {
            Some(rat.acknowledged)
        } else {
            None
        };
        let mut executor = Executor {
            lane: &mut self.lane,
            host: &mut self.host,
            context: self.context,
        };
        match cf {
            Cf::Alu(clause) => {
                self.frames
                    .extend((clause.kind == ClauseKind::PushBefore).then_some(Frame::Pushed));
                for group in &clause.groups {
                    executor.host.trace.advance();
                    executor.group(group, &clause.locks)?;
                }
                if let Some(mask) = executor.end_clause() {
                    require(
                        matches!(self.frames.pop(), Some(Frame::Pushed)),
                        "the mask is narrowed without a push",
                    )?;
                    self.lane.forget_returned();
                    self.frames.push(Frame::Branch {
                        mask,
                        other: self.lane.clone(),
                        in_else: false,
                        jump: None,
                        broke: false,
                    });
                    self.host.path.push(Guard::Arm(mask, true));
                }
                require(clause.kind.pops() < 2, "a double pop is not modelled")?;
                if clause.kind.pops() == 1 {
                    self.pop(at)
                } else {
                    Ok(())
                }
            }
            Cf::Fetch { fetches, .. } => {
                for fetch in fetches {
                    executor.host.trace.advance();
                    executor.fetch(fetch)?;
                }
                executor.end_clause();
                Ok(())
            }
            Cf::Export(_) | Cf::Stream(_) | Cf::Rat(_) => executor.write(cf),
            Cf::Control { op, target, pops } => self.control(at, *op, *target, *pops),
        }
    }

    fn control(
        &mut self,
        at: CfIndex,
        op: Control,
        target: CfIndex,
        pops: u8,
    ) -> Result<(), Fault> {
        require(
            pops == 0 || matches!(op, Control::Jump | Control::Else | Control::Pop),
            "this instruction should pop nothing",
        )?;
        match (op, &mut self.frames[..]) {
            (Control::Nop | Control::End, _) => Ok(()),
            (Control::WaitAck, frames) => {
                // An arm cannot be jumped over before its jump.
                let is_before_jump = matches!(frames, [.., Frame::Branch { jump: None, .. }]);
                self.host
                    .writes
                    .wait(&self.host.path[..self.host.path.len() - usize::from(is_before_jump)]);
                Ok(())
            }
            (Control::CallFetchShader, _) => require(
                at.index() == 0,
                "the fetch shader is called after the start",
            ),
            (Control::Push, _) => {
                self.frames.push(Frame::Pushed);
                require(target == after(at), "a push jumps")
            }
            (
                Control::Jump,
                [
                    ..,
                    Frame::Branch {
                        jump: jump @ None, ..
                    },
                ],
            ) => {
                *jump = Some((target, pops));
                Ok(())
            }
            (
                Control::Else,
                [
                    ..,
                    Frame::Branch {
                        mask,
                        other,
                        in_else: in_else @ false,
                        jump,
                        ..
                    },
                ],
            ) => {
                require(
                    jump.replace((target, pops))
                        .is_none_or(|jump| jump == (at, 0)),
                    "the jump does not land on its else",
                )?;
                std::mem::swap(other, &mut self.lane);
                *in_else = true;
                self.host.path.pop();
                self.host.path.push(Guard::Arm(*mask, false));
                Ok(())
            }
            (Control::Pop, _) => require(
                pops == 1 && target == after(at),
                "this form of pop is not modelled",
            )
            .and_then(|()| self.pop(at)),
            (Control::LoopStart, _) => self.enter_loop(at, target),
            (
                Control::LoopBreak,
                [
                    ..,
                    Frame::Loop {
                        source,
                        end,
                        exit: exit @ None,
                        ..
                    },
                    Frame::Branch {
                        mask,
                        in_else: false,
                        broke,
                        ..
                    },
                ],
            ) => {
                require(target == *end, "the break does not name its loop's end")?;
                (*exit, *broke) = (Some(self.lane.clone()), true);
                require(
                    self.host.tests(source.exit, true, *mask),
                    "the loop is left under another condition than in the source",
                )
            }
            (Control::LoopEnd, _) => self.leave_loop(at, target),
            _ => Err("this use of the stack is not modelled".into()),
        }
    }

    fn pop(&mut self, at: CfIndex) -> Result<(), Fault> {
        let Some(Frame::Branch {
            mask,
            other,
            in_else,
            jump,
            broke,
        }) = self.frames.pop()
        else {
            return Err("this pop ends no branch".into());
        };
        require(
            jump.is_none_or(|jump| jump == (after(at), 1)),
            "the jump does not land just after its pop",
        )?;
        self.host.path.pop();
        self.lane.forget_returned();
        if broke {
            let Some(Guard::Head(id)) = self.host.path.pop() else {
                unreachable!("a break is directly inside its loop's head")
            };
            self.host.path.push(Guard::Tail(id));
            self.lane = other;
            return Ok(());
        }
        for (own, &theirs) in self
            .lane
            .registers
            .as_flattened_mut()
            .iter_mut()
            .zip(other.registers.as_flattened())
        {
            if *own != theirs {
                *own = self.host.apply(
                    Prim::Select,
                    &if in_else {
                        [mask, theirs, *own]
                    } else {
                        [mask, *own, theirs]
                    },
                );
            }
        }
        Ok(())
    }

    /// The variables that the witness says are carried, with their registers.
    fn carried(&self, source: &'a Loop) -> Vec<(&'a radsat_ir::program::Carried, Reg)> {
        let register = |var| {
            self.witness
                .carried
                .iter()
                .find(|entry| entry.0 == var)
                .map(|entry| entry.1)
        };
        source
            .carried
            .iter()
            .filter_map(|carried| Some((carried, register(carried.var)?)))
            .collect()
    }

    fn enter_loop(&mut self, start: CfIndex, past_end: CfIndex) -> Result<(), Fault> {
        let Stmt::Loop(source) = self.host.next_statement()? else {
            return Err("the source has no loop here".into());
        };
        let body = self
            .program
            .cf
            .get(start.index()..past_end.index())
            .filter(|body| !body.is_empty())
            .ok_or("the loop ends before it starts")?;
        let carried = self.carried(source);
        carried.iter().try_for_each(|&(carried, reg)| {
            self.host.expect(
                carried.first,
                self.lane.get(reg),
                "a carried variable's first value",
            )
        })?;
        let junk = self.host.junk();
        for cf in body {
            match cf {
                Cf::Alu(clause) => {
                    for alu in clause
                        .groups
                        .iter()
                        .flat_map(|group| &group.0)
                        .filter(|alu| alu.write)
                    {
                        require(
                            !alu.dst_indexed,
                            "an indexed write in a loop is not modelled",
                        )?;
                        self.lane.set(alu.dst, junk);
                    }
                }
                Cf::Fetch { fetches, .. } => fetches
                    .iter()
                    .flat_map(Fetch::writes)
                    .for_each(|reg| self.lane.set(reg, junk)),
                _ => {}
            }
        }
        carried.iter().for_each(|&(carried, reg)| {
            self.lane
                .set(reg, self.host.terms.leaf(Op::Var(carried.var)))
        });
        self.lane.forget_returned();
        self.frames.push(Frame::Loop {
            source,
            start,
            end: CfIndex::new(past_end.index() - 1),
            exit: None,
        });
        self.host.path.push(Guard::Head(source.id));
        Ok(())
    }

    fn leave_loop(&mut self, at: CfIndex, target: CfIndex) -> Result<(), Fault> {
        let Some(Frame::Loop {
            source,
            start,
            end,
            exit: Some(exit),
        }) = self.frames.pop()
        else {
            return Err("this ends no loop that has an exit".into());
        };
        require(
            at == end && target == after(start),
            "the loop's start and end do not name each other",
        )?;
        self.host.writes.repeat(&self.host.ledger, source.id)?;
        for (carried, reg) in self.carried(source) {
            self.host.expect(
                carried.next,
                self.lane.get(reg),
                "a carried variable's next value",
            )?;
        }
        self.host.path.pop();
        self.lane = exit;
        self.lane.forget_returned();
        Ok(())
    }
}
