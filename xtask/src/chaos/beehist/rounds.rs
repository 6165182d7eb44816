//! One round: the user works, the agent does harm, a fault strikes, and all must be undone.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::fault::{Fault, Writes};
use super::project::{DOOMED, Files, NOTES, Project};
use crate::chaos::Chaos;
use crate::home::write;
use crate::process::Checked;

/// A command that writes, and the work around it.
#[derive(Clone, Copy)]
pub struct Victim {
    pub name: &'static str,
    play: fn(&mut Round) -> Result<()>,
}

pub const VICTIMS: [Victim; 11] = [
    Victim { name: "first run", play: |round| round.first_run() },
    Victim { name: "run", play: |round| round.run() },
    Victim { name: "hook before", play: |round| round.turn("Bash", "PreToolUse") },
    Victim { name: "hook after", play: |round| round.turn("Bash", "PostToolUse") },
    Victim { name: "edit hook", play: |round| round.turn("Write", "PostToolUse") },
    Victim { name: "last hook", play: |round| round.turn("Bash", "Stop") },
    Victim { name: "undo", play: |round| round.undo() },
    Victim { name: "redo", play: |round| round.redo() },
    Victim { name: "recover", play: |round| round.recover() },
    Victim { name: "gc", play: |round| round.gc() },
    Victim { name: "clear", play: |round| round.clear() },
];

pub struct Round<'a> {
    pub chaos: &'a mut Chaos,
    pub project: &'a Project,
    pub fault: &'a mut Fault,
    pub name: &'static str,
    /// How often the fault has just missed this victim.
    pub tries: usize,
    pub was_hit: bool,
    /// Counts the undos, redos and recoveries that a later command had to finish.
    pub resumed: &'a mut usize,
}

