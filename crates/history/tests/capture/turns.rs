//! Turns, and calls that never end.

use std::time::{Duration, SystemTime};

use history::capture::{Recorder, Session};
use history::{Filter, Revision};
use jiff::{SignedDuration, Timestamp};

use crate::support::{Scene, command, edit, session, wait_until};

fn revisions(scene: &Scene) -> Vec<Revision> {
    scene.store().revisions(&Filter { include_empty: true, ..Filter::default() }).unwrap()
}

fn uncertain(scene: &Scene) -> Vec<String> {
    revisions(scene)
        .iter()
        .filter(|one| one.uncertain)
        .flat_map(|one| scene.told(Some(one.id)))
        .collect()
}

#[test]
fn a_turn_gathers_its_calls_under_its_prompt() {
    let scene = Scene::folder("echo A > a");
    let who = Session { agent: Some("claude".into()), model: Some("m".into()), ..session("s") };
    scene.step(|recorder| recorder.begin_turn(&who, "Only look"));
    assert_eq!(scene.step(|recorder| recorder.end_turn(&who, "Looked.")).revision, None);
    scene.step(|recorder| recorder.begin_turn(&who, "Fix it"));
    for (call, text) in [(edit("a"), "B"), (command("sh"), "C"), (edit("a"), "B")] {
        scene.step(|recorder| recorder.before(&who, &call));
        scene.sh(&format!("echo {text} > a"));
        scene.step(|recorder| recorder.after(&who, &call));
    }
    let id = scene.step(|recorder| recorder.end_turn(&who, "Fixed.")).revision;
    assert_eq!(scene.told(id), ["a: A > B", "a: B > C", "a: C > B"]);
    let [only] = &revisions(&scene)[..] else { panic!("one revision expected") };
    assert_eq!((&*only.instructions, &only.agent, &only.model), ("Fix it", &who.agent, &who.model));
    assert_eq!(scene.store().transcript(only.id).unwrap().response, "Fixed.");
}

#[test]
fn an_after_without_a_before_records_nothing_and_says_so() {
    let captured = Scene::folder("touch a").after("agent", &command("sh"));
    assert_eq!((captured.revision, captured.warnings.len()), (None, 1));
}

#[test]
fn what_follows_a_call_that_never_ends_is_kept_apart() {
    let scene = Scene::folder("echo 0 > a; echo 0 > b");
    scene.before("agent", &command("denied"));
    scene.before("agent", &command("denied too"));
    scene.sh("echo user > a");
    scene.before("agent", &command("sh"));
    scene.sh("echo agent > b");
    scene.after("agent", &command("sh"));
    let ended = scene.step(|recorder| recorder.end_turn(&session("agent"), ""));
    assert_eq!(scene.told(ended.revision), ["b: 0 > agent"]);
    assert_eq!((uncertain(&scene), ended.warnings.len()), (vec!["a: 0 > user".to_owned()], 1));
    scene.undo();
    assert_eq!(scene.sh("cat a b"), "user\n0\n");
}

#[test]
fn a_call_that_is_asked_for_again_starts_afresh() {
    for call in [command("sh"), edit("a")] {
        let scene = Scene::folder("echo 0 > a");
        scene.before("agent", &call);
        scene.sh("echo user > a");
        scene.before("agent", &call);
        scene.sh("echo agent > a");
        assert_eq!(scene.told(scene.after("agent", &call).revision), ["a: user > agent"]);
        assert_eq!(uncertain(&scene), ["a: 0 > user"]);
    }
}

#[test]
fn a_late_after_still_works() {
    let scene = Scene::folder("echo 0 > a");
    scene.before("agent", &command("slow"));
    scene.sh("echo 1 > a");
    assert_eq!(scene.step(|recorder| recorder.settle(Duration::MAX)).changes, 0);
    assert_eq!(scene.step(|recorder| recorder.settle(Duration::ZERO)).changes, 1);
    scene.sh("echo 2 > a");
    assert_eq!(scene.told(scene.after("agent", &command("slow")).revision), ["a: 0 > 2"]);
}

#[test]
fn a_forgotten_call_is_settled_and_then_dropped() {
    let scene = Scene::folder("echo 0 > a");
    scene.before("gone", &command("rm a"));
    scene.sh("rm a");
    for hours in [3, 6] {
        let store =
            scene.store().with_clock(move || Timestamp::now() + SignedDuration::from_hours(hours));
        let recorder = Recorder::new(&store, scene.limits);
        recorder.start(&session("next"), &command("ls")).unwrap().finish().unwrap();
        assert_eq!(uncertain(&scene), ["a: 0 > -"]);
    }
    assert_eq!((scene.count("capture_calls"), scene.count("capture_journal")), (0, 0));
}

#[test]
fn a_watched_call_is_never_settled_while_its_process_lives() {
    let scene = Scene::folder("echo 0 > a");
    let store = scene.store();
    let running =
        Recorder::new(&store, scene.limits).start(&session("run"), &command("sh")).unwrap();
    scene.sh("rm a");
    assert_eq!(scene.step(|recorder| recorder.settle(Duration::ZERO)).changes, 0);
    assert_eq!(scene.told(running.finish().unwrap().revision), ["a: 0 > -"]);
}

#[test]
fn what_the_user_edits_while_a_call_awaits_approval_is_kept_apart() {
    let scene = Scene::folder("mkdir u m m/old; echo 0 > u/a; echo 0 > m/old/b");
    scene.before("agent", &command("mv"));
    scene.sh("echo user > u/a");
    let edited = SystemTime::now();
    wait_until(|| edited.elapsed().is_ok_and(|wait| wait > Duration::from_millis(4100)));
    scene.sh("mv m/old m/new");
    let captured = scene
        .step(|recorder| recorder.after_timed(&session("agent"), &command("mv"), Duration::ZERO));
    assert_eq!(scene.told(captured.revision), ["m/new/b: - > 0", "m/old/b: 0 > -"]);
    assert_eq!(uncertain(&scene), ["u/a: 0 > user"]);
}
