//! `beehist`, as a user and an agent meet it.

mod browser;
mod commits;
mod crashes;
mod hooks;
mod kinds;
mod later_edits;
mod limits;
mod listing;
mod mcp;
mod running;
mod upkeep;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Output, Program, Repo, Sandbox};

const BEEHIST: &str = env!("CARGO_BIN_EXE_beehist");

/// A project in the folder `repo` of a sandbox, with `beehist` on the PATH.
struct Desk(Sandbox);

impl std::ops::Deref for Desk {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Desk {
    /// A repository in which `a` and `b` are committed, each holding its own name.
    fn new() -> Self {
        let desk = Self::without_git();
        desk.git().commit("git init -q");
        desk
    }

    fn without_git() -> Self {
        let desk = Self(Sandbox::new());
        std::os::unix::fs::symlink(BEEHIST, desk.path("bin/beehist")).unwrap();
        desk.write("repo/a", "a\n");
        desk.write("repo/b", "b\n");
        desk
    }

    fn git(&self) -> Repo<'_> {
        self.repo("repo")
    }

    fn beehist(&self, words: &str) -> Program {
        self.program(BEEHIST).dir(self.path("repo")).words(words)
    }

    #[track_caller]
    fn ok(&self, words: &str) -> Output {
        self.beehist(words).run().exits(0)
    }

    /// Runs a command that must exit 1 and say each of `words`.
    #[track_caller]
    fn refuses(&self, command: &str, words: &[&str]) -> Output {
        self.beehist(command).run().exits(1).says(words)
    }

    #[track_caller]
    fn json(&self, words: &str) -> Vec<Value> {
        let output = self.beehist(words).arg("--json").run();
        assert!(output.code == Some(0) || !output.stdout.is_empty(), "{output}");
        output.stdout.lines().map(|line| line.parse().unwrap()).collect()
    }

    fn recording(&self, script: &str) -> Program {
        self.beehist("run -m work -- sh -ec").arg(script)
    }

    /// The agent runs a script, which is recorded.
    #[track_caller]
    fn agent(&self, script: &str) -> Output {
        self.recording(script).run().exits(0)
    }

    /// The user runs a script, which is not.
    #[track_caller]
    fn user(&self, script: &str) -> String {
        self.git().sh(script)
    }

    #[track_caller]
    fn read(&self, file: &str) -> String {
        self.git().read(file)
    }

    /// The files of each revision, newest first.
    #[track_caller]
    fn recorded(&self) -> Value {
        self.json("log").iter().map(|revision| revision["files"].clone()).collect()
    }

    fn database(&self) -> PathBuf {
        let mut stores = std::fs::read_dir(self.path("bee/beehist/stores")).unwrap();
        stores.next().unwrap().unwrap().path().join("history.db")
    }

    fn hook_of(&self, agent: &str, session: &str, event: &str, mut fields: Value) -> Program {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = session.into();
        if fields["cwd"].is_null() {
            fields["cwd"] = json!(self.path("repo"));
        }
        self.beehist("hook --agent").arg(agent).input(&fields.to_string())
    }

    /// An event of Claude Code, to which the hook must have nothing to say.
    #[track_caller]
    fn hook(&self, session: &str, event: &str, fields: Value) {
        let output = self.hook_of("claude", session, event, fields).run().exits(0);
        assert_eq!(output.stdout + &output.stderr, "");
    }

    /// A whole tool call of Claude Code, whose work `script` does.
    #[track_caller]
    fn tool(&self, session: &str, call: &Value, script: &str) {
        self.hook(session, "PreToolUse", call.clone());
        self.user(script);
        self.hook(session, "PostToolUse", call.clone());
    }
}

fn bash(id: &str, command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}})
}

fn edit(id: &str, file: &str) -> Value {
    json!({"tool_name": "Edit", "tool_use_id": id, "tool_input": {"file_path": file}})
}

/// Bytes that do not compress.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
