//! Runs a case in namespaces of its own, with a folder and a deadline.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;

use crate::home::read;
use crate::process::{Checked, command, find};
use crate::workspace::Built;

const CASES_AT_ONCE: usize = 2;

/// Whether a case may mount file systems, as the root of its namespace.
#[derive(Clone, Copy, PartialEq)]
pub enum Mounts {
    Allowed,
    Denied,
}

/// The words before a command that give it a network of loopback alone, and a PID namespace that
/// ends every process with it. Fails where the machine allows no such namespaces.
pub fn namespaces(mounts: Mounts) -> Result<Vec<String>> {
    let mut words = vec!["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"];
    // The shell stays, as the process that reaps orphans.
    let shell =
        ["sh", "-c", r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit"#, "sh"];
    if geteuid().is_root() {
        words.extend(shell);
    } else if mounts == Mounts::Allowed {
        words.push("--map-root-user");
        words.extend(shell);
    } else {
        // A user keeps the new namespace's privileges just long enough to bring loopback up.
        words.extend(["--map-current-user", "--keep-caps"]);
        words.extend(shell);
        words.extend(["setpriv", "--ambient-caps=-all", "--inh-caps=-all"]);
    }
    command(words[0]).args(&words[1..]).arg("true").read()?;
    Ok(words.into_iter().map(String::from).collect())
}

/// Not under /tmp, where Codex's sandbox lets every command write.
pub fn scratch(name: &str) -> Result<TempDir> {
    Ok(tempfile::Builder::new()
        .prefix(&format!("bee-{}-", name.replace('/', "-")))
        .permissions(Permissions::from_mode(0o755))
        .tempdir_in(Path::new("/var/tmp").canonicalize()?)?)
}

/// Our executables and git, where any user can reach them and no build replaces them.
pub fn stage(built: &Built) -> Result<TempDir> {
    let stage = scratch("stage")?;
    for program in built.programs.iter().chain([&built.xtask]) {
        let name = program.file_name().context("a program has no name")?;
        link_or_copy(&program.canonicalize()?, &stage.path().join(name))?;
    }
    symlink(find("git")?, stage.path().join("git"))?;
    Ok(stage)
}

/// A PATH of `folders`, and then the system's.
pub fn path(folders: &[&Path]) -> Result<OsString> {
    let system = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"].map(Path::new);
    Ok(std::env::join_paths(folders.iter().chain(&system))?)
}

pub fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    if command("cp").arg("-al").args([from, to]).read().is_ok() {
        return Ok(());
    }
    if to.is_dir() {
        fs::remove_dir_all(to)?;
    }
    command("cp").arg("-RP").args([from, to]).run()
}

/// Runs `case` to its end or its deadline, and returns its output. If it fails, `dir` is kept.
pub fn run_in(dir: TempDir, mut case: Command, deadline: Duration) -> Result<String> {
    let log = dir.path().join("case.log");
    let output = File::create(&log)?;
    let mut child = case.stdout(output.try_clone()?).stderr(output).process_group(0).spawn()?;

    let group = Pid::from_child(&child);
    let (done, ended) = mpsc::channel();
    std::thread::spawn(move || done.send(child.wait()));
    let end = match ended.recv_timeout(deadline) {
        Ok(Ok(status)) if status.success() => return read(&log),
        Ok(status) => status?.to_string(),
        Err(_) => {
            kill_process_group(group, Signal::KILL)?;
            format!("still running after {deadline:?}")
        }
    };
    bail!("{}({end}; files kept in {})", read(&log)?, dir.keep().display())
}

/// Runs the named cases of `task`, two at a time, and prints a line for each with what it returns.
pub fn run_all<C: Sync>(
    task: &str,
    cases: &[C],
    name: impl Fn(&C) -> &str + Sync,
    run: impl Fn(&C) -> Result<String> + Sync,
) -> Result<()> {
    let started = Instant::now();
    let (queue, failed) = (Mutex::new(cases.iter()), AtomicUsize::new(0));
    let next = || queue.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..CASES_AT_ONCE {
            scope.spawn(|| {
                while let Some(case) = next() {
                    let started = Instant::now();
                    let result = run(case);
                    let line =
                        format!("{:<32}{:>5.1} s", name(case), started.elapsed().as_secs_f64());
                    match result {
                        Ok(said) => println!("{}", format!("ok    {line}  {said}").trim_end()),
                        Err(error) => {
                            failed.fetch_add(1, Ordering::Relaxed);
                            println!("FAIL  {line}\n{error:#}\n");
                        }
                    }
                }
            });
        }
    });

    let failed = failed.into_inner();
    println!("took {:.0} s", started.elapsed().as_secs_f64());
    println!("{task}: {} passed, {failed} failed", cases.len() - failed);
    ensure!(failed == 0, "{failed} of {} cases failed", cases.len());
    Ok(())
}
