//! Why a log could not be read.

use std::io;
use std::path::{Path, PathBuf};

/// The result of reading a log.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a log could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// On which file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The path names something that cannot be read twice.
    #[error("{} is {kind}, not a log file", path.display())]
    NotAFile {
        /// The path.
        path: PathBuf,
        /// What it is instead, such as "a folder".
        kind: &'static str,
    },
    /// A search pattern is malformed or too large.
    #[error("bad pattern: {0}")]
    Pattern(String),
    /// A range of lines is malformed.
    #[error("bad range: {0}")]
    Span(&'static str),
    /// The log shrank after it was opened. Open it again.
    #[error("{} was truncated while it was being read", path.display())]
    Truncated {
        /// The log.
        path: PathBuf,
    },
    /// A stored file was written by a later release.
    #[error("{} has format version {version}, which is newer than this program", path.display())]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// Its version.
        version: u32,
    },
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}
