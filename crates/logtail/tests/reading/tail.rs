//! Tailing one file, and fetching what was skipped.

use logtail::{Bookmark, Row, Span, View};

use crate::{Scene, numbered};

#[test]
fn each_reading_brings_only_what_is_new() {
    let mut scene = Scene::new(numbered(1..=5));
    assert_eq!(scene.tail(2), "…[3 lines skipped: 1-3]…\nline 4\nline 5\n");
    assert_eq!(scene.tail(2), "no new lines since last read — log at 5 lines\n");
    scene.append("line 6\n");
    assert_eq!(scene.tail(0), "+1 new line since last read — log at 6 lines\nline 6\n");
}

#[test]
fn a_partial_line_is_shown_again_when_it_is_completed() {
    let mut scene = Scene::new("test a ...");
    assert_eq!(scene.tail(9), "test a ...\n");
    assert!(scene.tail(9).starts_with("no new lines"));
    scene.append(" FAILED\ntest b ... ok");
    let expected =
        "+2 new lines since last read — log at 2 lines\ntest a ... FAILED\ntest b ... ok\n";
    assert_eq!(scene.tail(9), expected);
    scene.append("\x1b[0m\r\n");
    assert!(scene.tail(9).starts_with("no new lines"));
}

#[test]
fn the_newest_lines_survive_an_overflow() {
    let lines: String = (1..=40).map(|n| format!("{n} {}\n", "x".repeat(900))).collect();
    let shown = Scene::new(&lines).tail(40);
    let (skipped, rest) = shown.split_once('\n').unwrap();
    assert_eq!(skipped, "…[32 lines skipped: 1-32]…");
    assert!(rest.starts_with("33 ") && lines.ends_with(rest) && shown.len() <= 8000);
}

#[test]
fn two_equal_lines_stay_two_and_three_fold() {
    let mut scene = Scene::new("a\na\nb\n\x1b[1mb\nb\r\nc\n");
    assert_eq!(scene.tail(9), "a\na\nb [x3]\nc\n");
    assert_eq!(scene.lines("1-"), "L1: a\nL2: a\nL3: b [x3]\nL6: c\n");
}

#[test]
fn long_lines_keep_both_ends_and_do_not_fold_for_looking_alike() {
    let line = |middle| format!("start{0}{middle}{0} FAILED\n", "é".repeat(3000));
    let shown = Scene::new([1, 2, 3].map(line).concat()).tail(9);
    assert_eq!(shown.lines().count(), 3);
    for line in shown.lines() {
        assert!(
            line.starts_with("start") && line.ends_with(" FAILED") && line.contains("cut from")
        );
        assert!(line.chars().count() <= 2000);
    }
}

#[test]
fn a_progress_bar_shows_its_last_frame_and_an_error_after_it() {
    let mut scene = Scene::new("\r10%\r20%");
    assert_eq!(scene.tail(9), "20%\n");
    scene.append("\r30%\r40%\nerror: one\n50%\r\x1b[Kerror: two\n");
    assert!(scene.tail(9).ends_with("lines\n40%\nerror: one\nerror: two\n"));
    scene.append("\r1%".repeat(500_000) + "\r99% error: three\r\n");
    assert!(scene.tail(9).ends_with("lines\n99% error: three\n"));
    assert_eq!(scene.grep("1%"), "0 matches in 4 lines\n");
    assert_eq!(scene.grep("^99%.*e$"), "1 match in 4 lines\nL4: 99% error: three\n");
}

#[test]
fn odd_bytes_read_sensibly() {
    let mut scene = Scene::new(b"\xef\xbb\xbfone\r\nt\xffo\r\n\0\0three\n\x1b]0;four\nfive\x1b[\n");
    assert_eq!(scene.tail(9), "one\nt\u{fffd}o\nthree\n0;four\nfive\n");
    assert_eq!(scene.search("^(one|t.o|three|.*four|five)$", 0).count, 5);
}

#[test]
fn utf16_is_named_rather_than_misread() {
    let error = logtail::Log::open(&Scene::new(b"\xff\xfeo\0k\0\n\0").path).unwrap_err();
    assert!(error.to_string().contains("is UTF-16"));
    assert!(Scene::new(b"\xff\xfe not that\n").tail(9).ends_with(" not that\n"));
}

