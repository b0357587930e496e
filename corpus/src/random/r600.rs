//! The inputs and effects of a random program for the R600 family.

use super::{ATOMICS, Generator};
use radsat_ir::effect::{Access, Action, ExportKind, Level, Space, Texture, TextureOp, Width};
use radsat_ir::program::Stage;
use radsat_ir::{Input, Prim, Term};

pub const INPUT_REGISTERS: u8 = 3;

impl Generator<'_> {
    pub(super) fn r600_input(&mut self, is_uniform: bool) -> Input {
        let random = &mut self.random;
        match is_uniform {
            true => Input::Uniform {
                buffer: random.u8(..2),
                word: random.u16(..8) + 64 * random.u16(..4),
            },
            false => Input::Register {
                index: random.u8(..INPUT_REGISTERS),
                channel: random.u8(..4),
            },
        }
    }

    pub(super) fn sample(&mut self) {
        let op = TextureOp::Sample {
            level: self.pick(&[Level::Explicit, Level::Zero, Level::Gradient]),
            compare: false,
        };
        let texture = Texture {
            op,
            resource: self.random.u8(..4),
            sampler: 0,
            offsets: [0; 3],
            normalized: [true; 4],
        };
        let vectors = if matches!(
            op,
            TextureOp::Sample {
                level: Level::Gradient,
                ..
            }
        ) {
            3
        } else {
            1
        };
        let operands: Vec<Term> = (0..vectors).flat_map(|_| self.vector()).collect();
        let texel = self.builder.effect(Action::Texture(texture), &operands, 4);
        texel
            .into_iter()
            .skip(self.random.usize(..4))
            .for_each(|value| self.assign(value));
    }

    /// One of a few 16-byte places that only this lane uses.
    fn address(&mut self, access: Access) -> Term {
        let (lane, index) = (self.builder.input(Input::Lane), self.value(0));
        let (base, place) = (
            self.with(Prim::Shl, lane, 6),
            self.with(Prim::And, index, 16),
        );
        let bytes = self.builder.op(Prim::Add, &[base, place]);
        self.with(Prim::LShr, bytes, access.unit.ilog2())
    }

    pub(super) fn memory(&mut self) {
        let space = self.pick(&[Space::Local, Space::Global]);
        let words = if space == Space::Local {
            1
        } else {
            self.random.usize(1..=4)
        };
        let (read, write, atomic) = (
            Access::read(space, Width::Word),
            Access::write(space, Width::Word),
            self.pick(ATOMICS),
        );
        let (action, operands, results) = match self.random.u8(..7) {
            0 | 1 => (Action::Load(read), 0, words),
            2 | 3 => (Action::Store(write), words, 0),
            4 | 5 => (Action::Atomic(write, atomic), atomic.operands(), 1),
            _ => (self.pick(&[Action::Barrier, Action::Fence]), 0, 0),
        };
        let mut args = Vec::from_iter(action.access().map(|access| self.address(access)));
        args.extend((0..operands).map(|_| self.value(1)).collect::<Vec<_>>());
        self.builder
            .effect(action, &args, results)
            .into_iter()
            .for_each(|value| self.assign(value));
    }

    pub(super) fn outputs(&mut self) {
        for index in 0..self.random.u16(1..4) {
            let values = self.vector();
            let kind = if self.stage == Stage::Vertex {
                ExportKind::Parameter
            } else {
                ExportKind::Pixel
            };
            if self.stage != Stage::Compute {
                self.builder
                    .effect(Action::Export { kind, index }, &values, 0);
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
