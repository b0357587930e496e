//! Programs with branches or loops take fewer simulated cycles than the other compiler's, on the same inputs.
//! `RADSAT_EVERY=1` runs every file, and `--nocapture` shows the figures.

#[path = "../corpus/tests/mesa/inputs.rs"]
mod shader_inputs;
#[allow(dead_code, reason = "one domain is enough here")]
#[path = "../corpus/tests/si/inputs.rs"]
mod si_inputs;
#[path = "../corpus/tests/support/mod.rs"]
mod support;

use radsat::internal::{Unit, read};
use radsat::{Options, Source};
use radsat_ir::interpret::interpret;
use radsat_ir::program::Stmt;
use radsat_ir::world::{Fill, World};
use radsat_isa::r600::effects::Bindings;
use radsat_isa::r600::{decode, simulate::simulate};
use radsat_isa::si::simulate::Setting;
use radsat_isa::{elf, si};
use std::path::Path;
use std::process::Command;

const WORLDS: usize = 4;

/// The function and radsat's object, if the source has a branch or a loop.
fn compiled(path: &Path, chip: &str) -> Option<(Unit, Vec<u8>)> {
    let (source, mut options) = (Source::load(path).unwrap(), Options::new(chip));
    options.proof_cache = Some(concat!(env!("CARGO_TARGET_TMPDIR"), "/proofs").into());
    let unit = read(&source, &options).unwrap().remove(0);
    let has_flow = unit
        .function
        .body
        .iter()
        .any(|stmt| !matches!(stmt, Stmt::Effect(_)));
    has_flow.then(|| (unit, radsat::compile(&[source], &options).unwrap().bytes))
}

/// radsat's cycles over the peer's, on the first few worlds in which the source and the peer's code end.
fn ratio(
    unit: &Unit,
    worlds: Vec<World>,
    cycles: impl Fn(usize, World) -> Result<u64, String>,
) -> Option<f64> {
    let ending = worlds
        .into_iter()
        .take(WORLDS)
        .filter(|world| interpret(&unit.function, &mut world.clone()).is_ok());
    let pairs = ending
        .filter_map(|world| Some((cycles(1, world.clone()).ok()?, cycles(0, world).unwrap())));
    let (theirs, ours) = pairs.fold((0, 0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
    (theirs > 0).then(|| ours as f64 / theirs as f64)
}

fn expect_gain(folder: &str, ratio_of: impl Fn(&Path, &str) -> Option<f64>) {
    let folder = support::folder(folder);
    let mut ratios = Vec::new();
    for (place, path) in radsat_corpus::files(&folder).iter().enumerate() {
        let name = path.file_stem().unwrap().to_str().unwrap();
        if let Some(ratio) = support::is_chosen(place, name)
            .then(|| ratio_of(path, name))
            .flatten()
        {
            println!("{name:50} {ratio:.3}");
            ratios.push(ratio);
        }
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let losses = ratios.iter().filter(|&&ratio| ratio > 1.0).count();
    println!(
        "{}: {mean:.3} over {} programs, {losses} of them slower",
        folder.display(),
        ratios.len()
    );
    assert!(mean < 1.0);
}

/// A group and a fetch take eight cycles, and a control-flow instruction four.
#[test_with::path(../shared/corpus)]
#[test]
fn cypress_beats_mesa() {
    let chip = support::chip("cypress");
    expect_gain("shaders/spirv", |path, name| {
        let (unit, ours) = compiled(path, chip.name())?;
        let theirs = std::fs::read(
            path.parent()?
                .with_file_name("peers")
                .join(format!("cypress/{name}.bin")),
        )
        .ok()?;
        let codes = [ours, theirs].map(|bytes| elf::read(&bytes).unwrap().0.remove(0).code);
        ratio(
            &unit,
            shader_inputs::worlds(unit.interface.as_ref()?, 1.0),
            |n, mut world| {
                world.set_bytes(radsat_ir::effect::Space::Table, 0, &codes[n]);
                let program =
                    decode(&codes[n], chip.generation).map_err(|error| error.to_string())?;
                let issued = simulate(&program, chip, Bindings::of(&unit.function), &mut world)
                    .map_err(|it| it.to_string())?;
                Ok(8 * (issued.groups + issued.fetches) + 4 * issued.control_flow)
            },
        )
    });
}

#[test_with::path(../shared/corpus)]
#[test_with::executable("llc-22")]
#[test]
fn pitcairn_beats_llc() {
    let chip = si::Chip::named("pitcairn").unwrap();
    let llc = |arguments: &[&str]| Command::new("llc-22").args(arguments).output();
    expect_gain("shaders/driver-ir", |path, _| {
        let (unit, ours) = compiled(path, chip.name)?;
        let flags = [
            "-amdgpu-atomic-optimizer-strategy=None",
            "-mcpu=pitcairn",
            "-filetype=obj",
            "-o",
            "-",
            path.to_str()?,
        ];
        let binaries = [ours, llc(&flags).unwrap().stdout]
            .map(|bytes| si::object::read(&bytes).unwrap().0.remove(0));
        let domain = si_inputs::Domain::Filled(&[Fill::Colours]);
        ratio(
            &unit,
            si_inputs::worlds(&std::fs::read_to_string(path).ok()?, &unit.function, domain),
            |n, mut world| {
                let setting = Setting::learn(&unit.function, &mut world);
                si::simulate::simulate(&binaries[n], chip, setting, &mut world)
                    .map_err(|error| error.to_string())
            },
        )
    });
}
