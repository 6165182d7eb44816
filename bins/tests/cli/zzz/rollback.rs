//! Every attempt is saved before it is undone, and `zzz restore` brings it back.

use std::fs;

use super::fixture::{BLOCK, FINISH, Night, WORK};
use crate::support::assert_mentions;

/// Runs one iteration that does `work` and gives up.
fn after_blocked(work: &str) -> Night {
    let night = Night::new(&[&format!("{work}\necho 'BLOCKED: no database'")]);
    night.run("--max-iterations 1").exits(1);
    night.assert_iterations(&["failed"]);
    night
}

#[test]
fn every_kind_of_change_comes_back() {
    let night = after_blocked(
        r"echo committed > own.txt; git add own.txt; git commit -qm 'own commit'
        echo staged > staged.txt; git add staged.txt
        rm a.txt
        mkdir -p new/deep; printf 'bin\000\r\n' > 'new/deep/-a b*'
        echo run > tool; chmod +x tool; ln -s nowhere link",
    );
    let git = night.git();
    assert_eq!(git.sh("ls"), "a.txt");
    assert_mentions(&night.saved(), &["own commit"]);

    night.restore("1").exits(0);
    assert_eq!(git.rev("HEAD"), git.rev("main"));
    assert_eq!(git.sh("ls"), "link\nnew\nown.txt\nstaged.txt\ntool");
    assert_eq!(git.read("new/deep/-a b*"), "bin\0\r\n");
    git.sh("test -x tool; test -L link");
}

#[test]
fn a_version_that_is_only_staged_is_saved() {
    let night = after_blocked("echo only-staged > a.txt; git add a.txt; echo on-disk > a.txt");
    assert_mentions(&night.saved(), &["only-staged", "on-disk"]);
}

#[test]
fn files_and_folders_may_change_places() {
    let night = Night::new(&[
        "rm -r a.txt d; mkdir a.txt; echo in > a.txt/x; echo flat > d; echo BLOCKED: x",
    ]);
    night.git().commit("mkdir d; echo deep > d/y");
    night.run("--max-iterations 1").exits(1);
    night.assert_iterations(&["failed"]);
    night.restore("1").exits(0);
    assert_eq!(night.git().sh("cat a.txt/x d"), "in\nflat");
}

