//! Where each agent keeps its settings, and how a [`Setup`] is spelled there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::disk;
use super::entry::Entry;
use super::format::{Format, keys};
use super::ledger::Ledger;
use super::setup::{Hook, Server, Setup, executable};
use super::transaction::{Direction, Transaction};
use crate::failure::{Failure, Result};
use crate::hooks::{Agent, Moment};
use crate::places;
use crate::terminal::quote;

/// Long enough for a tool that waits on a job. Codex's own limit is a minute or two.
const CODEX_TOOL_SECONDS: u32 = 3600;

/// The files of one agent's user-wide settings.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Whose they are.
    pub agent: Agent,
    /// The folder that holds them.
    pub dir: PathBuf,
    /// The main file.
    pub settings: PathBuf,
    /// The file that lists hooks.
    pub hooks: PathBuf,
    servers: PathBuf,
    pub(super) ledger: PathBuf,
}

/// A hook command found in an agent's settings.
#[derive(Clone, Debug)]
pub struct RegisteredHook {
    /// The pattern of tool names; empty for all.
    pub matcher: String,
    /// The shell line.
    pub command: String,
    /// Its limit, in the agent's unit.
    pub timeout: Option<u64>,
    /// Its group's index and its own, by which Codex records trust.
    pub position: (usize, usize),
}

impl Layout {
    /// Honours `CLAUDE_CONFIG_DIR`, `CODEX_HOME` and `GEMINI_CLI_HOME`.
    pub fn from_env(agent: Agent) -> Result<Self> {
        let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
        let home = std::env::home_dir()
            .ok_or_else(|| Failure::usage("there is no home folder").hint("set HOME"))?;
        let chosen = places::from_env(match agent {
            Agent::Claude => "CLAUDE_CONFIG_DIR",
            Agent::Codex => "CODEX_HOME",
            Agent::Gemini => "GEMINI_CLI_HOME",
        });
        Ok(Self::new(agent, &home, chosen.map(absolute), &places::state_dir("install")?))
    }

    pub(super) fn new(agent: Agent, home: &Path, chosen: Option<PathBuf>, state: &Path) -> Self {
        let base = chosen.clone().unwrap_or_else(|| home.to_owned());
        let dir = match chosen {
            Some(dir) if agent != Agent::Gemini => dir,
            _ => base.join(format!(".{agent}")),
        };
        let json = dir.join("settings.json");
        let (settings, hooks, servers) = match agent {
            Agent::Claude => (json.clone(), json, base.join(".claude.json")),
            Agent::Codex => {
                (dir.join("config.toml"), dir.join("hooks.json"), dir.join("config.toml"))
            }
            Agent::Gemini => (json.clone(), json.clone(), json),
        };
        Self { agent, dir, settings, hooks, servers, ledger: state.join("ledger.json") }
    }

    /// The main file's content.
    pub fn read_settings(&self) -> Result<Value> {
        read_settings(&self.settings)
    }

    /// The hook commands that run at `moment`.
    pub fn registered_hooks(&self, moment: Moment) -> Result<Vec<RegisteredHook>> {
        let settings = read_settings(&self.hooks)?;
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut found = Vec::new();
        for name in self.agent.event_names(moment) {
            for (at, group) in list(&settings["hooks"][name]).iter().enumerate() {
                let hooks = list(&group["hooks"]).into_iter().enumerate();
                found.extend(hooks.map(|(within, hook)| RegisteredHook {
                    matcher: text(&group["matcher"]),
                    command: text(&hook["command"]),
                    timeout: hook["timeout"].as_u64(),
                    position: (at, within),
                }));
            }
        }
        Ok(found)
    }

    /// The value that the settings give the variable `name` now.
    pub fn env(&self, name: &str) -> Result<Option<String>> {
        let settings = self.read_settings()?;
        let value = self.env_path(name).iter().fold(&settings, |value, key| &value[key]);
        Ok(value.as_str().map(str::to_owned))
    }

    /// The value that the settings would give the variable `name` without `program`.
    pub fn env_without(&self, program: &str, name: &str) -> Result<Option<String>> {
        let (now, path) = (self.env(name)?, self.env_path(name));
        let ledger = Ledger::read(&self.ledger)?;
        let added =
            ledger.files.get(&self.settings).and_then(|file| file.added.get(&self.owner(program)));
        let ours = Entry::Member { path, value: json!(now) };
        let Some(added) = added.into_iter().flatten().find(|added| added.entry == ours) else {
            return Ok(now);
        };
        let format = Format::of(&self.settings);
        Ok(added.displaced.as_deref().and_then(|literal| format.string(literal)))
    }

    /// The files that lack something of `setup`.
    pub fn lacking(&self, setup: &Setup) -> Result<Vec<PathBuf>> {
        let transaction = Transaction::prepare(self, setup, Direction::Install)?;
        Ok(transaction.changed().map(|change| change.path.clone()).collect())
    }

    /// The name under which the ledger lists what `program` added for this agent.
    pub(super) fn owner(&self, program: &str) -> String {
        format!("{program} {}", self.dir.display())
    }

