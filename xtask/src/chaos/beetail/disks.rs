//! beetail's state on a disk that is full, or read-only.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Chaos, Progress, exits, follow, jobs, numbered, start, wait};
use crate::chaos::disk::Disk;
use crate::chaos::processes::{until, until_none_is_left};
use crate::home::{read, write};

const PAGE: u64 = 4096;
const LINES: u64 = 20_000;

fn mount(chaos: &mut Chaos) -> Result<Disk> {
    let disk = Disk::mount(chaos.dir.join("disk"), 4)?;
    chaos.home.set("BEE_HOME", &disk.dir);
    Ok(disk)
}

pub fn full(chaos: &mut Chaos) -> Result<String> {
    let disk = mount(chaos)?;
    let (mut refused, mut reported) = (0, 0);
    for round in 0..chaos.rounds {
        // A start takes three pages, so it fails at each of its writes in turn.
        disk.fill(round as u64 % 3 * PAGE)?;
        refuses_to_start(chaos, "No space left")?;
        refused += 1;
        disk.free()?;
        recovers(chaos, &disk, if round % 2 == 0 { "1M" } else { "32k" })?;
        reported += ends_on_a_full_disk(chaos, &disk)?;
        let left = fs::read_dir(disk.dir.join("beetail/jobs"))?.count();
        ensure!(left == 0, "{left} folders are left");
    }
    let rounds = chaos.rounds;
    Ok(format!(
        "{refused} starts refused, {rounds} jobs lost no line to an outage, \
         {rounds} ended in one and reported exactly the {reported} bytes that they lacked"
    ))
}

fn refuses_to_start(chaos: &Chaos, cause: &str) -> Result<()> {
    let before = jobs(chaos)?.len();
    let (id, error) = exits(chaos, "run touch ran", 1)?;
    ensure!(id.is_empty() && error.contains(cause), "an unclear refusal: {id}{error}");
    ensure!(jobs(chaos)?.len() == before && !chaos.dir.join("ran").exists(), "it started");
    Ok(())
}

/// Starts a job that prints its lines once the disk is full, and exits 3 when it is told to.
fn print_into_outage(chaos: &mut Chaos, disk: &Disk, cap: &str) -> Result<String> {
    let gate = |name| format!("until rm {name} 2>/dev/null; do sleep 0.01; done");
    let id = start(chaos, cap, &format!("{}; seq {LINES}; {}; exit 3", gate("go"), gate("end")))?;
    disk.fill(chaos.rng.u64(..8) * PAGE)?;
    write(&chaos.dir.join("go"), "")?;
    until("the status to tell of the full disk", || {
        let status: Value = exits(chaos, &format!("status {id} --json"), 0)?.0.parse()?;
        Ok(status["loss"]["cause"].as_str().is_some_and(|cause| cause.contains("No space left")))
    })?;
    Ok(id)
}

/// When room comes back in time, neither the log nor a reader misses a line.
fn recovers(chaos: &mut Chaos, disk: &Disk, cap: &str) -> Result<()> {
    let id = print_into_outage(chaos, disk, cap)?;
    let (mut reader, tail) = (Progress::default(), format!("tail {id} --json"));
    reader.take_tail(&exits(chaos, &tail, 0)?.0, false)?;
    disk.free()?;
    write(&chaos.dir.join("end"), "")?;
    let status = wait(chaos, &id, 3)?;
    ensure!(
        status["loss"].is_null() && follow(chaos, &id, 3)? == LINES,
        "output is lost: {status}"
    );
    reader.take_tail(&exits(chaos, &tail, 0)?.0, true)?;
    ensure!(reader.lines == LINES, "tail came only to line {}", reader.lines);
    Ok(())
}

/// The exit code is kept, the loss is counted, and `clean` works. Returns the bytes lost.
fn ends_on_a_full_disk(chaos: &mut Chaos, disk: &Disk) -> Result<u64> {
    let id = print_into_outage(chaos, disk, "1M")?;
    write(&chaos.dir.join("end"), "")?;
    let status = wait(chaos, &id, 3)?;
    let lost = status["loss"]["bytes"].as_u64().context("no loss is reported")?;
    let (log, all) =
        (read(status["log"].as_str().context("no log")?.as_ref())?, numbered(1..=LINES));
    ensure!(all.starts_with(&log) && log.len() as u64 + lost == all.len() as u64, "{status}");
    until_none_is_left()?;
    exits(chaos, "clean --older-than 0", 0)?;
    disk.free().map(|()| lost)
}

pub fn read_only(chaos: &mut Chaos) -> Result<String> {
    let disk = mount(chaos)?;
    let (mut refused, mut readings) = (0, 0);
    for _ in 0..chaos.rounds {
        let lines = chaos.rng.u64(1..2000);
        let id = start(chaos, "4k", &format!("seq {lines}; exit 3"))?;
        wait(chaos, &id, 3)?;
        until("the supervisor to close its files", || Ok(disk.set_read_only(true).is_ok()))?;

        refuses_to_start(chaos, "Read-only file system")?;
        refused += 1;
        let cleaned = exits(chaos, "clean --older-than 0", 1)?.0;
        ensure!(cleaned.contains("Read-only file system"), "an unclear refusal: {cleaned}");
        refused += 1;
        ensure!(follow(chaos, &id, 3)? == lines, "the log is short");
        for words in ["status {}", "kill {}", "digest {}", "grep {} 1", "lines {} 1"] {
            exits(chaos, &words.replace("{}", &id), 0)?;
            readings += 1;
        }
        // No bookmark can move, so the same lines come again, and once more afterwards.
        for is_read_only in [true, true, false] {
            disk.set_read_only(is_read_only)?;
            let (tail, warning) = exits(chaos, &format!("tail {id} --json"), 0)?;
            let mut reader = Progress::default();
            reader.take_tail(&tail, false)?;
            ensure!(reader.lines == lines, "tail came only to line {}", reader.lines);
            ensure!(warning.contains("shown again") == is_read_only, "it said {warning:?}");
            readings += usize::from(is_read_only);
        }
        exits(chaos, "clean --older-than 0", 0)?;
        ensure!(jobs(chaos)?.is_empty(), "clean left a job");
    }
    Ok(format!("{refused} writes refused with the cause, {readings} readings worked"))
}
