//! Capture's share of the store's database.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::Extension;

/// The version also covers every type that is kept as [`Binary`].
pub(super) const TABLES: Extension = Extension {
    name: "capture",
    version: 1,
    schema: include_str!("schema.sql"),
    pins: &[
        ("capture_copies", "pin"),
        ("capture_glances", "pin"),
        ("capture_journal", "before_pin"),
        ("capture_journal", "after_pin"),
    ],
};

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
