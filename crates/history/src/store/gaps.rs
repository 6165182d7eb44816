//! Noticing that the newest changes are gone.
//!
//! SQLite takes a damaged page in its log for the log's end, and silently forgets all that follows.
//! So the newest ids are also kept in a file beside the database.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;

use jiff::Timestamp;
use serde::Serialize;

use super::columns;
use crate::{Result, Store, Transaction};

const MARK: &str = "newest";

/// Changes that were recorded and are gone, after damage to the database or a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// When they were missed. Clearing or compaction forgets a gap as it does a revision that old.
    pub noticed: Timestamp,
    /// How many they were.
    pub changes: u64,
}

impl Store {
    /// The gap that opening the store found. The revision that seems the newest may not be.
    pub fn new_gap(&self) -> Option<Gap> {
        self.new_gap
    }

    pub(super) fn gaps(&self) -> Result<Vec<Gap>> {
        let query =
            "SELECT CAST(substr(name, 5) AS INTEGER), value FROM facts WHERE name GLOB 'gap *'";
        let mut gaps = self.rows(query, [], |row| {
            let changes = row.get::<_, i64>(1)?.cast_unsigned();
            Ok(Gap { noticed: columns::time(row, 0)?, changes })
        })?;
        gaps.extend(self.new_gap.filter(|_| self.missing().is_ok_and(|it| it.is_some())));
        Ok(gaps)
    }

    /// Follows a commit, so the mark may lag behind the database but is never ahead of it.
    pub(super) fn leave_mark(&self) {
        let Some((revision, change)) = self.added.take() else { return };
        let mut options = File::options();
        let file = options.write(true).create(true).mode(0o600).open(self.folder.join(MARK));
        // The changes are stored, whether or not this works.
        let _ = file.and_then(|mut file| file.write_all(&mark(revision.0, change.0)));
    }

    pub(super) fn find_gap(&self) -> Result<Option<Gap>> {
        let Some(unnoted) = self.missing()? else { return Ok(None) };
        let noted = self.write(|tx| -> Result<_> {
            let Some((gap, ids)) = tx.missing()? else { return Ok(None) };
            let fact = (gap.noticed.as_microsecond(), gap.changes.cast_signed());
            tx.sql().execute("REPLACE INTO facts VALUES ('gap ' || ?, ?)", fact)?;
            // No id is used twice, and the same gap is not found again.
            for (table, id) in ["revisions", "changes"].into_iter().zip(ids) {
                let id = id.max(tx.last_id(table)?);
                tx.sql().execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])?;
                tx.sql().execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, id))?;
            }
            Ok(Some(gap))
        });
        // On a full disk the store must still open for reading.
        Ok(noted.unwrap_or(Some(unnoted.0)))
    }

    /// Also gives the ids in the mark.
    fn missing(&self) -> Result<Option<(Gap, [i64; 2])>> {
        let Some(ids @ [_, change]) = self.read_mark() else { return Ok(None) };
        let changes = (change - self.last_id("changes")?).max(0).cast_unsigned();
        Ok((changes > 0).then(|| (Gap { noticed: self.now(), changes }, ids)))
    }

    /// `None` also if it is damaged, or being written.
    fn read_mark(&self) -> Option<[i64; 2]> {
        let mut found = [[0; 8]; 3];
        File::open(self.folder.join(MARK)).ok()?.read_exact(found.as_flattened_mut()).ok()?;
        let [revision, change, _] = found.map(i64::from_be_bytes);
        (found.as_flattened() == mark(revision, change)).then_some([revision, change])
    }

    fn last_id(&self, table: &str) -> Result<i64> {
        let query = "SELECT seq FROM sqlite_sequence WHERE name = ?";
        Ok(self.rows(query, [table], |row| row.get(0))?.pop().unwrap_or(0))
    }
}

impl Transaction<'_> {
    pub(super) fn forget_gaps(&self, before: i64) -> Result<()> {
        let delete =
            "DELETE FROM facts WHERE name GLOB 'gap *' AND CAST(substr(name, 5) AS INTEGER) < ?";
        self.sql().execute(delete, [before])?;
        Ok(())
    }
}

fn mark(revision: i64, change: i64) -> Vec<u8> {
    let ids = [revision, change].map(i64::to_be_bytes).concat();
    [&ids, &blake3::hash(&ids).as_bytes()[..8]].concat()
}
