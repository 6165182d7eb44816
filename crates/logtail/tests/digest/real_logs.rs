//! Each log in `logs/`, as it was written and as CI systems dress it.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::digest;

#[derive(Deserialize)]
struct Case {
    log: String,
    must_contain: Vec<String>,
}

impl Case {
    fn passed(&self) -> bool {
        self.must_contain.is_empty()
    }
}

fn read(name: &str) -> String {
    let logs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/digest/logs");
    fs::read_to_string(logs.join(name)).expect(name)
}

fn cases() -> Vec<Case> {
    read("expect.jsonl").lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

/// Asserts that the digest of each failed run, changed by `dress`, has all its needed strings.
fn check(dress: impl Fn(&str) -> String) {
    let failed: Vec<_> = cases().into_iter().filter(|case| !case.passed()).collect();
    assert!(!failed.is_empty());
    let mut report = String::new();
    for case in failed {
        let shown = digest(dress(&read(&case.log)).as_bytes()).to_string();
        let missed: Vec<_> =
            case.must_contain.iter().filter(|text| !shown.contains(*text)).collect();
        if !missed.is_empty() {
            report += &format!("{} lacks {missed:?}:\n{shown}\n", case.log);
        }
    }
    assert!(report.is_empty(), "{report}");
}

fn prefixed(log: &str, prefix: impl Fn(usize) -> String) -> String {
    log.lines().enumerate().map(|(index, line)| prefix(index) + line + "\n").collect()
}

#[test]
fn a_failed_run_shows_what_is_needed() {
    check(str::to_owned);
}

#[test]
fn a_failure_is_found_far_from_both_ends() {
    let passed = cases().into_iter().filter(Case::passed);
    let noise = passed.map(|case| read(&case.log)).collect::<String>().repeat(2);
    assert!(noise.lines().count() > 1200, "the ends of a log are read anyway");
    check(|log| format!("{noise}{log}{noise}"));
}

#[test]
fn a_runners_prefix_hides_nothing() {
    check(|log| prefixed(log, |n| format!("2025-03-01T10:{:02}:{:02}.{n:07}Z ", n / 60, n % 60)));
    check(|log| prefixed(log, |n| format!("#12 {}.{:03} ", n / 100, n % 100)));
    check(|log| prefixed(log, |_| "web-1  | ".into()));
    check(|log| prefixed(log, |_| "web:test: ".into()));
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() {
    for case in cases() {
        let log = read(&case.log);
        let saved = format!("\u{feff}{}", log.replace('\n', "\r\n"));
        assert_eq!(digest(saved.as_bytes()), digest(log.as_bytes()), "{}", case.log);
    }
}

#[test]
fn a_passing_run_is_short_and_raises_no_alarm() {
    for case in cases().into_iter().filter(Case::passed) {
        let log = read(&case.log);
        assert!(log.contains("error") || log.contains("Error"), "{} sets no trap", case.log);
        let shown = digest(log.as_bytes()).to_string();
        let rest = shown
            .to_lowercase()
            .replace(" 0 failed", "")
            .replace("fail 0", "")
            .replace("xfailed", "");
        assert!(!rest.contains("error") && !rest.contains("fail"), "{}:\n{shown}", case.log);
        assert!((40..500).contains(&shown.len()), "{}:\n{shown}", case.log);
    }
}
