//! Compaction, the archive and clearing.

use std::time::Duration;

use history::{Blob, Filter, Message, Policy, RevisionId, Store, Tier, Transcript};
use jiff::{SignedDuration, Timestamp};

use crate::support::*;

const UNLIMITED: Policy = Policy {
    hot: 0,
    warm: 0,
    max_bytes: 0,
    max_changes: 0,
    max_age: Duration::ZERO,
    archive: false,
};
const SIZE: usize = 40_000;

/// Revision `n` creates the file `n`.
fn with_revisions(count: u64) -> Scene {
    let scene = Scene::new();
    let transcript = Transcript { response: "done".into(), conversation: vec![Message::default()] };
    for number in 1..=count {
        let revision = scene.edit(scene.revision(), &number.to_string(), noise(number, SIZE));
        scene.store.write(|tx| tx.set_transcript(revision, &transcript)).unwrap();
    }
    scene
}

fn ids(store: &Store) -> Vec<i64> {
    store.revisions(&Filter::default()).unwrap().iter().map(|revision| revision.id.0).collect()
}

fn hours_later(scene: &Scene, hours: i64) -> Store {
    open(scene.home.path()).with_clock(move || Timestamp::now() + SignedDuration::from_hours(hours))
}

fn on_disk(store: &Store) -> Vec<u8> {
    ["history.db", "history.db-wal"]
        .map(|name| std::fs::read(store.folder().join(name)).unwrap())
        .concat()
}

#[test]
fn revisions_cool_and_drop_in_order_of_use() {
    let scene = with_revisions(6);
    scene.store.touch(RevisionId(1)).unwrap();
    let policy = Policy { hot: 2, warm: 2, ..UNLIMITED };
    let stats = scene.store.compact(&policy).unwrap();

    assert_eq!(ids(&scene.store), [6, 5, 4, 1]);
    assert_eq!((stats.revisions, stats.hot, stats.warm, stats.dropped), (6, 2, 2, 2));
    assert_eq!((stats.changes_dropped, stats.contents_deleted), (2, 2));
    assert!(stats.bytes_reclaimed > SIZE as u64);
    assert_eq!(on_disk(&scene.store).len() as u64, stats.bytes);
    let kept = |id| {
        (
            scene.store.revision(id).unwrap().tier,
            scene.store.transcript(id).unwrap().conversation.len(),
        )
    };
    assert_eq!([1, 5].map(RevisionId).map(kept), [(Tier::Hot, 1), (Tier::Warm, 0)]);

    let again = scene.store.compact(&policy).unwrap();
    assert_eq!((again.dropped, again.bytes_reclaimed, again.hot, again.warm), (0, 0, 2, 2));
    assert_eq!(outcomes(scene.store.undo(&of(RevisionId(4))).unwrap()), [REMOVED]);
}

#[test]
fn compaction_leaves_nothing_in_the_log_alone() {
    let scene = with_revisions(1);
    scene.store.compact_if_due(&Policy::default()).unwrap();
    assert_eq!(scene.text("../store/history.db-wal"), "");
}

#[test]
fn zero_turns_a_limit_off() {
    let scene = with_revisions(3);
    let store = hours_later(&scene, 100_000);
    assert_eq!(store.compact(&UNLIMITED).unwrap().hot, 3);
    assert_eq!(store.compact(&Policy { warm: 1, ..UNLIMITED }).unwrap().hot, 3);
    assert_eq!(store.compact(&Policy { hot: 1, ..UNLIMITED }).unwrap().warm, 2);
    assert_eq!((ids(&store), store.verify().unwrap().is_sound()), (vec![3, 2, 1], true));
}

#[test]
fn revisions_that_changed_nothing_push_out_none_that_did() {
    let scene = with_revisions(2);
    (0..3).for_each(|_| _ = scene.revision());
    scene.store.compact(&Policy { hot: 1, warm: 1, ..UNLIMITED }).unwrap();
    assert_eq!(ids(&scene.store), [2, 1]);
}

