use guard::hook::{Decision, Hook, Policy, Rewrite, ToolCall, Verdict};
use guard::shell::{Line, parse};
use serde_json::{Value, json};

fn answer(hook: &Hook, tool: &str, input: Value) -> Option<Value> {
    let event = json!({ "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input });
    let rewrite = Rewrite::new("/my bin/beekeeper", "bash");
    let answer = hook.answer(event.to_string().as_bytes(), Some(&rewrite))?;
    Some(serde_json::from_str::<Value>(&answer).unwrap()["hookSpecificOutput"].take())
}

/// Decides so on any line that runs `program`.
fn on(program: &'static str, decision: Decision) -> Box<dyn Policy> {
    Box::new(move |_: &ToolCall, line: Option<&Line>| {
        let runs = line.is_some_and(|line| line.commands.iter().any(|c| c.program == program));
        if runs { decision.clone() } else { Decision::default() }
    })
}

#[test]
fn a_heavy_line_is_rewritten_and_nothing_is_granted() {
    let input = json!({ "command": "make && rm -rf 'a b'", "timeout": 1000, "description": "d" });
    let command = r#"'/my bin/beekeeper' run --wait 480 -- bash -c 'make && rm -rf '"'"'a b'"'"''"#;
    let updated = json!({ "command": command, "timeout": 481_000, "description": "d" });
    let expected = json!({ "hookEventName": "PreToolUse", "updatedInput": updated });
    assert_eq!(answer(&Hook::default(), "Bash", input), Some(expected));
    assert_eq!(parse(command).commands.len(), 2);
    assert_eq!(answer(&Hook::default(), "Bash", json!({ "command": command })), None);
}

#[test]
fn a_background_call_waits_longer_and_gets_no_timeout() {
    let input = json!({ "command": "make", "run_in_background": true });
    let command = "'/my bin/beekeeper' run --wait 3600 -- bash -c make";
    let updated = json!({ "command": command, "run_in_background": true });
    assert_eq!(answer(&Hook::default(), "Bash", input).unwrap()["updatedInput"], updated);
}

#[test]
fn light_lines_other_tools_and_malformed_input_pass() {
    let hook = Hook::default();
    assert_eq!(answer(&hook, "Bash", json!({ "command": "echo \"x; make\" && rm -r b" })), None);
    assert_eq!(answer(&hook, "Task", json!({ "command": "make" })), None);
    assert_eq!(answer(&hook, "Bash", json!({ "command": 1 })), None);
    let broken = Hook { config_error: Some("bad".into()), ..Hook::default() };
    let later =
        br#"{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"a"}}"#;
    for event in [&b""[..], b"{", b"[]", b"\xff", later] {
        assert_eq!(broken.answer(event, None), None);
    }
}

#[test]
fn a_config_that_does_not_load_refuses_only_shell_calls() {
    let hook = Hook { config_error: Some("unknown key `x`".into()), ..Hook::default() };
    let refusal = answer(&hook, "Bash", json!({ "command": "make" })).unwrap();
    assert_eq!(refusal["permissionDecision"], "deny");
    assert!(refusal["permissionDecisionReason"].as_str().unwrap().contains("unknown key `x`"));
    assert_eq!(refusal.get("updatedInput"), None);
    assert_eq!(answer(&hook, "Edit", json!({ "file_path": "beekeeper.toml" })), None);
}

#[test]
fn a_refusal_outranks_a_question_and_contexts_add_up() {
    let context = |text: &str| Decision { context: Some(text.into()), ..Decision::default() };
    let policies = vec![
        on("a", Verdict::Ask("sure?".into()).into()),
        on("a", context("one")),
        on("a", context("two")),
        on("b", Verdict::Refuse("no".into()).into()),
    ];
    let hook = Hook { policies, ..Hook::default() };
    let asked = answer(&hook, "Bash", json!({ "command": "sudo a; make" })).unwrap();
    assert_eq!(asked["permissionDecision"], "ask");
    assert_eq!(asked["additionalContext"], "one\n\ntwo");
    assert_eq!(hook.decide(&ToolCall::shell("a; b")), Verdict::Refuse("no".into()).into());
    assert_eq!(hook.decide(&ToolCall::shell("echo a b")), Decision::default());
}

#[test]
fn a_line_that_cannot_be_read_is_heavy() {
    let decision = Hook::default().decide(&ToolCall::shell("( ".repeat(100) + &") ".repeat(100)));
    assert_eq!(decision, Decision { heavy: true, ..Decision::default() });
}
