//! What an undo, a redo or a recovery writes while a call is open is not that call's change.

use bstr::BString;

use super::calls::{self, Open};
use super::glance;
use super::item::{Content, Item};
use super::journal::{self, Shift};
use crate::{FileState, Result, Store, Transaction};

/// The time of the last operation that has ended. Operations take turns, so later ones are newer.
pub(super) fn latest(store: &Store) -> Result<i64> {
    let query = "SELECT time FROM operations WHERE NOT pending ORDER BY id DESC LIMIT 1";
    Ok(store.rows(query, [], |row| row.get(0))?.pop().unwrap_or(0))
}

/// The time of the last operation that the open calls know of, if there has been one since.
pub(super) fn overdue(store: &Store, open: &[Open]) -> Result<Option<i64>> {
    let Some(known) = open.iter().map(|call| call.last_undo).max() else { return Ok(None) };
    Ok((latest(store)? > known).then_some(known))
}

/// Takes each file that was written as seen both before and after, with no difference between.
pub(super) fn catch_up(tx: &Transaction<'_>) -> Result<()> {
    let open = calls::all(tx)?;
    let Some(known) = overdue(tx, &open)? else { return Ok(()) };
    let query = "SELECT path, found, wanted FROM steps WHERE found != wanted AND operation IN
        (SELECT id FROM operations WHERE time > ? AND NOT pending) ORDER BY id";
    let writes: Vec<(Vec<u8>, FileState, FileState)> =
        tx.rows(query, [known], |row| row.try_into())?;
    let mut repos = Vec::new();
    for (path, found, wanted) in writes {
        let private = glance::is_ignored(tx.workspace(), &path, &mut repos);
        let [found, wanted] = [found, wanted].map(|state| Item {
            private,
            content: Content::Own(state),
            ..Item::default()
        });
        let is_earlier = |last: &Item| last.loss().is_none() && !last.is_same(&wanted);
        if let Some(before) = glance::last_seen(tx, &path)?.filter(is_earlier) {
            let path = BString::from(&path[..]);
            journal::note(tx, &Shift { path, before, after: found, new_folders: 0 })?;
        }
        glance::remember(tx, &path, &wanted)?;
    }
    let last_undo = latest(tx)?;
    open.into_iter().try_for_each(|call| calls::save(tx, &Open { last_undo, ..call }))
}
