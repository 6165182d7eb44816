//! The log of requests: a row when one starts, and one that replaces it when it ends.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Store, VERSION, any_path, parse, unless_missing};
use crate::error::IoContext;
use crate::{Error, Kind, Marker, Outcome, Reply, Result};

/// The older first.
const FILES: [&str; 2] = ["log.jsonl.1", "log.jsonl"];
/// At this size the log takes the older one's place.
const LIMIT: u64 = 16 << 20;

/// One request in the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The marker's file, relative to the root that was watched or asked about.
    #[serde(with = "any_path")]
    pub file: PathBuf,
    /// Its line when the request started.
    pub line: usize,
    /// Whether it was to act or to answer.
    pub kind: Kind,
    /// What it said.
    pub text: String,
    /// When the handler was called.
    pub started_at: Timestamp,
    /// When it returned.
    pub ended_at: Option<Timestamp>,
    /// What came of it.
    #[serde(flatten)]
    pub reply: Reply,
}

#[derive(Serialize, Deserialize)]
struct Row {
    version: u64,
    #[serde(flatten)]
    record: Record,
}

impl Record {
    pub(crate) fn begin(marker: Marker, started_at: Timestamp) -> Self {
        let Marker { kind, file, line, text, .. } = marker;
        let reply = Reply::new(Outcome::Unfinished, "");
        Self { file, line, kind, text, started_at, ended_at: None, reply }
    }

    /// Where the request came from, as in `src/hive.rs:42 (ai!)`.
    pub fn provenance(&self) -> String {
        format!("{}:{} ({})", self.file.display(), self.line, self.kind)
    }
}

impl Store {
    /// The ending that the log has for a request that began as `record`.
    pub fn ending_of(&self, root: &Path, record: &Record) -> Result<Option<Record>> {
        let is_it = |it: &Record| (it.started_at, &it.text) == (record.started_at, &record.text);
        Ok(history(root, &self.dir)?.into_iter().find(|it| is_it(it) && it.ended_at.is_some()))
    }

    pub fn log(&self, root: &Path, record: &Record) -> Result<()> {
        let [older, path] = FILES.map(|name| self.dir.join(name));
        let record = Record { file: root.join(&record.file), ..record.clone() };
        let mut row = serde_json::to_vec(&Row { version: VERSION, record }).at("write", &path)?;
        row.push(b'\n');
        let mut append = || {
            // Watchers of other trees write here too.
            let turn = File::open(&self.dir)?;
            turn.lock()?;
            if path.metadata().is_ok_and(|meta| meta.len() > LIMIT) {
                fs::rename(&path, &older)?;
            }
            let mut log = File::options().read(true).append(true).create(true).open(&path)?;
            let mut last = *b"\n";
            if let Some(end) = log.metadata()?.len().checked_sub(1) {
                std::os::unix::fs::FileExt::read_exact_at(&log, &mut last, end)?;
            }
            // A row that a crash cut short must not take this one with it.
            if last != *b"\n" {
                row.insert(0, b'\n');
            }
            log.write_all(&row).and_then(|()| turn.unlock())
        };
        append().at("write", &path)
    }
}

/// The requests from files below `root`, oldest first. `state` is [`Options::state`].
///
/// [`Options::state`]: crate::Options::state
pub fn history(root: &Path, state: &Path) -> Result<Vec<Record>> {
    let root = root.canonicalize().map_err(|source| Error::Root { path: root.into(), source })?;
    let mut records = BTreeMap::new();
    for path in FILES.map(|name| state.join(name)) {
        let rows = unless_missing(fs::read(&path)).at("read", &path)?.unwrap_or_default();
        for row in rows.split(|&byte| byte == b'\n') {
            if let Ok(Row { record, .. }) = parse(row, &path)?
                && let Ok(file) = record.file.strip_prefix(&root).map(PathBuf::from)
            {
                records.insert((record.started_at, record.text.clone()), Record { file, ..record });
            }
        }
    }
    Ok(records.into_values().collect())
}
