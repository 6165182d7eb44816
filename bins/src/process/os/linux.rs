use std::path::PathBuf;
use std::{fs, io};

use rustix::process::{Signal, getpid, set_child_subreaper, set_parent_process_death_signal};

use super::{Identity, Inhibitor, Process};

/// A keeper with no children has no descendants either.
pub const ADOPTS_ORPHANS: bool = true;

/// A remote login may inhibit `idle` but not `sleep`. A systemd too old to know
/// `--no-ask-password` says so, and never asks.
pub const INHIBITOR: Inhibitor = Inhibitor {
    program: "systemd-inhibit",
    script: r#"for what in sleep:idle idle; do
        for quiet in --no-ask-password ""; do
            said=$("$0" $quiet --what=$what --mode=block --who=bee --why="$1" cat 2>&1) && exit
            case $said in *no-ask-password*) ;; *) break ;; esac
        done
    done"#,
};

/// In a child of this process the link leads to the running image, whatever is on disk by then.
pub fn executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// Adopts orphaned descendants, and asks for SIGCHLD when the parent dies.
pub fn become_keeper(_parent: i32) -> io::Result<()> {
    set_child_subreaper(Some(getpid()))?;
    Ok(set_parent_process_death_signal(Some(Signal::CHILD))?)
}

pub fn processes() -> Vec<Process> {
    // A /proc mounted for another pid namespace would name the wrong processes.
    let own = PathBuf::from(std::process::id().to_string());
    if fs::read_link("/proc/self").ok() != Some(own) {
        return Vec::new();
    }
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?)).collect()
}

pub fn process(pid: i32) -> Option<Process> {
    parse_stat(pid, &fs::read(format!("/proc/{pid}/stat")).ok()?)
}

fn parse_stat(pid: i32, stat: &[u8]) -> Option<Process> {
    // The name before the last parenthesis may hold any bytes.
    let after_name = &stat[memchr::memrchr(b')', stat)? + 1..];
    let fields: Vec<_> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
    let started = fields.get(19)?.parse().ok()?;
    let threads = fields[17];
    Some(Process {
        id: Identity { pid, started },
        parent: fields[1].parse().ok()?,
        group: fields[2].parse().ok()?,
        session: fields[3].parse().ok()?,
        dead: matches!(fields[0], "Z" | "X") && matches!(threads, "0" | "1"),
    })
}

/// A variable of the environment with which a process started.
pub fn variable(pid: i32, name: &str) -> Option<String> {
    let environment = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let value = environment
        .split(|&byte| byte == 0)
        .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    Some(String::from_utf8_lossy(value).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_fields() {
        let stat = b"7 (a) Z 1 \xff) S 2 3 4 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 99 0 0";
        let found = parse_stat(7, stat).unwrap();
        assert_eq!((found.parent, found.group, found.session), (2, 3, 4));
        assert_eq!((found.id.started, found.dead), (99, false));
    }
}
