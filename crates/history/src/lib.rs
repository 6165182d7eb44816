//! Records what a coding agent changes, and undoes it without touching anyone else's work.

mod diff;
mod error;
mod git;
mod revision;
mod state;
mod store;
mod tree;
mod undo;

pub use diff::{Diff, Hunk, Line, LineKind, Style};
pub use error::{Error, Result};
pub use revision::{
    Change, ChangeId, Counts, Message, NewChange, NewRevision, Revision, RevisionId, Status, Tier,
    ToolCall, Transcript,
};
pub use state::{Blob, FileState, Hash, Loss};
pub use store::{Cleared, Compaction, Damage, Filter, Packed, Policy, Store, Transaction, Verification};
pub use undo::{Action, AuditEntry, Effect, FileReport, Outcome, Reason, Recovery, Report, Request};
