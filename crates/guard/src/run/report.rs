//! What a run tells its caller.

use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::{EXIT_BUSY, EXIT_NOT_FOUND};
use crate::Size;
use crate::slots::Slot;

/// Receives events on the thread that runs the command. The watchdog waits while it works.
pub trait Sink {
    /// Takes one event.
    fn event(&mut self, event: Event<'_>);
}

impl<F: FnMut(Event<'_>)> Sink for F {
    fn event(&mut self, event: Event<'_>) {
        self(event);
    }
}

/// Something that happened on the way.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The run has to wait. This comes once.
    Waiting {
        /// What for.
        blocker: Blocker,
        /// For how long at most.
        wait: Duration,
        /// Who holds the slots.
        slots: &'a [Slot],
    },
    /// No slot can be locked, so the run goes ahead without one, still capped.
    NoSlots(&'a io::Error),
    /// systemd is there but did not cap the run, for this reason; the watchdog does.
    NoScope(&'a io::Error),
    /// The command has started.
    Started(&'a Start),
    /// The command has exited with this code, and what it left keeps the slot and the cap, as
    /// [`Options::linger`](super::Options::linger) asks.
    Lingering(u8),
}

/// Why a run cannot start yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    /// Every slot is held.
    Slots,
    /// This many runs came first.
    Queue(usize),
    /// The cap is more than there is room for.
    Memory {
        /// The cap, in bytes.
        cap: u64,
        /// The free bytes that no running build may claim.
        room: u64,
    },
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Slots => f.write_str("every build slot is busy"),
            Self::Queue(ahead) => write!(f, "the queue for a build slot has {ahead} ahead"),
            Self::Memory { cap, room } => write!(
                f,
                "the {} cap needs more memory than the {} MiB that is free and unclaimed",
                Size::Bytes(cap),
                room >> 20
            ),
        }
    }
}

/// What enforces a cap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The kernel, in a scope of the user's systemd.
    Systemd,
    /// This library, by sampling the process tree.
    Watchdog,
    /// Nothing: the process table cannot be read.
    None,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A run as it started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    /// `memcap-<pid>-<n>.scope`, under either backend.
    pub unit: String,
    /// Its label, on one line.
    pub command: String,
    /// Where it runs.
    pub cwd: String,
    /// `None` within another run, or where no slot can be locked.
    pub slot: Option<u32>,
    /// In bytes.
    pub cap: u64,
    /// What enforces the cap.
    pub backend: Backend,
}

/// A process of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// Its id.
    pub pid: i32,
    /// Its name, which is its own choice and may hold anything.
    pub name: String,
    /// Its memory when last seen.
    pub bytes: u64,
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}) {} MiB", self.pid, super::one_line(&self.name, 40), self.bytes >> 20)
    }
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// The command's exit code, or 128 plus its signal. A pipeline may give 0 after a kill.
    pub code: u8,
    /// How long it ran, without the wait.
    pub duration_ms: u64,
    /// The most bytes seen in use; 0 if it ended before the first sample.
    pub peak: u64,
    /// Whom the cap killed.
    pub victims: Vec<Member>,
    /// How many more the kernel killed before a sample had seen them.
    pub unseen_victims: u64,
    /// Who went over the cap but may not be killed, as under sudo.
    pub immune: Vec<Member>,
    /// What still runs: the daemons of a run that ended by itself, or what could not be ended.
    pub left: Vec<Member>,
}

impl Outcome {
    /// How long it ran, without the wait.
    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.duration_ms)
    }

    /// Whether the cap killed anything.
    pub fn hit_cap(&self) -> bool {
        !self.victims.is_empty() || self.unseen_victims > 0
    }

    /// `the 12G cap killed 4711 (cc1plus) 11980 MiB`, if it killed anything.
    pub fn cap_kills(&self, cap: u64) -> Option<String> {
        let mut names: Vec<_> = self.victims.iter().take(5).map(Member::to_string).collect();
        match (self.victims.len() - names.len()) as u64 + self.unseen_victims {
            0 => {}
            more if !names.is_empty() => names.push(format!("and {more} more")),
            unseen => names.push(format!("{unseen} of its processes, too briefly alive to name")),
        }
        self.hit_cap().then(|| format!("the {} cap killed {}", Size::Bytes(cap), names.join(", ")))
    }
}

/// Why the command did not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The wait ran out.
    #[error("{0}")]
    Busy(Blocker),
    /// No wait could make room for the cap.
    #[error("the {} cap is more than the {} MiB of memory here", Size::Bytes(*cap), total >> 20)]
    TooLarge {
        /// The cap, in bytes.
        cap: u64,
        /// The machine's or container's memory.
        total: u64,
    },
    /// No program can run under the cap.
    #[error("a cap of {0} bytes is too small for any program")]
    TooSmall(u64),
    /// It was cancelled, by this signal, while it waited.
    #[error("cancelled while waiting")]
    Cancelled(i32),
    /// The command could not be started.
    #[error("cannot run {program}: {source}")]
    Start {
        /// As it was given.
        program: String,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
    /// The exit code that stands for it.
    pub fn code(&self) -> u8 {
        match self {
            Self::Busy(_) | Self::TooLarge { .. } => EXIT_BUSY,
            Self::TooSmall(_) => 2,
            Self::Cancelled(signal) => signal_code(*signal),
            Self::Start { .. } => EXIT_NOT_FOUND,
        }
    }
}

pub(super) fn signal_code(signal: i32) -> u8 {
    128 | signal as u8
}
