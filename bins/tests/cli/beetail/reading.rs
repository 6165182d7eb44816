//! `tail`, `grep`, `lines` and `digest` on files.

use std::fs::{self, File};
use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Program, Sandbox, assert_mentions, cannot_run};

fn beetail(sandbox: &Sandbox, words: &str) -> Program {
    sandbox.program(env!("CARGO_BIN_EXE_beetail")).words(words)
}

fn output(sandbox: &Sandbox, words: &str) -> String {
    beetail(sandbox, words).run().exits(0).stdout
}

fn with_log(contents: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a.log", contents);
    sandbox
}

#[test]
fn bookmarks_last_and_belong_to_one_reader() {
    let sandbox = with_log("one\n");
    assert_eq!(output(&sandbox, "tail logs/a.log"), "one\n");
    File::options()
        .append(true)
        .open(sandbox.path("logs/a.log"))
        .unwrap()
        .write_all(b"two\n")
        .unwrap();
    assert_eq!(output(&sandbox, "tail logs/a.log --reader other"), "one\ntwo\n");
    let news = "+1 new line since last read — log at 2 lines\ntwo\n";
    assert_eq!(output(&sandbox, "-C logs tail ../logs/a.log"), news);
    assert!(output(&sandbox, "tail logs/a.log").starts_with("no new lines"));
}

#[test]
fn simultaneous_polls_by_one_reader_deliver_a_line_once() {
    let sandbox = with_log("precious\n");
    let polls: Vec<_> = (0..8).map(|_| beetail(&sandbox, "tail logs/a.log").spawn()).collect();
    let all: String = polls.into_iter().map(|poll| poll.finish().exits(0).stdout).collect();
    assert_eq!(all.matches("precious").count(), 1);
}

#[test]
fn lines_that_could_not_be_written_stay_unread() {
    if !fs::exists("/dev/full").unwrap() {
        return cannot_run("there is no /dev/full");
    }
    let sandbox = with_log("one\n");
    let line = ["-c", "\"$0\" tail logs/a.log > /dev/full", env!("CARGO_BIN_EXE_beetail")];
    sandbox.program("sh").args(line).run().exits(1).says(&["cannot write"]);
    assert_eq!(output(&sandbox, "tail logs/a.log"), "one\n");
}

#[test]
fn lines_whose_reader_has_gone_stay_unread() {
    let sandbox = with_log("one\n");
    // `echo` fails once the pipe has no reader.
    let line =
        r#"(trap '' PIPE; while echo; do :; done; "$0" tail logs/a.log; echo "exit $?" >&2) | :"#;
    let piped = sandbox.program("sh").args(["-c", line, env!("CARGO_BIN_EXE_beetail")]);
    piped.run().says(&["exit 0"]);
    assert_eq!(output(&sandbox, "tail logs/a.log"), "one\n");
}

#[test]
fn bad_bookmarks_repeat_lines_and_newer_ones_are_refused() {
    let sandbox = with_log("one\n");
    let homeless = beetail(&sandbox, "tail logs/a.log").env("BEE_HOME", "logs/a.log").run();
    assert_eq!(homeless.exits(0).says(&["shown again"]).stdout, "one\n");

    output(&sandbox, "tail logs/a.log");
    let stored = fs::read_dir(sandbox.path("bee/beetail/bookmarks")).unwrap().next().unwrap();
    let stored = stored.unwrap().path();
    fs::write(&stored, "damaged".repeat(500)).unwrap();
    assert_eq!(output(&sandbox, "tail logs/a.log"), "one\n");
    assert!(output(&sandbox, "tail logs/a.log").starts_with("no new lines"));
    fs::write(&stored, r#"{"version":2}"#).unwrap();
    beetail(&sandbox, "tail logs/a.log").run().exits(2).says(&["version 2"]);
}

#[test]
fn grep_takes_the_usual_flags_and_exit_codes() {
    let sandbox = with_log("before\n\x1b[31merror\x1b[0m: a[0]\r\nafter\n");
    assert_eq!(output(&sandbox, "grep logs/a.log"), "1 match in 3 lines\nL2: error: a[0]\n");
    let around = output(&sandbox, "grep logs/a.log A[0 -iF -C 1");
    assert_eq!(around, "1 match in 3 lines\nL1: before\nL2: error: a[0]\nL3: after\n");
    assert_eq!(
        beetail(&sandbox, "grep logs/a.log zebra").run().exits(1).stdout,
        "0 matches in 3 lines\n"
    );
    beetail(&sandbox, "grep logs/a.log a[0").run().exits(2).says(&["bad pattern", "unclosed"]);
}

#[test]
fn raw_output_is_verbatim() {
    let sandbox = with_log("\x1b[1ma\r\nb\n");
    assert_eq!(output(&sandbox, "tail logs/a.log --raw"), "\x1b[1ma\r\nb\n");
    assert_eq!(output(&sandbox, "lines logs/a.log 1 --raw"), "\x1b[1ma\r\n");
}

#[test]
fn json_names_every_row() {
    let sandbox = with_log("one\nerror: two\n");
    let json = |words| output(&sandbox, &format!("{words} --json")).parse::<Value>().unwrap();
    let skipped =
        json!({"kind": "skipped", "count": 1, "span": {"unit": "lines", "first": 1, "last": 1}});
    let line = json!({
        "kind": "line", "number": 2, "text": "error: two", "repeats": 1, "cut": false, "matched": false,
    });
    let tail = json!({
        "change": "first", "rotated": [], "unread_files": [], "new_lines": 2, "total_lines": 2,
        "rows": [skipped, line],
    });
    assert_eq!(json("tail logs/a.log -n 1"), tail);
    assert_eq!(json("lines logs/a.log 2-9"), json!({"rows": [line], "total_lines": 2}));
    assert_eq!(json("grep logs/a.log two")["rows"][0]["matched"], true);
    assert_eq!(json("digest logs/a.log")["total_lines"], 2);
    assert_mentions(&output(&sandbox, "digest logs/a.log"), &["error: two"]);
}

#[test]
fn what_is_not_a_file_is_a_clear_error() {
    let sandbox = with_log("");
    assert!(sandbox.admit("mkfifo"));
    sandbox.program("mkfifo").arg("fifo").run().exits(0);
    sandbox.write("a.log.gz", b"\x1f\x8b\x08\0");
    let cases = [
        ("logs", "folder"),
        ("fifo", "pipe"),
        ("logs/none.log", "none.log"),
        ("a.log.gz", "compressed"),
    ];
    for (target, why) in cases {
        for words in ["tail {}", "grep {}", "lines {} 1-2", "digest {}"] {
            beetail(&sandbox, &words.replace("{}", target)).run().exits(2).says(&[why]);
        }
    }
}
