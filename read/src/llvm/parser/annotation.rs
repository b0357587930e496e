//! Parses the attributes and metadata that change the code, and the one kind of inline assembly that is accepted.

use super::Parser;
use crate::llvm::ast::{Extension, Marks, MemoryAccess, Opcode, Passing, Scope};
use crate::llvm::lexer::{Kind, unescape};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_ir::Permits;
use radsat_ir::read::Family;
use rustc_hash::FxHashMap;

type Attributes<'a> = FxHashMap<&'a str, &'a str>;

impl<'a> Parser<'a> {
    /// Reads a parameter's attributes.
    pub(super) fn passing(&mut self) -> Result<Passing> {
        let mut passing = Passing::default();
        while matches!(self.peek().kind, Kind::Word | Kind::String) {
            passing.in_register |= self.sees("inreg");
            passing.is_unaliased |= self.sees("noalias");
            passing.extension = passing.extension.or(Extension::from_word(self.peek().text));
            if self.family == Family::Si && self.eat("byref") {
                self.expect("(")?;
                passing.referent = Some(self.ty()?);
                self.expect(")")?;
            } else if self.eat("align") {
                passing.align = Some(self.alignment()?);
            } else {
                self.skip_attribute()?;
            }
        }
        Ok(passing)
    }

    /// Reads up to a function's body. Returns the attributes given there or in the groups named there, and the size
    /// of work-group that it requires.
    pub(super) fn function_attributes(&mut self) -> Result<(Attributes<'a>, Option<[u32; 3]>)> {
        let (start, mut group_size) = (self.position, None);
        while !self.sees("{") {
            match self.peek().kind {
                Kind::Metadata if self.eat("!reqd_work_group_size") => {
                    let sizes: Option<[f64; 3]> = self.metadata_numbers().try_into().ok();
                    group_size = sizes.map(|sizes| sizes.map(|size| size as u32));
                }
                Kind::Metadata => self.skip_metadata()?,
                Kind::End | Kind::Label | Kind::Local => return Err(self.expected("`{`")),
                _ => self.skip()?,
            }
        }
        let own = &self.tokens[start..self.position];
        let groups = own
            .iter()
            .filter_map(|token| self.attribute_groups.get(token.text));
        let bodies =
            groups.filter_map(|&body| self.tokens[body..].split(|token| token.text == "}").next());
        let mut attributes = Attributes::default();
        for mut tokens in bodies.chain([own]) {
            while let [key, rest @ ..] = tokens {
                let value = if let [equals, value, ..] = rest {
                    (equals.text == "=").then_some(value)
                } else {
                    None
                };
                if key.kind == Kind::String {
                    attributes.insert(key.name(), value.map_or("", |value| value.name()));
                }
                tokens = &rest[if value.is_some() { 2 } else { 0 }..];
            }
        }
        Ok((attributes, group_size))
    }

    /// The numbers in the metadata node that is written or named here.
    fn metadata_numbers(&self) -> Vec<f64> {
        let body = if self.sees("!") {
            Some(self.position)
        } else {
            self.metadata_nodes.get(self.peek().text).copied()
        };
        let tokens = body.into_iter().flat_map(|body| {
            self.tokens[body..]
                .iter()
                .take_while(|token| token.text != "}")
        });
        let numbers = tokens.filter_map(|token| match token.kind {
            Kind::Integer | Kind::Decimal => token.text.parse().ok(),
            Kind::Hexadecimal => u64::from_str_radix(&token.text[2..], 16)
                .ok()
                .map(f64::from_bits),
            _ => None,
        });
        numbers.collect()
    }

    /// Reads the metadata after an instruction.
    pub(super) fn attachments(&mut self) -> Result<Marks> {
        let mut marks = Marks::empty();
        while self.eat(",") {
            marks |= match self.take(Kind::Metadata, "metadata")?.text {
                "!invariant.load" => Marks::INVARIANT,
                "!range" | "!align" | "!nonnull" | "!nofpclass" | "!noalias" => Marks::RESTRICTED,
                "!amdgpu.uniform" => Marks::UNIFORM,
                "!nontemporal" => Marks::NONTEMPORAL,
                "!amdgpu.no.fine.grained.memory" => Marks::COARSE_GRAINED,
                "!amdgpu.no.remote.memory" => Marks::NOT_REMOTE,
                "!fpmath" => match self.metadata_numbers()[..] {
                    [ulps] if ulps >= 2.5 => Marks::ONE_ULP | Marks::DIVISION_ULPS,
                    [ulps] if ulps >= 1.0 => Marks::ONE_ULP,
                    _ => Marks::empty(),
                },
                _ => Marks::empty(),
            };
            self.skip_metadata()?;
        }
        Ok(marks)
    }

    /// An optional `syncscope`. One that is not known is taken for the widest.
    pub(super) fn synchronisation_scope(&mut self) -> Result<MemoryAccess> {
        if !self.eat("syncscope") {
            return Ok(MemoryAccess::default());
        }
        let name = self.ahead(1).name();
        let scope = match name.strip_suffix("-one-as").unwrap_or(name) {
            "singlethread" | "wavefront" => Scope::Wavefront,
            "workgroup" => Scope::Group,
            _ => Scope::Device,
        };
        self.skip().map(|()| MemoryAccess {
            scope,
            one_space: name.ends_with("one-as"),
            ..MemoryAccess::default()
        })
    }

    /// Reads what follows `asm`. radeonsi hides a value from LLVM behind a comment whose output is tied to its input.
    pub(super) fn comment(&mut self, result: &Type, at: usize) -> Result<Opcode<'a>> {
        while self.peek().kind == Kind::Word {
            self.advance();
        }
        let text = unescape(self.take(Kind::String, "the assembly's text")?.name());
        self.expect(",")?;
        let constraints = self
            .take(Kind::String, "the assembly's constraints")?
            .name();
        if !text
            .split(|&byte| byte == b'\n')
            .all(|line| matches!(line.trim_ascii().first(), None | Some(b';')))
        {
            refuse!(at at, "inline assembly is not supported, unless it holds only a comment");
        }
        let copies = matches!(
            constraints.split(',').take(2).collect::<Vec<_>>()[..],
            ["=v" | "=s", "0"]
        );
        if *result != Type::Void && !copies {
            refuse!(at at, "inline assembly with a result is not supported, unless that is tied to its first operand");
        }
        Ok(Opcode::Comment)
    }
}

/// What a function's attribute allows to all of its float operations.
pub fn attribute_permits(key: &str, value: &str) -> Permits {
    match key {
        _ if value != "true" => Permits::empty(),
        // LLVM keeps assumptions about NaNs and infinities apart from this one.
        "unsafe-fp-math" => Permits::ROUNDING | Permits::NSZ,
        "no-nans-fp-math" => Permits::NNAN,
        "no-infs-fp-math" => Permits::NINF,
        "no-signed-zeros-fp-math" => Permits::NSZ,
        "approx-func-fp-math" => Permits::AFN,
        _ => Permits::empty(),
    }
}
