//! Confines a case: its own folder, PATH and deadline, and namespaces where the machine has them.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;

use super::{CASE_TASK, Case};
use crate::home::{read, write_script};
use crate::process::{Checked, command, find, quote};
use crate::workspace::Built;

const DEADLINE: Duration = Duration::from_secs(240);
const NOBODY: u32 = 65534;

/// Who runs a case.
#[derive(Clone, Copy, PartialEq)]
pub enum User {
    Current,
    /// `nobody` if we are root, else the current user.
    Ordinary,
}

pub struct Isolation {
    /// Our executables, where any user can reach them and no build replaces them.
    stage: TempDir,
    /// The words before a command that put it in namespaces; none if the machine has none.
    confine: Vec<String>,
}

impl Isolation {
    pub fn prepare(built: &Built) -> Result<Self> {
        let stage = scratch("stage")?;
        for program in built.programs.iter().chain([&built.xtask, &find("node")?]) {
            let name = program.file_name().context("a program has no name")?;
            link_or_copy(&program.canonicalize()?, &stage.path().join(name))?;
        }
        symlink(find("git")?, stage.path().join("git"))?;

        let mut confine = namespaces();
        if let Err(error) = command(&confine[0]).args(&confine[1..]).arg("true").read() {
            println!(
                "NOTE: no network namespace, so only proxy settings keep the CLIs on loopback:"
            );
            println!("{error:#}");
            confine.clear();
        }
        Ok(Self { stage, confine })
    }

    /// Runs `case` to its end or its deadline. A failed case's folder is kept.
    pub fn run(&self, case: &Case) -> Result<()> {
        let dir = scratch(&case.name.replace('/', "-"))?;
        let log = dir.path().join("case.log");
        let output = File::create(&log)?;
        let mut command = self.lay_out(case, dir.path())?;
        let mut child =
            command.stdout(output.try_clone()?).stderr(output).process_group(0).spawn()?;

        let group = Pid::from_child(&child);
        let (done, ended) = mpsc::channel();
        std::thread::spawn(move || done.send(child.wait()));
        let end = match ended.recv_timeout(DEADLINE) {
            Ok(Ok(status)) if status.success() => return Ok(()),
            Ok(status) => status?.to_string(),
            Err(_) => {
                kill_process_group(group, Signal::KILL)?;
                format!("still running after {DEADLINE:?}")
            }
        };
        bail!("{}({end}; files kept in {})", read(&log)?, dir.keep().display())
    }

    /// Puts the agent's launcher in `dir`, and returns the command that runs the case there.
    fn lay_out(&self, case: &Case, dir: &Path) -> Result<Command> {
        let mut words = self.confine.clone();
        let mut install = case.agent.install_dir()?;
        if case.user == User::Ordinary && geteuid().is_root() {
            // Root's cache is closed to other users.
            link_or_copy(&install, &dir.join("install"))?;
            install = dir.join("install");
            chown(dir, Some(NOBODY), Some(NOBODY))?;
            let ids = [format!("--reuid={NOBODY}"), format!("--regid={NOBODY}")];
            words.extend(["setpriv".into(), "--clear-groups".into()].into_iter().chain(ids));
        }

        let launcher = dir.join("bin").join(case.agent.name());
        let launches = quote(dir.join("launches"));
        let real = quote(install.join(case.agent.executable()));
        write_script(&launcher, &format!("echo \"$1\" >> {launches}\nexec {real} \"$@\""))?;

        words.extend(["xtask", CASE_TASK, &case.name].map(String::from));
        let system = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"].map(PathBuf::from);
        let path = [dir.join("bin"), self.stage.path().to_owned()].into_iter().chain(system);
        let mut command = command(&words[0]);
        command.args(&words[1..]).arg(dir).current_dir(dir);
        command.env_clear().env("PATH", std::env::join_paths(path)?);
        Ok(command)
    }
}

/// A network of loopback alone, and a PID namespace that ends every process with the case.
fn namespaces() -> Vec<String> {
    let mut words = vec!["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"];
    // The shell stays, as the process that reaps orphans.
    let shell =
        ["sh", "-c", r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit"#, "sh"];
    if geteuid().is_root() {
        words.extend(shell);
    } else {
        // A user keeps the new namespace's privileges just long enough to bring loopback up.
        words.extend(["--map-current-user", "--keep-caps"]);
        words.extend(shell);
        words.extend(["setpriv", "--ambient-caps=-all", "--inh-caps=-all"]);
    }
    words.into_iter().map(String::from).collect()
}

/// Not under /tmp, where Codex's sandbox lets every command write.
fn scratch(name: &str) -> Result<TempDir> {
    Ok(tempfile::Builder::new()
        .prefix(&format!("bee-{name}-"))
        .permissions(Permissions::from_mode(0o755))
        .tempdir_in(Path::new("/var/tmp").canonicalize()?)?)
}

fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    if command("cp").arg("-al").args([from, to]).read().is_ok() {
        return Ok(());
    }
    if to.is_dir() {
        fs::remove_dir_all(to)?;
    }
    command("cp").arg("-RP").args([from, to]).run()
}
