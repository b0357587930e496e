//! What the qualifiers of a storage buffer or image say of its memory.
//!
//! Nothing writes a resource while the shader runs if it is `readonly`, if it is `restrict` and the shader does not
//! write it, or if the shader writes no storage at all. Another shader's writes need only be seen in `coherent` or
//! `volatile` memory.

use super::module::{Id, Inst, Module};
use super::reader::Reader;
use super::types::Ty;
use radsat_ir::effect::Space;
use radsat_ir::transfer::Hints;
use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashSet;

impl Reader<'_> {
    pub fn note_qualifiers(&mut self, space: Space, variable: Id, ty: &Ty) {
        let module = self.module;
        let members = || (0..ty.part_count().unwrap_or(0)).map(|member| (ty.id, Some(member)));
        let any = |decoration| {
            members()
                .chain([(variable, None)])
                .any(|target| module.has(target, decoration))
        };
        let all = |decoration| {
            module.has((variable, None), decoration)
                || members().count() > 0 && members().all(|member| module.has(member, decoration))
        };
        let is_unwritten = || {
            matches!(space, Space::Storage(_))
                && (all(Decoration::Restrict) && !writes_through(module, [variable])
                    || !writes_storage(module))
        };
        let hints = if any(Decoration::Coherent) || any(Decoration::Volatile) {
            Hints::COHERENT
        } else if all(Decoration::NonWritable) || is_unwritten() {
            Hints::INVARIANT
        } else {
            Hints::empty()
        };
        self.qualifiers.insert(space, hints);
    }

    pub fn hints(&self, space: Space) -> Hints {
        self.qualifiers.get(&space).copied().unwrap_or_default()
    }
}

fn instructions(module: &Module) -> impl Iterator<Item = &Inst> {
    module.functions.values().flat_map(|body| body.insts())
}

fn writes_storage(module: &Module) -> bool {
    let is_buffer = |inst: &&Inst| {
        let classes = [StorageClass::Uniform, StorageClass::StorageBuffer];
        inst.op == Op::Variable
            && classes
                .iter()
                .any(|&it| inst.args.first() == Some(&(it as u32)))
    };
    let buffers = module.globals.iter().filter(is_buffer).map(|inst| inst.id);
    instructions(module).any(|inst| matches!(inst.op, Op::ImageWrite | Op::ImageTexelPointer))
        || writes_through(module, buffers)
}

/// A pointer into one of the variables is used for anything but reading. A pointer is defined before it is used.
fn writes_through(module: &Module, variables: impl IntoIterator<Item = Id>) -> bool {
    let mut pointers = FxHashSet::from_iter(variables);
    for inst in instructions(module) {
        match inst.op {
            Op::Load | Op::ArrayLength => {}
            _ if !inst.ids().iter().any(|id| pointers.contains(id)) => {}
            Op::AccessChain | Op::InBoundsAccessChain => _ = pointers.insert(inst.id),
            _ => return true,
        }
    }
    false
}
