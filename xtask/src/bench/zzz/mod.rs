//! zzz's own cost, with a shell one-liner as the agent.
//!
//! The agent reports each launch through a FIFO. An iteration is the time from one launch to the
//! next, so everything that zzz does in between is counted, and so is the one-liner.

mod stored;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::table::{Row, Target};
use super::trees::Tree;
use super::{Bench, Benchmark, interleaved, median_ms, timed};
use crate::process::{Checked, command, quote};

pub const BENCHMARKS: &[Benchmark] = &[
    ("zzz/iteration/small", |bench| iterations(bench, Tree::Small, Target::AtMost(32.0))),
    ("zzz/iteration/large", |bench| iterations(bench, Tree::Large, Target::Ratio(0.5))),
    ("zzz/start-up/small", |bench| start_up(bench, Tree::Small, Target::AtMost(25.0))),
    ("zzz/start-up/large", |bench| start_up(bench, Tree::Large, Target::None)),
    ("zzz/long-run", long_run),
    ("zzz/rollback/small", |bench| rollbacks(bench, Tree::Small)),
    ("zzz/rollback/large", |bench| rollbacks(bench, Tree::Large)),
    ("zzz/stored/many-runs", stored::many_runs),
    ("zzz/stored/many-iterations", stored::many_iterations),
    ("zzz/stored/morning/small", |bench| stored::morning(bench, Tree::Small, 50)),
    ("zzz/stored/morning/long", |bench| stored::morning(bench, Tree::Small, 500)),
    ("zzz/stored/morning/large", |bench| stored::morning(bench, Tree::Large, 5)),
    ("zzz/stored/prune", stored::pruning),
    ("zzz/stored/steering", stored::steering),
];

const ROUNDS: usize = 5;
const ITERATIONS_PER_ROUND: usize = 8;

/// What gnhf 0.1.45 runs for each committed iteration, and the exit code of each command.
const GNHF: [(&[&str], i32); 7] = [
    (&["rev-parse", "HEAD"], 0),
    (&["rev-parse", "--git-dir"], 0),
    (&["symbolic-ref", "--short", "HEAD"], 0),
    (&["add", "-A"], 0),
    (&["diff", "--cached", "--quiet"], 1),
    (&["commit", "-m", "feat: one more step"], 0),
    (&["rev-list", "--count", "start..HEAD"], 0),
];

/// Appends to the first C file of the tree's source folder.
fn edit(tree: Tree) -> String {
    format!(r#"set -- {}/*.c; echo "// $ZZZ_ITER" >> "$1""#, tree.source_folder())
}

/// Deletes that file, and adds one in the same folder.
fn add_and_delete(tree: Tree) -> String {
    format!(
        r#"cd {}; set -- *.c; rm "$1"; echo "// $ZZZ_ITER" > "z$ZZZ_ITER.c""#,
        tree.source_folder()
    )
}

fn iterations(bench: &Bench, tree: Tree, target: Target) -> Result<Vec<Row>> {
    let row = |(change, agent): (&str, String)| {
        let mut ours = || {
            let launches = launches(bench, tree, &agent, ITERATIONS_PER_ROUND + 1)?;
            Ok(launches.windows(2).map(|pair| pair[1] - pair[0]).collect())
        };
        let mut peer = || {
            let repo = bench.checkout(tree)?;
            (1..=ITERATIONS_PER_ROUND).map(|n| gnhf_iteration(bench, &repo, &agent, n)).collect()
        };
        let [ours, peer] = interleaved(ROUNDS, [&mut ours, &mut peer])?;
        let work = format!("zzz: committed iteration, {change}, {}", tree.name());
        Ok(Row { work, unit: "ms", ours, peer: Some(("gnhf's git sequence", peer)), target })
    };
    let changes = [("an edit", edit(tree)), ("a new file and a deletion", add_and_delete(tree))];
    changes.into_iter().map(row).collect()
}

fn gnhf_iteration(bench: &Bench, repo: &Path, agent: &str, number: usize) -> Result<Duration> {
    let started = Instant::now();
    bench
        .home
        .command(repo, "sh")
        .args(["-c", agent])
        .env("ZZZ_ITER", number.to_string())
        .read()?;
    for (args, exit) in GNHF {
        let status = bench.home.command(repo, "git").args(args).output()?.status;
        ensure!(status.code() == Some(exit), "git {args:?} ended with {status}");
    }
    Ok(started.elapsed())
}

/// The peer discards the attempt, which zzz saves first.
fn rollbacks(bench: &Bench, tree: Tree) -> Result<Vec<Row>> {
    let agent = add_and_delete(tree);
    let mut ours = || {
        let mut times = Vec::new();
        drive(
            bench,
            tree,
            "echo",
            &agent,
            (ITERATIONS_PER_ROUND + 1, Fate::RolledBack),
            |launch| {
                times.push(launch.after);
                Ok(())
            },
        )?;
        Ok(times.windows(2).map(|pair| pair[1] - pair[0]).collect())
    };
    let mut peer = || {
        let repo = bench.checkout(tree)?;
        let script = format!("({agent}); git reset -q --hard; git clean -qfd");
        let discard = |_| timed(bench.home.command(&repo, "sh").args(["-ec", &script]));
        (0..ITERATIONS_PER_ROUND).map(discard).collect()
    };
    let [ours, peer] = interleaved(2, [&mut ours, &mut peer])?;
    let work = format!("zzz: failed iteration, saved and rolled back, {}", tree.name());
    let peer = Some(("`git reset --hard` and `clean`, which save nothing", peer));
    Ok(vec![Row { work, unit: "ms", ours, peer, target: Target::None }])
}

fn start_up(bench: &Bench, tree: Tree, target: Target) -> Result<Vec<Row>> {
    let [ours] = interleaved(3 * ROUNDS, [&mut || launches(bench, tree, &edit(tree), 1)])?;
    let work = format!("zzz: start-up to the agent's launch, {}", tree.name());
    Ok(vec![Row { work, unit: "ms", ours, peer: None, target }])
}

/// Compares the end of a run of 1,000 iterations with its iteration 100.
fn long_run(bench: &Bench) -> Result<Vec<Row>> {
    const EARLY: usize = 100;
    const LATE: usize = 1000;
    let (mut times, mut sizes) = (Vec::new(), Vec::new());
    // Ten more, so that zzz is still there to be measured at the last mark.
    drive(
        bench,
        Tree::Small,
        "wc -c",
        &edit(Tree::Small),
        (LATE + 10, Fate::Committed),
        |launch| {
            times.push(launch.after);
            if [EARLY, LATE].contains(&times.len()) {
                let memory =
                    command("ps").args(["-o", "rss=", "-p", &launch.zzz.to_string()]).read()?;
                sizes.push(
                    [memory.trim().parse::<f64>()?, launch.report.trim().parse()?]
                        .map(|n| n / 1024.0),
                );
            }
            Ok(())
        },
    )?;
    let pace =
        |end: usize| median_ms(times[end - 50..end].windows(2).map(|t| t[1] - t[0]).collect());
    let row = |what: &str, unit, early, ours, target| Row {
        work: format!("zzz: {what} at iteration 1,000"),
        unit,
        ours,
        peer: Some(("at iteration 100", early)),
        target,
    };
    let flat = Target::Ratio(1.1);
    Ok(vec![
        row("resident memory", "MiB", sizes[0][0], sizes[1][0], flat),
        row("prompt size", "KiB", sizes[0][1], sizes[1][1], flat),
        row("time per iteration", "ms", pace(EARLY), pace(LATE), Target::None),
    ])
}

/// When the agent was launched in a run of `count` iterations, from the start of zzz.
fn launches(bench: &Bench, tree: Tree, change: &str, count: usize) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    drive(bench, tree, "echo", change, (count, Fate::Committed), |launch| {
        times.push(launch.after);
        Ok(())
    })?;
    Ok(times)
}

