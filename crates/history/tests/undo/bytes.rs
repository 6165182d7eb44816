//! Exact bytes and kinds, and never a way out of the workspace.

use std::fs;
use std::path::PathBuf;

use history::{Blob, Error, FileState, Loss, NewChange, Outcome, Reason, Request};

use crate::support::*;

const OBSTRUCTED: Outcome = Outcome::Skipped(Reason::Obstructed);

#[test]
fn text_that_is_stored_after_noise_comes_back() {
    let scene = Scene::new();
    for content in [noise(1, 300_000), lines(&[]).repeat(100).into_bytes()] {
        let blob = scene.store.write(|tx| tx.put(&content)).unwrap();
        assert!(scene.store.read(blob).unwrap() == content);
    }
}

#[test]
fn contents_of_every_size_come_back_exactly() {
    const CHUNK: usize = 256 * 1024;
    let scene = Scene::new();
    let mut contents = [0, 1, CHUNK - 1, CHUNK, CHUNK + 1].map(|size| noise(1, size)).to_vec();
    contents.extend([b"\xef\xbb\xbfa\r\nb\rc".to_vec(), vec![0; 2 * CHUNK]]);
    for content in contents {
        scene.write("f", &content);
        scene.record(scene.revision(), &["f"], || fs::remove_file(scene.path("f")).unwrap());
        assert_eq!(scene.undo(), [RESTORED]);
        assert!(fs::read(scene.path("f")).unwrap() == content, "{} bytes", content.len());
    }
}

#[test]
fn equal_contents_are_stored_once_and_compressed() {
    let scene = Scene::new();
    let (text, empty) = ("a line of text\n".repeat(40_000), scene.store.size().unwrap());
    let packed = history::Packed::new(text.as_bytes());
    let put = |tx: &history::Transaction<'_>| -> history::Result<_> {
        Ok([tx.put(text.as_bytes())?, tx.put_reader(text.as_bytes())?, tx.put_packed(&packed)?])
    };
    assert_eq!(scene.store.write(put).unwrap(), [Blob::of(text.as_bytes()); 3]);
    assert!(scene.store.size().unwrap() - empty < text.len() as u64 / 20);
    assert!(scene.store.read(packed.blob()).unwrap() == text.as_bytes());
}

#[test]
fn modes_come_back() {
    let scene = Scene::new();
    scene.sh("echo x | tee key script frozen; chmod 600 key; chmod 755 script; chmod 444 frozen");
    scene.agent(
        &["frozen", "key", "script"],
        "rm -f key frozen; chmod 644 script; echo y > frozen; chmod 400 frozen",
    );
    assert_eq!(scene.undo(), [RESTORED; 3]);
    assert_eq!(["key", "script", "frozen"].map(|name| scene.mode(name)), [0o600, 0o755, 0o444]);
}

#[test]
fn empty_is_not_absent() {
    let scene = Scene::new();
    scene.sh("touch was-empty; echo x > emptied");
    scene.agent(
        &["created", "emptied", "was-empty"],
        "touch created; : > emptied; echo x > was-empty",
    );
    assert_eq!(scene.undo(), [REMOVED, RESTORED, RESTORED]);
    assert_eq!(scene.sh("ls; cat *"), "emptied\nwas-empty\nx\n");
}

#[test]
fn links_are_replaced_and_never_written_through() {
    let scene = Scene::new();
    scene.sh(
        "echo outside > ../target; echo file > was-file; ln -s nowhere was-link; echo old > hard",
    );
    let script = "ln -sf ../target was-file; rm was-link; echo file > was-link; echo new > hard; ln hard ../hard";
    scene.agent(&["hard", "was-file", "was-link"], script);
    assert_eq!(scene.undo(), [RESTORED; 3]);
    assert_eq!(
        scene.sh("cat ../target ../hard was-file; readlink was-link"),
        "outside\nnew\nfile\nnowhere\n"
    );
    assert_eq!(scene.redo(), [RESTORED; 3]);
    assert_eq!(scene.sh("readlink was-file; cat was-link"), "../target\nfile\n");
}

#[test]
fn a_folder_that_became_a_link_is_no_way_out() {
    let scene = Scene::new();
    scene.sh("mkdir d; echo old | tee d/deleted d/edited");
    scene.agent(
        &["d/created", "d/deleted", "d/edited"],
        "echo new | tee d/created d/edited; rm d/deleted",
    );
    scene.sh("mv d ../elsewhere; ln -s ../elsewhere d");
    assert_eq!(scene.undo(), [OBSTRUCTED; 3]);
    assert_eq!(scene.sh("cd ../elsewhere; ls -A; cat *"), "created\nedited\nnew\nnew\n");
}

#[test]
fn a_file_and_a_folder_trade_places() {
    let scene = Scene::new();
    scene.sh("echo file > a; mkdir -p b/deep; echo inner > b/deep/x");
    let script = "rm -r a b; mkdir -p a/deep a/empty; echo inner > a/deep/x; echo file > b";
    scene.agent(&["a", "a/deep/x", "b", "b/deep/x"], script);
    for _ in 0..2 {
        assert_eq!(scene.undo(), [RESTORED, REMOVED, REMOVED, RESTORED]);
        assert_eq!(scene.sh("cat a b/deep/x"), "file\ninner\n");
        assert_eq!(scene.redo(), [REMOVED, RESTORED, RESTORED, REMOVED]);
        assert_eq!(scene.sh("cat b a/deep/x"), "file\ninner\n");
    }

    scene.sh("echo mine > a/mine");
    let dry = scene.store.undo(&Request { dry_run: true, ..Request::default() }).unwrap();
    assert_eq!(scene.undo(), outcomes(dry.clone()));
    assert_eq!(outcomes(dry), [OBSTRUCTED, REMOVED, REMOVED, RESTORED]);
    assert_eq!(scene.text("a/mine"), "mine\n");
}

