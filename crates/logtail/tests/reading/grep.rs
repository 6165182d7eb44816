//! Searching.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use logtail::{GrepOptions, Incomplete, Pattern, Row, Syntax};

use crate::{Scene, numbered};

fn pattern(source: &str) -> Pattern {
    Pattern::new(source, Syntax::default()).unwrap()
}

#[test]
fn context_is_merged_and_gaps_are_marked() {
    let expected = "3 matches in 20 lines\nL1: line 1\nL2: line 2\nL3: line 3\nL4: line 4\n\
        …[14 lines skipped]…\nL19: line 19\nL20: line 20\n";
    assert_eq!(Scene::new(numbered(1..=20)).search(" (1|3|20)$", 1).to_string(), expected);
}

#[test]
fn fifty_matches_and_eight_kilobytes_are_the_caps() {
    let scene = Scene::new(numbered(1..=5000));
    assert!(scene.grep("line").ends_with("L50: line 50\n…[4950 more matches not shown]…\n"));
    let wide = scene.search("line 2500", u64::MAX).to_string();
    assert!(wide.contains("L2499: line 2499\nL2500: line 2500\nL2501") && wide.len() <= 8000);
    let long = Scene::new(format!("{}\n", "x".repeat(500)).repeat(40)).grep("x");
    assert!(long.ends_with("…[25 more matches not shown]…\n") && long.len() <= 8000, "{long}");
}

#[test]
fn text_is_matched_as_displayed_and_line_by_line() {
    let scene = Scene::new("\x1b[31mer\x1b[1mror\x1b[0m: x\r\n10%\r20%\n\nécole\ncole\n");
    let expected = [("^error: x$", 1), ("31m", 0), ("10%", 0), (r"x\s+20", 0), ("^$", 1)];
    for (source, count) in expected.into_iter().chain([(r"\A20%\z", 1), (r"\bcole", 1), ("", 5)]) {
        assert_eq!(scene.search(source, 0).count, count, "{source}");
    }
}

#[test]
fn the_default_pattern_knows_failures_from_names() {
    let failures = "error[E0308]: x\na.ts(1,1): error TS2322: x\n--- FAIL: TestA\nKeyError: 'k'\n\
        make: *** [all] Error 1\nthread 'a' panicked at a.rs\nnot ok 3\n✕ adds";
    assert!(failures.lines().all(|line| pattern(Pattern::FAILURES).is_match(line)));
    let fine = "Compiling thiserror v2\n0 errors\ntest_error_handling ... ok\n3 passed; 0 failed\n\
        test error::tests::shows ... ok";
    assert_eq!(Scene::new(fine).grep(Pattern::FAILURES), "0 matches in 5 lines\n");
}

#[test]
fn a_bad_pattern_is_refused_and_a_slow_one_is_stopped() {
    let nested = "(".repeat(5000);
    for (source, why) in
        [("a(", "unclosed"), ("(a{999}){999}", "too large"), (r"a\nb", "span"), (&nested, "bad")]
    {
        let error = Pattern::new(source, Syntax::default()).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
    let scene = Scene::new("a".repeat(5000) + "!\n");
    assert_eq!(scene.search("^(a+)+$", 0).count, 0);
    let no_time = GrepOptions { timeout: Duration::ZERO, ..GrepOptions::default() };
    let stopped = scene.log().grep(&pattern("a"), &no_time).unwrap();
    assert_eq!(stopped.incomplete, Some(Incomplete::TimedOut));
}

#[test]
fn a_match_inside_a_hundred_megabyte_line_is_shown_around_it() {
    let scene = Scene::new("first\n");
    let (mut file, megabyte) =
        (File::options().append(true).open(&scene.path).unwrap(), vec![b'x'; 1 << 20]);
    for index in 0..100 {
        file.write_all(&megabyte).unwrap();
        file.write_all(if index == 3 { b"before NEE\x1b[1mDLE after" } else { b"" }).unwrap();
    }
    scene.append("\nNEEDLE\n");
    let shown = scene.grep("NEEDLE");
    assert!(shown.starts_with("2 matches in 3 lines\nL2: …xxx") && shown.ends_with("L3: NEEDLE\n"));
    assert!(shown.contains("xbefore NEEDLE afterx") && shown.len() < 2000);
}

#[test]
fn pieces_of_a_long_line_neither_split_a_match_nor_look_like_its_ends() {
    for shift in [0, 250, 255, 258, 262, 770] {
        let start = "x".repeat((256 << 10) - 256 - shift);
        let scene = Scene::new(format!("a{start}né\x1b[0medle{}z\n", "x".repeat(900_000)));
        assert_eq!(scene.search("néedle", 0).count, 1, "{shift}");
        if shift == 0 {
            assert_eq!(
                ["^x", "x$", "^ax", "xz$"].map(|end| scene.search(end, 0).count),
                [0, 0, 1, 1]
            );
        }
    }
}

#[test]
fn truncation_after_opening_is_reported() {
    let scene = Scene::new(numbered(1..=400_000));
    let log = scene.log();
    for size in [3 << 20, 1000, 0] {
        File::options().write(true).open(&scene.path).unwrap().set_len(size).unwrap();
        let found = log.grep(&pattern("line 5$"), &GrepOptions::default()).unwrap();
        assert_eq!((found.incomplete, found.count), (Some(Incomplete::Truncated), size.min(1)));
    }
}

#[test]
fn a_log_split_among_threads_gives_what_a_plain_search_does() {
    let mut rng = fastrand::Rng::with_seed(7);
    let line = |_| match rng.u32(..2000) {
        0..8 => format!("\x1b[1mhi\x1b[0mt {}\r", "y".repeat(rng.usize(..50))),
        8 => "z".repeat(rng.usize(..400_000)),
        _ => "x".repeat(rng.usize(..900)),
    };
    let lines: Vec<String> = (0..11_000).map(line).collect();
    let hits = (1..).zip(&lines).filter(|(_, line)| line.contains("hi")).map(|(number, _)| number);
    let found = Scene::new(lines.join("\n")).search("^hit y*$", 0);
    let numbers = found.rows.iter().map(|row| match row {
        Row::Line(line) => line.number.unwrap(),
        other => panic!("{other}"),
    });
    assert_eq!(numbers.collect::<Vec<u64>>(), hits.clone().take(50).collect::<Vec<_>>());
    assert_eq!((found.count, found.searched_lines), (hits.count() as u64, 11_000));
}

#[test]
fn a_costly_pattern_is_stopped_within_a_block_and_misses_no_line() {
    let costly = pattern("^$|7$|a[ab]{990}c");
    let lines = Scene::new(numbered(1..=5000).replace("0\n", "0\n\n"));
    let found = lines.log().grep(&costly, &GrepOptions::default()).unwrap();
    assert_eq!((found.count, found.searched_lines), (1000, 5500));

    // Less than one block, which takes far longer than the timeout.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut line = || (0..4000).map(|_| if rng.bool() { 'a' } else { 'b' }).collect::<String>();
    let scene = Scene::new((0..30).map(|_| line() + "\n").collect::<String>());
    let short = GrepOptions { timeout: Duration::from_millis(20), ..GrepOptions::default() };
    let stopped = scene.log().grep(&costly, &short).unwrap();
    assert!(stopped.incomplete == Some(Incomplete::TimedOut) && stopped.searched_lines < 30);
}
