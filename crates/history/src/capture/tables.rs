//! Capture's share of the store's database.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, Store};

/// It also covers every type that is kept as [`Binary`].
const VERSION: u32 = 1;

/// Creates the tables unless they exist.
pub(super) fn create(store: &Store) -> Result<()> {
    let exist = || {
        let query = "SELECT version FROM extensions WHERE name = 'capture'";
        match store.rows(query, [], |row| row.get(0))?.pop() {
            Some(found) if found != VERSION => Err(store.newer(found, VERSION)),
            found => Ok(found.is_some()),
        }
    };
    if exist()? {
        return Ok(());
    }
    store.write(|tx| {
        if !exist()? {
            tx.sql().execute_batch(include_str!("schema.sql"))?;
            tx.sql().execute("INSERT INTO extensions VALUES ('capture', ?)", [VERSION])?;
        }
        Ok(())
    })
}

/// A value kept in postcard's format.
pub(super) struct Binary<T>(pub T);

impl<T: Serialize> ToSql for Binary<T> {
    fn to_sql(&self, slot: Assign<'_>) -> rusqlite::Result<()> {
        let bytes = postcard::to_stdvec(&self.0);
        slot.assign_transient_blob(
            bytes.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?,
        )
    }
}

impl<T: DeserializeOwned> FromSql for Binary<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        postcard::from_bytes(value.as_blob()?).map(Self).map_err(FromSqlError::other)
    }
}

/// The first column of a row, for [`Store::rows`](crate::Store::rows).
pub(super) fn binary<T: DeserializeOwned>(row: &rusqlite::Row<'_>) -> rusqlite::Result<T> {
    row.get(0).map(|Binary(value)| value)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use crate::Store;
    use crate::capture::snapshot::{Folder, Node};
    use crate::capture::{calls, glance, journal, snapshot};

    /// A folder that cannot be decoded is silently read anew, so no other test would notice.
    #[test]
    fn every_row_of_version_1_is_decoded() {
        let (folder, work) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-1");
        for file in ["history.db", "history.db-wal"] {
            fs::copy(format!("{fixture}/{file}"), folder.path().join(file)).unwrap();
        }
        let store = Store::open(&folder, &work).unwrap();
        super::create(&store).unwrap();
        let folders = snapshot::folders(&store).unwrap();
        let entries = folders.values().flat_map(|it| Folder::decode(it).unwrap().entries);
        let lent = entries.filter(|it| matches!(&it.node, Node::File(it) if it.loan().is_some()));
        assert_eq!(lent.count(), 38);
        assert!(snapshot::checkouts(&store).unwrap()[0].head.is_some());
        let open = calls::all(&store).unwrap();
        assert_eq!(open.iter().map(|it| &it.description).collect::<Vec<_>>(), ["make", "Edit"]);
        assert_eq!(glance::all(&store).unwrap()[0].path, "src/3");
        assert_eq!(journal::since(&store, 0).unwrap()[0].shift.path, "src/3");
    }
}
