//! A scratch user: programs run here see nothing of the real one's settings or environment.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{Checked, command};

pub struct Home {
    pub dir: PathBuf,
    env: Vec<(String, OsString)>,
}

impl Home {
    /// Creates `dir` with a git identity. Only PATH is inherited.
    pub fn create(dir: PathBuf) -> Result<Self> {
        write(&dir.join(".gitconfig"), "[user]\nname = zzz\nemail = zzz@example.invalid\n")?;
        let mut home = Self { dir: dir.clone(), env: Vec::new() };
        home.set("HOME", dir);
        home.set("PATH", std::env::var_os("PATH").unwrap_or_default());
        home.set("LANG", "C.UTF-8");
        home.set("GIT_CONFIG_NOSYSTEM", "1");
        // Never the machine's own bus, on which zzz would ask to stay awake.
        let no_bus = format!("unix:path={}", home.dir.join("no-bus").display());
        home.set("DBUS_SYSTEM_BUS_ADDRESS", no_bus);
        Ok(home)
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.to_owned(), value.into()));
    }

    pub fn write(&self, path: &str, text: impl ToString) -> Result<()> {
        write(&self.dir.join(path), &text.to_string())
    }

    pub fn command(&self, cwd: &Path, program: impl AsRef<OsStr>) -> Command {
        let mut command = command(program);
        command.current_dir(cwd).env_clear().envs(self.env.iter().cloned());
        command
    }

    pub fn git(&self, repo: &Path, args: &[&str]) -> Result<String> {
        self.command(repo, "git").args(args).read()
    }

    /// Makes the files in `dir` the first commit of a new repository, on `main`.
    pub fn import(&self, dir: &Path) -> Result<()> {
        self.git(dir, &["init", "--initial-branch=main"])?;
        // With this threshold git writes one pack instead of a file per object.
        self.git(dir, &["-c", "core.bigFileThreshold=1", "add", "-A"])?;
        self.git(dir, &["-c", "maintenance.auto=false", "commit", "-qm", "Start the project"])?;
        Ok(())
    }
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, text: &str) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, text))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes an executable shell script.
pub fn write_script(path: &Path, body: &str) -> Result<()> {
    write(path, &format!("#!/bin/sh\n{body}\n"))?;
    Ok(fs::set_permissions(path, Permissions::from_mode(0o755))?)
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The folder of the only zzz run that `home` has made.
pub fn only_zzz_run(home: &Home) -> Result<PathBuf> {
    let runs = fs::read_dir(home.dir.join(".bee/zzz/runs")).context("zzz recorded no run")?;
    let runs: Vec<_> = runs.flatten().map(|run| run.path()).filter(|run| run.is_dir()).collect();
    anyhow::ensure!(runs.len() == 1, "expected one run, found {runs:?}");
    Ok(runs[0].clone())
}
