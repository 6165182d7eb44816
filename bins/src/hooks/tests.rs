//! The wire formats, pinned to what the real CLIs sent and obeyed.

use serde_json::{Value, json};

use super::*;

fn captured(agent: Agent) -> Vec<Event> {
    let lines = match agent {
        Agent::Claude => include_str!("../../tests/fixtures/hooks/claude-2.1.358.jsonl"),
        Agent::Codex => include_str!("../../tests/fixtures/hooks/codex-0.177.4.jsonl"),
        Agent::Gemini => include_str!("../../tests/fixtures/hooks/gemini-0.72.0.jsonl"),
    };
    lines.lines().filter_map(|line| Event::parse(agent, None, line.as_bytes())).collect()
}

fn reply(agent: Agent, moment: Moment, reply: Reply) -> Value {
    let event = captured(agent).into_iter().find(|event| event.moment == moment).unwrap();
    reply.to_json(&event).unwrap_or_default()
}

#[test]
fn the_same_work_reads_the_same_from_every_agent() {
    let shell = |line: &str| Action::Shell { command: line.into(), dir: "/repo".into() };
    for agent in Agent::ALL {
        let events = captured(agent);
        assert!(events.iter().all(|event| event.session.len() == 36), "{agent}");
        let (first, last) = (&events[0], &events[events.len() - 1]);
        assert_eq!(first.moment, Moment::PromptSubmitted);
        assert_eq!(first.prompt.as_deref(), Some("Do the task."));
        assert_eq!(last.moment, Moment::TurnEnded);
        assert_eq!(last.response.as_deref(), Some("All done."));

        let after = events.into_iter().filter(|event| event.moment == Moment::AfterTool);
        let mut done: Vec<_> = after.filter_map(|e| e.tool).map(|t| (t.action, t.failed)).collect();
        done.dedup();
        let expected = [
            (shell("python3 orig.py"), false),
            (Action::Edit(vec!["/repo/hello.txt".into()]), false),
            (shell("false"), agent != Agent::Codex),
        ];
        assert_eq!(done, expected, "{agent}");
    }
}

#[test]
fn malformed_input_is_no_event() {
    for input in ["", "[]", "7", "{", r#"{"hook_event_name": "Other"}"#] {
        assert_eq!(Event::parse(Agent::Claude, Some(Moment::BeforeTool), input.as_bytes()), None);
    }
}

#[test]
fn a_patch_names_its_files_but_its_content_does_not() {
    let patch = "*** Begin Patch\r\n  *** Add File: a b\r\n+*** Add File: no\n*** Update File: c\n\
                 *** Move to: d\n@@\n *** Delete File: no\n*** Delete File: e\n*** Add File: c\n";
    assert_eq!(patch::paths(patch), ["a b", "c", "d", "e"]);
}

#[test]
fn refusals_have_each_agents_shape() {
    let decided = |decision| {
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse",
            "permissionDecision": decision, "permissionDecisionReason": "why"}})
    };
    let gemini = json!({"decision": "deny", "reason": "why"});
    let all = |answer: Reply| Agent::ALL.map(|a| reply(a, Moment::BeforeTool, answer.clone()));
    assert_eq!(all(Reply::Deny("why".into())), [decided("deny"), decided("deny"), gemini.clone()]);
    let ask = Reply::Ask { reason: "why".into(), context: None };
    assert_eq!(all(ask), [decided("ask"), decided("deny"), gemini]);
}

#[test]
fn only_a_permission_request_can_be_granted() {
    assert_eq!(
        reply(Agent::Claude, Moment::PermissionRequest, Reply::Grant),
        json!({"hookSpecificOutput":
            {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}})
    );
    assert_eq!(reply(Agent::Claude, Moment::BeforeTool, Reply::Grant), Value::Null);
}

#[test]
fn an_amendment_decides_nothing() {
    let amend =
        Reply::Amend { input: json!({"a": 1}).as_object().cloned(), context: Some("note".into()) };
    let fields = |agent| reply(agent, Moment::BeforeTool, amend.clone());
    let expected = [
        json!({"hookEventName": "PreToolUse", "updatedInput": {"a": 1}, "additionalContext": "note"}),
        json!({"hookEventName": "PreToolUse", "additionalContext": "note"}),
        json!({"hookEventName": "BeforeTool", "tool_input": {"a": 1}}),
    ];
    assert_eq!(Agent::ALL.map(fields), expected.map(|f| json!({"hookSpecificOutput": f})));
}
