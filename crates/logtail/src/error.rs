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
    /// The file begins with the byte order mark of UTF-16.
    #[error("{} is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`", path.display())]
    Utf16 {
        /// The file.
        path: PathBuf,
    },
    /// The file's bytes are not its text, so a search would find nothing.
    #[error("{} is compressed; unpack it first", path.display())]
    Compressed {
        /// The file.
        path: PathBuf,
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
