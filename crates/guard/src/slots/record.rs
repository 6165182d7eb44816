//! What is written beside a slot's lock.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Size;
use crate::run::Backend;

/// Who holds a slot or waits for one, in memcap's format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holder {
    /// The process to signal in order to end the run.
    pub pid: u32,
    /// The agent's session, or nothing.
    pub session: String,
    /// Where the command runs.
    pub cwd: String,
    /// The command, on one line of at most 140 characters.
    pub cmd: String,
    /// The cap, such as `12G`.
    pub max: String,
    /// When it took the slot or joined the queue, in whole seconds.
    pub since: Timestamp,
}

impl Holder {
    /// The cap in bytes, on a machine that has `total`.
    pub fn cap(&self, total: u64) -> Option<u64> {
        self.max.parse::<Size>().ok().map(|max| max.of(total))
    }
}

/// What a holder says of its run as it goes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Live {
    pub(crate) version: u32,
    pub(crate) pid: u32,
    /// The pid and start of a process whose every descendant belongs to the run.
    pub(crate) root: Option<(i32, u64)>,
    /// The run's name, which is also that of its scope.
    pub unit: String,
    /// What enforces the cap.
    pub backend: Backend,
    /// Bytes in use, with shared pages counted once.
    pub used: u64,
    /// The most that was seen in use.
    pub peak: u64,
}

impl Live {
    pub(crate) const VERSION: u32 = 1;

    /// A killed run may leave this behind, and memcap does not replace it.
    pub(super) fn is(&self, holder: &Holder) -> bool {
        self.version == Self::VERSION && self.pid == holder.pid
    }
}
