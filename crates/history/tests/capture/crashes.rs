//! Other processes: many at once, killed, and out of space.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::Duration;

use history::Filter;
use history::capture::{Limits, Recorder};

use crate::support::{Scene, command, edit, open, session, shell};

/// Rewrites the file `$NAME` for `$ROUNDS` rounds, as a command and as an edit tool by turns.
#[test]
#[ignore = "the other tests run it as their child"]
fn child() {
    let [Ok(name), Ok(rounds), Ok(home)] = ["NAME", "ROUNDS", "HOME"].map(std::env::var) else {
        return;
    };
    let store = open(&PathBuf::from(home));
    let recorder = Recorder::new(&store, Limits::default());
    for round in 0..rounds.parse::<u32>().unwrap() {
        let call = if round % 2 == 0 { command(&format!("write {name}")) } else { edit(&name) };
        let running = recorder.start(&session(&name), &call).unwrap();
        fs::write("../".to_owned() + &name, format!("{round}")).unwrap();
        fs::rename("../".to_owned() + &name, &name).unwrap();
        println!("written");
        running.finish().unwrap();
    }
}

fn spawn(scene: &Scene, prelude: &str, name: &str, rounds: u32) -> Child {
    let script = format!(
        "{prelude} NAME={name} ROUNDS={rounds} exec \"$TESTS\" --ignored --exact --nocapture crashes::child"
    );
    let mut child = shell(scene.home.path(), &script);
    child
        .env("TESTS", std::env::current_exe().unwrap())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn eight_processes_each_record_all_of_their_own_changes() {
    let scene = Scene::repository("touch first");
    let children: Vec<_> = (0..8).map(|n| spawn(&scene, "", &format!("file{n}"), 6)).collect();
    for output in children.into_iter().map(|child| child.wait_with_output().unwrap()) {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let revisions = scene.store().revisions(&Filter::default()).unwrap();
    assert_eq!(revisions.len(), 8);
    for revision in revisions {
        let steps = ["- > 0", "0 > 1", "1 > 2", "2 > 3", "3 > 4", "4 > 5"];
        let name = revision.session.unwrap();
        assert_eq!(scene.told(Some(revision.id)), steps.map(|step| format!("{name}: {step}")));
    }
}

/// The history of the file has no gap, and ends at what is there.
fn assert_whole(scene: &Scene, name: &str) {
    scene.step(|recorder| recorder.settle(Duration::MAX));
    let store = scene.store();
    let mut changes = store.changes_to(name).unwrap();
    changes.sort_by_key(|change| change.id);
    assert!(changes.windows(2).all(|pair| pair[0].after == pair[1].before));
    let last = changes.last().map(|change| store.read(change.after.content().unwrap()).unwrap());
    assert_eq!(last, fs::read(scene.path(name)).ok());
    assert_eq!(scene.count("capture_calls"), 0);
}

#[test]
fn a_kill_at_any_moment_loses_no_step() {
    let scene = Scene::repository("touch first");
    for attempt in 0..12 {
        let name = format!("file{attempt}");
        let mut child = spawn(&scene, "", &name, u32::MAX);
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        lines.by_ref().filter(|line| line.ends_with("written")).nth(attempt % 3).unwrap();
        // Not a wait: it spreads the kills over the steps.
        std::thread::sleep(Duration::from_micros(700 * attempt as u64));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_whole(&scene, &name);
    }
}

#[test]
fn a_full_disk_is_an_error_and_loses_no_step() {
    for blocks in [100, 400, 520, 700] {
        let scene = Scene::repository("touch first");
        let output = spawn(&scene, &format!("trap '' XFSZ; ulimit -f {blocks};"), "file", 500)
            .wait_with_output()
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("Database"), "{output:?}");
        assert_whole(&scene, "file");
        assert_eq!(scene.run("touch later"), ["later: - > "]);
    }
}
