//! Choosing the agent, and what it is given.

use super::fixture::{FINISH, Night, OBJECTIVE, WORK};
use crate::support::assert_mentions;

/// The arguments that `agent` is started with, joined by blanks.
fn arguments(agent: &str, flags: &str) -> String {
    let night = Night::new(&[]);
    night.install_agent(agent, &["exit 1"]);
    night
        .zzz("--max-iterations 1 --hard-error-retries 0")
        .words(flags)
        .arg(OBJECTIVE)
        .run()
        .exits(1);
    assert_mentions(&night.prompt(night.turns()), &[OBJECTIVE]);
    night.out("args").unwrap().replace('\n', " ")
}

#[test]
fn a_command_runs_at_the_root_and_knows_its_run_and_iteration() {
    let report = r#"echo "$ZZZ_RUN $ZZZ_ITER $(pwd -P)" >> "$OUT/seen""#;
    let night = Night::new(&[&format!("{report}; {WORK}")]);
    night.git().commit("mkdir src; touch src/lib.rs");
    night.start("--max-iterations 2").dir(night.path("repo/src")).run().exits(0);

    let (id, root) = (night.record().id, night.path("repo"));
    assert_eq!(night.out("seen").unwrap(), format!("{id} 1 {0}\n{id} 2 {0}\n", root.display()));
}

#[test]
fn only_stdout_is_the_final_text() {
    let night = Night::new(&[&format!("{WORK}; echo 'DONE: not really' >&2"), FINISH]);
    night.run("").exits(0);
    night.assert_iterations(&["committed"; 2]);
}

#[test]
fn a_command_that_does_not_exist_is_named() {
    let night = Night::new(&[]);
    let output = night.zzz("--retry-backoff 1ms --agent-cmd no-such-agent").arg(OBJECTIVE).run();
    assert_ne!(output.says(&["no-such-agent"]).code, Some(0));
}

#[test]
fn the_default_is_the_first_one_installed() {
    let night = Night::new(&[]);
    for agent in ["pi", "opencode", "gemini", "codex", "claude"] {
        night.stand_in(agent, &format!(r#"printf {agent} > "$OUT/chosen"; exit 1"#));
        night.zzz("--max-iterations 1 --hard-error-retries 0").arg(OBJECTIVE).run().exits(1);
        assert_eq!(night.out("chosen").unwrap(), agent);
    }
}

#[test]
fn every_agent_gets_the_model_and_extra_arguments() {
    for agent in ["claude", "codex", "gemini", "opencode", "pi"] {
        let flags =
            format!("--agent {agent} --model big-one --agent-arg --effort --agent-arg=high");
        assert_mentions(&arguments(agent, &flags), &["big-one", "--effort high"]);
    }
}

#[test]
fn deny_rules_and_the_sandbox_stay_on() {
    let (claude, codex) = (arguments("claude", ""), arguments("codex", ""));
    assert_mentions(&claude, &["--allowedTools", "Bash", "Edit"]);
    assert_mentions(&codex, &["workspace-write"]);
    for args in [claude, codex] {
        assert!(!args.contains("danger") && !args.contains("bypass"), "{args}");
    }
}
