//! Reviewing, landing and pruning.

use super::fixture::{BLOCK, FINISH, Night, WORK};

fn finished(flags: &str) -> Night {
    let night = Night::new(&[WORK, BLOCK, WORK, FINISH]);
    night.run(flags).exits(0);
    night
}

#[test]
fn every_form_of_show_has_the_steps_and_keeps_agent_text_as_text() {
    let night = Night::new(&[
        "echo '</pre><script>x' > f; echo 'fix: \"<img src=x> | @team'",
        BLOCK,
        FINISH,
    ]);
    night.run("--check true").exits(0);
    let show = |flags: &str| night.zzz(&format!("show {flags}")).run().exits(0);
    show("").says(&["completed", "1 file +1", "passed", "no database", "zzz restore"]);
    for form in ["--html", "--markdown"] {
        let page = show(form).says(&["&lt;img src=x&gt;", "no database"]).stdout;
        assert!(!page.contains("<img") && !page.contains("<script"), "{page}");
    }
    show("--html").says(&["+&lt;/pre&gt;&lt;script&gt;x"]);
    show("--markdown").says(&[r"\| @&#8203;team"]);
}

#[test]
fn landing_rebases_drops_and_leaves_you_on_the_base() {
    let night = finished("");
    night.git().commit("git switch -q main; echo new > new.txt");
    night.git().sh("git switch -q -");
    night.zzz("land --drop 2").run().exits(2).says(&["iteration 2"]);
    night.zzz("land --drop 3").run().exits(0).says(&["2 commits"]);
    assert_eq!(night.git().branch(), "main");
    assert_eq!(
        night.git().files("main"),
        [".gitignore", "a.txt", "file1.txt", "last.txt", "new.txt"]
    );
    night.git().assert_clean();
    assert!(night.saved().contains("work 3"));
    night.zzz("land").run().exits(2).says(&["nothing to land"]);
}

#[test]
fn a_worktree_run_lands_squashed_beside_uncommitted_work() {
    let night = finished("--worktree");
    let base = night.git().rev("main");
    night.git().sh("echo mine >> a.txt");
    night.zzz("land --squash").run().exits(0);
    assert_eq!(night.git().rev("main~"), base);
    assert!(night.git().has("last.txt") && night.git().read("a.txt").contains("mine"));
}

#[test]
fn a_conflict_or_a_failed_check_changes_nothing() {
    for (on_main, words) in
        [("file3.txt", ["iteration 3", "file3.txt"]), ("poison", ["check", "failed"])]
    {
        let night = Night::new(&[WORK, BLOCK, WORK, FINISH]);
        night.start("--check").arg("touch litter; test ! -e poison").run().exits(0);
        night.git().commit(&format!("git switch -q main; echo other > {on_main}"));
        let state = || night.git().sh("git for-each-ref refs/heads; git status; ls");
        let before = state();
        night.zzz("land").run().exits(1).says(&words);
        assert_eq!(state(), before);
    }
}

#[test]
fn pruning_keeps_a_branch_until_it_is_merged() {
    for is_landed in [false, true] {
        let night = finished("--worktree");
        let record = night.record();
        if is_landed {
            night.zzz("land").run().exits(0);
        }
        night.zzz("prune").run().exits(0).says(&["nothing"]);
        night.zzz("prune --keep 0 --older-than 0 --dry-run").run().exits(0).says(&[&record.id]);
        assert!(record.dir.exists());
        night.zzz("prune --keep 0 --older-than 0").run().exits(0);
        assert!(!record.dir.exists() && night.git().refs("refs/zzz").is_empty());
        assert_eq!(night.git().refs("refs/heads/zzz").is_empty(), is_landed);
    }
}

#[test]
fn each_diff_of_a_page_is_its_own_iteration_s_and_is_capped() {
    let night = Night::new(&[WORK, "seq 400000 > big; echo 'feat: big'", WORK, FINISH]);
    assert!(night.admit("seq"));
    night.run("").exits(0);
    let page = night.zzz("show --html").run().exits(0).stdout;
    let steps: Vec<_> = page.split("<details>").skip(1).collect();
    for (step, line) in steps.iter().zip(["+work 1", "bytes left out", "+work 3", "+last"]) {
        assert!(step.contains(line) && step.matches("diff --git").count() == 1, "{step:.500}");
    }
    assert!(steps.len() == 4 && page.len() < 1_000_000);
}

#[test]
fn pruning_removes_the_worktree_of_a_run_that_was_killed_while_starting() {
    let night = Night::new(&[FINISH]);
    night.git().hook("post-checkout", "hang hook");
    let running = night.spawn_until(night.start("--worktree"), "hook");
    night.zzz("prune --crashed-older-than 0").run().exits(0).says(&["nothing"]);
    running.signal(rustix::process::Signal::KILL);
    running.finish();
    night.wait_for_end_of("hook");

    night.zzz("prune").run().exits(0).says(&["nothing"]);
    night.zzz("prune --crashed-older-than 0").run().exits(0).says(&["removed"]);
    assert!(night.run_dirs().is_empty());
    assert_eq!(night.git().lines("git worktree list").len(), 1);
}
