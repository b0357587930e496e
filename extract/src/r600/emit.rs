//! Writes a schedule out as a program, with what the hardware wants around it.

use super::allocate::Allocation;
use super::bundle::{Lines, Seat, slot_operands};
use super::graph::{self, Arg, Graph, Kind, OpId, ValueId};
use super::schedule::{Issue, Schedule, Step, Time};
use crate::layout::{End, Layout};
use crate::problem::Problem;
use radsat_ir::effect::{Action, ExportKind, Space};
use radsat_ir::program::Stage;
use radsat_ir::{Index, eval};
use radsat_isa::Generation;
use radsat_isa::r600::code::*;
use radsat_isa::r600::effects::{self, Bindings, BufferRead};
use radsat_isa::r600::legality::StackDepth;
use radsat_isa::r600::table::{Flags, Row, Slots};
use radsat_isa::r600::witness::Witness;

const MAX_BURST: u8 = 16;

struct Emitter<'p, 'a> {
    problem: &'p Problem<'a>,
    layout: &'p Layout<'a>,
    graph: &'p Graph<'a>,
    schedule: &'p Schedule,
    allocation: &'p Allocation,
    bindings: Bindings,
    generation: Generation,
    program: Program,
    witness: Witness,
    /// The jump or loop start of each open branch or loop, and the breaks of the open loops.
    open: Vec<CfIndex>,
    breaks: Vec<CfIndex>,
    depth: StackDepth,
    /// An acknowledged write has not been waited for.
    is_write_pending: bool,
}

pub fn emit<'a>(
    problem: &Problem<'a>,
    layout: &Layout<'a>,
    graph: &Graph<'a>,
    schedule: &Schedule,
    allocation: &Allocation,
    bindings: Bindings,
) -> (Program, Witness) {
    let stage = problem.function.signature.stage;
    let mut emitter = Emitter {
        problem,
        layout,
        graph,
        schedule,
        allocation,
        bindings,
        generation: problem.target.generation(),
        program: Program::default(),
        witness: Witness::default(),
        open: Vec::new(),
        breaks: Vec::new(),
        depth: StackDepth::default(),
        is_write_pending: false,
    };
    emitter.program.valid_pixel_mode = stage == Stage::Pixel;
    emitter.program.cf.extend((stage == Stage::Vertex).then(|| Cf::control(Control::CallFetchShader)));
    for steps in schedule.steps.chunk_by(|a, b| a.clause == b.clause) {
        match steps[0].issue {
            Issue::Group(_) | Issue::Pop(_) => emitter.alu_clause(steps),
            Issue::Alone(op) if graph.ops[op].is_fetch() => emitter.fetch_clause(steps),
            Issue::Alone(op) => emitter.write(op),
            Issue::End(end) => emitter.end(end),
        }
    }
    emitter.witness.carried = graph.carried.iter().map(|carried| (carried.var, emitter.reg(carried.value))).collect();
    (emitter.program, emitter.witness)
}

impl Emitter<'_, '_> {
    fn reg(&self, value: ValueId) -> Reg {
        Reg {
            gpr: self.allocation.numbers[value].unwrap_or(0) as u8,
            channel: self.graph.cell(value).channel.expect("it is scheduled"),
        }
    }

    fn row(&self, name: &str) -> AluOp {
        AluOp::Plain(Row::named(self.generation, name).expect("the generation has the instruction"))
    }

    fn record(&mut self, op: OpId) {
        self.witness.statements.extend(self.graph.ops[op].effect.map(|effect| effect.id));
    }

    fn wait(&mut self) {
        if std::mem::take(&mut self.is_write_pending) {
            self.program.cf.push(Cf::control(Control::WaitAck));
        }
    }

    fn narrows_mask(&self, op: OpId) -> bool {
        let op = &self.graph.ops[op];
        op.has_flag(Flags::PREDICATE) && !self.layout.blocks[op.block].end.keeps_clause()
    }

