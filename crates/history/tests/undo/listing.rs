//! Reading the record.

use std::path::{Path, PathBuf};

use history::{
    Diff, Error, Filter, Message, NewChange, NewRevision, Status, Store, Style, ToolCall,
    Transcript,
};

use crate::support::*;

#[test]
fn storing_and_reading_report_progress_for_each_piece() {
    let scene = Scene::new();
    let (tick, ticks) = std::sync::mpsc::channel();
    let store = open(scene.home.path()).with_progress(move || tick.send(()).unwrap());
    let blob = store.write(|tx| tx.put(&noise(1, 1 << 20))).unwrap();
    assert_eq!(ticks.try_iter().count(), 4);
    store.read(blob).unwrap();
    assert_eq!(ticks.try_iter().count(), 4);
}

#[test]
fn all_that_is_recorded_is_read_back() {
    let scene = Scene::new();
    let call = ToolCall { id: "1".into(), name: "edit".into(), arguments: "{}".into() };
    let message =
        Message { reasoning: Some("why".into()), tool_calls: vec![call], ..Message::default() };
    let transcript = Transcript { response: "done".into(), conversation: vec![message] };
    let new = NewRevision {
        key: Some("request".into()),
        instructions: "fix it".into(),
        model: Some("large".into()),
        transcript: transcript.clone(),
        ..NewRevision::default()
    };
    let [note, prompt, message, model] =
        ["note", "prompt", "message", "small"].map(|text| Some(text.to_owned()));
    let given = NewChange {
        path: "f".into(),
        description: "edit".into(),
        note,
        prompt,
        message,
        model,
        ..NewChange::default()
    };
    let id = scene.store.write(|tx| tx.add_revision(&new)).unwrap();
    let change = scene.store.write(|tx| tx.add_change(tx.add_revision(&new)?, &given)).unwrap();
    scene.store.write(|tx| tx.supersede(change)).unwrap();

    let store = open(scene.home.path());
    let (revision, change) = (store.revision(id).unwrap(), store.changes(id).unwrap().remove(0));
    assert_eq!((revision.instructions, revision.model), (new.instructions, new.model));
    assert_eq!((revision.counts.total(), revision.counts.status()), (1, Status::Superseded));
    assert_eq!(store.transcript(id).unwrap(), transcript);
    let change = change.recorded;
    assert_eq!(
        (change.description, change.note, change.prompt, change.message, change.model),
        (given.description, given.note, given.prompt, given.message, given.model)
    );
}

#[test]
fn filters_narrow_the_listing() {
    let scene = Scene::new();
    let by = |agent: &str| {
        let new = NewRevision {
            agent: Some(agent.into()),
            session: Some(format!("{agent}:1")),
            ..NewRevision::default()
        };
        scene.store.write(|tx| tx.add_revision(&new)).unwrap()
    };
    let first = scene.edit(by("claude"), "src/a", "1");
    let second = scene.edit(by("codex"), "src.rs", "2");
    let empty = by("codex");
    let list = |filter| {
        scene
            .store
            .revisions(&filter)
            .unwrap()
            .iter()
            .map(|revision| revision.id)
            .collect::<Vec<_>>()
    };
    let all = Filter::default;

    assert_eq!(list(all()), [second, first]);
    assert_eq!(list(Filter { include_empty: true, limit: Some(2), ..all() }), [empty, second]);
    assert_eq!(list(Filter { before: Some(second), ..all() }), [first]);
    assert_eq!(list(Filter { agent: Some("claude".into()), ..all() }), [first]);
    assert_eq!(list(Filter { session: Some("codex:1".into()), ..all() }), [second]);
    assert_eq!(list(Filter { path: Some("src".into()), ..all() }), [first]);
    assert_eq!(
        list(Filter { since: Some(scene.store.revision(second).unwrap().time), ..all() }),
        [second]
    );
    let time = scene.store.changes(first).unwrap()[0].time;
    assert_eq!(scene.store.files_changed_since(time).unwrap(), [PathBuf::from("src.rs")]);
}

#[test]
fn a_failed_transaction_leaves_nothing() {
    let scene = Scene::new();
    let failed = scene.store.write(|tx| {
        let revision = tx.add_revision(&NewRevision::default())?;
        tx.put(b"content")?;
        tx.add_change(revision, &NewChange::default())
    });
    assert!(failed.is_err());
    assert_eq!(
        scene.store.revisions(&Filter { include_empty: true, ..Filter::default() }).unwrap(),
        []
    );
    assert!(!scene.store.holds(history::Blob::of(b"content")).unwrap());
}

#[test]
fn the_store_is_private_and_a_newer_one_is_refused() {
    let scene = Scene::new();
    let modes =
        ["", "history.db", "history.db-wal"].map(|name| scene.mode(&format!("../store/{name}")));
    assert_eq!(modes, [0o700, 0o600, 0o600]);
    let db = rusqlite::Connection::open(scene.store.folder().join("history.db")).unwrap();
    db.execute_batch("PRAGMA user_version = 2").unwrap();
    let reopened = Store::open(scene.store.folder(), scene.store.workspace());
    assert!(matches!(reopened, Err(Error::NewerFormat { found: 2, .. })));
}

fn written(diff: &Diff, style: Style) -> String {
    let mut out = Vec::new();
    diff.write(Path::new("f"), style, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn git_applies_a_plain_diff() {
    let scene = Scene::new();
    let texts =
        ["", "one\r\ntwo\rthree", "one\r\n", &lines(&[]), &lines(&[(1, "a"), (12, "b\nc")]), ""];
    scene.write("f", "");
    for text in &texts[1..] {
        let before = scene.text("f");
        let change =
            scene.store.changes(scene.edit(scene.revision(), "f", text)).unwrap().remove(0);
        scene.write(
            "../patch",
            written(&scene.store.diff(&change.before, &change.after).unwrap(), Style::Plain),
        );
        scene.write("f", before);
        assert_eq!(scene.sh("git apply ../patch; cat f"), *text);
    }
}

#[test]
fn a_coloured_diff_disarms_the_files_own_escapes() {
    let shown = written(&Diff::between(b"old\n", b"\x1b]0;title\x07\n"), Style::Colour);
    assert!(
        shown.ends_with("\x1b[31m-old\x1b[0m\n\x1b[32m+\\u{1b}]0;title\\u{7}\x1b[0m\n"),
        "{shown:?}"
    );
    assert_eq!(Diff::between(b"text", b"\0"), Diff::Binary);
}
