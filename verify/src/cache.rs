//! Remembers what z3 has proved, by the text of the queries and the solver's version.

use sha2::{Digest, Sha256};
use std::io::Write;
use std::path::PathBuf;

/// A folder with one small file for each proof. It can only save time: a file that is missing, damaged or unwritable
/// means that the proof is made again.
#[derive(Clone, Debug, Default)]
pub struct Cache {
    pub folder: Option<PathBuf>,
}

pub struct Key(String);

impl Key {
    pub fn new<'a>(parts: impl IntoIterator<Item = &'a str>) -> Key {
        let hasher = parts.into_iter().fold(Sha256::new(), |hasher, part| {
            hasher.chain_update(part).chain_update([0])
        });
        Key(format!("{:x}", hasher.finalize()))
    }

    fn record(&self) -> String {
        format!("proved {}\n", self.0)
    }
}

impl Cache {
    pub(crate) fn holds(&self, key: &Key) -> bool {
        self.folder.as_ref().is_some_and(|folder| {
            std::fs::read_to_string(folder.join(&key.0)).is_ok_and(|text| text == key.record())
        })
    }

    pub(crate) fn record(&self, key: &Key) {
        let Some(folder) = &self.folder else { return };
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(key.record().as_bytes())?;
            file.persist(folder.join(&key.0))?;
            Ok(())
        };
        _ = write();
    }
}
