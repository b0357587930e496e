//! Follows a program of the R600 family through its control-flow stack.
//!
//! A jump is taken only when no lane is active. So the followed lane falls through every one, and it is enough that
//! the lane does nothing on the way and arrives as it would have by jumping.

use super::{Carry, Kind, Place, Recorder, Stuck, Trace, Trip};
use crate::foreign::outline::Outline;
use crate::foreign::values::Values;
use radsat_ir::effect::Action;
use radsat_ir::eval::TRUE;
use radsat_ir::{Domain, Index, Input, Prim, Term};
use radsat_isa::Generation;
use radsat_isa::r600::code::*;
use radsat_isa::r600::effects::return_slot;
use radsat_isa::r600::execute::{Context, Executor, Fault, Host, Lane};
use std::cell::Cell;

/// The most ways in which one clause is run, for the values of its predicates and of its address register.
const MAX_CASES: usize = 256;

struct Surroundings<'a> {
    recorder: Recorder<'a>,
    generation: Generation,
    guard: Term,
    /// The values that the present case gives to some terms, and the last term whose value was wanted in vain.
    case: Vec<(Term, u32)>,
    wanted: Cell<Option<Term>>,
}

impl Domain for Surroundings<'_> {
    type Value = Term;

    fn constant(&mut self, bits: u32) -> Term {
        self.recorder.values.constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        let values = &mut *self.recorder.values;
        let mut args: Vec<Term> = args
            .iter()
            .map(|&arg| values.under(self.guard, arg))
            .collect();
        if matches!(prim, Prim::FToS | Prim::FToU)
            && self.generation == Generation::Cayman
            && values.trust("conversions-truncate")
        {
            args[0] = values.apply(Prim::Trunc, &args);
        }
        values.apply(prim, &args)
    }
}

impl Host for Surroundings<'_> {
    fn input(&mut self, input: Input) -> Term {
        self.recorder.values.input(input)
    }

    fn junk(&mut self) -> Term {
        self.recorder.values.fresh(false)
    }

    fn known(&self, value: Term) -> Option<u32> {
        let in_case = || {
            self.case
                .iter()
                .find(|entry| entry.0 == value)
                .map(|entry| entry.1)
        };
        let known = self.recorder.values.known(value).or_else(in_case);
        self.wanted.set(known.is_none().then_some(value));
        known
    }

    fn same(&self, a: Term, b: Term) -> bool {
        a == b
    }

    fn is_return_slot(&mut self, index: Term) -> bool {
        let [engine, wave, lane] =
            [Input::Engine, Input::Wave, Input::Lane].map(|input| self.input(input));
        let slot = return_slot(self, engine, wave, lane);
        self.recorder.values.under(self.guard, index) == slot
    }

    fn perform(
        &mut self,
        action: Action,
        args: &[Option<Term>],
        results: usize,
    ) -> Result<[Term; 4], Fault> {
        let Recorder { values, trace, .. } = &mut self.recorder;
        let args: Vec<_> = args
            .iter()
            .map(|arg| arg.map(|arg| values.under(self.guard, arg)))
            .collect();
        let words = if let (Action::Kill, &[Some(mask)]) = (action, &args[..]) {
            let kills = values.and(self.guard, mask);
            trace.killed = values.or(trace.killed, kills);
            Vec::new()
        } else {
            let guard = if action.is_visible() {
                values.and_not(self.guard, trace.killed)
            } else {
                self.guard
            };
            self.recorder.perform(guard, action, &args, results, false)
        };
        Ok(std::array::from_fn(|n| {
            words.get(n).copied().unwrap_or_else(|| self.junk())
        }))
    }
}

/// Whether the lane is active, and whether it is in each mask that is pushed in the innermost loop.
#[derive(Clone)]
struct Masks {
    active: Term,
    pushed: Vec<Term>,
}

/// A jump that may have been taken.
struct Skip {
    to: CfIndex,
    /// A mask that is true if it was.
    when: Term,
    masks: Masks,
}

struct Follower<'a> {
    program: &'a Program,
    context: Context,
    host: Surroundings<'a>,
    lane: Lane<Term>,
    masks: Masks,
    /// The lane has left the innermost loop, or has gone on to its next trip. `None` outside any.
    parked: Option<[Term; 2]>,
}

