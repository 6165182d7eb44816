//! What a case works with: a repository, a scratch user with one agent set up, and the model.

use std::fmt::Debug;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::agent::Agent;
use super::model::Model;
use crate::home::{Home, read, write};

/// The one file that the repository starts with.
pub const README: (&str, &str) = ("README.md", "A project to work on.");

pub struct Scene {
    pub agent: Agent,
    pub model: Model,
    pub home: Home,
    pub repo: PathBuf,
    dir: PathBuf,
}

impl Scene {
    pub fn create(agent: Agent, dir: &Path) -> Result<Self> {
        let model = Model::start()?;
        let mut home = Home::create(dir.join("home"))?;
        std::fs::create_dir(dir.join("tmp"))?;
        home.set("TMPDIR", dir.join("tmp"));
        home.set("SHELL", "/bin/bash");
        // Without a network namespace, this is what keeps a CLI's other traffic on the machine.
        for name in ["HTTPS_PROXY", "HTTP_PROXY"] {
            home.set(name, model.url());
        }
        home.set("NO_PROXY", "127.0.0.1,localhost");
        agent.configure(&mut home, model.url())?;

        let repo = dir.join("repo");
        write(&repo.join(README.0), README.1)?;
        home.import(&repo)?;
        Ok(Self { agent, model, home, repo, dir: dir.to_owned() })
    }

    /// One of our programs, the agent or a system tool, to be run in the repository.
    pub fn command(&self, program: &str) -> Command {
        self.home.command(&self.repo, program)
    }

    pub fn git(&self, args: &[&str]) -> Result<String> {
        self.home.git(&self.repo, args)
    }

    /// Trusts the new hooks through the calls that Codex's `/hooks` makes.
    pub fn trust_codex_hooks(&self) -> Result<()> {
        let mut command = self.command("codex");
        let mut server =
            command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut requests = server.stdin.take().context("no stdin")?;
        let mut replies = BufReader::new(server.stdout.take().context("no stdout")?).lines();
        let mut call = |method: &str, params: Value| -> Result<Value> {
            writeln!(requests, "{}", json!({"id": method, "method": method, "params": params}))?;
            let mut messages = replies.by_ref().map_while(|line| line.ok()?.parse::<Value>().ok());
            let reply = messages.find(|message| message["id"] == method).context("no reply")?;
            reply.get("result").cloned().with_context(|| format!("{method}: {reply}"))
        };
        call("initialize", json!({"clientInfo": {"name": "xtask", "version": "1"}}))?;
        let listed = call("hooks/list", json!({}))?;
        let mut value = json!({});
        for hook in listed["data"][0]["hooks"].as_array().context("no hooks")? {
            same("a new hook", &hook["trustStatus"], &json!("untrusted"))?;
            let key = hook["key"].as_str().context("a hook without a key")?;
            value[key] = json!({"trusted_hash": hook["currentHash"]});
        }
        let edit = json!({"keyPath": "hooks.state", "value": value, "mergeStrategy": "upsert"});
        call("config/batchWrite", json!({"edits": [edit]}))?;
        drop(requests);
        server.wait()?;
        Ok(())
    }

    /// How often the agent was started to do work.
    pub fn launches(&self) -> Result<usize> {
        let first_arguments = read(&self.dir.join("launches"))?;
        Ok(first_arguments.lines().filter(|argument| *argument != "--version").count())
    }
}

/// Fails the case unless `what` is as expected.
pub fn same<T: PartialEq + Debug>(what: &str, got: T, expected: T) -> Result<()> {
    ensure!(got == expected, "{what}: got {got:?}, expected {expected:?}");
    Ok(())
}
