//! The last known state of the tree, as the database keeps it.

use std::collections::HashMap;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::item::{Item, split};
use super::repo::Checkout;
use super::stamp::Stamp;
use super::tables::{Binary, binary};
use crate::{Result, Store, Transaction};

/// Encoded folders by prefix: empty for the root, otherwise the path and a slash.
pub(super) type Encoded = HashMap<Vec<u8>, Vec<u8>>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Folder {
    /// Vouches for the list of names.
    pub stamp: Stamp,
    /// The key of the ignore rules that the entries were judged by.
    pub rules: u64,
    /// Sorted by name.
    pub entries: Vec<Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub name: BString,
    pub standing: Standing,
    pub node: Node,
}

/// What git makes of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Standing {
    Plain,
    Ignored,
    /// A rule names it, but it is tracked or has tracked files in it.
    Forced,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Node {
    File(Item),
    Folder,
    /// Something is there, and nothing more is known.
    Skipped,
}

impl Folder {
    /// A damaged folder is as good as none: it is read again, and no change is made up.
    pub fn decode(encoded: &[u8]) -> Option<Self> {
        postcard::from_bytes(encoded).ok()
    }

    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.name[..].cmp(name)).ok()
    }

    pub fn node(&self, name: &[u8]) -> Option<&Node> {
        self.position(name).map(|at| &self.entries[at].node)
    }
}

pub(super) fn folders(store: &Store) -> Result<Encoded> {
    let query = "SELECT prefix, folder FROM capture_folders";
    Ok(store.rows(query, [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
}

pub(super) fn set_folder(tx: &Transaction<'_>, prefix: &[u8], folder: &Folder) -> Result<()> {
    let insert =
        "INSERT INTO capture_folders VALUES (?1, ?2) ON CONFLICT DO UPDATE SET folder = ?2";
    tx.sql().prepare_cached(insert)?.execute((prefix, Binary(folder)))?;
    Ok(())
}

pub(super) fn remove_folder(tx: &Transaction<'_>, prefix: &[u8]) -> Result<()> {
    tx.sql().prepare_cached("DELETE FROM capture_folders WHERE prefix = ?")?.execute([prefix])?;
    Ok(())
}

/// Keeps the item's content from being collected, and lets go of what the path had.
pub(super) fn pin(tx: &Transaction<'_>, path: &[u8], item: &Item) -> Result<()> {
    match item.pin() {
        Some(pin) => tx
            .sql()
            .prepare_cached("REPLACE INTO capture_copies VALUES (?, ?)")?
            .execute((path, pin))?,
        None => {
            tx.sql().prepare_cached("DELETE FROM capture_copies WHERE path = ?")?.execute([path])?
        }
    };
    Ok(())
}

/// What the snapshot has at `path`. `None` if it does not reach there.
pub(super) fn item(store: &Store, path: &[u8]) -> Result<Option<Item>> {
    if path.starts_with(b"/") {
        return Ok(None);
    }
    let mut lowest = path;
    loop {
        let (prefix, name) = split(lowest);
        let query = "SELECT folder FROM capture_folders WHERE prefix = ?";
        let encoded: Vec<Vec<u8>> = store.rows(query, [prefix], |row| row.get(0))?;
        if let Some(folder) = encoded.first().and_then(|encoded| Folder::decode(encoded)) {
            return Ok(match (folder.node(name), lowest == path) {
                (Some(Node::File(item)), true) => Some(item.clone()),
                (Some(Node::Skipped), _) | (Some(Node::Folder), false) => None,
                _ => Some(Item::default()),
            });
        }
        let Some(above) = prefix.strip_suffix(b"/") else { return Ok(None) };
        lowest = above;
    }
}

pub(super) fn checkouts(store: &Store) -> Result<Vec<Checkout>> {
    Ok(store.rows("SELECT checkouts FROM capture_checkouts", [], binary)?.pop().unwrap_or_default())
}

pub(super) fn set_checkouts(tx: &Transaction<'_>, checkouts: &[Checkout]) -> Result<()> {
    tx.sql().execute("REPLACE INTO capture_checkouts VALUES (1, ?)", [Binary(checkouts)])?;
    Ok(())
}
