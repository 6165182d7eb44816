//! The library's errors in the program's words.

use std::error::Error as _;
use std::fmt;

use bee::failure::Failure;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A [`Failure`] that the library's errors convert to.
pub struct Error(Failure);

impl From<history::Error> for Error {
    fn from(error: history::Error) -> Self {
        use history::Error::{
            Damaged, Database, HugeFolder, NewerFormat, NoRevision, NotAProject, NotRecorded,
            NothingToUndo,
        };
        let message = with_causes(&error);
        Self(match error {
            NoRevision(_) | NotRecorded(_) => {
                Failure::new(message).hint("`beehist log` lists what is recorded")
            }
            NothingToUndo => Failure::new(message).hint(
                "see `beehist log`; a revision marked uncertain is undone only by its number",
            ),
            Damaged(_) | Database(_) => Failure::new(message).hint(
                "it is under ~/.bee or $BEE_HOME; if that can be written to, try `beehist verify`",
            ),
            NewerFormat { .. } => Failure::new(message).hint("upgrade beehist"),
            NotAProject { .. } => Failure::usage(message).hint("start in a project's own folder"),
            HugeFolder { .. } => Failure::usage(message).hint(
                "start in a project's own folder, or raise the settings \
                 max-copied-files and max-copied-size",
            ),
            _ => Failure::new(message),
        })
    }
}

pub fn with_causes(error: &history::Error) -> String {
    match error.source() {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self(failure)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