#[test]
fn only_folders_that_came_with_a_file_go_with_it() {
    let scene = Scene::new();
    scene.sh("mkdir -p kept gone/deep; touch gone/deep/x");
    scene.agent(
        &["gone/deep/x", "kept/new/deep/x"],
        "rm -r gone; mkdir -p kept/new/deep; touch kept/new/deep/x",
    );
    scene.undo();
    assert_eq!(scene.sh("find * | sort"), "gone\ngone/deep\ngone/deep/x\nkept\n");
    scene.redo();
    assert_eq!(scene.sh("find * | sort"), "kept\nkept/new\nkept/new/deep\nkept/new/deep/x\n");
}

#[test]
fn a_rename_in_letter_case_alone_keeps_the_file() {
    let scene = Scene::new();
    scene.write("name", "content");
    let (revision, file) = (scene.revision(), scene.store.write(|tx| tx.save("name")).unwrap());
    let gone = NewChange { path: "name".into(), before: file.clone(), ..NewChange::default() };
    let come = NewChange { path: "NAME".into(), after: file, ..NewChange::default() };
    scene
        .store
        .write(|tx| tx.add_change(revision, &gone).and(tx.add_change(revision, &come)))
        .unwrap();
    // On any file system, both names now find the file.
    scene.sh("mv name NAME; test -e name || cp -p NAME name");

    assert_eq!(scene.undo(), [REMOVED, RESTORED]);
    assert_eq!(scene.sh("ls; cat name"), "name\ncontent");
}

#[test]
fn a_closed_folder_comes_back_closed() {
    let scene = Scene::new();
    scene.sh("mkdir -m 700 old; touch old/key");
    scene.store.write(|tx| tx.note_folder("old".as_ref(), 0o700)).unwrap();
    scene.agent(&["new/key", "old/key"], "rm -r old; mkdir -m 700 new; touch new/key");
    scene.undo();
    assert_eq!((scene.mode("old"), scene.exists("new")), (0o700, false));
    scene.redo();
    assert_eq!((scene.mode("new"), scene.exists("old")), (0o700, false));
}

#[test]
fn a_pipe_in_a_files_place_is_not_opened() {
    let scene = Scene::new();
    scene.edit(scene.revision(), "f", "agent");
    scene.sh("rm f; mkfifo f");
    assert_eq!(scene.undo(), [OBSTRUCTED]);
}

#[test]
fn long_and_odd_paths_work() {
    let scene = Scene::new();
    let longer_than_the_system_takes: PathBuf = (0..20).map(|_| "n".repeat(255)).collect();
    let mut paths = vec![longer_than_the_system_takes, "-a b\n\"c\"".into()];
    if cfg!(target_os = "linux") {
        paths.push(
            <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9/\xff").into(),
        );
    }
    for path in paths {
        let revision = scene.revision();
        let saved = || scene.store.write(|tx| tx.save(&path)).unwrap();
        let before = FileState::File {
            content: scene.store.write(|tx| tx.put(b"back")).unwrap(),
            mode: 0o644,
        };
        let change =
            NewChange { path: path.clone(), before: before.clone(), ..NewChange::default() };
        scene.store.write(|tx| tx.add_change(revision, &change)).unwrap();

        assert_eq!((scene.undo(), saved()), (vec![RESTORED], before));
        assert_eq!(scene.store.changes_to(&path).unwrap()[0].path, path);
        assert_eq!((scene.redo(), saved()), (vec![REMOVED], FileState::Absent));
    }
    assert_eq!(scene.sh("ls -A"), "");
}

#[test]
fn a_file_outside_the_workspace_is_redacted_and_never_written() {
    let scene = Scene::new();
    scene.sh("echo secret > ../outside");
    let revision = scene.agent(&["sub/../../outside"], "echo changed > ../outside");

    let change = scene.store.changes(revision).unwrap().remove(0);
    assert_eq!(change.path, scene.store.workspace().with_file_name("outside"));
    assert_eq!(change.before, FileState::Unrecoverable(Loss::Outside));
    assert!(!scene.store.holds(Blob::of(b"secret\n")).unwrap());
    assert_eq!(scene.undo(), [Outcome::Skipped(Reason::Unrecoverable(Loss::Outside))]);
    assert_eq!(scene.text("../outside"), "changed\n");
}

#[test]
fn gits_own_files_cannot_be_recorded() {
    let scene = Scene::new();
    let revision = scene.revision();
    for path in [".git/index", "sub/.GIT/HEAD", "a/../.git", "", "nul\0"] {
        let change = NewChange { path: path.into(), ..NewChange::default() };
        assert!(
            matches!(
                scene.store.write(|tx| tx.add_change(revision, &change)),
                Err(Error::BadPath(_))
            ),
            "{path}"
        );
    }
}
