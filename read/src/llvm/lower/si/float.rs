//! Floats where Southern Islands differs: it rounds divisions correctly, may keep denormals, has doubles, and computes
//! with halves as singles.

use super::Si;
use crate::llvm::ast::{Cast, FloatOp, Instruction, Marks, Opcode};
use crate::llvm::lower::emit::Emitter;
use crate::llvm::lower::float::{INFINITY, SMALLEST_NORMAL};
use crate::llvm::lower::intrinsic::FLOAT_PRIMS;
use crate::llvm::lower::scalar::{Scalar, Upper, Value};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use itertools::Itertools;
use radsat_ir::Prim::{self, *};
use radsat_ir::eval::{ONE, SIGN};
use radsat_ir::read::FloatMode;
use radsat_ir::{Liberty, Permits, Term};
use std::f32::consts::{LN_2, LOG10_2};

const HALF_SIGN: u32 = 0x8000;

/// Applies a function to the operands' first lanes, then to their second, and so on.
fn lanewise(operands: &[Value], lane: impl Fn(&[&Scalar]) -> Result<Scalar>) -> Result<Value> {
    (0..operands[0].len())
        .map(|n| {
            lane(
                &operands
                    .iter()
                    .map(|value| &value[n % value.len()])
                    .collect_vec(),
            )
        })
        .collect()
}

