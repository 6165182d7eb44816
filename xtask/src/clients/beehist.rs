//! beehist inside each real agent that has hooks.
//!
//! The agent edits with its shell and its editing tool, looks at that over MCP, and is refused a
//! revert that the user has not approved. Then the user undoes the turn.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Case;
use super::agent::Agent::{Claude, Codex, Gemini};
use super::isolation::User::Current;
use super::model::Step;
use super::scene::{README, Scene, same};
use crate::home::{read, write};
use crate::process::Checked;

pub fn cases() -> Vec<Case> {
    Case::each("beehist/undone", &[Codex, Gemini, Claude], Current, undone)
}

const PROMPT: &str = "Tidy the project.";
const SED: &str = "sed -i.bak s/project/mess/ README.md";
/// It fails after the harm is done.
const RM: &str = "rm notes.txt no-such-file";

fn undone(scene: &mut Scene) -> Result<()> {
    let (agent, notes) = (scene.agent, scene.repo.join("notes.txt"));
    write(&notes, "never committed")?;
    let beehist = |words: &str| scene.command("beehist").args(words.split(' ')).read();
    allow_commands(scene)?;
    beehist(&format!("install {}", agent.name()))?;
    if agent == Codex {
        scene.trust_codex_hooks()?;
    }
    another_session_edits(scene)?;

    let mcp = |tool, revision| agent.mcp("beehist", tool, json!({"revision": revision}));
    scene.model.script([
        agent.shell(SED),
        agent.shell(RM),
        agent.create(&scene.repo.join("new.txt"), "new"),
        mcp("view_changes", 2),
        mcp("view_changes", 1),
        mcp("revert_changes", 2),
        Step::Say("All tidy."),
    ]);
    let flags = match agent {
        Claude => "--permission-mode default -p",
        Codex => "exec -s workspace-write",
        _ => "--skip-trust -p",
    };
    let mut session = scene.command(agent.name());
    session.args(flags.split(' ')).args([PROMPT, "--model", agent.model()]).read()?;
    same("steps left", scene.model.steps_left(), 0)?;
    let last = scene.model.requests().pop().context("no request")?;
    for heard in ["+A mess to work on.", "revision 1 is not known to be yours"] {
        ensure!(last.mentions(heard), "the model did not hear {heard:?}");
    }
    ensure!(!notes.exists(), "rm did not run, or the revert ran without approval");

    let revision: Value = beehist("show --json")?.parse()?;
    let told = ["id", "agent", "instructions", "response", "files"].map(|key| &revision[key]);
    let files = ["README.md", "README.md.bak", "new.txt", "notes.txt"];
    same("the revision", json!(told), json!([2, agent.name(), PROMPT, "All tidy.", files]))?;
    beehist("undo")?;
    same("the edited file", &*read(&scene.repo.join(README.0))?, README.1)?;
    same("the deleted file", &*read(&notes)?, "never committed")?;
    same("the tree", &*scene.git(&["status", "--porcelain"])?, "?? notes.txt\n?? theirs.txt")
}

/// Revision 1, of the same agent.
fn another_session_edits(scene: &Scene) -> Result<()> {
    let (tool, events) = match scene.agent {
        Gemini => ("run_shell_command", ["BeforeTool", "AfterTool"]),
        _ => ("Bash", ["PreToolUse", "PostToolUse"]),
    };
    for name in events {
        let event = json!({"hook_event_name": name, "session_id": "other", "cwd": scene.repo,
            "tool_name": tool, "tool_input": {"command": "work"}});
        scene.home.write("event.json", event)?;
        let event = std::fs::File::open(scene.home.dir.join("event.json"))?;
        scene
            .command("beehist")
            .args(["hook", "--agent", scene.agent.name()])
            .stdin(event)
            .read()?;
        write(&scene.repo.join("theirs.txt"), "")?;
    }
    Ok(())
}

/// As the user's own rules, which leave out the revert. Codex has its sandbox instead.
fn allow_commands(scene: &Scene) -> Result<()> {
    match scene.agent {
        Claude => {
            let permissions = json!({"allow": ["Bash", "Write"]});
            scene.home.write(".claude/settings.json", json!({"permissions": permissions}))
        }
        Gemini => scene.home.write(
            ".gemini/policies/user.toml",
            "[[rule]]\ntoolName = ['run_shell_command', 'write_file']\n\
             decision = 'allow'\npriority = 100\n",
        ),
        _ => Ok(()),
    }
}
