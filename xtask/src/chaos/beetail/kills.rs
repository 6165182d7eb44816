//! `kill -9` for each of beetail's processes in turn.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Chaos, Progress, beetail, exits, follow, jobs, numbered, start, wait};
use crate::chaos::processes::{self, Process, until, until_none_is_left};
use crate::home::read;
use crate::process::Checked;

/// Strikes once within a span of time, checks the promises, and tells whether the kill landed.
type Scene = fn(&mut Chaos, Duration) -> Result<bool>;

/// Each victim, and a first guess at how many milliseconds it works.
const SCENES: [(&str, Scene, u64); 8] = [
    ("supervisor", supervisor, 30),
    ("job", job, 30),
    ("run", run_command, 1),
    ("tail", tail, 4),
    ("clean", clean, 3),
    ("kill", kill, 100),
    ("mcp", mcp, 15),
    ("install", install, 4),
];
const LONGEST_SPAN: Duration = Duration::from_millis(150);
const COUNT: &str = "touch ran; seq 500; exit 3";
/// So small that a busy log drops its middle all the time.
const CAP: &str = "8k";

pub fn run(chaos: &mut Chaos) -> Result<String> {
    let mut spans = SCENES.map(|(.., guess)| Duration::from_millis(guess));
    let (mut landed, mut missed) = ([0; SCENES.len()], 0);
    for round in 0..chaos.rounds {
        let index = round % SCENES.len();
        let ((victim, scene, _), span) = (SCENES[index], &mut spans[index]);
        loop {
            let hit = scene(chaos, *span).and_then(|hit| tidy(chaos).map(|()| hit));
            let hit = hit.with_context(|| format!("round {round}, killing {victim}"))?;
            // The span settles a little above the victim's life, so that all of it is struck.
            *span = span.mul_f64(if hit { 1.2 } else { 0.6 }).min(LONGEST_SPAN);
            if hit {
                break;
            }
            missed += 1;
        }
        landed[index] += 1;
    }
    let each: Vec<_> = SCENES.iter().zip(landed).map(|(it, n)| format!("{n} {}", it.0)).collect();
    Ok(format!("{} kills landed ({}), {missed} came late", chaos.rounds, each.join(", ")))
}

/// Whatever happened, no process stays, and `clean` leaves no file of any job.
fn tidy(chaos: &Chaos) -> Result<()> {
    until_none_is_left()?;
    for entry in fs::read_dir(jobs_dir(chaos)).into_iter().flatten() {
        // A start gets a minute before it counts as abandoned.
        File::open(entry?.path())?.set_modified(SystemTime::UNIX_EPOCH)?;
    }
    exits(chaos, "clean --older-than 0", 0)?;
    let left: Vec<_> = fs::read_dir(jobs_dir(chaos)).into_iter().flatten().flatten().collect();
    ensure!(left.is_empty(), "clean left {left:?}");
    Ok(())
}

fn jobs_dir(chaos: &Chaos) -> PathBuf {
    chaos.home.dir.join(".bee/beetail/jobs")
}

fn count(dir: &Path) -> usize {
    fs::read_dir(dir).map_or(0, Iterator::count)
}

/// Runs `command` and kills it. Returns whether that is how it ended, and what it had printed.
fn strike(chaos: &mut Chaos, command: Command, span: Duration) -> Result<(bool, String)> {
    strike_after(chaos, command, span, || true)
}

/// The same once it `has_begun` to write, since its start-up takes longer than that work.
fn strike_after(
    chaos: &mut Chaos,
    mut command: Command,
    span: Duration,
    has_begun: impl Fn() -> bool,
) -> Result<(bool, String)> {
    let printed = chaos.dir.join("printed");
    let mut child = command.stdout(File::create(&printed)?).stderr(Stdio::null()).spawn()?;
    while !has_begun() && child.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_micros(20));
    }
    chaos.strike_within(span);
    child.kill()?;
    let status = child.wait()?;
    ensure!(status.success() || status.signal() == Some(9), "{command:?} ended with {status}");
    Ok((!status.success(), String::from_utf8_lossy(&fs::read(printed)?).into_owned()))
}