#[test]
fn an_empty_log_says_so_and_then_grows() {
    let mut scene = Scene::new("");
    assert_eq!(scene.tail(9), "the log is empty\n");
    assert_eq!(scene.grep(""), "0 matches in 0 lines\n");
    assert_eq!(scene.lines("1"), "no such lines — log at 0 lines\n");
    scene.append("\n");
    assert_eq!(scene.tail(9), "+1 new line since last read — log at 1 line\n\n");
}

#[test]
fn only_a_final_exit_marker_is_not_content() {
    let mut scene = Scene::new("a\n__BGRUN_EXIT__=0\nb\n");
    assert_eq!(scene.tail(9), "a\n__BGRUN_EXIT__=0\nb\n");
    scene.append("\n__BGRUN_EXIT__=3\n");
    assert_eq!(scene.tail(9), "no new lines since last read — log at 3 lines\n");
    assert_eq!(scene.search("EXIT", 0).count, 1);
    assert!(logtail::Log::open_verbatim(&scene.path).unwrap().size() > scene.log().size());
}

#[test]
fn a_raw_reading_is_verbatim_and_moves_the_bookmark() {
    let mut scene = Scene::new("a\nb\n");
    scene.tail(9);
    scene.append(b"\x1b[1m\xff\r\nc\nc\nc\n");
    let raw = scene.log().tail(&mut scene.bookmark, 5, View { raw: true, ..View::default() });
    assert!(raw.unwrap().to_bytes().ends_with(b"6 lines\nb\n\x1b[1m\xff\r\nc\nc\nc\n"));
    assert!(scene.tail(9).starts_with("no new lines"));
}

#[test]
fn what_is_skipped_in_a_log_too_large_to_count_can_be_fetched() {
    let scene = Scene::new(format!("{}\n", "x".repeat(99)).repeat(100_000));
    let mut bookmark = Bookmark::default();
    let mut tail = || scene.log().tail(&mut bookmark, 1, View::default()).unwrap();
    assert_eq!(tail().total_lines, None);
    scene.append("a\nb\nc\n");
    let Row::Skipped { count: Some(2), span: span @ Span::Bytes { .. } } = tail().rows[0] else {
        panic!("two lines should be named by their bytes");
    };
    assert_eq!(scene.lines(&span.to_string()), "L100001: a\nL100002: b\n");
}

#[test]
fn a_range_is_checked_and_clamped() {
    let scene = Scene::new(numbered(1..=2000) + "last");
    assert_eq!(scene.lines("L2000-L9999"), "L2000: line 2000\nL2001: last\n");
    assert_eq!(scene.lines("2002-"), "no such lines — log at 2001 lines\n");
    let all = scene.lines("1-");
    assert!(all.starts_with("L1: line 1\n") && all.ends_with("-2001]…\n") && all.len() <= 8000);
    for bad in ["", "-", "0-3", "5-2", "a-b", "1-2-3", "99999999999999999999"] {
        assert!(bad.parse::<Span>().is_err(), "{bad}");
    }
}

#[test]
fn pruning_removes_only_old_bookmarks_of_logs_that_are_gone() {
    let scene = Scene::new("kept\n");
    scene.append_to("gone.log", "gone\n");
    let bookmarks = logtail::Bookmarks::new(scene.beside("bookmarks"));
    let poll = |name| {
        let mut held = bookmarks.hold(&scene.beside(name), "reader").unwrap();
        let log = logtail::Log::open(scene.beside(name)).unwrap();
        let tail = log.tail(&mut held.bookmark, 9, View::default()).unwrap();
        held.save().unwrap();
        tail.rows.len()
    };
    assert_eq!(["app.log", "gone.log"].map(poll), [1, 1]);
    std::fs::remove_file(scene.beside("gone.log")).unwrap();
    assert_eq!(bookmarks.prune(std::time::UNIX_EPOCH).unwrap(), 0);
    assert_eq!((bookmarks.prune(std::time::SystemTime::now()).unwrap(), poll("app.log")), (1, 0));
}
