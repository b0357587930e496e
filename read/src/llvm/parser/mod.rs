//! A recursive-descent parser. This file has the moves over tokens that all of its parts share.

mod annotation;
mod instruction;
mod module;
mod operand;
mod scope;
mod types;

use super::ast::Module;
use super::lexer::{self, Kind, Token};
use super::limits::MAX_NESTING;
use super::types::Type;
use super::{Error, Result, refuse};
use radsat_ir::read::Family;
use rustc_hash::FxHashMap;
use scope::Scope;

pub fn parse(text: &str, family: Family) -> Result<Module<'_>> {
    Parser {
        family,
        tokens: lexer::tokens(text)?,
        ..Parser::default()
    }
    .module()
}

#[derive(Default)]
struct Parser<'a> {
    family: Family,
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    /// Where the body of each named type, attribute group and metadata node starts, since they may be used first.
    type_bodies: FxHashMap<&'a str, usize>,
    attribute_groups: FxHashMap<&'a str, usize>,
    metadata_nodes: FxHashMap<&'a str, usize>,
    named_types: FxHashMap<&'a str, Type>,
    global_uses: Vec<(Token<'a>, Type)>,
    scope: Scope,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn advance(&mut self) -> Token<'a> {
        self.position += 1;
        self.tokens[(self.position - 1).min(self.tokens.len() - 1)]
    }

    fn sees(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        self.position += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Error {
        let token = self.peek();
        let found = if token.kind == Kind::End {
            "the end of the file".into()
        } else {
            format!("`{}`", token.text)
        };
        Error::new(format!("expected {what}, found {found}")).at(token.at)
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.peek().kind == kind {
            Ok(self.advance())
        } else {
            Err(self.expected(what))
        }
    }

    /// Takes a token that `read` makes sense of.
    fn keyword<T>(&mut self, what: &str, read: impl Fn(&str) -> Option<T>) -> Result<T> {
        let value = read(self.peek().text).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(value)
    }

    fn number(&mut self) -> Result<u32> {
        self.keyword("a number below 2^32", |text| text.parse().ok())
    }

    fn alignment(&mut self) -> Result<u64> {
        let is_valid = |align: &u64| align.is_power_of_two() && *align <= 1 << 32;
        self.keyword("a power of two up to 2^32", |text| {
            text.parse().ok().filter(is_valid)
        })
    }

    /// Items between commas, and the bracket that closes them.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            refuse!(at self.peek().at, "types or constants nest more than {MAX_NESTING} deep, which is the limit");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Skips a token, or a bracket and all that it encloses.
    fn skip(&mut self) -> Result<()> {
        let (start, mut closers) = (self.peek(), Vec::new());
        loop {
            match self.peek().text {
                "(" => closers.push(")"),
                "[" => closers.push("]"),
                "{" => closers.push("}"),
                "" if closers.is_empty() => return Err(self.expected("more")),
                "" => refuse!(at start.at, "this `{}` is never closed", start.text),
                closer @ (")" | "]" | "}") if closers.pop() != Some(closer) => {
                    refuse!(at self.peek().at, "this `{closer}` closes nothing");
                }
                _ => {}
            }
            self.advance();
            if closers.is_empty() {
                return Ok(());
            }
        }
    }

    fn skip_line(&mut self) -> Result<()> {
        while !self.peek().starts_line {
            self.skip()?;
        }
        Ok(())
    }

    /// Skips one attribute: `word`, `word 4`, `word(..)`, `"key"` or `"key"="value"`.
    fn skip_attribute(&mut self) -> Result<()> {
        let name = self.advance();
        if matches!(name.text, "byval" | "byref" | "inalloca" | "preallocated") {
            refuse!(at name.at, "`{}` arguments are not supported; pass the value itself", name.text);
        }
        if self.sees("(")
            || matches!(name.text, "align" | "cc")
            || name.kind == Kind::String && self.eat("=")
        {
            self.skip()?;
        }
        Ok(())
    }

    /// Skips attributes up to a word that `stops`.
    fn skip_attributes(&mut self, stops: impl Fn(&str) -> bool) -> Result<()> {
        while matches!(self.peek().kind, Kind::Word | Kind::String) && !stops(self.peek().text) {
            self.skip_attribute()?;
        }
        Ok(())
    }

    /// Skips `!1`, `!"text"`, `!{..}` or `!Node(..)`.
    fn skip_metadata(&mut self) -> Result<()> {
        let start = self.take(Kind::Metadata, "metadata")?;
        if start.text == "!" || self.sees("(") {
            self.skip()
        } else {
            Ok(())
        }
    }

    /// An optional `addrspace(n)`.
    fn address_space(&mut self) -> Result<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        let space = match self.peek().text {
            "\"A\"" => self.keyword("", |_| Some(5))?,
            "\"G\"" => self.keyword("", |_| Some(1))?,
            _ => self.number()?,
        };
        self.expect(")").map(|()| space)
    }
}
