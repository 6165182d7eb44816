//! Watching a command until it and its workers have ended.

use std::collections::HashSet;
use std::io;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, wait, waitpid};

use super::control::{Control, Message};
use super::family::{Family, signal_all};
use super::idleness::Idleness;
use super::meter::{Meter, Reading, member};
use super::report::{Outcome, signal_code};
use super::scope::Scope;
use crate::os::{self, Process};

/// After a kill, how long the command has to say so and end by itself.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// The time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// When to give up on what SIGKILL does not end: another user's process, or one stuck in a driver.
const PATIENCE: Duration = Duration::from_secs(5);

/// What a supervisor tells as it goes.
pub(super) enum Progress {
    /// The bytes in use and their peak, a few times a second.
    Used(u64, u64),
    /// The command has exited with this code, and what it left is still watched.
    Lingering(u8),
}

pub(super) struct Supervisor {
    family: Family,
    scope: Option<Scope>,
    meter: Meter,
    cap: u64,
    outcome: Outcome,
    /// The processes of the last sample, largest first.
    seen: Vec<(Process, u64)>,
    /// Victims take a while to free their memory, which must not cost a second one.
    doomed: HashSet<(i32, u64)>,
    /// The kernel's kills that are accounted for.
    kernel_kills: u64,
}

impl Supervisor {
    pub fn new(family: Family, scope: Option<Scope>, cap: u64, swap: u64) -> Self {
        Self {
            family,
            scope,
            meter: Meter::new(cap, swap),
            cap,
            outcome: Outcome::default(),
            seen: Vec::new(),
            doomed: HashSet::new(),
            kernel_kills: 0,
        }
    }

    /// `group` is the process group that the command started in.
    pub fn run(
        mut self,
        mut child: Child,
        group: i32,
        linger: Option<Duration>,
        control: &Control,
        tell: &mut dyn FnMut(Progress),
    ) -> io::Result<Outcome> {
        let reap_all = self.family.adopts;
        let pid = Pid::from_child(&child);
        let reaper = control.clone();
        // As `Child::wait` does, so that a command that reads a pipe of ours sees its end.
        drop(child.stdin.take());
        if let Err(error) = std::thread::Builder::new().spawn(move || reap(pid, reap_all, &reaper))
        {
            let _ = child.kill().and_then(|()| child.wait());
            end_all(&mut self.family);
            return Err(error);
        }

        let mut next_sample = Instant::now() + self.meter.first_pause();
        let mut next_publish = Instant::now();
        let mut cut_at = None;
        let exited = loop {
            match control.receive(next_sample.saturating_duration_since(Instant::now())) {
                Some(Message::Exited { code, killed }) => break Some((code, killed)),
                Some(Message::Cancel) => break None,
                Some(Message::GroupSignal(_)) if is_in_group(pid, group) => {}
                Some(Message::Signal(signal) | Message::GroupSignal(signal)) => {
                    let _ = Signal::from_named_raw(signal).map(|signal| kill_process(pid, signal));
                }
                None => {}
            }
            let now = Instant::now();
            if now >= next_sample {
                let members = self.family.scan();
                let (used, pause) = self.sample(members);
                next_sample = Instant::now() + pause;
                if now >= next_publish {
                    tell(Progress::Used(used, self.outcome.peak));
                    next_publish = now + Duration::from_millis(200);
                }
            }
            if self.outcome.hit_cap() && now >= *cut_at.get_or_insert(now + LAST_WORDS) {
                break None;
            }
        };

        self.note_kernel_kills(None);
        let (code, killed) = exited.unwrap_or_else(|| self.cut_short(pid, control));
        self.outcome.code = code;
        let is_good =
            |this: &Self| !killed && !this.outcome.hit_cap() && control.stopped_by().is_none();
        if let Some(period) = linger.filter(|_| is_good(&self))
            && self.leftovers().is_some()
        {
            tell(Progress::Lingering(code));
            self.linger(Idleness::new(period), control, tell);
        }
        if !is_good(&self) {
            self.end_workers(exited.is_some());
        }
        self.scope = None;
        let left = self.family.remains().unwrap_or_default();
        if !left.is_empty() {
            self.outcome.left = self.meter.read(left).sizes.iter().map(member).collect();
        }
        Ok(self.outcome)
    }

    /// What the command has left alive. A process that forks and exits can hide from one scan.
    fn leftovers(&mut self) -> Option<Vec<Process>> {
        (0..2).find_map(|_| self.family.remains().filter(|members| !members.is_empty()))
    }

    /// Keeps the leftovers under the cap until they end, rest, hit it or are told to stop.
    fn linger(
        &mut self,
        mut idleness: Idleness,
        control: &Control,
        tell: &mut dyn FnMut(Progress),
    ) {
        let mut cut_at = None;
        while let Some(members) = self.leftovers()
            && !idleness.has_lasted(&members)
            && control.stopped_by().is_none()
        {
            let (used, pause) = self.sample(members);
            tell(Progress::Used(used, self.outcome.peak));
            let now = Instant::now();
            if self.outcome.hit_cap() && now >= *cut_at.get_or_insert(now + LAST_WORDS) {
                break;
            }
            control.receive(pause);
        }
        self.note_kernel_kills(None);
    }

