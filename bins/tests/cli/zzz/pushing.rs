//! `--push` sends the run's branch and nothing else, and never with force.

use serde_json::json;

use super::fixture::{BLOCK, FINISH, Night, WORK};

#[test]
fn nothing_is_pushed_unless_asked() {
    let night = Night::new(&[FINISH]);
    let remote = night.add_remote();
    night.run("").exits(0);
    assert_eq!(remote.refs(""), ["refs/heads/main"]);
}

#[test]
fn only_the_run_s_branch_is_pushed_whatever_git_is_set_to() {
    for setting in [
        "push.default matching",
        "push.followTags true",
        "remote.origin.mirror true",
        "remote.origin.push '+refs/*:refs/*'",
        "remote.origin.push 'refs/heads/zzz/*:refs/heads/main-*'",
    ] {
        let night = Night::new(&[BLOCK, &format!("git tag -am own own; {FINISH}")]);
        let (git, remote) = (night.git(), night.add_remote());
        let published = remote.rev("main");
        git.commit(&format!("git config {setting}; git tag -am v1 v1; echo private > private.txt"));
        night.run("--push").exits(0);

        let record = night.assert_iterations(&["failed", "committed"]);
        let branch = format!("refs/heads/{}", record.branch);
        assert_eq!(remote.refs(""), ["refs/heads/main", &branch], "{setting}");
        assert_eq!(remote.rev("main"), published, "{setting}");
        assert_eq!(remote.rev(&branch), git.rev("HEAD"));
        assert_eq!(record.meta["pushed_commits"], record.meta["commits"]);
    }
}

#[test]
fn a_branch_that_tracks_main_is_pushed_under_its_own_name() {
    let night = Night::new(&[FINISH]);
    let remote = night.add_remote();
    let published = remote.rev("main");
    night.git().sh("git config push.default upstream; git checkout -qb topic --track origin/main");
    night.run("--push --current-branch").exits(0);
    assert_eq!(remote.rev("main"), published);
    assert_eq!(remote.rev("topic"), night.git().rev("HEAD"));
}

#[test]
fn a_colleague_s_commit_is_never_overwritten() {
    let night = Night::new(&[FINISH]);
    let remote = night.add_remote();
    let colleague = night.repo("colleague");
    colleague.commit("git clone -q ../remote.git .; echo theirs > theirs.txt");
    colleague.sh("git push -q");
    night.git().sh("git config remote.origin.push '+refs/heads/*:refs/heads/*'; git fetch -q");

    night.run("--push --current-branch").says(&["push"]);
    assert_eq!(remote.rev("main"), colleague.rev("HEAD"));
    assert_eq!(night.assert_iterations(&["committed"]).meta["push_failed_iters"], json!([1]));
}

#[test]
fn a_failed_push_costs_no_work_and_the_next_one_catches_up() {
    let night = Night::new(&[WORK, FINISH]);
    let remote = night.add_remote();
    night.git().hook("pre-push", "[ -e last.txt ] || { echo 'remote is down' >&2; exit 1; }");
    night.run("--push").exits(0).says(&["remote is down"]);

    let record = night.assert_iterations(&["committed"; 2]);
    assert_eq!(record.meta["push_failed_iters"], json!([1]));
    assert_eq!(remote.rev(&record.branch), night.git().rev("HEAD"));
}

#[test]
fn a_push_that_hangs_is_ended_and_the_summary_says_so() {
    let night = Night::new(&[FINISH]);
    night.add_remote();
    night.script("remote.git/hooks/pre-receive", "hang push");
    let output = night.run("--push --timeout 2s");

    assert!(output.stdout.to_lowercase().contains("push"), "{output}");
    assert!(!night.still_hangs("push"));
    assert_eq!(night.assert_iterations(&["committed"]).meta["push_failed_iters"], json!([1]));
}

#[test]
fn a_push_cannot_ask_for_a_password() {
    let night = Night::new(&[FINISH]);
    night.add_remote();
    night.stand_in("askpass", r#"touch "$OUT/asked"; echo guess"#);
    night
        .git()
        .hook("pre-push", r"printf 'protocol=https\nhost=example.invalid\n' | git credential fill");
    let askpass = night.path("bin/askpass");
    night.start("--push").env("GIT_ASKPASS", &askpass).env("SSH_ASKPASS", &askpass).run();

    night.assert_iterations(&["committed"]);
    assert_eq!(night.out("asked"), None);
}

#[test]
fn push_without_a_remote_is_refused_before_the_night_is_spent() {
    let night = Night::new(&[FINISH]);
    night.run("--push").exits(2).says(&["remote"]);
    assert_eq!(night.turns(), 0);
}

#[test]
fn commits_that_the_agent_pulls_are_not_rewritten() {
    let night = Night::new(&[&format!("git pull -q; {FINISH}")]);
    let remote = night.add_remote();
    let colleague = night.repo("colleague");
    colleague.commit("git clone -q ../remote.git .; echo theirs > theirs.txt");
    colleague.sh("git push -q");

    night.run("--push --current-branch").exits(0);
    assert_eq!(night.git().rev("HEAD~"), colleague.rev("HEAD"));
    assert_eq!(remote.rev("main"), night.git().rev("HEAD"));
}
