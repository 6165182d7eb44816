//! Sessions, notes and mandatory reads, from the user's side.

use serde_json::{Value, json};

use crate::support::{Program, Sandbox, assert_mentions, wait_until};

const CONFIG: &str = "xdg/config/bee/beekeeper.toml";
const ID: &str = "11111111-2222-4333-8444-555555555555";

fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stand_in("claude", r#"echo "$*"; case "$*" in *stay) exec hang claude; esac; exit 3"#);
    sandbox
}

fn beekeeper(sandbox: &Sandbox, words: &str) -> Program {
    sandbox.program(env!("CARGO_BIN_EXE_beekeeper")).words(words)
}

fn rows(sandbox: &Sandbox, words: &str) -> Vec<Value> {
    let stdout = beekeeper(sandbox, "--json").words(words).run().exits(0).stdout;
    stdout.lines().map(|line| line.parse().unwrap()).collect()
}

/// The `hookSpecificOutput` of the answer, or null.
fn hook(sandbox: &Sandbox, words: &str, event: &Value) -> Value {
    let stdout =
        beekeeper(sandbox, "hook").words(words).input(&event.to_string()).run().exits(0).stdout;
    if stdout.is_empty() {
        return Value::Null;
    }
    stdout.parse::<Value>().unwrap()["hookSpecificOutput"].take()
}

fn event(session: &str, tool: &str, input: Value) -> Value {
    json!({"session_id": session, "tool_name": tool, "tool_input": input})
}

fn reason(answer: &Value) -> &str {
    assert_eq!(answer["permissionDecision"], "deny", "{answer}");
    answer["permissionDecisionReason"].as_str().unwrap()
}

#[test]
fn a_session_starts_with_the_flags_of_its_role() {
    let sandbox = machine();
    let start = |words: &str| beekeeper(&sandbox, "session start").words(words).run();
    let given = start("--name api --bypass -- env A=b claude -p go").exits(3).stdout;
    let session = rows(&sandbox, "session list").remove(0);
    let id = session["id"].as_str().unwrap();
    let expected =
        format!("--session-id {id} --name api --permission-mode bypassPermissions -p go\n");
    assert_eq!(given, expected);
    assert_eq!([&session["bypass"], &session["guide"], &session["running"]], [true, false, false]);
    beekeeper(&sandbox, "session list").run().exits(0).says(&[id, "api", "ended", "bypass"]);

    for own in [format!("--resume {ID}"), format!("--session-id={ID}"), "-c".into()] {
        assert_eq!(start(&format!("-- claude {own}")).stdout.trim(), own);
    }
    start("--bypass -- claude --continue").exits(2).says(&["--resume"]);
    start("--bypass -- claude --permission-mode plan").exits(2).says(&["plan"]);
    start("--bypass -- no-such-program").exits(127);
    let ids: Vec<_> = rows(&sandbox, "session list").iter().map(|s| s["id"].clone()).collect();
    assert_eq!(ids, [json!(id), json!(ID), json!(ID), Value::Null]);
}

#[test]
fn while_there_is_a_guide_the_others_leave_notes() {
    let sandbox = machine();
    let ask = |session| hook(&sandbox, "pretooluse", &event(session, "AskUserQuestion", json!({})));
    assert_eq!(ask("worker"), Value::Null);

    let guide =
        beekeeper(&sandbox, "session start --guide -- claude -r").args([ID, "stay"]).spawn();
    wait_until("the guide runs", || sandbox.out("claude").is_some());
    assert_eq!(ask(ID), Value::Null);
    let refusal = ask("worker");
    assert_mentions(reason(&refusal), &["beekeeper note add"]);
    let explained = rows(&sandbox, "explain --session worker --tool AskUserQuestion {}");
    assert_eq!(explained[0]["reason"], reason(&refusal));
    assert_eq!(rows(&sandbox, "log --refused")[0]["tool"], "AskUserQuestion");

    let record = json!({"pid": guide.id(), "sessionId": "cleared"});
    sandbox.write(format!("home/.claude/sessions/{}.json", guide.id()), record.to_string());
    assert_eq!(ask("cleared"), Value::Null);

    sandbox.release("never");
    guide.finish();
    assert_eq!(ask("worker"), Value::Null);
    sandbox.write(CONFIG, "[guide]\nperson = 'the maintainer'");
    assert_mentions(reason(&ask("worker")), &["the maintainer"]);
    assert_eq!(ask(ID), Value::Null);
}

