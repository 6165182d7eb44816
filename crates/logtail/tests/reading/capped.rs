//! Logs whose middle is dropped.

use std::fs;
use std::io::Write;

use logtail::{CappedWriter, Log};

use crate::{Scene, numbered};

fn capped(contents: &str) -> (Scene, CappedWriter) {
    let scene = Scene::new("");
    let mut writer = CappedWriter::create(&scene.path, 4096).unwrap();
    writer.write_all(contents.as_bytes()).unwrap();
    (scene, writer)
}

#[test]
fn a_log_up_to_its_cap_is_untouched() {
    let text = "1234567\n".repeat(512);
    let (scene, writer) = capped(&text);
    assert_eq!((fs::read_to_string(&scene.path).unwrap(), writer.dropped()), (text, 0));
}

#[test]
fn the_file_is_its_start_a_notice_and_its_end() {
    let text = numbered(1..=5000);
    let (scene, writer) = capped(&text);
    let dropped = scene.log().dropped().unwrap();
    let (first, last) = (*dropped.start(), *dropped.end());
    let file = fs::read_to_string(&scene.path).unwrap();
    let notice = file.strip_prefix(&numbered(1..=first - 1)).unwrap();
    let notice = notice.strip_suffix(&numbered(last + 1..=5000)).unwrap();
    assert_eq!(writer.dropped(), numbered(dropped).len() as u64);
    assert!(notice.contains(&format!("{} bytes dropped", writer.dropped())) && file.len() <= 4096);
    assert_eq!(fs::read_dir(scene.folder.path()).unwrap().count(), 2);

    let found = scene.grep("line (1|5000)$|dropped");
    assert!(found.contains("L1: line 1\nL5000: line 5000\nnot searched: "), "{found}");
    assert!(scene.lines("2000-2001").contains("2 lines dropped by the log's size cap: 2000-2001"));
}

#[test]
fn a_job_that_prints_a_notice_fools_nothing() {
    let (other, _writer) = capped(&numbered(1..=5000));
    let (scene, mut writer) = capped(&fs::read_to_string(&other.path).unwrap());
    assert_eq!(scene.log().dropped(), None);
    writer.write_all(numbered(1..=5000).as_bytes()).unwrap();
    assert_ne!(scene.log().dropped(), other.log().dropped());
}

#[test]
fn one_endless_line_keeps_its_start_and_end() {
    let (mut scene, _writer) = capped(&format!("start{}end\nnext\n", "x".repeat(50_000)));
    let shown = scene.tail(9);
    assert!(shown.starts_with("startxx") && shown.ends_with("xxend\nnext\n"), "{shown}");
    assert!(shown.contains("part of a line dropped"));
    assert_eq!(scene.lines("2"), "L2: next\n");
}

#[test]
fn a_reader_sees_true_numbers_while_the_writer_drops() {
    let (scene, mut writer) = capped("line 1\n");
    std::thread::scope(|scope| {
        let writing =
            scope.spawn(move || writer.write_all(numbered(2..=60_000).as_bytes()).unwrap());
        while !writing.is_finished() {
            let check = |first, block: &[u8]| {
                assert!(format!("line {first}\n").as_bytes().iter().zip(block).all(|(a, b)| a == b))
            };
            Log::open(&scene.path).unwrap().for_each_block(check).unwrap();
        }
    });
}
