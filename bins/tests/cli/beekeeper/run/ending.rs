//! What becomes of a run's processes when it ends, however it ends.

use rustix::process::{Pid, Signal, kill_process_group};

use super::Machine;
use crate::support::Running;

/// Runs a build with a worker that has got as far away as it can, and ends it with `end`.
#[track_caller]
fn check(end: impl Fn(&Machine, &Running), code: Option<i32>) {
    let machine = Machine::new();
    let script = format!(
        r#"echo $PPID > "$OUT/warden"; ({} sh -c "trap '' TERM; exec hang worker" &)
        await worker; exec hang main"#,
        machine.escape()
    );
    let run = machine.start("", &script, "main");
    end(&machine, &run);
    assert_eq!(run.finish().code, code);
    machine.wait_for_free_slots();
    assert!(!machine.still_hangs("worker") && !machine.still_hangs("main"));
    assert!(!machine.path(super::SLOTS).join("1.holder").exists());
    let logged = machine.json("log");
    assert!(logged.len() == 1 && logged[0]["outcome"]["code"].is_u64(), "{logged:?}");
}

#[test]
fn when_it_is_cancelled() {
    check(|_, run| run.signal(Signal::TERM), Some(143));
}

#[test]
fn when_the_command_is_killed() {
    check(|machine, _| machine.signal("main", Signal::KILL), Some(137));
}

#[test]
fn when_beekeeper_is_killed() {
    check(|_, run| run.signal(Signal::KILL), None);
}

#[test]
fn when_its_whole_group_is_killed() {
    let group = |run: &Running| Pid::from_raw(run.id().cast_signed()).unwrap();
    check(|_, run| kill_process_group(group(run), Signal::KILL).unwrap(), None);
}

#[test]
fn when_its_watchdog_is_killed() {
    check(|machine, _| machine.signal("warden", Signal::KILL), Some(137));
}

#[test]
fn a_daemon_of_a_good_run_is_reported_left_alone_and_holds_no_slot() {
    let machine = Machine::new();
    let daemon =
        "hang daemon & await go; beekeeper run --slots 1 -- beekeeper status --json > $OUT/s";
    let script = format!("({daemon}; touch $OUT/done) & await daemon");
    let output = machine.sh("--slots 1", &script).run().exits(0);
    output.says(&["left running", machine.out("daemon").unwrap().trim()]);
    machine.sh("--slots 1 --wait 0", ":").run().exits(0);

    // Its builds are no longer part of the run whose mark they carry.
    machine.release("go");
    crate::support::wait_until("the daemon has built", || machine.out("done").is_some());
    assert!(machine.out("s").unwrap().contains(r#""held":true"#));
    assert!(machine.still_hangs("daemon"));
}

#[test]
fn a_child_from_before_the_run_is_not_its_own() {
    let machine = Machine::new();
    let script = r#"hang elder & await elder
        exec beekeeper run -- sh -c 'hang worker & await worker; kill -KILL $PPID; hang main'"#;
    machine.program("sh").args(["-c", script]).run().exits(137);
    assert!(machine.still_hangs("elder") && !machine.still_hangs("worker"));
}
