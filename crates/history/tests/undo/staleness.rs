//! Undo takes back the agent's work and no one else's.

use history::{
    Action, Effect, Error, FileState, Loss, NewChange, NewRevision, Outcome, Reason, Request,
    Status,
};

use crate::support::*;

#[test]
fn the_audit_record_can_do_without_stacks() {
    let scene = Scene::new();
    scene.edit(scene.revision(), "a", "new");
    scene.undo();
    open(scene.home.path()).without_stacks().redo(&Default::default()).unwrap();
    let audit = scene.store.audit(None).unwrap();
    assert_eq!(audit[0].backtrace.lines().count(), 1);
    assert!(audit[1].backtrace.lines().count() > 1);
}

#[test]
fn undo_redo_undo_walks_through_every_status() {
    let scene = Scene::new();
    scene.sh("echo a > edited; echo d > deleted");
    let revision = scene
        .agent(&["created", "deleted", "edited"], "echo c > created; rm deleted; echo b > edited");
    for _ in 0..2 {
        assert_eq!(scene.undo(), [REMOVED, RESTORED, RESTORED]);
        assert_eq!(scene.sh("ls -A; cat *"), "deleted\nedited\nd\na\n");
        assert_eq!(scene.statuses(revision), [Status::Reverted; 3]);
        assert!(matches!(scene.store.undo(&Request::default()), Err(Error::NothingToUndo)));

        assert_eq!(scene.redo(), [RESTORED, REMOVED, RESTORED]);
        assert_eq!(scene.sh("ls -A; cat *"), "created\nedited\nc\nb\n");
        assert_eq!(scene.store.revision(revision).unwrap().counts.status(), Status::Restored);
        assert!(matches!(scene.store.redo(&Request::default()), Err(Error::NothingToRedo)));
    }
}

#[test]
fn each_file_that_was_touched_since_is_refused_and_the_rest_restored() {
    let scene = Scene::new();
    scene.sh("for f in a b c d e; do echo old > $f; done");
    scene.agent(&["a", "b", "c", "d", "e"], "for f in a c d e; do echo new > $f; done; rm b");
    scene.sh("echo NEW > a; echo mine > b; rm c; chmod 700 d");

    let refused = |reason| Outcome::Skipped(reason);
    assert_eq!(
        scene.undo(),
        [EDITED, refused(Reason::Recreated), refused(Reason::Deleted), EDITED, RESTORED]
    );
    assert_eq!(scene.sh("cat *"), "NEW\nmine\nnew\nold\n");
}

#[test]
fn redo_refuses_a_file_edited_after_the_undo() {
    let scene = Scene::new();
    scene.write("f", "old");
    scene.edit(scene.revision(), "f", "new");
    scene.undo();
    scene.write("f", "mine");
    assert_eq!(scene.redo(), [EDITED]);
    assert_eq!(scene.text("f"), "mine");
}

#[test]
fn a_users_edit_between_two_agent_edits_survives() {
    let scene = Scene::new();
    scene.write("f", "A");
    let revision = scene.edit(scene.revision(), "f", "B");
    scene.write("f", "C");
    scene.edit(revision, "f", "D");

    assert_eq!(scene.undo(), [Outcome::Partly(Effect::Restored, Reason::Edited)]);
    assert_eq!(scene.text("f"), "C");
    assert_eq!(scene.statuses(revision), [Status::Active, Status::Reverted]);
    assert_eq!(scene.undo(), [EDITED]);
    assert_eq!(scene.redo(), [RESTORED]);
    assert_eq!(scene.text("f"), "D");
}

#[test]
fn returning_to_earlier_content_keeps_every_step() {
    let scene = Scene::new();
    scene.write("f", "A");
    for content in ["B", "C", "B"] {
        scene.edit(scene.revision(), "f", content);
    }
    for content in ["C", "B", "A"] {
        assert_eq!((scene.undo(), scene.text("f")), (vec![RESTORED], content.into()));
    }
    for content in ["B", "C", "B"] {
        assert_eq!((scene.redo(), scene.text("f")), (vec![RESTORED], content.into()));
    }
}

