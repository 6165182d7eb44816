//! Tokens, cost, usage limits and bad keys, with a stand-in that prints Claude Code's events.

use serde_json::{Value, json};

use super::fixture::{Night, OBJECTIVE};
use crate::support::{Program, assert_mentions, cannot_run};

/// A script that prints `events`, one to a line. `"$RESET"` becomes that variable's number.
fn print(events: &[Value]) -> String {
    let line = |event: &Value| {
        let quoted = event.to_string().replace('\'', r"'\''").replace(r#""$RESET""#, "'$RESET'");
        format!("printf '%s\\n' '{quoted}'\n")
    };
    events.iter().map(line).collect()
}

fn says(text: &str) -> Value {
    json!({"type": "assistant", "parent_tool_use_id": null, "message": {
        "id": "msg_1", "role": "assistant", "content": [{"type": "text", "text": text}],
        "usage": {"input_tokens": 100, "cache_read_input_tokens": 1000,
            "cache_creation_input_tokens": 50, "output_tokens": 1}}})
}

/// The last event of a turn that used 1,150 tokens in, 10 out, and 25 cents.
fn result(text: &str, is_error: bool) -> Value {
    json!({"type": "result", "subtype": "success", "is_error": is_error, "result": text,
        "total_cost_usd": 0.25, "permission_denials": [],
        "modelUsage": {"claude-sonnet": {"inputTokens": 100, "outputTokens": 10,
            "cacheReadInputTokens": 1000, "cacheCreationInputTokens": 50, "costUSD": 0.25}}})
}

fn rate_limit(status: &str, overage: bool) -> Value {
    json!({"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": "$RESET",
        "rateLimitType": "five_hour", "isUsingOverage": overage}})
}

fn works(text: &str) -> String {
    format!("echo \"work $TURN\" > file$TURN.txt\n{}", print(&[says(text), result(text, false)]))
}

fn fails(class: &str, text: &str) -> String {
    let mut message = says(text);
    message["error"] = json!(class);
    message["is_api_error_message"] = json!(true);
    print(&[message, result(text, true)]) + "exit 1"
}

/// A turn that is cut short by a usage limit, which resets in `seconds`.
fn limited(seconds: u32) -> String {
    format!(
        "echo half > half.txt; RESET=$(($(date +%s) + {seconds})); echo $RESET > \"$OUT/reset\"\n{}{}",
        print(&[rate_limit("rejected", false)]),
        fails("rate_limit", "You've hit your 5-hour limit · resets 6:10pm (UTC)")
    )
}

fn with_claude(turns: &[&str]) -> Night {
    let night = Night::new(&[]);
    night.admit("date");
    night.install_agent("claude", turns);
    night
}

fn start(night: &Night, flags: &str) -> Program {
    night.zzz("--retry-backoff 1ms").words(flags).arg(OBJECTIVE)
}

#[test]
fn totals_include_the_cache_and_failed_turns() {
    let night = with_claude(&[
        &fails("server_error", "API Error: 500"),
        &works("feat: a"),
        &works("DONE: b"),
    ]);
    start(&night, "").run().exits(0).says(&["$0.75"]);

    let record = night.assert_iterations(&["committed"; 2]);
    assert_eq!(record.meta["tokens"], json!({"input": 3450, "output": 30, "usd": 0.75}));
    assert_mentions(&night.git().sh("git log -1 --format=%B"), &["zzz-tokens: 1150 in / 10 out"]);
}

#[test]
fn a_cap_keeps_the_iteration_that_passes_it() {
    for (cap, word) in [("--max-tokens 2000", "token"), ("--max-cost 0.30", "cost")] {
        let night = with_claude(&[&works("feat: more")]);
        start(&night, cap).run().exits(0);
        let record = night.assert_iterations(&["committed"; 2]);
        assert_mentions(record.meta["stop_cause"].as_str().unwrap(), &[word]);
    }
}

#[test]
fn a_cap_also_stops_retries() {
    let night = with_claude(&[&fails("server_error", "API Error: 500")]);
    start(&night, "--max-cost 0.30 --hard-error-retries 9").run().exits(1);
    assert_eq!(night.turns(), 2);
}

#[test]
fn resume_keeps_the_totals_and_counts_them_against_the_cap() {
    let night = with_claude(&[&works("feat: more")]);
    start(&night, "--max-cost 0.70 --max-iterations 2").run().exits(0);
    night.zzz("resume --max-iterations 9").run().exits(0);
    assert_eq!(night.assert_iterations(&["committed"; 3]).meta["tokens"]["usd"], 0.75);
}

