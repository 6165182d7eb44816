//! The log of runs and refusals: JSON lines of `at`, `by`, `verb` and `detail`, with the same
//! facts as fields.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::run::{Outcome, Start, one_line};
use crate::{Size, files};

const VERSION: u32 = 1;
/// A file past this size replaces the previous one, so the log holds twice as much at most.
const ROTATE_AT: u64 = 4 << 20;
const LONGEST_COMMAND: usize = 16 << 10;

/// A file of events, and its predecessor `<file>.1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Journal {
    path: PathBuf,
}

/// One run, put together from its events.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    /// When it started.
    pub at: Timestamp,
    /// The session or user that ran it.
    pub by: String,
    /// What ran, and under which cap.
    #[serde(flatten)]
    pub start: Start,
    /// `None` while it runs, or if its end was never recorded.
    pub outcome: Option<Outcome>,
}

/// A tool call that a guard refused, or put to the person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// When.
    pub at: Timestamp,
    /// The session that made the call.
    pub by: String,
    /// The agent that runs the session.
    pub agent: String,
    /// The agent's name for the tool.
    pub tool: String,
    /// The shell line, if the tool runs one. Only its first 16 KiB are kept.
    pub command: Option<String>,
    /// Where the call would have started.
    pub cwd: String,
    /// The person was asked, and may have allowed it.
    pub asked: bool,
    /// What the agent or the person was told.
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
struct RefusalLine {
    verb: String,
    detail: String,
    version: u32,
    #[serde(flatten)]
    refusal: Refusal,
}

#[derive(Serialize, Deserialize)]
struct Line {
    at: Timestamp,
    by: String,
    verb: String,
    detail: String,
    version: u32,
    run: Start,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
}

impl Journal {
    /// The journal in this file, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Creates the file, or tells why it cannot be written. A run never complains of that.
    pub fn prepare(&self) -> io::Result<()> {
        self.open().map(drop)
    }

    /// The runs, oldest first. Lines that are torn, or are not about runs, are passed over.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let (mut entries, mut known) = (Vec::<Entry>::new(), HashMap::new());
        for Line { at, by, run, outcome, .. } in self.read()? {
            match (known.get(&run.unit).copied(), outcome) {
                // A watchdog that is killed as it leaves has its run's end recorded a second time.
                (Some(index), Some(outcome)) => {
                    let entry: &mut Entry = &mut entries[index];
                    entry.outcome.get_or_insert(outcome);
                }
                (_, outcome) => {
                    known.insert(run.unit.clone(), entries.len());
                    let took = outcome.as_ref().map(Outcome::duration).unwrap_or_default();
                    let at = at.checked_sub(took).unwrap_or(at);
                    entries.push(Entry { at, by, start: run, outcome });
                }
            }
        }
        Ok(entries)
    }

    /// The refusals, oldest first.
    pub fn refusals(&self) -> io::Result<Vec<Refusal>> {
        Ok(self.read()?.into_iter().map(|line: RefusalLine| line.refusal).collect())
    }

    /// Appends `hook.refuse` or `hook.ask`.
    pub fn record_refusal(&self, mut refusal: Refusal) -> io::Result<()> {
        if let Some(command) = &mut refusal.command {
            command.truncate(command.floor_char_boundary(LONGEST_COMMAND));
        }
        self.append(&RefusalLine {
            verb: if refusal.asked { "hook.ask" } else { "hook.refuse" }.to_owned(),
            detail: one_line(refusal.command.as_ref().unwrap_or(&refusal.tool), 100),
            version: VERSION,
            refusal,
        })
    }

    /// The lines of one kind.
    fn read<T: DeserializeOwned>(&self) -> io::Result<Vec<T>> {
        let mut lines = Vec::new();
        for path in [self.previous(), self.path.clone()] {
            let file = match files::open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                file => file?,
            };
            for line in BufReader::new(file).split(b'\n') {
                lines.extend(parse(&line?)?);
            }
        }
        Ok(lines)
    }

    /// Appends `run.start`, or `run.end` if there is an outcome.
    pub(crate) fn record(
        &self,
        by: &str,
        start: &Start,
        outcome: Option<&Outcome>,
    ) -> io::Result<()> {
        let line = Line {
            at: Timestamp::now(),
            by: by.to_owned(),
            verb: if outcome.is_some() { "run.end" } else { "run.start" }.to_owned(),
            detail: detail(start, outcome),
            version: VERSION,
            run: start.clone(),
            outcome: outcome.cloned(),
        };
        self.append(&line)
    }

    fn append(&self, line: &impl Serialize) -> io::Result<()> {
        let mut file = self.open()?;
        let (written, mut last) = (file.metadata()?, [b'\n']);
        // A line that a full disk has torn must not take the next one with it.
        if file.read_at(&mut last, written.len().saturating_sub(1)).is_ok() && last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        files::write_line(&file, line)?;
        // Only one of several writers may move it, and only while it is still the current file.
        if written.len() > ROTATE_AT
            && file.try_lock().is_ok()
            && self.path.metadata()?.ino() == written.ino()
        {
            std::fs::rename(&self.path, self.previous())?;
        }
        Ok(())
    }

    fn open(&self) -> io::Result<std::fs::File> {
        let open = || files::writing().append(true).open(&self.path);
        open().or_else(|error| {
            files::create_dir(self.path.parent().ok_or(error)?)?;
            open()
        })
    }

    fn previous(&self) -> PathBuf {
        self.path.with_added_extension("1")
    }
}

