//! Finds the sources in a folder.

use crate::{Digest, FileError};
use itertools::Itertools;
use radsat_ir::file::{GLSL_EXTENSIONS, IR_EXTENSIONS};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct SourceFile {
    pub path: PathBuf,
    /// The path within the folder, and that as text.
    pub relative: PathBuf,
    pub name: String,
    pub bytes: Result<Vec<u8>, String>,
    pub digest: Digest,
}

impl SourceFile {
    fn read(path: &Path, folder: &Path) -> SourceFile {
        // Reading a pipe might never end.
        let is_special = path.metadata().is_ok_and(|found| !found.is_file());
        let read = || radsat_ir::file::load(path).map_err(|error| error.to_string());
        let bytes = if is_special {
            Err("it is not a regular file".into())
        } else {
            read()
        };
        let relative = path.strip_prefix(folder).unwrap_or(path);
        let name = relative.iter().map(text).join("/");
        SourceFile {
            path: path.into(),
            relative: relative.into(),
            name,
            digest: Digest::of(&bytes),
            bytes,
        }
    }

    /// Its extension, which chooses the reader and a GLSL file's stage.
    pub fn kind(&self) -> &'static str {
        kind(&self.path).expect("only sources are listed")
    }

    /// Puts its name for its path in a message, so that results do not depend on where the folder lies.
    pub fn relabel(&self, message: &str) -> String {
        message.replace(&*self.path.to_string_lossy(), &self.name)
    }
}

/// Names that are not UTF-8 must stay distinct.
fn text(name: &OsStr) -> String {
    name.to_str().map_or_else(
        || name.as_encoded_bytes().escape_ascii().to_string(),
        str::to_owned,
    )
}

fn kinds() -> impl Iterator<Item = &'static str> {
    IR_EXTENSIONS.into_iter().chain(GLSL_EXTENSIONS)
}

fn kind(path: &Path) -> Option<&'static str> {
    kinds().find(|kind| {
        path.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case(kind))
    })
}

/// Those of the folders within it too, in order of their names.
pub fn sources(folder: &Path) -> Result<Vec<SourceFile>, FileError> {
    std::fs::read_dir(folder).map_err(|error| FileError::new(folder, error))?;
    let mut found = Vec::new();
    for entry in WalkDir::new(folder) {
        let entry = entry.map_err(|error| FileError::new(folder, error))?;
        if !entry.path().is_dir() && kind(entry.path()).is_some() {
            found.push(SourceFile::read(entry.path(), folder));
        }
    }
    found.sort_by(|a, b| a.name.cmp(&b.name));
    if found.is_empty() {
        return Err(FileError::new(
            folder,
            format!("it holds no file that ends in .{}", kinds().join(", .")),
        ));
    }
    Ok(found)
}