#[test]
fn a_usage_limit_is_waited_out_and_costs_no_iteration() {
    let after = format!("date +%s > \"$OUT/woke\"\n{}", works("feat: whole"));
    let night = with_claude(&[&limited(2), &after]);
    let flags = "--max-iterations 1 --max-consecutive-fails 1 --hard-error-retries 0";
    start(&night, flags).run().exits(0).says(&["limit"]);

    night.assert_iterations(&["committed"]);
    assert!(night.git().has("half.txt"));
    let time = |name| night.out(name).unwrap().trim().parse::<u64>().unwrap();
    assert!(time("woke") >= time("reset"));
}

#[test]
fn ctrl_c_ends_the_wait_for_a_usage_limit() {
    let night = with_claude(&[&limited(3600)]);
    let mut running = start(&night, "").spawn();
    running.wait_until("the wait is announced", |zzz| zzz.stderr().contains("usage limit"));
    running.ctrl_c();
    running.finish().exits(3);
    night.assert_in_order();
    assert_mentions(&night.saved(), &["half"]);
}

#[test]
fn a_usage_limit_is_not_waited_out_past_the_end_of_the_night() {
    let night = with_claude(&[&works("feat: a"), &limited(3600)]);
    start(&night, "--for 3s").run().exits(0);
    night.assert_in_order();
    assert!(night.turns() == 1 || night.saved().contains("half"));
}

#[test]
fn a_warning_or_a_quoted_limit_is_no_limit() {
    let warning = format!("RESET=4102444800\n{}", print(&[rate_limit("allowed_warning", false)]));
    let quote = "fix: parse \"Claude AI usage limit reached|4102444800\" and Invalid API key";
    let night = with_claude(&[&(warning + &works(quote)), &works("DONE: ok")]);
    start(&night, "").run().exits(0);
    night.assert_iterations(&["committed"; 2]);
}

#[test]
fn bad_credentials_or_no_credit_stop_the_run_at_once() {
    for (class, text) in [
        ("authentication_failed", "Not logged in · Please run /login"),
        ("billing_error", "Credit balance is too low"),
    ] {
        let night = with_claude(&[&format!("echo half > half.txt\n{}", fails(class, text))]);
        let output = start(&night, "").run().exits(1);
        assert_mentions(&output.stdout, &[text]);
        assert_eq!(night.turns(), 1);
        assert_eq!(night.assert_in_order().meta["status"], "failed");
        assert_mentions(&night.saved(), &["half"]);
    }
}

#[test]
fn paid_overage_stops_the_run_at_once() {
    let overage = print(&[rate_limit("rejected", true)]);
    let night =
        with_claude(&[&format!("echo half > half.txt; RESET=4102444800\n{overage}await never")]);
    start(&night, "").run().exits(1).says(&["overage"]);
    assert_eq!(night.turns(), 1);
    assert_mentions(&night.saved(), &["half"]);
}

#[test]
fn an_agent_that_gives_its_result_and_never_exits_keeps_its_work() {
    let night = with_claude(&[&(works("DONE: ok") + "hang agent")]);
    start(&night, "").run().exits(0);
    night.assert_iterations(&["committed"]);
    assert!(!night.still_hangs("agent"));
}

#[test]
fn exit_0_without_a_result_is_no_success() {
    let night = with_claude(&[&format!("echo half > half.txt\n{}", print(&[says("DONE: soon")]))]);
    start(&night, "--max-iterations 1 --hard-error-retries 0").run().exits(1);
    night.assert_iterations(&["failed"]);
}

#[test]
fn a_flood_of_output_costs_bounded_memory() {
    if !cfg!(target_os = "linux") {
        return cannot_run("peak memory is read from /proc");
    }
    let flood = r#"printf '{"type":"assistant","message":"'; head -c 150000000 /dev/zero; echo
        head -c 150000000 /dev/zero >&2; yes '{"type": [broken' | head -n 50000"#;
    for flags in ["--agent claude", "--agent-cmd claude"] {
        let night = with_claude(&[&format!("{flood}\n{}", works("feat: loud")), "hang agent"]);
        let running = night.spawn_until(start(&night, flags), "agent");
        let status = std::fs::read_to_string(format!("/proc/{}/status", running.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        let kib: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
        assert!(kib < 100_000, "{flags}: {kib} KiB");
        assert_eq!(night.record().phases(), ["committed"]);
    }
}
