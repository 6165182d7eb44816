//! What beehist costs, beside a shadow git repository.

mod capture;
mod commands;

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::trees::Tree;
use super::{Bench, Benchmark, timed};
use crate::process::Checked;

pub(super) const BENCHMARKS: &[Benchmark] = &[
    ("beehist/capture/small", |bench| capture::capture(bench, Tree::Small)),
    ("beehist/capture/large", |bench| capture::capture(bench, Tree::Large)),
    ("beehist/deletion", capture::deletion),
    ("beehist/turn", capture::long_turn),
    ("beehist/memory", capture::memory),
    ("beehist/revision/small", |bench| commands::revision(bench, 20)),
    ("beehist/revision/large", |bench| commands::revision(bench, 2000)),
    ("beehist/history", commands::history),
];

/// A workspace with a history of its own.
struct Project<'a> {
    bench: &'a Bench,
    dir: PathBuf,
    state: tempfile::TempDir,
}

impl<'a> Project<'a> {
    fn new(bench: &'a Bench, dir: PathBuf) -> Result<Self> {
        fs::create_dir_all(&dir)?;
        Ok(Self { bench, dir, state: tempfile::tempdir_in(&bench.scratch)? })
    }

    fn beehist(&self, args: &[&str]) -> Result<Command> {
        let mut command = self.bench.home.command(&self.dir, self.bench.built.program("beehist")?);
        command.env("BEE_HOME", self.state.path()).args(args);
        Ok(command)
    }

    /// The time of one of Claude Code's hooks.
    fn hook(&self, event: &str, tool: &str, input: &Value) -> Result<Duration> {
        let event = json!({
            "hook_event_name": event, "session_id": "bench", "cwd": self.dir,
            "tool_name": tool, "tool_use_id": "call", "tool_input": input,
        });
        let mut stdin = tempfile::tempfile()?;
        write!(stdin, "{event}")?;
        stdin.rewind()?;
        timed(self.beehist(&["hook", "--agent", "claude"])?.stdin(stdin))
    }

    /// The times of the hooks before and after a call that appends to `file`.
    fn call(&self, tool: &str, input: &Value, file: &Path) -> Result<[Duration; 2]> {
        let before = self.hook("PreToolUse", tool, input)?;
        append(file)?;
        Ok([before, self.hook("PostToolUse", tool, input)?])
    }

    /// Proves that the last call was recorded, by taking it back.
    fn undo(&self, file: &Path) -> Result<()> {
        let edited = file.metadata()?.len();
        self.beehist(&["undo"])?.read()?;
        ensure!(file.metadata()?.len() < edited, "the edit of {} was not recorded", file.display());
        Ok(())
    }
}

/// A second repository over the same files, which starts with the first one's objects and index.
struct Shadow<'a> {
    project: &'a Project<'a>,
    git_dir: tempfile::TempDir,
}

impl<'a> Shadow<'a> {
    fn new(project: &'a Project<'a>) -> Result<Self> {
        let (home, own) = (&project.bench.home, project.dir.join(".git"));
        let git_dir = tempfile::tempdir_in(&project.bench.scratch)?;
        home.git(git_dir.path(), &["init", "--quiet", "--bare"])?;
        fs::write(
            git_dir.path().join("objects/info/alternates"),
            own.join("objects").as_os_str().as_encoded_bytes(),
        )?;
        fs::copy(own.join("index"), git_dir.path().join("index"))?;
        Ok(Self { project, git_dir })
    }

    fn git(&self, args: &[&str]) -> Command {
        let Project { bench, dir, .. } = self.project;
        let mut git = bench.home.command(dir, "git");
        git.env("GIT_DIR", self.git_dir.path()).env("GIT_WORK_TREE", dir).args(args);
        git
    }

    fn checkpoint(&self) -> Result<Duration> {
        Ok(timed(&mut self.git(&["add", "-A"]))? + timed(&mut self.git(&["write-tree"]))?)
    }
}

fn append(file: &Path) -> Result<()> {
    Ok(writeln!(fs::File::options().append(true).open(file)?, "/* edited */")?)
}

fn megabytes(path: &Path) -> Result<f64> {
    if !path.is_dir() {
        return Ok(path.metadata()?.len() as f64 / 1e6);
    }
    fs::read_dir(path)?.map(|entry| megabytes(&entry?.path())).sum()
}
