//! What recording costs an agent.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Project, Shadow, append, megabytes, timed};
use crate::bench::table::{Row, Target};
use crate::bench::trees::Tree;
use crate::bench::{Bench, interleaved};
use crate::home::write;
use crate::process::Checked;

const SHADOW_GIT: &str = "shadow git `add -A`, `write-tree`";

pub fn capture(bench: &Bench, tree: Tree) -> Result<Vec<Row>> {
    let project = Project::new(bench, bench.checkout(tree)?)?;
    let is_large = matches!(tree, Tree::Large);
    let row = |work: &str, unit, ours, peer: Option<f64>, target| {
        let work = format!("beehist: {work}, {}", tree.name());
        Row { work, unit, ours, peer: peer.map(|peer| (SHADOW_GIT, peer)), target }
    };
    let if_large = |target| if is_large { target } else { Target::None };

    let shell = json!({ "command": "make" });
    let first = project.hook("PreToolUse", "Bash", &shell)?.as_secs_f64() * 1000.0;
    let size = megabytes(project.state.path())?;
    project.hook("PostToolUse", "Bash", &shell)?;

    let mut sources: Vec<_> = fs::read_dir(project.dir.join(tree.source_folder()))?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    sources.sort();
    let [by_shell, by_run, by_tool, by_peer, ..] = &sources[..] else {
        anyhow::bail!("too few source files")
    };
    let (shadow, edit) = (Shadow::new(&project)?, json!({ "file_path": by_tool }));
    // The command that `run` runs takes a process, which the peer is spared.
    let run = || timed(project.beehist(&["run", "--", "truncate", "-s", "+1"])?.arg(by_run));
    let peer = || {
        // It first catches up with the others' edits, so that it too is timed on one.
        shadow.checkpoint()?;
        append(by_peer)?;
        shadow.checkpoint()
    };
    let [snapshot, run_ms, tool, peer] = interleaved(
        if is_large { 15 } else { 100 },
        [
            &mut || Ok(vec![project.call("Bash", &shell, by_shell)?[1]]),
            &mut || Ok(vec![run()?]),
            &mut || Ok(vec![project.call("Edit", &edit, by_tool)?.into_iter().sum()]),
            &mut || Ok(vec![peer()?]),
        ],
    )?;
    project.undo(by_run)?;
    let hooked = Project::new(bench, project.dir.clone())?;
    for (tool, input, file) in [("Bash", &shell, by_shell), ("Edit", &edit, by_tool)] {
        hooked.call(tool, input, file)?;
        hooked.undo(file)?;
    }

    let [one, two] = if is_large { [0.33, 0.67] } else { [1.0, 1.0] }.map(Target::Ratio);
    Ok(vec![
        row(
            "first snapshot of a clean checkout",
            "ms",
            first,
            None,
            if_large(Target::AtMost(2000.0)),
        ),
        row("the store after it", "MB", size, None, if_large(Target::AtMost(20.0))),
        row("snapshot after a one-file edit, as a hook", "ms", snapshot, Some(peer), one),
        row("`run` of a one-file edit, two snapshots", "ms", run_ms, Some(peer), two),
        row("both hooks of an edit tool", "ms", tool, None, Target::AtMost(10.0)),
    ])
}

/// Each deleted file is copied out of git, and then back into the tree.
pub fn deletion(bench: &Bench) -> Result<Vec<Row>> {
    const FOLDER: &str = "drivers";
    let project = Project::new(bench, bench.checkout(Tree::Large)?)?;
    let git = |args: &[&str]| bench.home.git(&project.dir, args);
    let (files, shell) = (git(&["ls-files", FOLDER])?.lines().count(), json!({ "command": "rm" }));
    let size = megabytes(&project.dir.join(FOLDER))?;
    project.hook("PreToolUse", "Bash", &shell)?;
    fs::remove_dir_all(project.dir.join(FOLDER))?;
    let hook = project.hook("PostToolUse", "Bash", &shell)?;
    let undo = timed(&mut project.beehist(&["undo"])?)?;
    ensure!(git(&["status", "--porcelain", FOLDER])?.is_empty(), "not all came back");
    let row = |(what, took): (&str, std::time::Duration)| Row {
        work: format!("beehist: {what} a deletion of {files} files, {size:.0} MB, once"),
        unit: "s",
        ours: took.as_secs_f64(),
        peer: None,
        target: Target::None,
    };
    Ok([("the hook after", hook), ("`undo` of", undo)].map(row).into())
}

/// A hook must not slow down as its turn grows.
pub fn long_turn(bench: &Bench) -> Result<Vec<Row>> {
    const CALLS: usize = 1000;
    let project = Project::new(bench, bench.scratch.join("long-turn"))?;
    let file = project.dir.join("file");
    let edit = json!({ "file_path": file });
    let call = || {
        write(&file, "")?;
        Ok(vec![project.call("Edit", &edit, &file)?.into_iter().sum()])
    };
    let event = |name| Ok(vec![project.hook(name, "", &json!({}))?]);
    let [prompt, _, end] = interleaved(
        30,
        [&mut || event("UserPromptSubmit"), &mut || call(), &mut || event("Stop")],
    )?;
    event("UserPromptSubmit")?;
    (0..CALLS).try_for_each(|_| call().map(drop))?;
    let [late] = interleaved(50, [&mut || call()])?;
    let row = |(work, ours, target)| Row {
        work: format!("beehist: {work}"),
        unit: "ms",
        ours,
        peer: None,
        target,
    };
    let rows = [
        ("the hook at a prompt", prompt, Target::None),
        ("the hook at a turn's end", end, Target::None),
        ("both hooks of an edit tool, 1,000 calls into a turn", late, Target::AtMost(10.0)),
    ];
    Ok(rows.map(row).into())
}

pub fn memory(bench: &Bench) -> Result<Vec<Row>> {
    let peak = |megabytes: usize| -> Result<f64> {
        let project = Project::new(bench, bench.scratch.join(format!("{megabytes}-megabytes")))?;
        let mut noise = vec![0; megabytes * 1_000_000];
        fastrand::fill(&mut noise);
        fs::write(project.dir.join("file"), noise)?;
        // The script's parent has just copied the file.
        let script = "awk '/VmHWM/ { print $2 }' /proc/$PPID/status";
        let kib: f64 = project.beehist(&["run", "--", "sh", "-c", script])?.read()?.parse()?;
        ensure!(
            super::megabytes(project.state.path())? > megabytes as f64,
            "the file was not copied"
        );
        Ok(kib * 1024.0 / 1e6)
    };
    let work = "beehist: peak memory while copying a file of 60 MB".to_owned();
    Ok(vec![Row {
        work,
        unit: "MB",
        ours: peak(60)?,
        peer: Some(("one of 6 MB", peak(6)?)),
        target: Target::Ratio(1.2),
    }])
}
