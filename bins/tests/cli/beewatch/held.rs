//! A marker that comes through git is someone else's.

use super::{Hive, SETTLE, wait_for};

/// The branch `theirs` adds a marker to `a.py`, and `main` has moved on.
fn with_branch() -> Hive {
    let hive = Hive::new("");
    hive.repo().commit("printf 'x = 0\\n\\n\\n\\ny = 0\\n' > a.py");
    hive.repo().commit("git switch -qc theirs; echo '# theirs ai!' >> a.py");
    hive.repo().commit("git switch -q main; printf 'x = 1\\n\\n\\n\\ny = 0\\n' > a.py");
    hive
}

const WAYS: [&str; 11] = [
    "git switch -q theirs",
    "git pull -q --no-rebase --no-edit . theirs",
    "git merge -q --no-commit theirs",
    "git merge -q --squash theirs",
    "git cherry-pick -n theirs",
    "git rebase -q theirs",
    "git checkout -q theirs -- a.py",
    "git restore --source theirs a.py",
    "git stash pop -q",
    "git config core.autocrlf true; git restore --source theirs a.py",
    "echo mine >> a.py; git commit -qam mine; ! git merge -q theirs",
];

fn before(way: &str) -> Hive {
    let hive = with_branch();
    if way.contains("stash") {
        hive.sh("echo '# theirs ai!' >> a.py; git stash -q");
    }
    hive
}

#[test]
fn it_is_held_however_it_arrives_during_a_watch() {
    for way in WAYS {
        let hive = before(way);
        let mut watcher = hive.watch("");
        hive.sh(way);
        wait_for(&mut watcher, "held", "theirs", 1);
        hive.sh("echo '# mine ai!' >> a.py");
        wait_for(&mut watcher, "finished", "mine", 1);
        assert_eq!(hive.ran(), ["a.py mine"], "{way}");
        assert_eq!(hive.scan(), ["a.py theirs held"], "{way}");
    }
}

#[test]
fn it_is_held_when_its_file_was_also_edited_or_renamed_before_the_watch() {
    let edits = WAYS.iter().filter(|way| !way.contains("restore")).map(|way| (*way, "a.py"));
    for (way, file) in edits.chain([("git switch -q theirs; mv a.py b.py", "b.py")]) {
        let hive = before(way);
        hive.sh(&format!("{way}\necho '# mine ai!' >> {file}"));
        hive.once().run().exits(0).says(&["theirs", "held", "beewatch release"]);
        assert_eq!(hive.ran(), [format!("{file} mine")], "{way}");
    }
}

