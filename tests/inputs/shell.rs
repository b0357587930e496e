//! Pipes, full disks, shared caches, terminals, Make and Ninja.

use crate::folder::Folder;
use crate::{GLSL, LLVM};
use std::process::Stdio;

const COMPILE: &str = "compile a.ll --target tahiti";

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with(&[("a.ll", LLVM)]);
    for arguments in [
        &format!("{COMPILE} --emit asm"),
        "run a.ll --target tahiti",
        "targets",
        "completions zsh",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = folder
            .radsat(arguments)
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status()
            .unwrap();
        assert_eq!(status.code(), Some(0), "{arguments}");
    }
}

#[test]
fn a_failed_write_leaves_every_output_as_it_was() {
    let folder = Folder::with(&[("a.ll", LLVM), ("a.o", "precious")]);
    folder.refuses(&format!("{COMPILE} --report /dev/full"), "/dev/full");
    // No file may pass 512 bytes, and the object does.
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {COMPILE}");
    let output = folder
        .command("sh", "-c")
        .args([&script, env!("CARGO_BIN_EXE_radsat")])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(
        (
            &*folder.text("a.o"),
            std::fs::read_dir(folder.0.path()).unwrap().count()
        ),
        ("precious", 2)
    );
}

#[test]
fn runs_may_share_an_output_and_a_cache_and_a_damaged_cache_proves_nothing() {
    let rules = |rule| format!("radsat-rules 1\n{rule}");
    let folder = Folder::with(&[
        ("a.ll", LLVM),
        ("a.rules", &rules("rule: (eq (shl ?a 1) 0x12345) => 0")),
    ]);
    let start = |arguments: &str| {
        folder
            .radsat(arguments)
            .env("RADSAT_CACHE", "cache")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let command = format!("{COMPILE} --rules a.rules");
    assert!(
        [0; 4]
            .map(|_| start(&command))
            .iter_mut()
            .all(|run| run.wait().unwrap().success())
    );
    let (whole, proofs) = (
        folder.read("a.o"),
        radsat_corpus::files(&folder.path("cache/proofs")),
    );
    let records = Vec::from_iter(proofs.iter().map(|path| std::fs::read(path).unwrap()));
    assert!(!records.is_empty());
    for damage in [&b""[..], &records[0][..10], b"proved\n"] {
        proofs
            .iter()
            .for_each(|path| std::fs::write(path, damage).unwrap());
        assert!(start(&command).wait().unwrap().success() && folder.read("a.o") == whole);
        assert_eq!(
            std::fs::read(&proofs[0]).unwrap(),
            records[0],
            "the proof was not made again"
        );
    }
    folder.write("a.rules", rules("rule: (eq (shl ?a 1) 0x12346) => 0"));
    assert_eq!(start(&command).wait().unwrap().code(), Some(1));
}

#[test]
fn colour_needs_a_terminal_or_a_request_and_yields_to_no_color() {
    let folder = Folder::with(&[]);
    let is_coloured = |settings: &[&str]| {
        let mut command = folder.radsat(COMPILE);
        command
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .envs(settings.iter().map(|name| (name, "1")));
        command.output().unwrap().stderr.contains(&0x1b)
    };
    let settings: [&[&str]; 3] = [&[], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]];
    assert_eq!(settings.map(is_coloured), [false, true, false]);
}

#[test]
fn every_listed_chip_is_taken_and_every_command_has_an_example() {
    let folder = Folder::with(&[("a.ll", "define amdgpu_vs void @main() { ret void }")]);
    let (chips, script) = (folder.ok("targets"), folder.ok("completions bash"));
    for chip in chips
        .lines()
        .skip(1)
        .filter_map(|line| line.split(' ').next())
    {
        folder.ok(&format!("compile a.ll --target {chip} -O1"));
        assert!(script.contains(chip));
    }
    folder.write("radsat.bash", script);
    folder.tool("bash", "-n radsat.bash");
    let help = folder.ok("--help");
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    for command in listed.filter(|command| !["help", "targets"].contains(command)) {
        assert!(
            folder
                .ok(&format!("{command} --help"))
                .contains("Examples:"),
            "{command}"
        );
    }
}

#[cfg(feature = "glsl")]
#[test_with::executable("make", "ninja")]
#[test]
fn make_and_ninja_rebuild_when_an_include_or_a_model_changes() {
    use std::time::{Duration, SystemTime};
    let radsat = format!(
        "{} compile a.frag --target cypress --cost top.toml --depfile a.d",
        env!("CARGO_BIN_EXE_radsat")
    );
    for tool in ["make", "ninja"] {
        let folder = Folder::with(&[
            (
                "a.frag",
                "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"my $ #1.h\"\n",
            ),
            ("my $ #1.h", GLSL.split_once('\n').unwrap().1),
            ("top.toml", "schema = 1\nextends = 'base.toml'"),
            ("base.toml", "schema = 1\nextends = 'size'"),
            ("Makefile", &format!("a.o:\n\t{radsat}\n-include a.d\n")),
            (
                "build.ninja",
                &format!("rule r\n  command = {radsat}\n  depfile = a.d\nbuild a.o: r\n"),
            ),
        ]);
        let compiles = || folder.tool(tool, "a.o").contains("proved");
        assert_eq!([compiles(), compiles()], [true, false], "{tool}");
        for name in ["my $ #1.h", "base.toml"] {
            let date = |time| {
                std::fs::File::open(folder.path(name))
                    .unwrap()
                    .set_modified(time)
                    .unwrap()
            };
            date(SystemTime::now() + Duration::from_secs(60));
            assert!(compiles(), "{tool}, {name}");
            date(SystemTime::now() - Duration::from_secs(60));
            assert!(!compiles(), "{tool}, {name}");
        }
        folder.refuses(
            "compile a.frag --target cypress --cost top.toml -o base.toml",
            "is an input",
        );
    }
}
