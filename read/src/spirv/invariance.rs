//! Finds the instructions that get no float permissions.

use super::module::{Id, Inst, Module};
use rspirv::spirv::{Decoration, GlslStd450Op, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// For each id, the ids that its value may depend on. A pointer stands for all that is stored in its variable.
#[derive(Default)]
struct Sources(FxHashMap<Id, Vec<Id>>);

impl Sources {
    fn add(&mut self, id: Id, sources: impl IntoIterator<Item = Id>) {
        self.0.entry(id).or_default().extend(sources);
    }

    fn note(&mut self, module: &Module, function: Id, inst: &Inst) {
        const WRITES_OPERAND: [u32; 2] = [GlslStd450Op::Modf as u32, GlslStd450Op::Frexp as u32];
        match (inst.op, &inst.args[..]) {
            (Op::Store | Op::CopyMemory, &[target, source, ..]) => self.add(target, [source]),
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, &[base, ..]) => {
                self.add(base, [inst.id])
            }
            (Op::ExtInst, &[_, number, _, target]) if WRITES_OPERAND.contains(&number) => {
                self.add(target, [inst.id])
            }
            (Op::ReturnValue, &[value]) => self.add(function, [value]),
            (Op::FunctionCall, [callee, arguments @ ..]) => {
                let parameters = module
                    .functions
                    .get(callee)
                    .into_iter()
                    .flat_map(|body| &body.parameters);
                for (parameter, &argument) in parameters.zip(arguments) {
                    self.add(parameter.id, [argument]);
                    self.add(argument, [parameter.id]);
                }
            }
            _ => {}
        }
        if inst.id != 0 {
            self.add(inst.id, inst.ids());
        }
    }
}

/// The ids that have a decoration, and the variables and parameters that hold a member that has it.
fn marked_ids(module: &Module, decoration: Decoration) -> Vec<Id> {
    let mut marked: FxHashSet<Id> = module.decorated(decoration).collect();
    if marked.is_empty() {
        return Vec::new();
    }
    let locals = module
        .functions
        .values()
        .flat_map(|body| body.parameters.iter().chain(body.insts()));
    for inst in module.globals.iter().chain(locals) {
        let types = match inst.op {
            Op::TypePointer => inst.args_from(1),
            Op::TypeArray | Op::TypeStruct => &inst.args,
            Op::Variable | Op::FunctionParameter => std::slice::from_ref(&inst.ty),
            _ => &[],
        };
        if types.iter().any(|ty| marked.contains(ty)) {
            marked.insert(inst.id);
        }
    }
    marked.into_iter().collect()
}

/// All that may feed an invariant output or something marked `NoContraction`.
///
/// glslang marks the operators of a `precise` expression but not its functions, so the mark is spread here. The GLSL
/// front end also puts it on `precise` variables. Every branch counts as feeding an invariant output.
pub fn precise_ids(module: &Module) -> FxHashSet<Id> {
    let mut work = marked_ids(module, Decoration::Invariant);
    if !work.is_empty() {
        let insts = module.functions.values().flat_map(|body| body.insts());
        let branches = insts.filter(|inst| matches!(inst.op, Op::BranchConditional | Op::Switch));
        work.extend(branches.filter_map(|inst| inst.args.first()));
    }
    work.extend(marked_ids(module, Decoration::NoContraction));
    let mut sources = Sources::default();
    if !work.is_empty() {
        for (&function, body) in &module.functions {
            body.insts()
                .for_each(|inst| sources.note(module, function, inst));
        }
    }
    let mut precise = FxHashSet::default();
    while let Some(id) = work.pop() {
        if precise.insert(id) {
            work.extend(sources.0.get(&id).into_iter().flatten());
        }
    }
    precise
}
