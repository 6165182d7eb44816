//! Every stored format, as version 1 wrote it.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::support::{Program, Sandbox};

fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/beekeeper/v1");
    sandbox.program("cp").args(["-R", fixture]).arg(sandbox.path("v1")).run().exits(0);
    sandbox
}

fn beekeeper(sandbox: &Sandbox) -> Program {
    let state = sandbox.path("v1");
    let program = sandbox.program(env!("CARGO_BIN_EXE_beekeeper"));
    program.env("BEE_HOME", &state).env("MEMCAP_STATE", &state).env("CLAUDE_CODE_SESSION_ID", "api")
}

/// The given fields of each row that a command lists.
fn fields(sandbox: &Sandbox, words: &str, pointers: &str) -> Value {
    let stdout = beekeeper(sandbox).arg("--json").words(words).run().exits(0).stdout;
    let pick = |row: Value| pointers.split(' ').map(|at| json!(row.pointer(at))).collect::<Value>();
    stdout.lines().map(|line| pick(line.parse().unwrap())).collect()
}

#[test]
fn the_log_and_the_records_open_whole() {
    let sandbox = machine();
    assert_eq!(
        fields(
            &sandbox,
            "log",
            "/command /outcome/code /outcome/victims/0/name /outcome/left/0/name"
        ),
        json!([
            ["sleep 1 & exit 3", 3, null, "sh"],
            ["make", 137, "tail", null],
            ["make >/dev/null 2>&1 &", 0, "tail", null],
            ["sleep 1.5", null, null, null],
        ])
    );
    for (words, pointers, expected) in [
        ("log --refused", "/by /asked", json!([["api", false], ["api", true]])),
        (
            "lease list",
            "/resource /purpose /pid",
            json!([["model-server", "compare embeddings", 21638]]),
        ),
        (
            "session list",
            "/id /name /guide /bypass /pid",
            json!([["api", "api", true, true, 22312]]),
        ),
        ("note list", "/id /text", json!([[2, "Keep the old endpoint?"]])),
        ("note add Next", "/id", json!([[3]])),
    ] {
        assert_eq!(fields(&sandbox, words, pointers), expected, "{words}");
    }
    let marker = guard::reads::Marker { dir: sandbox.path("v1/beekeeper/reads") };
    assert!(!marker.first("api", Path::new("/home/me/other"), SystemTime::now()));
}

#[test]
fn the_slots_and_the_mail_open_whole() {
    let sandbox = machine();
    let locks = ["1.lock", "queue/00001799095581141045.v1"];
    let locks = locks.map(|name| File::open(sandbox.path("v1/slots").join(name)).unwrap());
    locks.iter().for_each(|lock| lock.lock().unwrap());
    assert_eq!(
        fields(&sandbox, "status", "/slots/0/holder/cmd /slots/0/live/used /queue/0/cmd"),
        json!([["sleep 1.5", 98304, "true"]])
    );

    let line = "eval make && pwd -P >| /dev/null";
    let mut build = beekeeper(&sandbox).env("MEMCAP_SLOTS", "1").args(["__prefix", line]).spawn();
    build.wait_until("it waits", |build| build.stderr().contains("waiting"));
    build.signal(rustix::process::Signal::TERM);
    build.finish().says(&["64M cap killed 22197 (tail)", "waiting up to 1h"]);
}
