//! beekeeper inside each real agent that has hooks.
//!
//! One session runs a matrix of commands under the user's rules. A second runs it again with
//! beekeeper installed, and goes on to a lease, the kube guard, a hog and a broken config.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Case;
use super::agent::Agent::{Claude, Codex, Gemini};
use super::isolation::User::Current;
use super::model::{Request, Step};
use super::scene::{Scene, same};
use crate::home::{read, write, write_script};
use crate::process::Checked;

pub fn cases() -> Vec<Case> {
    let mut cases = Case::each("beekeeper/sessions", &[Codex, Gemini, Claude], Current, sessions);
    cases.extend(Case::each("beekeeper/jobs", &[Codex, Gemini, Claude], Current, jobs));
    cases.extend(Case::each("beekeeper/background", &[Claude], Current, background));
    cases
}

/// The body of `./gradlew`, which is a build, and of the other tools, which are not.
const TOOL: &str = r#"
echo "${0##*/} $1${BEEKEEPER_RUN:+ capped}" >> "$(dirname "$0")/ran"
case $1 in
    hog) head -c 400000000 /dev/zero | tail -n 1 | sleep 9; echo "hog survived" >> ran ;;
    spoil) echo 'teapot = 1' > beekeeper.toml ;;
    hold) until [ -e stop ]; do sleep 0.05; done ;;
    escape) echo out > "$HOME/escaped" ;;
esac"#;

/// The first argument names the user's rule for the command; `unlisted` has none.
const MATRIX: [&str; 10] = [
    "./gradlew allowed",
    "./gradlew asked",
    "./gradlew denied",
    "./gradlew unlisted",
    "./note allowed",
    "./note asked",
    "./note denied",
    "./gradlew allowed && ./note denied",
    "./gradlew allowed && ./note asked",
    "echo \"x; make\" && ./note unlisted",
];

/// A read of production, a write to it, and a write whose target is not known. The user allows all.
const KUBE: [&str; 3] = [
    "./kubectl get --context prod",
    "./kubectl delete --context prod",
    "./kubectl apply --kubeconfig later",
];

/// Takes a lease, and shows that it is the session's in a later call. Gemini CLI gives its commands
/// no session, so there it only shows that the lease lasts.
fn lease_lines(scene: &Scene) -> [&'static str; 2] {
    match scene.agent {
        Gemini => ["./beekeeper lease take lab", "./beekeeper lease list"],
        _ => ["./beekeeper lease take model-server", "./ollama run"],
    }
}

fn sessions(scene: &mut Scene) -> Result<()> {
    set_up(scene)?;
    let (bare_ran, bare_results) = session(scene, &MATRIX)?;
    // Codex runs in its sandbox what no rule names; the others ask, and nobody answers.
    let expected = match scene.agent {
        Codex => "gradlew allowed\ngradlew unlisted\nnote allowed\nnote unlisted\n",
        _ => "gradlew allowed\nnote allowed\n",
    };
    same("commands that ran without beekeeper", &*bare_ran, expected)?;

    scene.command("beekeeper").args(["install", scene.agent.name()]).read()?;
    if scene.agent == Codex {
        trust_hooks(scene)?;
    }
    let (more, more_ran): (&[&str], _) = match scene.agent {
        Claude => (
            &["cd sub && ../gradlew allowed", "../note allowed", "cd .."],
            "gradlew allowed capped\nnote allowed\nollama run\n",
        ),
        Codex => (&["./gradlew escape"], "gradlew escape capped\nollama run\n"),
        _ => (&[], ""),
    };
    let last = ["./gradlew hog", "./note spoil", "./note allowed"];
    let (ran, results) =
        session(scene, &[&MATRIX, more, &lease_lines(scene), &KUBE, &last].concat())?;

    let capped = expected.lines().map(|line| match line.starts_with("gradlew") {
        true => format!("{line} capped\n"),
        false => format!("{line}\n"),
    });
    let expected =
        capped.collect::<String>() + more_ran + "kubectl get\ngradlew hog capped\nnote spoil\n";
    same("commands that ran with beekeeper", ran, expected)?;
    for ((line, bare), with) in MATRIX.iter().zip(&bare_results).zip(&results) {
        same(&format!("what the model heard of `{line}`"), letters(with), letters(bare))?;
    }
    ensure!(!scene.home.dir.join("escaped").exists(), "a capped build left the sandbox");

    let [.., leased, _, write, doubt, hog, _, refusal] = &results[..] else {
        anyhow::bail!("too few results")
    };
    ensure!(scene.agent != Gemini || leased.contains("is held"), "the lease lapsed: {leased}");
    let leases = scene.command("beekeeper").args(["lease", "list"]).read()?;
    ensure!(leases.contains("is free"), "a lease outlasted its agent: {leases}");
    ensure!(write.contains("would write to production"), "the guard's reason was lost: {write}");
    let advice = if scene.agent == Claude { "Write out its context" } else { "ask the person" };
    ensure!(doubt.contains(advice), "the model was not told what to do: {doubt}");
    let told = ["beekeeper", "100M", "tail", "--max"].iter().all(|word| hog.contains(word));
    ensure!(told, "the model was not told why the hog died: {hog}");
    ensure!(refusal.contains("teapot"), "the hook's refusal did not reach the model: {refusal}");
    Ok(())
}

