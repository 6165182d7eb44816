//! Reading files without being held up or swamped by them.

use std::cell::RefCell;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use regex::bytes::Regex;
use rustix::fs::{CWD, Mode, OFlags, openat};

use super::{Tree, is_absent};
use crate::Trouble;

/// Small enough to stay in the processor's cache.
const CHUNK: usize = 128 << 10;
/// More than a token is long, so that none is missed between two chunks.
const OVERLAP: usize = 256;

/// What tells one state of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub inode: (u64, u64),
    pub links: u64,
    size: u64,
    /// Unlike the time of modification, no program can set this one.
    pub changed: SystemTime,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().as_ref().map(Self::from)
    }

    pub fn age(&self) -> Duration {
        self.changed.elapsed().unwrap_or_default()
    }
}

impl From<&Metadata> for Stamp {
    fn from(meta: &Metadata) -> Self {
        let since = Duration::new(meta.ctime().max(0) as u64, meta.ctime_nsec() as u32);
        let changed = SystemTime::UNIX_EPOCH + since;
        Self { inode: (meta.dev(), meta.ino()), links: meta.nlink(), size: meta.len(), changed }
    }
}

/// A file as it was read.
pub(crate) struct Source {
    pub content: Vec<u8>,
    pub stamp: Stamp,
}

impl Source {
    /// `None` if there is no regular file at `path`.
    pub fn read(path: &Path, limit: u64) -> Result<Option<Self>, Trouble> {
        if !path.symlink_metadata().map_or_else(|error| !is_absent(&error), |meta| meta.is_file()) {
            return Ok(None);
        }
        let file = match open(CWD, path) {
            Err(error) if is_absent(&error) => return Ok(None),
            file => file.map_err(unreadable)?,
        };
        let stamp = Stamp::from(&file.metadata().map_err(unreadable)?);
        if stamp.size > limit {
            return Err(Trouble::TooLarge(limit));
        }
        let mut content = Vec::with_capacity(stamp.size as usize + 1);
        // What is added meanwhile is left for the next look, which its change brings about.
        file.take(stamp.size + 1).read_to_end(&mut content).map_err(unreadable)?;
        Ok(Some(Self { content, stamp }))
    }
}

/// Which comments a search is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Markers,
    MarkersAndNotes,
}

impl Tree {
    pub fn read(&self, path: &Path) -> Result<Option<Source>, Trouble> {
        Source::read(path, self.max_file_size)
    }

    /// Whether the file is worth lexing.
    pub fn is_promising(&self, path: &Path) -> Result<bool, Trouble> {
        if !path.symlink_metadata().is_ok_and(|meta| meta.is_file()) {
            return Ok(false);
        }
        self.sift(open(CWD, path), path, Wanted::MarkersAndNotes)
    }

    /// Looks for the token, a chunk at a time.
    pub(super) fn sift(
        &self,
        file: io::Result<File>,
        path: &Path,
        wanted: Wanted,
    ) -> Result<bool, Trouble> {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; CHUNK]));
        let mut file = match file {
            Err(error) if is_absent(&error) => return Ok(false),
            file => file.map_err(unreadable)?,
        };
        let has_word = |chunk: &[u8]| {
            // In the pattern, this test would make the search much slower.
            let starts_word =
                |at: usize| !chunk[..at].last().is_some_and(u8::is_ascii_alphanumeric);
            let token = || regex::escape(self.scanner.token());
            let compile = || Regex::new(&format!(r"(?i:{})(?-u:[!?:\s])", token())).ok();
            let word = self.word.get_or_init(compile).as_ref();
            word.is_none_or(|word| word.find_iter(chunk).any(|found| starts_word(found.start())))
        };
        let has_token = |chunk: &[u8]| {
            self.scanner.has_token(chunk) || (wanted == Wanted::MarkersAndNotes && has_word(chunk))
        };
        BUFFER.with_borrow_mut(|buffer| {
            let mut kept = 0;
            loop {
                let filled = kept + fill(&mut file, &mut buffer[kept..]).map_err(unreadable)?;
                let chunk = &buffer[..filled];
                if filled == CHUNK {
                    if kept == 0 && self.scanner.language(path, chunk).is_none() {
                        return Ok(false);
                    }
                    // For each chunk, since the file may be growing.
                    if file.metadata().map_err(unreadable)?.len() > self.max_file_size {
                        return Err(Trouble::TooLarge(self.max_file_size));
                    }
                }
                let found = has_token(chunk);
                if found || filled < CHUNK {
                    return Ok(found);
                }
                buffer.copy_within(CHUNK - OVERLAP.., 0);
                kept = OVERLAP;
            }
        })
    }
}

/// Opens for reading. A pipe that has taken the file's place does not make it wait.
pub(super) fn open(folder: impl AsFd, path: &Path) -> io::Result<File> {
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(openat(folder, path, flags, Mode::empty())?.into())
}

/// Reads until the buffer is full or the file ends.
fn fill(file: &mut File, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

pub(super) fn unreadable(error: io::Error) -> Trouble {
    Trouble::Unreadable(error.to_string())
}
