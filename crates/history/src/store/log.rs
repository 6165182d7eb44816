//! Keeping SQLite's write-ahead log short.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use super::{DATABASE, PATIENCE};
use crate::{Error, Result, Store};

/// Each process that opens the store reads the whole log, so it is emptied when it grows past this.
pub(super) const LIMIT: u64 = 2 << 20;
/// The sizes in bytes of the log's header, and of the one before each page in it.
const HEADER: i64 = 32;
const FRAME_HEADER: i64 = 24;

impl Store {
    /// Moves the log into the database, unless another process is using it.
    pub(super) fn checkpoint(&self) -> Result<()> {
        let empty = || Ok(self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?);
        self.db.busy_timeout(Duration::ZERO)?;
        let done =
            empty().or_else(|error: Error| self.trim_log().or(Err(error)).and_then(|()| empty()));
        self.db.busy_timeout(PATIENCE)?;
        done
    }

    /// Cuts off what a transaction wrote that never committed. If that filled the disk, it would
    /// stay full: SQLite shortens the log only after a checkpoint, which needs room.
    fn trim_log(&self) -> Result<()> {
        let number = |query, column| self.db.query_row(query, [], |row| row.get::<_, i64>(column));
        let version = number("PRAGMA data_version", 0)?;
        let frames = number("PRAGMA wal_checkpoint(NOOP)", 1)?;
        let length = HEADER + frames * (FRAME_HEADER + number("PRAGMA page_size", 0)?);
        let _others_wait = self.begin_writing()?;
        // Only if nobody has committed since the frames were counted.
        if number("PRAGMA data_version", 0)? == version
            && (HEADER..self.log_size().cast_signed()).contains(&length)
        {
            let log = File::options().write(true).open(self.log_path());
            log.and_then(|log| log.set_len(length.cast_unsigned()))
                .map_err(Error::io("shorten", &self.log_path()))?;
        }
        Ok(())
    }

    pub(super) fn log_size(&self) -> u64 {
        fs::metadata(self.log_path()).map_or(0, |log| log.len())
    }

    fn log_path(&self) -> PathBuf {
        self.folder.join(format!("{DATABASE}-wal"))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.log_size() > LIMIT {
            // Nothing is lost if this fails: the log stays, and the next process tries again.
            let _ = self.checkpoint();
        }
    }
}
