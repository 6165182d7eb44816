//! Steering a run from its live view and from another terminal.

use rustix::process::Signal;

use super::fixture::{FINISH, HANG, Night, OBJECTIVE, WORK, ZZZ};
use crate::support::{Terminal, cannot_run, wait_until};

fn held() -> String {
    format!(r#"touch "$OUT/working"; await go; {WORK}"#)
}

#[test]
fn a_note_reaches_one_prompt_and_survives_a_kill() {
    let night = Night::new(&[&held(), HANG, WORK, FINISH]);
    let mut running = night.spawn_until(night.start(""), "working");
    night.zzz("note").arg("mind the cache").run().exits(0);
    night.release("go");
    running.wait_until("the second turn", |_| night.out("agent").is_some());
    running.signal(Signal::KILL);
    running.finish();
    night.zzz("list").run().says(&["crashed"]);
    night.zzz("note").args([&night.record().id, "and the index"]).run().exits(0).says(&["waits"]);
    night.zzz("stop").run().exits(2).says(&["not running"]);
    night.zzz("resume").run().exits(0);
    let told = |turn| night.prompt(turn).matches("# Note from the operator").count();
    assert_eq!([1, 2, 3, 4].map(told), [0, 1, 2, 0]);
}

#[test]
fn a_detached_run_is_watched_and_aborted_in_mid_turn() {
    let night = Night::new(&[WORK, HANG]);
    let id = night.start("--detach").run().exits(0).stdout.trim().to_owned();
    wait_until("the second turn", || night.out("agent").is_some());
    night.start("--detach").run().exits(2).says(&["already running"]);
    let mut watching = night.zzz("attach").spawn();
    watching.wait_until("the first iteration is shown", |it| it.stderr().contains("add file 1"));
    night.zzz("abort").arg(&id).run().exits(0);
    watching.finish().exits(3).says(&["aborted"]);
    night.assert_iterations(&["committed", "failed"]);
    assert!(night.saved().contains("draft") && !night.still_hangs("agent"));
}

#[test]
fn a_stop_lets_the_iteration_finish_and_the_end_is_notified() {
    let night = Night::new(&[&held()]);
    night.stand_in("tell", r#"cat > "$OUT/told""#);
    let mut running = night.spawn_until(night.start("--notify tell"), "working");
    night.zzz("stop").run().exits(0);
    running.wait_until("the request is taken", |_| !night.record().dir.join("stop").exists());
    night.release("go");
    running.finish().exits(3);
    let told: serde_json::Value = serde_json::from_str(&night.out("told").unwrap()).unwrap();
    assert_eq!(
        (&told["status"], told["iterations"].as_array().unwrap().len()),
        (&"aborted".into(), 1)
    );
}

#[test]
fn the_live_view_takes_commands_and_gives_the_terminal_back() {
    const LEAVE_SCREEN: &str = "\x1b[?1049l";
    let night = Night::new(&[&format!("echo pondering; {HANG}")]);
    let mut terminal = Terminal::new();
    let Some(zzz) = terminal.program(&night, ZZZ) else {
        return cannot_run("setsid is not installed");
    };
    let mut running = zzz.words("-C repo --agent-cmd agent").arg(OBJECTIVE).spawn();
    running.wait_until("the transcript", |_| {
        terminal.shown().contains("pondering") && night.out("agent").is_some()
    });
    terminal.press("/note for later\r/abort\r");
    running.wait_until("the summary", |_| terminal.shown().contains("unread note for later"));
    running.finish().exits(3);
    assert!(terminal.shown().rsplit_once(LEAVE_SCREEN).unwrap().1.contains("aborted"));
    night.assert_iterations(&["failed"]);
}
