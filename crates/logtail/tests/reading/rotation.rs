//! Logs that are rotated, truncated or replaced between two readings.

use std::fs::{self, File};
use std::time::SystemTime;

use crate::{Scene, numbered};

fn read_then_grown() -> Scene {
    let mut scene = Scene::new("one\n");
    scene.tail(9);
    scene.append("two\n");
    scene
}

#[test]
fn a_renamed_log_delivers_its_unread_lines_first() {
    let mut scene = read_then_grown();
    fs::rename(&scene.path, scene.beside("archived")).unwrap();
    scene.append("new\n");
    let expected = "unread lines of the old log, now archived:\ntwo\n\
        log was rotated since last read, starting over — log at 1 line\nnew\n";
    assert_eq!(scene.tail(9), expected);

    // A writer that has not reopened its log yet.
    scene.append_to("archived", "late\n");
    assert!(scene.tail(9).starts_with("unread lines of the old log, now archived:\nlate\nno new"));
    assert!(scene.tail(9).starts_with("no new lines"));
}

#[test]
fn a_file_that_came_and_went_between_readings_is_named() {
    let mut scene = read_then_grown();
    scene.append_to("app.log.3", "ancient\n");
    File::open(scene.beside("app.log.3")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    fs::rename(&scene.path, scene.beside("app.log.2")).unwrap();
    scene.append_to("app.log.1", "between\n");
    scene.append("new\n");
    let shown = scene.tail(9);
    assert!(
        shown.contains("app.log.2:\ntwo\n…[skipped whole, rotated since: app.log.1]…"),
        "{shown}"
    );
}

#[test]
fn copy_truncate_resets_and_delivers_from_the_copy() {
    for (fresh, notice) in [("n\n", "log shrank"), ("longer than before\n", "log was replaced")] {
        let mut scene = read_then_grown();
        fs::copy(&scene.path, scene.beside("app.log.1")).unwrap();
        fs::write(&scene.path, fresh).unwrap();
        let shown = scene.tail(9);
        assert!(shown.contains(&format!("app.log.1:\ntwo\n{notice}")), "{shown}");
        assert!(shown.ends_with(fresh));
    }
}

#[test]
fn a_number_or_date_may_come_before_the_extension() {
    let mut scene = read_then_grown();
    fs::copy(&scene.path, scene.beside("app-2025-01-01.log")).unwrap();
    scene.append_to("app.1.log.gz", "between\n");
    scene.append_to("app-2.log", "another worker\n");
    fs::write(&scene.path, "n\n").unwrap();
    let expected = "now app-2025-01-01.log:\ntwo\n…[skipped whole, rotated since: app.1.log.gz]…";
    let shown = scene.tail(9);
    assert!(shown.contains(expected), "{shown}");
}

#[test]
fn a_replacement_that_looks_alike_resets() {
    for fresh in ["start\nBBB\n", "start\nother\nand more\n", "other\naaa\n"] {
        let mut scene = Scene::new("start\naaa\n");
        scene.tail(9);
        fs::write(&scene.path, fresh).unwrap();
        let shown = scene.tail(9);
        assert!(shown.starts_with("log was replaced") && shown.ends_with(fresh), "{shown}");
    }
}

#[test]
fn a_large_log_rewritten_with_only_its_middle_changed_resets() {
    let text = numbered(1..=40_000);
    let mut scene = Scene::new(&text);
    File::open(&scene.path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    scene.tail(1);
    fs::write(&scene.path, text.replace("line 20000", "FAIL 20000")).unwrap();
    assert!(scene.tail(1).starts_with("log was replaced"));
}

#[test]
fn a_link_beside_the_log_is_never_taken_for_its_old_file() {
    let mut scene = read_then_grown();
    fs::create_dir(scene.beside("private")).unwrap();
    fs::rename(&scene.path, scene.beside("private/moved")).unwrap();
    std::os::unix::fs::symlink("private/moved", scene.beside("app.log.1")).unwrap();
    scene.append("new\n");
    let shown = scene.tail(9);
    assert!(shown.contains("log was replaced") && !shown.contains("two"), "{shown}");
}