/// beetail's `bgrun` is guarded, and its builds are capped.
fn jobs(scene: &mut Scene) -> Result<()> {
    let agent = scene.agent;
    set_up(scene)?;
    for program in ["beekeeper", "beetail"] {
        scene.command(program).args(["install", agent.name()]).read()?;
    }
    super::beetail::allow_bgrun(scene)?;
    if agent == Codex {
        scene.trust_codex_hooks()?;
    }
    let report = scene.command("beekeeper").arg("doctor").output()?.stdout;
    let is_advised = String::from_utf8_lossy(&report).contains("beetail.toml");
    same("doctor's advice to set beetail's shell", is_advised, agent != Claude)?;
    if is_advised {
        scene.home.write(".config/bee/beetail.toml", "shell = 'beekeeper'")?;
    }
    let job = |line| agent.mcp("beetail", "bgrun", json!({"command": line, "name": "job"}));
    let wait = agent.mcp("beetail", "bgwait", json!({"id": "job"}));
    let (ran, results) = play(scene, vec![job(KUBE[1]), job("./gradlew job"), wait])?;
    ensure!(results[0].contains("would write to production"), "no refusal: {}", results[0]);
    same("jobs that ran", &*ran, "gradlew job capped\n")
}

/// A build keeps the only slot after its line has ended, and a background call waits long for it.
fn background(scene: &mut Scene) -> Result<()> {
    set_up(scene)?;
    scene.home.set("MEMCAP_SLOTS", "1");
    scene.home.write(".claude/settings.json", json!({"permissions": {"allow": ["Bash"]}}))?;
    scene.command("beekeeper").args(["install", "claude"]).read()?;
    let awaits =
        |condition| format!("for _ in $(seq 1200); do {condition} && break; sleep 0.05; done");
    let call = json!({"command": "./gradlew 'next' 2>&1 | cat", "run_in_background": true});
    let waiter = r#"grep -rhs --include='*.output' 'waiting up t[o]' "$TMPDIR""#;
    let steps = vec![
        Claude.shell("./gradlew hold >/dev/null 2>&1 &"),
        Step::Call("Bash", call),
        Claude.shell(&format!("{}; touch stop; {}", awaits(waiter), awaits("grep -q next ran"))),
    ];
    let (ran, results) = play(scene, steps)?;
    ensure!(results[2].contains("waiting up to 1h"), "no long wait: {results:?}");
    same("builds that ran", &*ran, "gradlew hold capped\ngradlew next capped\n")
}

