//! Address arithmetic. A constant part is kept outermost, where a fetch can absorb it.

use super::emit::{Emitter, low_mask};
use super::scalar::{Scalar, Value, lanewise};
use crate::llvm::ast::Instruction;
use crate::llvm::types::Type;
use radsat_ir::Prim::*;
use radsat_ir::Term;
use radsat_ir::read::Family;

/// How far the analyses here look into a term.
pub const SEARCH_DEPTH: u32 = 6;

/// The lowest `count` bits of a word are those of `value`.
#[derive(Clone, Copy, Debug)]
pub struct LowBits {
    pub count: u32,
    value: u32,
}

impl LowBits {
    pub fn admits(self, word: u32) -> bool {
        (word ^ self.value) & low_mask(self.count) == 0
    }

    fn zeros(self) -> u32 {
        self.value.trailing_zeros().min(self.count)
    }
}

/// `base + offset`, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Term,
    pub offset: u32,
    /// Of the sum.
    pub known: LowBits,
}

impl Address {
    /// A pointer that is promised to have an alignment.
    pub fn new(e: &Emitter, pointer: Term, align: u64) -> Address {
        let (base, offset) = e.split_offset(pointer, SEARCH_DEPTH);
        let (found, promised) = (
            e.low_bits(pointer, SEARCH_DEPTH),
            LowBits {
                count: align.trailing_zeros(),
                value: 0,
            },
        );
        Address {
            base,
            offset,
            known: if found.count >= promised.count {
                found
            } else {
                promised
            },
        }
    }

    pub fn plus(self, bytes: u32) -> Address {
        let known = LowBits {
            value: self.known.value.wrapping_add(bytes),
            ..self.known
        };
        Address {
            offset: self.offset.wrapping_add(bytes),
            known,
            ..self
        }
    }

    pub fn term(self, e: &Emitter) -> Term {
        e.op2(Add, self.base, self.offset)
    }

    pub fn as_const(self, e: &Emitter) -> Option<u32> {
        e.as_const(self.term(e))
    }

    /// The address modulo a power of two.
    pub fn residue(self, modulus: u32) -> Option<u32> {
        (self.known.count >= modulus.trailing_zeros()).then_some(self.known.value % modulus)
    }

    pub fn is_aligned(self, bytes: u32) -> bool {
        self.residue(bytes) == Some(0)
    }

    /// The number of the unit that holds the address. Units near one base share its shift.
    pub fn index(self, e: &Emitter, unit: u32) -> Term {
        let shift = unit.trailing_zeros();
        if self.residue(unit).is_none() || e.is_zero(self.base) {
            return e.op2(LShr, self.term(e), shift);
        }
        let base_residue = self.known.value.wrapping_sub(self.offset) % unit;
        let units = self.offset.wrapping_add(base_residue) as i32 >> shift;
        e.op2(Add, e.op2(LShr, self.base, shift), units as u32)
    }

    /// The start of the word that holds the address.
    pub fn word_start(self, e: &Emitter) -> Address {
        match self.residue(4) {
            Some(residue) => self.plus(residue.wrapping_neg()),
            None => Address::new(e, e.op2(And, self.term(e), !3), 4),
        }
    }

    /// How many bits of its word lie below the address.
    pub fn bit_in_word(self, e: &Emitter) -> Term {
        self.residue(4).map_or_else(
            || e.op2(Shl, e.op2(And, self.term(e), 3), 3),
            |residue| e.word(8 * residue),
        )
    }
}

impl Emitter {
    /// A term as a variable part and a constant.
    pub fn split_offset(&self, term: Term, depth: u32) -> (Term, u32) {
        if let Some(offset) = self.as_const(term) {
            return (self.word(0), offset);
        }
        if let Some(split) = self.split_further(term, depth) {
            return split;
        }
        let inner = self.with_constant(Add, term).or_else(|| {
            self.with_constant(Sub, term)
                .map(|(rest, subtracted)| (rest, subtracted.wrapping_neg()))
        });
        inner
            .filter(|_| depth > 0)
            .map_or((term, 0), |(rest, outer)| {
                let (base, offset) = self.split_offset(rest, depth - 1);
                (base, offset.wrapping_add(outer))
            })
    }

