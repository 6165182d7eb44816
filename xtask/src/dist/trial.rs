//! Unpacks an archive in an empty home, and runs each program's main job from there.

use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::confine;
use crate::home::{Home, write};
use crate::process::{Checked, find};

/// Shell lines, each with something that it must print.
const JOBS: [(&str, &str); 8] = [
    (
        "zzz --agent-cmd 'echo a > a.txt; echo Add a; echo DONE: all' 'add a' && git log -1 --stat",
        "a.txt | 1 +",
    ),
    ("beekeeper run --max 200M -- sh -c 'echo capped $BEEKEEPER_RUN' && beekeeper log", "capped"),
    ("beehist run -- rm a.txt && beehist undo && ls", "a.txt"),
    ("beetail wait \"$(beetail run --name n -- expr 6 '*' 7)\" && beetail tail n", "42"),
    ("echo '// ai! rename it' > b.c && beewatch scan", "rename it"),
    ("cat ~/.local/share/man/man1/zzz-land.1", "squash"),
    (
        "bash -c '. ~/.local/share/bash-completion/completions/beehist; complete -p beehist'",
        "_beehist",
    ),
    ("cat ~/.local/share/doc/zzz/THIRD-PARTY.txt", "Permission is hereby granted"),
];

pub fn run(archive: &Path) -> Result<()> {
    let dir = confine::scratch("archive")?;
    let mut home = Home::create(dir.path().join("home"))?;
    let (prefix, repo) = (home.dir.join(".local"), dir.path().join("repo"));
    std::fs::create_dir(&prefix)?;
    home.command(&prefix, "tar").args(["--strip-components=1", "-xf"]).arg(archive).run()?;
    symlink(find("git")?, prefix.join("bin/git"))?;
    home.set("PATH", confine::path(&[&prefix.join("bin")])?);

    write(&repo.join("README.md"), "A project.\n")?;
    home.import(&repo)?;
    for (line, expected) in JOBS {
        let printed = home.command(&repo, "sh").args(["-c", line]).read()?;
        ensure!(printed.contains(expected), "`{line}` did not print {expected:?}:\n{printed}");
    }
    Ok(())
}
