//! The calls that have had their "before" and not their "after".

use serde::{Deserialize, Serialize};

use super::glance::Target;
use super::repo::Checkout;
use super::tables::{Binary, binary};
use super::{Call, Session, journal};
use crate::{Result, Store, Transaction};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Open {
    pub key: String,
    pub session: Session,
    pub description: String,
    /// `None` for a command, which may change anything.
    pub paths: Option<Vec<Target>>,
    /// The journal's rows after this one came while the call was open.
    pub cursor: i64,
    pub checkouts: Vec<Checkout>,
    /// In milliseconds since 1970.
    pub began: i64,
    /// See [`undone::latest`](super::undone::latest).
    pub last_undo: i64,
    pub life: Life,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Life {
    /// Another process will bring the "after", or none will.
    Awaited,
    /// A process watches it, and has a [`Pulse`](super::locks::Pulse).
    Watched,
    /// It was given up at this time, and is kept for a while in case its "after" is only late.
    Settled(i64),
}

impl Open {
    pub fn is_live(&self) -> bool {
        !matches!(self.life, Life::Settled(_))
    }

    /// Whether it is an edit tool's call on `path`.
    pub fn edits(&self, path: &[u8]) -> bool {
        self.paths.iter().flatten().any(|target| target.path == path)
    }
}

/// Of a length and an alphabet that suit a file's name, whatever the ids are.
pub(super) fn key(session: &Session, call: &Call) -> String {
    blake3::hash([&session.id, "\0", &call.id].concat().as_bytes()).to_hex()[..32].to_owned()
}

/// The oldest first.
pub(super) fn all(store: &Store) -> Result<Vec<Open>> {
    store.rows("SELECT call FROM capture_calls ORDER BY cursor, rowid", [], binary)
}

pub(super) fn save(tx: &Transaction<'_>, call: &Open) -> Result<()> {
    tx.sql().execute(
        "REPLACE INTO capture_calls VALUES (?, ?, ?)",
        (&call.key, call.cursor, Binary(call)),
    )?;
    Ok(())
}

pub(super) fn remove(tx: &Transaction<'_>, call: &Open) -> Result<()> {
    tx.sql().execute("DELETE FROM capture_calls WHERE key = ?", [&call.key])?;
    journal::prune(tx)
}
