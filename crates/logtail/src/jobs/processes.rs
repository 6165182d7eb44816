//! The port through which a job's processes are found and ended.

use std::ffi::OsString;
use std::io;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

/// Ends a job's processes. Following those that leave their group takes the system's process
/// table, which is the embedder's to read. `tag` names one job for good.
pub trait Processes: Sync {
    /// Called in the supervisor before the command starts, so that it can adopt orphans. Returns
    /// variables that mark the job's processes.
    fn adopt(&self, tag: &str) -> io::Result<Vec<(OsString, OsString)>>;

    /// Called in the supervisor to end all of the job, within five seconds. `command` is the id of
    /// the command and of its group. It may have been reaped, and is reaped by another thread.
    fn end(&self, tag: &str, command: u32);

    /// Ends what is left of a job whose supervisor is gone, and counts the processes.
    fn end_orphans(&self, tag: &str) -> io::Result<usize>;
}

/// Kills the command's process group while the command runs, and nothing else.
#[derive(Debug, Clone, Copy)]
pub struct ProcessGroup;

impl Processes for ProcessGroup {
    fn adopt(&self, _: &str) -> io::Result<Vec<(OsString, OsString)>> {
        Ok(Vec::new())
    }

    fn end(&self, _: &str, command: u32) {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        // Once it is no longer our child, its id may be a stranger's.
        if let Some(command) = Pid::from_raw(command.cast_signed())
            && waitid(WaitId::Pid(command), peek).is_ok()
        {
            let _ = kill_process_group(command, Signal::KILL);
        }
    }

    fn end_orphans(&self, _: &str) -> io::Result<usize> {
        Ok(0)
    }
}
