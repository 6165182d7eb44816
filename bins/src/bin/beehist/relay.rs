//! Running a command so that it hears each signal once, and this process outlives it.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::time::Duration;

use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

/// Those that are meant for the command, and would end this process before it has recorded.
const PASSED_ON: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
/// A command that ends sooner is spared the cost of a [`Witness`].
const BRIEF: Duration = Duration::from_millis(10);

/// Keeps signals from ending this process for as long as it lives, and hands them to the command.
pub struct Relay {
    signals: SignalDelivery<UnixStream, WithRawSiginfo>,
    heard: Vec<i32>,
}

impl Relay {
    pub fn new() -> io::Result<Self> {
        // What the caller has had ignored, as nohup does, stays ignored for the command too.
        let wanted = PASSED_ON.into_iter().filter(|&signal| !bee::signals::is_ignored(signal));
        let (bell, rope) = UnixStream::pair()?;
        bell.set_read_timeout(Some(BRIEF))?;
        let signals =
            SignalDelivery::with_pipe(bell, rope, WithRawSiginfo, wanted.chain([SIGCHLD]))?;
        Ok(Self { signals, heard: Vec::new() })
    }

    #[expect(clippy::disallowed_methods, reason = "the user's command is not altered")]
    pub fn run(&mut self, command: &[OsString]) -> io::Result<ExitStatus> {
        let mut child = Command::new(&command[0]).args(&command[1..]).spawn()?;
        let (pid, mut witness) = (Pid::from_child(&child), None::<Witness>);
        loop {
            // Rung, interrupted or timed out: what is pending tells.
            let _ = self.signals.get_read_mut().read(&mut [0]);
            for info in self.signals.pending().filter(|info| info.si_signo != SIGCHLD) {
                self.heard.push(info.si_signo);
                let was_seen = witness.as_mut().is_some_and(|it| it.has_died_of(info.si_signo));
                let has_it = (was_seen || is_typed(&info)) && shares_group(pid);
                if let Some(signal) = Signal::from_named_raw(info.si_signo).filter(|_| !has_it) {
                    let _ = kill_process(pid, signal);
                }
            }
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            // Whatever it died of, that says nothing about the next signal.
            if witness.as_mut().is_none_or(|it| !matches!(it.0.try_wait(), Ok(None))) {
                witness = Witness::start();
                let _ = self.signals.get_read().set_read_timeout(None);
            }
        }
    }

    /// A shell leaves its loop on Ctrl-C only if its child dies of the signal.
    pub fn end_by(mut self, signal: i32) -> ExitCode {
        self.heard.extend(self.signals.pending().map(|info| info.si_signo));
        if self.heard.contains(&signal) && signal != SIGQUIT {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        ExitCode::from(128 | signal as u8)
    }
}

/// A key's signal goes to the whole foreground group, so the command has it already.
fn is_typed(info: &libc::siginfo_t) -> bool {
    #[cfg(target_os = "linux")]
    let from_kernel = info.si_code == libc::SI_KERNEL;
    #[cfg(not(target_os = "linux"))]
    let from_kernel = info.si_pid == 0;
    from_kernel && matches!(info.si_signo, SIGINT | SIGQUIT)
}

/// Nothing in a signal says whether it was sent to one process or to its group. So an idle `cat`
/// stands by in the group, and dies of whichever signal reaches the others too.
struct Witness(Child);

impl Witness {
    #[expect(clippy::disallowed_methods, reason = "it must stay in this process group")]
    fn start() -> Option<Self> {
        let mut cat = Command::new("/bin/cat");
        cat.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let cat = cat.spawn().ok()?;
        // SIGQUIT must leave no core file. macOS writes none unless asked to.
        #[cfg(target_os = "linux")]
        {
            use rustix::process::{Resource, Rlimit, prlimit};
            let none = Rlimit { current: Some(0), maximum: Some(0) };
            let _ = prlimit(Some(Pid::from_child(&cat)), Resource::Core, none);
        }
        Some(Self(cat))
    }

    fn has_died_of(&mut self, signal: i32) -> bool {
        // A process that has a deadly signal waiting answers no more.
        let mut echo = || {
            self.0.stdin.as_mut()?.write_all(b"?").ok()?;
            self.0.stdout.as_mut()?.read_exact(&mut [0]).ok()
        };
        echo().is_none() && self.0.wait().is_ok_and(|status| status.signal() == Some(signal))
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A command that has made a group of its own hears nothing that is sent to ours.
fn shares_group(command: Pid) -> bool {
    // Not through rustix, which rejects the 0 of a group that began outside the PID namespace.
    #[expect(unsafe_code)]
    // SAFETY: neither call takes a pointer.
    unsafe {
        libc::getpgid(command.as_raw_pid()) == libc::getpgrp()
    }
}
