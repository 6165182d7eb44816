//! Copying a revision to another store.

use rusqlite::params_from_iter;
use rusqlite::types::Value;

use crate::{Result, RevisionId, Store, Transaction};

impl Store {
    /// Copies a revision under its own id, with its contents, and waits until the disk has it.
    /// Copying it again only adds what is new, so a compaction that was killed can run again.
    pub(super) fn import_revision(&self, source: &Store, id: RevisionId) -> Result<()> {
        self.sql().execute_batch("PRAGMA synchronous = FULL")?;
        self.write(|tx| {
            // A key may be used again once its revision is gone.
            tx.sql().execute("UPDATE revisions SET key = NULL WHERE key IS NOT NULL", [])?;
            tx.import_rows(source, "IGNORE", "revisions", "id", id)?;
            tx.import_rows(source, "IGNORE", "transcripts", "revision", id)?;
            tx.import_rows(source, "REPLACE", "changes", "revision", id)?;
            for (folder, mode) in source.closed_folders()? {
                tx.note_folder(&folder, mode)?;
            }
            for change in source.changes(id)? {
                [&change.before, &change.after]
                    .iter()
                    .filter_map(|state| state.content())
                    .try_for_each(|content| tx.import(source, content))?;
            }
            // What is recorded in the archive itself must not take an id that is still to arrive.
            tx.sql().execute("UPDATE sqlite_sequence SET seq = max(seq, 1000000000000)", [])?;
            tx.recount(id)
        })
    }
}

impl Transaction<'_> {
    fn import_rows(
        &self,
        source: &Store,
        on_conflict: &str,
        table: &str,
        key: &str,
        id: RevisionId,
    ) -> Result<()> {
        let rows = source.rows(&format!("SELECT * FROM {table} WHERE {key} = ?"), [id], |row| {
            (0..row.as_ref().column_count())
                .map(|column| row.get(column))
                .collect::<Result<Vec<Value>, _>>()
        })?;
        for row in rows {
            let insert = format!(
                "INSERT OR {on_conflict} INTO {table} VALUES ({})",
                vec!["?"; row.len()].join(", ")
            );
            self.sql().prepare_cached(&insert)?.execute(params_from_iter(row))?;
        }
        Ok(())
    }
}
