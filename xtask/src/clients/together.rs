//! A night of zzz, whose Claude Code has beekeeper, beehist and beetail installed, and a morning
//! with beewatch.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Case;
use super::agent::Agent::Claude;
use super::isolation::User::Current;
use super::model::Step;
use super::scene::{README, Scene, same};
use crate::home::{read, write, write_script};
use crate::process::Checked;

pub fn cases() -> Vec<Case> {
    Case::each("together/night", &[Claude], Current, night)
}

const INSTALLERS: [&str; 3] = ["beekeeper", "beehist", "beetail"];
const SETTINGS_FILE: &str = ".claude/settings.json";
/// With a hook of the user's own, and leave to start jobs, which no installer gives.
const SETTINGS: &str = r#"{
	"permissions": { "allow": ["mcp__beetail__bgrun"] },
	"hooks": {
		"Stop": [{ "hooks": [{ "type": "command", "command": "echo stop >> ~/stops" }] }]
	}
}
"#;
const HOG: &str = "head -c 400000000 /dev/zero | tail -n 1 | sleep 9; touch hog-survived";
/// What it prints is not in its command, which the model sees too.
const JOB: &str = "echo port $((80*100)); until [ -e ~/go ]; do sleep 0.05; done; echo $((6*7)) ok";

fn night(scene: &mut Scene) -> Result<()> {
    scene.home.write(SETTINGS_FILE, SETTINGS)?;
    scene.home.set("MEMCAP_MAX", "100M");
    write_script(&scene.repo.join("gradlew"), HOG)?;
    scene.git(&["add", "gradlew"])?;
    scene.git(&["commit", "-m", "Add the build"])?;
    for program in INSTALLERS {
        scene.command(program).args(["install", "claude"]).read()?;
    }

    run_zzz(scene)?;
    check_what_the_model_heard(scene)?;
    let subjects = scene.git(&["log", "--reverse", "--format=%s", "main.."])?;
    same("commits", &*subjects, "feat: add one\nfeat: add two")?;
    let files = scene.git(&["ls-files", "--cached", "--others"])?;
    same("files", &*files, "README.md\ngradlew\none.c\ntwo.c")?;
    same("README", &*read(&scene.repo.join(README.0))?, README.1)?;
    same(
        "turns that the user's hook saw",
        &*read(&scene.home.dir.join("stops"))?,
        &"stop\n".repeat(5),
    )?;
    let recorded = scene.command("beehist").args(["log", "--json"]).read()?;
    let complete = ["one.c", "two.c", README.0].iter().all(|file| recorded.contains(file));
    ensure!(complete, "beehist missed an edit: {recorded}");

    answer_a_marker(scene)?;

    for program in INSTALLERS {
        scene.command(program).args(["uninstall", "claude"]).read()?;
    }
    same("the settings", &*read(&scene.home.dir.join(SETTINGS_FILE))?, SETTINGS)?;
    let servers = read(&scene.home.dir.join(".claude.json"))?;
    ensure!(!servers.contains("\"beetail\""), "an MCP server is left in {servers}");
    Ok(())
}

fn run_zzz(scene: &Scene) -> Result<()> {
    let beetail = |tool, arguments| Claude.mcp("beetail", tool, arguments);
    scene.model.script([
        Claude.shell("./gradlew build"),
        beetail("bgrun", json!({"command": JOB, "name": "suite"})),
        beetail("bgwait", json!({"id": "suite", "pattern": "port"})),
        Claude.shell("touch ~/go"),
        beetail("bgwait", json!({"id": "suite"})),
        beetail("bgtail", json!({"id": "suite"})),
        Claude.create(&scene.repo.join("one.c"), "int one;"),
        Step::Say("feat: add one"),
        Claude.shell("rm README.md && echo half > draft.c"),
        Step::Say("feat: break the check"),
        Step::Say("No repair."),
        Step::Say("Still none."),
        Claude.shell("echo 'int two;' > two.c"),
        Step::Say("feat: add two\n\nDONE: both are there"),
    ]);
    let mut zzz = scene.command("zzz");
    zzz.args(["--agent=claude", "--model", Claude.model()]);
    zzz.args(["--check", "test -e README.md", "add one and two"]).run()?;
    same("steps left", scene.model.steps_left(), 0)
}

fn check_what_the_model_heard(scene: &Scene) -> Result<()> {
    let requests = scene.model.requests();
    for (step, news) in [(1, "100M"), (1, "run --max 200M"), (3, "port 8000"), (5, "exited 0")] {
        let is_new = requests[step].mentions(news) && !requests[step - 1].mentions(news);
        ensure!(is_new, "the model did not hear {news:?} after step {step}");
    }
    ensure!(requests[6].mentions("42 ok"), "the job's last line did not reach the model");
    Ok(())
}

/// beewatch has the agent make an edit, which beehist then takes back.
fn answer_a_marker(scene: &Scene) -> Result<()> {
    let (marked, made) = (scene.repo.join("two.c"), scene.repo.join("three.c"));
    scene.model.script([Claude.create(&made, "int three;"), Step::Say("Added.")]);
    write(&marked, "int two; // ai! add three\n")?;
    scene
        .command("beewatch")
        .args(["--once", "--agent=claude", "--model", Claude.model()])
        .read()?;

    same("the cleared file", &*read(&marked)?, "int two;\n")?;
    same("the agent's file", read(&made)?.trim(), "int three;")?;
    scene.command("beehist").arg("undo").read()?;
    ensure!(!fs::exists(&made)?, "undo left the agent's file");
    same("the user's file", &*read(&marked)?, "int two;\n")
}
