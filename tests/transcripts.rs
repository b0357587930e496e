//! Runs the commands that the manual shows, page by page, in a folder that looks like a clone.
//!
//! - A block whose fence names a file, as `toml mine.toml` does, is written to that file.
//! - In a `console` block each command must print what follows it.
//! - In an `sh` block each `radsat` command must exit with 0, or as its comment says.

mod folder;

use folder::Folder;
use itertools::Itertools;
use std::path::Path;

/// The first words of the lines that are run in an `sh` block. The others build radsat, or need a game or Mesa.
const PROGRAMS: [&str; 2] = ["radsat", "clang-22"];

/// What makes the commands of an `sh` block quick, or fills in a reader's blank.
const SUBSTITUTIONS: [(&str, &str); 7] = [
    // `fit` needs more binaries than two.
    (
        "bench corpus/shaders --target cypress --simulate --out run",
        "bench -O1 corpus/shaders --target cypress --simulate --out run",
    ),
    ("bench corpus/shaders", "bench two-shaders"),
    ("--seeds 5", "--seeds 1"),
    ("--time-limit 3600", "--time-limit 1"),
    ("--time-limit 600", "--time-limit 1"),
    ("prove -v", "prove -v --only highest-bit"),
    (":LINE", ":9"),
];

/// The files that a reader would bring, each with the one of the repository that stands in for it.
const STAND_INS: [(&str, &str); 9] = [
    ("two-shaders/foliage.vert", "corpus/shaders/foliage.vert"),
    ("two-shaders/yuv.frag", "corpus/shaders/yuv.frag"),
    ("hot.ll", "corpus/driver-ir/yuv.frag.ll"),
    ("kernel.cl", "tests/data/kernels.cl"),
    ("nir_opt_algebraic.py", "tests/data/audit/rules.py"),
    ("patched.py", "tests/data/audit/rules.py"),
    ("patterns.td", "tests/data/audit/patterns.td"),
    ("crt-geom.slang", "tests/wiiu/cases/tint.slang"),
    ("shaders/tint.slang", "tests/wiiu/cases/tint.slang"),
];

fn clone() -> Folder {
    let folder = Folder::with(&[("crt-geom.slangp", "shaders = 1\nshader0 = crt-geom.slang")]);
    for name in ["corpus", "examples", "tests"] {
        std::os::unix::fs::symlink(std::path::absolute(name).unwrap(), folder.path(name)).unwrap();
    }
    for (name, stand_in) in STAND_INS {
        folder.write(name, std::fs::read(stand_in).unwrap());
    }
    folder
}

/// The exit status, and standard output followed by standard error.
fn shell(folder: &Folder, line: &str) -> (i32, String) {
    let built = Path::new(env!("CARGO_BIN_EXE_radsat")).parent().unwrap();
    let path = format!("{}:{}", built.display(), std::env::var("PATH").unwrap());
    let mut command = folder.command("sh", "-c");
    let output = command.arg(line).env("PATH", path).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

/// A line of `...` matches any number of lines.
fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match expected.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

/// Returns how many commands it has run, as the next two do.
fn run_transcript(body: &str, folder: &Folder) -> usize {
    let (body, mut status) = (format!("\n{body}"), 0);
    let steps = body.split("\n$ ").skip(1).collect_vec();
    for step in &steps {
        let lines = step.lines().collect_vec();
        let printed;
        (status, printed) = shell(folder, &format!("(exit {status}); {}", lines[0]));
        assert!(
            matches(&lines[1..], &printed.lines().collect_vec()),
            "$ {step}\nprinted:\n{printed}"
        );
    }
    steps.len()
}

fn run_script(body: &str, folder: &Folder) -> usize {
    let script = (SUBSTITUTIONS.iter()).fold(body.replace("\\\n", ""), |script, (long, short)| {
        script.replace(long, short)
    });
    let is_run = |line: &&str| {
        line.split(' ')
            .next()
            .is_some_and(|it| PROGRAMS.contains(&it))
    };
    let lines = script.lines().filter(is_run).collect_vec();
    for line in &lines {
        let (status, printed) = shell(folder, line);
        let expected = i32::from(line.contains("exits with 1"));
        assert_eq!(status, expected, "$ {line}\nprinted:\n{printed}");
    }
    lines.len()
}

fn run_page(page: &Path, folder: &Folder) -> usize {
    let page = std::fs::read_to_string(page).unwrap();
    let run_block = |block: &str| {
        let (fence, body) = block.split_once('\n').unwrap();
        match fence.split(' ').collect_vec()[..] {
            ["console"] => return run_transcript(body, folder),
            ["sh"] => return run_script(body, folder),
            [language, name] if language != "diff" => folder.write(name, body),
            _ => {}
        }
        0
    };
    page.split("```").skip(1).step_by(2).map(run_block).sum()
}

#[test]
fn the_readme_prints_and_draws_what_it_shows() {
    let folder = clone();
    assert_eq!(run_page(Path::new("README.md"), &folder), 4);
    assert_eq!(
        folder.text("schedule.svg"),
        include_str!("../docs/pictures/schedule.svg")
    );
}

#[test_with::executable("llc-22", "clang-22", "llvm-tblgen-22")]
#[test]
fn the_manuals_commands_do_what_it_says() {
    let run = |page: &Path| {
        let folder = clone();
        let dump = "llvm-tblgen-22 --dump-json patterns.td -o amdgpu.json";
        assert_eq!(shell(&folder, dump).0, 0);
        run_page(page, &folder)
    };
    let files = radsat_corpus::files(Path::new("docs"));
    let pages = files.iter().filter(|path| path.is_file());
    assert!(pages.map(|page| run(page)).sum::<usize>() >= 50);
}
