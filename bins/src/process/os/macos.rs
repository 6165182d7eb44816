use std::path::PathBuf;
use std::time::Duration;
use std::{io, thread};

use rustix::process::{Signal, getpgid, getpid, getsid, kill_process};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{Identity, Inhibitor, Process};

/// Orphans go to launchd, so they are found by session and marker.
pub const ADOPTS_ORPHANS: bool = false;

pub const INHIBITOR: Inhibitor =
    Inhibitor { program: "caffeinate", script: r#"exec "$0" -i -s cat"# };

pub fn executable() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// Arranges for SIGCHLD when the parent dies.
pub fn become_keeper(parent: i32) -> io::Result<()> {
    let watch = move || {
        while std::os::unix::process::parent_id().cast_signed() == parent {
            thread::sleep(Duration::from_millis(100));
        }
        kill_process(getpid(), Signal::CHILD)
    };
    thread::Builder::new().spawn(watch).map(drop)
}

pub fn processes() -> Vec<Process> {
    let system = load(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    system.processes().values().filter_map(row).collect()
}

pub fn process(pid: i32) -> Option<Process> {
    inspect(pid, ProcessRefreshKind::nothing(), row)
}

/// A variable of the environment with which a process started.
pub fn variable(pid: i32, name: &str) -> Option<String> {
    let details = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    inspect(pid, details, |process| {
        let mut entries = process.environ().iter();
        let value = entries.find_map(|entry| entry.to_str()?.strip_prefix(name)?.strip_prefix('='));
        value.map(str::to_owned)
    })
}

fn inspect<T>(
    pid: i32,
    details: ProcessRefreshKind,
    read: impl FnOnce(&sysinfo::Process) -> Option<T>,
) -> Option<T> {
    let pid = Pid::from_u32(pid.cast_unsigned());
    read(load(ProcessesToUpdate::Some(&[pid]), details).process(pid)?)
}

fn load(which: ProcessesToUpdate<'_>, details: ProcessRefreshKind) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(which, true, details);
    system
}

#[expect(clippy::disallowed_methods, reason = "macOS has no pid namespaces")]
fn row(process: &sysinfo::Process) -> Option<Process> {
    let pid = rustix::process::Pid::from_raw(process.pid().as_u32().cast_signed())?;
    Some(Process {
        id: Identity { pid: pid.as_raw_pid(), started: process.start_time() },
        parent: process.parent().map_or(0, Pid::as_u32).cast_signed(),
        group: getpgid(Some(pid)).ok()?.as_raw_pid(),
        session: getsid(Some(pid)).ok()?.as_raw_pid(),
        dead: process.status() == ProcessStatus::Zombie,
    })
}
