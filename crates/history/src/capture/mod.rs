//! Recording what an agent's tools change, from one look before each call and one after.
//!
//! A [`Recorder`] keeps all its state in the [`Store`](crate::Store), so each step may be taken by
//! another process.
//!
//! ```
//! use history::Store;
//! use history::capture::{Call, Limits, Recorder, Scope, Session};
//!
//! # let (folder, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let store = Store::open(&folder, &project)?;
//! let recorder = Recorder::new(&store, Limits::default());
//! let session = Session { id: "chat-1".into(), ..Session::default() };
//! let call = Call { id: "call-1".into(), description: "./configure".into(), scope: Scope::Tree };
//!
//! recorder.begin_turn(&session, "Set the project up")?;
//! recorder.before(&session, &call)?;
//! std::fs::write(project.path().join("Makefile"), "all:\n")?;
//! assert_eq!(recorder.after(&session, &call)?.changes, 1);
//! recorder.end_turn(&session, "Done.")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blame;
mod calls;
mod changes;
mod glance;
mod item;
mod journal;
mod limits;
mod locks;
mod recorder;
mod repo;
mod rules;
mod scan;
mod secrets;
mod snapshot;
mod stamp;
mod tables;
mod turns;
mod undone;
mod workspace;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::limits::Limits;
pub use self::recorder::{Recorder, Running};
pub use self::secrets::Secrets;
pub use self::workspace::Workspace;
use crate::RevisionId;

/// One conversation with an agent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    /// Tells it from every other session in the workspace.
    pub id: String,
    /// The program, such as `claude`.
    pub agent: Option<String>,
    /// The model, where it is known.
    pub model: Option<String>,
}

/// One use of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The same before and after it, and unlike that of the session's other open calls.
    pub id: String,
    /// The command line, or the tool's name.
    pub description: String,
    /// What it may change.
    pub scope: Scope,
}

/// What a call may change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Anything, as a shell command may.
    Tree,
    /// These files, relative to the workspace or absolute. Of one outside it, no content is read.
    Paths(Vec<PathBuf>),
}

/// What a step of the [`Recorder`] recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Captured {
    /// The revision that has the changes. `None` if nothing changed.
    pub revision: Option<RevisionId>,
    /// How many changes the step added.
    pub changes: usize,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// What a look at the workspace found beside its files.
#[derive(Default)]
struct Sight {
    checkouts: Vec<repo::Checkout>,
    warnings: Vec<String>,
}
