//! Instructions that build values from words and take them apart.

use super::math::{Word, terms};
use super::module::Inst;
use super::reader::Reader;
use super::types::{Layout, Ty};
use super::{Result, damaged};
use radsat_ir::interface::Scalar;
use radsat_ir::{Prim, Term};
use rspirv::spirv::Op;
use std::ops::Range;

/// The option at a run-time index, as a balanced tree on the index's bits. An index out of range gives any of them.
pub fn choose(index: Word, options: &[Term]) -> Term {
    if let [only] = options {
        return *only;
    }
    let half = options.len().next_power_of_two() / 2;
    index
        .with(Prim::And, half as u32)
        .select(
            choose(index, &options[half..]),
            choose(index, &options[..half]),
        )
        .term
}

/// The words of the part that a list of indices names.
fn span(mut ty: &Ty, indices: &[u32]) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in indices {
        if index >= ty.part_count().unwrap_or(0) {
            return Err(damaged("a composite has no such part"));
        }
        let (part, offset, _) = ty.part(index, Layout::default())?;
        (ty, start) = (part, start + offset as usize / 4);
    }
    Ok(start..start + ty.words as usize)
}

impl Reader<'_> {
    /// An instruction that depends only on its operands.
    pub fn pure(&self, inst: &Inst, ty: &Ty) -> Result<Vec<Term>> {
        let operand = |n| self.terms(inst.arg(n)?);
        Ok(match inst.op {
            Op::Undef => vec![self.math().undef().term; ty.size()?],
            Op::Bitcast | Op::CopyLogical => operand(0)?,
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => inst
                .args
                .iter()
                .map(|&id| self.terms(id))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            Op::CompositeExtract => {
                operand(0)?[span(&self.value(inst.arg(0)?)?.ty, inst.args_from(1))?].to_vec()
            }
            Op::CompositeInsert => {
                let mut words = operand(1)?;
                words.splice(
                    span(&self.value(inst.arg(1)?)?.ty, inst.args_from(2))?,
                    operand(0)?,
                );
                words
            }
            Op::VectorShuffle => {
                self.shuffle(&[operand(0)?, operand(1)?].concat(), inst.args_from(2))?
            }
            Op::VectorExtractDynamic => vec![choose(
                self.scalar(inst.arg(1)?)?,
                &terms(self.words(inst.arg(0)?)?),
            )],
            Op::VectorInsertDynamic => {
                let (new, index) = (self.scalar(inst.arg(1)?)?, self.scalar(inst.arg(2)?)?);
                terms(
                    (0u32..)
                        .zip(operand(0)?)
                        .map(|(n, old)| index.with(Prim::Eq, n).select(new, old)),
                )
            }
            Op::Select => self.select(&self.words(inst.arg(0)?)?, &operand(1)?, &operand(2)?, ty),
            _ => terms(self.arithmetic(inst)?),
        })
    }

    fn shuffle(&self, words: &[Term], picks: &[u32]) -> Result<Vec<Term>> {
        let pick = |&n: &u32| {
            if n == u32::MAX {
                Some(self.math().undef().term)
            } else {
                words.get(n as usize).copied()
            }
        };
        picks
            .iter()
            .map(pick)
            .collect::<Option<_>>()
            .ok_or_else(|| damaged("a shuffle names no such component"))
    }

    fn select(&self, conditions: &[Word], a: &[Term], b: &[Term], ty: &Ty) -> Vec<Term> {
        let select = if ty.is_made_of(Scalar::Float) {
            Word::select_float
        } else {
            Word::select
        };
        terms(
            conditions
                .iter()
                .cycle()
                .zip(a.iter().zip(b))
                .map(|(&condition, (&a, &b))| select(condition, a, b)),
        )
    }
}
