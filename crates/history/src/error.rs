//! What can go wrong.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Hash, RevisionId};

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A call failed as a whole. A file that an undo leaves alone is no error: the report names it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be read or written.
    #[error("cannot {action} {}", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// A reader or writer that the caller passed in failed.
    #[error("cannot copy a file's content")]
    Stream(#[source] io::Error),
    /// The database failed: the disk is full, say, or the file is damaged.
    #[error("the history database failed")]
    Database(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The store was written by a newer release.
    #[error("{} has format {found}, and this release reads only format {supported}", path.display())]
    NewerFormat {
        /// The database.
        path: PathBuf,
        /// Its version.
        found: u32,
        /// The version that this release writes.
        supported: u32,
    },
    /// Stored content is missing, or does not match its hash.
    #[error("the stored content {0} is damaged")]
    Damaged(Hash),
    /// No revision has this id.
    #[error("there is no revision {0}")]
    NoRevision(RevisionId),
    /// Nothing was recorded that the request could apply to.
    #[error("no change to {} is recorded", .0.display())]
    NotRecorded(PathBuf),
    /// No revision has a change that is in effect.
    #[error("there is nothing to undo")]
    NothingToUndo,
    /// No revision has a change that was undone.
    #[error("there is nothing to redo")]
    NothingToRedo,
    /// The path is empty, climbs with `..`, or lies in a `.git` folder.
    #[error("{} is not a file of the workspace", .0.display())]
    BadPath(PathBuf),
    /// Another process has held the store for too long.
    #[error("another process is still using {}", .0.display())]
    Busy(PathBuf),
    /// The folder is the user's home, or one above it.
    #[error("{} is not a project's folder", .0.display())]
    NotAProject(PathBuf),
    /// The folder is no git work tree, and holds more than a snapshot copies.
    #[error("{} is not a git work tree and holds more than {limit}", path.display())]
    HugeFolder {
        /// The folder.
        path: PathBuf,
        /// The limit, in words.
        limit: String,
    },
    /// git could not answer.
    #[error("git {command} failed: {message}")]
    Git {
        /// The subcommand.
        command: String,
        /// What git, or the system, said.
        message: String,
    },
}

impl Error {
    /// For `map_err`: names the action and the path of an I/O failure.
    pub(crate) fn io<E: Into<io::Error>>(
        action: &'static str,
        path: &Path,
    ) -> impl FnOnce(E) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source: source.into() }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        // SQLite has only "disk I/O error" for this.
        if error.sqlite_extended_error_code() == Some(rusqlite::ffi::SQLITE_IOERR_SHMSIZE) {
            return Self::Database("its index cannot grow, as when the disk is full".into());
        }
        Self::Database(error.into())
    }
}
