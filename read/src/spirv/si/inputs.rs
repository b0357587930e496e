//! The inputs that a shader computes for itself: interpolated values, sample positions and derivatives.

use crate::spirv::math::Word;
use crate::spirv::reader::Reader;
use radsat_convention::mesa::radeonsi::{
    BASE_INSTANCE, BASE_VERTEX, DRAW, PRIMITIVE_MASK, SAMPLE_POSITIONS,
};
use radsat_ir::effect::Action;
use radsat_ir::{Input, Prim, Term};
use rspirv::spirv::BuiltIn as Spv;

impl Reader<'_> {
    pub fn given(&self, input: Input) -> Word<'_> {
        let term = self.builder.borrow_mut().input(input);
        self.math().word(term)
    }

    pub fn draw_parameter(&self, which: Spv) -> Option<Vec<Term>> {
        let register = match which {
            Spv::BaseVertex => BASE_VERTEX,
            Spv::BaseInstance => BASE_INSTANCE,
            Spv::DrawIndex => DRAW,
            _ => return None,
        };
        Some(vec![self.radeonsi()?.scalar(register)])
    }

    pub fn interpolated_in_steps(&self, pair: Option<[Word; 2]>, attribute: Term) -> Term {
        let m0 = self.given(Input::Scalar(PRIMITIVE_MASK));
        let Some([i, j]) = pair else {
            return self.math().word(2).with2(Prim::Vertex, attribute, m0).term;
        };
        let first = i.with2(Prim::InterpolateFirst, attribute, m0);
        self.math()
            .apply(
                Prim::InterpolateSecond,
                &[first.term, j.term, attribute, m0.term],
            )
            .term
    }

    /// Each sample has a byte, with x and then y in sixteenths.
    pub fn packed_sample_position(&self, sample: Word) -> [Word<'_>; 2] {
        let [low, high] = [0, 1].map(|n| self.given(Input::Scalar(SAMPLE_POSITIONS + n)).term);
        let args = [
            self.math().word(0).term,
            low,
            high,
            sample.with(Prim::Shl, 3).term,
        ];
        let byte = self.math().apply(Prim::LShr64, &args);
        [0, 4].map(|start| byte.with2(Prim::UBfe, start, 4).map(Prim::UToF) * 0.0625)
    }

    /// The difference between two pixels of the quad, across it or down it.
    pub fn slope<'a>(&self, word: Word<'a>, is_down: bool, is_fine: bool) -> Word<'a> {
        let (step, kept) = (if is_down { 2 } else { 1 }, if is_fine { 3 } else { 0 });
        let read = |added: u16| {
            let pattern = (0..4).fold(0x8000, |bits, lane: u16| {
                bits | (lane & kept & !step | added) << (2 * lane)
            });
            let make = || {
                self.builder
                    .borrow_mut()
                    .effect(Action::Swizzle(pattern), &[word.term], 1)[0]
            };
            let swizzles = self
                .si
                .as_ref()
                .map(|si| &si.swizzles)
                .expect("only this family swizzles");
            word.math.word(
                *swizzles
                    .borrow_mut()
                    .entry((word.term, pattern))
                    .or_insert_with(make),
            )
        };
        let first = read(0);
        read(step) - first
    }
}
