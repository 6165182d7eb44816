//! An overnight loop that runs a coding agent, commits each good step and rolls back each bad one.
//!
//! A [`Session`] is a run that holds its work tree. It asks a [`Runner`] for turns, reports to a
//! [`Ui`] and is steered through a [`Control`]. A [`Store`] keeps each [`Run`], and lists,
//! restores and prunes them. [`Host::land`] brings a run onto its base branch.
//!
//! ```no_run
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
//! # Ok::<(), zzz_core::Error>(())
//! ```
//!
//! The loop starts `git`, version 2.36 or newer, from `PATH`.

mod config;
mod control;
mod error;
mod exec;
mod files;
mod git;
mod host;
mod land;
mod metric;
mod restore;
mod rules;
mod runner;
mod session;
mod store;
mod tasks;
mod text;
mod threads;
mod tree;
mod ui;

pub use config::{Config, Mode};
pub use control::Control;
pub use error::{Error, Refusal, RefusalKind, Result};
pub use git::Repository;
pub use host::{Host, Launcher, Supervisor};
pub use land::{Landed, Landing};
pub use metric::{Goal, Metric, Scores};
pub use restore::{AttemptId, Restored};
pub use runner::{Ending, Reply, Runner, Turn};
pub use session::{Plan, Session};
pub use store::{
    Iteration, Listing, Outcome, PruneOptions, Pruned, Run, Status, Store, Tokens, notes_tail,
};
pub use tasks::{Task, TaskState};
pub use text::{CommitMessage, Marker};
pub use ui::{Event, Phase, Ui};