pub fn follow(
    program: &Program,
    context: Context,
    values: &mut Values,
    outline: &Outline,
) -> Result<Trace, Stuck> {
    let guard = values.truth(true);
    let (recorder, generation) = (Recorder::new(values, outline), context.generation);
    let mut host = Surroundings {
        recorder,
        generation,
        guard,
        case: Vec::new(),
        wanted: Cell::new(None),
    };
    let (lane, masks) = (
        Lane::new(&mut host),
        Masks {
            active: guard,
            pushed: Vec::new(),
        },
    );
    let mut follower = Follower {
        program,
        context,
        host,
        lane,
        masks,
        parked: None,
    };
    match follower.run(CfIndex::new(0), program.cf.next_id()) {
        Ok(()) => Ok(follower.host.recorder.trace),
        Err(message) => Err(Stuck {
            place: follower.host.recorder.place,
            message,
        }),
    }
}

fn after(at: CfIndex) -> CfIndex {
    CfIndex::new(at.index() + 1)
}

fn all_registers() -> impl Iterator<Item = Reg> {
    itertools::iproduct!(0..FIRST_TEMPORARY, 0..4).map(|(gpr, channel)| Reg { gpr, channel })
}

impl Follower<'_> {
    fn values(&mut self) -> &mut Values {
        self.host.recorder.values
    }

    /// Runs the instructions from one up to another.
    fn run(&mut self, mut at: CfIndex, end: CfIndex) -> Result<(), Fault> {
        let mut skips: Vec<Skip> = Vec::new();
        loop {
            skips
                .extract_if(.., |skip| skip.to == at)
                .try_for_each(|skip| self.land(&skip))?;
            if at == end {
                return if skips.is_empty() {
                    Ok(())
                } else {
                    Err("a jump goes back, or into or out of a loop".into())
                };
            }
            self.host.recorder.place = Place::new(at.index());
            let (cf, active) = (&self.program.cf[at], self.masks.active);
            if !matches!(
                cf,
                Cf::Control {
                    op: Control::Else | Control::Pop | Control::Jump | Control::Push,
                    ..
                }
            ) {
                let idle = self.values().not(active);
                skips.iter().for_each(|skip| {
                    self.host.recorder.require(
                        skip.when,
                        idle,
                        "a jump may skip it for an active lane",
                    )
                });
            }
            at = match *cf {
                Cf::Control {
                    op: Control::LoopStart,
                    target,
                    pops: 0,
                } if at < target && target <= end => self.cycle(at, target).map(|()| target)?,
                Cf::Control { op, target, pops } => self
                    .control(op, target, pops, &mut skips)
                    .map(|()| after(at))?,
                _ => self.clause(cf).map(|()| after(at))?,
            };
        }
    }

    fn land(&mut self, skip: &Skip) -> Result<(), Fault> {
        let [own, jumped] =
            [&self.masks, &skip.masks].map(|masks| [&masks.pushed[..], &[masks.active]].concat());
        if own.len() != jumped.len() {
            return Err("a jump lands with another stack than falling through does".into());
        }
        let same = self.values().all_equal(&own, &jumped);
        self.host.recorder.require(
            skip.when,
            same,
            "a jump may land with other lanes active than falling through does",
        );
        Ok(())
    }

    fn awake(&mut self, mask: Term) -> Term {
        self.parked
            .into_iter()
            .flatten()
            .fold(mask, |mask, parked| self.values().and_not(mask, parked))
    }

    fn popped(&mut self, count: u8) -> Result<Masks, Fault> {
        let mut masks = self.masks.clone();
        for _ in 0..count {
            masks.active = self.awake(masks.pushed.pop().ok_or("there is no pushed mask to pop")?);
        }
        Ok(masks)
    }

    fn control(
        &mut self,
        op: Control,
        target: CfIndex,
        pops: u8,
        skips: &mut Vec<Skip>,
    ) -> Result<(), Fault> {
        let active = self.masks.active;
        let goes_on = target.index() == self.host.recorder.place.index() + 1;
        match op {
            Control::Pop => self.masks = self.popped(pops)?,
            Control::Jump => {
                skips.push(Skip {
                    to: target,
                    when: self.values().not(active),
                    masks: self.popped(pops)?,
                });
            }
            Control::Else => {
                let saved = *self.masks.pushed.last().ok_or("ELSE has no pushed mask")?;
                let others = self.values().and_not(saved, active);
                self.masks.active = self.awake(others);
                return self.control(Control::Jump, target, pops, skips);
            }
            _ if pops > 0 => return Err("this instruction should pop nothing".into()),
            Control::Push if goes_on => self.masks.pushed.push(active),
            Control::CallFetchShader if self.host.recorder.place.index() == 0 => {}
            Control::Nop | Control::WaitAck | Control::End => {}
            Control::LoopBreak | Control::LoopContinue
                if self.program.cf[target].is(Control::LoopEnd) =>
            {
                let (mut parked, side) = (
                    self.parked.ok_or("there is no loop to leave")?,
                    usize::from(op == Control::LoopContinue),
                );
                parked[side] = self.values().or(parked[side], active);
                (self.parked, self.masks.active) = (Some(parked), self.values().truth(false));
            }
            _ => return Err("this use of the stack is not modelled".into()),
        }
        Ok(())
    }

    fn clause(&mut self, cf: &Cf) -> Result<(), Fault> {
        let (active, before) = (self.masks.active, self.lane.clone());
        let kind = if let Cf::Alu(clause) = cf {
            clause.kind
        } else {
            ClauseKind::Plain
        };
        self.masks
            .pushed
            .extend((kind == ClauseKind::PushBefore).then_some(active));
        let (mut cases, mut merged) = (
            vec![(active, Vec::new(), 0, before.clone())],
            before.registers.clone(),
        );
        self.masks.active = self.values().truth(false);
        for _ in 0..MAX_CASES {
            let Some((guard, case, part, lane)) = cases.pop() else {
                self.lane.registers[..FIRST_TEMPORARY.into()]
                    .copy_from_slice(&merged[..FIRST_TEMPORARY.into()]);
                return self.popped(kind.pops()).map(|masks| self.masks = masks);
            };
            (self.host.guard, self.host.case, self.lane) = (guard, case, lane);
            match self.parts(cf, part)? {
                Some((part, term)) => cases.extend(
                    self.cases(term)
                        .into_iter()
                        .map(|(guard, case)| (guard, case, part, self.lane.clone())),
                ),
                None => self.end_case(&before, &mut merged),
            }
        }
        Err("its predicates and indexed registers make too many cases".into())
    }

    /// Runs a clause from one of its groups on. Stops before a group that needs the value of a term, and gives both.
    fn parts(&mut self, cf: &Cf, first: usize) -> Result<Option<(usize, Term)>, Fault> {
        let mut executor = Executor {
            lane: &mut self.lane,
            host: &mut self.host,
            context: self.context,
        };
        let clause = match cf {
            Cf::Alu(clause) => clause,
            Cf::Fetch { fetches, .. } => {
                return fetches
                    .iter()
                    .try_for_each(|fetch| executor.fetch(fetch))
                    .map(|()| None);
            }
            _ => return executor.write(cf).map(|()| None),
        };
        for (n, group) in clause.groups.iter().enumerate().skip(first) {
            let is_conditional = |alu: &Alu| {
                alu.predicated.is_some()
                    || alu.dst_indexed
                    || alu
                        .sources()
                        .any(|source| matches!(source, Source::Indexed(_)))
            };
            let saved = group.0.iter().any(is_conditional).then(|| {
                (
                    executor.lane.clone(),
                    executor.host.recorder.trace.events.len(),
                )
            });
            executor.host.wanted.set(None);
            match (
                executor.group(group, &clause.locks),
                saved.zip(executor.host.wanted.get()),
            ) {
                (Err(_), Some(((lane, events), term)))
                    if events == executor.host.recorder.trace.events.len() =>
                {
                    *executor.lane = lane;
                    return Ok(Some((n, term)));
                }
                (result, _) => result?,
            }
        }
        Ok(None)
    }

    /// The guard and the known values of each case for a predicate or an index.
    fn cases(&mut self, term: Term) -> Vec<(Term, Vec<(Term, u32)>)> {
        let (guard, facts) = (self.host.guard, self.values().facts(term));
        let words: Vec<u32> = if facts.is_mask() {
            vec![0, TRUE]
        } else {
            (0..16).filter(|&word| facts.admits(word)).collect()
        };
        let (mut cases, mut covered) = (Vec::new(), self.values().truth(false));
        for word in words {
            let is_so = self.values().with(Prim::Eq, term, word);
            covered = self.values().or(covered, is_so);
            cases.push((
                self.values().and(guard, is_so),
                [&self.host.case[..], &[(term, word)]].concat(),
            ));
        }
        self.host
            .recorder
            .require(guard, covered, "the index of a register may be above 15");
        cases
    }

    fn end_case(&mut self, before: &Lane<Term>, merged: &mut [[Term; 4]]) {
        let stays = Executor {
            lane: &mut self.lane,
            host: &mut self.host,
            context: self.context,
        }
        .end_clause();
        let (guard, values) = (self.host.guard, &mut *self.host.recorder.values);
        for reg in all_registers().filter(|&reg| self.lane.get(reg) != before.get(reg)) {
            let slot = &mut merged[usize::from(reg.gpr)][usize::from(reg.channel)];
            *slot = values.select(guard, self.lane.get(reg), *slot);
        }
        let stays = stays.map_or(guard, |stays| values.and(guard, stays));
        self.masks.active = values.or(self.masks.active, stays);
        // Another path may overwrite the return slot.
        if self.masks.active != guard {
            self.lane.forget_returned();
        }
    }

    /// The registers that some instructions may write.
    fn written(&self, body: std::ops::Range<usize>) -> Vec<Reg> {
        let writes = |cf: &Cf, reg: Reg| match cf {
            Cf::Alu(clause) => clause
                .groups
                .iter()
                .flat_map(|group| &group.0)
                .any(|alu| alu.write && (alu.dst == reg || alu.dst_indexed)),
            Cf::Fetch { fetches, .. } => fetches
                .iter()
                .flat_map(Fetch::writes)
                .any(|written| written == reg),
            _ => false,
        };
        all_registers()
            .filter(|&reg| {
                self.program.cf.as_slice()[body.clone()]
                    .iter()
                    .any(|cf| writes(cf, reg))
            })
            .collect()
    }

    /// Runs one trip from any state that the loop's writes could leave. A lane that has left it changes no register.
    fn cycle(&mut self, start: CfIndex, past_end: CfIndex) -> Result<(), Fault> {
        let end = CfIndex::new(past_end.index() - 1);
        if !matches!(self.program.cf[end], Cf::Control { op: Control::LoopEnd, target, pops: 0 } if target == after(start))
        {
            return Err("the loop's start and end do not name each other".into());
        }
        let (guard, never, before) = (
            self.masks.active,
            self.values().truth(false),
            self.lane.clone(),
        );
        let (enter, version) = self.host.recorder.enter_loop(guard);
        let killed_before = self.host.recorder.trace.killed;
        let variables: Vec<_> = self
            .written(start.index()..end.index())
            .into_iter()
            .map(|reg| (reg, self.host.junk()))
            .collect();
        variables
            .iter()
            .for_each(|&(reg, variable)| self.lane.set(reg, variable));
        self.lane.forget_returned();
        let outer = (
            std::mem::take(&mut self.masks.pushed),
            self.parked.replace([never; 2]),
        );
        self.run(after(start), end)?;
        if !self.masks.pushed.is_empty() {
            return Err("the loop ends with a mask pushed".into());
        }
        let values = &mut *self.host.recorder.values;
        let repeats = values.or(
            self.masks.active,
            self.parked.map_or(never, |parked| parked[1]),
        );
        let (leaves, afterwards) = (values.and_not(guard, repeats), values.not(repeats));
        let mut carried = Vec::new();
        for (reg, variable) in variables {
            let (first, last) = (before.get(reg), self.lane.get(reg));
            carried.push(Carry {
                variable,
                first: values.under(guard, first),
                next: values.under(repeats, last),
            });
            let last = values.under(leaves, last);
            self.lane.set(reg, values.select(guard, last, first));
        }
        let (leave, requirements) = (
            self.host.recorder.mark(Kind::Leave, guard),
            self.host.recorder.trace.requirements.len(),
        );
        let killed = [killed_before, self.host.recorder.trace.killed];
        self.host.recorder.trace.trips.insert(
            enter,
            Trip {
                guard,
                repeats,
                carried,
                version,
                killed,
                leave,
                requirements,
                afterwards,
            },
        );
        (self.masks, self.parked) = (
            Masks {
                active: guard,
                pushed: outer.0,
            },
            outer.1,
        );
        self.lane.forget_returned();
        Ok(())
    }
}
