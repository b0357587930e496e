//! Says what to install if z3 is missing, which would otherwise show only as an error of the linker.

use std::path::Path;
use std::process::Command;

/// z3-sys looks for the library in this folder too.
const OVERRIDE: &str = "Z3_LIBRARY_PATH_OVERRIDE";

fn main() {
    println!("cargo::rerun-if-env-changed={OVERRIDE}");
    let is_known = pkg_config::Config::new()
        .cargo_metadata(false)
        .probe("z3")
        .is_ok();
    if cfg!(target_os = "linux")
        && !is_known
        && std::env::var_os(OVERRIDE).is_none()
        && !linker_finds("libz3.so")
    {
        println!(
            "cargo::error=radsat needs the z3 library, 4.8.12 or later. Install libz3-dev (Debian, Ubuntu), z3-devel \
             (Fedora) or z3 (Arch), or set {OVERRIDE} to the folder that holds libz3.so."
        );
    }
}

fn linker_finds(library: &str) -> bool {
    let answer = Command::new("cc")
        .arg(format!("-print-file-name={library}"))
        .output();
    answer
        .is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_absolute())
}