#[test]
fn a_link_out_of_the_tree_is_not_followed() {
    let night = Night::new(&[r#"rm -r d; ln -s "$OUT/precious" d; echo BLOCKED: x"#]);
    night.write("out/precious/y", "outside");
    night.git().commit("mkdir d; echo inside > d/y");
    night.run("--max-iterations 1").exits(1);
    night.assert_iterations(&["failed"]);
    assert_eq!(night.out("precious/y").unwrap(), "outside");
}

#[test]
fn an_edit_by_the_user_during_the_run_survives() {
    let night = Night::new(&[&format!(r#"touch "$OUT/working"; await edited; {BLOCK}"#)]);
    let running = night.spawn_until(night.start("--max-iterations 1"), "working");
    night.git().sh("echo mine >> a.txt; echo idea > todo.txt");
    night.release("edited");
    running.finish().exits(1).says(&["zzz restore"]);

    night.restore("1").exits(0);
    assert_eq!(night.git().sh("cat a.txt todo.txt"), "one\nmine\nidea");
}

#[test]
fn an_edit_hidden_from_git_status_is_never_destroyed() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let night = Night::new(&[BLOCK, FINISH]);
        night.git().sh(&format!("git update-index {flag} a.txt; echo local > a.txt"));
        night.run("").exits(0);
        assert_eq!(night.git().read("a.txt"), "local\n", "{flag}");
        assert_eq!(night.git().sh("git show HEAD:a.txt"), "one", "{flag}");
    }
}

#[test]
fn a_blocked_iteration_leaves_a_patch() {
    let night = after_blocked("echo two >> a.txt; echo new > new.txt");
    let patch = fs::read_to_string(night.record().dir.join("blocked-1.patch")).unwrap();
    assert_mentions(&patch, &["+two", "new.txt"]);
}

#[test]
fn saved_attempts_survive_garbage_collection() {
    let night = after_blocked("echo draft > draft.txt");
    night.git().sh("git reflog expire --expire=now --all; git gc -q --prune=now; git fsck");
    night.restore("1").exits(0);
    assert_eq!(night.git().read("draft.txt"), "draft\n");
}

#[test]
fn restore_takes_one_attempt_or_all_of_an_iteration() {
    let night = Night::new(&["echo $TURN > try$TURN; echo $TURN > a.txt; exit 1"]);
    night.run("--max-iterations 1 --hard-error-retries 1").exits(1);
    let git = night.git();

    night.restore("1.1").exits(0);
    assert_eq!(git.sh("ls; cat a.txt"), "a.txt\ntry1\n1");
    git.sh("git reset -q --hard; git clean -qfd");
    night.restore("1").exits(0);
    assert_eq!(git.sh("ls; cat a.txt"), "a.txt\ntry1\ntry2\n2");
}

#[test]
fn restore_keeps_later_commits() {
    let night = Night::new(&[BLOCK, WORK, FINISH]);
    night.run("").exits(0);
    night.restore("1").exits(0);
    assert_eq!(night.git().sh("ls"), "a.txt\ndraft.txt\nfile2.txt\nlast.txt");
}

#[test]
fn restore_leaves_markers_where_later_commits_conflict() {
    let night =
        Night::new(&["echo early > a.txt; echo BLOCKED: x", "echo late > a.txt; echo DONE: y"]);
    night.run("").exits(0);
    night.restore("1").exits(1).says(&["conflict", "a.txt"]);
    assert_mentions(&night.git().read("a.txt"), &["<<<<<<<", "early", "late"]);
}

#[test]
fn restore_refuses_a_dirty_tree_and_an_unknown_attempt() {
    let night = after_blocked("echo draft > a.txt");
    assert_ne!(night.restore("7").says(&["7"]).code, Some(0));
    night.git().sh("echo mine > a.txt");
    night.restore("1").exits(2).says(&["a.txt"]);
    assert_eq!(night.git().read("a.txt"), "mine\n");
}

#[test]
fn restore_does_not_overwrite_a_file_that_is_ignored_by_now() {
    let night = after_blocked("echo draft > local.conf");
    night.git().commit("echo local.conf >> .gitignore; echo mine > local.conf");
    night.restore("1");
    assert_eq!(night.git().read("local.conf"), "mine\n");
}

#[test]
fn a_nested_repository_is_kept_whole_and_comes_back() {
    let night = after_blocked(
        "git init -q vendor/dep; cd vendor/dep
        echo v1 > f; git add f; git commit -qm 'inner commit'; echo loose > g",
    );
    assert!(!night.git().has("vendor/dep"));
    assert!(night.record().dir.join("attempts/1.1").is_dir());

    night.restore("1").exits(0);
    assert_eq!(
        night.repo("repo/vendor/dep").sh("git log --format=%s; cat g"),
        "inner commit\nloose"
    );
}

#[test]
fn work_in_a_submodule_is_saved_there_and_comes_back() {
    let night =
        Night::new(&["cd lib; echo own > own.txt; git add own.txt; git commit -qm 'inner commit'
        echo edited > lib.txt; echo loose > new.txt; echo BLOCKED: x"]);
    let lib = night.add_submodule();
    night.run("--max-iterations 1").exits(1);

    let record = night.assert_iterations(&["failed"]);
    assert_mentions(&lib.reachable(&record.attempt("1.1")), &["inner commit", "edited", "loose"]);
    night.restore("1").exits(0);
    assert_eq!(lib.sh("cat own.txt lib.txt new.txt"), "own\nedited\nloose");
}

#[test]
fn a_read_only_folder_is_rolled_back() {
    let night = after_blocked("mkdir -p cache/mod; echo x > cache/mod/f; chmod -R a-w cache");
    assert!(!night.git().has("cache/mod/f"));
    night.repo("").sh("chmod -R u+w .");
}

#[test]
fn restore_copes_with_a_file_named_like_a_revision() {
    let night = after_blocked("echo draft > HEAD");
    night.restore("1").exits(0);
    assert_eq!(night.git().read("HEAD"), "draft\n");
}

#[test]
fn a_repository_made_in_a_tracked_folder_is_set_aside_and_the_user_s_own_stays() {
    let night = Night::new(&["git init -q new; echo BLOCKED: x", "echo x > x; echo 'DONE: ok'"]);
    night.git().commit("mkdir new mine; echo a > new/a; echo a > mine/a");
    night.git().sh("git init -q mine");
    night.run("").exits(0);

    let record = night.assert_iterations(&["failed", "committed"]);
    assert!(night.git().has("mine/.git/HEAD") && night.git().has("new/a"));
    assert!(!night.git().has("new/.git"));
    assert!(record.dir.join("attempts/1.1/new/.git/HEAD").exists());
}
