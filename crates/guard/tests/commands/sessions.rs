use std::fs;

use guard::hook::{Hook, ToolCall, Verdict};
use guard::policy::{Guide, Messages, Questions};
use guard::sessions::{Clis, Notes, ReportStyle, Session, Sessions, check_post, permission};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

fn call(tool: &str, input: Value) -> ToolCall {
    ToolCall {
        tool: tool.into(),
        input: serde_json::from_value(input).unwrap(),
        ..ToolCall::default()
    }
}

#[test]
fn state_is_read_only_for_the_calls_that_need_it() {
    let questions = Questions { guide: |_: &str| -> Guide { panic!("looked for the guide") } };
    let messages = Messages { peer: |_: &str| panic!("looked for a peer") };
    let hook = Hook { policies: vec![Box::new(questions), Box::new(messages)], ..Hook::default() };
    for call in [
        ToolCall::shell("ls"),
        call("SendMessage", json!({"to": "reviewer"})),
        call("SendMessage", json!({"to": 1})),
        call("Email", json!({"to": "local_1"})),
    ] {
        assert_eq!(hook.decide(&call), Verdict::Pass.into());
    }
}

#[test]
fn only_accept_edits_in_a_bypass_session_is_granted() {
    let event = |event: &str, mode: &str, tool: &str| {
        json!({"hook_event_name": event, "session_id": "s", "permission_mode": mode, "tool_name": tool})
            .to_string()
    };
    let good = event("PermissionRequest", "acceptEdits", "Bash");
    let (answer, request) = permission(good.as_bytes(), |session| session == "s").unwrap();
    let answer: Value = answer.parse().unwrap();
    assert_eq!(answer["hookSpecificOutput"]["decision"], json!({"behavior": "allow"}));
    assert_eq!(request.tool, "Bash");
    assert_eq!(permission(good.as_bytes(), |_| false), None);
    for other in [
        event("PermissionRequest", "default", "Bash"),
        event("PermissionRequest", "plan", "Bash"),
        event("PermissionRequest", "acceptEdits", "AskUserQuestion"),
        event("PreToolUse", "acceptEdits", "Bash"),
        good.replace("\"s\"", "\"\""),
        "{".into(),
    ] {
        assert_eq!(permission(other.as_bytes(), |_| panic!("read state for {other}")), None);
    }
}

#[test]
fn a_desktop_session_is_found_among_the_live_clis() {
    let folder = tempfile::tempdir().unwrap();
    let clis = Clis { dir: folder.path().join("sessions") };
    assert_eq!(clis.address("local_a").unwrap(), None);
    fs::create_dir(&clis.dir).unwrap();
    let (own, parent) = (std::process::id(), std::os::unix::process::parent_id());
    let record = |pid: u32, mut fields: Value| {
        (fields["pid"], fields["messagingSocketPath"]) = (pid.into(), format!("/{pid}").into());
        fs::write(clis.dir.join(format!("{pid}.json")), fields.to_string()).unwrap();
    };
    record(own, json!({"hostSessionId": "local_a", "sessionId": "b", "name": "api"}));
    record(0x7fff_0000, json!({"hostSessionId": "local_dead", "name": "api"}));
    record(parent, json!({"hostSessionId": "local_reused", "name": "api", "procStart": "0"}));
    let address = |id| clis.address(id).unwrap();
    assert_eq!([address("local_a"), address("local_b")], [Some("api".into()), Some("api".into())]);
    assert_eq!(
        [address("local_dead"), address("local_"), address("local_reused")],
        [None, None, None]
    );

    record(parent, json!({"name": "api"}));
    assert_eq!(address("local_a"), Some(format!("uds:/{own}")));
    record(parent, json!({"hostSessionId": "local_a", "name": "web"}));
    assert!(clis.address("local_a").is_err());
    fs::write(clis.dir.join(format!("{parent}.json")), "{").unwrap();
    assert!(address("local_a").is_some() && clis.address("local_c").is_err());
}

