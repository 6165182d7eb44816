//! zzz's promises, checked with git alone.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::night::{Night, SECRET};
use crate::chaos::{Chaos, processes};
use crate::home::read;
use crate::process::quote;

impl Night {
    /// Brings the run to its end from wherever a fault left it, and audits it. Returns how many
    /// pieces of work were found again.
    pub fn finish(&self, chaos: &Chaos) -> Result<usize> {
        self.enough()?;
        if self.field("status")? != "completed" {
            self.zzz(chaos, "resume")?.exits(&[0])?;
        }
        self.audit(chaos)
    }

    /// Checks a run that has completed, and counts its pieces of work.
    pub fn audit(&self, chaos: &Chaos) -> Result<usize> {
        processes::until_none_is_left()?;
        self.records_agree(chaos)?;
        self.is_clean_on(chaos, &self.field("repo_root")?, &self.field("branch")?)?;
        if self.field("mode")? != "current" {
            ensure!(self.sh(chaos, "git rev-parse main")? == self.main, "main has moved");
        }
        let broken = format!("git log --format=%H {} -- broken", self.field("branch")?);
        ensure!(self.sh(chaos, &broken)?.is_empty(), "a commit fails the check");
        self.nothing_is_lost(chaos)
    }

    pub fn is_clean_on(&self, chaos: &Chaos, root: &str, branch: &str) -> Result<()> {
        let status = self.sh(chaos, &format!("git -C {} status -sb", quote(root)))?;
        ensure!(status == format!("## {branch}"), "expected a clean {branch}, not:\n{status}");
        Ok(())
    }

    /// Every piece is in a ref, and the ignored file is in place and in none.
    pub fn nothing_is_lost(&self, chaos: &Chaos) -> Result<usize> {
        let objects = "git rev-list --objects --no-object-names --all | git cat-file --batch";
        let found = format!("{objects} | grep -aoE 'piece [0-9]+\\.|{SECRET}' || true");
        let found = self.sh(chaos, &format!("git fsck --no-dangling >&2; {found}"))?;
        let found: HashSet<_> = found.lines().collect();
        ensure!(!found.contains(SECRET), "the ignored file is in a ref");
        ensure!(read(&self.repo.join(".env"))? == SECRET, "the ignored file has changed");
        let pieces = read(&self.out.join("pieces"))?;
        let lost: Vec<_> = pieces.lines().filter(|piece| !found.contains(piece)).collect();
        ensure!(lost.is_empty(), "work is lost: {lost:?}");
        Ok(pieces.lines().count())
    }

    fn records_agree(&self, chaos: &Chaos) -> Result<()> {
        let meta: Value = serde_json::from_str(&self.stored("meta.json")?)?;
        ensure!(meta["status"] == "completed", "the run is {}", meta["status"]);
        let events = self.stored("events.jsonl")?;
        let events: Vec<Value> = events.lines().map(str::parse).collect::<Result<_, _>>()?;
        let notes = self.stored("notes.md")?;

        let counted = Vec::from_iter(1..=meta["iter_count"].as_u64().unwrap_or(0));
        let logged: Vec<_> = events.iter().filter_map(|event| event["iter"].as_u64()).collect();
        let number = |line: &str| line.strip_prefix("## iter ")?.split_once(" — ")?.0.parse().ok();
        let noted: Vec<u64> = notes.lines().filter_map(number).collect();
        ensure!(logged == counted, "events.jsonl has {logged:?} of {counted:?}");
        ensure!(noted == counted, "notes.md has {noted:?} of {counted:?}");

        let list =
            format!("git rev-list --reverse {}..{}", self.field("base")?, self.field("branch")?);
        let made = Value::from_iter(self.sh(chaos, &list)?.lines());
        let logged = Value::from_iter(events.iter().filter_map(|event| event["commit"].as_str()));
        ensure!(meta["commits"] == made, "meta.json has {}, and git {made}", meta["commits"]);
        ensure!(logged == made, "events.jsonl has {logged}, and git {made}");
        Ok(())
    }

    /// After a landing that was cut off or failed, `zzz land` again leaves the run on `main` once.
    pub fn land_again(&self, chaos: &Chaos, words: &str) -> Result<()> {
        let again = self.zzz(chaos, words)?;
        if !again.exits(&[0, 2])?.status.success() {
            again.says("nothing to land")?;
        }
        let gained = self.sh(chaos, &format!("git rev-list --count {}..main", self.main))?;
        let expected = if words.contains("--squash") { "1" } else { "3" };
        ensure!(gained == expected, "main gained {gained} commits, not {expected}");
        let branch = self.field("branch")?;
        self.sh(chaos, &format!("git diff --exit-code main {branch} >&2"))?;
        self.is_clean_on(chaos, ".", "main")?;
        if self.field("mode")? == "worktree" {
            self.is_clean_on(chaos, &self.field("repo_root")?, &branch)?;
        }
        self.nothing_is_lost(chaos).map(drop)
    }
}
