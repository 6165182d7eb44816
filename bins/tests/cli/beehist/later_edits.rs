//! Undo takes back the agent's work, and nobody else's.

use serde_json::json;

use super::{Desk, bash, edit};

#[test]
fn undo_and_redo_go_back_and_forth_with_or_without_git() {
    for desk in [Desk::new(), Desk::without_git()] {
        desk.agent("echo x > a; rm b; mkdir -p new/deep; echo c > new/deep/c");
        for _ in 0..2 {
            desk.ok("undo");
            assert_eq!(desk.user("ls; cat a b"), "a\nb\na\nb");
            desk.ok("redo");
            assert_eq!(desk.user("ls; cat a new/deep/c"), "a\nnew\nx\nc");
        }
        desk.refuses("redo", &["nothing to redo"]);
    }
}

#[test]
fn the_index_the_refs_and_other_files_are_left_alone() {
    let desk = Desk::new();
    desk.user("echo staged > b; git add b");
    desk.agent("echo x > a; git add a; mkdir new; echo c > new/c");
    desk.user("echo mine > new/mine; echo later > b");
    let git = || desk.user("git hash-object .git/index; git for-each-ref; git count-objects");
    let before = git();
    for command in ["undo", "redo", "undo"] {
        desk.ok(command);
        assert_eq!(git(), before);
    }
    assert_eq!(desk.user("cat a b new/*"), "a\nlater\nmine");
}

#[test]
fn a_dry_run_tells_the_same_and_changes_nothing() {
    let desk = Desk::new();
    desk.agent("echo x > a; echo x > b");
    desk.user("echo mine > b");
    let planned = desk.json("undo --dry-run");
    desk.refuses("undo --dry-run", &["would", "b"]);
    assert_eq!(desk.user("cat a b"), "x\nmine");
    assert_eq!(desk.json("audit").len(), 0);
    assert_eq!(desk.json("undo")[0]["files"], planned[0]["files"]);
}

#[test]
fn a_file_edited_since_is_named_and_kept_while_the_rest_is_restored() {
    let desk = Desk::new();
    desk.agent("echo x > a; echo x > b; echo x > created");
    desk.user("echo mine >> b; echo mine >> created");
    desk.refuses("undo", &["skipped", "created", "since", "--merge"]);
    assert_eq!(desk.user("cat a b created"), "a\nx\nmine\nx\nmine");
}

#[test]
fn a_file_recreated_or_deleted_since_stays_so() {
    let desk = Desk::new();
    desk.agent("rm a; echo x > b");
    desk.user(": > a; rm b");
    desk.refuses("undo", &["skipped"]);
    desk.refuses("undo --merge", &["skipped"]);
    assert_eq!(desk.user("ls; cat a"), "a");
}

#[test]
fn redo_keeps_what_the_user_wrote_after_the_undo() {
    let desk = Desk::new();
    desk.agent("echo x > a");
    desk.ok("undo");
    desk.user("echo mine > a");
    desk.refuses("redo", &["skipped"]);
    assert_eq!(desk.read("a"), "mine\n");
}

#[test]
fn an_edit_between_two_revisions_survives() {
    let desk = Desk::new();
    desk.agent("echo one >> a");
    desk.user("echo mine >> a");
    desk.agent("echo two >> a");
    desk.ok("undo");
    desk.refuses("undo", &["skipped"]);
    assert_eq!(desk.read("a"), "a\none\nmine\n");
}

#[test]
fn an_edit_between_two_calls_of_one_turn_survives() {
    let desk = Desk::new();
    desk.git().commit("printf '%s\\n' 1 2 3 4 5 6 7 8 9 > a");
    desk.hook("s", "UserPromptSubmit", json!({"prompt": "go"}));
    desk.tool("s", &edit("1", "a"), "sed s/1/one/ a > ../new; mv ../new a");
    desk.user("sed s/5/mine/ a > ../new; mv ../new a");
    desk.tool("s", &edit("2", "a"), "sed s/9/nine/ a > ../new; mv ../new a");
    desk.refuses("undo", &["skipped"]);
    assert!(desk.read("a").contains("mine"));
    desk.ok("undo --merge");
    assert_eq!(desk.user("echo $(cat a)"), "1 2 3 4 mine 6 7 8 9");
}

#[test]
fn a_merge_takes_out_only_the_agent_s_lines_and_can_be_redone() {
    let desk = Desk::new();
    desk.git().commit(r"printf '%s\r\n' 1 2 3 4 5 6 7 > a");
    desk.agent(r"printf '%s\r\n' 1 agent 3 4 5 6 7 > a; echo agent > b");
    desk.user(r"printf '%s\r\n' 1 agent 3 4 5 mine 7 > a; echo agent and mine > b");
    let both = desk.read("a");
    desk.refuses("undo --merge", &["merged", "conflict"]);
    assert_eq!(desk.read("a"), both.replace("agent", "2"));
    assert_eq!(desk.read("b"), "agent and mine\n");
    desk.ok("redo");
    assert_eq!(desk.read("a"), both);
}

#[test]
fn every_step_of_a_file_that_returns_to_an_old_content_is_kept() {
    let desk = Desk::new();
    for content in ["B", "C", "B"] {
        desk.agent(&format!("echo {content} > a"));
    }
    for (command, content) in
        [("undo", "C"), ("undo", "B"), ("undo", "a"), ("redo", "B"), ("redo", "C"), ("redo", "B")]
    {
        desk.ok(command);
        assert_eq!(desk.user("cat a"), content, "after {command}");
    }
}

#[test]
fn recover_brings_back_one_file_from_an_old_revision() {
    let desk = Desk::new();
    desk.user("echo notes > notes");
    desk.agent("rm notes a");
    desk.agent("echo x > b");
    desk.ok("recover notes");
    assert_eq!(desk.user("ls; cat notes b"), "b\nnotes\nnotes\nx");
    desk.refuses("recover unheard-of", &["unheard-of"]);
}

#[test]
fn an_undo_during_a_call_is_not_that_call_s_change() {
    let desk = Desk::new();
    desk.agent("echo x > a");
    desk.tool("s", &bash("1", "make"), "beehist undo; echo x > b");
    assert_eq!(desk.recorded(), json!([["b"], ["a"]]));
    desk.ok("undo");
    desk.git().assert_clean();
}
