//! One pass of compaction, in one transaction.

use crate::{Compaction, Policy, Result, RevisionId, Store, Transaction};

const HAS_CHANGES: &str = "active + reverted + restored + superseded > 0";

pub(super) struct Pass<'a> {
    pub tx: &'a Transaction<'a>,
    pub policy: &'a Policy,
    pub spared: i64,
    pub archive: Option<&'a Store>,
    pub stats: Compaction,
}

impl Pass<'_> {
    pub fn run(mut self) -> Result<Compaction> {
        let Self { tx, policy, .. } = self;
        let size = tx.size()?;
        self.stats.revisions = tx.ids("SELECT id FROM revisions", [])?.len();
        if !policy.max_age.is_zero() {
            let oldest = tx.ago(policy.max_age).min(self.spared);
            self.stats.aged =
                self.drop_all(&tx.ids("SELECT id FROM revisions WHERE used < ?", [oldest])?)?;
            let audit = "DELETE FROM operations WHERE time < ?
                AND revision NOT IN (SELECT id FROM revisions)";
            tx.sql().execute(audit, [oldest])?;
            tx.forget_gaps(oldest)?;
        }
        if policy.hot > 0 {
            if policy.warm > 0 {
                self.stats.dropped =
                    self.drop_all(&self.ranked_from(policy.hot.saturating_add(policy.warm))?)?;
            }
            self.ranked_from(policy.hot)?.into_iter().try_for_each(|id| self.cool(id))?;
        }
        if policy.max_changes > 0 {
            let query = "SELECT id FROM revisions
                WHERE active + reverted + restored + superseded > ? AND used < ?";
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
            "SELECT id FROM (SELECT id, used FROM revisions
                ORDER BY {HAS_CHANGES} DESC, used DESC, id DESC LIMIT -1 OFFSET ?) WHERE used < ?"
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
        }
        self.stats.archived += usize::from(self.policy.archive);
        Ok(())
    }
}

impl Transaction<'_> {
    /// Gives the number of its changes.
    pub(super) fn drop_revision(&self, id: RevisionId) -> Result<usize> {
        let changes =
            self.sql().prepare_cached("DELETE FROM changes WHERE revision = ?")?.execute([id])?;
        self.sql().prepare_cached("DELETE FROM revisions WHERE id = ?")?.execute([id])?;
        Ok(changes)
    }

    /// About the most that dropping a revision could free.
    fn weight(&self, id: RevisionId) -> Result<u64> {
        let query = "SELECT 512 * (1 + (SELECT count(*) FROM changes WHERE revision = ?1))
            + (SELECT total(octet_length(response)) + total(octet_length(conversation))
                FROM transcripts WHERE revision = ?1)
            + (SELECT total(length(data)) FROM chunks JOIN blobs ON blobs.id = blob WHERE hash IN (
                SELECT substr(before, 1, 32) FROM changes WHERE revision = ?1
                UNION SELECT substr(after, 1, 32) FROM changes WHERE revision = ?1))";
        Ok(self.sql().prepare_cached(query)?.query_row([id], |row| row.get::<_, f64>(0))? as u64)
    }

    /// Deletes the contents that nothing names, and gives their number.
    pub(super) fn sweep(&self) -> Result<usize> {
        self.sql().execute_batch(
            "UPDATE steps SET found = NULL, wanted = NULL WHERE found IS NOT NULL
             AND operation IN (SELECT id FROM operations
                WHERE revision NOT IN (SELECT id FROM revisions))",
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
