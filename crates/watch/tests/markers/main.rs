//! Finding and clearing markers. The cases in `cases.jsonl` are model-labelled.

mod properties;
mod scanner;

use serde::Deserialize;
use watch::{Kind, Scanner};

#[derive(Deserialize)]
struct Case {
    id: String,
    file: String,
    content: String,
    expect: Vec<Expected>,
    cleared: String,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Expected {
    line: usize,
    kind: Kind,
    text: String,
}

fn cases() -> Vec<Case> {
    include_str!("cases.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).expect("a case"))
        .collect()
}

/// What went wrong with a case, if anything.
fn check(scanner: &Scanner, case: &Case) -> Option<String> {
    let markers = scanner.scan(case.file.as_ref(), case.content.as_bytes());
    let found: Vec<_> = markers
        .iter()
        .map(|m| Expected { line: m.line, kind: m.kind, text: m.text.clone() })
        .collect();
    let cleared = markers
        .iter()
        .try_fold(case.content.clone().into_bytes(), |left, marker| scanner.clear(&left, marker));
    let cleared = cleared.as_deref().map(String::from_utf8_lossy);
    (found != case.expect || cleared.as_deref() != Some(&case.cleared))
        .then(|| format!("{}: found {found:?}, cleared to {cleared:?}", case.id))
}

#[test]
fn every_case_is_found_and_cleared_as_labelled() {
    let scanner = Scanner::default();
    let misses: Vec<_> = cases().iter().filter_map(|case| check(&scanner, case)).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn crlf_and_a_bom_change_no_result() {
    let scanner = Scanner::default();
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let misses: Vec<_> = cases()
        .into_iter()
        .filter(|case| !case.content.contains(['\r', '\u{feff}']))
        .map(|case| Case {
            content: as_on_windows(&case.content),
            cleared: as_on_windows(&case.cleared),
            ..case
        })
        .filter_map(|case| check(&scanner, &case))
        .collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_marker_is_said_to_be_hidden_only_in_a_file_that_is_left_open() {
    let scanner = Scanner::default();
    let hidden = |file: &str, text: &str| scanner.hidden_marker(file.as_ref(), text.as_bytes());
    assert_eq!(hidden("a.py", "'''doc\nx = 1  # fix ai!\n"), Some(2));
    assert_eq!(hidden("a.rs", "f(\"a);\n// fix ai!\ng(\"b\");\n"), Some(2));
    assert_eq!(hidden("a.sh", "cat <<END\n\nls # fix ai!"), Some(3));
    assert_eq!(hidden("a.c", "int a; /* ai! half typed\n// fix ai!\n"), Some(2));
    assert_eq!(hidden("a.md", "```\n<!-- fix ai! -->\n"), Some(2));
    let said = |case: &Case| hidden(&case.file, &case.content).map(|_| case.id.clone());
    assert_eq!(cases().iter().filter_map(said).collect::<Vec<_>>(), [""; 0]);
}