#[test]
fn several_changes_in_one_revision_go_back_to_the_first_state() {
    let scene = Scene::new();
    scene.write("f", "A");
    let revision = scene.revision();
    for content in ["B", "C", "B"] {
        scene.edit(revision, "f", content);
    }
    assert_eq!((scene.undo(), scene.text("f")), (vec![RESTORED], "A".into()));
    assert_eq!(scene.statuses(revision), [Status::Reverted; 3]);
}

#[test]
fn a_change_taken_back_by_hand_counts_as_undone() {
    let scene = Scene::new();
    scene.write("f", "old");
    let revision = scene.edit(scene.revision(), "f", "new");
    scene.write("f", "old");
    assert_eq!(scene.undo(), [UNCHANGED]);
    assert_eq!(scene.statuses(revision), [Status::Reverted]);
}

#[test]
fn paths_narrow_an_undo_and_choose_its_revision() {
    let scene = Scene::new();
    let first = scene.agent(&["src/a", "src-b", "top"], "mkdir src; touch src/a src-b top");
    scene.agent(&["other"], "touch other");

    let report = scene
        .store
        .undo(&Request { paths: vec![scene.path("src/")], ..Request::default() })
        .unwrap();
    assert_eq!(report.revision, first);
    assert_eq!(scene.sh("ls"), "other\nsrc-b\ntop\n");
    let typo = scene.store.undo(&Request { paths: vec!["top".into(), "tpo".into()], ..of(first) });
    assert!(matches!(typo, Err(Error::NotRecorded(path)) if path.ends_with("tpo")));
    assert!(scene.exists("top"));
}

#[test]
fn a_dry_run_reports_the_same_and_changes_nothing() {
    let scene = Scene::new();
    let revision = scene.agent(&["a", "b"], "touch a b");
    scene.write("b", "mine");
    let dry = scene.store.undo(&Request { dry_run: true, ..of(revision) }).unwrap();
    assert!(scene.exists("a") && !dry.is_complete());
    assert_eq!(scene.statuses(revision), [Status::Active; 2]);
    assert_eq!(scene.store.audit(None).unwrap(), []);
    assert_eq!(dry, scene.store.undo(&of(revision)).unwrap());
}

#[test]
fn an_uncertain_revision_is_undone_only_by_name() {
    let scene = Scene::new();
    let uncertain = NewRevision { uncertain: true, ..NewRevision::default() };
    let revision =
        scene.edit(scene.store.write(|tx| tx.add_revision(&uncertain)).unwrap(), "f", "whose?");
    assert!(matches!(scene.store.undo(&Request::default()), Err(Error::NothingToUndo)));
    assert_eq!(outcomes(scene.store.undo(&of(revision)).unwrap()), [REMOVED]);
}

#[test]
fn a_file_without_a_copy_is_reported_once_and_never_written() {
    let scene = Scene::new();
    scene.agent(&["older"], "touch older");
    let (revision, loss) = (scene.revision(), Loss::TooLarge { size: 1 << 40 });
    let change = NewChange {
        path: "huge".into(),
        before: FileState::Unrecoverable(loss),
        ..NewChange::default()
    };
    scene.store.write(|tx| tx.add_change(revision, &change)).unwrap();

    assert_eq!(scene.undo(), [Outcome::Skipped(Reason::Unrecoverable(loss))]);
    assert_eq!(scene.undo(), [REMOVED]);
    assert_eq!(scene.sh("ls -A"), "");
}

#[test]
fn every_write_and_refusal_is_audited_with_its_caller() {
    let scene = Scene::new();
    let revision = scene.agent(&["a", "b"], "touch a b");
    scene.write("b", "mine");
    scene.store.undo(&Request { caller: "the test".into(), ..of(revision) }).unwrap();
    scene.redo();
    scene.store.clear(None).unwrap();

    let audit = scene.store.audit(None).unwrap();
    let seen: Vec<_> = audit
        .iter()
        .map(|entry| (entry.action, entry.path.to_str().unwrap(), &entry.outcome))
        .collect();
    assert_eq!(
        seen,
        [
            (Action::Redo, "a", &RESTORED),
            (Action::Undo, "a", &REMOVED),
            (Action::Undo, "b", &EDITED)
        ]
    );
    assert_eq!(audit[2].caller, "the test");
    assert!(
        audit[2].backtrace.starts_with(&format!("called at {}:", file!())),
        "{}",
        audit[2].backtrace
    );
    assert_eq!(scene.store.audit(Some(2)).unwrap(), audit[..2]);
}
