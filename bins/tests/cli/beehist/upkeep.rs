//! `gc`, `clear` and the retention settings.

use std::fs;

use serde_json::{Value, json};

use super::{Desk, noise};

fn three_revisions() -> Desk {
    let desk = Desk::new();
    for script in ["echo 1 > a", "echo 2 > b", "echo 3 > c"] {
        desk.agent(script);
    }
    desk
}

#[test]
fn zero_turns_a_limit_off() {
    let desk = three_revisions();
    desk.ok("gc --hot 0 --warm 0 --max-size 0 --max-age 0 --max-changes 0");
    desk.ok("gc --hot 1 --warm 0");
    desk.ok("gc --hot 0 --warm 1");
    assert_eq!(desk.recorded(), json!([["c"], ["b"], ["a"]]));
    (0..3).for_each(|_| drop(desk.ok("undo")));
    desk.git().assert_clean();
}

#[test]
fn the_revisions_used_longest_ago_go_first() {
    let desk = three_revisions();
    desk.ok("show 1");
    desk.write("xdg/config/bee/beehist.toml", "hot = 1\nwarm = 1\n");
    desk.ok("gc");
    assert_eq!(desk.recorded(), json!([["c"], ["a"]]));
    desk.ok("undo 1");
    desk.ok("verify");
}

#[test]
fn an_archive_keeps_the_contents() {
    let desk = three_revisions();
    desk.ok("gc --hot 1 --warm 1 --archive");
    assert_eq!(desk.recorded(), json!([["c"], ["b"]]));
    desk.ok("--archived diff").says(&["-a\n+1\n"]);
    desk.ok("--archived undo");
    assert_eq!(desk.read("a"), "a\n");
}

#[test]
fn clear_gives_the_space_back() {
    let desk = Desk::new();
    desk.write("repo/big", noise(1, 2_000_000));
    desk.agent("rm big");
    desk.ok("clear --older-than 1h").says(&["0 revisions"]);
    desk.beehist("clear --older-than soon").run().exits(2);
    assert_eq!(desk.recorded(), json!([["big"]]));
    desk.ok("clear").says(&["1 revision"]);
    assert_eq!(desk.recorded(), json!([]));
    assert!(fs::metadata(desk.database()).unwrap().len() < 500_000);
    desk.agent("rm a");
    desk.ok("undo");
    assert_eq!(desk.read("a"), "a\n");
}

#[test]
fn a_dry_run_counts_what_would_go_and_deletes_nothing() {
    let desk = three_revisions();
    desk.ok("clear --dry-run").says(&["Would clear 3 revisions"]);
    desk.ok("gc --older-than 1ms --archive --dry-run").says(&["Would drop 3 revisions"]);
    assert_eq!(desk.json("log --archived"), Vec::<Value>::new());
    assert_eq!(desk.recorded(), json!([["c"], ["b"], ["a"]]));
    desk.ok("verify");
}

#[test]
fn an_unknown_setting_is_named() {
    let desk = Desk::new();
    desk.write("xdg/config/bee/beehist.toml", "max-ages = 1");
    desk.beehist("gc").run().exits(2).says(&["max-ages", "max-age,"]);
}
