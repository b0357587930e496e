//! The other compiler.

use super::{SourceFile, Store, output_within};
use crate::count::{Counts, family};
use crate::results::Attempt;
use crate::{Digest, FileError};
use radsat_isa::Device;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const LLC_TIMEOUT: Duration = Duration::from_secs(60);

pub enum Baseline {
    Llc {
        program: PathBuf,
        version: String,
    },
    /// Binaries that are named after their sources.
    Folder(PathBuf),
}

impl Baseline {
    pub fn llc(program: &Path) -> Result<Baseline, FileError> {
        let about = output_within(Command::new(program).arg("--version"), LLC_TIMEOUT);
        let about =
            String::from_utf8_lossy(&about.map_err(|reason| FileError::new(program, reason))?)
                .into_owned();
        let version = about
            .split_once("LLVM version ")
            .and_then(|(_, rest)| rest.split_whitespace().next());
        let version = version.filter(|_| about.contains("amdgcn"));
        let version = version
            .ok_or_else(|| FileError::new(program, "it is not an llc with the AMDGPU targets"))?;
        Ok(Baseline::Llc {
            program: program.into(),
            version: version.into(),
        })
    }

    pub fn installed_llc() -> Option<Baseline> {
        ["llc-22", "llc"]
            .into_iter()
            .find_map(|name| Baseline::llc(name.as_ref()).ok())
    }

    pub fn folder(path: &Path) -> Result<Baseline, FileError> {
        let found = std::fs::read_dir(path).and_then(|_| path.canonicalize());
        found
            .map(Baseline::Folder)
            .map_err(|error| FileError::new(path, error))
    }

    pub fn name(&self) -> String {
        match self {
            Baseline::Llc { version, .. } => format!("llc {version}"),
            Baseline::Folder(path) => {
                format!("{}/", path.file_name().unwrap_or_default().display())
            }
        }
    }

    pub fn covers(&self, source: &SourceFile) -> bool {
        match self {
            Baseline::Llc { .. } => source.kind() == "ll" && source.bytes.is_ok(),
            Baseline::Folder(folder) => binary_of(source, folder).is_some(),
        }
    }

    /// `None` if it has nothing for this source.
    pub(super) fn counts(
        &self,
        source: &SourceFile,
        chip: Device,
        store: &Store,
    ) -> Result<Option<Attempt<Counts>>, FileError> {
        let object = match self {
            Baseline::Llc { .. } if !self.covers(source) => None,
            Baseline::Llc { program, version } => {
                let key = Digest::of([
                    version.as_bytes(),
                    chip.name().as_bytes(),
                    source.digest.as_ref(),
                ]);
                let cached = store
                    .recall(&key)
                    .and_then(|binary| store.binary(&binary).ok());
                let (is_new, object) = (
                    cached.is_none(),
                    cached.map_or_else(|| run_llc(program, source, chip), Ok),
                );
                if let (true, Ok(object)) = (is_new, &object) {
                    store.remember(&key, &store.keep_binary(object)?)?;
                }
                Some(object)
            }
            Baseline::Folder(folder) => binary_of(source, folder)
                .map(|path| radsat_ir::file::load(path).map_err(|error| error.to_string())),
        };
        Ok(object.map(|object| object.and_then(|object| family(chip).count(&object)).into()))
    }
}

/// `a.frag.spv` has `a.frag.o`, `a.frag.bin`, or either after its whole name. A GLSL file's extension is its stage, so
/// that stays.
fn binary_of(source: &SourceFile, folder: &Path) -> Option<PathBuf> {
    let whole = folder.join(&source.relative);
    let stem = matches!(source.kind(), "ll" | "spv").then(|| whole.with_extension(""));
    let names = [whole].into_iter().chain(stem).map(PathBuf::into_os_string);
    let candidates =
        names.flat_map(|name| [".o", ".bin"].map(|end| [&*name, end.as_ref()].join("".as_ref())));
    candidates.map(PathBuf::from).find(|path| path.is_file())
}

fn run_llc(program: &Path, source: &SourceFile, chip: Device) -> Result<Vec<u8>, String> {
    let has_triple = source
        .bytes
        .as_ref()
        .is_ok_and(|bytes| String::from_utf8_lossy(bytes).contains("target triple"));
    let mut command = Command::new(program);
    command
        .args((!has_triple).then(|| format!("-mtriple={}", family(chip).triple())))
        .arg(format!("-mcpu={}", chip.name()));
    command
        .args(["-filetype=obj", "-o", "-", "--"])
        .arg(&source.path);
    output_within(&mut command, LLC_TIMEOUT).map_err(|reason| source.relabel(&reason))
}
