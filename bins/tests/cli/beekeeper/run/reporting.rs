//! `status`, `log`, `doctor` and the events.

use serde_json::Value;

use super::{HOG, Machine};

#[test]
fn status_shows_holders_their_memory_and_the_queue() {
    let machine = Machine::new();
    let script = "(head -c 20000000 /dev/zero; hang big) | tail";
    let mut run = machine.start("--slots 1", script, "big");
    let _waiter = machine.enqueue("--slots 1", "echo later");
    let used = || machine.status()["slots"][0]["live"]["used"].as_u64().unwrap();
    run.wait_until("its memory shows", |_| used() > 19_000_000);
    let status = machine.status();
    assert!(status["claimed"].as_u64().unwrap() < 48 << 20, "{status}");
    assert_eq!(
        (&status["backend"], &status["slots"][1]["held"]),
        (&"watchdog".into(), &false.into())
    );
    let shown = machine.beekeeper("status").run().exits(0);
    shown.says(&["watchdog", script, "max 64M", "slot 2   free", "queue 1  echo later"]);
}

#[test]
fn the_log_and_the_events_name_each_run_by_its_label() {
    let machine = Machine::new();
    machine.beekeeper("log").run().exits(0).says(&["no such runs"]);
    machine.sh("", "exit 3 # \x1b]0;title\x07").run().exits(3);
    let hog = machine.sh("--label typed", HOG).env("MEMCAP_TEST", "1");
    hog.env("CODEX_THREAD_ID", "thread-1").run().exits(137);

    let shown = machine.beekeeper("log").run().exits(0).says(&["exit 3", "typed", "(tail)"]);
    assert!(!shown.stdout.contains('\x1b'));
    let killed = machine.json("log --killed");
    assert_eq!((killed.len(), &killed[0]["by"]), (1, &"thread-1".into()));

    let events = std::fs::read_to_string(machine.path("bee/beekeeper/events.jsonl")).unwrap();
    let told = |line| {
        let event: Value = serde_json::from_str(line).unwrap();
        format!("{} {}\n", event["verb"].as_str().unwrap(), event["detail"].as_str().unwrap())
    };
    let told: String = events.lines().skip(2).map(told).collect();
    let format = r"^run.start memcap-test-\d+-\d+\.scope slot 1 max 64M: typed
run.end memcap-test-\d+-\d+\.scope exit 137 after \d+s, the 64M cap killed \d+ \(tail\) \d+ MiB: typed
$";
    assert!(regex::Regex::new(format).unwrap().is_match(&told), "{told}");
}

#[test]
fn doctor_proves_the_cap_and_finds_what_would_stop_builds() {
    let machine = Machine::new();
    machine.beekeeper("doctor").run().says(&["ok      cap      the watchdog stopped a test hog"]);
    let broken =
        machine.beekeeper("doctor").env("MEMCAP_MAX", "900T").env("MEMCAP_STATE", "/dev/null");
    broken.run().exits(1).says(&["PROBLEM memory", "PROBLEM slots"]);
}
