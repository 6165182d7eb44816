//! Faults under beehist: whichever command one strikes, all that the agent did can still be undone.

mod fault;
mod project;
mod rounds;

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};

use self::fault::Fault;
use self::project::Project;
use self::rounds::{Round, VICTIMS};
use super::disk::Disk;
use super::{Chaos, Trial};
use crate::process::Checked;

pub const TRIALS: &[Trial] = &[
    Trial { name: "beehist/kill", rounds: (VICTIMS.len(), 200), run: kill },
    Trial { name: "beehist/full-disk", rounds: (6, 100), run: full_disk },
    Trial { name: "beehist/read-only", rounds: (4, 50), run: read_only },
];

/// How often a command may get through unharmed before the fault is held to be unable to hit it.
const TRIES: usize = 40;

fn kill(chaos: &mut Chaos) -> Result<String> {
    let project = Project::create(chaos, chaos.dir.join("work"), chaos.dir.join("state"))?;
    strike(chaos, &project, Fault::Kill(BTreeMap::new()), "kills")
}

fn full_disk(chaos: &mut Chaos) -> Result<String> {
    let (project, disks) = on_disks(chaos)?;
    overflow(chaos, &project, &disks.state)?;
    strike(chaos, &project, Fault::Full(disks), "full disks")
}

/// A snapshot that fills the disk by itself must give the room back.
fn overflow(chaos: &Chaos, project: &Project, state: &Disk) -> Result<()> {
    // These stay in the store's log, which can then not be emptied without room.
    project.beehist(chaos, "run -- true").read()?;
    project.shell(chaos, "head -c 150000 /dev/urandom > some")?;
    project.beehist(chaos, "run -- true").read()?;
    project.shell(chaos, "head -c 4000000 /dev/urandom > much")?;
    state.fill(3_000_000)?;
    let output = project.beehist(chaos, "run -- rm much").output()?;
    ensure!(!output.status.success(), "a command ran that could not be undone");
    fs::write(state.dir.join("other"), vec![0; 2_000_000]).context("the disk stays full")?;
    state.free()?;
    project.shell(chaos, "rm some much")
}

fn read_only(chaos: &mut Chaos) -> Result<String> {
    let (project, disks) = on_disks(chaos)?;
    strike(chaos, &project, Fault::ReadOnly(disks), "read-only disks")
}

struct Disks {
    work: Disk,
    state: Disk,
}

fn on_disks(chaos: &mut Chaos) -> Result<(Project, Disks)> {
    let mount = |name| Disk::mount(chaos.dir.join(name), 32);
    let disks = Disks { work: mount("work")?, state: mount("state")? };
    Ok((Project::create(chaos, disks.work.dir.clone(), disks.state.dir.clone())?, disks))
}

/// Takes the victims in turn, each until the fault has hit it.
fn strike(chaos: &mut Chaos, project: &Project, mut fault: Fault, what: &str) -> Result<String> {
    let mut victims = VICTIMS;
    chaos.rng.shuffle(&mut victims);
    let (mut hits, mut misses, mut resumed) = (BTreeMap::<_, usize>::new(), 0, 0);
    for (number, victim) in victims.into_iter().cycle().take(chaos.rounds).enumerate() {
        for tries in 0.. {
            ensure!(tries < TRIES, "the fault never hit {}", victim.name);
            let (fault, name) = (&mut fault, victim.name);
            let mut round =
                Round { chaos, project, fault, name, tries, was_hit: false, resumed: &mut resumed };
            round.play(victim).with_context(|| format!("round {number}, {name}"))?;
            if round.was_hit {
                break;
            }
            misses += 1;
        }
        *hits.entry(victim.name).or_default() += 1;
    }
    let hits: Vec<_> = hits.iter().map(|(name, count)| format!("{count} {name}")).collect();
    Ok(format!(
        "{} {what} ({}), {misses} more missed, {resumed} left half done and finished later",
        chaos.rounds,
        hits.join(", ")
    ))
}
