//! The commands that work on stored runs, each timed as a whole process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{edit, timed};
use crate::bench::table::{Row, Target};
use crate::bench::trees::Tree;
use crate::bench::{Bench, interleaved, median_ms};
use crate::home::{read, write};
use crate::process::Checked;

/// A repository, and a state folder that began empty.
struct Desk<'a> {
    bench: &'a Bench,
    repo: PathBuf,
    state: tempfile::TempDir,
}

impl<'a> Desk<'a> {
    fn new(bench: &'a Bench, tree: Tree) -> Result<Self> {
        let state = tempfile::tempdir_in(&bench.scratch)?;
        Ok(Self { bench, repo: bench.checkout(tree)?, state })
    }

    fn zzz(&self, words: &str) -> Result<Command> {
        let mut zzz = self.bench.home.command(&self.repo, self.bench.built.program("zzz")?);
        zzz.env("BEE_HOME", self.state.path()).args(words.split(' '));
        Ok(zzz)
    }

    fn sh(&self, script: &str) -> Command {
        let mut sh = self.bench.home.command(&self.repo, "sh");
        sh.args(["-ec", script]);
        sh
    }

    /// Makes a run whose first iteration is rolled back, and returns its id.
    fn night(&self, tree: Tree, commits: usize) -> Result<String> {
        let blocked = "[ $ZZZ_ITER != 1 ] || { echo new > new.c; echo 'BLOCKED: no'; exit; }";
        let agent = format!("{blocked}; {}; echo 'feat: one more step'", edit(tree));
        let flags = format!("--max-iterations {} --agent-cmd", commits + 1);
        self.zzz(&flags)?.args([&agent, "keep the tree busy"]).read()?;
        Ok(self.sh("git branch --show-current").read()?.replace("zzz/", ""))
    }

    fn run_dir(&self, id: &str) -> PathBuf {
        self.state.path().join("zzz/runs").join(id)
    }

    fn row(&self, words: &str, of: &str, target: Target) -> Result<Row> {
        let [ours] = interleaved(9, [&mut || Ok(vec![timed(&mut self.zzz(words)?)?])])?;
        Ok(row(words, of, ours, None, target))
    }
}

