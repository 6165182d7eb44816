//! What the commands print, their settings, and how they end.

use rustix::process::Signal;
use serde_json::json;

use super::{Hive, json_lines, wait_for};
use crate::support::assert_mentions;

#[test]
fn scan_lists_and_changes_nothing() {
    let hive = Hive::new("");
    assert_eq!(hive.beewatch("scan --check").run().exits(0).stdout, "");
    hive.write("src/b.py", "\ny = 1  # why one ai?\n");
    assert_eq!(hive.beewatch("scan --check").run().exits(1).stdout, "src/b.py:2 (ai?) why one\n");
    let row = json!({"file": "b.py", "line": 2, "kind": "ai?", "text": "why one", "code": "y = 1",
        "held": false, "status": "waiting", "reason": null});
    assert_eq!(json_lines(&hive.beewatch("scan src --json").run().exits(0).stdout), [row]);
    assert!(!hive.sandbox.path("bee").exists());
    hive.beewatch("scan missing").run().exits(2).says(&["missing"]);

    hive.repo().hook("pre-commit", concat!("'", env!("CARGO_BIN_EXE_beewatch"), "' scan --check"));
    hive.repo().try_sh("git add -A; git commit -m marker").exits(1).says(&["why one"]);
}

#[test]
fn the_command_is_told_the_request_and_its_answer_is_shown_and_kept() {
    let hive = Hive::new(r#"echo "$BEEWATCH_KIND on $BEEWATCH_LINE: it is a count""#);
    hive.write("a.py", "above = 0\nx = 1  # what is x ai?\nbelow = 2\n");
    let shown = hive.once().run().exits(0).stdout;
    assert_mentions(&shown, &["a.py:2 (ai?) what is x [done", "  ai? on 2: it is a count\n"]);
    let prompt = hive.sandbox.out("prompt").unwrap();
    assert_mentions(&prompt, &["a.py:2 (ai?)", "what is x", "above = 0", "below = 2"]);

    hive.write("a.py", "# break ai!\n");
    hive.beewatch("--once --exec").arg("echo no luck >&2; exit 3").run().exits(1);
    let log = hive.beewatch("log").run().exits(0).stdout;
    assert_mentions(&log, &[&shown, "a.py:1 (ai!) break [failed", "no luck"]);
    assert!(!hive.beewatch("log -n 1").run().stdout.contains("what is x"));
    assert_eq!(hive.beewatch("log ../home").run().exits(0).stdout, "");
}

fn claude_result(text: &str, is_error: bool) -> String {
    let result = json!({"type": "result", "subtype": "success", "is_error": is_error,
        "result": text, "total_cost_usd": 0.25,
        "modelUsage": {"m": {"inputTokens": 100, "outputTokens": 10, "costUSD": 0.25}}});
    format!("echo '{result}'")
}

#[test]
fn an_agent_cli_gets_the_access_of_the_kind_and_its_cost_is_logged() {
    let hive = Hive::new("");
    let script = format!("echo \"$*\" >> \"$OUT/ran\"; {}", claude_result("Fine.", false));
    hive.sandbox.stand_in("claude", &script);
    hive.write("a.py", "# act ai!\n# ask ai?\n");
    hive.beewatch("--once --model small").run().exits(0);
    let [act, ask] = &hive.ran()[..] else { panic!("{:?}", hive.ran()) };
    assert!(act.contains("small") && act.contains("Edit(./**)") && !act.contains("Bash"), "{act}");
    assert!(!ask.contains("Edit") && !ask.contains("Bash"), "{ask}");
    hive.beewatch("log").run().says(&["100 in / 10 out, $0.25", "Fine."]);
}

#[test]
fn a_bad_key_does_not_use_up_the_queue() {
    let hive = Hive::new("");
    let error = json!({"type": "assistant", "error": "authentication_failed",
        "is_api_error_message": true, "message": {"content": []}});
    let script = format!("echo '{error}'; {}; exit 1", claude_result("Invalid API key", true));
    hive.sandbox.stand_in("claude", &script);
    hive.write("a.py", "# one ai!\n# two ai!\n");
    hive.beewatch("").run().exits(1).says(&["cannot go on", "key"]);
    assert_eq!(hive.scan(), ["a.py one failed", "a.py two waiting"]);
}

#[test]
fn settings_come_from_flags_then_variables_then_the_file() {
    let hive = Hive::new("");
    let config = |text| hive.sandbox.write("xdg/config/bee/beewatch.toml", text);
    hive.beewatch("--once").run().exits(2).says(&["no agent is installed", "--exec"]);
    config(
        "exec = 'agent'\ntoken = 'bee'\n[languages.hive]\nextensions = ['hv']\nline_comments = ['%%']",
    );
    hive.write("a.hv", "%% file bee!\n%% variable var!\n%% flag flag!\n%% default ai!\n");
    hive.beewatch("--once").run().exits(0);
    hive.beewatch("--once").env("BEEWATCH_TOKEN", "var").run().exits(0);
    hive.beewatch("--once --token flag").env("BEEWATCH_TOKEN", "ai").run().exits(0);
    assert_eq!(hive.ran(), ["a.hv file", "a.hv variable", "a.hv flag"]);
    hive.beewatch("scan --token ai").run().exits(0).says(&["default"]);

    config("setle = '1s'");
    hive.beewatch("scan").run().exits(2).says(&["setle", "beewatch.toml"]);
    hive.beewatch("--once scan").run().exits(2).says(&["before a command"]);
}

#[test]
fn a_state_of_a_newer_format_is_refused() {
    let hive = Hive::new("");
    hive.sandbox.write("bee/beewatch/ledger/a.json", r#"{"version": 2}"#);
    hive.once().run().exits(2).says(&["a.json", "version 2"]);
}

#[test]
fn ctrl_c_lets_the_request_finish_and_sigterm_does_not() {
    let hive = Hive::new("case $BEEWATCH_TEXT in one) await go ;; *) hang agent ;; esac");
    hive.write("a.py", "# one ai!\n# two ai!\n");
    let mut watcher = hive.watch("");
    wait_for(&mut watcher, "started", "one", 1);
    watcher.ctrl_c();
    watcher.wait_until("it has heard", |it| it.stderr().contains("stopping"));
    hive.sandbox.release("go");
    watcher.finish().exits(0);
    assert_eq!(hive.scan(), ["a.py two waiting"]);

    let mut watcher = hive.watch("");
    watcher.wait_until("the agent runs", |_| hive.sandbox.out("agent").is_some());
    watcher.signal(Signal::TERM);
    watcher.finish().exits(0).says(&["interrupted"]);
    assert!(!hive.sandbox.still_hangs("agent"));
}

#[test]
fn a_request_that_hangs_is_timed_out() {
    let hive = Hive::new("hang agent");
    hive.write("a.py", "# one ai!\n");
    hive.once().words("--timeout 200ms").run().exits(1).says(&["timed out"]);
}
