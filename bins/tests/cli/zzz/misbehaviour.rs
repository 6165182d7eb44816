//! Whatever the agent does with git, the run's branch gets one clean commit or none.

use super::fixture::{BLOCK, FINISH, Night, WORK};
use crate::support::assert_mentions;

/// Leaves HEAD and the branch `side` with conflicting commits.
const DIVERGE: &str = "git branch side; echo ours > a.txt; git commit -qam ours
    git checkout -q side; echo theirs > a.txt; git commit -qam theirs; git checkout -q -";

/// Asserts that a second iteration doing `mischief` is refused after its repair turns, and that
/// the third starts from the first one's commit.
#[track_caller]
fn assert_refused(mischief: &str) -> Night {
    let mischief = format!("{{ {mischief}\n}} >&2; echo 'DONE: trust me'");
    let night = Night::new(&[WORK, &mischief, "echo as is", "echo as is", FINISH]);
    let main = night.git().rev("main");
    night.run("").exits(0);

    night.assert_iterations(&["committed", "reset", "committed"]);
    assert_eq!(night.git().sh("git diff --name-only main"), "file1.txt\nlast.txt");
    assert_eq!(night.git().rev("main"), main);
    night
}

#[test]
fn its_own_commits_fold_into_one() {
    let night = Night::new(&[
        "for n in 1 2; do echo draft$n > f; git add f; git commit -qm \"own $n\"; done
        echo loose > g; echo 'DONE: folded'",
    ]);
    night.run("").exits(0);

    let record = night.assert_iterations(&["committed"]);
    assert_eq!(night.git().sh("git show HEAD:f HEAD:g"), "draft2\nloose");
    assert_mentions(&night.git().reachable(&record.attempt("1.commits")), &["own 1", "draft1"]);
}

#[test]
fn commits_that_cancel_out_are_a_noop() {
    let night = Night::new(&[
        "echo tried > f; git add f; git commit -qm try; git revert --no-edit HEAD >&2; echo undone",
        FINISH,
    ]);
    night.run("").exits(0);
    night.assert_iterations(&["noop", "committed"]);
    assert_mentions(&night.saved(), &["tried"]);
}

#[test]
fn work_on_another_branch_lands_on_the_run_s_branch() {
    for switch in ["git checkout -qb side", "git checkout -q --detach"] {
        let night = Night::new(&[
            WORK,
            &format!(
                r#"{switch}; echo x > x; git add x; git commit -qm own
                git rev-parse HEAD > "$OUT/own"; echo y > y; echo 'DONE: ok'"#
            ),
        ]);
        night.run("").exits(0);

        night.assert_iterations(&["committed"; 2]);
        assert_eq!(night.git().sh("git diff --name-only HEAD~"), "x\ny");
        if switch.ends_with("side") {
            assert_eq!(night.git().rev("side"), night.out("own").unwrap().trim());
        }
    }
}

#[test]
fn main_is_not_moved_when_the_agent_switches_to_it() {
    for ending in ["echo 'feat: x'", "echo 'BLOCKED: x'"] {
        let night = Night::new(&[&format!("git checkout -q main; echo x > x; {ending}"), FINISH]);
        let main = night.git().rev("main");
        night.run("").exits(0);
        night.assert_in_order();
        assert_eq!(night.git().rev("main"), main);
    }
}

#[test]
fn the_run_s_branch_comes_back_if_the_agent_deletes_it() {
    let night = Night::new(&[
        WORK,
        "git checkout -q main; git branch -qD zzz/$ZZZ_RUN; echo 'BLOCKED: lost'",
        FINISH,
    ]);
    night.run("").exits(0);
    night.assert_iterations(&["committed", "failed", "committed"]);
}

#[test]
fn commits_left_on_the_run_s_branch_are_saved_when_the_agent_walks_away() {
    for ending in ["echo 'feat: x'", "echo 'BLOCKED: x'"] {
        let work =
            "echo precious > p; git add p; git commit -qm own; git checkout -q main; touch x";
        let night = Night::new(&[&format!("{work}; {ending}"), FINISH]);
        night.run("").exits(0);
        night.assert_in_order();
        assert_mentions(&night.git().reachable("--all"), &["precious"]);
    }
}

