//! How a job is doing.

use std::time::SystemTime;

/// Whether a job's command runs, or how it ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It has not ended.
    Running,
    /// It exited with this code. As in a shell, 126 and 127 may mean that it could not be started.
    Exited(i32),
    /// This signal ended it.
    Signalled(i32),
    /// It was ended on request, whatever code it then exited with.
    Killed,
    /// Its supervisor was killed or the machine restarted, so the outcome is unknown.
    Lost,
}

impl State {
    /// The code that a shell would report, if there is one. A killed job has that of SIGTERM.
    pub fn exit_code(self) -> Option<i32> {
        match self {
            Self::Exited(code) => Some(code),
            Self::Signalled(signal) => Some(128 + signal),
            Self::Killed => Some(143),
            Self::Running | Self::Lost => None,
        }
    }
}

/// Processes that outlive a job's command, as after a trailing `&`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    /// There are none, or the command has not ended.
    None,
    /// Some run, and may add to the log.
    Writing,
    /// Some run, but have closed the job's output.
    Quiet,
    /// Some ran when the supervisor last looked, and it is gone.
    Unwatched,
}

/// Output that could not be written to the log.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Loss {
    /// How much.
    pub bytes: u64,
    /// The system's reason, such as a full disk.
    pub cause: String,
}

/// What is known of a job at one moment.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The state of its command. Once that has ended, all that it wrote is in the log.
    pub state: State,
    /// When the command ended.
    pub ended: Option<SystemTime>,
    /// What the command left behind.
    pub leftovers: Leftovers,
    /// How many bytes the cap has dropped from the middle of the log.
    pub dropped: u64,
    /// What is missing from the log for any other reason.
    pub loss: Option<Loss>,
}

impl Status {
    pub(super) fn new(state: State, ended: Option<SystemTime>) -> Self {
        Self { state, ended, leftovers: Leftovers::None, dropped: 0, loss: None }
    }

    /// Whether the log may still grow.
    pub fn is_writing(&self) -> bool {
        self.state == State::Running || self.leftovers == Leftovers::Writing
    }

    /// Whether any of the job's processes is known to run.
    pub fn is_active(&self) -> bool {
        self.is_writing() || self.leftovers == Leftovers::Quiet
    }
}
