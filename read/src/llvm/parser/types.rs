//! Parses types.

use super::Parser;
use crate::llvm::lexer::{Kind, Token};
use crate::llvm::limits::{MAX_INTEGER_BITS, MAX_LANES};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use std::rc::Rc;

const UNSUPPORTED: [&str; 6] = [
    "fp128",
    "x86_fp80",
    "ppc_fp128",
    "x86_mmx",
    "x86_amx",
    "target",
];

fn simple_type(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "half" => Type::Half,
        "bfloat" => Type::BFloat,
        "float" => Type::Float,
        "double" => Type::Double,
        "metadata" | "token" | "opaque" => Type::Opaque,
        _ => Type::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}

pub fn starts_type(word: &str) -> bool {
    word == "ptr" || simple_type(word).is_some() || UNSUPPORTED.contains(&word)
}

impl<'a> Parser<'a> {
    /// A type. A function type stands for its result, which is all that a call needs of it.
    pub(super) fn ty(&mut self) -> Result<Type> {
        let at = self.peek().at;
        let mut ty = self
            .nested(Self::base_type)
            .and_then(Type::checked)
            .map_err(|error| error.at(at))?;
        loop {
            if self.sees("(") {
                self.skip()?;
            } else if self.sees_star() {
                ty = self.pointer_type()?;
                self.expect("*")?;
            } else {
                return Ok(ty);
            }
        }
    }

    pub(super) fn pointer_type(&mut self) -> Result<Type> {
        Ok(Type::pointer(self.family, self.address_space()?))
    }

    fn sees_star(&self) -> bool {
        self.sees("*") || self.sees("addrspace") && self.ahead(4).text == "*"
    }

    fn base_type(&mut self) -> Result<Type> {
        let token = self.peek();
        if token.kind == Kind::Local {
            self.advance();
            // Leaving a pointee unread lets a structure point to itself.
            return if self.sees_star() {
                Ok(Type::Opaque)
            } else {
                self.named_type(token)
            };
        }
        match token.text {
            "ptr" | "[" | "{" | "<" => _ = self.advance(),
            word if UNSUPPORTED.contains(&word) => refuse!("the type {word} is not supported"),
            _ => {}
        }
        match token.text {
            "ptr" => self.pointer_type(),
            "[" => self
                .repetition("]")
                .map(|(count, element)| Type::Array(count, Rc::new(element))),
            "{" => self.structure(false),
            "<" if self.eat("{") => self
                .structure(true)
                .and_then(|ty| self.expect(">").map(|()| ty)),
            "<" => self.vector_type(),
            _ => match self.keyword("a type", simple_type)? {
                Type::Int(bits) if !(1..=MAX_INTEGER_BITS).contains(&bits) => {
                    refuse!(
                        "an integer of {bits} bits is outside the limits of 1 and {MAX_INTEGER_BITS}"
                    )
                }
                ty => Ok(ty),
            },
        }
    }

    fn repetition(&mut self, close: &str) -> Result<(u32, Type)> {
        let count = self.number()?;
        self.expect("x")?;
        let element = self.ty()?;
        self.expect(close).map(|()| (count, element))
    }

    fn structure(&mut self, packed: bool) -> Result<Type> {
        Ok(Type::Struct {
            fields: self.list("}", Self::ty)?.into(),
            packed,
        })
    }

    fn vector_type(&mut self) -> Result<Type> {
        let (lanes, element) = self.repetition(">")?;
        if !(1..=MAX_LANES).contains(&lanes) {
            refuse!("a vector of {lanes} elements is outside the limits of 1 and {MAX_LANES}");
        }
        if !element.is_scalar() {
            refuse!("a vector cannot hold {element}");
        }
        Ok(Type::vector(lanes, element))
    }

    fn named_type(&mut self, name: Token<'a>) -> Result<Type> {
        if let Some(ty) = self.named_types.get(name.name()) {
            return Ok(ty.clone());
        }
        let Some(&body) = self.type_bodies.get(name.name()) else {
            refuse!("undefined type `{}`", name.text)
        };
        let resume = std::mem::replace(&mut self.position, body);
        let ty = self.ty()?;
        self.position = resume;
        self.named_types.insert(name.name(), ty.clone());
        Ok(ty)
    }
}
