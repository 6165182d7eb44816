//! Lines as each agent hands them to its shell, with the settings that `install` wrote.

use std::fs::{self, File};

use bee::terminal::quote;
use serde_json::json;

use super::{BEEKEEPER, beekeeper, machine, program, read, read_json};
use crate::support::{Program, Sandbox, assert_mentions, cannot_run, wait_until};

fn installed(agent: &str) -> Sandbox {
    let sandbox = machine();
    beekeeper(&sandbox, "install").arg(agent).run().exits(0);
    sandbox
}

fn prefix(sandbox: &Sandbox, line: &str) -> Program {
    let env = &read_json(sandbox, "home/.claude/settings.json")["env"];
    let prefix = program(sandbox, env["CLAUDE_CODE_SHELL_PREFIX"].as_str().unwrap()).arg(line);
    let variables = env.as_object().unwrap().iter();
    variables.fold(prefix, |prefix, (name, value)| prefix.env(name, value.as_str().unwrap()))
}

fn claude_in(shell: &str, sandbox: &Sandbox, command: &str) -> Program {
    let (root, command) = (sandbox.root().display(), quote(command));
    let line = format!(
        "source {root}/snapshot-{shell}-1.sh 2>/dev/null || true && {{ 'eval' ':'; }} && \
         eval {command} < /dev/null && pwd -P >| {root}/out/cwd"
    );
    prefix(sandbox, &line)
}

fn claude(sandbox: &Sandbox, command: &str) -> Program {
    claude_in("bash", sandbox, command)
}

fn codex_in(shell: &str, sandbox: &Sandbox, command: &str) -> Program {
    let config: toml::Table = read(sandbox, "home/.codex/config.toml").parse().unwrap();
    let variables = config["shell_environment_policy"]["set"].as_table().unwrap().iter();
    let line = format!(
        "if . '/none/shell_snapshots/1.sh' >/dev/null 2>&1; then :; fi\n\nexec '{shell}' -c {}",
        quote(command)
    );
    let shell = program(sandbox, sandbox.path("bin").join(shell)).arg("-c").arg(line);
    variables.fold(shell, |shell, (name, value)| shell.env(name, value.as_str().unwrap()))
}

fn codex(sandbox: &Sandbox, command: &str) -> Program {
    codex_in("bash", sandbox, command)
}

