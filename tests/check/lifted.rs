//! A lifted function is a program in its own right: interpreted, it does what the simulator does with the bytes.

use crate::{compiled, options, program, programs};
use radsat_corpus::{Comparison, Tolerance, compare, compare_si};
use radsat_ir::world::{Fill, World};
use radsat_ir::{Function, Input};
use radsat_isa::{Chip, Target, elf, si};
use radsat_verify::lift::{self, Hints};

fn read(name: &str, chip: &str) -> Function {
    let mut units = radsat::internal::read(&program(name), &options(chip)).unwrap();
    units.remove(0).function
}

/// Lanes with small words, which keep loops short, and with distinct ids.
fn worlds(name: &str, source: &Function) -> impl Iterator<Item = World> {
    let fill = if name.ends_with(".ll") {
        Fill::Small
    } else {
        Fill::Colours
    };
    (0..4).map(move |seed| {
        let mut world = World::new(seed, 4, fill);
        let ids = [
            Input::Vector(0),
            Input::Register {
                index: 0,
                channel: 0,
            },
        ];
        for (lane, id) in itertools::iproduct!(0..4, ids).filter(|_| fill == Fill::Small) {
            world.set_input(lane, id, lane as u32);
        }
        world.prepare(source);
        world
    })
}

#[test]
fn a_lifted_r600_function_does_what_its_bytes_do() {
    let chip = Chip::named("redwood").unwrap();
    for name in programs() {
        let source = read(name, "redwood");
        let binary = elf::read(&compiled(&program(name), "redwood"))
            .unwrap()
            .0
            .remove(0);
        let listing = lift::r600::Listing::decode(&binary, Target::new(chip), &source).unwrap();
        let lifted = lift::r600::lift(&listing, &Hints::default(), &mut |_| false).unwrap();
        for world in worlds(name, &source) {
            let found = compare(&lifted.function, &binary, chip, &world, Tolerance::Bits);
            assert_eq!(found, Comparison::Agrees, "{name}");
        }
    }
}

#[test]
fn a_lifted_southern_islands_function_does_what_its_bytes_do() {
    let chip = si::Chip::named("tahiti").unwrap();
    // An image's number of address words is not in the bytes.
    for name in programs().into_iter().filter(|&name| name != "cutout.frag") {
        let (source, mut options) = (read(name, "tahiti"), options("tahiti"));
        options.emit = radsat::Emit::Bin;
        let code = radsat::compile(&[program(name)], &options).unwrap().bytes;
        let binary = si::object::Binary {
            code,
            ..Default::default()
        };
        let listing =
            lift::si::Listing::new(&binary, si::decode(&binary.code).unwrap(), &source).unwrap();
        let lifted = lift::si::lift(&listing, None, &mut |_| false).unwrap();
        for world in worlds(name, &source) {
            let found = compare_si(&lifted.function, &binary, chip, &world, Tolerance::Bits);
            assert_eq!(found, Comparison::Agrees, "{name}");
        }
    }
}
