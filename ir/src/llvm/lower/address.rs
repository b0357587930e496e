//! Address arithmetic. A constant part is kept outermost, where a fetch can absorb it.

use super::emit::{Emitter, low_mask};
use super::scalar::{Scalar, Value};
use crate::Prim::*;
use crate::Term;
use crate::llvm::ast::Instruction;
use crate::llvm::types::Type;

/// How far the analyses here look into a term.
const SEARCH_DEPTH: u32 = 6;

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
        let (found, promised) =
            (e.low_bits(pointer, SEARCH_DEPTH), LowBits { count: align.trailing_zeros(), value: 0 });
        Address { base, offset, known: if found.count >= promised.count { found } else { promised } }
    }

    pub fn plus(self, bytes: u32) -> Address {
        let known = LowBits { value: self.known.value.wrapping_add(bytes), ..self.known };
        Address { offset: self.offset.wrapping_add(bytes), known, ..self }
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
        self.residue(4).map_or_else(|| e.op2(Shl, e.op2(And, self.term(e), 3), 3), |residue| e.word(8 * residue))
    }
}

impl Emitter {
    /// A term as a variable part and a constant.
    fn split_offset(&self, term: Term, depth: u32) -> (Term, u32) {
        if let Some(offset) = self.as_const(term) {
            return (self.word(0), offset);
        }
        let inner = self
            .with_constant(Add, term)
            .or_else(|| self.with_constant(Sub, term).map(|(rest, subtracted)| (rest, subtracted.wrapping_neg())));
        inner.filter(|_| depth > 0).map_or((term, 0), |(rest, outer)| {
            let (base, offset) = self.split_offset(rest, depth - 1);
            (base, offset.wrapping_add(outer))
        })
    }

    fn low_bits(&self, term: Term, depth: u32) -> LowBits {
        let zeros = |count: u32| LowBits { count: count.min(32), value: 0 };
        if let Some(value) = self.as_const(term) {
            return LowBits { count: 32, value };
        }
        let Some((prim, args)) = self.operation(term).filter(|_| depth > 0) else { return zeros(0) };
        let of = |n: usize| self.low_bits(args[n], depth - 1);
        match prim {
            Add | Sub | Or => {
                let (a, b) = (of(0), of(1));
                LowBits { count: a.count.min(b.count), value: crate::eval::eval(prim, &[a.value, b.value]) }
            }
            Mul => zeros(of(0).zeros() + of(1).zeros()),
            And => zeros(of(0).zeros().max(of(1).zeros())),
            Shl => self.as_const(args[1]).filter(|&count| count < 32).map_or(zeros(0), |n| zeros(of(0).zeros() + n)),
            Select => {
                let (a, b) = (of(1), of(2));
                LowBits { count: a.count.min(b.count).min((a.value ^ b.value).trailing_zeros()), value: a.value }
            }
            _ => zeros(0),
        }
    }

    /// `getelementptr`, lane by lane.
    pub fn element_pointers(&self, pointee: &Type, instruction: &Instruction, operands: &[Value]) -> Value {
        let lane = |n: usize| {
            let scalars: Vec<&Scalar> = operands.iter().map(|value| &value[n % value.len()]).collect();
            self.element_pointer(pointee, instruction, &scalars)
        };
        (0..instruction.ty.leaf_count()).map(lane).collect()
    }

    fn element_pointer(&self, mut ty: &Type, instruction: &Instruction, operands: &[&Scalar]) -> Scalar {
        let (mut base, mut offset) = self.split_offset(operands[0].low(), SEARCH_DEPTH);
        for (n, index) in operands.iter().enumerate().skip(1) {
            match ty {
                _ if n == 1 => {}
                Type::Array(_, element) | Type::Vector(_, element) => ty = element,
                _ => {
                    let field = instruction.operands[n].as_integer().expect("a field's number is a literal") as u32;
                    offset = offset.wrapping_add(ty.field_offsets()[field as usize] as u32);
                    ty = ty.member(field).expect("the field was checked");
                    continue;
                }
            }
            let (stride, (variable, constant)) =
                (ty.layout().size as u32, self.split_offset(self.signed(index), SEARCH_DEPTH));
            let scaled = match stride.is_power_of_two() {
                true => self.op2(Shl, variable, stride.trailing_zeros()),
                false => self.op2(Mul, variable, stride),
            };
            (base, offset) = (self.op2(Add, base, scaled), offset.wrapping_add(constant.wrapping_mul(stride)));
        }
        Scalar::pointer(self.op2(Add, base, offset), operands[0].origin)
    }
}
