//! The type of each instruction's result. Lowering relies on these checks to index its operands freely.

use super::ast::{Cast, Opcode, Operand, OperandKind, Update};
use super::types::Type;
use super::{Result, refuse};
use itertools::Itertools;

/// `stated` is the result type that the text gives, for the instructions that have one.
pub fn result_type(
    word: &str,
    opcode: &Opcode,
    operands: &[Operand],
    stated: Option<Type>,
) -> Result<Type> {
    let types: Vec<&Type> = operands.iter().map(|operand| &operand.ty).collect();
    let result = match &stated {
        Some(stated) => accepts(opcode, &types, stated).then(|| stated.clone()),
        None => of_operation(opcode, &types).or_else(|| of_statement(opcode, operands, &types)),
    };
    let Some(result) = result else {
        let giving = stated
            .map(|ty| format!(" and give {ty}"))
            .unwrap_or_default();
        refuse!(
            "type mismatch: this `{word}` cannot take ({}){giving}",
            types.iter().format(", ")
        );
    };
    result.check_value().map(|()| result)
}

fn accepts(opcode: &Opcode, types: &[&Type], result: &Type) -> bool {
    match (opcode, types) {
        (Opcode::Cast(cast), [from]) => can_cast(*cast, from, result),
        (Opcode::Load(_), [pointer]) => {
            pointer.is_pointer() && !matches!(result, Type::Void | Type::Opaque)
        }
        (Opcode::Alloca(..), count) => count.iter().all(|count| count.is_int()),
        (Opcode::Comment, _) => *result == Type::Void || types.first() == Some(&result),
        (Opcode::Phi(_), _) => *result != Type::Void,
        _ => true,
    }
}

fn can_cast(cast: Cast, source: &Type, result: &Type) -> bool {
    let (from, to) = (source.element(), result.element());
    match cast {
        Cast::Bits if from.is_pointer() || to.is_pointer() => {
            from == to && source.bits() == result.bits()
        }
        Cast::Bits => from.is_scalar() && source.bits() == result.bits(),
        _ if source.lanes() != result.lanes() => false,
        Cast::Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
        Cast::ZExt | Cast::SExt => from.is_int() && to.is_int() && from.bits() < to.bits(),
        Cast::FpTrunc => from.is_float() && to.is_float() && from.bits() > to.bits(),
        Cast::FpExt => from.is_float() && to.is_float() && from.bits() < to.bits(),
        Cast::FpToUi | Cast::FpToSi => from.is_float() && to.is_int(),
        Cast::UiToFp | Cast::SiToFp => from.is_int() && to.is_float(),
        Cast::PtrToInt | Cast::PtrToAddr => from.is_pointer() && to.is_int(),
        Cast::IntToPtr => from.is_int() && to.is_pointer(),
        Cast::Space => from.is_pointer() && to.is_pointer(),
    }
}

fn of_operation(opcode: &Opcode, types: &[&Type]) -> Option<Type> {
    let member = |ty: &Type, path: &[u32]| {
        path.iter()
            .try_fold(ty, |ty, &index| ty.member(index))
            .cloned()
    };
    match (opcode, types) {
        (Opcode::Integer(_), &[a, b]) if a == b && a.element().is_int() => Some(a.clone()),
        (Opcode::Float(_), &[a, b]) if a == b && a.element().is_float() => Some(a.clone()),
        (Opcode::FNeg, &[a]) if a.element().is_float() => Some(a.clone()),
        (Opcode::Freeze, &[a]) => Some(a.clone()),
        (Opcode::ICmp(_), &[a, b])
            if a == b && (a.element().is_int() || a.element().is_pointer()) =>
        {
            Some(a.with_element(Type::BOOL))
        }
        (Opcode::FCmp(_), &[a, b]) if a == b && a.element().is_float() => {
            Some(a.with_element(Type::BOOL))
        }
        (Opcode::Select, &[c, a, b])
            if a == b && (*c == Type::BOOL || *c == a.with_element(Type::BOOL)) =>
        {
            Some(a.clone())
        }
        (Opcode::ExtractElement, [Type::Vector(_, element), Type::Int(_)]) => {
            Some(Type::clone(element))
        }
        (Opcode::InsertElement, &[a @ Type::Vector(..), lane, Type::Int(_)])
            if a.element() == lane =>
        {
            Some(a.clone())
        }
        (Opcode::ShuffleVector, &[a @ Type::Vector(..), b, mask @ Type::Vector(..)]) => (a == b
            && *mask.element() == Type::WORD)
            .then(|| mask.with_element(a.element().clone())),
        (Opcode::ExtractValue(path), [a]) if !path.is_empty() => member(a, path),
        (Opcode::InsertValue(path), &[a, b]) if !path.is_empty() && member(a, path)? == *b => {
            Some(a.clone())
        }
        _ => None,
    }
}

fn of_statement(opcode: &Opcode, operands: &[Operand], types: &[&Type]) -> Option<Type> {
    let is_literal = |case: &Operand| matches!(case.kind, OperandKind::Bits(_) | OperandKind::Zero);
    match (opcode, types) {
        (Opcode::GetElementPtr(pointee), _) => of_address(pointee, operands),
        (Opcode::Modify(update, _), &[Type::Pointer { .. }, ty]) => {
            let fits = if update.is_float() {
                ty.is_float()
            } else {
                ty.is_int()
            };
            (fits || *update == Update::Exchange && ty.is_scalar()).then(|| ty.clone())
        }
        (Opcode::CompareExchange(_), &[Type::Pointer { .. }, a, b])
            if a == b && (a.is_int() || a.is_pointer()) =>
        {
            Some(Type::Struct {
                fields: [a.clone(), Type::BOOL].into(),
                packed: false,
            })
        }
        (Opcode::Switch(_), [ty @ Type::Int(_), cases @ ..]) => {
            (cases.iter().all(|case| case == ty) && operands[1..].iter().all(is_literal))
                .then_some(Type::Void)
        }
        (Opcode::Store(_), [_, Type::Pointer { .. }])
        | (Opcode::Branch(_), [] | [Type::Int(1)])
        | (Opcode::Fence(_) | Opcode::Return | Opcode::Unreachable, _) => Some(Type::Void),
        _ => None,
    }
}

fn of_address(pointee: &Type, operands: &[Operand]) -> Option<Type> {
    let (base, indices) = operands.split_first()?;
    indices
        .iter()
        .skip(1)
        .try_fold(pointee, |ty, index| match ty {
            Type::Array(_, element) | Type::Vector(_, element) => Some(&**element),
            _ => ty.member(index.as_integer()?.try_into().ok()?),
        })?;
    let mut vectors = operands
        .iter()
        .map(|operand| &operand.ty)
        .filter(|ty| ty.lanes().is_some());
    let is_valid = base.ty.element().is_pointer()
        && indices.iter().all(|index| index.ty.element().is_int())
        && vectors.clone().map(Type::lanes).all_equal();
    is_valid.then(|| {
        vectors
            .next()
            .unwrap_or(&base.ty)
            .with_element(base.ty.element().clone())
    })
}