    fn alu_clause(&mut self, steps: &[Step]) {
        let members =
            || steps.iter().flat_map(|step| if let Issue::Group(members) = &step.issue { &members[..] } else { &[] });
        let (mut lines, mut locks) = (Lines::default(), [Lock::default(); 4]);
        for operand in members().flat_map(|member| &self.graph.ops[member.0].operands) {
            if let Arg::Uniform { buffer, word } = operand.arg {
                lines.add(buffer, word);
            }
        }
        locks.iter_mut().zip(lines.locks()).for_each(|(lock, wanted)| *lock = wanted);
        members().for_each(|member| self.record(member.0));
        let groups = steps
            .iter()
            .zip(steps[0].clause.index()..)
            .filter(|(step, _)| !matches!(step.issue, Issue::End(_)))
            .map(|(step, time)| self.group(step, Time::new(time), &locks))
            .collect();
        let tests = members().any(|member| self.narrows_mask(member.0));
        if tests || members().any(|member| self.graph.ops[member.0].kind == Kind::Barrier) {
            self.wait();
        }
        self.depth.pushes += u32::from(tests);
        let pushes_apart = tests && self.depth.breaks_push_before(self.problem.target.chip);
        if pushes_apart {
            self.control_to_next(Control::Push, 0);
        }
        let kind = if tests && !pushes_apart { ClauseKind::PushBefore } else { ClauseKind::Plain };
        self.program.cf.push(Cf::Alu(AluClause { kind, locks, groups }));
    }

    fn group(&self, step: &Step, time: Time, locks: &[Lock; 4]) -> Group {
        let mut slots = match &step.issue {
            Issue::Group(members) => {
                members.iter().flat_map(|&(op, seat)| self.instructions(op, seat, time, locks)).collect()
            }
            Issue::Pop(op) => {
                let pop = Alu::new(self.row("MOV"), 0, [Source::Queue.into()]);
                vec![(0, self.writing(pop, self.graph.ops[*op].results[0]))]
            }
            _ => unreachable!("an ALU clause holds only groups"),
        };
        slots.sort_by_key(|slot: &(usize, Alu)| slot.0);
        let mut group = Group(slots.into_iter().map(|slot| slot.1).collect());
        group.choose_swizzles(self.generation).expect("the packer found bank swizzles");
        group
    }

    fn writing(&self, alu: Alu, result: Option<ValueId>) -> Alu {
        result.map_or(alu.clone(), |value| Alu {
            dst: self.reg(value),
            write: self.allocation.numbers[value].is_some(),
            ..alu
        })
    }

    /// The instruction in each of an operation's slots.
    fn instructions(&self, id: OpId, seat: Seat, time: Time, locks: &[Lock; 4]) -> Vec<(usize, Alu)> {
        let op = &self.graph.ops[id];
        let operand = |n: usize| self.operand(op.operands[n], time, locks);
        let (row, kind, clamp, omod) = match op.kind {
            Kind::Alu { row, slots, clamp, omod } => (row, slots, clamp, omod),
            Kind::Lds(row) => return vec![(0, Alu::new(AluOp::Lds(row), 0, (0..op.operands.len()).map(operand)))],
            Kind::LaneNumber => {
                let count = |name, channel| Alu::new(self.row(name), channel, [Source::Inline(eval::TRUE).into()]);
                return vec![
                    (0, self.writing(count("MBCNT_32LO_ACCUM_PREV_INT", 0), op.results[0])),
                    (1, count("MBCNT_32HI_INT", 1)),
                ];
            }
            _ => return vec![(0, Alu::new(self.row("GROUP_BARRIER"), 0, []))],
        };
        let filled: Vec<usize> = (0..=TRANS).filter(|slot| seat.slots >> slot & 1 == 1).collect();
        let part = |(part, &slot): (usize, &usize)| {
            let channel = if slot == TRANS { seat.channel } else { slot as u8 };
            let name =
                if kind == Slots::Chain && part + 1 == filled.len() { self.row("MUL_IEEE") } else { AluOp::Plain(row) };
            let (update_mask, update_predicate) = (self.narrows_mask(id), row.flags.contains(Flags::PREDICATE));
            let predicated = (self.layout.blocks[op.block].end == End::Unpredicate).then_some(true);
            let plain = Alu::new(name, channel, slot_operands(row, kind, part).into_iter().map(operand));
            let result = op.results.into_iter().flatten().find(|&value| self.reg(value).channel == channel);
            (slot, self.writing(Alu { clamp, omod, update_mask, update_predicate, predicated, ..plain }, result))
        };
        filled.iter().enumerate().map(part).collect()
    }

