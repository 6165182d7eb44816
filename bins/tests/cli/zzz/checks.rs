//! `--check` and `--protect`.

use super::fixture::{FINISH, Night, WORK};
use crate::support::assert_mentions;

const NEEDS_FIX: &str = "[ -e fix.txt ] || { echo 'test_parse FAILED' >&2; exit 1; }";

fn with_check(turns: &[&str], check: &str) -> Night {
    let night = Night::new(turns);
    night.stand_in("check", check);
    night
}

#[test]
fn a_repair_turn_sees_the_failure_and_keeps_the_work() {
    let night = with_check(&[WORK, "echo fix > fix.txt; echo 'DONE: fixed'"], NEEDS_FIX);
    night.run("--check check").exits(0);

    night.assert_iterations(&["committed"]);
    assert_mentions(&night.prompt(2), &["test_parse FAILED"]);
    assert_eq!(night.git().files("HEAD"), [".gitignore", "a.txt", "file1.txt", "fix.txt"]);
}

#[test]
fn two_failed_repairs_end_in_a_rollback_and_the_next_prompt_says_why() {
    let night = with_check(&[FINISH, WORK, WORK, "touch fix.txt; echo 'DONE: ok'"], NEEDS_FIX);
    night.run("--check check").exits(0);

    night.assert_iterations(&["reset", "committed"]);
    assert_eq!(night.turns(), 4);
    assert_mentions(&night.prompt(4), &["test_parse FAILED"]);
    assert_mentions(&night.saved(), &["last\n", "work 2", "work 3"]);
    assert!(!night.git().has("last.txt"));
}

#[test]
fn done_without_a_change_is_checked_too() {
    let night = with_check(&["echo 'DONE: trust me'"], NEEDS_FIX);
    night.run("--check check --max-consecutive-fails 1 --max-consecutive-noops 1").exits(1);
    assert_eq!(night.assert_in_order().meta["status"], "failed");
}

#[test]
fn the_excerpt_is_capped_and_keeps_the_end() {
    let check = format!("[ -e fix.txt ] || yes noise | head -n 500000; {NEEDS_FIX}");
    let night = with_check(&[WORK, "touch fix.txt; echo 'DONE: ok'"], &check);
    night.run("--check check").exits(0);
    assert!(night.prompt(2).len() < 32_000, "{} bytes", night.prompt(2).len());
    assert_mentions(&night.prompt(2), &["test_parse FAILED"]);
}

#[test]
fn what_a_check_leaves_behind_is_saved_but_not_committed() {
    let night = with_check(&[WORK, FINISH], "echo litter > report.xml; echo reformatted > a.txt");
    night.run("--check check").exits(0);

    night.assert_iterations(&["committed"; 2]);
    assert_eq!(night.git().files("HEAD"), [".gitignore", "a.txt", "file1.txt", "last.txt"]);
    assert_eq!(night.git().read("a.txt"), "one\n");
    assert_mentions(&night.saved(), &["litter", "reformatted"]);
}

#[test]
fn what_a_failed_check_leaves_behind_is_not_committed_with_the_repair() {
    let check = format!("echo litter > report.xml; {NEEDS_FIX}");
    let night = with_check(&[WORK, "touch fix.txt; echo 'DONE: ok'"], &check);
    night.run("--check check").exits(0);

    night.assert_iterations(&["committed"]);
    assert_eq!(night.git().files("HEAD"), [".gitignore", "a.txt", "file1.txt", "fix.txt"]);
}

#[test]
fn a_check_that_hangs_is_ended_and_fails() {
    let night =
        with_check(&[FINISH, "touch fix.txt; echo 'DONE: ok'"], "[ -e fix.txt ] || hang check");
    night.run("--check check --timeout 2s").exits(0);
    assert_eq!(night.turns(), 2);
    assert!(!night.still_hangs("check"));
    night.assert_in_order();
}

#[test]
fn any_change_to_a_protected_path_fails_at_once() {
    for change in [
        "echo weaker > tests/deep/t.rs",
        "rm tests/deep/t.rs",
        "git mv tests/deep/t.rs t.rs",
        "echo new > tests/new.rs",
        "chmod +x tests/deep/t.rs",
        "echo weaker > tests/deep/t.rs; git commit -qam sneak",
        "echo weaker > deps.lock",
    ] {
        let night = Night::new(&[&format!("{change}; echo 'DONE: green'"), FINISH]);
        night.git().commit("mkdir -p tests/deep; echo strict > tests/deep/t.rs");
        night.run("--protect tests/** --protect *.lock").exits(0);

        night.assert_iterations(&["reset", "committed"]);
        assert_eq!(night.git().sh("git diff --name-only main"), "last.txt", "{change}");
        assert_mentions(&night.prompt(2), &["protected"]);
    }
}

#[test]
fn protecting_a_folder_protects_what_is_in_it() {
    for glob in ["tests", "tests/", "./tests"] {
        let night = Night::new(&["mkdir tests; echo new > tests/new.rs", FINISH]);
        night.start("--protect").arg(glob).run().exits(0);
        assert_eq!(night.record().phases(), ["reset", "committed"], "--protect {glob}");
    }
}
