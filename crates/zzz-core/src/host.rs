//! What the embedding program provides: storage, time and the supervision of processes.

use std::ffi::OsString;
use std::io;
use std::sync::Arc;

use jiff::Timestamp;

use crate::Store;

/// The surroundings of a run.
#[derive(Clone)]
pub struct Host {
    /// Where runs are kept.
    pub store: Store,
    /// The wall clock.
    pub clock: Arc<dyn Fn() -> Timestamp + Send + Sync>,
    /// Follows the processes that checks, hooks and pushes start.
    pub supervisor: Arc<dyn Supervisor>,
}

impl Host {
    /// A host with the system's clock, which ends each command's process group.
    pub fn new(store: Store) -> Self {
        Self { store, clock: Arc::new(Timestamp::now), supervisor: Arc::new(ProcessGroups) }
    }
}

/// Ends processes that leave their process group.
///
/// The loop gives every command a session of its own and ends its process group. Following a
/// process that escapes from it takes a helper process, which only a program can provide.
pub trait Supervisor: Send + Sync {
    /// How to start the commands of this run.
    fn launcher(&self, run: &str) -> io::Result<Launcher>;

    /// Ends what this run left behind when it was killed, and says how many processes that was.
    /// It is called on resume, once the run is known to be down.
    fn end_orphans(&self, run: &str) -> io::Result<usize>;
}

/// How commands are started.
#[derive(Clone, Debug, Default)]
pub struct Launcher {
    /// A wrapper's program and arguments, put before checks, hooks and pushes. SIGTERM tells it
    /// to stop, and it has five seconds.
    pub prefix: Vec<OsString>,
    /// Variables set for every command.
    pub env: Vec<(OsString, OsString)>,
}

struct ProcessGroups;

impl Supervisor for ProcessGroups {
    fn launcher(&self, _: &str) -> io::Result<Launcher> {
        Ok(Launcher::default())
    }

    fn end_orphans(&self, _: &str) -> io::Result<usize> {
        Ok(0)
    }
}