impl Si<'_> {
    /// `None` if the instruction means here what it means on any target.
    pub fn operation(self, instruction: &Instruction, operands: &[Value]) -> Result<Option<Value>> {
        let (e, permits) = (self.e, self.lowerer.permits(instruction.flags));
        let (from, to) = (
            instruction.operands[0].ty.element(),
            instruction.ty.element(),
        );
        let map = |lane: &dyn Fn(&[&Scalar]) -> Result<Scalar>| lanewise(operands, lane).map(Some);
        match (&instruction.opcode, from) {
            (Opcode::GetElementPtr(pointee), _) => self
                .element_pointers(pointee, instruction, operands)
                .map(Some),
            (Opcode::Cast(Cast::Bits), _) => Ok(None),
            (&Opcode::Cast(cast), _) if [from, to].contains(&&Type::Double) => {
                map(&|x| e.cast_double(cast, x[0], from, to))
            }
            (&Opcode::Cast(cast @ (Cast::FpToSi | Cast::FpToUi)), Type::Half) => map(&|x| {
                self.lowerer.cast_scalar(
                    cast,
                    permits,
                    &Scalar::word(e.widened(x[0])),
                    &Type::Float,
                    to,
                )
            }),
            // An integer that a single rounds is too large for a half anyway.
            (&Opcode::Cast(cast @ (Cast::SiToFp | Cast::UiToFp)), _) if *to == Type::Half => {
                map(&|x| {
                    Ok(e.narrowed(
                        self.lowerer
                            .cast_scalar(cast, permits, x[0], from, &Type::Float)?
                            .low(),
                        16,
                    ))
                })
            }
            (&Opcode::Float(op), Type::Double) => map(&|x| {
                e.double_binary(op, x[0].halves(), x[1].halves())
                    .map(Scalar::pair)
            }),
            (&Opcode::Float(op), Type::Float | Type::Half) => map(&|x| {
                Ok(e.narrowed(
                    self.binary(op, instruction, e.widened(x[0]), e.widened(x[1])),
                    x[0].bits,
                ))
            }),
            (&Opcode::FCmp(outcomes), Type::Double) => map(&|x| {
                Ok(Scalar::mask(e.double_compare(
                    outcomes,
                    permits,
                    x[0].halves(),
                    x[1].halves(),
                )))
            }),
            (&Opcode::FCmp(outcomes), Type::Half) => map(&|x| {
                Ok(Scalar::mask(e.float_compare(
                    outcomes,
                    permits,
                    e.widened(x[0]),
                    e.widened(x[1]),
                )))
            }),
            (Opcode::FNeg, Type::Double) => {
                map(&|x| Ok(Scalar::pair(e.on_sign(FNeg, x[0].halves()))))
            }
            (Opcode::FNeg, Type::Half) => {
                map(&|x| Ok(e.logic(Xor, x[0], &e.integer(HALF_SIGN.into(), 16))))
            }
            _ => Ok(None),
        }
    }

    /// Whether `!fpmath` lets the hardware's approximation stand, which knows no denormals.
    fn may_approximate(self, instruction: &Instruction, error: Marks) -> bool {
        instruction.marks.contains(error) && !self.e.keeps_denormals() && !self.is_strict()
    }

    fn is_strict(self) -> bool {
        self.lowerer.source.options.float == FloatMode::Strict
    }

    fn binary(self, op: FloatOp, instruction: &Instruction, a: Term, b: Term) -> Term {
        let (e, permits) = (self.e, self.lowerer.permits(instruction.flags));
        let is_reciprocal = e.as_const(a).is_some_and(|bits| bits & !SIGN == ONE);
        match op {
            // LLVM lets this older spelling of `fneg` leave a NaN or a denormal as it is.
            FloatOp::Sub if e.as_const(a) == Some(SIGN) => e.op1(FNeg, b),
            FloatOp::Div if permits.intersects(Permits::AFN | Permits::ARCP) => {
                e.float_binary(op, permits, a, b)
            }
            FloatOp::Div if is_reciprocal && self.may_approximate(instruction, Marks::ONE_ULP) => {
                e.took(Liberty::FpMath, e.op(FDiv, permits, &[a, b]))
            }
            FloatOp::Div if self.may_approximate(instruction, Marks::DIVISION_ULPS) => {
                e.took(Liberty::FpMath, e.scaled_division(permits, a, b))
            }
            _ => e.float_binary(op, permits, a, b),
        }
    }

    /// `None` if the intrinsic means here what it means on any target.
    pub(super) fn float_intrinsic(
        self,
        stem: &str,
        call: &Instruction,
        arguments: &[Value],
    ) -> Result<Option<Value>> {
        let (e, Some(ty)) = (self.e, call.operands.first().map(|operand| &operand.ty)) else {
            return Ok(None);
        };
        let count = match stem {
            _ if !matches!(ty.element(), Type::Half | Type::Float | Type::Double) => {
                return Ok(None);
            }
            "is.fpclass" | "ldexp" | "frexp" if *ty.element() != Type::Half => {
                return self.parts_intrinsic(stem, call, ty, arguments).map(Some);
            }
            "round" => 1,
            "copysign" | "minimum" | "maximum" => 2,
            "fmuladd" => 3,
            _ => match FLOAT_PRIMS.iter().find(|(name, _)| *name == stem) {
                Some((_, prim)) => prim.arity(),
                None => return Ok(None),
            },
        };
        call.check_signature(ty, &vec![ty.clone(); count])?;
        let half = |bits: u32| e.integer(bits.into(), 16);
        let lane = |x: &[&Scalar]| match (ty.element(), stem) {
            (Type::Double, _) => e
                .double_function(stem, &x.iter().map(|x| x.halves()).collect_vec())
                .map(Scalar::pair),
            (Type::Half, "fma") => {
                refuse!("`llvm.fma` of halves is not supported: as singles it would round twice")
            }
            (Type::Half, "fabs") => Ok(e.logic(And, x[0], &half(!HALF_SIGN))),
            (Type::Half, "copysign") => Ok(e.logic(
                Or,
                &e.logic(And, x[0], &half(!HALF_SIGN)),
                &e.logic(And, x[1], &half(HALF_SIGN)),
            )),
            _ => Ok(e.narrowed(
                self.function(stem, call, &x.iter().map(|x| e.widened(x)).collect_vec()),
                x[0].bits,
            )),
        };
        lanewise(arguments, lane).map(Some)
    }

    fn function(self, stem: &str, call: &Instruction, x: &[Term]) -> Term {
        let (e, permits) = (self.e, self.lowerer.permits(call.flags));
        let prim = FLOAT_PRIMS
            .iter()
            .find(|(name, _)| *name == stem)
            .map(|&(_, prim)| prim);
        let meets_denormals = e.keeps_denormals() && *call.ty.element() == Type::Float;
        match (prim, stem) {
            (Some(Canon), _) => e.op1(Canon, x[0]),
            (Some(Sqrt), _) if self.may_approximate(call, Marks::ONE_ULP) => {
                e.took(Liberty::FpMath, e.op(Sqrt, permits, x))
            }
            (Some(Sqrt), _) => e.op(SqrtRounded, permits, x),
            (Some(prim @ (Exp2 | Exp | Exp10 | Log2 | Log | Log10)), _)
                if meets_denormals && permits.contains(Permits::AFN) =>
            {
                e.took(Liberty::ApproximateFunction, e.op(prim, permits, x))
            }
            (Some(prim @ (Exp2 | Exp | Exp10)), _) if meets_denormals => {
                e.gradual_power(prim, permits, x[0])
            }
            (Some(prim @ (Log2 | Log | Log10)), _) if meets_denormals => {
                e.gradual_logarithm(prim, permits, x[0])
            }
            (Some(prim), _) => e.op(prim, permits, x),
            (_, "round") => e.expand1("round", x),
            (_, "copysign") => e.copy_sign(x[0], x[1]),
            (_, "minimum") => e.extreme_or_nan(FMin, permits, x[0], x[1]),
            (_, "maximum") => e.extreme_or_nan(FMax, permits, x[0], x[1]),
            _ => {
                // The multiply-add flushes, so where denormals are kept only the fused one is a single instruction.
                let fuses = e.keeps_denormals() && !self.is_strict();
                let permits = if fuses {
                    permits | Permits::CONTRACT
                } else {
                    permits
                };
                let sum = e.op(FAdd, permits, &[e.op(FMul, permits, &x[..2]), x[2]]);
                if *call.ty.element() == Type::Half {
                    e.took(Liberty::HalfMulAdd, sum)
                } else {
                    sum
                }
            }
        }
    }

    /// The intrinsics that take a float apart, or put one together.
    fn parts_intrinsic(
        self,
        stem: &str,
        call: &Instruction,
        ty: &Type,
        arguments: &[Value],
    ) -> Result<Value> {
        let (e, integers) = (self.e, ty.with_element(Type::WORD));
        match stem {
            "is.fpclass" => {
                call.check_signature(&ty.with_element(Type::BOOL), &[ty.clone(), Type::WORD])?;
                let classes = call.immediate(1, "the set of classes", 0..=0x3ff)? as u32;
                lanewise(arguments, |x| Ok(Scalar::mask(e.has_class(x[0], classes))))
            }
            "ldexp" => {
                call.check_signature(ty, &[ty.clone(), integers])?;
                lanewise(arguments, |x| match x[0].words[..] {
                    [low, high] => Ok(Scalar::pair(e.pair(DLdexp, &[low, high, x[1].low()]))),
                    _ => Ok(Scalar::word(e.op2(Ldexp, x[0].low(), x[1].low()))),
                })
            }
            _ => {
                let result = Type::Struct {
                    fields: [ty.clone(), integers].into(),
                    packed: false,
                };
                call.check_signature(&result, std::slice::from_ref(ty))?;
                let (fractions, exponents): (Value, Value) = arguments[0]
                    .iter()
                    .map(|x| e.fraction_and_exponent(x))
                    .unzip();
                Ok([fractions, exponents].concat())
            }
        }
    }
}