fn set_up(scene: &mut Scene) -> Result<()> {
    for name in ["gradlew", "note", "kubectl", "ollama"] {
        write_script(&scene.repo.join(name), TOOL)?;
    }
    // Codex's login shell sets a PATH of its own.
    scene.command("sh").args(["-c", r#"ln -s "$(command -v beekeeper)" ."#]).read()?;
    // Gemini CLI loads a project's `.env` in place of the user's.
    for file in [".env", "sub/file"] {
        write(&scene.repo.join(file), "")?;
    }
    let guards = "kube.production = 'prod'\nmodel-server.url = 'http://localhost:11434'\n";
    write(&scene.repo.join("beekeeper.toml"), guards)?;
    scene.home.set("BEEKEEPER_CONFIG", scene.repo.join("beekeeper.toml"));
    scene.home.set("MEMCAP_MAX", "100M");
    scene.home.write(".bashrc", "")?;

    let commands = |arguments: &[&str]| -> Vec<String> {
        let programs = ["./gradlew", "./note", "../gradlew", "../note"].iter();
        programs.flat_map(|p| arguments.iter().map(move |a| format!("{p} {a}"))).collect()
    };
    let allowed: &[&str] =
        if scene.agent == Codex { &["allowed"] } else { &["allowed", "hog", "spoil"] };
    let guarded = KUBE.into_iter().chain(lease_lines(scene)).map(String::from);
    let allowed = [commands(allowed), guarded.collect()].concat();
    let groups = [allowed, commands(&["asked"]), commands(&["denied"])];
    let rules = |decisions: [&str; 3], rule: fn(&str, &str) -> String| -> String {
        let pairs = groups.iter().zip(decisions);
        pairs.flat_map(|(lines, decision)| lines.iter().map(|l| rule(l, decision))).collect()
    };
    match scene.agent {
        Claude => {
            let [allow, ask, deny] = groups
                .map(|lines| lines.iter().map(|line| format!("Bash({line})")).collect::<Vec<_>>());
            let permissions = json!({"allow": allow, "ask": ask, "deny": deny});
            scene.home.write(".claude/settings.json", json!({"permissions": permissions}))
        }
        Codex => scene.home.write(
            ".codex/rules/default.rules",
            rules(["allow", "prompt", "forbidden"], |line, decision| {
                let words: Vec<_> = line.split(' ').collect();
                format!("prefix_rule(pattern={words:?}, decision={decision:?})\n")
            }),
        ),
        _ => scene.home.write(
            ".gemini/policies/user.toml",
            rules(["allow", "ask_user", "deny"], |line, decision| {
                format!(
                    "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = {line:?}\n\
                     decision = {decision:?}\npriority = 100\n"
                )
            }),
        ),
    }
}

/// Runs `lines` in one session. Returns what the tools recorded, and what the model heard of each.
fn session(scene: &Scene, lines: &[&str]) -> Result<(String, Vec<String>)> {
    play(scene, lines.iter().map(|line| scene.agent.shell(line)).collect())
}

/// The same for calls of any tool.
fn play(scene: &Scene, steps: Vec<Step>) -> Result<(String, Vec<String>)> {
    let agent = scene.agent;
    write(&scene.repo.join("ran"), "")?;
    let earlier = scene.model.requests().len();
    scene.model.script(steps.into_iter().chain([Step::Say("Done.")]));
    let flags = match agent {
        Claude => "--permission-mode default -p",
        Codex => "exec -s workspace-write",
        _ => "--skip-trust -p",
    };
    // As from a terminal, whose shell has read its start-up file.
    let launch = format!(". ~/.bashrc; exec {} {flags} go --model {}", agent.name(), agent.model());
    scene.command("bash").args(["-c", &launch]).read()?;
    same("steps left", scene.model.steps_left(), 0)?;
    let results = scene.model.requests()[earlier + 1..].iter().map(last_result).collect();
    Ok((read(&scene.repo.join("ran"))?, results))
}

/// The text of the newest tool result in a request.
fn last_result(request: &Request) -> String {
    fn find(value: &Value) -> Option<&Value> {
        match value {
            Value::Array(items) => items.iter().rev().find_map(find),
            _ if value["type"] == "tool_result" => Some(&value["content"]),
            _ if value["type"] == "function_call_output" => Some(&value["output"]),
            Value::Object(fields) => value
                .pointer("/functionResponse/response")
                .or_else(|| fields.values().find_map(find)),
            _ => None,
        }
    }
    find(&request.body).map(Value::to_string).unwrap_or_default()
}

/// A result without its times, ids and counts.
fn letters(result: &str) -> String {
    let body = result.split_once("Wall time").map_or(result, |(_, rest)| rest);
    body.replace(|c: char| c.is_ascii_digit(), "")
}

/// Trusts the hooks, and checks `doctor` against Codex's record of that.
fn trust_hooks(scene: &Scene) -> Result<()> {
    let doubts = || -> Result<bool> {
        let report = scene.command("beekeeper").arg("doctor").output()?.stdout;
        Ok(String::from_utf8_lossy(&report).contains("not trusted"))
    };
    ensure!(doubts()?, "doctor took a new hook for a trusted one");
    scene.trust_codex_hooks()?;
    ensure!(!doubts()?, "doctor does not see that the hook is trusted");
    Ok(())
}
