//! Inputs to try a binary on.

use crate::foreign::outline::Outline;
use crate::foreign::solver::Suspect;
use itertools::Itertools;
use radsat_ir::effect::{Action, Space};
use radsat_ir::program::{Effect, Stage, Stmt, statements};
use radsat_ir::transfer::Route;
use radsat_ir::world::{Fill, World};
use radsat_ir::{Function, Input, Op, Prim, Term};
use rustc_hash::FxHashSet;

const FILLS: [Fill; 4] = [Fill::Small, Fill::Colours, Fill::Floats, Fill::Mixed];
const SEEDS: u64 = 32;

#[derive(Clone, Copy)]
enum Role {
    Local,
    Low,
    High,
}

fn address_operands(effect: &Effect) -> &'static [Role] {
    match (
        effect.action.access().map(|access| access.space),
        effect.action.transfer().map(|own| own.route),
    ) {
        (Some(Space::Local), _) | (_, Some(Route::Local)) => &[Role::Local],
        (Some(Space::Global), _) => &[Role::Low],
        (_, Some(Route::Global)) => &[Role::Low, Role::High],
        _ => &[],
    }
}

/// The inputs that are added into addresses unscaled, and so are probably pointers.
fn pointers(function: &Function) -> Vec<(Input, Role)> {
    let loops = statements(&function.body).into_iter().filter_map(|stmt| {
        if let Stmt::Loop(own) = stmt {
            Some(own)
        } else {
            None
        }
    });
    let carried = loops.flat_map(|cycle| &cycle.carried).collect_vec();
    let addresses = function.effects().flat_map(|effect| {
        effect
            .args
            .iter()
            .copied()
            .zip(address_operands(effect).iter().copied())
    });
    let (mut work, mut seen, mut found): (Vec<(Term, Role)>, _, _) =
        (addresses.collect(), FxHashSet::default(), Vec::new());
    while let Some((term, role)) = work.pop() {
        let node = &function.terms[term];
        let parts = match node.op {
            _ if !seen.insert(term) => Vec::new(),
            Op::Input(input) => {
                found.push((input.storage().0, role));
                Vec::new()
            }
            Op::Var(var) => carried
                .iter()
                .filter(|own| own.var == var)
                .map(|own| own.first)
                .collect(),
            Op::Prim(Prim::Add | Prim::Or, _) => node.args.to_vec(),
            Op::Prim(Prim::LShr | Prim::And, _) => node.args[..1].to_vec(),
            Op::Prim(Prim::Select, _) => node.args[1..].to_vec(),
            _ => Vec::new(),
        };
        work.extend(parts.into_iter().map(|part| (part, role)));
    }
    found
}

/// Lanes that write memory may race, and a pointer may have to be the same in all, so there is then only one.
fn lanes(function: &Function, seed: u64) -> usize {
    let action = |test: fn(Action) -> bool| function.effects().any(|effect| test(effect.action));
    let has_memory =
        action(|own| own.access().is_some() && !own.only_reads() || own.transfer().is_some());
    // The lanes that fill a quad run only in the simulator, so pixels that may talk to them come in whole quads.
    let is_local = |own: Action| {
        own.transfer()
            .is_some_and(|transfer| transfer.route == Route::Local)
    };
    let talks = action(|own| matches!(own, Action::Swizzle(_)))
        || function.signature.stage == Stage::Pixel && action(is_local);
    if talks || seed >= SEEDS / 2 && !has_memory {
        4
    } else {
        1
    }
}

fn blank(function: &Function, seed: u64) -> World {
    let mut world = World::new(
        seed,
        lanes(function, seed),
        FILLS[seed as usize % FILLS.len()],
    );
    for ((input, role), n) in pointers(function).into_iter().zip(1..) {
        let address = match role {
            Role::Local => 0x8000 + 0x800 * (n % 16),
            Role::Low => 0x10_0000 * (n % 0x800),
            Role::High => 0,
        };
        (0..world.lanes).for_each(|lane| world.set_input(lane, input, address));
    }
    world
}

/// Makes a world one in which the function can be launched, on hardware that behaves as other compilers expect.
fn settled(mut world: World, outline: &Outline) -> World {
    for ((&input, &max), lane) in itertools::iproduct!(&outline.bounds, 0..world.lanes) {
        world.set_input(lane, input, world.input(lane, input) & max);
    }
    if outline.launch.scratch_bytes > 0 {
        world.set_input(0, Input::Scalar(outline.launch.scalars - 1), 0);
    }
    World {
        trusts_peers: true,
        ..world
    }
}

pub fn seeded<'a>(
    function: &'a Function,
    outline: &'a Outline,
) -> impl Iterator<Item = World> + 'a {
    (0..SEEDS).map(move |seed| settled(blank(function, seed), outline))
}

pub fn suspected(function: &Function, outline: &Outline, suspect: &Suspect) -> World {
    let mut world = blank(function, 0);
    suspect
        .memory
        .iter()
        .for_each(|&(space, address, word)| world.set_bytes(space, address, &word.to_le_bytes()));
    for (&(input, word), lane) in itertools::iproduct!(&suspect.inputs, 0..world.lanes) {
        world.set_input(lane, input, word);
    }
    settled(world, outline)
}