impl Emitter {
    /// A half or a single, as a single.
    pub(super) fn widened(&self, x: &Scalar) -> Term {
        if x.bits == 16 {
            self.op1(FromHalf, x.low())
        } else {
            x.low()
        }
    }

    fn narrowed(&self, single: Term, bits: u32) -> Scalar {
        if bits == 16 {
            Scalar::narrow(self.op1(ToHalf, single), 16, Upper::Zero)
        } else {
            Scalar::word(single)
        }
    }

    fn has_class(&self, x: &Scalar, classes: u32) -> Term {
        let prim = if x.bits == 64 { DClass } else { Class };
        self.op(
            prim,
            Permits::empty(),
            &[&x.words[..], &[self.word(classes)]].concat(),
        )
    }

    /// `llvm.frexp`. The instructions are not reliable for infinities and NaN.
    fn fraction_and_exponent(&self, x: &Scalar) -> (Scalar, Scalar) {
        const FINITE: u32 = 0x1f8;
        let (is_finite, fraction, exponent) = match x.words[..] {
            [low, high] => (
                self.has_class(x, FINITE),
                Scalar::pair(self.pair(DMantissa, &x.words)),
                self.op2(DExponent, low, high),
            ),
            _ => {
                let is_finite = self.op2(FGt, INFINITY, self.op1(FAbs, x.low()));
                (
                    is_finite,
                    Scalar::word(self.op1(Mantissa, x.low())),
                    self.op1(Exponent, x.low()),
                )
            }
        };
        (
            self.select(is_finite, &fraction, x),
            Scalar::word(self.choose(is_finite, exponent, 0)),
        )
    }

    /// A quotient within 2.5 ulp. The reciprocal of a huge divisor would be flushed, so that is scaled down first.
    pub(super) fn scaled_division(&self, permits: Permits, a: Term, b: Term) -> Term {
        let is_huge = self.op2(FGt, self.op1(FAbs, b), 2f32.powi(96).to_bits());
        let scale = self.choose(is_huge, 2f32.powi(-32).to_bits(), ONE);
        self.op2(
            FMul,
            scale,
            self.op(FDiv, permits, &[a, self.op2(FMul, b, scale)]),
        )
    }

    fn scaled(&self, x: Term, exponent: Term) -> Term {
        if self.is_zero(exponent) {
            x
        } else {
            self.op2(Ldexp, x, exponent)
        }
    }

    /// An exponential whose result may be a denormal: a larger one, scaled down.
    fn gradual_power(&self, prim: Prim, permits: Permits, x: Term) -> Term {
        let (least, step, factor): (f32, f32, f32) = match prim {
            Exp2 => (-126.0, 64.0, 0.0),
            Exp => (-87.0, 64.0, 1.603_811e-28),
            _ => (-37.5, 32.0, 1e-32),
        };
        let is_small = self.op2(FGt, least.to_bits(), x);
        let power = self.op(
            prim,
            permits,
            &[self.choose(is_small, self.op2(FAdd, x, step.to_bits()), x)],
        );
        match prim {
            Exp2 => self.scaled(power, self.choose(is_small, 64u32.wrapping_neg(), 0)),
            _ => self.choose(is_small, self.op2(FMul, power, factor.to_bits()), power),
        }
    }

    /// A logarithm whose operand may be a denormal.
    fn gradual_logarithm(&self, prim: Prim, permits: Permits, x: Term) -> Term {
        let of_two = match prim {
            Log2 => 1.0,
            Log => LN_2,
            _ => LOG10_2,
        };
        let is_small = self.op2(FGt, SMALLEST_NORMAL, x);
        let logarithm = self.op(
            prim,
            permits,
            &[self.scaled(x, self.choose(is_small, 32, 0))],
        );
        self.op2(
            FAdd,
            logarithm,
            self.op1(FNeg, self.choose(is_small, (32.0 * of_two).to_bits(), 0)),
        )
    }
}