    fn operand(&self, operand: graph::Operand, time: Time, locks: &[Lock; 4]) -> Operand {
        let source = match operand.arg {
            Arg::Value(value)
                if self.schedule.is_forwarded(self.graph, value, time, self.schedule.steps[time].clause) =>
            {
                Source::Forward(self.forwarding_slot(value))
            }
            Arg::Value(value) => Source::Gpr(self.reg(value)),
            Arg::Const(bits) if INLINE_CONSTANTS.contains(&bits) => Source::Inline(bits),
            Arg::Const(bits) => Source::Literal(bits),
            Arg::Uniform { buffer, word } => {
                let index = |lock: &Lock| {
                    (word / 4)
                        .checked_sub(u16::from(lock.line) * LINE_CONSTANTS)
                        .filter(|&index| lock.buffer == buffer && index < u16::from(lock.lines) * LINE_CONSTANTS)
                };
                let (set, index) = (0..)
                    .zip(locks)
                    .find_map(|(set, lock)| Some((set, index(lock)?)))
                    .expect("the clause locks what it reads");
                Source::Cache { set, index: index as u8, channel: word as u8 % 4 }
            }
            Arg::Special(source) => source,
            Arg::Undef => Source::Inline(0),
        };
        Operand { source, neg: operand.neg, abs: operand.abs }
    }

    fn forwarding_slot(&self, value: ValueId) -> u8 {
        let producer = self.graph.values[value].op;
        let is_in_trans =
            |members: &[(OpId, Seat)]| members.iter().any(|&(op, seat)| op == producer && seat.slots == 1 << TRANS);
        match (&self.schedule.steps[self.schedule.births[value]].issue, self.graph.ops[producer].kind) {
            (_, Kind::Alu { slots: Slots::Dot, .. }) => 0,
            (Issue::Group(members), _) if is_in_trans(members) => TRANS as u8,
            _ => self.reg(value).channel,
        }
    }

    /// The register and selectors of up to four operands.
    fn vector(&self, operands: &[graph::Operand], undefined: u8) -> (u8, [u8; 4]) {
        let select = |n: usize| match operands.get(n).map_or(Arg::Undef, |operand| operand.arg) {
            Arg::Value(value) => self.reg(value).channel,
            Arg::Const(0) => SELECT_ZERO,
            Arg::Const(_) => SELECT_ONE,
            _ => undefined,
        };
        (
            operands.iter().find_map(|operand| operand.value()).map_or(0, |value| self.reg(value).gpr),
            [0, 1, 2, 3].map(select),
        )
    }

    /// A fetch, after any that set its state.
    fn fetches(&self, id: OpId) -> Vec<Fetch> {
        let op = &self.graph.ops[id];
        let effect = op.effect.expect("a fetch is an effect");
        let (mut dst, mut dst_select) = (0, [SELECT_MASKED; 4]);
        for (lane, reg) in (0..).zip(op.results).filter_map(|(lane, value)| Some((lane, self.reg(value?)))) {
            (dst, dst_select[usize::from(reg.channel)]) = (reg.gpr, lane);
        }
        let read = match (op.kind, effect.action) {
            (_, Action::Texture(texture)) => {
                let mut vectors = op.operands.chunks(4).map(|operands| self.vector(operands, SELECT_ZERO));
                let fetch = |(src, src_select)| TextureFetch {
                    src,
                    src_select,
                    dst_select: [SELECT_MASKED; 4],
                    ..effects::texture_fetch(texture)
                };
                let own = vectors.next().map(|vector| TextureFetch { dst, dst_select, ..fetch(vector) });
                let preludes = effects::texture_preludes(texture.op)
                    .iter()
                    .zip(vectors)
                    .map(|(&opcode, vector)| TextureFetch { opcode, modifier: 0, offsets: [0; 3], ..fetch(vector) });
                return preludes.chain(own).map(Fetch::Texture).collect();
            }
            (Kind::Fetch { offset }, Action::Load(access)) => {
                BufferRead::Load { access, elements: effect.results.len(), offset }
            }
            (_, Action::BufferSize(storage)) => BufferRead::Size(storage),
            (_, action) => Bindings::returned(action),
        };
        let src = op.reads().next().map_or(Reg::default(), |value| self.reg(value));
        vec![Fetch::Vertex(VertexFetch { src, dst, dst_select, ..self.bindings.vertex_fetch(read) })]
    }

