//! `beetail mcp` inside each real agent that speaks MCP.
//!
//! One session reads a failed job with only what `install` approves, and is refused `bgrun`. In a
//! second the user allows `bgrun`, and the job outlives the agent.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Case;
use super::agent::Agent::{Claude, Codex, Gemini, Opencode};
use super::isolation::User::Current;
use super::model::Step;
use super::scene::{Scene, same};
use crate::home::{read, write};
use crate::process::Checked;

pub fn cases() -> Vec<Case> {
    let mut cases = Case::each("beetail/installed", &[Codex, Gemini, Claude], Current, installed);
    cases.extend(Case::each("beetail/by-hand", &[Opencode], Current, by_hand));
    cases
}

/// What it prints is not in its command, which the model sees too.
const FAILING: &str = "seq 100; echo src/a.c:$((6*7)): error: no such field; exit 3";

fn installed(scene: &mut Scene) -> Result<()> {
    scene.command("beetail").args(["install", scene.agent.name()]).read()?;
    scene.command("beetail").args(["run", "--name=build", "-c", FAILING]).read()?;
    let build = || json!({"id": "build"});
    session(
        scene,
        [
            ("bgwait", build(), "exited 3"),
            ("bgtail", build(), "61 lines skipped: 1-61"),
            ("bgtail", build(), "no new lines"),
            ("bggrep", json!({"id": "build", "context": 1}), "L101: src/a.c:42"),
            ("bglines", json!({"id": "build", "range": "7-8"}), "L8: 8"),
            ("bgdigest", build(), "[digest:"),
            ("bgtail", json!({"id": "README.md"}), "neither a job nor"),
            ("bgrun", json!({"command": "true", "name": "unasked"}), ""),
            ("bgstatus", json!({"includeDone": true}), "$ seq 100"),
        ],
    )?;
    let jobs = scene.command("beetail").arg("status").read()?;
    ensure!(!jobs.contains("unasked"), "bgrun ran without approval:\n{jobs}");

    allow_bgrun(scene)?;
    runs_a_job(scene)
}

/// opencode has no `install`, and asks nothing by default.
fn by_hand(scene: &mut Scene) -> Result<()> {
    let server = json!({"type": "local", "command": ["beetail", "mcp"]});
    scene.home.write(".config/opencode/opencode.jsonc", json!({"mcp": {"beetail": server}}))?;
    runs_a_job(scene)
}

fn runs_a_job(scene: &Scene) -> Result<()> {
    let command = "echo port $((80*100)); until [ -e stop ]; do sleep 0.05; done; exit 7";
    session(
        scene,
        [
            ("bgrun", json!({"command": command, "name": "server"}), "started: "),
            ("bgwait", json!({"id": "server", "pattern": "port"}), "L1: port 8000"),
        ],
    )?;
    write(&scene.repo.join("stop"), "")?;
    let end = scene.command("beetail").args(["wait", "server", "--timeout=60"]).output()?;
    same("the exit code of a job that outlived the agent", end.status.code(), Some(7))
}

pub fn allow_bgrun(scene: &Scene) -> Result<()> {
    let edit = |file: &str, from: &str, to: &str| {
        let text = read(&scene.home.dir.join(file))?;
        ensure!(text.contains(from), "no {from} in {file}");
        scene.home.write(file, text.replace(from, to))
    };
    match scene.agent {
        Claude => edit(".claude/settings.json", "bgdigest", "bgrun"),
        Codex => edit(".codex/config.toml", "bgdigest", "bgrun"),
        _ => edit(".gemini/policies/beetail-read-only.toml", "bgdigest", "bgrun"),
    }
}

/// The model makes each call, and must hear the text that goes with it for the first time.
fn session<const N: usize>(scene: &Scene, calls: [(&str, Value, &str); N]) -> Result<()> {
    let (agent, earlier) = (scene.agent, scene.model.requests().len());
    let steps =
        calls.iter().map(|(tool, arguments, _)| agent.mcp("beetail", tool, arguments.clone()));
    scene.model.script(steps.chain([Step::Say("Done.")]));
    let flags: &[&str] = match agent {
        Claude => &["--permission-mode", "default", "-p"],
        Codex => &["exec"],
        Gemini => &["--skip-trust", "-p"],
        _ => &["run"],
    };
    scene.command(agent.name()).args(flags).args(["go", "--model", agent.model()]).read()?;
    same("steps left", scene.model.steps_left(), 0)?;

    let requests = &scene.model.requests()[earlier..];
    for (at, (tool, _, answer)) in calls.iter().enumerate().filter(|it| !it.1.2.is_empty()) {
        let [before, after] = requests.get(at..at + 2).context("too few requests")? else { break };
        let heard = after.mentions(answer) && !before.mentions(answer);
        ensure!(heard, "the model did not hear {answer:?} from {tool}");
    }
    Ok(())
}