/// From a terminal that has read the user's start-up file.
fn in_terminal(sandbox: &Sandbox, line: &str) -> Program {
    program(sandbox, "bash").args(["-c", r#". ~/.bashrc; exec bash -c "$0""#, line])
}

fn gemini(sandbox: &Sandbox, command: &str) -> Program {
    let line = format!(
        "shopt -u promptvars nullglob; _bgpids_file=$OUT/jobs\n(\n  \
         trap 'jobs -p > \"$_bgpids_file\"' EXIT\n{command}\n)\n__code=$?\nexit $__code"
    );
    in_terminal(sandbox, &line)
}

type Shell = fn(&Sandbox, &str) -> Program;
const AGENTS: [(&str, Shell); 3] = [("claude", claude), ("codex", codex), ("gemini", gemini)];

#[test]
fn only_builds_are_capped_and_they_are_logged_as_typed() {
    for (agent, shell) in AGENTS {
        let sandbox = installed(agent);
        let light = shell(&sandbox, r#"echo "x; make${BEEKEEPER_RUN-}"; exit 4"#).run().exits(4);
        assert_eq!((&*light.stdout, &*light.stderr), ("x; make\n", ""), "{agent}");

        let typed = r#"export A="it's"; echo "$A" && eval 'make 3'"#;
        let heavy = shell(&sandbox, typed).run().exits(3);
        assert_eq!((&*heavy.stdout, &*heavy.stderr), ("it's\nmake capped\n", ""), "{agent}");
        let log = beekeeper(&sandbox, "log").run().exits(0).says(&[typed]).stdout;
        assert!(!log.contains("snapshot") && !log.contains("shopt"), "{log}");
    }
}

#[test]
fn a_background_job_outlives_its_capped_line() {
    for (agent, shell) in AGENTS {
        let sandbox = installed(agent);
        let line = r#"make; hang job >/dev/null 2>&1 & await job"#;
        shell(&sandbox, line).run().exits(0).says(&["make capped"]);
        assert!(sandbox.still_hangs("job"), "{agent}");
    }
}

#[test]
fn claude_learns_where_a_capped_line_went() {
    let sandbox = installed("claude");
    claude(&sandbox, "cd home && make").run().exits(0).says(&["make capped"]);
    assert_eq!(sandbox.out("cwd").unwrap().trim_end(), sandbox.path("home").to_str().unwrap());
}

#[test]
fn hooks_and_servers_pass_through_claudes_prefix() {
    let sandbox = installed("claude");
    let hook = prefix(&sandbox, "cat; make 2").input("event ").run().exits(2);
    assert_eq!((&*hook.stdout, &*hook.stderr), ("event make \n", ""));

    let server = prefix(&sandbox, "env").env("odd.name", "kept").run().exits(0);
    server.says(&["odd.name=kept"]);
}

#[test]
fn the_users_own_prefix_still_gets_every_line() {
    let sandbox = machine();
    sandbox.script("my prefix", r#"echo "mine $1 ${BEEKEEPER_RUN:+capped}"; exec bash -c "$2""#);
    let theirs = format!("{} -v", sandbox.path("my prefix").display());
    beekeeper(&sandbox, "install claude").env("CLAUDE_CODE_SHELL_PREFIX", theirs).run().exits(0);
    beekeeper(&sandbox, "install claude").run().says(&["already installed"]);

    assert_eq!(claude(&sandbox, "make").run().stdout, "mine -v capped\nmake capped\n");
    assert_eq!(claude(&sandbox, "echo a").run().stdout, "mine -v \na\n");
    assert_eq!(prefix(&sandbox, "make").run().stdout, "mine -v \nmake \n");
}

#[test]
fn the_users_own_start_up_file_is_still_read() {
    let sandbox = machine();
    sandbox.write("theirs", "greet() { echo hello; }");
    let theirs = sandbox.path("theirs");
    sandbox.write("home/.bashrc", format!("export BASH_ENV={}\n", theirs.display()));
    for (agent, shell) in &AGENTS[1..] {
        beekeeper(&sandbox, "install").arg(agent).env("BASH_ENV", &theirs).run().exits(0);
        let output = shell(&sandbox, "greet; echo $BASH_ENV $ZDOTDIR").run();
        assert_eq!(output.stdout, format!("hello\n{}\n", theirs.display()), "{agent}");
        assert_eq!(shell(&sandbox, "greet; make").run().stdout, "hello\nmake capped\n");
    }
    assert_eq!(in_terminal(&sandbox, "greet; make").run().stdout, "hello\nmake \n");
}

#[test]
fn a_line_for_zsh_runs_in_zsh() {
    let sandbox = installed("claude");
    if !sandbox.admit("zsh") {
        return cannot_run("zsh is not installed");
    }
    beekeeper(&sandbox, "install codex").run().exits(0);
    sandbox.write("home/.zshenv", "greet() { print hello $ZDOTDIR }");
    for shell in [claude_in, codex_in] {
        assert_eq!(shell("zsh", &sandbox, "greet").run().stdout, "hello\n");
        assert_eq!(shell("zsh", &sandbox, "greet; make").run().stdout, "hello\nmake capped\n");
    }
}

#[test]
fn gemini_hears_from_a_build_that_waits_and_again_when_it_starts() {
    let sandbox = installed("gemini");
    let slot = File::open(sandbox.path("xdg/state/memcap/slots/1.lock")).unwrap();
    let other = File::open(sandbox.path("xdg/state/memcap/slots/2.lock")).unwrap();
    slot.lock().and(other.lock()).unwrap();
    let mut waiting = gemini(&sandbox, "make").spawn();
    waiting.wait_until("it waits", |waiting| waiting.stderr().contains("waiting"));
    let since = std::time::Instant::now();
    waiting.wait_until("the wait is a long one", |_| since.elapsed().as_secs() >= 2);
    slot.unlock().unwrap();
    waiting.finish().exits(0).says(&["starting", "make capped"]);
}

#[test]
fn the_shell_outlives_the_program() {
    let sandbox = machine();
    let copy = sandbox.path("bin/beekeeper");
    program(&sandbox, "cp").arg(BEEKEEPER).arg(&copy).run().exits(0);
    for (agent, _) in AGENTS {
        program(&sandbox, &copy).args(["install", agent]).run().exits(0);
    }
    fs::remove_file(copy).unwrap();
    for (agent, shell) in AGENTS {
        let output = shell(&sandbox, "make").run().exits(0).says(&["is gone", "not capped"]);
        assert_eq!(output.stdout, "make \n", "{agent}");
    }
    // Any other code would make Gemini CLI refuse every command.
    let settings = read_json(&sandbox, "home/.gemini/settings.json");
    let hook = settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
    program(&sandbox, "bash").args(["-c", hook]).run().exits(1).says(&["is gone"]);
}

#[test]
fn doctor_is_content_in_a_new_terminal_and_inside_gemini() {
    let sandbox = installed("codex");
    beekeeper(&sandbox, "install gemini").run().exits(0);
    for shell in [in_terminal, gemini] {
        let report = shell(&sandbox, &format!("{} doctor", quote(BEEKEEPER))).run().stdout;
        let mut problems = report.lines().filter(|line| line.starts_with("PROBLEM"));
        assert!(problems.all(|line| line.contains("not trusted")), "{report}");
        assert!(report.contains("builds are capped"), "{report}");
    }
}

fn is_held(sandbox: &Sandbox) -> bool {
    beekeeper(sandbox, "status --json").run().stdout.contains(r#""held":true"#)
}

#[test]
fn a_build_in_the_background_keeps_its_slot_and_cap_and_a_kill_is_told_later() {
    let hog = "touch $OUT/began; await grow; head -c 1000000000 /dev/zero | tail";
    let beetail =
        format!("{} run -- make; await began; exit 3", quote(env!("CARGO_BIN_EXE_beetail")));
    let plain = "make >/dev/null 2>&1 & await began; exit 3";
    for ((agent, shell), line) in
        AGENTS.map(|agent| (agent, plain)).into_iter().chain([(AGENTS[0], &*beetail)])
    {
        let sandbox = installed(agent);
        sandbox.stand_in("make", hog);
        shell(&sandbox, line).env("MEMCAP_MAX", "64M").run().exits(3);
        assert!(is_held(&sandbox), "{agent}: {line}");

        sandbox.release("grow");
        let mut said = String::new();
        wait_until("the kill is told", || {
            said = shell(&sandbox, "true").run().exits(0).stderr;
            !said.is_empty()
        });
        assert_mentions(&said, &["await began", "64M cap killed", "(tail)", "--max"]);
        assert_eq!(shell(&sandbox, "true").run().stderr, "");
        assert!(!is_held(&sandbox), "{agent}: {line}");
    }
}

#[test]
fn a_build_in_the_background_holds_none_of_the_lines_streams_and_ends_with_its_holder() {
    let sandbox = installed("claude");
    sandbox.stand_in("make", "exec hang build");
    let line = "make >/dev/null 2>&1 & await build";
    let piped = r#""$0" -c "$1" 2>&1 | cat"#;
    program(&sandbox, "sh").args(["-c", piped, BEEKEEPER, line]).run().exits(0);

    let holder = read_json(&sandbox, "xdg/state/memcap/slots/1.holder")["pid"].to_string();
    program(&sandbox, "sh").args(["-c", "kill $0", &holder]).run().exits(0);
    sandbox.wait_for_end_of("build");
    wait_until("the slot is free", || !is_held(&sandbox));
}

#[test]
fn a_background_call_and_a_job_wait_for_an_hour() {
    let sandbox = installed("claude");
    let slot = File::open(sandbox.path("xdg/state/memcap/slots/1.lock")).unwrap();
    slot.lock().unwrap();
    let announce = |background: bool| {
        let input = json!({"command": "make", "run_in_background": background});
        let event = json!({"tool_name": "Bash", "tool_input": input}).to_string();
        beekeeper(&sandbox, "hook pretooluse").input(&event).run().exits(0).stdout
    };
    let waits = |line: Program, wait: &str| {
        let mut waiting = line.env("MEMCAP_SLOTS", "1").spawn();
        waiting.wait_until("it waits", |waiting| waiting.stderr().contains("slot 1"));
        assert_mentions(&waiting.stderr(), &[&format!("waiting up to {wait}")]);
        waiting.signal(rustix::process::Signal::TERM);
        waiting.finish().exits(143);
    };
    assert_mentions(&announce(true), &[r#""timeout":4200000"#]);
    waits(claude(&sandbox, "make"), "1h");
    announce(true);
    announce(false);
    waits(claude(&sandbox, "make"), "8m");
    waits(beekeeper(&sandbox, "-c make"), "1h");
    waits(beekeeper(&sandbox, "-c make").env("MEMCAP_WAIT", "20m"), "20m");
}

#[test]
fn beetails_server_gets_a_shell_that_caps_builds_unless_the_user_chose_one() {
    let sandbox = installed("claude");
    sandbox.stand_in(
        "beetail",
        r#"for line in make 'echo $BEEKEEPER_RUN'; do "${BEETAIL_SHELL-sh}" -c "$line"; done"#,
    );
    assert_eq!(prefix(&sandbox, "beetail mcp").run().exits(0).stdout, "make capped\n\n");
    sandbox.write("xdg/config/bee/beetail.toml", "shell = 'zsh'");
    assert_eq!(prefix(&sandbox, "beetail mcp").run().exits(0).stdout, "make \n\n");
}
