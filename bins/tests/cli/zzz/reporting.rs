//! The summary, `--json`, the live line, and agent text on a terminal.

use regex::Regex;

use super::fixture::{BLOCK, FINISH, Night, OBJECTIVE, WORK, ZZZ, json_lines};
use crate::support::{Output, Terminal, assert_mentions, cannot_run};

/// The summary, less what differs from run to run.
fn summary(night: &Night, output: Output) -> String {
    let text = output.stdout.replace(&night.record().id, "$ID");
    let text = text.replace(night.root().to_str().unwrap(), "$SANDBOX");
    let text = Regex::new(r"\b[0-9a-f]{7,40}\b").unwrap().replace_all(&text, "$$COMMIT");
    Regex::new(r"\b(\d+m ?)?\d+(\.\d+)?m?s\b").unwrap().replace_all(&text, "$$TIME").into_owned()
}

#[test]
fn the_summary_of_a_completed_run() {
    let night = Night::new(&[WORK, BLOCK, FINISH]);
    insta::assert_snapshot!(summary(&night, night.run("").exits(0)));
}

#[test]
fn the_summary_of_a_failed_run() {
    let night = Night::new(&[BLOCK]);
    insta::assert_snapshot!(summary(&night, night.run("--max-consecutive-fails 2").exits(1)));
}

#[test]
fn the_commands_to_review_work() {
    let command = Regex::new(r"git (-C \S+ )?(log|diff) .*").unwrap();
    for mode in ["", "--worktree", "--current-branch"] {
        let night = Night::new(&[WORK, FINISH]);
        let output = night.run(mode).exits(0);
        let commands: Vec<&str> = command.find_iter(&output.stdout).map(|m| m.as_str()).collect();
        assert_mentions(&night.git().sh(&commands.join("\n")), &["add file 1"]);
    }
}

#[test]
fn json_is_one_event_a_line_and_ends_with_the_run() {
    let night = Night::new(&[WORK, BLOCK]);
    let events = json_lines(&night.run("--json").exits(1).stdout);
    assert!(events.len() > 4 && events.iter().all(|event| event["event"].is_string()));
    let last = events.last().unwrap();
    assert_eq!(last["event"], "finished");
    assert_eq!(last["run"], night.record().meta);
}

#[test]
fn control_sequences_never_reach_the_terminal() {
    let noise = r"\033]0;title\007\033[2J\302\2331m\r\010";
    let night = Night::new(&[
        &format!(r#"touch "$(printf 'f{noise}')"; printf 'feat: a{noise}b\n\nbody{noise}\n'"#),
        &format!("printf 'crash{noise}' >&2; exit 1"),
        &format!("printf 'BLOCKED: c{noise}d'"),
    ]);
    let flags = "--agent-cmd agent --hard-error-retries 0 --max-consecutive-fails 2";
    let run = night.zzz(flags).arg("a \x1b[2J goal").run().exits(1);
    let list = night.zzz("list").run().exits(0);
    night.git().sh(&format!(r#"touch "$(printf 'g{noise}')""#));
    let refusal = night.run("").exits(2);
    let log = night.git().sh("git log --format=%B");

    for text in [run.to_string(), list.to_string(), refusal.to_string(), log, night.record().notes]
    {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{text:?}");
    }
}

#[test]
fn a_terminal_gets_a_live_line_and_ctrl_c_works_there() {
    let night = Night::new(&[&format!(r#"touch "$OUT/working"; await pressed; {WORK}"#)]);
    let mut terminal = Terminal::new();
    let Some(zzz) = terminal.program(&night, ZZZ) else {
        return cannot_run("setsid is not installed");
    };
    let zzz = zzz.env("NO_COLOR", "1").words("-C repo --plain --agent-cmd agent").arg(OBJECTIVE);
    let mut running = night.spawn_until(zzz, "working");
    running
        .wait_until("a line is redrawn", |_| terminal.shown().replace("\r\n", "").contains('\r'));
    terminal.press("\x03");
    running.wait_until("Ctrl-C is answered", |_| terminal.shown().contains("Ctrl-C again"));
    night.release("pressed");
    running.wait_until("the summary", |_| terminal.shown().to_lowercase().contains("aborted"));
    running.finish().exits(3);

    night.assert_iterations(&["committed"]);
    let shown = terminal.shown();
    assert!(!Regex::new(r"\x1b\[([0-9;]*;)?[39][0-8]m").unwrap().is_match(&shown), "{shown:?}");
}

#[test]
fn a_reader_that_goes_away_does_not_spoil_the_run() {
    let night = Night::new(&[&format!("await gone; {WORK}"), FINISH]);
    let pipeline = r#""$@" 2>&1 | { exec <&-; touch "$OUT/gone"; }"#;
    night.start_from_shell(pipeline).arg("--json").run();
    assert_ne!(night.assert_in_order().meta["status"], "running");
    assert!(night.git().has("file1.txt"));
}
