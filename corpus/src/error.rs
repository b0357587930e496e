//! What is wrong with a file.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", file.display())]
pub struct FileError {
    pub file: PathBuf,
    /// Counted from one.
    pub line: Option<u32>,
    pub message: String,
}

impl FileError {
    pub fn new(file: impl Into<PathBuf>, message: impl ToString) -> FileError {
        FileError {
            file: file.into(),
            line: None,
            message: message.to_string(),
        }
    }
}