fn row(words: &str, of: &str, ours: f64, peer: Option<(&'static str, f64)>, target: Target) -> Row {
    Row { work: format!("zzz: `{words}`, {of}"), unit: "ms", ours, peer, target }
}

/// Copies of one real run of 20 commits, under other ids.
pub fn many_runs(bench: &Bench) -> Result<Vec<Row>> {
    let desk = Desk::new(bench, Tree::Small)?;
    let id = desk.night(Tree::Small, 20)?;
    let copy = |numbers: std::ops::Range<usize>| -> Result<()> {
        let (from, meta) = (desk.run_dir(&id), read(&desk.run_dir(&id).join("meta.json"))?);
        for other in numbers.map(|number| format!("20200101-{number:08x}")) {
            let to = desk.run_dir(&other);
            write(&to.join("meta.json"), &meta.replace(&id, &other))?;
            fs::hard_link(from.join("events.jsonl"), to.join("events.jsonl"))?;
        }
        Ok(())
    };
    let mut rows = Vec::new();
    for (numbers, of, target) in [
        (1..1000, "among 1,000 runs", Target::AtMost(50.0)),
        (1000..10_000, "among 10,000 runs", Target::None),
    ] {
        copy(numbers)?;
        for words in ["list", "show"] {
            rows.push(desk.row(words, of, target)?);
        }
    }
    rows.push(desk.row("prune --dry-run --older-than 0", "of 10,000 runs", Target::None)?);
    Ok(rows)
}

/// Real runs, each with an attempt and a merged branch.
pub fn pruning(bench: &Bench) -> Result<Vec<Row>> {
    const RUNS: usize = 50;
    let desk = Desk::new(bench, Tree::Small)?;
    for _ in 0..RUNS {
        desk.night(Tree::Small, 1)?;
        desk.zzz("land")?.read()?;
    }
    let took = timed(&mut desk.zzz("prune --older-than 0 --keep 0")?)?;
    ensure!(desk.zzz("list")?.read()?.is_empty(), "prune has left runs");
    Ok(vec![row(
        "prune",
        &format!("removing {RUNS} runs"),
        median_ms(vec![took]),
        None,
        Target::None,
    )])
}

/// A real run of 100 commits, whose rows are then repeated.
pub fn many_iterations(bench: &Bench) -> Result<Vec<Row>> {
    let desk = Desk::new(bench, Tree::Small)?;
    let events = desk.run_dir(&desk.night(Tree::Small, 100)?).join("events.jsonl");
    let mut rows = Vec::new();
    for (count, of, target) in [
        (1000, "of 1,000 iterations", Target::AtMost(50.0)),
        (10_000, "of 10,000 iterations", Target::None),
    ] {
        repeat_rows(&events, count)?;
        for words in ["show", "show --markdown"] {
            rows.push(desk.row(words, of, target)?);
        }
    }
    Ok(rows)
}

fn repeat_rows(events: &Path, count: usize) -> Result<()> {
    let renumber = |(iter, row): (usize, &str)| {
        let mut row: Value = row.parse()?;
        row["iter"] = iter.into();
        Ok(format!("{row}\n"))
    };
    let rows = read(events)?;
    write(events, &(1..=count).zip(rows.lines().cycle()).map(renumber).collect::<Result<String>>()?)
}

/// Reviewing, restoring from and landing a run, beside the git commands that do the like.
pub fn morning(bench: &Bench, tree: Tree, commits: usize) -> Result<Vec<Row>> {
    let desk = Desk::new(bench, tree)?;
    let id = desk.night(tree, commits)?;
    let tip = desk.sh("git rev-parse HEAD").read()?;
    let later = "git switch -q main; echo later > later.c; git add later.c; git commit -qm later";
    let later = desk.sh(&format!("{later}; git rev-parse HEAD")).read()?;
    let on = |base: &str| {
        format!("git checkout -qf -B zzz/{id} {tip}; git branch -f main {base}; rm -f new.c")
    };
    let rebase = format!("git rebase -q main; git switch -q main; git merge -q --ff-only zzz/{id}");
    let pick = format!("git cherry-pick -n refs/zzz/{id}/1.1; git reset -q");

    let mut rows = Vec::new();
    for (words, when, set_up, (name, peer)) in [
        ("show --html", "", on("start"), ("`git log -p`", "git log -p start..HEAD")),
        ("restore ID 1", "", on("start"), ("`git cherry-pick -n` and `reset`", &pick)),
        ("land", ", base unmoved", on("start"), ("`git rebase`, `switch` and `merge`", &rebase)),
        ("land", ", base moved", on(&later), ("`git rebase`, `switch` and `merge`", &rebase)),
    ] {
        let sample = |mut command: Command| {
            desk.sh(&set_up).read()?;
            Ok(vec![timed(&mut command)?])
        };
        let mut ours = || sample(desk.zzz(&words.replace("ID", &id))?);
        let [ours, peer] = interleaved(3, [&mut ours, &mut || sample(desk.sh(peer))])?;
        let of = format!("{commits} commits{when}, {}", tree.name());
        rows.push(row(words, &of, ours, Some((name, peer)), Target::None));
    }
    desk.sh(&on("start")).read()?;
    Ok(rows)
}

/// A detached run whose agent only sleeps is resumed, steered and aborted in each round.
pub fn steering(bench: &Bench) -> Result<Vec<Row>> {
    const COMMANDS: [&str; 4] = ["resume --detach", "note hello", "stop", "abort"];
    let desk = Desk::new(bench, Tree::Small)?;
    let asleep = desk.state.path().join("asleep");
    let agent = r#"touch "$BEE_HOME/asleep"; exec sleep 60"#;
    desk.zzz("--detach --agent-cmd")?.args([agent, "sleep on it"]).read()?;
    desk.zzz("abort")?.read()?;
    let mut samples = [const { Vec::new() }; COMMANDS.len()];
    for _ in 0..9 {
        write(&asleep, "")?;
        fs::remove_file(&asleep)?;
        for (words, samples) in COMMANDS.iter().zip(&mut samples) {
            samples.push(timed(&mut desk.zzz(words)?)?);
            let started = Instant::now();
            while !asleep.exists() {
                ensure!(started.elapsed() < Duration::from_secs(30), "the agent never started");
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
    let medians = COMMANDS.iter().zip(samples.map(median_ms));
    Ok(medians.map(|(words, ours)| row(words, "200 files", ours, None, Target::None)).collect())
}