#[test]
fn notes_wait_until_they_are_cleared() {
    let sandbox = machine();
    beekeeper(&sandbox, "session start --name api -- claude --resume").arg(ID).run();
    let add = |text: &str| {
        beekeeper(&sandbox, "note add").arg(text).env("CLAUDE_CODE_SESSION_ID", ID).run()
    };
    add("Which\x1b[2J port?\nI suggest 80.").exits(0).says(&["note 1"]);
    add("Rename it?").exits(0);
    add(" ").exits(2);
    add(&"x".repeat(70_000)).exits(2).says(&["64 KiB"]);
    beekeeper(&sandbox, "note list").run().exits(0).says(&["api in", "Which port?\n  I suggest"]);

    beekeeper(&sandbox, "note clear").run().exits(2);
    beekeeper(&sandbox, "note clear 1 7").run().exits(1).says(&["no note 7"]);
    beekeeper(&sandbox, "note clear 1 --dry-run").run().exits(0).says(&["port"]);
    assert_eq!(beekeeper(&sandbox, "note clear --older-than 1d").run().exits(0).stdout, "");
    beekeeper(&sandbox, "note clear 1").run().exits(0).says(&["port"]);
    assert_eq!(rows(&sandbox, "note list").len(), 1);
    sandbox.write("bee/beekeeper/notes/9.json", "{");
    beekeeper(&sandbox, "note clear --all").run().exits(1).says(&["9.json", "Rename it?"]);
    assert!(!sandbox.path("bee/beekeeper/notes/2.json").exists());
}

#[test]
fn a_message_goes_to_the_running_cli() {
    let sandbox = machine();
    let event = event("s", "SendMessage", json!({"to": "local_a", "message": "hi"}));
    let send = || hook(&sandbox, "pretooluse", &event);
    assert_eq!(send(), Value::Null);
    let pid = std::process::id();
    let path = format!("home/.claude/sessions/{pid}.json");
    sandbox
        .write(&path, json!({"pid": pid, "hostSessionId": "local_a", "name": "api"}).to_string());
    let input = json!({"to": "api", "message": "hi"});
    assert_eq!(send(), json!({"hookEventName": "PreToolUse", "updatedInput": input}));
    sandbox.write(&path, "{");
    assert_mentions(reason(&send()), &["local_a", "ListAgents"]);
}

#[test]
fn a_bypass_session_is_granted_no_more_than_it_had() {
    let sandbox = machine();
    let is_granted = |session: &str, mode: &str, line: &str, suggestions: Value| {
        let mut event = event(session, "Bash", json!({"command": line}));
        (event["hook_event_name"], event["permission_mode"]) =
            ("PermissionRequest".into(), mode.into());
        event["permission_suggestions"] = suggestions;
        let answer = hook(&sandbox, "permissionrequest", &event);
        assert!(answer.is_null() || answer["decision"] == json!({"behavior": "allow"}));
        !answer.is_null()
    };
    let plain = |session, mode| is_granted(session, mode, "ls", Value::Null);
    let start =
        |role| beekeeper(&sandbox, "session start").words(role).words("-- claude -r").arg(ID).run();
    start("--bypass").exits(3);
    assert!(plain(ID, "acceptEdits"));
    assert!(!plain(ID, "default") && !plain(ID, "plan") && !plain("other", "acceptEdits"));

    sandbox.write(CONFIG, "[kube]\nproduction = 'prod'");
    let unknown_target = r#"kubectl --context "$CTX" delete pod a"#;
    assert!(!is_granted(ID, "acceptEdits", unknown_target, Value::Null));
    let rules = json!({"permissions": {"ask": ["Bash(git push:*)", "Bash(rm *)", "Edit(/a)"]}});
    sandbox.write("home/.claude/settings.json", rules.to_string());
    let suggestions = json!([{"type": "addRules"}]);
    let runs = |line| is_granted(ID, "acceptEdits", line, suggestions.clone());
    assert!(!runs("./check && git push origin") && !runs("rm a"));
    assert!(runs("./format && git status"));
    let writes = |suggestions: &Value| {
        let event = json!({
            "hook_event_name": "PermissionRequest", "permission_mode": "acceptEdits",
            "session_id": ID, "tool_name": "Write", "permission_suggestions": suggestions,
        });
        !hook(&sandbox, "permissionrequest", &event).is_null()
    };
    assert!(writes(&suggestions) && !writes(&Value::Null));
    let monitors = |line: &str| {
        let event = json!({
            "hook_event_name": "PermissionRequest", "permission_mode": "acceptEdits",
            "session_id": ID, "tool_name": "Monitor", "tool_input": {"command": line},
        });
        !hook(&sandbox, "permissionrequest", &event).is_null()
    };
    assert!(monitors("tail -f log") && !monitors("rm a") && !monitors(unknown_target));
    start("--guide").exits(3);
    assert_eq!(rows(&sandbox, "session list -n 1")[0]["guide"], true);
    assert!(!plain(ID, "acceptEdits"));
}

