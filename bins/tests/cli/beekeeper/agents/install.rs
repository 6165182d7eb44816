//! `install`, `uninstall`, and what `doctor` makes of the result.

use std::fs;

use serde_json::json;

use super::{beekeeper, machine, read, read_json};

#[test]
fn each_agent_is_left_as_it_was() {
    let sandbox = machine();
    let theirs = [
        (
            "home/.claude/settings.json",
            "{\r\n\t\"env\": {\"CLAUDE_CODE_SHELL_PREFIX\": \"log\"}\r\n}",
        ),
        ("home/.codex/config.toml", "# mine\nmodel = 'a'\n"),
        ("home/.gemini/settings.json", "{ // mine\n}\n"),
        ("home/.bashrc", "alias a=b"),
    ];
    theirs.iter().for_each(|(path, text)| sandbox.write(path, text));
    for agent in ["claude", "codex", "gemini"] {
        let run = |words| beekeeper(&sandbox, words).arg(agent).run().exits(0);
        run("install").says(&["is installed"]);
        run("install").says(&["already installed"]);
        run("uninstall").says(&["removed"]);
        run("uninstall").says(&["not installed"]);
        assert_eq!(fs::read_dir(sandbox.path(format!("home/.{agent}"))).unwrap().count(), 1);
    }
    theirs.iter().for_each(|(path, text)| assert_eq!(read(&sandbox, path), *text));
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let sandbox = machine();
    let output = beekeeper(&sandbox, "install codex --dry-run").run().exits(0);
    output.says(&["+++ ", "hooks.json", "+[shell_environment_policy.set]"]);
    for path in ["home/.codex", "bee", "xdg/state"] {
        assert!(!sandbox.path(path).exists(), "{path}");
    }
}

#[test]
fn the_agents_own_variables_choose_the_folder() {
    let sandbox = machine();
    for (agent, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "a b/settings.json"),
        ("codex", "CODEX_HOME", "a b/hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", "a b/.gemini/settings.json"),
    ] {
        let run = |verb| beekeeper(&sandbox, verb).arg(agent).env(variable, "a b").run().exits(0);
        run("install");
        let settings = read_json(&sandbox, file);
        assert!(settings["hooks"].is_object() && settings["permissions"].is_null());
        run("uninstall");
        assert!(!sandbox.path("a b").exists());
    }
}

#[test]
fn settings_that_do_not_parse_are_refused() {
    let sandbox = machine();
    sandbox.write("home/.claude/settings.json", "{\n  \"a\": oops\n}");
    beekeeper(&sandbox, "install claude").run().exits(1).says(&["settings.json", "line 2"]);
    assert_eq!(fs::read_dir(sandbox.path("home/.claude")).unwrap().count(), 1);
}

#[test]
fn geminis_key_is_not_hidden_by_a_new_dotenv() {
    let sandbox = machine();
    sandbox.write("home/.env", "GEMINI_API_KEY=made-up\n");
    beekeeper(&sandbox, "install gemini").run().exits(0).says(&["new terminal", ".bashrc"]);
    assert!(!sandbox.path("home/.gemini/.env").exists());
}

#[test]
fn doctor_names_what_keeps_a_hook_from_working() {
    let sandbox = machine();
    let doctor = |words: &[&str]| drop(beekeeper(&sandbox, "doctor").run().says(words));
    let rival = json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "rival"}]}]);
    sandbox
        .write("home/.claude/settings.json", json!({"hooks": {"PreToolUse": rival}}).to_string());
    doctor(&["beekeeper install claude"]);

    beekeeper(&sandbox, "install claude").run().exits(0);
    beekeeper(&sandbox, "install codex").run().exits(0).says(&["/hooks", "trust"]);
    beekeeper(&sandbox, "install gemini").run().exits(0);
    doctor(&["builds are capped", "`rival`", "not trusted", "new terminal"]);

    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    fs::remove_file(sandbox.path("home/.codex/beekeeper/.zshenv")).unwrap();
    doctor(&["disableAllHooks", "beekeeper install codex"]);
}
