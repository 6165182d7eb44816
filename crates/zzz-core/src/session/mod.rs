//! A run from its start or resume to its end.

mod commands;
mod drive;
mod iteration;
mod resume;
mod start;
mod turn;

use crate::error::{IoContext, Result};

use crate::git::{Oversight, Repository};
use crate::store::{Journal, Lock};
use crate::threads::Ticker;
use crate::tree::{Protection, WorkTree};
use crate::{Config, Control, Host, Run};

pub use start::Plan;

/// A run that has passed its preconditions and holds its work tree.
///
/// Make one with [`start`](Self::start) or [`resume`](Self::resume), then [`drive`](Self::drive)
/// it. Dropped before that, it is like a run that was killed.
pub struct Session {
    host: Host,
    run: Run,
    tree: WorkTree,
    journal: Journal,
    protection: Protection,
    remote: Option<String>,
    control: Control,
    /// What happened before there was a [`Ui`](crate::Ui) to tell.
    notices: Vec<String>,
    /// Set when the tree may hold a half-done iteration: when the run was last known to be alive.
    killed_at: Option<std::time::SystemTime>,
    _held: (Ticker, [Lock; 2]),
}

impl Session {
    /// The run as it stands.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The handle that steers this run.
    pub fn control(&self) -> Control {
        self.control.keep_notes_in(self.host.store.inbox(&self.run.id));
        self.control.clone()
    }
}

/// Checks that commits can be made and sent as configured. Returns the remote, if pushing.
fn ensure_can_commit(
    repo: &Repository,
    config: &Config,
    branch: &str,
    at: gix::ObjectId,
) -> Result<Option<String>> {
    repo.ensure_identity()?;
    if config.sign {
        repo.ensure_can_sign(at)?;
    }
    config.push.then(|| repo.push_remote(branch)).transpose()
}

impl Host {
    pub(crate) fn supervise(
        &self,
        mut repo: Repository,
        run: &str,
        config: &Config,
    ) -> Result<Repository> {
        let launcher = self.supervisor.launcher(run).at("supervise commands in", repo.root())?;
        repo.git.oversight =
            Oversight { launcher, timeout: config.timeout, control: Control::default() };
        Ok(repo)
    }

    pub(crate) fn tree_dir(&self, run: &str) -> std::path::PathBuf {
        self.store.run_dir(run).join("tree")
    }
}
