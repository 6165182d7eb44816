//! What differs between Linux and macOS.

#[cfg(target_os = "linux")]
mod cgroup;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod native;

use std::ffi::OsStr;
use std::process::Command;

pub(crate) use native::{
    adopt_orphans, cpu_time, die_with_parent, environment, footprint, memory, own_pid, pids,
    process, proportional, signal, unified_cgroup, user_scopes,
};

/// The memory of the machine, or of the container if that has less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Memory {
    /// All of it, in bytes.
    pub total: u64,
    /// What can be had without swapping, in bytes.
    pub available: u64,
}

/// An entry of the process list. The tag tells a new owner of the pid from the last one.
pub(crate) type Listed = (i32, u64);

/// A row of the process table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Process {
    pub pid: i32,
    /// With the pid, this names one process for good. A later start has a greater value.
    pub started: u64,
    pub parent: i32,
    pub name: String,
    /// It has exited and waits to be reaped.
    pub dead: bool,
    /// It has forked but not run a program of its own, so its pages may be its parent's too.
    pub forked: bool,
    /// The bytes that its page faults so far may have copied.
    pub faulted: u64,
}

/// The memory that the kernel cannot take back from a process, in bytes. Cached files are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    pub anonymous: u64,
    pub shared: u64,
    pub swapped: u64,
}

/// The crate's one constructor of commands. They are helpers, so they get no streams.
pub(crate) fn helper(program: impl AsRef<OsStr>) -> Command {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;
    #[expect(clippy::disallowed_methods, reason = "this is the one constructor")]
    let mut command = Command::new(program);
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// The CPU time of this thread, which unlike the time of day does not grow with the machine's load.
#[expect(unsafe_code)]
pub(crate) fn thread_time() -> std::time::Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes one timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
