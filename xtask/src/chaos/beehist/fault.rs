//! Running one of beehist's commands under a fault.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Disks;
use super::rounds::Round;
use crate::chaos::disk::Disk;
use crate::chaos::processes;

pub enum Fault {
    /// With how long each victim is thought to live.
    Kill(BTreeMap<&'static str, Duration>),
    Full(Disks),
    ReadOnly(Disks),
}

/// What a command writes to.
#[derive(Clone, Copy, PartialEq)]
pub enum Writes {
    Store,
    StoreAndFiles,
}

impl Round<'_> {
    /// Runs `command` under the fault, which is over when this returns.
    pub fn strike(&mut self, mut command: Command, writes: Writes) -> Result<()> {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let hits_files = writes == Writes::StoreAndFiles && self.chaos.rng.bool();
        self.was_hit = match self.fault {
            Fault::Kill(lives) => {
                let life = lives.entry(self.name).or_insert(Duration::from_millis(40));
                let mut child = command.spawn()?;
                self.chaos.strike_within(*life);
                child.kill()?;
                let was_hit = child.wait_with_output()?.status.signal() == Some(9);
                // It settles a little above the command's real life, so its end is reached too.
                *life = life.mul_f64(if was_hit { 1.15 } else { 0.7 });
                was_hit
            }
            Fault::Full(disks) => {
                let disk = disks.pick(hits_files);
                disk.fill(self.chaos.rng.u64(..=400_000 >> self.tries))?;
                let output = command.output()?;
                disk.free()?;
                complains(&output, &["disk is full", "No space left"])?
            }
            Fault::ReadOnly(disks) => {
                let disk = disks.pick(hits_files);
                disk.set_read_only(true)?;
                let output = command.output()?;
                disk.set_read_only(false)?;
                complains(&output, &["Read-only", "readonly"])?
            }
        };
        processes::until_none_is_left()
    }
}

impl Disks {
    fn pick(&self, files: bool) -> &Disk {
        if files { &self.work } else { &self.state }
    }
}

/// Whether the command met the fault. If it reports any failure, it must name the cause.
fn complains(output: &Output, causes: &[&str]) -> Result<bool> {
    let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    ensure!(matches!(output.status.code(), Some(0 | 1)), "{}: {said}", output.status);
    let names_cause = causes.iter().any(|cause| said.contains(cause));
    let has_failed = !output.status.success() || said.contains("not recorded");
    ensure!(names_cause || !has_failed, "the error does not name the cause: {said}");
    Ok(names_cause)
}
