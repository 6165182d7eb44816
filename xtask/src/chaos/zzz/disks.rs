//! A disk that fills up or turns read-only, under the repository, the state or both.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::night::{MODES, Night};
use crate::chaos::disk::Disk;
use crate::chaos::{Chaos, processes};

const PAGE: u64 = 4096;

fn night_on(disk: &Disk, chaos: &mut Chaos, round: usize) -> Result<Night> {
    let (on, off) = (&disk.dir, &chaos.dir.clone());
    let (repo_in, state_in) = [(on, off), (off, on), (on, on)][round % 3];
    Night::new(chaos, repo_in, state_in)
}

pub fn full(chaos: &mut Chaos) -> Result<String> {
    let disk = Disk::mount(chaos.dir.join("disk"), 16)?;
    let (mut pieces, mut stopped_landings) = (0, 0);
    for round in 0..chaos.rounds {
        let mut both = || -> Result<()> {
            let night = night_on(&disk, chaos, round)?;
            pieces += fill_under_a_run(chaos, &disk, &night)?;
            let night = night_on(&disk, chaos, round)?.finished(chaos, MODES[0])?;
            disk.fill(chaos.rng.u64(..20) * PAGE)?;
            let landing = night.zzz(chaos, "land")?;
            if !landing.exits(&[0, 1, 2])?.status.success() {
                landing.says("space")?;
                stopped_landings += 1;
            }
            disk.free()?;
            night.land_again(chaos, "land")
        };
        both().with_context(|| format!("in round {round}"))?;
    }
    Ok(format!(
        "{} runs and {stopped_landings} landings stopped with the cause, and went on later; \
         {pieces} pieces of work kept",
        chaos.rounds
    ))
}

fn fill_under_a_run(chaos: &mut Chaos, disk: &Disk, night: &Night) -> Result<usize> {
    if chaos.rng.bool() {
        night.add_hook()?;
    }
    let mode = MODES[chaos.rng.usize(..MODES.len())];
    let mut zzz = night.start(chaos, mode)?;
    night.until_turn(chaos.rng.u64(1..4), &mut zzz)?;
    chaos.strike_within(Duration::from_millis(50));
    disk.fill(chaos.rng.u64(..8) * PAGE)?;
    night.wait(zzz)?.exits(&[1])?.says("space")?;
    night.zzz(chaos, "resume")?.exits(&[1, 2])?.says("space")?;
    night.zzz(chaos, "show")?.exits(&[0])?;
    disk.free()?;
    night.finish(chaos)
}

/// A file system turns read-only after a fault, so each round begins with a killed run.
pub fn read_only(chaos: &mut Chaos) -> Result<String> {
    const FILES: &str =
        "git for-each-ref; git --no-optional-locks status -sb; grep -rs piece work || true";
    let disk = Disk::mount(chaos.dir.join("disk"), 16)?;
    let (mut pieces, mut refusals) = (0, 0);
    for round in 0..chaos.rounds {
        let night = night_on(&disk, chaos, round)?.finished(chaos, MODES[0])?;
        let mut zzz = night.spawn(chaos, "resume --max-iterations none")?;
        night.until_turn(night.turns() + 2, &mut zzz)?;
        zzz.kill()?;
        night.wait(zzz)?;
        processes::until_none_is_left()?;

        let before = night.sh(chaos, FILES)?;
        disk.set_read_only(true)?;
        let mut writers =
            vec!["resume".to_owned(), "--worktree --agent-cmd true objective".to_owned()];
        if night.state.starts_with(&disk.dir) {
            writers
                .extend(["note hello", "land", "prune --crashed-older-than 0"].map(String::from));
        }
        if night.repo.starts_with(&disk.dir) {
            writers.push(format!("restore {} 2", night.field("id")?));
        }
        for words in &writers {
            let ended = night.zzz(chaos, words)?;
            let refused = ended.exits(&[1, 2]).and_then(|ended| ended.says("read-only"));
            refused.with_context(|| format!("zzz {words}, in round {round}"))?;
            refusals += 1;
        }
        for words in ["list", "show", "show --html"] {
            night.zzz(chaos, words)?.exits(&[0])?.says("keep busy")?;
        }
        disk.set_read_only(false)?;
        ensure!(night.sh(chaos, FILES)? == before, "a refused command changed the repository");
        pieces += night.finish(chaos)?;
    }
    Ok(format!("{refusals} commands refused with the cause; {pieces} pieces of work kept"))
}
