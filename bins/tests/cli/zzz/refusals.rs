//! What is refused before any agent call, with the remedy.

use super::fixture::{FINISH, HANG, Night, OBJECTIVE};
use crate::support::{Output, Program};

/// Asserts that `zzz` refuses, having called no agent and made no run or ref.
#[track_caller]
fn refused(night: &Night, zzz: Program) -> Output {
    let refs = || night.git().try_sh("git for-each-ref; git status --porcelain --branch").stdout;
    let before = refs();
    let mut output = zzz.run().exits(2);
    assert_eq!(output.stdout, "");
    assert_eq!(night.turns(), 0);
    assert!(night.run_dirs().is_empty());
    assert_eq!(refs(), before);
    output.stderr = output.stderr.replace(night.root().to_str().unwrap(), "$SANDBOX");
    output
}

#[track_caller]
fn refused_after(setup: &str, flags: &str) -> Output {
    let night = Night::new(&[FINISH]);
    night.git().sh(setup);
    refused(&night, night.start(flags))
}

#[test]
fn not_a_repository() {
    insta::assert_snapshot!(refused_after("rm -rf .git", "").says(&["git init"]));
}

#[test]
fn a_bare_repository() {
    refused_after("rm -rf .git; git init -q --bare", "").says(&["work tree"]);
}

#[test]
fn a_dirty_tree() {
    let output = refused_after("echo two > a.txt; touch new.txt", "");
    insta::assert_snapshot!(output.says(&["a.txt", "new.txt", "stash"]));
}

#[test]
fn a_dirty_tree_that_git_status_is_set_to_hide() {
    refused_after("git config status.showUntrackedFiles no; touch new.txt", "").says(&["new.txt"]);

    let night = Night::new(&[FINISH]);
    night.add_submodule().sh("echo edited > lib.txt");
    night.git().sh("git config submodule.lib.ignore all");
    refused(&night, night.start("")).says(&["lib"]);
}

#[test]
fn a_merge_of_the_user_s_that_is_under_way() {
    let setup = "git checkout -qb side; git commit -q --allow-empty -m side; git checkout -q main
        git merge -q --no-ff --no-commit side";
    refused_after(setup, "").says(&["merge"]);
}

#[test]
fn no_commit_yet() {
    insta::assert_snapshot!(
        refused_after("rm -rf .git .gitignore a.txt; git init -q", "").says(&["commit"])
    );
}

#[test]
fn no_git_identity() {
    let setup = "git config --global --remove-section user; git config user.useConfigOnly true";
    insta::assert_snapshot!(refused_after(setup, "").says(&["user.name", "user.email"]));
}

#[test]
fn no_git() {
    let night = Night::new(&[FINISH]);
    refused(&night, night.start("").env("PATH", night.path("home"))).says(&["git", "install"]);
}

#[test]
fn no_agent() {
    let night = Night::new(&[FINISH]);
    refused(&night, night.zzz("--agent codex").arg(OBJECTIVE)).says(&["codex", "install"]);
    insta::assert_snapshot!(refused(&night, night.zzz("").arg(OBJECTIVE)).says(&["--agent-cmd"]));
}

#[test]
fn a_detached_head_with_current_branch() {
    let output = refused_after("git checkout -q --detach", "--current-branch");
    insta::assert_snapshot!(output.says(&["detached"]));
}

#[test]
fn a_second_run_in_the_same_work_tree() {
    let night = Night::new(&["hang agent"]);
    let _first = night.spawn_until(night.start(""), "agent");
    let id = night.record().id;
    night.run("").exits(2).says(&[&id]);
    night.zzz("resume").run().exits(2).says(&[&id]);
    night.start("").env("BEE_HOME", night.path("another-home")).run().exits(2);
    assert_eq!(night.turns(), 1);
    assert!(night.still_hangs("agent"));
}

#[test]
fn runs_in_their_own_worktrees_go_side_by_side() {
    let night = Night::new(&[HANG, FINISH]);
    let _first = night.spawn_until(night.start("--worktree"), "agent");
    night.run("--worktree").exits(0);
    assert!(night.still_hangs("agent"));
}

#[test]
fn a_mistyped_subcommand() {
    let night = Night::new(&[FINISH]);
    night.install_agent("claude", &[FINISH]);
    for words in ["lst", "restor", "status", "List", "resum 20260518-a1b2c3d4"] {
        refused(&night, night.zzz(words));
    }
    insta::assert_snapshot!(refused(&night, night.zzz("resum")).says(&["resume"]));
}

#[test]
fn a_missing_or_empty_objective() {
    let night = Night::new(&[FINISH]);
    let zzz = || night.zzz("--agent-cmd agent");
    refused(&night, zzz()).says(&["objective"]);
    refused(&night, zzz().arg(" ")).says(&["objective"]);
    refused(&night, zzz().arg("-").input("\n")).says(&["objective"]);
    refused(&night, zzz().words("--prompt-file missing.md")).says(&["missing.md"]);
}

#[test]
fn flags_that_make_no_sense() {
    let night = Night::new(&[FINISH]);
    for (flags, word) in [
        ("--worktree --current-branch", "--worktree"),
        ("--agent claude", "--agent"),
        ("--for soon", "soon"),
        ("--until 25:00", "25:00"),
        ("--max-iterations many", "many"),
        ("--protect a[", "a["),
        ("--max-tokens 1000", "--max-tokens"),
        ("--max-cost 5", "--max-cost"),
        ("-C nowhere", "nowhere"),
    ] {
        refused(&night, night.start(flags)).says(&[word]);
    }
}

#[test]
fn a_cost_cap_for_an_agent_that_reports_no_cost() {
    for agent in ["codex", "gemini"] {
        let night = Night::new(&[]);
        night.install_agent(agent, &[FINISH]);
        refused(&night, night.zzz("--max-cost 5").arg(OBJECTIVE)).says(&[agent, "--max-cost"]);
    }
}

#[test]
fn a_branch_that_is_in_the_way_of_the_run_s() {
    refused_after("git branch zzz", "").says(&["branch", "hint"]);
}

#[test]
fn every_kind_of_uncommitted_change_is_refused() {
    for change in [
        "echo two > a.txt",
        "rm a.txt",
        "chmod +x a.txt",
        "rm a.txt; mkdir a.txt",
        "echo two > 'odd[1]'",
        "echo two > a.txt; git add a.txt; echo one > a.txt",
        "git rm -q --cached a.txt; echo a.txt > .git/info/exclude",
        "echo new > new; git add -N new",
        "mkdir -p deep/er; echo new > deep/er/new",
        "git init -q inner",
    ] {
        let night = Night::new(&[FINISH]);
        night.git().commit("echo one > 'odd[1]'; touch -t 202001010000 a.txt .gitignore odd*");
        night.git().sh(change);
        let before = night.git().sh("git status -sb");
        night.run("").exits(2).says(&["dirty"]);
        assert_eq!(night.git().sh("git status -sb"), before);
        assert!(night.run_dirs().is_empty(), "after `{change}`");
    }
}
