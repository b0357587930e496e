//! A folder of results: its objects and its cache. Each file appears whole or not at all, so a run that is killed
//! loses only what it had not finished.

use crate::results::binary_path;
use crate::{Digest, FileError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    fn entry(&self, key: &Digest) -> PathBuf {
        self.folder.join(format!("cache/{key}.json"))
    }

    /// A damaged entry is as good as none.
    pub(super) fn recall<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.entry(key)).ok()?).ok()
    }

    pub(super) fn remember(&self, key: &Digest, value: &impl Serialize) -> Result<(), FileError> {
        write(
            &self.entry(key),
            &serde_json::to_vec(value).expect("an entry is plain data"),
        )
    }

    pub fn binary(&self, digest: &Digest) -> Result<Vec<u8>, FileError> {
        let path = self.folder.join(binary_path(digest));
        let bytes = std::fs::read(&path).map_err(|error| FileError::new(&path, error))?;
        if Digest::of([&bytes]) == *digest {
            Ok(bytes)
        } else {
            Err(FileError::new(path, "it has been changed"))
        }
    }

    pub fn keep_binary(&self, bytes: &[u8]) -> Result<Digest, FileError> {
        let digest = Digest::of([bytes]);
        write(&self.folder.join(binary_path(&digest)), bytes).map(|()| digest)
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let folder = path.parent().expect("it lies in the store");
    let attempt = || -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        // The default would be a file that only its owner can read.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        Ok(file.persist(path).map(drop)?)
    };
    attempt().map_err(|error| FileError::new(path, error))
}
