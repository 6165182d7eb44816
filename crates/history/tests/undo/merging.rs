//! Taking only the agent's lines out of a file that was edited since.

use history::{Outcome, Policy, Reason, Request};

use crate::support::*;

fn edited_by_agent() -> Scene {
    let scene = Scene::new();
    scene.write("f", lines(&[]));
    scene.edit(scene.revision(), "f", lines(&[(2, "agent")]));
    scene
}

#[test]
fn a_merge_keeps_the_users_lines_and_can_be_redone_and_undone() {
    let scene = edited_by_agent();
    scene.write("f", lines(&[(2, "agent"), (9, "user")]));
    scene.sh("chmod 755 f");
    assert_eq!(scene.undo(), [EDITED]);
    assert_eq!(scene.undo_merging(), [MERGED]);
    for _ in 0..2 {
        assert_eq!((scene.text("f"), scene.mode("f")), (lines(&[(9, "user")]), 0o755));
        scene.store.compact(&Policy::default()).unwrap();
        assert_eq!(scene.redo(), [MERGED]);
        assert_eq!(scene.text("f"), lines(&[(2, "agent"), (9, "user")]));
        assert_eq!(scene.undo(), [MERGED]);
    }

    scene.write("f", lines(&[(9, "user again")]));
    assert_eq!(scene.redo(), [EDITED]);
    scene.store.redo(&Request { merge: true, ..Request::default() }).unwrap();
    assert_eq!(scene.text("f"), lines(&[(2, "agent"), (9, "user again")]));
}

#[test]
fn a_conflict_is_refused() {
    let scene = edited_by_agent();
    scene.write("f", lines(&[(2, "user")]));
    assert_eq!(scene.undo_merging(), [Outcome::Skipped(Reason::Conflict)]);
    assert_eq!(scene.text("f"), lines(&[(2, "user")]));
}

#[test]
fn the_agents_lines_go_from_both_sides_of_a_users_edit() {
    let scene = Scene::new();
    scene.write("f", lines(&[]));
    let revision = scene.edit(scene.revision(), "f", lines(&[(1, "agent")]));
    scene.write("f", lines(&[(1, "agent"), (5, "user")]));
    scene.edit(revision, "f", lines(&[(1, "agent"), (5, "user"), (8, "agent")]));
    scene.write("f", lines(&[(1, "agent"), (5, "user"), (8, "agent"), (12, "user")]));

    assert_eq!(scene.undo_merging(), [MERGED]);
    assert_eq!(scene.text("f"), lines(&[(5, "user"), (12, "user")]));
}

#[test]
fn a_merge_keeps_line_endings_and_bytes_that_are_not_text() {
    let scene = Scene::new();
    scene.write("f", b"old\r\n1\r\n2\r3\r\n\xe9\r\nend");
    scene.edit(scene.revision(), "f", b"agent\r\n1\r\n2\r3\r\n\xe9\r\nend");
    scene.write("f", b"agent\r\n1\r\n2\r3\r\n\xe9\r\nuser");
    assert_eq!(scene.undo_merging(), [MERGED]);
    assert_eq!(std::fs::read(scene.path("f")).unwrap(), b"old\r\n1\r\n2\r3\r\n\xe9\r\nuser");
}

#[test]
fn what_has_no_lines_to_merge_is_refused() {
    let scene = Scene::new();
    scene.sh("printf '\\0\\n1\\n2\\n3\\n' > binary; echo old > deleted");
    scene.agent(
        &["binary", "created", "deleted"],
        "echo 4 >> binary; echo agent > created; rm deleted",
    );
    scene.sh("echo user | tee -a binary created deleted");
    let expected = [Reason::Unmergeable, Reason::Conflict, Reason::Recreated].map(Outcome::Skipped);
    assert_eq!(scene.undo_merging(), expected);
}