#[test]
fn posts_are_checked_on_request_or_by_the_config() {
    let sandbox = machine();
    let post = |words, message: &str| {
        let input = json!({"message": message});
        hook(&sandbox, words, &event("s", "mcp__slack__slack_send_message", input))
    };
    assert_eq!(post("pretooluse", "Merged #12"), Value::Null);
    assert_mentions(reason(&post("reportcheck", "Merged #12")), &["#12", "UTC"]);
    assert_eq!(post("reportcheck", "All quiet at 12:00 UTC"), Value::Null);
    assert_eq!(rows(&sandbox, "log --refused").len(), 1);

    sandbox.write(CONFIG, "[report]\ntime-zone = 'UTC'");
    assert_mentions(reason(&post("pretooluse", "Merged #12")), &["#12"]);
    sandbox.write(CONFIG, "[report]\ntime-zone = 'Nowhere'");
    assert_mentions(reason(&post("pretooluse", "All quiet")), &["time-zone", "Nowhere"]);
}

#[test]
fn another_repositorys_instructions_are_added_once() {
    let sandbox = machine();
    for repo in ["own", "other"] {
        sandbox.write(format!("{repo}/.git/HEAD"), "");
        sandbox.write(format!("{repo}/AGENTS.md"), format!("The rule of {repo}."));
    }
    let answer = |agent: &str, session, tool, input| {
        let mut event = event(session, tool, input);
        event["cwd"] = json!(sandbox.path("own"));
        hook(&sandbox, &format!("pretooluse --agent {agent}"), &event)
    };
    let edit = |session, path: &str| answer("claude", session, "Edit", json!({"file_path": path}));
    let has_rule = |answer: &Value| answer.to_string().contains("The rule of other.");
    assert_eq!(edit("a", "file"), Value::Null);
    let explain = beekeeper(&sandbox, "-C own explain --session a").arg("git -C ../other commit");
    explain.run().exits(0).says(&["The rule of other."]);
    let first = edit("a", "../other/new/file");
    assert!(has_rule(&first["additionalContext"]) && first["permissionDecision"].is_null());
    assert_eq!(edit("a", "../other/file"), Value::Null);
    let patch = json!({"command": "*** Begin Patch\n*** Add File: ../other/a\n+a\n*** End Patch"});
    assert!(has_rule(&answer("codex", "b", "apply_patch", patch)));

    sandbox.write(CONFIG, "[kube]\nproduction = 'prod'");
    let after = |agent, session, line: &str| {
        answer(
            agent,
            session,
            "Bash",
            json!({"command": format!("git -C ../other commit; {line}")}),
        )
    };
    let refused = after("claude", "c", "kubectl --context prod delete pod a");
    assert!(!reason(&refused).is_empty() && !has_rule(&refused));
    let unknown_target = r#"kubectl --context "$CTX" delete pod a"#;
    let asked = after("claude", "c", unknown_target);
    assert!(asked["permissionDecision"] == "ask" && has_rule(&asked["additionalContext"]));
    assert!(has_rule(&after("codex", "d", unknown_target)));

    sandbox.write(CONFIG, "reads = false");
    assert_eq!(edit("e", "../other/file"), Value::Null);
}

#[test]
fn doctor_shows_settings_that_cannot_be_meant() {
    let sandbox = machine();
    sandbox.write("home/.kube/config", "contexts: [{name: admin, context: {cluster: eu-prod}}]");
    sandbox.write(CONFIG, "kube.production = 'prod'\nreport.time-zone = 'Berlin time'");
    let report = beekeeper(&sandbox, "doctor").run().exits(1);
    report.says(&["production is admin", "PROBLEM guard    reports"]);
    sandbox.write(CONFIG, "kube.production = 'production'");
    beekeeper(&sandbox, "doctor").run().says(&["no context of production"]);
}