#[derive(Clone, Copy)]
enum Fate {
    Committed,
    RolledBack,
}

struct Launch {
    /// Time since zzz was started.
    after: Duration,
    /// The line that the agent reported.
    report: String,
    zzz: u32,
}

/// Runs zzz for `count` iterations, all of which must meet `fate`. In each the agent runs
/// `report`, which prints one line, and then `change`.
fn drive(
    bench: &Bench,
    tree: Tree,
    report: &str,
    change: &str,
    (count, fate): (usize, Fate),
    mut on_launch: impl FnMut(Launch) -> Result<()>,
) -> Result<()> {
    const END: &str = "end";
    let repo = bench.checkout(tree)?;
    let fifo = bench.scratch.join("launches");
    if !fifo.exists() {
        command("mkfifo").arg(&fifo).run()?;
    }
    // Open for writing too, so that it stays open between launches.
    let reports = File::options().read(true).write(true).open(&fifo)?;
    let log = bench.scratch.join("zzz.log");
    let (message, expected) = match fate {
        Fate::Committed => ("feat: one more step", (Some(0), count)),
        Fate::RolledBack => ("BLOCKED: no way on", (Some(1), 0)),
    };
    let agent = format!("{report} > {}; {change}; echo '{message}'", quote(&fifo));
    let mut zzz = bench.home.command(&repo, bench.built.program("zzz")?);
    zzz.args(["--agent-cmd", &agent, "--max-iterations", &count.to_string(), "keep the tree busy"]);
    zzz.args(["--max-consecutive-fails", "none"]);
    zzz.stdout(Stdio::null()).stderr(File::create(&log)?);

    let started = Instant::now();
    let mut child = zzz.spawn().context("cannot start zzz")?;
    let zzz = child.id();
    let mut launched = 0;
    let status = std::thread::scope(|scope| {
        let waiter = scope.spawn(|| {
            let status = child.wait();
            writeln!(&reports, "{END}").and(status)
        });
        for report in BufReader::new(&reports).lines() {
            let report = report?;
            if report == END {
                break;
            }
            launched += 1;
            on_launch(Launch { after: started.elapsed(), report, zzz })?;
        }
        Ok::<_, anyhow::Error>(waiter.join().ok().context("lost zzz")??)
    })?;

    let commits: usize = bench.home.git(&repo, &["rev-list", "--count", "start..HEAD"])?.parse()?;
    ensure!(
        (status.code(), commits) == expected && launched == count,
        "zzz ended with {status} after {launched} launches and {commits} of {count} commits:\n{}",
        fs::read_to_string(&log)?
    );
    Ok(())
}