    /// Southern Islands has an offset in every access, so there a constant is also drawn out of products, of both
    /// sides of a sum, and of an `or` that adds.
    fn split_further(&self, term: Term, depth: u32) -> Option<(Term, u32)> {
        let (prim, args) = self
            .operation(term)
            .filter(|_| depth > 0 && self.family == Family::Si)?;
        let split = |n: usize| self.split_offset(args[n], depth - 1);
        let (base, offset) = match (prim, args.get(1).map(|&second| self.as_const(second))?) {
            (Shl, Some(k @ ..32)) | (Mul, Some(k)) => {
                let (base, offset) = split(0);
                (
                    self.op2(prim, base, k),
                    radsat_ir::eval::eval(prim, &[offset, k]),
                )
            }
            (Or, Some(k)) if k & !low_mask(self.low_bits(args[0], depth).zeros()) == 0 => {
                let (base, offset) = split(0);
                (base, offset.wrapping_add(k))
            }
            (Add, None) => {
                let (a, b) = (split(0), split(1));
                (self.op2(Add, a.0, b.0), a.1.wrapping_add(b.1))
            }
            _ => return None,
        };
        (offset != 0).then_some((base, offset))
    }

    fn low_bits(&self, term: Term, depth: u32) -> LowBits {
        let zeros = |count: u32| LowBits {
            count: count.min(32),
            value: 0,
        };
        if let Some(value) = self.as_const(term) {
            return LowBits { count: 32, value };
        }
        let Some((prim, args)) = self.operation(term).filter(|_| depth > 0) else {
            return zeros(0);
        };
        let of = |n: usize| self.low_bits(args[n], depth - 1);
        match prim {
            Add | Sub | Or => {
                let (a, b) = (of(0), of(1));
                LowBits {
                    count: a.count.min(b.count),
                    value: radsat_ir::eval::eval(prim, &[a.value, b.value]),
                }
            }
            Mul => zeros(of(0).zeros() + of(1).zeros()),
            And => zeros(of(0).zeros().max(of(1).zeros())),
            Shl => self
                .as_const(args[1])
                .filter(|&count| count < 32)
                .map_or(zeros(0), |n| zeros(of(0).zeros() + n)),
            Select => {
                let (a, b) = (of(1), of(2));
                LowBits {
                    count: a
                        .count
                        .min(b.count)
                        .min((a.value ^ b.value).trailing_zeros()),
                    value: a.value,
                }
            }
            _ => zeros(0),
        }
    }

    /// `getelementptr`, lane by lane.
    pub fn element_pointers(
        &self,
        pointee: &Type,
        instruction: &Instruction,
        operands: &[Value],
    ) -> Value {
        lanewise(operands, |x| self.element_pointer(pointee, instruction, x))
    }

    fn element_pointer(
        &self,
        pointee: &Type,
        instruction: &Instruction,
        operands: &[&Scalar],
    ) -> Scalar {
        let (indices, fields) = steps(pointee, instruction, operands);
        if operands[0].bits == 64 {
            return self.long_element_pointer(operands[0], &indices, fields);
        }
        let (mut base, mut offset) = self.split_offset(operands[0].low(), SEARCH_DEPTH);
        for (index, stride) in indices {
            let (variable, constant) = self.split_offset(self.signed(index), SEARCH_DEPTH);
            let scaled = match stride.is_power_of_two() {
                true => self.op2(Shl, variable, stride.trailing_zeros()),
                false => self.op2(Mul, variable, stride),
            };
            (base, offset) = (
                self.op2(Add, base, scaled),
                offset.wrapping_add(constant.wrapping_mul(stride)),
            );
        }
        Scalar::pointer(
            self.op2(Add, base, offset.wrapping_add(fields)),
            operands[0].provenance,
        )
    }
}

/// The indices of a `getelementptr` with their strides, and the sum of the offsets of the fields that it names.
fn steps<'s>(
    mut ty: &Type,
    instruction: &Instruction,
    operands: &[&'s Scalar],
) -> (Vec<(&'s Scalar, u32)>, u32) {
    let (mut indices, mut fields) = (Vec::new(), 0u32);
    for (n, &index) in operands.iter().enumerate().skip(1) {
        match ty {
            _ if n == 1 => {}
            Type::Array(_, element) | Type::Vector(_, element) => ty = element,
            _ => {
                let field = instruction.operands[n]
                    .as_integer()
                    .expect("a field's number is a literal") as u32;
                fields = fields.wrapping_add(ty.field_offsets()[field as usize] as u32);
                ty = ty.member(field).expect("the field was checked");
                continue;
            }
        }
        indices.push((index, ty.layout().size as u32));
    }
    (indices, fields)
}
