#![expect(unsafe_code)]

use std::ffi::CStr;
use std::path::PathBuf;
use std::time::Duration;
use std::{io, mem, ptr};

use rustix::process::{Pid, Signal, kill_process};

use super::{Footprint, Listed, Memory, Process};

fn sysctl(name: &CStr) -> Option<u64> {
    // Little-endian, so a narrower value fills the low bytes.
    let (mut value, mut size) = (0_u64, size_of::<u64>());
    // SAFETY: the kernel writes at most `size` bytes to `value`.
    let failed = unsafe {
        libc::sysctlbyname(name.as_ptr(), (&raw mut value).cast(), &mut size, ptr::null_mut(), 0)
    };
    (failed == 0).then_some(value)
}

pub fn memory() -> Option<Memory> {
    let total = sysctl(c"hw.memsize")?;
    Some(Memory { total, available: total / 100 * sysctl(c"kern.memorystatus_level")? })
}

/// Orphans go to launchd, so they are found by their mark.
pub fn adopt_orphans() -> bool {
    false
}

pub fn die_with_parent() {}

pub fn own_pid() -> Option<i32> {
    Some(std::process::id().cast_signed())
}

pub fn pids() -> Vec<Listed> {
    let mut pids = vec![0_i32; sysctl(c"kern.maxproc").unwrap_or(1 << 15) as usize + 1];
    let bytes = size_of_val(pids.as_slice()) as i32;
    // SAFETY: the kernel writes at most `bytes` to the buffer.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), bytes) };
    pids.into_iter().take(count.max(0) as usize).map(|pid| (pid, 0)).collect()
}

pub fn process(pid: i32) -> Option<Process> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: all zeros is a valid value, and the kernel writes at most `size` bytes to it.
    let info = unsafe {
        let mut info: libc::proc_bsdinfo = mem::zeroed();
        let got = libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
        (got == size).then_some(info)?
    };
    let name = info.pbi_comm.map(i8::cast_unsigned);
    Some(Process {
        pid,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        parent: info.pbi_ppid.cast_signed(),
        name: String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned(),
        dead: info.pbi_status == libc::SZOMB,
        ..Process::default()
    })
}

fn usage(pid: i32) -> Option<libc::rusage_info_v2> {
    // SAFETY: all zeros is a valid value, and the flavour names the type that is filled in.
    unsafe {
        let mut usage: libc::rusage_info_v2 = mem::zeroed();
        let failed = libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V2, (&raw mut usage).cast());
        (failed == 0).then_some(usage)
    }
}

/// The kernel's own ledger, which charges each page to one process.
pub fn footprint(pid: i32) -> Option<Footprint> {
    Some(Footprint { anonymous: usage(pid)?.ri_phys_footprint, ..Footprint::default() })
}

/// The CPU time of a process and of the children that it has reaped.
pub fn cpu_time(pid: i32) -> Option<Duration> {
    let usage = usage(pid)?;
    let own = usage.ri_user_time + usage.ri_system_time;
    let ticks = own + usage.ri_child_user_time + usage.ri_child_system_time;
    let per_second = sysctl(c"hw.tbfrequency").filter(|&hertz| hertz > 0)?;
    Some(Duration::from_secs_f64(ticks as f64 / per_second as f64))
}

pub fn proportional(process: &Process) -> Option<Footprint> {
    footprint(process.pid)
}

/// The NUL-separated arguments and variables with which a process started.
pub fn environment(pid: i32) -> Option<Vec<u8>> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let mut size = sysctl(c"kern.argmax")? as usize;
    let mut bytes = vec![0_u8; size];
    // SAFETY: the name has three parts, and the kernel writes at most `size` bytes to the buffer.
    let failed = unsafe {
        libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0)
    };
    bytes.truncate(size);
    (failed == 0).then_some(bytes)
}

/// Signals a process, unless its pid has passed to another.
pub fn signal(target: &Process, signal: Signal) -> io::Result<()> {
    let same = process(target.pid).is_some_and(|now| now.started == target.started);
    let pid = Pid::from_raw(target.pid).filter(|_| same).ok_or(io::ErrorKind::NotFound)?;
    Ok(kill_process(pid, signal)?)
}

pub fn unified_cgroup(_pid: u32) -> Option<PathBuf> {
    None
}

pub fn user_scopes() -> Result<(), &'static str> {
    Err("macOS has no systemd")
}
