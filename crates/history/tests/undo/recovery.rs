//! Bringing a file back by its path.

use history::{Error, NewChange, Outcome, Recovery};

use crate::support::*;

fn recover(scene: &Scene, path: &str, force: bool) -> Vec<Outcome> {
    outcomes(
        scene.store.recover(&Recovery { path: path.into(), force, ..Recovery::default() }).unwrap(),
    )
}

#[test]
fn a_missing_file_comes_back_as_last_seen_and_that_can_be_undone() {
    let scene = Scene::repository("mkdir d; echo first > d/f");
    let revision = scene.edit(scene.revision(), "d/f", "last");
    scene.record(revision, &["d/f"], || drop(scene.sh("git rm -qrf d; git commit -qm gone")));
    scene.agent(&["unrelated"], "touch unrelated");

    assert_eq!(
        [recover(&scene, "d/f", false), recover(&scene, "d/f", false)],
        [[RESTORED], [UNCHANGED]]
    );
    assert_eq!(scene.text("d/f"), "last");
    assert_eq!(scene.undo(), [REMOVED]);
    assert_eq!(scene.sh("ls"), "unrelated\n");
    assert_eq!(recover(&scene, "d/f", false), [RESTORED]);
}

#[test]
fn edits_that_a_checkout_wiped_in_the_same_revision_come_back() {
    let scene = Scene::repository("echo committed > f");
    let revision = scene.edit(scene.revision(), "f", "work");
    scene.record(revision, &["f"], || drop(scene.sh("git checkout -q .")));
    assert_eq!(recover(&scene, "f", false), [RESTORED]);
    assert_eq!(scene.text("f"), "work");
}

#[test]
fn an_edited_or_committed_file_takes_force_and_is_saved_first() {
    for (user, refusal) in [("echo mine > f", EDITED), ("git commit -qam agent", COMMITTED)] {
        let scene = Scene::repository("echo old > f");
        scene.agent(&["f"], "echo agent > f");
        let theirs = scene.sh(&format!("{user}; cat f"));

        assert_eq!(recover(&scene, "f", false), [refusal]);
        assert_eq!((recover(&scene, "f", true), scene.text("f")), (vec![RESTORED], "old\n".into()));
        assert_eq!((scene.undo(), scene.text("f")), (vec![RESTORED], theirs));
    }
}

#[test]
fn a_folder_comes_back_as_the_last_revision_in_it_found_it() {
    let scene = Scene::new();
    scene.sh("mkdir d; touch d/a d/b d/long-gone");
    let older = scene.agent(&["d/long-gone"], "rm d/long-gone");
    scene.agent(&["d/a", "d/b"], "rm -r d");
    assert_eq!(recover(&scene, "d/a", false), [RESTORED]);
    assert_eq!(recover(&scene, "d", false), [UNCHANGED, RESTORED]);
    assert_eq!(scene.sh("ls d"), "a\nb\n");

    scene
        .store
        .recover(&Recovery { path: "d".into(), revision: Some(older), ..Recovery::default() })
        .unwrap();
    assert!(scene.exists("d/long-gone"));
    let unknown = scene.store.recover(&Recovery { path: "e".into(), ..Recovery::default() });
    assert!(matches!(unknown, Err(Error::NotRecorded(_))));
}

#[test]
fn a_private_file_stays_private_in_its_recovery() {
    let scene = Scene::new();
    scene.write(".env", "KEY=1");
    let (revision, before) = (scene.revision(), scene.store.write(|tx| tx.save(".env")).unwrap());
    let change = NewChange { path: ".env".into(), before, private: true, ..NewChange::default() };
    scene.store.write(|tx| tx.add_change(revision, &change)).unwrap();
    scene.sh("rm .env");

    let report =
        scene.store.recover(&Recovery { path: ".env".into(), ..Recovery::default() }).unwrap();
    assert!(scene.store.changes(report.recorded.unwrap()).unwrap()[0].private);
}
