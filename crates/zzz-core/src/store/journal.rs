//! The two logs of a run: `notes.md` and `events.jsonl`.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::{EVENTS, Record, Run, Store};
use crate::error::{IoContext, Result};
use crate::files;

const HEADING: &str = "## iter ";

/// The last `count` sections of a run's notes.
///
/// ```
/// let notes = "## iter 1 — a\n\nfirst\n\n## iter 2 — b\n\nsecond\n";
/// assert_eq!(zzz_core::notes_tail(notes, 1), ["## iter 2 — b\n\nsecond\n"]);
/// ```
pub fn notes_tail(notes: &str, count: usize) -> Vec<&str> {
    let headings = notes.rmatch_indices(HEADING).map(|(at, _)| at);
    let starts = headings.filter(|&at| at == 0 || notes[..at].ends_with('\n')).take(count);
    let mut end = notes.len();
    let mut sections: Vec<_> =
        starts.map(|start| &notes[start..std::mem::replace(&mut end, start)]).collect();
    sections.reverse();
    sections
}

pub(crate) struct Journal {
    notes: PathBuf,
    events: PathBuf,
    tail: VecDeque<String>,
    tail_length: usize,
}

impl Journal {
    /// Opens the logs, and completes them if a crash came between `meta.json` and them.
    pub fn open(store: &Store, run: &Run) -> Result<Self> {
        if let Some(record) = &run.progress.last {
            finish_torn_section(&store.notes_path(&run.id), &section(record))?;
        }
        let notes = store.notes(&run.id)?;
        let tail_length = run.config.notes_tail.unwrap_or(usize::MAX);
        let mut journal = Self {
            notes: store.notes_path(&run.id),
            events: store.run_dir(&run.id).join(EVENTS),
            tail: notes_tail(&notes, tail_length).into_iter().map(str::to_owned).collect(),
            tail_length,
        };
        if !notes.is_empty() && !notes.ends_with('\n') {
            files::append(&journal.notes, b"\n\n")?;
        }
        let events = files::read_or_empty(&journal.events)?;
        let whole_rows = memchr::memrchr(b'\n', &events).map_or(0, |at| at + 1);
        if whole_rows < events.len() {
            files::write_atomically(&journal.events, &events[..whole_rows])?;
        }
        if let Some(record) = &run.progress.last {
            let iter = record.iteration.iter;
            let heading = format!("{HEADING}{iter} ");
            if !notes.lines().any(|line| line.starts_with(&heading)) {
                journal.append_note(record)?;
            }
            if store.iterations(&run.id)?.last().is_none_or(|last| last.iter != iter) {
                journal.append_event(record)?;
            }
        }
        Ok(journal)
    }

    pub fn tail(&self) -> Vec<&str> {
        self.tail.iter().map(String::as_str).collect()
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        self.append_note(record)?;
        self.append_event(record)
    }

    fn append_note(&mut self, record: &Record) -> Result<()> {
        let section = section(record);
        files::append(&self.notes, section.as_bytes())?;
        self.tail.push_back(section);
        if self.tail.len() > self.tail_length {
            self.tail.pop_front();
        }
        Ok(())
    }

    fn append_event(&self, record: &Record) -> Result<()> {
        let mut row = serde_json::to_vec(&record.iteration).at("write", &self.events)?;
        row.push(b'\n');
        files::append(&self.events, &row)
    }
}

fn section(Record { iteration, note, .. }: &Record) -> String {
    // An agent that quotes the notes must not forge a section.
    let body = format!("\n{note}").replace(&format!("\n{HEADING}"), &format!("\n\\{HEADING}"));
    let (iter, subject, time) = (iteration.iter, &iteration.subject, iteration.time);
    let section = format!("{HEADING}{iter} — {subject}\n_{time:.0}_\n{body}");
    format!("{}\n\n", section.trim_end())
}

/// A full disk can cut the last section short anywhere, even inside a character.
fn finish_torn_section(path: &Path, section: &str) -> Result<()> {
    let notes = files::read_or_empty(path)?;
    let near_the_end = notes.len().saturating_sub(section.len())..notes.len();
    let missing = near_the_end
        .filter(|&at| at == 0 || notes[at - 1] == b'\n')
        .find_map(|at| section.as_bytes().strip_prefix(&notes[at..]));
    missing.filter(|rest| !rest.is_empty()).map_or(Ok(()), |rest| files::append(path, rest))
}
