//! The guards on shell commands, as the config sets them up.

use serde_json::{Value, json};

use crate::support::{Program, Sandbox, assert_mentions};

const CONFIG: &str = "xdg/config/bee/beekeeper.toml";
const EVERY_GUARD: &str = "[kube]\nproduction = 'prod'\ncontext-hint = 'login-<installation>'\n\
    [model-server]\nurl = 'http://localhost:11434'\n";

pub fn beekeeper(sandbox: &Sandbox, words: &str) -> Program {
    sandbox.program(env!("CARGO_BIN_EXE_beekeeper")).words(words)
}

fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, EVERY_GUARD);
    sandbox.write("home/.kube/config", "current-context: eu-prod\n");
    sandbox.stand_in("docker", r#"echo "$*" >> "$OUT/docker"; printf 'web\napi\nweb\n'"#);
    sandbox
}

/// The hook's decision in the session `mine`, and its reason.
fn hook(sandbox: &Sandbox, agent: &str, line: &str) -> (String, String) {
    let tool = if agent == "gemini" { "run_shell_command" } else { "Bash" };
    let event = json!({
        "tool_name": tool, "tool_input": {"command": line}, "session_id": "mine", "cwd": sandbox.root(),
    });
    let hook = beekeeper(sandbox, "hook pretooluse --agent").arg(agent).input(&event.to_string());
    let answer: Value = serde_json::from_str(&hook.run().exits(0).stdout).unwrap_or_default();
    let field = |gemini: &str, others: &str| {
        let value = answer.get(gemini).unwrap_or(&answer["hookSpecificOutput"][others]);
        value.as_str().unwrap_or_default().to_owned()
    };
    (field("decision", "permissionDecision"), field("reason", "permissionDecisionReason"))
}

#[track_caller]
fn check(sandbox: &Sandbox, line: &str, decision: &str, words: &[&str]) {
    let (decided, reason) = hook(sandbox, "claude", line);
    assert_eq!(decided, decision, "{line}: {reason}");
    assert_mentions(&reason, words);
}

#[test]
fn each_objection_is_logged_and_explain_gives_it_again() {
    let sandbox = machine();
    let unknown = r#"kubectl --context "$CTX" delete pod a"#;
    for (agent, line, decision, advice) in [
        ("claude", "kubectl delete pod a", "deny", "delete pod a --context login-<installation>`"),
        ("codex", "kind create cluster", "deny", "kind delete cluster --name"),
        ("gemini", "ollama run a", "deny", "beekeeper lease take model-server --session mine"),
        ("claude", unknown, "ask", "Write out its context"),
        ("codex", unknown, "deny", "ask the person"),
        ("gemini", unknown, "deny", "ask the person"),
    ] {
        let (decided, reason) = hook(&sandbox, agent, line);
        assert_eq!(decided, decision, "{line}");
        assert_mentions(&reason, &[advice]);
        let json = |program: Program| -> Value {
            serde_json::from_str(&program.run().exits(0).stdout).unwrap()
        };
        let logged = json(beekeeper(&sandbox, "log --refused -n 1 --json"));
        let field = |name: &str| logged[name].as_str().unwrap();
        assert_eq!((field("reason"), &logged["asked"]), (&*reason, &json!(decision == "ask")));
        let again = ["-C", field("cwd"), "--agent", field("agent"), "--session", field("by")];
        let explained =
            json(beekeeper(&sandbox, "explain --json").args(again).arg(field("command")));
        assert_eq!(explained["reason"], reason);
    }
    check(&sandbox, "kubectl get pods", "", &[]);
    let log = beekeeper(&sandbox, "log --refused").run().exits(0).stdout;
    assert_eq!(log.lines().filter(|line| !line.starts_with(' ')).count(), 6, "{log}");
    assert_eq!(beekeeper(&sandbox, "log").run().exits(0).stdout, "");
}

#[test]
fn a_third_lab_is_refused_with_the_labs_and_leases() {
    let sandbox = machine();
    check(&sandbox, "kind get clusters && docker ps", "", &[]);
    assert_eq!(sandbox.out("docker"), None);
    beekeeper(&sandbox, "lease take api --purpose upgrade").run().exits(0);
    let create = "kind create cluster --kubeconfig own";
    check(&sandbox, create, "deny", &["Running: api, web.", "api is held", "for upgrade"]);
    assert_mentions(&sandbox.out("docker").unwrap(), &["ps --filter label=io.x-k8s.kind.cluster"]);
    sandbox.write(CONFIG, "[labs]\nmax = 3");
    check(&sandbox, create, "", &[]);
}

#[test]
fn labs_that_cannot_be_counted_are_put_to_the_person() {
    let sandbox = Sandbox::new();
    check(&sandbox, "kind create cluster", "", &[]);
    sandbox.stand_in("docker", "echo 'Is the docker daemon running?' >&2; exit 1");
    check(&sandbox, "kind create cluster", "", &[]);
    sandbox.stand_in("docker", "echo 'permission denied' >&2; exit 1");
    check(&sandbox, "kind create cluster", "ask", &["permission denied"]);
    sandbox.stand_in("docker", "hang docker");
    check(&sandbox, "kind create cluster", "ask", &["did not answer"]);
    sandbox.wait_for_end_of("docker");
}

#[test]
fn only_the_session_with_the_lease_loads_models() {
    let sandbox = machine();
    beekeeper(&sandbox, "lease take model-server --session other --purpose eval").run().exits(0);
    check(&sandbox, "ollama run a", "deny", &["session other", "for eval"]);
    beekeeper(&sandbox, "lease release model-server --session other").run().exits(0);
    let take = beekeeper(&sandbox, "lease take model-server");
    take.env("CLAUDE_CODE_SESSION_ID", "mine").run().exits(0);
    check(&sandbox, "ollama run a", "", &[]);
}

#[test]
fn the_sessions_own_kubeconfig_counts() {
    let sandbox = machine();
    sandbox.write("dev.yaml", "current-context: dev\n");
    let explain = || beekeeper(&sandbox, "explain").arg("kubectl delete pod a");
    assert!(explain().run().stdout.starts_with("refuse"));
    assert!(
        explain().env("KUBECONFIG", sandbox.path("dev.yaml")).run().stdout.starts_with("light")
    );
}

#[test]
fn doctor_says_which_guards_are_on_and_why_not() {
    let sandbox = machine();
    let report = || beekeeper(&sandbox, "doctor").run().stdout;
    assert_mentions(&report(), &["labs is on", "kube is on", "eu-prod", "model-server is on"]);
    sandbox.write(CONFIG, "");
    assert_mentions(&report(), &["kube is off", "`production`", "model-server is off", "`url`"]);
    check(&sandbox, "kubectl delete pod a; ollama run a", "", &[]);
}

#[test]
fn a_mistyped_setting_does_not_turn_a_guard_off() {
    let sandbox = machine();
    for (config, cause) in [
        ("[kube]\nprodution = 'prod'", "`prodution`"),
        ("[kube]\nproduction = 'prod, live'", "one name"),
        ("[model-server]\nurl = 'localhost'", "needs a port"),
    ] {
        sandbox.write(CONFIG, config);
        check(&sandbox, "ls", "deny", &["beekeeper.toml", cause]);
    }
}
