//! Keeping the store small: retention tiers, caps, the archive and clearing.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Params};
use serde::Serialize;

use crate::{Result, RevisionId, Store, Transaction};

/// Compaction that runs by itself does so at most this often.
const INTERVAL: Duration = Duration::from_secs(60 * 60);
/// Nor does it take anything from a revision used this recently: a night's work must be there in
/// the morning.
const GRACE: Duration = Duration::from_secs(24 * 60 * 60);
const HAS_CHANGES: &str = "active + reverted + restored + superseded > 0";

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

    /// Compacts if that was last done an hour ago or more, and spares all that was used in the last
    /// day. Otherwise it costs one look-up, so it can follow every recording.
    pub fn compact_if_due(&self, policy: &Policy) -> Result<Option<Compaction>> {
        let last =
            self.sql().query_row("SELECT value FROM facts WHERE name = 'compacted'", [], |row| {
                row.get(0)
            });
        let recently = self.ago(INTERVAL)..=self.now().as_microsecond();
        if last.optional()?.is_some_and(|last: i64| recently.contains(&last)) {
            return Ok(None);
        }
        self.try_lock()?.map(|_lock| self.compact_sparing(policy, self.ago(GRACE))).transpose()
    }

    /// Removes every revision, or those with no change since `before`, and overwrites their
    /// contents. The audit record stays, and so does the archive.
    pub fn clear(&self, before: Option<Timestamp>) -> Result<Cleared> {
        let _lock = self.lock()?;
        self.resume()?;
        let old = "SELECT id FROM revisions WHERE time < ?1
                   AND NOT EXISTS (SELECT 1 FROM changes WHERE revision = revisions.id AND time >= ?1)";
        self.sql().execute_batch("PRAGMA secure_delete = ON")?;
        let cleared = self.write(|tx| -> Result<_> {
            let ids = tx.ids(old, [before.map_or(i64::MAX, Timestamp::as_microsecond)])?;
            let changes = ids.iter().map(|&id| tx.drop_revision(id)).sum::<Result<_>>()?;
            tx.sweep()?;
            Ok(Cleared { revisions: ids.len(), changes })
        });
        self.sql().execute_batch("PRAGMA secure_delete = OFF")?;
        let cleared = cleared?;
        self.shrink()?;
        Ok(cleared)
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
        // Even with nothing freed: damage to the log would lose, unnoticed, all that lives only
        // there.
        self.shrink()?;
        Ok(stats)
    }

    /// Gives the free pages back to the file system.
    fn shrink(&self) -> Result<()> {
        self.rows("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        self.checkpoint()
    }

    fn ago(&self, span: Duration) -> i64 {
        self.now().as_microsecond().saturating_sub(span.as_micros().try_into().unwrap_or(i64::MAX))
    }

    fn ids(&self, query: &str, values: impl Params) -> Result<Vec<RevisionId>> {
        self.rows(query, values, |row| row.get(0))
    }
}

struct Pass<'a> {
    tx: &'a Transaction<'a>,
    policy: &'a Policy,
    spared: i64,
    archive: Option<&'a Store>,
    stats: Compaction,
}

