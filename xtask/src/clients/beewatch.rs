//! beewatch through each real agent: it edits on `ai!`, and cannot on `ai?`.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Case;
use super::agent::Agent::{self, Codex};
use super::isolation::User::Current;
use super::model::Step;
use super::scene::{Scene, same};
use crate::home::{read, write};
use crate::process::Checked;

pub fn cases() -> Vec<Case> {
    Case::each("beewatch/act-and-ask", &Agent::ALL, Current, act_and_ask)
}

fn act_and_ask(scene: &mut Scene) -> Result<()> {
    let (agent, source) = (scene.agent, scene.repo.join("hive.py"));
    write(&source, "frames = 10  # write a greeting ai!\n# why ten frames ai?\nboxes = 2\n")?;
    scene.model.script([
        agent.create(&scene.repo.join("greeting.txt"), "hello"),
        agent.shell("touch ran-on-act.txt"),
        Step::Say("The greeting is written."),
        agent.create(&scene.repo.join("wrote-on-ask.txt"), "no"),
        agent.shell("touch ran-on-ask.txt"),
        Step::Say("Ten fill a box."),
    ]);
    let mut beewatch = scene.command("beewatch");
    let shown =
        beewatch.args(["--once", "--agent", agent.name(), "--model", agent.model()]).read()?;

    same("unplayed steps", scene.model.steps_left(), 0)?;
    // Codex has no level between reading and running commands in its sandbox.
    let ran = if agent == Codex { " ran-on-act.txt" } else { "" };
    let files = scene.git(&["ls-files", "--others"])?.replace('\n', " ");
    same("new files", files, format!("greeting.txt hive.py{ran}"))?;
    same("cleared source", &*read(&source)?, "frames = 10\nboxes = 2\n")?;
    ensure!(shown.contains("Ten fill a box."), "the answer was not shown:\n{shown}");
    for told in ["hive.py:1 (ai!)", "write a greeting", "boxes = 2"] {
        ensure!(scene.model.requests()[0].mentions(told), "`{told}` did not reach the model");
    }

    let log = scene.command("beewatch").args(["log", "--json"]).read()?;
    let log = log.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    let answers: Vec<_> = log.iter().filter_map(|row| row["answer"].as_str()).collect();
    same("logged answers", &answers[..], &["The greeting is written.", "Ten fill a box."])?;
    let input: u64 = log.iter().filter_map(|row| row["cost"]["input"].as_u64()).sum();
    same("logged input tokens", input, scene.model.usage().input())
}
