//! The repositories that benchmarks run in.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::home::{Home, read, write};
use crate::process::{Checked, command};
use crate::workspace::cache;

const LINUX: &str = "linux-source-6.1";

#[derive(Clone, Copy)]
pub enum Tree {
    /// 200 generated files in 20 folders.
    Small,
    /// The Linux 6.1 source, about 78,300 files.
    Large,
}

impl Tree {
    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "200 files",
            Self::Large => "large tree",
        }
    }

    /// A folder of ordinary source files, for edits.
    pub fn source_folder(self) -> &'static str {
        match self {
            Self::Small => "src/part7",
            Self::Large => "drivers/net/ethernet/intel/ice",
        }
    }

    /// Its checkout under `scratch`, made on first use and put back to the start on each later one.
    pub fn checkout(self, home: &Home, scratch: &Path) -> Result<PathBuf> {
        let dir = scratch.join(self.name().replace(' ', "-"));
        if dir.exists() {
            home.git(&dir, &["checkout", "--quiet", "--force", "-B", "main", "start"])?;
            return Ok(dir);
        }
        match self {
            Self::Small => generate(home, &dir)?,
            // A clone, so that the cached tree stays clean and packed whatever a run does.
            Self::Large => {
                home.command(scratch, "git")
                    .args(["clone", "--quiet"])
                    .args([&linux(home)?, &dir])
                    .run()?;
            }
        }
        home.git(&dir, &["tag", "start"])?;
        // Or the kernel would write the new files out during the measurements.
        command("sync").arg("-f").arg(&dir).run()?;
        Ok(dir)
    }
}

fn generate(home: &Home, dir: &Path) -> Result<()> {
    for file in 0..200 {
        let text: String =
            (0..100).map(|n| format!("int value_{file}_{n}(void) {{ return {n}; }}\n")).collect();
        write(&dir.join(format!("src/part{}/file{file}.c", file % 20)), &text)?;
    }
    home.import(dir)
}

/// The cached repository of Debian's Linux source, built if it is not there.
fn linux(home: &Home) -> Result<PathBuf> {
    let cache = cache("bee-bench")?;
    let cached = cache.join("large");
    if cached.exists() {
        return Ok(cached);
    }
    eprintln!("building {} from Debian's {LINUX}, once", cached.display());
    let work = tempfile::tempdir_in(&cache)?;
    let unpack = format!(
        "apt-get download {LINUX} && dpkg-deb -x ./*.deb deb && tar -xf deb/usr/src/{LINUX}.tar.xz"
    );
    command("sh").args(["-c", &unpack]).current_dir(&work).read()?;

    let tree = work.path().join(LINUX);
    // Debian's block, the last in the file, ignores everything at the top level.
    let rules = read(&tree.join(".gitignore"))?;
    let (upstream, _) =
        rules.split_once("# Debian packaging").context("no Debian block in .gitignore")?;
    write(&tree.join(".gitignore"), upstream)?;
    home.import(&tree)?;
    home.git(&tree, &["repack", "-adq", "--window=0"])?;
    fs::rename(tree, &cached)?;
    Ok(cached)
}