/// The oldest process whose arguments start with `text`, once there is one.
fn process(text: &str) -> Result<Process> {
    let has_arguments =
        |it: &Process| it.line.split_once(' ').is_some_and(|it| it.1.starts_with(text));
    let mut found = None;
    until(text, || {
        found = processes::all().into_iter().find(has_arguments);
        Ok(found.is_some())
    })?;
    found.context("no such process")
}

/// The job is lost, never running or successful, its log is sound, and `kill` ends what is left.
fn supervisor(chaos: &mut Chaos, span: Duration) -> Result<bool> {
    let id = start(chaos, CAP, "setsid sleep 600 & exec seq inf")?;
    let (supervisor, _) = (process("__supervise")?, process("600")?);
    chaos.strike_within(span);
    let landed = supervisor.kill();
    ensure!(wait(chaos, &id, 125)?["state"] == "lost", "the job is not lost");
    follow(chaos, &id, 125)?;
    exits(chaos, &format!("kill {id}"), 0)?;
    Ok(landed)
}

/// The status names the signal, and a reader in the middle of the log misses nothing.
fn job(chaos: &mut Chaos, span: Duration) -> Result<bool> {
    let id = start(chaos, CAP, "exec seq inf")?;
    exits(chaos, &format!("wait {id} --for . --timeout 60"), 0)?;
    let mut reader = Progress::default();
    let mut poll = |chaos: &Chaos| {
        // An unfinished line comes again when it is whole.
        reader.take_tail(&exits(chaos, &format!("tail {id} --json"), 0)?.0, true)
    };
    poll(chaos)?;
    chaos.strike_within(span);
    let landed = process("inf")?.kill();
    ensure!(wait(chaos, &id, 137)?["signal"] == 9, "the status does not name the signal");
    poll(chaos)?;
    let lines = follow(chaos, &id, 137)?;
    ensure!(reader.lines == lines, "tail came to line {} of {lines}", reader.lines);
    Ok(landed)
}

fn run_command(chaos: &mut Chaos, span: Duration) -> Result<bool> {
    let mut command = beetail(chaos, "run -c");
    command.arg(COUNT);
    let dir = jobs_dir(chaos);
    let (landed, printed) = strike_after(chaos, command, span, || count(&dir) > 0)?;
    check_start(chaos, !printed.is_empty())?;
    Ok(landed)
}

