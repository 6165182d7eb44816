//! The signals by which a person ends a long-running program.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// How soon to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// After the work in hand: the first Ctrl-C.
    Soon,
    /// At once: a second Ctrl-C, SIGTERM, SIGQUIT or SIGHUP.
    Now,
}

/// Calls `handle` on another thread for each request to stop. Under `nohup`, SIGHUP is none.
pub fn on_stop(mut handle: impl FnMut(Stop) + Send + 'static) -> io::Result<()> {
    // With SIGXFSZ caught, a write past the file size limit is an error that can be reported.
    let always = [SIGINT, SIGTERM, SIGQUIT, SIGXFSZ];
    let mut signals =
        Signals::new(always.into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)))?;
    std::thread::spawn(move || {
        for (count, signal) in signals.forever().filter(|&signal| signal != SIGXFSZ).enumerate() {
            handle(if signal == SIGINT && count == 0 { Stop::Soon } else { Stop::Now });
        }
    });
    Ok(())
}

/// Whether this process was started with the signal ignored.
#[expect(unsafe_code)]
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid sigaction, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