    /// Measures the members, and has the largest killed if they are over the cap.
    fn sample(&mut self, mut members: Vec<Process>) -> (u64, Duration) {
        members.retain(|process| !self.doomed.contains(&(process.pid, process.started)));
        let Reading { used, sizes, pause } = self.meter.read(members);
        self.outcome.peak = self.outcome.peak.max(used);
        self.note_kernel_kills(Some(&sizes));
        // The watchdog stands behind a scope too, for a process that has moved itself out.
        let limit = if self.scope.is_some() { self.cap + self.cap / 8 } else { self.cap };
        let mut remaining = used;
        for victim in &sizes {
            if remaining <= limit {
                break;
            }
            remaining = remaining.saturating_sub(victim.1);
            match os::signal(&victim.0, Signal::KILL).map_err(|error| error.kind()) {
                Ok(()) => self.doom(victim),
                Err(io::ErrorKind::PermissionDenied) => {
                    self.doomed.insert((victim.0.pid, victim.0.started));
                    self.outcome.immune.push(member(victim));
                }
                Err(_) => {}
            }
        }
        self.seen = sizes;
        (used, pause)
    }

    fn doom(&mut self, victim: &(Process, u64)) {
        self.doomed.insert((victim.0.pid, victim.0.started));
        self.outcome.victims.push(member(victim));
    }

    /// An ordinary user may not read the kernel's log, so its victims are inferred: it kills the
    /// largest, and that one has lost its memory since.
    fn note_kernel_kills(&mut self, now: Option<&[(Process, u64)]>) {
        let Some(scope) = &self.scope else { return };
        let new = scope.kills().saturating_sub(self.kernel_kills);
        if new > 0 {
            self.kernel_kills += new;
            self.outcome.unseen_victims += new;
            self.outcome.peak = self.outcome.peak.max(scope.peak().unwrap_or(self.cap));
        }
        if self.outcome.unseen_victims == 0 {
            return;
        }
        let is_gone = |(process, _): &&(Process, u64)| match now {
            Some(now) => now.iter().all(|(other, _)| other.pid != process.pid),
            None => os::footprint(process.pid).is_none(),
        };
        // A small process that ended meanwhile is a bystander.
        let seen = std::mem::take(&mut self.seen);
        let large = seen.first().map_or(0, |largest| largest.1 / 2).max(self.cap / 64);
        let gone = seen.iter().filter(|(_, bytes)| *bytes >= large).filter(is_gone);
        for victim in gone.take(self.outcome.unseen_victims as usize) {
            self.outcome.unseen_victims -= 1;
            self.doom(victim);
        }
    }

    /// Ends a command that is still running, and gives the code for that.
    fn cut_short(&mut self, pid: Pid, control: &Control) -> (u8, bool) {
        let code = signal_code(if self.outcome.hit_cap() { libc::SIGKILL } else { libc::SIGTERM });
        self.terminate(|family| Some(family.scan()));
        signal_all(&self.family.scan(), Signal::KILL);
        let deadline = Instant::now() + PATIENCE;
        let mut pause = Duration::ZERO;
        while Instant::now() < deadline {
            match control.receive(pause) {
                Some(Message::Exited { .. }) => break,
                // Without a process table, this is the only one that can be reached.
                None if pause.is_zero() => drop(kill_process(pid, Signal::KILL)),
                _ => continue,
            }
            pause = Duration::from_millis(100);
        }
        (code, true)
    }

    fn end_workers(&mut self, gently: bool) {
        if gently {
            self.terminate(Family::remains);
        }
        if let Some(scope) = self.scope.take() {
            scope.kill();
        }
        end_all(&mut self.family);
    }

    /// Asks all to end, and keeps them under the cap while they do.
    fn terminate(&mut self, list: impl Fn(&mut Family) -> Option<Vec<Process>>) {
        let start = Instant::now();
        let mut asked = false;
        while let Some(members) = list(&mut self.family).filter(|members| !members.is_empty())
            && start.elapsed() < GRACE
        {
            // Only the first lot: later ones are likely to be their clean-up.
            if !std::mem::replace(&mut asked, true) {
                signal_all(&members, Signal::TERM);
                signal_all(&members, Signal::CONT);
            }
            let (_, pause) = self.sample(members);
            std::thread::sleep(pause.min(Duration::from_millis(1) + start.elapsed() / 8));
        }
    }
}

/// Kills all that remains of a family.
pub(super) fn end_all(family: &mut Family) {
    let start = Instant::now();
    while let Some(members) = family.remains()
        && start.elapsed() < PATIENCE
    {
        signal_all(&members, Signal::KILL);
        std::thread::sleep(start.elapsed() / 16);
    }
}

fn reap(command: Pid, all: bool, control: &Control) {
    let flags = WaitOptions::empty();
    let status = loop {
        match if all { wait(flags) } else { waitpid(Some(command), flags) } {
            Ok(Some((pid, status))) if pid == command => break Some(status),
            Ok(_) | Err(Errno::INTR) => {}
            // The embedder reaped it, or ignores SIGCHLD. An unknown end is no success.
            Err(_) => break None,
        }
    };
    let signal = status.and_then(|status| status.terminating_signal());
    let exit = status.and_then(|status| status.exit_status()).unwrap_or(1) as u8;
    control
        .send(Message::Exited { code: signal.map_or(exit, signal_code), killed: signal.is_some() });
}

/// Through libc, because a group that began outside this pid namespace has the id 0.
#[expect(unsafe_code)]
fn is_in_group(pid: Pid, group: i32) -> bool {
    // SAFETY: the call takes no pointer.
    unsafe { libc::getpgid(pid.as_raw_pid()) == group }
}
