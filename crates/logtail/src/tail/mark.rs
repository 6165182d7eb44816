//! Remembering how far a file was read, and recognising that file again.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::DirEntryExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Change;
use crate::log::{FileId, nanoseconds};
use crate::{Log, Result};

/// How much of each end of what was read is remembered by its hash.
const SAMPLE: u64 = 64 << 10;

/// How far a reader has come, in offsets over all that was written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Cursor {
    /// The start of the first line that was not seen whole.
    pub start: u64,
    /// The number of that line, unless the log was too large to count.
    pub line: Option<u64>,
    /// The end of what was seen. It is past `start` if the last line was unfinished.
    pub seen: u64,
}

/// A cursor, and the file that it is good for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub cursor: Cursor,
    file: FileId,
    size: u64,
    modified: u64,
    sample: String,
}

impl Mark {
    /// Samples `log` and then reads it. In that order, a rewrite in between is noticed next time.
    pub fn after<T>(log: &Log, read: impl FnOnce() -> Result<(T, Cursor)>) -> Result<(T, Self)> {
        let sample = if log.gap.is_some() { String::new() } else { sample(log, log.end)? };
        let (value, cursor) = read()?;
        let (size, modified) = log.stamp;
        Ok((value, Self { cursor, file: log.id, size, modified, sample }))
    }

    /// Why `log` is not the marked file with more lines at its end, if it is not.
    pub fn change(&self, log: &Log) -> Result<Option<Change>> {
        if log.id != self.file {
            return Ok(Some(Change::Replaced));
        }
        if log.to_written(log.end) < self.cursor.seen {
            return Ok(Some(Change::Shrank));
        }
        // A gap's seal vouches for the file, whose sampled bytes may be gone.
        let same = log.gap.is_some() || (self.is_start_of(log)? && !self.is_rewritten(log));
        Ok((!same).then_some(Change::Replaced))
    }

    fn is_start_of(&self, log: &Log) -> Result<bool> {
        Ok(self.cursor.seen <= log.end && sample(log, self.cursor.seen)? == self.sample)
    }

    /// A file that was written to without growing may differ where the samples do not reach.
    fn is_rewritten(&self, log: &Log) -> bool {
        let (size, modified) = log.stamp;
        // An append sets the time before the size, hence the second look.
        let has_not_grown = || size == self.size && log.size_now() == Some(size);
        self.cursor.seen > 2 * SAMPLE && modified != self.modified && has_not_grown()
    }

    /// The marked file under `name` in the folder of `log`, if it is there.
    pub fn open_as(&self, log: &Log, name: &OsString) -> Option<Log> {
        let path = folder(log)?.join(name);
        // A link could lead out of the folder that the caller may read.
        path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let old = Log::open(path).ok().filter(|old| old.id != log.id)?;
        let is_copy = self.cursor.seen > 0 && old.stamp.1 >= self.modified;
        ((old.id == self.file || is_copy) && self.is_start_of(&old).ok()?).then_some(old)
    }

    /// The marked file, which rotation has renamed or copied, and the names of any files that
    /// were rotated after it.
    pub fn find_rotated(&self, log: &Log) -> (Option<Log>, Vec<OsString>) {
        let name = log.real_path.file_name().unwrap_or_default();
        let entries = folder(log).and_then(|folder| fs::read_dir(folder).ok());
        let mut relatives: Vec<_> = (entries.into_iter().flatten().flatten())
            .filter(|entry| {
                let other = entry.file_name();
                other != name && (entry.ino() == self.file.inode || is_rotation(name, &other))
            })
            .filter_map(|entry| {
                let modified = nanoseconds(entry.metadata().ok()?.modified());
                Some((entry.ino() != self.file.inode, modified, entry.file_name()))
            })
            .filter(|(_, modified, _)| *modified >= self.modified)
            .collect();
        relatives.sort();
        let old = relatives.iter().find_map(|(.., name)| self.open_as(log, name));
        let since = old.as_ref().map_or(self.modified, |old| old.stamp.1);
        let is_old = |name: &OsString| old.as_ref().is_some_and(|old| old.path().ends_with(name));
        relatives
            .retain(|(is_other, modified, name)| *is_other && *modified >= since && !is_old(name));
        (old, relatives.into_iter().map(|(.., name)| name).collect())
    }
}

/// Whether `other` is what rotation makes of `name`: `a.log.1`, `a.log-20250101`, `a.log.old`,
/// `a.1.log` or `a-2025-01-01.log`. Not `a-2.log`, which is more often another log.
fn is_rotation(name: &OsStr, other: &OsStr) -> bool {
    let (name, other) = (name.to_string_lossy(), other.to_string_lossy());
    let is_number = |tag: &str| matches!(tag.as_bytes(), [b'.' | b'-' | b'_', b'0'..=b'9', ..]);
    if let Some(suffix) = other.strip_prefix(&*name) {
        return is_number(suffix) || matches!(suffix, ".old" | ".bak");
    }
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let infix = other.strip_prefix(stem).and_then(|rest| rest.rsplit_once(extension));
    infix.is_some_and(|(infix, _)| {
        let has_date = infix.bytes().filter(u8::is_ascii_digit).count() >= 8;
        is_number(infix) && (infix.starts_with('.') || has_date)
    })
}

fn folder(log: &Log) -> Option<PathBuf> {
    log.real_path.parent().map(PathBuf::from)
}

/// A hash of both ends of the first `len` bytes.
fn sample(log: &Log, len: u64) -> Result<String> {
    let head = len.min(SAMPLE);
    let mut hasher = blake3::Hasher::new();
    hasher.update(&log.read_exact(0..head)?);
    hasher.update(&log.read_exact(len.saturating_sub(SAMPLE).max(head)..len)?);
    Ok(hasher.finalize().to_hex()[..32].to_owned())
}
