//! `beehist run` stays out of its command's way, and records it however it ends.

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};
use serde_json::json;

use super::{BEEHIST, Desk};
use crate::support::{Terminal, cannot_run, wait_until};

#[test]
fn streams_and_the_exit_code_pass_through_and_a_failure_is_recorded() {
    let desk = Desk::new();
    let script = "cat > a; echo out; echo err >&2; exit 7";
    let output = desk.recording(script).input("typed\n").run().exits(7);
    assert_eq!(output.stdout, "out\n");
    assert!(output.stderr.starts_with("err\n"), "{output}");
    assert_eq!(desk.read("a"), "typed\n");
    desk.ok("undo");
    assert_eq!(desk.read("a"), "a\n");
}

#[test]
fn a_command_that_cannot_start_exits_as_in_a_shell() {
    let desk = Desk::new();
    desk.beehist("run -- no-such-program").run().exits(127).says(&["no-such-program"]);
    desk.beehist("run -- ./a").run().exits(126).says(&["./a"]);
    desk.beehist("--archived run -- rm a").run().exits(2).says(&["--archived"]);
    desk.recording("kill -9 $$").run().exits(137);
    assert_eq!(desk.recorded(), json!([]));
}

#[test]
fn a_command_that_changes_nothing_leaves_no_revision() {
    let desk = Desk::new();
    desk.agent("cat a; touch b; cp a c; rm c");
    assert_eq!(desk.recorded(), json!([]));
    desk.refuses("undo", &["nothing to undo"]);
}

#[test]
fn a_signal_reaches_the_command_and_its_work_is_recorded() {
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let desk = Desk::new();
        let mut run = desk.recording("rm a; exec hang started").spawn();
        run.wait_until("it has started", |_| desk.out("started").is_some());
        run.signal(signal);
        assert_eq!(run.finish().code, None, "it ends by the signal, as the command did");
        assert!(!desk.still_hangs("started"));
        desk.ok("undo");
        assert_eq!(desk.read("a"), "a\n");
    }
}

#[test]
fn a_signal_to_the_process_group_is_heard_once() {
    let desk = Desk::new();
    let script = r#"trap 'echo int >> a' INT; trap 'echo usr >> a' USR1; trap 'exit 3' TERM
        touch c; while :; do sleep 0.01; done"#;
    let mut run = desk.beehist("run -- sh -c").arg(script).spawn();
    run.wait_until("it has started", |_| desk.git().has("c"));
    let hears = |all: &str| wait_until(all, || desk.read("a").len() >= all.len());
    run.signal(Signal::USR1);
    hears("a\nusr\n");
    // Once it has passed on a second, it is done with starting up.
    run.signal(Signal::USR1);
    hears("a\nusr\nusr\n");
    // Held up, so that a second delivery could not pass as one with the first.
    let pid = Pid::from_raw(run.id() as i32).unwrap();
    run.signal(Signal::STOP);
    waitid(WaitId::Pid(pid), WaitIdOptions::STOPPED).unwrap();
    run.ctrl_c();
    hears("a\nusr\nusr\nint\n");
    run.signal(Signal::CONT);
    run.signal(Signal::USR1);
    hears("a\nusr\nusr\nint\nusr\n");
    run.signal(Signal::TERM);
    run.finish().exits(3);
    assert_eq!(desk.read("a"), "a\nusr\nusr\nint\nusr\n");
}

#[test]
fn the_command_has_the_terminal_and_hears_ctrl_c_once() {
    let (desk, mut terminal) = (Desk::new(), Terminal::new());
    let Some(program) = terminal.program(&desk, BEEHIST) else {
        return cannot_run("there is no setsid");
    };
    let script = r#"trap 'echo heard >> a' INT; read line < /dev/tty; test -t 1 && echo $line > a
        hang started; await finish; exit 3"#;
    let run = program.words("-C repo run -- sh -c").arg(script).spawn();
    terminal.press("typed\n");
    wait_until("it has started", || desk.out("started").is_some());
    terminal.press("\x03");
    wait_until("it has heard", || desk.read("a").contains("heard"));
    desk.release("finish");
    run.finish().exits(3);
    assert_eq!(desk.read("a"), "typed\nheard\n");
    assert_eq!(desk.recorded(), json!([["a"]]));
}

#[test]
fn paths_are_relative_to_the_current_folder_with_or_without_git() {
    for desk in [Desk::new(), Desk::without_git()] {
        desk.user("mkdir sub; echo c > sub/a");
        desk.agent("echo x > a; echo x > b; echo x > sub/a");
        desk.ok("-C sub undo a");
        assert_eq!(desk.user("cat a b sub/a"), "x\nx\nc");
        desk.ok("-C sub undo 1 ../b");
        assert_eq!(desk.user("cat a b"), "x\nb");
        std::os::unix::fs::symlink(desk.path("repo"), desk.path("alias")).unwrap();
        desk.beehist("undo").arg(desk.path("alias/a")).run().exits(0);
        assert_eq!(desk.read("a"), "a\n");
    }
}
