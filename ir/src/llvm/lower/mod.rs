//! Lowers an entry point to words, effects and structured control flow.
//!
//! [`emit::Emitter`] knows arithmetic and nothing of the module. [`Lowerer`] adds names, memory and the target.

mod address;
mod atomic;
mod bits;
mod control;
mod convert;
mod divide;
mod emit;
mod float;
mod image;
mod instruction;
mod integer;
mod intrinsic;
mod memory;
mod objects;
mod origin;
mod private;
mod r600;
mod scalar;

use super::ast::{Definition, Module, Symbol};
use super::limits::MAX_WORK;
use super::verify::Flow;
use super::{Error, Result, refuse};
use crate::read::{Features, ReadError, ReadOptions};
use crate::{Function, Permits};
use control::Frame;
use emit::Emitter;
use objects::Objects;
use private::Private;

#[derive(Clone, Copy)]
pub struct Source<'m> {
    pub text: &'m str,
    pub module: &'m Module<'m>,
    /// One for each definition.
    pub flows: &'m [Flow],
    pub options: &'m ReadOptions,
}

struct Lowerer<'m> {
    source: Source<'m>,
    e: Emitter,
    /// The entry point, then the calls that are being inlined.
    frames: Vec<Frame<'m>>,
    objects: Objects<'m>,
    private: Private,
    interface: r600::Interface,
    work: usize,
}

/// Lowers the definition with the given number.
pub fn lower(source: Source, entry: usize) -> std::result::Result<Function, ReadError> {
    let definition = &source.module.definitions[entry];
    let placed = |error: Error| error.at(definition.at).placed_in(source.text);
    let reached = reachable(source.module, entry);
    let e = Emitter::default();
    let (interface, arguments) = r600::Interface::enter(&e, definition, &reached).map_err(placed)?;
    let objects = Objects::place(source.module, &reached, &source.options.features).map_err(placed)?;
    let mut lowerer =
        Lowerer { source, e, frames: Vec::new(), objects, private: Private::default(), interface, work: 0 };
    lowerer.fill_table().map_err(placed)?;
    lowerer.run_function(entry, arguments).map_err(placed)?;
    let Lowerer { e, objects, interface, .. } = lowerer;
    let signature = interface.leave(&e, objects.local_bytes);
    let name = String::from_utf8_lossy(&super::lexer::unescape(definition.name)).into_owned();
    Ok(e.0.into_inner().finish(name, signature, objects.table))
}

/// A function and all that it may call.
fn reachable<'m>(module: &'m Module<'m>, entry: usize) -> Vec<&'m Definition<'m>> {
    let (mut found, mut next) = (vec![entry], 0);
    while let Some(&caller) = found.get(next) {
        for name in module.definitions[caller].instructions().filter_map(|call| call.callee()) {
            match module.symbols.get(name) {
                Some(&Symbol::Definition(callee)) if !found.contains(&callee) => found.push(callee),
                _ => {}
            }
        }
        next += 1;
    }
    found.into_iter().map(|n| &module.definitions[n]).collect()
}

impl Lowerer<'_> {
    fn features(&self) -> &Features {
        &self.source.options.features
    }

    /// The permissions of an operation of the current function that has these flags.
    fn permits(&self, flags: Permits) -> Permits {
        let attributes = self.frames.last().map_or(Permits::empty(), |frame| frame.definition.permits);
        self.source.options.float.permits(flags | attributes, false)
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work + self.e.builder().terms().nodes().len() > MAX_WORK {
            refuse!("with its calls inlined, the function is over the limit of {MAX_WORK} operations");
        }
        Ok(())
    }
}
