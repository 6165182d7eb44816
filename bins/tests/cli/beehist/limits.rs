//! What is not recorded, and how that is told.

use serde_json::json;

use super::{Desk, edit, noise};

#[test]
fn small_ignored_files_are_recoverable_and_ignored_folders_are_not_recorded() {
    let desk = Desk::new();
    desk.git().commit(r"printf '.env\nbuild/\n' > .gitignore");
    desk.user("echo KEY=1 > .env; mkdir build; echo o > build/old");
    desk.agent("git clean -qfdx; mkdir build; echo o > build/new");
    assert_eq!(desk.recorded(), json!([[".env"]]));
    desk.ok("undo");
    assert_eq!(desk.user("cat .env; ls build"), "KEY=1\nnew");
}

#[test]
fn a_file_over_the_limit_is_listed_and_never_replaced() {
    let desk = Desk::new();
    for name in ["edited", "deleted"] {
        desk.write(format!("repo/{name}"), noise(1, 5000));
    }
    let run = desk.recording("echo small > edited; rm deleted a").env("BEEHIST_MAX_FILE", "4k");
    run.run().exits(0).says(&["not recoverable", "edited", "deleted"]);
    desk.ok("show").says(&["not recoverable", "size limit"]);
    desk.refuses("undo", &["edited", "deleted", "size limit"]);
    assert_eq!(desk.user("ls; cat edited"), "a\nb\nedited\nsmall");
}

#[test]
fn a_file_outside_the_workspace_is_listed_without_its_content() {
    let desk = Desk::new();
    desk.user("echo hidden > ../outside; ln -s .. up");
    for (id, path) in [("1", "../outside"), ("2", "up/outside")] {
        desk.tool("s", &edit(id, path), "echo hidden >> ../outside");
    }
    let diff = desk.ok("diff").says(&["outside the workspace"]);
    assert!(!diff.stdout.contains("hidden"), "{diff}");
    desk.refuses("undo", &["outside the workspace"]);
    assert_eq!(desk.read("../outside"), "hidden\n".repeat(3));
}

#[test]
fn a_folder_that_is_no_project_is_refused_before_the_command_runs() {
    let desk = Desk::without_git();
    let command = r#"touch "$OUT/ran""#;
    for folder in [desk.path("home"), desk.root().to_owned()] {
        desk.recording(command).dir(folder).run().exits(2).says(&["project"]);
    }
    let huge = desk.recording(command).env("BEEHIST_MAX_COPIED_FILES", "1");
    huge.run().exits(2).says(&["max-copied-files"]);
    assert_eq!(desk.out("ran"), None);
}

#[test]
fn a_store_inside_the_workspace_does_not_record_itself() {
    let desk = Desk::new();
    let state = desk.path("repo/state");
    desk.recording("rm a").env("BEE_HOME", &state).run().exits(0);
    let log = desk.beehist("log --json").env("BEE_HOME", &state).run().exits(0);
    assert_eq!(log.stdout.parse::<serde_json::Value>().unwrap()["files"], json!(["a"]));
}

#[test]
fn a_pipe_in_the_tree_is_not_opened() {
    let desk = Desk::new();
    assert!(desk.admit("mkfifo"));
    desk.user("mkfifo pipe");
    desk.agent("rm a");
    desk.tool("s", &edit("1", "pipe"), ":");
    desk.user("mkfifo a");
    desk.refuses("undo 1", &["skipped"]);
}
