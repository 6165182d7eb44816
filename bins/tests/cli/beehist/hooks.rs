//! Recording through the agents' hooks.

use serde_json::{Value, json};

use super::{Desk, bash, edit};

#[test]
fn a_turn_of_each_agent_is_one_revision_with_its_prompt() {
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: c\n*** End Patch\n";
    let tool = |name: &str, input: Value| json!({"tool_name": name, "tool_input": input});
    let claude = ["UserPromptSubmit", "PreToolUse", "PostToolUseFailure", "Stop"];
    let codex = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];
    let gemini = ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"];
    for (agent, [prompt, before, after, stop], calls) in [
        ("claude", claude, [edit("1", "a"), bash("2", "rm b; false")]),
        ("codex", codex, [tool("apply_patch", json!({"command": patch})), bash("2", "rm b")]),
        (
            "gemini",
            gemini,
            [
                tool("replace", json!({"file_path": "a"})),
                tool("run_shell_command", json!({"command": "rm b"})),
            ],
        ),
    ] {
        let desk = Desk::new();
        let hook = |event, fields| {
            let output = desk.hook_of(agent, "s", event, fields).run().exits(0);
            assert_eq!(output.stdout + &output.stderr, "");
        };
        hook(prompt, json!({"prompt": "Tidy up."}));
        for (mut call, script) in calls.into_iter().zip(["echo x > a", "rm b"]) {
            call["model"] = "the-model".into();
            hook(before, call.clone());
            desk.user(script);
            hook(after, call);
            desk.user("echo mine >> mine");
        }
        hook(stop, json!({"last_assistant_message": "All tidy."}));

        assert_eq!(desk.recorded(), json!([["a", "b"]]), "{agent}");
        desk.ok("show").says(&[agent, "the-model", "Tidy up.", "All tidy.", "rm b"]);
        assert_eq!(desk.json("show")[0]["conversation"].as_array().unwrap().len(), 4);
        desk.ok("undo");
        assert_eq!(desk.user("cat a b mine"), "a\nb\nmine\nmine");
    }
}

#[test]
fn each_prompt_starts_a_revision_even_after_an_interruption() {
    let desk = Desk::new();
    for file in ["a", "b"] {
        desk.hook("s", "UserPromptSubmit", json!({"prompt": file}));
        desk.tool("s", &edit(file, file), &format!("echo x > {file}"));
    }
    assert_eq!(desk.recorded(), json!([["b"], ["a"]]));
    assert_eq!(desk.json("log")[0]["instructions"], "b");
}

#[test]
fn two_agents_are_not_blamed_for_each_other_s_edits() {
    let desk = Desk::new();
    desk.hook("one", "PreToolUse", bash("1", "make"));
    desk.tool("two", &edit("1", "a"), "echo two > a");
    desk.hook("two", "PreToolUse", edit("2", "c"));
    desk.user("echo two > c; echo one > b");
    desk.hook("one", "PostToolUse", bash("1", "make"));
    desk.hook("two", "PostToolUse", edit("2", "c"));
    assert_eq!(desk.recorded(), json!([["b"], ["a", "c"]]));
}

#[test]
fn eight_agents_edit_at_once_and_nothing_is_lost() {
    let desk = Desk::new();
    std::thread::scope(|scope| {
        for agent in 0..8 {
            let desk = &desk;
            scope.spawn(move || {
                for n in 0..3 {
                    let file = format!("{agent}-{n}");
                    desk.tool(&agent.to_string(), &edit(&file, &file), &format!("echo > {file}"));
                }
            });
        }
    });
    let log = desk.json("log");
    assert_eq!(log.len(), 8);
    for revision in log {
        let agent = revision["session"].as_str().unwrap().trim_start_matches("claude:");
        assert_eq!(revision["files"], json!([0, 1, 2].map(|n| format!("{agent}-{n}"))));
    }
}

#[test]
fn the_user_s_work_after_a_denied_call_is_not_undone() {
    let desk = Desk::new();
    desk.tool("s", &edit("1", "a"), "echo x > a");
    desk.hook("s", "PreToolUse", bash("2", "denied"));
    desk.user("echo mine > b");
    desk.hook_of("claude", "s", "Stop", json!({})).run().exits(0);
    desk.ok("undo");
    desk.refuses("undo", &["nothing to undo"]);
    assert_eq!(desk.user("cat a b"), "a\nmine");
}

#[test]
fn a_command_that_ends_in_another_folder_is_recorded_where_it_began() {
    for desk in [Desk::new(), Desk::without_git()] {
        let mut call = bash("1", "rm a; cd ../other");
        desk.hook("s", "PreToolUse", call.clone());
        desk.user("rm a; git init -q ../other");
        call["cwd"] = json!(desk.path("other"));
        desk.hook("s", "PostToolUse", call);
        assert_eq!(desk.recorded(), json!([["a"]]));
    }
}