fn parse<T: DeserializeOwned>(line: &[u8]) -> io::Result<Option<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice(line) {
        Ok(Versioned { version }) if version > VERSION => Err(io::Error::other(format!(
            "it has format version {version}, and this program reads {VERSION}"
        ))),
        _ => Ok(serde_json::from_slice(line).ok()),
    }
}

fn detail(start: &Start, outcome: Option<&Outcome>) -> String {
    let cap = Size::Bytes(start.cap);
    let facts = match outcome {
        None => format!("slot {} max {cap}", start.slot.unwrap_or(0)),
        Some(outcome) => {
            let took = match outcome.duration().as_secs() {
                s @ ..60 => format!("{s}s"),
                s @ ..3600 => format!("{}m{}s", s / 60, s % 60),
                s => format!("{}h{}m{}s", s / 3600, s / 60 % 60, s % 60),
            };
            let kills = outcome.cap_kills(start.cap).map(|kills| format!(", {kills}"));
            format!("exit {} after {took}{}", outcome.code, kills.unwrap_or_default())
        }
    };
    format!("{} {facts}: {}", start.unit, one_line(&start.command, 100))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::{Backend, Member};

    fn start(unit: &str) -> Start {
        Start {
            unit: unit.into(),
            command: "make\n  all".into(),
            cwd: "/src".into(),
            slot: Some(1),
            cap: 12 << 30,
            backend: Backend::Systemd,
        }
    }

    #[test]
    fn details_are_in_the_shared_format() {
        let start = start("memcap-7-1.scope");
        assert_eq!(detail(&start, None), "memcap-7-1.scope slot 1 max 12G: make all");
        let victims = vec![Member { pid: 9, name: "cc1".into(), bytes: 5 << 20 }];
        let outcome = Outcome { code: 137, duration_ms: 65_000, victims, ..Outcome::default() };
        assert_eq!(
            detail(&start, Some(&outcome)),
            "memcap-7-1.scope exit 137 after 1m5s, the 12G cap killed 9 (cc1) 5 MiB: make all"
        );
    }

    #[test]
    fn a_run_is_one_entry_across_a_rotation_and_torn_lines() {
        let dir = tempfile::tempdir().unwrap();
        let journal = Journal::new(dir.path().join("events.jsonl"));
        std::fs::write(journal.path(), "{\"torn".repeat(1 << 20)).unwrap();
        journal.record("me", &start("a"), None).unwrap();
        journal.record("me", &start("b"), None).unwrap();
        journal.record("me", &start("a"), Some(&Outcome::default())).unwrap();
        journal.record("me", &start("a"), Some(&Outcome::default())).unwrap();
        assert!(journal.path().metadata().unwrap().len() < 4096);
        let entries = journal.entries().unwrap();
        let seen: Vec<_> = entries.iter().map(|e| (&*e.start.unit, e.outcome.is_some())).collect();
        assert_eq!(seen, [("a", true), ("b", false)]);

        std::fs::write(journal.path(), "{\"version\":2}\n").unwrap();
        assert!(journal.entries().unwrap_err().to_string().contains("version 2"));
    }
}
