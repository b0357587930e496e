//! The scripts in `tools/`.

use crate::folder::Folder;
use std::os::unix::fs::PermissionsExt;

fn tool(name: &str) -> String {
    format!("{}/tools/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Runs `tools/setup` with nothing on the path but stand-ins, on a machine that lacks z3. Gives its status and all it said.
fn setup(user: u32, sudo: Option<&str>) -> (Option<i32>, String) {
    let folder = Folder::with(&[]);
    let id = format!("echo {user}");
    let programs = [
        ("id", &*id),
        ("c++", ""),
        ("cargo", ""),
        ("pkg-config", "[ $1 = --version ]"),
        ("apt-get", "echo ran apt-get $*"),
        ("env", "shift; \"$@\""),
    ];
    for (name, script) in programs.into_iter().chain(sudo.map(|it| ("sudo", it))) {
        folder.write(name, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command = folder.command(tool("setup"), "");
    let output = command.env("PATH", folder.0.path()).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code(), said)
}

#[test]
fn setup_installs_what_it_may_and_otherwise_names_the_packages() {
    for (status, said) in [setup(0, None), setup(1000, Some("[ $1 = -n ] || \"$@\""))] {
        assert!(
            status == Some(0) && said.contains("ran apt-get install -y -qq libz3-dev"),
            "{said}"
        );
    }
    for (status, said) in [setup(1000, None), setup(1000, Some("exit 1"))] {
        assert!(
            status == Some(1)
                && said.contains("    apt-get install libz3-dev\n")
                && !said.contains("ran "),
            "{said}"
        );
    }
}

fn figures(folder: &Folder, arguments: &str) -> String {
    let mut command = folder.command(tool("figures"), arguments);
    command.args(["--out", "out", "--radsat", env!("CARGO_BIN_EXE_radsat")]);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test_with::executable("llc-22")]
#[test]
fn the_public_figure_is_what_compare_gives() {
    let folder = Folder::with(&[]);
    let table = figures(&folder, "--every 21");
    let versus = folder.run("compare out/public-pitcairn --json").1;
    let versus = serde_json::Deserializer::from_str(&versus)
        .into_iter()
        .next();
    let versus: serde_json::Value = versus.unwrap().unwrap();
    let time = versus["measures"]["time"]["ratio"]["mean"]
        .as_f64()
        .unwrap();
    assert!(
        table.contains(&format!("| pitcairn | 2 of 2 | 1 | 1 | {time:.3} |")),
        "{table}"
    );
}

#[test]
fn each_shader_has_its_llvm_ir() {
    let names = |paths: Vec<std::path::PathBuf>| {
        let name = |path: &std::path::PathBuf| {
            path.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .replace(".ll", "")
        };
        paths.iter().map(name).collect::<Vec<_>>()
    };
    let ir =
        radsat_corpus::files(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/driver-ir").as_ref());
    assert_eq!(names(ir), names(radsat_corpus::shaders()));
}

#[test]
fn the_studies_give_a_row_for_each_case() {
    let folder = Folder::with(&[("in/a.ll", &crate::chain(2))]);
    let tables = figures(
        &folder,
        "schedule presets --shaders in --seeds 2 --chip cypress",
    );
    for row in [
        "| cypress | `count` | ",
        "| cypress | `fewest` | ",
        "| registers ",
        "| cypress | `size` | ",
    ] {
        assert!(tables.contains(row), "{row}\n{tables}");
    }
    assert!(!tables.contains("none"), "{tables}");
}
