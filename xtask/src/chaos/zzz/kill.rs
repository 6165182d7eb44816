//! `kill -9` during a run, its resume, and each command that writes.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::night::{MODES, Night};
use crate::chaos::Chaos;
use crate::chaos::processes::{self, Process};
use crate::home::read;

/// About one iteration, or a start-up.
const STEP: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Tally {
    /// The kills that landed, by what they hit.
    kills: BTreeMap<&'static str, usize>,
    pieces: usize,
    /// How long to wait before killing each short command. It shrinks when a kill comes too late.
    spans: BTreeMap<&'static str, Duration>,
}

impl Tally {
    fn count(&mut self, what: &'static str) {
        *self.kills.entry(what).or_default() += 1;
    }

    fn total(&self) -> usize {
        self.kills.values().sum()
    }
}

type Round = fn(&mut Chaos, Night, &mut Tally) -> Result<()>;

pub fn run(chaos: &mut Chaos) -> Result<String> {
    let rounds: [Round; 10] =
        [whole_run, land, whole_run, restore, prune, whole_run, land, whole_run, note, whole_run];
    let (mut tally, dir) = (Tally::default(), chaos.dir.clone());
    for (number, round) in rounds.iter().cycle().enumerate() {
        if tally.total() >= chaos.rounds {
            break;
        }
        let night = Night::new(chaos, &dir, &dir)?;
        round(chaos, night, &mut tally).with_context(|| format!("in round {number}"))?;
    }
    let kills: Vec<_> = tally.kills.iter().map(|(what, count)| format!("{what} {count}")).collect();
    Ok(format!(
        "{} kills ({}); {} pieces of work kept",
        tally.total(),
        kills.join(", "),
        tally.pieces
    ))
}

fn whole_run(chaos: &mut Chaos, night: Night, tally: &mut Tally) -> Result<()> {
    if chaos.rng.bool() {
        night.add_hook()?;
    }
    let mode = MODES[chaos.rng.usize(..MODES.len())];
    let mut zzz = night.start(chaos, mode)?;
    night.until_turn(chaos.rng.u64(..4), &mut zzz)?;
    chaos.strike_within(STEP);
    let victim = strike(chaos, &mut zzz)?;
    tally.count(victim);
    if victim == "zzz" || victim == "all" {
        night.wait(zzz)?;
    } else {
        // zzz outlives its helper, and either carries on or stops with the cause.
        night.enough()?;
        night.wait(zzz)?.exits(&[0, 1, 2])?;
    }
    if night.run_dir().is_none() {
        night.is_clean_on(chaos, ".", "main")?;
        night.enough()?;
        night.wait(night.start(chaos, mode)?)?.exits(&[0])?;
    } else if night.field("status")? == "running" && chaos.rng.bool() {
        let mut resume = night.spawn(chaos, "resume")?;
        chaos.strike_within(STEP);
        resume.kill()?;
        if night.wait(resume)?.status.signal().is_some() {
            tally.count("resume");
        }
    }
    tally.pieces += night.finish(chaos)?;
    Ok(())
}

/// Kills zzz, one of its helpers, or everything at once as a container's end does.
fn strike(chaos: &mut Chaos, zzz: &mut Child) -> Result<&'static str> {
    let victim = ["zzz", "zzz", "all", "all", "git", "keeper"][chaos.rng.usize(..6)];
    let is_victim = |process: &&Process| match victim {
        "git" => process.line.starts_with("git "),
        _ => process.line.contains(" __keep ") && !process.line.contains("zzz is running"),
    };
    ensure!(zzz.try_wait()?.is_none(), "zzz ended by itself");
    match victim {
        "zzz" => zzz.kill()?,
        "all" => processes::until("all to die", || {
            Ok(processes::all().iter().filter(|process| process.kill()).count() == 0)
        })?,
        _ => processes::until(victim, || {
            Ok(processes::all().iter().filter(is_victim).any(Process::kill))
        })?,
    }
    Ok(victim)
}

/// Kills a short command, which may have ended first. Tells whether it had succeeded.
fn cut_off(
    chaos: &mut Chaos,
    night: &Night,
    words: &str,
    what: &'static str,
    tally: &mut Tally,
) -> Result<bool> {
    let mut zzz = night.spawn(chaos, words)?;
    let span = tally.spans.entry(what).or_insert(STEP);
    chaos.strike_within(*span);
    zzz.kill()?;
    let ended = night.wait(zzz)?;
    let was_killed = ended.status.signal().is_some();
    *span = span.mul_f64(if was_killed { 1.15 } else { 0.6 });
    if was_killed {
        tally.count(what);
    } else {
        ended.exits(&[0])?;
    }
    processes::until_none_is_left()?;
    Ok(!was_killed)
}

fn land(chaos: &mut Chaos, night: Night, tally: &mut Tally) -> Result<()> {
    let mode = MODES[chaos.rng.usize(..2)];
    let night = night.finished(chaos, mode)?;
    let words = if chaos.rng.bool() { "land" } else { "land --squash" };
    cut_off(chaos, &night, words, "land", tally)?;
    night.land_again(chaos, words)
}

fn restore(chaos: &mut Chaos, night: Night, tally: &mut Tally) -> Result<()> {
    let night = night.finished(chaos, MODES[0])?;
    let words = format!("restore {} 2", night.field("id")?);
    cut_off(chaos, &night, &words, "restore", tally)?;
    night.sh(chaos, "git reset -q --hard; git clean -qfd")?;
    night.zzz(chaos, &words)?.exits(&[0])?;
    ensure!(read(&night.repo.join("work/2"))? == "piece 2.\n", "the attempt did not come back");
    night.nothing_is_lost(chaos).map(drop)
}

fn prune(chaos: &mut Chaos, night: Night, tally: &mut Tally) -> Result<()> {
    const PRUNE: &str = "prune --keep 0 --older-than 0";
    let night = night.finished(chaos, "--worktree")?;
    let tip = format!("git rev-parse {}", night.field("branch")?);
    let before = night.sh(chaos, &tip)?;
    cut_off(chaos, &night, PRUNE, "prune", tally)?;
    night.zzz(chaos, PRUNE)?.exits(&[0])?;
    ensure!(night.sh(chaos, &tip)? == before, "the unmerged branch has moved");
    let left = night.sh(chaos, r#"git for-each-ref refs/zzz; find "$BEE_HOME" -type f"#)?;
    ensure!(left.is_empty(), "pruning left:\n{left}");
    night.is_clean_on(chaos, ".", "main")
}

fn note(chaos: &mut Chaos, night: Night, tally: &mut Tally) -> Result<()> {
    let night = night.finished(chaos, MODES[0])?;
    let text = "whole".repeat(2000);
    let was_accepted = cut_off(chaos, &night, &format!("note {text}"), "note", tally)?;
    night.enough()?;
    night.zzz(chaos, "resume --max-iterations none")?.exits(&[0])?;
    let notes = night.stored("notes.md")?;
    let told: Vec<_> = notes.lines().filter_map(|line| line.strip_prefix("Operator: ")).collect();
    ensure!(told == [&text] || (told.is_empty() && !was_accepted), "the agent was told {told:?}");
    night.audit(chaos).map(drop)
}
