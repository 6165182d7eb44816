//! What passes through untouched.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rustix::process::Signal;

use super::{BEEKEEPER, Machine};
use crate::support::{Terminal, cannot_run, wait_until};

#[test]
fn arguments_streams_and_the_exit_code() {
    let machine = Machine::new();
    let script = r#"cat; printf '[%s]' "$@"; echo "$KEPT" >&2; exit 42"#;
    let run = machine.sh("", script).args(["sh", "$HOME", "", "--max", "a b"]);
    let output = run.arg(OsStr::from_bytes(b"\xff")).env("KEPT", "kept").input("in\n").run();
    let output = output.exits(42);
    assert_eq!(output.stdout, "in\n[$HOME][][--max][a b][\u{fffd}]");
    assert_eq!(output.stderr, "kept\n");
}

#[test]
fn the_codes_of_a_signal_and_of_a_missing_command() {
    let machine = Machine::new();
    assert_eq!(machine.sh("", "kill -TERM $$").run().exits(143).stderr, "");
    machine.beekeeper("run no-such-tool -j2").run().exits(127).says(&["no-such-tool"]);
    machine.wait_for_free_slots();
}

#[test]
fn each_signal_arrives_once() {
    let machine = Machine::new();
    let script = r#"trap 'echo int >> "$OUT/got"' INT; trap 'echo usr1 >> "$OUT/got"' USR1
        trap 'exit 7' TERM; hang ready & while :; do wait; done"#;
    let mut run = machine.start("", script, "ready");
    let mut expected = String::new();
    let mut expect = |run: &mut crate::support::Running, name: &str| {
        expected += name;
        run.wait_until(&expected, |_| machine.out("got").as_ref() == Some(&expected));
    };
    // A second delivery of the group's signal would come before the next one.
    run.signal(Signal::INT);
    expect(&mut run, "int\n");
    for _ in 0..3 {
        run.ctrl_c();
        expect(&mut run, "int\n");
        run.signal(Signal::USR1);
        expect(&mut run, "usr1\n");
    }
    run.signal(Signal::TERM);
    run.finish().exits(7);
}

#[test]
fn ctrl_c_reaches_a_command_that_made_its_own_group() {
    let machine = Machine::new();
    if !machine.admit("timeout") {
        return cannot_run("there is no `timeout`");
    }
    let run = machine.start("", "exec timeout 100 hang ready", "ready");
    run.ctrl_c();
    run.finish().exits(130);
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let machine = Machine::new();
    let script = "trap '' HUP; exec beekeeper run -- sh -c 'kill -HUP $$ $PPID; echo alive'";
    machine.program("sh").args(["-c", script]).run().exits(0).says(&["alive"]);
}

#[test]
fn the_command_has_the_terminal() {
    let (machine, mut terminal) = (Machine::new(), Terminal::new());
    let Some(program) = terminal.program(&machine, BEEKEEPER) else {
        return cannot_run("there is no `setsid`");
    };
    let script = r#"read line </dev/tty; test -t 1 && echo "got $line"; hang ready"#;
    let run = program.words("run -- sh -c").arg(script).spawn();
    terminal.press("keys\n");
    wait_until("it has read", || terminal.shown().contains("got keys"));
    wait_until("it hangs", || machine.out("ready").is_some());
    terminal.press("\x03");
    run.finish().exits(130);
}

#[test]
fn ctrl_c_ends_the_script_around_a_run_or_a_wait() {
    for is_queued in [false, true] {
        let (machine, mut terminal) = (Machine::new(), Terminal::new());
        let Some(bash) = terminal.program(&machine, "bash").filter(|_| machine.admit("bash"))
        else {
            return cannot_run("there is no `setsid` or no bash");
        };
        let _holder = is_queued.then(|| machine.start("", "hang holder", "holder"));
        let script = r#"beekeeper run --slots 1 -- hang ready; echo > "$OUT/deployed""#;
        let run = bash.args(["-c", script]).spawn();
        wait_until("it waits or runs", || {
            terminal.shown().contains("waiting up to") || machine.out("ready").is_some()
        });
        terminal.press("\x03");
        run.finish();
        assert_eq!(machine.out("deployed"), None);
    }
}
