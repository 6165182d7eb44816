//! Reading Linux control groups. Nothing here writes to one.

use std::path::{Path, PathBuf};

use super::Memory;
use super::native::{field, own_pid, read};

const ROOT: &str = "/sys/fs/cgroup";

/// Where one version of cgroups keeps its figures.
struct Layout {
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    caches: [&'static str; 2],
}

const LAYOUTS: [Layout; 2] = [
    Layout {
        controller: "",
        limit: "memory.max",
        usage: "memory.current",
        caches: ["active_file ", "inactive_file "],
    },
    Layout {
        controller: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        caches: ["total_active_file ", "total_inactive_file "],
    },
];

/// The machine's memory, cut down to what the limits above this process leave of it.
pub(super) fn confine(machine: Memory) -> Memory {
    confine_in(Path::new(ROOT), &read("/proc/self/cgroup").unwrap_or_default(), machine)
}

fn confine_in(root: &Path, membership: &str, machine: Memory) -> Memory {
    let mut memory = machine;
    for layout in &LAYOUTS {
        let Some(own) = group(membership, layout.controller) else { continue };
        // A container may see its own group as the root, and the path to it not at all.
        for dir in own.ancestors().map(|group| root.join(layout.controller).join(group)) {
            let number = |file| field(&read(dir.join(file))?, "");
            let Some(limit) = number(layout.limit).filter(|&limit| limit < machine.total) else {
                continue;
            };
            let stat = read(dir.join("memory.stat")).unwrap_or_default();
            let cached = layout.caches.iter().filter_map(|name| field(&stat, name)).sum();
            let used = number(layout.usage).unwrap_or(0).saturating_sub(cached);
            memory.total = memory.total.min(limit);
            memory.available = memory.available.min(limit.saturating_sub(used));
        }
    }
    memory
}

fn group<'a>(membership: &'a str, controller: &str) -> Option<&'a Path> {
    membership.lines().find_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        controllers.split(',').any(|name| name == controller).then_some(Path::new(path))
    })
}

/// The folder of a process's group under cgroup v2.
pub fn unified_cgroup(pid: u32) -> Option<PathBuf> {
    Some(Path::new(ROOT).join(group(&read(format!("/proc/{pid}/cgroup"))?, "")?))
}

/// Whether a user's systemd could cap a scope here, and if not, why.
pub fn user_scopes() -> Result<(), &'static str> {
    // From another pid namespace, our pids would name strangers to systemd.
    let same_pids = own_pid() == Some(std::process::id().cast_signed());
    if !same_pids || read("/proc/1/comm").is_none_or(|name| name != "systemd\n") {
        return Err("systemd does not manage this process");
    }
    let uid = rustix::process::getuid().as_raw();
    let manager = format!("{ROOT}/user.slice/user-{uid}.slice/user@{uid}.service");
    let controllers = read(manager + "/cgroup.controllers").unwrap_or_default();
    let delegated = controllers.split_whitespace().any(|name| name == "memory");
    delegated.then_some(()).ok_or("the user's systemd has no memory controller")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(membership: &str, files: &[(&str, &str)], expected: (u64, u64)) {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let memory = confine_in(root.path(), membership, Memory { total: 1000, available: 700 });
        assert_eq!((memory.total, memory.available), expected);
    }

    #[test]
    fn the_tightest_limit_counts_and_its_cache_is_free() {
        check("0::/a\n", &[("a/memory.max", "max\n")], (1000, 700));
        let nested = [
            ("a/b/memory.max", "800\n"),
            ("a/memory.max", "500\n"),
            ("a/memory.current", "450\n"),
            ("a/memory.stat", "inactive_file 200\nactive_file 100\n"),
        ];
        check("0::/a/b\n", &nested, (500, 350));
        let old = [("memory/memory.limit_in_bytes", "300"), ("memory/memory.usage_in_bytes", "20")];
        check("4:memory:/docker/unseen\n0::/\n", &old, (300, 280));
    }
}