    fn fetch_clause(&mut self, steps: &[Step]) {
        let ops = || steps.iter().filter_map(|step| if let Issue::Alone(op) = step.issue { Some(op) } else { None });
        if ops().any(|op| self.observes_writes(op)) {
            self.wait();
        }
        let start = self.program.cf.len();
        for op in ops() {
            if self.graph.ops[op].kind != Kind::Collect {
                self.record(op);
            }
            let new = self.fetches(op);
            let needs_cache = matches!(new[0], Fetch::Vertex(_)) && !self.generation.is_evergreen_or_later();
            match self.program.cf.as_mut_slice()[start..].last_mut() {
                Some(Cf::Fetch { vertex_cache, fetches })
                    if *vertex_cache == needs_cache
                        && !new.iter().any(|fetch| fetches.iter().any(|earlier| fetch.follows(earlier))) =>
                {
                    fetches.extend(new)
                }
                _ => self.program.cf.push(Cf::Fetch { vertex_cache: needs_cache, fetches: new }),
            }
        }
    }

    /// Writes to storage must have landed before it runs.
    fn observes_writes(&self, op: OpId) -> bool {
        let op = &self.graph.ops[op];
        let reads_storage = op
            .effect
            .and_then(|effect| effect.action.access())
            .is_some_and(|access| access.space.may_alias(Space::Global));
        op.is_live && (matches!(op.kind, Kind::Barrier | Kind::Fence) || op.is_fetch() && reads_storage)
    }

    /// Something that observes writes can run after this one.
    fn is_observed(&self, write: OpId) -> bool {
        let (time, block) = (self.schedule.times[write], self.graph.ops[write].block);
        let follows = |op: OpId| {
            self.schedule.times[op] > time || self.layout.reaches(Layout::ENTRY, block, self.graph.ops[op].block)
        };
        self.graph.ops.ids().any(|op| self.observes_writes(op) && follows(op))
    }

    fn write(&mut self, id: OpId) {
        let op = &self.graph.ops[id];
        let action = op.effect.expect("a write is an effect").action;
        let (gpr, selects) = self.vector(&op.operands[..op.operands.len().min(4)], SELECT_MASKED);
        let mask = |operands: &[graph::Operand]| {
            operands.iter().rev().fold(0, |mask, operand| mask << 1 | u8::from(operand.arg != Arg::Undef))
        };
        match (op.kind, action) {
            (Kind::Fence, _) => return self.wait(),
            (_, Action::Export { .. } | Action::Stream { .. }) if mask(&op.operands) == 0 => return,
            (_, Action::Export { kind, index }) => {
                self.export(Export { kind, index, gpr, selects, burst: 1, done: false })
            }
            (_, Action::Stream { buffer, offset }) => {
                self.program.cf.push(Cf::Stream(Stream { buffer, offset, gpr, mask: mask(&op.operands) }))
            }
            (kind, _) => {
                let data = &op.operands[4..];
                let rat =
                    self.bindings.rat(action, mask(data).count_ones() as usize, kind == Kind::Write { returns: true });
                let acknowledged = rat.acknowledged || self.is_observed(id);
                self.is_write_pending |= acknowledged;
                let (data, _) = self.vector(data, SELECT_MASKED);
                self.program.cf.push(Cf::Rat(Rat { index: gpr, data, acknowledged, ..rat }));
            }
        }
        self.record(id);
    }

    fn export(&mut self, export: Export) {
        let continues = |last: &Export| {
            let next =
                Export { index: last.index + u16::from(last.burst), gpr: last.gpr + last.burst, burst: 1, ..*last };
            last.burst < MAX_BURST && next == export
        };
        match self.program.cf.last_mut() {
            Some(Cf::Export(last)) if continues(last) => last.burst += 1,
            _ => self.program.cf.push(Cf::Export(export)),
        }
    }

    fn control_to_next(&mut self, op: Control, pops: u8) {
        let target = CfIndex::new(self.program.cf.len() + 1);
        self.program.cf.push(Cf::Control { op, target, pops });
    }

