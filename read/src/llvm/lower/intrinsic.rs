//! The intrinsics that every target has.

use super::float::check_single;
use super::scalar::{Scalar, Value};
use super::{Lowerer, Target};
use crate::llvm::ast::Instruction;
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use itertools::Itertools;
use radsat_ir::Prim::{self, *};

/// Hints that change no result.
const IGNORED: [&str; 9] = [
    "lifetime.",
    "dbg.",
    "assume",
    "donothing",
    "sideeffect",
    "experimental.noalias.scope.decl",
    "invariant.end",
    "prefetch",
    "var.annotation",
];

/// The float intrinsics that are one primitive.
pub const FLOAT_PRIMS: [(&str, Prim); 23] = [
    ("fabs", FAbs),
    ("canonicalize", Canon),
    ("floor", Floor),
    ("ceil", Ceil),
    ("trunc", Trunc),
    ("rint", RoundEven),
    ("nearbyint", RoundEven),
    ("roundeven", RoundEven),
    ("minnum", FMin),
    ("maxnum", FMax),
    ("minimumnum", FMin),
    ("maximumnum", FMax),
    ("fma", Fma),
    ("sqrt", Sqrt),
    ("pow", Pow),
    ("exp", Exp),
    ("exp2", Exp2),
    ("exp10", Exp10),
    ("log", Log),
    ("log2", Log2),
    ("log10", Log10),
    ("sin", Sin),
    ("cos", Cos),
];

const ENDING_LIKE_TYPES: [&str; 4] = [".interp.p1", ".interp.p2", ".mul.i24", ".mulhi.i24"];

/// An intrinsic's name without `llvm.` and without the types that follow it, such as `.v4f32` or `.p1i8`.
pub fn stem(name: &str) -> &str {
    let is_type = |part: &str| {
        let size = part
            .strip_prefix("bf")
            .or_else(|| part.strip_prefix(['i', 'f', 'p', 'v']));
        size.is_some_and(|size| size.starts_with(|c: char| c.is_ascii_digit()))
    };
    let is_whole = |stem: &str| {
        ENDING_LIKE_TYPES
            .iter()
            .any(|whole| name.ends_with(whole) && stem.ends_with(whole))
    };
    let mut stem = name.strip_prefix("llvm.").unwrap_or(name);
    while let Some((rest, _)) = stem
        .rsplit_once('.')
        .filter(|(_, last)| is_type(last) && !is_whole(stem))
    {
        stem = rest;
    }
    stem
}

impl Instruction<'_> {
    /// Refuses a call whose types are not these.
    pub(super) fn check_signature(&self, result: &Type, parameters: &[Type]) -> Result<()> {
        if self.ty != *result
            || !self
                .operands
                .iter()
                .map(|operand| &operand.ty)
                .eq(parameters)
        {
            let name = self.callee().unwrap_or_default();
            refuse!(
                "type mismatch: `@{name}` takes ({}) and gives {result}",
                parameters.iter().format(", ")
            );
        }
        Ok(())
    }

    /// An argument that must be a literal within a range.
    pub(super) fn immediate(
        &self,
        n: usize,
        what: &str,
        range: std::ops::RangeInclusive<i64>,
    ) -> Result<i64> {
        match self.operands[n]
            .as_integer()
            .filter(|value| range.contains(value))
        {
            Some(value) => Ok(value),
            None => {
                refuse!(at self.operands[n].at, "{what} must be a constant from {} to {}", range.start(), range.end())
            }
        }
    }
}

/// A call of an intrinsic that works lane by lane.
struct Lanes<'c> {
    call: &'c Instruction<'c>,
    arguments: &'c [Value],
    /// The type of the first argument.
    ty: &'c Type,
}

