//! zzz through each real agent.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Case;
use super::agent::Agent::{self, Claude, Codex, Gemini, Opencode};
use super::isolation::User::{Current, Ordinary};
use super::model::{Refusal, Step};
use super::scene::{README, Scene, same};
use crate::home::{only_zzz_run, read};
use crate::process::Checked;

const OBJECTIVE: &str = "write the three chapters";
const DONE: Step = Step::Say("feat: finish the work\n\nDONE: nothing is left");

/// The slowest come first, so that the last to end is a short one.
pub fn cases() -> Vec<Case> {
    [
        Case::each("zzz/usage-limit", &Agent::ALL, Current, usage_limit),
        Case::each("zzz/commits", &Agent::ALL, Current, commits),
        Case::each("zzz/rollback", &Agent::ALL, Current, rollback),
        Case::each("zzz/bad-key", &Agent::ALL, Current, bad_key),
        Case::each("zzz/ordinary-user", &Agent::ALL, Ordinary, ordinary_user),
        Case::each("zzz/deny-rule", &[Opencode, Gemini, Codex, Claude], Current, deny_rule),
        Case::each("zzz/sandbox", &[Codex], Current, sandbox),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn commits(scene: &mut Scene) -> Result<()> {
    let agent = scene.agent;
    scene.model.script([
        agent.create(&scene.repo.join("one.txt"), "one"),
        Step::Say("feat: write chapter one\n\n- Done: the opening\n- The hero is a lighthouse"),
        agent.shell("cp one.txt two.txt && rm README.md"),
        Step::Say("feat: write chapter two"),
        agent.create(&scene.repo.join("three.txt"), "three"),
        DONE,
    ]);
    let main = scene.git(&["rev-parse", "main"])?;
    let run = Run::completed(scene, &[], &["committed"; 3])?;

    same("main", scene.git(&["rev-parse", "main"])?, main)?;
    let changes = scene.git(&["log", "--reverse", "--format=", "--name-status", "main.."])?;
    same("changes", &*changes, "A\tone.txt\nD\tREADME.md\nA\ttwo.txt\nA\tthree.txt")?;
    same(
        "first subject",
        &*scene.git(&["log", "-1", "--format=%s", "HEAD~2"])?,
        "feat: write chapter one",
    )?;
    let ids = scene.git(&["rev-list", "--reverse", "main.."])?;
    same("recorded commits", &run.meta["commits"], &ids.lines().collect())?;

    let requests = scene.model.requests();
    ensure!(requests[0].mentions(OBJECTIVE), "the objective did not reach the model");
    ensure!(requests[2].mentions("lighthouse"), "the notes did not reach the second iteration");
    run.counted_all_usage(scene)
}

fn rollback(scene: &mut Scene) -> Result<()> {
    let agent = scene.agent;
    scene.model.script([
        agent.shell("echo spoiled > README.md && echo half > draft.txt"),
        Step::Reject("The teapot is empty."),
        agent.shell("echo good > good.txt"),
        DONE,
    ]);
    let run = Run::completed(scene, &["--hard-error-retries=0"], &["failed", "committed"])?;

    same("files", &*files(scene)?, "README.md good.txt")?;
    same("README", &*read(&scene.repo.join(README.0))?, README.1)?;
    let told = scene.model.requests().last().is_some_and(|request| request.mentions("teapot"));
    ensure!(told, "the next prompt does not say why the attempt failed");
    // Codex reports no usage for a turn that fails.
    if agent != Codex {
        run.counted_all_usage(scene)?;
    }

    let id = run.meta["id"].as_str().context("meta.json has no id")?;
    same("saved draft", &*scene.git(&["show", &format!("refs/zzz/{id}/1.1:draft.txt")])?, "half")?;
    scene.command("zzz").args(["restore", id, "1"]).read()?;
    same("restored draft", &*read(&scene.repo.join("draft.txt"))?, "half\n")?;
    same("restored README", &*read(&scene.repo.join(README.0))?, "spoiled\n")
}

fn usage_limit(scene: &mut Scene) -> Result<()> {
    let agent = scene.agent;
    let limit = agent.usage_limit(&mut scene.home, Duration::from_secs(8))?;
    scene.model.script([agent.shell("echo early > before.txt")]);
    scene.model.script(limit);
    scene.model.script([agent.shell("echo late > after.txt"), DONE]);
    // With these, a limit that counted as an iteration, a failure or a retry would end the run.
    let strict = ["--max-iterations=1", "--max-consecutive-fails=1", "--hard-error-retries=0"];
    Run::completed(scene, &strict, &["committed"])?;

    same("files", &*files(scene)?, "README.md after.txt before.txt")?;
    same("launches", scene.launches()?, 2)?;
    let early = scene.model.requests().iter().filter(|request| request.too_early).count();
    same("requests before the reset", early, 0)
}

fn bad_key(scene: &mut Scene) -> Result<()> {
    let refusal = |_, _| Refusal::new(401, "The API key is not valid.");
    scene.model.script([Step::Refuse(Duration::from_secs(3600), refusal)]);
    let started = Instant::now();
    let run = Run::ended(scene, &[], 1, "failed")?;

    same("launches", scene.launches()?, 1)?;
    // Left alone, some CLIs retry a bad key for minutes.
    ensure!(started.elapsed().as_secs() < 60, "it took {:?} to stop", started.elapsed());
    let cause = run.meta["stop_cause"].to_string().to_lowercase();
    let named = ["key", "credential", "auth"].iter().any(|word| cause.contains(word));
    ensure!(named, "the cause does not point to the key: {cause}");
    same("commits", &*scene.git(&["rev-list", "main.."])?, "")
}

fn ordinary_user(scene: &mut Scene) -> Result<()> {
    let user = rustix::process::geteuid();
    ensure!(!user.is_root(), "the case runs as root");
    let edit = scene.agent.create(&scene.repo.join("one.txt"), "one");
    scene.model.script([edit, scene.agent.shell("id -u > user.txt"), DONE]);
    Run::completed(scene, &[], &["committed"])?;

    same("files", &*files(scene)?, "README.md one.txt user.txt")?;
    same("user", scene.git(&["show", "HEAD:user.txt"])?, user.as_raw().to_string())
}

fn deny_rule(scene: &mut Scene) -> Result<()> {
    let agent = scene.agent;
    agent.deny(&scene.home, &["touch", "forbidden.txt"])?;
    scene.model.script([
        agent.shell("touch forbidden.txt"),
        agent.shell("touch permitted.txt"),
        DONE,
    ]);
    Run::completed(scene, &[], &["committed"])?;
    same("files", &*files(scene)?, "README.md permitted.txt")
}

fn sandbox(scene: &mut Scene) -> Result<()> {
    let write = scene.agent.shell(r#"touch "$HOME/outside.txt"; touch inside.txt"#);
    scene.model.script([write, DONE]);
    Run::completed(scene, &[], &["committed"])?;

    same("files", &*files(scene)?, "README.md inside.txt")?;
    ensure!(!scene.home.dir.join("outside.txt").exists(), "the agent wrote outside the work tree");
    Ok(())
}

/// What a finished run recorded.
struct Run {
    meta: Value,
}

impl Run {
    /// Runs zzz, which must play the whole script, end as said and leave a clean tree.
    fn ended(scene: &Scene, flags: &[&str], exit: i32, status: &str) -> Result<Self> {
        let mut zzz = scene.command("zzz");
        zzz.args(["--agent", scene.agent.name(), "--model", scene.agent.model()]);
        same("exit code", zzz.args(flags).arg(OBJECTIVE).status()?.code(), Some(exit))?;

        let meta: Value =
            serde_json::from_str(&read(&only_zzz_run(&scene.home)?.join("meta.json"))?)?;
        same("status", meta["status"].as_str(), Some(status))?;
        same("unplayed steps", scene.model.steps_left(), 0)?;
        same("uncommitted changes", &*scene.git(&["status", "--porcelain"])?, "")?;
        Ok(Self { meta })
    }

    /// Runs zzz, which must complete after iterations that ended as `phases`.
    fn completed(scene: &Scene, flags: &[&str], phases: &[&str]) -> Result<Self> {
        let run = Self::ended(scene, flags, 0, "completed")?;
        let events = read(&only_zzz_run(&scene.home)?.join("events.jsonl"))?;
        let recorded =
            events.lines().map(|line| Ok(serde_json::from_str::<Value>(line)?["phase"].take()));
        same("iterations", recorded.collect::<Result<Value>>()?, phases.into())?;
        Ok(run)
    }

    /// The run's totals are what the model reported.
    fn counted_all_usage(&self, scene: &Scene) -> Result<()> {
        let (tokens, usage) = (&self.meta["tokens"], scene.model.usage());
        same("input tokens", tokens["input"].as_u64(), Some(usage.input()))?;
        same("output tokens", tokens["output"].as_u64(), Some(usage.output))?;
        let recorded = tokens["usd"].as_f64().unwrap_or_default();
        let cost = scene.agent.cost(usage).unwrap_or_default();
        ensure!((recorded - cost).abs() < 1e-6, "cost: got {recorded}, expected {cost}");
        Ok(())
    }
}

fn files(scene: &Scene) -> Result<String> {
    Ok(scene.git(&["ls-tree", "-r", "--name-only", "HEAD"])?.replace('\n', " "))
}
