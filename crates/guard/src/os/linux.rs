use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::DirEntryExt;
use std::path::Path;
use std::time::Duration;

use rustix::process::{self as sys, Pid, Signal};

pub use super::cgroup::{unified_cgroup, user_scopes};
use super::{Footprint, Listed, Memory, Process, cgroup};

const PF_FORKNOEXEC: u64 = 0x40;

/// A file that the kernel makes up. Those have no size to ask for.
pub(super) fn read(path: impl AsRef<Path>) -> Option<String> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(path).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The number that follows `name` at the start of a line.
pub(super) fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

fn kib(text: &str, name: &str) -> Option<u64> {
    field(text, name).map(|kib| kib * 1024)
}

pub fn memory() -> Option<Memory> {
    let text = read("/proc/meminfo")?;
    let (total, available) = (kib(&text, "MemTotal:")?, kib(&text, "MemAvailable:")?);
    Some(cgroup::confine(Memory { total, available }))
}

/// Makes this process the parent of its orphaned descendants, and tells whether that worked.
pub fn adopt_orphans() -> bool {
    sys::set_child_subreaper(Some(sys::getpid())).is_ok()
}

/// Safe between fork and exec.
pub fn die_with_parent() {
    let _ = sys::set_parent_process_death_signal(Some(Signal::KILL));
}

/// This process in the table, which in a sandbox may be that of an outer pid namespace.
pub fn own_pid() -> Option<i32> {
    fs::read_link("/proc/self").ok()?.to_str()?.parse().ok()
}

pub fn pids() -> Vec<Listed> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|e| Some((e.file_name().to_str()?.parse().ok()?, e.ino()))).collect()
}

pub fn process(pid: i32) -> Option<Process> {
    parse_stat(pid, &read(format!("/proc/{pid}/stat"))?)
}

fn parse_stat(pid: i32, stat: &str) -> Option<Process> {
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.split_ascii_whitespace().take(20).collect();
    let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
    Some(Process {
        pid,
        started: number(19)?,
        parent: fields[1].parse().ok()?,
        name: name.to_owned(),
        dead: matches!(fields[0], "Z" | "X") && number(17)? <= 1,
        forked: number(6)? & PF_FORKNOEXEC != 0,
        faulted: number(7)?.saturating_mul(rustix::param::page_size() as u64),
    })
}

/// The CPU time of a process and of the children that it has reaped.
pub fn cpu_time(pid: i32) -> Option<Duration> {
    let stat = read(format!("/proc/{pid}/stat"))?;
    let times = stat.rsplit_once(')')?.1.split_ascii_whitespace().skip(11).take(4);
    let ticks = times.map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()?;
    Some(Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()))
}

/// Each thread's copy of a file.
fn of_threads(pid: i32, file: &str) -> impl Iterator<Item = String> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    threads.filter_map(move |thread| read(thread.path().join(file)))
}

/// Once the first thread has ended, only the others show the memory.
fn measure(pid: i32, file: &str, names: [&str; 3]) -> Option<Footprint> {
    let parse = |text: String| {
        let [anonymous, shared, swapped] = names.map(|name| kib(&text, name));
        Some(Footprint { anonymous: anonymous?, shared: shared?, swapped: swapped? })
    };
    let first = read(format!("/proc/{pid}/{file}")).and_then(parse);
    first.or_else(|| of_threads(pid, file).take(2).find_map(parse))
}

/// Cheap, but a page that several processes map is counted for each.
pub fn footprint(pid: i32) -> Option<Footprint> {
    measure(pid, "status", ["RssAnon:", "RssShmem:", "VmSwap:"])
}

/// Walks the page tables, and divides each page among those who map it.
pub fn proportional(process: &Process) -> Option<Footprint> {
    if process.forked && borrows_address_space(process) {
        return Some(Footprint::default());
    }
    measure(process.pid, "smaps_rollup", ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"])
}

/// A child of `vfork` reports all of its parent's pages as its own, while the parent's thread
/// sleeps uninterruptibly.
fn borrows_address_space(child: &Process) -> bool {
    let size = |pid| field(&read(format!("/proc/{pid}/status"))?, "VmSize:");
    let waits = |stat: String| stat.rsplit_once(") ").is_some_and(|(_, s)| s.starts_with('D'));
    size(child.pid) == size(child.parent) && of_threads(child.parent, "stat").any(waits)
}

/// The NUL-separated variables with which a process started.
pub fn environment(pid: i32) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{pid}/environ")).ok()
}

/// Signals a process, unless its pid has passed to another.
pub fn signal(target: &Process, signal: Signal) -> io::Result<()> {
    let handle = File::open(format!("/proc/{}", target.pid))?;
    let same = process(target.pid).is_some_and(|now| now.started == target.started);
    let pid = Pid::from_raw(target.pid).filter(|_| same).ok_or(io::ErrorKind::NotFound)?;
    if own_pid() == Some(sys::getpid().as_raw_pid()) {
        Ok(sys::kill_process(pid, signal)?)
    } else {
        Ok(sys::pidfd_send_signal(handle, signal)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_fields() {
        let stat = "7 (a) Z 1 (b) S 2 3 4 0 -1 64 0 0 0 0 0 0 0 0 20 0 1 0 99 0 0";
        let found = parse_stat(7, stat).unwrap();
        assert_eq!((found.name.as_str(), found.parent, found.started), ("a) Z 1 (b", 2, 99));
        assert_eq!((found.dead, found.forked), (false, true));
    }
}
