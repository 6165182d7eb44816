//! Resuming a run that ended in good order.

use super::fixture::{BLOCK, FINISH, Night, OBJECTIVE, WORK, json_lines};
use crate::support::assert_mentions;

/// A run that made one commit and then failed, and whose agent goes on with `turns`.
fn failed_run(flags: &str, turns: &[&str]) -> Night {
    let night = Night::new(&[&[WORK, BLOCK], turns].concat());
    night.start("--max-consecutive-fails 1").words(flags).run().exits(1);
    night
}

#[test]
fn it_keeps_the_objective_the_notes_and_the_settings() {
    let night = failed_run("--max-iterations 4 --protect a.txt", &[WORK, "echo two > a.txt"]);
    night.zzz("resume").run().exits(1);
    night.assert_iterations(&["committed", "failed", "committed", "reset"]);
    assert_mentions(&night.prompt(3), &[OBJECTIVE, "add file 1", "no database"]);
}

#[test]
fn a_limit_already_reached_must_be_raised() {
    let night = Night::new(&[WORK]);
    night.run("--max-iterations 1").exits(0);
    night.zzz("resume").run().exits(2).says(&["--max-iterations"]);
    assert_eq!(night.record().meta["status"], "completed");
    night.zzz("resume --max-iterations 3").run().exits(0);
    night.assert_iterations(&["committed"; 3]);
}

#[test]
fn a_dirty_tree_is_refused() {
    let night = failed_run("", &[FINISH]);
    night.git().sh("echo mine > a.txt");
    night.zzz("resume").run().exits(2).says(&["a.txt"]);
    assert_eq!(night.git().read("a.txt"), "mine\n");
    assert_eq!(night.turns(), 2);
}

#[test]
fn it_goes_back_to_its_branch() {
    let night = failed_run("", &[FINISH]);
    night.git().sh("git checkout -q main");
    night.zzz("resume").run().exits(0);
    night.assert_iterations(&["committed", "failed", "committed"]);
}

#[test]
fn the_user_s_commits_in_between_stay_on_the_branch() {
    let night = failed_run("", &[BLOCK, FINISH]);
    night.git().commit("echo mine > mine.txt");
    let mine = night.git().rev("HEAD");
    night.zzz("resume --max-consecutive-fails 3").run().exits(0);
    assert_eq!(night.git().rev("HEAD~"), mine);
}

#[test]
fn a_worktree_run_resumes_from_the_main_checkout() {
    let night = failed_run("--worktree", &[FINISH]);
    night.zzz("resume").run().exits(0);
    night.assert_iterations(&["committed", "failed", "committed"]);
    assert_eq!(night.git().branch(), "main");
}

#[test]
fn without_an_id_it_takes_this_repository_s_run() {
    let night = failed_run("", &[FINISH]);
    let other = night.repo("other");
    other.commit("git init -q; touch x");
    night
        .zzz("-C ../other --agent-cmd false --hard-error-retries 0")
        .arg("another goal")
        .run()
        .exits(1);

    night.zzz("resume").run().exits(0);
    assert!(night.git().has("last.txt"));
}

#[test]
fn with_an_id_it_works_from_anywhere() {
    let night = failed_run("", &[FINISH]);
    let output = night.zzz("resume --json").arg(night.record().id).dir(night.root()).run().exits(0);
    assert_eq!(json_lines(&output.stdout).pop().unwrap()["run"]["iter_count"], 3);
    night.assert_in_order();
}

#[test]
fn an_unknown_run_is_refused() {
    let night = Night::new(&[FINISH]);
    night.zzz("resume").run().exits(2).says(&["no run"]);
    night.zzz("resume 20260101-00000000").run().exits(2).says(&["20260101-00000000"]);
    assert!(night.run_dirs().is_empty());
}
