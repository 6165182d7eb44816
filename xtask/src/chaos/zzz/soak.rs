//! One long run, in which nothing that zzz uses may grow.

use anyhow::{Context, Result, ensure};

use super::night::Night;
use crate::chaos::{Chaos, processes};
use crate::home::read;

/// Fewer iterations than this are too few clock ticks to compare.
const TIMED_WINDOW: usize = 200;

/// zzz at the start of a turn, as the agent saw it.
struct Sample {
    iter: usize,
    descriptors: u64,
    prompt_bytes: u64,
    threads: u64,
    resident_kib: u64,
    /// The processor time of zzz and of all that it has waited for.
    cpu_ms: u64,
}

impl Sample {
    /// The agent's three figures, then `/proc/PID/stat`, whose fields count from 1.
    fn parse(line: &str) -> Option<Self> {
        let words: Vec<_> = line.split_whitespace().collect();
        let word = |at: usize| words.get(at)?.parse::<u64>().ok();
        let stat = |field: usize| word(2 + field);
        Some(Self {
            iter: word(0)?.try_into().ok()?,
            descriptors: word(1)?,
            prompt_bytes: word(2)?,
            threads: stat(20)?,
            resident_kib: stat(24)? * 4,
            cpu_ms: (14..=17).map(stat).sum::<Option<u64>>()? * 10,
        })
    }
}

pub fn run(chaos: &mut Chaos) -> Result<String> {
    let (dir, count) = (chaos.dir.clone(), chaos.rounds);
    let night = Night::new(chaos, &dir, &dir)?;
    let mut zzz = night.start(chaos, &format!("--max-iterations {count}"))?;
    while zzz.try_wait()?.is_none() {
        let turns = night.turns();
        processes::until("a turn", || Ok(night.turns() > turns || zzz.try_wait()?.is_some()))?;
    }
    night.wait(zzz)?.exits(&[0])?;
    let pieces = night.audit(chaos)?;

    let samples = read(&night.out.join("samples"))?;
    let samples: Option<Vec<_>> = samples.lines().map(Sample::parse).collect();
    let samples = samples.context("a sample is incomplete")?;
    // The first fifth warms up. The second is compared with the last.
    let window = count / 5;
    let [early, late] = [1, 4].map(|fifth| -> Vec<_> {
        samples.iter().filter(|sample| (sample.iter - 1) / window == fifth).collect()
    });
    ensure!(early.len() >= window && late.len() >= window, "samples are missing");

    let mut figures = Vec::new();
    let mut flat = |what: &str, [early, late]: [u64; 2], slack: u64| {
        figures.push(format!("{what} {early} to {late}"));
        ensure!(late <= early + slack, "{what} grew from {early} to {late}");
        Ok(())
    };
    let both = |of: &dyn Fn(&[&Sample]) -> Option<u64>| [&early, &late].map(|s| of(s).unwrap_or(0));
    flat("descriptors", both(&|all| all.iter().map(|s| s.descriptors).min()), 4)?;
    flat("threads", both(&|all| all.iter().map(|s| s.threads).min()), 2)?;
    flat("resident KiB", both(&|all| all.iter().map(|s| s.resident_kib).min()), 3072)?;
    flat("prompt bytes", both(&|all| all.iter().map(|s| s.prompt_bytes).max()), 2048)?;
    if window >= TIMED_WINDOW {
        let spent = both(&|all| Some((all.last()?.cpu_ms - all.first()?.cpu_ms) / window as u64));
        flat("processor ms per iteration", spent, spent[0] / 3)?;
    }
    Ok(format!(
        "{count} iterations, {} turns, {pieces} pieces of work kept; {}",
        night.turns(),
        figures.join(", ")
    ))
}