/// The server's death takes no job with it.
fn mcp(chaos: &mut Chaos, span: Duration) -> Result<bool> {
    let (input, mut requests) = std::io::pipe()?;
    let client = json!({"name": "chaos", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let call = json!({"name": "bgrun", "arguments": {"command": COUNT}});
    for mut message in [
        json!({"id": 1, "method": "initialize", "params": hello}),
        json!({"method": "notifications/initialized"}),
        json!({"id": 2, "method": "tools/call", "params": call}),
    ] {
        message["jsonrpc"] = "2.0".into();
        writeln!(requests, "{message}")?;
    }
    let mut command = beetail(chaos, "mcp");
    command.stdin(input);
    // It never ends by itself, so the span would grow far past its work.
    let (landed, printed) = strike(chaos, command, span.min(Duration::from_millis(15)))?;
    check_start(chaos, printed.contains("started: "))?;
    Ok(landed)
}

/// A start of [`COUNT`] either ran to its true end, or did nothing and was not announced.
fn check_start(chaos: &Chaos, announced: bool) -> Result<()> {
    until("the job to end", || Ok(jobs(chaos)?.iter().all(|job| job["state"] != "running")))?;
    let ran = fs::remove_file(chaos.dir.join("ran")).is_ok();
    match &jobs(chaos)?[..] {
        [job] if ran => {
            let id = job["id"].as_str().context("a job has no id")?;
            ensure!(follow(chaos, id, 3)? == 500, "the log is short");
        }
        [job] if !announced && job["state"] == "lost" => {}
        [] if !announced && !ran => {}
        jobs => bail!("announced: {announced}, ran: {ran}, and the jobs are {jobs:?}"),
    }
    Ok(())
}

/// A killed reading may repeat its own lines. It loses none, and never forgets earlier readings.
fn tail(chaos: &mut Chaos, span: Duration) -> Result<bool> {
    let (path, words) = (chaos.dir.join("file.log"), "tail file.log --json");
    let mut file = File::options().create(true).append(true).open(&path)?;
    let mut grow = |chaos: &mut Chaos| -> Result<u64> {
        let had = read(&path)?.lines().count() as u64;
        let has = had + chaos.rng.u64(1..100);
        Ok(file.write_all(numbered(had + 1..=has).as_bytes()).map(|()| has)?)
    };
    let known = grow(chaos)?;
    exits(chaos, words, 0)?;
    let total = grow(chaos)?;
    let (landed, printed) = strike(chaos, beetail(chaos, words), span)?;
    let next = exits(chaos, words, 0)?.0;
    let mut reader = Progress { lines: known };
    reader.take_tail(&next, false)?;
    ensure!(landed || reader.lines == known, "lines were repeated with no crash");
    if reader.lines == known && printed.ends_with('\n') {
        reader.take_tail(&printed, false)?;
    }
    ensure!(reader.lines == total, "only {} of {total} lines were delivered", reader.lines);
    Ok(landed)
}

/// Each old job is whole or gone, and a running one is untouched.
fn clean(chaos: &mut Chaos, span: Duration) -> Result<bool> {
    let first = start(chaos, "1k", "seq 500; exit 3")?;
    let log = wait(chaos, &first, 3)?["log"].as_str().map(PathBuf::from).context("no log")?;
    until_none_is_left()?;
    for copy in 0..40 {
        copy_folder(&log.with_file_name(""), &jobs_dir(chaos).join(format!("{copy:08}")))?;
    }
    let whole = read(&log)?;
    let busy = start(chaos, "1k", "exec sleep 600")?;
    let (dir, command) = (jobs_dir(chaos), beetail(chaos, "clean --older-than 0"));
    let before = count(&dir);
    let (landed, _) = strike_after(chaos, command, span, || count(&dir) < before)?;
    for job in jobs(chaos)?.iter().filter(|job| job["id"] != busy) {
        let log = read(job["log"].as_str().context("no log")?.as_ref())?;
        ensure!(job["exit_code"] == 3 && log == whole, "a job is half removed: {job}");
    }
    exits(chaos, &format!("kill {busy}"), 0)?;
    wait(chaos, &busy, 143)?;
    Ok(landed)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)?.flatten() {
        fs::copy(entry.path(), to.join(entry.file_name()))?;
    }
    Ok(())
}

/// The job is not left half ended: asking again ends all of it.
fn kill(chaos: &mut Chaos, span: Duration) -> Result<bool> {
    let id = start(chaos, CAP, "setsid sleep 600 & seq 500; wait")?;
    exits(chaos, &format!("wait {id} --for 500 --timeout 60"), 0)?;
    let (landed, _) = strike(chaos, beetail(chaos, &format!("kill {id}")), span)?;
    exits(chaos, &format!("kill {id}"), 0)?;
    ensure!(wait(chaos, &id, 143)?["state"] == "killed", "the job is not killed");
    Ok(landed)
}

/// The user's own settings survive, and installing and uninstalling still work.
fn install(chaos: &mut Chaos, span: Duration) -> Result<bool> {
    let (file, own) = (".claude/settings.json", json!({"model": "mine"}));
    chaos.home.write(file, &own)?;
    let (landed, _) = strike(chaos, beetail(chaos, "install claude"), span)?;
    let settings = || -> Result<Value> { Ok(read(&chaos.home.dir.join(file))?.parse()?) };
    ensure!(settings()?["model"] == "mine", "a setting is gone");
    beetail(chaos, "install claude").read()?;
    beetail(chaos, "uninstall claude").read()?;
    ensure!(settings()? == own, "uninstall left {}", settings()?);
    Ok(landed)
}
