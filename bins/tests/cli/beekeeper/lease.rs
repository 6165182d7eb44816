//! `beekeeper lease`.

use serde_json::Value;

use super::guards::beekeeper;
use crate::support::{Sandbox, wait_until};

fn only_lease(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&beekeeper(sandbox, "lease list --json").run().exits(0).stdout).unwrap()
}

/// The sessions that got the lease, of several that try at once.
fn race(sandbox: &Sandbox) -> Vec<String> {
    let take = |n| beekeeper(sandbox, &format!("lease take gpu --session s{n}")).spawn();
    let takers: Vec<_> = (0..12).map(take).collect();
    let won = takers.into_iter().map(|taker| !taker.finish().stdout.is_empty());
    won.enumerate().filter(|(_, won)| *won).map(|(n, _)| format!("s{n}")).collect()
}

#[test]
fn of_racing_takers_one_wins() {
    let sandbox = Sandbox::new();
    assert_eq!(race(&sandbox), [only_lease(&sandbox)["session"].as_str().unwrap()]);
}

#[test]
fn a_lease_outlasts_the_agents_shell_and_lapses_with_the_agent() {
    let sandbox = Sandbox::new();
    let take = format!("'{}' lease take gpu --session first", env!("CARGO_BIN_EXE_beekeeper"));
    sandbox.stand_in("agent", &format!("sh -c \"{take}; :\"; touch \"$OUT/taken\"; await end; :"));
    let agent = sandbox.program(sandbox.path("bin/agent")).spawn();
    wait_until("the lease is taken", || sandbox.out("taken").is_some());
    // Only Linux names a script's process after the script.
    if cfg!(target_os = "linux") {
        assert_eq!(only_lease(&sandbox)["pid"], agent.id());
    }
    beekeeper(&sandbox, &format!("lease take gpu --session first --pid {}", agent.id()))
        .run()
        .exits(0);
    assert!(race(&sandbox).is_empty());

    sandbox.release("end");
    agent.finish();
    assert_eq!(only_lease(&sandbox)["lapsed"], true);
    assert_eq!(race(&sandbox).len(), 1);
}

#[test]
fn only_the_holder_releases_without_force() {
    let sandbox = Sandbox::new();
    let run = |words| beekeeper(&sandbox, words).run();
    run("lease take gpu --session a --purpose eval").exits(0);
    run("lease take gpu").exits(1).says(&["session a", "for eval", "--force"]);
    run("lease release gpu --session b").exits(1);
    run("lease release gpu --session a").exits(0);
    run("lease take gpu").exits(0);
    run("lease take gpu").exits(1);
    run("lease release gpu --session b --force").exits(0);
    assert_eq!(run("lease list").exits(0).stdout, "");
}

#[test]
fn bad_names_and_records_are_named() {
    let sandbox = Sandbox::new();
    let run = |words| beekeeper(&sandbox, words).run();
    for words in ["lease take ../a", "lease release .. --force", "lease take a/b"] {
        run(words).exits(2).says(&["cannot name a resource"]);
    }
    let gemini = beekeeper(&sandbox, "lease take model-server").env("GEMINI_CLI", "1");
    gemini.run().exits(2).says(&["--session"]);
    for (record, cause) in [("{", "not a lease"), (r#"{"version":2}"#, "version 2")] {
        sandbox.write("bee/beekeeper/leases/gpu/holder.json", record);
        run("lease take gpu").exits(1).says(&["holder.json", cause, "--force"]);
        run("lease list").exits(1).says(&[cause]);
    }
    run("lease release gpu --force").exits(0);
    run("lease take gpu").exits(0);
}
