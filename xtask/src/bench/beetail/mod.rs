//! Reading a 1 GB log, beside `rg`, `tail` and `sed`.

mod capture;
mod jobs;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::hook::time;
use super::table::{Row, Target};
use super::{Bench, Benchmark, interleaved};
use crate::process::{Checked, command, find};
use crate::workspace::cache;

pub const BENCHMARKS: &[Benchmark] = &[
    ("beetail/tail", tail),
    ("beetail/grep", grep),
    ("beetail/lines", lines),
    ("beetail/digest", digest),
    ("beetail/memory", memory),
    ("beetail/capture", capture::capture),
    ("beetail/jobs", jobs::commands),
    ("beetail/mcp", jobs::tools),
];

const RIPGREP: &str = "15.2";
const LARGE: u64 = 1_000_000_000;
const SMALL: u64 = 100_000;
/// Lines between two errors.
const RARITY: u64 = 400_000;
const SIGNS: &str = "error:|FAILED|panicked at|Traceback";

#[derive(Debug, Clone, Copy)]
enum Style {
    Plain,
    Coloured,
}

/// A made-up service's log, written once in a run.
fn log(bench: &Bench, style: Style, size: u64) -> Result<PathBuf> {
    let path = bench.scratch.join(format!("{style:?}-{size}.log"));
    if path.exists() {
        return Ok(path);
    }
    let [dim, green, bold, off] = match style {
        Style::Plain => [""; 4],
        Style::Coloured => ["\x1b[2m", "\x1b[32m", "\x1b[1;34m", "\x1b[0m"],
    };
    let words: Vec<_> = "request served cache lookup worker started session closed query planned \
        compiling module retry scheduled Upload Finished index refreshed peer connected"
        .split(' ')
        .collect();
    let (mut rng, mut file) = (fastrand::Rng::with_seed(1), BufWriter::new(File::create(&path)?));
    let (mut line, mut written) = (Vec::new(), 0);
    for number in 0_u64.. {
        line.clear();
        let [module, first, second] = [(); 3].map(|()| words[rng.usize(..words.len())]);
        let is_error = number % RARITY == 500;
        let level = if is_error { "ERROR" } else { "INFO" };
        let (seconds, millis) = (number / 1000, number % 1000);
        write!(
            line,
            "{dim}{seconds:06}.{millis:03}{off} {green}{level}{off} {bold}app::{module}{off}"
        )?;
        if is_error {
            write!(line, " src/db.rs:{}:9: error: connection refused", rng.u8(..))?;
        }
        let (id, took) = (rng.u64(..), rng.u16(..900));
        writeln!(line, " {first} {second} id={id:016x} took={took}ms")?;
        file.write_all(&line)?;
        written += line.len() as u64;
        if written >= size {
            break;
        }
    }
    // Or the kernel would write it out during the measurements.
    file.into_inner()?.sync_all()?;
    Ok(path)
}

pub(super) fn ripgrep() -> Result<PathBuf> {
    let prefix = cache("bee-tools")?.join(format!("ripgrep-{RIPGREP}"));
    if !prefix.join("bin/rg").exists() {
        let Ok(micromamba) = find("micromamba") else { return find("rg") };
        command(micromamba)
            .args(["create", "--quiet", "--yes", "--channel=conda-forge", "--prefix"])
            .arg(&prefix)
            .arg(format!("ripgrep={RIPGREP}"))
            .run()?;
    }
    Ok(prefix.join("bin/rg"))
}

fn beetail(bench: &Bench, verb: &str, log: &Path) -> Result<Command> {
    let mut command = bench.home.command(&bench.scratch, bench.built.program("beetail")?);
    command.arg(verb).arg(log);
    Ok(command)
}

fn row(work: &str, unit: &'static str, ours: f64, target: Target) -> Row {
    Row { work: format!("beetail: {work}"), unit, ours, peer: None, target }
}

fn tail(bench: &Bench) -> Result<Vec<Row>> {
    let (log, tail) = (log(bench, Style::Plain, LARGE)?, find("tail")?);
    let (mut file, mut readers) = (File::options().append(true).open(&log)?, 0..);
    beetail(bench, "tail", &log)?.read()?;
    let news: String = (0..100).map(|n| format!("request {n} served took=1ms\n")).collect();
    let [first, repeat, theirs] = interleaved(
        200,
        [
            &mut || {
                let reader = format!("--reader={:?}", readers.next());
                time(beetail(bench, "tail", &log)?.arg(reader), "took=")
            },
            &mut || {
                file.write_all(news.as_bytes())?;
                time(&mut beetail(bench, "tail", &log)?, "+100 new lines")
            },
            &mut || time(bench.home.command(&bench.scratch, &tail).arg("-n40").arg(&log), "took="),
        ],
    )?;
    let peer = Some(("`tail`", theirs));
    Ok(vec![
        Row { peer, ..row("first tail of 1 GB", "ms", first, Target::AtMost(5.0)) },
        Row { peer, ..row("a poll of 1 GB, 100 new lines", "ms", repeat, Target::AtMost(3.0)) },
    ])
}

