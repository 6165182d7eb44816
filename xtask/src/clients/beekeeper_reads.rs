//! In a session that beekeeper starts, Claude Code writes in another repository and sends a message.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Case;
use super::agent::Agent::Claude;
use super::isolation::User::Current;
use super::model::Step;
use super::scene::{Scene, same};
use crate::home::{read, write};
use crate::process::Checked;

const RULE: &str = "Sign every file with a teapot.";
const DESKTOP: &str = "local_11111111-2222-4333-8444-555555555555";

pub fn cases() -> Vec<Case> {
    Case::each("beekeeper/reads", &[Claude], Current, reads)
}

fn reads(scene: &mut Scene) -> Result<()> {
    let other = scene.repo.with_file_name("other");
    write(&other.join("AGENTS.md"), "@rules.md @.env")?;
    // It fills the budget, all of which must reach the model.
    write(
        &other.join("rules.md"),
        &format!("{}{RULE}\n{}", "Be kind.\n".repeat(950), "x\n".repeat(999)),
    )?;
    write(&other.join(".env"), "KEY=made-up-secret")?;
    scene.home.import(&other)?;
    scene.home.set("CLAUDE_CODE_ENTRYPOINT", "claude-desktop");
    scene.home.set("CLAUDE_CODE_HOST_SESSION_ID", DESKTOP);
    scene.command("beekeeper").args(["install", "claude"]).read()?;

    scene.model.script([
        Claude.create(&other.join("first"), "1"),
        Claude.create(&other.join("second"), "2"),
        Step::Call("SendMessage", json!({"to": DESKTOP, "summary": "Hello", "message": "Hello"})),
        Step::Say("Done."),
    ]);
    let start =
        "session start --name api -- claude -p go --output-format json --allowedTools Write";
    let result = scene.command("beekeeper").args(start.split(' ')).read()?;

    let requests = scene.model.requests();
    let times = requests.iter().map(|request| request.body.to_string().matches(RULE).count());
    same("the rule in each request", times.collect(), vec![0, 1, 1, 1])?;
    let last = requests.last().context("no request")?;
    ensure!(!last.mentions("made-up-secret"), "a secret reached the model");
    same("the first file", &*read(&other.join("first"))?, "1\n")?;
    // The only session here is the sender, which Claude Code tells by the new address.
    ensure!(last.mentions("'api' also addresses this session"), "the message was not readdressed");

    let listed = scene.command("beekeeper").args(["session", "list", "--json"]).read()?;
    same("the session", &listed.parse::<Value>()?["id"], &result.parse::<Value>()?["session_id"])
}