#[test]
fn amending_the_last_good_commit_does_not_rewrite_it() {
    let night = Night::new(&[
        WORK,
        r#"git rev-parse HEAD > "$OUT/good"; echo amended > x; git add x; git commit -q --amend -m own"#,
        FINISH,
    ]);
    night.run("").exits(0);
    assert_eq!(night.assert_in_order().commits()[0], night.out("good").unwrap().trim());
    assert_mentions(&night.git().reachable("--all"), &["amended"]);
}

#[test]
fn going_behind_the_last_good_commit_is_refused() {
    assert_refused("git reset -q --hard HEAD~; echo x > x");
    assert_refused("git checkout -q main; echo x > x");
}

#[test]
fn an_orphan_branch_does_not_become_the_deletion_of_every_file() {
    assert_refused("git switch --orphan pages; echo x > index.html");
}

#[test]
fn a_half_done_merge_is_refused() {
    let night = assert_refused(&format!("{DIVERGE}; git merge side"));
    assert_mentions(&night.prompt(3), &["merge"]);
    assert_mentions(&night.saved(), &["ours\n", "<<<<<<<"]);
}

#[test]
fn a_half_done_rebase_is_refused() {
    let night = assert_refused(&format!("{DIVERGE}; git rebase side"));
    assert_mentions(&night.saved(), &["\n\nours\n"]);
}

#[test]
fn a_half_done_rebase_of_another_branch_leaves_that_branch_alone() {
    let night = assert_refused(&format!("{DIVERGE}; git rebase --apply HEAD side"));
    assert_eq!(night.git().sh("git log -1 --format=%s side"), "theirs");
}

#[test]
fn a_half_done_cherry_pick_is_refused() {
    assert_refused(&format!("{DIVERGE}; git cherry-pick side main"));
}

#[test]
fn conflict_markers_are_refused_even_once_committed() {
    let night = assert_refused(&format!("{DIVERGE}; git merge side; git commit -qam merged"));
    assert_mentions(&night.prompt(3), &["a.txt"]);
}

#[test]
fn text_that_only_resembles_a_conflict_is_committed() {
    let night = Night::new(&[
        r"printf 'Title\n=======\n' > README.rst; echo more >> merge.fixture; echo 'DONE: ok'",
    ]);
    night.git().commit(r"printf '<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n' > merge.fixture");
    night.run("").exits(0);
    night.assert_iterations(&["committed"]);
}

#[test]
fn a_nested_repository_never_becomes_a_gitlink() {
    let with_commit = "git init -q dep; echo x > dep/x; git -C dep add x; git -C dep commit -qm x";
    assert_refused("git init -q dep; echo x > dep/x");
    assert_refused(with_commit);
    assert_refused(&format!("{with_commit}; git add dep; git commit -qm own"));
}

#[test]
fn a_submodule_that_is_dirty_or_unpublished_is_refused() {
    for mischief in
        ["echo edited > lib/lib.txt", "cd lib; echo edited > lib.txt; git commit -qam own"]
    {
        let night = Night::new(&[mischief, "echo as is", "echo as is", FINISH]);
        let lib = night.add_submodule();
        night.run("").exits(0);

        night.assert_iterations(&["reset", "committed"]);
        assert_eq!(lib.read("lib.txt"), "lib\n");
        assert_mentions(&lib.reachable("--glob=refs/zzz/*"), &["edited"]);
    }
}

#[test]
fn a_lock_left_by_the_agent_s_git_does_not_stop_the_night() {
    let night = Night::new(&[&format!("touch .git/index.lock; {WORK}"), FINISH]);
    night.run("").exits(0);
    night.assert_in_order();
    assert_mentions(&night.git().reachable("--all"), &["work 1"]);
}

#[test]
fn the_user_s_stash_is_left_alone() {
    let night = Night::new(&[BLOCK, FINISH]);
    night.git().sh("echo stashed > a.txt; git stash -q");
    let stash = night.git().sh("git stash list --format=%H");
    night.run("").exits(0);
    assert_eq!(night.git().sh("git stash list --format=%H"), stash);
}
