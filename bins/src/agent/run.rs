//! Supervising the process of one turn.

use std::io;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use jiff::SignedDuration;

use super::pipes::{Pipes, Source};
use super::{Report, Turn};

/// The longest wait between looks at the clock and at cancellation.
const TICK: Duration = Duration::from_millis(50);
/// How long an agent that has given its result may take to exit.
const EXIT_GRACE: Duration = Duration::from_secs(5);
/// Enough reads to empty the largest pipe. Past that, the writer is no process of the turn.
const LAST_READS: usize = 32;

/// Variables that would point the agent's git at another repository, as inside a git hook.
const GIT_LOCATION: [&str; 12] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Nobody is there to close an editor or answer a prompt.
const UNATTENDED: [(&str, &str); 7] = [
    ("GCM_INTERACTIVE", "never"),
    ("GIT_ASKPASS", ""),
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS_REQUIRE", "never"),
];

/// Makes sense of an agent's output.
pub(super) trait Reader {
    fn read(&mut self, source: Source, bytes: &[u8]);
    fn phase(&self) -> Phase;
    fn report(self, exit: Exit) -> Report;
}

/// Where the output so far leaves the turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Working,
    /// The result is in, and only the exit is missing.
    Concluded,
    /// Letting it go on would waste time or money.
    Hopeless,
}

/// Why the process ended.
pub(super) enum Exit {
    Itself(ExitStatus),
    /// Stopped because of its [`Phase`].
    Dismissed,
    TimedOut(String),
    Cancelled,
}

pub(super) fn supervise(
    argv: &[String],
    env: &[(&str, String)],
    turn: &Turn<'_>,
    mut reader: impl Reader,
) -> io::Result<Report> {
    let configure = |command: &mut Command| {
        command.args(argv).current_dir(turn.dir);
        for name in GIT_LOCATION {
            command.env_remove(name);
        }
        // Some CLIs take their project from PWD, not from the working directory.
        match std::path::absolute(turn.dir) {
            Ok(dir) => command.env("PWD", dir),
            Err(_) => command.env_remove("PWD"),
        };
        command.envs(UNATTENDED).envs(env.iter().cloned());
        command.envs(turn.env.iter().cloned());
    };
    let exit = watch(configure, turn, &mut reader)?;
    Ok(reader.report(exit))
}

fn watch(
    configure: impl FnOnce(&mut Command),
    turn: &Turn<'_>,
    reader: &mut impl Reader,
) -> io::Result<Exit> {
    if (turn.cancelled)() {
        return Ok(Exit::Cancelled);
    }
    let (mut pipes, connect) = Pipes::open(turn.prompt.as_bytes())?;
    let mut agent = turn.keeper.spawn(|command| {
        configure(command);
        connect(command);
    })?;
    let mut clock = Clock::start();
    let exit = loop {
        let heard = pipes.pump(TICK, |source, bytes| reader.read(source, bytes));
        // The keeper holds both outputs open, so their end is its exit, with no delay.
        if pipes.are_closed() || agent.has_exited() {
            break Exit::Itself(agent.wait()?);
        }
        if let Some(exit) = clock.reason_to_stop(turn, heard, reader.phase()) {
            // Its last words are dropped: an agent that is told to stop may claim anything.
            agent.stop(|| _ = pipes.pump(Duration::from_millis(2), |_, _| ()))?;
            return Ok(exit);
        }
    };
    for _ in 0..LAST_READS {
        if !pipes.pump(Duration::ZERO, |source, bytes| reader.read(source, bytes)) {
            break;
        }
    }
    Ok(exit)
}

struct Clock {
    started: Instant,
    last_heard: Instant,
    concluded: Option<Instant>,
}

impl Clock {
    fn start() -> Self {
        Self { started: Instant::now(), last_heard: Instant::now(), concluded: None }
    }

    fn reason_to_stop(&mut self, turn: &Turn<'_>, heard: bool, phase: Phase) -> Option<Exit> {
        let now = Instant::now();
        if heard {
            self.last_heard = now;
        }
        self.concluded = (phase == Phase::Concluded).then(|| self.concluded.unwrap_or(now));
        let past = |since: Instant, limit: Option<Duration>| {
            SignedDuration::try_from(limit.filter(|&limit| now - since >= limit)?).ok()
        };
        if (turn.cancelled)() {
            Some(Exit::Cancelled)
        } else if phase == Phase::Hopeless
            || self.concluded.is_some_and(|at| now - at >= EXIT_GRACE)
        {
            Some(Exit::Dismissed)
        } else if let Some(limit) = past(self.started, turn.timeout) {
            Some(Exit::TimedOut(format!("the agent timed out after {limit:#} (--timeout)")))
        } else {
            let limit = past(self.last_heard, turn.idle_timeout)?;
            let cause =
                format!("the agent timed out: idle, with no output for {limit:#} (--idle-timeout)");
            Some(Exit::TimedOut(cause))
        }
    }
}
