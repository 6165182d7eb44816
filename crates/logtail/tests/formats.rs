//! What version 1 stored, which every later version must open.

#![cfg(test)]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use logtail::jobs::{State, Store};
use logtail::{Bookmarks, Change, Log, View};
use serde_json::Value;

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1").join(path)
}

fn capped_log() -> Log {
    Log::open_verbatim(fixture("jobs/bddde6d3-capped/log")).unwrap()
}

#[test]
fn jobs_keep_their_records_and_their_ends() {
    let listing = Store::new(fixture("jobs")).list().unwrap();
    assert!(listing.errors.is_empty(), "{:?}", listing.errors);
    let ends: Vec<_> = (listing.jobs.iter())
        .map(|(job, status)| (job.name.as_deref().unwrap(), status.state, status.dropped))
        .collect();
    let expected = [
        ("capped", State::Exited(3), 3362),
        ("signalled", State::Signalled(9), 0),
        ("killed", State::Killed, 0),
        ("lost", State::Lost, 0),
    ];
    assert_eq!(ends, expected);
    let (job, status) = &listing.jobs[1];
    assert_eq!(job.command[2..], [&b"kill -9 $$"[..], b"caf\xe9"].map(OsStr::from_bytes));
    assert_eq!((&*job.id, job.dir.as_deref()), ("acf60adc", Some(Path::new("/"))));
    assert_eq!(status.ended.unwrap().duration_since(job.started).unwrap().as_millis(), 5);
}

#[test]
fn a_capped_log_keeps_its_line_numbers() {
    let log = capped_log();
    assert_eq!(log.dropped(), Some(46..=899));
    let lines = log.lines("45-900".parse().unwrap(), View::default()).unwrap().to_string();
    assert!(lines.starts_with("L45: 45\n") && lines.ends_with("\nL900: 900\n"), "{lines}");
}

#[test]
fn bookmarks_are_found_and_read_whole() {
    let dir = tempfile::tempdir().unwrap();
    let mut stored = Vec::new();
    for entry in fs::read_dir(fixture("bookmarks")).unwrap().flatten() {
        let text = fs::read_to_string(entry.path()).unwrap();
        fs::write(dir.path().join(entry.file_name()), &text).unwrap();
        stored.push(text.parse::<Value>().unwrap()["bookmark"].take());
    }
    let hold = |log: &str, reader| Bookmarks::new(dir.path()).hold(log.as_ref(), reader).unwrap();
    let (mut capped, rotated) = (hold("/capped.log", "default"), hold("/app.log", "agent"));
    for held in [&capped, &rotated] {
        assert!(stored.contains(&serde_json::to_value(&held.bookmark).unwrap()), "{held:?}");
    }
    let tail = capped_log().tail(&mut capped.bookmark, 40, View::default()).unwrap();
    assert_eq!((tail.change, tail.total_lines), (Change::Unchanged, Some(1000)));
}
