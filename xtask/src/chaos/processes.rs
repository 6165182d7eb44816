//! The processes of a trial's PID namespace, all of which the trial started.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Process {
    pub pid: Pid,
    /// Its arguments, joined by spaces.
    pub line: String,
}

impl Process {
    /// Sends SIGKILL, and tells whether the process was still there.
    pub fn kill(&self) -> bool {
        is_alive(self.pid) && kill_process(self.pid, Signal::KILL).is_ok()
    }
}

/// Every live process but the trial itself and the namespace's init, oldest first.
pub fn all() -> Vec<Process> {
    let spared = [1, std::process::id().cast_signed()];
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| {
            let pid = entry.file_name().to_str()?.parse().ok().filter(|it| !spared.contains(it))?;
            let line = fs::read(entry.path().join("cmdline")).ok()?;
            let line = String::from_utf8_lossy(&line).replace('\0', " ");
            Some(Process { pid: Pid::from_raw(pid).filter(|&pid| is_alive(pid))?, line })
        })
        .collect()
}

/// Not gone, and no zombie.
pub fn is_alive(pid: Pid) -> bool {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    stat.rsplit_once(") ").is_some_and(|(_, fields)| !fields.starts_with(['Z', 'X']))
}

pub fn until(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !holds()? {
        ensure!(started.elapsed() < PATIENCE, "gave up waiting for {what}; running: {:#?}", all());
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

pub fn until_none_is_left() -> Result<()> {
    until("every process to end", || Ok(all().is_empty()))
}
