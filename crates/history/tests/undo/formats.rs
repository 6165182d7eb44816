//! A store that the first release wrote, with an undo in it that was killed.

use std::fs;

use history::{Action, FileState, Filter, Loss, Outcome, Reason, RevisionId, Status, Store};

use crate::support::*;

#[test]
fn a_store_of_format_1_opens_whole() {
    let scene = Scene::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-1");
    scene.sh(&format!("cp -R '{fixture}' ../old"));
    let open = |folder: &str| Store::open(scene.home.path().join(folder), scene.path("")).unwrap();
    let store = open("old");

    let resumed = store.resumed().unwrap().clone();
    // The commit that it was planned under is not checked out here.
    assert_eq!(outcomes(resumed), [Outcome::Skipped(Reason::Interrupted)]);
    assert_eq!(outcomes(store.undo(&of(RevisionId(4))).unwrap()), [RESTORED]);
    assert_eq!(scene.text("src/1"), "1\n");
    let found = store.verify().unwrap();
    assert!(found.is_sound() && found.changes == 7, "{found:?}");
    let revisions = store.revisions(&Filter::default()).unwrap();
    let statuses: Vec<_> = revisions.iter().map(|it| (it.id.0, it.counts.status())).collect();
    assert_eq!(statuses, [(4, Status::Reverted), (3, Status::Superseded), (2, Status::Active)]);
    assert_eq!(revisions[2].counts.restored, 4);
    let calls = store.audit(None).unwrap().into_iter().map(|entry| entry.action);
    assert!(calls.collect::<Vec<_>>().contains(&Action::Redo));

    let turn = RevisionId(2);
    assert_eq!(store.transcript(turn).unwrap().response, "Done.");
    let changes = store.changes(turn).unwrap();
    let change = |name: &str| changes.iter().find(|it| it.path.ends_with(name)).unwrap();
    assert!(change(".env").private);
    assert_eq!(change("huge").before, FileState::Unrecoverable(Loss::TooLarge { size: 500_000 }));
    store.undo(&of(turn)).unwrap();
    assert_eq!((scene.text("closed/.env"), scene.mode("closed/.env")), ("KEY=1\n".into(), 0o600));
    assert_eq!(scene.mode("closed"), 0o700);
    assert_eq!(fs::read(scene.path("two-pieces")).unwrap(), vec![0; 300_000]);
    assert_eq!(scene.sh("readlink link"), "src/1\n");

    assert_eq!(outcomes(open("old/archive").undo(&of(RevisionId(1))).unwrap()), [RESTORED]);
    assert_eq!(scene.text("src/2"), "2\n");

    // Without its database, only the mark tells how many changes there were.
    scene.sh(&format!("mkdir ../bare; cp '{fixture}/newest' ../bare"));
    assert_eq!(open("bare").new_gap().unwrap().changes, 8);
}
