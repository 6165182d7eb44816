//! The tree of the work index, without `git write-tree`.
//!
//! That command rewrites the whole index, which in a large repository costs as much as staging.
//! Here only the folders that changed are rebuilt, and git stores them.

use gix::ObjectId;
use gix::index::State;

use super::WorkTree;
use crate::error::Result;
use crate::git::{Change, Entry};

impl WorkTree {
    /// Returns the tree, and its changes from the last good commit.
    pub(super) fn write_tree(&mut self) -> Result<(ObjectId, Vec<Change>)> {
        let (good, work) =
            (self.indexes.read_good(&self.repo)?, self.indexes.read_work(&self.repo)?);
        let changes = differences(&good, &work);
        let edits = changes.iter().map(|change| (change.path.clone(), change.new)).collect();
        Ok((self.repo.overlay(&self.objects, self.good_tree, &edits)?, changes))
    }
}

/// Both indexes are sorted by path and have no conflicts.
fn differences(old: &State, new: &State) -> Vec<Change> {
    let entry = |entry: &gix::index::Entry| Entry { mode: entry.mode.bits(), id: entry.id };
    let removal = |gone: &gix::index::Entry| Change {
        path: gone.path(old).to_owned(),
        old: Some(entry(gone)),
        new: None,
    };
    let mut changes = Vec::new();
    let mut olds = old.entries().iter().peekable();
    for now in new.entries() {
        let path = now.path(new);
        while let Some(gone) = olds.next_if(|then| then.path(old) < path) {
            changes.push(removal(gone));
        }
        let then = olds.next_if(|then| then.path(old) == path).map(entry);
        if then != Some(entry(now)) {
            changes.push(Change { path: path.to_owned(), old: then, new: Some(entry(now)) });
        }
    }
    changes.extend(olds.map(removal));
    changes
}
