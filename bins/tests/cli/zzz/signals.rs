//! Ctrl-C, SIGTERM and SIGHUP.

use rustix::process::Signal;

use super::fixture::{FINISH, HANG, Night, WORK};
use crate::support::{Running, assert_mentions};

/// Presses Ctrl-C and waits for the answer, so that a second press cannot merge with it.
#[track_caller]
fn first_ctrl_c(running: &mut Running) {
    running.ctrl_c();
    running.wait_until("Ctrl-C is answered", |zzz| zzz.stderr().contains("Ctrl-C again"));
}

#[track_caller]
fn assert_stopped_at_once(night: &Night, running: Running, hanging: &str) {
    running.finish().exits(3).says(&["aborted"]);
    assert!(!night.still_hangs(hanging));
    assert_eq!(night.assert_iterations(&["committed", "failed"]).meta["status"], "aborted");
    assert_mentions(&night.saved(), &["draft"]);
}

#[test]
fn the_first_ctrl_c_lets_the_iteration_finish() {
    let night = Night::new(&[&format!(r#"touch "$OUT/working"; await pressed; {WORK}"#)]);
    let mut running = night.spawn_until(night.start(""), "working");
    first_ctrl_c(&mut running);
    night.release("pressed");
    running.finish().exits(3).says(&["zzz resume"]);
    assert_eq!(night.assert_iterations(&["committed"]).meta["status"], "aborted");
}

#[test]
fn the_first_ctrl_c_does_not_reach_git() {
    let night = Night::new(&[WORK]);
    night.git().hook("pre-commit", r#"touch "$OUT/committing"; await pressed"#);
    let mut running = night.spawn_until(night.start(""), "committing");
    first_ctrl_c(&mut running);
    night.release("pressed");
    running.finish().exits(3);
    night.assert_iterations(&["committed"]);
    assert_eq!(night.turns(), 1);
}

#[test]
fn the_second_ctrl_c_stops_now() {
    let night = Night::new(&[WORK, HANG]);
    let mut running = night.spawn_until(night.start(""), "agent");
    first_ctrl_c(&mut running);
    running.ctrl_c();
    assert_stopped_at_once(&night, running, "agent");
}

#[test]
fn sigterm_and_sighup_stop_now() {
    for signal in [Signal::TERM, Signal::HUP] {
        let night = Night::new(&[WORK, HANG]);
        let running = night.spawn_until(night.start(""), "agent");
        running.signal(signal);
        assert_stopped_at_once(&night, running, "agent");
    }
}

#[test]
fn sigterm_stops_a_check_or_a_hook() {
    let slow = "[ ! -e draft.txt ] || hang slow";
    for (check, hook) in [(slow, "true"), ("true", slow)] {
        let night = Night::new(&[WORK, "echo draft > draft.txt"]);
        night.git().hook("pre-commit", hook);
        let running = night.spawn_until(night.start("--check").arg(check), "slow");
        running.signal(Signal::TERM);
        assert_stopped_at_once(&night, running, "slow");
    }
}

#[test]
fn sigterm_is_obeyed_while_a_filter_hangs() {
    let night = Night::new(&["echo draft > big.bin"]);
    night.git().commit(
        "git config filter.slow.clean 'hang filter'; echo '*.bin filter=slow' > .gitattributes",
    );
    let running = night.spawn_until(night.start(""), "filter");
    running.signal(Signal::TERM);
    assert_ne!(running.finish().code, Some(0));
    night.wait_for_end_of("filter");
    assert_eq!(night.git().read("big.bin"), "draft\n");
}

#[test]
fn one_ctrl_c_ends_the_wait_before_a_retry() {
    let night = Night::new(&["exit 1"]);
    let mut running = night.start("--retry-backoff 1h").spawn();
    running
        .wait_until("the retry is announced", |zzz| zzz.stderr().to_lowercase().contains("retry"));
    running.ctrl_c();
    running.finish().exits(3);
    assert_eq!(night.turns(), 1);
}

#[test]
fn nohup_is_respected() {
    let night = Night::new(&[&format!(r#"touch "$OUT/working"; await hung-up; {WORK}"#), FINISH]);
    let zzz = night.start_from_shell(r#"trap '' HUP; exec "$@""#);
    let running = night.spawn_until(zzz, "working");
    running.signal(Signal::HUP);
    night.release("hung-up");
    running.finish().exits(0);
    night.assert_iterations(&["committed"; 2]);
}
