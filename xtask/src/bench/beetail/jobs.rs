//! Each job command and MCP tool, in a store of the usual size and in one ten times as large.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::row;
use crate::bench::hook::time;
use crate::bench::mcp::Server;
use crate::bench::table::{Row, Target};
use crate::bench::{Bench, interleaved};
use crate::process::Checked;

const SIZES: [usize; 2] = [100, 1000];
const NAMES: [&str; 4] = ["build", "tests", "lint", "server"];
/// About 100 KB of output.
const WORK: &str = "seq 18000; echo 'a.c:1:1: error: no'";
const ROUNDS: usize = 20;

/// A folder of finished jobs that were really run, made once in a run.
struct Store<'a> {
    bench: &'a Bench,
    dir: PathBuf,
}

impl<'a> Store<'a> {
    fn of(bench: &'a Bench, size: usize) -> Result<Self> {
        let store = Self { bench, dir: bench.scratch.join(format!("jobs-{size}")) };
        if !store.dir.exists() {
            for name in NAMES.iter().cycle().take(size) {
                let id = store.beetail(&format!("run --name {name} -c"))?.arg(WORK).read()?;
                store.beetail("wait")?.arg(id).read()?;
            }
        }
        Ok(store)
    }

    /// One that a benchmark may add to, or empty.
    fn copy(&self, name: &str) -> Result<Self> {
        let dir = self.bench.scratch.join(name);
        self.tool("rm", "-rf", &[&dir]).run()?;
        self.tool("cp", "-a", &[&self.dir, &dir]).run()?;
        Ok(Self { dir, ..*self })
    }

    fn tool(&self, program: &str, flag: &str, paths: &[&Path]) -> Command {
        let mut command = self.bench.home.command(&self.bench.scratch, program);
        command.arg(flag).args(paths);
        command
    }

    fn beetail(&self, words: &str) -> Result<Command> {
        let Bench { home, scratch, built } = self.bench;
        let mut command = home.command(scratch, built.program("beetail")?);
        command.env("BEETAIL_JOBS_DIR", &self.dir).args(words.split(' '));
        Ok(command)
    }
}

fn among(work: &str, size: usize, took: f64) -> Row {
    row(&format!("{work}, {size} jobs"), "ms", took, Target::None)
}

pub fn commands(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for size in SIZES {
        let original = Store::of(bench, size)?;
        let store = original.copy("commands")?;
        for (words, expected) in [
            ("status", "exited 0"),
            ("status tests", "exited 0"),
            ("wait tests", "exited 0"),
            ("wait tests --for error", "L18001"),
            ("follow tests", "error: no"),
            ("tail tests", ""),
            ("digest tests", "error: no"),
            ("run true", ""),
        ] {
            let [took] = interleaved(ROUNDS, [&mut || time(&mut store.beetail(words)?, expected)])?;
            rows.push(among(&format!("`{words}`"), size, took));
        }
        let mut kill = || {
            let id = store.beetail("run -c")?.arg("sleep 60 & echo up; wait").read()?;
            store.beetail(&format!("wait {id} --for up"))?.read()?;
            time(store.beetail("kill")?.arg(id), "killed")
        };
        rows.push(among("`kill`", size, interleaved(ROUNDS, [&mut kill])?[0]));

        let all = format!("removed {size} jobs");
        let [ours, theirs] = interleaved(
            3,
            [
                &mut || time(&mut original.copy("old")?.beetail("clean --days 0")?, &all),
                &mut || time(&mut store.tool("rm", "-r", &[&original.copy("old")?.dir]), ""),
            ],
        )?;
        rows.push(Row { peer: Some(("`rm -r`", theirs)), ..among("`clean` of all", size, ours) });
    }
    Ok(rows)
}

pub fn tools(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for size in SIZES {
        let store = Store::of(bench, size)?.copy("tools")?;
        let mut connect = || {
            let started = Instant::now();
            let _server = Server::start(store.beetail("mcp")?)?;
            Ok(vec![started.elapsed()])
        };
        rows.push(among("MCP start-up", size, interleaved(ROUNDS, [&mut connect])?[0]));

        let mut server = Server::start(store.beetail("mcp")?)?;
        for (tool, arguments, expected) in [
            ("bgstatus", json!({}), "finished jobs"),
            ("bgwait", json!({"id": "tests"}), "exited 0"),
            ("bgtail", json!({"id": "tests"}), "exited 0"),
            ("bggrep", json!({"id": "tests"}), "L18001"),
            ("bglines", json!({"id": "tests", "range": "9000-9040"}), "L9040"),
            ("bgdigest", json!({"id": "tests"}), "error: no"),
            ("bgclean", json!({}), "removed 0"),
            ("bgrun", json!({"command": "true"}), "started"),
        ] {
            let [took] = interleaved(ROUNDS, [&mut || server.time(tool, &arguments, expected)])?;
            rows.push(among(&format!("`{tool}`"), size, took));
        }
        let mut kill = || {
            server.time(
                "bgrun",
                &json!({"command": "echo up; sleep 60", "name": "idle"}),
                "started",
            )?;
            server.time("bgwait", &json!({"id": "idle", "pattern": "up"}), "L1")?;
            server.time("bgkill", &json!({"id": "idle"}), "killed")
        };
        rows.push(among("`bgkill`", size, interleaved(ROUNDS, [&mut kill])?[0]));
    }
    Ok(rows)
}
