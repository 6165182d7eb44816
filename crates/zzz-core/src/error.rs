//! Why a run could not start or go on.

use std::io;
use std::path::{Path, PathBuf};

/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault that zzz cannot work around. An agent's failure is an outcome, not an `Error`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A precondition does not hold.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A program, usually git, failed.
    #[error("`{command}` failed in {}: {message}", dir.display())]
    Command {
        /// The program and its subcommand.
        command: String,
        /// Where it ran.
        dir: PathBuf,
        /// What it printed.
        message: String,
    },
    /// A file operation failed.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file or program.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// Stored data does not parse.
    #[error("{} is damaged: {message}", path.display())]
    Damaged {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        message: String,
    },
    /// A later release wrote this run.
    #[error("{} has format version {version}, newer than this zzz reads; upgrade zzz", path.display())]
    NewerFormat {
        /// The run's `meta.json`.
        path: PathBuf,
        /// The version that it carries.
        version: u32,
    },
    /// There is no room to save work.
    #[error("no space left on the disk that holds {}", .0.display())]
    DiskFull(PathBuf),
    /// A landing met a conflict or failed its check.
    #[error("nothing was landed: {0}")]
    NotLanded(String),
    /// A landing could neither go on nor be undone.
    #[error("{0}\nthe landing is cut off; landing again finishes or undoes it")]
    LandingCutOff(Box<Error>),
    /// A rollback did not leave the tree clean. Everything it touched was saved first.
    #[error("the rollback left changes in the work tree ({0}); is another program writing there?")]
    StillDirty(String),
}

/// A precondition that does not hold, with what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    /// Which precondition.
    pub kind: RefusalKind,
    /// What is wrong, for a person.
    pub reason: String,
    /// What to do next.
    pub remedy: String,
}

/// The preconditions that zzz checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefusalKind {
    /// git is not installed.
    NoGit,
    /// The folder is not in a git work tree.
    NotARepository,
    /// The work tree has uncommitted changes or a half-done operation.
    DirtyTree,
    /// The repository has no commit.
    NoCommit,
    /// git does not know who commits.
    NoIdentity,
    /// There is no branch to commit to.
    NoBranch,
    /// There is no remote to push to.
    NoRemote,
    /// git cannot sign without asking.
    CannotSign,
    /// Another run holds the work tree or the run.
    Busy,
    /// The run or attempt does not exist.
    NotFound,
    /// The run has used up one of its limits.
    LimitReached,
    /// A setting is not valid.
    BadSetting,
}

impl RefusalKind {
    pub(crate) fn error(self, reason: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error::Refused(Refusal { kind: self, reason: reason.into(), remedy: remedy.into() })
    }
}

impl Error {
    pub(crate) fn damaged(path: &Path, message: impl std::fmt::Display) -> Self {
        Self::Damaged { path: path.to_owned(), message: message.to_string() }
    }
}

pub(crate) trait IoContext<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn at(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.to_owned(), cause: cause.into() })
    }
}
