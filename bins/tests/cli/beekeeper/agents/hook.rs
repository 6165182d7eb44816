//! `beekeeper hook pretooluse`.

use serde_json::{Value, json};

use super::{beekeeper, machine};
use crate::support::{Program, Sandbox, assert_mentions};

fn hook(sandbox: &Sandbox, agent: &str, input: &Value) -> Program {
    let (event, tool) = if agent == "gemini" {
        ("BeforeTool", "run_shell_command")
    } else {
        ("PreToolUse", "Bash")
    };
    let event = json!({"hook_event_name": event, "tool_name": tool, "tool_input": input});
    beekeeper(sandbox, "hook pretooluse --agent").arg(agent).input(&event.to_string())
}

fn answer(hook: Program) -> Value {
    let stdout = hook.run().exits(0).stdout;
    if stdout.is_empty() { Value::Null } else { serde_json::from_str(&stdout).unwrap() }
}

#[test]
fn a_build_gets_time_to_wait_and_nothing_else() {
    let sandbox = machine();
    let line = r#"make && rm -rf build"#;
    let input = json!({"command": line, "description": "kept", "timeout": 5000});
    let longer = json!({"command": line, "description": "kept", "timeout": 95_000});
    assert_eq!(
        answer(hook(&sandbox, "claude", &input).env("MEMCAP_WAIT", "90s")),
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": longer}})
    );
    assert_eq!(answer(hook(&sandbox, "codex", &input)), Value::Null);
}

#[test]
fn the_wait_is_added_to_the_timeout_that_would_have_applied() {
    let sandbox = machine();
    let timeout = |hook| answer(hook)["hookSpecificOutput"]["updatedInput"]["timeout"].take();
    let make = || hook(&sandbox, "claude", &json!({"command": "make"}));
    assert_eq!(timeout(make()), 600_000);
    assert_eq!(timeout(make().env("BASH_DEFAULT_TIMEOUT_MS", "1000")), 481_000);
    let background = json!({"command": "beekeeper run -- ./job", "run_in_background": true});
    assert_eq!(timeout(hook(&sandbox, "claude", &background)), 1_080_000);
}

#[test]
fn another_hooks_rewrite_is_not_undone() {
    let sandbox = machine();
    for (matcher, is_amended) in [("Edit|Write", true), ("Bash", false), ("*", false)] {
        let hooks = json!({"PreToolUse": [{"matcher": matcher, "hooks": [{"command": "wrap"}]}]});
        sandbox.write("project/.claude/settings.json", json!({"hooks": hooks}).to_string());
        let hook = hook(&sandbox, "claude", &json!({"command": "make"}));
        let answer = answer(hook.env("CLAUDE_PROJECT_DIR", sandbox.path("project")));
        assert_eq!(answer.is_object(), is_amended, "{matcher}");
    }
}

#[test]
fn light_commands_and_malformed_input_pass_in_silence() {
    let sandbox = machine();
    for agent in ["claude", "codex", "gemini"] {
        for input in [json!({"command": "echo 'x; make'"}), json!({"command": 7}), json!("make")] {
            assert_eq!(answer(hook(&sandbox, agent, &input)), Value::Null);
        }
    }
    for input in ["", "{", "[]", "\u{0}"] {
        assert_eq!(answer(beekeeper(&sandbox, "hook pretooluse").input(input)), Value::Null);
    }
}

#[test]
fn a_broken_config_refuses_shell_calls_but_lets_the_agent_mend_it() {
    let sandbox = machine();
    sandbox.write("xdg/config/bee/beekeeper.toml", "haevy = []");
    for (agent, decision) in [
        ("claude", "/hookSpecificOutput/permissionDecision"),
        ("codex", "/hookSpecificOutput/permissionDecision"),
        ("gemini", "/decision"),
    ] {
        let answer = answer(hook(&sandbox, agent, &json!({"command": "ls"})));
        assert_eq!(answer.pointer(decision), Some(&json!("deny")));
        assert_mentions(&answer.to_string(), &["beekeeper.toml", "haevy"]);
    }
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": "beekeeper.toml"}});
    let hook = beekeeper(&sandbox, "hook pretooluse").input(&edit.to_string());
    assert_eq!(answer(hook), Value::Null);
}

#[test]
fn the_user_hears_when_gemini_would_build_uncapped() {
    let sandbox = machine();
    let make = || hook(&sandbox, "gemini", &json!({"command": "make"}));
    assert_mentions(answer(make())["systemMessage"].as_str().unwrap(), &["not capped"]);
    let startup = sandbox.path("home/.gemini/beekeeper/startup");
    assert_eq!(answer(make().env("BASH_ENV", startup)), Value::Null);
}

#[test]
fn a_job_of_beetail_is_guarded_and_the_user_hears_if_it_is_not_capped() {
    let sandbox = machine();
    sandbox.write("xdg/config/bee/beekeeper.toml", "kube.production = 'prod'");
    let job = |agent: &str, line: &str| {
        let tool = if agent == "gemini" { "mcp_beetail_bgrun" } else { "mcp__beetail__bgrun" };
        let event = json!({"tool_name": tool, "tool_input": {"command": line}}).to_string();
        answer(beekeeper(&sandbox, "hook pretooluse --agent").arg(agent).input(&event))
    };
    for agent in ["claude", "codex", "gemini"] {
        assert_mentions(&job(agent, "helm --kube-context prod uninstall a").to_string(), &["deny"]);
        assert_eq!(job(agent, "make").to_string().contains("not capped"), agent != "claude");
    }
    sandbox.write("xdg/config/bee/beetail.toml", "shell = 'beekeeper'");
    assert_eq!([job("claude", "make"), job("codex", "make")], [Value::Null, Value::Null]);
}
