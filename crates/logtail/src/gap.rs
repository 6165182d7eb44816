//! The place where a capped log's middle was dropped.
//!
//! The log holds a line that says what is missing. Because a job could print such a line too, a
//! small file beside the log, the [`Seal`], says where the true one is and which mark it bears.

use std::io::Read;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::log::{FileId, open_regular};
use crate::{Error, Result};

/// No notice or seal is longer.
pub(crate) const MAX_NOTICE: usize = 256;
const VERSION: u32 = 1;

/// Written once, before anything is dropped.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Seal {
    version: u32,
    /// The length of the start that is kept.
    pub head: u64,
    /// The number of lines that begin in it.
    pub head_lines: u64,
    /// The file that the log began as: each drop makes a new one.
    pub origin: FileId,
    mark: u32,
}

impl Seal {
    pub fn new(head: u64, head_lines: u64, origin: FileId) -> Self {
        Self { version: VERSION, head, head_lines, origin, mark: fastrand::u32(..) }
    }

    pub fn path(log: &Path) -> PathBuf {
        log.with_added_extension("gap")
    }

    /// The seal beside a log. Anything else of that name is somebody else's file.
    pub fn read(log: &Path) -> Result<Option<Self>> {
        let path = Self::path(log);
        let Ok((file, _)) = open_regular(&path) else { return Ok(None) };
        let text = std::io::BufReader::new(file.take(MAX_NOTICE as u64));
        match serde_json::from_reader::<_, Self>(text) {
            Ok(Self { version, .. }) if version > VERSION => {
                Err(Error::NewerFormat { path, version })
            }
            seal => Ok(seal.ok()),
        }
    }

    /// The line that stands for `bytes` dropped bytes, after which comes line number `next_line`.
    pub fn notice(&self, bytes: u64, next_line: u64) -> String {
        format!(
            "…[{bytes} bytes dropped here to keep the log under its cap; \
             it resumes at line {next_line}; mark {:08x}]…\n",
            self.mark
        )
    }

    /// The gap, if `found`, the bytes that follow the head, begin with this seal's notice.
    pub fn gap(self, found: &[u8]) -> Option<Gap> {
        // A head that ends within a line is given a line end.
        let line = found.strip_prefix(b"\n").unwrap_or(found);
        let words = line.split(|byte| !byte.is_ascii_digit());
        let mut numbers = words.filter_map(|word| str::from_utf8(word).ok()?.parse().ok());
        let (bytes, next_line) = (numbers.next()?, numbers.next()?);
        let after = line.strip_prefix(self.notice(bytes, next_line).as_bytes())?;
        let start = self.head + (found.len() - line.len()) as u64;
        let end = self.head + (found.len() - after.len()) as u64;
        Some(Gap { seal: self, notice: start..end, bytes, next_line })
    }
}

/// What is missing from a log, and where.
#[derive(Debug, Clone)]
pub(crate) struct Gap {
    pub seal: Seal,
    /// Where the notice is in the file.
    pub notice: Range<u64>,
    pub bytes: u64,
    pub next_line: u64,
}

impl Gap {
    /// The lines that are wholly gone. There are none if the gap lies within one huge line.
    pub fn lines(&self) -> RangeInclusive<u64> {
        self.seal.head_lines + 1..=self.next_line.saturating_sub(1)
    }

    /// Where the byte at `offset` of the file was in all that was written.
    pub fn to_written(&self, offset: u64) -> u64 {
        match offset.checked_sub(self.notice.end) {
            Some(past) => self.seal.head + self.bytes + past,
            None => offset.min(self.seal.head),
        }
    }

    /// The reverse. A byte that was dropped is at the notice.
    pub fn to_file(&self, written: u64) -> u64 {
        match written.checked_sub(self.seal.head + self.bytes) {
            Some(past) => self.notice.end + past,
            None if written < self.seal.head => written,
            None => self.notice.start,
        }
    }
}
