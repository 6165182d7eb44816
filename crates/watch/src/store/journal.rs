//! What is written down before a source file is rewritten: a line of JSON, then any contents.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Store, VERSION, any_path, list, parse, unless_missing};
use crate::Result;
use crate::error::IoContext;

/// The place for the journal of one source file.
pub(crate) struct Journal {
    pub file: PathBuf,
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Plan {
    /// The hashes of the two contents.
    Swap { old: String, new: String },
    /// The lengths of the two contents, which follow.
    InPlace { old: usize, new: usize },
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    #[serde(with = "any_path")]
    file: PathBuf,
    plan: Plan,
}

impl Store {
    pub fn journal(&self, file: &Path) -> Journal {
        Journal { file: file.into(), path: self.record(file).with_extension("undo") }
    }

    /// Those of the files below `root` whose rewrite was cut short.
    pub fn journals(&self, root: &Path) -> Result<Vec<Journal>> {
        let mut found = Vec::new();
        for path in list(&self.dir.join("ledger"), "undo")? {
            let mut line = Vec::new();
            let read = File::open(&path).map(BufReader::new);
            let read = read.and_then(|mut journal| journal.read_until(b'\n', &mut line));
            unless_missing(read).at("read", &path)?;
            if let Ok(Header { file, .. }) = parse(&line, &path)?
                && file.starts_with(root)
            {
                found.push(Journal { file, path });
            }
        }
        Ok(found)
    }
}

impl Journal {
    pub fn write(&self, plan: Plan, contents: &[&[u8]]) -> io::Result<()> {
        let mut header =
            serde_json::to_vec(&Header { version: VERSION, file: self.file.clone(), plan })?;
        header.push(b'\n');
        let mut journal = File::create(&self.path)?;
        [&*header].iter().chain(contents).try_for_each(|part| journal.write_all(part))
    }

    /// Makes it survive a power cut.
    pub fn flush(&self) -> io::Result<()> {
        self.path.ancestors().take(2).try_for_each(|path| File::open(path)?.sync_all())
    }

    /// `None` if there is none, or too little of one for any rewrite to have begun.
    pub fn read(&self) -> io::Result<Option<(Plan, Vec<u8>)>> {
        let mut header = unless_missing(fs::read(&self.path))?.unwrap_or_default();
        let Some(end) = memchr::memchr(b'\n', &header) else { return Ok(None) };
        let contents = header.split_off(end + 1);
        Ok(serde_json::from_slice(&header).ok().map(|Header { plan, .. }| (plan, contents)))
    }

    pub fn discard(&self) -> io::Result<()> {
        if self.path.exists() { fs::remove_file(&self.path) } else { Ok(()) }
    }
}
