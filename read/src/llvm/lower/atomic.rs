//! `atomicrmw` and `cmpxchg`: one instruction where the chip has it, and otherwise a compare-exchange loop.

use super::Lowerer;
use super::emit::{Emitter, low_mask};
use super::float::check_single;
use super::image::Image;
use super::memory::{Location, Region};
use super::scalar::{Scalar, Upper, Value, Words};
use crate::llvm::Result;
use crate::llvm::ast::{Comparison, FloatOp, Instruction, MemoryAccess, Update};
use crate::llvm::types::Type;
use radsat_ir::Prim::*;
use radsat_ir::effect::{Access, Action, Atomic, Space, Width};
use radsat_ir::{Permits, Term};

impl Lowerer<'_> {
    pub(super) fn modify(
        &self,
        update: Update,
        instruction: &Instruction,
        operands: &[Value],
        access: MemoryAccess,
    ) -> Result<Value> {
        if update.is_float() && !(self.si().is_some() && instruction.ty == Type::Double) {
            check_single(&instruction.ty)?;
        }
        let native = |region: Region| self.native(update, region, access);
        let old = self.atomic(instruction, operands, access, native, |old| {
            self.e.updated(update, old, &operands[1][0])
        })?;
        Ok(vec![old])
    }

    pub(super) fn compare_exchange(
        &self,
        instruction: &Instruction,
        operands: &[Value],
        access: MemoryAccess,
    ) -> Result<Value> {
        let matches = |old: &Scalar| self.e.compare(Comparison::Eq, old, &operands[1][0]);
        let new = |old: &Scalar| self.e.select(matches(old), &operands[2][0], old);
        let old = self.atomic(
            instruction,
            operands,
            access,
            |_| Some(Atomic::CompareExchange),
            new,
        )?;
        let success = Scalar::mask(matches(&old));
        Ok(vec![old, success])
    }

    fn native(&self, update: Update, region: Region, access: MemoryAccess) -> Option<Atomic> {
        let wraps = match region {
            Region::Routed(path) if !path.has_atomic(update, access.marks) => return None,
            Region::Routed(_) => true,
            _ => region == Region::Memory(Space::Local) && self.features().wrapping_atomics,
        };
        Some(match update {
            Update::Exchange => Atomic::Exchange,
            Update::Add => Atomic::Add,
            Update::Sub => Atomic::Sub,
            Update::And => Atomic::And,
            Update::Or => Atomic::Or,
            Update::Xor => Atomic::Xor,
            Update::SMax => Atomic::SMax,
            Update::SMin => Atomic::SMin,
            Update::UMax => Atomic::UMax,
            Update::UMin => Atomic::UMin,
            Update::Increment if wraps => Atomic::Increment,
            Update::Decrement if wraps => Atomic::Decrement,
            Update::FMin if self.si().is_some() => Atomic::FMin,
            Update::FMax if self.si().is_some() => Atomic::FMax,
            _ => return None,
        })
    }

    /// Replaces a scalar in memory by `new` of it, and returns the old one.
    fn atomic(
        &self,
        instruction: &Instruction,
        operands: &[Value],
        access: MemoryAccess,
        native: impl Fn(Region) -> Option<Atomic>,
        new: impl Fn(&Scalar) -> Scalar,
    ) -> Result<Scalar> {
        let (e, ty, access) = (
            &self.e,
            &instruction.operands[1].ty,
            MemoryAccess {
                atomic: true,
                ..access
            },
        );
        let at = self.locate(&operands[0][0], &instruction.operands[0].ty, access)?;
        at.check_writable()?;
        self.ordered(at, ty, access, || {
            if !at.region.is_shared() {
                let old = self.read(at, ty.stored_bytes()).scalar(e, 0, ty.bits());
                self.write(at, &Image::of(ty, &[new(&old)]), ty.stored_bytes());
                return old;
            }
            let words: Vec<Term> = operands[1..]
                .iter()
                .flat_map(|value| value[0].words.clone())
                .collect();
            match (native(at.region), ty.bits()) {
                (Some(atomic), bits @ (32 | 64)) => {
                    Scalar::new(self.atomic_words(at, atomic, &words), bits, Upper::Garbage)
                }
                (Some(atomic @ (Atomic::And | Atomic::Or | Atomic::Xor)), _)
                    if self.si().is_some() =>
                {
                    self.widened_logic(at, atomic, &operands[1][0])
                }
                (_, 64) => self.long_exchange_loop(at, new),
                (_, bits) => self.exchange_loop(at, bits, new),
            }
        })
    }

    /// An atomic on the word that holds the address, or on two.
    fn atomic_words(&self, at: Location, atomic: Atomic, operands: &[Term]) -> Words {
        let (e, word) = (
            &self.e,
            Location {
                address: at.address.word_start(&self.e),
                ..at
            },
        );
        match at.region {
            Region::Routed(path) => self.routed().atomic(word, path, atomic, operands).into(),
            Region::Memory(space) => {
                let access = Access::write(space, Width::Word);
                let address = if access.unit == 1 {
                    word.address.term(e)
                } else {
                    at.address.index(e, 4)
                };
                self.perform(
                    at,
                    Action::Atomic(access, atomic),
                    &[&[address], operands].concat(),
                    1,
                )
                .into()
            }
            Region::Private(_) => unreachable!("no other lane sees private memory"),
        }
    }

    /// An atomic load of the R600 family. Its fetches go through a cache that other lanes' writes do not reach, so only an
    /// atomic that changes nothing is sure to see them.
    pub(super) fn read_past_cache(&self, at: Location, bits: u32) -> Scalar {
        self.widened_logic(at, Atomic::Or, &self.e.integer(0, bits))
    }

    /// Logic on part of a word, with an operand that leaves the rest as it is.
    fn widened_logic(&self, at: Location, atomic: Atomic, x: &Scalar) -> Scalar {
        let (e, shift) = (&self.e, at.address.bit_in_word(&self.e));
        let others = if atomic == Atomic::And {
            e.op1(Not, e.op2(Shl, low_mask(x.bits), shift))
        } else {
            e.word(0)
        };
        let old = self.atomic_words(
            at,
            atomic,
            &[e.op2(Or, e.op2(Shl, e.unsigned(x), shift), others)],
        )[0];
        Scalar::narrow(e.op2(LShr, old, shift), x.bits, Upper::Garbage)
    }

    /// The first guess is an ordinary load: if it is stale, the exchange fails and gives a better one.
    fn exchange_loop(&self, at: Location, bits: u32, new: impl Fn(&Scalar) -> Scalar) -> Scalar {
        let (e, shift) = (&self.e, at.address.bit_in_word(&self.e));
        let field = |word: Term| Scalar::narrow(e.op2(LShr, word, shift), bits, Upper::Garbage);
        let others = e.op1(Not, e.op2(Shl, low_mask(bits), shift));
        let guess = self.read(
            Location {
                address: at.address.word_start(e),
                volatile: false,
                ..at
            },
            4,
        );
        let [old] = e.repeat([guess.field(e, 0, 32).low()], |[expected]| {
            let placed = e.op2(Shl, e.unsigned(&new(&field(expected))), shift);
            let word = e.op2(Or, e.op2(And, expected, others), placed);
            let found = self.atomic_words(at, Atomic::CompareExchange, &[expected, word])[0];
            ([found], e.op2(Eq, found, expected))
        });
        field(old)
    }

    fn long_exchange_loop(&self, at: Location, new: impl Fn(&Scalar) -> Scalar) -> Scalar {
        let (e, guess) = (
            &self.e,
            self.read(
                Location {
                    volatile: false,
                    ..at
                },
                8,
            )
            .scalar(&self.e, 0, 64),
        );
        Scalar::pair(e.repeat(guess.halves(), |expected| {
            let operands = [expected, new(&Scalar::pair(expected)).halves()].concat();
            let found = Scalar::new(
                self.atomic_words(at, Atomic::CompareExchange, &operands),
                64,
                Upper::Garbage,
            );
            (
                found.halves(),
                e.compare(Comparison::Eq, &found, &Scalar::pair(expected)),
            )
        }))
    }
}

