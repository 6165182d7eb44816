//! The watchdog's cap.

use super::{HOG, Machine};

#[test]
fn a_kill_names_victim_peak_cap_and_remedy() {
    let output = Machine::new().sh("", HOG).run().exits(137);
    output.says(&["beekeeper run: the 64M cap killed", "(tail)", "peaked", "fewer jobs", "--max"]);
}

#[test]
fn a_kill_behind_exit_0_is_reported() {
    let run = Machine::new().sh("", &format!("{HOG} | cat")).run();
    run.exits(0).says(&["cap killed", "although it exited 0"]);
}

#[test]
fn an_orphan_in_its_own_session_is_capped_and_the_run_ends() {
    let machine = Machine::new();
    let escape = machine.escape();
    let script =
        format!("({escape} hang worker &); await worker; ({escape} sh -c '{HOG}' &); hang main");
    machine.sh("", &script).run().exits(137).says(&["cap killed", "(tail)"]);
    assert!(!machine.still_hangs("worker") && !machine.still_hangs("main"));
}

#[test]
fn workers_that_only_together_exceed_the_cap() {
    let part = "(head -c 30000000 /dev/zero; await never) | tail &";
    Machine::new().sh("", &format!("{part} {part} {part} wait")).run().says(&["cap killed"]);
}

/// Twelve subshells of a shell that holds 8 MB seem to use 100.
#[test]
fn pages_shared_by_forks_count_once() {
    let machine = Machine::new();
    let script = r"x=$(head -c 8000000 /dev/zero | tr '\0' x)
        for n in 1 2 3 4 5 6 7 8 9 10 11 12; do (await end; :) & done; hang ready & wait";
    let mut run = machine.start("", script, "ready");
    // Figures are published with each sample, so two different moments mean a full one between.
    let live = machine.path(super::SLOTS).join("1.live");
    for _ in 0..2 {
        let written = || live.metadata().and_then(|meta| meta.modified()).ok();
        let before = written();
        run.wait_until("it is sampled again", |_| written() != before);
    }
    let used = machine.status()["slots"][0]["live"]["used"].as_u64().unwrap();
    assert!((7_000_000..64 << 20).contains(&used), "{used}");
    machine.release("end");
    machine.release("never");
    assert_eq!(run.finish().exits(0).stderr, "");
}

#[test]
fn a_nested_run_keeps_its_own_smaller_cap() {
    let script = format!("beekeeper run --max 32M -- sh -c '{HOG}'");
    Machine::new().sh("--max 256M", &script).run().exits(137).says(&["the 32M cap killed"]);
}

#[test]
fn settings_come_from_flag_then_variable_then_file() {
    let machine = Machine::new();
    let cap = |program: crate::support::Program| {
        program.run().exits(0);
        machine.json("log -n 1")[0]["cap"].as_u64().unwrap() >> 20
    };
    assert_eq!(cap(machine.sh("", ":")), 64);
    assert_eq!(cap(machine.sh("", ":").env("MEMCAP_MAX", "0.125g")), 128);
    assert_eq!(cap(machine.sh("--max 96MiB --wait 1h30m", ":").env("MEMCAP_MAX", "1G")), 96);
}

#[test]
fn a_bad_setting_runs_nothing_and_is_named() {
    let machine = Machine::new();
    let run = |flags| machine.sh(flags, "touch $OUT/ran");
    run("--max lots").run().exits(2).says(&["--max", "1.5G"]);
    run("--max 512").run().exits(2).says(&["give a unit"]);
    run("--max 0%").run().exits(2).says(&["too small"]);
    run("--slots 0").run().exits(2).says(&["from 1"]);
    run("").env("MEMCAP_WAIT", "soon").run().exits(2).says(&["MEMCAP_WAIT", "1h30m"]);
    run("--max 900T").run().exits(75).says(&["900T", "smaller --max"]);
    machine.write("xdg/config/bee/beekeeper.toml", "\u{feff}slots = 'many'\r\n");
    run("").run().exits(2).says(&["`slots` in", "beekeeper.toml"]);
    assert_eq!(machine.out("ran"), None);
}
