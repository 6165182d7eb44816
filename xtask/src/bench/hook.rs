//! What beekeeper adds to each of an agent's commands: the hook, and the way into the shell.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use super::table::{Row, Target};
use super::{Bench, Benchmark, interleaved};
use crate::home::write;
use crate::process::{Checked, command, find, quote};
use crate::workspace::cache;

pub const BENCHMARKS: &[Benchmark] = &[("beekeeper/hook", hook), ("beekeeper/prefix", prefix)];

const ROUNDS: usize = 300;
const PEER_ROUNDS: usize = 15;
const PEER: &str = "cc-safety-net@2.4.5";
const LIGHT: &str = "git status --short && grep -rn 'make test' src | head -20";
const EVERY_GUARD: &str = "\
[kube]
production = 'prod'
[model-server]
url = 'http://localhost:11434'
lemonade-url = 'http://localhost:8000'
[guide]
person = 'the maintainer'
[report]
time-zone = 'UTC'
";

/// The time that `command` takes, which must succeed and print `expected`.
pub fn time(command: &mut Command, expected: &str) -> Result<Vec<Duration>> {
    let started = Instant::now();
    let output = command.read()?;
    let took = started.elapsed();
    ensure!(output.contains(expected), "expected {expected:?} from {command:?}: {output}");
    Ok(vec![took])
}

fn hook(bench: &Bench) -> Result<Vec<Row>> {
    let (beekeeper, event) = (bench.built.program("beekeeper")?, bench.scratch.join("event"));
    let (truth, node, peer) = (find("true")?, find("node")?, install_peer()?);
    let lines = (0..500).map(|n| format!("print('line', {n}, \"make test\")\n"));
    let heredoc = format!("cat > big.py <<'END'\n{}END", lines.collect::<String>());
    let config = bench.scratch.join("every-guard.toml");
    write(&config, EVERY_GUARD)?;
    bench.home.write(".kube/config", kubeconfig())?;
    let mut doctor = bench.home.command(&bench.scratch, beekeeper);
    let report = doctor.env("BEEKEEPER_CONFIG", &config).arg("doctor").output()?.stdout;
    let report = String::from_utf8_lossy(&report);
    ensure!(report.contains(" is on") && !report.contains(" is off"), "a guard is off:\n{report}");
    let mut rows = Vec::new();
    for (name, line, answer) in [
        ("a 17 KB heredoc", &*heredoc, ""),
        ("a build", "cd api && RUST_LOG=debug timeout 600 cargo test 2>&1 | tail -40", "timeout"),
        ("a refused write, 20 clusters", "kubectl -n web delete pod api-0", "deny"),
        ("a light command", LIGHT, ""),
    ] {
        let call = json!({
            "hook_event_name": "PreToolUse", "session_id": "bench", "cwd": bench.scratch,
            "tool_name": "Bash", "tool_input": {"command": line},
        });
        write(&event, &call.to_string())?;
        let run = |program, args: &[&str], expected| {
            let mut command = bench.home.command(&bench.scratch, program);
            command.env("BEEKEEPER_CONFIG", &config);
            time(command.args(args).stdin(File::open(&event)?), expected)
        };
        let mut ours = || run(beekeeper, &["hook", "pretooluse"], answer);
        let row = |ours, peer, target| {
            let work = format!("beekeeper: the hook with every guard on, {name}");
            Row { work, unit: "ms", ours, peer: Some(peer), target }
        };
        let [time, floor] = interleaved(ROUNDS, [&mut ours, &mut || run(&truth, &[], "")])?;
        rows.push(row(time, ("`true`", floor), Target::Ratio(4.0)));
        if line == LIGHT {
            let mut theirs = || run(&node, &[&peer.to_string_lossy(), "hook", "--claude-code"], "");
            let [time, theirs] = interleaved(PEER_ROUNDS, [&mut ours, &mut theirs])?;
            rows.push(row(time, ("cc-safety-net", theirs), Target::Ratio(0.5)));
        }
    }
    Ok(rows)
}

/// Twenty clusters, each with a certificate of the usual size.
fn kubeconfig() -> String {
    let certificate = "Q0VS".repeat(400);
    let entries = |body: &dyn Fn(u8) -> String| -> String {
        (0..20).map(|n| format!("- name: prod-{n}\n  {}\n", body(n))).collect()
    };
    let clusters = entries(&|n| {
        format!(
            "cluster: {{server: 'https://127.0.0.{n}:1', certificate-authority-data: {certificate}}}"
        )
    });
    let contexts = entries(&|n| format!("context: {{cluster: prod-{n}}}"));
    format!("current-context: prod-7\nclusters:\n{clusters}contexts:\n{contexts}")
}

/// A light line through each script that `install` writes, less the same line in a bare shell.
fn prefix(bench: &Bench) -> Result<Vec<Row>> {
    let run = |program: &PathBuf| bench.home.command(&bench.scratch, program);
    let (truth, bash, home) = (find("true")?, find("bash")?, &bench.home.dir);
    for agent in ["claude", "codex"] {
        run(&bench.built.program("beekeeper")?.into()).args(["install", agent]).read()?;
    }
    let light = format!("echo ran || {{ {LIGHT}; }}");
    let wrapped = format!("eval {} < /dev/null && pwd -P >| /dev/null", quote(&light));
    let (prefix, startup) = (".claude/beekeeper/prefix", ".codex/beekeeper/.zshenv");
    let [floor, bare, claude, codex] = interleaved(
        ROUNDS,
        [
            &mut || time(&mut run(&truth), ""),
            &mut || time(run(&bash).args(["-c", &wrapped]), "ran"),
            &mut || time(run(&home.join(prefix)).env("SHELL", &bash).arg(&wrapped), "ran"),
            &mut || {
                time(run(&bash).env("BASH_ENV", home.join(startup)).args(["-c", &light]), "ran")
            },
        ],
    )?;
    let row = |(work, ours): (&str, f64)| Row {
        work: format!("beekeeper: {work}, a light command"),
        unit: "ms",
        ours,
        peer: Some(("`true`", floor)),
        target: Target::Ratio(4.0),
    };
    let rows = [
        ("Claude Code's shell prefix, less the line's own shell", claude - bare),
        ("Claude Code's shell prefix, with that shell", claude),
        ("the start-up file of Codex and Gemini CLI, less the line's own shell", codex - bare),
    ];
    Ok(rows.map(row).into())
}

fn install_peer() -> Result<PathBuf> {
    let dir = cache("bee-bench")?.join(PEER);
    let program = dir.join("node_modules/.bin/cc-safety-net");
    if !program.exists() {
        let flags = ["install", "--ignore-scripts", "--no-audit", "--no-fund", PEER, "--prefix"];
        command(find("npm")?).args(flags).arg(dir).read()?;
    }
    Ok(program)
}