#[test]
fn the_last_start_decides_and_ended_ones_are_forgotten() {
    let folder = tempfile::tempdir().unwrap();
    let sessions = Sessions { dir: folder.path().join("sessions") };
    let start = |id: &str, day: i64, bypass, is_running: bool| {
        let since = Timestamp::UNIX_EPOCH + SignedDuration::from_hours(24 * day);
        let mut session = Session::of_this_process(Some(id.into()), "/".into(), since);
        (session.bypass, session.process) = (bypass, session.process.filter(|_| is_running));
        sessions.record(&session).unwrap();
    };
    start("a", 0, true, false);
    start("b", 1, true, true);
    assert!(sessions.bypassed("a") && !sessions.bypassed("c"));
    start("a", 2, false, false);
    assert!(!sessions.bypassed("a"));
    start("c", 40, false, false);
    let ids: Vec<_> = sessions.list().unwrap().into_iter().filter_map(|s| s.id).collect();
    assert_eq!(ids, ["b", "c"]);

    fs::write(sessions.dir.join("new.json"), r#"{"version": 2}"#).unwrap();
    assert!(sessions.list().unwrap_err().to_string().contains("version 2"));
    assert!(!sessions.bypassed("b"));
}

#[test]
fn racing_notes_all_stay_and_no_number_comes_twice() {
    let folder = tempfile::tempdir().unwrap();
    let notes = Notes { dir: folder.path().join("notes") };
    let add = || notes.add("why?", "s", "/", Timestamp::UNIX_EPOCH).unwrap().id;
    std::thread::scope(|scope| (0..12).for_each(|_| drop(scope.spawn(add))));
    let ids: Vec<_> = notes.list().unwrap().into_iter().map(|note| note.unwrap().id).collect();
    assert_eq!(ids, Vec::from_iter(1..=12));
    assert!(notes.clear(12).unwrap() && !notes.clear(12).unwrap());
    assert_eq!(add(), 13);
}

#[test]
fn a_report_is_told_what_to_fix() {
    let style = ReportStyle { zone: vec!["CET".into(), "Europe/Berlin".into()] };
    for (body, fault) in [
        ("Merged [api#12](https://example.com/o/api/pull/12) at 14:05.", ""),
        ("[[draft] Fix it, #12](https://example.com/o/api/issues/12#note_3)", ""),
        ("`#12`, #1a2b3c, &#39;, https://example.com/a#12, <#C1|dev>, <@U1>", ""),
        ("```\n#12 at 14:05Z\n```\n# 3 things, 14:05 UTC+1, stored in UTC, 60 Hz", ""),
        ("Merged <https://example.com/pull/12|#12>.", "[#12](https://example.com/pull/12)"),
        ("Merged (api#12).", "Make #12 a Markdown link"),
        ("[#12] is [open", "Make #12 a Markdown link"),
        ("[#12](https://example.com/o/api/pull/123)", "agree"),
        ("[web#12](https://example.com/o/api/pull/12)", "agree"),
        ("Done at 13:05 UTC.", "13:05 UTC in CET"),
        ("Done at 1 pm (GMT)", "UTC time"),
        ("Done 2027-01-02T13:05:00Z, ü", "13:05:00Z in CET"),
    ] {
        let faults = style.faults(&format!("\r\n*Report, 15:00 CET*\r\n{body}"));
        assert_eq!(faults.len(), usize::from(!fault.is_empty()), "{body}: {faults:?}");
        assert!(faults.concat().contains(fault), "{body}: {faults:?}");
    }
    assert_eq!(style.faults(&"[".repeat(1 << 20)), ["Shorten it to 40000 characters."]);
    assert_eq!(style.faults("FACETS\nCET"), ["Name the time zone, CET, on the first line."]);
    assert!(ReportStyle { zone: vec!["UTC".into()] }.faults("At 13:05 UTC").is_empty());
    assert_eq!(style.faults(&(0..99).map(|n| format!("#{n} ")).collect::<String>()).len(), 20);
}

#[test]
fn only_posts_are_checked_and_one_needs_a_message() {
    let check =
        |tool, input| check_post(&call(tool, input), |message| vec![format!("fix {message}")]);
    let refusal = |input| match check("mcp__slack__slack_send_message", input) {
        Verdict::Refuse(reason) => reason,
        other => panic!("{other:?}"),
    };
    assert!(refusal(json!({"message": "it"})).ends_with("- fix it"));
    assert!(refusal(json!({"text": "it"})).contains("`message`"));
    assert_eq!(check("mcp__slack__slack_send_message_draft", json!({})), Verdict::Pass);
}