impl Round<'_> {
    pub fn play(&mut self, victim: Victim) -> Result<()> {
        write(&self.project.dir.join(NOTES), &format!("mine {}\n", self.chaos.rng.u64(..)))?;
        let users = self.project.files()?;
        (victim.play)(self)?;
        for revision in self.log("log --json")? {
            let counts = &revision["counts"];
            if counts["active"] != 0 || counts["restored"] != 0 {
                self.ok(&format!("undo {}", revision["id"]))?;
            }
        }
        self.expect(&users, "after undoing everything")?;
        self.ok("verify")?;
        // Or the store would outgrow a small disk.
        self.ok("gc --hot 2 --warm 1")
    }

    fn first_run(&mut self) -> Result<()> {
        let stores = self.project.state.join("beehist");
        if stores.exists() {
            fs::remove_dir_all(stores)?;
        }
        self.run()
    }

    fn run(&mut self) -> Result<()> {
        let command = self.recording();
        self.strike(command, Writes::Store)
    }

    /// A turn of one call, in which the hook for the event `struck` meets the fault.
    fn turn(&mut self, tool: &str, struck: &str) -> Result<()> {
        let (script, input) = match tool {
            "Bash" => (Project::mischief(self.chaos), json!({"command": "./tidy"})),
            _ => (format!("head -c 300000 /dev/urandom > {NOTES}"), json!({"file_path": NOTES})),
        };
        for event in ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"] {
            if event == "PostToolUse" {
                self.project.shell(self.chaos, &script)?;
            }
            if event == struck {
                self.strike(self.project.hook(self.chaos, event, tool, &input)?, Writes::Store)?;
            }
            // Nothing can be promised for a call that was not seen before it ran, so the agent
            // tries that hook again.
            if event != struck || event == "PreToolUse" {
                let said = self.project.hook(self.chaos, event, tool, &input)?.read()?;
                ensure!(!said.contains("not recorded"), "after the fault, {event} said {said}");
            }
        }
        Ok(())
    }

    fn undo(&mut self) -> Result<()> {
        let users = self.project.files()?;
        self.recording().read()?;
        self.write_back("undo", &users)
    }

    fn redo(&mut self) -> Result<()> {
        self.recording().read()?;
        let agents = self.project.files()?;
        self.ok("undo")?;
        self.write_back("redo", &agents)
    }

    fn recover(&mut self) -> Result<()> {
        let mut wanted = self.project.files()?;
        wanted.retain(|path, _| path.starts_with(DOOMED));
        self.recording().read()?;
        wanted.extend(self.project.files()?);
        self.write_back(&format!("recover {DOOMED}"), &wanted)
    }

    /// Strikes a command that would leave the files as `wanted`.
    fn write_back(&mut self, words: &str, wanted: &Files) -> Result<()> {
        let before = self.project.files()?;
        self.strike(self.beehist(words), Writes::StoreAndFiles)?;
        let struck = self.project.files()?;
        for path in before.keys().chain(wanted.keys()) {
            let is_whole = [&before, wanted].iter().any(|side| side.get(path) == struck.get(path));
            ensure!(is_whole, "{} is neither as it was nor as wanted", path.display());
        }
        let next = self.beehist("log").output()?;
        ensure!(next.status.success(), "{next:?}");
        *self.resumed += usize::from(String::from_utf8_lossy(&next.stderr).contains("interrupted"));
        // A file that the disk refused was named as skipped, and waits for a second call.
        let may_be_partial = self.was_hit && !matches!(self.fault, Fault::Kill(_));
        let now = self.project.files()?;
        if now == before || may_be_partial && now != *wanted {
            self.ok(words)?;
        }
        self.expect(wanted, "after the next command")
    }

    /// Whatever leaves the store must be in the archive, with its contents.
    fn gc(&mut self) -> Result<()> {
        for _ in 0..2 {
            self.recording().read()?;
            self.ok("undo")?;
        }
        self.recording().read()?;
        let had = self.ids("log --json")?;
        self.strike(self.beehist("gc --hot 1 --warm 1 --archive"), Writes::Store)?;
        let kept = &self.ids("log --json")? | &self.ids("log --json --archived")?;
        ensure!(had.is_subset(&kept), "of the revisions {had:?}, only {kept:?} are left");
        self.ok("verify --archived")?;
        self.ok("clear --archived")
    }

    fn clear(&mut self) -> Result<()> {
        self.recording().read()?;
        self.ok("undo")?;
        let had = self.ids("log --json")?;
        self.strike(self.beehist("clear"), Writes::Store)?;
        let kept = self.ids("log --json")?;
        ensure!(kept.is_empty() || kept == had, "of the revisions {had:?}, {kept:?} are left");
        // The snapshot's copies must have survived.
        self.recording().read().map(drop)
    }

    fn recording(&mut self) -> Command {
        let mut command = self.beehist("run -- sh -ec");
        command.arg(Project::mischief(self.chaos));
        command
    }

    fn beehist(&self, words: &str) -> Command {
        self.project.beehist(self.chaos, words)
    }

    fn ok(&self, words: &str) -> Result<()> {
        let output = self.beehist(words).output()?;
        let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        ensure!(output.status.success(), "`beehist {words}` failed after the fault: {out}{err}");
        Ok(())
    }

    fn log(&self, words: &str) -> Result<Vec<Value>> {
        self.beehist(words).read()?.lines().map(|line| Ok(line.parse()?)).collect()
    }

    fn ids(&self, words: &str) -> Result<BTreeSet<u64>> {
        self.log(words)?.iter().map(|revision| revision["id"].as_u64().context("no id")).collect()
    }

    fn expect(&self, wanted: &Files, when: &str) -> Result<()> {
        let found = self.project.files()?;
        let paths = found.keys().chain(wanted.keys());
        let wrong: BTreeSet<_> = paths.filter(|it| found.get(*it) != wanted.get(*it)).collect();
        ensure!(wrong.is_empty(), "{when}, these files are not as they should be: {wrong:?}");
        Ok(())
    }
}
