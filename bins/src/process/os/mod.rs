//! What differs between Linux and macOS.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod native;

pub(super) use native::{
    ADOPTS_ORPHANS, INHIBITOR, become_keeper, executable, process, processes, variable,
};

/// Names one process for good: a pid alone may be given to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    pub pid: i32,
    pub started: u64,
}

/// A row of the process table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Process {
    pub id: Identity,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// It has exited and waits to be reaped.
    pub dead: bool,
}

impl Identity {
    pub fn is_running(self) -> bool {
        process(self.pid).is_some_and(|now| now.id == self && !now.dead)
    }
}

/// This process's group. It is 0 if it began outside the pid namespace, as in many containers.
#[expect(unsafe_code)]
pub(super) fn own_group() -> i32 {
    // SAFETY: the call takes no argument and cannot fail.
    unsafe { libc::getpgrp() }
}

/// This process's session, if it leads one.
#[expect(unsafe_code)]
pub(super) fn led_session() -> Option<i32> {
    // SAFETY: the call takes no pointer.
    let session = unsafe { libc::getsid(0) };
    (session == std::process::id().cast_signed()).then_some(session)
}

/// A program that keeps the machine awake.
pub(super) struct Inhibitor {
    pub program: &'static str,
    /// Holds it until stdin closes. `$0` is the program and `$1` the reason.
    pub script: &'static str,
}
