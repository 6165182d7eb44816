//! No process outlives its turn or blocks the loop.

use super::fixture::{FINISH, HANG, Night, OBJECTIVE, WORK, ZZZ};
use crate::support::{Terminal, assert_mentions, cannot_run};

/// Starts `hang stray` through `launch`, and asserts that it is gone when the next turn starts.
#[track_caller]
fn assert_ended_with_its_turn(night: &Night, launch: &str) {
    let next = format!(r#"touch "$OUT/next"; await seen; {FINISH}"#);
    night.install_agent("agent", &[&format!("{launch}\nawait stray; {WORK}"), &next]);
    let running = night.spawn_until(night.start(""), "next");
    assert!(!night.still_hangs("stray"));
    night.release("seen");
    running.finish().exits(0);
    night.assert_iterations(&["committed"; 2]);
}

#[test]
fn a_background_process_that_holds_the_pipes() {
    assert_ended_with_its_turn(&Night::new(&[]), "hang stray &");
}

#[test]
fn a_process_that_ignores_sigterm() {
    assert_ended_with_its_turn(&Night::new(&[]), "(trap '' TERM INT HUP; hang stray) &");
}

#[test]
fn a_daemon_in_a_session_of_its_own_with_a_bare_environment() {
    let night = Night::new(&[]);
    if !night.admit("setsid") {
        return cannot_run("setsid is not installed");
    }
    assert_ended_with_its_turn(&night, r#"(env -i PATH="$PATH" OUT="$OUT" setsid hang stray &)"#);
}

#[test]
fn what_checks_and_hooks_start_ends_with_them() {
    let night = Night::new(&[FINISH]);
    night.add_remote();
    night.git().hook("pre-commit", "hang commit & await commit");
    night.git().hook("pre-push", "hang push & await push");
    night.start("--push --check").arg("hang check & await check").run().exits(0);
    for name in ["check", "commit", "push"] {
        assert!(!night.still_hangs(name), "{name}");
    }
}

#[test]
fn a_process_of_the_user_s_is_left_alone() {
    let night = Night::new(&[&format!("hang stray & await stray; {FINISH}")]);
    let mut editor =
        night.spawn_until(night.program("hang").arg("editor").dir(night.path("repo")), "editor");
    night.run("").exits(0);
    assert!(!editor.has_ended());
}

#[test]
fn a_turn_that_runs_too_long_fails_without_retries() {
    let night = Night::new(&[&format!("while sleep 0.1; do echo busy; done & {HANG}")]);
    night.run("--timeout 2s --max-iterations 1").exits(1).says(&["--timeout"]);
    night.assert_iterations(&["failed"]);
    assert_eq!(night.turns(), 1);
    assert!(!night.still_hangs("agent"));
    assert_mentions(&night.saved(), &["draft"]);
}

#[test]
fn a_silent_turn_fails() {
    let night = Night::new(&[HANG]);
    night.run("--idle-timeout 2s --max-iterations 1").exits(1).says(&["--idle-timeout"]);
    night.assert_iterations(&["failed"]);
    assert!(!night.still_hangs("agent"));
}

#[test]
fn a_turn_that_keeps_talking_is_not_idle() {
    let night = Night::new(&[&format!(
        "for n in $(yes | head -n 30); do sleep 0.1; echo . >&2; done; {FINISH}"
    )]);
    night.run("--idle-timeout 2s").exits(0);
    night.assert_iterations(&["committed"]);
}

#[test]
fn an_agent_that_closes_its_pipes_is_still_timed() {
    let night = Night::new(&[]);
    let agent = "exec <&- >&- 2>&-; hang agent";
    night
        .zzz("--timeout 2s --max-iterations 1 --agent-cmd")
        .args([agent, OBJECTIVE])
        .run()
        .exits(1);
    assert!(!night.still_hangs("agent"));
}

#[test]
fn an_agent_need_not_read_a_long_prompt() {
    let night = Night::new(&[]);
    let agent = format!("yes chatter | head -n 50000; {FINISH}");
    night.zzz("- --agent-cmd").arg(agent).input(&"a long goal\n".repeat(20_000)).run().exits(0);
    night.assert_iterations(&["committed"]);
}

#[test]
fn hooks_and_checks_cannot_prompt_on_the_terminal() {
    let night = Night::new(&[FINISH]);
    let ask = r#"if read -r answer || (read -r answer < /dev/tty); then touch "$OUT/answered"; fi"#;
    night.git().hook("pre-commit", ask);
    let mut terminal = Terminal::new();
    let Some(zzz) = terminal.program(&night, ZZZ) else {
        return cannot_run("setsid is not installed");
    };
    terminal.press(&"yes\n".repeat(4));
    let mut running = zzz.words("-C repo --agent-cmd agent --check").args([ask, OBJECTIVE]).spawn();
    running.wait_until("the summary", |_| terminal.shown().to_lowercase().contains("completed"));
    running.finish().exits(0);
    assert_eq!(night.out("answered"), None);
}

#[test]
fn the_machine_is_kept_awake_for_just_as_long_as_the_run() {
    let night = Night::new(&[&format!("await awake; {FINISH}")]);
    // Like the real ones, these stay until they are killed or the command they were given ends.
    let inhibit = r#"echo $$ > "$OUT/awake"
        while [ "${1#-}" != "$1" ]; do shift; done
        if command -v "$1" > /dev/null; then exec "$@"; else exec await never; fi"#;
    night.stand_in("systemd-inhibit", inhibit);
    night.stand_in("caffeinate", inhibit);
    night.run("").exits(0);
    night.wait_for_end_of("awake");
}

#[test]
fn a_machine_that_cannot_be_kept_awake_still_runs() {
    let night = Night::new(&[FINISH]);
    night.stand_in("systemd-inhibit", "echo 'Failed to connect to bus' >&2; exit 1");
    night.run("").exits(0);
    night.assert_iterations(&["committed"]);
}
