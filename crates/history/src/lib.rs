//! Records what a coding agent changes, and undoes it without touching anyone else's work.

mod error;
mod git;
mod revision;
mod state;
mod store;
mod tree;

pub use error::{Error, Result};
pub use revision::{
    Change, ChangeId, Counts, Message, NewChange, NewRevision, Revision, RevisionId, Status, Tier,
    ToolCall, Transcript,
};
pub use state::{Blob, FileState, Hash, Loss};
pub use store::{Filter, Packed, Store, Transaction};
