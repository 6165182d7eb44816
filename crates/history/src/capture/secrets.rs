//! Which changes an agent may see the content of.

use std::collections::HashSet;
use std::path::PathBuf;

use super::item::Item;
use super::snapshot;
use super::tables::{self, binary};
use crate::{Change, FileState, Hash, Result, RevisionId, Store};

/// What must not be shown to an agent of one revision: its private files, and the content of any
/// private file that the store knows, under whichever name it was moved or copied to.
#[derive(Debug)]
pub struct Secrets {
    paths: HashSet<PathBuf>,
    contents: HashSet<Hash>,
}

impl Secrets {
    /// The secrets among the changes of `revision`.
    pub fn of(store: &Store, revision: RevisionId) -> Result<Self> {
        tables::create(store)?;
        let changes = store.changes(revision)?;
        let private = store.changes_where("private", [])?;
        let mut contents: HashSet<_> = private.iter().flat_map(hashes).collect();

        // A file that was only read is in no change.
        let shown: HashSet<_> = changes.iter().flat_map(hashes).collect();
        let copies = "SELECT path, pin FROM capture_copies";
        let copies: Vec<(Vec<u8>, Hash)> = store.rows(copies, [], |row| row.try_into())?;
        let mut items: Vec<Item> = store.rows("SELECT item FROM capture_glances", [], binary)?;
        for (path, _) in copies.iter().filter(|(_, pin)| shown.contains(pin)) {
            items.extend(snapshot::item(store, path)?);
        }
        contents.extend(items.iter().filter(|item| item.private).filter_map(Item::pin));

        let paths = changes.into_iter().filter(|change| change.private);
        Ok(Self { paths: paths.map(|change| change.recorded.path).collect(), contents })
    }

    /// Whether either side of `change` is to be kept from an agent.
    pub fn cover(&self, change: &Change) -> bool {
        self.paths.contains(&change.path) || hashes(change).any(|it| self.contents.contains(&it))
    }
}

/// An empty file gives nothing away.
fn hashes(change: &Change) -> impl Iterator<Item = Hash> + use<> {
    let sides = [&change.before, &change.after].map(FileState::content);
    sides.into_iter().flatten().filter(|blob| blob.size > 0).map(|blob| blob.hash)
}
