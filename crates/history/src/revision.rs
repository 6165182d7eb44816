//! Revisions, and the changes that they are made of.

use std::fmt;
use std::num::ParseIntError;
use std::ops::Deref;
use std::path::PathBuf;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::FileState;

/// Names a revision. Ids count up from 1 and are never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RevisionId(pub i64);

impl fmt::Display for RevisionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for RevisionId {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// Names a change. A later change has a greater id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ChangeId(pub i64);

/// A revision to record: one request to an agent, or one command.
#[derive(Clone, Debug, Default)]
pub struct NewRevision {
    /// The caller's own name for the request. Recording a key again gives the revision that has it.
    pub key: Option<String>,
    /// What was asked.
    pub instructions: String,
    /// The program that did the work, such as `claude`.
    pub agent: Option<String>,
    /// The agent's session.
    pub session: Option<String>,
    /// The model that did the work.
    pub model: Option<String>,
    /// Its changes may be someone else's. It is undone only when asked for by its id.
    pub uncertain: bool,
    /// What was said.
    pub transcript: Transcript,
}

/// A recorded revision, without the bulky parts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revision {
    /// Its name.
    pub id: RevisionId,
    /// When it was begun.
    pub time: Timestamp,
    /// What was asked.
    pub instructions: String,
    /// The program that did the work.
    pub agent: Option<String>,
    /// The agent's session.
    pub session: Option<String>,
    /// The model that did the work.
    pub model: Option<String>,
    /// See [`NewRevision::uncertain`].
    pub uncertain: bool,
    /// Whether it still has its conversation.
    pub tier: Tier,
    /// Its changes, by status.
    pub counts: Counts,
}

/// How many of a revision's changes have each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// See [`Status::Active`].
    pub active: u32,
    /// See [`Status::Reverted`].
    pub reverted: u32,
    /// See [`Status::Restored`].
    pub restored: u32,
    /// See [`Status::Superseded`].
    pub superseded: u32,
    /// Changes that a limit has removed from the store. They are not part of the total.
    pub dropped: u32,
}

impl Counts {
    /// All changes in the store.
    pub fn total(&self) -> u32 {
        self.in_effect() + self.reverted + self.superseded
    }

    /// The changes that an undo would try to take back.
    pub fn in_effect(&self) -> u32 {
        self.active + self.restored
    }

    /// One status for the whole revision: the first of active, restored, reverted and superseded
    /// that it has.
    pub fn status(&self) -> Status {
        match self {
            Self { active: 0, restored: 1.., .. } => Status::Restored,
            Self { active: 0, reverted: 1.., .. } => Status::Reverted,
            Self { active: 0, superseded: 1.., .. } => Status::Superseded,
            _ => Status::Active,
        }
    }
}

/// How much of a revision compaction has kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Everything.
    Hot,
    /// Everything but the conversation.
    Warm,
}

/// What was said in a revision.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Transcript {
    /// The agent's last word.
    pub response: String,
    /// Every message. Empty once the revision is warm.
    pub conversation: Vec<Message>,
}

/// One message of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    /// `user`, `assistant`, `tool` or the like.
    pub role: String,
    /// The text.
    pub content: String,
    /// The model's reasoning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// The call that this message answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    /// The calls that this message makes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
}

/// A model's call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The id that the answer refers to.
    pub id: String,
    /// The tool.
    pub name: String,
    /// Its arguments, as the model wrote them.
    pub arguments: String,
}

/// A change to record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NewChange {
    /// The file, relative to the workspace or absolute. One outside the workspace is recorded
    /// without content.
    pub path: PathBuf,
    /// What was there.
    pub before: FileState,
    /// What is there now.
    pub after: FileState,
    /// What made the change: a tool's name, or a command line.
    pub description: String,
    /// A remark of the caller's.
    pub note: Option<String>,
    /// The prompt that led to it, where that is not the revision's instructions.
    pub prompt: Option<String>,
    /// The full message that the model was sent.
    pub message: Option<String>,
    /// The model that made it, where that is not the revision's.
    pub model: Option<String>,
    /// The content must never be shown to an agent, as for a file that git ignores.
    pub private: bool,
    /// The commit that was checked out before the change: see [`Store::head`](crate::Store::head).
    /// A change that reaches any other commit is superseded. Where git itself threw work away, give
    /// the commit that it ended on.
    pub head: Option<String>,
    /// How many of the folders above the file, counted from it, are new. Undo removes those once
    /// they are empty.
    pub new_folders: u32,
}

/// A recorded change to one file. It names its contents and does not hold them.
///
/// It dereferences to what was [recorded](NewChange): `change.path`, `change.before` and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Its name.
    pub id: ChangeId,
    /// The revision that it is part of.
    pub revision: RevisionId,
    /// When it was recorded.
    pub time: Timestamp,
    /// Whether it is in effect.
    pub status: Status,
    /// What was recorded, with the path relative to the workspace unless it lies outside.
    pub recorded: NewChange,
}

impl Deref for Change {
    type Target = NewChange;

    fn deref(&self) -> &NewChange {
        &self.recorded
    }
}

impl Change {
    /// Why the change cannot be undone, if the store lacks one of its sides.
    pub fn loss(&self) -> Option<crate::Loss> {
        self.before.loss().or(self.after.loss())
    }

    /// Whether `next` began where this change ended, with no one else's edit between them.
    pub fn leads_to(&self, next: &Self) -> bool {
        self.path == next.path && self.after == next.before
    }

    /// Sorts `changes`, which are oldest first, by path, and makes each file's one wherever nobody
    /// else's edit lies between them. What ends as it began is left out.
    pub fn joined(mut changes: Vec<Self>) -> Vec<Self> {
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        changes.dedup_by(|next, run| {
            let continues = run.leads_to(next);
            if continues {
                run.recorded.after = next.after.clone();
                run.recorded.private |= next.private;
            }
            continues
        });
        changes.retain(|change| change.before != change.after || change.loss().is_some());
        changes
    }
}

/// Where a change stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// As recorded.
    Active,
    /// Undone.
    Reverted,
    /// Undone, then redone.
    Restored,
    /// Committed to git, and no longer this store's to undo.
    Superseded,
}

impl Status {
    /// Whether an undo would try to take the change back.
    pub fn in_effect(self) -> bool {
        matches!(self, Self::Active | Self::Restored)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Active => "active",
            Self::Reverted => "reverted",
            Self::Restored => "restored",
            Self::Superseded => "superseded",
        })
    }
}
