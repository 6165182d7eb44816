//! `beekeeper explain`, and the config file.

use serde_json::{Value, json};

use crate::support::{Program, Sandbox, assert_mentions};

const CONFIG: &str = "xdg/config/bee/beekeeper.toml";

fn explain(sandbox: &Sandbox) -> Program {
    sandbox.program(env!("CARGO_BIN_EXE_beekeeper")).arg("explain")
}

fn json(explain: Program, line: &str, code: i32) -> Value {
    serde_json::from_str(&explain.args(["--json", line]).run().exits(code).stdout).unwrap()
}

#[test]
fn json_describes_each_command_and_nothing_is_run() {
    let sandbox = Sandbox::new();
    let answer = json(explain(&sandbox), r#"touch ran; cd a && CI=1 nice make "$GOAL" &"#, 0);
    assert_eq!((&answer["heavy"], &answer["verdict"]), (&json!(true), &json!("pass")));
    let make = json!({
        "program": "make",
        "heavy": true,
        "words": ["make", { "unknown": "$GOAL" }],
        "wrappers": ["nice"],
        "variables": { "CI": { "value": "1", "exported": true } },
        "dir": "a",
        "background": true,
    });
    assert_eq!(answer["commands"][2], make);
    assert!(!sandbox.path("ran").exists());
    assert_eq!(json(explain(&sandbox), "echo make", 0)["heavy"], false);
}

#[test]
fn text_shows_a_row_a_command_without_control_sequences() {
    let output = explain(&Sandbox::new()).arg(r"cd web && npx jest | grep $'\e[2Ja b'").run();
    let expected = "heavy: the line runs in a slot, under the memory cap\n  light  cd web\n  \
        heavy  jest  (in web; through npx)\n  light  grep 'a b'  (in web)\n";
    assert_eq!(output.exits(0).stdout, expected);
}

#[test]
fn the_config_adds_and_exempts_commands() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "\u{feff}heavy = ['acme sync']\r\n\r\nlight = ['cargo check']\r\n");
    assert_eq!(json(explain(&sandbox), "sudo acme -q sync", 0)["heavy"], true);
    assert_eq!(json(explain(&sandbox), "cargo check", 0)["heavy"], false);

    sandbox.write("other.toml", "");
    let other = explain(&sandbox).env("BEEKEEPER_CONFIG", sandbox.path("other.toml"));
    assert_eq!(json(other, "cargo check", 0)["heavy"], true);
}

#[test]
fn a_config_that_does_not_load_is_a_refusal_that_names_the_cause() {
    let sandbox = Sandbox::new();
    for (config, cause) in [
        ("haevy = []", "`haevy`"),
        ("heavy = ['a && b']", "not one command"),
        ("heavy = [", "line 1"),
    ] {
        sandbox.write(CONFIG, config);
        let answer = json(explain(&sandbox), "ls", 2);
        assert_eq!(answer["verdict"], "refuse");
        assert_mentions(answer["reason"].as_str().unwrap(), &["beekeeper.toml", cause]);
    }
    let answer = json(explain(&sandbox).env("BEEKEEPER_CONFIG", "gone.toml"), "ls", 2);
    assert_mentions(answer["reason"].as_str().unwrap(), &["gone.toml", "BEEKEEPER_CONFIG"]);
}
