//! Logs made to overflow the digest, or to drown the line that matters.

use std::io::Write;

use fastrand::Rng;
use logtail::{CappedWriter, Digest, Log};

use crate::digest;

fn name(rng: &mut Rng) -> String {
    (0..rng.usize(3..9)).map(|_| rng.lowercase()).collect()
}

fn assert_shows(log: &str, needed: &[&str]) {
    let shown = digest(log.as_bytes()).to_string();
    assert!(needed.iter().all(|text| shown.contains(text)), "{needed:?} not in:\n{shown}");
}

#[test]
fn any_log_fits_and_is_quoted_truly() {
    let pieces: Vec<&[u8]> = b"error: ~FAILED~warning: ~ ok~KeyError: ~src/a.rs:12:3~ line 7~/usr/lib/~    ~\t~ ~at ~\
        0 errors~expected ~@@ -~==12== ~web | ~[web]~::~\x1b[31m~\x1b]0;~\r~\0~\xff~\xe2\x9c~\xe2\x9c\x97~\xc3\xa9~\
        \xf0\x9f\x90\x9d~\xe2\x80\x83"
        .split(|&byte| byte == b'~')
        .collect();
    let mut fullest = 0;
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let (lines, width) = [(3, 3000), (40, 200), (300, 12), (2500, 3)][seed as usize % 4];
        let mut log = Vec::new();
        for _ in 0..rng.usize(..=lines) {
            for _ in 0..rng.usize(..=width) {
                match rng.u8(..4) {
                    0 => log.extend(name(&mut rng).bytes()),
                    _ => log.extend(pieces[rng.usize(..pieces.len())]),
                }
            }
            log.push(b'\n');
        }
        log.truncate(log.len().saturating_sub(rng.usize(..2)));
        fullest = fullest.max(digest(&log).to_string().len());
    }
    assert!(fullest > Digest::MAX_BYTES * 9 / 10, "the limit was never approached: {fullest}");
}

#[test]
fn an_empty_log_has_an_empty_digest() {
    assert_eq!(digest(b"").to_string(), "[digest: 0 of 0 lines]\n");
    assert_eq!(digest(b"\n \n").to_string(), "[digest: 0 of 2 lines]\n");
}

#[test]
fn a_crash_stands_out_when_every_line_is_an_error() {
    let mut rng = Rng::with_seed(1);
    let mut flood = || -> String {
        (0..20_000).map(|n| format!("ERROR request {n} failed for {}\n", name(&mut rng))).collect()
    };
    let crash =
        "Traceback (most recent call last):\n  File \"app.py\", line 9, in pay\nKeyError: 'eur'\n";
    let log = flood() + crash + &flood();
    assert_shows(
        &log,
        &["L1: ERROR request 0", "L20002:   File \"app.py\", line 9", "KeyError: 'eur'"],
    );
}

#[test]
fn a_crash_stands_out_among_errors_that_all_differ() {
    let troubles = ["failed", "invalid", "not found", "denied", "refused", "timed out", "unable"];
    let marks = [" ", " ", " ", ": ", ", ", "=", " (", ") ", " '", " #", "; "];
    let mut rng = Rng::with_seed(1);
    let mut error = |_| {
        let word = |_| match (rng.u8(..5), marks[rng.usize(..marks.len())]) {
            (0, mark) => troubles[rng.usize(..troubles.len())].to_owned() + mark,
            (_, mark) => name(&mut rng) + mark,
        };
        format!("ERROR {}\n", (0..7).map(word).collect::<String>())
    };
    let [before, after] = [(); 2].map(|()| (0..15_000).map(&mut error).collect::<String>());
    for crash in [
        "Traceback (most recent call last):\n  File \"app.py\", line 9, in pay\nKeyError: 'eur'",
        "thread 'main' panicked at src/pay.rs:9:5:\nthe ledger is empty",
        "run.sh: line 3: 15893 Segmentation fault      ./pay",
        "--- FAIL: TestPay (0.00s)\n    pay_test.go:9: got 1, want 2",
    ] {
        let needed: Vec<_> = crash.lines().chain(["L1: ERROR"]).collect();
        assert_shows(&format!("{before}{crash}\n{after}"), &needed);
    }
}

#[test]
fn a_failure_in_unknown_words_stands_out_by_its_shape() {
    let noise: String = (0..3000).map(|n| format!("copied block {n}\n")).collect();
    let log = format!("{noise}Datei »preise.csv« ist beschädigt\n{noise}");
    assert_shows(&log, &["L3001: Datei »preise.csv« ist beschädigt"]);
}

#[test]
fn the_users_frame_is_reached_below_many_library_frames() {
    let noise = "starting up\n".repeat(2000);
    let frames: String =
        (0..60).map(|n| format!("    at step (node_modules/orm/a.js:{n}:1)\n")).collect();
    let log = format!("{noise}TypeError: no id\n{frames}    at save (src/cart.js:8:3)\n{noise}");
    assert_shows(&log, &["TypeError: no id", "src/cart.js:8:3"]);
    assert!(digest(log.as_bytes()).to_string().matches("node_modules").count() <= 2);
}

#[test]
fn a_long_line_is_cut_around_its_error() {
    let (padding, huge) = ("0123 ".repeat(200), "x".repeat(3 << 20));
    let log =
        format!("{padding}error: disk full {padding}\n{huge} fatal: no route\nerror: gave up");
    assert_shows(&log, &["error: disk full", "fatal: no route", "L3: error: gave up"]);
}

#[test]
fn an_error_after_a_progress_bar_is_shown() {
    let frames: String = (0..5000).map(|n| format!("{n}/5000\r")).collect();
    assert_shows(&format!("{frames}error: checksum differs\n"), &["L1: error: checksum differs"]);
}

#[test]
fn a_capped_log_keeps_its_numbers_and_names_what_is_gone() -> Result<(), Box<dyn std::error::Error>>
{
    let dir = tempfile::tempdir()?;
    let path = dir.path().join("log");
    let mut writer = CappedWriter::create(&path, 256 << 10)?;
    let steps = |count| "one more step\n".repeat(count);
    writer.write_all((steps(40_000) + "error: late\n" + &steps(2000)).as_bytes())?;

    let log = Log::open(&path)?;
    let dropped = log.dropped().ok_or("nothing was dropped")?;
    let shown = log.digest()?.to_string();
    let notice = format!("of 42001 lines; {}-{} dropped", dropped.start(), dropped.end());
    assert!(shown.contains(&notice) && shown.contains("L40001: error: late"), "{shown}");
    Ok(())
}

#[test]
fn a_suite_named_for_errors_is_no_alarm() {
    let passes = "    ✓ rejects an invalid id\n".repeat(20);
    let log = format!(
        "{passes}  Error handling\n{passes}  Error recovery\n{passes}  Failure modes\n{passes}60 passing\n"
    );
    let digest = digest(log.as_bytes());
    assert_eq!(digest.to_string(), "[digest: 1 of 84 lines]\nL84: 60 passing\n");
}
