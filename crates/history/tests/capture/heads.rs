//! Commands that run git.

use crate::support::{CROWD, Scene};

const NOTHING: [&str; 0] = [];

/// On `main`, beside a branch `other` that edits `a`, removes `b` and adds `c`.
fn branches(setup: &str) -> Scene {
    let scene = Scene::repository(&format!("{setup}; echo a > a; echo b > b; echo s > same"));
    scene.sh("git switch -qc other; echo A > a; rm b; echo c > c; git add -A; git commit -qm other; git switch -q main");
    scene
}

#[test]
fn a_switch_is_no_edit_however_git_converts_files() {
    let filter = "git config filter.f.clean 'tr z a'; git config filter.f.smudge 'tr a z'; echo 'a filter=f' > .gitattributes";
    for setup in ["true", CROWD, "git config core.autocrlf true", filter] {
        let scene = branches(setup);
        assert_eq!(scene.run("git switch -q other"), NOTHING, "{setup}");
        assert_eq!(scene.run("git switch -q main"), NOTHING, "{setup}");
    }
}

#[test]
fn a_pull_is_no_edit() {
    for how in ["--no-rebase --no-edit", "--rebase"] {
        let scene = branches("true");
        scene.sh("echo own > own; git add own; git commit -qm own");
        assert_eq!(scene.run(&format!("git pull -q {how} . other")), NOTHING);
    }
    assert_eq!(branches("true").run("git pull -q . other"), NOTHING);
}

#[test]
fn of_a_merge_that_stops_only_the_conflict_is_recorded() {
    let scene = branches("true");
    scene.sh("echo mine > a; git commit -qam mine");
    let changes = scene.run("! git merge -q other");
    assert!(matches!(&changes[..], [one] if one.starts_with("a: mine > <<<")), "{changes:?}");
    scene.sh("echo resolved > a");
    assert_eq!(scene.run("git merge --abort"), ["a: resolved > mine"]);
}

#[test]
fn an_edit_after_a_switch_starts_from_the_new_branch() {
    let changes = branches("true").run("git switch -q other; echo edited > a; echo S > same");
    assert_eq!(changes, ["a: A > edited", "same: s > S"]);
}

#[test]
fn an_edit_after_a_soft_reset_starts_from_what_was_there() {
    assert_eq!(
        branches("true").run("git reset -q --soft other; echo edited > a"),
        ["a: a > edited"]
    );
}

#[test]
fn uncommitted_work_that_git_destroys_comes_back() {
    let clean = "git clean -qf";
    for script in [
        "git checkout -q .",
        "git reset -q --hard",
        "git reset -q --hard other",
        "git checkout -qf other",
        "git stash -qu",
    ] {
        let scene = branches(CROWD);
        scene.sh("echo work > a; echo notes > notes");
        let changes = scene.run(&format!("{script}; {clean}"));
        assert_eq!(changes.len(), 2, "{script}: {changes:?}");
        scene.undo();
        assert_eq!(scene.sh("cat a notes"), "work\nnotes\n", "{script}");
    }
}

#[test]
fn an_edit_that_the_command_commits_is_superseded() {
    for setup in ["true", "git config core.logAllRefUpdates false"] {
        let changes = branches(setup)
            .run("echo x > a; rm b; echo n > n; git add -A; git commit -qm x; echo S > same");
        assert_eq!(
            changes,
            ["a: a > x superseded", "b: b > - superseded", "n: - > n superseded", "same: s > S"]
        );
    }
}

#[test]
fn only_what_follows_the_commit_can_be_undone() {
    let scene = branches("true");
    assert_eq!(
        scene.run("echo x > a; git commit -qam x; echo y > a"),
        ["a: a > x superseded", "a: x > y"]
    );
    scene.store().undo(&Default::default()).unwrap();
    assert_eq!(scene.sh("git status --short"), "");
}

#[test]
fn a_pull_and_a_commit_in_one_command_are_told_apart() {
    assert_eq!(
        branches("true").run("git pull -q . other; echo S > same; git commit -qam x"),
        ["same: s > S superseded"]
    );
}

#[test]
fn a_first_commit_supersedes_too() {
    let changes = Scene::folder("echo old > old")
        .run("git init -q; echo n > n; git add -A; git commit -qm x");
    assert_eq!(changes, ["n: - > n superseded"]);
}

#[test]
fn a_clone_a_new_work_tree_and_a_nested_switch_are_no_edits() {
    let scene = branches("true");
    assert_eq!(scene.run("git clone -q . clone; git worktree add -q linked other"), NOTHING);
    assert_eq!(
        scene.run("git -C clone switch -q other; echo S > clone/same"),
        ["clone/same: s > S"]
    );
    scene.undo();
}

#[test]
fn a_reftable_repository_is_read() {
    let scene = Scene::folder("git init -q --ref-format=reftable || true");
    if !scene.path(".git/reftable").exists() {
        return eprintln!("not checked: this git has no reftable");
    }
    scene.sh(&format!("{CROWD}; echo a > a; git add -A; git commit -qm first; git branch old"));
    assert_eq!(scene.run("echo A > a; git commit -qam x"), ["a: a > A superseded"]);
    assert_eq!(scene.run("git switch -q old"), NOTHING);
    assert!(scene.count("blobs") < 10);
}