#[test]
fn it_is_held_in_a_clone_a_submodule_and_a_worktree() {
    let hive = with_branch();
    hive.sh("git clone -q -b theirs . ../origin");
    let mut watcher = hive.watch(SETTLE);
    hive.sh("git submodule -q add ../origin module; git clone -q ../origin clone
        git worktree add -q tree theirs");
    wait_for(&mut watcher, "held", "theirs", 3);
    hive.sh("echo '# mine ai!' >> module/a.py");
    hive.fence(&mut watcher);
    assert_eq!(hive.ran(), ["module/a.py mine"]);
}

#[test]
fn the_users_own_copy_of_its_words_runs() {
    let hive = with_branch();
    hive.sh("git switch -q theirs; { echo 'z = 1  # theirs ai!'; cat a.py; } > new; mv new a.py");
    hive.once().run().exits(0);
    assert_eq!(hive.read("a.py"), "z = 1\nx = 0\n\n\n\ny = 0\n# theirs ai!\n");
}

#[test]
fn it_stays_held_when_the_agent_moves_it() {
    let hive = Hive::new("echo 'x = 0' > a.py; await go; printf 'y = 1\\n# theirs ai!\\n' > c.py");
    hive.repo().commit("echo '# theirs ai!' >> a.py");
    let mut watcher = hive.watch(SETTLE);
    wait_for(&mut watcher, "held", "theirs", 1);
    hive.write("b.py", "# split it ai!\n");
    wait_for(&mut watcher, "started", "split it", 1);
    hive.sandbox.release("go");
    wait_for(&mut watcher, "held", "theirs", 2);
    hive.fence(&mut watcher);
    assert_eq!(hive.ran(), ["b.py split it"]);
}

#[test]
fn a_queued_marker_is_still_the_users_after_a_commit() {
    let hive = Hive::new("git commit -qam work");
    hive.write("a.py", "# one ai!\n# two ai!\n");
    hive.once().run().exits(0);
    assert_eq!(hive.ran(), ["a.py one", "a.py two"]);
}

#[test]
fn it_runs_when_released_and_only_then() {
    let hive = Hive::new("");
    hive.repo().commit("printf '# one ai!\\n# two ai!\\n# three ai!\\n' > a.py");
    hive.beewatch("release a.py:9").run().exits(1).says(&["no marker is held at a.py:9"]);
    hive.beewatch("release a.py:2").run().exits(0).says(&["two"]);
    assert_eq!(hive.scan(), ["a.py one held", "a.py two waiting", "a.py three held"]);
    hive.once().run().exits(0);
    assert_eq!(hive.ran(), ["a.py two"]);

    // A release is for the words that the user saw.
    hive.beewatch("release a.py:1").run().exits(0);
    hive.repo().commit("printf '# swapped ai!\\n# three ai!\\n' > a.py");
    let mut watcher = hive.watch(SETTLE);
    hive.fence(&mut watcher);
    assert_eq!(hive.ran(), ["a.py two"]);
    hive.beewatch("release .").run().exits(0);
    wait_for(&mut watcher, "finished", "three", 1);
    wait_for(&mut watcher, "finished", "swapped", 1);
    assert_eq!(hive.read("a.py"), "");
}

#[test]
fn it_is_held_when_git_cannot_answer() {
    let hive = Hive::new("");
    hive.write("a.py", "# mine ai!\n");
    hive.sandbox.stand_in("git", "echo 'fatal: detected dubious ownership' >&2; exit 128");
    hive.once().run().exits(0).says(&["held", "dubious ownership"]);
    assert_eq!(hive.ran(), [""; 0]);
}

#[test]
fn uncommitted_context_comments_go_along_once() {
    let hive = Hive::new("");
    hive.repo().commit("echo '# AI: an old remark' > old.py");
    hive.write("a.py", "# ai!\n");
    assert_eq!(hive.scan(), [""; 0]);
    hive.once().run().exits(0);
    assert_eq!(hive.ran(), [""; 0]);

    hive.write("b.py", "y = 1  # AI: rename this\n# AI players move first\n");
    assert_eq!(hive.scan(), ["a.py  waiting"]);
    hive.once().run().exits(0);
    let prompt = hive.sandbox.out("prompt").unwrap();
    assert!(prompt.contains("b.py:1: rename this") && prompt.contains("players"), "{prompt}");
    assert!(!prompt.contains("old remark"), "{prompt}");
    assert_eq!([hive.read("a.py"), hive.read("b.py")], ["", "y = 1\n# AI players move first\n"]);

    hive.write("a.py", "# next ai!\n");
    hive.once().run().exits(0);
    assert!(!hive.sandbox.out("prompt").unwrap().contains("players"));
}

#[test]
fn it_is_held_when_it_comes_from_a_patch_file_in_the_tree() {
    let hive = with_branch();
    hive.repo().commit("git switch -q theirs; mkdir d; echo '# new ai!' > d/b.py");
    hive.sh("git switch -q main; git diff main...theirs > fix.patch; git apply fix.patch
        echo '# mine ai!' >> a.py; echo '# also ai!' >> d/b.py; echo '# theirs ai!' > c.py");
    hive.once().run().exits(0);
    assert_eq!(hive.scan(), ["a.py theirs held", "d/b.py new held"]);
    assert_eq!(hive.ran().len(), 3);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux tells when git starts")]
fn it_is_held_when_a_patch_from_elsewhere_is_applied_during_a_watch() {
    let hive = with_branch();
    hive.sh("git diff main...theirs > ../fix.patch");
    let mut watcher = hive.watch("");
    hive.sh("git apply < ../fix.patch");
    wait_for(&mut watcher, "held", "theirs", 1);
    hive.sh("echo '# mine ai!' >> a.py");
    wait_for(&mut watcher, "finished", "mine", 1);
    drop(watcher);
    hive.once().run().exits(0);
    assert_eq!(hive.ran(), ["a.py mine"]);
}

#[test]
fn a_save_that_deletes_the_file_first_is_no_patch() {
    let hive = Hive::new("");
    let mut watcher = hive.watch("");
    for (words, before) in [("one", ":"), ("two", ":"), ("vim", "git status; : > 4913; rm 4913")] {
        hive.sh(&format!("{before}; rm a.py; echo '# {words} ai!' > a.py"));
        wait_for(&mut watcher, "finished", words, 1);
    }
}
