//! Kills, full disks and read-only folders, with each program's promises checked after each.
//!
//! Each program has one module of trials, listed in [`trials`]. A trial runs in namespaces of its
//! own, so every process that it sees is one that it started, and its disks are its own.

mod beehist;
mod beekeeper;
mod beetail;
mod beewatch;
mod disk;
mod processes;
mod zzz;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::Outcome;
use crate::confine::{self, Mounts};
use crate::home::Home;
use crate::process::command;
use crate::workspace::Built;

/// The hidden task that runs one trial.
pub const TRIAL_TASK: &str = "__trial";

/// How much to do.
#[derive(Clone, Copy)]
pub enum Length {
    /// A sample of every trial, for CI.
    Short,
    Full,
}

#[derive(Clone, Copy)]
struct Trial {
    /// `program/fault`
    name: &'static str,
    /// The rounds of a short and of a full run.
    rounds: (usize, usize),
    /// Returns one line on what was done, in counted figures.
    run: fn(&mut Chaos) -> Result<String>,
}

fn trials() -> Vec<Trial> {
    [zzz::TRIALS, beekeeper::TRIALS, beehist::TRIALS, beetail::TRIALS, beewatch::TRIALS].concat()
}

/// What a trial works with.
struct Chaos {
    /// Its folder, which holds `home`.
    dir: PathBuf,
    home: Home,
    rounds: usize,
    rng: fastrand::Rng,
}

impl Chaos {
    /// One of our programs or a system tool, to be run in `cwd`.
    fn command(&self, cwd: &Path, program: &str) -> Command {
        self.home.command(cwd, program)
    }

    /// Lets a random time below `span` pass, so that a fault can strike anywhere within it.
    fn strike_within(&mut self, span: Duration) {
        std::thread::sleep(span.mul_f64(self.rng.f64()));
    }
}

pub fn run(built: &Built, filter: &str, length: Length, seed: u64) -> Result<Outcome> {
    let mut trials = trials();
    trials.retain(|trial| trial.name.contains(filter));
    ensure!(!trials.is_empty(), "no trial has `{filter}` in its name");
    let namespaces = match confine::namespaces(Mounts::Allowed) {
        Ok(words) => words,
        Err(error) => return Ok(Outcome::Skipped(format!("no namespaces here: {error:#}"))),
    };
    let stage = confine::stage(built)?;
    println!("seed {seed}");
    let run = |trial: &Trial| {
        let (rounds, minutes) = match length {
            Length::Short => (trial.rounds.0, 4),
            Length::Full => (trial.rounds.1, 20),
        };
        let dir = confine::scratch(trial.name)?;
        let mut case = command(&namespaces[0]);
        case.args(&namespaces[1..]).args(["xtask", TRIAL_TASK, trial.name]);
        case.args([rounds.to_string(), seed.to_string()]).current_dir(&dir);
        case.env_clear().env("PATH", confine::path(&[stage.path()])?);
        let output = confine::run_in(dir, case, Duration::from_mins(minutes))?;
        Ok(output.lines().last().unwrap_or_default().to_owned())
    };
    confine::run_all("chaos", &trials, |trial| trial.name, run)?;
    Ok(Outcome::Passed)
}

/// Runs the trial `name` in the current folder, inside the namespaces that [`run`] has made.
pub fn run_inside(name: &str, rounds: usize, seed: u64) -> Result<()> {
    ensure!(std::os::unix::process::parent_id() == 1, "a trial needs a PID namespace of its own");
    let trial = trials().into_iter().find(|trial| trial.name == name).context("no such trial")?;
    let dir = std::env::current_dir()?;
    let home = Home::create(dir.join("home"))?;
    let mut chaos = Chaos { dir, home, rounds, rng: fastrand::Rng::with_seed(seed) };
    println!("{}", (trial.run)(&mut chaos)?);
    Ok(())
}