#[test]
fn the_byte_cap_drops_no_more_than_it_must_and_never_the_last() {
    let scene = with_revisions(6);
    let max_bytes = scene.store.size().unwrap() - SIZE as u64 * 3 / 2;
    assert_eq!(scene.store.compact(&Policy { max_bytes, ..UNLIMITED }).unwrap().over_bytes, 2);
    assert_eq!(ids(&scene.store), [6, 5, 4, 3]);
    scene.store.compact(&Policy { max_bytes: 1, ..UNLIMITED }).unwrap();
    assert_eq!(ids(&scene.store), [6]);
}

#[test]
fn the_age_cap_counts_from_the_last_use() {
    let scene = with_revisions(2);
    hours_later(&scene, 24 * 20).touch(RevisionId(1)).unwrap();
    assert_eq!(hours_later(&scene, 24 * 31).compact(&Policy::default()).unwrap().aged, 1);
    assert_eq!(ids(&scene.store), [1]);
}

#[test]
fn an_undo_says_that_the_change_cap_took_some() {
    let scene = Scene::new();
    let revision = scene.agent(&["a", "b", "c"], "touch a b c");
    assert_eq!(
        scene.store.compact(&Policy { max_changes: 2, ..UNLIMITED }).unwrap().changes_over_cap,
        1
    );
    let report = scene.store.undo(&of(revision)).unwrap();
    assert_eq!((report.dropped, report.files.len(), report.is_complete()), (1, 2, false));
    assert_eq!(scene.store.revision(revision).unwrap().counts.in_effect(), 0);
}

#[test]
fn content_that_a_kept_revision_shares_stays() {
    let scene = with_revisions(1);
    scene.agent(&["1"], "rm 1");
    scene.store.compact(&Policy { max_bytes: 1, ..UNLIMITED }).unwrap();
    assert_eq!((ids(&scene.store), scene.undo()), (vec![2], vec![RESTORED]));
}

#[test]
fn the_archive_keeps_contents_and_can_undo() {
    let scene = Scene::new();
    scene.sh("echo precious | tee a b");
    let revision = scene.agent(&["a", "b"], "rm a b");
    let policy = Policy { max_changes: 1, max_bytes: 1, archive: true, ..UNLIMITED };
    scene.store.compact(&policy).unwrap();
    scene.agent(&["c"], "touch c");
    assert_eq!(scene.store.compact(&policy).unwrap().archived, 1);
    assert!(!scene.store.holds(Blob::of(b"precious\n")).unwrap());

    let archive = Store::open(scene.store.archive_folder(), scene.store.workspace()).unwrap();
    assert_eq!(archive.revision(revision).unwrap().counts.active, 2);
    assert!(archive.undo(&of(revision)).unwrap().is_complete());
    assert_eq!(scene.sh("cat a b"), "precious\nprecious\n");
}

#[test]
fn automatic_compaction_is_hourly_and_spares_the_last_day() {
    let scene = with_revisions(3);
    scene.agent(&["a", "b"], "touch a b");
    let policy = Policy {
        hot: 1,
        warm: 1,
        max_bytes: 1,
        max_changes: 1,
        max_age: Duration::from_secs(1),
        archive: false,
    };
    let morning = hours_later(&scene, 12);
    let stats = morning.compact_if_due(&policy).unwrap().unwrap();
    assert_eq!((stats.hot, stats.changes_over_cap), (4, 0));
    assert_eq!(morning.compact_if_due(&policy).unwrap(), None);
    assert_eq!(hours_later(&scene, 25).compact_if_due(&policy).unwrap().unwrap().aged, 4);
}

#[test]
fn clearing_leaves_no_trace_of_the_contents() {
    let scene = with_revisions(3);
    let has = |number| {
        on_disk(&scene.store).windows(32).any(|window| window == &noise(number, 64)[16..48])
    };
    let cleared =
        scene.store.clear(Some(scene.store.revision(RevisionId(3)).unwrap().time)).unwrap();
    assert_eq!((cleared.revisions, cleared.changes, ids(&scene.store)), (2, 2, vec![3]));
    assert!(!has(1) && has(3));

    scene.store.clear(None).unwrap();
    assert!(!has(3) && scene.exists("3"));
    assert_eq!(scene.revision(), RevisionId(4));
}
