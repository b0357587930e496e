//! Places the module's globals: variables in local memory, and constants in the function's table.

use super::Lowerer;
use super::emit::Emitter;
use super::image::Image;
use super::provenance::Provenance;
use super::scalar::Scalar;
use crate::llvm::ast::{Definition, Global, Module, Operand, OperandKind, Symbol};
use crate::llvm::limits::MAX_VALUE_SIZE;
use crate::llvm::{Result, refuse};
use radsat_convention::llc::space;
use radsat_ir::read::{Family, Features};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Objects<'m> {
    addresses: FxHashMap<&'m str, (u32, Provenance)>,
    constants: Vec<&'m Global<'m>>,
    pub table: Vec<u8>,
    pub local_bytes: u32,
}

/// The globals that some functions name, directly or through initialisers, in the module's order.
fn used_globals<'m>(
    module: &'m Module<'m>,
    functions: &[&'m Definition<'m>],
) -> Vec<&'m Global<'m>> {
    let instructions = functions
        .iter()
        .flat_map(|function| function.instructions());
    let mut work: Vec<&Operand> = instructions
        .flat_map(|instruction| &instruction.operands)
        .collect();
    let mut used = BTreeSet::new();
    while let Some(operand) = work.pop() {
        work.extend(operand.parts());
        if let OperandKind::Global(name) = operand.kind
            && let Some(&Symbol::Global(n)) = module.symbols.get(name)
            && used.insert(n)
        {
            work.extend(&module.globals[n].initializer);
        }
    }
    used.into_iter().map(|n| &module.globals[n]).collect()
}

impl<'m> Objects<'m> {
    pub fn place(
        module: &'m Module<'m>,
        functions: &[&'m Definition<'m>],
        features: &Features,
    ) -> Result<Self> {
        let (mut variables, constants): (Vec<_>, Vec<_>) = used_globals(module, functions)
            .into_iter()
            .partition(|global| global.space == space::LOCAL);
        // The most strictly aligned come first, which leaves no gaps. Those that the launch gives a size come last.
        variables.sort_by_key(|global| (global.ty.layout().size == 0, Reverse(global.align)));
        let mut objects = Objects::default();
        for global in variables {
            objects
                .place_variable(global, features)
                .map_err(|error| error.at(global.at))?;
        }
        for global in constants {
            objects
                .place_constant(global)
                .map_err(|error| error.at(global.at))?;
        }
        Ok(objects)
    }

    fn place_variable(&mut self, global: &'m Global<'m>, features: &Features) -> Result<()> {
        let (name, size) = (global.name, global.ty.layout().size);
        let start = u64::from(self.local_bytes).next_multiple_of(global.align);
        match &global.initializer {
            _ if features.local_bytes == 0 => {
                refuse!("{} has no local memory (LDS) for `@{name}`", features.chip)
            }
            _ if size == 0 && features.family == Family::R600 => {
                refuse!(
                    "`@{name}` has no size, and local memory of a dynamic size is not supported"
                )
            }
            None
            | Some(Operand {
                kind: OperandKind::Undef,
                ..
            }) => {}
            Some(_) => refuse!("`@{name}` is in local memory, which cannot have an initial value"),
        }
        if start + size > features.local_bytes.into() {
            let Features {
                chip, local_bytes, ..
            } = features;
            refuse!(
                "`@{name}` brings local memory (LDS) to {} bytes, and {chip} has {local_bytes}",
                start + size
            );
        }
        self.addresses
            .insert(name, (start as u32, Provenance::EXTERNAL));
        self.local_bytes = (start + size) as u32;
        Ok(())
    }

    fn place_constant(&mut self, global: &'m Global<'m>) -> Result<()> {
        let is_read_only = global.space == space::CONSTANT
            || global.is_constant && matches!(global.space, space::GENERIC | space::GLOBAL);
        if !is_read_only || global.initializer.is_none() {
            refuse!(
                "`@{}` is neither in local memory nor a constant with a value, so it has no address",
                global.name
            );
        }
        let start = (self.table.len() as u64).next_multiple_of(global.align.max(4));
        let end = (start + global.ty.layout().size).next_multiple_of(4);
        if end > MAX_VALUE_SIZE {
            refuse!(
                "`@{}` brings the constants to {end} bytes, and the limit is {MAX_VALUE_SIZE}",
                global.name
            );
        }
        self.addresses
            .insert(global.name, (start as u32, Provenance::TABLE));
        self.constants.push(global);
        self.table.resize(end as usize, 0);
        Ok(())
    }

    pub fn address(&self, e: &Emitter, name: &str) -> Result<Scalar> {
        match self.addresses.get(name) {
            Some(&(offset, Provenance::TABLE)) if e.family == Family::Si => {
                Ok(e.table_pointer(offset))
            }
            Some(&(address, provenance)) => Ok(Scalar::pointer(e.word(address), provenance)),
            None => refuse!("the address of the function or alias `@{name}` cannot be taken"),
        }
    }

    pub fn has_constants_in(&self, space: u32) -> bool {
        self.constants.iter().any(|global| global.space == space)
    }
}

impl Lowerer<'_> {
    /// Evaluates the initialisers, which may hold each other's addresses.
    pub(super) fn fill_table(&mut self) -> Result<()> {
        for global in self.objects.constants.clone() {
            let Some(initializer) = &global.initializer else {
                continue;
            };
            let image = Image::of(&global.ty, &self.operand(initializer)?);
            let start = self.objects.addresses[global.name].0;
            for offset in (0..global.ty.stored_bytes()).step_by(4) {
                let word = image.field(&self.e, 8 * offset, 32).low();
                let Some(bits) = self.e.as_const(word).or(self.e.is_undef(word).then_some(0))
                else {
                    refuse!(at global.at, "the value of `@{}` cannot be computed at compile time", global.name);
                };
                self.objects.table[(start + offset) as usize..][..4]
                    .copy_from_slice(&bits.to_le_bytes());
            }
        }
        Ok(())
    }
}
