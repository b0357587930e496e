//! What was released keeps working.
//!
//! The folder `a217bb8` is named for the released commit. Its `commands.txt` has an exit status and a command on each
//! line, and its other files are those commands' inputs and what that commit wrote for them. None may ever be edited.

mod api;
#[path = "../folder/mod.rs"]
mod folder;

use folder::Folder;
use serde_json::Value;
use std::path::{Path, PathBuf};

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/a217bb8");

/// Each file's place in the folder, and its bytes.
fn released_files() -> Vec<(PathBuf, Vec<u8>)> {
    let read = |path: PathBuf| {
        (
            path.strip_prefix(RELEASED).unwrap().into(),
            std::fs::read(&path).unwrap(),
        )
    };
    let paths = walkdir::WalkDir::new(RELEASED)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).map(read).collect()
}

/// A field of the released data that today's lacks, or has with another type. Values may change, as code gets better.
fn lost_field(released: &Value, today: &Value) -> Option<String> {
    match (released, today) {
        (Value::Object(fields), Value::Object(_)) => fields.iter().find_map(|(name, field)| {
            let lost = today
                .get(name)
                .map_or(Some(String::new()), |own| lost_field(field, own))?;
            Some(format!(".{name}{lost}"))
        }),
        (Value::Array(items), Value::Array(own)) => items.iter().find_map(|item| {
            let losses: Option<Vec<String>> = own.iter().map(|own| lost_field(item, own)).collect();
            Some(format!("[]{}", losses?.pop().unwrap_or_default()))
        }),
        _ => (std::mem::discriminant(released) != std::mem::discriminant(today)).then(String::new),
    }
}

fn assert_keeps_its_form(name: &Path, released: &[u8], today: &[u8]) {
    match name.extension().and_then(|extension| extension.to_str()) {
        // Its keys are the names of an e-graph's nodes, and `extract` shows that it opens.
        _ if name == "egraph.json" || name == "extracted.json" => {}
        Some("json") => {
            let [released, today] =
                [released, today].map(|bytes| serde_json::from_slice::<Value>(bytes).unwrap());
            assert_eq!(lost_field(&released, &today), None, "{}", name.display());
        }
        Some("csv") => {
            let [released, today] = [released, today]
                .map(|bytes| str::from_utf8(bytes).unwrap().lines().next().unwrap());
            assert!(
                released
                    .split(',')
                    .all(|column| today.split(',').any(|own| own == column)),
                "{today}"
            );
        }
        _ => {}
    }
}

/// Each command starts from the released files, so it reads what the release wrote.
#[cfg(feature = "glsl")]
#[test]
fn the_released_commands_read_its_files_and_write_all_their_fields() {
    let files = released_files();
    for line in include_str!("a217bb8/commands.txt").lines() {
        let folder = Folder::with(&[]);
        files
            .iter()
            .for_each(|(name, bytes)| folder.write(name.to_str().unwrap(), bytes));
        let (status, command) = line.split_once(' ').unwrap();
        let (arguments, redirected) = command
            .split_once(" > ")
            .map_or((command, None), |(rest, file)| (rest, Some(file)));
        let output = folder.radsat(arguments).output().unwrap();
        assert_eq!(
            output.status.code(),
            status.parse().ok(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        redirected.inspect(|file| folder.write(file, &output.stdout));
        for (name, released) in files
            .iter()
            .filter(|file| folder.0.path().join(&file.0).exists())
        {
            assert_keeps_its_form(name, released, &folder.read(name.to_str().unwrap()));
        }
    }
}

#[test]
fn a_released_binary_runs_as_it_did() {
    let folder = Folder::with(&[]);
    released_files()
        .iter()
        .for_each(|(name, bytes)| folder.write(name.to_str().unwrap(), bytes));
    let runs = [
        ("run add.o --inputs inputs.json --lanes 1", "outcome.json"),
        ("run add-si.o --lanes 1 --seed 3", "outcome-si.json"),
    ];
    for (command, outcome) in runs {
        let today: Value = serde_json::from_str(&folder.ok(command)).unwrap();
        assert_eq!(today["memory"], folder.json(outcome)["memory"]);
        assert_eq!(today["memory"].as_array().map(Vec::len), Some(1));
    }
}

#[test]
fn every_released_flag_is_still_offered() {
    for line in include_str!("a217bb8/flags.txt").lines() {
        let (command, flags) = line.split_once(' ').unwrap();
        let help = Folder::with(&[]).ok(&format!("{command} --help"));
        let offered: Vec<&str> = help
            .split([' ', ',', '\n'])
            .map(|word| word.trim_end_matches('.'))
            .collect();
        flags
            .split(' ')
            .for_each(|flag| assert!(offered.contains(&flag), "{command} {flag}"));
    }
}

#[test]
fn a_lost_or_retyped_field_is_noticed() {
    use serde_json::json;
    let released = json!({"functions": [{"cost": 8, "name": "main"}]});
    assert_eq!(
        lost_field(
            &released,
            &json!({"functions": [{"cost": 7, "name": "f", "time": 1}]})
        ),
        None
    );
    assert_eq!(
        lost_field(&released, &json!({"functions": [{"name": "main"}]})).unwrap(),
        ".functions[].cost"
    );
    assert_eq!(
        lost_field(
            &released,
            &json!({"functions": [{"cost": "8", "name": "f"}]})
        )
        .unwrap(),
        ".functions[].cost"
    );
    assert_eq!(
        lost_field(&released, &json!({"functions": []})).unwrap(),
        ".functions[]"
    );
}
