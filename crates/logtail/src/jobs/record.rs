//! The files in a job's folder.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::error::{Result, failed};
use super::status::{Leftovers, Loss, State, Status};
use crate::log::open_regular;

pub(super) const VERSION: u32 = 1;
pub(super) const RECORD: &str = "job.json";
pub(super) const PROGRESS: &str = "state.json";
pub(super) const LOG: &str = "log";
/// Where the cap builds the log's next version.
pub(super) const NEXT_LOG: &str = "log.next";
/// Held by the supervisor. Giving it a length, which takes no disk space, asks for the job's end.
pub(super) const LOCK: &str = "lock";

/// One sector, which a crash leaves either old or new.
const PROGRESS_SIZE: usize = 512;

/// What was asked for. It never changes.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub version: u32,
    pub name: Option<String>,
    pub command: Vec<Word>,
    pub dir: Option<Word>,
    pub started_ms: u64,
    pub cap: u64,
}

/// Text where possible.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Word {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<OsString> for Word {
    fn from(word: OsString) -> Self {
        word.into_string().map_or_else(|word| Self::Bytes(word.into_vec()), Self::Text)
    }
}

impl From<Word> for OsString {
    fn from(word: Word) -> Self {
        match word {
            Word::Text(text) => text.into(),
            Word::Bytes(bytes) => Self::from_vec(bytes),
        }
    }
}

impl Record {
    /// One that a crash has emptied reads as a job of which only the age is known.
    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = folder.join(RECORD);
        let (file, metadata) = open_regular(&path)?;
        let text = io::read_to_string(file).map_err(failed("read", &path))?;
        if let Ok(Versioned { version }) = serde_json::from_str(&text)
            && version > VERSION
        {
            return Err(crate::Error::NewerFormat { path, version }.into());
        }
        let started_ms = metadata.modified().map_or(0, to_ms);
        Ok(serde_json::from_str(&text).unwrap_or(Self { started_ms, ..Self::default() }))
    }
}

/// How the command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum End {
    Exit(i32),
    Signal(i32),
    Killed,
}

/// What the supervisor has seen. It is overwritten in place, so a full disk still takes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Progress {
    pub end: Option<End>,
    pub ended_ms: Option<u64>,
    pub output_open: bool,
    pub descendants: bool,
    pub dropped: u64,
    pub loss: Option<Loss>,
}

impl Progress {
    pub fn write(&self, file: &File) -> io::Result<()> {
        let text = serde_json::to_string(self)?;
        file.write_all_at(format!("{text:<0$}\n", PROGRESS_SIZE - 1).as_bytes(), 0)
    }

    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(PROGRESS);
        let (file, _) = open_regular(&path)?;
        let read = || {
            let mut bytes = [b' '; 2 * PROGRESS_SIZE];
            file.read_at(&mut bytes, 0).map(|_| bytes).map_err(failed("read", &path))
        };
        // A read may overlap a write, but not two alike.
        loop {
            let bytes = read()?;
            if bytes == read()? {
                return Ok(serde_json::from_slice(&bytes).unwrap_or_default());
            }
        }
    }

    fn status(self, supervised: bool) -> Status {
        let state = match self.end {
            Some(End::Exit(code)) => State::Exited(code),
            Some(End::Signal(signal)) => State::Signalled(signal),
            Some(End::Killed) => State::Killed,
            None if supervised => State::Running,
            None => State::Lost,
        };
        let leftovers = match (self.output_open, self.descendants) {
            _ if self.end.is_none() => Leftovers::None,
            (false, false) => Leftovers::None,
            _ if !supervised => Leftovers::Unwatched,
            (true, _) => Leftovers::Writing,
            (false, true) => Leftovers::Quiet,
        };
        let Self { dropped, loss, .. } = self;
        Status { state, ended: self.ended_ms.map(from_ms), leftovers, dropped, loss }
    }
}

pub(super) fn status(folder: &Path) -> Result<Status> {
    // The lock first: once it is free, the progress is final.
    let supervised = is_supervised(folder)?;
    Ok(Progress::read(folder)?.status(supervised))
}

pub(super) fn is_supervised(folder: &Path) -> Result<bool> {
    let path = folder.join(LOCK);
    match open_regular(&path)?.0.try_lock_shared() {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(failed("lock", &path)(error)),
    }
}

pub(super) fn request_end(folder: &Path) -> Result<()> {
    let path = folder.join(LOCK);
    let lock = File::options().write(true).open(&path);
    lock.and_then(|lock| lock.set_len(1)).map_err(failed("write", &path))
}

pub(super) fn is_end_requested(lock: &File) -> bool {
    lock.metadata().is_ok_and(|metadata| metadata.len() > 0)
}

/// Whether a folder holds a job. A link in place of the log could come with a repository, and
/// pass any file off as a job's.
pub(super) fn is_job(folder: &Path) -> bool {
    let is_file = |name| fs::symlink_metadata(folder.join(name)).is_ok_and(|it| it.is_file());
    [RECORD, PROGRESS, LOCK].into_iter().all(is_file) && !folder.join(LOG).is_symlink()
}

pub(super) fn to_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub(super) fn from_ms(ms: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(ms)
}
