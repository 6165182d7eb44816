//! What beekeeper adds to each of an agent's commands: the hook, and the way into the shell.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::table::{Row, Target};
use super::{Bench, Benchmark, interleaved};
use crate::home::write;
use crate::process::{Checked, command, find, quote};
use crate::workspace::cache;

pub const BENCHMARKS: &[Benchmark] = &[
    ("beekeeper/hook/shell", shell_calls),
    ("beekeeper/hook/tools", other_calls),
    ("beekeeper/prefix", prefix),
];

const ROUNDS: usize = 300;
const PEER_ROUNDS: usize = 15;
const PEER: &str = "cc-safety-net@2.4.5";
const TARGET: Target = Target::Ratio(4.0);
const BUILD: &str = "cd api && RUST_LOG=debug timeout 600 cargo test 2>&1 | tail -40";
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

/// The hook, with every guard on.
struct Hook<'a> {
    bench: &'a Bench,
    config: PathBuf,
    event: PathBuf,
}

impl<'a> Hook<'a> {
    fn new(bench: &'a Bench) -> Result<Self> {
        let [config, event] = ["every-guard.toml", "event"].map(|name| bench.scratch.join(name));
        write(&config, EVERY_GUARD)?;
        let hook = Self { bench, config, event };
        let report = hook.command(bench.built.program("beekeeper")?).arg("doctor").output()?.stdout;
        let report = String::from_utf8_lossy(&report);
        ensure!(
            report.contains(" is on") && !report.contains(" is off"),
            "a guard is off:\n{report}"
        );
        Ok(hook)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = self.bench.home.command(&self.bench.scratch, program);
        command.env("BEEKEEPER_CONFIG", &self.config);
        command
    }

    /// Times a program that is given the event of the last row.
    fn time(&self, program: &Path, args: &[&str], expected: &str) -> Result<Vec<Duration>> {
        time(self.command(program).args(args).stdin(File::open(&self.event)?), expected)
    }

    /// One call beside `true`. Its session is new each time, unless `event` names one.
    fn row(&self, name: &str, mut event: Value, answer: &str, target: Target) -> Result<Row> {
        let (beekeeper, truth) = (self.bench.built.program("beekeeper")?, find("true")?);
        let hook = event["hook_event_name"].as_str().unwrap_or_default().to_lowercase();
        let is_named = event["session_id"].is_string();
        event["cwd"] = json!(self.bench.scratch);
        let mut ours = || {
            if !is_named {
                event["session_id"] = json!(fastrand::u64(..).to_string());
            }
            write(&self.event, &event.to_string())?;
            self.time(beekeeper, &["hook", &hook, "--agent", "claude"], answer)
        };
        let [ours, floor] = interleaved(ROUNDS, [&mut ours, &mut || self.time(&truth, &[], "")])?;
        let work = format!("beekeeper: the hook with every guard on, {name}");
        Ok(Row { work, unit: "ms", ours, peer: Some(("`true`", floor)), target })
    }
}

fn call(tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input})
}

fn shell_calls(bench: &Bench) -> Result<Vec<Row>> {
    let (hook, node, peer) = (Hook::new(bench)?, find("node")?, install_peer()?);
    let heredoc = |count| {
        let lines = (0..count).map(|n| format!("print('line', {n}, \"make test\")\n"));
        format!("cat > big.py <<'END'\n{}END", lines.collect::<String>())
    };
    let write = "kubectl -n web delete pod api-0";
    let mut rows = Vec::new();
    for (name, line, clusters, answer) in [
        ("a 17 KB heredoc", &*heredoc(500), 0, ""),
        ("a 170 KB heredoc", &*heredoc(5000), 0, ""),
        ("a build", BUILD, 0, "timeout"),
        ("a refused write, 20 clusters", write, 20, "deny"),
        ("a refused write, 200 clusters", write, 200, "deny"),
        ("a refused model load", "ollama run llama3 hello", 0, "deny"),
        ("a light command", LIGHT, 0, ""),
    ] {
        bench.home.write(".kube/config", kubeconfig(clusters))?;
        rows.push(hook.row(name, call("Bash", json!({"command": line})), answer, TARGET)?);
    }
    let mut ours = || hook.time(bench.built.program("beekeeper")?, &["hook", "pretooluse"], "");
    let mut theirs = || hook.time(&node, &[&peer.to_string_lossy(), "hook", "--claude-code"], "");
    let [ours, theirs] = interleaved(PEER_ROUNDS, [&mut ours, &mut theirs])?;
    let work = "beekeeper: the hook with every guard on, a light command".into();
    let (peer, target) = (Some(("cc-safety-net", theirs)), Target::Ratio(0.5));
    rows.push(Row { work, unit: "ms", ours, peer, target });
    Ok(rows)
}

fn other_calls(bench: &Bench) -> Result<Vec<Row>> {
    let (hook, other) = (Hook::new(bench)?, bench.scratch.join("other"));
    write(&other.join(".git/HEAD"), "")?;
    write(&other.join("AGENTS.md"), &"Keep each change small, and test it.\n".repeat(200))?;
    let mut start = hook.command(bench.built.program("beekeeper")?);
    start.args(["session", "start", "--bypass", "--", "true", "--session-id", "bench"]).read()?;

    let edit = call("Edit", json!({"file_path": other.join("src/a.c")}));
    let mut later_edit = edit.clone();
    later_edit["session_id"] = "bench".into();
    let request = json!({
        "hook_event_name": "PermissionRequest", "permission_mode": "acceptEdits",
        "session_id": "bench", "tool_name": "Bash", "tool_input": {"command": LIGHT},
    });
    let post = json!({"message": "Done by noon, UTC. See #12.\n".repeat(50)});
    let calls = [
        ("an edit", later_edit, ""),
        ("a first edit in another repository", edit, "Keep each change"),
        ("a refused question", call("AskUserQuestion", json!({})), "deny"),
        ("a message", call("SendMessage", json!({"to": "local_1"})), ""),
        ("a refused report", call("mcp__slack__slack_send_message", post), "deny"),
        ("a granted permission request", request, "allow"),
    ];
    calls.into_iter().map(|(name, event, answer)| hook.row(name, event, answer, TARGET)).collect()
}

/// As kubectl writes it, with certificates and keys of the usual size.
fn kubeconfig(count: usize) -> String {
    let data = "Q0VS".repeat(400);
    let entries = |body: &dyn Fn(usize) -> String| -> String {
        (0..count).map(|n| format!("- {}\n  name: prod-{n}\n", body(n))).collect()
    };
    let clusters = entries(&|n| {
        format!(
            "cluster:\n    certificate-authority-data: {data}\n    server: https://127.0.0.1:{n}"
        )
    });
    let contexts = entries(&|n| format!("context:\n    cluster: prod-{n}\n    user: prod-{n}"));
    let users = entries(&|_| {
        format!("user:\n    client-certificate-data: {data}\n    client-key-data: {data}")
    });
    format!("clusters:\n{clusters}contexts:\n{contexts}current-context: prod-7\nusers:\n{users}")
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
    let row = |(work, ours, target): (&str, f64, Target)| Row {
        work: format!("beekeeper: {work}, a light command"),
        unit: "ms",
        ours,
        peer: Some(("`true`", floor)),
        target,
    };
    let rows = [
        ("the line's own shell, without beekeeper", bare, Target::None),
        ("Claude Code's shell prefix, less the line's own shell", claude - bare, TARGET),
        ("Claude Code's shell prefix, with that shell", claude, TARGET),
        (
            "the start-up file of Codex and Gemini CLI, less the line's own shell",
            codex - bare,
            TARGET,
        ),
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