    /// Points an earlier instruction at the one that comes next.
    fn land(&mut self, from: CfIndex, popped: u8) {
        let next = self.program.cf.next_id();
        if let Cf::Control { target, pops, .. } = &mut self.program.cf[from] {
            (*target, *pops) = (next, popped);
        }
    }

    fn begin(&mut self, op: Control) {
        let at = self.program.cf.add(Cf::control(op));
        self.open.push(at);
    }

    fn innermost(&mut self) -> CfIndex {
        self.open.pop().expect("a branch or a loop is open")
    }

    fn end(&mut self, end: End) {
        if end != End::Finish {
            self.wait();
        }
        match end {
            End::Branch(_) => self.begin(Control::Jump),
            End::Else => {
                let jump = self.innermost();
                self.land(jump, 0);
                self.begin(Control::Else);
            }
            End::Join => self.join(),
            End::Predicate(_) | End::Unpredicate => unreachable!("these lie within an ALU clause"),
            End::Enter(id) => {
                self.witness.statements.push(id);
                self.depth.loops += 1;
                self.begin(Control::LoopStart);
            }
            End::Break(_) => {
                self.begin(Control::Jump);
                self.breaks.push(self.program.cf.add(Cf::control(Control::LoopBreak)));
                self.join();
            }
            End::Repeat => {
                let (start, exit) = (self.innermost(), self.breaks.pop().expect("a loop has an exit"));
                self.land(exit, 0);
                self.program.cf.push(Cf::Control {
                    op: Control::LoopEnd,
                    target: CfIndex::new(start.index() + 1),
                    pops: 0,
                });
                self.land(start, 0);
                self.depth.loops -= 1;
            }
            End::Finish => self.finish(),
        }
    }

    fn join(&mut self) {
        let is_ordinary = |alu: &Alu| !alu.op.flags().contains(Flags::KILL) && alu.op.name() != "GROUP_BARRIER";
        match self.program.cf.last_mut() {
            Some(Cf::Alu(clause))
                if clause.kind == ClauseKind::Plain
                    && clause.groups.iter().flat_map(|group| &group.0).all(is_ordinary) =>
            {
                clause.kind = ClauseKind::PopAfter
            }
            _ => self.control_to_next(Control::Pop, 1),
        }
        let jump = self.innermost();
        self.land(jump, 1);
        self.depth.pushes -= 1;
    }

    /// Adds the exports that the hardware waits for, marks the last of each kind, and ends the program.
    fn finish(&mut self) {
        let exported = |wanted| {
            let exports = self
                .program
                .cf
                .iter()
                .filter_map(move |cf| if let Cf::Export(export) = cf { Some(export) } else { None });
            exports
                .filter(move |export| export.kind == wanted)
                .flat_map(|export| export.index..export.index + u16::from(export.burst))
                .collect::<Vec<_>>()
        };
        let mut needed = match self.problem.function.signature.stage {
            Stage::Vertex => vec![
                (ExportKind::Position, 60),
                (ExportKind::Parameter, exported(ExportKind::Parameter).first().copied().unwrap_or(0)),
            ],
            Stage::Pixel => (0..=exported(ExportKind::Pixel).into_iter().filter(|&index| index < 8).max().unwrap_or(0))
                .map(|index| (ExportKind::Pixel, index))
                .collect(),
            Stage::Compute => Vec::new(),
        };
        needed.retain(|(kind, index)| !exported(*kind).contains(index));
        let dummy = |(kind, index)| {
            Cf::Export(Export { kind, index, gpr: 0, selects: [SELECT_MASKED; 4], burst: 1, done: false })
        };
        self.program.cf.extend(needed.into_iter().map(dummy));
        let mut seen = Vec::new();
        for cf in self.program.cf.iter_mut().rev() {
            if let Cf::Export(export) = cf {
                export.done = !seen.contains(&export.kind);
                seen.push(export.kind);
            }
        }
        if self.generation == Generation::Cayman {
            self.program.cf.push(Cf::control(Control::End));
        } else if !matches!(self.program.cf.last(), Some(Cf::Export(_) | Cf::Stream(_) | Cf::Rat(_))) {
            self.program.cf.push(Cf::control(Control::Nop));
        }
    }
}
