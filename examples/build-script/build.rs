//! A `build.rs` that compiles a shader. List `radsat` under `[build-dependencies]`, and embed the code with
//! `include_bytes!(concat!(env!("OUT_DIR"), "/invert.bin"))`.

use radsat::{Emit, Options, Source};
use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    build(
        Path::new("invert.frag"),
        Path::new(&std::env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?),
    )
}

fn build(shader: &Path, out_dir: &Path) -> Result<(), Box<dyn Error>> {
    let mut options = Options::new("rv730");
    options.emit = Emit::Bin;
    // A build script may write only there.
    options.proof_cache = Some(out_dir.join("proofs"));
    let output = radsat::compile(&[Source::load(shader)?], &options)?;
    for path in output
        .dependencies
        .iter()
        .map(|path| path.as_path())
        .chain([shader])
    {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    Ok(std::fs::write(out_dir.join("invert.bin"), output.bytes)?)
}

#[test]
fn the_code_is_right_for_the_shader() -> Result<(), Box<dyn Error>> {
    let (shader, out_dir) = (
        Path::new("examples/build-script/invert.frag"),
        tempfile::tempdir()?,
    );
    build(shader, out_dir.path())?;
    let mut options = Options::new("rv730");
    options.proof_cache = None;
    let report = radsat::check(
        &Source::load(shader)?,
        &Source::load(out_dir.path().join("invert.bin"))?,
        &options,
    )?;
    assert_eq!(report.exit_status(), 0, "{report}");
    Ok(())
}
