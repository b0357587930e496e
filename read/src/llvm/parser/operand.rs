//! Parses operands and constants.

use super::Parser;
use super::instruction::is_opcode;
use crate::llvm::ast::{Operand, OperandKind};
use crate::llvm::lexer::{Kind, Token, unescape};
use crate::llvm::limits::MAX_INTEGER_BITS;
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use num_bigint::BigInt;

/// Tells a value from the attributes that may stand before it.
pub fn starts_value(word: &str) -> bool {
    let is_literal = matches!(
        word,
        "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer"
    );
    is_literal
        || word == "splat"
        || word.starts_with("u0x")
        || word.starts_with("s0x")
        || is_opcode(word)
}

impl<'a> Parser<'a> {
    /// A type and a value.
    pub(super) fn operand(&mut self) -> Result<Operand<'a>> {
        let ty = self.ty()?;
        self.value(ty)
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Operand<'a>> {
        let token = self.peek();
        let kind = ty
            .check_value()
            .and_then(|()| self.nested(|parser| parser.operand_kind(&ty)));
        let operand = Operand {
            kind: kind.map_err(|error| error.at(token.at))?,
            ty,
            align: 1,
            at: token.at,
        };
        match operand
            .parts()
            .iter()
            .find(|part| part.as_local().is_some())
        {
            Some(part) => refuse!(at part.at, "a constant cannot contain a local value"),
            None => Ok(operand),
        }
    }

    fn operand_kind(&mut self, ty: &Type) -> Result<OperandKind<'a>> {
        let token = self.peek();
        if is_opcode(token.text) {
            let expression = self.constant_expression()?;
            if expression.ty != *ty {
                refuse!("the expression has type {}, not {ty}", expression.ty);
            }
            return Ok(OperandKind::Expression(Box::new(expression)));
        }
        let mismatch = self.expected(&format!("a value of type {ty}"));
        self.advance();
        Ok(match (token.kind, token.text, ty) {
            (Kind::Local, ..) => OperandKind::Local(self.scope.local(token.name())),
            (Kind::Global, _, Type::Pointer { .. }) => {
                self.global_uses.push((token, ty.clone()));
                OperandKind::Global(token.name())
            }
            (_, "undef" | "poison", _) | (_, "none", Type::Opaque) => OperandKind::Undef,
            (_, "zeroinitializer", _)
            | (_, "null", Type::Pointer { .. })
            | (_, "false", Type::Int(1)) => OperandKind::Zero,
            (_, "true", Type::Int(1)) => OperandKind::Bits(1.into()),
            (Kind::Integer | Kind::Word, text, Type::Int(_)) => {
                OperandKind::Bits(integer(text).ok_or(mismatch)?)
            }
            (Kind::Decimal | Kind::Hexadecimal, ..) => {
                OperandKind::Bits(float_bits(token, ty).ok_or(mismatch)?.into())
            }
            (Kind::Bytes, ..) => aggregate(ty, bytes(token))?,
            (_, "splat", Type::Vector(_, element)) => self.splat(element)?,
            (_, "<", Type::Vector(..)) => aggregate(ty, self.list(">", Self::operand)?)?,
            (_, "[", Type::Array(..)) => aggregate(ty, self.list("]", Self::operand)?)?,
            (_, "{", Type::Struct { packed: false, .. }) => {
                aggregate(ty, self.list("}", Self::operand)?)?
            }
            (_, "<", Type::Struct { packed: true, .. }) => {
                self.expect("{")?;
                let members = self.list("}", Self::operand)?;
                self.expect(">").and_then(|()| aggregate(ty, members))?
            }
            _ => return Err(mismatch),
        })
    }

    fn splat(&mut self, element: &Type) -> Result<OperandKind<'a>> {
        self.expect("(")?;
        let lane = self.operand()?;
        if lane.ty != *element {
            refuse!(at lane.at, "expected an element of type {element}, found {}", lane.ty);
        }
        self.expect(")")
            .map(|()| OperandKind::Splat(Box::new(lane)))
    }
}

/// A decimal literal, or a hexadecimal one: `u0x` is unsigned, and `s0x` takes its highest set bit for the sign.
fn integer(text: &str) -> Option<BigInt> {
    // Parsing takes quadratic time, so what no type could hold is refused by its length.
    let parse = |digits: &str, radix| {
        let is_short = digits.trim_start_matches(['-', '0']).len() <= MAX_INTEGER_BITS as usize;
        (is_short && !digits.contains('_'))
            .then(|| BigInt::parse_bytes(digits.as_bytes(), radix))
            .flatten()
    };
    let value = match text.split_once("0x") {
        None => parse(text, 10)?,
        Some(("u", digits)) => parse(digits, 16)?,
        Some(("s", digits)) => {
            let value = parse(digits, 16)?;
            let sign = BigInt::from(value != BigInt::ZERO) << value.bits();
            value - sign
        }
        Some(_) => return None,
    };
    (value.bits() <= MAX_INTEGER_BITS.into()).then_some(value)
}

fn bytes<'a>(token: Token) -> Vec<Operand<'a>> {
    let kind = |byte: u8| OperandKind::Bits(byte.into());
    unescape(token.name())
        .into_iter()
        .map(|byte| Operand {
            ty: Type::Int(8),
            kind: kind(byte),
            align: 1,
            at: token.at,
        })
        .collect()
}

fn aggregate<'a>(ty: &Type, members: Vec<Operand<'a>>) -> Result<OperandKind<'a>> {
    let count = match ty {
        Type::Vector(count, _) | Type::Array(count, _) => *count as usize,
        Type::Struct { fields, .. } => fields.len(),
        _ => refuse!("expected a value of type {ty}, found a string"),
    };
    if members.len() != count {
        refuse!("{ty} has {count} elements, not {}", members.len());
    }
    for (n, member) in (0..).zip(&members) {
        let wanted = ty.member(n).unwrap_or(ty.element());
        if member.ty != *wanted {
            refuse!(at member.at, "expected an element of type {wanted}, found {}", member.ty);
        }
    }
    Ok(OperandKind::Aggregate(members))
}

/// A literal is written as a double, unless it is a half. One that its type cannot hold exactly is no value of it.
fn float_bits(token: Token, ty: &Type) -> Option<u64> {
    let hexadecimal = |prefix: &str| u64::from_str_radix(token.text.strip_prefix(prefix)?, 16).ok();
    let double = || {
        hexadecimal("0x")
            .map(f64::from_bits)
            .or_else(|| token.text.parse().ok())
    };
    let exact = |bits: u16, back: f64| (Some(back) == double()).then_some(bits.into());
    match ty {
        Type::Double => double().map(f64::to_bits),
        Type::Float => narrow(double()?).map(u64::from),
        Type::Half => hexadecimal("0xH").or_else(|| {
            let half = half::f16::from_f64(double()?);
            exact(half.to_bits(), half.to_f64())
        }),
        Type::BFloat => hexadecimal("0xR").or_else(|| {
            let half = half::bf16::from_f64(double()?);
            exact(half.to_bits(), half.to_f64())
        }),
        _ => None,
    }
}

/// A cast would quiet a signalling NaN, so a NaN's bits are moved by hand.
fn narrow(double: f64) -> Option<u32> {
    let bits = double.to_bits();
    if double.is_nan() {
        let narrowed = (bits >> 32) as u32 & 0xff80_0000 | (bits >> 29) as u32 & 0x007f_ffff;
        return (bits.trailing_zeros() >= 29).then_some(narrowed);
    }
    (f64::from(double as f32) == double).then_some((double as f32).to_bits())
}