#[test]
fn a_failed_capture_is_reported_once_a_turn_and_decides_nothing() {
    let desk = Desk::new();
    let at_home = |event, id| {
        let mut call = bash(id, "ls");
        call["cwd"] = json!(desk.path("home"));
        desk.hook_of("claude", "s", event, call).run().exits(0).stdout
    };
    for _ in 0..2 {
        desk.hook("s", "UserPromptSubmit", json!({"prompt": "go"}));
        let reply: Value = at_home("PreToolUse", "1").parse().unwrap();
        assert_eq!(reply.as_object().unwrap().keys().collect::<Vec<_>>(), ["systemMessage"]);
        assert_eq!(at_home("PostToolUse", "1") + &at_home("PreToolUse", "2"), "");
    }

    let before = desk.hook_of("claude", "s", "PreToolUse", bash("3", "ls"));
    before.env("BEE_HOME", desk.path("repo/a")).run().exits(0).says(&["systemMessage", "repo/a"]);
    desk.beehist("hook --agent claude").input("{ not json").run().exits(0).says(&["beehist"]);
    desk.beehist("hook --agent nobody").run().exits(0).says(&["nobody"]);
}

#[test]
fn a_capture_that_hangs_is_given_up() {
    let desk = Desk::new();
    desk.hook("s", "UserPromptSubmit", json!({"prompt": "go"}));
    let turn = std::fs::read_dir(desk.path("bee/beehist/turns-1")).unwrap().next().unwrap();
    let held = std::fs::File::open(turn.unwrap().path()).unwrap();
    held.lock().unwrap();
    let hook = desk.hook_of("claude", "s", "PreToolUse", bash("1", "ls"));
    hook.env("BEEHIST_HOOK_TIMEOUT", "200ms").run().exits(0).says(&["hook-timeout"]);
}

#[test]
fn a_line_that_a_full_disk_cut_short_does_not_spoil_the_next() {
    let desk = Desk::new();
    desk.hook("s", "UserPromptSubmit", json!({"prompt": "go"}));
    desk.hook("s", "PreToolUse", edit("1", "a"));
    let turn = std::fs::read_dir(desk.path("bee/beehist/turns-1")).unwrap().next().unwrap();
    let turn = turn.unwrap().path();
    std::fs::write(&turn, std::fs::read_to_string(&turn).unwrap() + r#"{"made":{"i"#).unwrap();
    desk.user("echo x > a");
    desk.hook("s", "PostToolUse", edit("1", "a"));
    desk.hook("s", "Stop", json!({}));
    assert_eq!(desk.json("show")[0]["conversation"][1]["tool_calls"][0]["name"], "Edit");
}

#[test]
fn a_turn_in_the_first_format_is_carried_on() {
    let desk = Desk::new();
    desk.hook("s", "UserPromptSubmit", json!({"prompt": "go"}));
    desk.tool("s", &edit("0", "a"), "echo x > a");
    let turn = std::fs::read_dir(desk.path("bee/beehist/turns-1")).unwrap().next().unwrap();
    let root = desk.path("repo").canonicalize().unwrap();
    let stored = include_str!("../../fixtures/beehist/turn-1.jsonl");
    std::fs::write(turn.unwrap().path(), stored.replace("/mnt/project", root.to_str().unwrap()))
        .unwrap();
    // The warning that this draws is one that the turn has given already.
    desk.hook("s", "PostToolUse", edit("unannounced", "b"));
    desk.hook("s", "Stop", json!({}));
    let said = &desk.json("show")[0]["conversation"];
    assert_eq!(said[0]["content"], "Tidy up");
    assert_eq!(said[1]["tool_calls"][0]["arguments"], r#"{"command":"./tidy"}"#);
}

#[test]
fn a_bad_setting_is_reported_and_recording_goes_on() {
    let desk = Desk::new();
    desk.write("xdg/config/bee/beehist.toml", "teapot = 1");
    desk.hook_of("claude", "s", "PreToolUse", edit("1", "a")).run().exits(0).says(&["teapot"]);
    desk.user("rm a");
    desk.hook_of("claude", "s", "PostToolUse", edit("1", "a")).run().exits(0);
    desk.ok("undo");
    assert_eq!(desk.read("a"), "a\n");
}

#[test]
fn install_approves_only_reading_and_uninstall_takes_all_back() {
    let desk = Desk::new();
    let (file, mine) = ("../home/.claude/settings.json", "{\n  \"theme\": \"dark\"\n}\n");
    desk.write(desk.git().path(file), mine);
    desk.ok("install claude");
    let settings: Value = desk.read(file).parse().unwrap();
    let allowed = json!(["mcp__beehist__list_changes", "mcp__beehist__view_changes"]);
    assert_eq!(settings["permissions"]["allow"], allowed);
    assert_eq!(settings["hooks"].as_object().unwrap().len(), 5);
    desk.ok("uninstall claude");
    assert_eq!(desk.read(file), mine);
}
