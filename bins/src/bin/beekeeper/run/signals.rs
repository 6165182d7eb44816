//! Signals taken by waiting for them, which needs no handler and survives a fork.

#![expect(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, sigset_t};

/// Those that are meant for the command, and would end this process.
const PASSED_ON: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// What the caller has had ignored, as nohup does, stays ignored.
pub fn passed_on() -> Vec<i32> {
    PASSED_ON.into_iter().filter(|&signal| !bee::signals::is_ignored(signal)).collect()
}

#[derive(Clone, Copy)]
pub struct Set(sigset_t);

impl Set {
    pub fn of<'a>(signals: impl IntoIterator<Item = &'a i32>) -> Self {
        // SAFETY: the set is made valid by `sigemptyset` before any other use.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            for &signal in signals {
                libc::sigaddset(&mut set, signal);
            }
            Self(set)
        }
    }

    pub fn pending() -> Self {
        let mut pending = Self::of([]);
        // SAFETY: the set is valid.
        unsafe { libc::sigpending(&mut pending.0) };
        pending
    }

    pub fn has(&self, signal: i32) -> bool {
        // SAFETY: the set is valid.
        unsafe { libc::sigismember(&self.0, signal) == 1 }
    }

    /// Blocks these, and returns those that were blocked before.
    pub fn block(&self) -> Self {
        let mut before = Self::of([]);
        // SAFETY: both sets are valid.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &self.0, &mut before.0) };
        before
    }

    /// Blocks these and no others. Safe between fork and exec.
    pub fn restore(&self) {
        // SAFETY: the set is valid.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, null_mut()) };
    }

    /// Takes one of these, which must be blocked, once it is pending.
    pub fn take(&self) -> i32 {
        let mut signal = 0;
        // SAFETY: the set is valid, and the call writes one integer.
        while unsafe { libc::sigwait(&self.0, &mut signal) } != 0 {}
        signal
    }
}

/// An ignored SIGCHLD would discard exit codes, and macOS discards one that has no handler.
pub fn hear_of_children() {
    extern "C" fn nothing(_: i32) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGCHLD, nothing as *const () as libc::sighandler_t) };
}

/// Dies of SIGINT if a shell on this terminal is waiting. It shows that as 130 too, but after a
/// plain exit it would go on with its script or loop.
pub fn die_of_ctrl_c() {
    let Ok(terminal) = File::open("/dev/tty") else { return };
    // SAFETY: the calls take no pointer.
    let is_awaited = unsafe {
        libc::tcgetpgrp(terminal.as_raw_fd()) == libc::getpgrp()
            && libc::getsid(0) != libc::getpid()
    };
    if is_awaited {
        let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    }
}
