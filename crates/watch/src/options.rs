//! What to watch, and how.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::{Clock, Scanner, SystemClock};

/// The settings of a [`Watcher`](crate::Watcher) or a [`survey`](crate::survey).
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The folder to watch.
    pub root: PathBuf,
    /// Where the ledger, the log and the locks are kept. All trees may share one such folder,
    /// which must lie outside them.
    pub state: PathBuf,
    /// The languages and the token.
    pub scanner: Scanner,
    /// The ignore file that git uses unless `core.excludesFile` names one: `~/.config/git/ignore`.
    pub user_ignore: Option<PathBuf>,
    /// A larger file is reported instead of read. 32 MiB.
    pub max_file_size: u64,
    /// How changes are noticed.
    pub mode: Mode,
    /// The pause between two polls, also after native events have failed. 500 ms.
    pub poll_interval: Duration,
    /// How long a marker that does not end in its token must stand unchanged. 2 s.
    pub settle: Duration,
    /// A marker that appears while the handler runs may be the handler's own. Those that appear
    /// during an ordinary request all run. Of those that appear during these, and so on, this many
    /// run and the rest are held. 10.
    pub max_follow_ups: u32,
    /// The time.
    pub clock: Arc<dyn Clock>,
}

/// How a watcher notices changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// By the system's file events, or by polling if they fail.
    Native,
    /// By polling, which also works on network and container mounts.
    Poll,
    /// It handles the markers that are there, and ends.
    Once,
}

impl Options {
    /// The defaults.
    pub fn new(root: impl Into<PathBuf>, state: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            state: state.into(),
            scanner: Scanner::default(),
            user_ignore: None,
            max_file_size: 32 << 20,
            mode: Mode::Native,
            poll_interval: Duration::from_millis(500),
            settle: Duration::from_secs(2),
            max_follow_ups: 10,
            clock: Arc::new(SystemClock),
        }
    }
}