    /// What `setup` adds to each file.
    pub(super) fn entries(&self, setup: &Setup) -> Result<BTreeMap<PathBuf, Vec<Entry>>> {
        let executable = executable(setup.program)?;
        let mut all = Vec::new();
        for hook in &setup.hooks {
            let group = self.hook_group(setup.program, &executable, hook);
            all.extend(self.agent.event_names(hook.moment).iter().map(|name| {
                let (path, value) = (keys(&["hooks", name]), group.clone());
                let holds_place = self.agent == Agent::Codex;
                (self.hooks.clone(), Entry::Element { path, value, holds_place })
            }));
        }
        if self.agent == Agent::Gemini && !setup.env.is_empty() {
            return Err(Failure::new("Gemini CLI has no setting for environment variables"));
        }
        all.extend(setup.env.iter().map(|(name, value)| {
            let entry = Entry::Member { path: self.env_path(name), value: json!(value) };
            (self.settings.clone(), entry)
        }));
        all.extend(setup.server.iter().flat_map(|s| self.server(setup.program, &executable, s)));
        for (path, text) in &setup.scripts {
            all.push((path.clone(), Entry::File { text: text.clone(), executable: true }));
        }
        for (path, text) in &setup.lines {
            all.push((path.clone(), Entry::Line { text: text.clone() }));
        }
        let mut files = BTreeMap::<_, Vec<_>>::new();
        all.into_iter().for_each(|(path, entry)| files.entry(path).or_default().push(entry));
        Ok(files)
    }

    fn env_path(&self, name: &str) -> Vec<String> {
        match self.agent {
            Agent::Codex => keys(&["shell_environment_policy", "set", name]),
            _ => keys(&["env", name]),
        }
    }

    fn hook_group(&self, program: &str, executable: &str, hook: &Hook) -> Value {
        let (executable, agent) = (quote(executable), self.agent);
        let args: Vec<_> = hook.args.iter().map(|arg| quote(arg)).collect();
        let command = format!("{executable} {} --agent {agent}", args.join(" "));
        let handler = match agent {
            // Gemini CLI takes the shell's 127 for a refusal, so a deleted program would stop it.
            Agent::Gemini => json!({
                "type": "command",
                "name": format!("{program} {}", args.join(" ")),
                "command": format!("command -v {executable} >/dev/null && exec {command}; \
                    echo '{program} is gone: reinstall it, or delete its hooks' >&2; exit 1"),
                "timeout": hook.timeout.as_secs() * 1000,
            }),
            _ => json!({"type": "command", "command": command, "timeout": hook.timeout.as_secs()}),
        };
        match hook.tools.join("|") {
            all if all.is_empty() => json!({"hooks": [handler]}),
            tools => json!({"matcher": format!("^({tools})$"), "hooks": [handler]}),
        }
    }

    fn server(&self, name: &str, executable: &str, server: &Server) -> Vec<(PathBuf, Entry)> {
        let mut value = json!({"command": executable, "args": server.args});
        let tools = server.read_only_tools;
        let mut entries = Vec::new();
        match self.agent {
            Agent::Claude => {
                value["type"] = "stdio".into();
                // Without it, the model is shown only the names of the tools.
                value["alwaysLoad"] = true.into();
                entries.extend(tools.iter().map(|tool| {
                    let path = keys(&["permissions", "allow"]);
                    let value = format!("mcp__{name}__{tool}").into();
                    (self.settings.clone(), Entry::Element { path, value, holds_place: false })
                }));
            }
            Agent::Codex => {
                // Codex hands a server only a few variables, and those named here.
                value["env_vars"] = json!(["BEE_HOME", "XDG_CONFIG_HOME"]);
                value["tool_timeout_sec"] = CODEX_TOOL_SECONDS.into();
                value["default_tools_approval_mode"] = "prompt".into();
                for tool in tools {
                    value["tools"][tool]["approval_mode"] = "approve".into();
                }
            }
            Agent::Gemini if tools.is_empty() => {}
            Agent::Gemini => {
                // The lowest priority, so that any rule of the user's own wins.
                let rule = |tool| {
                    format!(
                        "[[rule]]\nmcpName = {name:?}\ntoolName = {tool:?}\n\
                         decision = \"allow\"\npriority = 0\n"
                    )
                };
                let text = tools.iter().map(rule).collect::<Vec<_>>().join("\n");
                let path = self.dir.join(format!("policies/{name}-read-only.toml"));
                entries.push((path, Entry::File { text, executable: false }));
            }
        }
        let table = if self.agent == Agent::Codex { "mcp_servers" } else { "mcpServers" };
        entries.push((self.servers.clone(), Entry::Member { path: keys(&[table, name]), value }));
        entries
    }
}

/// The content of a JSON or TOML settings file; `Null` or an empty table if there is none.
pub fn read_settings(path: &Path) -> Result<Value> {
    let text = disk::read(path)?.unwrap_or_default();
    Format::of(path).parse(&text).map_err(|why| disk::refusal(path, &why))
}
