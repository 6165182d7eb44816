//! The owner's side of the keeper.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, kill_process, waitid};

use super::family::Family;
use super::marker::{self, Mark};
use super::{keep, os, spawn};

/// Longer than a working keeper takes to end everything.
const STOP_LIMIT: Duration = Duration::from_secs(5);

/// Starts commands so that nothing they start outlives them, or this program.
///
/// The keeper is this executable again, run as a wrapper with the command's streams and exit
/// status. It ends all its descendants when the command exits, when it is told to stop, or when
/// this program dies.
#[derive(Clone, Debug)]
pub struct Keeper {
    executable: PathBuf,
    name: String,
    mark: Mark,
}

impl Keeper {
    /// `tag` names the job across restarts, for [`end_orphans`](Self::end_orphans).
    pub fn new(tag: &str) -> io::Result<Self> {
        let own = os::process(std::process::id().cast_signed())
            .ok_or_else(|| io::Error::other("cannot read the process table; is /proc mounted?"))?;
        Ok(Self {
            executable: os::executable()?,
            name: marker::name(tag),
            mark: Mark { owner: own.id, keeper: None },
        })
    }

    /// The arguments to put before a command. This process must spawn the result itself, with no
    /// shell in between, and should give it a new session.
    pub fn prefix(&self) -> Vec<OsString> {
        let (name, mark) = self.marker();
        vec![(&self.executable).into(), keep::VERB.into(), name, mark]
    }

    /// The variable by which [`end_orphans`](Self::end_orphans) finds a process. Commands behind
    /// the prefix get it anyway.
    pub fn marker(&self) -> (OsString, OsString) {
        ((&self.name).into(), self.mark.to_string().into())
    }

    /// Ends the processes left by dead programs that had the same tag, and counts them.
    pub fn end_orphans(&self) -> usize {
        let orphaned = |mark: Mark| !mark.owner.is_running();
        let family = Family { marked: Some((&self.name, &orphaned)), ..Family::default() };
        family.end(|none_found| none_found)
    }

    /// Starts a keeper in a new session. `configure` adds the command, as arguments, and its
    /// environment and streams.
    pub(crate) fn spawn(&self, configure: impl FnOnce(&mut Command)) -> io::Result<Kept> {
        let mut command = spawn::command(&self.executable);
        command.args(&self.prefix()[1..]);
        spawn::in_new_session(&mut command);
        configure(&mut command);
        Ok(Kept { child: command.spawn()?, keeper: self.clone(), reaped: false })
    }
}

/// A command running under a keeper. Dropping it ends the command.
#[derive(Debug)]
pub(crate) struct Kept {
    child: Child,
    keeper: Keeper,
    reaped: bool,
}

impl Kept {
    pub fn has_exited(&self) -> bool {
        !matches!(self.peek(WaitIdOptions::NOHANG), Ok(None))
    }

    /// Ends the command if it still runs. `idle` passes a few milliseconds between looks.
    pub fn stop(&mut self, mut idle: impl FnMut()) -> io::Result<ExitStatus> {
        let _ = kill_process(self.pid(), Signal::TERM);
        let _ = kill_process(self.pid(), Signal::CONT);
        let start = Instant::now();
        while !self.has_exited() && start.elapsed() < STOP_LIMIT {
            idle();
        }
        let _ = kill_process(self.pid(), Signal::KILL);
        self.wait()
    }

    /// Waits for the keeper, and does its job if it may have been killed.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.reaped = true;
        let status = self.peek(WaitIdOptions::empty())?;
        if status.is_some_and(|status| !status.exited()) {
            // The keeper is not reaped yet, so no stranger can have its pid as a session id.
            let session = Some(self.pid().as_raw_pid());
            let owner = self.keeper.mark.owner;
            let same_command = |mark: Mark| mark.owner == owner && mark.keeper == session;
            let family =
                Family { parent: None, session, marked: Some((&self.keeper.name, &same_command)) };
            family.end(|none_found| none_found);
        }
        self.child.wait()
    }

    fn peek(&self, options: WaitIdOptions) -> rustix::io::Result<Option<WaitIdStatus>> {
        let options = options | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        retry_on_intr(|| waitid(WaitId::Pid(self.pid()), options))
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if !self.reaped {
            let _ = self.stop(|| std::thread::sleep(Duration::from_millis(1)));
        }
    }
}
