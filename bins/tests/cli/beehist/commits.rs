//! What is committed is git's to undo. What git destroys is ours to bring back.

use serde_json::json;

use super::Desk;

#[test]
fn a_committed_change_is_refused_and_superseded() {
    for (agent, user) in [
        ("echo x > a", "git commit -qam x"),
        ("echo x > a; git commit -qam x", ":"),
        ("rm a; echo x > c", "git add -A; git commit -qm x"),
        ("echo x > a", "git commit -qam x; echo y > b; git commit -qam y"),
    ] {
        let desk = Desk::new();
        desk.agent(agent);
        desk.user(user);
        desk.refuses("undo 1", &["commit"]);
        desk.git().assert_clean();
        assert_eq!(desk.json("log")[0]["status"], "superseded", "{agent}; {user}");
    }
}

#[test]
fn the_uncommitted_part_of_a_revision_is_still_undone() {
    let desk = Desk::new();
    desk.agent("echo x > a; echo x > b; git commit -qm x a");
    desk.beehist("undo").run().says(&["commit"]);
    assert_eq!(desk.user("cat a b"), "x\nb");
}

#[test]
fn a_commit_is_seen_through_line_ending_conversion() {
    let desk = Desk::new();
    desk.git().commit("echo '* text=auto' > .gitattributes");
    desk.agent(r"printf 'x\r\n' > a");
    desk.user("git commit -qam x");
    desk.refuses("undo", &["commit"]);
    assert_eq!(desk.read("a"), "x\r\n");
}

#[test]
fn uncommitted_work_that_git_destroyed_comes_back() {
    for command in [
        "git checkout .; git clean -qfd",
        "git reset -q --hard; git clean -qfdx",
        "git reset -q --hard HEAD~; git clean -qfd",
        "git stash -qu; git stash drop -q",
        "git checkout -qf -b other HEAD~; git clean -qfd",
    ] {
        let desk = Desk::new();
        desk.git().commit("echo second > a; echo second > b");
        desk.user("echo mine > a; mkdir notes; echo todo > notes/new");
        desk.agent(command);
        let head = desk.git().rev("HEAD");
        desk.ok("undo");
        assert_eq!(desk.user("cat a notes/new"), "mine\ntodo", "{command}");
        assert_eq!(desk.git().rev("HEAD"), head);
    }
}

#[test]
fn a_switch_or_a_pull_is_not_the_agent_s_edit() {
    for command in ["git checkout -q other", "git pull -q . other"] {
        let desk = Desk::new();
        desk.user("git checkout -qb other");
        desk.git().commit("rm a; for n in 1 2 3 4 5 6 7 8 9; do echo $n > file$n; done");
        desk.user("git checkout -q main; echo mine > b");
        desk.agent(&format!("{command}; echo x > file1"));
        assert_eq!(desk.recorded(), json!([["file1"]]), "{command}");
        desk.ok("undo");
        assert_eq!(desk.user("cat file1 b"), "1\nmine", "{command}");
    }
}

#[test]
fn a_repository_without_a_commit_and_a_linked_work_tree_are_recorded() {
    let desk = Desk::without_git();
    desk.user("git init -q");
    desk.agent("rm a");
    desk.ok("undo");
    desk.git().commit(":");
    desk.user("git worktree add -q ../linked");
    desk.ok("-C ../linked run -- rm a b");
    desk.ok("-C ../linked undo");
    assert_eq!(desk.user("cat ../linked/a ../linked/b"), "a\nb");
    assert_eq!(desk.recorded(), json!([["a"]]));
}

#[test]
fn content_that_went_with_the_repository_is_reported_and_never_faked() {
    let desk = Desk::new();
    desk.agent("rm -rf .git a");
    let undo = desk.beehist("undo").run();
    match desk.git().has("a") {
        true => assert_eq!(desk.read("a"), "a\n"),
        false => drop(undo.exits(1).says(&["not recoverable"])),
    }
}

#[test]
fn a_bare_undo_after_a_command_that_committed_is_refused_and_takes_nothing_older() {
    let desk = Desk::new();
    desk.agent("echo wanted > b");
    desk.agent("echo x > a; git commit -qm x a");
    desk.refuses("undo", &["committed"]);
    assert_eq!(desk.user("cat a b"), "x\nwanted");
}
