//! Confines a case: its own folder, PATH and deadline, and namespaces where the machine has them.

use std::os::unix::fs::chown;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use rustix::process::geteuid;
use tempfile::TempDir;

use super::{CASE_TASK, Case};
use crate::confine::{self, Mounts, link_or_copy};
use crate::home::write_script;
use crate::process::{command, find, quote};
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
    stage: TempDir,
    /// The words before a command that put it in namespaces; none if the machine has none.
    confine: Vec<String>,
}

impl Isolation {
    pub fn prepare(built: &Built) -> Result<Self> {
        let stage = confine::stage(built)?;
        link_or_copy(&find("node")?.canonicalize()?, &stage.path().join("node"))?;
        let confine = confine::namespaces(Mounts::Denied).unwrap_or_else(|error| {
            println!(
                "NOTE: no network namespace, so only proxy settings keep the CLIs on loopback:"
            );
            println!("{error:#}");
            Vec::new()
        });
        Ok(Self { stage, confine })
    }

    pub fn run(&self, case: &Case) -> Result<()> {
        let dir = confine::scratch(&case.name)?;
        let command = self.lay_out(case, dir.path())?;
        confine::run_in(dir, command, DEADLINE).map(drop)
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
        let mut command = command(&words[0]);
        command.args(&words[1..]).arg(dir).current_dir(dir);
        command.env_clear().env("PATH", confine::path(&[&dir.join("bin"), self.stage.path()])?);
        Ok(command)
    }
}
