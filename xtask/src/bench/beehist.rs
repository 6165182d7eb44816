//! What capture costs an agent, beside a shadow git repository.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::table::{Row, Target};
use super::trees::Tree;
use super::{Bench, Benchmark, interleaved};
use crate::process::Checked;

pub(super) const BENCHMARKS: &[Benchmark] = &[
    ("beehist/capture/small", |bench| capture(bench, Tree::Small)),
    ("beehist/capture/large", |bench| capture(bench, Tree::Large)),
    ("beehist/log", log),
    ("beehist/memory", memory),
];

const SHADOW_GIT: &str = "shadow git `add -A`, `write-tree`";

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
        time(self.beehist(&["hook", "--agent", "claude"])?.stdin(stdin))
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

    fn checkpoint(&self) -> Result<Duration> {
        let Project { bench, dir, .. } = self.project;
        let git = |args: &[&str]| {
            let mut git = bench.home.command(dir, "git");
            time(git.env("GIT_DIR", self.git_dir.path()).env("GIT_WORK_TREE", dir).args(args))
        };
        Ok(git(&["add", "-A"])? + git(&["write-tree"])?)
    }
}

fn time(command: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    command.read()?;
    Ok(started.elapsed())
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

fn capture(bench: &Bench, tree: Tree) -> Result<Vec<Row>> {
    let project = Project::new(bench, bench.checkout(tree)?)?;
    let is_large = matches!(tree, Tree::Large);
    let row = |work: &str, unit, ours, peer: Option<f64>, target| {
        let work = format!("beehist: {work}, {}", tree.name());
        Row { work, unit, ours, peer: peer.map(|peer| (SHADOW_GIT, peer)), target }
    };
    let if_large = |target| if is_large { target } else { Target::None };

    let shell = json!({ "command": "make" });
    let first = project.hook("PreToolUse", "Bash", &shell)?.as_secs_f64() * 1000.0;
    let size = megabytes(project.state.path())?;
    project.hook("PostToolUse", "Bash", &shell)?;

    let mut sources: Vec<_> = fs::read_dir(project.dir.join(tree.source_folder()))?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    sources.sort();
    let [by_shell, by_run, by_tool, by_peer, ..] = &sources[..] else {
        anyhow::bail!("too few source files")
    };
    let (shadow, edit) = (Shadow::new(&project)?, json!({ "file_path": by_tool }));
    // The command that `run` runs takes a process, which the peer is spared.
    let run = || time(project.beehist(&["run", "--", "truncate", "-s", "+1"])?.arg(by_run));
    let peer = || {
        // It first catches up with the others' edits, so that it too is timed on one.
        shadow.checkpoint()?;
        append(by_peer)?;
        shadow.checkpoint()
    };
    let [snapshot, run_ms, tool, peer] = interleaved(
        if is_large { 15 } else { 100 },
        [
            &mut || Ok(vec![project.call("Bash", &shell, by_shell)?[1]]),
            &mut || Ok(vec![run()?]),
            &mut || Ok(vec![project.call("Edit", &edit, by_tool)?.into_iter().sum()]),
            &mut || Ok(vec![peer()?]),
        ],
    )?;
    project.undo(by_run)?;
    let hooked = Project::new(bench, project.dir.clone())?;
    for (tool, input, file) in [("Bash", &shell, by_shell), ("Edit", &edit, by_tool)] {
        hooked.call(tool, input, file)?;
        hooked.undo(file)?;
    }

    let [one, two] = if is_large { [0.33, 0.67] } else { [1.0, 1.0] }.map(Target::Ratio);
    Ok(vec![
        row(
            "first snapshot of a clean checkout",
            "ms",
            first,
            None,
            if_large(Target::AtMost(2000.0)),
        ),
        row("the store after it", "MB", size, None, if_large(Target::AtMost(20.0))),
        row("snapshot after a one-file edit, as a hook", "ms", snapshot, Some(peer), one),
        row("`run` of a one-file edit, two snapshots", "ms", run_ms, Some(peer), two),
        row("both hooks of an edit tool", "ms", tool, None, Target::AtMost(10.0)),
    ])
}

fn log(bench: &Bench) -> Result<Vec<Row>> {
    const REVISIONS: usize = 10_000;
    let project = Project::new(bench, bench.scratch.join("long-history"))?;
    let record = |file| -> Result<()> {
        let mut run = project.beehist(&["run", "--", "truncate", "-s", "+1", file])?;
        run.envs([("BEEHIST_HOT", "0"), ("BEEHIST_WARM", "0")]);
        (0..REVISIONS / 2).try_for_each(|_| run.read().map(drop))
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| record("one"));
        record("two").and(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    let listed =
        project.beehist(&["log", "--json", "-n", &REVISIONS.to_string()])?.read()?.lines().count();
    ensure!(listed == REVISIONS, "only {listed} revisions were kept");
    let [ours] = interleaved(50, [&mut || Ok(vec![time(&mut project.beehist(&["log"])?)?])])?;
    let work = "beehist: `log` with 10,000 revisions".to_owned();
    Ok(vec![Row { work, unit: "ms", ours, peer: None, target: Target::AtMost(20.0) }])
}

fn memory(bench: &Bench) -> Result<Vec<Row>> {
    let peak = |megabytes: usize| -> Result<f64> {
        let project = Project::new(bench, bench.scratch.join(format!("{megabytes}-megabytes")))?;
        let mut noise = vec![0; megabytes * 1_000_000];
        fastrand::fill(&mut noise);
        fs::write(project.dir.join("file"), noise)?;
        // The script's parent has just copied the file.
        let script = "awk '/VmHWM/ { print $2 }' /proc/$PPID/status";
        let kib: f64 = project.beehist(&["run", "--", "sh", "-c", script])?.read()?.parse()?;
        ensure!(
            self::megabytes(project.state.path())? > megabytes as f64,
            "the file was not copied"
        );
        Ok(kib * 1024.0 / 1e6)
    };
    let work = "beehist: peak memory while copying a file of 60 MB".to_owned();
    Ok(vec![Row {
        work,
        unit: "MB",
        ours: peak(60)?,
        peer: Some(("one of 6 MB", peak(6)?)),
        target: Target::Ratio(1.2),
    }])
}
