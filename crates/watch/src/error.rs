//! What ends a watch, and what it survives.

use std::io;
use std::path::{Path, PathBuf};

/// The result of anything that can stop a watch.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tree cannot be watched, or no longer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The root is missing, or is no folder.
    #[error("cannot open the folder {}: {source}", path.display())]
    Root {
        /// The root.
        path: PathBuf,
        /// What is wrong with it.
        source: io::Error,
    },
    /// Another watcher has this folder, one above it or one below it.
    #[error("{} is already watched, as a whole or in part", path.display())]
    AlreadyWatched {
        /// The folder that both would cover.
        path: PathBuf,
    },
    /// The state cannot be kept, so nothing could be promised to run only once.
    #[error("cannot {action} {}: {source}", path.display())]
    State {
        /// What was tried.
        action: &'static str,
        /// On which file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A stored file is of a newer format.
    #[error("{} has format version {version}, which needs a newer program", path.display())]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// Its version.
        version: u64,
    },
}

/// Something that went wrong with one path, while the rest goes on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{}: {trouble}", path.display())]
pub struct Warning {
    /// Relative to the root, if it lies below it.
    pub path: PathBuf,
    /// What happened.
    pub trouble: Trouble,
}

/// What a [`Warning`] is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Trouble {
    /// The file is larger than this many bytes.
    #[error("not scanned: it is larger than the size limit of {}", in_units(*.0))]
    TooLarge(u64),
    /// The file or folder cannot be read.
    #[error("not scanned: {0}")]
    Unreadable(String),
    /// A marker has run, and stays in the file.
    #[error("a marker has run and will not run again, but cannot be removed: {0}")]
    NotCleared(String),
    /// A marker's removal was cut short, and cannot be ended yet.
    #[error("may be half written, and will be mended at the next start: {0}")]
    NotMended(String),
    /// A save has crossed a marker's removal, so the file may lack something. This file beside it
    /// has the other version.
    #[error("was saved in the middle of a marker's removal; compare it with {}", .0.display())]
    Rescued(PathBuf),
    /// A save has crossed a marker's removal, and could not be kept beside the file either.
    #[error("save it again: the last save crossed a marker's removal, and cannot be kept: {0}")]
    SaveLost(String),
    /// What looks like a marker on this line is not one, and the file ends in mid-construct.
    #[error("a string or comment is never closed, which may hide a marker on line {0}")]
    Unclosed(usize),
    /// The log lacks a row.
    #[error("a request was not logged: {0}")]
    NotLogged(String),
}

fn in_units(bytes: u64) -> String {
    match bytes.trailing_zeros() {
        20.. => format!("{} MiB", bytes >> 20),
        10.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}

pub(crate) trait IoContext<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn at(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::State { action, path: path.into(), source: source.into() })
    }
}
