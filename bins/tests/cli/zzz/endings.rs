//! What ends a run, and with which status.

use super::fixture::{BLOCK, FINISH, Night, WORK};
use crate::support::assert_mentions;

/// How a first iteration with this final message ends, and whether the run goes on after it.
fn verdict_on(message: &str) -> (String, bool) {
    let night = Night::new(&[r#"echo x > x; cat "$OUT/message""#, FINISH]);
    night.write("out/message", message);
    night.run("").exits(0);
    (night.record().phases()[0].to_owned(), night.turns() == 2)
}

#[test]
fn done_counts_at_the_start_of_the_first_or_last_line() {
    for message in
        ["\n\nDONE: ok\nmore", "summary\n\nDONE: ok\r\n\r\n", "**DONE:** ok", "x\n_DONE_: ok"]
    {
        assert_eq!(verdict_on(message), ("committed".into(), false), "{message:?}");
    }
}

#[test]
fn blocked_counts_at_the_start_of_the_first_or_last_line() {
    for message in ["BLOCKED: no key\nmore", "summary\n**BLOCKED: no key**\n"] {
        assert_eq!(verdict_on(message), ("failed".into(), true), "{message:?}");
    }
}

#[test]
fn markers_anywhere_else_are_only_text() {
    for message in [
        "- Done: parser",
        "Done: parser\nblocked: lexer",
        "summary\nDONE: parser\nBLOCKED: lexer\nmore to do",
        "not DONE: yet, nor BLOCKED: at all",
        "DONE with the parser",
    ] {
        assert_eq!(verdict_on(message), ("committed".into(), true), "{message:?}");
    }
}

#[test]
fn done_needs_no_change() {
    let night = Night::new(&["echo 'DONE: nothing to do'"]);
    night.run("").exits(0);
    assert_eq!(night.assert_iterations(&["noop"]).meta["status"], "completed");
}

#[test]
fn done_from_a_crashed_agent_is_not_believed() {
    let night = Night::new(&[&format!("{FINISH}; exit 1")]);
    night.run("--hard-error-retries 0").exits(1);
    night.assert_iterations(&["failed"; 3]);
}

#[test]
fn stop_when_ends_the_run_and_keeps_that_iteration() {
    let night = Night::new(&[WORK]);
    night.start("--stop-when").arg("add file 2").run().exits(0);
    night.assert_iterations(&["committed"; 2]);
}

#[test]
fn only_failures_in_a_row_end_the_run() {
    let night = Night::new(&[BLOCK, WORK, BLOCK]);
    night.run("--max-consecutive-fails 2").exits(1).says(&["failed", "no database"]);
    let record = night.assert_iterations(&["failed", "committed", "failed", "failed"]);
    assert_eq!(record.meta["status"], "failed");
}

#[test]
fn only_noops_in_a_row_end_the_run() {
    let night = Night::new(&["echo looked", WORK, "echo looked"]);
    night.run("--max-consecutive-noops 2").exits(1);
    let record = night.assert_iterations(&["noop", "committed", "noop", "noop"]);
    assert_eq!(record.meta["status"], "failed");
}

#[test]
fn a_limit_reached_with_nothing_but_failure_is_a_failure() {
    let night = Night::new(&[BLOCK]);
    night.run("--max-iterations 1").exits(1);
    assert_eq!(night.record().meta["status"], "failed");

    let night = Night::new(&[WORK, BLOCK]);
    night.run("--max-iterations 2").exits(0);
    assert_mentions(night.record().meta["stop_cause"].as_str().unwrap(), &["iteration"]);
}

#[test]
fn hard_errors_are_retried_from_a_clean_tree() {
    let crash = "echo half > half$TURN.txt; exit 1";
    let night = Night::new(&[crash, crash, FINISH]);
    night.run("--hard-error-retries 2").exits(0);

    let record = night.assert_iterations(&["committed"]);
    assert_eq!(night.git().files("HEAD"), [".gitignore", "a.txt", "last.txt"]);
    night.git().rev(&format!("{}:half1.txt", record.attempt("1.1")));
    night.git().rev(&format!("{}:half2.txt", record.attempt("1.2")));
}

#[test]
fn retries_are_bounded_and_back_off() {
    let night = Night::new(&["exit 1"]);
    let start = std::time::Instant::now();
    night.run("--max-consecutive-fails 1 --retry-backoff 100ms").exits(1);
    assert_eq!(night.turns(), 4);
    assert!(start.elapsed().as_millis() >= 100 + 200 + 400);
    night.assert_iterations(&["failed"]);
}

#[test]
fn the_time_allowed_never_discards_a_finished_iteration() {
    let night = Night::new(&[&format!("sleep 2; {WORK}")]);
    night.run("--for 2s").exits(0);
    night.assert_iterations(&["committed"]);
}

#[test]
fn until_is_the_next_such_local_time() {
    let clock = |offset_minutes: i64| {
        let local =
            jiff::Timestamp::now() + jiff::SignedDuration::from_mins(5 * 60 + offset_minutes);
        local.strftime("%H:%M").to_string()
    };
    // Ten minutes ago is tomorrow, not the past.
    for time in [clock(10), clock(-10)] {
        let night = Night::new(&[WORK, FINISH]);
        night.start("--until").arg(time).env("TZ", "XXX-5").run().exits(0);
        night.assert_iterations(&["committed"; 2]);
    }
}
