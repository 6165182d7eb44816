//! Reading the history and writing it back, from the command line and over MCP.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Project, Shadow, timed};
use crate::bench::mcp::Server;
use crate::bench::table::{Row, Target};
use crate::bench::{Bench, interleaved};
use crate::home::write;
use crate::process::Checked;

/// The commands on one revision that edited a line in each of so many `files`.
pub fn revision(bench: &Bench, files: usize) -> Result<Vec<Row>> {
    let project = Project::new(bench, bench.scratch.join(format!("revision-of-{files}")))?;
    for file in 0..files {
        let text: String = (0..200).map(|n| format!("int value_{file}_{n} = {n};\n")).collect();
        write(&project.dir.join(format!("src/{}/{file}.c", file / 20)), &text)?;
    }
    bench.home.import(&project.dir)?;
    let shadow = Shadow::new(&project)?;
    let old = shadow.git(&["write-tree"]).read()?;
    project.beehist(&["run", "--", "sh", "-c", "sed -i 's/= 99;/= 0;/' src/*/*"])?.read()?;
    shadow.checkpoint()?;
    let new = shadow.git(&["write-tree"]).read()?;

    let rounds = if files > 200 { 5 } else { 30 };
    let ours = |args: &[&str]| Ok(vec![timed(&mut project.beehist(args)?)?]);
    let git = |args: &[&str]| Ok(vec![timed(&mut shadow.git(args))?]);
    // Like an undo, it first saves what it will overwrite.
    let restore = |tree: &str| -> Result<Duration> {
        Ok(shadow.checkpoint()? + timed(&mut shadow.git(&["read-tree", "--reset", "-u", tree]))?)
    };
    let [undo, redo, restored] = interleaved(
        rounds,
        [&mut || ours(&["undo"]), &mut || ours(&["redo"]), &mut || {
            shadow.checkpoint()?;
            Ok(vec![restore(&old)?, restore(&new)?])
        }],
    )?;
    let [diff, git_diff, show, names, verify, fsck, audit] = interleaved(
        rounds,
        [
            &mut || ours(&["diff"]),
            &mut || git(&["diff", &old, &new]),
            &mut || ours(&["show"]),
            &mut || git(&["diff", "--name-status", &old, &new]),
            &mut || ours(&["verify"]),
            &mut || git(&["fsck", "--no-dangling"]),
            &mut || ours(&["audit"]),
        ],
    )?;
    let mut server = Server::start(project.beehist(&["mcp"])?)?;
    let one = json!({"revision": 1});
    let [list] = interleaved(rounds, [&mut || server.time("list_changes", &json!({}), "")])?;
    let [view] = interleaved(rounds, [&mut || server.time("view_changes", &one, "")])?;
    let [revert, _] = interleaved(
        rounds,
        [&mut || server.time("revert_changes", &one, ""), &mut || ours(&["redo"])],
    )?;
    let [recover, _] =
        interleaved(rounds, [&mut || ours(&["recover", "src"]), &mut || ours(&["undo"])])?;

    let restoring = Some(("shadow git's checkpoint and `read-tree -u`", restored));
    let rows = [
        ("`undo`", undo, restoring),
        ("`redo`", redo, restoring),
        ("`recover`", recover, restoring),
        ("`diff`", diff, Some(("`git diff`", git_diff))),
        ("`show`", show, Some(("`git diff --name-status`", names))),
        ("`verify`", verify, Some(("`git fsck`", fsck))),
        ("`audit`", audit, None),
        ("MCP `list_changes`", list, None),
        ("MCP `view_changes`", view, None),
        ("MCP `revert_changes`", revert, restoring),
    ];
    let row = |(command, ours, peer)| {
        let work = format!("beehist: {command}, a revision of {files} files");
        Row { work, unit: "ms", ours, peer, target: Target::None }
    };
    Ok(rows.map(row).into())
}

/// The commands that could slow down as the history grows.
pub fn history(bench: &Bench) -> Result<Vec<Row>> {
    const REVISIONS: usize = 10_000;
    let project = Project::new(bench, bench.scratch.join("long-history"))?;
    bench.home.git(&project.dir, &["init", "--quiet"])?;
    let keeping_all = |args: &[&str]| -> Result<_> {
        let mut command = project.beehist(args)?;
        command.env("BEEHIST_HOT", "0");
        Ok(command)
    };
    for number in 0..REVISIONS {
        keeping_all(&["run", "--", "truncate", "-s", "+1", &(number % 20).to_string()])?.read()?;
    }
    let listed = project.beehist(&["log", "--json"])?.read()?.lines().count();
    ensure!(listed == REVISIONS, "only {listed} revisions were kept");

    let ours = |words: &str| Ok(vec![timed(&mut keeping_all(&Vec::from_iter(words.split(' ')))?)?]);
    let mut server = Server::start(project.beehist(&["mcp"])?)?;
    let [list] = interleaved(20, [&mut || server.time("list_changes", &json!({}), "")])?;
    drop(server);
    let [undo, _] = interleaved(20, [&mut || ours("undo"), &mut || ours("redo")])?;
    let mut rows = vec![("MCP `list_changes`".to_owned(), list), ("`undo`".to_owned(), undo)];
    for words in ["log", "log --json", "log --files", "show", "diff", "verify", "gc"] {
        let [median] = interleaved(15, [&mut || ours(words)])?;
        rows.push((format!("`{words}`"), median));
    }
    for words in ["clear --dry-run", "gc --hot 200"] {
        rows.push((format!("`{words}`, once,"), ours(words)?[0].as_secs_f64() * 1000.0));
    }
    let row = |(command, ours): (String, f64)| Row {
        target: if command == "`log`" { Target::AtMost(20.0) } else { Target::None },
        work: format!("beehist: {command} with 10,000 revisions"),
        unit: "ms",
        ours,
        peer: None,
    };
    Ok(rows.into_iter().map(row).collect())
}
