//! Slots, the queue and admission.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::Value;

use super::{HOG, Machine, SLOTS};
use crate::support::{Running, wait_until};

/// Holds slot 1 as flock(1) or memcap would.
fn flock(machine: &Machine) -> File {
    machine.write(format!("{SLOTS}/1.lock"), "");
    let lock = File::open(machine.path(SLOTS).join("1.lock")).unwrap();
    lock.lock().unwrap();
    lock
}

#[test]
fn the_holder_record_is_memcaps() {
    let machine = Machine::new();
    let run = machine.start("", &format!("hang held # {}", "é".repeat(200)), "held");
    let path = machine.path(SLOTS).join("1.holder");
    let record: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let keys: Vec<_> = record.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["pid", "session", "cwd", "cmd", "max", "since"]);
    assert_eq!((&record["pid"], &record["max"]), (&run.id().into(), &"64M".into()));
    assert_eq!(record["cmd"].as_str().unwrap().chars().count(), 140);
    assert_eq!(record["since"].as_str().unwrap().len(), "2026-01-01T00:00:00Z".len());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(File::open(path.with_extension("lock")).unwrap().try_lock().is_err());
    machine.release("never");
    run.finish().exits(0);
    assert!(!path.exists());
}

#[test]
fn a_waiter_is_told_once_who_holds_the_slot_and_gives_up_with_75() {
    let machine = Machine::new();
    let _lock = flock(&machine);
    let record = r#"{"pid":0,"session":"s1","cwd":"/w","cmd":"make \u001b[2Jall","max":"12G"}"#;
    machine.write(format!("{SLOTS}/1.holder"), record);
    let output = machine.sh("--slots 1 --wait 100ms", "touch $OUT/ran").run().exits(75);
    assert_eq!(output.stderr.matches("make all (pid 0, max 12G").count(), 1, "{output}");
    assert!(output.stderr.lines().all(|line| line.starts_with("beekeeper run: ")));
    assert_eq!(machine.out("ran"), None);
}

#[test]
fn waiters_start_in_order_of_arrival_and_one_that_leaves_holds_up_nobody() {
    let machine = Machine::new();
    let lock = flock(&machine);
    let enqueue = |n| machine.enqueue("--slots 1", &format!("echo {n} >> $OUT/order"));
    let mut waiters: Vec<Running> = (0..7).map(enqueue).collect();
    assert_eq!(machine.status()["queue"][6]["cmd"], "echo 6 >> $OUT/order");
    let [killed, cancelled] = [0, 2].map(|index| waiters.remove(index));
    killed.signal(Signal::KILL);
    cancelled.ctrl_c();
    killed.finish();
    cancelled.finish().exits(130);
    lock.unlock().unwrap();
    waiters.into_iter().for_each(|waiter| drop(waiter.finish().exits(0)));
    assert_eq!(machine.out("order").unwrap(), "1\n2\n4\n5\n6\n");
}

#[test]
fn a_suspended_waiter_is_passed() {
    let machine = Machine::new();
    let lock = flock(&machine);
    let suspended = machine.enqueue("--slots 1", ":");
    let next = machine.enqueue("--slots 1", ":");
    suspended.signal(Signal::STOP);
    lock.unlock().unwrap();
    next.finish().exits(0);
    suspended.signal(Signal::CONT);
    suspended.finish().exits(0);
}

#[test]
fn a_nested_run_takes_no_second_slot() {
    let machine = Machine::new();
    let inner = "beekeeper run --slots 1 --wait 0 -- sh -c 'exit 9'";
    machine.sh("--slots 1", inner).run().exits(9);
    if cfg!(target_os = "linux") {
        machine.sh("--slots 1", &format!("unset BEEKEEPER_RUN; {inner}")).run().exits(9);
    }
}

#[test]
fn a_cap_waits_for_what_another_may_still_claim() {
    let machine = Machine::new();
    let free = machine.status()["memory"]["available"].as_u64().unwrap();
    let most = format!("--max {}", free / 5 * 3);
    let first = machine.start(&most, "hang first", "first");
    machine.sh(&format!("{most} --wait 0"), ":").run().exits(75).says(&["memory", "hang first"]);
    let second = machine.enqueue(&most, ":");
    first.ctrl_c();
    second.finish().exits(0);
}

#[test]
fn a_state_folder_that_cannot_be_written_still_shares_slots_and_caps() {
    let machine = Machine::new();
    let lock = flock(&machine);
    // Modes do not bind root, so each record's place is taken as well.
    for obstacle in ["1.holder/x", "1.live/x", "queue"] {
        machine.write(format!("{SLOTS}/{obstacle}"), "");
    }
    machine.write("bee", "");
    let modes = |lock, dir| {
        for (path, mode) in [("1.lock", lock), ("", dir)] {
            fs::set_permissions(machine.path(SLOTS).join(path), Permissions::from_mode(mode))
                .unwrap();
        }
    };
    modes(0o400, 0o500);
    let waiter = machine.enqueue(
        "--slots 1",
        &format!("beekeeper run --slots 1 --wait 0 -- sh -c 'echo in'; {HOG}"),
    );
    lock.unlock().unwrap();
    let output = waiter.finish();
    modes(0o600, 0o700);
    assert_eq!(output.exits(137).says(&["cap killed"]).stdout, "in\n");
}

#[test]
fn without_any_slot_a_run_says_so_and_is_capped() {
    let machine = Machine::new();
    let run = machine.sh("", HOG).env("MEMCAP_STATE", "/dev/null/state").run();
    run.exits(137).says(&["without a slot", "cap killed"]);
}

#[test]
fn fifty_runs_with_holders_killed_at_random_never_exceed_two_slots_or_strand_one() {
    let machine = Machine::new();
    fs::create_dir(machine.path("out/in")).unwrap();
    // Whoever is listed and still alive was running at the moment of the listing.
    let count = r#": > "$OUT/in/$$"; n=0
        for file in "$OUT"/in/*; do kill -0 "${file##*/}" 2>/dev/null && n=$((n + 1)); done
        echo $n >> "$OUT/counts""#;
    let mut random = fastrand::Rng::with_seed(3);
    let mut runs: Vec<_> = (0..50)
        .map(|n| {
            let target =
                random.choice([None, None, Some("front"), Some("warden"), Some("command")]);
            let rest = match target.unwrap() {
                None => "sleep 0.01".to_owned(),
                Some(_) => format!("echo $PPID > $OUT/warden{n}; exec hang command{n}"),
            };
            (n, target.unwrap(), machine.sh("", &format!("{count}\n{rest}")).spawn())
        })
        .collect();
    wait_until("all have run", || {
        for (n, target, run) in &mut runs {
            match target.take_if(|_| machine.out(&format!("command{n}")).is_some()) {
                Some("front") => run.signal(Signal::KILL),
                Some(other) => machine.signal(&format!("{other}{n}"), Signal::KILL),
                None => {}
            }
        }
        runs.iter_mut().all(|(.., run)| run.has_ended())
    });
    machine.wait_for_free_slots();
    let counts = machine.out("counts").unwrap();
    assert_eq!((counts.lines().count(), counts.lines().max()), (50, Some("2")));
    assert_eq!(machine.status()["queue"], Value::Array(Vec::new()));
}
