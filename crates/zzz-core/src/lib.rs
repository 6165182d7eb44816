//! An overnight loop that runs a coding agent, commits each good step and rolls back each bad one.
//!
//! A [`Session`] is a run that holds its work tree. It asks a [`Runner`] for turns, reports to a
//! [`Ui`] and is steered through a [`Control`]. A [`Store`] keeps each [`Run`], and lists,
//! restores and prunes them. [`Host::land`] brings a run onto its base branch.
//!
//! ```no_run
//! # #[cfg(feature = "git")] {
//! use zzz_core::{Ending, Host, Plan, Reply, Session, Store, Turn};
//!
//! let host = Host::new(Store::new("/var/lib/my-agent/zzz")?);
//! let session = Session::start(host, Plan::new("raise test coverage", "."))?;
//! let mut agent = |turn: Turn<'_>| {
//!     // Give `turn.prompt` to a model and let it work in `turn.dir`.
//!     Reply::from(Ending::Finished("test: cover the parser".into()))
//! };
//! let run = session.drive(&mut agent, &mut ());
//! println!("{:?}, with {} commits on {}", run.status, run.commits.len(), run.branch);
//! # }
//! # Ok::<(), zzz_core::Error>(())
//! ```
//!
//! The loop starts `git`, version 2.36 or newer, from `PATH`.
//!
//! Without the default feature `git` the crate has no gix, and nothing that works in a repository.
//! What is left reads and steers stored runs, and has the settings, [`Marker`], [`CommitMessage`]
//! and [`Task`].
#![cfg_attr(not(feature = "git"), allow(dead_code, unused_imports, reason = "the loop uses them"))]

mod config;
mod control;
mod error;
mod exec;
mod files;
#[cfg(feature = "git")]
mod git;
#[cfg(feature = "git")]
mod host;
#[cfg(feature = "git")]
mod land;
mod metric;
#[cfg(feature = "git")]
mod restore;
mod rules;
mod runner;
#[cfg(feature = "git")]
mod session;
mod store;
mod tasks;
mod text;
mod threads;
#[cfg(feature = "git")]
mod tree;
mod ui;

pub use config::{Config, Mode};
pub use control::Control;
pub use error::{Error, Refusal, RefusalKind, Result};
#[cfg(feature = "git")]
pub use git::Repository;
#[cfg(feature = "git")]
pub use host::{Host, Launcher, Supervisor};
#[cfg(feature = "git")]
pub use land::{Landed, Landing};
pub use metric::{Goal, Metric, Scores};
#[cfg(feature = "git")]
pub use restore::{AttemptId, Restored};
pub use runner::{Ending, Reply, Runner, Turn};
#[cfg(feature = "git")]
pub use session::{Plan, Session};
pub use store::{Iteration, Listing, Outcome, Run, Status, Store, Tokens, Unreadable, notes_tail};
#[cfg(feature = "git")]
pub use store::{PruneOptions, Pruned};
pub use tasks::{Task, TaskState};
pub use text::{CommitMessage, Marker};
pub use ui::{Event, Phase, Ui};
