//! The release archive. It is laid out like a prefix, so that unpacking it in `~/.local` installs it.

mod notices;
mod trial;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::home::write;
use crate::process::{Checked, command};
use crate::reference::write_manual;
use crate::workspace::{Built, Workspace, host};

/// Each shell, and where it looks for the completions of `{}`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/{}"),
    ("fish", "share/fish/vendor_completions.d/{}.fish"),
    ("zsh", "share/zsh/site-functions/_{}"),
];
const DOCUMENTS: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];

/// Writes the archive into `dir`, and tries it out as a new user would.
pub fn run(workspace: &Workspace, built: &Built, dir: &Path) -> Result<PathBuf> {
    let name = format!("zzz-{}-{}", env!("CARGO_PKG_VERSION"), host()?);
    let stage = tempfile::tempdir()?;
    lay_out(workspace, built, &stage.path().join(&name))?;

    fs::create_dir_all(dir)?;
    let archive = dir.join(format!("{name}.tar.gz"));
    let mut tar = command("tar");
    tar.args(["--owner=0", "--group=0", "-czf"])
        .arg(&archive)
        .arg(name)
        .current_dir(&stage)
        .run()?;
    trial::run(&archive)?;
    Ok(archive)
}

fn lay_out(workspace: &Workspace, built: &Built, prefix: &Path) -> Result<()> {
    let [bin, man, doc] = ["bin", "share/man/man1", "share/doc/zzz"].map(|dir| prefix.join(dir));
    [&bin, &man, &doc].into_iter().try_for_each(fs::create_dir_all)?;
    for (name, program) in built.named() {
        fs::copy(program, bin.join(name))?;
        write_manual(program, &man)?;
        fs::remove_file(man.join(format!("{name}.md")))?;
        for (shell, place) in COMPLETIONS {
            let script = command(program).args(["--completions", shell]).read()?;
            write(&prefix.join(place.replace("{}", name)), &(script + "\n"))?;
        }
    }
    command("cp").current_dir(&workspace.root).arg("-R").args(DOCUMENTS).arg(&doc).run()?;
    write(&doc.join("THIRD-PARTY.txt"), &notices::collect(workspace)?)
}
