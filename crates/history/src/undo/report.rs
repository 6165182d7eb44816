//! What to undo, and what came of it.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Loss, RevisionId};

/// An undo or a redo. The default takes the whole of the newest revision.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Without one, an undo takes the newest revision in effect, and a redo the one undone last.
    pub revision: Option<RevisionId>,
    /// Only these files, and the files below these folders: relative to the workspace, or absolute.
    pub paths: Vec<PathBuf>,
    /// In a file that was edited since, change only the revision's own lines.
    pub merge: bool,
    /// Report what would happen, and change nothing.
    pub dry_run: bool,
    /// Who asks, for the audit record.
    pub caller: String,
}

/// A request to bring back a file, or the files below a folder.
#[derive(Clone, Debug, Default)]
pub struct Recovery {
    /// Relative to the workspace, or absolute.
    pub path: PathBuf,
    /// The revision to take the content from. Without one, the newest that has any.
    pub revision: Option<RevisionId>,
    /// Also replace a file that was edited or committed since. It is saved first.
    pub force: bool,
    /// Report what would happen, and change nothing.
    pub dry_run: bool,
    /// Who asks, for the audit record.
    pub caller: String,
}

/// A way of writing recorded content back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// [`Store::undo`](crate::Store::undo).
    Undo,
    /// [`Store::redo`](crate::Store::redo).
    Redo,
    /// [`Store::recover`](crate::Store::recover).
    Recover,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Undo => "undo",
            Self::Redo => "redo",
            Self::Recover => "recover",
        })
    }
}

/// What an undo, a redo or a recovery did, or would do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Which of them it was.
    pub action: Action,
    /// The revision whose content was written back.
    pub revision: RevisionId,
    /// Each file, in order of path.
    pub files: Vec<FileReport>,
    /// How many of the revision's changes a limit had removed, and so were not looked at.
    pub dropped: u32,
    /// The revision that records a recovery. Undoing it takes the recovery back.
    pub recorded: Option<RevisionId>,
}

impl Report {
    /// Whether all that was asked for was done.
    pub fn is_complete(&self) -> bool {
        self.dropped == 0 && self.files.iter().all(|file| file.outcome.reason().is_none())
    }
}

/// What happened to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileReport {
    /// Relative to the workspace, unless it lies outside.
    pub path: PathBuf,
    /// What was done, or why not.
    pub outcome: Outcome,
}

/// What was done to a file, or why not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// All of its changes were dealt with.
    Done(Effect),
    /// Some of its changes were dealt with, up to one that could not be.
    Partly(Effect, Reason),
    /// It was left as it is.
    Skipped(Reason),
}

impl Outcome {
    /// What was done.
    pub fn effect(&self) -> Option<Effect> {
        match self {
            Self::Done(effect) | Self::Partly(effect, _) => Some(*effect),
            Self::Skipped(_) => None,
        }
    }

    /// Why something was not done.
    pub fn reason(&self) -> Option<&Reason> {
        match self {
            Self::Partly(_, reason) | Self::Skipped(reason) => Some(reason),
            Self::Done(_) => None,
        }
    }
}

/// What was done to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Recorded content was written.
    Restored,
    /// It was deleted.
    Removed,
    /// Only the revision's lines were changed.
    Merged,
    /// It was as wanted already.
    Unchanged,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Restored => "restored",
            Self::Removed => "removed",
            Self::Merged => "merged",
            Self::Unchanged => "unchanged",
        })
    }
}

/// Why a file was left alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Its content, mode or kind is no longer what was recorded. A merge may still work.
    #[error("it was edited since")]
    Edited,
    /// It was recorded as present, and is gone.
    #[error("it was deleted since")]
    Deleted,
    /// It was recorded as absent, and is there.
    #[error("it was created again since")]
    Recreated,
    /// The change is in git, and is now superseded.
    #[error("the change was committed")]
    Committed,
    /// A later edit touches the same lines.
    #[error("a later edit conflicts with the change")]
    Conflict,
    /// It was edited since, and is binary, a link, or too large to merge.
    #[error("it was edited since and cannot be merged by lines")]
    Unmergeable,
    /// A folder with files stands in its place, or a file or link in place of one of its folders.
    #[error("another file, folder or link is in the way")]
    Obstructed,
    /// The store never had a copy.
    #[error("not recoverable: {0}")]
    Unrecoverable(Loss),
    /// The store's copy does not match its hash.
    #[error("the stored copy is damaged")]
    Damaged,
    /// The call was killed, and git had moved to another commit before it could be finished.
    #[error("the call was interrupted, and another commit is checked out now")]
    Interrupted,
    /// The system refused, with this message.
    #[error("{0}")]
    Failed(String),
}

impl Reason {
    /// A name for scripts, which will not change.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Edited => "edited",
            Self::Deleted => "deleted",
            Self::Recreated => "recreated",
            Self::Committed => "committed",
            Self::Conflict => "conflict",
            Self::Unmergeable => "unmergeable",
            Self::Obstructed => "obstructed",
            Self::Unrecoverable(_) => "unrecoverable",
            Self::Damaged => "damaged",
            Self::Interrupted => "interrupted",
            Self::Failed(_) => "failed",
        }
    }
}
