//! `docs/reference.md`, made from the programs' own help.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::home::{read, write};
use crate::process::{Checked, command};
use crate::workspace::{Built, Workspace};

const PAGE: &str = "docs/reference.md";
const OPENING: &str = "# Command reference\n\n\
    What each command prints for `-h`. `cargo xtask reference` writes this page.\n";

pub fn update(workspace: &Workspace, built: &Built) -> Result<()> {
    write(&workspace.root.join(PAGE), &generate(built)?)
}

pub fn check(workspace: &Workspace, built: &Built) -> Result<()> {
    let is_current = read(&workspace.root.join(PAGE))? == generate(built)?;
    ensure!(is_current, "{PAGE} is out of date; run `cargo xtask reference`");
    Ok(())
}

/// Has `program` write its man pages and its part of the reference, `PROGRAM.md`, into `dir`.
pub fn write_manual(program: &Path, dir: &Path) -> Result<()> {
    // Help shows the values of the variables that flags read.
    command(program).env_clear().arg("__manual").arg(dir).run()
}

fn generate(built: &Built) -> Result<String> {
    let dir = tempfile::tempdir()?;
    let mut page = OPENING.to_owned();
    let mut programs: Vec<_> = built.named().collect();
    programs.sort_by_key(|(name, _)| *name != "zzz");
    for (name, program) in programs {
        write_manual(program, dir.path())?;
        page += &read(&dir.path().join(format!("{name}.md")))?;
    }
    Ok(page)
}
