//! Records what a coding agent changes, and undoes it without touching anyone else's work.
//!
//! A [`Store`] holds one workspace's [`Revision`]s, each made of [`Change`]s from one [`FileState`]
//! to another. Record them in a [`Transaction`], or let `capture` find out what a command
//! changed. [`Store::undo`], [`Store::redo`] and [`Store::recover`] write content back and give a
//! [`Report`]. A [`Policy`] keeps the store small.
//!
//! ```
//! use history::{NewChange, NewRevision, Request, Store};
//!
//! # let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let store = Store::open(&state, &project)?;
//! let head = store.head()?;
//! store.write(|tx| -> Result<_, Box<dyn std::error::Error>> {
//!     let request = NewRevision { instructions: "Add a note".into(), ..Default::default() };
//!     let revision = tx.add_revision(&request)?;
//!     let before = tx.save("note.txt")?;
//!     std::fs::write(store.workspace().join("note.txt"), "hello")?;
//!     let after = tx.save("note.txt")?;
//!     let change = NewChange { path: "note.txt".into(), before, after, head, ..Default::default() };
//!     Ok(tx.add_change(revision, &change)?)
//! })?;
//!
//! assert!(store.undo(&Request::default())?.is_complete());
//! assert!(!store.workspace().join("note.txt").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Inside a repository, undo starts `git` from `PATH`, and only reads with it.
//!
//! The default feature `capture` adds the module of that name, and with it gix and rayon. Undo is
//! guarded in the same way without it.

#[cfg(feature = "capture")]
pub mod capture;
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
pub use store::{
    Cleared, Compaction, Damage, Filter, Gap, Packed, Policy, Store, Transaction, Verification,
};
pub use undo::{
    Action, AuditEntry, Effect, FileReport, Outcome, Reason, Recovery, Report, Request,
};
