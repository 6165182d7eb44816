//! Benchmarks of a release build, each beside its peer in the same run.
//!
//! Each program has one module of benchmarks, listed in [`run`].

mod beehist;
pub mod beekeeper;
mod beetail;
mod beewatch;
mod hook;
mod mcp;
mod table;
mod trees;
mod zzz;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use self::table::Row;
use self::trees::Tree;
use crate::home::Home;
use crate::process::Checked;
use crate::workspace::{Build, Built, Workspace, cache};

/// A name of the form `program/work`, and the function that measures it.
type Benchmark = (&'static str, fn(&Bench) -> Result<Vec<Row>>);

/// What a benchmark works with.
struct Bench {
    built: Built,
    home: Home,
    scratch: PathBuf,
}

impl Bench {
    /// A checkout of `tree` that lasts for this run, on `main` and clean.
    fn checkout(&self, tree: Tree) -> Result<PathBuf> {
        tree.checkout(&self.home, &self.scratch)
    }
}

pub fn run(workspace: &Workspace, filter: &str) -> Result<()> {
    let mut benchmarks = [
        zzz::BENCHMARKS,
        beekeeper::BENCHMARKS,
        hook::BENCHMARKS,
        beehist::BENCHMARKS,
        beetail::BENCHMARKS,
        beewatch::BENCHMARKS,
    ]
    .concat();
    benchmarks.retain(|(name, _)| name.contains(filter));
    ensure!(!benchmarks.is_empty(), "no benchmark has `{filter}` in its name");

    let built = workspace.build(Build::Release)?;
    // On a real disk, which /tmp may not be.
    let scratch = tempfile::Builder::new().prefix("run-").tempdir_in(cache("bee-bench")?)?;
    let home = Home::create(scratch.path().join("home"))?;
    let bench = Bench { built, home, scratch: scratch.path().to_owned() };

    let mut rows = Vec::new();
    for (name, measure) in benchmarks {
        eprintln!("measuring {name}");
        rows.extend(measure(&bench)?);
    }
    print!("{}", table::markdown(&rows));
    Ok(())
}

/// The time that `command` takes, which must succeed.
fn timed(command: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    command.read()?;
    Ok(started.elapsed())
}

/// Takes some samples of one contender.
type Sampler<'a> = &'a mut dyn FnMut() -> Result<Vec<Duration>>;

/// The median of each contender, in milliseconds. They take turns, so that a change in the
/// machine's load falls on all alike, and the first round only warms the caches.
fn interleaved<const N: usize>(rounds: usize, mut contenders: [Sampler; N]) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..=rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            let taken = contender()?;
            if round > 0 {
                samples.extend(taken);
            }
        }
    }
    ensure!(samples.iter().all(|samples| !samples.is_empty()), "a contender gave no sample");
    Ok(samples.map(median_ms))
}

fn median_ms(mut samples: Vec<Duration>) -> f64 {
    samples.sort();
    let middle = samples[(samples.len() - 1) / 2] + samples[samples.len() / 2];
    middle.as_secs_f64() * 1000.0 / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warm_up_round_is_left_out_of_the_median() {
        let mut times = [9000, 4000, 1000, 2000, 8000].map(Duration::from_millis).into_iter();
        let mut next = || Ok(times.next().into_iter().collect());
        assert_eq!(interleaved(4, [&mut next]).unwrap(), [3000.0]);
    }
}
