//! A small file system that really fills up, or turns read-only.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::process::{Checked, command};

/// It lasts until the trial ends.
pub struct Disk {
    /// A folder on the disk, for the trial's files.
    pub dir: PathBuf,
    mount: PathBuf,
}

impl Disk {
    pub fn mount(mount: PathBuf, megabytes: u32) -> Result<Self> {
        fs::create_dir_all(&mount)?;
        let options = format!("size={megabytes}m");
        command("mount").args(["-t", "tmpfs", "-o", &options, "tmpfs"]).arg(&mount).run()?;
        let dir = mount.join("files");
        fs::create_dir(&dir)?;
        Ok(Self { dir, mount })
    }

    /// Takes all the free space but `spare` bytes, so that a write fails part of the way in.
    pub fn fill(&self, spare: u64) -> Result<()> {
        let mut ballast = File::create(self.ballast())?;
        let filled = io::copy(&mut io::repeat(0).take(u64::MAX), &mut ballast);
        ensure!(
            filled.is_err_and(|error| error.kind() == ErrorKind::StorageFull),
            "it never filled"
        );
        Ok(ballast.set_len(ballast.metadata()?.len().saturating_sub(spare))?)
    }

    pub fn free(&self) -> Result<()> {
        Ok(fs::remove_file(self.ballast())?)
    }

    /// Fails while a process has a file open there for writing.
    pub fn set_read_only(&self, read_only: bool) -> Result<()> {
        let options = if read_only { "remount,bind,ro" } else { "remount,bind,rw" };
        command("mount").args(["-o", options]).arg(&self.mount).run()
    }

    fn ballast(&self) -> PathBuf {
        self.mount.join("ballast")
    }
}
