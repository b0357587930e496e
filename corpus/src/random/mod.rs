//! Seeded, well-formed programs, for testing the compiler against the interpreter.

mod r600;
mod si;

use fastrand::Rng;
use radsat_ir::builder::{Builder, Slot};
use radsat_ir::effect::{Action, Atomic};
use radsat_ir::launch::Launch;
use radsat_ir::program::{Convention, Signature, Stage};
use radsat_ir::read::{Family, Features};
use radsat_ir::world::EDGE_WORDS;
use radsat_ir::{Function, Permits, Prim, Term};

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
    /// Only for Southern Islands.
    launch: Option<Launch>,
    /// The value being built reads only scalar inputs, and the variables that only such values are assigned to.
    is_uniform: bool,
}

/// A program whose every result is specified and whose loops end. Its lanes do not race. With no `permits`, compiled
/// code must give the interpreter's very bits. For Southern Islands, run it on whole quads.
pub fn program(seed: u64, features: Features, permits: Permits) -> Function {
    let mut random = Rng::with_seed(seed);
    let stage =
        [Stage::Vertex, Stage::Pixel, Stage::Compute][random.usize(..if features.global_memory { 3 } else { 2 })];
    let (variables, statements) = (random.usize(2..16), random.usize(1..30));
    let launch = (features.family == Family::Si).then(|| si::launch(&mut random, stage));
    let mut builder = Builder::default();
    builder.keeps_denormals = launch.is_some_and(|launch| launch.mode.keeps_denormals);
    let mut generator = Generator { random, builder, variables: Vec::new(), stage, permits, launch, is_uniform: false };
    for n in 0..variables {
        generator.is_uniform = launch.is_some() && n < variables / 2;
        let (slot, value) = (generator.builder.new_slot(), generator.input());
        generator.builder.set(slot, value);
        generator.variables.push(slot);
    }
    generator.block(statements, 0);
    if launch.is_some() {
        generator.results()
    } else {
        generator.outputs()
    }
    let signature = Signature {
        stage,
        convention: Convention::Llc,
        input_registers: launch.map_or(r600::INPUT_REGISTERS, |launch| launch.vectors),
        local_bytes: if launch.is_some() && stage == Stage::Compute { si::LOCAL_BYTES } else { 0 },
        first_storage: 0,
        launch: launch.unwrap_or_default(),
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
        let input = match self.random.u8(..4) {
            0 => return self.builder.word(EDGE_WORDS[self.random.usize(..EDGE_WORDS.len())]),
            kind if self.launch.is_some() => self.si_input(kind == 1 || self.is_uniform),
            kind => self.r600_input(kind == 1),
        };
        self.builder.input(input)
    }

    fn variable(&mut self) -> Slot {
        self.variables[self.random.usize(..self.variables.len() / if self.is_uniform { 2 } else { 1 })]
    }

    /// Builds a value that is often the same in every lane, on a chip where that matters.
    fn often_uniform(&mut self, build: impl FnOnce(&mut Self) -> Term) -> Term {
        self.is_uniform = self.launch.is_some() && self.random.u8(..5) < 2;
        let value = build(self);
        self.is_uniform = false;
        value
    }

    fn operation(&mut self, prims: &[Prim], depth: u32) -> Term {
        let prim = self.pick(prims);
        let prim = if self.launch.is_some() && prim == Prim::Dot4Legacy { self.pick(si::FLOAT) } else { prim };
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
        let first = if self.launch.is_some() { self.variables.len() / 2 } else { 0 };
        let slot = self.variables[self.random.usize(first..self.variables.len())];
        self.builder.set(slot, value);
    }

    fn block(&mut self, statements: usize, nesting: usize) {
        for _ in 0..statements {
            match self.random.u8(..12) {
                0 | 1 if nesting < MAX_NESTING => self.branch(nesting + 1),
                2 if nesting < MAX_NESTING => self.cycle(nesting + 1),
                3..=5 if self.launch.is_some() => self.effect(nesting),
                6 if self.launch.is_some() => self.assign_uniform(),
                3 | 4 if self.stage == Stage::Compute => self.memory(),
                3 => self.sample(),
                4 if self.stage == Stage::Pixel && self.random.u8(..4) == 0 => self.kill(),
                _ => {
                    let depth = self.random.u32(..4);
                    let value = self.value(depth);
                    self.assign(value);
                }
            }
        }
    }

    fn condition(&mut self) -> Term {
        self.often_uniform(|generator| generator.operation(COMPARE, 1))
    }

    fn kill(&mut self) {
        let condition = self.condition();
        self.builder.effect(Action::Kill, &[condition], 0);
    }

    fn short_block(&mut self, nesting: usize) {
        let statements = self.random.usize(..5);
        self.block(statements, nesting);
    }

    fn branch(&mut self, nesting: usize) {
        let condition = self.condition();
        let mut open = self.builder.begin_if(condition);
        self.short_block(nesting);
        self.builder.begin_else(&mut open);
        self.short_block(nesting);
        self.builder.end_if(open);
    }

    fn cycle(&mut self, nesting: usize) {
        let (counter, start) = (self.builder.new_slot(), self.often_uniform(|generator| generator.value(0)));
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
}
