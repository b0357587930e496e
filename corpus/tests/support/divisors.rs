//! Finds the runs that divide an integer by zero, which LLVM leaves undefined.

use radsat_ir::effect::Action;
use radsat_ir::interpret::interpret;
use radsat_ir::program::{Effect, Stmt, StmtId};
use radsat_ir::world::World;
use radsat_ir::{Function, Index, Node, Op, Prim};

/// A function that does the same and then streams out every divisor, if there is any.
fn divisor_probe(function: &Function) -> Option<Function> {
    let divides = |node: &&Node| {
        matches!(
            node.op,
            Op::Prim(Prim::UDiv | Prim::SDiv | Prim::URem | Prim::SRem, _)
        )
    };
    let mut probe = function.clone();
    for (node, offset) in function.terms.nodes().iter().filter(divides).zip(0..) {
        let (action, args) = (Action::Stream { buffer: 0, offset }, vec![node.args[1]]);
        probe.body.push(Stmt::Effect(Effect {
            id: StmtId::new(0),
            action,
            args,
            results: Vec::new(),
            volatile: false,
        }));
    }
    (probe.body.len() > function.body.len()).then_some(probe)
}

fn streams_zero(probe: &Function, mut world: World) -> bool {
    interpret(probe, &mut world).is_ok() && world.outcome.streams.values().any(|&word| word == 0)
}

pub fn without_zero_divisors(
    function: &Function,
    worlds: impl Iterator<Item = World>,
) -> Vec<World> {
    let probe = divisor_probe(function);
    worlds
        .filter(|world| {
            probe
                .as_ref()
                .is_none_or(|probe| !streams_zero(probe, world.clone()))
        })
        .collect()
}
