//! Killed processes, full disks, damage, and many writers at once.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use history::{
    Blob, Error, FileState, Filter, NewChange, NewRevision, Outcome, Policy, Reason, Request,
    Status, Store,
};

use crate::support::*;

/// Writing past this size fails as on a full disk, or with the signal's default action ends the
/// process on the spot.
const SIZE_LIMIT: &str = "ulimit -c 0; ulimit -f 1024";
const OVER_THE_LIMIT: usize = 1_100_000;
const FULL_DISK: &str = "trap '' XFSZ";

/// Runs [`worker`] in a process of its own.
fn start(scene: &Scene, setup: &[&str], job: &str) -> Command {
    let script =
        format!("{}\nexec \"$0\" --exact crashes::worker --ignored --nocapture", setup.join("\n"));
    let mut command = shell(scene.home.path(), &script);
    command
        .arg(std::env::current_exe().unwrap())
        .env("JOB", job)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn add(store: &Store, name: &str, content: &[u8]) -> history::Result<()> {
    store.write(|tx| {
        let after = FileState::File { content: tx.put_reader(content)?, mode: 0o644 };
        let revision = tx.add_revision(&NewRevision::default())?;
        tx.add_change(revision, &NewChange { path: name.into(), after, ..NewChange::default() })
            .map(drop)
    })
}

#[test]
#[ignore = "the other tests run it as a child"]
fn worker() {
    let Ok(job) = std::env::var("JOB") else { return };
    let home = PathBuf::from(std::env::var_os("HOME").unwrap());
    let store = || open(&home);
    let tight = Policy { hot: 1, warm: 2, archive: true, ..Policy::default() };
    let id = u64::from(std::process::id());
    match job.as_str() {
        "undo" => println!("{:?}", store().undo(&Request::default()).map(outcomes)),
        "record a large file" => {
            println!("{:?}", add(&store(), "large", &noise(0, OVER_THE_LIMIT)))
        }
        "compact" => println!("{:?}", store().compact(&tight)),
        "record" => (0..20).for_each(|round| {
            add(&store(), &format!("{id}/{round}"), &noise(round, 2000)).unwrap()
        }),
        "undo and redo" => {
            let store = store();
            println!("ready");
            for _ in 0..10_000 {
                let _ = (store.undo(&Request::default()), store.redo(&Request::default()));
            }
        }
        "record and compact" => {
            let store = store();
            println!("ready");
            for round in 0..10_000 {
                add(&store, "f", &noise(id << 32 | round, 9000)).unwrap();
                store.compact(&tight).unwrap();
            }
        }
        other => panic!("unknown job {other}"),
    }
}

fn printed(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Kills the job at a moment that differs from round to round. Any moment must do.
fn kill_at_random(scene: &Scene, job: &str, round: u64) {
    let mut child = start(scene, &[], job).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(output.any(|line| line.unwrap().ends_with("ready")));
    std::thread::sleep(Duration::from_micros(fastrand::Rng::with_seed(round).u64(..150_000)));
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(9));
}

/// The agent has deleted `a`, `b` and `c`, of which `b` is large.
fn three_deletions() -> Scene {
    let scene = Scene::repository("touch tracked");
    scene.sh("echo a > a; echo c > c");
    scene.write("b", vec![b'b'; OVER_THE_LIMIT]);
    scene.agent(&["a", "b", "c"], "rm a b c");
    scene
}

fn killed_within_an_undo() -> Scene {
    let scene = three_deletions();
    assert!(start(&scene, &[SIZE_LIMIT], "undo").output().unwrap().status.signal().is_some());
    assert_eq!(scene.sh("ls; ls -A | grep -c undo"), "a\ntracked\n1\n");
    scene
}

#[test]
fn the_next_call_finishes_a_half_applied_undo() {
    let scene = killed_within_an_undo();
    let store = open(scene.home.path());
    assert_eq!(outcomes(store.resumed().unwrap().clone()), [RESTORED; 3]);
    assert_eq!(scene.sh("LC_ALL=C ls -A"), ".git\na\nb\nc\ntracked\n");
    assert_eq!(scene.text("b").len(), OVER_THE_LIMIT);
    assert_eq!(open(scene.home.path()).resumed(), None);
    assert_eq!(scene.redo(), [REMOVED; 3]);
}

#[test]
fn finishing_an_undo_respects_what_happened_since() {
    let scene = killed_within_an_undo();
    scene.write("c", "mine");
    let report = open(scene.home.path()).resumed().unwrap().clone();
    assert_eq!(
        scene.statuses(report.revision),
        [Status::Reverted, Status::Reverted, Status::Active]
    );
    assert_eq!(scene.text("c"), "mine");

    let scene = killed_within_an_undo();
    scene.sh("git commit -q --allow-empty -m later");
    let interrupted = || Outcome::Skipped(Reason::Interrupted);
    assert_eq!(
        outcomes(open(scene.home.path()).resumed().unwrap().clone()),
        [RESTORED, interrupted(), interrupted()]
    );
    assert_eq!(scene.undo(), [RESTORED; 2]);
}

#[test]
fn a_full_disk_in_an_undo_leaves_no_partial_file() {
    let scene = three_deletions();
    let said = printed(start(&scene, &[SIZE_LIMIT, FULL_DISK], "undo"));
    assert!(
        said.contains("[Done(Restored), Skipped(Failed(\"cannot write b: File too large"),
        "{said}"
    );
    assert_eq!(scene.sh("LC_ALL=C ls -A"), ".git\na\nc\ntracked\n");
    assert_eq!(scene.undo(), [RESTORED]);
}

#[test]
fn a_full_disk_in_recording_or_archiving_loses_nothing() {
    let scene = Scene::new();
    add(&scene.store, "small", b"small").unwrap();
    assert!(
        printed(start(&scene, &[SIZE_LIMIT, FULL_DISK], "record a large file"))
            .contains("Err(Database(")
    );
    assert_eq!(scene.store.verify().unwrap().changes, 1);

    add(&scene.store, "large", &noise(0, OVER_THE_LIMIT)).unwrap();
    (0..3).for_each(|_| add(&scene.store, "small", b"small").unwrap());
    scene.store.compact(&Policy::default()).unwrap();
    assert!(printed(start(&scene, &[SIZE_LIMIT, FULL_DISK], "compact")).contains("Err(Database("));
    let found = scene.store.verify().unwrap();
    assert_eq!((found.is_sound(), found.changes), (true, 5));
    assert!(printed(start(&scene, &[], "compact")).contains("archived: 2"));
}

#[test]
fn a_kill_at_any_moment_of_an_undo_leaves_all_or_nothing() {
    let scene = Scene::new();
    let names: Vec<_> = (0..100).map(|number| format!("{number:03}")).collect();
    names.iter().for_each(|name| scene.write(name, "old\n"));
    let revision = scene.record(scene.revision(), &names, || {
        names.iter().for_each(|name| scene.write(name, "new\n"))
    });
    for round in 0..8 {
        kill_at_random(&scene, "undo and redo", round);
        let counts = open(scene.home.path()).revision(revision).unwrap().counts;
        let expected = if counts.reverted == 0 { "new\n" } else { "old\n" };
        assert!([0, 100].contains(&counts.reverted));
        assert_eq!(scene.sh("find . -type f -exec cat {} +"), expected.repeat(100));
    }
}

#[test]
fn a_kill_at_any_moment_of_recording_or_compaction_loses_nothing() {
    let scene = Scene::new();
    (0..8).for_each(|round| kill_at_random(&scene, "record and compact", round));
    let mut ids = std::collections::BTreeSet::new();
    for store in
        [&scene.store, &Store::open(scene.store.archive_folder(), scene.store.workspace()).unwrap()]
    {
        assert!(store.verify().unwrap().is_sound());
        ids.extend(
            store.revisions(&Filter::default()).unwrap().iter().map(|revision| revision.id.0),
        );
    }
    assert!(ids.iter().copied().eq(1..=ids.len() as i64), "{ids:?}");
}

#[test]
fn eight_processes_create_the_store_and_record_at_once() {
    let scene = Scene::new();
    std::fs::remove_dir_all(scene.store.folder()).unwrap();
    let children: Vec<_> = (0..8).map(|_| start(&scene, &[], "record").spawn().unwrap()).collect();
    for child in children {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let found = open(scene.home.path()).verify().unwrap();
    assert_eq!((found.is_sound(), found.changes, found.contents), (true, 160, 20));
}

#[test]
fn damaged_content_is_found_and_never_written_out() {
    for old in [noise(1, 500), vec![b'x'; 500]] {
        let scene = Scene::new();
        scene.write("f", &old);
        let revision = scene.edit(scene.revision(), "f", "new");
        scene.damage(500);

        assert_eq!(
            scene.store.verify().unwrap().damaged,
            [history::Damage { revision, path: "f".into() }]
        );
        assert_eq!(scene.undo(), [Outcome::Skipped(Reason::Damaged)]);
        assert_eq!(scene.sh("ls -A; cat f"), "f\nnew");
        let mut out = Vec::new();
        assert!(
            matches!(scene.store.copy(Blob::of(&old), &mut out), Err(Error::Damaged(_)))
                && out.is_empty()
        );

        scene.store.write(|tx| tx.put(&old)).unwrap();
        assert_eq!(scene.undo(), [RESTORED]);
    }
}

#[test]
fn undo_saves_afresh_what_it_replaces_if_the_copy_is_damaged() {
    let scene = Scene::new();
    scene.edit(scene.revision(), "f", noise(1, 500));
    scene.damage(500);
    assert_eq!([scene.undo(), scene.redo()], [[REMOVED], [RESTORED]]);
    assert_eq!(std::fs::read(scene.path("f")).unwrap(), noise(1, 500));
}
