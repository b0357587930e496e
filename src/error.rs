//! Why a compilation gives no output.

use std::fmt;
use std::path::PathBuf;

/// A file, and a place in it if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    pub file: PathBuf,
    /// Counted from one.
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl Location {
    pub(crate) fn file(file: impl Into<PathBuf>) -> Location {
        Location {
            file: file.into(),
            line: None,
            column: None,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.line
            .into_iter()
            .chain(self.column)
            .try_for_each(|number| write!(f, ":{number}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options are wrong, or do not go together.
    #[error("{0}")]
    Usage(String),
    /// A file is unreadable, malformed, or asks for what the chip or radsat lacks.
    #[error("{location}: {message}")]
    Input { location: Location, message: String },
    /// A rule or a program was shown to be wrong. For the compiler's own output, that is a fault in radsat.
    #[error("{0}")]
    Refuted(String),
    /// A proof was neither found nor refuted.
    #[error("{0}")]
    Undecided(String),
}

impl Error {
    pub(crate) fn input(file: impl Into<PathBuf>, message: impl ToString) -> Error {
        Error::Input {
            location: Location::file(file),
            message: message.to_string(),
        }
    }

    /// The command line's status for it: 1 refuted, 2 bad usage or input, 3 undecided.
    pub fn exit_status(&self) -> u8 {
        match self {
            Error::Refuted(_) => 1,
            Error::Usage(_) | Error::Input { .. } => 2,
            Error::Undecided(_) => 3,
        }
    }
}
