//! The tree's disk, the state's, or the one that they share, fills up or turns read-only.

use anyhow::{Result, ensure};

use super::hive::Hive;
use crate::chaos::Chaos;
use crate::chaos::disk::Disk;
use crate::chaos::processes::{until, until_none_is_left};

const FILE_SIZE: usize = 64 << 10;

pub fn full(chaos: &mut Chaos) -> Result<String> {
    let strike = |chaos: &mut Chaos, disk: &Disk| {
        // None, room for a record, or room for a part of a copy.
        disk.fill([0, 4096, chaos.rng.u64(..FILE_SIZE as u64 / 2)][chaos.rng.usize(..3)])
    };
    run(chaos, "No space left", strike, Disk::free)
}

pub fn read_only(chaos: &mut Chaos) -> Result<String> {
    let strike = |_: &mut Chaos, disk: &Disk| disk.set_read_only(true);
    run(chaos, "Read-only file system", strike, |disk| disk.set_read_only(false))
}

fn run(
    chaos: &mut Chaos,
    cause: &str,
    strike: impl Fn(&mut Chaos, &Disk) -> Result<()>,
    mend: impl Fn(&Disk) -> Result<()>,
) -> Result<String> {
    let disk = Disk::mount(chaos.dir.join("disk"), 4)?;
    let (on, off) = (|name| disk.dir.join(name), |name| chaos.dir.join(name));
    let layouts = [(on("a"), off("s")), (on("b"), on("t")), (off("c"), on("u"))];
    let mut hives = Vec::new();
    for (folder, state) in layouts {
        hives.push(Hive::new(chaos, folder, state)?);
    }
    let (mut midway, mut complaints, mut stops) = (0, 0, 0);
    for round in 0..chaos.rounds {
        let has_state_there = round % 3 > 0;
        let hive = &mut hives[round % 3];
        hive.plant(FILE_SIZE)?;
        // A disk cannot turn read-only under the watcher's open locks.
        let is_midway = round % 2 == 1 && (cause.contains("space") || !has_state_there);
        let watcher = if is_midway {
            hive.set_gate(true)?;
            let watcher = hive.start(chaos, "--once")?;
            until("a request", || Ok(!hive.ran()?.is_empty()))?;
            strike(chaos, &disk)?;
            hive.set_gate(false)?;
            watcher
        } else {
            strike(chaos, &disk)?;
            hive.start(chaos, "--once")?
        };
        let has_succeeded = hive.finish(watcher)?;
        until_none_is_left()?;

        let (left, said) = (hive.check_files()?, hive.said()?);
        ensure!(said.contains(cause) || (has_succeeded && left.is_empty()), "no cause in: {said}");
        for words in hive.ran()? {
            ensure!(said.contains(&format!("did {words}")), "an answer is lost: {said}");
        }
        mend(&disk)?;
        let failed = hive.check_recovery(chaos)?;
        ensure!(failed == 0, "{failed} requests succeeded, and count as failed: {said}");
        midway += usize::from(is_midway);
        complaints += usize::from(said.contains(cause));
        stops += usize::from(!has_succeeded);
    }
    ensure!(complaints > 0, "the fault never reached beewatch");
    Ok(format!(
        "{} faults, {midway} during a request; {complaints} reported, {stops} ended the watch; \
         every marker then ran once and was cleared",
        chaos.rounds
    ))
}
