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
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, &[base, ..]) => self.add(base, [inst.id]),
            (Op::ExtInst, &[_, number, _, target]) if WRITES_OPERAND.contains(&number) => self.add(target, [inst.id]),
            (Op::ReturnValue, &[value]) => self.add(function, [value]),
            (Op::FunctionCall, [callee, arguments @ ..]) => {
                let parameters = module.functions.get(callee).into_iter().flat_map(|body| &body.parameters);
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

/// The variables that are invariant, themselves or in a member.
fn invariant_variables(module: &Module) -> Vec<Id> {
    let mut marked: FxHashSet<Id> = module.decorated(Decoration::Invariant).collect();
    let mut variables = Vec::new();
    for inst in &module.globals {
        match inst.op {
            Op::TypePointer if inst.args.get(1).is_some_and(|ty| marked.contains(ty)) => _ = marked.insert(inst.id),
            Op::Variable if marked.contains(&inst.id) || marked.contains(&inst.ty) => variables.push(inst.id),
            _ => {}
        }
    }
    variables
}

/// What is marked `NoContraction`, and all that may feed an invariant output. Every branch counts as feeding it.
pub fn precise_ids(module: &Module) -> FxHashSet<Id> {
    let (mut work, mut sources) = (invariant_variables(module), Sources::default());
    if !work.is_empty() {
        for (&function, body) in &module.functions {
            body.insts().for_each(|inst| sources.note(module, function, inst));
            let branches = body.insts().filter(|inst| matches!(inst.op, Op::BranchConditional | Op::Switch));
            work.extend(branches.filter_map(|inst| inst.args.first()));
        }
    }
    let mut precise = FxHashSet::default();
    while let Some(id) = work.pop() {
        if precise.insert(id) {
            work.extend(sources.0.get(&id).into_iter().flatten());
        }
    }
    precise.extend(module.decorated(Decoration::NoContraction));
    precise
}