impl Emitter {
    /// What an `atomicrmw` stores.
    fn updated(&self, update: Update, old: &Scalar, x: &Scalar) -> Scalar {
        let (number, strict) = (
            |value: i128| self.integer(value, old.bits),
            Permits::empty(),
        );
        let at_least = || self.compare(Comparison::UGe, old, x);
        match update {
            _ if update.is_float() && old.bits == 64 => {
                Scalar::pair(self.updated_double(update, old.halves(), x.halves()))
            }
            Update::Exchange => x.clone(),
            Update::Add => self.add(old, x),
            Update::Sub => self.subtract(old, x),
            Update::And => self.logic(And, old, x),
            Update::Nand => self.logic(Xor, &self.logic(And, old, x), &number(-1)),
            Update::Or => self.logic(Or, old, x),
            Update::Xor => self.logic(Xor, old, x),
            Update::SMax => self.extreme(SMax, old, x),
            Update::SMin => self.extreme(SMin, old, x),
            Update::UMax => self.extreme(UMax, old, x),
            Update::UMin => self.extreme(UMin, old, x),
            Update::Increment => self.select(at_least(), &number(0), &self.add(old, &number(1))),
            // Zero wraps to the largest number, so one minimum covers both reasons to start again from the limit.
            Update::Decrement => self.extreme(UMin, &self.subtract(old, &number(1)), x),
            Update::SubIfEnough => self.select(at_least(), &self.subtract(old, x), old),
            Update::SubSaturating => self.saturating(Sub, false, old, x),
            Update::FAdd => {
                Scalar::word(self.float_binary(FloatOp::Add, strict, old.low(), x.low()))
            }
            Update::FSub => {
                Scalar::word(self.float_binary(FloatOp::Sub, strict, old.low(), x.low()))
            }
            Update::FMax => Scalar::word(self.op2(FMax, old.low(), x.low())),
            Update::FMin => Scalar::word(self.op2(FMin, old.low(), x.low())),
            Update::FMaximum => Scalar::word(self.extreme_or_nan(FMax, strict, old.low(), x.low())),
            Update::FMinimum => Scalar::word(self.extreme_or_nan(FMin, strict, old.low(), x.low())),
        }
    }
}
