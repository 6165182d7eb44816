//! `kill -9` of the watcher, of one of its children, or of all at once.

use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::Pid;

use super::hive::Hive;
use crate::chaos::Chaos;
use crate::chaos::processes::{self, Process, until_none_is_left};

/// Times the rounds, the largest file. A full run's takes long enough to write that a kill can land
/// between two of its pages.
const BYTES_PER_ROUND: usize = 10 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Victim {
    Watcher,
    /// git, the keeper, or the process that writes in place.
    Child,
    All,
}

pub fn run(chaos: &mut Chaos) -> Result<String> {
    let mut hive = Hive::new(chaos, chaos.dir.join("work"), chaos.dir.join("state"))?;
    let largest = chaos.rounds * BYTES_PER_ROUND;
    hive.plant(largest / 4)?;
    let (began, watcher) = (Instant::now(), hive.start(chaos, "--once")?);
    ensure!(hive.finish(watcher)?, "it fails with no fault: {}", hive.said()?);
    let whole_pass = began.elapsed();

    let (mut kills, mut in_clears, mut torn, mut failed) = ([0; 3], 0, 0, 0);
    while kills.iter().sum::<usize>() < chaos.rounds {
        use Victim::{All, Child, Watcher};
        let victim = [Watcher, Watcher, Child, All][chaos.rng.usize(..4)];
        hive.plant(largest >> chaos.rng.usize(..6))?;
        let planted = hive.linked_file_time()?;
        let mut watcher = hive.start(chaos, "--once")?;
        let target = Process { pid: Pid::from_child(&watcher), line: String::new() };
        match chaos.rng.u8(..3) {
            0 => chaos.strike_within(whole_pass),
            1 => {
                await_clear(&hive, &mut watcher, chaos.rng.usize(1..=4))?;
                let span = Duration::from_micros(500 << chaos.rng.u8(..6));
                chaos.strike_within(span);
            }
            // A write in place is over too soon for chance to find it, or for any pause.
            _ => while hive.linked_file_time()? == planted && watcher.try_wait()?.is_none() {},
        }
        let is_clearing = hive.stored("undo") > 0;
        let mut has_landed = match victim {
            Watcher => target.kill(),
            Child => kill_a_child(&target, &mut watcher)?,
            All => processes::all().iter().rev().filter(|it| it.kill()).count() > 0,
        };
        processes::until("beewatch to end", || Ok(watcher.try_wait()?.is_some()))?;
        has_landed &= victim == Child || watcher.wait()?.signal().is_some();
        until_none_is_left()?;

        match hive.check_files() {
            // Only the journal can mend a write in place whose writer and watcher both die.
            Err(_) if victim == All && hive.stored("undo") > 0 => torn += 1,
            checked => drop(checked?),
        }
        let cut_short = hive.check_recovery(chaos)?;
        ensure!(cut_short <= 1, "one kill failed {cut_short} requests");
        failed += cut_short;
        kills[victim as usize] += usize::from(has_landed);
        in_clears += usize::from(has_landed && is_clearing);
    }
    let [watcher, child, all] = kills;
    Ok(format!(
        "{watcher} kills of the watcher, {child} of a child, {all} of all; {in_clears} during a \
         clear, {torn} mended from the journal; {failed} requests cut short and listed as failed"
    ))
}

/// Until the `nth` clear is seen to begin, or the watcher ends. A clear is too short for a pause.
fn await_clear(hive: &Hive, watcher: &mut Child, nth: usize) -> Result<()> {
    let (mut seen, mut was_clearing) = (0, false);
    while seen < nth && watcher.try_wait()?.is_none() {
        let is_clearing = hive.stored("undo") > 0;
        seen += usize::from(is_clearing && !was_clearing);
        was_clearing = is_clearing;
        std::thread::sleep(Duration::from_micros(50));
    }
    Ok(())
}

/// Kills the next process of beewatch's own that there is, unless the watcher ends first.
fn kill_a_child(target: &Process, watcher: &mut Child) -> Result<bool> {
    let is_child = |it: &&Process| it.pid != target.pid && !it.line.starts_with("sh ");
    while watcher.try_wait()?.is_none() {
        if processes::all().iter().filter(is_child).any(Process::kill) {
            return Ok(true);
        }
    }
    Ok(false)
}
