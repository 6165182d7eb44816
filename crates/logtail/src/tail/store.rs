//! Bookmarks on disk, one small file for each log and reader.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::Bookmark;
use crate::{Error, Result};

const VERSION: u32 = 1;
/// How long another reading by the same reader is waited for.
const PATIENCE: Duration = Duration::from_secs(20);

/// A folder of bookmarks, which any number of processes may share.
#[derive(Debug, Clone)]
pub struct Bookmarks {
    dir: PathBuf,
}

/// One reader's bookmark for one log, locked until it is saved or dropped.
#[derive(Debug)]
pub struct HeldBookmark {
    /// Give this to [`Log::tail`](crate::Log::tail).
    pub bookmark: Bookmark,
    stored: Stored,
    file: File,
    path: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
struct Stored {
    version: u32,
    log: OsString,
    bookmark: Bookmark,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Bookmarks {
    /// Keeps bookmarks in `dir`, which is created when it is first needed.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// Takes the bookmark of `reader` for the log at `log`.
    ///
    /// Open the log only after this, and save only when the lines have been handed on. A crash then
    /// repeats lines, and never loses any.
    pub fn hold(&self, log: &Path, reader: &str) -> Result<HeldBookmark> {
        let log = full_name(log).map_err(Error::io("open", log))?.into_os_string();
        let key = blake3::hash(&[log.as_bytes(), b"\0", reader.as_bytes()].concat());
        let path = self.dir.join(format!("{}.json", &key.to_hex()[..32]));
        let (file, text) = self.lock(&path).map_err(Error::io("keep a bookmark in", &self.dir))?;
        if let Ok(Versioned { version }) = serde_json::from_slice(&text)
            && version > VERSION
        {
            return Err(Error::NewerFormat { path, version });
        }
        // A damaged one is as good as none.
        let bookmark = serde_json::from_slice(&text).map(|stored: Stored| stored.bookmark);
        let stored = Stored { version: VERSION, log, bookmark: bookmark.unwrap_or_default() };
        Ok(HeldBookmark { bookmark: stored.bookmark.clone(), stored, file, path })
    }

    fn lock(&self, path: &Path) -> io::Result<(File, Vec<u8>)> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.dir)?;
        let mut options = File::options();
        let mut file = options.read(true).write(true).create(true).mode(0o600).open(path)?;
        let started = Instant::now();
        while let Err(error) = file.try_lock() {
            match error {
                TryLockError::Error(error) => return Err(error),
                _ if started.elapsed() > PATIENCE => {
                    return Err(io::Error::other("the same reader is still reading this log"));
                }
                _ => std::thread::sleep(Duration::from_millis(2)),
            }
        }
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        Ok((file, text))
    }

    /// Removes the bookmarks of logs that no longer exist, and returns how many. One that moved
    /// after `cutoff` stays, since its log may be in the middle of a rotation.
    pub fn prune(&self, cutoff: SystemTime) -> Result<usize> {
        let entries = match fs::read_dir(&self.dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
            entries => entries.map_err(Error::io("list", &self.dir))?,
        };
        let is_orphan = |path: &PathBuf| {
            let Ok(text) = fs::read(path) else { return false };
            let is_gone = |stored: Stored| matches!(fs::exists(stored.log), Ok(false));
            // A first reading that was killed, or found the disk full, leaves an empty one.
            text.is_empty() || serde_json::from_slice(&text).is_ok_and(is_gone)
        };
        let is_old = |entry: &fs::DirEntry| {
            entry.metadata().and_then(|it| it.modified()).is_ok_and(|moved| moved <= cutoff)
        };
        let orphans = entries.flatten().filter(is_old).map(|entry| entry.path()).filter(is_orphan);
        Ok(orphans.filter(|path| fs::remove_file(path).is_ok()).count())
    }
}

impl HeldBookmark {
    /// Stores the bookmark as it is now.
    pub fn save(mut self) -> Result<()> {
        if self.bookmark == self.stored.bookmark {
            return Ok(());
        }
        self.stored.bookmark = self.bookmark;
        let write = || {
            // One padded write in place: it keeps the lock's file, and a kill cannot tear it.
            let mut text = serde_json::to_vec(&self.stored)?;
            text.resize(text.len().max(self.file.metadata()?.len() as usize), b' ');
            self.file.write_all_at(&text, 0)
        };
        write().map_err(Error::io("write", &self.path))
    }
}

/// One name for every way to write a path. A final link is not followed: when it is pointed at a
/// new file, that is a change of the same log.
fn full_name(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(folder.canonicalize()?.join(name)),
        None => Ok(path),
    }
}
