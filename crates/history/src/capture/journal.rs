//! Every difference seen while a call is open, in order, until a call claims it.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::item::Item;
use super::tables::{Binary, binary};
use crate::{Result, Store, Transaction};

/// A path went from one state to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Shift {
    pub path: BString,
    pub before: Item,
    pub after: Item,
    /// See [`NewChange::new_folders`](crate::NewChange::new_folders).
    pub new_folders: u32,
}

#[derive(Debug)]
pub(super) struct Row {
    pub id: i64,
    pub shift: Shift,
    /// An uncertain revision has it already.
    pub doubted: bool,
}

/// Does nothing if the two states are the same.
pub(super) fn note(tx: &Transaction<'_>, shift: &Shift) -> Result<()> {
    if !shift.before.is_same(&shift.after) {
        let insert = "INSERT INTO capture_journal (shift, before_pin, after_pin) VALUES (?, ?, ?)";
        tx.sql().prepare_cached(insert)?.execute((
            Binary(shift),
            shift.before.pin(),
            shift.after.pin(),
        ))?;
    }
    Ok(())
}

/// Every later row has a greater id.
pub(super) fn cursor(store: &Store) -> Result<i64> {
    Ok(store
        .sql()
        .query_row("SELECT coalesce(max(id), 0) FROM capture_journal", [], |row| row.get(0))?)
}

pub(super) fn since(store: &Store, cursor: i64) -> Result<Vec<Row>> {
    let query = "SELECT shift, id, doubted FROM capture_journal WHERE id > ? ORDER BY id";
    store.rows(query, [cursor], |row| {
        Ok(Row { shift: binary(row)?, id: row.get(1)?, doubted: row.get(2)? })
    })
}

pub(super) fn remove(tx: &Transaction<'_>, row: &Row) -> Result<()> {
    tx.sql().prepare_cached("DELETE FROM capture_journal WHERE id = ?")?.execute([row.id])?;
    Ok(())
}

pub(super) fn doubt(tx: &Transaction<'_>, row: &Row) -> Result<()> {
    tx.sql()
        .prepare_cached("UPDATE capture_journal SET doubted = 1 WHERE id = ?")?
        .execute([row.id])?;
    Ok(())
}

/// Drops the rows that came before every open call.
pub(super) fn prune(tx: &Transaction<'_>) -> Result<()> {
    let delete = "DELETE FROM capture_journal WHERE id <= coalesce((SELECT min(cursor) FROM capture_calls), ?)";
    tx.sql().execute(delete, [i64::MAX])?;
    Ok(())
}
