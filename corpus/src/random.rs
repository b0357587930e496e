//! Seeded, well-formed programs, for testing the compiler against the interpreter.

use fastrand::Rng;
use radsat_ir::builder::{Builder, Slot};
use radsat_ir::effect::{Access, Action, Atomic, ExportKind, Level, Space, Texture, TextureOp, Width};
use radsat_ir::program::{Convention, Signature, Stage};
use radsat_ir::read::Features;
use radsat_ir::world::EDGE_WORDS;
use radsat_ir::{Function, Input, Permits, Prim, Term};

const INPUT_REGISTERS: u8 = 3;
const MAX_NESTING: usize = 3;

const INTEGER: &[Prim] = &[
    Prim::Add,
    Prim::Sub,
    Prim::Mul,
    Prim::UMulHi,
    Prim::And,
    Prim::Or,
    Prim::Xor,
    Prim::Not,
    Prim::UMin,
    Prim::SMax,
    Prim::Carry,
    Prim::Funnel,
    Prim::UBfe,
    Prim::SBfe,
    Prim::PopCount,
    Prim::Select,
];
const FLOAT: &[Prim] = &[
    Prim::FAdd,
    Prim::FAdd,
    Prim::FMul,
    Prim::FMul,
    Prim::FNeg,
    Prim::FAbs,
    Prim::FMin,
    Prim::FMax,
    Prim::Floor,
    Prim::Sat,
    Prim::SToF,
    Prim::Dot4Legacy,
    Prim::CubeS,
    Prim::CubeFace,
    Prim::HwRsq,
];
const COMPARE: &[Prim] = &[Prim::Eq, Prim::Ne, Prim::UGt, Prim::SGe, Prim::FGt, Prim::FGe, Prim::FEq];
const ATOMICS: &[Atomic] =
    &[Atomic::Add, Atomic::Xor, Atomic::UMin, Atomic::SMax, Atomic::Exchange, Atomic::CompareExchange];

struct Generator {
    random: Rng,
    builder: Builder,
    variables: Vec<Slot>,
    stage: Stage,
    permits: Permits,
}

/// A program whose every result is specified and whose loops end. Its lanes do not race. With no `permits`, compiled
/// code must give the interpreter's very bits.
pub fn program(seed: u64, features: Features, permits: Permits) -> Function {
    let mut random = Rng::with_seed(seed);
    let stage =
        [Stage::Vertex, Stage::Pixel, Stage::Compute][random.usize(..if features.global_memory { 3 } else { 2 })];
    let (variables, statements) = (random.usize(2..16), random.usize(1..30));
    let mut generator = Generator { random, builder: Builder::default(), variables: Vec::new(), stage, permits };
    for _ in 0..variables {
        let (slot, value) = (generator.builder.new_slot(), generator.input());
        generator.builder.set(slot, value);
        generator.variables.push(slot);
    }
    generator.block(statements, 0);
    generator.outputs();
    let signature = Signature {
        stage,
        convention: Convention::Llc,
        input_registers: INPUT_REGISTERS,
        local_bytes: 0,
        first_storage: 0,
        launch: Default::default(),
    };
    generator.builder.finish(format!("random{seed}"), signature, Vec::new())
}

impl Generator {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    fn with(&mut self, prim: Prim, value: Term, constant: u32) -> Term {
        let constant = self.builder.word(constant);
        self.builder.op(prim, &[value, constant])
    }

    fn input(&mut self) -> Term {
        let random = &mut self.random;
        match random.u8(..4) {
            0 => self.builder.word(EDGE_WORDS[random.usize(..EDGE_WORDS.len())]),
            1 => self
                .builder
                .input(Input::Uniform { buffer: random.u8(..2), word: random.u16(..8) + 64 * random.u16(..4) }),
            _ => self.builder.input(Input::Register { index: random.u8(..INPUT_REGISTERS), channel: random.u8(..4) }),
        }
    }

    fn variable(&mut self) -> Slot {
        self.variables[self.random.usize(..self.variables.len())]
    }

    fn operation(&mut self, prims: &[Prim], depth: u32) -> Term {
        let prim = self.pick(prims);
        let args: Vec<Term> = (0..prim.arity()).map(|_| self.value(if prim.arity() > 3 { 0 } else { depth })).collect();
        self.builder.op_with(prim, self.permits, &args)
    }

    fn value(&mut self, depth: u32) -> Term {
        match self.random.u8(..if depth == 0 { 4 } else { 14 }) {
            0 => self.input(),
            1..4 => {
                let slot = self.variable();
                self.builder.get(slot)
            }
            4..7 => self.operation(INTEGER, depth - 1),
            7..11 => self.operation(FLOAT, depth - 1),
            11 => {
                let args = [self.operation(COMPARE, depth - 1), self.value(depth - 1), self.value(0)];
                self.builder.op(Prim::Select, &args)
            }
            12 => self.operation(COMPARE, depth - 1),
            _ => {
                let (value, other) = (self.value(depth - 1), self.value(0));
                let (prim, bound) = self.pick(&[
                    (Prim::Shl, 31),
                    (Prim::LShr, 31),
                    (Prim::AShr, 7),
                    (Prim::UDiv, 0xffff),
                    (Prim::SRem, 0xff),
                ]);
                let bounded = self.with(Prim::And, other, bound);
                let right = self.with(Prim::Or, bounded, 1);
                self.builder.op(prim, &[value, right])
            }
        }
    }