fn grep(bench: &Bench) -> Result<Vec<Row>> {
    let rg = ripgrep()?;
    let cases = [
        ("a phrase in 1 GB", Style::Plain, LARGE, "connection refused", 1.0),
        ("four words in 1 GB", Style::Plain, LARGE, SIGNS, 1.0),
        ("a regex in 1 GB", Style::Plain, LARGE, r"\w+\.rs:\d+", 1.0),
        ("either case in 1 GB", Style::Plain, LARGE, "(?i)REFUSED", 1.0),
        ("a phrase in 1 GB, coloured", Style::Coloured, LARGE, "connection refused", 4.0),
        ("four words in 100 KB", Style::Plain, SMALL, SIGNS, 1.0),
    ];
    let measure = |(name, style, size, pattern, ratio)| {
        let log = log(bench, style, size)?;
        let mut theirs = bench.home.command(&bench.scratch, &rg);
        let count = theirs.args(["-n", pattern]).arg(&log).read()?.lines().count();
        let mut ours =
            || time(beetail(bench, "grep", &log)?.arg(pattern), &format!("{count} match"));
        let rounds = if size == LARGE { 7 } else { 100 };
        let [ours, theirs] =
            interleaved(rounds, [&mut ours, &mut || time(&mut theirs, "refused")])?;
        let row = row(&format!("grep, {name}"), "ms", ours, Target::Ratio(ratio));
        Ok(Row { peer: Some(("`rg -n`", theirs)), ..row })
    };
    cases.into_iter().map(measure).collect()
}

fn lines(bench: &Bench) -> Result<Vec<Row>> {
    let measure = |(name, size, first, rounds): (&str, u64, u64, usize)| {
        let (log, last) = (log(bench, Style::Plain, size)?, first + 39);
        let mut sed = bench.home.command(&bench.scratch, "sed");
        sed.args(["-n", &format!("{first},{last}p;{last}q")]).arg(&log);
        let mut ours = beetail(bench, "lines", &log)?;
        ours.arg(format!("{first}-{last}"));
        let shown = format!("L{last}:");
        let [ours, theirs] = interleaved(
            rounds,
            [&mut || time(&mut ours, &shown), &mut || time(&mut sed, "took=")],
        )?;
        let row = row(&format!("40 lines near the end of {name}"), "ms", ours, Target::None);
        Ok(Row { peer: Some(("`sed -n`", theirs)), ..row })
    };
    [("1 GB", LARGE, 12_000_000, 3), ("100 KB", SMALL, 1000, 100)]
        .into_iter()
        .map(measure)
        .collect()
}

fn digest(bench: &Bench) -> Result<Vec<Row>> {
    let measure = |(name, style)| {
        let log = log(bench, style, LARGE)?;
        let [took] =
            interleaved(2, [&mut || time(&mut beetail(bench, "digest", &log)?, "refused")])?;
        // 300 MB a second.
        Ok(row(name, "ms", took, Target::AtMost(3333.0)))
    };
    let cases = [("digest of 1 GB", Style::Plain), ("digest of 1 GB, coloured", Style::Coloured)];
    cases.into_iter().map(measure).collect()
}

/// Peak resident memory, as GNU time reports it.
fn memory(bench: &Bench) -> Result<Vec<Row>> {
    let (time, report) = (find("time")?, bench.scratch.join("peak"));
    let log = log(bench, Style::Coloured, LARGE)?;
    let measure = |(verb, argument): (&str, Option<&str>)| {
        let mut command = bench.home.command(&bench.scratch, &time);
        command.args(["--format=%M", "--output"]).arg(&report);
        command.arg(bench.built.program("beetail")?).arg(verb).arg(&log).args(argument).read()?;
        let kib: f64 =
            fs::read_to_string(&report)?.trim().parse().context("bad report from time")?;
        Ok(row(&format!("memory of {verb}, 1 GB"), "MiB", kib / 1024.0, Target::AtMost(32.0)))
    };
    [("tail", None), ("grep", Some("INFO")), ("digest", None)].into_iter().map(measure).collect()
}
