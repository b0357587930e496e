//! Parses what stands at the top level: globals, functions and their blocks.

use super::Parser;
use super::annotation::attribute_permits;
use super::scope::Scope;
use super::types::starts_type;
use crate::llvm::ast::{
    Block, CallingConvention, Definition, Extension, Global, Module, Parameter, Symbol,
};
use crate::llvm::lexer::{Kind, Token};
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_ir::program::Stage;
use radsat_ir::read::Family;
use radsat_ir::structure::BlockId;

const IGNORED: [&str; 6] = [
    "source_filename",
    "target",
    "attributes",
    "uselistorder",
    "uselistorder_bb",
    "deplibs",
];

impl<'a> Parser<'a> {
    pub(super) fn module(mut self) -> Result<Module<'a>> {
        self.find_bodies();
        let mut module = Module::default();
        while self.peek().kind != Kind::End {
            if let Some((name, symbol)) = self.entity(&mut module)?
                && module
                    .symbols
                    .insert(name.name(), symbol)
                    .is_some_and(|earlier| earlier != symbol)
            {
                refuse!(at name.at, "`{}` is defined twice", name.text);
            }
        }
        for (name, ty) in &self.global_uses {
            match module.symbols.get(name.name()) {
                None => refuse!(at name.at, "undefined value `{}`", name.text),
                Some(&Symbol::Global(n)) if ty.space() != Some(module.globals[n].space) => {
                    let own = Type::pointer(self.family, module.globals[n].space);
                    refuse!(at name.at, "`{}` has type {own}, not {ty}", name.text)
                }
                Some(_) => {}
            }
        }
        Ok(module)
    }

    fn find_bodies(&mut self) {
        for (n, window) in self.tokens.windows(3).enumerate() {
            match (window[0].text, window[1].text, window[2].text) {
                (_, "=", "type") => _ = self.type_bodies.insert(window[0].name(), n + 3),
                ("attributes", group, "=") => _ = self.attribute_groups.insert(group, n + 3),
                (node, "=", "!") => _ = self.metadata_nodes.insert(node, n + 3),
                _ => {}
            }
        }
    }

    /// One top-level construct, and the symbol that it introduces.
    fn entity(&mut self, module: &mut Module<'a>) -> Result<Option<(Token<'a>, Symbol)>> {
        let token = self.peek();
        match (token.kind, token.text) {
            (_, "define") => {
                let (name, definition) = self.definition()?;
                module.definitions.push(definition);
                return Ok(Some((
                    name,
                    Symbol::Definition(module.definitions.len() - 1),
                )));
            }
            (_, "declare") => {
                while self.peek().kind != Kind::Global {
                    self.skip()?;
                }
                let name = self.advance();
                return self.skip_line().map(|()| Some((name, Symbol::Declaration)));
            }
            (Kind::Global, _) => {
                let Some(global) = self.global()? else {
                    return Ok(Some((token, Symbol::Declaration)));
                };
                module.globals.push(global);
                return Ok(Some((token, Symbol::Global(module.globals.len() - 1))));
            }
            (Kind::Local, _) if self.ahead(2).text == "type" => {
                self.position += 3;
                self.ty()?;
            }
            (_, "target") if self.ahead(1).text == "triple" => {
                module.triple = (self.ahead(3).name(), self.ahead(3).at);
                self.advance();
                self.skip_line()?;
            }
            (_, "module") => refuse!(at token.at, "inline assembly is not supported"),
            (kind, word)
                if matches!(kind, Kind::Metadata | Kind::LinkerName) || IGNORED.contains(&word) =>
            {
                self.advance();
                self.skip_line()?;
            }
            _ => return Err(self.expected("a definition or a declaration")),
        }
        Ok(None)
    }

    /// A variable or a constant; `None` for an alias.
    fn global(&mut self) -> Result<Option<Global<'a>>> {
        let name = self.advance();
        self.expect("=")?;
        let (mut space, mut is_external) = (0, false);
        while !matches!(self.peek().text, "global" | "constant") {
            match (self.peek().kind, self.peek().text) {
                (_, "alias" | "ifunc") => return self.skip_line().map(|()| None),
                (_, "addrspace") => space = self.address_space()?,
                (Kind::Word, word) => {
                    is_external |= matches!(word, "external" | "extern_weak");
                    self.skip_attribute()?;
                }
                _ => return Err(self.expected("`global` or `constant`")),
            }
        }
        let is_constant = self.advance().text == "constant";
        let ty = self.ty()?;
        let initializer = if is_external {
            None
        } else {
            Some(self.value(ty.clone())?)
        };
        if let Some(local) = initializer
            .as_ref()
            .filter(|operand| operand.as_local().is_some())
        {
            refuse!(at local.at, "a global must be initialised with a constant");
        }
        let mut align = ty.layout().align;
        while !self.peek().starts_line {
            if self.eat("align") {
                align = self.alignment()?
            } else {
                self.skip()?
            }
        }
        Ok(Some(Global {
            name: name.name(),
            space,
            ty,
            is_constant,
            initializer,
            align,
            at: name.at,
        }))
    }

    fn definition(&mut self) -> Result<(Token<'a>, Definition<'a>)> {
        let at = self.advance().at;
        self.scope = Scope::default();
        let (convention, result_extension) = self.calling_convention()?;
        let result = self.ty()?;
        result.check_value().map_err(|error| error.at(at))?;
        let name = self.take(Kind::Global, "the function's name")?;
        self.expect("(")?;
        let parameters = self.list(")", Self::parameter)?;
        let (attributes, group_size) = self.function_attributes()?;
        let permits = attributes
            .iter()
            .map(|(key, value)| attribute_permits(key, value))
            .collect();
        self.expect("{")?;
        let mut blocks = vec![self.block()?];
        while !self.eat("}") {
            if self.eat("uselistorder") {
                self.skip_line()?
            } else {
                blocks.push(self.block()?)
            }
        }
        let blocks = self.scope.arrange(blocks)?;
        let local_names = std::mem::take(&mut self.scope).local_names;
        Ok((
            name,
            Definition {
                name: name.name(),
                convention,
                result,
                result_extension,
                parameters,
                permits,
                attributes,
                group_size,
                blocks,
                local_names,
                at,
            },
        ))
    }

    /// Reads all that stands between `define` and the result type.
    fn calling_convention(&mut self) -> Result<(CallingConvention, Option<Extension>)> {
        let (mut convention, mut extension) = (CallingConvention::Default, None);
        while matches!(self.peek().kind, Kind::Word | Kind::String)
            && !starts_type(self.peek().text)
        {
            let word = if self.sees("cc") {
                self.ahead(1).text
            } else {
                self.peek().text
            };
            extension = extension.or(Extension::from_word(word));
            convention = match word.strip_prefix("cc").unwrap_or(word) {
                "amdgpu_kernel" | "91" | "spir_kernel" | "76" => CallingConvention::Kernel,
                "amdgpu_vs" | "87" => CallingConvention::Shader(Stage::Vertex),
                "amdgpu_ps" | "89" => CallingConvention::Shader(Stage::Pixel),
                "amdgpu_cs" | "90" => CallingConvention::Shader(Stage::Compute),
                "amdgpu_gs" | "88" if self.family == Family::Si => CallingConvention::Geometry,
                "fastcc" | "coldcc" | "spir_func" | "amdgpu_gfx" => CallingConvention::Subroutine,
                "0" => CallingConvention::Default,
                other if other.starts_with("amdgpu_") || other.parse::<u32>().is_ok() => {
                    refuse!(at self.peek().at, "the calling convention {other} is not supported")
                }
                _ => convention,
            };
            self.skip_attribute()?;
        }
        Ok((convention, extension))
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let at = self.peek().at;
        let ty = self.ty()?;
        ty.check_value().map_err(|error| error.at(at))?;
        let passing = self.passing()?;
        let written = (self.peek().kind == Kind::Local).then(|| self.advance().name());
        let name = self.scope.name(written);
        Ok(Parameter {
            local: self.scope.local(&name),
            ty,
            passing,
            at,
        })
    }

    fn block(&mut self) -> Result<(BlockId, Block<'a>)> {
        let at = self.peek().at;
        let written = (self.peek().kind == Kind::Label).then(|| self.advance().name());
        let mut block = Block {
            name: self.scope.name(written),
            instructions: Vec::new(),
            at,
        };
        let id = self.scope.label(&block.name, at);
        while !block
            .instructions
            .last()
            .is_some_and(|last| last.is_terminator())
        {
            if self.peek().kind == Kind::DebugRecord {
                self.advance();
                self.skip()?;
            } else {
                block.instructions.push(self.instruction()?);
            }
        }
        Ok((id, block))
    }
}
