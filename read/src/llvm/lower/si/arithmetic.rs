//! The `llvm.amdgcn` intrinsics that are one of the chip's arithmetic instructions.

use super::Si;
use super::intrinsic::{too_new, words};
use crate::llvm::Result;
use crate::llvm::ast::Instruction;
use crate::llvm::lower::scalar::{Scalar, Upper, Value};
use crate::llvm::types::Type;
use radsat_ir::Prim::{self, *};

use radsat_ir::{Permits, Term};

/// The intrinsics that are one primitive, with the one for doubles if there is one. A signature gives the result and
/// then the parameters: `x` is the float type of the call, `i` an `i32`, `b` an `i1`, and `h` two halves.
const PRIMS: [(&str, &str, Prim, Option<Prim>); 24] = [
    ("rcp", "xx", HwRcp, Some(DRcp)),
    ("rsq", "xx", HwRsq, Some(DRsq)),
    ("sqrt", "xx", HwSqrt, None),
    ("exp2", "xx", HwExp2, None),
    ("log", "xx", HwLog2, None),
    ("sin", "xx", HwSin, None),
    ("cos", "xx", HwCos, None),
    ("fract", "xx", HwFract, Some(DFract)),
    ("fmed3", "xxxx", Median, None),
    ("fmul.legacy", "xxx", FMulLegacy, None),
    ("cubeid", "xxxx", CubeFace, None),
    ("cubema", "xxxx", CubeMajor, None),
    ("cubesc", "xxxx", CubeS, None),
    ("cubetc", "xxxx", CubeT, None),
    ("cvt.pkrtz", "hxx", PackHalves, None),
    ("class", "bxi", Class, Some(DClass)),
    ("frexp.mant", "xx", Mantissa, Some(DMantissa)),
    ("frexp.exp", "ix", Exponent, Some(DExponent)),
    ("ldexp", "xxi", Ldexp, Some(DLdexp)),
    ("div.fmas", "xxxxb", DivFmas, Some(DDivFmas)),
    ("div.fixup", "xxxx", DivFixup, Some(DDivFixup)),
    ("ubfe", "iiii", UBfe, None),
    ("sbfe", "iiii", SBfe, None),
    ("mul.u24", "iii", UMul24, None),
];

fn check(call: &Instruction, signature: &str, float: &Type) -> Result<()> {
    if call
        .operands
        .first()
        .is_some_and(|operand| operand.ty == Type::Half)
    {
        return Err(too_new(call));
    }
    let ty = |letter: char| match letter {
        'x' => float.clone(),
        'b' => Type::BOOL,
        'h' => Type::vector(2, Type::Half),
        _ => Type::WORD,
    };
    let types: Vec<Type> = signature.chars().map(ty).collect();
    call.check_signature(&types[0], &types[1..])
}

fn takes_double(call: &Instruction) -> bool {
    call.operands
        .first()
        .is_some_and(|operand| operand.ty == Type::Double)
}

impl Si<'_> {
    pub(super) fn arithmetic(
        self,
        name: &str,
        call: &Instruction,
        arguments: &[Value],
    ) -> Result<Option<Value>> {
        let (e, permits) = (self.e, self.lowerer.permits(call.flags));
        let Some(&(_, signature, single, double)) = PRIMS.iter().find(|row| row.0 == name) else {
            return self.compound(name, call, &words(arguments), permits);
        };
        let double = double.filter(|_| takes_double(call));
        check(
            call,
            signature,
            if double.is_some() {
                &Type::Double
            } else {
                &Type::Float
            },
        )?;
        let x: Vec<Term> = arguments
            .iter()
            .flat_map(|value| e.in_form(&value[0], Upper::Sign).words)
            .collect();
        let prim = double.unwrap_or(
            if single == Median && self.interface.launch.get().mode.ieee {
                MedianIeee
            } else {
                single
            },
        );
        Ok(Some(match call.ty {
            Type::Double => vec![Scalar::pair(e.pair(prim, &x))],
            Type::BOOL => vec![Scalar::mask(e.op(prim, permits, &x))],
            _ => self.unpacked(&call.ty, &[e.op(prim, permits, &x)]),
        }))
    }

    /// The instructions whose meaning takes more than one primitive.
    fn compound(
        self,
        name: &str,
        call: &Instruction,
        x: &[Term],
        permits: Permits,
    ) -> Result<Option<Value>> {
        let e = self.e;
        let takes = |signature: &str| check(call, signature, &Type::Float);
        let limited = |limit: Prim, prim: Prim| {
            takes("xx").map(|()| e.op(limit, permits, &[e.op(prim, permits, x)]))
        };
        let word = match name {
            "div.scale" => return self.division_scale(call, x).map(Some),
            "rcp.legacy" => limited(HwZeroed, HwRcp)?,
            "rsq.legacy" => limited(HwZeroed, HwRsq)?,
            "rsq.clamp" => limited(HwFinite, HwRsq)?,
            "log.clamp" => limited(HwFinite, HwLog2)?,
            "fdiv.fast" => {
                takes("xxx").map(|()| e.flushing(|| e.scaled_division(permits, x[0], x[1])))?
            }
            "fmad.ftz" => {
                takes("xxxx").map(|()| e.flushing(|| e.op2(FAdd, e.op2(FMul, x[0], x[1]), x[2])))?
            }
            "mul.i24" => takes("iii").map(|()| e.op2(SMul24, x[0], x[1]))?,
            "mulhi.u24" => takes("iii")
                .map(|()| e.op2(UMulHi, e.op3(UBfe, x[0], 0, 24), e.op3(UBfe, x[1], 0, 24)))?,
            "mulhi.i24" => takes("iii")
                .map(|()| e.op2(SMulHi, e.op3(SBfe, x[0], 0, 24), e.op3(SBfe, x[1], 0, 24)))?,
            "alignbit" => takes("iiii").map(|()| e.funnel_right(x[0], x[1], x[2]))?,
            "alignbyte" => {
                takes("iiii").map(|()| e.funnel_right(x[0], x[1], e.op2(Shl, x[2], 3)))?
            }
            "sffbh" => takes("ii").map(|()| e.expand1("leading-sign-bits", x))?,
            _ => return Ok(None),
        };
        Ok(Some(vec![Scalar::word(word)]))
    }

    /// The call gives the dividend, the divisor, and whether it is the dividend that is scaled.
    fn division_scale(self, call: &Instruction, x: &[Term]) -> Result<Value> {
        let (e, ty) = (
            self.e,
            if takes_double(call) {
                Type::Double
            } else {
                Type::Float
            },
        );
        let result = Type::Struct {
            fields: [ty.clone(), Type::BOOL].into(),
            packed: false,
        };
        call.check_signature(&result, &[ty.clone(), ty, Type::BOOL])?;
        let (dividend, divisor) = x[..x.len() - 1].split_at(x.len() / 2);
        let scaled = if call.immediate(2, "the choice of operand", -1..=1)? == 0 {
            divisor
        } else {
            dividend
        };
        let args = [scaled, divisor, dividend].concat();
        let strict = |prim: Prim| e.op(prim, Permits::empty(), &args);
        Ok(match takes_double(call) {
            true => vec![
                Scalar::pair(e.pair(DDivScale, &args)),
                Scalar::mask(strict(DDivScaleFlag)),
            ],
            false => vec![
                Scalar::word(strict(DivScale)),
                Scalar::mask(strict(DivScaleFlag)),
            ],
        })
    }
}
