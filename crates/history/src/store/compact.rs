//! Keeping the store small: retention tiers, caps, the archive and clearing.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Params};
use serde::Serialize;

use super::log;
use super::prune::Pass;
use crate::{Result, RevisionId, Store, Transaction};

/// Compaction that runs by itself does so at most this often.
const INTERVAL: Duration = Duration::from_secs(60 * 60);
/// Nor does it take anything from a revision used this recently: a night's work must be there in
/// the morning.
const GRACE: Duration = Duration::from_secs(24 * 60 * 60);

/// What compaction keeps. Revisions rank by when they were last used. Zero turns a limit off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    /// This many revisions are kept whole. With zero, all are.
    pub hot: usize,
    /// This many more are kept without their conversation, and the rest are dropped.
    pub warm: usize,
    /// The least recently used revisions are dropped until the store is this small. The first in
    /// rank never is.
    pub max_bytes: u64,
    /// A revision keeps this many changes, the newest.
    pub max_changes: u32,
    /// Revisions unused for this long are dropped, and audit records this old.
    pub max_age: Duration,
    /// Copy a revision, with its contents, to the [archive](Store::archive_folder) before dropping
    /// any of its changes.
    pub archive: bool,
}

impl Default for Policy {
    fn default() -> Self {
        let max_age = Duration::from_secs(30 * 24 * 60 * 60);
        Self {
            hot: 200,
            warm: 500,
            max_bytes: 1 << 30,
            max_changes: 10_000,
            max_age,
            archive: false,
        }
    }
}

/// What one compaction did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Compaction {
    /// Revisions that there were.
    pub revisions: usize,
    /// Revisions that are left, whole.
    pub hot: usize,
    /// Revisions that are left, without their conversation.
    pub warm: usize,
    /// Revisions dropped for being past both tiers.
    pub dropped: usize,
    /// Revisions dropped for their age.
    pub aged: usize,
    /// Revisions dropped for the byte cap.
    pub over_bytes: usize,
    /// Revisions copied to the archive.
    pub archived: usize,
    /// Changes that went with their revisions.
    pub changes_dropped: usize,
    /// Changes dropped for the cap on each revision.
    pub changes_over_cap: usize,
    /// Contents that nothing named any more.
    pub contents_deleted: usize,
    /// By how much the store shrank.
    pub bytes_reclaimed: u64,
    /// Its size now.
    pub bytes: u64,
}

/// What [`Store::clear`] removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cleared {
    /// How many revisions.
    pub revisions: usize,
    /// How many changes.
    pub changes: usize,
}

impl Store {
    /// Applies `policy`. A second pass finds nothing to do.
    pub fn compact(&self, policy: &Policy) -> Result<Compaction> {
        let _lock = self.lock()?;
        self.compact_sparing(policy, i64::MAX)
    }

    /// What [`compact`](Self::compact) would do. Nothing is changed.
    pub fn preview_compact(&self, policy: &Policy) -> Result<Compaction> {
        let stats = Compaction::default();
        self.rehearse(|tx| Pass { tx, policy, spared: i64::MAX, archive: None, stats }.run())
    }

    /// Compacts if that was last done an hour ago or more, and spares all that was used in the last
    /// day. Otherwise it costs little, so it can follow every turn.
    pub fn compact_if_due(&self, policy: &Policy) -> Result<Option<Compaction>> {
        let last =
            self.sql().query_row("SELECT value FROM facts WHERE name = 'compacted'", [], |row| {
                row.get(0)
            });
        let recently = self.ago(INTERVAL)..=self.now().as_microsecond();
        if last.optional()?.is_some_and(|last: i64| recently.contains(&last)) {
            // Here no tool call waits for the disk, as one would once the log is full.
            if self.log_size() > log::LIMIT / 2 {
                self.checkpoint()?;
            }
            return Ok(None);
        }
        self.try_lock()?.map(|_lock| self.compact_sparing(policy, self.ago(GRACE))).transpose()
    }

    /// Removes every revision, or those with no change since `before`, and overwrites their
    /// contents. The audit record stays, and so does the archive.
    pub fn clear(&self, before: Option<Timestamp>) -> Result<Cleared> {
        let _lock = self.lock()?;
        self.resume()?;
        self.sql().execute_batch("PRAGMA secure_delete = ON")?;
        let cleared = self.write(|tx| tx.remove_older(before));
        self.sql().execute_batch("PRAGMA secure_delete = OFF")?;
        let cleared = cleared?;
        self.shrink()?;
        Ok(cleared)
    }

    /// What [`clear`](Self::clear) would remove. Nothing is changed.
    pub fn preview_clear(&self, before: Option<Timestamp>) -> Result<Cleared> {
        self.rehearse(|tx| tx.remove_older(before))
    }

    /// Where dropped revisions are archived. It is a store of its own: [`open`](Self::open) it to
    /// list or undo them.
    pub fn archive_folder(&self) -> PathBuf {
        self.folder().join("archive")
    }

    /// How many bytes of the database are in use.
    pub fn size(&self) -> Result<u64> {
        let query = "SELECT (page_count - freelist_count) * page_size
                     FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.sql().query_row(query, [], |row| row.get(0)).map(i64::cast_unsigned)?)
    }

    /// Takes nothing from revisions used at `spared` or later. The caller holds the lock.
    fn compact_sparing(&self, policy: &Policy, spared: i64) -> Result<Compaction> {
        self.resume()?;
        let archive = policy
            .archive
            .then(|| Self::open(self.archive_folder(), self.workspace()))
            .transpose()?;
        let stats = self.write(|tx| {
            Pass { tx, policy, spared, archive: archive.as_ref(), stats: Compaction::default() }
                .run()
        })?;
        // Even with nothing freed: damage to the log would lose all that lives only there.
        self.shrink()?;
        Ok(stats)
    }

    /// Gives the free pages back to the file system.
    fn shrink(&self) -> Result<()> {
        self.rows("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.checkpoint()
    }

    pub(super) fn ago(&self, span: Duration) -> i64 {
        self.now().as_microsecond().saturating_sub(span.as_micros().try_into().unwrap_or(i64::MAX))
    }

    pub(super) fn ids(&self, query: &str, values: impl Params) -> Result<Vec<RevisionId>> {
        self.rows(query, values, |row| row.get(0))
    }
}

impl Transaction<'_> {
    fn remove_older(&self, before: Option<Timestamp>) -> Result<Cleared> {
        let before = before.map_or(i64::MAX, Timestamp::as_microsecond);
        let old = "SELECT id FROM revisions WHERE time < ?1
                   AND NOT EXISTS (SELECT 1 FROM changes WHERE revision = revisions.id AND time >= ?1)";
        let ids = self.ids(old, [before])?;
        let changes = ids.iter().map(|&id| self.drop_revision(id)).sum::<Result<_>>()?;
        self.forget_gaps(before)?;
        self.sweep()?;
        Ok(Cleared { revisions: ids.len(), changes })
    }
}
