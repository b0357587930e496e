//! Calls of intrinsics, and those on integers and memory that every target has.

use super::scalar::{Scalar, Value, lanewise};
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
pub struct Lanes<'c> {
    pub call: &'c Instruction<'c>,
    pub arguments: &'c [Value],
    /// The type of the first argument.
    pub ty: &'c Type,
}

impl Lanes<'_> {
    /// For `count` arguments and a result of one type, and then the `extra` scalar arguments.
    pub fn map(
        &self,
        count: usize,
        extra: &[Type],
        lane: impl Fn(&[&Scalar]) -> Result<Scalar>,
    ) -> Result<Value> {
        self.call
            .check_signature(self.ty, &[&vec![self.ty.clone(); count], extra].concat())?;
        lanewise(self.arguments, lane)
    }

    /// For `count` arguments of one type, and a result that has that type and then one with `second` in each lane.
    pub fn map_to_pairs(
        &self,
        count: usize,
        second: Type,
        lane: impl Fn(&[&Scalar]) -> (Scalar, Scalar),
    ) -> Result<Value> {
        let fields = [self.ty.clone(), self.ty.with_element(second)].into();
        self.call.check_signature(
            &Type::Struct {
                fields,
                packed: false,
            },
            &vec![self.ty.clone(); count],
        )?;
        let (firsts, seconds): (Value, Value) = lanewise(self.arguments, lane);
        Ok([firsts, seconds].concat())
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
                        lanes.map_to_pairs(2, Type::BOOL, |x| {
                            let (result, overflow) = e.overflowing(prim, signed, x[0], x[1]);
                            (result, Scalar::mask(overflow))
                        })
                    }
                    _ => return None,
                }
            }
        })
    }
}
