//! A turn ends, whatever the agent does.

use std::time::Duration;

use bee::agent::{Agent, Ending, Kind, Progress, Turn};

use crate::scene::{Scene, sh, tests};

tests![
    a_shell_agent_gets_the_prompt_and_gives_its_stdout,
    a_large_prompt_blocks_nothing,
    a_flood_keeps_its_first_and_last_lines,
    git_is_pointed_nowhere_else_and_cannot_prompt,
    time_limits_end_the_turn,
    cancelling_ends_the_turn,
    a_cli_that_never_exits_keeps_its_result,
    a_cli_with_a_bad_key_is_not_left_to_retry,
];

fn finished(message: &str) -> Ending {
    Ending::Finished(message.to_owned())
}

fn a_shell_agent_gets_the_prompt_and_gives_its_stdout(scene: &Scene) {
    let mut progress = Vec::new();
    let report = Agent::Shell("cat".to_owned()).run(&scene.turn(), &mut |news| progress.push(news));
    assert_eq!(report.ending, finished("the prompt"));
    assert_eq!(progress, [Progress::Text("the prompt".to_owned())]);
    let cause = "the agent command exited with status 3: oops".to_owned();
    assert_eq!(scene.sh("echo DONE; echo oops >&2; exit 3"), Ending::Failed(cause));
}

fn a_large_prompt_blocks_nothing(scene: &Scene) {
    let prompt = &"x".repeat(3_000_000);
    let turn = Turn { prompt, ..scene.turn() };
    assert_eq!(sh("echo unread", &turn), finished("unread"));
    let echoed = sh("tee copy >&2; echo $(wc -c < copy)", &turn);
    assert_eq!(echoed, finished("3000000"));
}

fn a_flood_keeps_its_first_and_last_lines(scene: &Scene) {
    let flood =
        r"printf 'first\n\377'; head -c 50000000 /dev/zero; yes | head -c 5000000; echo last";
    let Ending::Finished(message) = scene.sh(flood) else { panic!("the turn failed") };
    assert!(message.starts_with("first\n\u{fffd}") && message.ends_with("y\nlast"));
    assert!(message.len() < 300_000);
}

fn git_is_pointed_nowhere_else_and_cannot_prompt(scene: &Scene) {
    let line = r#"[ -z "$GIT_DIR" ] && [ "$(git var GIT_EDITOR)" = true ] && ! (: </dev/tty)"#;
    assert!(scene.owner("--owner", line).wait().unwrap().success());
}

fn time_limits_end_the_turn(scene: &Scene) {
    let limit = Some(Duration::from_millis(200));
    let chatty = sh("while echo; do sleep 0.01; done", &Turn { timeout: limit, ..scene.turn() });
    assert!(matches!(chatty, Ending::TimedOut(cause) if cause.contains("after 200ms")));
    let silent = sh("exec sleep 300 >&- 2>&-", &Turn { idle_timeout: limit, ..scene.turn() });
    assert!(matches!(silent, Ending::TimedOut(cause) if cause.contains("no output for 200ms")));
}

fn cancelling_ends_the_turn(scene: &Scene) {
    let cancelled = &|| scene.path("child").exists();
    let ending = sh("kill -STOP $PPID; sleeper child", &Turn { cancelled, ..scene.turn() });
    assert_eq!(ending, Ending::Cancelled);
    scene.assert_ended(&["child"]);
}

/// Runs a `claude` that prints a captured stream and then hangs.
fn hanging_claude(scene: &Scene, case: &str) -> Ending {
    let root = env!("CARGO_MANIFEST_DIR");
    let stream = format!("{root}/tests/fixtures/agents/claude-2.1.358/{case}.jsonl");
    let script = format!("#!/bin/sh\nsleeper cli & await cli; cat '{stream}'; wait\n");
    scene.install("claude", &script);
    let agent = Agent::Cli { kind: Kind::Claude, model: None, args: Vec::new() };
    // With no time limit, and cancellation only as the test's deadline.
    let start = std::time::Instant::now();
    let cancelled = &|| start.elapsed().as_secs() > 60;
    let report = agent.run(&Turn { timeout: None, cancelled, ..scene.turn() }, &mut drop);
    scene.assert_ended(&["cli"]);
    report.ending
}

fn a_cli_that_never_exits_keeps_its_result(scene: &Scene) {
    assert_eq!(hanging_claude(scene, "success"), finished("All done."));
}

fn a_cli_with_a_bad_key_is_not_left_to_retry(scene: &Scene) {
    assert!(matches!(hanging_claude(scene, "401_default_retries"), Ending::Fatal(_)));
}