impl Lanes<'_> {
    /// For `count` arguments and a result of one type, and then the `extra` scalar arguments.
    fn map(
        &self,
        count: usize,
        extra: &[Type],
        lane: impl Fn(&[&Scalar]) -> Result<Scalar>,
    ) -> Result<Value> {
        self.call
            .check_signature(self.ty, &[&vec![self.ty.clone(); count], extra].concat())?;
        let scalars = |n: usize| {
            self.arguments
                .iter()
                .map(|value| &value[n % value.len()])
                .collect_vec()
        };
        (0..self.ty.leaf_count())
            .map(|n| lane(&scalars(n)))
            .collect()
    }
}

impl Lowerer<'_> {
    pub(super) fn intrinsic(
        &self,
        name: &str,
        call: &Instruction,
        arguments: &[Value],
    ) -> Result<Value> {
        let stem = stem(name);
        if IGNORED.iter().any(|prefix| stem.starts_with(prefix)) && call.ty == Type::Void {
            return Ok(Value::new());
        }
        let own = match &self.target {
            Target::R600(interface) => self.r600_intrinsic(interface, stem, call, arguments)?,
            Target::Si(interface) => interface.within(self).intrinsic(stem, call, arguments)?,
        };
        if let Some(value) = own {
            return Ok(value);
        }
        let ty = call
            .operands
            .first()
            .map_or(&Type::Void, |operand| &operand.ty);
        let lanes = Lanes {
            call,
            arguments,
            ty,
        };
        let value = match stem {
            "memcpy" | "memcpy.inline" | "memmove" => {
                Some(self.copy_memory(call, arguments).map(|()| Value::new()))
            }
            "memset" | "memset.inline" => {
                Some(self.fill_memory(call, arguments).map(|()| Value::new()))
            }
            "convert.to.fp16" => Some(self.convert_half(
                &lanes,
                [Type::Float, Type::Half],
                [Type::Float, Type::Int(16)],
            )),
            "convert.from.fp16" => Some(self.convert_half(
                &lanes,
                [Type::Half, Type::Float],
                [Type::Int(16), Type::Float],
            )),
            _ if ty.element().is_float() => self.float_intrinsic(stem, &lanes),
            _ if ty.element().is_int() => self.integer_intrinsic(stem, &lanes),
            _ => None,
        };
        value.unwrap_or_else(|| {
            refuse!("the intrinsic `@{name}` is unknown, or not supported for these arguments")
        })
    }

    fn convert_half(
        &self,
        lanes: &Lanes,
        [from, to]: [Type; 2],
        [parameter, result]: [Type; 2],
    ) -> Result<Value> {
        lanes.call.check_signature(&result, &[parameter])?;
        Ok(vec![self.change_precision(
            &lanes.arguments[0][0],
            &from,
            &to,
        )?])
    }

    fn float_intrinsic(&self, stem: &str, lanes: &Lanes) -> Option<Result<Value>> {
        let (e, permits, features) = (&self.e, self.permits(lanes.call.flags), self.features());
        let map = |count: usize, lane: &dyn Fn(&[radsat_ir::Term]) -> radsat_ir::Term| {
            check_single(lanes.ty)?;
            if stem == "fma" && !features.fma {
                refuse!(
                    "{} has no fused multiply-add; `llvm.fmuladd` allows an unfused one",
                    features.chip
                );
            }
            lanes.map(count, &[], |x| {
                Ok(Scalar::word(lane(&x.iter().map(|x| x.low()).collect_vec())))
            })
        };
        Some(match stem {
            "fmuladd" => map(3, &|x| {
                e.op(FAdd, permits, &[e.op(FMul, permits, &x[..2]), x[2]])
            }),
            "copysign" => map(2, &|x| e.copy_sign(x[0], x[1])),
            "round" => map(1, &|x| e.expand1("round", x)),
            "minimum" => map(2, &|x| e.extreme_or_nan(FMin, permits, x[0], x[1])),
            "maximum" => map(2, &|x| e.extreme_or_nan(FMax, permits, x[0], x[1])),
            "powi" => check_single(lanes.ty).and_then(|()| {
                lanes.map(1, &[Type::WORD], |x| {
                    Ok(Scalar::word(e.integer_power(
                        permits,
                        x[0].low(),
                        x[1].low(),
                    )))
                })
            }),
            "is.fpclass" => self.classify(lanes),
            _ => {
                let &(_, prim) = FLOAT_PRIMS.iter().find(|(name, _)| *name == stem)?;
                map(prim.arity(), &|x| e.op(prim, permits, x))
            }
        })
    }

    fn classify(
        &self,
        &Lanes {
            call,
            arguments,
            ty,
        }: &Lanes,
    ) -> Result<Value> {
        check_single(ty)?;
        call.check_signature(&ty.with_element(Type::BOOL), &[ty.clone(), Type::WORD])?;
        let classes = call.immediate(1, "the set of classes", 0..=0x3ff)? as u32;
        Ok(arguments[0]
            .iter()
            .map(|x| Scalar::mask(self.e.is_in_classes(x.low(), classes)))
            .collect())
    }

    fn integer_intrinsic(&self, stem: &str, lanes: &Lanes) -> Option<Result<Value>> {
        let e = &self.e;
        let is_set = |flag: &Scalar| e.constant_value(flag) == Some(1);
        Some(match stem {
            "ctpop" => lanes.map(1, &[], |x| Ok(e.count_ones(x[0]))),
            "ctlz" => lanes.map(
                1,
                &[Type::BOOL],
                |x| Ok(e.leading_zeros(x[0], is_set(x[1]))),
            ),
            "cttz" => lanes.map(1, &[Type::BOOL], |x| {
                Ok(e.trailing_zeros(x[0], is_set(x[1])))
            }),
            "abs" => lanes.map(1, &[Type::BOOL], |x| Ok(e.magnitude(x[0]))),
            "bitreverse" => lanes.map(1, &[], |x| Ok(e.reverse_bits(x[0]))),
            "bswap" if lanes.ty.element().bits().is_multiple_of(16) => {
                lanes.map(1, &[], |x| Ok(e.swap_bytes(x[0])))
            }
            "fshl" | "fshr" => {
                lanes.map(3, &[], |x| e.funnel_shift(stem == "fshl", x[0], x[1], x[2]))
            }
            "expect" => lanes.map(2, &[], |x| Ok(x[0].clone())),
            "umin" | "umax" | "smin" | "smax" => {
                let prim = Prim::from_name(stem)?;
                lanes.map(2, &[], |x| Ok(e.extreme(prim, x[0], x[1])))
            }
            _ => {
                let (signed, rest) = (stem.starts_with('s'), stem.strip_prefix(['s', 'u'])?);
                let (operation, variant) = rest.split_once('.')?;
                match (Prim::from_name(operation)?, variant) {
                    (prim @ (Add | Sub), "sat") => {
                        lanes.map(2, &[], |x| Ok(e.saturating(prim, signed, x[0], x[1])))
                    }
                    (prim @ (Add | Sub | Mul), "with.overflow") => {
                        self.with_overflow(prim, signed, lanes)
                    }
                    _ => return None,
                }
            }
        })
    }

    fn with_overflow(
        &self,
        prim: Prim,
        signed: bool,
        &Lanes {
            call,
            arguments,
            ty,
        }: &Lanes,
    ) -> Result<Value> {
        let result = Type::Struct {
            fields: [ty.clone(), ty.with_element(Type::BOOL)].into(),
            packed: false,
        };
        call.check_signature(&result, &[ty.clone(), ty.clone()])?;
        let lanes = arguments[0]
            .iter()
            .zip(&arguments[1])
            .map(|(a, b)| self.e.overflowing(prim, signed, a, b));
        let (results, overflows): (Value, Value) = lanes
            .map(|(x, overflow)| (x, Scalar::mask(overflow)))
            .unzip();
        Ok([results, overflows].concat())
    }
}
