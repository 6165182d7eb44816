//! Faults under beekeeper: no slot is exceeded or stranded, no worker outlives its run, builds stay
//! capped, and whatever a command has confirmed stays on record.

mod records;
mod runs;

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::records::{Change, Records};
use super::disk::Disk;
use super::{Chaos, Trial};
use crate::process::Checked;

pub const TRIALS: &[Trial] = &[
    Trial { name: "beekeeper/kill", rounds: (2 * Change::ALL.len(), 200), run: kill },
    Trial { name: "beekeeper/full-disk", rounds: (2, 30), run: full_disk },
    Trial { name: "beekeeper/read-only", rounds: (1, 10), run: read_only },
];

/// How often a kill may come too late before it is held to be unable to land.
const TRIES: usize = 200;

fn beekeeper(chaos: &Chaos, words: &str) -> Command {
    let mut command = chaos.command(&chaos.dir, "beekeeper");
    command.args(words.split(' '));
    command
}

/// What a listing command prints with `--json`.
fn list(chaos: &Chaos, words: &str) -> Result<Vec<Value>> {
    let lines = beekeeper(chaos, words).arg("--json").read()?;
    lines.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

/// Puts all that beekeeper writes under `state`.
fn set_up(chaos: &mut Chaos, state: &Path) -> Result<Records> {
    chaos.home.set("BEE_HOME", state.join("bee"));
    chaos.home.set("MEMCAP_STATE", state.join("memcap"));
    chaos.home.set("CLAUDE_CONFIG_DIR", state.join("claude"));
    chaos.home.write(".config/bee/beekeeper.toml", "max = '32M'\nkube.production = 'prod'\n")?;
    runs::check_afterwards(chaos)?;
    Records::create(state.join("claude/settings.json"))
}

/// Strikes runs and the other writing commands in turn.
fn kill(chaos: &mut Chaos) -> Result<String> {
    let mut records = set_up(chaos, &chaos.dir.join("state"))?;
    let (mut hits, mut late) = (BTreeMap::<String, usize>::new(), 0);
    for round in 0..chaos.rounds {
        let change = Change::ALL[round / 2 % Change::ALL.len()];
        for tries in 0.. {
            ensure!(tries < TRIES, "no kill landed in round {round}");
            let victim = match round % 2 {
                0 => runs::strike(chaos, &format!("{round}.{tries}")),
                _ => strike(chaos, &mut records, change).map(|hit| hit.then(|| change.to_string())),
            };
            if let Some(victim) = victim.with_context(|| format!("in round {round}"))? {
                *hits.entry(victim).or_default() += 1;
                break;
            }
            late += 1;
        }
    }
    let hits: Vec<_> = hits.iter().map(|(victim, count)| format!("{count} {victim}")).collect();
    Ok(format!("{} kills landed ({}); {late} came too late", chaos.rounds, hits.join(", ")))
}

/// Makes a change once to time it, then kills it within that time. Tells whether the kill landed.
fn strike(chaos: &mut Chaos, records: &mut Records, change: Change) -> Result<bool> {
    let mut command = records.prepare(chaos, change)?;
    let started = Instant::now();
    command.read()?;
    let span = started.elapsed();
    records.check(chaos, change, true)?;

    let mut command = records.prepare(chaos, change)?;
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    chaos.strike_within(span);
    child.kill()?;
    let status = child.wait()?;
    ensure!(status.success() || status.signal().is_some(), "{change} ended with {status}");
    records.check(chaos, change, status.success())?;
    Ok(!status.success())
}

fn full_disk(chaos: &mut Chaos) -> Result<String> {
    // With a page or two to spare, a command gets part of the way.
    let fill =
        |disk: &Disk, rng: &mut fastrand::Rng| disk.fill(4096 * rng.u64(..5).saturating_sub(2));
    on_disk(chaos, "No space left", fill, Disk::free)
}

fn read_only(chaos: &mut Chaos) -> Result<String> {
    let lock = |disk: &Disk, _: &mut fastrand::Rng| disk.set_read_only(true);
    on_disk(chaos, "Read-only file system", lock, |disk| disk.set_read_only(false))
}

/// Each round runs builds and makes every change while the disk is out of order.
fn on_disk(
    chaos: &mut Chaos,
    cause: &str,
    spoil: fn(&Disk, &mut fastrand::Rng) -> Result<()>,
    mend: fn(&Disk) -> Result<()>,
) -> Result<String> {
    let disk = Disk::mount(chaos.dir.join("disk"), 4)?;
    let mut records = set_up(chaos, &disk.dir)?;
    let mut refused = 0;
    for _ in 0..chaos.rounds {
        for change in Change::ALL {
            let mut command = records.prepare(chaos, change)?;
            spoil(&disk, &mut chaos.rng)?;
            let output = command.output()?;
            mend(&disk)?;
            let said = String::from_utf8_lossy(&output.stderr);
            let is_clear = said.contains(cause) && said.contains(&*disk.dir.to_string_lossy());
            ensure!(output.status.success() || is_clear, "{change}: {}: {said}", output.status);
            refused += usize::from(!output.status.success());
            match change {
                // The refusal must stand, though it may not be logged.
                Change::Refusal => {
                    let answer = String::from_utf8_lossy(&output.stdout);
                    ensure!(answer.contains("deny"), "the guard let it pass: {answer}");
                    records.check(chaos, change, false)?;
                }
                _ => records.check(chaos, change, output.status.success())?,
            }
        }
        spoil(&disk, &mut chaos.rng)?;
        runs::check_capped(chaos)?;
        mend(&disk)?;
        // The first line after a torn one.
        records.prepare(chaos, Change::Refusal)?.read()?;
        records.check(chaos, Change::Refusal, true)?;
        runs::check_afterwards(chaos)?;
    }
    let (rounds, changes) = (chaos.rounds, chaos.rounds * Change::ALL.len());
    Ok(format!(
        "{rounds} hogs stopped in a slot; {refused} of {changes} changes refused, none lost"
    ))
}
