//! The commands that write something other than runs, and what must be on record after each.

use std::fmt;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{beekeeper, list};
use crate::chaos::Chaos;
use crate::home::{read, write};
use crate::process::Checked;

const SETTINGS: &str = "{\n  \"model\": \"mine\",\n  \"env\": {\n    \"MINE\": \"1\"\n  }\n}\n";

#[derive(Clone, Copy, Debug)]
pub enum Change {
    NoteAdd,
    NoteClear,
    LeaseTake,
    LeaseRelease,
    SessionStart,
    Refusal,
    Install,
    Uninstall,
}

use Change::{
    Install, LeaseRelease, LeaseTake, NoteAdd, NoteClear, Refusal, SessionStart, Uninstall,
};

impl Change {
    pub const ALL: [Self; 8] =
        [NoteAdd, NoteClear, LeaseTake, LeaseRelease, SessionStart, Refusal, Install, Uninstall];

    /// The command that lists what it changes, and the field that tells the entries apart.
    fn listing(self) -> Option<(&'static str, &'static str)> {
        match self {
            NoteAdd | NoteClear => Some(("note list", "text")),
            LeaseTake | LeaseRelease => Some(("lease list", "purpose")),
            SessionStart => Some(("session list", "name")),
            Refusal => Some(("log --refused -n 10000", "by")),
            Install | Uninstall => None,
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            NoteAdd => "note add",
            NoteClear => "note clear",
            LeaseTake => "lease take",
            LeaseRelease => "lease release",
            SessionStart => "session start",
            Refusal => "hook pretooluse",
            Install => "install claude",
            Uninstall => "uninstall claude",
        })
    }
}

pub struct Records {
    settings: PathBuf,
    count: usize,
    /// The listing without the prepared change, and with it.
    before: Vec<Value>,
    after: Vec<Value>,
}

impl Records {
    pub fn create(settings: PathBuf) -> Result<Self> {
        write(&settings, SETTINGS)?;
        Ok(Self { settings, count: 0, before: Vec::new(), after: Vec::new() })
    }

    /// Sets the scene for a change, and gives the command that makes it.
    pub fn prepare(&mut self, chaos: &Chaos, change: Change) -> Result<Command> {
        self.count += 1;
        let name = format!("entry-{}", self.count);
        let make =
            |change: Change, words: &str| beekeeper(chaos, format!("{change} {words}").trim());
        let take = |purpose: &str| make(LeaseTake, &format!("lab --session s --purpose {purpose}"));
        let command = match change {
            NoteAdd => make(change, &name),
            NoteClear => {
                let note = list(chaos, &format!("note add {name}"))?.remove(0);
                make(change, &note["id"].to_string())
            }
            LeaseTake => take("replaced").read().map(|_| take(&name))?,
            LeaseRelease => take(&name).read().map(|_| make(change, "lab --session s"))?,
            SessionStart => make(change, &format!("--name {name} -- true")),
            Refusal => {
                let input = json!({"command": "kubectl --context prod delete pod a"});
                let event = json!({"session_id": name, "tool_name": "Bash", "tool_input": input});
                write(&chaos.dir.join("event"), &event.to_string())?;
                let mut hook = make(change, "");
                hook.stdin(File::open(chaos.dir.join("event"))?);
                hook
            }
            Install => make(change, ""),
            Uninstall => make(Install, "").read().map(|_| make(change, ""))?,
        };
        self.before = listed(chaos, change)?;
        self.after.clone_from(&self.before);
        if matches!(change, NoteClear | LeaseTake | LeaseRelease) {
            self.after.pop();
        }
        if !matches!(change, NoteClear | LeaseRelease) {
            self.after.push(name.into());
        }
        Ok(command)
    }

    /// The change is made whole or not at all, and surely if it was `confirmed`. All else stays.
    pub fn check(&self, chaos: &Chaos, change: Change, confirmed: bool) -> Result<()> {
        if matches!(change, Install | Uninstall) {
            return self.check_settings(chaos, confirmed.then_some(matches!(change, Install)));
        }
        let now = listed(chaos, change)?;
        let is_whole = now == self.after || (now == self.before && !confirmed);
        ensure!(is_whole, "{change} was to make {:?}, and left {now:?}", self.after);
        Ok(())
    }

    /// The agent can run commands with the settings as they are, and gets its own back.
    fn check_settings(&self, chaos: &Chaos, installed: Option<bool>) -> Result<()> {
        let settings: Value = serde_json::from_str(&read(&self.settings)?)?;
        let prefix = settings["env"]["CLAUDE_CODE_SHELL_PREFIX"].as_str();
        ensure!(installed.is_none_or(|it| it == prefix.is_some()), "not as confirmed: {settings}");
        if let Some(prefix) = prefix {
            let said = chaos.command(&chaos.dir, prefix).arg("echo ran").read()?;
            ensure!(said == "ran", "the agent's commands no longer run");
        }
        beekeeper(chaos, "uninstall claude").read()?;
        let restored = read(&self.settings)?;
        ensure!(restored == SETTINGS, "uninstall left {restored}");
        Ok(())
    }
}

fn listed(chaos: &Chaos, change: Change) -> Result<Vec<Value>> {
    let Some((words, field)) = change.listing() else { return Ok(Vec::new()) };
    Ok(list(chaos, words)?.into_iter().map(|mut entry| entry[field].take()).collect())
}
