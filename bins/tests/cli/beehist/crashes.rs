//! Kills, full disks, damage and crowds.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{Desk, noise};
use crate::support::{Output, wait_until};

const FILES: usize = 150;

/// A project whose folder `many` the agent has deleted.
fn emptied() -> Desk {
    let desk = Desk::new();
    (0..FILES).for_each(|n| desk.write(format!("repo/many/{n}"), noise(n as u64, 9000)));
    desk.agent("rm -r many");
    desk
}

fn restored(desk: &Desk) -> usize {
    fs::read_dir(desk.path("repo/many")).map_or(0, Iterator::count)
}

#[track_caller]
fn assert_restored(desk: &Desk) {
    assert_eq!(restored(desk), FILES);
    for n in 0..FILES {
        assert!(fs::read(desk.path(format!("repo/many/{n}"))).unwrap() == noise(n as u64, 9000));
    }
    assert_eq!(desk.user("ls -A"), ".git\na\nb\nmany");
}

/// Writes past `blocks` of 512 bytes then fail as they do on a full disk, for any user.
fn on_a_full_disk(desk: &Desk, blocks: u32, command: &str) -> Output {
    desk.git().try_sh(&format!("trap '' XFSZ; ulimit -f {blocks}; exec beehist {command}"))
}

#[test]
fn a_killed_undo_is_finished_or_rolled_back_by_the_next_call() {
    let desk = emptied();
    for progress in [1, FILES / 2] {
        let mut undo = desk.beehist("undo").spawn();
        wait_until("the undo is under way", || restored(&desk) >= progress || undo.has_ended());
        drop(undo);
        match desk.json("log")[0]["status"].as_str().unwrap() {
            "reverted" => {}
            _ => {
                assert_eq!(restored(&desk), 0);
                desk.ok("undo");
            }
        }
        assert_restored(&desk);
        desk.ok("verify");
        desk.ok("redo");
    }
}

#[test]
fn what_a_killed_run_changed_is_recoverable_but_not_undone_unasked() {
    let desk = Desk::new();
    let mut run = desk.recording("rm a; exec hang started").spawn();
    run.wait_until("it has started", |_| desk.out("started").is_some());
    run.signal(Signal::KILL);
    run.finish();
    desk.user("echo mine > b");
    desk.ok("log").says(&["uncertain"]);
    desk.refuses("undo", &["nothing to undo"]);
    desk.ok("recover a");
    assert_eq!(desk.user("cat a b"), "a\nmine");
    desk.ok("verify");
}

#[test]
fn kills_during_record_and_gc_leave_the_store_whole() {
    let desk = emptied();
    let log = desk.database().with_extension("db-wal");
    let written = || fs::metadata(&log).ok().map(|about| (about.len(), about.modified().ok()));
    for round in 0..3 {
        desk.write("out/noise", noise(1000 + round, 2_000_000));
        for program in [desk.recording(r#"cp "$OUT/noise" a"#), desk.beehist("gc")] {
            let (before, mut victim) = (written(), program.spawn());
            wait_until("it writes", || written() != before || victim.has_ended());
            drop(victim);
            desk.ok("verify");
        }
    }
    desk.ok("undo 1");
    assert_restored(&desk);
}

#[test]
fn a_full_disk_is_reported_and_loses_nothing() {
    let desk = Desk::new();
    let big = noise(1, 3_000_000);
    desk.write("repo/big", &big);
    on_a_full_disk(&desk, 1000, "run -- rm big").exits(1);
    assert!(desk.git().has("big"), "a command ran that could not be undone");
    desk.ok("verify");

    desk.agent("echo small > big; echo x > a");
    on_a_full_disk(&desk, 1000, "undo").exits(1);
    assert_eq!(desk.user("ls -A; cat big"), ".git\na\nb\nbig\nsmall");
    on_a_full_disk(&desk, 8, "gc");
    desk.ok("verify");
    desk.ok("undo");
    assert!(fs::read(desk.path("repo/big")).unwrap() == big);
    assert_eq!(desk.read("a"), "a\n");
}

#[test]
fn damaged_content_is_detected_and_never_written() {
    let desk = Desk::new();
    // Large enough to go from the write-ahead log into the database at once.
    let content = noise(1, 1_000_000);
    desk.write("repo/precious", &content);
    desk.agent("rm precious a");
    let mut bytes = fs::read(desk.database()).unwrap();
    let at = memchr::memmem::find(&bytes, &content[1000..1016]).unwrap();
    bytes[at] ^= 1;
    fs::write(desk.database(), bytes).unwrap();
    desk.refuses("verify", &["damaged", "precious"]);
    desk.refuses("undo", &["damaged", "precious"]);
    assert_eq!(desk.user("ls -A"), ".git\na\nb");
}

#[test]
fn changes_that_go_with_a_damaged_log_are_reported() {
    let desk = Desk::new();
    desk.agent("echo 1 > a");
    desk.ok("gc");
    desk.agent("echo 2 > b");
    let log = desk.database().with_extension("db-wal");
    let mut bytes = fs::read(&log).unwrap();
    bytes[100] ^= 1;
    fs::write(log, bytes).unwrap();

    desk.refuses("undo", &["lost: the last 1 change", "number"]);
    assert_eq!(desk.read("a"), "1\n", "an older revision was taken for the newest");
    desk.agent("echo 3 > c").says(&["revision 3"]);
    desk.refuses("verify", &["lost: the last 1 change"]);
    desk.ok("undo 1");
    desk.ok("clear");
    desk.ok("verify");
}

#[test]
fn a_database_that_is_none_is_named() {
    let desk = Desk::new();
    desk.agent("rm a");
    fs::write(desk.database(), noise(1, 9000)).unwrap();
    fs::write(desk.database().with_extension("db-wal"), "").unwrap();
    for command in ["log", "verify", "undo"] {
        desk.refuses(command, &["beehist/stores/repo-", "not a database"]);
    }
}

#[test]
fn eight_runs_at_once_lose_nothing() {
    let desk = Desk::new();
    let script = |n| format!(r#"touch "$OUT/{n}"; await go; echo {n} > file{n}"#);
    let runs: Vec<_> = (0..8).map(|n| desk.recording(&script(n)).spawn()).collect();
    wait_until("all have started", || (0..8).all(|n| desk.out(&n.to_string()).is_some()));
    desk.release("go");
    runs.into_iter().for_each(|run| drop(run.finish().exits(0)));
    desk.ok("verify");
    let log = desk.json("log");
    for n in 0..8 {
        let file = json!(format!("file{n}"));
        assert!(log.iter().any(|it| it["files"].as_array().unwrap().contains(&file)), "{file}");
    }
    log.iter().for_each(|revision| drop(desk.ok(&format!("undo {}", revision["id"]))));
    desk.git().assert_clean();
}