impl Pass<'_> {
    fn run(mut self) -> Result<Compaction> {
        let Self { tx, policy, .. } = self;
        let size = tx.size()?;
        self.stats.revisions = tx.ids("SELECT id FROM revisions", [])?.len();
        if !policy.max_age.is_zero() {
            let oldest = tx.ago(policy.max_age).min(self.spared);
            self.stats.aged =
                self.drop_all(&tx.ids("SELECT id FROM revisions WHERE used < ?", [oldest])?)?;
            let audit = "DELETE FROM operations WHERE time < ? AND revision NOT IN (SELECT id FROM revisions)";
            tx.sql().execute(audit, [oldest])?;
        }
        if policy.hot > 0 {
            if policy.warm > 0 {
                self.stats.dropped =
                    self.drop_all(&self.ranked_from(policy.hot.saturating_add(policy.warm))?)?;
            }
            self.ranked_from(policy.hot)?.into_iter().try_for_each(|id| self.cool(id))?;
        }
        if policy.max_changes > 0 {
            let query = "SELECT id FROM revisions WHERE active + reverted + restored + superseded > ? AND used < ?";
            tx.ids(query, (policy.max_changes, self.spared))?
                .into_iter()
                .try_for_each(|id| self.trim(id))?;
        }
        self.stats.contents_deleted = tx.sweep()?;
        if policy.max_bytes > 0 {
            self.fit()?;
        }

        let tiers =
            "SELECT count(*) FILTER (WHERE NOT warm), count(*) FILTER (WHERE warm) FROM revisions";
        let (hot, warm): (u32, u32) = tx.sql().query_row(tiers, [], |row| row.try_into())?;
        tx.sql().execute(
            "INSERT OR REPLACE INTO facts VALUES ('compacted', ?)",
            [tx.now().as_microsecond()],
        )?;
        let bytes = tx.size()?;
        let bytes_reclaimed = size.saturating_sub(bytes);
        Ok(Compaction {
            hot: hot as usize,
            warm: warm as usize,
            bytes,
            bytes_reclaimed,
            ..self.stats
        })
    }

    /// The revisions from this rank on that are not spared. One that changed nothing never outranks
    /// one that did.
    fn ranked_from(&self, rank: usize) -> Result<Vec<RevisionId>> {
        let query = format!(
            "SELECT id FROM (SELECT id, used FROM revisions ORDER BY {HAS_CHANGES} DESC, used DESC, id DESC
             LIMIT -1 OFFSET ?) WHERE used < ?"
        );
        self.tx.ids(&query, (i64::try_from(rank).unwrap_or(i64::MAX), self.spared))
    }

    fn fit(&mut self) -> Result<()> {
        let mut candidates = self.ranked_from(1)?;
        while !candidates.is_empty()
            && let Some(excess @ 1..) = self.tx.size()?.checked_sub(self.policy.max_bytes)
        {
            // A sweep reads the whole store, so each follows as many drops as could at best free
            // enough.
            let mut hoped = 0;
            while hoped < excess
                && let Some(id) = candidates.pop()
            {
                hoped += self.tx.weight(id)?;
                self.stats.over_bytes += self.drop_all(&[id])?;
            }
            self.stats.contents_deleted += self.tx.sweep()?;
        }
        Ok(())
    }

    fn drop_all(&mut self, ids: &[RevisionId]) -> Result<usize> {
        for &id in ids {
            self.keep_copy(id)?;
            self.stats.changes_dropped += self.tx.drop_revision(id)?;
        }
        Ok(ids.len())
    }

    fn cool(&self, id: RevisionId) -> Result<()> {
        if self
            .tx
            .sql()
            .prepare_cached("UPDATE revisions SET warm = true WHERE id = ? AND NOT warm")?
            .execute([id])?
            > 0
        {
            self.tx
                .sql()
                .execute("UPDATE transcripts SET conversation = NULL WHERE revision = ?", [id])?;
        }
        Ok(())
    }

    fn trim(&mut self, id: RevisionId) -> Result<()> {
        self.keep_copy(id)?;
        let excess = "DELETE FROM changes WHERE id IN
                      (SELECT id FROM changes WHERE revision = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
        let count = self.tx.sql().execute(excess, (id, self.policy.max_changes))?;
        self.tx.sql().execute(
            "UPDATE revisions SET dropped = dropped + ? WHERE id = ?",
            (count as i64, id),
        )?;
        self.stats.changes_over_cap += count;
        self.tx.recount(id)
    }

    fn keep_copy(&mut self, id: RevisionId) -> Result<()> {
        if let Some(archive) = self.archive {
            archive.import_revision(self.tx, id)?;
            self.stats.archived += 1;
        }
        Ok(())
    }
}

impl Transaction<'_> {
    /// Gives the number of its changes.
    fn drop_revision(&self, id: RevisionId) -> Result<usize> {
        let changes =
            self.sql().prepare_cached("DELETE FROM changes WHERE revision = ?")?.execute([id])?;
        self.sql().prepare_cached("DELETE FROM revisions WHERE id = ?")?.execute([id])?;
        Ok(changes)
    }

    /// About the most that dropping a revision could free.
    fn weight(&self, id: RevisionId) -> Result<u64> {
        let query = "SELECT 512 * (1 + (SELECT count(*) FROM changes WHERE revision = ?1))
            + (SELECT total(octet_length(response)) + total(octet_length(conversation)) FROM transcripts WHERE revision = ?1)
            + (SELECT total(length(data)) FROM chunks JOIN blobs ON blobs.id = blob WHERE hash IN (
                SELECT substr(before, 1, 32) FROM changes WHERE revision = ?1
                UNION SELECT substr(after, 1, 32) FROM changes WHERE revision = ?1))";
        Ok(self.sql().prepare_cached(query)?.query_row([id], |row| row.get::<_, f64>(0))? as u64)
    }

    /// Deletes the contents that nothing names, and gives their number.
    fn sweep(&self) -> Result<usize> {
        self.sql().execute_batch(
            "UPDATE steps SET found = NULL, wanted = NULL WHERE found IS NOT NULL
             AND operation IN (SELECT id FROM operations WHERE revision NOT IN (SELECT id FROM revisions))",
        )?;
        let named = self.rows("SELECT holder, field FROM pins", [], |row| {
            let (table, column): (String, String) = row.try_into()?;
            Ok(format!(
                r#"SELECT substr("{column}", 1, 32) FROM "{table}" WHERE length("{column}") >= 32"#
            ))
        })?;
        let delete = format!(
            "DELETE FROM blobs WHERE hash IS NULL OR hash NOT IN ({})",
            named.join(" UNION ALL ")
        );
        Ok(self.sql().execute(&delete, [])?)
    }
}