    fn assign(&mut self, value: Term) {
        let slot = self.variable();
        self.builder.set(slot, value);
    }

    fn block(&mut self, statements: usize, nesting: usize) {
        for _ in 0..statements {
            match self.random.u8(..12) {
                0 | 1 if nesting < MAX_NESTING => self.branch(nesting + 1),
                2 if nesting < MAX_NESTING => self.cycle(nesting + 1),
                3 | 4 if self.stage == Stage::Compute => self.memory(),
                3 => self.sample(),
                4 if self.stage == Stage::Pixel && self.random.u8(..4) == 0 => {
                    let condition = self.operation(COMPARE, 1);
                    self.builder.effect(Action::Kill, &[condition], 0);
                }
                _ => {
                    let depth = self.random.u32(..4);
                    let value = self.value(depth);
                    self.assign(value);
                }
            }
        }
    }

    fn short_block(&mut self, nesting: usize) {
        let statements = self.random.usize(..5);
        self.block(statements, nesting);
    }

    fn branch(&mut self, nesting: usize) {
        let condition = self.operation(COMPARE, 1);
        let mut open = self.builder.begin_if(condition);
        self.short_block(nesting);
        self.builder.begin_else(&mut open);
        self.short_block(nesting);
        self.builder.end_if(open);
    }

    fn cycle(&mut self, nesting: usize) {
        let (counter, start) = (self.builder.new_slot(), self.value(0));
        let trips = self.with(Prim::And, start, 3);
        self.builder.set(counter, trips);
        let mut open = self.builder.begin_loop(&[&self.variables[..], &[counter]].concat());
        self.short_block(nesting);
        let left = self.builder.get(counter);
        let (is_done, next) = (self.with(Prim::Eq, left, 0), self.with(Prim::Sub, left, 1));
        self.builder.exit_if(&mut open, is_done);
        self.short_block(nesting);
        self.builder.set(counter, next);
        self.builder.end_loop(open);
    }

    fn vector(&mut self) -> Vec<Term> {
        (0..4).map(|_| if self.random.u8(..6) == 0 { self.builder.undef() } else { self.value(0) }).collect()
    }

    fn sample(&mut self) {
        let op =
            TextureOp::Sample { level: self.pick(&[Level::Explicit, Level::Zero, Level::Gradient]), compare: false };
        let texture = Texture { op, resource: self.random.u8(..4), sampler: 0, offsets: [0; 3], normalized: [true; 4] };
        let vectors = if matches!(op, TextureOp::Sample { level: Level::Gradient, .. }) { 3 } else { 1 };
        let operands: Vec<Term> = (0..vectors).flat_map(|_| self.vector()).collect();
        let texel = self.builder.effect(Action::Texture(texture), &operands, 4);
        texel.into_iter().skip(self.random.usize(..4)).for_each(|value| self.assign(value));
    }

    /// One of a few 16-byte places that only this lane uses.
    fn address(&mut self, access: Access) -> Term {
        let (lane, index) = (self.builder.input(Input::Lane), self.value(0));
        let (base, place) = (self.with(Prim::Shl, lane, 6), self.with(Prim::And, index, 16));
        let bytes = self.builder.op(Prim::Add, &[base, place]);
        self.with(Prim::LShr, bytes, access.unit.ilog2())
    }

    fn memory(&mut self) {
        let space = self.pick(&[Space::Local, Space::Global]);
        let words = if space == Space::Local { 1 } else { self.random.usize(1..=4) };
        let (read, write, atomic) =
            (Access::read(space, Width::Word), Access::write(space, Width::Word), self.pick(ATOMICS));
        let (action, operands, results) = match self.random.u8(..7) {
            0 | 1 => (Action::Load(read), 0, words),
            2 | 3 => (Action::Store(write), words, 0),
            4 | 5 => (Action::Atomic(write, atomic), atomic.operands(), 1),
            _ => (self.pick(&[Action::Barrier, Action::Fence]), 0, 0),
        };
        let mut args = Vec::from_iter(action.access().map(|access| self.address(access)));
        args.extend((0..operands).map(|_| self.value(1)).collect::<Vec<_>>());
        self.builder.effect(action, &args, results).into_iter().for_each(|value| self.assign(value));
    }

    fn outputs(&mut self) {
        for index in 0..self.random.u16(1..4) {
            let values = self.vector();
            let kind = if self.stage == Stage::Vertex { ExportKind::Parameter } else { ExportKind::Pixel };
            if self.stage != Stage::Compute {
                self.builder.effect(Action::Export { kind, index }, &values, 0);
                continue;
            }
            let lane = self.builder.input(Input::Lane);
            let base = self.with(Prim::Shl, lane, 4);
            let address = self.with(Prim::Add, base, 4096 + 4 * u32::from(index));
            self.builder.effect(
                Action::Store(Access::write(Space::Global, Width::Word)),
                &[&[address], &values[..]].concat(),
                0,
            );
        }
    }
}
